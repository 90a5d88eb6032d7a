//! The bytes in which references are sought, and what makes that quick.

use super::targets::Targets;
use crate::game::model::{Encoding, Site};
use crate::game::read::walk::Run;
use crate::media::gaps;
use bitvec::vec::BitVec;
use std::ops::Range;

/// The most bytes of one file or payload that are searched, beside its streams and padding.
const SEARCHED: usize = 64 << 20;

/// Bytes in which tables are sought.
pub(super) struct Haystack<'a> {
    pub bytes: &'a [u8],
    /// The parts of them that are neither streams nor padding.
    pub ranges: Vec<Range<usize>>,
}

impl<'a> Haystack<'a> {
    pub fn of(run: &Run<'a>) -> Self {
        let streams = run.sites.iter().map(|site| site.position..site.end()).collect();
        Self { bytes: run.bytes, ranges: without_padding(run.bytes, gaps(streams, run.bytes.len())) }
    }

    pub fn len(&self) -> usize {
        self.ranges.iter().map(Range::len).sum()
    }

    /// Each place that holds a site's address. Zeros are everywhere, so they do not count.
    pub fn hits(&self, targets: &Targets, encoding: Encoding, base: i64) -> Vec<(usize, usize)> {
        /// Enough for any table, and a bound on the work that a run of equal numbers can cause.
        const MOST: usize = 1 << 17;

        let (sites, filter) = (targets.sites, targets.positions());
        let (mut hits, last) = (Vec::new(), sites.last().map_or(0, |site| site.position));
        with_constant(
            encoding,
            #[inline(always)]
            |encoding| {
                for range in &self.ranges {
                    for (at, field) in range.clone().zip(self.bytes[range.clone()].windows(encoding.width()))
                    {
                        if let Some(value) = encoding.read(field)
                            && filter.may_have(value - base)
                            && value != 0
                            && (value - base) as u64 <= last as u64
                            && hits.len() < MOST
                        {
                            hits.extend(site_at(sites, value - base).map(|site| (at, site)));
                        }
                    }
                }
            },
        );
        hits
    }
}

/// Lets the compiler write `work` once for each encoding, which makes its loops several times quicker.
#[inline(always)]
pub(super) fn with_constant(encoding: Encoding, mut work: impl FnMut(Encoding)) {
    use Encoding::*;
    match encoding {
        U32Be => work(U32Be),
        U32Le => work(U32Le),
        U24Be => work(U24Be),
        U24Le => work(U24Le),
        U16Be => work(U16Be),
        U16Le => work(U16Le),
        banked => work(banked),
    }
}

pub(super) fn site_at(sites: &[Site], position: i64) -> Option<usize> {
    sites.binary_search_by_key(&usize::try_from(position).ok()?, |site| site.position).ok()
}

/// Rules out most numbers that are not in a set.
pub(super) struct Filter {
    bits: BitVec<usize>,
    shift: u32,
}

impl Filter {
    pub fn of(numbers: impl Iterator<Item = i64>, count: usize) -> Self {
        let len = (count * 512).next_power_of_two().clamp(1 << 12, 1 << 24);
        let mut filter = Self { bits: BitVec::repeat(false, len), shift: u32::BITS - len.ilog2() };
        for number in numbers {
            let slot = filter.slot(number);
            filter.bits.set(slot, true);
        }
        filter
    }

    #[inline(always)]
    fn slot(&self, number: i64) -> usize {
        ((number as u32).wrapping_mul(0x9E37_79B1) >> self.shift) as usize
    }

    #[inline(always)]
    pub fn may_have(&self, number: i64) -> bool {
        let (slot, bits) = (self.slot(number), usize::BITS as usize);
        self.bits.as_raw_slice()[slot / bits] >> (slot % bits) & 1 != 0
    }
}

/// The first [`SEARCHED`] bytes of `ranges` that do not lie deep in a run of one byte.
fn without_padding(bytes: &[u8], ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    /// Longer than a row, so that no table is cut.
    const BLOCK: usize = 512;
    /// A field that ends or starts with zeros reaches this far into a run.
    const EDGE: usize = 4;

    let (mut kept, mut left): (Vec<Range<usize>>, _) = (Vec::new(), SEARCHED);
    for range in ranges.into_iter().filter(|range| range.len() >= EDGE) {
        for start in range.clone().step_by(BLOCK) {
            let block = start.saturating_sub(EDGE).max(range.start)..range.end.min(start + BLOCK + EDGE);
            if left > 0 && bytes[block.start + 1..block.end] != bytes[block.start..block.end - 1] {
                left = left.saturating_sub(block.len());
                match kept.last_mut() {
                    Some(last) if last.end >= block.start => last.end = block.end,
                    _ => kept.push(block),
                }
            }
        }
    }
    kept
}

/// Whether `place` lies among numbers that count up by one, and that are not fields of its own encoding.
pub(super) fn is_counter(bytes: &[u8], place: Range<usize>, own: Encoding) -> bool {
    /// Fewer numbers in a row can be chance.
    const FEWEST: usize = 4;

    let counts = |encoding: Encoding, start: usize| {
        let numbers = (start..)
            .step_by(encoding.width())
            .take(FEWEST.max((place.end - start).div_ceil(encoding.width())));
        let mut numbers = numbers.map(|at| encoding.read(bytes.get(at..)?));
        let first = numbers.next().flatten();
        first.is_some() && numbers.zip(1..).all(|(number, nth)| number == first.map(|first| first + nth))
    };
    [Encoding::U16Be, Encoding::U16Le, Encoding::U32Be, Encoding::U32Le].into_iter().any(|encoding| {
        let starts = (place.start.saturating_sub(FEWEST * encoding.width())..=place.start)
            .filter(|start| start % encoding.width() == 0);
        let mut others =
            starts.filter(|start| encoding != own || !(place.start - start).is_multiple_of(own.width()));
        others.any(|start| counts(encoding, start))
    })
}
