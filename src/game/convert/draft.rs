//! The one way in for an edit. Files, bytes and reverts all become changes to ranges of nodes.

use super::joining::{self, Edit, Fault};
use super::shelf::Shelf;
use crate::assets::splice::{self, Splice};
use crate::assets::{Files, Leniency, Remark, Taken, Unfit};
use crate::game::model::{Edits, Error, Node, NodeId, Note, Role, Tree};
use crate::threads;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Edits that go into a game together. Their changes count from the present bytes on the shelf.
pub(crate) struct Draft<'a> {
    pub(super) tree: &'a mut Tree,
    pub(super) shelf: Shelf<'a>,
    pub(super) edits: Vec<Edit>,
    /// The node of each member that an edit has named, by its parent and its row.
    members: HashMap<(NodeId, usize), NodeId>,
    done: Drafted,
}

/// Why an asset's edit is refused.
pub(crate) struct Refused {
    pub asset: NodeId,
    /// What follows the asset's name in that of the file at fault.
    pub suffix: String,
    pub error: Error,
}

#[derive(Default)]
pub(crate) struct Drafted {
    /// The new bytes of each whole asset that differs, with every edit that was not refused.
    pub payloads: Edits,
    pub refused: Vec<Refused>,
    pub notes: Vec<(NodeId, Note)>,
    /// Each asset whose edit changes anything, and the other assets that this changes too.
    pub brought: BTreeMap<NodeId, BTreeSet<NodeId>>,
}

impl<'a> Draft<'a> {
    pub fn new(tree: &'a mut Tree, shelf: Shelf<'a>) -> Self {
        Self { tree, shelf, edits: Vec::new(), members: HashMap::new(), done: Drafted::default() }
    }

