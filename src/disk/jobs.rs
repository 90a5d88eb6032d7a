//! The jobs that write a game. A failure of the library is a [`game::Error`] inside the error that they return.

use super::folder::ExtractFolder;
use super::input::{Input, read};
use super::outlet::Outlet;
pub use super::outlet::Written;
use super::output::{Guard, resolve};
use super::store::Store;
use super::usage;
use crate::game::front::{self, Given};
use crate::game::{
    self, BuildOptions, CONVERTED, DECISIONS, PatchFormat, Project, ReadOptions, Replacement, Report,
};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

/// What a job did.
pub struct Done {
    pub report: Report,
    pub written: Vec<Written>,
}

/// What a build writes. With none of them, it only reports.
#[derive(Clone, Copy, Default)]
pub struct Outputs<'a> {
    pub game: Option<&'a Path>,
    pub patch: Option<&'a Path>,
    pub mod_zip: Option<&'a Path>,
    pub is_dry_run: bool,
    pub is_forced: bool,
}

impl Outputs<'_> {
    fn patch_format(&self) -> Result<Option<PatchFormat>> {
        match self.patch.map(PatchFormat::of) {
            Some(None) => usage("a patch's name must end in .bps, .ips or .zip"),
            format => Ok(format.flatten()),
        }
    }

    fn outlet<'a>(&'a self, is_folder: bool, guard: &'a Guard) -> Result<Outlet<'a>> {
        if self.mod_zip.is_some_and(|path| PatchFormat::of(path) != Some(PatchFormat::Zip)) {
            return usage("a mod's name must end in .zip");
        }
        match self.is_dry_run {
            true => Outlet::new(None, &[], is_folder, guard),
            false => Outlet::new(
                self.game,
                &Vec::from_iter(self.patch.into_iter().chain(self.mod_zip)),
                is_folder,
                guard,
            ),
        }
    }

    fn finish(&self, outlet: Outlet, mut report: Report, guard: &Guard) -> Result<Done> {
        let mut others = Vec::new();
        if !self.is_dry_run {
            others.extend(self.patch.map(PathBuf::from).zip(report.patch.take()));
            others.extend(self.mod_zip.map(PathBuf::from).zip(report.mod_zip.take()));
        }
        let written = outlet.finish(&mut report, others, guard)?;
        Ok(Done { report, written })
    }
}

fn check_flags(project: &Project, patch: Option<PatchFormat>, options: &BuildOptions) -> Result<()> {
    let settings = options.settings();
    if project.is_folder() && (settings.fixes_checksum() || settings.gives_space()) {
        usage("a checksum, free space and a new size are for an image, and this game is a folder")
    } else if project.is_folder() && patch.is_some_and(|format| format != PatchFormat::Zip) {
        usage("this game is a folder, so its patch must be a .zip")
    } else if settings.gives_space() && !project.may_relocate(options) {
        usage("--free and --expand need --relocate")
    } else {
        Ok(())
    }
}

/// All that no output of a build may replace: the folder's own files, and its game wherever that is.
fn inputs(folder: &ExtractFolder, project: &Project, outputs: Outputs) -> Vec<PathBuf> {
    let mut inputs = folder.locations(project);
    inputs.extend(
        [Project::MANIFEST, DECISIONS, "files", "originals", CONVERTED].map(|name| folder.path.join(name)),
    );
    if !folder.path.is_dir() {
        inputs.push(folder.path.into());
    }
    for output in outputs.game.into_iter().chain(outputs.patch).chain(outputs.mod_zip).map(resolve) {
        inputs.extend(output.ancestors().filter(|path| project.was_at(path)).map(PathBuf::from));
    }
    inputs
}

