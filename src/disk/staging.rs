//! Writes a folder of files out of sight, and moves them into place only when all are there.

use super::input::is_dash;
use super::output::{Guard, check_no_links, parent};
use super::permissions::make_executable;
use super::temporary::{Temporary, is_temporary, remove, uninterrupted};
use super::{Exists, usage};
use crate::game::{DECISIONS, Destination, Project};
use anyhow::{Context, Result, bail};
use std::borrow::Cow;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub struct Staging<'a> {
    output: PathBuf,
    guard: &'a Guard,
    temporary: Temporary,
}

impl<'a> Staging<'a> {
    fn check(output: &Path, guard: &Guard) -> Result<()> {
        if is_dash(output) {
            return usage("a folder cannot go to stdout: name one with -o");
        }
        guard.check_apart(output)?;
        if output.exists() && !output.is_dir() {
            bail!("{} is a file, and a folder is needed here", output.display());
        }
        let (left, others): (Vec<_>, Vec<_>) =
            output.read_dir().into_iter().flatten().flatten().partition(|it| is_temporary(&it.file_name()));
        if !guard.is_forced() && !others.is_empty() {
            bail!(Exists(output.into()));
        }
        // A job that was killed left these.
        left.iter().for_each(|entry| remove(&entry.path()));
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

    fn stage(&self, relative: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let _guard = uninterrupted();
        let made = make(&self.temporary.path().join(relative));
        made.map_err(|error| {
            io::Error::other(format!("cannot write {}: {error}", self.output.join(relative).display()))
        })
    }

    pub fn file(&self, relative: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
        self.stage(relative, |path| {
            let mut file = File::create_new(path)
                .or_else(|_| fs::create_dir_all(parent(path)).and_then(|()| File::create_new(path)))?;
            file.write_all(bytes)?;
            if is_executable { make_executable(&file) } else { Ok(()) }
        })
    }

    /// Other files in an existing output folder, such as saved games, stay.
    pub fn commit(self) -> Result<()> {
        self.move_in(|_, _| None).map(drop)
    }

    /// Like [`Self::commit`], but a file that would be lost goes to a new folder. Returns how many did, and that folder.
    /// Nothing is lost with those in `made`, which go even if nothing replaces them.
    pub fn commit_setting_aside(self, made: &HashSet<PathBuf>) -> Result<Option<(usize, PathBuf)>> {
        let output = self.output.clone();
        let folder = (1..)
            .map(|number| output.join(format!("set-aside-{number}")))
            .find(|it| it.symlink_metadata().is_err())
            .expect("one is free");
        let stale: Vec<_> = made
            .iter()
            .filter(|it| !self.temporary.path().join(it).exists())
            .map(|it| output.join(it))
            .collect();
        let files = self.move_in(|staged, target| {
            let relative = target.strip_prefix(&output).ok().filter(|it| !made.contains(*it))?;
            let is_same = fs::read(staged)
                .is_ok_and(|new| fs::read(target).is_ok_and(|old| loses_nothing(relative, &old, &new)));
            (!is_same).then(|| folder.join(relative))
        })?;
        stale.iter().filter(|it| check_no_links(&output, it).is_ok()).for_each(|it| remove(it));
        Ok((files > 0).then_some((files, folder)))
    }

    /// Moves all files or none. `aside` says where a file that is replaced must be kept. Returns how many were.
    fn move_in(self, aside: impl Fn(&Path, &Path) -> Option<PathBuf>) -> Result<usize> {
        let moves = self.moves()?;
        let replaced = Temporary::folder(parent(self.temporary.path()))
            .with_context(|| format!("cannot write {}", self.output.display()))?;
        // Each old file gets a second name first, so that one rename replaces it and no moment is without it.
        let (mut steps, mut kept) = (Vec::new(), 0);
        for (number, (staged, target)) in moves.into_iter().enumerate() {
            let second_name = || {
                aside(&staged, &target)
                    .inspect(|_| kept += 1)
                    .unwrap_or_else(|| replaced.path().join(number.to_string()))
            };
            let old = target.symlink_metadata().is_ok().then(second_name);
            steps.push((staged, target, old));
        }
        let keep = |target: &Path, old: &Path| {
            fs::create_dir_all(parent(old))
                .and_then(|()| fs::hard_link(target, old))
                .or_else(|_| fs::copy(target, old).map(drop))
        };
        let _guard = uninterrupted();
        for (done, (staged, target, old)) in steps.iter().enumerate() {
            let moved = old
                .iter()
                .try_for_each(|old| keep(target, old))
                .and_then(|()| fs::create_dir_all(parent(target)));
            let Err(error) = moved.and_then(|()| fs::rename(staged, target)) else { continue };
            let mut message = format!("cannot write {}", target.display());
            let undo = |(staged, target, old): &(PathBuf, PathBuf, Option<PathBuf>)| {
                old.as_ref().map_or_else(|| fs::rename(target, staged), |old| fs::rename(old, target))
            };
            if steps[..done].iter().rev().try_for_each(undo).is_err() {
                message +=
                    &format!(", or put back the files before it, which are in {}", replaced.path().display());
                replaced.keep();
            }
            return Err(error).context(message);
        }
        Ok(kept)
    }

    /// Each staged file or new folder, and where it goes.
    fn moves(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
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
        Ok(moves)
    }
}

/// Guesses are only added to the decisions, and no user edits what the manifest says of conversions.
fn loses_nothing(path: &Path, old: &[u8], new: &[u8]) -> bool {
    let facts = |bytes| {
        serde_json::from_slice::<serde_json::Value>(bytes)
            .ok()
            .map(|mut it| it.get_mut("files").map(serde_json::Value::take))
    };
    old == new
        || path == Path::new(DECISIONS) && new.starts_with(old)
        || path == Path::new(Project::MANIFEST) && facts(old) == facts(new)
}

impl Destination for Staging<'_> {
    fn write(&self, path: &Path, bytes: Cow<[u8]>, is_executable: bool) -> io::Result<()> {
        self.file(path, &bytes, is_executable)
    }

    fn folder(&self, path: &Path) -> io::Result<()> {
        self.stage(path, |path| fs::create_dir_all(path))
    }
}
