//! Fills a workspace from an extract folder.

use super::copies::Copies;
use super::edits::{FolderEdits, not_raw, with_slashes};
use super::entries;
use super::homes::Homes;
use crate::assets::{Files, Leniency};
use crate::game::convert::{Catalogue, Draft, Drafted, Shelf, path_of};
use crate::game::model::{
    BuildOptions, BuildSettings, DECISIONS, EDITABLE, Entry, Error, IMAGE_LIMIT, Listing, NodeId, Note, ROOT,
    Report, Source, Tree, sha256,
};
use crate::game::mods::mod_file::NewFile;
use crate::game::read::restore::restore;
use crate::game::stored::decisions::Decisions;
use crate::game::stored::manifest::Manifest;
use crate::game::stored::rules::Rules;
use crate::game::walk::Held;
use crate::game::workspace::{Step, Workspace};
use crate::media::cue::Cue;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

/// An extract folder, and what it says.
pub(super) struct ExtractFolder<'a> {
    pub files: &'a dyn Source,
    pub manifest: Manifest,
    /// What the user decided, and that with the game's profile.
    pub user_decisions: Decisions,
    pub decisions: Decisions,
}

pub(super) struct Filled<'a> {
    pub workspace: Workspace<'a>,
    /// How the converted files were written.
    pub catalogue: Catalogue,
    pub report: Report,
    /// Edits that cannot go into the game, however they are packed.
    pub failures: Vec<Error>,
    /// The whole assets that converted files have changed.
    pub imported: BTreeSet<NodeId>,
    /// The other assets that the edit of each has changed too, by their paths.
    pub brought: BTreeMap<String, BTreeSet<String>>,
    /// The files that the manifest lacks, and that are not added.
    pub strays: Vec<PathBuf>,
}

impl Filled<'_> {
    fn take(&mut self, Drafted { payloads, refused, notes, brought }: Drafted) {
        let path = |id: NodeId| self.catalogue.path(id).to_owned();
        for refusal in refused {
            self.failures.push(Error::at(path_of(&path(refusal.asset), &refusal.suffix))(refusal.error));
        }
        notes.into_iter().for_each(|(id, note)| self.report.note(path(id), note));
        self.brought.extend(
            brought.into_iter().map(|(id, others)| (path(id), others.into_iter().map(path).collect())),
        );
        self.imported.extend(payloads.keys());
        self.workspace.take(payloads);
    }
}

impl<'a> ExtractFolder<'a> {
    /// The game with all the edits.
    pub fn fill(&self, edits: &FolderEdits, options: &BuildOptions<'a>) -> Result<Filled<'a>, Error> {
        let mut filled = self.fill_with_payloads(edits, options)?;
        if self.manifest.facts.rules.is_some_and(|rules| rules != self.user_decisions.conversion_hash()) {
            filled.report.note(DECISIONS, Note::RulesChanged);
        }
        self.import(edits.converted.iter(), &BTreeSet::new(), options, &mut filled)?;
        self.add_new_files(&edits.strays, &options.settings().over(&self.decisions.settings), &mut filled)?;
        Ok(filled)
    }

    /// The game with only the edits in `files`.
    pub fn fill_with_payloads(
        &self,
        edits: &FolderEdits,
        options: &BuildOptions<'a>,
    ) -> Result<Filled<'a>, Error> {
        let mut report = Report {
            cue: self.manifest.facts.cue.as_ref().and_then(|text| Cue::parse(text.as_bytes())),
            ..Report::default()
        };
        let mut tree = self.manifest.tree.clone();
        let copies = Copies::new(self.files, &tree, options, edits.payloads.keys().cloned().collect())?;
        self.leave_out_lacking(&mut tree, &copies, edits, &mut report)?;
        let copies = Held::new(copies, &tree);
        restore(&mut tree, self.manifest.plain_files.clone(), &copies)?;
        let catalogue =
            Catalogue::new(&mut tree, &self.manifest.facts.forms(), &self.manifest.facts.letters)?;

        let mut step = Step::new();
        for (path, bytes) in &edits.payloads {
            let id = catalogue
                .node(path)
                .filter(|&id| !tree[id].is_part())
                .ok_or_else(|| Error::at(path)(Error::Stray))?;
            if let Some(kind) = not_raw(tree[id].looks_like.as_deref(), path, bytes) {
                report.note(path, Note::NotRaw(kind));
            }
            step.insert(id, Some(bytes.clone()));
        }
        let mut workspace = Workspace::new(tree, copies, self.decisions.clone());
        workspace.change(step);
        if options.original.is_some() {
            // An edit of a plain file needs nothing from the game, but is meant for this release of it.
            workspace
                .shipped(workspace.edits().keys().copied().filter(|&id| workspace.tree[id].parent == ROOT))?;
        }
        Ok(Filled {
            workspace,
            catalogue,
            report,
            failures: Vec::new(),
            imported: BTreeSet::new(),
            brought: BTreeMap::new(),
            strays: Vec::new(),
        })
    }

