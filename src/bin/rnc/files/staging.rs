//! Writes a folder of files out of sight, and moves them into place only when all are there.

use super::input::is_dash;
use super::output::{Guard, check_no_links, parent};
use super::temporary::{Temporary, uninterrupted};
use crate::report::usage;
use anyhow::{Context, Result, bail};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub struct Staging<'a> {
    output: PathBuf,
    guard: &'a Guard,
    temporary: Temporary,
}

impl<'a> Staging<'a> {
    /// Refuses an output folder before any work is done for it.
    pub fn check(output: &Path, guard: &Guard) -> Result<()> {
        if is_dash(output) {
            return usage("a folder cannot go to stdout: name one with -o");
        }
        guard.check_apart(output)?;
        if output.exists() && !output.is_dir() {
            bail!("{} is a file, and a folder is needed here", output.display());
        }
        if !guard.is_forced() && output.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            bail!("{} exists and is not empty: add -f to overwrite the files in it", output.display());
        }
        Ok(())
    }

    pub fn new(output: &Path, guard: &'a Guard) -> Result<Self> {
        Self::check(output, guard)?;
        // Both are on the output's own file system, where a rename cannot run out of room half way.
        let beside = if output.is_dir() { output } else { parent(output) };
        let temporary = fs::create_dir_all(beside).and_then(|()| Temporary::folder(beside));
        let temporary = temporary.with_context(|| format!("cannot write {}", output.display()))?;
        Ok(Self { output: output.into(), guard, temporary })
    }

    fn cannot_write(&self, relative: &Path) -> String {
        format!("cannot write {}", self.output.join(relative).display())
    }

    pub fn folder(&self, relative: &Path) -> Result<()> {
        let _guard = uninterrupted();
        fs::create_dir_all(self.temporary.path().join(relative)).with_context(|| self.cannot_write(relative))
    }

    /// Returns the file, for its permissions to be set.
    pub fn file(&self, relative: &Path, bytes: &[u8]) -> Result<File> {
        let path = self.temporary.path().join(relative);
        let _guard = uninterrupted();
        let written = fs::create_dir_all(parent(&path)).and_then(|()| File::create_new(&path));
        written
            .and_then(|mut file| file.write_all(bytes).map(|()| file))
            .with_context(|| self.cannot_write(relative))
    }

    /// Other files in an existing output folder, such as saved games, stay.
    pub fn commit(self) -> Result<()> {
        let root = self.temporary.path();
        let mut moves = Vec::new();
        let mut entries = WalkDir::new(root).into_iter();
        while let Some(entry) = entries.next().transpose()? {
            let is_folder = entry.file_type().is_dir();
            let target = match entry.depth() {
                0 => self.output.clone(),
                _ => self.output.join(entry.path().strip_prefix(root)?),
            };
            self.guard.check_apart(&target)?;
            if entry.depth() > 0 {
                check_no_links(&self.output, &target)?;
            }
            if target.exists() && target.is_dir() != is_folder {
                bail!("{} is in the way: remove it, or choose another output", target.display());
            }
            if !target.is_dir() {
                moves.push((entry.into_path(), target));
                if is_folder {
                    entries.skip_current_dir();
                }
            }
        }
        let _guard = uninterrupted();
        for (staged, target) in moves {
            fs::rename(staged, &target).with_context(|| format!("cannot write {}", target.display()))?;
        }
        Ok(())
    }
}
