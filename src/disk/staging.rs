//! Writes a folder of files out of sight, and moves them into place only when all are there.

use super::index::{Index, Stamp};
use super::input::is_dash;
use super::journal::{Journal, new_aside_folder};
use super::output::{Guard, check_no_links, parent};
use super::permissions::{allow_replacing, make_executable};
use super::temporary::{Temporary, clear_beside, is_temporary, remove, uninterrupted};
use super::{Exists, usage};
use crate::game::front::rewrite::Superseded;
use crate::game::{CACHE, Destination, Project, UNFINISHED, lock};
use anyhow::{Context, Result, bail};
use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use walkdir::WalkDir;

pub struct Staging<'a> {
    output: PathBuf,
    guard: &'a Guard,
    temporary: Temporary,
    /// Each file whose hash a manifest has, as it was while nobody else could see it.
    hashed: Mutex<Vec<(PathBuf, Stamp, [u8; 32])>>,
}

/// The folder that a user's files were put into, and how many those are.
pub struct SetAside {
    pub folder: PathBuf,
    pub files: usize,
}

/// One change to the output.
struct Move {
    /// What takes the place. With none, what is there only leaves.
    staged: Option<PathBuf>,
    target: PathBuf,
    /// Where what is there now goes.
    old: Option<PathBuf>,
}

impl Move {
    /// The old file gets its second name first, so that one rename replaces it and no moment is without it.
    fn make(&self) -> io::Result<()> {
        if let Some(old) = &self.old {
            fs::create_dir_all(parent(old))?;
            fs::hard_link(&self.target, old).or_else(|_| fs::copy(&self.target, old).map(drop))?;
            allow_replacing(&self.target);
        }
        fs::create_dir_all(parent(&self.target))?;
        self.staged
            .as_ref()
            .map_or_else(|| fs::remove_file(&self.target), |staged| fs::rename(staged, &self.target))
    }

    fn undo(&self) -> io::Result<()> {
        match (&self.old, &self.staged) {
            (Some(old), _) => fs::rename(old, &self.target),
            (None, Some(staged)) => fs::rename(&self.target, staged),
            (None, None) => Ok(()),
        }
    }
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
        // A job that was killed left these. With a journal, they are still needed.
        if !output.join(UNFINISHED).exists() {
            left.iter().for_each(|entry| remove(&entry.path()));
        }
        Ok(())
    }

    pub fn new(output: &Path, guard: &'a Guard) -> Result<Self> {
        Self::check(output, guard)?;
        clear_beside(output);
        // Both are on the output's own file system, where a rename cannot run out of room half way.
        let beside = if output.is_dir() { output } else { parent(output) };
        let temporary = fs::create_dir_all(beside).and_then(|()| Temporary::folder(beside, output));
        let temporary = temporary.with_context(|| format!("cannot write {}", output.display()))?;
        Ok(Self { output: output.into(), guard, temporary, hashed: Mutex::default() })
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
        let moves = self.moves()?;
        self.make_all(moves)
    }

    /// The same for an extract folder. A file that would be lost goes to a new folder in it.
    pub fn commit_over(self, superseded: &Superseded) -> Result<Option<SetAside>> {
        self.write_index();
        let is_left = |path: &&PathBuf| {
            let target = self.output.join(path);
            !self.temporary.path().join(path).exists()
                && target.is_file()
                && check_no_links(&self.output, &target).is_ok()
        };
        let retired: Vec<_> = superseded.retired.iter().filter(is_left).cloned().collect();
        let mut moves: Vec<_> = retired
            .iter()
            .map(|path| Move { staged: None, target: self.output.join(path), old: None })
            .collect();
        moves.extend(self.moves()?);

        let mut aside = SetAside { folder: new_aside_folder(&self.output), files: 0 };
        for step in moves.iter_mut().filter(|step| step.target.symlink_metadata().is_ok()) {
            let path = step.target.strip_prefix(&self.output)?;
            let is_replaced_alike =
                || step.staged.as_ref().is_some_and(|staged| loses_nothing(path, &step.target, staged));
            if !superseded.expendable.contains(path) && !path.starts_with(CACHE) && !is_replaced_alike() {
                step.old = Some(aside.folder.join(path));
                aside.files += 1;
            }
        }
        if self.output.is_dir() {
            let staged = self.temporary.path().file_name().unwrap_or_default().into();
            Journal { staged, retired }.begin(&self.output)?;
        }
        self.make_all(moves)?;
        Ok((aside.files > 0).then_some(aside))
    }

    /// A new extract folder starts with an index, so that its first build is as quick as the next. In an old one,
    /// each file is renamed, which changes its stamp.
    fn write_index(&self) {
        if self.output.join(Project::MANIFEST).exists() {
            return;
        }
        let index = Index::open(self.temporary.path());
        lock(&self.hashed).iter().for_each(|(path, stamp, hash)| index.add(path, *stamp, hash));
        _ = index.save();
    }

    /// Makes all the moves or none.
    fn make_all(self, mut moves: Vec<Move>) -> Result<()> {
        let replaced = Temporary::folder(parent(self.temporary.path()), &self.output);
        let replaced = replaced.with_context(|| format!("cannot write {}", self.output.display()))?;
        for (number, step) in
            moves.iter_mut().enumerate().filter(|(_, step)| step.target.symlink_metadata().is_ok())
        {
            step.old.get_or_insert(replaced.path().join(number.to_string()));
        }
        let _guard = uninterrupted();
        let failure = moves.iter().enumerate().find_map(|(done, step)| Some((done, step.make().err()?)));
        let Some((done, error)) = failure else {
            Journal::end(&self.output);
            return Ok(());
        };
        let mut message = format!("cannot write {}", moves[done].target.display());
        if moves[..done].iter().rev().try_for_each(Move::undo).is_ok() {
            Journal::end(&self.output);
        } else {
            message +=
                &format!(", or put back the files before it, which are in {}", replaced.path().display());
            replaced.keep();
        }
        Err(error).context(message)
    }

    /// Each staged file or new folder, and where it goes.
    fn moves(&self) -> Result<Vec<Move>> {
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
                moves.push(Move { staged: Some(entry.into_path()), target, old: None });
                if is_folder {
                    entries.skip_current_dir();
                }
            }
        }
        Ok(moves)
    }
}

