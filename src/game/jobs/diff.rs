//! The assets that differ between two games, however each is packed and placed.

use super::homes::Homes;
use super::subject::Subject;
use crate::assets::kinds::Text;
use crate::assets::{Form, Kind, detect};
use crate::game::model::{Error, Hash, Holds, NodeId, ReadOptions, Tree, sha256};
use crate::game::read::kinds::looks_like;
use crate::game::stored::lines::{LineReader, changed_lines};
use crate::game::workspace::Workspace;
use serde::Serialize;
use std::collections::{HashMap, HashSet, VecDeque};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum How {
    Changed,
    Added,
    Removed,
    Moved,
}

/// An asset's name and length in each game that has it.
#[derive(Serialize)]
pub struct Difference {
    pub change: How,
    pub old: Option<String>,
    pub new: Option<String>,
    pub old_bytes: Option<usize>,
    pub new_bytes: Option<usize>,
    /// For a text or records: each line that went, behind a `-`, and each that came, behind a `+`.
    pub lines: Vec<String>,
}

/// What is compared of an asset. The names are in lower case.
struct Entry {
    id: Option<NodeId>,
    shown: String,
    name: String,
    /// The last part of the name of its file, the row of a table that leads to it, and its offset.
    file: String,
    row: Option<String>,
    place: Option<String>,
    hash: Hash,
    len: usize,
}

fn file_of(tree: &Tree, id: NodeId) -> String {
    tree.label(id).to_lowercase().rsplit('/').next().unwrap_or_default().into()
}

fn entries(workspace: &Workspace) -> Vec<Entry> {
    let tree = &workspace.tree;
    let mut all = Vec::new();
    for (id, _) in tree.assets() {
        let node = &tree[id];
        let file = file_of(tree, id);
        let pointer =
            node.stream().and_then(|stream| stream.references.iter().find(|field| field.is(Holds::Address)));
        let edit = workspace.edits().get(&id);
        all.push(Entry {
            id: Some(id),
            shown: node.short_name().into(),
            name: node.short_name().to_lowercase(),
            row: pointer
                .map(|pointer| format!("{file}:{}:{}", file_of(tree, pointer.place.node), pointer.place.at)),
            place: node
                .stream()
                .map(|stream| format!("{}:{}", tree.label(id).to_lowercase(), stream.position)),
            file,
            hash: edit.map_or(node.hash, |bytes| sha256(bytes)),
            len: edit.map_or(node.len, Vec::len),
        });
    }
    let homes = Homes::of(tree);
    for new in &workspace.new_files {
        let shown = homes.path_of(new).replacen("files/", "", 1);
        let name = shown.to_lowercase();
        let file = name.rsplit('/').next().unwrap_or_default().into();
        all.push(Entry {
            id: None,
            shown,
            name,
            file,
            row: None,
            place: None,
            hash: sha256(&new.bytes),
            len: new.bytes.len(),
        });
    }
    all
}

type Key = fn(&Entry) -> Option<(&str, Option<Hash>)>;

/// What makes two assets the same one, from the surest sign to the weakest.
const KEYS: [Key; 9] = [
    |entry| Some((entry.row.as_ref()?, Some(entry.hash))),
    |entry| Some((entry.row.as_ref()?, None)),
    |entry| Some((&entry.name, Some(entry.hash))),
    |entry| Some((&entry.file, Some(entry.hash))),
    |entry| Some((&entry.name, None)),
    |entry| (!entry.file.is_empty() && entry.name.ends_with(&entry.file)).then_some((&entry.file, None)),
    |entry| Some(("", Some(entry.hash))),
    |entry| Some((entry.place.as_ref()?, None)),
    |entry| Some((&entry.file, None)),
];

/// The number in `new` of the partner of each of `old`.
fn partners(old: &[Entry], new: &[Entry]) -> Vec<Option<usize>> {
    let mut partners = vec![None; old.len()];
    let mut taken = HashSet::new();
    for key in KEYS {
        let mut waiting = HashMap::<_, VecDeque<_>>::new();
        for (nth, entry) in new.iter().enumerate().filter(|(nth, _)| !taken.contains(nth)) {
            key(entry).into_iter().for_each(|key| waiting.entry(key).or_default().push_back(nth));
        }
        for (entry, partner) in old.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            *partner = key(entry).and_then(|key| waiting.get_mut(&key)?.pop_front());
            taken.extend(*partner);
        }
    }
    partners
}

