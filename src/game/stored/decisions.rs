//! `rnc.toml`: what a user decides. A built-in profile and the settings of a mod are the same kind of file.

use super::text::{Versioned, check_version, text_of};
use crate::assets::Form;
use crate::assets::letters::{check_name, is_table};
use crate::game::model::BuildSettings;
use crate::game::model::is_default;
use crate::game::model::names::is_inside;
use crate::game::model::{
    DECISIONS, Encoding, Error, Hash, Holds, IMAGE_LIMIT, Source, read_if_there, sha256,
};
use crate::{Format, Named};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;

const VERSION: u64 = 1;

const LARGEST_TABLE: usize = 1 << 20;

/// What `extract` writes for a user to go on from.
pub(crate) const TEMPLATE: &str = r#"# What you decide for this game. A flag overrides it, and `rnc extract -f` keeps it.
version = 1
# target = "68000"
# relocate = true
# code-page = "cp437"
"#;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
pub(crate) struct Decisions {
    pub version: Option<u64>,
    pub profile: Option<String>,
    /// A profile is chosen if the game has any of the first files, and none of the second.
    #[serde(skip_serializing_if = "is_default")]
    pub recognised_by: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub ruled_out_by: Vec<String>,
    pub code_page: Option<String>,
    #[serde(flatten)]
    pub settings: BuildSettings,
    #[serde(rename = "mod")]
    pub about: Option<About>,
    /// The text of each `.tbl` file that a profile or a mod brings, by its name.
    #[serde(skip_serializing_if = "is_default")]
    pub letters: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub asset: Vec<AssetRule>,
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, ts(skip))]
    pub confirm: Vec<Claim>,
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, ts(skip))]
    pub reject: Vec<Claim>,
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, ts(skip))]
    pub stream: Vec<Listed>,
    #[serde(flatten)]
    #[cfg_attr(test, ts(skip))]
    pub unknown: BTreeMap<String, toml::Value>,
}

/// What a mod says of itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
pub(crate) struct About {
    pub title: Option<String>,
    pub author: Option<String>,
    pub version: Option<String>,
}

impl Display for About {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let version = self.version.as_ref().map(|version| format!("version {version}"));
        let author = self.author.as_ref().map(|author| format!("by {author}"));
        let words: Vec<_> = [self.title.clone(), version, author].into_iter().flatten().collect();
        f.write_str(&words.join(", "))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`path` must be a name, or a list of names")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum Paths {
    One(String),
    Several(Vec<String>),
}

impl Default for Paths {
    fn default() -> Self {
        Self::Several(Vec::new())
    }
}

impl Paths {
    pub fn of(paths: Vec<String>) -> Self {
        <[_; 1]>::try_from(paths).map_or_else(Self::Several, |[only]| Self::One(only))
    }

    pub fn all(&self) -> &[String] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Several(paths) => paths,
        }
    }
}

/// How a user knows that the game finds a stream.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum Moves {
    /// Only by its pointers, so it can leave its neighbours.
    Alone,
    /// As a member of an archive, so all that lies behind it may shift.
    InOrder,
}

/// What holds for the assets that `path` names. A later rule overrides an earlier one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
pub(crate) struct AssetRule {
    pub path: Paths,
    /// It holds only for an asset of this length, one that is packed or is not, and one with that asset beside it.
    pub bytes: Option<usize>,
    pub packed: Option<bool>,
    pub beside: Option<String>,
    /// `rnc` wrote it, so any other rule overrides it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub guessed: bool,
    #[serde(skip)]
    pub is_of_profile: bool,
    pub name: Option<String>,
    #[serde(flatten)]
    pub limits: Limits,
    #[serde(flatten)]
    pub form: Form,
}

/// The keys of a rule that a build reads.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
pub(crate) struct Limits {
    pub room: Option<usize>,
    pub most_bytes: Option<usize>,
    pub key: Option<u16>,
    /// With 0, there is none.
    pub window: Option<usize>,
    pub unpacked: Option<bool>,
    pub moves: Option<Moves>,
}

impl Limits {
    /// These, with each key that `other` has.
    pub fn with(self, other: &Self) -> Self {
        Self {
            room: other.room.or(self.room),
            most_bytes: other.most_bytes.or(self.most_bytes),
            key: other.key.or(self.key),
            window: other.window.or(self.window),
            unpacked: other.unpacked.or(self.unpacked),
            moves: other.moves.or(self.moves),
        }
    }
}

impl AssetRule {
    pub fn new(path: &str, form: Form) -> Self {
        Self { path: Paths::One(path.into()), form, ..Self::default() }
    }
}

/// A reference that a user confirms or rejects: one that was found at a place, a new one, or an asset's chain.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Claim {
    #[serde(rename = "in")]
    pub within: Option<String>,
    pub at: Option<usize>,
    pub asset: Option<String>,
    pub holds: Option<Holds>,
    #[serde(rename = "as")]
    pub encoding: Option<Encoding>,
    #[serde(skip_serializing_if = "is_default")]
    pub base: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub align: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub unit: u32,
}

