//! The jobs that only look at games and extract folders.

use super::jobs::open_folder;
use super::store::Store;
use crate::game::front::diff::{self, Difference};
use crate::game::front::grep::{self, Hit, Query};
use crate::game::front::status::{self, Status};
use crate::game::{BuildOptions, Project, ReadOptions};
use anyhow::{Context, Result};
use std::path::Path;

/// Unless it `packs`, it only lists. `source` is the unchanged game, if the folder has only the edits.
pub fn status(folder: &Path, source: Option<&Path>, packs: bool, options: &BuildOptions) -> Result<Status> {
    let (name, original) = (folder.display().to_string(), source.map(Store::open));
    let files = open_folder(folder).context(name.clone())?;
    let project = Project::open(&*files).context(name)?;
    Ok(status::status(
        &project,
        &BuildOptions { original: original.as_ref().map(Store::game), ..options.clone() },
        packs,
    )?)
}

fn open(path: &Path) -> Result<Store> {
    let found = if super::input::is_dash(path) { Ok(()) } else { path.metadata().map(drop) };
    found.map(|()| Store::open(path)).with_context(|| format!("{}: cannot open it", path.display()))
}

pub fn diff(old: &Path, new: &Path, options: &ReadOptions) -> Result<Vec<Difference>> {
    Ok(diff::diff([open(old)?.game(), open(new)?.game()], options)?)
}

pub fn grep(query: &Query, game: &Path, options: &ReadOptions) -> Result<Vec<Hit>> {
    Ok(grep::grep(query, open(game)?.game(), options)?)
}
