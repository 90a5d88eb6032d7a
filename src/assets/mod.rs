//! What payloads hold, as files that people can edit: PNG, WAV, text, gettext strings, palettes, maps and CSV.
//!
//! A file is always taken back over the payload that it came from, so nothing changes but the edit.
//! The front ends of this project share this module. It is no part of the API that releases keep.
#![allow(missing_docs)]

mod bits;
mod chunks;
mod colours;
pub mod cut;
pub mod detect;
mod form;
mod iff;
mod image;
pub mod kinds;
mod layers;
mod leading;
pub mod letters;
mod material;
mod paints;
mod png;
mod po;
mod raster;
mod search;
pub mod sheet;
mod sound_bank;
pub mod splice;
mod unfit;
mod wav;

pub use crate::media::encoding::Encoding;
pub use bits::Bits;
pub use colours::Colours;
pub use form::{Form, Layout, PartRule, TableRule};
pub use iff::palette_in as iff_palette;
pub use image::{CLEAR, Image, Rgb};
pub use kinds::{AssetKind, Convert, Kind, signed_form};
pub use material::{Files, Leniency, Material, Need, Others, Remark, Taken, Tie};
pub use paints::{PalettePlace, PaletteRule};
pub use raster::{Mask, Raster};
pub use search::Sought;
pub use unfit::Unfit;

pub(crate) use leading::starts_with_file;
pub(crate) use sound_bank::is_sound_bank;
use unfit::unfit;
