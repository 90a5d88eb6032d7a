//! A payload that starts with a file of a known format, and has more behind that.

use super::Form;
use super::cut::{Part, Split};
use crate::media::{big_endian, little_endian};

/// The length of the file that some bytes start with, if it is of this format.
type Measure = fn(&[u8]) -> Option<usize>;

const FORMATS: [(&str, Measure); 5] =
    [("BMP", bmp), ("PCX", pcx), ("TIM", tim), ("VOC", voc), ("MIDI", midi)];

fn bmp(bytes: &[u8]) -> Option<usize> {
    let has_header =
        matches!(bytes, [b'B', b'M', _, _, _, _, 0, 0, 0, 0, _, _, 0, 0, 12 | 40 | 108 | 124, 0, ..]);
    has_header.then(|| little_endian(bytes, 2, 4))
}

fn pcx(bytes: &[u8]) -> Option<usize> {
    const HEADER_LEN: usize = 128;
    const PALETTE_MARK: u8 = 12;

    let [10, 0 | 2..=5, 1, 1 | 2 | 4 | 8, 0, 0, 0, 0, ..] = bytes else { return None };
    let planes = usize::from(*bytes.get(65)?);
    let mut left = (little_endian(bytes, 10, 2) + 1).checked_mul(planes * little_endian(bytes, 66, 2))?;
    let mut at = HEADER_LEN;
    while left > 0 {
        let (pixels, len) = match *bytes.get(at)? {
            run @ 0xC0.. => (usize::from(run & 0x3F), 2),
            _ => (1, 1),
        };
        left = left.saturating_sub(pixels);
        at += len;
    }
    Some(if bytes[3] == 8 && bytes.get(at) == Some(&PALETTE_MARK) { at + 769 } else { at })
}

fn tim(bytes: &[u8]) -> Option<usize> {
    let blocks = match bytes {
        [0x10, 0, 0, 0, 2, 0, 0, 0, ..] => 1,
        [0x10, 0, 0, 0, 8 | 9, 0, 0, 0, ..] => 2,
        _ => return None,
    };
    (0..blocks).try_fold(8_usize, |at, _| {
        at.checked_add(Some(little_endian(bytes, at, 4)).filter(|&len| len >= 12)?)
    })
}

fn voc(bytes: &[u8]) -> Option<usize> {
    let mut at = bytes.starts_with(b"Creative Voice File").then(|| little_endian(bytes, 20, 2))?;
    while *bytes.get(at)? != 0 {
        at += 4 + little_endian(bytes, at + 1, 3);
    }
    Some(at + 1)
}

fn midi(bytes: &[u8]) -> Option<usize> {
    let tracks = bytes.starts_with(b"MThd").then(|| big_endian(bytes, 10, 2))?;
    (0..=tracks).try_fold(0_usize, |at, _| at.checked_add(8)?.checked_add(big_endian(bytes, at + 4, 4)))
}

/// The format and the length of the file that `bytes` start with.
fn first_file(bytes: &[u8]) -> Option<(&'static str, usize)> {
    let (name, len) = FORMATS.iter().find_map(|(name, measure)| Some((*name, measure(bytes)?)))?;
    (1..=bytes.len()).contains(&len).then_some((name, len))
}

pub(crate) fn starts_with_file(bytes: &[u8]) -> bool {
    first_file(bytes).is_some_and(|(_, len)| !is_padding(&bytes[len..]))
}

/// So few bytes behind a file only fill up its last block, if they are all alike.
pub(super) fn is_padding(rest: &[u8]) -> bool {
    const LONGEST: usize = 2048;

    rest.len() <= LONGEST && rest.iter().all(|&byte| byte == rest[0])
}

/// Each file is a part, and so is the rest. Only the last may change its length, as nothing says how the game finds it.
pub(super) fn read(bytes: &[u8]) -> Option<Split> {
    let mut parts = Vec::new();
    let mut at = 0;
    while !is_padding(&bytes[at..]) {
        let (name, len) = first_file(&bytes[at..]).unwrap_or(("REST", bytes.len() - at));
        parts.push(Part {
            name: format!("{name}-{:02}", parts.len()),
            place: at..at + len,
            form: Form::default(),
        });
        at += len;
    }
    let last = parts.last()?.place.start;
    (parts.len() > 1).then_some(Split { parts, other_data: Some(last), ..Split::default() })
}
