//! The settings of a build, as `rnc.toml`, a mod, Python and the page all name them.
#![allow(missing_docs, reason = "only the front ends of this project see what has none")]

use super::text::is_default;
use crate::game::model::{BuildOptions, Checksum};
use crate::{Level, Named, Target};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct BuildSettings {
    #[serde(with = "by_name", skip_serializing_if = "is_default")]
    pub target: Option<Target>,
    #[serde(with = "by_name", skip_serializing_if = "is_default")]
    pub checksum: Option<Checksum>,
    #[serde(with = "by_name", skip_serializing_if = "is_default")]
    pub level: Option<Level>,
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
    #[serde(skip_serializing_if = "is_default")]
    pub expand: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub free: Vec<[usize; 2]>,
}

impl BuildSettings {
    /// What `options` say.
    pub(crate) fn of(options: &BuildOptions) -> Self {
        Self {
            target: options.target,
            checksum: options.checksum,
            level: (options.level != Level::default()).then_some(options.level),
            relocate: options.relocate,
            use_padding: options.use_padding,
            keep_length: options.keep_length,
            favor_speed: options.favor_speed,
            unpacked: options.unpacked,
            new_files: options.new_files,
            expand: options.expand,
            free: options.free.iter().map(|range| [range.start, range.end]).collect(),
        }
    }

    /// These, and what `other` adds where they are silent.
    pub(crate) fn over(self, other: &Self) -> Self {
        Self {
            target: self.target.or(other.target),
            checksum: self.checksum.or(other.checksum),
            level: self.level.or(other.level),
            relocate: self.relocate || other.relocate && !self.keep_length,
            use_padding: self.use_padding || other.use_padding,
            keep_length: self.keep_length || other.keep_length && !self.relocate,
            favor_speed: self.favor_speed || other.favor_speed,
            unpacked: self.unpacked || other.unpacked,
            new_files: self.new_files || other.new_files,
            expand: self.expand.or(other.expand),
            free: if self.free.is_empty() { other.free.clone() } else { self.free },
        }
    }

    /// `given`, and what these add where it is silent.
    pub fn under<'a>(&self, given: &BuildOptions<'a>) -> BuildOptions<'a> {
        let all = Self::of(given).over(self);
        BuildOptions {
            target: all.target,
            checksum: all.checksum,
            level: all.level.unwrap_or_default(),
            relocate: all.relocate,
            use_padding: all.use_padding,
            keep_length: all.keep_length,
            favor_speed: all.favor_speed,
            unpacked: all.unpacked,
            new_files: all.new_files,
            expand: all.expand,
            free: all.free.iter().map(|&[start, end]| start..end).collect(),
            ..given.clone()
        }
    }
}

mod by_name {
    use super::Named;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Named, S: Serializer>(value: &Option<T>, serializer: S) -> Result<S::Ok, S::Error> {
        value.map(T::NAME).serialize(serializer)
    }

    pub fn deserialize<'de, T: Named, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
        let name = Option::<String>::deserialize(deserializer)?;
        name.as_deref().map(T::named).transpose().map_err(D::Error::custom)
    }
}