/// Streams that no search can find.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Listed {
    #[serde(rename = "in")]
    pub within: Option<String>,
    pub at: Vec<usize>,
    pub format: Option<String>,
}

impl Listed {
    pub fn format(&self) -> Result<Format, Error> {
        self.format.as_deref().map_or(Ok(Format::Bare), Format::named).map_err(bad)
    }
}

pub(crate) fn bad(reason: impl Display) -> Error {
    Error::BadDecisions { reason: reason.to_string() }
}

fn bad_line(text: &str, span: Option<Range<usize>>, reason: impl Display) -> Error {
    let before = span.and_then(|span| text.get(..span.start)).unwrap_or_default();
    bad(format!("line {}: {reason}", before.matches('\n').count() + 1))
}

fn read<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    toml::from_str(text).map_err(|error| bad_line(text, error.span(), error.message()))
}

impl Decisions {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text_of(text.as_bytes()).map_err(bad)?;
        if let Ok(Versioned { version }) = toml::from_str(text) {
            check_version(version, VERSION).map_err(bad)?;
        }
        // On their own, the settings know the line of a fault.
        read::<BuildSettings>(text)?;
        let decisions: Self = read(text)?;
        if let Some(key) = decisions.unknown.keys().next() {
            let keys: BTreeMap<toml::Spanned<String>, toml::Value> = read(text)?;
            let span = keys.into_keys().find(|other| other.get_ref() == key).map(|other| other.span());
            return Err(bad_line(text, span, format!("unknown key `{key}`")));
        }
        if let Some(key) = decisions.asset.iter().find_map(|rule| rule.form.unknown_key()) {
            return Err(bad(format!("an [[asset]] has the unknown key `{key}`")));
        }
        decisions.code_pages().try_for_each(check_name).map_err(bad)?;
        Ok(decisions)
    }

    pub fn code_pages(&self) -> impl Iterator<Item = &str> {
        let parts =
            self.asset.iter().flat_map(|rule| rule.form.parts.iter().flatten()).map(|part| &part.form);
        let forms = self.asset.iter().map(|rule| &rule.form).chain(parts);
        forms.filter_map(Form::code_page).chain(self.code_page.as_deref())
    }

    /// Reads each `.tbl` file that they name and that `folder` has.
    pub fn read_letters(&mut self, folder: &dyn Source) -> Result<(), Error> {
        let is_file = |name: &&str| is_table(name) && is_inside(name.as_ref());
        for name in self.code_pages().filter(is_file).map(String::from).collect::<Vec<_>>() {
            if let Some(bytes) = read_if_there(folder, &name, LARGEST_TABLE).map_err(Error::at(&name))? {
                let text = text_of(&bytes).map_err(|why| bad(format!("{name}: {why}")))?;
                self.letters.insert(name, text.into());
            }
        }
        Ok(())
    }

    /// The hash of all that decides how assets are converted.
    pub fn conversion_hash(&self) -> Hash {
        let rules = self.asset.iter().filter(|rule| rule.form != Form::default());
        let rules: Vec<_> =
            rules.map(|rule| (&rule.path, rule.bytes, rule.packed, &rule.beside, &rule.form)).collect();
        sha256(
            &serde_json::to_vec(&(&self.profile, &self.code_page, &self.letters, rules))
                .expect("every field can be written"),
        )
    }

    /// The text of a folder's file, if it has one.
    pub fn text_in(folder: &dyn Source) -> Result<Option<String>, Error> {
        let bytes = read_if_there(folder, DECISIONS, IMAGE_LIMIT).map_err(Error::at(DECISIONS))?;
        bytes.map(|bytes| text_of(&bytes).map(String::from).map_err(bad)).transpose()
    }

    pub fn write(&self) -> String {
        toml::to_string(&Self { version: Some(VERSION), ..self.clone() }).expect("every field can be written")
    }

    /// Adds what a mod needs. Where both give a value, this one's stays.
    pub fn absorbing(self, other: Self) -> Self {
        fn both<T: PartialEq>(mut first: Vec<T>, second: Vec<T>) -> Vec<T> {
            first.retain(|item| !second.contains(item));
            first.extend(second);
            first
        }

        let settings = BuildSettings {
            expand: self.settings.expand.max(other.settings.expand),
            free: both(self.settings.free.clone(), other.settings.free.clone()),
            relocate: self.settings.relocate || other.settings.relocate,
            ..self.settings.over(&other.settings)
        };
        Self {
            profile: self.profile.or(other.profile),
            code_page: self.code_page.or(other.code_page),
            settings: BuildSettings { keep_length: settings.keep_length && !settings.relocate, ..settings },
            about: self.about.or(other.about),
            letters: other.letters.into_iter().chain(self.letters).collect(),
            asset: both(other.asset, self.asset),
            confirm: both(self.confirm, other.confirm),
            reject: both(self.reject, other.reject),
            stream: both(self.stream, other.stream),
            ..self
        }
    }
}
