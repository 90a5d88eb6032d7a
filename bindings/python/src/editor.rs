//! A game as an object. The Python half gives it its methods' names and types.

use crate::games::{Building, Reading, Writing, on_disk};
use crate::{failure, interruptible, typed};
use pyo3::prelude::*;
use rnc::disk::jobs;
use rnc::game::front::json;
use rnc::game::{self, Memory};
use std::collections::BTreeMap;
use std::path::PathBuf;

type Files = BTreeMap<String, Vec<u8>>;

/// The name of a game that was given as bytes.
const UNNAMED: &str = "game";

#[derive(FromPyObject)]
pub enum Origin<'py> {
    Bytes(Bound<'py, pyo3::types::PyBytes>),
    Path(PathBuf),
}

#[pyclass(module = "rnc_propack._native")]
pub struct Editor {
    game: rnc::Game,
    /// The files that it was read from, which no output may replace.
    inputs: Vec<PathBuf>,
}

#[pymethods]
impl Editor {
    #[new]
    fn new(py: Python, origin: Origin, rules: Option<&str>, how: Reading) -> PyResult<Self> {
        let files = Memory::new();
        let path = match origin {
            Origin::Path(path) => Some(path),
            Origin::Bytes(bytes) => {
                files.insert(UNNAMED, bytes.as_bytes());
                None
            }
        };
        interruptible(py, |watcher| {
            let mut options = how.options(watcher)?;
            options.decisions = rules;
            let image = game::Game::Image(&files, UNNAMED.as_ref());
            let (game, inputs) = match &path {
                Some(path) => jobs::open(path, &options).map_err(on_disk)?,
                None => (rnc::Game::open(image, &options).map_err(typed)?, Vec::new()),
            };
            Ok(Self { game, inputs })
        })
    }

    fn assets(&self) -> String {
        json::text(&self.game.assets())
    }

    fn asset(&self, name: &str) -> PyResult<String> {
        Ok(json::text(&self.game.asset(name).map_err(typed)?))
    }

    fn add_rules(&mut self, py: Python, text: &str) -> PyResult<()> {
        interruptible(py, |_| self.game.add_rules(text).map_err(typed))
    }

    fn add_mod(&mut self, py: Python, zip: &[u8]) -> PyResult<()> {
        interruptible(py, |_| self.game.add_mod(zip).map_err(typed))
    }

    fn read(&self, py: Python, name: &str) -> PyResult<Vec<u8>> {
        interruptible(py, |_| self.game.read(name).map_err(typed))
    }

    fn write(&mut self, py: Python, name: &str, data: &[u8]) -> PyResult<()> {
        interruptible(py, |_| self.game.write(name, data).map_err(typed))
    }

    fn export(&self, py: Python, name: &str) -> PyResult<Files> {
        interruptible(py, |_| self.game.export(name).map_err(typed))
    }

    fn take(&mut self, py: Python, name: &str, files: Files, how: Building) -> PyResult<String> {
        interruptible(py, |watcher| {
            let report = self.game.import(name, files, &how.options(watcher)?).map_err(typed)?;
            Ok(json::report(&report).to_string())
        })
    }

    fn revert(&mut self, py: Python, name: &str) -> PyResult<()> {
        interruptible(py, |_| self.game.revert(name).map_err(typed))
    }

    fn space(&self, py: Python, name: &str, how: Building) -> PyResult<String> {
        interruptible(py, |watcher| {
            Ok(json::text(&self.game.space(name, &how.options(watcher)?).map_err(typed)?))
        })
    }

    fn save(&self, py: Python, to: Writing, how: Building) -> PyResult<String> {
        interruptible(py, |watcher| {
            let done = jobs::save(&self.game, &self.inputs, to.outputs()?, &how.options(watcher)?)
                .map_err(on_disk)?;
            Ok(json::report(&done.report).to_string())
        })
    }

    fn files(&self, py: Python, how: Building) -> PyResult<Files> {
        interruptible(py, |watcher| {
            let built = Memory::new();
            self.game.build(&built, &how.options(watcher)?).map_err(typed)?;
            let named = |(path, bytes): (PathBuf, _)| {
                let name = path.to_str().ok_or_else(|| failure("a file's name is not Unicode"))?;
                Ok((name.replace(std::path::MAIN_SEPARATOR, "/"), bytes))
            };
            built.into_files().into_iter().map(named).collect()
        })
    }

    fn to_mod(&self, py: Python, how: Building) -> PyResult<Vec<u8>> {
        interruptible(py, |watcher| self.game.to_mod(&how.options(watcher)?).map_err(typed))
    }
}
