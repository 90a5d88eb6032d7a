//! Makes the many renames that rewrite an extract folder count as one.
//!
//! While they last, the folder has a journal, and no build takes it. If the job is killed, the next one that
//! rewrites the folder finishes its renames first.

use super::output::{Pending, check_no_links, parent};
use super::temporary::{is_temporary, remove};
use crate::game::{UNFINISHED, is_inside};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// Its paths start at the extract folder.
#[derive(Serialize, Deserialize)]
pub struct Journal {
    /// The folder of the new files that are not in their places yet.
    pub staged: PathBuf,
    /// The files that must leave, and that nothing replaces.
    pub retired: Vec<PathBuf>,
}

impl Journal {
    pub fn begin(&self, folder: &Path) -> Result<()> {
        Pending::in_place_of(&folder.join(UNFINISHED), &serde_json::to_vec(self)?)?.commit()
    }

    pub fn end(folder: &Path) {
        remove(&folder.join(UNFINISHED));
    }
}

/// A folder for a user's files that is not there yet.
pub fn new_aside_folder(folder: &Path) -> PathBuf {
    let mut paths = (1..).map(|number| folder.join(format!("set-aside-{number}")));
    paths.find(|path| path.symlink_metadata().is_err()).expect("one is free")
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(parent(to))
        .and_then(|()| fs::rename(from, to))
        .with_context(|| format!("cannot write {}", to.display()))
}

/// The user may have worked on since, so every file that gives way is kept.
pub fn finish_stopped_job(folder: &Path) -> Result<()> {
    let Ok(text) = fs::read(folder.join(UNFINISHED)) else { return Ok(()) };
    let Journal { staged, retired } =
        serde_json::from_slice(&text).with_context(|| format!("cannot read {UNFINISHED}"))?;
    ensure!(
        is_temporary(staged.as_os_str()) && retired.iter().chain([&staged]).all(|path| is_inside(path)),
        "{UNFINISHED} is damaged"
    );
    let aside = new_aside_folder(folder);
    let give_way = |path: &Path| {
        let target = folder.join(path);
        check_no_links(folder, &target)?;
        if target.symlink_metadata().is_ok() { rename(&target, &aside.join(path)) } else { Ok(()) }
    };
    retired.iter().try_for_each(|path| give_way(path))?;
    let staged = folder.join(staged);
    let files: Vec<_> = WalkDir::new(&staged)
        .follow_root_links(false)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .collect();
    for entry in files {
        let path = entry.path().strip_prefix(&staged)?;
        if fs::read(folder.join(path)).ok() != Some(fs::read(entry.path())?) {
            give_way(path)?;
            rename(entry.path(), &folder.join(path))?;
        }
    }
    Journal::end(folder);
    remove(&staged);
    Ok(())
}
