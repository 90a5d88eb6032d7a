//! The jobs that change an extract folder and keep its user's work: converting it again, and reverting assets.

use super::converting::convert_all;
use super::edits::{FolderEdits, edit_path};
use super::filling::Filled;
use super::project::Project;
use crate::game::convert::{
    self, Alphabets, ByPath, CONTACT_SHEET, Draft, Shelf, fetch_for, path_of, whole_of,
};
use crate::game::model::{
    BuildOptions, DECISIONS, Destination, Error, IMAGE_LIMIT, MANIFEST, Note, ORIGINALS, ROOT, ReadOptions,
    Report, sha256,
};
use crate::game::stored::decisions::{Decisions, TEMPLATE};
use crate::game::stored::manifest::Facts;
use crate::game::stored::rules::{PARTS, key_of};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// What becomes of a folder's files when a job has written new ones. Any other that is replaced must be kept aside.
#[derive(Default)]
pub struct Superseded {
    /// Nothing is lost with these.
    pub expendable: BTreeSet<PathBuf>,
    /// These must leave their places even if nothing replaces them.
    pub retired: BTreeSet<PathBuf>,
}

impl Superseded {
    /// Retires the converted files of the assets for which `is_meant` holds.
    fn add_converted(&mut self, facts: &Facts, edits: &FolderEdits, is_meant: impl Fn(&str) -> bool) {
        for (asset, conversion) in facts.converted.iter().filter(|(asset, _)| is_meant(asset)) {
            let edited: BTreeSet<_> =
                edits.converted.get(asset).into_iter().flat_map(|files| files.keys()).collect();
            let path = |suffix: &String| PathBuf::from(path_of(asset, suffix));
            self.expendable
                .extend(conversion.files.keys().filter(|suffix| !edited.contains(suffix)).map(path));
            self.retired.extend(conversion.files.keys().chain(edited).map(path));
        }
    }

    /// What a new extraction does to an earlier one.
    pub fn by_extraction(earlier: &Project) -> Result<Self, Error> {
        let edits = earlier.edits(&BuildOptions { max_payload: IMAGE_LIMIT, ..BuildOptions::default() })?;
        let mut own = Self::default();
        own.add_converted(&earlier.folder.manifest.facts, &edits, |_| true);
        own.retired.extend(
            edits.holders.iter().map(|holder| format!("{holder}{}", crate::game::model::EDITED).into()),
        );
        own.expendable.insert(CONTACT_SHEET.into());
        own.retired.insert(CONTACT_SHEET.into());
        Ok(own)
    }
}

fn write_manifest(
    project: &Project,
    facts: &Facts,
    to: &dyn Destination,
    superseded: &mut Superseded,
) -> Result<(), Error> {
    let old = project.folder.files.read(MANIFEST.as_ref(), IMAGE_LIMIT)?;
    superseded.expendable.insert(MANIFEST.into());
    Ok(to.write(MANIFEST.as_ref(), facts.rewrite(&old)?.into(), false)?)
}

/// Writes the present bytes of some assets into `files`, and returns those paths.
fn write_payloads(
    filled: &Filled,
    assets: &BTreeSet<String>,
    to: &dyn Destination,
) -> Result<Vec<PathBuf>, Error> {
    let workspace = &filled.workspace;
    let mut paths = Vec::new();
    let mut kept = BTreeSet::new();
    for (id, bytes) in workspace.walk().fetch(assets.iter().map(|path| filled.nodes[path]))? {
        let node = &workspace.tree[id];
        // A plain file has no other copy.
        if node.parent == ROOT
            && node.asset.is_some()
            && let Ok(shipped) = workspace.shipped([id])
            && kept.insert(node.hash)
        {
            to.write(format!("{ORIGINALS}/{}", node.hash).as_ref(), shipped[&id].as_slice().into(), false)?;
        }
        let path = edit_path(&workspace.tree, id)?;
        to.write(path.as_ref(), bytes.into(), false)?;
        paths.push(path.into());
    }
    Ok(paths)
}

/// Takes the edited files of `assets` into `files`, and writes `assets` again by today's rules.
pub fn convert_again(
    project: &Project,
    screenshots: &[&[u8]],
    to: &dyn Destination,
    options: &BuildOptions,
) -> Result<(Report, Superseded), Error> {
    let folder = &project.folder;
    let edits = project.edits(options)?;
    let mut filled = project.filled(&edits, options)?;
    let mut report = std::mem::take(&mut filled.report);
    report.notices.retain(|notice| !matches!(notice.note, Note::RulesChanged));
    let mut superseded = Superseded::default();
    superseded.add_converted(&folder.manifest.facts, &edits, |_| true);
    superseded.expendable.extend(write_payloads(&filled, &filled.imported, to)?);
    superseded.expendable.extend([DECISIONS, CONTACT_SHEET].map(PathBuf::from));
    superseded.retired.insert(CONTACT_SHEET.into());

    let mut text = Decisions::text_in(folder.files)?.unwrap_or(TEMPLATE.into());
    let mut facts = folder.manifest.facts.clone();
    let reading = ReadOptions {
        screenshots,
        beside_decisions: Some(folder.files),
        watcher: options.watcher,
        ..ReadOptions::default()
    };
    convert_all(filled.workspace.walk(), &mut text, &reading, to, &mut facts, &mut report)?;
    to.write(DECISIONS.as_ref(), text.into_bytes().into(), false)?;
    write_manifest(project, &facts, to, &mut superseded)?;
    Ok((report, superseded))
}

