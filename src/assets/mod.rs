//! What payloads hold, as files that people can edit: PNG, WAV, UTF-8 text, gettext strings and GIMP palettes.
//!
//! A file is always taken back over the payload that it came from, so nothing changes but the edit.
//! The front ends of this project share this module. It is no part of the API that releases keep.
#![allow(missing_docs)]

pub mod detect;
mod form;
mod iff;
mod image;
pub mod layers;
pub mod letters;
mod material;
pub mod palette;
mod png;
mod po;
mod raster;
mod search;
pub mod sheet;
mod sound;
pub mod sprites;
pub mod strings;
mod text;
mod unfit;
mod wav;

pub use form::{Colours, Cut, Form, Kind, Layout, Mask, PalettePlace, PaletteRule, PartRule, TableRule};
pub use iff::palette_in as iff_palette;
pub use image::{CLEAR, Image, Rgb};
pub use material::{Files, Imported, Leniency, Material, signed_form};
pub use raster::Raster;
pub use search::Sought;
pub use unfit::Unfit;

use unfit::unfit;
