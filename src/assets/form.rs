//! How a payload is read, as rules, profiles and manifests say it. Each kind reads its own settings from these keys.

use super::cut::Cut;
use super::kinds::{AssetKind, Bytes, Convert, KINDS, Kind, Map, Picture, Strings};
use super::{Encoding, PaletteRule, Unfit, unfit};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub type Keys = serde_json::Map<String, Value>;

/// The values of the key `layout`, which several kinds share. Each kind passes over those of the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Layout {
    /// All the bits of a pixel lie together, and the cells of a map lie row by row.
    Rows,
    /// The cells of a map lie column by column.
    Columns,
    /// One whole plane after another.
    Planes,
    /// The same, where a plane has all the tiles.
    WholePlanes,
    /// Each row has all its planes.
    Interleaved,
    /// Each 16 pixels have all their planes, as on the Atari ST.
    Words,
    #[serde(rename = "megadrive")]
    MegaDrive,
    Snes,
    #[serde(rename = "gameboy")]
    GameBoy,
    #[serde(rename = "mastersystem")]
    MasterSystem,
    /// The file says how it is laid out.
    Iff,
    /// Runs of pixels and of gaps, as in Bullfrog's sprites for the PC.
    Runs,
    /// A sound that the game has as a WAV file.
    Wav,
    /// Dungeon Keeper's bank of WAV files.
    SoundBank,
    /// A file of chunks, as IFF and RIFF are.
    Chunks,
    /// Strings, one behind another.
    List,
    /// Strings among code or data.
    Scattered,
}

/// A named stretch of a payload or a file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PartRule {
    pub name: String,
    pub at: usize,
    /// Without it, the part reaches to the next one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<usize>,
    /// It was added for a picture's palette, so it ends no other part.
    #[serde(default, rename = "added", skip_serializing_if = "std::ops::Not::not")]
    pub is_added: bool,
    #[serde(flatten)]
    pub form: Form,
}

/// A table of offsets that leads to parts or to strings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct TableRule {
    #[serde(default)]
    pub at: usize,
    pub rows: usize,
    #[serde(rename = "as")]
    pub encoding: Encoding,
    /// What a row adds to an offset.
    #[serde(default)]
    pub base: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_bytes: Option<usize>,
}

/// Every key is optional, so that one rule can correct a part of another.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub struct Form {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    #[serde(flatten)]
    keys: Keys,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parts: Option<Vec<PartRule>>,
    /// The first key that was written, and that no kind has.
    #[serde(skip)]
    unknown: Option<String>,
}

/// A form as a user wrote it.
#[derive(Deserialize)]
struct Written {
    kind: Option<Kind>,
    parts: Option<Vec<PartRule>>,
    #[serde(flatten)]
    keys: Keys,
}

/// The keys get the order and the spelling in which their kinds write them, so equal forms have one text.
impl TryFrom<Written> for Form {
    type Error = serde_json::Error;

    fn try_from(Written { kind, parts, keys: mut left }: Written) -> Result<Self, Self::Error> {
        left.retain(|_, value| !value.is_null());
        let mut keys = kind.map(|kind| kind.known_keys(&left)).transpose()?.unwrap_or_default();
        // Kinds may give one key different types, so a value is only wrong if no kind takes it.
        let mut fault = None;
        for other in KINDS {
            left.retain(|key, _| !keys.contains_key(key));
            if left.is_empty() {
                break;
            }
            match other.known_keys(&left) {
                Ok(known) => keys.extend(known),
                Err(why) => fault = fault.or(Some(why)),
            }
        }
        left.retain(|key, _| !keys.contains_key(key));
        if let Some(fault) = fault.filter(|_| !left.is_empty()) {
            return Err(fault);
        }
        Ok(Self { kind, keys, parts, unknown: left.keys().next().cloned() })
    }
}

