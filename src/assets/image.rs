//! A picture as the game's own numbers, and how a colour becomes one of them.

use super::{Colours, palette};

pub type Rgb = [u8; 3];

/// The number of a pixel that a mask leaves out.
pub const CLEAR: u16 = u16::MAX;

/// No picture has more pixels, which bounds what a false header can cost.
pub(super) const MOST_PIXELS: usize = 1 << 26;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Image {
    pub width: usize,
    pub height: usize,
    /// A place in the palette, or a 15-bit colour.
    pub pixels: Vec<u16>,
}

/// The colours that a picture can have.
pub(super) struct Paints {
    /// The present palette comes first. They are empty for 15-bit colour.
    pub palettes: Vec<Vec<Rgb>>,
    pub direct: Colours,
    pub has_mask: bool,
    pub takes_nearest: bool,
}

impl Paints {
    pub fn is_direct(&self) -> bool {
        self.palettes[0].is_empty()
    }

    pub fn colour(&self, number: u16) -> Rgb {
        if self.is_direct() {
            palette::decode(self.direct, &number.to_le_bytes())
        } else {
            self.palettes[0].get(usize::from(number)).copied().unwrap_or_default()
        }
    }

    /// Whether `number` has this colour, or had it when the picture was written out.
    pub fn shows(&self, number: u16, colour: Rgb) -> bool {
        if self.is_direct() {
            self.colour(number) == colour
        } else {
            self.palettes.iter().any(|it| it.get(usize::from(number)) == Some(&colour))
        }
    }

    pub fn number(&self, colour: Rgb) -> Option<u16> {
        if self.is_direct() {
            return palette::encode(self.direct, colour)
                .first_chunk()
                .map(|bytes| u16::from_le_bytes(*bytes) & 0x7FFF);
        }
        // The eye weighs green most.
        let distance = |other: &Rgb| {
            [3, 4, 2]
                .iter()
                .zip(other)
                .zip(colour)
                .map(|((weight, a), b)| weight * u32::from(a.abs_diff(b)).pow(2))
                .sum::<u32>()
        };
        let nearest = || {
            self.palettes[0]
                .iter()
                .enumerate()
                .min_by_key(|(_, other)| distance(other))
                .map(|(index, _)| index)
        };
        let exact =
            self.palettes.iter().find_map(|palette| palette.iter().position(|&other| other == colour));
        exact.or_else(|| nearest().filter(|_| self.takes_nearest)).map(|index| index as u16)
    }
}
