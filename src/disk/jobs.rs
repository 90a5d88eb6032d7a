//! The jobs that take paths. A failure of the library is a [`game::Error`] inside the error that they return.

use super::input::{Input, is_dash};
use super::output::{Guard, resolve};
use super::staging::Staging;
use super::store::Store;
use super::target::Target;
pub use super::target::Written;
use super::usage;
use crate::game::{
    self, BuildOptions, DECISIONS, Memory, PatchFormat, Project, ReadOptions, Replacement, Report, Source,
};
use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};

/// What a job did.
pub struct Done {
    pub report: Report,
    pub written: Vec<Written>,
}

/// What a build writes. With neither, it only reports.
#[derive(Clone, Copy, Default)]
pub struct Outputs<'a> {
    pub game: Option<&'a Path>,
    pub patch: Option<&'a Path>,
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
        let [game, patch] = [self.game, self.patch].map(|path| path.filter(|_| !self.is_dry_run));
        Target::new(game, patch.as_slice(), is_folder, guard)
    }

    fn finish(&self, target: Target, mut report: Report, guard: &Guard) -> Result<Done> {
        let patch = self.patch.filter(|_| !self.is_dry_run).map(PathBuf::from).zip(report.patch.take());
        let written = target.finish(&mut report, Vec::from_iter(patch), guard)?;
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
    let options =
        ReadOptions { location, whole_location, decisions: decisions.as_deref(), ..options.clone() };
    let mut report = game::extract(store.game(), &staging, &options).context(source.display().to_string())?;
    store.add_notes(&mut report);
    Ok((report, staging.commit_setting_aside()?))
}

fn open_folder(path: &Path) -> Result<Box<dyn Source>> {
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
    let own = [Project::MANIFEST, DECISIONS, "files", "originals"].map(|name| folder.join(name));
    let written: Vec<_> = outputs.game.into_iter().chain(outputs.patch).map(resolve).collect();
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

/// Applies a patch to a game.
pub fn apply(patch: &Path, game: &Path, output: &Path, is_forced: bool) -> Result<Done> {
    let (input, store, guard) =
        (Input::named(patch), Store::open(game), Guard::new(is_forced, [patch, game]));
    let bytes = input.read_image().with_context(|| input.to_string())?;
    let outputs = Outputs { game: Some(output), ..Outputs::default() };
    let target = outputs.target(store.is_folder(), &guard)?;
    let report = game::apply(&bytes, store.game(), target.destination())
        .with_context(|| format!("cannot apply {input}"))?;
    outputs.finish(target, report, &guard.with(store.files_read()))
}
