//! Palettes, as machines store them and as GIMP and Aseprite read them.

use super::{Colours, Form, Rgb, Unfit, unfit};
use crate::media::{big_endian, little_endian};
use std::collections::HashSet;

const MOST_COLOURS: usize = 256;

/// How one colour is stored.
struct Shape {
    len: usize,
    is_big_endian: bool,
    /// Of each part.
    bits: u32,
    /// Where red, green and blue lie.
    shifts: [u32; 3],
}

impl Colours {
    fn shape(self) -> Shape {
        let shape = |len, bits, shifts| Shape { len, is_big_endian: true, bits, shifts };
        match self {
            Self::Vga => shape(3, 6, [16, 8, 0]),
            Self::Rgb => shape(3, 8, [16, 8, 0]),
            Self::Rgb4 => shape(3, 4, [20, 12, 4]),
            Self::Amiga => shape(2, 4, [8, 4, 0]),
            Self::Copper => shape(4, 4, [8, 4, 0]),
            Self::Atari => shape(2, 3, [8, 4, 0]),
            Self::MegaDrive => shape(2, 3, [1, 5, 9]),
            Self::Bgr15 => Shape { is_big_endian: false, ..shape(2, 5, [0, 5, 10]) },
            Self::Rgb15 => Shape { is_big_endian: false, ..shape(2, 5, [10, 5, 0]) },
        }
    }

    /// The bytes of one colour.
    pub fn width(self) -> usize {
        self.shape().len
    }

    fn word(self, bytes: &[u8]) -> u32 {
        let Shape { len, is_big_endian, .. } = self.shape();
        (if is_big_endian { big_endian(bytes, 0, len) } else { little_endian(bytes, 0, len) }) as u32
    }

    /// The bits of a stored colour that are shown.
    fn shown_bits(self) -> u32 {
        let Shape { bits, shifts, .. } = self.shape();
        shifts.iter().map(|shift| ((1 << bits) - 1) << shift).sum()
    }

    pub fn decode(self, bytes: &[u8]) -> Rgb {
        let Shape { bits, shifts, .. } = self.shape();
        let word = self.word(bytes);
        let most = (1 << bits) - 1;
        shifts.map(|shift| ((255 * (word >> shift & most) + most / 2) / most) as u8)
    }

    /// Writes the nearest colour that the machine has. The bits that are not shown stay.
    pub(super) fn encode(self, colour: Rgb, bytes: &mut [u8]) {
        let Shape { len, is_big_endian, bits, shifts } = self.shape();
        let stored = |(part, shift): (u8, u32)| ((u32::from(part) * ((1 << bits) - 1) + 127) / 255) << shift;
        let word =
            self.word(bytes) & !self.shown_bits() | colour.into_iter().zip(shifts).map(stored).sum::<u32>();
        match is_big_endian {
            true => bytes[..len].copy_from_slice(&word.to_be_bytes()[4 - len..]),
            false => bytes[..len].copy_from_slice(&word.to_le_bytes()[..len]),
        }
    }

    /// What a colour on a screenshot stands for. Emulators differ only in how they fill the low bits.
    pub(super) fn behind(self, seen: Rgb) -> Rgb {
        let bits = self.shape().bits;
        let most = (1 << bits) - 1;
        seen.map(|part| ((255 * (u32::from(part) >> (8 - bits)) + most / 2) / most) as u8)
    }

    /// Whether the machine could have stored these bytes as a colour.
    pub(super) fn allows(self, colour: &[u8]) -> bool {
        let spare = match self {
            // The STE has a fourth bit.
            Self::Atari => 0x888,
            Self::Copper => 0x01BE_0000,
            _ => 0,
        };
        self.word(colour) & !(self.shown_bits() | spare) == 0
    }

    /// Whether all of `bytes` could be colours, and at least so many of those differ.
    pub(super) fn fits(self, bytes: &[u8], different: usize) -> bool {
        let colours = || bytes.chunks_exact(self.width());
        colours().all(|colour| self.allows(colour)) && colours().collect::<HashSet<_>>().len() >= different
    }

    pub(super) fn decode_all(self, bytes: &[u8]) -> Vec<Rgb> {
        bytes.chunks_exact(self.width()).take(MOST_COLOURS).map(|colour| self.decode(colour)).collect()
    }
}

