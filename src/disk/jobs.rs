//! The jobs that take paths. A failure of the library is a [`game::Error`] inside the error that they return.

use super::input::{Input, is_dash};
use super::output::{Guard, resolve};
use super::staging::Staging;
use super::store::Store;
use super::target::Target;
pub use super::target::Written;
use super::usage;
use crate::game::front::{self, Given};
use crate::game::{
    self, BuildOptions, CONVERTED, DECISIONS, Memory, PatchFormat, Project, ReadOptions, Replacement, Report,
    Source,
};
use anyhow::{Context, Result, bail};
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
        self.patch
            .map(|path| {
                PatchFormat::of(path)
                    .map_or_else(|| usage("a patch's name must end in .bps, .ips or .zip"), Ok)
            })
            .transpose()
    }

    fn target<'a>(&'a self, is_folder: bool, guard: &'a Guard) -> Result<Target<'a>> {
        let [game, patch, mod_zip] =
            [self.game, self.patch, self.mod_zip].map(|path| path.filter(|_| !self.is_dry_run));
        if self.mod_zip.is_some_and(|path| PatchFormat::of(path) != Some(PatchFormat::Zip)) {
            return usage("a mod's name must end in .zip");
        }
        Target::new(game, &Vec::from_iter(patch.into_iter().chain(mod_zip)), is_folder, guard)
    }

    fn finish(&self, target: Target, mut report: Report, guard: &Guard) -> Result<Done> {
        let others = [(self.patch, report.patch.take()), (self.mod_zip, report.mod_zip.take())];
        let others = others
            .into_iter()
            .filter(|_| !self.is_dry_run)
            .filter_map(|(path, bytes)| Some((path?.into(), bytes?)));
        let written = target.finish(&mut report, others.collect(), guard)?;
        Ok(Done { report, written })
    }
}

/// `to` as a path from the folder `from`, unless only the root is common to both. It would then tell who owns it.
fn relative(from: &Path, to: &Path) -> Option<PathBuf> {
    let (ups, common) =
        from.ancestors().enumerate().find(|(_, it)| to.starts_with(it) && it.parent().is_some())?;
    Some(std::iter::repeat_n(Path::new(".."), ups).chain(to.strip_prefix(common).ok()).collect())
}

/// Writes an extract folder. It keeps the folder's `rnc.toml`, and returns how many edited files it set aside, and where.
pub fn extract(
    source: &Path,
    output: &Path,
    with_mod: Option<&Path>,
    is_forced: bool,
    options: &ReadOptions,
) -> Result<(Report, Option<(usize, PathBuf)>)> {
    if is_dash(source) || source.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
        return usage("extract reads its source twice, so it cannot be a pipe");
    }
    let decisions =
        output.join(DECISIONS).is_file().then(|| std::fs::read_to_string(output.join(DECISIONS))).transpose();
    let decisions = decisions.with_context(|| format!("cannot read {}", output.join(DECISIONS).display()))?;
    let has_only_decisions = decisions.is_some() && output.read_dir()?.count() == 1;
    let (guard, store) = (Guard::new(is_forced || has_only_decisions, [source]), Store::open(source));
    let staging = Staging::new(output, &guard)?;
    let (location, whole_location) = (relative(&resolve(output), &resolve(source)), Some(resolve(source)));
    let zip = with_mod.map(read).transpose()?;
    let options = ReadOptions {
        location,
        whole_location,
        with_mod: zip.as_deref(),
        decisions: decisions.as_deref(),
        ..options.clone()
    };
    let mut report = game::extract(store.game(), &staging, &options).context(source.display().to_string())?;
    store.add_notes(&mut report);
    let earlier = Store::open(output);
    let untouched = Project::open(&earlier).map(|it| it.untouched_conversions()).unwrap_or_default();
    Ok((report, staging.commit_setting_aside(&untouched)?))
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    let input = Input::named(path);
    input.read_image().with_context(|| input.to_string())
}

pub(super) fn open_folder(path: &Path) -> Result<Box<dyn Source>> {
    if path.is_dir() {
        return Ok(Box::new(Store::open(path)));
    }
    let zip = Input::named(path).read_image().context("cannot read the manifest")?;
    if !zip.starts_with(b"PK") {
        bail!("cannot read the manifest: name a folder that `rnc extract` wrote, or a zip of one");
    }
    Ok(Box::new(Memory::from_zip(&zip)?))
}

