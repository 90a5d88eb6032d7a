//! Finds where a new file goes, by its path among the assets.

use crate::game::model::{EDITABLE, NodeId, ROOT, Tree};
use crate::game::mods::mod_file::NewFile;
use crate::game::read::naming::STREAMS;
use std::collections::HashMap;

pub(super) struct Homes<'a> {
    tree: &'a Tree,
    /// Each folder of assets that stands for a file of the game, in lower case.
    folders: HashMap<String, NodeId>,
}

/// The folder of what lies in a file, with its slash. An image has none.
fn folder_of(tree: &Tree, id: NodeId) -> String {
    let around = tree.ancestors(id).filter(|&id| Some(id) != tree.outermost_image());
    around
        .filter_map(|id| tree[id].inner_path())
        .fold(String::new(), |inner, outer| format!("{outer}{STREAMS}/{inner}"))
}

impl<'a> Homes<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let holders = tree.descendants(ROOT).filter(|&id| tree[id].is_file() && tree[id].container.is_some());
        Self { tree, folders: holders.map(|id| (folder_of(tree, id).to_lowercase(), id)).collect() }
    }

    /// Where an extract folder has a new file.
    pub fn path_of(&self, file: &NewFile) -> String {
        format!("{EDITABLE}/{}{}", folder_of(self.tree, file.holder), file.path)
    }

    /// The node that gains the file at `path`, and the file's path in that.
    pub fn find<'b>(&self, path: &'b str) -> Option<(NodeId, &'b str)> {
        let ending = format!("{STREAMS}/");
        let (folder, inner) = path.split_at(path.rfind(&ending).map_or(0, |at| at + ending.len()));
        match self.folders.get(&folder.to_lowercase()) {
            None if folder.is_empty() => Some((ROOT, inner)),
            holder => Some((*holder?, inner)),
        }
    }
}
