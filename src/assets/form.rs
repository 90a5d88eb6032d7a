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
    Bytes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// All the bits of a pixel lie together.
    Rows,
    /// One whole plane after another.
    Planes,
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
}

/// How a colour is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Colours {
    Vga,
    Rgb,
    Amiga,
    Atari,
    #[serde(rename = "megadrive")]
    MegaDrive,
    /// 15 bits with red lowest, as on the SNES and the PlayStation.
    Bgr15,
    /// 15 bits with red highest, as on the PC.
    Rgb15,
}

/// What a 1 means in the plane in front of a picture's own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mask {
    None,
    Clear,
    Solid,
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
    /// The assets that have its colours and its sprites' places. A `*` is its own name without the extension, and
    /// `<` and `>` are the palettes before and behind it.
    palette: String,
    index: String,
    colours: Colours,
    rate: u32,
    signed: bool,
    code_page: String,
    /// What a file of bytes is called, so that a player opens it.
    extension: String,
}