    pub fn shelf(&self) -> &Shelf<'a> {
        &self.shelf
    }

    pub fn refuse(&mut self, asset: NodeId, suffix: &str, error: Error) {
        self.done.refused.push(Refused { asset, suffix: suffix.into(), error });
    }

    /// `suffix` is that of the file at fault, unless `fault` names its own.
    fn refuse_files(&mut self, asset: NodeId, suffix: &str, fault: Unfit) {
        let is_in_file = |fault: &Unfit| matches!(fault, Unfit::InFile { .. });
        match fault {
            Unfit::InFile { suffix, fault } => self.refuse(asset, &suffix, (*fault).into()),
            Unfit::Several(all) if all.iter().any(is_in_file) => {
                all.into_iter().for_each(|fault| self.refuse_files(asset, suffix, fault));
            }
            fault => self.refuse(asset, suffix, fault.into()),
        }
    }

    /// Takes the edited files of some assets, each after those that it needs. Those that draw on something shared
    /// come last and one by one, so that each sees what all the others use of it.
    pub fn take_files(&mut self, all: Vec<(NodeId, &Files)>, leniency: Leniency) {
        let mut turns: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let catalogue = self.shelf.catalogue;
        for (id, files) in all {
            let draws_on_shared = catalogue.draws_on_shared(id, files);
            let turn = (draws_on_shared, catalogue.turn(id), draws_on_shared.then_some(id));
            turns.entry(turn).or_default().push((id, files));
        }
        for assets in turns.into_values() {
            let so_far = self.join();
            self.shelf.show_draft(so_far);
            let shelf = &self.shelf;
            let taken = threads::map(&assets, |&(id, files)| {
                shelf.material(id).map(|material| material.take_back(files, leniency))
            });
            for ((id, files), taken) in assets.into_iter().zip(taken) {
                let first = files.keys().next().map_or("", String::as_str);
                match taken {
                    Ok(Ok(taken)) => self.add(id, first, taken),
                    Ok(Err(fault)) => self.refuse_files(id, first, fault),
                    Err(error) => self.refuse(id, first, error),
                }
            }
        }
    }

    /// Gives an asset other bytes. What a user does so to a whole asset is that user's own affair.
    pub fn take_bytes(&mut self, id: NodeId, bytes: &[u8]) {
        match self.shelf.material(id) {
            Ok(material) => {
                let changes =
                    splice::between(material.bytes, bytes).into_iter().map(|change| (id, change)).collect();
                self.edits.push(Edit {
                    asset: id,
                    suffix: String::new(),
                    changes,
                    is_checked: self.tree[id].is_part(),
                });
            }
            Err(error) => self.refuse(id, "", error),
        }
    }

    /// Gives some assets the bytes that they were shipped with.
    pub fn revert(&mut self, assets: &BTreeSet<NodeId>) {
        for &id in assets {
            let is_covered = self.tree.ancestors(id).skip(1).any(|outer| assets.contains(&outer));
            if is_covered && self.tree[id].is_part() {
                continue;
            }
            match self.shelf.material(id).map(|material| material.shipped.to_vec()) {
                Ok(shipped) => self.take_bytes(id, &shipped),
                Err(error) => self.refuse(id, "", error),
            }
        }
    }

    fn add(&mut self, asset: NodeId, suffix: &str, taken: Taken) {
        let mut changes: Vec<_> = taken.changes.into_iter().map(|change| (asset, change)).collect();
        for (row, bytes) in taken.members {
            changes.push(self.new_member(asset, row, bytes));
        }
        for (path, brought) in taken.brought {
            let other = self.shelf.catalogue.node(&path);
            changes.extend(brought.into_iter().filter_map(|change| Some((other?, change))));
        }
        self.done.notes.extend(taken.remarks.into_iter().map(|remark| match remark {
            Remark::Adapted(how) => (asset, Note::Adapted(how)),
            Remark::AlsoRepaint(others) => (asset, Note::AlsoRepaint(others)),
        }));
        self.edits.push(Edit { asset, suffix: suffix.into(), changes, is_checked: true });
    }

    /// The change that gives a member new bytes. A member only changes as a whole, so its old ones play no part.
    pub(super) fn new_member(&mut self, parent: NodeId, row: usize, bytes: Vec<u8>) -> (NodeId, Splice) {
        let add = || self.tree.add(parent, Node::new(Role::Member(row), 0));
        (*self.members.entry((parent, row)).or_insert_with(add), Splice::new(0..0, bytes))
    }

    /// The payloads that the edits give. Each edit that cannot be joined with the others is refused, and left out.
    fn join(&mut self) -> Edits {
        loop {
            let faults = match joining::join(self.tree, &self.shelf, &self.edits) {
                Ok(payloads) => return payloads,
                Err(faults) => faults,
            };
            for (&nth, fault) in &faults {
                let reason = match fault {
                    Fault::Unfit(why) => why.clone(),
                    Fault::Clash { with, at } => {
                        let Edit { asset, suffix, .. } = &self.edits[*with];
                        let other = self.shelf.catalogue.path(*asset).trim_start_matches("files/");
                        format!(
                            "{other}{suffix} changes {at} too, in another way: put one of the two back as it was"
                        )
                    }
                };
                let Edit { asset, suffix, .. } = &self.edits[nth];
                self.done.refused.push(Refused {
                    asset: *asset,
                    suffix: suffix.clone(),
                    error: Error::bad_asset(reason, None),
                });
            }
            let mut numbers = 0..;
            self.edits.retain(|_| numbers.next().is_some_and(|nth| !faults.contains_key(&nth)));
        }
    }

    pub fn finish(mut self) -> Drafted {
        let payloads = self.join();
        for Edit { asset, changes, .. } in self.edits.iter().filter(|edit| !edit.changes.is_empty()) {
            let others =
                changes.iter().map(|(id, _)| *id).filter(|id| id != asset && !self.tree[*id].is_member());
            self.done.brought.entry(*asset).or_default().extend(others);
        }
        Drafted { payloads, ..self.done }
    }
}
