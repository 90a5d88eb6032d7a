//! BPS patches.

use super::delta::{bad, differences};
use crate::game::model::Error;
use std::collections::HashMap;
use std::ops::Range;

pub(crate) const SIGNATURE: &[u8] = b"BPS1";

const SOURCE_READ: usize = 0;
const TARGET_READ: usize = 1;
const SOURCE_COPY: usize = 2;
const TARGET_COPY: usize = 3;

/// Moved bytes are found by blocks of this length.
const BLOCK: usize = 16;

/// The CRC-32 of the source, the target and the patch.
const FOOTER_LEN: usize = 12;

struct Writer {
    patch: Vec<u8>,
    /// Where the last copy from the source, and from the target, ended.
    cursors: [usize; 2],
}

impl Writer {
    /// Seven bits a byte, lowest first. The last byte has its top bit set, and each other one implies 1 more.
    fn number(&mut self, mut value: u64) {
        while value > 0x7F {
            self.patch.push(value as u8 & 0x7F);
            value = (value >> 7) - 1;
        }
        self.patch.push(value as u8 | 0x80);
    }

    fn action(&mut self, action: usize, len: usize) {
        if len > 0 {
            self.number((len as u64 - 1) << 2 | action as u64);
        }
    }

    fn literals(&mut self, bytes: &[u8]) {
        self.action(TARGET_READ, bytes.len());
        self.patch.extend(bytes);
    }

    fn copy(&mut self, action: usize, from: Range<usize>) {
        self.action(action, from.len());
        let cursor = std::mem::replace(&mut self.cursors[action - SOURCE_COPY], from.end);
        self.number((cursor.abs_diff(from.start) as u64) << 1 | u64::from(from.start < cursor));
    }

    /// Writes a stretch of `new`. Runs and what `old` has elsewhere become copies, so they are not in the patch.
    fn stretch(&mut self, old: &[u8], new: &[u8], stretch: Range<usize>, blocks: &HashMap<&[u8], usize>) {
        let (mut done, mut at) = (stretch.start, stretch.start);
        while let Some(block) = new[..stretch.end].get(at..at + BLOCK) {
            let rest = new[at..stretch.end].iter();
            if block[1..] == block[..BLOCK - 1] {
                let len = rest.take_while(|&&byte| byte == block[0]).count();
                self.literals(&new[done..=at]);
                self.copy(TARGET_COPY, at..at + len - 1);
                done = at + len;
            } else if let Some(&from) = blocks.get(block) {
                let before = new[done..at]
                    .iter()
                    .rev()
                    .zip(old[..from].iter().rev())
                    .take_while(|(a, b)| a == b)
                    .count();
                let len = rest.zip(&old[from..]).take_while(|(a, b)| a == b).count();
                self.literals(&new[done..at - before]);
                self.copy(SOURCE_COPY, from - before..from + len);
                done = at + len;
            }
            at = done.max(at + 1);
        }
        self.literals(&new[done..stretch.end]);
    }
}

pub(crate) fn make(old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut writer = Writer { patch: SIGNATURE.to_vec(), cursors: [0; 2] };
    let metadata_len = 0;
    [old.len(), new.len(), metadata_len].into_iter().for_each(|len| writer.number(len as u64));
    // Bytes that moved are gone from where they were, so only those places are looked in.
    let vacated = differences(new, old).into_iter().flat_map(|stretch| stretch.step_by(BLOCK));
    let blocks = vacated.filter_map(|at| Some((old.get(at..at + BLOCK)?, at))).collect();
    let mut done = 0;
    for stretch in differences(old, new) {
        writer.action(SOURCE_READ, stretch.start - done);
        done = stretch.end;
        writer.stretch(old, new, stretch, &blocks);
    }
    writer.action(SOURCE_READ, new.len() - done);
    let mut patch = writer.patch;
    patch.extend([old, new].into_iter().flat_map(|bytes| crc32fast::hash(bytes).to_le_bytes()));
    patch.extend(crc32fast::hash(&patch).to_le_bytes());
    patch
}

