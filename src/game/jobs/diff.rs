//! The assets that differ between two games, however each is packed and placed.

use super::homes::Homes;
use super::subject::{Subject, code_page_of};
use crate::assets::kinds::Text;
use crate::assets::letters::Letters;
use crate::assets::{Form, Kind, Material, detect};
use crate::game::model::{Error, Hash, Holds, NodeId, ReadOptions, Tree, sha256};
use crate::game::stored::rules::Rules;
use crate::game::workspace::Workspace;
use serde::Serialize;
use similar::DiffTag;
use std::collections::{HashMap, HashSet, VecDeque};

/// A text with more lines is not compared line by line, as that can take the square of their number.
const MOST_LINES: usize = 20_000;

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
    /// For a text: each line that went, behind a `-`, and each that came, behind a `+`.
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

/// The lines or the strings of those of some assets that have any.
fn texts(
    workspace: &Workspace,
    ids: impl Iterator<Item = NodeId>,
) -> Result<HashMap<NodeId, Vec<String>>, Error> {
    let tree = &workspace.tree;
    let rules = Rules::new(&workspace.decisions.asset);
    let all = workspace.walk().map(ids, |seen| {
        let name = code_page_of(workspace, &rules, seen.id);
        let named = name
            .map(|name| Letters::named(name, workspace.decisions.letters.get(name).map(String::as_str)))
            .transpose()?;
        let letters = named.as_ref().unwrap_or(Letters::ascii());
        let lines_as = |form: Form| {
            form.converter().ok()?.lines(&Material { letters, ..Material::new(&form, seen.bytes) })
        };
        let ruled = rules.form(tree, seen.id);
        let form = if ruled.kind.is_some() {
            Some(ruled)
        } else {
            detect::strings(seen.bytes).as_ref().map(Form::of)
        };
        let looks_like =
            [crate::game::read::kinds::looks_like(seen.bytes), tree[seen.id].looks_like.as_deref()];
        let as_text = || looks_like.contains(&Some("text")).then(|| lines_as(Kind::of::<Text>().form()))?;
        Ok(form.and_then(lines_as).or_else(as_text))
    })?;
    Ok(all
        .into_iter()
        .filter_map(|(id, lines)| Some((id, lines.filter(|lines: &Vec<String>| lines.len() <= MOST_LINES)?)))
        .collect())
}

fn changed_lines(old: &[String], new: &[String]) -> Vec<String> {
    let mut lines = Vec::new();
    for step in similar::capture_diff_slices(similar::Algorithm::Myers, old, new)
        .iter()
        .filter(|step| step.tag() != DiffTag::Equal)
    {
        lines.extend(old[step.old_range()].iter().map(|line| format!("-{line}")));
        lines.extend(new[step.new_range()].iter().map(|line| format!("+{line}")));
    }
    lines
}
