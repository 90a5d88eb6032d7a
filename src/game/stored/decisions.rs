//! `rnc.toml`: what a user decides. A built-in profile and the settings of a mod are the same kind of file.

use super::manifest::{Versioned, check_version, text_of};
use super::profiles;
use super::schema::is_default;
use crate::assets::Form;
use crate::assets::text::Letters;
use crate::game::model::{
    BuildOptions, Checksum, DECISIONS, EDITABLE, Encoding, Error, Holds, IMAGE_LIMIT, Node, Source, Tree,
};
use crate::{Format, Named, Target};
use glob::Pattern;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::io::ErrorKind;

const VERSION: u64 = 1;

/// What `extract` writes for a user to go on from.
pub(crate) const TEMPLATE: &str = r#"# What you decide for this game. A flag overrides it, and `rnc extract -f` keeps it.
version = 1
# target = "68000"
# relocate = true
# checksum = "auto"
# code-page = "cp437"
"#;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Decisions {
    pub version: Option<u64>,
    pub profile: Option<String>,
    /// A profile is chosen if the game has any of these files.
    #[serde(skip_serializing_if = "is_default")]
    pub recognised_by: Vec<String>,
    pub code_page: Option<String>,
    pub target: Option<String>,
    pub checksum: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub relocate: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub use_padding: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub keep_length: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub favor_speed: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub unpacked: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub new_files: bool,
    pub expand: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub free: Vec<[usize; 2]>,
    #[serde(rename = "mod")]
    pub about: Option<About>,
    #[serde(skip_serializing_if = "is_default")]
    pub asset: Vec<AssetRule>,
    #[serde(skip_serializing_if = "is_default")]
    pub confirm: Vec<Claim>,
    #[serde(skip_serializing_if = "is_default")]
    pub reject: Vec<Claim>,
    #[serde(skip_serializing_if = "is_default")]
    pub stream: Vec<Listed>,
}

/// What a mod says of itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct About {
    pub title: Option<String>,
    pub author: Option<String>,
    pub version: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`path` must be a name, or a list of names")]
pub(crate) enum Paths {
    One(String),
    Several(Vec<String>),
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

/// What holds for the assets that `path` names. A later rule overrides an earlier one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct AssetRule {
    pub path: Paths,
    /// It holds only for an asset of this length, one that is packed or is not, and one with that asset beside it.
    pub bytes: Option<usize>,
    pub packed: Option<bool>,
    pub beside: Option<String>,
    /// `extract` wrote it, so any other rule overrides it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub guessed: bool,
    pub name: Option<String>,
    pub room: Option<usize>,
    pub most_bytes: Option<usize>,
    pub key: Option<u16>,
    /// With 0, there is none.
    pub window: Option<usize>,
    pub unpacked: Option<bool>,
    #[serde(flatten)]
    pub form: Form,
    #[serde(flatten)]
    pub unknown: BTreeMap<String, toml::Value>,
}

impl AssetRule {
    pub fn new(path: &str, form: Form) -> Self {
        let (bytes, packed, beside, guessed, name, room, most_bytes, key, window, unpacked, unknown) =
            Default::default();
        Self {
            path: Paths::One(path.into()),
            bytes,
            packed,
            beside,
            guessed,
            name,
            room,
            most_bytes,
            key,
            window,
            unpacked,
            form,
            unknown,
        }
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
    pub align: u16,
    #[serde(skip_serializing_if = "is_default")]
    pub unit: u16,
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

/// A name as TOML quotes it.
pub(crate) fn quoted(name: &str) -> String {
    serde_json::Value::from(name).to_string()
}

impl Decisions {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text_of(text.as_bytes()).map_err(bad)?;
        toml::from_str::<Versioned>(text)
            .map_or(Ok(()), |it| check_version(it.version, VERSION))
            .map_err(bad)?;
        let decisions: Self = toml::from_str(text).map_err(|error| {
            let line = error
                .span()
                .map_or(0, |span| text.bytes().take(span.start).filter(|&it| it == b'\n').count());
            bad(format!("line {}: {}", line + 1, error.message()))
        })?;
        decisions.options(&BuildOptions::default())?;
        if let Some(key) = decisions.asset.iter().find_map(|rule| rule.unknown.keys().next()) {
            return Err(bad(format!("an [[asset]] has the unknown key `{key}`")));
        }
        let code_pages =
            decisions.asset.iter().map(|rule| &rule.form.code_page).chain([&decisions.code_page]);
        code_pages.flatten().try_for_each(|name| Letters::of(Some(name)).map(drop)).map_err(bad)?;
        Ok(decisions)
    }

    /// The text of a folder's file, if it has one.
    pub fn text_in(folder: &dyn Source) -> Result<Option<String>, Error> {
        match folder.read(DECISIONS.as_ref(), IMAGE_LIMIT) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => Ok(Some(text_of(&read.map_err(Error::at(DECISIONS))?).map_err(bad)?.into())),
        }
    }

