//! Converts one file, as a game of its own with the files that it needs.

use super::extract::extract;
use super::project::Project;
use crate::assets::letters::is_table;
use crate::assets::{Files, PaletteRule, Rgb, Unfit};
use crate::game::convert::path_of;
use crate::game::model::{
    BuildOptions, Cure, EDITABLE, Error, Game, IMAGE_LIMIT, Memory, Note, ReadOptions, Report, Source,
};
use crate::game::stored::decisions::{AssetRule, Decisions, bad};
use crate::game::stored::schema::Conversion;
use crate::game::stored::{document, profiles};
use std::path::{Path, PathBuf};

pub struct Single<'a> {
    /// The file, and those that may be its palette, its index or its letters.
    pub files: &'a Memory,
    pub name: &'a str,
    /// The names of all the files beside it, which choose a profile.
    pub neighbours: &'a [String],
    /// Keys of an `[[asset]]`, and their values.
    pub settings: &'a [(String, String)],
    /// The colours of a palette that is no file of the game.
    pub colours: Option<&'a [Rgb]>,
}

/// The file with an edit, and then any other that changed with it.
pub type Rebuilt = Vec<(PathBuf, Vec<u8>)>;

impl Single<'_> {
    fn path(&self) -> String {
        format!("{EDITABLE}/{}", self.name)
    }

    fn decisions(&self) -> Result<Decisions, Error> {
        let mut keys = toml::Table::from_iter([("path".into(), self.name.into())]);
        for (key, text) in self.settings {
            let is_name = ["palette", "index", "code-page", "tiles", "attributes"].contains(&key.as_str())
                && !text.starts_with(['[', '{']);
            // A value that is not TOML is a word.
            let value = match text.parse() {
                Ok(value) if !is_name => value,
                _ => text.as_str().into(),
            };
            keys.insert(key.clone(), value);
        }
        let mut rule: AssetRule = keys.try_into().map_err(|error: toml::de::Error| bad(error.message()))?;
        rule.form.set("palette", self.colours.map(PaletteRule::listed).or(rule.form.palette()));
        let has_table = rule.form.code_page().is_some_and(is_table);
        let profile = profiles::recognise(self.neighbours).map(String::from);
        let mut decisions = Decisions { profile, asset: vec![rule], ..Decisions::default() };
        if has_table {
            decisions.read_letters(self.files)?;
        }
        Ok(decisions)
    }

    fn extract(&self, work: &Memory) -> Result<Conversion, Error> {
        let text = self.decisions()?.write();
        let report = extract(
            Game::Folder(self.files),
            work,
            &ReadOptions { convert: true, decisions: Some(&text), ..ReadOptions::default() },
        )?;
        let project = Project::open(work)?;
        let path = self.path();
        if let Some(conversion) = project
            .folder
            .manifest
            .facts
            .converted
            .get(&path)
            .filter(|conversion| !conversion.files.is_empty())
        {
            return Ok(conversion.clone());
        }
        let is_text = project
            .assets()
            .iter()
            .any(|asset| asset.path == path && asset.looks_like.as_deref() == Some("text"));
        let why = report.notices.into_iter().find_map(|notice| match notice.note {
            Note::NotConverted(why) if notice.place == path => Some(Error::refused(why)),
            Note::NoCodePage { .. } if is_text => Some(Unfit::CodePage.into()),
            _ => None,
        });
        Err(why.unwrap_or(Error::bad_asset("what it holds cannot be told from its bytes", Some(Cure::Kind))))
    }

    /// Its files, and how it was read.
    pub fn export(&self) -> Result<(Files, String), Error> {
        let work = Memory::new();
        let Conversion { mut form, files, .. } = self.extract(&work)?;
        let file = |suffix: String| {
            let bytes = work.remove(path_of(&self.path(), &suffix)).unwrap_or_default();
            (suffix, bytes)
        };
        form.set("palette", form.palette().filter(|palette| !matches!(palette, PaletteRule::Listed(_))));
        form.parts = None;
        let keys = document::lines(&form)?;
        Ok((files.into_keys().map(file).collect(), keys.replace("files/", "").trim().replace('\n', ", ")))
    }

    /// `edited` has one file with no name, or a bank's sprites.
    pub fn import(&self, edited: Files, options: &BuildOptions) -> Result<(Rebuilt, Report), Error> {
        let work = Memory::new();
        let Conversion { form, files, .. } = self.extract(&work)?;
        let usual = files.into_keys().min_by_key(String::len).unwrap_or_default();
        let is_bank = form.has_folder();
        if edited.is_empty() || edited.contains_key("") == is_bank {
            return Err(Error::refused(format!("its edit must be like {}{usual}", self.name)));
        }
        for (suffix, bytes) in edited {
            work.insert(path_of(&self.path(), if is_bank { &suffix } else { &usual }), bytes);
        }
        let built = Memory::new();
        let report = Project::open(&work)?.build(&built, options)?;
        let is_other = |path: &Path| path != Path::new(self.name);
        let mut files: Rebuilt = built.into_files().into_iter().collect();
        files.retain(|(path, bytes)| {
            !is_other(path) || self.files.read(path, IMAGE_LIMIT).is_ok_and(|old| old != *bytes)
        });
        files.sort_by_key(|(path, _)| is_other(path));
        Ok((files, report))
    }
}
