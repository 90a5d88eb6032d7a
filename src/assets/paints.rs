//! Where a picture has its colours, and which number each of them has.

use super::image::{CLEAR, Rgb, distance};
use super::kinds::Palette;
use super::{Colours, Form, Layout, Need, Others, Tie, Unfit, colours, iff};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Where a picture's colours are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`palette` must be a name, a list of colours, or a table with `at`")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum PaletteRule {
    /// An asset. A `*` is the picture's own name without the extension, and `<` and `>` are the palettes before and
    /// behind it.
    Named(String),
    Listed(Vec<String>),
    At(PalettePlace),
}

impl PaletteRule {
    pub fn listed(colours: &[Rgb]) -> Self {
        Self::Listed(Self::spelled(colours))
    }

    pub fn spelled(colours: &[Rgb]) -> Vec<String> {
        colours.iter().map(|[red, green, blue]| format!("#{red:02x}{green:02x}{blue:02x}")).collect()
    }

    /// The other asset that is the palette, or has it inside.
    pub fn asset(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            Self::At(place) => place.within.as_deref(),
            Self::Listed(_) => None,
        }
    }

    pub(super) fn need(&self) -> Option<Need> {
        let stretch = if let Self::At(place) = self { Some(place.stretch()) } else { None };
        Some(Need { stretch, ..Need::new(self.asset()?, Tie::Read) })
    }

    /// How the colours lie in the bytes of its asset, which has this form.
    pub(super) fn stored_as(&self, form: &Form) -> Palette {
        match self {
            Self::At(place) => Palette { skip: Some(place.at), colours: place.colours },
            _ => form.settings(),
        }
    }

    /// Its colours in the bytes of its asset, which may be an IFF picture.
    pub fn colours_in(&self, form: &Form, bytes: &[u8]) -> Vec<Rgb> {
        if let Self::At(place) = self {
            return self.stored_as(form).read(&bytes[..place.stretch().end.min(bytes.len())]);
        }
        match iff::Picture::read(bytes) {
            Ok(picture) => picture.shown(picture.own_palettes().into_iter().next().unwrap_or_default()),
            Err(_) => self.stored_as(form).read(bytes),
        }
    }

    /// Its colours as they are now, and then as they were before. With none, a picture is grey.
    pub(super) fn palettes(&self, others: &dyn Others) -> Result<Vec<Vec<Rgb>>, Unfit> {
        if let Self::Listed(listed) = self {
            return Ok(vec![listed.iter().map(|colour| colours::parse(colour)).collect::<Result<_, _>>()?]);
        }
        let Some(palette) = self.asset().and_then(|path| others.get(path)) else { return Ok(Vec::new()) };
        let states = [palette.drafted, palette.bytes, palette.shipped];
        Ok(states.map(|bytes| self.colours_in(palette.form, bytes)).into())
    }

    /// Fails if it lists something that is no colour.
    pub fn check(&self) -> Result<(), Unfit> {
        self.palettes(&None).map(drop)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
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

impl PalettePlace {
    pub fn stretch(&self) -> Range<usize> {
        let count = self.count.unwrap_or(colours::MOST_COLOURS).min(colours::MOST_COLOURS);
        self.at..self.at.saturating_add(count * self.colours.unwrap_or(Colours::Vga).width())
    }
}

/// The colours that a picture can have.
#[derive(Clone)]
pub struct Paints {
    /// The present palette, and then those that an earlier PNG may have. All are empty for 15-bit colour.
    pub palettes: Vec<Vec<Rgb>>,
    /// What a PNG has if it was written while the picture had no palette.
    pub greys: Vec<Rgb>,
    pub direct: Colours,
    pub has_mask: bool,
    pub takes_nearest: bool,
}

impl Paints {
    /// For pixels of this depth. What the palettes lack is grey.
    pub(super) fn new(mut palettes: Vec<Vec<Rgb>>, depth: usize, layout: Option<Layout>) -> Self {
        let mut greys = colours::greys(if depth > 8 { 0 } else { 1 << depth });
        if layout == Some(Layout::GameBoy) {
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
        Self { palettes, greys, direct: Colours::Bgr15, has_mask: false, takes_nearest: false }
    }

    pub fn present(&self) -> &[Rgb] {
        &self.palettes[0]
    }

    pub(super) fn is_direct(&self) -> bool {
        self.present().is_empty()
    }

    pub fn rgba(&self, number: u16) -> [u8; 4] {
        let [red, green, blue] = match self.is_direct() {
            true => self.direct.decode(&number.to_le_bytes()),
            false => self.present().get(usize::from(number)).copied().unwrap_or_default(),
        };
        [red, green, blue, if number == CLEAR { 0 } else { 255 }]
    }

    /// Whether `number` has this colour, or had it when the picture was written out.
    pub(super) fn shows(&self, number: u16, colour: Rgb) -> bool {
        match self.is_direct() {
            _ if number == CLEAR => false,
            true => self.rgba(number).starts_with(&colour),
            false => self.palettes.iter().any(|palette| palette.get(usize::from(number)) == Some(&colour)),
        }
    }

    pub(super) fn number(&self, colour: Rgb) -> Option<u16> {
        if self.is_direct() {
            let mut word = [0; 2];
            self.direct.encode(colour, &mut word);
            return Some(u16::from_le_bytes(word));
        }
        let exact =
            self.palettes.iter().find_map(|palette| palette.iter().position(|&known| known == colour));
        let number = match exact {
            None if self.takes_nearest => {
                (0..self.present().len()).min_by_key(|&nth| distance(self.present()[nth], colour))
            }
            exact => exact,
        };
        number.map(|number| number as u16)
    }

    /// Whether a PNG's palette is still one that we wrote. An editor may have cut it, or filled it up.
    pub(super) fn wrote(&self, palette: &[Rgb]) -> bool {
        let is_it = |written: &Vec<Rgb>| written.iter().zip(palette).all(|(a, b)| a == b);
        let is_telling = palette.len() >= self.greys.len().min(3);
        !self.is_direct() && is_telling && self.palettes.iter().chain([&self.greys]).any(is_it)
    }
}
