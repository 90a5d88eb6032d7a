//! Gives each asset its path in an extract folder.

use super::survey::{Spot, Surveyed};
use crate::game::model::names::{Names, member_parts};
use crate::game::model::{EDITABLE, Error, NodeId, ROOT, Role};
use crate::game::stored::decisions::{self, AssetRule, Rules};
use crate::media::sky;
use std::cell::OnceCell;
use std::collections::HashMap;

/// What a disk's streams are named by.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Offsets,
    /// Their files' names, where people gave those.
    Names,
    /// Those, and the numbers of files that have no name.
    NamesAndNumbers,
}

struct Namer<'a> {
    game: &'a mut Surveyed,
    names: Names,
    style: Style,
}

pub(crate) fn name_assets(game: &mut Surveyed, style: Style, rules: &[AssetRule]) -> Result<(), Error> {
    let mut namer = Namer { game, names: Names::default(), style };
    namer.files(ROOT, EDITABLE);
    let (Namer { game: Surveyed { tree, .. }, mut names, .. }, rules) = (namer, Rules::new(rules));
    for id in tree.assets().map(|(id, _)| id).collect::<Vec<_>>() {
        let Some(name) = rules.of(&tree[id]).into_iter().rev().find_map(|rule| rule.name.as_ref()) else {
            continue;
        };
        let wanted = format!("{EDITABLE}/{name}");
        if tree[id].asset.as_ref() != Some(&wanted) {
            if names.file(EDITABLE, member_parts(name)) != wanted {
                return Err(decisions::bad(format!(
                    "the name \"{name}\" is taken, or is not one that every system allows"
                )));
            }
            tree[id].renamed_from = tree[id].asset.replace(wanted);
        }
    }
    Ok(())
}

impl Namer<'_> {
    /// The game's own names are handed out first and in order, so that only made-up ones ever give way.
    fn files(&mut self, parent: NodeId, folder: &str) {
        let tree = &self.game.tree;
        let own = |&id: &NodeId| {
            let parts: Vec<_> = tree[id].path().iter().map(|part| part.to_string_lossy()).collect();
            (id, self.names.file(folder, parts.iter().map(AsRef::as_ref)))
        };
        let (named, is_image): (Vec<_>, _) =
            (tree[parent].children.iter().map(own).collect(), parent == ROOT && !tree.is_folder);
        for (nth, (id, own)) in named.into_iter().enumerate() {
            self.file(id, own, (is_image && nth == 0).then_some(EDITABLE), !is_image);
        }
    }

    /// `folder` is where its assets go, if that is not beside `own`.
    fn file(&mut self, id: NodeId, own: String, folder: Option<&str>, is_editable: bool) {
        let node = &self.game.tree[id];
        match (node.bundle, node.children.first()) {
            (Some(bundle), Some(&only)) if bundle.is_wrapper => self.file(only, own, folder, is_editable),
            (Some(_), _) => {
                let folder = folder.map_or_else(|| self.names.beside(&own, ".streams"), String::from);
                self.files(id, &folder);
            }
            (None, Some(_)) => self.inside(id, &own, folder),
            (None, None) => {
                self.game.tree[id].asset = (is_editable && !self.game.kept_apart.contains(&id)).then_some(own)
            }
        }
    }

    /// Names the streams and plain files of a file or a payload.
    fn inside(&mut self, id: NodeId, own: &str, folder: Option<&str>) {
        let (is_file, made) = (matches!(self.game.tree[id].role, Role::File { .. }), OnceCell::new());
        let folder = |names: &mut Names| {
            made.get_or_init(|| folder.map_or_else(|| names.beside(own, ".streams"), String::from)).clone()
        };
        let (children, mut leaves) = (self.game.tree[id].children.clone(), HashMap::new());
        for &child in &children {
            let (names, node) = (&mut self.names, &mut self.game.tree[child]);
            let (stream, spot) = match (&node.role, self.game.spots.get(&child)) {
                (Role::Payload(stream), Some(spot)) => (stream, spot),
                (Role::Plain { path }, _) => {
                    let folder = folder(names);
                    node.asset = Some(names.file(&folder, member_parts(path)));
                    continue;
                }
                _ => continue,
            };
            let &Spot { leaf, ref path, position, is_whole, is_leaf_a_file, medium } = spot;
            if is_file && is_whole && medium.is_none() {
                node.asset = Some(own.into());
                continue;
            }
            let (is_member, is_numbered, folder) =
                (stream.path.is_none() && path.is_some(), medium == Some(sky::ID), folder(names));
            let is_whole = is_whole || is_numbered;
            let (file, inside) = leaves.entry(leaf).or_insert_with(|| {
                let is_named = match self.style {
                    Style::Offsets => is_member,
                    Style::Names => !is_numbered,
                    Style::NamesAndNumbers => true,
                };
                let file =
                    path.as_ref().filter(|_| is_named).map(|path| names.file(&folder, member_parts(path)));
                let has_own_folder = !(is_member || is_whole && is_leaf_a_file);
                (
                    file.clone(),
                    file.filter(|_| has_own_folder).map_or(folder, |file| names.beside(&file, ".streams")),
                )
            });
            let mut by_offset = |offset: usize| names.file(inside, [format!("{offset:08x}.bin").as_str()]);
            node.asset = Some(match file {
                Some(file) if is_leaf_a_file && (is_whole || is_member && position == 0) => file.clone(),
                // A file's offsets stay the same when another release has it elsewhere on the disk.
                Some(_) if is_leaf_a_file && !is_member => by_offset(position),
                _ => by_offset(stream.offset),
            });
        }
        for child in children {
            let own = self.game.tree[child].asset.clone().unwrap_or_default();
            self.inside(child, &own, None);
        }
    }
}
