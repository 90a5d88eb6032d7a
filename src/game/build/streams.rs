//! Puts new payloads into the node that had their streams.

use super::arranger::Arrangement;
use super::job::{Job, Outcome};
use super::pack::{self, Item, NewPayload};
use super::slot::Surroundings;
use super::{arrange, fields, finish, write};
use crate::game::model::{Change, Error, NodeId, Site, Tree, lock};
use crate::game::references::{Links, look_inside};

/// For an edit whose stream an edit of what holds it has taken away.
pub(super) fn gone(tree: &Tree, id: NodeId) -> Error {
    let at = tree.offset(id);
    let reason = format!("its stream is no longer at {at:#x} in what holds it: edit that or this, not both");
    Error::at(tree.name(id))(Error::refused(reason))
}

pub(super) fn place(
    job: &Job,
    node: NodeId,
    bytes: &mut Vec<u8>,
    payloads: Vec<NewPayload>,
) -> Result<Outcome, Error> {
    let tree = job.walk.tree;
    let streams = streams_still_there(job, node, bytes, &payloads)?;
    let unsearched = Links::new(tree, node, bytes, &streams);
    let links = job.links.get(&node).unwrap_or(&unsearched);
    let is_searched = links.is_sealed || job.links.contains_key(&node);
    let around = Surroundings::new(job, links, bytes);
    let mut outcome = Outcome::default();

    let items = pack::pack(&around, payloads, &mut outcome.report)?;
    let is_sent = job.request.by_hand.is_some_and(|(id, _)| streams.contains(&id));
    if !is_sent && items.iter().all(|item| item.new.is_none()) {
        return Ok(outcome);
    }
    if !is_searched && (is_sent || items.iter().any(Item::changes_shape)) {
        return Ok(wait_for_search(job, unsearched.clone(), bytes));
    }

    let arrangement = match is_searched && !items[0].slot.is_whole {
        true => arrange::arrange(&around, &items, &mut outcome.report)?,
        false => Arrangement::in_place(&around),
    };
    let placement = finish::placement(&around, &items, &arrangement, &mut outcome.report)?;
    if !is_searched && placement.sites != links.sites {
        // A stream could not be padded as was hoped.
        return Ok(wait_for_search(job, unsearched.clone(), bytes));
    }
    let (own_fields, others) = fields::following(&around, &arrangement, &placement, &mut outcome.report)?
        .into_iter()
        .partition::<Vec<_>, _>(|field| field.place.node == node);
    outcome.fields = others;
    outcome.report.changes.extend(own_fields.iter().map(|field| fields::change_of(tree, field)));
    if placement.len > bytes.len() && !items[0].slot.is_whole && !links.is_sealed {
        let name = tree.name(node);
        outcome.report.changes.push(Change::Grown { name, old_bytes: bytes.len(), new_bytes: placement.len });
    }

    drop(items);
    write::write(tree, links, bytes, &placement, &own_fields)?;
    Ok(outcome)
}

fn wait_for_search(job: &Job, mut links: Links, bytes: &[u8]) -> Outcome {
    look_inside(&mut links, job.walk.tree, bytes, 0);
    lock(&job.waiting).push(links);
    Outcome { is_waiting: true, ..Outcome::default() }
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
    let present: std::collections::HashSet<_> = streams.iter().collect();
    let lost = payloads.iter().filter(|payload| !present.contains(&payload.id));
    Error::unless_any(lost.map(|payload| gone(tree, payload.id)))?;
    Ok(streams)
}
