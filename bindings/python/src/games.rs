//! The jobs that take paths. Each returns JSON.

use crate::{classified, failure, interruptible, named, reading};
use pyo3::prelude::*;
use rnc::disk::jobs::{self, Outputs};
use rnc::disk::looking;
use rnc::disk::rewriting::{self, Extras};
use rnc::game::front::grep::Query;
use rnc::game::front::json;
use rnc::game::{self, BuildOptions, ReadOptions};
use rnc::{Format, Watcher};
use std::path::PathBuf;

pub fn on_disk(error: anyhow::Error) -> PyErr {
    error
        .downcast_ref::<game::Error>()
        .map_or_else(|| failure(&error), |cause| classified(cause, format!("{error:#}")))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Reading {
    key: i64,
    by_name: bool,
    convert: bool,
    flat: bool,
    format: Option<String>,
    signature: Option<String>,
    ignore_crc: bool,
}

impl Reading {
    pub fn options<'a>(&self, watcher: Watcher<'a>) -> PyResult<ReadOptions<'a>> {
        let signed =
            |text| Format::with_signature(text).ok_or_else(|| failure("a signature has three characters"));
        let format = named(self.format.as_deref().filter(|&name| name != "stored"))?;
        let format = self.signature.as_deref().map(signed).transpose()?.or(format);
        let unpack = reading(self.key)?.ignore_crc(self.ignore_crc);
        let mut options = ReadOptions::default();
        options.unpack = format.map_or(unpack.clone(), |format| unpack.format(format));
        options.by_name = self.by_name;
        options.flat = self.flat;
        options.watcher = Some(watcher);
        options.convert = self.convert;
        Ok(options)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Building {
    /// The keys of `rnc.toml`, as JSON.
    settings: String,
    repack: bool,
    nearest: bool,
    new_palette: bool,
}

impl Building {
    pub fn options<'a>(&self, watcher: Watcher<'a>) -> PyResult<BuildOptions<'a>> {
        let mut options = BuildOptions::default();
        options.given = json::read(&self.settings).map_err(failure)?;
        options.repack = self.repack;
        options.nearest = self.nearest;
        options.new_palette = self.new_palette;
        options.watcher = Some(watcher);
        Ok(options)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Writing {
    output: Option<PathBuf>,
    patch: Option<PathBuf>,
    #[pyo3(item("mod"))]
    mod_zip: Option<PathBuf>,
    dry_run: bool,
    force: bool,
}

impl Writing {
    pub fn outputs(&self) -> PyResult<Outputs<'_>> {
        if self.output.is_none() && self.patch.is_none() && self.mod_zip.is_none() && !self.dry_run {
            return Err(failure("name an output, a patch or a mod, or ask for a dry run"));
        }
        Ok(Outputs {
            game: self.output.as_deref(),
            patch: self.patch.as_deref(),
            mod_zip: self.mod_zip.as_deref(),
            is_dry_run: self.dry_run,
            is_forced: self.force,
        })
    }
}

#[pyfunction]
pub fn extract(
    py: Python,
    source: PathBuf,
    output: PathBuf,
    with_mod: Option<PathBuf>,
    screenshots: Vec<PathBuf>,
    force: bool,
    how: Reading,
) -> PyResult<String> {
    interruptible(py, |watcher| {
        let extras = Extras { with_mod: with_mod.as_deref(), screenshots: &screenshots };
        let done =
            rewriting::extract(&source, &output, extras, force, &how.options(watcher)?).map_err(on_disk)?;
        Ok(json::report(&done.outcome).to_string())
    })
}

#[pyfunction]
pub fn build(
    py: Python,
    folder: PathBuf,
    source: Option<PathBuf>,
    to: Writing,
    how: Building,
) -> PyResult<String> {
    interruptible(py, |watcher| {
        let done = jobs::build(&folder, source.as_deref(), to.outputs()?, &how.options(watcher)?)
            .map_err(on_disk)?;
        Ok(json::report(&done.report).to_string())
    })
}

#[pyfunction]
pub fn apply(
    py: Python,
    mods: Vec<PathBuf>,
    prefer: Vec<PathBuf>,
    game: PathBuf,
    to: Writing,
    how: Building,
) -> PyResult<String> {
    interruptible(py, |watcher| {
        let done =
            jobs::apply(&mods, &prefer, &game, to.outputs()?, &how.options(watcher)?).map_err(on_disk)?;
        Ok(json::report(&done.report).to_string())
    })
}

#[pyfunction]
pub fn status(py: Python, folder: PathBuf, source: Option<PathBuf>, how: Building) -> PyResult<String> {
    interruptible(py, |watcher| {
        Ok(json::text(
            &looking::status(&folder, source.as_deref(), true, &how.options(watcher)?)
                .map_err(on_disk)?
                .lines,
        ))
    })
}

#[pyfunction]
pub fn diff(py: Python, old: PathBuf, new: PathBuf, how: Reading) -> PyResult<String> {
    interruptible(py, |watcher| {
        Ok(json::text(&looking::diff(&old, Some(&new), &how.options(watcher)?).map_err(on_disk)?))
    })
}

#[pyfunction]
pub fn grep(
    py: Python,
    wanted: (String, bool, bool, Option<String>),
    game: PathBuf,
    how: Reading,
) -> PyResult<String> {
    let (text, is_hex, ignores_case, code_page) = wanted;
    let query = Query { text: &text, is_hex, ignores_case, code_page: code_page.as_deref(), table: None };
    interruptible(py, |watcher| {
        Ok(json::text(&looking::grep(&query, &game, &how.options(watcher)?).map_err(on_disk)?))
    })
}
