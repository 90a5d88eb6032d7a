//! Packed Amiga programs: a hunk of unpacking code, and then each hunk of the original.
//!
//! A packed hunk holds its old length, its old memory size, and a stream of its bytes and relocations.

use super::{Limits, Program, stream_at};
use crate::media::big_endian;
use crate::media::hunks::{self, END, HEADER, Hunk, RELOCATIONS, VALUE};

/// The two old sizes in front of a hunk's stream.
const OLD_SIZES: usize = 8;

pub(super) fn recognise(file: &[u8]) -> Option<Program> {
    let (hunks, _) = hunks::parse(file)?;
    let (first, rest) =
        hunks.split_first().filter(|_| hunks.iter().all(|hunk| hunk.short_relocations.is_empty()))?;
    // It reserves a return address and saves the registers, and later compares with the signature.
    let code = &file[first.bytes.clone()];
    let [0x48, 0x7A, _, _, 0x48, 0xE7, ..] = code else { return None };
    memchr::memmem::find(code, b"RNC")?;
    let stream = |hunk: &Hunk| {
        let (place, header) = stream_at(&file[..hunk.bytes.end], hunk.bytes.start + OLD_SIZES)?;
        // The code rounds the stream's end up twice, by a byte each time.
        let spare =
            (hunk.memory & VALUE).saturating_mul(4).saturating_sub(header.payload_len).saturating_sub(2);
        Some((place, Limits::fixed(&header, spare)))
    };
    let streams: Vec<_> = rest.iter().filter_map(stream).collect();
    (!streams.is_empty()).then_some(Program {
        name: "packed Amiga program",
        code: 0..first.bytes.end,
        streams,
        restore,
    })
}

fn restore(file: &[u8], program: &Program, payloads: Vec<Vec<u8>>) -> Option<Vec<u8>> {
    let longs =
        |values: &[usize]| values.iter().flat_map(|&value| (value as u32).to_be_bytes()).collect::<Vec<_>>();
    let hunks = hunks::parse(file)?.0.split_off(1);
    let (mut head, mut body) = (longs(&[HEADER, 0, hunks.len(), 0, hunks.len() - 1]), Vec::new());
    let mut packed = program.streams.iter().zip(payloads).peekable();
    for hunk in hunks {
        if let Some((_, payload)) = packed.next_if(|((place, _), _)| hunk.bytes.contains(&place.start)) {
            let [len, memory] = [0, 4].map(|at| big_endian(file, hunk.bytes.start + at, 4));
            payload.get(..len)?;
            head.extend(longs(&[memory]));
            body.extend([longs(&[hunk.kind, len / 4]), payload].concat());
        } else {
            head.extend(longs(&[hunk.memory]));
            body.extend([&longs(&[hunk.kind, hunk.len]), &file[hunk.bytes]].concat());
            if !hunk.relocations.is_empty() {
                body.extend(longs(&[RELOCATIONS]));
                for (target, offsets) in hunk.relocations {
                    body.extend(
                        [&longs(&[offsets.len() / 4, target.checked_sub(1)?]), &file[offsets]].concat(),
                    );
                }
                body.extend(longs(&[0]));
            }
        }
        body.extend(longs(&[END]));
    }
    Some([head, body].concat())
}