    pub fn write(&self) -> String {
        toml::to_string(&Self { version: Some(VERSION), ..self.clone() }).expect("every field can be written")
    }

    /// The text of a file, with more rules at its end. They are left out if it has its own as one array.
    pub fn with_rules(text: String, asset: Vec<AssetRule>) -> String {
        let rules = toml::to_string(&Self { asset, ..Self::default() }).expect("every field can be written");
        Some(format!("{text}\n{rules}"))
            .filter(|longer| !rules.is_empty() && Self::parse(longer).is_ok())
            .unwrap_or(text)
    }

    /// These over a profile: the one that they name, or else `recognised`. What was guessed comes under both.
    pub fn with_profile(mut self, recognised: Option<&str>) -> Result<Self, Error> {
        let profile =
            self.profile.as_deref().or(recognised).map(profiles::named).transpose()?.unwrap_or_default();
        let (guessed, own): (Vec<_>, Vec<_>) = self.asset.into_iter().partition(|rule| rule.guessed);
        self.asset = [guessed, profile.asset, own].concat();
        Ok(Self {
            target: self.target.or(profile.target),
            code_page: self.code_page.or(profile.code_page),
            ..self
        })
    }

    /// Adds what another mod needs. Where both give a value, this one's stays.
    pub fn absorbing(mut self, other: Self) -> Self {
        fn both<T: PartialEq>(mut first: Vec<T>, second: Vec<T>) -> Vec<T> {
            first.retain(|it| !second.contains(it));
            first.extend(second);
            first
        }

        let values = [
            (&mut self.profile, other.profile),
            (&mut self.code_page, other.code_page),
            (&mut self.target, other.target),
            (&mut self.checksum, other.checksum),
        ];
        values.into_iter().for_each(|(own, other)| *own = own.take().or(other));
        (self.about, self.expand) = (self.about.take().or(other.about), self.expand.max(other.expand));
        self.relocate |= other.relocate;
        self.keep_length = (self.keep_length || other.keep_length) && !self.relocate;
        self.use_padding |= other.use_padding;
        self.favor_speed |= other.favor_speed;
        self.unpacked |= other.unpacked;
        self.new_files |= other.new_files;
        Self {
            free: both(self.free, other.free),
            asset: both(other.asset, self.asset),
            confirm: both(self.confirm, other.confirm),
            reject: both(self.reject, other.reject),
            stream: both(self.stream, other.stream),
            ..self
        }
    }