fn format_of(form: &Form) -> Colours {
    form.colours.unwrap_or(Colours::Vga)
}

pub fn read(form: &Form, bytes: &[u8]) -> Vec<Rgb> {
    format_of(form).decode_all(bytes.get(form.skip.unwrap_or(0)..).unwrap_or_default())
}

/// `old` with the first of its colours replaced. One that looks the same keeps its bytes.
pub fn write(form: &Form, old: &[u8], colours: &[Rgb]) -> Vec<u8> {
    let format = format_of(form);
    let mut bytes = old.to_vec();
    let stored = bytes.get_mut(form.skip.unwrap_or(0)..).unwrap_or_default().chunks_exact_mut(format.width());
    for (stored, &colour) in stored.zip(colours) {
        if format.decode(stored) != colour {
            format.encode(colour, stored);
        }
    }
    bytes
}

/// How `bytes` store colours, if they are plainly a palette. A file that `is_named` like one needs less evidence.
/// `words` is how the game's machine stores a colour in two bytes.
pub fn recognise(bytes: &[u8], is_named: bool, words: Colours) -> Option<Colours> {
    let different = if is_named { 2 } else { 12 };
    // Nearly any bytes could be 15-bit colours.
    let is_telling = is_named || words != Colours::Bgr15;
    match bytes.len() {
        16 | 32 | 64 | 128 if is_telling && words.fits(bytes, different) => Some(words),
        24 | 48 | 96 | 192 | 384 if !is_named => None,
        24 | 48 | 96 | 192 | 384 | 768 if Colours::Vga.fits(bytes, different) => Some(Colours::Vga),
        24 | 48 | 96 | 192 | 384 | 768 if is_named && Colours::Rgb.fits(bytes, different) => {
            Some(Colours::Rgb)
        }
        _ => None,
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

pub(super) fn to_gimp(palette: &[Rgb]) -> String {
    let mut text = "GIMP Palette\nName: rnc\nColumns: 16\n#\n".to_owned();
    for (number, [red, green, blue]) in palette.iter().enumerate() {
        text += &format!("{red:3} {green:3} {blue:3}\t{number}\n");
    }
    text
}

pub fn from_gimp(file: &[u8]) -> Result<Vec<Rgb>, Unfit> {
    let text = String::from_utf8_lossy(file);
    if !text.trim_start_matches('\u{feff}').starts_with("GIMP Palette") {
        return Err(unfit("it is not a GIMP palette"));
    }
    let mut colours = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        if !line.trim_start().starts_with(|first: char| first.is_ascii_digit() || first == '-') {
            continue;
        }
        let parts: Option<Vec<u8>> =
            line.split_whitespace().take(3).map(|part| part.parse::<u8>().ok()).collect();
        let colour = parts.and_then(|parts| Rgb::try_from(parts).ok());
        colours.push(
            colour
                .ok_or_else(|| unfit(format!("line {number} does not have three numbers from 0 to 255")))?,
        );
    }
    Ok(colours)
}

pub(super) fn import(form: &Form, old: &[u8], file: &[u8]) -> Result<Vec<u8>, Unfit> {
    let colours = from_gimp(file)?;
    let wanted = read(form, old).len();
    if colours.len() != wanted {
        return Err(unfit(format!("it has {} colours, and must have {wanted}", colours.len())));
    }
    Ok(write(form, old, &colours))
}

#[test]
fn bits_that_are_not_shown_are_kept() {
    let form = |colours| Form { colours: Some(colours), ..Form::default() };
    assert_eq!(write(&form(Colours::Atari), &[0x08, 0x88], &[[255, 0, 0]]), [0x0F, 0x88]);
    assert_eq!(write(&form(Colours::Bgr15), &[0, 0x80], &[[255, 0, 0]]), [0x1F, 0x80]);
    assert_eq!(write(&form(Colours::Copper), &[1, 0x82, 0, 0], &[[255, 0, 0]]), [1, 0x82, 0x0F, 0]);
    assert_eq!(read(&form(Colours::Rgb4), &[0xF0; 3]), [[255; 3]]);
}
