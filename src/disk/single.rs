//! Converts one file on a disk, either way.

use super::jobs::{Done, Written, read};
use super::output::{Guard, Pending, parent};
use super::staging::Staging;
use crate::game::front::Single;
use crate::game::{BuildOptions, Memory};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

/// A neighbour up to this size may be a palette.
const SMALL: u64 = 1024;

/// A game's file, and those that go with it.
pub struct Original {
    files: Memory,
    name: String,
    neighbours: Vec<String>,
    settings: Vec<(String, String)>,
    read: Vec<PathBuf>,
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

impl Original {
    /// The settings `palette` and `index` are paths.
    pub fn open(path: &Path, mut settings: Vec<(String, String)>) -> Result<Self> {
        let beside: Vec<_> = parent(path)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| it.path())
            .filter(|it| it.is_file())
            .collect();
        let is_namesake = |other: &Path| {
            other.file_stem().zip(path.file_stem()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
        };
        let is_index = |other: &Path| {
            is_namesake(other) && other.extension().is_some_and(|it| it.eq_ignore_ascii_case("tab"))
        };
        let mut paths: Vec<_> = beside
            .iter()
            .filter(|it| is_index(it) || it.metadata().is_ok_and(|it| it.len() <= SMALL))
            .cloned()
            .collect();
        let (files, optional) = (Memory::new(), paths.len());
        for (_, value) in settings
            .iter_mut()
            .filter(|(key, value)| ["palette", "index"].contains(&&key[..]) && !value.is_empty())
        {
            paths.push(value.clone().into());
            *value = name_of(value.as_ref());
        }
        paths.push(path.into());
        for (nth, path) in paths.iter().enumerate() {
            match read(path) {
                Err(error) if nth >= optional => return Err(error),
                bytes => bytes.into_iter().for_each(|bytes| files.insert(name_of(path), bytes)),
            }
        }
        Ok(Self {
            files,
            name: name_of(path),
            neighbours: beside.iter().map(|it| name_of(it)).collect(),
            settings,
            read: paths.split_off(optional),
        })
    }

    fn single(&self) -> Single<'_> {
        Single {
            files: &self.files,
            name: &self.name,
            neighbours: &self.neighbours,
            settings: &self.settings,
        }
    }

    /// Writes its picture, sound, text or palette, or a folder of its sprites. It also returns how it was read.
    pub fn export(&self, output: &Path, is_forced: bool) -> Result<(Written, String)> {
        let ((files, form), guard) = (
            self.single().export().context(self.name.clone())?,
            Guard::new(is_forced, self.read.iter().map(PathBuf::as_path)),
        );
        let Some((suffix, bytes)) = files.first_key_value().filter(|(suffix, _)| !suffix.starts_with('/'))
        else {
            ensure!(
                output.extension().is_none_or(|it| it != "png"),
                "{} is a bank of sprites: name a folder for them",
                self.name
            );
            let staging = Staging::new(output, &guard)?;
            files.iter().try_for_each(|(suffix, bytes)| staging.file(suffix[1..].as_ref(), bytes, false))?;
            return staging
                .commit()
                .map(|()| (Written::Folder { path: output.into(), files: files.len() }, form));
        };
        ensure!(
            output.extension().is_none_or(|it| it.eq_ignore_ascii_case(&suffix[1..])),
            "{} was read with {form}, so the output's name must end in {suffix}",
            self.name
        );
        guard.check(output)?;
        Pending::new(output, bytes)?
            .commit()
            .map(|()| (Written::File { path: output.into(), bytes: bytes.len() }, form))
    }

    /// Writes it with an edit. An index that changes takes the output's name with its own extension.
    pub fn import(
        &self,
        edit: &Path,
        output: &Path,
        is_forced: bool,
        options: &BuildOptions,
    ) -> Result<Done> {
        let whole = (!edit.is_dir()).then(|| read(edit)).transpose()?;
        let edited = |suffix: &str| {
            suffix.strip_prefix('/').map_or(whole.clone(), |name| std::fs::read(edit.join(name)).ok())
        };
        let (files, report) = self.single().import(&edited, options).context(self.name.clone())?;
        let guard = Guard::new(is_forced, self.read.iter().map(PathBuf::as_path).chain([edit]));
        let place = |nth, own: &Path| {
            if nth == 0 { output.into() } else { output.with_extension(own.extension().unwrap_or_default()) }
        };
        let files: Vec<_> =
            files.into_iter().enumerate().map(|(nth, (own, bytes))| (place(nth, &own), bytes)).collect();
        files.iter().try_for_each(|(path, _)| guard.check(path))?;
        let pending =
            files.iter().map(|(path, bytes)| Pending::new(path, bytes)).collect::<Result<Vec<_>>>()?;
        pending.into_iter().try_for_each(Pending::commit)?;
        Ok(Done {
            report,
            written: files
                .into_iter()
                .map(|(path, bytes)| Written::File { path, bytes: bytes.len() })
                .collect(),
        })
    }
}
