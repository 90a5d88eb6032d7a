//! What the rules say of each asset, and which assets a form names.

use crate::assets::Form;
use crate::game::model::{NodeId, ROOT, Tree};
use crate::game::stored::decisions::{Rules, key_of};
use crate::game::stored::profiles;
use std::collections::HashMap;

pub(crate) fn profile_of(tree: &Tree) -> Option<&'static str> {
    // A user may have renamed the disk and its directory.
    let has_sky =
        tree.descendants(ROOT).any(|id| tree[id].media.iter().any(|it| it == crate::media::sky::ID));
    let files = tree.descendants(ROOT).filter_map(|id| tree[id].inner_path());
    profiles::recognise(&files.chain(has_sky.then(|| "sky.dnr".into())).collect::<Vec<_>>())
}

/// What the rules of an asset say together.
pub(crate) fn ruled(rules: &Rules, names: &Names, id: NodeId) -> Form {
    let own = rules.of(&names.tree[id]).into_iter();
    own.filter(|rule| rule.beside.as_ref().is_none_or(|name| names.find(id, name).is_some()))
        .fold(Form::default(), |form, rule| form.with(&rule.form))
}

/// The assets of a game by their paths, and by the last parts of those. One that was renamed also has its old ones.
pub(crate) struct Names<'a> {
    pub tree: &'a Tree,
    by_key: HashMap<String, NodeId>,
    by_last: HashMap<String, NodeId>,
}

fn folder_and_name(key: &str) -> (&str, &str) {
    key.split_at(key.rfind('/').map_or(0, |slash| slash + 1))
}

impl<'a> Names<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let mut names = Self { tree, by_key: HashMap::new(), by_last: HashMap::new() };
        for (id, path) in tree.assets() {
            for key in tree[id].renamed_from.as_deref().into_iter().chain([path]).map(key_of) {
                names.by_last.entry(folder_and_name(&key).1.into()).or_insert(id);
                names.by_key.insert(key, id);
            }
        }
        names
    }

    /// The folder of an asset and its name without the extension, as the game has them.
    pub fn folder_and_stem(&self, id: NodeId) -> (String, String) {
        let node = &self.tree[id];
        let key = key_of(node.renamed_from.as_deref().unwrap_or(node.short_name()));
        let (folder, name) = folder_and_name(&key);
        (folder.into(), name.rsplit_once('.').map_or(name, |(stem, _)| stem).into())
    }

    /// The asset that `from` calls `name`: in its own folder if it can be, and with `*` for its own stem.
    pub fn find(&self, from: NodeId, name: &str) -> Option<NodeId> {
        let (folder, stem) = self.folder_and_stem(from);
        let key = key_of(name).replace('*', &stem);
        let beside = self.by_key.get(&(folder + &key)).filter(|_| !name.starts_with("files/"));
        beside.or(self.by_key.get(&key)).or(self.by_last.get(&key)).copied().filter(|&id| id != from)
    }
}
