//! Tiles that show a number, for cells whose pixels are not known.

use crate::assets::Rgb;
use crate::assets::paints::Paints;

/// The hex digits in three by five pixels. Each octal digit is a row.
const DIGITS: [u16; 16] = [
    0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757, 0o75717, 0o25755,
    0o65656, 0o34443, 0o65556, 0o74647, 0o74644,
];

/// The ink, and the papers that tell numbers apart from afar.
const COLOURS: [Rgb; 16] = [
    [255, 255, 255],
    [16, 16, 24],
    [128, 48, 48],
    [48, 112, 48],
    [56, 64, 144],
    [128, 104, 32],
    [112, 48, 128],
    [32, 112, 120],
    [88, 88, 88],
    [160, 80, 32],
    [88, 120, 24],
    [40, 96, 168],
    [152, 48, 96],
    [24, 72, 48],
    [80, 56, 32],
    [48, 40, 88],
];

pub(super) fn paints() -> Paints {
    Paints::new(vec![COLOURS.into()], 4, None)
}

/// The place in [`COLOURS`] of a number's paper.
pub(super) fn paper(number: usize) -> u16 {
    if number == 0 { 1 } else { 2 + (number % (COLOURS.len() - 2)) as u16 }
}

/// A tile with as many of the last digits of `number` as fit.
pub(super) fn numbered(number: usize, [width, height]: [usize; 2], paper: u16, ink: u16) -> Vec<u16> {
    let mut pixels = vec![paper; width * height];
    let digits = if height < 6 { 0 } else { (number.max(1).ilog(16) as usize + 1).min(width / 4) };
    for nth in 0..digits {
        let rows = DIGITS[number >> (4 * (digits - 1 - nth)) & 15];
        for dot in (0..15).filter(|dot| rows >> (14 - dot) & 1 == 1) {
            pixels[(1 + dot / 3) * width + 4 * nth + dot % 3] = ink;
        }
    }
    pixels
}
