//! Finds the asset that a rule names.

use crate::game::model::{NodeId, Tree};
use crate::game::stored::rules::{key_of, rule_path};
use std::collections::HashMap;

/// Each node that a rule can name, with its path: the assets, their parts, and the files that hold streams.
pub(crate) fn named_nodes(tree: &Tree) -> impl Iterator<Item = (NodeId, String)> {
    // A file that is one stream gives its path to its payload.
    let assets: std::collections::HashSet<_> = tree.assets().map(|(_, path)| path).collect();
    let named = tree.with_parts().filter_map(|id| Some((id, rule_path(tree, id)?)));
    named.filter(move |(id, path)| tree[*id].asset.is_some() || !assets.contains(path.as_str()))
}

/// The nodes of a game by their paths, and by the last parts of those. One that was renamed also has its old ones.
pub(super) struct Directory<'a> {
    pub tree: &'a Tree,
    pub paths: HashMap<NodeId, String>,
    by_key: HashMap<String, NodeId>,
    by_last: HashMap<String, NodeId>,
}

/// A node's folder and its name without the extension, as the game has them and in lower case.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Stem {
    pub folder: String,
    pub name: String,
}

fn folder_and_name(key: &str) -> (&str, &str) {
    key.split_at(key.rfind('/').map_or(0, |slash| slash + 1))
}

impl<'a> Directory<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let mut directory =
            Self { tree, paths: HashMap::new(), by_key: HashMap::new(), by_last: HashMap::new() };
        for (id, path) in named_nodes(tree) {
            for key in tree[id].renamed_from.iter().chain([&path]).map(|path| key_of(path)) {
                directory.by_last.entry(folder_and_name(&key).1.into()).or_insert(id);
                directory.by_key.insert(key, id);
            }
            directory.paths.insert(id, path);
        }
        directory
    }

    /// A node's path as a rule has it.
    pub fn short_name(&self, id: NodeId) -> Option<&str> {
        self.paths.get(&id)?.strip_prefix("files/")
    }

    pub fn stem(&self, id: NodeId) -> Stem {
        let key = key_of(self.tree[id].renamed_from.as_deref().or(self.short_name(id)).unwrap_or_default());
        let (folder, name) = folder_and_name(&key);
        Stem { folder: folder.into(), name: name.rsplit_once('.').map_or(name, |(stem, _)| stem).into() }
    }

    /// The node that `from` calls `name`: in its own folder if it can be, and with `*` for its own stem.
    pub fn find(&self, from: NodeId, name: &str) -> Option<NodeId> {
        let stem = self.stem(from);
        let key = key_of(name).replace('*', &stem.name);
        let beside = if name.starts_with("files/") { None } else { self.by_key.get(&(stem.folder + &key)) };
        beside.or(self.by_key.get(&key)).or(self.by_last.get(&key)).copied()
    }

    /// The same, where a node cannot mean itself.
    pub fn find_other(&self, from: NodeId, name: &str) -> Option<NodeId> {
        self.find(from, name).filter(|&id| id != from)
    }
}
