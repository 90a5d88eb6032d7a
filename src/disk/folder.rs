//! An extract folder on the disk, and the game that goes with it.

use super::input::Input;
use super::store::Store;
use crate::game::{BuildOptions, Memory, Project, Source};
use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};

pub struct ExtractFolder<'a> {
    pub path: &'a Path,
    files: Box<dyn Source>,
    /// The unchanged game, if the user has named it.
    pub source: Option<Store>,
}

impl<'a> ExtractFolder<'a> {
    /// A folder, or a zip of one.
    pub fn open(path: &'a Path, source: Option<&Path>) -> Result<Self> {
        let files = files_of(path).with_context(|| path.display().to_string())?;
        Ok(Self { path, files, source: source.map(Store::open) })
    }

    pub fn is_at(path: &Path) -> bool {
        path.join(Project::MANIFEST).is_file()
    }

    pub fn project(&self) -> Result<Project<'_>> {
        Project::open(&*self.files).with_context(|| self.path.display().to_string())
    }

    /// Where its game was.
    pub fn locations(&self, project: &Project) -> Vec<PathBuf> {
        project.locations().into_iter().map(|path| self.path.join(path)).collect()
    }

    /// The folder that it was extracted from, which has the only unedited copy of a plain file.
    pub fn game_folder(&self, project: &Project) -> Option<Store> {
        let location = self.locations(project).into_iter().next()?;
        (project.is_folder() && location.is_dir()).then(|| Store::open(&location))
    }

    /// `options`, with the places of the unedited files.
    pub fn options<'b>(
        &'b self,
        game_folder: Option<&'b Store>,
        options: &BuildOptions<'b>,
    ) -> BuildOptions<'b> {
        BuildOptions {
            original: self.source.as_ref().map(Store::game),
            patch_base: game_folder.map(|store| store as &dyn Source),
            ..options.clone()
        }
    }
}

fn files_of(path: &Path) -> Result<Box<dyn Source>> {
    if path.is_dir() {
        return Ok(Box::new(Store::indexed(path)));
    }
    let zip = Input::named(path).read_image().context("cannot read the manifest")?;
    if !zip.starts_with(b"PK") {
        bail!("cannot read the manifest: name a folder that `rnc extract` wrote, or a zip of one");
    }
    Ok(Box::new(Memory::from_zip(&zip)?))
}
