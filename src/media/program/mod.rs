//! Programs that ProPack packed behind its own unpacking code.
//!
//! Each is known by its layout: the code's first instructions must point at a stream. That code stays as it
//! is, so an edit must keep to the [`Limits`] that it was written for.

mod amiga;
mod dos;
mod m68000;

use super::encoding::Encoding;
use super::{Changed, Effects, Growth, Opened, Part, Refusal, Volume};
use super::{big_endian, little_endian};
use crate::format::limits::LEEWAY;
use crate::{Error, Format, Header, UnpackOptions};
use std::ops::Range;

/// What a program's unpacking code can take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Limits {
    pub leeway: usize,
    /// If the code reads both lengths from the stream: the longest payload, and the bytes of code that the
    /// stream must save. Otherwise both lengths must stay.
    pub resizable: Option<(usize, usize)>,
}

impl Limits {
    fn fixed(header: &Header, spare: usize) -> Self {
        Self { leeway: spare.min(LEEWAY).max(header.leeway.unwrap_or(0).into()), resizable: None }
    }
}

/// Makes the original program from the packed one and the payload of each stream.
type Restore = fn(&[u8], &Program, Vec<Vec<u8>>) -> Option<Vec<u8>>;

pub(crate) struct Program {
    pub name: &'static str,
    /// The unpacking code, which has the signature in it.
    code: Range<usize>,
    streams: Vec<(Range<usize>, Limits)>,
    restore: Restore,
}

/// The stream at `at`, if it is whole and has a right packed CRC.
fn stream_at(file: &[u8], at: usize) -> Option<(Range<usize>, Header)> {
    let options = UnpackOptions::new().format(Format::Standard).max_payload(usize::MAX);
    let header = Header::parse_with(file.get(at..)?, &options).ok().filter(Header::has_chunks)?;
    Some((at..at + header.stream_len(), header))
}

impl Program {
    pub fn recognise(file: &[u8]) -> Option<Self> {
        [dos::exe, dos::com, m68000::atari_st, m68000::raw, amiga::recognise]
            .into_iter()
            .find_map(|recognise| recognise(file))
    }

    /// The program as it was before it was packed.
    pub fn restore(&self, file: &[u8], options: &UnpackOptions) -> Result<Vec<u8>, Error> {
        let (mut payloads, mut left) = (Vec::new(), options.max_payload);
        for (place, _) in &self.streams {
            let options = UnpackOptions { format: None, ..options.clone() }.max_payload(left);
            let payload = crate::unpack_with(&file[place.clone()], &options)?;
            left -= payload.len();
            payloads.push(payload);
        }
        (self.restore)(file, self, payloads).ok_or(Error::BadProgram)
    }
}

pub(super) fn open(file: &[u8]) -> Option<Opened> {
    let program = Program::recognise(file)?;
    let part = |(place, limits): &(Range<usize>, Limits)| {
        Part::new(None, vec![place.clone()], Growth::Program(*limits))
    };
    let (name, parts, structure) =
        (program.name, program.streams.iter().map(part).collect(), vec![program.code.clone()]);
    Some(Opened { structure, ..Opened::new(name, program, parts) })
}

impl Volume for Program {
    fn put(&self, file: &mut Vec<u8>, changed: Changed, _: &mut Effects) -> Result<(), Refusal> {
        for (index, stream) in changed {
            let (place, limits) = &self.streams[index];
            if limits.resizable.is_none() && stream.len() != place.len() {
                return Err(Refusal::Because(
                    "the program's unpacking code needs a stream of the old length",
                ));
            }
            file.splice(place.clone(), stream);
        }
        Ok(())
    }
}

/// Whether it starts as a program does: for the Amiga, the Atari ST, the PlayStation or DOS.
pub(crate) fn has_header(bytes: &[u8]) -> bool {
    let is_dos = matches!(bytes, [b'M', b'Z', _, 0 | 1, ..]);
    bytes.len() > 28
        && (is_dos
            || [&b"\0\0\x03\xF3\0\0\0\0"[..], b"\x60\x1A\0", b"PS-X EXE"]
                .iter()
                .any(|start| bytes.starts_with(start)))
}