/// No user edits what a manifest says of conversions.
fn loses_nothing(path: &Path, old: &Path, new: &Path) -> bool {
    let (Ok(old), Ok(new)) = (fs::read(old), fs::read(new)) else { return false };
    let files =
        |manifest| Some(serde_json::from_slice::<serde_json::Value>(manifest).ok()?.get_mut("files")?.take());
    old == new || path == Path::new(Project::MANIFEST) && files(&old) == files(&new)
}

impl Destination for Staging<'_> {
    fn write(&self, path: &Path, bytes: Cow<[u8]>, is_executable: bool) -> io::Result<()> {
        self.file(path, &bytes, is_executable)
    }

    fn write_hashed(&self, path: &Path, bytes: &[u8], hash: &[u8; 32]) -> io::Result<()> {
        self.file(path, bytes, false)?;
        let stamp = Stamp::of(&self.temporary.path().join(path).metadata()?)?;
        lock(&self.hashed).push((path.into(), stamp, *hash));
        Ok(())
    }

    fn folder(&self, path: &Path) -> io::Result<()> {
        self.stage(path, |path| fs::create_dir_all(path))
    }
}

#[test]
fn a_move_that_fails_undoes_those_before_it() {
    let output = tempfile::tempdir().unwrap();
    let [first, second] = ["a", "b"].map(|name| output.path().join(name));
    fs::write(&first, "old").unwrap();
    let guard = Guard::new(true, []);
    let staging = Staging::new(output.path(), &guard).unwrap();
    staging.file("a".as_ref(), b"new", false).unwrap();
    let mut moves = staging.moves().unwrap();
    moves.push(Move { staged: Some(output.path().join("lost")), target: second.clone(), old: None });
    assert!(staging.make_all(moves).is_err());
    assert_eq!(fs::read(first).unwrap(), b"old");
    assert_eq!(output.path().read_dir().unwrap().count(), 1);
}