    /// A user's copy of a folder may lack files that no edit needs.
    fn leave_out_lacking(
        &self,
        tree: &mut Tree,
        copies: &Copies,
        edits: &FolderEdits,
        report: &mut Report,
    ) -> Result<(), Error> {
        let is_edited = |path: &str| edits.payloads.contains_key(path) || edits.converted.contains_key(path);
        let edited = self.manifest.assets().into_iter().filter(|(_, node)| is_edited(node.asset_path()));
        let needed: HashSet<_> = edited.map(|(id, _)| tree.file_of(id)).collect();
        let is_lacking = |id: &NodeId| {
            let is_in_folder = tree[*id].asset.as_ref().is_some_and(|path| !edits.missing.contains_key(path));
            tree.is_folder && copies.game_lacks(*id) && !needed.contains(id) && !is_in_folder
        };
        let (lacking, present): (Vec<_>, Vec<_>) = tree[ROOT].children.iter().copied().partition(is_lacking);
        if present.is_empty() && !lacking.is_empty() {
            return Err(Error::WrongRelease { difference: "it has none of the game's files".into() });
        }
        lacking.into_iter().for_each(|id| report.note(tree.name(id), Note::Lacking));
        tree[ROOT].children = present;
        Ok(())
    }

    /// New words go into the game in the code page that the rules name today.
    fn take_new_letters(&self, filled: &mut Filled) -> Result<(), Error> {
        let tree = &filled.workspace.tree;
        let rules = Rules::new(&self.decisions.asset);
        let tables =
            self.manifest.facts.letters.clone().into_iter().chain(self.decisions.letters.clone()).collect();
        filled.catalogue.take_new_letters(&tables, |id, written| {
            // Only the form of a part has what the rule of its parent says of it.
            let ruled = if tree[id].is_part() { written.clone() } else { rules.form(tree, id) };
            ruled.code_page().map(String::from).or(self.decisions.code_page.clone())
        })
    }

    /// Takes edited pictures, sounds and texts, each as it was written. The assets that are `reverted` go back to
    /// how they were shipped in the same step.
    pub fn import<'b>(
        &self,
        edited: impl Iterator<Item = (&'b String, &'b Files)>,
        reverted: &BTreeSet<NodeId>,
        options: &BuildOptions,
        filled: &mut Filled,
    ) -> Result<(), Error> {
        let node_of =
            |path: &String| filled.catalogue.node(path).ok_or_else(|| Error::at(path)(Error::Stray));
        let edited = Error::gather(edited.map(|(path, files)| Ok((node_of(path)?, files))))?;
        if edited.is_empty() && reverted.is_empty() {
            return Ok(());
        }
        self.take_new_letters(filled)?;
        let Filled { workspace, catalogue, .. } = filled;
        let assets = catalogue.with_sharers(edited.iter().map(|(id, _)| id).chain(reverted).copied());
        let shelf = Shelf::fetch(catalogue, workspace.walk(), assets)?;
        let is_as_written = |id: NodeId| {
            let conversion = self.manifest.facts.converted.get(catalogue.path(id));
            let shown = conversion.and_then(|conversion| conversion.of).unwrap_or(workspace.tree[id].hash);
            shelf.material(id).is_ok_and(|asset| sha256(asset.bytes) == shown)
        };
        // Of the assets whose bytes some files show, one that has other bytes by now.
        let outdated = |&(id, files): &(NodeId, &Files)| {
            let shared = catalogue.draws_on_shared(id, files).then(|| catalogue.shared_by(id));
            [id].into_iter().chain(shared.into_iter().flatten()).find(|&id| !is_as_written(id))
        };
        let outdated: Vec<_> = edited.iter().map(outdated).collect();

        let mut draft = Draft::new(&mut workspace.tree, shelf);
        let mut current = Vec::new();
        for ((id, files), outdated) in edited.into_iter().zip(outdated) {
            let Some(other) = outdated else {
                current.push((id, files));
                continue;
            };
            let other = catalogue.path(catalogue.whole(other));
            let reason = format!("{other} was edited too: put one of the two back as it was");
            draft.refuse(id, files.keys().next().map_or("", String::as_str), Error::refused(reason));
        }
        draft.revert(reverted);
        draft.take_files(current, Leniency { nearest: options.nearest, new_palette: options.new_palette });
        let drafted = draft.finish();
        filled.take(drafted);
        Ok(())
    }

    fn add_new_files(
        &self,
        unlisted: &[Entry],
        settings: &BuildSettings,
        filled: &mut Filled,
    ) -> Result<(), Error> {
        let tree = &filled.workspace.tree;
        let game_files = tree[ROOT].children.iter().map(|&id| Path::new(EDITABLE).join(tree[id].path()));
        let taken = Listing::new(
            tree.assets().map(|(_, path)| path.into()).chain(game_files).map(|path| Entry::file(path, false)),
        );
        let homes = Homes::of(tree);
        let mut new_files = Vec::new();
        for entry in unlisted {
            let may_be_new = settings.new_files && taken.find(&entry.path).is_none();
            let path = entry.path.strip_prefix(EDITABLE).ok().map(with_slashes);
            match path.as_deref().and_then(|path| homes.find(path)) {
                Some((holder, path)) if may_be_new => {
                    let bytes =
                        self.files.read(&entry.path, IMAGE_LIMIT).map_err(Error::at(entry.path.display()))?;
                    new_files.push(NewFile {
                        holder,
                        path: path.into(),
                        bytes,
                        is_executable: entry.is_executable,
                    });
                }
                _ => filled.strays.push(entry.path.clone()),
            }
        }
        new_files.sort_by(|one, other| one.path.cmp(&other.path));
        for file in new_files {
            if filled.workspace.tree[file.holder].has_streams() {
                entries::add(&mut filled.workspace, file.holder, &file.bytes, settings.level())
                    .map_err(Error::at(&file.path))?;
            } else {
                filled.workspace.new_files.push(file);
            }
        }
        Ok(())
    }
}
