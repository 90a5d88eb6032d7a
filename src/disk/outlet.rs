//! Takes a game from the library, and writes it with all that goes with it, or nothing.

use super::input::is_dash;
use super::output::{Guard, Pending, resolve};
use super::staging::Staging;
use super::temporary::clear_beside;
use super::usage;
use crate::game::front::{OutputFile, Package, package, packs_folder};
use crate::game::{Destination, Memory, Note, Report};
use anyhow::{Result, bail, ensure};
use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf, is_separator};

/// What a job wrote.
pub enum Written {
    File { path: PathBuf, bytes: usize },
    Folder { path: PathBuf, files: usize },
}

/// Where a game goes.
pub enum Outlet<'a> {
    Nowhere,
    Folder(&'a Path, Staging<'a>),
    /// A folder that becomes a zip.
    Zip(&'a Path, Memory),
    Image(&'a Path, Memory),
}

struct Nowhere;

impl Destination for Nowhere {
    fn write(&self, _path: &Path, _bytes: Cow<[u8]>, _is_executable: bool) -> std::io::Result<()> {
        Ok(())
    }
}

/// A folder that is written but not in its place yet.
struct StagedFolder<'a> {
    path: &'a Path,
    staging: Staging<'a>,
    files: usize,
}

impl<'a> Outlet<'a> {
    /// Refuses `output` and the `others` that the job writes before any work is done for them.
    pub fn new(
        output: Option<&'a Path>,
        others: &[&Path],
        is_folder: bool,
        guard: &'a Guard,
    ) -> Result<Self> {
        if others.iter().any(|other| Some(resolve(other)) == output.map(resolve)) {
            return usage("the output must differ from the patch and the mod");
        }
        others.iter().try_for_each(|path| guard.check(path))?;
        let Some(path) = output else { return Ok(Self::Nowhere) };
        if is_folder && !packs_folder(path)? {
            return Ok(Self::Folder(path, Staging::new(path, guard)?));
        }
        if !path.is_dir() {
            guard.check(path)?;
        }
        Ok(if is_folder { Self::Zip(path, Memory::new()) } else { Self::Image(path, Memory::new()) })
    }

    pub fn destination(&self) -> &dyn Destination {
        match self {
            Self::Nowhere => &Nowhere,
            Self::Folder(_, staging) => staging,
            Self::Zip(_, memory) | Self::Image(_, memory) => memory,
        }
    }

    /// Writes the game that `report` tells of, and `others`.
    pub fn finish(
        self,
        report: &mut Report,
        others: Vec<(PathBuf, Vec<u8>)>,
        guard: &'a Guard,
    ) -> Result<Vec<Written>> {
        let mut files = Vec::new();
        let mut folder = None;
        match self {
            Self::Nowhere => {}
            Self::Folder(path, staging) => {
                folder = Some(StagedFolder { path, staging, files: report.files.len() })
            }
            Self::Zip(path, memory) => files.push((path.into(), memory.to_zip()?)),
            Self::Image(path, memory) => {
                let wants_folder = path.to_string_lossy().ends_with(is_separator)
                    || path.is_dir() && report.bundle.is_some();
                match package(memory, report, path, wants_folder)? {
                    Package::Files(all) => files = needed(all, path, report)?,
                    Package::Folder(all, folders) => {
                        let staging = Staging::new(path, guard)?;
                        all.iter().try_for_each(|file| staging.file(&file.path, &file.bytes, false))?;
                        folders.iter().try_for_each(|folder| staging.folder(folder))?;
                        folder = Some(StagedFolder { path, staging, files: all.len() });
                    }
                }
            }
        }
        files.extend(others);
        commit(folder, &files, guard)
    }
}

/// All that can fail for lack of room or rights is done before anything takes its name.
fn commit(folder: Option<StagedFolder>, files: &[(PathBuf, Vec<u8>)], guard: &Guard) -> Result<Vec<Written>> {
    let mut seen = HashSet::new();
    for (path, _) in files {
        guard.check(path)?;
        ensure!(
            seen.insert(resolve(path)),
            "two outputs would both be {}: choose another name",
            path.display()
        );
    }
    files.iter().for_each(|(path, _)| clear_beside(path));
    let pending = files.iter().map(|(path, bytes)| Pending::new(path, bytes)).collect::<Result<Vec<_>>>()?;
    let mut written = Vec::new();
    if let Some(StagedFolder { path, staging, files }) = folder {
        staging.commit()?;
        written.push(Written::Folder { path: path.into(), files });
    }
    pending.into_iter().try_for_each(Pending::commit)?;
    written
        .extend(files.iter().map(|(path, bytes)| Written::File { path: path.clone(), bytes: bytes.len() }));
    Ok(written)
}

/// Writes some files, or none.
pub fn write_files(files: &[(PathBuf, Vec<u8>)], guard: &Guard) -> Result<Vec<Written>> {
    commit(None, files, guard)
}

/// The files of an image, but for those that are as they were and are there already.
fn needed(mut files: Vec<OutputFile>, output: &Path, report: &mut Report) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    if is_dash(output) {
        if let Some(index) = report.files.iter().skip(1).find(|file| !report.unchanged.contains(file)) {
            bail!("{} changed too, so the result cannot go to stdout: name a file", index.display());
        }
        files.truncate(1);
    } else if report.files.len() < 2
        && let Some(cue) = report.cue.clone()
    {
        for track in cue.other_files().filter(|track| !output.with_file_name(track).exists()) {
            report.note(track, Note::TrackLeftOut);
        }
    }
    let is_there = |file: &OutputFile| {
        file.path.metadata().is_ok_and(|own| own.len() == file.bytes.len() as u64)
            && std::fs::read(&file.path).is_ok_and(|bytes| bytes == file.bytes)
    };
    files.retain(|file| !file.is_unchanged || !is_there(file));
    Ok(files.into_iter().map(|file| (file.path, file.bytes)).collect())
}