pub(super) fn keys_of(settings: &impl Serialize) -> Keys {
    match serde_json::to_value(settings) {
        Ok(Value::Object(keys)) => keys,
        _ => unreachable!("the settings of a kind are a struct of plain values"),
    }
}

impl Form {
    pub fn of<K: AssetKind>(settings: &K) -> Self {
        Self { kind: Some(Kind::of::<K>()), keys: keys_of(settings), ..Self::default() }
    }

    /// A form that says only one thing.
    pub fn with_key(key: &str, value: impl Serialize) -> Self {
        let mut form = Self::default();
        form.set(key, Some(value));
        form
    }

    /// This form, with each key that `other` has.
    pub fn with(mut self, other: &Self) -> Self {
        self.kind = other.kind.or(self.kind);
        self.keys.extend(other.keys.clone());
        self.parts = other.parts.clone().or(self.parts);
        self
    }

    pub fn unknown_key(&self) -> Option<&str> {
        self.unknown.as_deref()
    }

    pub fn is<K: AssetKind>(&self) -> bool {
        self.kind == Some(Kind::of::<K>())
    }

    /// What its keys say to a kind, which need not be its own.
    pub fn settings<K: AssetKind>(&self) -> K {
        K::deserialize(&self.keys).unwrap_or_default()
    }

    /// One key that several kinds share.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.keys.get(key)?).ok()
    }

    pub fn set(&mut self, key: &str, value: Option<impl Serialize>) {
        match value.and_then(|value| serde_json::to_value(value).ok()) {
            Some(value) => self.keys.insert(key.into(), value),
            None => self.keys.shift_remove(key),
        };
    }

    pub fn palette(&self) -> Option<PaletteRule> {
        self.get("palette")
    }

    /// The bits of a pixel, if it has pixels.
    pub fn depth(&self) -> usize {
        if self.is::<Map>() {
            return self.settings::<Map>().usual_depth();
        }
        self.settings::<Picture>().depth_in_use()
    }

    pub fn is_iff(&self) -> bool {
        self.get("layout") == Some(Layout::Iff)
    }

    pub fn code_page(&self) -> Option<&str> {
        self.keys.get("code-page")?.as_str()
    }

    /// An asset of no known kind is bytes.
    pub fn kind_in_use(&self) -> Kind {
        self.kind.unwrap_or(Kind::of::<Bytes>())
    }

    pub fn has_pixels(&self) -> bool {
        self.kind_in_use().has_pixels
    }

    /// A map only shows the pixels of its tile sets.
    pub fn has_own_pixels(&self) -> bool {
        self.has_pixels() && !self.is::<Map>()
    }

    pub fn has_folder(&self) -> bool {
        self.converter().is_ok_and(|converter| converter.has_folder())
    }

    /// Its kind with that kind's settings.
    pub fn converter(&self) -> Result<Box<dyn Convert>, Unfit> {
        self.kind_in_use().read(&self.keys).map_err(unfit)
    }

    /// What follows the asset's name in that of its file, if it gets one.
    pub fn suffix(&self) -> Option<String> {
        Some(format!(".{}", self.converter().ok()?.extension()?))
    }

    /// The same for every file that it may get.
    pub fn suffixes(&self) -> Vec<String> {
        let Ok(converter) = self.converter() else { return Vec::new() };
        self.suffix().into_iter().chain(converter.other_suffixes()).collect()
    }

    /// The table of a list of strings leads to those, and any other leads to parts.
    pub fn cut(&self) -> Option<Cut> {
        match self.get("layout") {
            Some(Layout::SoundBank) => return Some(Cut::SoundBank),
            Some(Layout::Chunks) => return Some(Cut::Chunks),
            _ => {}
        }
        if let Some(table) = self.get("table").filter(|_| !self.is::<Strings>()) {
            return Some(Cut::Table(table));
        }
        self.parts.clone().filter(|parts| !parts.is_empty()).map(Cut::Places)
    }
}
