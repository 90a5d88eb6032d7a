//! Applies patches and mods to a player's copy of a game.

use super::extract::identified;
use super::project::Project;
use super::scan::originals;
use super::working::{self, NewFiles};
use crate::game::build::Order;
use crate::game::model::{
    BuildOptions, Destination, Edits, Entry, Error, Game, MANIFEST, Memory, Note, ReadOptions, Report,
    Source, Tree,
};
use crate::game::mods::fitting::{Fitted, Offer, fit};
use crate::game::mods::patches;
use crate::game::mods::travelling::Mod;
use crate::game::read::walk::Walk;
use crate::game::references::Claims;
use crate::game::stored::decisions::{Decisions, TEMPLATE};
use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::Path;

/// A patch or a mod, what messages call it, and whether it wins over a mod that changes the same asset.
pub struct Given<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    pub wins: bool,
}

/// Applies a mod, or a patch of any format. It writes every file of a folder, or an image and what changes beside it.
pub fn apply(patch: &[u8], game: Game, to: &dyn Destination) -> Result<Report, Error> {
    match Mod::read(patch)? {
        Some(what) => {
            with_mods(&[Offer { name: "the mod", what, wins: false }], game, to, &BuildOptions::default())
        }
        None => with_patch(patch, game, to, &BuildOptions::default()),
    }
}

fn extract_folder_in(zip: &[u8]) -> Option<Memory> {
    Memory::from_zip(zip).ok().filter(|files| files.read(MANIFEST.as_ref(), usize::MAX).is_ok())
}

/// An extract folder in a zip, which has only a manifest and edits, counts as a patch: it is for one release.
fn with_patch(
    patch: &[u8],
    game: Game,
    to: &dyn Destination,
    options: &BuildOptions,
) -> Result<Report, Error> {
    match extract_folder_in(patch) {
        Some(files) => {
            Project::open(&files)?.build(to, &BuildOptions { original: Some(game), ..options.clone() })
        }
        None => patches::apply(patch, game, to),
    }
}

/// Applies the patches in their order, and then all the mods together.
pub fn apply_all(
    all: &[Given],
    game: Game,
    to: &dyn Destination,
    options: &BuildOptions,
) -> Result<Report, Error> {
    let (mut offers, mut patches) = (Vec::new(), Vec::new());
    for given @ &Given { name, bytes, wins } in all {
        match Mod::read(bytes).map_err(Error::at(name))? {
            Some(what) => offers.push(Offer { name, what, wins }),
            None => patches.push(given),
        }
    }
    let (patched, mut earlier) = (Patched { under: game.source(), over: Memory::new() }, Report::default());
    let now = match game {
        _ if all.len() == 1 || patches.is_empty() => game,
        Game::Folder(_) => Game::Folder(&patched),
        Game::Image(_, path) => Game::Image(&patched, path),
    };
    let last = patches.pop_if(|_| offers.is_empty());
    for given in patches {
        let (files, image) = (Memory::new(), patched.image(now)?);
        let report = with_patch(given.bytes, now, &files, options).map_err(Error::at(given.name))?;
        // A zip of an extract folder writes its image under its author's name.
        let own = |path: std::path::PathBuf| match (&image, report.files.first()) {
            (Some(image), Some(first)) if path.file_stem() == first.file_stem() && first != image => image
                .with_extension(if path == *first { image } else { &path }.extension().unwrap_or_default()),
            _ => path,
        };
        files.into_files().into_iter().for_each(|(path, bytes)| patched.over.insert(own(path), bytes));
        earlier.append(report);
    }
    let mut report = match last {
        Some(given) => with_patch(given.bytes, now, to, options).map_err(Error::at(given.name))?,
        None => with_mods(&offers, now, to, options)?,
    };
    let (written, patched): (HashSet<_>, _) =
        (report.files.iter().cloned().collect(), patched.over.into_files());
    report.unchanged.retain(|path| !patched.contains_key(path));
    for (path, bytes) in patched.into_iter().filter(|(path, _)| !written.contains(path)) {
        to.write(&path, bytes.into(), false)?;
        report.files.push(path);
    }
    report.changes.splice(..0, earlier.changes);
    report.notices.splice(..0, earlier.notices);
    Ok(report)
}

/// A game, and the files that patches have written.
struct Patched<'a> {
    under: &'a dyn Source,
    over: Memory,
}

impl Patched<'_> {
    fn image(&self, game: Game) -> Result<Option<std::path::PathBuf>, Error> {
        let Game::Image(_, path) = game else { return Ok(None) };
        Ok(Some(crate::game::read::files::with_image(self, path, &self.entries()?)?.0.swap_remove(0).path))
    }
}

