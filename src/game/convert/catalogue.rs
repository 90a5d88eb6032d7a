//! How each node of a game is read, and which other nodes that needs.
#![allow(missing_docs, reason = "only the front ends of this project see what has none")]

use super::naming::named_nodes;
use crate::assets::letters::Letters;
use crate::assets::{Files, Form, Need, Tie};
use crate::game::model::{Error, Node, NodeId, Role, Tree};
use crate::game::stored::decisions::bad;
use crate::game::stored::rules::{PARTS, key_of};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// How each asset is read, by its path in an extract folder.
pub type Forms = BTreeMap<String, Form>;

/// The text of each `.tbl` file, by its name.
type Tables = BTreeMap<String, String>;

/// Needs that lead in a circle are followed no further than this.
const DEEPEST_NEED: usize = 8;

pub(super) struct Card {
    pub path: String,
    pub form: Form,
    /// The node that it is, or is a part of.
    pub whole: NodeId,
    pub keeps_length: bool,
    pub needs: Vec<Need>,
    /// What its file was written in, and what new words go into the game in. With none, that is ASCII.
    pub letters: Option<Arc<Letters>>,
    pub new_letters: Option<Arc<Letters>>,
}

#[derive(Default)]
pub struct Catalogue {
    pub(super) cards: BTreeMap<NodeId, Card>,
    nodes: HashMap<String, NodeId>,
    /// The assets that share each one, as maps do a tile set.
    sharers: HashMap<NodeId, Vec<NodeId>>,
    /// The last part of each path, in lower case.
    pub(super) file_names: HashSet<String>,
}

/// Reads each code page once.
struct Alphabets<'a> {
    tables: &'a Tables,
    known: HashMap<String, Arc<Letters>>,
}

impl Alphabets<'_> {
    fn get(&mut self, name: Option<&str>) -> Result<Option<Arc<Letters>>, Error> {
        let Some(name) = name else { return Ok(None) };
        if !self.known.contains_key(name) {
            let letters = Letters::named(name, self.tables.get(name).map(String::as_str)).map_err(bad)?;
            self.known.insert(name.into(), letters.into());
        }
        Ok(self.known.get(name).cloned())
    }
}

fn needs_of(path: &str, form: &Form) -> Vec<Need> {
    form.converter().map(|converter| converter.needs(path)).unwrap_or_default()
}

impl Catalogue {
    /// Gives `tree` a node for each part that `forms` have.
    pub(crate) fn new(tree: &mut Tree, forms: &Forms, tables: &Tables) -> Result<Self, Error> {
        tree.forget_parts();
        let mut nodes: HashMap<_, _> = named_nodes(tree).map(|(id, path)| (path, id)).collect();
        // A part's path sorts behind that of what it lies in.
        for (path, form) in forms {
            if !nodes.contains_key(path)
                && let Some((outer, name)) = path.rsplit_once(PARTS)
                && let Some(&parent) = nodes.get(outer).filter(|&&parent| tree[parent].cut.is_some())
            {
                let part = Node { asset: Some(path.clone()), ..Node::new(Role::Part(name.into()), 0) };
                nodes.insert(path.clone(), tree.add(parent, part));
            }
            if let Some(&id) = nodes.get(path) {
                tree[id].cut = form.cut();
            }
        }
        let mut alphabets = Alphabets { tables, known: HashMap::new() };
        let mut cards = BTreeMap::new();
        for (path, &id) in &nodes {
            let form = forms.get(path).cloned().unwrap_or_default();
            let letters = alphabets.get(form.code_page())?;
            let is_overlay =
                tree[id].is_part() && tree[tree[id].parent].cut.as_ref().is_some_and(|cut| cut.is_overlay());
            let card = Card {
                path: path.clone(),
                whole: tree.whole(id),
                keeps_length: is_overlay || tree[id].container.is_some(),
                needs: needs_of(path, &form),
                new_letters: letters.clone(),
                letters,
                form,
            };
            cards.insert(id, card);
        }
        let files = nodes.iter().filter(|(_, id)| !tree[**id].is_part());
        let file_names =
            files.filter_map(|(path, _)| Some(path.rsplit('/').next()?.to_lowercase())).collect();
        let mut sharers: HashMap<_, Vec<_>> = HashMap::new();
        for (&id, card) in &cards {
            let shared = card.needs.iter().filter(|need| need.tie == Tie::Shared);
            shared
                .filter_map(|need| nodes.get(&need.path))
                .for_each(|&other| sharers.entry(other).or_default().push(id));
        }
        Ok(Self { cards, nodes, sharers, file_names })
    }

    /// Has new words go into the game in the code page that `code_page_of` gives, if it gives one.
    pub(crate) fn take_new_letters(
        &mut self,
        tables: &Tables,
        code_page_of: impl Fn(NodeId, &Form) -> Option<String>,
    ) -> Result<(), Error> {
        let mut alphabets = Alphabets { tables, known: HashMap::new() };
        for (&id, card) in self.cards.iter_mut().filter(|(_, card)| card.form.kind_in_use().has_letters) {
            card.new_letters =
                alphabets.get(code_page_of(id, &card.form).as_deref().or(card.form.code_page()))?;
        }
        Ok(())
    }

    pub(crate) fn node(&self, path: &str) -> Option<NodeId> {
        self.nodes.get(path).copied()
    }

