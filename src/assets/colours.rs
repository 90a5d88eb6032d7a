//! Colours, as machines store them.

use super::{Rgb, Unfit, unfit};
use crate::media::big_endian;
use serde::{Deserialize, Serialize};

pub(super) const MOST_COLOURS: usize = 256;

/// Where an AGA colour stores each nibble of `0xRRGGBB`, from the lowest on.
const AGA_NIBBLES: [u32; 8] = [0, 4, 1, 5, 2, 6, 3, 7];

/// How a colour is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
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
    /// A word with the high nibbles, and one with the low ones.
    Aga,
    /// A word for each of red, green and blue.
    Rgb48,
    /// Five bits for each of red, green and blue, and one that says whether it is solid.
    N64,
    #[serde(rename = "mastersystem")]
    MasterSystem,
    #[serde(rename = "gamegear")]
    GameGear,
}

/// Where the parts of a colour lie in its bytes.
struct BitFields {
    len: usize,
    is_big_endian: bool,
    /// The bits that each of red, green and blue has.
    bits: u32,
    /// Where red, green and blue lie.
    shifts: [u32; 3],
}

impl Colours {
    fn bit_fields(self) -> BitFields {
        let bit_fields = |len, bits, shifts| BitFields { len, is_big_endian: true, bits, shifts };
        match self {
            Self::Vga => bit_fields(3, 6, [16, 8, 0]),
            Self::Rgb => bit_fields(3, 8, [16, 8, 0]),
            Self::Rgb4 => bit_fields(3, 4, [20, 12, 4]),
            Self::Amiga => bit_fields(2, 4, [8, 4, 0]),
            Self::Copper => bit_fields(4, 4, [8, 4, 0]),
            Self::Atari => bit_fields(2, 3, [8, 4, 0]),
            Self::MegaDrive => bit_fields(2, 3, [1, 5, 9]),
            Self::Bgr15 => BitFields { is_big_endian: false, ..bit_fields(2, 5, [0, 5, 10]) },
            Self::Rgb15 => BitFields { is_big_endian: false, ..bit_fields(2, 5, [10, 5, 0]) },
            Self::Aga => bit_fields(4, 8, [16, 8, 0]),
            Self::Rgb48 => bit_fields(6, 8, [32, 16, 0]),
            Self::N64 => bit_fields(2, 5, [11, 6, 1]),
            Self::MasterSystem => bit_fields(1, 2, [0, 2, 4]),
            Self::GameGear => BitFields { is_big_endian: false, ..bit_fields(2, 4, [0, 4, 8]) },
        }
    }

    /// The bytes of one colour.
    pub fn width(self) -> usize {
        self.bit_fields().len
    }

    /// A stored colour as one number, in which the bits of each part lie together.
    fn word(self, bytes: &[u8]) -> u64 {
        let BitFields { len, is_big_endian, .. } = self.bit_fields();
        let digit = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        let bytes = bytes.iter().take(len);
        let word = if is_big_endian { bytes.fold(0, digit) } else { bytes.rfold(0, digit) };
        match self {
            Self::Aga => AGA_NIBBLES
                .iter()
                .zip(0..)
                .map(|(stored, nth)| (word >> (4 * stored) & 15) << (4 * nth))
                .sum(),
            _ => word,
        }
    }

    /// The bits of a stored colour that are shown.
    fn shown_bits(self) -> u64 {
        let BitFields { bits, shifts, .. } = self.bit_fields();
        shifts.iter().map(|shift| ((1 << bits) - 1) << shift).sum()
    }

    pub fn decode(self, bytes: &[u8]) -> Rgb {
        let BitFields { bits, shifts, .. } = self.bit_fields();
        let word = self.word(bytes);
        let most = (1 << bits) - 1;
        shifts.map(|shift| ((255 * (word >> shift & most) + most / 2) / most) as u8)
    }

    /// Writes the nearest colour that the machine has. The bits that are not shown stay.
    pub(super) fn encode(self, colour: Rgb, bytes: &mut [u8]) {
        let BitFields { len, is_big_endian, bits, shifts } = self.bit_fields();
        let stored = |(part, shift): (u8, u32)| ((u64::from(part) * ((1 << bits) - 1) + 127) / 255) << shift;
        let mut word =
            self.word(bytes) & !self.shown_bits() | colour.into_iter().zip(shifts).map(stored).sum::<u64>();
        if self == Self::Aga {
            word = AGA_NIBBLES
                .iter()
                .zip(0..)
                .map(|(stored, nth)| (word >> (4 * nth) & 15) << (4 * stored))
                .sum();
        }
        match is_big_endian {
            true => bytes[..len].copy_from_slice(&word.to_be_bytes()[8 - len..]),
            false => bytes[..len].copy_from_slice(&word.to_le_bytes()[..len]),
        }
    }

    /// What a colour on a screenshot stands for. Emulators differ only in how they fill the low bits.
    pub(super) fn behind(self, seen: Rgb) -> Rgb {
        let bits = self.bit_fields().bits;
        let most = (1 << bits) - 1;
        seen.map(|part| ((255 * (u32::from(part) >> (8 - bits)) + most / 2) / most) as u8)
    }

    /// Whether the machine could have stored these bytes as a colour.
    pub(super) fn allows(self, colour: &[u8]) -> bool {
        let spare = match self {
            // The STE has a fourth bit.
            Self::Atari => 0x888,
            Self::Copper => 0x01BE_0000,
            Self::N64 => 1,
            _ => 0,
        };
        self.word(colour) & !(self.shown_bits() | spare) == 0
    }

    /// Whether all of `bytes` could be colours, and at least so many of those differ.
    pub(super) fn fits(self, bytes: &[u8], different: usize) -> bool {
        let colours = || bytes.chunks_exact(self.width());
        if !colours().all(|colour| self.allows(colour)) {
            return false;
        }
        let mut numbers = Vec::from_iter(colours().map(|colour| big_endian(colour, 0, colour.len())));
        numbers.sort_unstable();
        numbers.dedup();
        numbers.len() >= different
    }

    pub(super) fn decode_all(self, bytes: &[u8]) -> Vec<Rgb> {
        bytes.chunks_exact(self.width()).take(MOST_COLOURS).map(|colour| self.decode(colour)).collect()
    }
}

/// From black to white.
pub(super) fn greys(count: usize) -> Vec<Rgb> {
    (0..count).map(|number| [(255 * number / (count - 1).max(1)) as u8; 3]).collect()
}

/// A colour as `rnc.toml` lists it, such as `#ff8000` or `#f80`.
pub fn parse(text: &str) -> Result<Rgb, Unfit> {
    let digits = text.trim_start_matches('#');
    match (digits.len(), u32::from_str_radix(digits, 16).map(u32::to_be_bytes)) {
        (6, Ok([_, red, green, blue])) => Ok([red, green, blue]),
        (3, Ok([_, _, high, low])) => Ok(Colours::Amiga.decode(&[high, low])),
        _ => Err(unfit(format!("{text:?} is no colour: write one as \"#ff8000\""))),
    }
}
