//! The settings of a build. Flags, `rnc.toml`, a mod, Python and the page all give this one struct.
#![allow(missing_docs, reason = "only the front ends of this project see what has none")]

use super::options::Checksum;
use crate::{Level, Named, Target};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::ops::Range;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A field that has its default is not set, and is not written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
pub struct BuildSettings {
    #[serde(with = "by_name", skip_serializing_if = "is_default")]
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub target: Option<Target>,
    #[serde(with = "by_name", skip_serializing_if = "is_default")]
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub checksum: Option<Checksum>,
    #[serde(with = "by_name", skip_serializing_if = "is_default")]
    #[cfg_attr(test, ts(as = "Option<String>"))]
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
    fn keys(&self) -> Map<String, Value> {
        serde_json::to_value(self).and_then(serde_json::from_value).expect("it is a table of plain values")
    }

    /// Each setting that these have, and those of `lower` for the rest.
    pub(crate) fn over(&self, lower: &Self) -> Self {
        let mut keys = lower.keys();
        keys.extend(self.keys());
        let mut all: Self = serde_json::from_value(keys.into()).expect("it reads what it wrote");
        // These two exclude each other, so they count as one setting.
        if self.relocate || self.keep_length {
            all.relocate = self.relocate;
            all.keep_length = self.keep_length;
        }
        all
    }

    pub(crate) fn level(&self) -> Level {
        self.level.unwrap_or_default()
    }

    pub(crate) fn free_ranges(&self) -> Vec<Range<usize>> {
        crate::media::merge(self.free.iter().map(|&[start, end]| start..end).collect())
    }

    pub(crate) fn gives_space(&self) -> bool {
        !self.free.is_empty() || self.expand.is_some()
    }

    pub(crate) fn fixes_checksum(&self) -> bool {
        self.checksum.is_some_and(|checksum| checksum != Checksum::Untouched)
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

#[test]
fn a_setting_that_is_given_wins_even_with_its_usual_value() {
    let file =
        BuildSettings { level: Some(Level::Max), keep_length: true, unpacked: true, ..Default::default() };
    let flags = BuildSettings { level: Some(Level::Normal), relocate: true, ..Default::default() };
    assert_eq!(flags.over(&file), BuildSettings { unpacked: true, ..flags });
    assert_eq!(BuildSettings::default().over(&file), file);
}
