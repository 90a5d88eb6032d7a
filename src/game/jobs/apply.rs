//! Applies patches and mods to a player's copy of a game.

use super::modded::modded;
use super::project::Project;
use super::scan::scan;
use crate::game::model::{
    BuildOptions, Destination, Entry, Error, Game, MANIFEST, Memory, Note, ReadOptions, Report, Source,
};
use crate::game::mods::fitting::GivenMod;
use crate::game::mods::mod_file::{Mod, ModSummary};
use crate::game::mods::patches;
use crate::game::read::files::with_image;
use std::collections::{HashMap, HashSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// A patch or a mod, what messages call it, and whether it wins over a mod that changes the same asset.
pub struct Given<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    pub wins: bool,
}

/// Applies a mod, or a patch of any format. It writes every file of a folder, or an image and what changes beside it.
pub fn apply(patch: &[u8], game: Game, to: &dyn Destination) -> Result<Report, Error> {
    let options = &BuildOptions::default();
    match Mod::read(patch)? {
        Some(what) => with_mods(&[GivenMod { name: "the mod", what, wins: false }], game, to, options),
        None => with_patch(patch, game, to, options),
    }
}

/// What a mod changes. Any other file has no summary.
pub fn summary(bytes: &[u8]) -> Result<Option<ModSummary>, Error> {
    Mod::read(bytes)?.as_ref().map(Mod::summary).transpose()
}

/// Applies the patches in their order, and then all the mods together.
pub fn apply_all(
    all: &[Given],
    game: Game,
    to: &dyn Destination,
    options: &BuildOptions,
) -> Result<Report, Error> {
    let mut mods = Vec::new();
    let mut patches = Vec::new();
    for given @ &Given { name, bytes, wins } in all {
        match Mod::read(bytes).map_err(Error::at(name))? {
            Some(what) => mods.push(GivenMod { name, what, wins }),
            None => patches.push(given),
        }
    }
    let last = patches.pop_if(|_| mods.is_empty());
    let patched = Patched { under: game.source(), over: Memory::new() };
    let game = if patches.is_empty() { game } else { patched.in_place_of(game) };
    let mut earlier = Report::default();
    for given in patches {
        let files = Memory::new();
        let report = with_patch(given.bytes, game, &files, options).map_err(Error::at(given.name))?;
        patched.take(files, &report, game)?;
        earlier.append(report);
    }
    let mut report = match last {
        Some(given) => with_patch(given.bytes, game, to, options).map_err(Error::at(given.name))?,
        None => with_mods(&mods, game, to, options)?,
    };
    patched.write_the_rest(to, &mut report)?;
    report.changes.splice(..0, earlier.changes);
    report.notices.splice(..0, earlier.notices);
    Ok(report)
}

fn with_mods(
    mods: &[GivenMod],
    game: Game,
    to: &dyn Destination,
    options: &BuildOptions,
) -> Result<Report, Error> {
    let unpack = crate::UnpackOptions::new().max_payload(options.max_payload);
    let reading = ReadOptions { unpack, watcher: options.watcher, ..ReadOptions::default() };
    let (workspace, Report { cue, mut notices, .. }) = modded(mods, game, &reading)?;
    notices
        .retain(|notice| matches!(notice.note, Note::Applied(_) | Note::AlreadyApplied | Note::OtherImage));
    if notices.iter().filter(|notice| matches!(notice.note, Note::AlreadyApplied)).count() == mods.len() {
        Error::unless_any(mods.iter().map(|given| Error::at(given.name)(Error::AlreadyApplied)))?;
    }
    workspace.write(to, options, Report { cue, notices, ..Report::default() })
}

pub(super) fn extract_folder_in(zip: &[u8]) -> Option<Memory> {
    Memory::from_zip(zip).ok().filter(|files| files.read(MANIFEST.as_ref(), usize::MAX).is_ok())
}

