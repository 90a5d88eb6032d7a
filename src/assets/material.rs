//! A payload with all that is needed to read it, and its way to a file and back.

use super::letters::Letters;
use super::png::{self, Paints, Png, Size};
use super::sprites::{self, Row};
use super::{
    Colours, Form, Image, Kind, Layout, Raster, Rgb, Unfit, iff, palette, sound, strings, text, unfit,
};
use std::collections::BTreeMap;

/// The files of an asset, each by what follows the asset's name: an extension, or a slash and a name.
pub type Files = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Copy)]
pub struct Material<'a> {
    pub form: &'a Form,
    pub bytes: &'a [u8],
    /// Its bytes before any edit.
    pub shipped: &'a [u8],
    /// Its palette as it is now, and then as it was before. With none, it is shown in greys.
    pub palettes: &'a [Vec<Rgb>],
    pub index: &'a [u8],
    /// What its file was written in, and what new words go into the game in.
    pub letters: &'a Letters,
    pub new_letters: &'a Letters,
}

/// What to do with colours that a palette lacks.
#[derive(Clone, Copy, Default)]
pub struct Leniency {
    pub nearest: bool,
    pub new_palette: bool,
}

/// A payload with an edit.
#[derive(Debug, Default, PartialEq)]
pub struct Imported {
    pub bytes: Vec<u8>,
    /// How the file was brought into the game's form, if it had another.
    pub remark: Option<String>,
}

impl<'a> Material<'a> {
    /// Unedited bytes that need no other asset.
    pub fn new(form: &'a Form, bytes: &'a [u8]) -> Self {
        let letters = Letters::ascii();
        Self { form, bytes, shipped: bytes, palettes: &[], index: &[], letters, new_letters: letters }
    }

    fn kind(&self) -> Kind {
        self.form.kind.unwrap_or(Kind::Bytes)
    }

    fn is_iff(&self) -> bool {
        self.form.layout == Some(Layout::Iff)
    }

    /// Each picture in it, by what follows the asset's name.
    pub fn images(&self) -> Result<Vec<(String, Image)>, Unfit> {
        if self.kind() == Kind::Sprites {
            let all = sprites::images(self.form, self.bytes, self.index)?;
            return Ok(all.into_iter().map(|(number, image)| (format!("/{number:04}.png"), image)).collect());
        }
        let image = match self.is_iff() {
            true => iff::Picture::read(self.bytes)?.image(),
            false => Raster::new(self.form, self.bytes.len())?.read(self.bytes),
        };
        Ok(vec![(".png".into(), image)])
    }

    pub(super) fn paints(&self) -> Result<Paints, Unfit> {
        let mut palettes = self.palettes.to_vec();
        let (depth, has_mask) = if self.kind() == Kind::Sprites {
            (sprites::depth(self.form), sprites::has_mask(self.form))
        } else if self.is_iff() {
            let picture = iff::Picture::read(self.bytes)?;
            palettes =
                palettes.into_iter().chain(picture.own_palettes()).map(|own| picture.shown(own)).collect();
            (picture.depth(), picture.has_mask())
        } else {
            let raster = Raster::new(self.form, self.bytes.len())?;
            (raster.depth, raster.has_mask())
        };
        let mut greys = palette::greys(if depth > 8 { 0 } else { 1 << depth });
        if self.form.layout == Some(Layout::GameBoy) {
            // There, colour 0 is white.
            greys.reverse();
        }
        palettes.resize(palettes.len().max(1), Vec::new());
        for palette in &mut palettes {
            if depth == 6 && palette.len() == 32 {
                // With six planes, an Amiga adds a darker half.
                palette.extend(palette.clone().into_iter().map(|colour| colour.map(|part| part / 2)));
            }
            palette.truncate(greys.len());
            palette.extend(&greys[palette.len()..]);
        }
        let direct = if self.form.colours == Some(Colours::Rgb15) { Colours::Rgb15 } else { Colours::Bgr15 };
        Ok(Paints { palettes, greys, direct, has_mask, takes_nearest: false })
    }

