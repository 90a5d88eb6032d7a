//! Packed Atari ST programs, and raw 68000 code. Both have the same unpacking code.

use super::{Limits, Program, stream_at};
use crate::Header;
use crate::format::limits::LEEWAY;
use crate::media::big_endian;
use std::ops::Range;

const ST_MAGIC: [u8; 2] = [0x60, 0x1A];
const ST_HEADER: usize = 28;

/// The sizes of text, data, BSS and symbols, and the flag for a program without relocations.
const ST_SIZES: usize = 16;
const ST_FLAG: usize = 2;

/// The code saves the registers, and then takes the address of the payload length.
fn stream_behind(file: &[u8], code: usize) -> Option<(Range<usize>, Header)> {
    const OPENING: [u8; 6] = [0x48, 0xE7, 0xFF, 0xFF, 0x41, 0xFA];

    file.get(code..)?.strip_prefix(&OPENING)?;
    let operand = code + OPENING.len();
    stream_at(file, operand + big_endian(file, operand, 2) - 4)
}

pub(super) fn raw(file: &[u8]) -> Option<Program> {
    /// A 68000 has 24 address bits.
    const MEMORY: usize = 1 << 24;

    let (place, _) = stream_behind(file, 0)?;
    let limits = Limits { leeway: LEEWAY, resizable: Some((MEMORY, place.start)) };
    let restore = |_: &[u8], _: &Program, mut payloads: Vec<Vec<u8>>| payloads.pop();
    Some(Program {
        name: "packed 68000 program",
        code: 0..place.start,
        streams: vec![(place, limits)],
        restore,
    })
}

pub(super) fn atari_st(file: &[u8]) -> Option<Program> {
    file.strip_prefix(&ST_MAGIC)?;
    let (place, header) = stream_behind(file, ST_HEADER)?;
    // The unpacking code moves itself behind the stream, and all of that must lie in the text and the BSS.
    let memory = big_endian(file, 2, 4).saturating_add(big_endian(file, 10, 4));
    let limits =
        Limits::fixed(&header, memory.saturating_sub(header.payload_len).saturating_sub(place.start));
    Some(Program {
        name: "packed Atari ST program",
        code: 0..place.start,
        streams: vec![(place, limits)],
        restore: restore_st,
    })
}

fn restore_st(file: &[u8], program: &Program, payloads: Vec<Vec<u8>>) -> Option<Vec<u8>> {
    let kept = file.get(program.code.end.checked_sub(ST_SIZES + ST_FLAG)?..program.code.end)?;
    let unchanged = &file[ST_MAGIC.len() + ST_SIZES..ST_HEADER - ST_FLAG];
    Some([&ST_MAGIC[..], &kept[..ST_SIZES], unchanged, &kept[ST_SIZES..], payloads.first()?].concat())
}
