//! Joins several versions of the same assets, as mods bring them. Each becomes the edit that would have made it.

use super::catalogue::Catalogue;
use super::draft::Draft;
use super::joining::{self, Edit};
use super::shelf::Shelf;
use crate::assets::Material;
use crate::assets::splice::{self, Splice};
use crate::game::model::{Edits, NodeId, Tree};

type Changes = Vec<(NodeId, Splice)>;

/// The assets with the changes of all `versions`, unless those disagree. A version has the assets that it changes.
pub(crate) fn join_versions(
    tree: &mut Tree,
    catalogue: &Catalogue,
    shipped: &Edits,
    versions: &[&Edits],
) -> Option<Edits> {
    if let [only] = versions {
        return Some((*only).clone());
    }
    if shipped.keys().any(|id| !catalogue.cards.contains_key(id)) {
        return None;
    }
    let mut draft = Draft::new(tree, Shelf::new(catalogue, shipped.clone(), Edits::new()));
    for &version in versions {
        let all = shipped.iter().chain(version).map(|(&id, bytes)| (id, bytes.clone())).collect();
        let changes = draft.changes_to(&Shelf::new(catalogue, all, shipped.clone()), version);
        draft.edits.push(unchecked(changes));
    }
    joining::join(draft.tree, &draft.shelf, &draft.edits).ok()
}

/// Its author has built it already.
fn unchecked(changes: Changes) -> Edit {
    Edit { asset: 0, suffix: String::new(), changes, is_checked: false }
}

fn changes_of(id: NodeId, asset: &Material, new: &[u8]) -> Changes {
    let changes = match asset.form.converter() {
        Ok(converter) => converter.changes(asset, new),
        Err(_) => splice::between(asset.bytes, new),
    };
    changes.into_iter().map(|change| (id, change)).collect()
}

impl Draft<'_> {
    /// The finest changes that give exactly `version`, which `other` has on it.
    fn changes_to(&mut self, other: &Shelf, version: &Edits) -> Changes {
        let inner: Changes = version.keys().flat_map(|&id| self.inner_changes(id, other)).collect();
        let finest = self.completed(inner, version).or_else(|| self.completed(Changes::new(), version));
        let as_bytes = |(&id, new): (&NodeId, &Vec<u8>)| {
            let old = self.shelf.material(id).map_or(&[][..], |asset| asset.bytes);
            splice::between(old, new).into_iter().map(move |change| (id, change))
        };
        finest.unwrap_or_else(|| version.iter().flat_map(as_bytes).collect())
    }

    /// How the members and the parts of a node differ on `other`.
    fn inner_changes(&mut self, id: NodeId, other: &Shelf) -> Changes {
        let members_on = |shelf: &Shelf| {
            let asset = shelf.material(id).ok()?;
            asset.form.converter().ok()?.members(&asset).ok()
        };
        let mut changes = Changes::new();
        if let (Some(before), Some(after)) = (members_on(&self.shelf), members_on(other)) {
            for (row, bytes) in
                after.into_iter().enumerate().filter(|(row, bytes)| before.get(*row) != Some(bytes))
            {
                changes.push(self.new_member(id, row, bytes));
            }
        }
        for part in self.tree[id].parts.clone() {
            if self.tree[part].is_member() {
                continue;
            }
            let inner = self.inner_changes(part, other);
            match (self.shelf.material(part), other.material(part)) {
                (Ok(old), Ok(new)) if inner.is_empty() => changes.extend(changes_of(part, &old, new.bytes)),
                _ => changes.extend(inner),
            }
        }
        changes
    }

    /// `changes`, with whatever else differs in `version`, if together they give that.
    fn completed(&self, mut changes: Changes, version: &Edits) -> Option<Changes> {
        let outcome_of =
            |changes: &Changes| joining::join(self.tree, &self.shelf, &[unchecked(changes.clone())]).ok();
        let so_far = outcome_of(&changes)?;
        for (&id, new) in version {
            let asset = self.shelf.material(id).ok()?;
            let bytes = so_far.get(&id).map_or(asset.bytes, Vec::as_slice);
            if bytes == new {
                continue;
            }
            // Changes count from the shipped bytes, so none can be added once those have shifted.
            if bytes.len() != asset.bytes.len() {
                return None;
            }
            changes.extend(changes_of(id, &Material { bytes, ..asset }, new));
        }
        (outcome_of(&changes)? == *version).then_some(changes)
    }
}
