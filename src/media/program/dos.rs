//! Packed DOS programs.

use super::{Limits, Program, stream_at};
use crate::format::limits::LEEWAY;
use crate::media::little_endian;

const PARAGRAPH: usize = 16;
const PAGE: usize = 512;

/// Words of an EXE header. ProPack keeps the original's two memory sizes behind the usual fields, and makes
/// `RELOCATION_TABLE` point at its own shorter table.
const LAST_PAGE_BYTES: usize = 2;
const PAGES: usize = 4;
const RELOCATIONS: usize = 6;
const HEADER_PARAGRAPHS: usize = 8;
const STACK_SEGMENT: usize = 14;
const CODE_SEGMENT: usize = 22;
const RELOCATION_TABLE: usize = 24;
const USUAL_FIELDS: usize = 28;

/// Words in front of the unpacking code, behind the original's IP, CS, SP and SS.
const STREAM_OFFSET: usize = 8;
const STREAM_PARAGRAPHS: usize = 10;

fn word(file: &[u8], at: usize) -> usize {
    little_endian(file, at, 2)
}

pub(super) fn com(file: &[u8]) -> Option<Program> {
    /// Where DOS loads it, and what its segment must keep for the moved code and the stack.
    const ORIGIN: usize = 0x100;
    const RESERVED: usize = 0x900;

    // Method 1 first makes room on the stack. Then `mov si` takes the address of the payload length.
    let operand = match file {
        [0xBE, ..] => 1,
        [0x83, 0xEC, _, 0x8B, 0xEC, 0xBE, ..] => 6,
        _ => return None,
    };
    let (place, _) = stream_at(file, word(file, operand).checked_sub(ORIGIN + 4)?)?;
    let limits = Limits { leeway: LEEWAY, resizable: Some((0x1_0000 - ORIGIN - RESERVED, place.start)) };
    let restore = |_: &[u8], _: &Program, mut payloads: Vec<Vec<u8>>| payloads.pop();
    Some(Program {
        name: "packed DOS COM program",
        code: 0..place.start,
        streams: vec![(place, limits)],
        restore,
    })
}

pub(super) fn exe(file: &[u8]) -> Option<Program> {
    let module = word(file, HEADER_PARAGRAPHS) * PARAGRAPH;
    // DOS takes the letters in either order.
    if !matches!(file.first_chunk(), Some(b"MZ" | b"ZM"))
        || word(file, RELOCATIONS) != 0
        || word(file, CODE_SEGMENT) != 0
    {
        return None;
    }
    let (place, header) = stream_at(file, module + word(file, module + STREAM_OFFSET))?;
    let paragraphs = word(file, module + STREAM_PARAGRAPHS);
    if paragraphs.abs_diff(place.len() / PARAGRAPH) > 1 {
        return None;
    }
    // The code moves the stream's paragraphs to just below the stack's segment.
    let moved_end = (word(file, STACK_SEGMENT).saturating_sub(paragraphs)) * PARAGRAPH + place.len();
    let limits = Limits::fixed(&header, moved_end.saturating_sub(header.payload_len));
    Some(Program {
        name: "packed DOS EXE program",
        code: 0..place.start,
        streams: vec![(place, limits)],
        restore: restore_exe,
    })
}

fn restore_exe(file: &[u8], program: &Program, mut payloads: Vec<Vec<u8>>) -> Option<Vec<u8>> {
    let (image, module) = (payloads.pop()?, word(file, HEADER_PARAGRAPHS) * PARAGRAPH);
    // Each group is a count, a segment, and a step from one offset to the next for each of the count.
    let mut groups = file.get(module + word(file, RELOCATION_TABLE)..program.code.end)?;
    let mut relocations = Vec::new();
    while let count @ 1.. = usize::from(*groups.split_off_first()?) {
        let (segment, mut offset) = (word(groups.split_off(..2)?, 0), 0);
        for &step in groups.split_off(..count)? {
            offset += usize::from(step);
            relocations.extend([offset, segment]);
        }
    }
    let header_len = (USUAL_FIELDS + 2 * relocations.len()).next_multiple_of(PARAGRAPH);
    let len = header_len + image.len();
    let [ip, cs, sp, ss] = [0, 2, 4, 6].map(|at| word(file, module + at));
    let [least, most] = [0, 2].map(|at| word(file, USUAL_FIELDS + at));
    let sizes = [len % PAGE, len.div_ceil(PAGE), relocations.len() / 2, header_len / PARAGRAPH, least, most];
    let fields = sizes.into_iter().chain([ss, sp, 0, ip, cs, USUAL_FIELDS, 0]).chain(relocations);

    let mut restored = b"MZ".to_vec();
    for field in fields {
        restored.extend(u16::try_from(field).ok()?.to_le_bytes());
    }
    restored.resize(header_len, 0);
    restored.extend(image);
    // An overlay lies behind what DOS loads.
    let loaded =
        (word(file, PAGES) * PAGE).checked_sub((PAGE - word(file, LAST_PAGE_BYTES) % PAGE) % PAGE)?;
    restored.extend(file.get(loaded..).unwrap_or_default());
    Some(restored)
}