impl Source for Patched<'_> {
    fn entries(&self) -> io::Result<Vec<Entry>> {
        let mut entries = self.under.entries()?;
        let known: HashSet<_> = entries.iter().map(|it| it.path.clone()).collect();
        entries.extend(self.over.entries()?.into_iter().filter(|it| !known.contains(&it.path)));
        Ok(entries)
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        match self.over.read(path, limit) {
            Err(error) if error.kind() == ErrorKind::NotFound => self.under.read(path, limit),
            read => read,
        }
    }
}

/// The game, and what the mods do to it. If they do not fit it, it is read again as their authors read theirs.
fn fitted(offers: &[Offer], game: Game, options: &ReadOptions) -> Result<(Tree, Report, Fitted), Error> {
    let attempt = |(tree, mut report): (Tree, Report)| {
        let walk = Walk { tree: &tree, originals: &originals(&tree, game.source()), edits: &Edits::new() };
        let fitted = fit(walk, offers, options.unpack.max_payload, &mut report);
        (tree.clone(), report, fitted)
    };
    let (mut tree, mut report, mut outcome) = attempt(identified(game, options, true)?);
    if offers.iter().any(|it| it.what.lists_streams() || outcome.is_err() && it.what.has_reading()) {
        let (mut reading, mut listed) =
            (options.clone(), options.decisions.map(Decisions::parse).transpose()?.unwrap_or_default());
        for offer in offers {
            let (more, streams) = offer.what.reading(reading, &tree);
            reading = more;
            listed.stream.extend(streams);
        }
        let text = listed.write();
        (tree, report, outcome) =
            attempt(identified(game, &ReadOptions { decisions: Some(&text), ..reading }, true)?);
    }
    Ok((tree, report, outcome?))
}

fn with_mods(
    offers: &[Offer],
    game: Game,
    to: &dyn Destination,
    options: &BuildOptions,
) -> Result<Report, Error> {
    let unpack = crate::UnpackOptions::new().max_payload(options.max_payload);
    let (mut tree, found, Fitted { edits, new_files, decisions }) =
        fitted(offers, game, &ReadOptions { unpack, watcher: options.watcher, ..ReadOptions::default() })?;
    let mut report = Report { cue: found.cue, notices: found.notices, ..Report::default() };
    report.notices.retain(|it| matches!(it.note, Note::Applied(_) | Note::AlreadyApplied | Note::OtherImage));
    if report.notices.iter().filter(|it| matches!(it.note, Note::AlreadyApplied)).count() == offers.len() {
        Error::gather(offers.iter().map(|it| Err::<(), _>(Error::at(it.name)(Error::AlreadyApplied))))?;
    }
    decisions.apply(&mut tree);
    let (mut options, mut added) = (decisions.options(options)?, NewFiles::default());
    options.free = crate::media::merge(options.free);
    new_files.into_iter().for_each(|(home, bytes)| added.add(home, bytes, false));
    let order = Order {
        options: &options,
        claims: Claims::of(&decisions, &tree)?,
        added: added.inside,
        by_hand: None,
        sizes: &Default::default(),
    };
    let originals = originals(&tree, game.source());
    let unedited = |id| Ok(originals(id)?.into_bytes()?);
    working::run(
        Walk { tree: &tree, originals: &originals, edits: &edits },
        order,
        added.own,
        &unedited,
        to,
        report,
    )
}

/// A game with a mod, for an extract folder. `text` is that folder's `rnc.toml`, and gains the mod's settings.
pub(super) fn opened(
    zip: &[u8],
    game: Game,
    options: &ReadOptions,
    text: &mut String,
) -> Result<(Tree, Report, Fitted), Error> {
    let with_game = BuildOptions { original: Some(game), ..BuildOptions::default() };
    let made = extract_folder_in(zip).map(|files| Project::open(&files)?.to_mod(&with_game)).transpose()?;
    let what = Mod::read(made.as_deref().unwrap_or(zip))?.ok_or(Error::BadPatch {
        reason: "only a mod can be opened, and this is none: apply it, and extract the result".into(),
    })?;
    let offers = [Offer { name: "the mod", what, wins: false }];
    let settings = fitted(&offers, game, options)?.2.decisions;
    let mut decisions = Decisions::parse(text)?;
    if *text == TEMPLATE || decisions.clone().absorbing(settings.clone()) != decisions {
        decisions = decisions.absorbing(settings);
        *text = decisions.write();
    }
    // The settings may give assets other names.
    let (tree, mut report, fitted) =
        fitted(&offers, game, &ReadOptions { decisions: Some(text), ..options.clone() })?;
    report.streams = tree.assets().filter(|&(id, _)| tree[id].stream().is_some()).count();
    Ok((tree, report, fitted))
}
