//! Knows an asset again in another dump of its game: by its content, and among equals by its name or its place.

use crate::game::model::is_default;
use crate::game::model::{Hash, NodeId, ROOT, Tree};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Identity {
    /// See [`Tree::label`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: String,
    /// Where its stream starts, if that is not all of its file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: Option<usize>,
    pub sha256: Hash,
    /// Of its equals in that file, how many come before it and behind it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub twins: [usize; 2],
    /// The same in the whole game, and how many of the last parts of `file` tell it from those in other files.
    #[serde(default, skip_serializing_if = "is_default")]
    pub equals: [usize; 2],
    #[serde(default, skip_serializing_if = "is_default")]
    pub telling_parts: usize,
}

impl std::fmt::Display for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.at, &self.file[..]) {
            (Some(at), "") => write!(f, "the stream at {at:#x}"),
            (Some(at), file) => write!(f, "{file} at {at:#x}"),
            (None, "") => f.write_str("the payload"),
            (None, file) => f.write_str(file),
        }
    }
}

pub(super) enum Miss<'a> {
    Lacking,
    /// The game has a file of its name, with other bytes.
    Different,
    Ambiguous(&'a [NodeId]),
}

/// The ways to name a file, from the whole of its label down to its last part, and then none at all.
fn endings(label: &str) -> Vec<String> {
    let whole = format!("/{}", label.to_lowercase());
    let shorter = whole.match_indices('/').map(|(slash, _)| whole[slash + 1..].to_owned());
    let named = [whole.clone()].into_iter().chain(shorter).take_while(|_| !label.is_empty());
    named.chain([String::new()]).collect()
}

/// The nodes with one ending of their labels and one content, in the order of the game.
#[derive(Default)]
struct Equals {
    unedited: Vec<NodeId>,
    /// With those that already have what a mod makes of that content.
    all: Vec<NodeId>,
}

pub(super) struct Finder<'a> {
    pub tree: &'a Tree,
    named: HashMap<String, Vec<NodeId>>,
    equals: HashMap<(String, Hash), Equals>,
    /// The number of each node in the order of the game.
    order: HashMap<NodeId, usize>,
}

impl<'a> Finder<'a> {
    /// `origins` has the content that a mod starts from, by the one that it makes.
    pub fn new(tree: &'a Tree, origins: &HashMap<Hash, Hash>) -> Self {
        let mut finder = Self { tree, named: HashMap::new(), equals: HashMap::new(), order: HashMap::new() };
        for (nth, id) in tree.descendants(ROOT).enumerate() {
            let node = &tree[id];
            finder.order.insert(id, nth);
            for ending in endings(&tree.label(id)) {
                if node.hash != Hash::default() {
                    let alike = finder.equals.entry((ending.clone(), node.hash)).or_default();
                    alike.unedited.push(id);
                    alike.all.push(id);
                }
                if let Some(&origin) = origins.get(&node.hash) {
                    finder.equals.entry((ending.clone(), origin)).or_default().all.push(id);
                }
                finder.named.entry(ending).or_default().push(id);
            }
        }
        finder
    }

    /// The nodes in the files that are most likely the one that `label` names.
    pub fn named(&self, label: &str) -> &[NodeId] {
        let found = endings(label)
            .into_iter()
            .filter(|ending| !ending.is_empty())
            .find_map(|ending| self.named.get(&ending));
        found.map_or(&[], Vec::as_slice)
    }

    fn equals(&self, ending: &str, hash: Hash) -> [&[NodeId]; 2] {
        self.equals.get(&(ending.into(), hash)).map_or([&[], &[]], |alike| [&alike.unedited, &alike.all])
    }

    pub fn identify(&self, id: NodeId) -> Identity {
        let node = &self.tree[id];
        let file = self.tree.label(id);
        let endings = endings(&file);
        let equals = |ending: &str| self.equals(ending, node.hash)[0];
        let around = |nodes: &[NodeId]| {
            let before = nodes.partition_point(|other| self.order[other] < self.order[&id]);
            [before, nodes.len().saturating_sub(before + 1)]
        };
        let twins = equals(&endings[0]);
        let is_one_of_several =
            node.stream().is_some_and(|stream| !stream.is_whole) && self.tree[node.parent].children.len() > 1;
        let has_no_name = node.stream().is_some() && file.is_empty();
        Identity {
            at: (is_one_of_several || has_no_name).then(|| self.tree.offset(id)),
            sha256: node.hash,
            twins: around(twins),
            equals: around(equals("")),
            telling_parts: endings
                .iter()
                .rev()
                .take_while(|ending| equals(ending).len() > twins.len())
                .count(),
            file,
        }
    }

    /// The nodes that stand for `identity`. If the mod changes all its equals alike, any that the game has will do.
    pub fn find(&self, identity: &Identity, changes_all_alike: bool) -> Result<&[NodeId], Miss<'_>> {
        let endings = endings(&identity.file);
        let nth =
            endings.iter().position(|ending| self.named.contains_key(ending)).unwrap_or(endings.len() - 1);
        let ending = &endings[nth];
        let [unedited, all] = self.equals(ending, identity.sha256);
        if all.is_empty() {
            return Err(if ending.is_empty() { Miss::Lacking } else { Miss::Different });
        }
        let is_told_by_name = endings.len() - 1 - nth >= identity.telling_parts;
        let [before, behind] = if is_told_by_name { identity.twins } else { identity.equals };
        // Files have no order but that of their names, so only a stream has a place.
        let has_place = is_told_by_name || identity.at.is_some();
        let count = before.saturating_add(behind).saturating_add(1);
        if let Some(nodes) = [unedited, all].into_iter().find(|nodes| has_place && nodes.len() == count) {
            return Ok(&nodes[before..=before]);
        }
        let is_on_each_disk = || {
            let inner = |id: NodeId| self.tree[id].inner_path().map(|path| path.to_lowercase());
            count == 1
                && identity.at.is_none()
                && !ending.is_empty()
                && all.iter().all(|&id| inner(id) == inner(all[0]))
        };
        let are_all_meant = changes_all_alike && count > 1 && all.len() <= count;
        if are_all_meant || is_on_each_disk() {
            return Ok(all);
        }
        Err(Miss::Ambiguous(all))
    }
}
