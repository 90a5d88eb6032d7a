//! Writes an image with the files that go with it, all or none.

use super::input::is_dash;
use super::output::{Guard, Pending, resolve};
use crate::cli::report::{self, usage};
use crate::game::{Memory, Report};
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// The files of a job, by the paths that they are to have.
#[derive(Default)]
pub struct Outputs(pub Vec<(PathBuf, Vec<u8>)>);

impl Outputs {
    /// The image goes to `output`. Its index and its cue sheet take the same name, with their own extensions.
    pub fn of_image(output: &Path, built: Memory, report: &Report) -> Result<Self> {
        let beside = |own: &Path| output.with_extension(own.extension().unwrap_or_default());
        let (image, indexes) = report.files.split_first().context("nothing was built")?;
        if let (Some(index), true) = (indexes.first(), is_dash(output)) {
            bail!("{} changed too, so the result cannot go to stdout: name a file with -o", index.display());
        }
        let names_sheet = output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cue"));
        let path = if names_sheet && report.cue.is_some() { beside(image) } else { output.into() };
        let mut files = vec![(path.clone(), built.remove(image).unwrap_or_default())];
        files.extend(indexes.iter().map(|index| (beside(index), built.remove(index).unwrap_or_default())));
        if let Some(cue) = report.cue.as_ref().filter(|_| !is_dash(output)) {
            let sheet = if names_sheet { output.into() } else { output.with_extension("cue") };
            for track in cue.other_files().filter(|track| !sheet.with_file_name(track).exists()) {
                report::warn(format!("{} also names {track}: copy that file beside it", sheet.display()));
            }
            files.push((
                sheet,
                cue.with_data_file(&path.file_name().unwrap_or_default().to_string_lossy()).into(),
            ));
        }
        Ok(Self(files))
    }

    /// Does all that can fail for lack of room or rights.
    pub fn stage(&self, guard: &Guard) -> Result<Vec<Pending<'_>>> {
        let mut seen = HashSet::new();
        for (path, _) in &self.0 {
            guard.check(path)?;
            ensure!(
                seen.insert(resolve(path)),
                "two outputs would both be {}: choose another name",
                path.display()
            );
        }
        self.0.iter().map(|(path, bytes)| Pending::new(path, bytes)).collect()
    }

    pub fn commit(&self, pending: Vec<Pending>) -> Result<()> {
        pending.into_iter().try_for_each(Pending::commit)?;
        self.0.iter().for_each(|(path, bytes)| {
            report::note(format!("wrote {}, {} bytes", path.display(), bytes.len()))
        });
        Ok(())
    }

    pub fn write(&self, guard: &Guard) -> Result<()> {
        self.commit(self.stage(guard)?)
    }
}

/// Refuses output files before any work is done for them.
pub fn check(output: Option<&Path>, patch: Option<&Path>, guard: &Guard) -> Result<()> {
    if patch.is_some() && patch.map(resolve) == output.map(resolve) {
        return usage("the patch and the output must be different files");
    }
    if output.is_some_and(is_dash) {
        report::keep_stdout_for_data();
    }
    output.into_iter().chain(patch).try_for_each(|path| guard.check(path))
}
