//! What payloads hold, as files that people can edit: PNG, WAV, UTF-8 text and GIMP palettes.
//!
//! A file is always taken back over the payload that it came from, so nothing changes but the edit.
//! The front ends of this project share this module. It is no part of the API that releases keep.
#![allow(missing_docs)]

mod detect;
mod form;
mod iff;
mod image;
pub mod palette;
mod png;
mod raster;
mod search;
mod sheet;
mod sound;
mod sprites;
pub mod text;

pub use detect::detect;
pub use form::{Colours, Form, Kind, Layout, Mask};
pub use image::{CLEAR, Image, Rgb};
pub use raster::Raster;
pub use search::Needle;
pub use sprites::recognise_bank;

use image::Paints;
use std::collections::BTreeMap;

/// Why a payload or a file cannot be converted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("the colour #{:02x}{:02x}{:02x} at {x}, {y} is not in its palette", colour[0], colour[1], colour[2])]
    Colour { colour: Rgb, x: usize, y: usize },
    #[error("it has letters beyond ASCII, and the game's code page is not known")]
    CodePage,
    #[error("{0}")]
    Other(String),
}

fn unfit(reason: impl ToString) -> Unfit {
    Unfit::Other(reason.to_string())
}

/// The files of an asset, each by what follows the asset's name: an extension, or a slash and a name.
pub type Files = BTreeMap<String, Vec<u8>>;

/// A payload, and all that is needed to read it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub form: &'a Form,
    pub bytes: &'a [u8],
    /// Its palette as it is now, and then as it was before. With none, it is shown in greys.
    pub palettes: &'a [Vec<Rgb>],
    pub index: &'a [u8],
}

/// Pictures, each by what follows the asset's name.
pub type Images = Vec<(String, Image)>;

/// A payload with an edit, and its index if that has changed.
pub type Imported = (Vec<u8>, Option<Vec<u8>>);

impl Source<'_> {
    fn kind(&self) -> Kind {
        self.form.kind.unwrap_or(Kind::Bytes)
    }

    /// Each picture in it, and their palette, which is empty for 15-bit colour.
    pub fn images(&self) -> Result<(Images, Vec<Rgb>), Unfit> {
        let (images, depth) = match (self.kind(), self.form.layout) {
            (Kind::Sprites, _) => {
                let bank = sprites::Bank::read(self)?;
                (
                    bank.images()?
                        .into_iter()
                        .map(|(row, image)| (format!("/{row:04}.png"), image))
                        .collect(),
                    bank.depth,
                )
            }
            (_, Some(Layout::Iff)) => {
                return iff::Picture::read(self.bytes)
                    .map(|it| (vec![(".png".into(), it.image())], it.palette));
            }
            _ => Raster::new(self.form, self.bytes.len())
                .map(|it| (vec![(".png".into(), it.read(self.bytes))], it.depth))?,
        };
        Ok((images, self.colours(0, depth)))
    }

    /// As many colours as `depth` gives, from the nth palette.
    fn colours(&self, nth: usize, depth: usize) -> Vec<Rgb> {
        let (count, own) =
            (if depth > 8 { 0 } else { 1 << depth }, self.palettes.get(nth).map_or(&[][..], Vec::as_slice));
        // On a Game Boy, colour 0 is white.
        let grey = |index: usize| {
            [(255 * index / (count - 1).max(1)) as u8
                ^ if self.form.layout == Some(Layout::GameBoy) { 255 } else { 0 }; 3]
        };
        (0..count).map(|index| own.get(index).copied().unwrap_or_else(|| grey(index))).collect()
    }

    fn paints(&self, depth: usize, has_mask: bool, takes_nearest: bool) -> Paints {
        let palettes = (0..self.palettes.len().max(1)).map(|nth| self.colours(nth, depth)).collect();
        Paints { palettes, direct: self.form.colours.unwrap_or(Colours::Bgr15), has_mask, takes_nearest }
    }

    pub fn export(&self) -> Result<Files, Unfit> {
        let one = |suffix: &str, bytes| Files::from([(suffix.into(), bytes)]);
        Ok(match self.kind() {
            Kind::Picture | Kind::Sprites => {
                let (images, palette) = self.images()?;
                let paints = Paints { palettes: vec![palette], ..self.paints(0, false, false) };
                images
                    .into_iter()
                    .map(|(suffix, image)| Ok((suffix, png::write(&image, &paints)?)))
                    .collect::<Result<_, _>>()?
            }
            Kind::Palette => one(".gpl", palette::to_gimp(&palette::read(self.form, self.bytes)).into()),
            Kind::Sound => one(".wav", sound::export(self.form, self.bytes)?),
            Kind::Text => one(".txt", text::export(self.form, self.bytes)?.into()),
            Kind::Bytes => {
                let extension = self
                    .form
                    .extension
                    .as_ref()
                    .filter(|it| it.len() <= 8 && it.bytes().all(|byte| byte.is_ascii_alphanumeric()));
                extension.map(|it| one(&format!(".{it}"), self.bytes.into())).unwrap_or_default()
            }
        })
    }

    /// The payload with the files that were edited. If it `takes_nearest`, any colour will do. A failure comes with
    /// the file that has it.
    pub fn import(&self, files: &Files, takes_nearest: bool) -> Result<Imported, (String, Unfit)> {
        let Some((suffix, file)) = files.first_key_value() else { return Ok((self.bytes.into(), None)) };
        let picture = || {
            if self.form.layout == Some(Layout::Iff) {
                let picture = iff::Picture::read(self.bytes)?;
                let paints = Paints {
                    palettes: vec![picture.palette.clone()],
                    ..self.paints(0, picture.has_mask, takes_nearest)
                };
                return picture.with(&png::read(file, &picture.image(), &paints, None)?);
            }
            let (raster, mut bytes) = (Raster::new(self.form, self.bytes.len())?, self.bytes.to_vec());
            let image = png::read(
                file,
                &raster.read(&bytes),
                &self.paints(raster.depth, raster.has_mask(), takes_nearest),
                None,
            )?;
            raster.write(&mut bytes, &image).map(|()| bytes)
        };
        let bytes = match self.kind() {
            Kind::Sprites => return sprites::import(self, files, takes_nearest),
            Kind::Picture => picture(),
            Kind::Palette => palette::import(self.form, self.bytes, file),
            Kind::Sound => sound::import(self.form, self.bytes, file),
            Kind::Text => text::import(self.form, self.bytes, file),
            Kind::Bytes => Ok(file.clone()),
        };
        bytes.map(|bytes| (bytes, None)).map_err(|why| (suffix.clone(), why))
    }
}

/// The colours of a palette, or of an IFF picture.
pub fn colours_in(form: &Form, bytes: &[u8]) -> Vec<Rgb> {
    iff::Picture::read(bytes).map_or_else(|_| palette::read(form, bytes), |picture| picture.palette)
}

/// The form that a payload's own signature gives.
pub fn signed_form(looks_like: &str) -> Option<Form> {
    let form = |kind, layout| Form { kind: Some(kind), layout, ..Form::default() };
    let extension = match looks_like {
        "iff-picture" => return Some(form(Kind::Picture, Some(Layout::Iff))),
        "iff-sound" => return Some(form(Kind::Sound, Some(Layout::Iff))),
        "text" => return Some(form(Kind::Text, None)),
        "midi" => "mid",
        "flic" => "flc",
        "iff" | "mod" | "wav" | "voc" | "bmp" | "pcx" | "tim" => looks_like,
        _ => return None,
    };
    Some(Form { extension: Some(extension.into()), ..form(Kind::Bytes, None) })
}