    pub fn export(&self) -> Result<Files, Unfit> {
        let file = match self.kind() {
            Kind::Picture | Kind::Sprites => {
                let paints = self.paints()?;
                let file = |(suffix, image)| Ok((suffix, png::write(&image, &paints)?));
                return self.images()?.into_iter().map(file).collect();
            }
            Kind::Palette => palette::to_gimp(&palette::read(self.form, self.bytes)).into(),
            Kind::Sound => sound::export(self.form, self.bytes)?,
            Kind::Text => text::export(self.letters, self.bytes)?.into(),
            Kind::Strings => strings::export(self)?.into(),
            Kind::Bytes => self.bytes.into(),
        };
        Ok(self.form.suffix().map(|suffix| (suffix, file)).into_iter().collect())
    }

    /// The payload with its edited file. A bank takes its files one by one, through [`Self::import_sprite`].
    pub fn import(&self, file: &[u8], takes_nearest: bool) -> Result<Imported, Unfit> {
        let bytes = match self.kind() {
            Kind::Picture => self.import_picture(file, takes_nearest)?,
            Kind::Palette => palette::import(self.form, self.bytes, file)?,
            Kind::Sound => return sound::import(self.form, self.bytes, file),
            Kind::Text => text::import(self, file)?,
            Kind::Strings => strings::import(self, file)?,
            Kind::Bytes => file.into(),
            Kind::Sprites => return Err(unfit("it is a bank, which takes a folder of sprites")),
        };
        Ok(Imported { bytes, remark: None })
    }

    fn import_picture(&self, file: &[u8], takes_nearest: bool) -> Result<Vec<u8>, Unfit> {
        let old = self.images()?.remove(0).1;
        let image =
            Png::decode(file, Size::of(&old))?.to_image(&old, &Paints { takes_nearest, ..self.paints()? })?;
        if self.is_iff() {
            return iff::Picture::read(self.bytes)?.with(&image);
        }
        let mut bytes = self.bytes.to_vec();
        Raster::new(self.form, bytes.len())?.write(&mut bytes, &image)?;
        Ok(bytes)
    }

    /// The palette that a picture's PNG brings, with `count` colours.
    pub fn palette_of(&self, file: &[u8], count: usize) -> Result<Vec<Rgb>, Unfit> {
        let png = Png::decode(file, Size::of(&self.images()?[0].1))?;
        let paints = self.paints()?;
        Ok(png.own_palette(&paints.present()[..count.min(paints.present().len())]))
    }

    /// A sprite of this bank with its edit. Both have their width and height in front, and a new one has no `old`.
    pub fn import_sprite(
        &self,
        old: Option<&[u8]>,
        file: &[u8],
        takes_nearest: bool,
    ) -> Result<Vec<u8>, Unfit> {
        let before = match old {
            Some(&[width, height, ref bytes @ ..]) => {
                sprites::decode(self.form, &Row { offset: 0, width, height }, bytes)?
            }
            _ => Image { width: 0, height: 0, pixels: Vec::new() },
        };
        let png = Png::decode(file, Size::NoSideOver(sprites::LONGEST_SIDE))?;
        let image = png.to_image(&before, &Paints { takes_nearest, ..self.paints()? })?;
        let keeps_size = (image.width, image.height) == (before.width, before.height);
        let pixels = match old {
            Some(old) if image == before => return Ok(old.into()),
            Some(old) if keeps_size => sprites::encode(self.form, &image, Some(&old[2..]))?,
            _ => sprites::encode(self.form, &image, None)?,
        };
        Ok([vec![image.width as u8, image.height as u8], pixels].concat())
    }

    /// The colours of a palette, or of an IFF picture.
    pub fn colours(&self) -> Vec<Rgb> {
        match iff::Picture::read(self.bytes) {
            Ok(picture) => picture.shown(picture.own_palettes().into_iter().next().unwrap_or_default()),
            Err(_) => palette::read(self.form, self.bytes),
        }
    }
}

/// The form that a payload's own signature gives.
pub fn signed_form(looks_like: &str) -> Option<Form> {
    let extension = match looks_like {
        "iff-picture" => return Some(Form { layout: Some(Layout::Iff), ..Form::of(Kind::Picture) }),
        "iff-sound" => return Some(Form { layout: Some(Layout::Iff), ..Form::of(Kind::Sound) }),
        "text" => return Some(Form::of(Kind::Text)),
        "midi" => "mid",
        "flic" => "flc",
        "iff" | "mod" | "wav" | "voc" | "bmp" | "pcx" | "tim" => looks_like,
        _ => return None,
    };
    Some(Form { extension: Some(extension.into()), ..Form::of(Kind::Bytes) })
}
