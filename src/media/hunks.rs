//! Amiga programs. The system loads each *hunk* on its own, and corrects the addresses that its relocations list.
//!
//! So those addresses are known, and a hunk can grow at its end without any of its bytes moving in memory.

use super::{Changed, Effects, Growth, Opened, Part, Refusal, Volume, big_endian};
use std::ops::Range;

pub(super) const HEADER: usize = 0x3F3;
const CODE: usize = 0x3E9;
const DATA: usize = 0x3EA;
const BSS: usize = 0x3EB;
pub(super) const RELOCATIONS: usize = 0x3EC;
/// The same with numbers of 16 bits. In a program, the loader takes both for that.
const SHORT_RELOCATIONS: [usize; 2] = [0x3FC, 0x3F7];
const SYMBOLS: usize = 0x3F0;
const DEBUG: usize = 0x3F1;
pub(super) const END: usize = 0x3F2;

/// The top two bits of a type or size say what kind of memory is wanted.
pub(super) const VALUE: usize = 0x3FFF_FFFF;

/// The header has five longs in front of the hunks' sizes in memory.
const MEMORY_SIZES: usize = 20;

/// All that a 68000 can address.
const MOST_MEMORY: usize = 16 << 20;

pub(super) struct Hunk {
    /// Its sizes count longs.
    pub memory: usize,
    pub len: usize,
    pub kind: usize,
    pub bytes: Range<usize>,
    /// The offsets to correct, for each hunk that they point into.
    pub relocations: Vec<(usize, Range<usize>)>,
    pub short_relocations: Vec<(usize, Range<usize>)>,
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

    fn short_relocations(&mut self) -> Option<Vec<(usize, Range<usize>)>> {
        let word = |at: usize| self.file.get(at..at + 2).map(|word| big_endian(word, 0, 2));
        let mut all = Vec::new();
        while let count @ 1.. = word(self.at)? {
            all.push((word(self.at + 2)?, self.at + 4..self.at + 4 + 2 * count));
            self.at += 4 + 2 * count;
        }
        self.at = (self.at + 2).next_multiple_of(4).min(self.file.len());
        Some(all)
    }

    fn hunk(&mut self, memory: usize) -> Option<Hunk> {
        let kind = self.next()?;
        let len = self.next()?;
        let bytes = match kind & VALUE {
            CODE | DATA => self.skip(len & VALUE)?,
            BSS => self.skip(0)?,
            _ => return None,
        };
        let mut hunk =
            Hunk { memory, len, kind, bytes, relocations: Vec::new(), short_relocations: Vec::new() };
        loop {
            let before = self.at;
            match self.next().map(|kind| kind & VALUE) {
                Some(RELOCATIONS) => {
                    while let count @ 1.. = self.next()? {
                        hunk.relocations.push((self.next()?, self.skip(count)?));
                    }
                }
                Some(kind) if SHORT_RELOCATIONS.contains(&kind) => {
                    hunk.short_relocations.extend(self.short_relocations()?)
                }
                Some(SYMBOLS) => {
                    while let name_len @ 1.. = self.next()? {
                        self.skip((name_len & 0xFF_FFFF) + 1)?;
                    }
                }
                Some(DEBUG) => {
                    let len = self.next()?;
                    self.skip(len)?;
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

/// The hunks of a program, and where the last one ends.
pub(super) fn parse(file: &[u8]) -> Option<(Vec<Hunk>, usize)> {
    let mut longs = Longs { file, at: 0 };
    let [HEADER, 0, count, 0, _] = [(); 5].map(|()| longs.next().unwrap_or(1)) else { return None };
    let sizes = longs.skip(count)?;
    let hunks = sizes.step_by(4).map(|at| longs.hunk(big_endian(file, at, 4))).collect::<Option<_>>()?;
    Some((hunks, longs.at))
}

struct Program(Vec<Hunk>);

/// One that has no short relocations.
pub(super) fn open_long(file: &[u8]) -> Option<Opened> {
    parse(file)
        .filter(|(hunks, _)| hunks.iter().all(|hunk| hunk.short_relocations.is_empty()))
        .and_then(|_| open(file))
}

pub(super) fn open(file: &[u8]) -> Option<Opened> {
    let (hunks, end) = parse(file)?;
    // Overlays, and data behind the last hunk, are found by offsets in the file.
    if end != file.len() || hunks.is_empty() {
        return None;
    }
    let part = |hunk: &Hunk| {
        let memory = (hunk.memory & VALUE).saturating_mul(4);
        let growth = match memory.max(hunk.bytes.len()) {
            end @ ..=MOST_MEMORY => Growth::Appending(end),
            _ => {
                Growth::Barred("its hunk asks for over 16 MiB of memory, all of which would go into the file")
            }
        };
        Part::stretch(hunk.bytes.clone(), growth)
    };
    let mut parts: Vec<_> = hunks.iter().map(part).collect();
    for hunk in &hunks {
        let long = hunk.relocations.iter().map(|list| (list, 4));
        for ((target, offsets), width) in long.chain(hunk.short_relocations.iter().map(|list| (list, 2))) {
            let offsets = offsets.clone().step_by(width).map(|at| big_endian(file, at, width));
            let inside = offsets.filter(|offset| offset.saturating_add(4) <= hunk.bytes.len());
            parts.get_mut(*target)?.pointers.extend(inside.map(|offset| hunk.bytes.start + offset));
        }
    }
    let structure = std::iter::once(0..file.len()).collect();
    Some(Opened { structure, ..Opened::new("Amiga program", Program(hunks), parts) })
}

impl Volume for Program {
    fn put(&self, file: &mut Vec<u8>, changed: Changed, _: &mut Effects) -> Result<(), Refusal> {
        for (number, bytes) in changed.into_iter().rev() {
            let hunk = &self.0[number];
            if !bytes.len().is_multiple_of(4) {
                return Err(Refusal::Because("a hunk's length must be a multiple of 4"));
            }
            for (at, old) in [(MEMORY_SIZES + 4 * number, hunk.memory), (hunk.bytes.start - 4, hunk.len)] {
                let size = old & !VALUE | (bytes.len() / 4).max(old & VALUE);
                file[at..at + 4].copy_from_slice(&(size as u32).to_be_bytes());
            }
            file.splice(hunk.bytes.clone(), bytes);
        }
        Ok(())
    }
}
