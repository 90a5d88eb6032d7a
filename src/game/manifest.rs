//! The manifest of an extract folder. Users keep these, so every released version must go on opening.

use super::references::Reference;
use super::settings::Settings;
use super::{Error, Hash};
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fmt;
use std::path::{Component, Path, PathBuf};

pub(super) const FILE_NAME: &str = "rnc-manifest.json";
const NEWEST_VERSION: u64 = 2;

/// The folder of what users edit, and that of the untouched files that held streams.
pub(super) const EDITABLE: &str = "files";
pub(super) const ORIGINALS: &str = "originals";

/// A path as text with `/` between its parts, or in a system's own units if it is not Unicode.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Name {
    Text(String),
    Raw(RawName),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum RawName {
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

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.path().display().fmt(f)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Manifest {
    pub version: u64,
    /// Where the game was.
    pub source: Option<Name>,
    pub kind: Kind,
    /// The cue sheet that named the image.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cue: Option<String>,
    /// The files were read as plain bytes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flat: bool,
    pub folders: Vec<Name>,
    /// An image comes first, and may have its index behind it.
    pub files: Vec<GameFile>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Folder,
    Image,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GameFile {
    /// Its name in the game.
    pub path: Name,
    pub executable: bool,
    pub bytes: usize,
    pub sha256: Hash,
    /// Where the extract folder has it.
    pub copy: String,
    /// What it is, if it is more than plain bytes. Its offsets can then overlap.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub media: Vec<String>,
    pub streams: Vec<Stream>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plain: Vec<PlainFile>,
}

impl GameFile {
    pub fn is_editable(&self) -> bool {
        self.streams.is_empty() && self.plain.is_empty() && !Path::new(&self.copy).starts_with(ORIGINALS)
    }
}

/// A file on a disk that has no stream.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PlainFile {
    pub copy: String,
    /// Its name on the disk.
    pub path: String,
    pub bytes: usize,
    pub sha256: Hash,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Stream {
    /// Where the extract folder has its payload.
    pub payload: String,
    /// The file on a disk in which it lies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub looks_like: Option<String>,
    pub payload_bytes: usize,
    pub payload_sha256: Hash,
    /// In the file or payload that holds it.
    #[serde(deserialize_with = "number")]
    pub offset: usize,
    pub stream_bytes: usize,
    pub stream_sha256: Hash,
    /// The most bytes that it may take. With `null` it is all of its file, and takes what it needs.
    #[serde(deserialize_with = "optional_number")]
    pub room: Option<usize>,
    pub padding: usize,
    pub settings: Settings,
    /// If several keys give this payload, `settings` has none and these are the choices.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub possible_keys: Option<String>,
    /// The bytes in front of it that move with it.
    #[serde(default, skip_serializing_if = "is_default", deserialize_with = "number")]
    pub header_bytes: usize,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub references: Box<[Reference]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub streams: Vec<Stream>,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A number, or a string with a number in hex.
struct Number(i128);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde_json::Value;
        let number = match Value::deserialize(deserializer)? {
            Value::Number(number) => number.as_i128(),
            Value::String(text) => text.to_ascii_lowercase().split_once("0x").and_then(|(sign, digits)| {
                i128::from_str_radix(&[sign, digits].concat(), 16).ok().filter(|_| matches!(sign, "" | "-"))
            }),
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

pub(super) fn number<'de, D: Deserializer<'de>, T: TryFrom<i128>>(deserializer: D) -> Result<T, D::Error> {
    Number::deserialize(deserializer)?.narrow()
}

pub(super) fn optional_number<'de, D: Deserializer<'de>, T: TryFrom<i128>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Option::<Number>::deserialize(deserializer)?.map(Number::narrow).transpose()
}

/// These streams and all inside them, each before its own.
pub(super) fn descendants(streams: &[Stream]) -> impl Iterator<Item = &Stream> {
    let mut stack: Vec<_> = streams.iter().rev().collect();
    std::iter::from_fn(move || stack.pop().inspect(|stream| stack.extend(stream.streams.iter().rev())))
}

fn bad(reason: impl fmt::Display) -> Error {
    Error::BadManifest { reason: reason.to_string() }
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let text = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        // Notepad puts this mark in front of what it saves.
        let text = text.ok_or_else(|| bad("it must be saved as UTF-8"))?.trim_start_matches('\u{feff}');
        let manifest = serde_json::from_str::<Self>(text).map_err(bad);
        let version = match &manifest {
            Ok(manifest) => manifest.version,
            Err(_) => serde_json::from_str::<Versioned>(text).map_err(bad)?.version,
        };
        if !(1..=NEWEST_VERSION).contains(&version) {
            return Err(bad(format!(
                "it has version {version}, and this rnc reads up to version {NEWEST_VERSION}: try a newer rnc"
            )));
        }
        let manifest = manifest?;
        manifest.validate()?;
        Ok(manifest)
    }

    /// Its text, under the oldest version that can hold it.
    pub fn write(&mut self) -> Vec<u8> {
        let is_old = |stream: &Stream| {
            stream.path.is_none()
                && stream.looks_like.is_none()
                && stream.references.is_empty()
                && stream.settings.is_in_version_1()
        };
        let files_are_old =
            self.files.iter().all(|file| file.media.is_empty() && descendants(&file.streams).all(is_old));
        self.version = if files_are_old && !self.flat && self.cue.is_none() { 1 } else { NEWEST_VERSION };
        let mut text = serde_json::to_vec_pretty(self).expect("every field can be written");
        text.push(b'\n');
        text
    }

    /// Each file of the extract folder that it refers to.
    pub fn stored(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().flat_map(|file| {
            let payloads = descendants(&file.streams).map(|stream| &stream.payload);
            [&file.copy]
                .into_iter()
                .chain(file.plain.iter().map(|plain| &plain.copy))
                .chain(payloads)
                .map(Path::new)
        })
    }

    fn validate(&self) -> Result<(), Error> {
        if self.kind == Kind::Image && self.files.is_empty() {
            return Err(bad("an image needs a file"));
        }
        self.folders.iter().try_for_each(|folder| check_inside(&folder.path()))?;
        self.stored().try_for_each(check_inside)?;
        let mut seen = HashSet::new();
        for file in &self.files {
            check_inside(&file.path.path())?;
            if !seen.insert(file.path.path()) {
                return Err(bad(format!("it lists {} twice", file.path)));
            }
            check_places(&file.streams, file.bytes)?;
        }
        let references = self
            .files
            .iter()
            .flat_map(|file| descendants(&file.streams))
            .flat_map(|stream| &stream.references);
        let named: HashSet<_> = references.filter_map(|reference| reference.file.as_deref()).collect();
        match named.into_iter().find(|name| !seen.contains(&name.path())) {
            Some(name) => {
                Err(bad(format!("a reference lies in {name}, which is not one of the game's files")))
            }
            None => Ok(()),
        }
    }
}

pub(super) fn is_inside(path: &Path) -> bool {
    path.components().next().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)))
}

fn check_inside(path: &Path) -> Result<(), Error> {
    if is_inside(path) {
        Ok(())
    } else {
        Err(bad(format!("the name \"{}\" leads outside its folder", path.display())))
    }
}

fn check_places(streams: &[Stream], container_len: usize) -> Result<(), Error> {
    for stream in streams {
        if stream.offset >= container_len
            || stream.stream_bytes > container_len
            || stream.header_bytes > container_len
        {
            return Err(bad(format!("the stream of {} lies outside its file", stream.payload)));
        }
        check_places(&stream.streams, stream.payload_bytes)?;
    }
    Ok(())
}