/// The asset that a user means by a path in the folder, or by the end of one.
fn asset_named(name: &str, facts: &Facts, edits: &FolderEdits, filled: &Filled) -> Result<String, Error> {
    let key = key_of(name.trim_end_matches(['/', '\\']));
    let is_file_of = |asset: &String| {
        let own = facts.converted.get(asset).into_iter().flat_map(|conversion| conversion.files.keys());
        let suffixes = own.chain(edits.converted.get(asset).into_iter().flat_map(|files| files.keys()));
        let paths = suffixes.map(|suffix| path_of(asset, suffix)).chain([path_of(asset, "")]);
        key_of(asset) == key
            || paths
                .map(|path| key_of(&path))
                .any(|path| path == key || path.split_once('/').is_some_and(|(_, rest)| rest == key))
    };
    let all: BTreeSet<_> = filled.nodes.keys().chain(facts.converted.keys()).collect();
    let mut found: Vec<_> = all.iter().copied().filter(|asset| is_file_of(asset)).collect();
    if found.is_empty() {
        found = all.into_iter().filter(|asset| key_of(asset).ends_with(&format!("/{key}"))).collect();
    }
    match found[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::at(name)(Error::refused("the folder has no such asset"))),
        _ => Err(Error::at(name)(Error::refused(format!(
            "it may be {} or {}: give more of its path",
            found[0], found[1]
        )))),
    }
}

/// `assets`, and all that changes with them. An index goes with its bank, and a bank with its index.
fn with_followers(shelf: &Shelf, mut assets: BTreeSet<String>) -> BTreeSet<String> {
    let banks = shelf
        .forms
        .iter()
        .filter(|(_, form)| form.index.as_ref().is_some_and(|index| assets.contains(index)));
    assets.extend(banks.map(|(path, _)| path.clone()).collect::<Vec<_>>());
    assets.extend(assets.iter().flat_map(|path| shelf.followers(path)).collect::<Vec<_>>());
    assets
}

/// Gives some assets back as they were shipped. It returns their paths, with those of all that followed them.
pub fn revert(
    project: &Project,
    names: &[String],
    to: &dyn Destination,
    options: &BuildOptions,
) -> Result<(Vec<String>, Superseded), Error> {
    let folder = &project.folder;
    let mut facts = folder.manifest.facts.clone();
    let edits = project.edits(options)?;
    let mut filled = folder.fill_with_payloads(&edits, options)?;
    let named = Error::gather(names.iter().map(|name| asset_named(name, &facts, &edits, &filled)))?;

    let forms = &folder.forms();
    let letters = &Alphabets::of(forms, &facts.letters)?;
    let empty = Shelf { forms, letters, new_letters: letters, now: &ByPath::new(), shipped: &ByPath::new() };
    let needed = with_followers(&empty, named.iter().cloned().collect())
        .into_iter()
        .flat_map(|path| empty.needs(&path));
    let fetched = fetch_for(filled.workspace.walk(), forms, needed)?;
    let shelf = Shelf { now: &fetched.now, shipped: &fetched.shipped, ..empty };
    let assets = with_followers(&shelf, named.into_iter().collect());
    filled
        .workspace
        .shipped(assets.iter().filter_map(|path| filled.nodes.get(whole_of(forms, path)).copied()))?;

    let mut draft = Draft::default();
    for path in &assets {
        shelf.put(path, shelf.shipped_bytes(path)?.into_owned(), &mut draft)?;
    }
    draft
        .payloads
        .retain(|path, bytes| fetched.now.get(path) != Some(bytes) || edits.missing.contains_key(path));
    // What a part lies in keeps its own files, which still show it.
    for (path, bytes) in draft.payloads.iter().filter(|(path, _)| !assets.contains(*path)) {
        if let Some(own) =
            facts.converted.get_mut(path).filter(|own| own.of == Some(sha256(&fetched.now[path])))
        {
            own.of = Some(sha256(bytes));
        }
    }
    let changed = draft.payloads.keys().cloned().collect();
    filled
        .workspace
        .change(draft.payloads.into_iter().map(|(path, bytes)| (filled.nodes[&path], Some(bytes))).collect());
    write_payloads(&filled, &changed, to)?;

    let is_meant = |path: &str| {
        assets.iter().any(|asset| {
            path.strip_prefix(asset).is_some_and(|rest| rest.is_empty() || rest.starts_with(PARTS))
        })
    };
    let mut superseded = Superseded::default();
    superseded.add_converted(&facts, &edits, is_meant);
    facts.converted.extend(convert::export(
        filled.workspace.walk(),
        forms,
        letters,
        is_meant,
        to,
        &mut Report::default(),
    )?);
    write_manifest(project, &facts, to, &mut superseded)?;
    Ok((assets.iter().cloned().collect(), superseded))
}
