//! Fills a workspace from an extract folder.

use super::copies::Copies;
use super::edits::{FolderEdits, not_raw, with_slashes};
use super::entries;
use super::homes::Homes;
use crate::assets::{Kind, Leniency};
use crate::game::convert::{
    Alphabets, ByPath, Draft, FileFault, Forms, Shelf, fetch_for, holders, path_of, whole_of,
};
use crate::game::model::{
    BuildOptions, BuildSettings, DECISIONS, EDITABLE, Entry, Error, IMAGE_LIMIT, Listing, NodeId, Note, ROOT,
    Report, Source, Tree, sha256,
};
use crate::game::mods::mod_file::NewFile;
use crate::game::read::restore::restore;
use crate::game::stored::decisions::Decisions;
use crate::game::stored::manifest::Manifest;
use crate::game::stored::rules::Rules;
use crate::game::workspace::{Step, Workspace};
use crate::media::cue::Cue;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

/// An extract folder, and what it says.
pub(super) struct Folder<'a> {
    pub files: &'a dyn Source,
    pub manifest: Manifest,
    /// What the user decided, and that with the game's profile.
    pub own: Decisions,
    pub decisions: Decisions,
}

pub(super) struct Filled<'a> {
    pub workspace: Workspace<'a>,
    /// The node of each path.
    pub nodes: HashMap<String, NodeId>,
    pub report: Report,
    /// Edits that cannot go into the game, however they are packed.
    pub failures: Vec<Error>,
    /// The assets that converted files have changed.
    pub imported: BTreeSet<String>,
    /// The files that the manifest lacks, and that are not added.
    pub strays: Vec<PathBuf>,
}

impl<'a> Folder<'a> {
    /// The forms that its converted files were written by.
    pub fn forms(&self) -> Forms {
        self.manifest.facts.converted.iter().map(|(path, own)| (path.clone(), own.form.clone())).collect()
    }

    /// The game with all the edits.
    pub fn fill(&self, edits: &FolderEdits, options: &BuildOptions<'a>) -> Result<Filled<'a>, Error> {
        let mut filled = self.fill_with_payloads(edits, options)?;
        if self.manifest.facts.rules.is_some_and(|rules| rules != self.own.conversion_hash()) {
            filled.report.note(DECISIONS, Note::RulesChanged);
        }
        if !edits.converted.is_empty() {
            self.import(
                edits,
                Leniency { nearest: options.nearest, new_palette: options.new_palette },
                &mut filled,
            )?;
        }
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
        restore(&mut tree, self.manifest.plain_files.clone(), &copies)?;
        let nodes: HashMap<_, _> = holders(&tree).map(|(id, path)| (path, id)).collect();

        let mut step = Step::new();
        for (path, bytes) in &edits.payloads {
            let &id = nodes.get(path).ok_or_else(|| Error::at(path)(Error::Stray))?;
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
            nodes,
            report,
            failures: Vec::new(),
            imported: BTreeSet::new(),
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

    /// `forms`, with the code pages that the rules name today.
    fn with_new_code_pages(&self, mut forms: Forms, filled: &Filled) -> Forms {
        let rules = Rules::new(&self.decisions.asset);
        for (path, form) in
            forms.iter_mut().filter(|(_, form)| matches!(form.kind, Some(Kind::Text | Kind::Strings)))
        {
            let own = match filled.nodes.get(path) {
                Some(&id) => rules
                    .of(&filled.workspace.tree, id)
                    .into_iter()
                    .rev()
                    .find_map(|rule| rule.form.code_page.clone()),
                None => form.code_page.clone(),
            };
            form.code_page = own.or(self.decisions.code_page.clone()).or(form.code_page.take());
        }
        forms
    }

    /// Takes the edited pictures, sounds and texts, each as it was written.
    fn import(&self, edits: &FolderEdits, leniency: Leniency, filled: &mut Filled) -> Result<(), Error> {
        let facts = &self.manifest.facts;
        let forms = &self.forms();
        let letters = &Alphabets::of(forms, &facts.letters)?;
        let tables = facts.letters.clone().into_iter().chain(self.decisions.letters.clone()).collect();
        let new_letters = &Alphabets::of(&self.with_new_code_pages(forms.clone(), filled), &tables)?;
        let empty = Shelf { forms, letters, new_letters, now: &ByPath::new(), shipped: &ByPath::new() };
        let fetched = fetch_for(
            filled.workspace.walk(),
            forms,
            edits.converted.keys().flat_map(|path| empty.needs(path)),
        )?;
        let shelf = Shelf { now: &fetched.now, shipped: &fetched.shipped, ..empty };

        // A picture may already use the new colours of its palette, and a part lies over what holds it.
        let mut order: Vec<_> = edits.converted.iter().collect();
        order.sort_by_key(|(path, _)| forms[*path].kind != Some(Kind::Palette));
        let mut draft = Draft::default();
        for (path, files) in order {
            let first = files.keys().next().cloned().unwrap_or_default();
            let shown = facts.converted[path]
                .of
                .or_else(|| Some(filled.workspace.tree[*filled.nodes.get(path)?].hash));
            let outcome = match shelf.bytes(path) {
                Ok(bytes) if Some(sha256(&bytes)) == shown => shelf.import(path, files, leniency, &mut draft),
                Ok(_) => {
                    let reason = format!(
                        "{} was edited too: put one of the two back as it was",
                        whole_of(forms, path)
                    );
                    Err(FileFault::new(&first, Error::refused(reason)))
                }
                Err(error) => Err(FileFault::new(&first, error)),
            };
            if let Err(FileFault { suffix, error }) = outcome {
                filled.failures.push(Error::at(path_of(path, &suffix))(*error));
            }
        }
        draft.payloads.retain(|path, bytes| fetched.now.get(path) != Some(bytes));
        filled.imported = draft.payloads.keys().cloned().collect();
        filled.workspace.change(
            draft.payloads.into_iter().map(|(path, bytes)| (filled.nodes[&path], Some(bytes))).collect(),
        );
        filled.report.append(draft.report);
        Ok(())
    }

    fn add_new_files(
        &self,
        unlisted: &[Entry],
        settings: &BuildSettings,
        filled: &mut Filled,
    ) -> Result<(), Error> {
        let tree = &filled.workspace.tree;
        let own_files = tree[ROOT].children.iter().map(|&id| Path::new(EDITABLE).join(tree[id].path()));
        let taken = Listing::new(
            tree.assets().map(|(_, path)| path.into()).chain(own_files).map(|path| Entry::file(path, false)),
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
