//! Knows an asset again in another dump of its game: by its hash, and then by its name and its place among its like.

use crate::game::model::{Hash, NodeId, ROOT, Tree};
use crate::game::stored::schema::is_default;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Identity {
    /// See [`Tree::label`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: String,
    /// Where its stream starts, if that is not all of its file. It is only for messages.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: Option<usize>,
    pub sha256: Hash,
    /// Of the nodes that neither hash nor name can tell apart, how many come before it and behind it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub twins: [usize; 2],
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

#[derive(Debug, PartialEq)]
pub(super) enum Miss {
    Lacking,
    /// The game has a file of its name, with other bytes.
    Different,
    Ambiguous,
}

pub(super) struct Finder<'a> {
    pub tree: &'a Tree,
    by_hash: HashMap<Hash, Vec<NodeId>>,
    by_name: HashMap<String, Vec<NodeId>>,
    labels: HashMap<NodeId, String>,
}

fn last_part(label: &str) -> &str {
    label.rsplit('/').next().unwrap_or_default()
}

impl<'a> Finder<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let (mut by_hash, mut by_name, mut labels) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new(), HashMap::new());
        for id in tree.descendants(ROOT) {
            let label = tree.label(id).to_lowercase();
            by_hash.entry(tree[id].hash).or_default().push(id);
            by_name.entry(last_part(&label).to_owned()).or_default().push(id);
            labels.insert(id, label);
        }
        Self { tree, by_hash, by_name, labels }
    }

    /// Those of `nodes` whose labels end most like `label`.
    fn closest(&self, label: &str, nodes: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
        let label = label.to_lowercase();
        let likeness = |id: &NodeId| {
            let own = &self.labels[id];
            (own.rsplit('/').zip(label.rsplit('/')).take_while(|(a, b)| a == b).count(), *own == label)
        };
        let mut nodes: Vec<_> = nodes.collect();
        let best = nodes.iter().map(likeness).max();
        nodes.retain(|id| Some(likeness(id)) == best);
        nodes
    }

    /// The nodes in the files that are most likely the one that `label` names.
    pub fn named(&self, label: &str) -> Vec<NodeId> {
        let name = last_part(label).to_lowercase();
        self.closest(
            label,
            self.by_name.get(&name).filter(|_| !name.is_empty()).into_iter().flatten().copied(),
        )
    }

    /// The nodes with any of these hashes that are most like `label`. A file of its name goes before any other.
    fn alike(&self, label: &str, hashes: &[Hash]) -> Result<Vec<NodeId>, Miss> {
        let named = self.named(label);
        let mut nodes: Vec<_> =
            hashes.iter().flat_map(|hash| self.by_hash.get(hash)).flatten().copied().collect();
        nodes.sort_unstable();
        nodes.dedup();
        let is_named =
            |id: &NodeId| named.is_empty() || self.labels[id].ends_with(last_part(&self.labels[&named[0]]));
        match self.closest(label, nodes.into_iter().filter(is_named)) {
            nodes if !nodes.is_empty() => Ok(nodes),
            _ => Err(if named.is_empty() { Miss::Lacking } else { Miss::Different }),
        }
    }

    pub fn identify(&self, id: NodeId) -> Identity {
        let (node, file) = (&self.tree[id], self.tree.label(id));
        let twins = self.alike(&file, &[node.hash]).unwrap_or_default();
        let before = twins.iter().take_while(|&&it| it != id).count();
        let at = node
            .stream()
            .filter(|it| !it.is_whole && (it.path.is_none() || self.named(&file).len() > 1))
            .map(|it| it.offset);
        Identity { file, at, sha256: node.hash, twins: [before, twins.len().saturating_sub(before + 1)] }
    }

    /// The nodes that stand for `identity`, which may already have one of the hashes in `edited`.
    pub fn find(&self, identity: &Identity, edited: &[Hash]) -> Result<Vec<NodeId>, Miss> {
        let (nodes, [before, behind]) =
            (self.alike(&identity.file, &[&[identity.sha256], edited].concat())?, identity.twins);
        let is_same_file = |id: &NodeId| {
            !identity.file.is_empty()
                && last_part(&self.labels[id]) == last_part(&identity.file).to_lowercase()
        };
        match nodes.len() {
            // A file that several disks have is changed on each.
            len if (before, behind) == (0, 0)
                && (len == 1 || identity.at.is_none() && nodes.iter().all(is_same_file)) =>
            {
                Ok(nodes)
            }
            len if Some(len - 1) == before.checked_add(behind) => Ok(vec![nodes[before]]),
            // A stream that moved has left its old bytes behind.
            _ => nodes
                .into_iter()
                .find(|&id| self.tree[id].hash != identity.sha256)
                .map(|id| vec![id])
                .ok_or(Miss::Ambiguous),
        }
    }
}
