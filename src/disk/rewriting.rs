//! The jobs that write an extract folder. None loses a user's file: one that must give way is kept aside.

use super::folder::ExtractFolder;
use super::input::{is_dash, read};
use super::journal::finish_stopped_job;
use super::output::{Guard, resolve};
pub use super::staging::SetAside;
use super::staging::Staging;
use super::store::Store;
use super::usage;
use crate::game::front::rewrite::{self, Superseded};
use crate::game::{self, BuildOptions, DECISIONS, Project, ReadOptions, Report};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

/// What a job did, and where it put the user's files that had to give way.
pub struct Rewritten<T> {
    pub outcome: T,
    pub set_aside: Option<SetAside>,
}

/// The files that an extraction reads beside the game.
#[derive(Default)]
pub struct Extras<'a> {
    pub with_mod: Option<&'a Path>,
    pub screenshots: &'a [PathBuf],
}

/// `to` as a path from the folder `from`, unless only the root is common to both. It would then tell who owns it.
fn relative(from: &Path, to: &Path) -> Option<PathBuf> {
    let is_common = |(_, folder): &(usize, &Path)| to.starts_with(folder) && folder.parent().is_some();
    let (ups, common) = from.ancestors().enumerate().find(is_common)?;
    Some(std::iter::repeat_n(Path::new(".."), ups).chain(to.strip_prefix(common).ok()).collect())
}

fn read_all(paths: &[PathBuf]) -> Result<Vec<Vec<u8>>> {
    paths.iter().map(|path| read(path)).collect()
}

/// Whether a folder has only what a user may write before the first extraction.
fn has_only_decisions(folder: &Path) -> bool {
    let is_own = |name: &str| name == DECISIONS || crate::assets::letters::is_table(name);
    folder
        .read_dir()
        .is_ok_and(|all| all.flatten().all(|entry| entry.file_name().to_str().is_some_and(is_own)))
}

/// Writes an extract folder. It keeps the folder's `rnc.toml`.
pub fn extract(
    source: &Path,
    output: &Path,
    extras: Extras,
    is_forced: bool,
    options: &ReadOptions,
) -> Result<Rewritten<Report>> {
    if is_dash(source) || source.metadata().is_ok_and(|own| !own.is_file() && !own.is_dir()) {
        return usage("extract reads its source twice, so it cannot be a pipe");
    }
    if is_forced {
        finish_stopped_job(output)?;
    }
    let file = output.join(DECISIONS);
    let decisions = file.is_file().then(|| std::fs::read_to_string(&file)).transpose();
    let decisions = decisions.with_context(|| format!("cannot read {}", file.display()))?;
    let guard = Guard::new(is_forced || has_only_decisions(output), [source]);
    let staging = Staging::new(output, &guard)?;

    let zip = extras.with_mod.map(read).transpose()?;
    let screenshots = read_all(extras.screenshots)?;
    let earlier = Store::open(output);
    let options = ReadOptions {
        location: relative(&resolve(output), &resolve(source)),
        whole_location: Some(resolve(source)),
        with_mod: zip.as_deref(),
        screenshots: &Vec::from_iter(screenshots.iter().map(Vec::as_slice)),
        decisions: decisions.as_deref(),
        beside_decisions: Some(&earlier),
        ..options.clone()
    };
    let game = Store::open(source);
    let mut report = game::extract(game.game(), &staging, &options).context(source.display().to_string())?;
    game.add_notes(&mut report);
    let mut superseded =
        Project::open(&earlier).and_then(|project| Superseded::by_extraction(&project)).unwrap_or_default();
    // It only gains lines.
    superseded.expendable.insert(DECISIONS.into());
    Ok(Rewritten { outcome: report, set_aside: staging.commit_over(&superseded)? })
}

/// Runs a job that changes an extract folder.
fn rewrite<T>(
    folder: &Path,
    source: Option<&Path>,
    options: &BuildOptions,
    job: impl FnOnce(&Project, &Staging, &BuildOptions) -> Result<(T, Superseded), game::Error>,
) -> Result<Rewritten<T>> {
    finish_stopped_job(folder)?;
    let folder = ExtractFolder::open(folder, source)?;
    let project = folder.project()?;
    let guard = Guard::new(true, source);
    let staging = Staging::new(folder.path, &guard)?;
    let game_folder = folder.game_folder(&project);
    let (outcome, superseded) = job(&project, &staging, &folder.options(game_folder.as_ref(), options))?;
    Ok(Rewritten { outcome, set_aside: staging.commit_over(&superseded)? })
}

/// Writes a folder's `assets` again, from its edits and today's rules.
pub fn convert(
    folder: &Path,
    source: Option<&Path>,
    screenshots: &[PathBuf],
    options: &BuildOptions,
) -> Result<Rewritten<Report>> {
    let screenshots = read_all(screenshots)?;
    let screenshots: Vec<_> = screenshots.iter().map(Vec::as_slice).collect();
    rewrite(folder, source, options, |project, to, options| {
        rewrite::convert_again(project, &screenshots, to, options)
    })
}

/// Gives assets back as they were shipped. A name may be a path from the working folder too.
pub fn revert(folder: &Path, source: Option<&Path>, assets: &[PathBuf]) -> Result<Rewritten<Vec<String>>> {
    let root = resolve(folder);
    let name = |asset: &PathBuf| {
        let whole = resolve(asset);
        let inside = if whole.exists() { whole.strip_prefix(&root).ok() } else { None };
        inside.or(asset.strip_prefix(folder).ok()).unwrap_or(asset).to_string_lossy().into_owned()
    };
    let names: Vec<_> = assets.iter().map(name).collect();
    rewrite(folder, source, &BuildOptions::default(), |project, to, options| {
        rewrite::revert(project, &names, to, options)
    })
}

pub fn is_extract_folder(path: &Path) -> bool {
    ExtractFolder::is_at(path)
}