/// Builds an extract folder, or a zip of one. `source` is the unchanged game, if the folder has only the edits.
pub fn build(folder: &Path, source: Option<&Path>, outputs: Outputs, options: &BuildOptions) -> Result<Done> {
    let (name, patch) = (folder.display().to_string(), outputs.patch_format()?);
    let files = open_folder(folder).context(name.clone())?;
    let project = Project::open(&*files).context(name)?;
    if project.is_folder()
        && (options.checksum.is_some() || !options.free.is_empty() || options.expand.is_some())
    {
        return usage("a checksum, free space and a new size are for an image, and this game is a folder");
    } else if project.is_folder() && patch.is_some_and(|format| format != PatchFormat::Zip) {
        return usage("this game is a folder, so its patch must be a .zip");
    }
    if (options.expand.is_some() || !options.free.is_empty()) && !project.may_relocate(options) {
        return usage("--free and --expand need --relocate");
    }
    let locations: Vec<_> = project.locations().into_iter().map(|path| folder.join(path)).collect();
    // An extract folder has no unedited copy of a plain file, so a patch of one needs the game.
    let extracted_from =
        locations.first().filter(|path| project.is_folder() && path.is_dir()).map(|path| Store::open(path));
    let own = [Project::MANIFEST, DECISIONS, "files", "originals", CONVERTED].map(|name| folder.join(name));
    let written: Vec<_> =
        outputs.game.into_iter().chain(outputs.patch).chain(outputs.mod_zip).map(resolve).collect();
    let moved_from = written.iter().flat_map(|path| path.ancestors()).filter(|path| project.was_at(path));
    let inputs = own
        .iter()
        .chain(&locations)
        .map(PathBuf::as_path)
        .chain(Some(folder).filter(|it| !it.is_dir()))
        .chain(source);
    let (guard, original) =
        (Guard::new(outputs.is_forced, inputs.chain(moved_from)), source.map(Store::open));

    let target = outputs.target(project.is_folder(), &guard)?;
    let patch_base = extracted_from.as_ref().map(|store| store as &dyn Source);
    let options = BuildOptions {
        patch,
        patch_base,
        make_mod: outputs.mod_zip.is_some(),
        original: original.as_ref().map(Store::game),
        all_files: true,
        ..options.clone()
    };
    let report = project.build(target.destination(), &options)?;
    outputs.finish(target, report, &guard.with(original.iter().flat_map(Store::files_read)))
}

/// Replaces one stream of an image. `inputs` are the other files that the caller has read.
pub fn replace(
    image: &Path,
    replacement: &Replacement,
    inputs: &[&Path],
    outputs: Outputs,
    options: &BuildOptions,
) -> Result<Done> {
    let (guard, store) =
        (Guard::new(outputs.is_forced, inputs.iter().copied().chain([image])), Store::open(image));
    let target = outputs.target(false, &guard)?;
    let options = BuildOptions { patch: outputs.patch_format()?, all_files: true, ..options.clone() };
    let report = game::replace(store.game(), replacement, target.destination(), &options)?;
    let read: Vec<_> = report.files.iter().map(|file| image.with_file_name(file)).collect();
    outputs.finish(target, report, &guard.with(read))
}

/// Applies patches and mods to a game. Where mods change the same asset, those in `winners` win.
pub fn apply(
    all: &[PathBuf],
    winners: &[PathBuf],
    game: &Path,
    outputs: Outputs,
    options: &BuildOptions,
) -> Result<Done> {
    let is_same = |a: &Path, b: &Path| resolve(a) == resolve(b);
    if let Some(other) = winners.iter().find(|winner| !all.iter().any(|it| is_same(it, winner))) {
        return usage(format!("{} is to win, and is not one of the mods", other.display()));
    }
    let (store, guard) =
        (Store::open(game), Guard::new(outputs.is_forced, all.iter().map(PathBuf::as_path).chain([game])));
    let files = all
        .iter()
        .map(|path| {
            Ok((Input::named(path).to_string(), read(path)?, winners.iter().any(|it| is_same(it, path))))
        })
        .collect::<Result<Vec<_>>>()?;
    let given: Vec<_> = files.iter().map(|(name, bytes, wins)| Given { name, bytes, wins: *wins }).collect();
    let target = outputs.target(store.is_folder(), &guard)?;
    let report = front::apply_all(
        &given,
        store.game(),
        target.destination(),
        &BuildOptions { all_files: true, ..options.clone() },
    )?;
    outputs.finish(target, report, &guard.with(store.files_read()))
}
