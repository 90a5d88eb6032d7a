//! Converts one file on a disk, either way.

use super::input::read;
use super::jobs::{Done, Written};
use super::outlet::write_files;
use super::output::{Guard, parent};
use super::staging::Staging;
use crate::assets::letters::is_table;
use crate::assets::{Files, Rgb, kinds::palette};
use crate::game::front::Single;
use crate::game::{BuildOptions, Memory};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

/// A neighbour up to this size may be a palette.
const SMALL: u64 = 1024;

/// A game's file, and those that go with it.
#[derive(Default)]
pub struct Original {
    files: Memory,
    name: String,
    neighbours: Vec<String>,
    settings: Vec<(String, String)>,
    colours: Option<Vec<Rgb>>,
    /// The files that the user has named.
    named: Vec<PathBuf>,
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .collect()
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

impl Original {
    /// The settings that name a palette, an index or a `.tbl` file are paths.
    pub fn open(path: &Path, settings: Vec<(String, String)>) -> Result<Self> {
        let mut own = Self { name: name_of(path), ..Self::default() };
        for other in files_in(parent(path)) {
            let is_namesake =
                other.file_stem().zip(path.file_stem()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
            let may_help = is_namesake && has_extension(&other, "tab")
                || other.metadata().is_ok_and(|own| own.len() <= SMALL);
            if may_help && let Ok(bytes) = read(&other) {
                own.files.insert(name_of(&other), bytes);
            }
            own.neighbours.push(name_of(&other));
        }
        for (key, mut value) in settings {
            let is_path = match key.as_str() {
                "palette" | "index" | "tiles" | "attributes" => {
                    !value.is_empty() && !value.starts_with(['[', '{'])
                }
                "code-page" => is_table(&value),
                _ => false,
            };
            if is_path {
                own.add(value.as_ref())?;
                value = name_of(value.as_ref());
            }
            own.settings.push((key, value));
        }
        own.add(path)?;
        Ok(own)
    }

    fn add(&mut self, path: &Path) -> Result<()> {
        let bytes = read(path)?;
        if has_extension(path, "gpl") {
            self.colours = Some(palette::from_gimp(&bytes).with_context(|| path.display().to_string())?);
        }
        self.files.insert(name_of(path), bytes);
        self.named.push(path.into());
        Ok(())
    }

    fn single(&self) -> Single<'_> {
        Single {
            files: &self.files,
            name: &self.name,
            neighbours: &self.neighbours,
            settings: &self.settings,
            colours: self.colours.as_deref(),
        }
    }

    fn guard(&self, is_forced: bool) -> Guard {
        Guard::new(is_forced, self.named.iter().map(PathBuf::as_path))
    }

    /// Writes its picture, sound, text or palette, or a folder of its sprites. It also returns how it was read.
    pub fn export(&self, output: &Path, is_forced: bool) -> Result<(Vec<Written>, String)> {
        let (mut files, form) = self.single().export().context(self.name.clone())?;
        let guard = self.guard(is_forced);
        if let Some(first) =
            files.keys().min_by_key(|suffix| suffix.len()).filter(|suffix| !suffix.starts_with('/'))
        {
            let suffix = first.clone();
            let is_named_well = output.extension().is_none() || has_extension(output, &suffix[1..]);
            ensure!(
                is_named_well,
                "{} was read with {form}, so the output's name must end in {suffix}",
                self.name
            );
            let bytes = files.remove(&suffix).unwrap_or_default();
            return Ok((write_files(&[(output.into(), bytes)], &guard)?, form));
        }
        ensure!(!has_extension(output, "png"), "{} is a bank of sprites: name a folder for them", self.name);
        let staging = Staging::new(output, &guard)?;
        files.iter().try_for_each(|(suffix, bytes)| staging.file(suffix[1..].as_ref(), bytes, false))?;
        staging.commit()?;
        Ok((vec![Written::Folder { path: output.into(), files: files.len() }], form))
    }

    /// Writes it with an edit. An index or a palette that changes takes the output's name with its own extension.
    pub fn import(
        &self,
        edit: &Path,
        output: &Path,
        is_forced: bool,
        options: &BuildOptions,
    ) -> Result<Done> {
        let mut edited = Files::new();
        if edit.is_dir() {
            for sprite in files_in(edit).into_iter().filter(|path| has_extension(path, "png")) {
                edited.insert(format!("/{}", name_of(&sprite)), read(&sprite)?);
            }
        } else {
            edited.insert(String::new(), read(edit)?);
        }
        let (mut files, report) = self.single().import(edited, options).context(self.name.clone())?;
        for (nth, (path, _)) in files.iter_mut().enumerate() {
            *path = if nth == 0 {
                output.into()
            } else {
                output.with_extension(path.extension().unwrap_or_default())
            };
        }
        Ok(Done { report, written: write_files(&files, &self.guard(is_forced).with([edit.into()]))? })
    }
}