    /// The asset that a user means by `name`: the one whose path `is_meant`, or else the one whose path ends so.
    pub(crate) fn only_one(&self, name: &str, is_meant: impl Fn(&str) -> bool) -> Result<NodeId, Error> {
        let ending = format!("/{}", key_of(name.trim_end_matches(['/', '\\'])));
        let mut found: Vec<_> = self.paths().filter(|(_, path)| is_meant(path)).collect();
        if found.is_empty() {
            found = self.paths().filter(|(_, path)| key_of(path).ends_with(&ending)).collect();
        }
        let reason = match found[..] {
            [(only, _)] => return Ok(only),
            [] => "there is no such asset".into(),
            [(_, one), (_, other), ..] => format!("it may be {one} or {other}: give more of its path"),
        };
        Err(Error::at(name)(Error::refused(reason)))
    }

    pub(crate) fn path(&self, id: NodeId) -> &str {
        &self.cards[&id].path
    }

    pub(crate) fn form(&self, id: NodeId) -> &Form {
        &self.cards[&id].form
    }

    pub(crate) fn whole(&self, id: NodeId) -> NodeId {
        self.cards[&id].whole
    }

    /// Each node with its path, in the order of the game.
    pub(crate) fn paths(&self) -> impl Iterator<Item = (NodeId, &str)> {
        self.cards.iter().map(|(&id, card)| (id, card.path.as_str()))
    }

    /// The paths that an asset of this form needs itself: those that its kind names, and what it is a part of.
    pub fn needed_by(path: &str, form: &Form) -> Vec<String> {
        needs_of(path, form)
            .into_iter()
            .map(|need| need.path)
            .chain(Self::outer(path).map(String::from))
            .collect()
    }

    /// The path of what the asset at `path` would be a part of.
    pub fn outer(path: &str) -> Option<&str> {
        Some(path.rsplit_once(PARTS)?.0)
    }

    pub(super) fn needs(&self, id: NodeId) -> impl Iterator<Item = (NodeId, &Need)> {
        self.cards[&id].needs.iter().filter_map(|need| Some((self.node(&need.path)?, need)))
    }

    /// `assets`, and all that they need, at any depth.
    pub(crate) fn with_needs(&self, assets: impl IntoIterator<Item = NodeId>) -> BTreeSet<NodeId> {
        let mut all = BTreeSet::new();
        let mut waiting = Vec::from_iter(assets);
        while let Some(id) = waiting.pop() {
            if all.insert(id) {
                waiting.extend(self.needs(id).map(|(other, _)| other));
            }
        }
        all
    }

    /// The assets that an edit of this one may write into while others read them, at any depth.
    pub(crate) fn shared_by(&self, id: NodeId) -> BTreeSet<NodeId> {
        let mut all = BTreeSet::new();
        let mut waiting = vec![id];
        while let Some(id) = waiting.pop() {
            let shared = self.needs(id).filter(|(_, need)| need.tie == Tie::Shared);
            waiting.extend(shared.map(|(other, _)| other).filter(|&other| all.insert(other)));
        }
        all
    }

    /// `assets`, and all that share anything with one of them.
    pub(crate) fn with_sharers(&self, assets: impl IntoIterator<Item = NodeId>) -> BTreeSet<NodeId> {
        let mut all = BTreeSet::from_iter(assets);
        let shared: BTreeSet<_> = all.iter().flat_map(|&id| self.shared_by(id)).collect();
        all.extend(shared.iter().flat_map(|id| &self.sharers[id]));
        all
    }

    /// Whether an edit of these files may write into what the asset shares.
    pub(crate) fn draws_on_shared(&self, id: NodeId, files: &Files) -> bool {
        self.form(id).converter().is_ok_and(|converter| converter.draws_on_shared(files))
    }

    /// `assets`, and those that only make sense together with them, whichever of the two names the other.
    pub(crate) fn with_tied(&self, assets: impl IntoIterator<Item = NodeId>) -> BTreeSet<NodeId> {
        let mut all = BTreeSet::from_iter(assets);
        for &id in self.cards.keys() {
            for (other, _) in self.needs(id).filter(|(_, need)| need.tie == Tie::Together) {
                if all.contains(&id) || all.contains(&other) {
                    all.extend([id, other]);
                }
            }
        }
        all
    }

    /// What must go back with `assets`: all that their edits have `brought` along, and what is tied to that. If one of
    /// those is shared, as a tile set is, every other edit that wrote into it would be wrong without it.
    pub(crate) fn to_revert<'a>(
        &self,
        assets: impl IntoIterator<Item = NodeId>,
        brought: impl Fn(&str) -> Option<&'a BTreeSet<String>>,
    ) -> BTreeSet<NodeId> {
        let brought_by =
            |id: NodeId| brought(self.path(id)).into_iter().flatten().filter_map(|path| self.node(path));
        let mut all = BTreeSet::from_iter(assets);
        loop {
            let count = all.len();
            all.extend(Vec::from_iter(all.iter().flat_map(|&id| brought_by(id))));
            let relies_on_one = |id: &NodeId| {
                brought_by(*id).any(|other| all.contains(&other) && self.shared_by(*id).contains(&other))
            };
            all.extend(Vec::from_iter(self.cards.keys().copied().filter(relies_on_one)));
            if all.len() == count {
                return self.with_tied(all);
            }
        }
    }

    /// When an asset's edit is taken: after the edits of all that it needs. A picture may use its palette's new
    /// colours, and a layer follows its room only where it was not repainted itself.
    pub(super) fn turn(&self, id: NodeId) -> usize {
        self.needs(id).map(|(other, _)| 1 + self.depth_of_reading(other, DEEPEST_NEED)).max().unwrap_or(0)
    }

    fn depth_of_reading(&self, id: NodeId, most: usize) -> usize {
        let read = self.needs(id).filter(|(_, need)| most > 0 && need.tie != Tie::Follower);
        read.map(|(other, _)| 1 + self.depth_of_reading(other, most - 1)).max().unwrap_or(0)
    }
}
