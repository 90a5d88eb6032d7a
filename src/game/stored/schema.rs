//! The JSON of a manifest. A later version only adds fields.

use crate::assets::Form;
use crate::game::model::is_default;
use crate::game::model::{Encoding, Hash, Holds};
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// A path as text with `/` between its parts, or in a system's own units if it is not Unicode.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Name {
    Text(String),
    Raw(RawName),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum RawName {
    Unix(Vec<u8>),
    Windows(Vec<u16>),
}

impl Name {
    pub fn of(path: &Path) -> Self {
        match path.to_str() {
            #[cfg(unix)]
            None => Self::Raw(RawName::Unix(path.as_os_str().as_encoded_bytes().into())),
            #[cfg(windows)]
            None => Self::Raw(RawName::Windows(
                std::os::windows::ffi::OsStrExt::encode_wide(path.as_os_str()).collect(),
            )),
            _ => Self::Text(path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")),
        }
    }

    pub fn path(&self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            #[cfg(unix)]
            Self::Raw(RawName::Unix(bytes)) => {
                <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
            }
            #[cfg(not(unix))]
            Self::Raw(RawName::Unix(bytes)) => String::from_utf8_lossy(bytes).into_owned().into(),
            #[cfg(windows)]
            Self::Raw(RawName::Windows(units)) => {
                <std::ffi::OsString as std::os::windows::ffi::OsStringExt>::from_wide(units).into()
            }
            #[cfg(not(windows))]
            Self::Raw(RawName::Windows(units)) => String::from_utf16_lossy(units).into(),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Document {
    pub version: u64,
    /// Where the game was, and the hash of its whole path.
    pub source: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub source_sha256: Option<Hash>,
    pub kind: GameKind,
    /// The cue sheet that named the image.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cue: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub flat: bool,
    pub folders: Vec<Name>,
    pub files: Vec<FileRecord>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub profile: Option<String>,
    /// The hash of the rules that the assets were converted by.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rules_sha256: Option<Hash>,
    /// The text of each `.tbl` file, as it was then.
    #[serde(default, skip_serializing_if = "is_default")]
    pub letters: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub converted: Conversions,
}

/// By the path of each asset.
pub(crate) type Conversions = BTreeMap<String, Conversion>;

/// How an asset was written as files of a usual kind.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Conversion {
    pub form: Form,
    /// The hash of the bytes that the files show, if those were edited.
    #[serde(default, skip_serializing_if = "is_default")]
    pub of: Option<Hash>,
    /// By what follows the asset's name.
    pub files: BTreeMap<String, Hash>,
    /// The other assets that an edit of it has changed in `files`, such as its palette.
    #[serde(default, skip_serializing_if = "is_default")]
    pub brought: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum StoredHolds {
    Quantity(Holds),
    /// Only `earlier` sees these.
    OfMedium(String),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum GameKind {
    Folder,
    Image,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FileRecord {
    pub path: Name,
    pub executable: bool,
    pub bytes: usize,
    pub sha256: Hash,
    /// Where the extract folder has it. Only a bundle's file can be nowhere.
    #[serde(default, skip_serializing_if = "is_default")]
    pub copy: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub renamed_from: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub looks_like: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub media: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub opened_as: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub index: Option<Name>,
    pub streams: Vec<StreamRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plain: Vec<PlainRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<FileRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PlainRecord {
    pub copy: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub renamed_from: Option<String>,
    pub path: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub looks_like: Option<String>,
    pub bytes: usize,
    pub sha256: Hash,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StreamRecord {
    pub payload: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub renamed_from: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub looks_like: Option<String>,
    pub payload_bytes: usize,
    pub payload_sha256: Hash,
    #[serde(deserialize_with = "number")]
    pub offset: usize,
    pub stream_bytes: usize,
    pub stream_sha256: Hash,
    #[serde(deserialize_with = "optional_number")]
    pub room: Option<usize>,
    pub padding: usize,
    pub settings: PackingRecord,
    #[serde(default, skip_serializing_if = "is_default")]
    pub possible_keys: Option<String>,
    #[serde(default, skip_serializing_if = "is_default", deserialize_with = "number")]
    pub header_bytes: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<ReferenceRecord>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub opened_as: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub streams: Vec<StreamRecord>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PackingRecord {
    pub format: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub signature: Option<String>,
    pub method: u8,
    #[serde(default, deserialize_with = "optional_number")]
    pub key: Option<u16>,
    pub lock: bool,
    #[serde(default, deserialize_with = "optional_number")]
    pub window: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub block_kib: Option<u8>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReferenceRecord {
    pub holds: StoredHolds,
    /// The file or payload that has the field, if that is not the one that has the stream.
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default", deserialize_with = "number")]
    pub at: usize,
    #[serde(rename = "as", default, skip_serializing_if = "is_default")]
    pub encoding: Option<Encoding>,
    #[serde(default, skip_serializing_if = "is_default", deserialize_with = "number")]
    pub base: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub align: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unit: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub suggested: bool,
}

/// A number, or a string with a number in hex.
struct Number(i128);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde_json::Value;
        let number = match Value::deserialize(deserializer)? {
            Value::Number(number) => number.as_i128(),
            Value::String(text) => match text.to_ascii_lowercase().split_once("0x") {
                Some((sign @ ("" | "-"), digits)) => i128::from_str_radix(&[sign, digits].concat(), 16).ok(),
                _ => None,
            },
            _ => None,
        };
        number
            .map(Self)
            .ok_or_else(|| de::Error::custom(r#"expected a whole number, or one in hex such as "0x1234""#))
    }
}

impl Number {
    fn narrow<T: TryFrom<i128>, E: de::Error>(self) -> Result<T, E> {
        T::try_from(self.0).map_err(|_| E::custom(format!("{} is out of range", self.0)))
    }
}

pub(crate) fn number<'de, D: Deserializer<'de>, T: TryFrom<i128>>(deserializer: D) -> Result<T, D::Error> {
    Number::deserialize(deserializer)?.narrow()
}

pub(crate) fn optional_number<'de, D: Deserializer<'de>, T: TryFrom<i128>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Option::<Number>::deserialize(deserializer)?.map(Number::narrow).transpose()
}
