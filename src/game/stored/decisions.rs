//! `rnc.toml`: what a user decides. A built-in profile and the settings of a mod are the same kind of file.

use super::manifest::{Versioned, check_version, text_of};
use super::schema::is_default;
use crate::game::model::{
    BuildOptions, Checksum, DECISIONS, EDITABLE, Encoding, Error, Holds, IMAGE_LIMIT, Node, Source, Tree,
};
use crate::{Format, Named, Target};
use glob::{MatchOptions, Pattern};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fmt::Display;
use std::io::ErrorKind;

const VERSION: u64 = 1;

/// What `extract` writes for a user to go on from.
pub(crate) const TEMPLATE: &str = r#"# What you decide for this game. A flag overrides it, and `rnc extract -f` keeps it.
version = 1
# target = "68000"
# relocate = true
# checksum = "auto"
"#;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Decisions {
    pub version: Option<u64>,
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
    #[serde(skip_serializing_if = "is_default")]
    pub asset: Vec<AssetRule>,
    #[serde(skip_serializing_if = "is_default")]
    pub confirm: Vec<Claim>,
    #[serde(skip_serializing_if = "is_default")]
    pub reject: Vec<Claim>,
    #[serde(skip_serializing_if = "is_default")]
    pub stream: Vec<Listed>,
}

/// What holds for the assets that `path` names. A later rule overrides an earlier one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct AssetRule {
    pub path: String,
    pub name: Option<String>,
    pub room: Option<usize>,
    pub key: Option<u16>,
    /// With 0, there is none.
    pub window: Option<usize>,
    pub unpacked: Option<bool>,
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
        Ok(decisions)
    }

    /// The text of a folder's file, if it has one.
    pub fn text_in(folder: &dyn Source) -> Result<Option<String>, Error> {
        match folder.read(DECISIONS.as_ref(), IMAGE_LIMIT) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => Ok(Some(text_of(&read.map_err(Error::at(DECISIONS))?).map_err(bad)?.into())),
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
                let Some(stream) = tree[id].stream_mut() else { break };
                stream.room = rule.room.or(stream.room);
                stream.settings.key = rule.key.or(stream.settings.key);
                stream.settings.window = rule.window.or(stream.settings.window).filter(|&window| window > 0);
                stream.is_written_unpacked = rule.unpacked.unwrap_or(stream.is_written_unpacked);
            }
        }
    }
}

/// Finds the rules of an asset. A path without a folder holds in every folder, and letter case does not count.
pub(crate) struct Rules<'a> {
    all: &'a [AssetRule],
    exact: HashMap<String, Vec<usize>>,
    patterns: Vec<(Pattern, usize)>,
}

/// A path as rules compare it: below the folder of what users edit, and in lower case.
pub(crate) fn key_of(path: &str) -> String {
    let path = path.replace('\\', "/").to_lowercase();
    path.strip_prefix(EDITABLE).and_then(|rest| rest.strip_prefix('/')).unwrap_or(&path).into()
}

impl<'a> Rules<'a> {
    pub fn new(all: &'a [AssetRule]) -> Self {
        let mut rules = Self { all, exact: HashMap::new(), patterns: Vec::new() };
        for (index, path) in all.iter().map(|rule| key_of(&rule.path)).enumerate() {
            // Names of ROMs often have brackets, so those stay text.
            match Pattern::new(&path.replace('[', "[[]")).ok().filter(|_| path.contains(['*', '?'])) {
                Some(pattern) => rules.patterns.push((pattern, index)),
                None => rules.exact.entry(path).or_default().push(index),
            }
        }
        rules
    }

    /// In the order in which they apply.
    pub fn of(&self, node: &Node) -> Vec<&'a AssetRule> {
        let mut found = Vec::new();
        for path in node.asset.iter().chain(&node.renamed_from).map(|path| key_of(path)) {
            for name in [&path[..], path.rsplit('/').next().unwrap_or_default()] {
                found.extend(self.exact.get(name).into_iter().flatten());
                let matching = self
                    .patterns
                    .iter()
                    .filter(|(pattern, _)| pattern.matches_with(name, MatchOptions::new()));
                found.extend(matching.map(|(_, index)| index));
            }
        }
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|&index| &self.all[index]).collect()
    }
}
