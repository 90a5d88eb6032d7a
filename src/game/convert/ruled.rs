//! Applies the rules to each node of a game, and gives the tree the parts that they cut.

use super::naming::{Directory, named_nodes};
use crate::assets::cut::Part;
use crate::assets::kinds::Bytes;
use crate::assets::{Form, Kind, Layout};
use crate::game::model::names::UniquePaths;
use crate::game::model::{Error, Node, NodeId, Note, Report, Role, Tree};
use crate::game::stored::decisions::{Decisions, bad};
use crate::game::stored::rules::{PARTS, Rules};
use crate::game::walk::{Originals, Walk};
use std::collections::{HashMap, HashSet};

/// How deep parts may lie inside each other.
const DEEPEST_PART: usize = 4;

/// What the rules say of each node.
#[derive(Default)]
pub(super) struct Ruled {
    pub forms: HashMap<NodeId, Form>,
    /// Where each part starts in the node that it lies in, through any parts between them.
    pub starts: HashMap<NodeId, usize>,
    /// The nodes that a guessed rule holds for, and the numbers of the rules that hold for any.
    pub guessed: HashSet<NodeId>,
    pub used: HashSet<usize>,
}

/// The formats that say how they are cut into parts, by what their payloads look like.
const KNOWN_CUTS: [(&[&str], Layout); 2] = [
    (&["sound-bank", "wav"], Layout::SoundBank),
    (&["chunks", "iff", "iff-picture", "iff-sound", "wav", "pcx", "tim", "voc", "midi"], Layout::Chunks),
];

/// The form that cuts a node by its format, unless a rule reads it in another way than its format does.
fn known_cut(node: &Node, ruled: &Form, bytes: &[u8]) -> Option<Form> {
    let is_as_its_format =
        ruled.kind.is_none() || matches!(ruled.get("layout"), Some(Layout::Wav | Layout::Iff));
    let looks_like = node.looks_like.as_deref().filter(|_| is_as_its_format && ruled.cut().is_none())?;
    let layouts =
        KNOWN_CUTS.iter().filter(|(names, _)| names.contains(&looks_like)).map(|(_, layout)| layout);
    let with_layout = |layout: &Layout| {
        let mut form = Kind::of::<Bytes>().form();
        form.set("layout", Some(layout));
        form.cut()?.open(bytes).is_ok().then_some(form)
    };
    layouts.into_iter().find_map(with_layout)
}

fn may_have_known_cut(node: &Node) -> bool {
    node.looks_like
        .as_deref()
        .is_some_and(|looks_like| KNOWN_CUTS.iter().any(|(names, _)| names.contains(&looks_like)))
}

impl Ruled {
    pub fn new(
        tree: &mut Tree,
        originals: &dyn Originals,
        decisions: &Decisions,
        report: &mut Report,
    ) -> Result<Self, Error> {
        tree.forget_parts();
        let mut ruled = Self::default();
        let mut waiting: Vec<_> = named_nodes(tree).map(|(id, _)| (id, Form::default())).collect();
        for _ in 0..DEEPEST_PART {
            let directory = Directory::of(tree);
            let fresh: Vec<_> = waiting.iter().map(|(id, _)| *id).collect();
            let rules = Rules::new(&decisions.asset);
            for (id, mut form) in waiting {
                for number in rules.numbers_of(tree, id) {
                    let rule = &decisions.asset[number];
                    if rule.beside.as_ref().is_none_or(|name| directory.find_other(id, name).is_some()) {
                        form = form.with(&rule.form);
                        ruled.used.insert(number);
                        ruled.guessed.extend(rule.guessed.then_some(id));
                    }
                }
                ruled.forms.insert(id, form);
            }
            let formats = fresh.iter().copied().filter(|&id| may_have_known_cut(&tree[id]));
            let known = Walk::shipped(tree, originals)
                .map(formats, |seen| Ok(known_cut(&tree[seen.id], &ruled.forms[&seen.id], seen.bytes)))?;
            ruled.forms.extend(known.into_iter().filter_map(|(id, form)| Some((id, form?))));
            let with_path =
                |&id: &NodeId| Some((id, (ruled.forms[&id].cut()?, directory.paths[&id].clone())));
            let mut cuts: HashMap<_, _> = fresh.iter().filter_map(with_path).collect();
            let lists = Walk::shipped(tree, originals).map(cuts.keys().copied(), |seen| {
                Ok(cuts[&seen.id].0.open(seen.bytes).map(|list| list.parts))
            })?;
            waiting = Vec::new();
            for (id, parts) in lists {
                let (cut, path) = cuts.remove(&id).expect("it was asked for");
                match parts {
                    Ok(parts) => {
                        tree[id].cut = Some(cut);
                        waiting.extend(ruled.add_parts(tree, id, &path, parts)?);
                    }
                    Err(why) => {
                        report.note(&path, Note::NotConverted(why.to_string()));
                        ruled.forms.insert(id, Kind::of::<Bytes>().form());
                    }
                }
            }
            if waiting.is_empty() {
                return Ok(ruled);
            }
        }
        Err(bad(format!("parts lie inside each other deeper than the limit of {DEEPEST_PART}")))
    }

    /// Gives each stretch one node, and returns those with their forms. A second name for it finds the same node.
    fn add_parts(
        &mut self,
        tree: &mut Tree,
        parent: NodeId,
        path: &str,
        parts: Vec<Part>,
    ) -> Result<Vec<(NodeId, Form)>, Error> {
        let mut names = UniquePaths::default();
        let mut added: Vec<(NodeId, Form)> = Vec::new();
        let mut by_place = HashMap::new();
        for Part { name, place, form } in parts {
            if names.file("", [name.as_str()]) != name {
                return Err(bad(format!(
                    "the name {name:?} of a part is taken, or is not one that every system allows"
                )));
            }
            let path = Some(format!("{path}{PARTS}{name}"));
            let nth = *by_place.entry(place.clone()).or_insert(added.len());
            if let Some((id, first)) = added.get_mut(nth) {
                *first = first.clone().with(&form);
                tree[*id].renamed_from = path;
                continue;
            }
            let id = tree.add(parent, Node { asset: path, ..Node::new(Role::Part(name), place.len()) });
            self.starts.insert(id, self.start(parent) + place.start);
            added.push((id, form));
        }
        Ok(added)
    }

    pub fn start(&self, id: NodeId) -> usize {
        self.starts.get(&id).copied().unwrap_or(0)
    }
}
