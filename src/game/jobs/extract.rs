//! Writes an extract folder.

use super::scan::{no_streams, originals, survey};
use super::working::Homes;
use crate::game::convert::{self, Exported};
use crate::game::model::{
    DECISIONS, Destination, EDITABLE, Edits, Error, Game, Hash, MANIFEST, NodeId, Note, ORIGINALS, ROOT,
    ReadOptions, Report, Role, Source, Tree, lock, sha256,
};
use crate::game::mods::fitting::Fitted;
use crate::game::read::survey::{Found, Surveyed};
use crate::game::read::walk::{Visitor, Walk};
use crate::game::stored::decisions::{Decisions, TEMPLATE};
use crate::game::stored::manifest::Manifest;
use crate::progress::Tracker;
use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

/// The most failed candidates that are reported one by one.
const FAILURES_SHOWN: usize = 20;

/// Git must not change the line ends of a payload that looks like text.
const GIT_ATTRIBUTES: &[u8] = b"* -text\n";

/// Writes an extract folder: every payload as a file to edit, the originals, the manifest and `rnc.toml`.
pub fn extract(game: Game, to: &dyn Destination, options: &ReadOptions) -> Result<Report, Error> {
    extract_with(game, to, options, false).map(|(report, ..)| report)
}

/// It also gives the manifest and the text of `rnc.toml`. A front end that `converts_itself` gets no converted files,
/// and gets the unedited form of what a mod changes.
pub(super) fn extract_with(
    game: Game,
    to: &dyn Destination,
    options: &ReadOptions,
    converts_itself: bool,
) -> Result<(Report, Manifest, String), Error> {
    // Everything is surveyed first, so that a limit refuses the job before anything is written.
    let options = &ReadOptions {
        by_name: options.by_name || options.convert || options.with_mod.is_some(),
        ..options.clone()
    };
    let mut text = options.decisions.unwrap_or(TEMPLATE).to_owned();
    let (mut tree, mut report, fitted) = match options.with_mod {
        Some(zip) => super::apply::opened(zip, game, options, &mut text)?,
        None => read(game, options, true).map(|(tree, report)| (tree, report, Fitted::default()))?,
    };
    to.folder(EDITABLE.as_ref())?;
    let stored = Mutex::new(HashSet::new());
    fingerprint(&mut tree, game.source(), options, &|tree, id, bytes, hash| match &tree[id].asset {
        Some(path) => {
            if converts_itself && fitted.edits.contains_key(&id) {
                to.write(format!("{ORIGINALS}/{path}").as_ref(), bytes.into(), false)?;
            }
            Ok(to.write(path.as_ref(), fitted.edits.get(&id).map_or(bytes, Vec::as_slice).into(), false)?)
        }
        None if tree[id].parent == ROOT && lock(&stored).insert(hash) => {
            Ok(to.write(format!("{ORIGINALS}/{hash}").as_ref(), bytes.into(), false)?)
        }
        None => Ok(()),
    })?;
    let homes = Homes::of(&tree);
    for ((holder, path), bytes) in &fitted.new_files {
        to.write(homes.path_of(*holder, path).as_ref(), bytes.into(), false)?;
    }
    let mut exported = Exported::default();
    if options.convert {
        let decisions = Decisions::parse(&text)?;
        report.profile = decisions.profile.clone().or(convert::profile_of(&tree).map(String::from));
        let walk = Walk { tree: &tree, originals: &originals(&tree, game.source()), edits: &fitted.edits };
        let to = Some(to).filter(|_| !converts_itself);
        exported =
            convert::export(walk, &decisions.with_profile(report.profile.as_deref())?, to, &mut report)?;
        text = Decisions::with_rules(text, exported.guesses);
    }
    let (source, source_hash) =
        (options.location.clone(), options.whole_location.as_deref().map(crate::game::model::path_hash));
    let (cue, profile) =
        (report.cue.as_ref().map(|cue| cue.with_data_file(cue.data_file())), report.profile.clone());
    let manifest = Manifest { tree, source, source_hash, cue, profile, converted: exported.conversions };
    to.write(MANIFEST.as_ref(), manifest.write().into(), false)?;
    to.write(DECISIONS.as_ref(), text.as_bytes().into(), false)?;
    to.write(".gitattributes".as_ref(), GIT_ATTRIBUTES.into(), false)?;
    Ok((report, manifest, text))
}

/// The tree of a game that has something to edit.
pub(super) fn read(
    game: Game,
    options: &ReadOptions,
    wants_references: bool,
) -> Result<(Tree, Report), Error> {
    let (mut tally, options) = (Tally::default(), &ReadOptions { target: None, ..options.clone() });
    let Surveyed { tree, mut report, spots, .. } =
        survey(game, options, wants_references, &mut |path, found, report| {
            tally.add(found, &path.display().to_string(), report)
        })?;
    for (file, &places) in tally.unconfirmed.iter().take(FAILURES_SHOWN) {
        report.note(file, Note::Unconfirmed { places });
    }
    if tally.failures > FAILURES_SHOWN {
        report.note(
            report.files[0].display().to_string(),
            Note::MoreLeftAsTheyAre { streams: tally.failures - FAILURES_SHOWN },
        );
    }
    if !tree.is_folder && report.streams == 0 && !(options.by_name && tree.assets().next().is_some()) {
        let none = no_streams(&report);
        let why = report.notices.into_iter().filter_map(|it| match it.note {
            Note::LeftAsItIs(why) => Some(Error::at(it.place)(why)),
            Note::CutShort { missing } => Some(Error::CutShort { missing }),
            _ => None,
        });
        return Err(Error::gather(why.chain([none]).map(Err::<(), _>)).expect_err("there is one"));
    }
    let has_name = |&id: &NodeId| {
        tree[id].stream().is_some_and(|it| it.path.is_some())
            && spots[&id].medium != Some(crate::media::sky::ID)
    };
    if let Some(id) = tree.descendants(ROOT).find(has_name).filter(|_| !options.by_name) {
        report.note(tree.name(tree[id].parent), Note::HasNames);
    }
    Ok((tree, report))
}