/// Builds an extract folder, or a zip of one. `source` is the unchanged game, if the folder has only the edits.
pub fn build(folder: &Path, source: Option<&Path>, outputs: Outputs, options: &BuildOptions) -> Result<Done> {
    let patch = outputs.patch_format()?;
    let folder = ExtractFolder::open(folder, source)?;
    let project = folder.project()?;
    check_flags(&project, patch, options)?;
    let guard = Guard::new(outputs.is_forced, source).with(inputs(&folder, &project, outputs));
    let outlet = outputs.outlet(project.is_folder(), &guard)?;

    let game_folder = folder.game_folder(&project);
    let options = folder.options(game_folder.as_ref(), options);
    let options = BuildOptions { patch, make_mod: outputs.mod_zip.is_some(), all_files: true, ..options };
    let report = project.build(outlet.destination(), &options)?;
    outputs.finish(outlet, report, &guard.with(folder.source.iter().flat_map(Store::files_read)))
}

/// Writes a game that is in memory. `inputs` are the files that it was read from.
pub fn save(
    game: &crate::Game,
    inputs: &[PathBuf],
    outputs: Outputs,
    options: &BuildOptions,
) -> Result<Done> {
    let guard = Guard::new(outputs.is_forced, inputs.iter().map(PathBuf::as_path));
    let outlet = outputs.outlet(game.is_folder(), &guard)?;
    let patch = outputs.patch_format()?;
    let options =
        BuildOptions { patch, make_mod: outputs.mod_zip.is_some(), all_files: true, ..options.clone() };
    let report = match outputs.game.or(outputs.patch) {
        None if !outputs.is_dry_run => Report { mod_zip: Some(game.to_mod(&options)?), ..Report::default() },
        _ => game.build(outlet.destination(), &options)?,
    };
    outputs.finish(outlet, report, &guard)
}

/// Reads a game into memory, and gives the files that no output may then replace.
pub fn open(path: &Path, options: &ReadOptions) -> Result<(crate::Game, Vec<PathBuf>)> {
    let store = Store::open(path);
    let game = crate::Game::open(store.game(), options).with_context(|| path.display().to_string())?;
    Ok((game, store.files_read().iter().map(PathBuf::as_path).chain([path]).map(resolve).collect()))
}

/// Replaces one stream of an image. `inputs` are the other files that the caller has read.
pub fn replace(
    image: &Path,
    replacement: &Replacement,
    inputs: &[&Path],
    outputs: Outputs,
    options: &BuildOptions,
) -> Result<Done> {
    let guard = Guard::new(outputs.is_forced, inputs.iter().copied().chain([image]));
    let outlet = outputs.outlet(false, &guard)?;
    let options = BuildOptions { patch: outputs.patch_format()?, all_files: true, ..options.clone() };
    let report = game::replace(Store::open(image).game(), replacement, outlet.destination(), &options)?;
    let read: Vec<_> = report.files.iter().map(|file| image.with_file_name(file)).collect();
    outputs.finish(outlet, report, &guard.with(read))
}

/// Applies patches and mods to a game. Where mods change the same asset, those in `winners` win.
pub fn apply(
    all: &[PathBuf],
    winners: &[PathBuf],
    game: &Path,
    outputs: Outputs,
    options: &BuildOptions,
) -> Result<Done> {
    let is_among =
        |path: &Path, others: &[PathBuf]| others.iter().any(|other| resolve(other) == resolve(path));
    if let Some(other) = winners.iter().find(|winner| !is_among(winner, all)) {
        return usage(format!("{} is to win, and is not one of the mods", other.display()));
    }
    let names: Vec<_> = all.iter().map(|path| Input::named(path).to_string()).collect();
    let files = all.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?;
    let given =
        |nth: usize| Given { name: &names[nth], bytes: &files[nth], wins: is_among(&all[nth], winners) };
    let given: Vec<_> = (0..all.len()).map(given).collect();

    let store = Store::open(game);
    let guard = Guard::new(outputs.is_forced, all.iter().map(PathBuf::as_path).chain([game]));
    let outlet = outputs.outlet(store.is_folder(), &guard)?;
    let options = BuildOptions { all_files: true, ..options.clone() };
    let report = front::apply_all(&given, store.game(), outlet.destination(), &options)?;
    outputs.finish(outlet, report, &guard.with(store.files_read()))
}