fn read_number(bytes: &mut &[u8]) -> Option<usize> {
    let (mut number, mut weight) = (0usize, 1usize);
    loop {
        let byte = *bytes.split_off_first()?;
        number = number.checked_add(usize::from(byte & 0x7F).checked_mul(weight)?)?;
        if byte & 0x80 != 0 {
            return Some(number);
        }
        weight = weight.checked_mul(0x80)?;
        number = number.checked_add(weight)?;
    }
}

struct Patch<'a> {
    source_len: usize,
    target_len: usize,
    actions: &'a [u8],
    source_crc: u32,
    target_crc: u32,
}

impl<'a> Patch<'a> {
    fn parse(patch: &'a [u8]) -> Option<Self> {
        let (mut actions, footer) = patch.strip_prefix(SIGNATURE)?.split_last_chunk::<FOOTER_LEN>()?;
        let [source_crc, target_crc, own_crc] =
            std::array::from_fn(|nth| u32::from_le_bytes(footer.as_chunks().0[nth]));
        let (source_len, target_len, metadata_len) =
            (read_number(&mut actions)?, read_number(&mut actions)?, read_number(&mut actions)?);
        actions.split_off(..metadata_len)?;
        (crc32fast::hash(&patch[..patch.len() - 4]) == own_crc).then_some(Self {
            source_len,
            target_len,
            actions,
            source_crc,
            target_crc,
        })
    }

    fn run(&self, source: &[u8], mut target: Vec<u8>) -> Option<Vec<u8>> {
        let (mut actions, mut cursors) = (self.actions, [0usize; 2]);
        while !actions.is_empty() {
            let number = read_number(&mut actions)?;
            let (action, len) =
                (number & 3, Some((number >> 2) + 1).filter(|&len| len <= self.target_len - target.len())?);
            if action < SOURCE_COPY {
                target.extend(if action == SOURCE_READ {
                    source.get(target.len()..)?.get(..len)?
                } else {
                    actions.split_off(..len)?
                });
                continue;
            }
            let step = read_number(&mut actions)?;
            let cursor = &mut cursors[action - SOURCE_COPY];
            let from =
                if step & 1 == 0 { cursor.checked_add(step >> 1) } else { cursor.checked_sub(step >> 1) }?;
            *cursor = from.checked_add(len)?;
            if action == SOURCE_COPY {
                target.extend(source.get(from..*cursor)?);
            } else {
                (from..*cursor).try_for_each(|at| target.get(at).copied().map(|byte| target.push(byte)))?;
            }
        }
        Some(target)
            .filter(|target| target.len() == self.target_len && crc32fast::hash(target) == self.target_crc)
    }
}

/// The lengths of what a patch is for, and of what it makes.
pub(crate) fn lengths(patch: &[u8]) -> Result<[usize; 2], Error> {
    Patch::parse(patch).map(|patch| [patch.source_len, patch.target_len]).ok_or_else(damaged)
}

fn damaged() -> Error {
    bad("the BPS patch is damaged")
}

pub(crate) fn is_for(patch: &[u8], source: &[u8]) -> bool {
    Patch::parse(patch)
        .is_some_and(|patch| patch.source_len == source.len() && patch.source_crc == crc32fast::hash(source))
}

pub(crate) fn apply(patch: &[u8], source: &[u8], most_growth: usize) -> Result<Vec<u8>, Error> {
    let patch = Patch::parse(patch).ok_or_else(damaged)?;
    let given = (source.len(), crc32fast::hash(source));
    if given != (patch.source_len, patch.source_crc) {
        let difference = match given == (patch.target_len, patch.target_crc) {
            true => "it has this patch already".into(),
            false => format!(
                "it has {} bytes and CRC-32 {:08x}, and the patch is for {} and {:08x}",
                given.0, given.1, patch.source_len, patch.source_crc
            ),
        };
        return Err(Error::WrongRelease { difference });
    }
    if patch.target_len.saturating_sub(source.len()) > most_growth {
        return Err(bad("the patch would add more than the limit of 1 GiB"));
    }
    let mut target = Vec::new();
    target
        .try_reserve_exact(patch.target_len)
        .map_err(|_| crate::Error::OutOfMemory { size: patch.target_len })?;
    patch.run(source, target).ok_or_else(damaged)
}
