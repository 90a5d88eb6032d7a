//! Joins edits from the bottom of the tree up: members into their tables, and parts into what they lie in.
//!
//! At each node, [`splice::join`] keeps the changes that do not touch, and finds those that disagree.

use super::shelf::Shelf;
use crate::analyze::scan::sound_streams;
use crate::assets::Material;
use crate::assets::kinds::Members;
use crate::assets::splice::{self, Clash, Splice};
use crate::game::model::{Edits, Error, NodeId, Role, Tree};
use crate::media::merge;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

/// All that one edit changes, in its asset and in others.
pub(super) struct Edit {
    pub asset: NodeId,
    /// What follows the asset's name in that of its file.
    pub suffix: String,
    pub changes: Vec<(NodeId, Splice)>,
    /// It may neither shift a program nor touch a stream.
    pub is_checked: bool,
}

pub(super) enum Fault {
    /// An earlier edit changes some bytes in another way. `at` says which, in words.
    Clash {
        with: usize,
        at: String,
    },
    Unfit(String),
}

/// Changes, each with the number of its edit.
type Signed = Vec<(usize, Splice)>;

/// The new bytes of each whole asset that differs, or what is wrong with some edits, by their numbers.
pub(super) fn join(tree: &Tree, shelf: &Shelf, edits: &[Edit]) -> Result<Edits, BTreeMap<usize, Fault>> {
    let mut joiner = Joiner {
        tree,
        shelf,
        edits,
        waiting: BTreeMap::new(),
        parts: HashMap::new(),
        faults: BTreeMap::new(),
    };
    let mut members: BTreeMap<NodeId, BTreeMap<usize, Signed>> = BTreeMap::new();
    for (nth, edit) in edits.iter().enumerate() {
        for (id, change) in &edit.changes {
            let signed = (nth, change.clone());
            match tree[*id].role {
                Role::Member(row) => {
                    members.entry(tree[*id].parent).or_default().entry(row).or_default().push(signed)
                }
                _ => joiner.changes_of(*id).push(signed),
            }
        }
    }
    for (id, rows) in members {
        joiner.close_members(id, rows);
    }
    let mut payloads = Edits::new();
    while let Some(((_, id), changes)) = joiner.waiting.pop_last() {
        payloads.extend(joiner.close(id, changes).map(|bytes| (id, bytes)));
    }
    if joiner.faults.is_empty() { Ok(payloads) } else { Err(joiner.faults) }
}

struct Joiner<'a> {
    tree: &'a Tree,
    shelf: &'a Shelf<'a>,
    edits: &'a [Edit],
    /// The changes of each node that is still to be closed, by its depth.
    waiting: BTreeMap<(usize, NodeId), Signed>,
    /// The joined changes of the parts of each such node.
    parts: HashMap<NodeId, Vec<(NodeId, Signed)>>,
    faults: BTreeMap<usize, Fault>,
}

fn applied(old: &[u8], changes: &Signed) -> Vec<u8> {
    splice::apply(old, changes.iter().map(|(_, change)| change))
}

fn new_len(old_len: usize, changes: &Signed) -> usize {
    changes.iter().fold(old_len, |len, (_, change)| len + change.bytes.len() - change.range.len())
}

/// The edits that shift some bytes.
fn shifters(changes: &Signed) -> impl Iterator<Item = usize> {
    changes.iter().filter(|(_, change)| !change.is_in_place()).map(|(edit, _)| *edit)
}

/// Changes that keep their length between them, where all from the first that shifts to the last become one.
fn in_place(old: &[u8], mut changes: Signed) -> Signed {
    let shifts = |(_, change): &(usize, Splice)| !change.is_in_place();
    if let (Some(first), Some(last)) = (changes.iter().position(shifts), changes.iter().rposition(shifts)) {
        let range = changes[first].1.range.start..changes[last].1.range.end;
        let whole = (changes[first].0, Splice::over(range.start, &applied(old, &changes)[range]));
        changes.splice(first..=last, [whole]);
    }
    changes
}

impl<'a> Joiner<'a> {
    fn changes_of(&mut self, id: NodeId) -> &mut Signed {
        self.waiting.entry((self.tree.ancestors(id).count(), id)).or_default()
    }

    fn blame(&mut self, edits: impl IntoIterator<Item = usize>, why: impl ToString) {
        for edit in edits {
            self.faults.entry(edit).or_insert_with(|| Fault::Unfit(why.to_string()));
        }
    }

    fn joined(&mut self, changes: Signed, place_of: impl Fn(usize) -> String) -> Option<Signed> {
        let clashes = match splice::join(changes) {
            Ok(joined) => return Some(joined),
            Err(clashes) => clashes,
        };
        for Clash { names: [one, other], at } in clashes {
            self.faults
                .entry(one.max(other))
                .or_insert_with(|| Fault::Clash { with: one.min(other), at: place_of(at) });
        }
        None
    }