    /// `given`, and what these add where it is silent.
    pub fn options<'a>(&self, given: &BuildOptions<'a>) -> Result<BuildOptions<'a>, Error> {
        let mut options = given.clone();
        options.target =
            given.target.or(self.target.as_deref().map(Target::named).transpose().map_err(bad)?);
        options.checksum =
            given.checksum.or(self.checksum.as_deref().map(Checksum::named).transpose().map_err(bad)?);
        options.relocate |= self.relocate && !given.keep_length;
        options.keep_length |= self.keep_length && !given.relocate;
        options.use_padding |= self.use_padding;
        options.favor_speed |= self.favor_speed;
        options.unpacked |= self.unpacked;
        options.new_files |= self.new_files;
        options.expand = given.expand.or(self.expand);
        if given.free.is_empty() {
            options.free = self.free.iter().map(|&[start, end]| start..end).collect();
        }
        Ok(options)
    }

    /// Gives each stream what its rules say.
    pub fn apply(&self, tree: &mut Tree) {
        let rules = Rules::new(&self.asset);
        for id in tree.assets().map(|(id, _)| id).collect::<Vec<_>>() {
            for rule in rules.of(&tree[id]) {
                tree[id].most_bytes = rule.most_bytes.or(tree[id].most_bytes);
                let Some(stream) = tree[id].stream_mut() else { continue };
                stream.room = rule.room.or(stream.room);
                stream.settings.key = rule.key.or(stream.settings.key);
                stream.settings.window = rule.window.or(stream.settings.window).filter(|&window| window > 0);
                stream.is_written_unpacked = rule.unpacked.unwrap_or(stream.is_written_unpacked);
            }
        }
    }
}

/// A path as rules compare it: below the folder of what users edit, and in lower case.
pub(crate) fn key_of(path: &str) -> String {
    let path = path.replace('\\', "/").to_lowercase();
    path.strip_prefix(EDITABLE).and_then(|rest| rest.strip_prefix('/')).unwrap_or(&path).into()
}

pub(crate) fn is_pattern(path: &str) -> bool {
    path.contains(['*', '?'])
}

/// Paths and patterns, each with a number. One without a folder holds in every folder, and letter case does not count.
#[derive(Default)]
pub(crate) struct Patterns {
    exact: HashMap<String, Vec<usize>>,
    wild: Vec<(Pattern, usize)>,
}

impl Patterns {
    pub fn new<'a>(all: impl Iterator<Item = (&'a String, usize)>) -> Self {
        let mut patterns = Self::default();
        for (path, number) in all.map(|(path, number)| (key_of(path), number)) {
            // Names of ROMs often have brackets, so those stay text.
            match Pattern::new(&path.replace('[', "[[]")).ok().filter(|_| is_pattern(&path)) {
                Some(pattern) => patterns.wild.push((pattern, number)),
                None => patterns.exact.entry(path).or_default().push(number),
            }
        }
        patterns
    }

    pub fn matching(&self, path: &str) -> impl Iterator<Item = usize> {
        let path = key_of(path);
        let names = [path.rsplit('/').next().unwrap_or_default().to_owned(), path];
        let exact: Vec<_> = names.iter().flat_map(|name| self.exact.get(name)).flatten().copied().collect();
        let wild =
            self.wild.iter().filter(move |(pattern, _)| names.iter().any(|name| pattern.matches(name)));
        wild.map(|(_, number)| *number).chain(exact)
    }
}

/// Finds the rules of an asset.
pub(crate) struct Rules<'a>(&'a [AssetRule], Patterns);

impl<'a> Rules<'a> {
    pub fn new(all: &'a [AssetRule]) -> Self {
        Self(
            all,
            Patterns::new(
                all.iter().zip(0..).flat_map(|(rule, nth)| rule.path.all().iter().map(move |it| (it, nth))),
            ),
        )
    }

    /// In the order in which they apply.
    pub fn of(&self, node: &Node) -> Vec<&'a AssetRule> {
        self.numbers_of(node).into_iter().map(|nth| &self.0[nth]).collect()
    }

    pub fn numbers_of(&self, node: &Node) -> Vec<usize> {
        let mut found: Vec<_> =
            node.asset.iter().chain(&node.renamed_from).flat_map(|path| self.1.matching(path)).collect();
        found.sort_unstable();
        found.dedup();
        let fits = |rule: &AssetRule| {
            rule.bytes.is_none_or(|len| len == node.len)
                && rule.packed.is_none_or(|it| it == node.stream().is_some())
        };
        found.into_iter().filter(|&nth| fits(&self.0[nth])).collect()
    }
}