/// The tree of any game, with the names that `by_name` gives and every hash.
pub(super) fn identified(
    game: Game,
    options: &ReadOptions,
    wants_references: bool,
) -> Result<(Tree, Report), Error> {
    let options = &ReadOptions { by_name: true, ..options.clone() };
    let Surveyed { mut tree, report, .. } = survey(game, options, wants_references, &mut |_, _, _| Ok(()))?;
    fingerprint(&mut tree, game.source(), options, &|_, _, _, _| Ok(()))?;
    Ok((tree, report))
}

/// Sees a node's bytes and their hash.
pub(super) type Keep<'a> = &'a (dyn Fn(&Tree, NodeId, &[u8], Hash) -> Result<(), Error> + Sync);

struct Fingerprinter<'a> {
    tree: &'a Tree,
    keep: Keep<'a>,
    tracker: Tracker<'a>,
    found: Mutex<Vec<Fingerprint>>,
}

/// A node and its hash, and the hash and the window of its stream.
type Fingerprint = (NodeId, Hash, Hash, Option<usize>);

impl Visitor for Fingerprinter<'_> {
    fn node(&self, id: NodeId, bytes: &[u8], leaf: &[u8]) -> Result<(), Error> {
        if bytes.len() != self.tree[id].len {
            return Err(Error::refused("it changed while it was read"));
        }
        let (hash, stream) =
            (sha256(bytes), self.tree[id].stream().map(|it| (&leaf[leaf.len() - it.len..], it.reading())));
        (self.keep)(self.tree, id, bytes, hash)?;
        let window = stream
            .as_ref()
            .map(|(bytes, reading)| crate::narrow_window(bytes, reading))
            .transpose()?
            .flatten();
        let stream_hash = stream.map(|(bytes, _)| sha256(bytes)).unwrap_or_default();
        lock(&self.found).push((id, hash, stream_hash, window));
        Ok(self.tracker.advance(bytes.len())?)
    }
}

/// Gives every node its hash, and shows `keep` its bytes.
pub(super) fn fingerprint(
    tree: &mut Tree,
    source: &dyn Source,
    options: &ReadOptions,
    keep: Keep,
) -> Result<(), Error> {
    let visitor =
        Fingerprinter { tree, keep, tracker: Tracker::new(options.watcher), found: Mutex::default() };
    visitor.tracker.expect(tree.descendants(ROOT).map(|id| tree[id].len).sum());
    let originals = originals(tree, source);
    let walk = Walk { tree, originals: &originals, edits: &Edits::new() };
    // A bundle is gone again before its files are unpacked, so that a CD is never held twice.
    for &id in tree[ROOT].children.iter().filter(|&&id| tree[id].bundle.is_some()) {
        visitor.node(id, &walk.file(id)?, &[])?;
    }
    walk.run(&visitor)?;
    let found = std::mem::take(&mut *lock(&visitor.found));
    drop(originals);
    for (id, hash, stream_hash, window) in found {
        let node = &mut tree[id];
        node.hash = hash;
        match &mut node.role {
            Role::Payload(stream) => (stream.hash, stream.settings.window) = (stream_hash, window),
            Role::File { copy, .. } if node.parent == ROOT && node.asset.is_none() => {
                *copy = Some(format!("{ORIGINALS}/{hash}"))
            }
            _ => {}
        }
    }
    Ok(())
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
        let place = || format!("{file} at {:#x}", found.offset);
        match (&found.failure, &found.keys) {
            (Some(Error::Stream(error @ crate::Error::PayloadTooLarge { .. })), _) => {
                return Err(error.clone().into());
            }
            // Programs are full of these, in the names of files and in the code that unpacks.
            (Some(Error::Stream(crate::Error::Unconfirmed { .. })), _) => {
                *self.unconfirmed.entry(file.into()).or_default() += 1
            }
            (Some(failure), _) => {
                self.failures += 1;
                if self.failures <= FAILURES_SHOWN {
                    report.note(place(), Note::LeftAsItIs(failure.duplicate()));
                }
            }
            (None, keys) => {
                report.streams += 1;
                if let Some(keys) = keys.as_ref().filter(|keys| self.keys.insert(keys.to_string())) {
                    report.note(place(), Note::KeyRecovered(keys.clone()));
                }
            }
        }
        if found.crc_is_wrong {
            report.note(place(), Note::CrcIgnored);
        }
        found.nested.iter().try_for_each(|nested| self.add(nested, &place(), report))
    }
}