    fn name(&self, id: NodeId) -> &'a str {
        self.shelf.catalogue.path(id).trim_start_matches("files/")
    }

    /// Has the kind of `id` lay its members out anew.
    fn close_members(&mut self, id: NodeId, rows: BTreeMap<usize, Signed>) {
        let name = self.name(id);
        let shelf = self.shelf;
        let place_of = |row: usize| {
            let named = |asset: Material| Some(asset.form.converter().ok()?.member_name(&asset, row));
            format!("{} of {name}", shelf.material(id).ok().and_then(named).unwrap_or_default())
        };
        let mut members = Members::new();
        let mut edits = BTreeSet::new();
        for (row, changes) in rows {
            for (edit, change) in self.joined(changes, |_| place_of(row)).into_iter().flatten() {
                members.insert(row, change.bytes);
                edits.insert(edit);
            }
        }
        let Some(&first) = edits.first() else { return };
        let lay_out =
            |asset: Material| Ok::<_, Error>(asset.form.converter()?.with_members(&asset, &members)?);
        let taken = match self.shelf.material(id).and_then(lay_out) {
            Ok(taken) => taken,
            Err(why) => return self.blame(edits, why),
        };
        let catalogue = self.shelf.catalogue;
        let brought =
            taken.brought.into_iter().filter_map(|(path, changes)| Some((catalogue.node(&path)?, changes)));
        for (node, changes) in brought.chain([(id, taken.changes)]) {
            self.changes_of(node).extend(changes.into_iter().map(|change| (first, change)));
        }
    }

    /// Joins all that changes in a node. A part hands that on to its parent, and a whole asset gives its new bytes.
    fn close(&mut self, id: NodeId, mut changes: Signed) -> Option<Vec<u8>> {
        let asset = match self.shelf.material(id) {
            Ok(asset) => asset,
            Err(why) => {
                self.blame(changes.into_iter().map(|(edit, _)| edit), why);
                return None;
            }
        };
        changes.extend(self.changes_by_parts(id, &asset));
        let name = self.name(id);
        let joined = self.joined(changes, |at| format!("the bytes at {at:#x} of {name}"))?;
        if self.tree[id].is_part() {
            let parent = self.tree[id].parent;
            self.changes_of(parent);
            self.parts.entry(parent).or_default().push((id, joined));
            return None;
        }
        self.check(id, &asset, &joined);
        Some(applied(asset.bytes, &joined)).filter(|new| new != asset.bytes)
    }

    /// What the changes of its parts come to in a node.
    fn changes_by_parts(&mut self, id: NodeId, asset: &Material) -> Signed {
        let start = self.shelf.place(id).start;
        let with_place = |(part, changes): (NodeId, Signed)| {
            let place = self.shelf.place(part);
            (place.start - start..place.end - start, changes)
        };
        let parts: Vec<_> = self.parts.remove(&id).into_iter().flatten().map(with_place).collect();
        let resized: Vec<_> =
            parts.iter().filter(|(place, changes)| new_len(place.len(), changes) != place.len()).collect();
        let Some(cut) = self.tree[id].cut.as_ref().filter(|_| !resized.is_empty()) else {
            let lift = |(place, changes): (Range<usize>, Signed)| {
                let changes = in_place(&asset.bytes[place.clone()], changes).into_iter();
                changes.map(move |(edit, change)| (edit, change.from(place.start)))
            };
            return parts.into_iter().flat_map(lift).collect();
        };
        if cut.is_overlay() {
            for (place, changes) in resized {
                let (len, wanted) = (new_len(place.len(), changes), place.len());
                let why = format!(
                    "it has {len} bytes and must have {wanted}, as it is a part that no table leads to"
                );
                self.blame(shifters(changes), why);
            }
            return Signed::new();
        }
        let edits: Vec<_> = resized.into_iter().flat_map(|(_, changes)| shifters(changes)).collect();
        let whole = |(place, changes): &(Range<usize>, Signed)| {
            Splice::new(place.clone(), applied(&asset.bytes[place.clone()], changes))
        };
        match cut
            .open(asset.bytes)
            .and_then(|list| list.changes(parts.iter().map(whole).collect(), asset.is_rigid()))
        {
            Ok(changes) => changes.into_iter().map(|change| (edits[0], change)).collect(),
            Err(why) => {
                self.blame(edits, why);
                Signed::new()
            }
        }
    }

    /// Refuses each edit that would shift what must stay where it is, or change a byte of a stream.
    fn check(&mut self, id: NodeId, asset: &Material, changes: &Signed) {
        let name = self.name(id);
        let checked: Signed =
            changes.iter().filter(|(edit, _)| self.edits[*edit].is_checked).cloned().collect();
        if checked.is_empty() {
            return;
        }
        if shifters(&checked).next().is_some() && asset.is_rigid() {
            let why = format!(
                "it would shift the bytes behind it in {name}, where code may have the address of any: keep its length"
            );
            return self.blame(shifters(&checked), why);
        }
        let known = self.tree[id].children.iter().filter_map(|&child| self.tree[child].stream());
        let known =
            known.filter(|stream| stream.within(asset.bytes).is_some()).map(|stream| stream.site(0).range());
        let found =
            sound_streams(asset.bytes, &Default::default()).map(|(at, header)| at..at + header.stream_len());
        let streams = merge(known.chain(found).collect());
        for (edit, change) in checked {
            let differing =
                change.range.clone().zip(&change.bytes).filter(|&(at, new)| asset.bytes[at] != *new);
            let is_in_stream = |at: &usize| {
                streams
                    .get(streams.partition_point(|stream| stream.end <= *at))
                    .is_some_and(|stream| stream.contains(at))
            };
            if let Some(at) = differing.map(|(at, _)| at).find(is_in_stream) {
                let why = format!(
                    "it would damage the stream that lies at {at:#x} in {name}: edit that stream's payload instead"
                );
                self.blame([edit], why);
            }
        }
    }
}