/// The same, or whether it has 68000 code, which many games load with no header.
pub(crate) fn has_code(bytes: &[u8]) -> bool {
    const RETURN: u16 = 0x4E75;
    /// `jsr`, `bsr`, `lea` and `movem`. No text has these.
    const COMMON: [u16; 6] = [0x4EB9, 0x6100, 0x41F9, 0x41FA, 0x48E7, 0x4CDF];

    let fewest = (bytes.len() / 4096).max(8);
    let words = || bytes.as_chunks().0.iter().map(|&word| u16::from_be_bytes(word));
    let has_many = |opcodes: &[u16]| words().filter(|word| opcodes.contains(word)).count() >= fewest;
    if has_header(bytes) {
        return true;
    }
    has_many(&[RETURN]) && has_many(&COMMON)
}

/// What the header of a program says of its loading.
pub(crate) struct Loaded {
    /// So many bytes of its file go into memory. More would lie in what the program clears or uses otherwise.
    pub len: usize,
    /// How its code holds an address, and what that adds to an offset in its file.
    pub base: Option<(Encoding, i64)>,
}

pub(crate) fn loaded(bytes: &[u8]) -> Option<Loaded> {
    const ATARI_HEADER: usize = 0x1C;
    const PLAYSTATION_HEADER: usize = 0x800;
    const DOS_PAGE: usize = 512;

    let [big, little] = [big_endian, little_endian].map(|read| move |at, width| read(bytes, at, width));
    Some(match bytes.first().filter(|_| has_header(bytes))? {
        b'P' => Loaded {
            len: PLAYSTATION_HEADER.saturating_add(little(0x1C, 4)),
            base: Some((Encoding::U32Le, little(0x18, 4) as i64 - PLAYSTATION_HEADER as i64)),
        },
        0x60 => Loaded {
            len: ATARI_HEADER.saturating_add(big(2, 4)).saturating_add(big(6, 4)),
            base: Some((Encoding::U32Be, -(ATARI_HEADER as i64))),
        },
        // A program of 32 bits has a header of its own behind that of DOS, whose relocations then start at 0x40.
        b'M' if little(0x18, 2) == 0x40 => Loaded { len: bytes.len(), base: None },
        b'M' => {
            let unused = (DOS_PAGE - little(2, 2)) % DOS_PAGE;
            Loaded { len: (little(4, 2) * DOS_PAGE).saturating_sub(unused), base: None }
        }
        _ => Loaded { len: super::hunks::parse(bytes).map_or(bytes.len(), |(_, end)| end), base: None },
    })
}

/// What an Amiga program's own tables say of its bytes.
pub(crate) struct Relocated {
    /// The bytes that go into memory.
    pub loaded: Vec<std::ops::Range<usize>>,
    /// The place of each address in the file, and that of the byte which it leads to.
    pub addresses: Vec<(usize, usize)>,
}

pub(crate) fn relocated(file: &[u8]) -> Option<Relocated> {
    let (hunks, end) = super::hunks::parse(file)?;
    let mut addresses = Vec::new();
    for hunk in &hunks {
        for (lists, width) in [(&hunk.relocations, 4), (&hunk.short_relocations, 2)] {
            for (target, offsets) in lists {
                let address = |listed: usize| {
                    let at = hunk
                        .bytes
                        .start
                        .checked_add(super::big_endian(file, listed, width))
                        .filter(|at| at + 4 <= hunk.bytes.end)?;
                    let into = &hunks.get(*target)?.bytes;
                    Some((at, into.start + super::big_endian(file, at, 4).min(into.len())))
                };
                addresses.extend(offsets.clone().step_by(width).filter_map(address));
            }
        }
    }
    let loaded = hunks.into_iter().map(|hunk| hunk.bytes).chain(std::iter::once(end..file.len())).collect();
    Some(Relocated { loaded, addresses })
}
