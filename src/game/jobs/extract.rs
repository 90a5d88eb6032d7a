//! Writes an extract folder.

use super::apply::extract_folder_in;
use super::converting::convert_all;
use super::edits::edit_path;
use super::homes::Homes;
use super::modded::modded;
use super::project::Project;
use super::reading::{References, fingerprint, named};
use super::scan::{is_look_alike, no_streams};
use crate::game::model::{
    BuildOptions, DECISIONS, Destination, EDITABLE, Error, Game, Hash, MANIFEST, NodeId, Note, ORIGINALS,
    ROOT, ReadOptions, Report, Tree, lock, path_hash,
};
use crate::game::mods::fitting::GivenMod;
use crate::game::mods::mod_file::Mod;
use crate::game::read::found::Found;
use crate::game::stored::decisions::{Decisions, TEMPLATE};
use crate::game::stored::document::rewritten;
use crate::game::stored::manifest::Facts;
use crate::game::walk::{Held, InGame, Seen};
use crate::game::workspace::Workspace;
use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

/// The most failed candidates that are reported one by one.
const FAILURES_SHOWN: usize = 20;

/// Git must not change the line ends of a payload that looks like text.
const GIT_ATTRIBUTES: &[u8] = b"* -text\n";

/// Writes an extract folder: every payload as a file to edit, the originals, the manifest and `rnc.toml`.
pub fn extract(game: Game, to: &dyn Destination, options: &ReadOptions) -> Result<Report, Error> {
    let Extracted { mut workspace, mut text, mut facts, mut report } = write_files(game, to, options)?;
    if options.convert {
        convert_all(&mut workspace, &mut text, options, None, to, &mut facts, &mut report)?;
    }
    to.write(MANIFEST.as_ref(), facts.write(&workspace.tree).into(), false)?;
    to.write(DECISIONS.as_ref(), text.into_bytes().into(), false)?;
    to.write(".gitattributes".as_ref(), GIT_ATTRIBUTES.into(), false)?;
    Ok(report)
}

pub(super) struct Extracted<'a> {
    pub workspace: Workspace<'a>,
    /// Of `rnc.toml`.
    pub text: String,
    pub facts: Facts,
    pub report: Report,
}

/// Writes `files` and `originals`. Everything is surveyed first, so that a limit refuses before anything is written.
pub(super) fn write_files<'a>(
    game: Game<'a>,
    to: &dyn Destination,
    options: &ReadOptions,
) -> Result<Extracted<'a>, Error> {
    let by_name = options.by_name || options.convert || options.with_mod.is_some();
    let options = &ReadOptions { by_name, target: None, ..options.clone() };
    let mut text = options.decisions.unwrap_or(TEMPLATE).to_owned();
    let (mut workspace, report) = match options.with_mod {
        Some(zip) => with_mod(zip, game, options, &mut text)?,
        None => editable(game, options)?,
    };
    to.folder(EDITABLE.as_ref())?;
    let edited: HashSet<_> = workspace.edits().keys().copied().collect();
    let stored = Mutex::new(HashSet::new());
    let keep = |tree: &Tree, seen: Seen, hash: Hash| {
        let node = &tree[seen.id];
        match &node.asset {
            Some(path) if !edited.contains(&seen.id) => to.write_hashed(path.as_ref(), seen.bytes, &hash.0),
            _ if node.parent == ROOT && lock(&stored).insert(hash) => {
                to.write_hashed(format!("{ORIGINALS}/{hash}").as_ref(), seen.bytes, &hash.0)
            }
            _ => Ok(()),
        }
        .map_err(Error::from)
    };
    fingerprint(&mut workspace.tree, game.source(), options, &keep)?;
    for (&id, bytes) in workspace.edits() {
        to.write(edit_path(&workspace.tree, id)?.as_ref(), bytes.into(), false)?;
    }
    let homes = Homes::of(&workspace.tree);
    for file in &workspace.new_files {
        to.write(homes.path_of(file).as_ref(), file.bytes.as_slice().into(), false)?;
    }
    let facts = Facts {
        source: options.location.clone(),
        source_hash: options.whole_location.as_deref().map(path_hash),
        cue: report.cue.as_ref().map(|cue| cue.with_data_file(cue.data_file())),
        ..Facts::default()
    };
    Ok(Extracted { workspace, text, facts, report })
}

