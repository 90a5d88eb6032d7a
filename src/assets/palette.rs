//! Palettes, as machines store them and as GIMP and Aseprite read them.

use super::{Colours, Form, Rgb, Unfit, unfit};

/// The bytes of a colour, whether they make a word with its high byte first, the bits of each part, and where red,
/// green and blue lie.
fn shape(colours: Colours) -> (usize, bool, u32, [u32; 3]) {
    match colours {
        Colours::Vga => (3, true, 6, [16, 8, 0]),
        Colours::Rgb => (3, true, 8, [16, 8, 0]),
        Colours::Amiga => (2, true, 4, [8, 4, 0]),
        Colours::Atari => (2, true, 3, [8, 4, 0]),
        Colours::MegaDrive => (2, true, 3, [1, 5, 9]),
        Colours::Bgr15 => (2, false, 5, [0, 5, 10]),
        Colours::Rgb15 => (2, false, 5, [10, 5, 0]),
    }
}

pub fn decode(colours: Colours, bytes: &[u8]) -> Rgb {
    let (len, is_big_endian, bits, shifts) = shape(colours);
    let (word, most) = (
        if is_big_endian {
            crate::media::big_endian(bytes, 0, len)
        } else {
            crate::media::little_endian(bytes, 0, len)
        },
        (1 << bits) - 1,
    );
    shifts.map(|shift| ((255 * (word >> shift & most) + most / 2) / most) as u8)
}

/// The nearest colour that the machine has.
pub(super) fn encode(colours: Colours, colour: Rgb) -> Vec<u8> {
    let (len, is_big_endian, bits, shifts) = shape(colours);
    let word: u32 = colour
        .iter()
        .zip(shifts)
        .map(|(&part, shift)| ((u32::from(part) * ((1 << bits) - 1) + 127) / 255) << shift)
        .sum();
    if is_big_endian { word.to_be_bytes()[4 - len..].into() } else { word.to_le_bytes()[..len].into() }
}

/// Where each colour starts.
fn places(form: &Form, len: usize) -> (Colours, impl Iterator<Item = usize>) {
    let (colours, skip) = (form.colours.unwrap_or(Colours::Vga), form.skip.unwrap_or(0));
    let step = shape(colours).0;
    (colours, (0..(len.saturating_sub(skip) / step).min(256)).map(move |nth| skip + nth * step))
}

pub fn read(form: &Form, bytes: &[u8]) -> Vec<Rgb> {
    let (colours, places) = places(form, bytes.len());
    places.map(|at| decode(colours, &bytes[at..])).collect()
}

/// How `bytes` store colours, if they are plainly a palette. A file that `is_named` like one needs less evidence.
pub fn recognise(bytes: &[u8], is_named: bool) -> Option<Colours> {
    let is_varied = |len: usize| {
        bytes.chunks(len).collect::<std::collections::HashSet<_>>().len() >= if is_named { 2 } else { 12 }
    };
    let uses_only = |bits: u16| bytes.as_chunks().0.iter().all(|&word| u16::from_be_bytes(word) & !bits == 0);
    match bytes.len() {
        32 | 64 | 128 if is_varied(2) && uses_only(0x0EEE) => Some(Colours::MegaDrive),
        32 | 64 if is_varied(2) && uses_only(0x0FFF) => Some(Colours::Amiga),
        len @ (24 | 48 | 96 | 192 | 384 | 768) if (is_named || len == 768) && is_varied(3) => {
            match bytes.iter().all(|&byte| byte < 64) {
                true => Some(Colours::Vga),
                false => is_named.then_some(Colours::Rgb),
            }
        }
        _ => None,
    }
}

pub(super) fn to_gimp(palette: &[Rgb]) -> String {
    let lines = palette
        .iter()
        .enumerate()
        .map(|(index, [red, green, blue])| format!("{red:3} {green:3} {blue:3}\t{index}\n"));
    ["GIMP Palette\nName: rnc\nColumns: 16\n#\n".to_owned()].into_iter().chain(lines).collect()
}

pub(super) fn import(form: &Form, old: &[u8], file: &[u8]) -> Result<Vec<u8>, Unfit> {
    let text = String::from_utf8_lossy(file);
    if !text.trim_start_matches('\u{feff}').starts_with("GIMP Palette") {
        return Err(unfit("it is not a GIMP palette"));
    }
    let colour = |(line, number): (&str, usize)| {
        let parts: Option<Vec<u8>> = line.split_whitespace().take(3).map(|part| part.parse().ok()).collect();
        parts
            .and_then(|parts| Rgb::try_from(parts).ok())
            .ok_or_else(|| unfit(format!("line {number} does not have three numbers from 0 to 255")))
    };
    let lines = text.lines().zip(1..).filter(|(line, _)| {
        line.trim_start().starts_with(|first: char| first.is_ascii_digit() || first == '-')
    });
    let (new, before, mut bytes) =
        (lines.map(colour).collect::<Result<Vec<_>, _>>()?, read(form, old), old.to_vec());
    if new.len() != before.len() {
        return Err(unfit(format!("it has {} colours, and must have {}", new.len(), before.len())));
    }
    let (colours, places) = places(form, old.len());
    for (at, (colour, _)) in places.zip(new.into_iter().zip(before)).filter(|(_, (new, old))| new != old) {
        let stored = encode(colours, colour);
        bytes[at..][..stored.len()].copy_from_slice(&stored);
    }
    Ok(bytes)
}
