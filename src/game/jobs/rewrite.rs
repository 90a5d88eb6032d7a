//! The jobs that change an extract folder and keep its user's work: converting it again, and reverting assets.

use super::converting::{Earlier, convert_all};
use super::edits::{FolderEdits, edit_path};
use super::filling::Filled;
use super::project::Project;
use super::replanning::changed_rules;
use crate::game::convert::{self, CONTACT_SHEET, Shelf, path_of};
use crate::game::model::{
    BuildOptions, DECISIONS, Destination, Error, IMAGE_LIMIT, MANIFEST, NodeId, Note, ORIGINALS, ROOT,
    ReadOptions, Report,
};
use crate::game::stored::decisions::{Decisions, TEMPLATE};
use crate::game::stored::manifest::Facts;
use crate::game::stored::rules::key_of;
use crate::game::stored::schema::Conversions;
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
        let mut superseded = Self::default();
        superseded.add_converted(&earlier.folder.manifest.facts, &edits, |_| true);
        superseded.retired.extend(
            edits.stream_files.iter().map(|holder| format!("{holder}{}", crate::game::model::EDITED).into()),
        );
        superseded.expendable.insert(CONTACT_SHEET.into());
        superseded.retired.insert(CONTACT_SHEET.into());
        Ok(superseded)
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
    assets: &BTreeSet<NodeId>,
    to: &dyn Destination,
) -> Result<Vec<PathBuf>, Error> {
    let workspace = &filled.workspace;
    let mut paths = Vec::new();
    let mut kept = BTreeSet::new();
    for (id, bytes) in workspace.walk().fetch(assets.iter().copied())? {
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

/// An edit that has gone into `files` keeps what it brought along, so that a revert can take that back too.
fn record_brought(conversions: &mut Conversions, earlier: &Conversions, filled: &Filled) {
    for (path, conversion) in conversions {
        conversion.brought.extend(earlier.get(path).into_iter().flat_map(|earlier| earlier.brought.clone()));
        conversion.brought.extend(filled.brought.get(path).cloned().unwrap_or_default());
    }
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
    superseded.expendable.extend(write_payloads(&filled, &filled.imported, to)?);
    superseded.expendable.extend([DECISIONS, CONTACT_SHEET].map(PathBuf::from));
    superseded.retired.insert(CONTACT_SHEET.into());

    let mut text = Decisions::text_in(folder.files)?.unwrap_or(TEMPLATE.into());
    let mut facts = folder.manifest.facts.clone();
    let reading = ReadOptions { screenshots, watcher: options.watcher, ..ReadOptions::default() };
    let earlier = Earlier {
        user: &folder.user_decisions,
        catalogue: &filled.catalogue,
        edits: &edits,
        changed_rules: changed_rules(folder),
    };
    let untouched =
        convert_all(&mut filled.workspace, &mut text, &reading, Some(earlier), to, &mut facts, &mut report)?;
    superseded.add_converted(&folder.manifest.facts, &edits, |path| !untouched.contains(path));
    record_brought(&mut facts.converted, &folder.manifest.facts.converted, &filled);
    to.write(DECISIONS.as_ref(), text.into_bytes().into(), false)?;
    write_manifest(project, &facts, to, &mut superseded)?;
    Ok((report, superseded))
}

/// The asset that a user means by a path in the folder, or by the end of one.
fn asset_named(name: &str, facts: &Facts, edits: &FolderEdits, filled: &Filled) -> Result<NodeId, Error> {
    let key = key_of(name.trim_end_matches(['/', '\\']));
    let is_file_of = |asset: &str| {
        let written = facts.converted.get(asset).into_iter().flat_map(|conversion| conversion.files.keys());
        let suffixes = written.chain(edits.converted.get(asset).into_iter().flat_map(|files| files.keys()));
        let paths = suffixes.map(|suffix| path_of(asset, suffix)).chain([path_of(asset, "")]);
        key_of(asset) == key
            || paths
                .map(|path| key_of(&path))
                .any(|path| path == key || path.split_once('/').is_some_and(|(_, rest)| rest == key))
    };
    filled.catalogue.only_one(name, is_file_of)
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

    let Filled { workspace, catalogue, .. } = &filled;
    let tied =
        catalogue.to_revert(named, |path| facts.converted.get(path).map(|conversion| &conversion.brought));
    let shelf = Shelf::fetch(catalogue, workspace.walk(), tied.iter().copied())?;
    let assets = shelf.with_followers(tied);
    // This fails if only the edit of a plain file is left.
    workspace.shipped(assets.iter().map(|&id| catalogue.whole(id)))?;
    let reverted: BTreeSet<_> =
        assets.iter().flat_map(|&id| workspace.tree.parts_of(id).chain([id])).collect();

    // Other files may show the bytes that change. They are written anew, so their edits go into `files`.
    let changes = |id: &&NodeId| shelf.material(**id).is_ok_and(|asset| asset.bytes != asset.shipped);
    let mut rewritten: BTreeSet<_> =
        assets.iter().filter(changes).flat_map(|&id| shelf.showing(id)).collect();
    let is_kept = |path: &str| {
        catalogue.node(path).is_some_and(|id| rewritten.contains(&id) && !reverted.contains(&id))
    };
    let kept: Vec<_> = edits.converted.iter().filter(|(path, _)| is_kept(path)).collect();
    let merged = kept.iter().map(|&(path, files)| (path.clone(), files.clone())).collect();
    drop(shelf);
    folder.import(kept.into_iter(), &assets, options, &mut filled)?;
    Error::unless_any(std::mem::take(&mut filled.failures))?;
    let catalogue = &filled.catalogue;
    let missing = assets.iter().copied().filter(|&id| edits.missing.contains_key(catalogue.path(id)));
    write_payloads(&filled, &missing.chain(filled.imported.iter().copied()).collect(), to)?;

    rewritten.extend(&reverted);
    rewritten.retain(|&id| facts.converted.contains_key(catalogue.path(id)));
    let mut superseded = Superseded::default();
    superseded
        .add_converted(&facts, &edits, |path| catalogue.node(path).is_some_and(|id| rewritten.contains(&id)));
    let mut conversions = convert::export(
        filled.workspace.walk(),
        catalogue,
        &Vec::from_iter(rewritten),
        &merged,
        to,
        &mut Report::default(),
    )?;
    record_brought(&mut conversions, &facts.converted, &filled);
    facts.converted.extend(conversions);
    for &id in &reverted {
        facts.converted.entry(catalogue.path(id).into()).and_modify(|conversion| conversion.brought.clear());
    }
    write_manifest(project, &facts, to, &mut superseded)?;
    let paths: BTreeSet<_> = assets.iter().map(|&id| catalogue.path(id).to_owned()).collect();
    Ok((paths.into_iter().collect(), superseded))
}