/// An extract folder in a zip, which has only a manifest and edits, counts as a patch: it is for one release.
fn with_patch(
    patch: &[u8],
    game: Game,
    to: &dyn Destination,
    options: &BuildOptions,
) -> Result<Report, Error> {
    if let Some(files) = extract_folder_in(patch) {
        return Project::open(&files)?.build(to, &BuildOptions { original: Some(game), ..options.clone() });
    }
    if !patches::names_its_release(patch) {
        let patched = Patched { under: game.source(), over: Memory::new() };
        patches::apply(patch, game, &patched.over)?;
        refuse_damage(game, patched.in_place_of(game))?;
    }
    patches::apply(patch, game, to)
}

/// Whether each candidate is sound, by its file, its path in that, and its offset.
type Soundness = HashMap<(PathBuf, Option<String>, usize), bool>;

fn soundness(game: Game) -> Soundness {
    let mut all = Soundness::new();
    // A patch may be for a file that cannot be searched, and nothing is known of that.
    let _ = scan(game, &ReadOptions::default(), &mut |file, found| {
        all.insert((file.into(), found.path.clone(), found.offset), found.failure.is_none());
        Ok(())
    });
    all
}

/// A patch that breaks a sound stream was made for another game.
fn refuse_damage(before: Game, after: Game) -> Result<(), Error> {
    let before = soundness(before);
    let damaged = soundness(after)
        .into_iter()
        .filter(|(place, is_sound)| !is_sound && before.get(place) == Some(&true));
    match damaged.map(|((_, _, offset), _)| offset).min() {
        Some(offset) => Err(Error::WrongRelease {
            difference: format!("the patch would damage the stream at {offset:#x}"),
        }),
        None => Ok(()),
    }
}

/// A game, and the files that patches have written.
struct Patched<'a> {
    under: &'a dyn Source,
    over: Memory,
}

impl Patched<'_> {
    fn in_place_of<'a>(&'a self, game: Game<'a>) -> Game<'a> {
        match game {
            Game::Folder(_) => Game::Folder(self),
            Game::Image(_, path) => Game::Image(self, path),
        }
    }

    /// A zip of an extract folder writes its image under its author's name, so that is changed to the player's.
    fn take(&self, files: Memory, report: &Report, game: Game) -> Result<(), Error> {
        let image = match game {
            Game::Image(_, path) => Some(with_image(self, path, &self.entries()?)?.files.swap_remove(0).path),
            Game::Folder(_) => None,
        };
        for (path, bytes) in files.into_files() {
            let path = match (&image, report.files.first()) {
                (Some(image), Some(first)) if path == *first => image.clone(),
                (Some(image), Some(first)) if first != image && path.file_stem() == first.file_stem() => {
                    image.with_extension(path.extension().unwrap_or_default())
                }
                _ => path,
            };
            self.over.insert(path, bytes);
        }
        Ok(())
    }

    /// Writes what an earlier patch changed and the last step did not write.
    fn write_the_rest(self, to: &dyn Destination, report: &mut Report) -> Result<(), Error> {
        let written: HashSet<_> = report.files.iter().cloned().collect();
        let patched = self.over.into_files();
        report.unchanged.retain(|path| !patched.contains_key(path));
        for (path, bytes) in patched.into_iter().filter(|(path, _)| !written.contains(path)) {
            to.write(&path, bytes.into(), false)?;
            report.files.push(path);
        }
        Ok(())
    }
}

impl Source for Patched<'_> {
    fn entries(&self) -> io::Result<Vec<Entry>> {
        let mut entries = self.under.entries()?;
        let known: HashSet<_> = entries.iter().map(|entry| entry.path.clone()).collect();
        entries.extend(self.over.entries()?.into_iter().filter(|entry| !known.contains(&entry.path)));
        Ok(entries)
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        match self.over.read(path, limit) {
            Err(error) if error.kind() == ErrorKind::NotFound => self.under.read(path, limit),
            read => read,
        }
    }
}
