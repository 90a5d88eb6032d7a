//! Converts one file, as a game of its own with the files that it needs.

use super::extract::extract;
use super::project::Project;
use crate::assets::{Files, Form};
use crate::game::convert::path_of;
use crate::game::model::{BuildOptions, Error, Game, IMAGE_LIMIT, Memory, Note, ReadOptions, Report, Source};
use crate::game::stored::decisions::{AssetRule, Decisions, bad};
use crate::game::stored::profiles;
use std::path::{Path, PathBuf};

type Built = Vec<(PathBuf, Vec<u8>)>;

pub struct Single<'a> {
    /// The file, and those that may be its palette or its index.
    pub files: &'a Memory,
    pub name: &'a str,
    /// The names of all the files beside it, which choose a profile.
    pub neighbours: &'a [String],
    /// Keys of an `[[asset]]`, and their values.
    pub settings: &'a [(String, String)],
}

impl Single<'_> {
    fn extract(&self, work: &Memory) -> Result<(String, Form), Error> {
        // A value that is not TOML is a word.
        let value = |text: &String| text.parse().unwrap_or_else(|_| toml::Value::from(&text[..]));
        let is_name = |key: &str| ["palette", "index", "code-page"].contains(&key);
        let keys = self
            .settings
            .iter()
            .map(|(key, text)| (key.clone(), if is_name(key) { text.clone().into() } else { value(text) }));
        let rule: toml::Table = keys.chain([("path".into(), self.name.into())]).collect();
        let rule: AssetRule = rule.try_into().map_err(|error: toml::de::Error| bad(error.message()))?;
        let text = Decisions {
            profile: profiles::recognise(self.neighbours).map(String::from),
            asset: vec![rule],
            ..Decisions::default()
        }
        .write();
        let report = extract(
            Game::Folder(self.files),
            work,
            &ReadOptions { convert: true, decisions: Some(&text), ..ReadOptions::default() },
        )?;
        let (project, path) = (Project::open(work)?, format!("files/{}", self.name));
        let tree = &project.manifest.tree;
        let found = tree.assets().find(|it| it.1 == path).zip(project.manifest.converted.get(&path));
        found.map(|((id, _), it)| (path_of(&tree[id], ""), it.form.clone())).ok_or_else(|| {
            let why = report.notices.into_iter().find_map(|it| match it.note {
                Note::NotConverted(why) if it.place == path => Some(Error::refused(why)),
                Note::NoCodePage { .. }
                    if project
                        .assets()
                        .iter()
                        .any(|it| it.path == path && it.looks_like.as_deref() == Some("text")) =>
                {
                    Some(crate::assets::Unfit::CodePage.into())
                }
                _ => None,
            });
            why.unwrap_or(Error::BadAsset {
                reason: "what it holds cannot be told from its bytes".into(),
                cures: Vec::new(),
            })
        })
    }

    /// Its files, and how it was read as TOML.
    pub fn export(&self) -> Result<(Files, String), Error> {
        let work = Memory::new();
        let (stem, form) = self.extract(&work)?;
        let project = Project::open(&work)?;
        let own = project.converted_files().filter(|(_, suffix, path, _)| *path == format!("{stem}{suffix}"));
        let files =
            own.map(|(_, suffix, path, _)| (suffix.clone(), work.remove(path).unwrap_or_default())).collect();
        Ok((files, toml::to_string(&form).map_err(bad)?.replace("files/", "").trim().replace('\n', ", ")))
    }

    /// The file with the edit, and then its index if that changed. `edited` gives each of its files that the user has.
    pub fn import(
        &self,
        edited: &dyn Fn(&str) -> Option<Vec<u8>>,
        options: &BuildOptions,
    ) -> Result<(Built, Report), Error> {
        let (work, built) = (Memory::new(), Memory::new());
        let (stem, project) = (self.extract(&work)?.0, Project::open(&work)?);
        let own: Vec<_> = project
            .converted_files()
            .filter(|(_, suffix, path, _)| *path == format!("{stem}{suffix}"))
            .collect();
        if own
            .iter()
            .filter_map(|(_, suffix, path, _)| edited(suffix).map(|bytes| work.insert(path, bytes)))
            .count()
            == 0
        {
            return Err(Error::refused(format!(
                "its edit must be like {}{}",
                self.name,
                own.first().map_or("", |it| it.1)
            )));
        }
        let report = project.build(&built, options)?;
        let mut files: Vec<_> = built.into_files().into_iter().collect();
        files.retain(|(path, bytes)| {
            path == Path::new(self.name) || self.files.read(path, IMAGE_LIMIT).is_ok_and(|old| old != *bytes)
        });
        files.sort_by_key(|(path, _)| path != Path::new(self.name));
        Ok((files, report))
    }
}
