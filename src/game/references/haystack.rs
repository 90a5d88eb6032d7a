//! The bytes in which references are sought.

use crate::game::model::{Encoding, Site};
use crate::game::stream::left_behind::left_behind;
use crate::media::gaps;
use std::ops::Range;

/// The most bytes of one file or payload that are searched, beside its streams and padding.
const SEARCHED: usize = 64 << 20;

pub(super) struct Haystack<'a> {
    pub bytes: &'a [u8],
    /// The parts of them that are neither streams nor padding.
    pub ranges: Vec<Range<usize>>,
}

impl<'a> Haystack<'a> {
    pub fn new(bytes: &'a [u8], streams: &[Site]) -> Self {
        let left = left_behind(bytes);
        let outside = gaps(
            streams.iter().map(Site::range).chain(left.streams(bytes)).chain(left.marks).collect(),
            bytes.len(),
        );
        Self { bytes, ranges: without_padding(bytes, outside) }
    }

    pub fn len(&self) -> usize {
        self.ranges.iter().map(Range::len).sum()
    }

    /// Shows `see` the place and the number of every field.
    #[inline(always)]
    pub fn read_all(&self, encoding: Encoding, mut see: impl FnMut(usize, i64)) {
        for range in &self.ranges {
            encoding.read_all(&self.bytes[range.clone()], |at, number| see(range.start + at, number));
        }
    }

    pub fn read(&self, encoding: Encoding, at: usize) -> Option<i64> {
        encoding.read(self.bytes.get(at..)?)
    }

    /// Whether a field lies among numbers that count up by one, and that are not fields like itself.
    pub fn is_counter(&self, at: usize, field: Encoding) -> bool {
        /// Fewer numbers in a row can be chance.
        const FEWEST: usize = 4;

        let counts_from = |encoding: Encoding, start: usize| {
            let covering = (at + field.width() - start).div_ceil(encoding.width());
            let Some(first) = self.read(encoding, start) else { return false };
            (1..FEWEST.max(covering))
                .all(|nth| self.read(encoding, start + nth * encoding.width()) == Some(first + nth as i64))
        };
        [Encoding::U16Be, Encoding::U16Le, Encoding::U32Be, Encoding::U32Le].into_iter().any(|encoding| {
            let is_same_row = |start: usize| encoding == field && (at - start).is_multiple_of(field.width());
            (at.saturating_sub(FEWEST * encoding.width())..=at)
                .filter(|&start| start.is_multiple_of(encoding.width()) && !is_same_row(start))
                .any(|start| counts_from(encoding, start))
        })
    }
}

/// The first [`SEARCHED`] bytes of `ranges` that do not lie deep in a run of one byte.
fn without_padding(bytes: &[u8], ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    /// Longer than a row, so that no table is cut.
    const BLOCK: usize = 512;
    /// A field that ends or starts with zeros reaches this far into a run.
    const EDGE: usize = 4;

    let mut kept: Vec<Range<usize>> = Vec::new();
    let mut left = SEARCHED;
    for range in ranges.into_iter().filter(|range| range.len() >= EDGE) {
        for start in range.clone().step_by(BLOCK) {
            let block = start.saturating_sub(EDGE).max(range.start)..range.end.min(start + BLOCK + EDGE);
            let is_one_byte = bytes[block.start + 1..block.end] == bytes[block.start..block.end - 1];
            if left == 0 || is_one_byte {
                continue;
            }
            left = left.saturating_sub(block.len());
            match kept.last_mut() {
                Some(last) if last.end >= block.start => last.end = block.end,
                _ => kept.push(block),
            }
        }
    }
    kept
}

/// Rules out most numbers that are not in a set.
pub(super) struct Filter {
    words: Vec<u64>,
    shift: u32,
}

impl Filter {
    pub fn of(numbers: impl ExactSizeIterator<Item = i64>) -> Self {
        let bits = (numbers.len() * 256).next_power_of_two().clamp(1 << 12, 1 << 22);
        let mut filter = Self { words: vec![0; bits / 64], shift: u32::BITS - bits.ilog2() };
        for number in numbers {
            let slot = filter.slot(number);
            filter.words[slot / 64] |= 1 << (slot % 64);
        }
        filter
    }

    #[inline(always)]
    fn slot(&self, number: i64) -> usize {
        ((number as u32).wrapping_mul(0x9E37_79B1) >> self.shift) as usize
    }

    #[inline(always)]
    pub fn may_have(&self, number: i64) -> bool {
        let slot = self.slot(number);
        self.words[slot / 64] >> (slot % 64) & 1 != 0
    }
}
