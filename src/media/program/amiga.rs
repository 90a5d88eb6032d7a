//! Packed Amiga programs: a hunk of unpacking code, and then each hunk of the original.
//!
//! A packed hunk holds its old length, its old memory size, and a stream of its bytes and relocations.

use super::{Limits, Program, stream_at};
use crate::media::big_endian;
use std::ops::Range;

const HEADER: usize = 0x3F3;
const CODE: usize = 0x3E9;
const DATA: usize = 0x3EA;
const BSS: usize = 0x3EB;
const RELOCATIONS: usize = 0x3EC;
const END: usize = 0x3F2;

/// The top two bits of a type or size say what kind of memory is wanted.
const VALUE: usize = 0x3FFF_FFFF;

/// The two old sizes in front of a hunk's stream.
const OLD_SIZES: usize = 8;

struct Hunk {
    memory: usize,
    kind: usize,
    /// In longs.
    len: usize,
    bytes: Range<usize>,
    /// The offsets to correct, for each hunk that they point into.
    relocations: Vec<(usize, Range<usize>)>,
}

struct Longs<'a> {
    file: &'a [u8],
    at: usize,
}

impl Longs<'_> {
    fn skip(&mut self, count: usize) -> Option<Range<usize>> {
        let start = self.at;
        self.at = count.checked_mul(4)?.checked_add(start).filter(|&end| end <= self.file.len())?;
        Some(start..self.at)
    }

    fn next(&mut self) -> Option<usize> {
        self.skip(1).map(|long| big_endian(self.file, long.start, 4))
    }

    fn hunk(&mut self, memory: usize) -> Option<Hunk> {
        let (kind, len) = (self.next()?, self.next()?);
        let bytes = match kind & VALUE {
            CODE | DATA => self.skip(len & VALUE)?,
            BSS => self.skip(0)?,
            _ => return None,
        };
        let mut hunk = Hunk { memory, kind, len, bytes, relocations: Vec::new() };
        loop {
            let before = self.at;
            match self.next().map(|kind| kind & VALUE) {
                Some(RELOCATIONS) => {
                    while let count @ 1.. = self.next()? {
                        hunk.relocations.push((self.next()?, self.skip(count)?));
                    }
                }
                Some(END) => return Some(hunk),
                // The loader does not insist on the end mark.
                _ => {
                    self.at = before;
                    return Some(hunk);
                }
            }
        }
    }
}

fn hunks(file: &[u8]) -> Option<Vec<Hunk>> {
    let mut longs = Longs { file, at: 0 };
    let [HEADER, 0, count, 0, _] = [(); 5].map(|()| longs.next().unwrap_or(1)) else { return None };
    let sizes = longs.skip(count)?;
    sizes.step_by(4).map(|at| longs.hunk(big_endian(file, at, 4))).collect()
}

pub(super) fn recognise(file: &[u8]) -> Option<Program> {
    let hunks = hunks(file)?;
    let (first, rest) = hunks.split_first()?;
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
    let hunks = hunks(file)?.split_off(1);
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
