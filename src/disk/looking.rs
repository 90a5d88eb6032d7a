//! The jobs that only look at games and extract folders.

use super::folder::ExtractFolder;
use super::input::is_dash;
use super::store::Store;
use super::usage;
use crate::assets::letters::is_table;
use crate::game::front::Subject;
use crate::game::front::diff::{self, Difference};
use crate::game::front::grep::{self, Hit, Query};
use crate::game::front::status::{self, Status};
use crate::game::{BuildOptions, ReadOptions, Source};
use anyhow::{Context, Result};
use std::path::Path;

/// Unless it `packs`, it only lists. `source` is the unchanged game, if the folder has only the edits.
pub fn status(folder: &Path, source: Option<&Path>, packs: bool, options: &BuildOptions) -> Result<Status> {
    let folder = ExtractFolder::open(folder, source)?;
    let project = folder.project()?;
    let game_folder = folder.game_folder(&project);
    Ok(status::status(&project, &folder.options(game_folder.as_ref(), options), packs)?)
}

/// Shows `work` the game or the extract folder at `path`.
fn with_subject<T>(path: &Path, work: impl FnOnce(Subject) -> Result<T>) -> Result<T> {
    if ExtractFolder::is_at(path) {
        let folder = ExtractFolder::open(path, None)?;
        let project = folder.project()?;
        let game_folder = folder.game_folder(&project);
        return work(Subject::Folder(&project, game_folder.as_ref().map(|store| store as &dyn Source)));
    }
    if !is_dash(path) {
        path.metadata().with_context(|| format!("{}: cannot open it", path.display()))?;
    }
    work(Subject::Game(Store::open(path).game()))
}

/// With no `new`, `old` is an extract folder, and its edits are listed.
pub fn diff(old: &Path, new: Option<&Path>, options: &ReadOptions) -> Result<Vec<Difference>> {
    match new {
        Some(new) => {
            with_subject(old, |old| with_subject(new, |new| Ok(diff::diff(Some(old), new, options)?)))
        }
        None if ExtractFolder::is_at(old) => {
            with_subject(old, |folder| Ok(diff::diff(None, folder, options)?))
        }
        None => usage("name two games, or one extract folder"),
    }
}

/// The query's code page may be the path of a `.tbl` file.
pub fn grep(query: &Query, game: &Path, options: &ReadOptions) -> Result<Vec<Hit>> {
    let read = |path: &str| std::fs::read_to_string(path).with_context(|| format!("cannot read {path}"));
    let table = query.code_page.filter(|name| is_table(name)).map(read).transpose()?;
    with_subject(game, |subject| {
        Ok(grep::grep(&Query { table: table.as_deref(), ..*query }, subject, options)?)
    })
}
