//! Takes a game from the library, and writes it with all that goes with it, or nothing.

use super::input::is_dash;
use super::output::{Guard, Pending, resolve};
use super::staging::Staging;
use super::usage;
use crate::game::front::{Package, package, packs_folder};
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
pub struct Target<'a> {
    output: Option<&'a Path>,
    is_folder: bool,
    staging: Option<Staging<'a>>,
    memory: Memory,
}

/// For a folder that is not wanted.
struct Nowhere;

impl Destination for Nowhere {
    fn write(&self, _path: &Path, _bytes: Cow<[u8]>, _is_executable: bool) -> std::io::Result<()> {
        Ok(())
    }
}

impl<'a> Target<'a> {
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
        let staging = match output {
            Some(path) if is_folder && !packs_folder(path)? => Some(Staging::new(path, guard)?),
            Some(path) if !path.is_dir() => guard.check(path).map(|()| None)?,
            _ => None,
        };
        Ok(Self { output, is_folder, staging, memory: Memory::new() })
    }

    pub fn destination(&self) -> &dyn Destination {
        match (&self.staging, self.output) {
            (Some(staging), _) => staging,
            (None, Some(_)) => &self.memory,
            (None, None) => &Nowhere,
        }
    }

    /// Writes the game that `report` tells of, and `others`.
    pub fn finish(
        self,
        report: &mut Report,
        others: Vec<(PathBuf, Vec<u8>)>,
        guard: &Guard,
    ) -> Result<Vec<Written>> {
        let (mut files, mut folder) = (Vec::new(), self.staging.map(|staging| (staging, report.files.len())));
        match self.output.filter(|_| folder.is_none()) {
            None => {}
            Some(output) if self.is_folder => files.push((output.into(), self.memory.to_zip()?)),
            Some(output) => match package(
                self.memory,
                report,
                output,
                output.to_string_lossy().ends_with(is_separator)
                    || output.is_dir() && report.bundle.is_some(),
            )? {
                Package::Files(all) => files = needed(all, output, report)?,
                Package::Folder(all) => {
                    let staging = Staging::new(output, guard)?;
                    all.iter().try_for_each(|(path, bytes)| staging.file(path, bytes, false))?;
                    folder = Some((staging, all.len()));
                }
            },
        }
        files.extend(others);
        let mut seen = HashSet::new();
        for (path, _) in &files {
            guard.check(path)?;
            ensure!(
                seen.insert(resolve(path)),
                "two outputs would both be {}: choose another name",
                path.display()
            );
        }
        let pending =
            files.iter().map(|(path, bytes)| Pending::new(path, bytes)).collect::<Result<Vec<_>>>()?;
        let folder = folder.zip(self.output).map(|((staging, files), path)| {
            staging.commit().map(|()| Written::Folder { path: path.into(), files })
        });
        let folder = folder.transpose()?;
        pending.into_iter().try_for_each(Pending::commit)?;
        Ok(folder
            .into_iter()
            .chain(files.into_iter().map(|(path, bytes)| Written::File { path, bytes: bytes.len() }))
            .collect())
    }
}

/// The files of an image, but for those that are as they were and are there already.
fn needed(
    mut files: Vec<(PathBuf, Vec<u8>, bool)>,
    output: &Path,
    report: &mut Report,
) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    if is_dash(output) {
        if let Some(index) = report.files.iter().skip(1).find(|file| !report.unchanged.contains(file)) {
            bail!("{} changed too, so the result cannot go to stdout: name a file", index.display());
        }
        files.truncate(1);
    } else if let Some(cue) = report.cue.clone() {
        let is_lost = |track: &&str| !output.with_file_name(track).exists() && report.files.len() < 2;
        let lost: Vec<_> = cue.other_files().filter(is_lost).collect();
        lost.into_iter().for_each(|track| report.note(track, Note::TrackLeftOut));
    }
    let is_there = |path: &Path, bytes: &[u8]| {
        path.metadata().is_ok_and(|it| it.len() == bytes.len() as u64)
            && std::fs::read(path).is_ok_and(|it| it == bytes)
    };
    files.retain(|(path, bytes, is_unchanged)| !is_unchanged || !is_there(path, bytes));
    Ok(files.into_iter().map(|(path, bytes, _)| (path, bytes)).collect())
}