/// A game with a mod. `text` is the folder's `rnc.toml`, and gains the mod's settings.
fn with_mod<'a>(
    zip: &[u8],
    game: Game<'a>,
    options: &ReadOptions,
    text: &mut String,
) -> Result<(Workspace<'a>, Report), Error> {
    let with_game = BuildOptions { original: Some(game), ..BuildOptions::default() };
    let made = extract_folder_in(zip).map(|files| Project::open(&files)?.to_mod(&with_game)).transpose()?;
    let Some(what) = Mod::read(made.as_deref().unwrap_or(zip))? else {
        return Err(Error::BadPatch {
            reason: "only a mod can be opened, and this is none: apply it, and extract the result".into(),
        });
    };
    let mods = [GivenMod { name: "the mod", what, wins: false }];
    let (mut workspace, mut report) = modded(&mods, game, options)?;
    *text = rewritten(text, &Decisions::parse(text)?.absorbing(workspace.decisions.clone()))?;
    if workspace.decisions.asset.iter().any(|rule| rule.name.is_some()) {
        (workspace, report) = modded(&mods, game, &ReadOptions { decisions: Some(text), ..options.clone() })?;
    }
    report.streams = workspace.tree.payloads().count();
    Ok((workspace, report))
}

/// A game that has something to edit.
fn editable<'a>(game: Game<'a>, options: &ReadOptions) -> Result<(Workspace<'a>, Report), Error> {
    let mut tally = Tally::default();
    let surveyed = named(game, options, References::Wanted, &mut |path, found, report| {
        tally.add(found, &path.display().to_string(), report)
    })?;
    let tree = surveyed.tree;
    let mut report = surveyed.report;
    tally.finish(&mut report);
    let has_plain_files = options.by_name && tree.assets().next().is_some();
    if !tree.is_folder && report.streams == 0 && !has_plain_files {
        return Err(why_empty(report));
    }
    let has_name = |id: &NodeId| {
        let is_numbered = tree[tree[*id].parent].piece().is_some_and(|piece| piece.part.is_numbered);
        tree[*id].inner_path().is_some() && !is_numbered
    };
    if !options.by_name
        && let Some(id) = tree.payloads().find(has_name)
    {
        report.note(tree.name(tree.holder(id)), Note::HasNames);
    }
    let originals = Held::new(InGame(game.source()), &tree);
    Ok((Workspace::new(tree, originals, Decisions::default()), report))
}

/// The gravest cause comes first.
fn why_empty(report: Report) -> Error {
    let last = no_streams(&report);
    let mut causes = Vec::new();
    for notice in report.notices {
        match notice.note {
            Note::CutShort { missing } => causes.insert(0, Error::CutShort { missing }),
            Note::LeftAsItIs(why) => causes.push(Error::at(notice.place)(why)),
            _ => {}
        }
    }
    Error::unless_any(causes.into_iter().chain([last])).expect_err("there is one")
}

#[derive(Default)]
struct Tally {
    failures: usize,
    /// By file.
    unconfirmed: BTreeMap<String, usize>,
    /// Each key is reported once.
    keys: HashSet<String>,
}

impl Tally {
    fn add(&mut self, found: &Found, file: &str, report: &mut Report) -> Result<(), Error> {
        let place = format!("{file} at {:#x}", found.offset);
        match &found.failure {
            Some(Error::Stream(error @ crate::Error::PayloadTooLarge { .. })) => {
                return Err(error.clone().into());
            }
            // Programs are full of these, in the names of files and in the code that unpacks.
            Some(Error::Stream(crate::Error::Unconfirmed { .. })) => {
                *self.unconfirmed.entry(file.into()).or_default() += 1
            }
            Some(failure) => {
                self.failures += 1;
                if self.failures <= FAILURES_SHOWN {
                    report.note(&place, Note::LeftAsItIs(failure.duplicate()));
                }
            }
            None => {
                report.streams += 1;
                if let Some(keys) = found.keys.as_ref().filter(|keys| self.keys.insert(keys.to_string())) {
                    report.note(&place, Note::KeyRecovered(keys.clone()));
                }
            }
        }
        if found.crc_is_wrong {
            report.note(&place, Note::CrcIgnored);
        }
        let payload_len = found.header.map_or(0, |header| header.payload_len);
        found
            .nested
            .iter()
            .filter(|nested| !is_look_alike(nested, payload_len))
            .try_for_each(|nested| self.add(nested, &place, report))
    }

    fn finish(self, report: &mut Report) {
        for (file, places) in self.unconfirmed.into_iter().take(FAILURES_SHOWN) {
            report.note(file, Note::Unconfirmed { places });
        }
        if self.failures > FAILURES_SHOWN {
            let file = report.files[0].display().to_string();
            report.note(file, Note::MoreLeftAsTheyAre { streams: self.failures - FAILURES_SHOWN });
        }
    }
}
