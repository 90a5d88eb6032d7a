//! A palette, as GIMP and Aseprite read it.

use super::{AssetKind, Clues, Convert, one_file, only_file};
use crate::assets::colours::MOST_COLOURS;
use crate::assets::splice::{self, Splice};
use crate::assets::{Colours, Files, Leniency, Material, Rgb, Taken, Unfit, unfit};
use std::ops::Range;

settings!(Palette {
    /// The bytes in front of the first colour.
    skip: usize,
    colours: Colours,
});

impl Palette {
    pub fn of(colours: Colours) -> Self {
        Self { skip: None, colours: Some(colours) }
    }

    pub fn format(&self) -> Colours {
        self.colours.unwrap_or(Colours::Vga)
    }

    /// Where its colours lie among `len` bytes.
    pub fn stretch(&self, len: usize) -> Range<usize> {
        let start = self.skip.unwrap_or(0).min(len);
        let width = self.format().width();
        start..start + ((len - start) / width).min(MOST_COLOURS) * width
    }

    pub fn read(&self, bytes: &[u8]) -> Vec<Rgb> {
        self.format().decode_all(&bytes[self.stretch(bytes.len())])
    }

    /// The changes that replace the first of its colours. One that looks the same keeps its bytes.
    pub fn write(&self, old: &[u8], colours: &[Rgb]) -> Vec<Splice> {
        let format = self.format();
        let mut changes = Vec::new();
        for (at, &colour) in self.stretch(old.len()).step_by(format.width()).zip(colours) {
            let mut stored = old[at..][..format.width()].to_vec();
            if format.decode(&stored) != colour {
                format.encode(colour, &mut stored);
                changes.push(Splice::over(at, stored));
            }
        }
        changes
    }
}

impl AssetKind for Palette {
    const NAME: &str = "palette";
    const FILE: &str = "GIMP palette";

    fn guess(&self, bytes: &[u8], clues: &Clues) -> Option<Self> {
        if self.colours.is_some() {
            return None;
        }
        let is_named = clues.is_ruled || ["pal", "col", "cmap"].iter().any(|word| clues.name.contains(word));
        recognise(bytes, is_named, clues.hardware.words).map(Self::of)
    }
}

impl Convert for Palette {
    fn extension(&self) -> Option<&str> {
        Some("gpl")
    }

    fn export(&self, asset: &Material) -> Result<Files, Unfit> {
        Ok(one_file("gpl", to_gimp(&self.read(asset.bytes))))
    }

    fn take_back(&self, asset: &Material, files: &Files, _: Leniency) -> Result<Taken, Unfit> {
        let colours = from_gimp(only_file(files))?;
        let wanted = self.read(asset.bytes).len();
        if colours.len() != wanted {
            return Err(unfit(format!("it has {} colours, and must have {wanted}", colours.len())));
        }
        Ok(Taken::of(self.write(asset.bytes, &colours)))
    }

    fn changes(&self, asset: &Material, new: &[u8]) -> Vec<Splice> {
        let width = self.format().width();
        let starts = self.stretch(asset.bytes.len().min(new.len())).step_by(width);
        splice::by_units(asset.bytes, new, starts.map(|at| [at..at + width, at..at + width]))
    }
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

fn to_gimp(palette: &[Rgb]) -> String {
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

#[test]
fn bits_that_are_not_shown_are_kept() {
    let red = |colours, old: &[u8]| splice::apply(old, &Palette::of(colours).write(old, &[[255, 0, 0]]));
    assert_eq!(red(Colours::Atari, &[0x08, 0x88]), [0x0F, 0x88]);
    assert_eq!(red(Colours::Bgr15, &[0, 0x80]), [0x1F, 0x80]);
    assert_eq!(red(Colours::Copper, &[1, 0x82, 0, 0]), [1, 0x82, 0x0F, 0]);
    assert_eq!(red(Colours::N64, &[0, 1]), [0xF8, 1]);
    assert_eq!(red(Colours::Aga, &[0x80, 1, 0, 1]), [0x8F, 0, 0x0F, 0]);
    assert_eq!(Palette::of(Colours::Aga).read(&[0x01, 0x35, 0x02, 0x46]), [[0x12, 0x34, 0x56]]);
    assert_eq!(Palette::of(Colours::Rgb48).read(&[0, 0x12, 0, 0x34, 0, 0x56]), [[0x12, 0x34, 0x56]]);
    assert_eq!(Palette::of(Colours::Rgb4).read(&[0xF0; 3]), [[255; 3]]);
}