/// With no `old`, a folder is compared with its game as that was shipped.
pub fn diff(old: Option<Subject>, new: Subject, options: &ReadOptions) -> Result<Vec<Difference>, Error> {
    let after = new.open(old.and_then(Subject::project), options)?;
    let mut before = old.unwrap_or(new).open(new.project(), options)?;
    if old.is_none() {
        before.change(before.edits().keys().map(|&id| (id, None)).collect());
        before.new_files.clear();
    }
    let olds = entries(&before);
    let news = entries(&after);
    let partners = partners(&olds, &news);
    let taken: HashSet<_> = partners.iter().flatten().copied().collect();
    // A stream that has moved may leave its old bytes behind with no mark.
    let were: HashSet<_> = olds.iter().map(|entry| (&entry.name, entry.hash)).collect();
    let added = news
        .iter()
        .enumerate()
        .filter(|(nth, entry)| !taken.contains(nth) && !were.contains(&(&entry.name, entry.hash)));
    let mut pairs: Vec<_> =
        olds.iter().zip(partners).map(|(old, partner)| (Some(old), partner.map(|nth| &news[nth]))).collect();
    pairs.extend(added.map(|(_, new)| (None, Some(new))));

    let changed =
        || pairs.iter().filter_map(|(old, new)| old.zip(*new)).filter(|(old, new)| old.hash != new.hash);
    let old_texts = texts(&before, changed().filter_map(|(old, _)| old.id))?;
    let new_texts = texts(&after, changed().filter_map(|(_, new)| new.id))?;
    let is_named_alike = old.and_then(Subject::project).is_none() && new.project().is_none();
    let difference = |&(old, new): &(Option<&Entry>, Option<&Entry>)| {
        let change = match (old, new) {
            (None, _) => How::Added,
            (_, None) => How::Removed,
            (Some(old), Some(new)) if old.hash != new.hash => How::Changed,
            (Some(old), Some(new)) if old.name == new.name => return None,
            (Some(old), Some(new)) if is_named_alike || old.place != new.place => How::Moved,
            _ => return None,
        };
        let texts =
            old.and_then(|old| old_texts.get(&old.id?)).zip(new.and_then(|new| new_texts.get(&new.id?)));
        Some(Difference {
            change,
            old: old.map(|entry| entry.shown.clone()),
            new: new.map(|entry| entry.shown.clone()),
            old_bytes: old.map(|entry| entry.len),
            new_bytes: new.map(|entry| entry.len),
            lines: texts.map(|(old, new)| changed_lines(old, new)).unwrap_or_default(),
        })
    };
    Ok(pairs.iter().filter_map(difference).collect())
}

/// The cells, the lines or the strings of those of some assets that have any.
fn texts(
    workspace: &Workspace,
    ids: impl Iterator<Item = NodeId>,
) -> Result<HashMap<NodeId, Vec<String>>, Error> {
    let tree = &workspace.tree;
    let reader = LineReader::new(&workspace.decisions);
    let all = workspace.walk().map(ids, |seen| {
        let ruled = reader.form(tree, seen.id);
        let cells = reader.cells(&ruled, seen.bytes)?;
        if !cells.is_empty() {
            return Ok(Some(cells));
        }
        let lines_as = |mut form: Form| {
            form.set("code-page", ruled.code_page());
            reader.lines(&form, seen.bytes)
        };
        let form =
            ruled.kind.map(|_| ruled.clone()).or_else(|| detect::strings(seen.bytes).as_ref().map(Form::of));
        let is_text = [looks_like(seen.bytes), tree[seen.id].looks_like.as_deref()].contains(&Some("text"));
        match form.map(lines_as).transpose()?.flatten() {
            None if is_text => lines_as(Kind::of::<Text>().form()),
            lines => Ok(lines),
        }
    })?;
    Ok(all.into_iter().filter_map(|(id, lines)| Some((id, lines?))).collect())
}
