//! How a payload is read. Rules, profiles and manifests all have these keys.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Picture,
    Sprites,
    Palette,
    Sound,
    Text,
    Strings,
    Bytes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// All the bits of a pixel lie together.
    Rows,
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
    /// The file says how it is laid out.
    Iff,
    /// Runs of pixels and of gaps, as in Bullfrog's sprites for the PC.
    Runs,
    /// A sound that the game has as a WAV file.
    Wav,
    /// Dungeon Keeper's bank of WAV files.
    SoundBank,
    /// Strings, one behind another.
    List,
    /// Strings among code or data.
    Scattered,
}

/// How a colour is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Colours {
    Vga,
    Rgb,
    /// Three bytes, of which only the top four bits count.
    Rgb4,
    Amiga,
    /// An Amiga's colours, each behind the address of its register.
    Copper,
    Atari,
    #[serde(rename = "megadrive")]
    MegaDrive,
    /// 15 bits with red lowest, as on the SNES and the PlayStation.
    Bgr15,
    /// 15 bits with red highest, as on the PC.
    Rgb15,
}

/// What a 1 means in the plane in front of a picture's own, or behind them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mask {
    None,
    Clear,
    Solid,
    ClearLast,
    SolidLast,
}

/// Where a picture's colours are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`palette` must be a name, a list of colours, or a table with `at`")]
pub enum PaletteRule {
    /// An asset. A `*` is the picture's own name without the extension, and `<` and `>` are the palettes before and
    /// behind it.
    Named(String),
    Listed(Vec<String>),
    At(PalettePlace),
}

impl PaletteRule {
    pub fn listed(colours: &[super::Rgb]) -> Self {
        Self::Listed(
            colours.iter().map(|[red, green, blue]| format!("#{red:02x}{green:02x}{blue:02x}")).collect(),
        )
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PalettePlace {
    /// If not the picture's own payload.
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    pub at: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub colours: Option<Colours>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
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
pub struct TableRule {
    #[serde(default)]
    pub at: usize,
    pub rows: usize,
    #[serde(rename = "as")]
    pub encoding: String,
    /// What a row adds to an offset.
    #[serde(default)]
    pub base: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_bytes: Option<usize>,
}

/// How some bytes are cut into parts.
#[derive(Debug, Clone)]
pub enum Cut {
    Places(Vec<PartRule>),
    Table(TableRule),
    SoundBank,
}

macro_rules! form {
    ($($(#[$doc:meta])* $key:ident: $value:ty,)*) => {
        /// Every key is optional, so that one rule can correct a part of another.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub struct Form {
            $($(#[$doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $key: Option<$value>,)*
        }

        impl Form {
            /// This form, with each key that `other` has.
            pub fn with(self, other: &Self) -> Self {
                Self { $($key: other.$key.clone().or(self.$key),)* }
            }
        }
    };
}

form! {
    kind: Kind,
    layout: Layout,
    width: usize,
    /// Without a width, how far in front of the stream it lies, in 16 bits with the low byte first.
    width_at: usize,
    /// The same for the numbers whose product is the height.
    height_at: Vec<usize>,
    height: usize,
    /// Bits for each pixel, without the mask.
    depth: usize,
    /// The width and height of a tile. Each is laid out as a picture of its own. With zeros, there are none.
    tile: [usize; 2],
    mask: Mask,
    /// Bytes in front of the first pixel, colour or sample.
    skip: usize,
    palette: PaletteRule,
    /// The asset that has its sprites' places, and the length of a row there.
    index: String,
    row_bytes: usize,
    /// Of a palette, of a picture's palette, or of pixels that are colours.
    colours: Colours,
    /// How many of the assets that are numbered behind it may draw parts of it again.
    layers: usize,
    rate: u32,
    signed: bool,
    code_page: String,
    /// The game finds a string of a list by counting those in front of it.
    counted: bool,
    /// What leads to its strings. In any other kind, it leads to its parts.
    table: TableRule,
    parts: Vec<PartRule>,
    /// What a file of bytes is called, so that a player opens it.
    extension: String,
}

impl Form {
    pub fn of(kind: Kind) -> Self {
        Self { kind: Some(kind), ..Self::default() }
    }

    pub fn has_pixels(&self) -> bool {
        matches!(self.kind, Some(Kind::Picture | Kind::Sprites))
    }

    pub fn cut(&self) -> Option<Cut> {
        match (&self.table, &self.parts) {
            _ if self.layout == Some(Layout::SoundBank) => Some(Cut::SoundBank),
            (Some(table), _) if self.kind != Some(Kind::Strings) => Some(Cut::Table(table.clone())),
            (_, Some(parts)) if !parts.is_empty() => Some(Cut::Places(parts.clone())),
            _ => None,
        }
    }

    /// The asset that has its colours.
    pub fn palette_name(&self) -> Option<&str> {
        if let Some(PaletteRule::Named(name)) = &self.palette { Some(name) } else { None }
    }

    /// The other asset that is its palette, or has that in it.
    pub fn palette_holder(&self) -> Option<&str> {
        if let Some(PaletteRule::At(place)) = &self.palette {
            place.within.as_deref()
        } else {
            self.palette_name()
        }
    }

    /// Its depth, or the usual one of its layout.
    pub fn depth_in_use(&self) -> usize {
        let usual = match self.layout {
            None | Some(Layout::Rows | Layout::Runs | Layout::Iff) => 8,
            Some(Layout::GameBoy) => 2,
            Some(_) => 4,
        };
        self.depth.unwrap_or(usual).clamp(1, 16)
    }

    /// What follows the asset's name in that of its file, if it gets one.
    pub fn suffix(&self) -> Option<String> {
        let is_plain = |extension: &&str| {
            extension.len() <= 8 && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        let extension = match self.kind.unwrap_or(Kind::Bytes) {
            Kind::Picture | Kind::Sprites => "png",
            Kind::Palette => "gpl",
            Kind::Sound => "wav",
            Kind::Text => "txt",
            Kind::Strings => "po",
            Kind::Bytes => self.extension.as_deref().filter(is_plain)?,
        };
        Some(format!(".{extension}"))
    }
}
