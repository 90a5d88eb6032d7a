//! Gives each asset its path in an extract folder.

use super::survey::{Surveyed, is_in_archive};
use crate::game::model::names::{UniquePaths, member_parts};
use crate::game::model::{EDITABLE, Error, NodeId, ROOT, Tree};
use crate::game::stored::decisions::{AssetRule, bad};
use crate::game::stored::rules::Rules;

/// What follows the name of a file or a payload in that of the folder of what lies in it.
pub(crate) const STREAMS: &str = ".streams";

/// What a disk's streams are named by.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Offsets,
    /// Their files' names, or the numbers of files that have no name.
    Names,
}

struct Namer<'a> {
    game: &'a mut Surveyed,
    paths: UniquePaths,
    style: Style,
}

/// The folder of what lies in a file or a payload. Its name is taken only if it is needed.
struct Whereabouts<'a> {
    beside: &'a str,
    path: Option<String>,
}

impl Whereabouts<'_> {
    fn path(&mut self, paths: &mut UniquePaths) -> String {
        self.path.get_or_insert_with(|| paths.beside(self.beside, STREAMS)).clone()
    }
}

pub(crate) fn name_assets(game: &mut Surveyed, style: Style, rules: &[AssetRule]) -> Result<(), Error> {
    let mut namer = Namer { game, paths: UniquePaths::default(), style };
    namer.files(ROOT, EDITABLE);
    let mut paths = namer.paths;
    rename(&mut game.tree, &mut paths, &Rules::new(rules))
}

/// Gives assets the names that the user chose.
fn rename(tree: &mut Tree, paths: &mut UniquePaths, rules: &Rules) -> Result<(), Error> {
    for id in tree.assets().map(|(id, _)| id).collect::<Vec<_>>() {
        let Some(name) = rules.of(tree, id).into_iter().rev().find_map(|rule| rule.name.as_ref()) else {
            continue;
        };
        let wanted = format!("{EDITABLE}/{name}");
        if tree[id].asset_path() == wanted {
            continue;
        }
        if paths.file(EDITABLE, member_parts(name)) != wanted {
            return Err(bad(format!("the name \"{name}\" is taken, or is not one that every system allows")));
        }
        tree[id].renamed_from = tree[id].asset.replace(wanted);
    }
    Ok(())
}

impl Namer<'_> {
    /// The game's own names are handed out first and in order, so that only made-up ones ever give way.
    fn files(&mut self, parent: NodeId, folder: &str) {
        let tree = &self.game.tree;
        let mut named = Vec::new();
        for &id in &tree[parent].children {
            let parts: Vec<_> = tree[id].path().iter().map(|part| part.to_string_lossy()).collect();
            named.push((id, self.paths.file(folder, parts.iter().map(AsRef::as_ref))));
        }
        let is_image = parent == ROOT && !tree.is_folder;
        for (nth, (id, name)) in named.into_iter().enumerate() {
            let path = (is_image && nth == 0).then(|| EDITABLE.into());
            self.file(id, Whereabouts { beside: &name, path }, !is_image);
        }
    }

    fn file(&mut self, id: NodeId, mut folder: Whereabouts, is_editable: bool) {
        let node = &self.game.tree[id];
        match node.bundle() {
            Some(bundle) if bundle.is_wrapper => self.file(node.children[0], folder, is_editable),
            Some(_) => {
                let path = folder.path(&mut self.paths);
                self.files(id, &path);
            }
            None if node.container.is_some() => self.host(id, folder),
            None if is_editable && !self.game.kept_apart.contains(&id) => {
                self.game.tree[id].asset = Some(folder.beside.into());
            }
            None => {}
        }
    }

    /// Names the streams and plain files of a file or a payload, and then what lies in those.
    fn host(&mut self, id: NodeId, mut folder: Whereabouts) {
        let tree = &self.game.tree;
        let is_hosted = |inner: &NodeId| tree.host(*inner) == id;
        let nodes: Vec<_> = [id].into_iter().chain(tree.descendants(id)).filter(is_hosted).collect();
        let holders: Vec<_> = nodes.iter().copied().filter(|&node| tree[node].has_streams()).collect();
        let is_one_stream = tree[id].is_file()
            && tree.plain_bytes_of(id).is_some_and(|plain| self.game.lone_streams.contains(&plain));
        for &holder in &holders {
            if is_one_stream {
                let payload = self.game.tree[holder].children[0];
                self.game.tree[payload].asset = Some(folder.beside.into());
            } else {
                let path = folder.path(&mut self.paths);
                self.streams(holder, path);
            }
        }
        for file in nodes.into_iter().filter(|file| self.game.plain_files.contains(file)).collect::<Vec<_>>()
        {
            let path = folder.path(&mut self.paths);
            let on_disk = self.game.tree[file].piece_path().unwrap_or_default();
            self.game.tree[file].asset = Some(self.paths.file(&path, member_parts(on_disk)));
        }
        for holder in holders {
            for payload in self.game.tree[holder].children.clone() {
                let asset = self.game.tree[payload].asset_path().to_owned();
                self.host(payload, Whereabouts { beside: &asset, path: None });
            }
        }
    }

    /// The path of the file on a medium that a node is or lies in, if streams are named by that.
    fn file_name(&mut self, holder: NodeId, folder: &str) -> Option<String> {
        let tree = &self.game.tree;
        if self.style == Style::Offsets && !is_in_archive(tree, holder) {
            return None;
        }
        Some(self.paths.file(folder, member_parts(tree[holder].piece_path()?)))
    }

    /// Names the streams that lie in one node.
    fn streams(&mut self, holder: NodeId, mut folder: String) {
        let file = self.file_name(holder, &folder);
        let tree = &self.game.tree;
        let node = &tree[holder];
        let is_member = is_in_archive(tree, holder) && node.piece_path().is_some();
        let is_numbered = node.piece().is_some_and(|piece| piece.part.is_numbered);
        let takes_the_name =
            node.is_listed_file() && (is_numbered || self.game.lone_streams.contains(&holder));
        if let Some(file) = &file
            && !is_member
            && !takes_the_name
        {
            folder = self.paths.beside(file, STREAMS);
        }
        let counts_in_file = file.is_some() && !is_member;
        for (nth, id) in node.children.clone().into_iter().enumerate() {
            let tree = &self.game.tree;
            let is_first_member =
                is_member && tree[holder].is_listed_file() && tree.offset(id) == tree.offset(holder);
            let path = match &file {
                Some(file) if nth == 0 && (takes_the_name || is_first_member) => file.clone(),
                _ => {
                    let offset = if counts_in_file { offset_in_file(tree, id) } else { None };
                    let name = format!("{:08x}.bin", offset.unwrap_or_else(|| tree.offset(id)));
                    self.paths.file(&folder, [name.as_str()])
                }
            };
            self.game.tree[id].asset = Some(path);
        }
    }
}

/// Where a stream lies in its file on a disk. That stays the same when another release has the file elsewhere.
fn offset_in_file(tree: &Tree, payload: NodeId) -> Option<usize> {
    let position = tree[payload].stream()?.position;
    let holder = &tree[tree[payload].parent];
    let piece = holder.piece()?;
    match (piece.part.growth, &tree[holder.parent].container) {
        _ if holder.is_listed_file() => Some(position),
        (crate::media::Growth::Appending(_), Some(crate::game::model::Container::Medium(atlas))) => {
            Some(atlas.outer(piece, position))
        }
        _ => None,
    }
}
