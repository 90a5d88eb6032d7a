//! Closes each node that has changed, from the bottom of the tree up.

use super::checksum::Cartridge;
use super::job::{Effects, Job};
use super::pack::NewPayload;
use super::{check, fields, streams, write};
use crate::game::containers::{Changes, OpenContainer};
use crate::game::model::{Change, Cure, Error, NodeId, Tree};
use crate::game::walk::{Results, Visitor};
use crate::media::{Changed, Growth, Move};
use std::collections::{BTreeMap, HashSet};

#[derive(Default)]
pub(super) struct ClosedNode {
    bytes: Vec<u8>,
    /// The new bytes of its index.
    index: Option<Vec<u8>>,
    effects: Effects,
}

/// The new bytes of each of the game's own files that has anything dirty in it.
pub(super) fn lay_out_and_write(job: &Job) -> Result<(BTreeMap<NodeId, Vec<u8>>, Effects), Error> {
    Ok(gathered(job.walk.tree, job.walk.run(job)?))
}

/// The new bytes of some nodes and of their indexes, and all else that closing them gave.
fn gathered(tree: &Tree, closed: Vec<(NodeId, ClosedNode)>) -> (BTreeMap<NodeId, Vec<u8>>, Effects) {
    let mut files = BTreeMap::new();
    let mut all = Effects::default();
    for (id, node) in closed {
        files.entry(id).or_insert(node.bytes);
        files.extend(tree[id].index.zip(node.index));
        all.absorb(node.effects);
    }
    (files, all)
}

impl Visitor for Job<'_> {
    type Output = ClosedNode;

    const WRITES: bool = true;

    fn wants(&self, id: NodeId) -> bool {
        self.dirty.contains(&id)
    }

    fn must_open(&self, id: NodeId) -> bool {
        self.request.new_files.contains_key(&id)
    }

    fn lose(&self, id: NodeId) -> Result<(), Error> {
        let tree = self.walk.tree;
        let is_edited =
            [id].into_iter().chain(tree.descendants(id)).any(|inner| self.walk.edits.contains_key(&inner));
        if is_edited { Err(streams::gone(tree, id)) } else { Ok(()) }
    }

    fn leave(
        &self,
        id: NodeId,
        container: Box<dyn OpenContainer + '_>,
        children: Results<ClosedNode>,
    ) -> Result<ClosedNode, Error> {
        let tree = self.walk.tree;
        let inside = &tree[id].children;
        let edited: HashSet<_> =
            children.iter().filter(|(_, child)| child.effects.is_edited).map(|(nth, _)| *nth).collect();
        let (files, mut effects) =
            gathered(tree, children.into_iter().map(|(nth, child)| (inside[nth], child)).collect());
        if let Some(edit) = self.walk.edits.get(&id) {
            effects.is_edited = true;
            effects.report.changes.extend(self.plain_edit(id, edit.len())?);
            effects.fields.extend(fields::of_plain_file(self, id, edit.len())?);
        }
        if let Some(field) = self.fields.get(&id).and_then(|fields| fields.first()) {
            if tree[id].container.is_some() && !tree[id].has_streams() {
                return Err(field.failure(tree, "lies in none of the files there"));
            }
            effects.is_edited = true;
        }

        let new_files = self.request.new_files.get(&id).map_or(&[][..], Vec::as_slice);
        let mut children = numbered(inside, files);
        let is_plain = tree[id].has_streams() || children.is_empty();
        let payloads = if is_plain { std::mem::take(&mut children) } else { Vec::new() };
        let mut closed = container.close(Changes { children, new_files })?;
        if is_plain && new_files.is_empty() {
            let payload =
                |(nth, bytes)| NewPayload { id: inside[nth], bytes, is_edited: edited.contains(&nth) };
            effects.absorb(self.place(id, &mut closed.bytes, payloads.into_iter().map(payload).collect())?);
        }
        effects.evidence.lengths.insert(id, closed.bytes.len());
        closed.moves.iter().try_for_each(|moved| self.follow_file(id, moved, &mut effects))?;
        Ok(ClosedNode { bytes: closed.bytes, index: closed.index, effects })
    }
}

