//! Puts new payloads into the node that had their streams.

use super::arranger::Arrangement;
use super::check::{self, Reading};
use super::job::{Effects, Job};
use super::pack::{self, Item, NewPayload};
use super::slot::Surroundings;
use super::{arrange, fields, finish, write};
use crate::game::model::{Change, Error, NodeId, Report, Site, Tree};
use crate::game::references::{Links, look_inside};
use crate::game::walk::Seen;
use std::collections::HashSet;

/// For an edit whose stream an edit of what holds it has taken away.
pub(super) fn gone(tree: &Tree, id: NodeId) -> Error {
    let at = tree.offset(id);
    let reason = format!("its stream is no longer at {at:#x} in what holds it: edit that or this, not both");
    Error::at(tree.name(id))(Error::refused(reason))
}

/// Packs the edits, and returns the nodes in which anything may change that a reference could hold. No other node
/// needs a search of the game.
pub(super) fn pack_edits(job: &Job) -> Result<Vec<Links>, Error> {
    let tree = job.walk.tree;
    let parents = job.dirty.iter().filter(|&&id| tree[id].stream().is_some()).map(|&id| tree[id].parent);
    let unsearched = parents.filter(|&node| !job.links.contains_key(&node) && !Links::is_sealed(tree, node));
    let reshaped = job.walk.map(unsearched, |Seen { id, bytes, .. }| {
        let mut links = Links::new(tree, id, bytes, &streams_still_there(job, id, bytes, &[])?);
        match keeps_its_shape(job, &links, bytes) {
            Err(error) if error.is_cancelled() => Err(error),
            // A stream that cannot be packed fails again as its node closes, together with all others that fail.
            Ok(true) | Err(_) => Ok(None),
            Ok(false) => {
                look_inside(&mut links, tree, bytes, 0);
                Ok(Some(links))
            }
        }
    })?;
    Ok(reshaped.into_iter().filter_map(|(_, links)| links).collect())
}

/// Whether each new stream of a node is sure to have the place and both the lengths of the old one.
fn keeps_its_shape(job: &Job, links: &Links, bytes: &[u8]) -> Result<bool, Error> {
    let tree = job.walk.tree;
    let mut payloads = Vec::new();
    for &id in links.streams.iter().filter(|id| job.dirty.contains(id)) {
        let is_sent = job.request.by_hand.is_some_and(|(sent, _)| sent == id);
        let changes_later =
            job.fields.contains_key(&id) || tree[id].children.iter().any(|inner| job.dirty.contains(inner));
        match job.walk.edits.get(&id) {
            Some(edit) if !is_sent && !changes_later => {
                payloads.push(NewPayload { id, bytes: edit.clone(), is_edited: true })
            }
            _ => return Ok(false),
        }
    }
    let around = Surroundings::new(job, links, bytes);
    let items = pack::pack(&around, payloads, &mut Report::default())?;
    if items.iter().any(Item::changes_shape) {
        return Ok(false);
    }
    // A shorter stream cannot always be padded.
    let placement =
        finish::placement(&around, &items, &Arrangement::in_place(&around), &mut Report::default())?;
    Ok(placement.sites == links.sites)
}

/// Lays new streams out in the bytes of their node, and writes them. `readings` go where their fields go.
pub(super) fn place(
    job: &Job,
    node: NodeId,
    bytes: &mut Vec<u8>,
    payloads: Vec<NewPayload>,
    readings: &mut [Reading],
) -> Result<Effects, Error> {
    let tree = job.walk.tree;
    let streams = streams_still_there(job, node, bytes, &payloads)?;
    let unsearched = Links::new(tree, node, bytes, &streams);
    let links = job.links.get(&node).unwrap_or(&unsearched);
    let is_searched = links.is_sealed || job.links.contains_key(&node);
    let around = Surroundings::new(job, links, bytes);
    let mut effects = Effects::default();

    let items = pack::pack(&around, payloads, &mut effects.report)?;
    let is_sent = job.request.by_hand.is_some_and(|(id, _)| streams.contains(&id));
    if !is_sent && items.iter().all(|item| item.new.is_none()) {
        return Ok(effects);
    }
    let arrangement = match is_searched && !items[0].slot.is_whole {
        true => arrange::arrange(&around, &items, &mut effects.report)?,
        false => Arrangement::in_place(&around),
    };
    let placement = finish::placement(&around, &items, &arrangement, &mut effects.report)?;
    let following = fields::following(&around, &arrangement, &placement, &mut effects.report)?;
    let (inside, elsewhere): (Vec<_>, Vec<_>) =
        following.into_iter().partition(|field| field.place.node == node);
    effects.fields = elsewhere;
    effects.report.changes.extend(inside.iter().map(|field| fields::change_of(tree, field)));
    if placement.len > bytes.len() && !items[0].slot.is_whole && !links.is_sealed {
        let name = tree.name(node);
        effects.report.changes.push(Change::Grown { name, old_bytes: bytes.len(), new_bytes: placement.len });
    }

    drop(items);
    let untouched = check::Untouched::of(bytes, &placement, &inside);
    write::write(tree, links, bytes, &placement, &inside)?;
    check::streams(tree, links, bytes, &placement, &untouched)?;
    readings.iter_mut().for_each(|reading| reading.at = placement.moved(links, reading.at));
    effects.evidence.sites.extend(links.streams.iter().copied().zip(placement.sites));
    Ok(effects)
}

/// The streams of a node, but for those that an edit of it has taken away.
fn streams_still_there(
    job: &Job,
    node: NodeId,
    bytes: &[u8],
    payloads: &[NewPayload],
) -> Result<Vec<NodeId>, Error> {
    let tree = job.walk.tree;
    let site = |id: NodeId| tree[id].stream().map_or(Site::point(0), |stream| stream.site(0));
    let mut streams = tree[node].children.clone();
    streams.retain(|&id| tree[id].stream().is_some_and(|stream| stream.within(bytes).is_some()));
    if let Some(pair) = streams.windows(2).find(|pair| site(pair[1]).position < site(pair[0]).end()) {
        return Err(Error::BadManifest {
            reason: format!("the stream of {} overlaps another", tree.name(pair[1])),
        });
    }
    let present: HashSet<_> = streams.iter().collect();
    let lost = payloads.iter().filter(|payload| !present.contains(&payload.id));
    Error::unless_any(lost.map(|payload| gone(tree, payload.id)))?;
    Ok(streams)
}