/// `files` by their numbers among `children`.
fn numbered(children: &[NodeId], mut files: BTreeMap<NodeId, Vec<u8>>) -> Changed {
    children.iter().enumerate().filter_map(|(nth, child)| Some((nth, files.remove(child)?))).collect()
}

impl Job<'_> {
    /// Reports the edit of a file that is not packed, if its medium can take that.
    fn plain_edit(&self, id: NodeId, new_bytes: usize) -> Result<Option<Change>, Error> {
        let node = &self.walk.tree[id];
        if node.stream().is_some() {
            return Ok(None);
        }
        let settings = self.settings_of(id);
        match (node.growth().limit(settings.relocate), node.growth()) {
            (Some(room), Growth::Moving(_)) if new_bytes > room => Err(Error::TooLong {
                size: new_bytes,
                room,
                level: settings.level(),
                window: None,
                can_move: true,
                cures: vec![Cure::Relocate],
                obstacle: None,
                lines: String::new(),
            }),
            (Some(room), _) if new_bytes > room => {
                Err(Error::DiskFull { missing: new_bytes - room, files: Vec::new() })
            }
            _ => {
                let name = node.asset.clone().unwrap_or_else(|| self.walk.tree.name(id));
                Ok(Some(Change::Plain { name, old_bytes: node.len, new_bytes }))
            }
        }
    }

    /// Writes all that changes in a node of plain bytes: fields, streams, and a ROM's checksum.
    fn place(&self, id: NodeId, bytes: &mut Vec<u8>, payloads: Vec<NewPayload>) -> Result<Effects, Error> {
        let tree = self.walk.tree;
        let cartridge = match self.edited_cartridges.get(&id) {
            Some(cartridge) => Some(*cartridge),
            None if self.is_cartridge_to_keep(id) => Cartridge::read(bytes, self.checksum_of(id))?,
            None => None,
        };
        let mut effects = Effects::default();
        let mut readings = check::readings_in(self, id, bytes);
        let fields = self.fields.get(&id).map_or(&[][..], Vec::as_slice);
        write::write_fields(tree, id, bytes, fields)?;
        effects.report.changes.extend(fields.iter().map(|field| fields::change_of(tree, field)));
        if !payloads.is_empty() {
            effects.absorb(streams::place(self, id, bytes, payloads, &mut readings)?);
        }
        if let Some(cartridge) = cartridge {
            cartridge.finish(bytes, &tree.name(id), &mut effects.report)?;
        }
        effects.evidence.read(readings, bytes);
        Ok(effects)
    }

    /// A file that a user edited as bytes is the user's own, checksum and all.
    fn is_cartridge_to_keep(&self, id: NodeId) -> bool {
        let tree = self.walk.tree;
        let host = tree.host(id);
        tree[host].is_file() && tree.plain_bytes_of(host) == Some(id) && !self.walk.edits.contains_key(&id)
    }

    /// Reports a file that its medium has moved, and has any reference to its sector follow.
    fn follow_file(&self, medium: NodeId, moved: &Move, effects: &mut Effects) -> Result<(), Error> {
        let tree = self.walk.tree;
        let name = format!("{}:{}", tree.name(medium), moved.path);
        if let Some(sectors) = moved.sectors {
            let is_it = |id: &&NodeId| {
                tree[**id].piece().is_some_and(|piece| piece.part.path.as_ref() == Some(&moved.path))
            };
            if let Some(links) =
                tree[medium].children.iter().find(is_it).and_then(|file| self.links.get(file))
            {
                effects.fields.extend(fields::of_sector(self, links, sectors)?);
                effects.evidence.sectors.insert(links.node, sectors[1]);
            }
            effects
                .report
                .note(&name, crate::game::model::Note::SectorMoved { from: sectors[0], to: sectors[1] });
        }
        let [from, to] = moved.offsets;
        effects.report.changes.push(Change::Moved { name, from, to });
        Ok(())
    }
}
