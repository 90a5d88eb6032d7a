//! Finds the seeds of tables whose base is no usual one: three rows that differ as the places of three streams do.

use super::haystack::{Filter, Haystack};
use super::rows::{RowForm, site_at};
use crate::game::model::{Encoding, Site};

const LONGEST_ROW: usize = 64;

/// With more streams than this, a table is found only where it has near ones in neighbouring rows.
const ALL_PAIRS_UP_TO: usize = 48;
const NEAR: usize = 3;

/// Streams in equal slots all have the same distances, and a few starts find the table.
const MOST_STARTS: usize = 8;

/// So many bytes are read at a time, which keeps their numbers in the processor's cache.
const WINDOW: usize = 1 << 13;

/// How far the streams of one node lie from each other.
pub(super) struct Distances {
    filter: Filter,
    /// The low half of each distance and the stream that it counts from, in order.
    starts: Vec<(u32, u32)>,
    /// No distance is longer, forwards or backwards.
    longest: u32,
}

impl Distances {
    pub fn of(sites: &[Site]) -> Self {
        let reach = if sites.len() <= ALL_PAIRS_UP_TO { sites.len() } else { NEAR };
        let mut starts = Vec::new();
        for (from, site) in sites.iter().enumerate() {
            let others = &sites[from.saturating_sub(reach)..sites.len().min(from + reach + 1)];
            let distances = others.iter().map(|other| other.position.wrapping_sub(site.position) as u32);
            starts
                .extend(distances.filter(|&distance| distance != 0).map(|distance| (distance, from as u32)));
        }
        starts.sort_unstable();
        let longest = starts.iter().map(|&(distance, _)| (distance as i32).unsigned_abs()).max().unwrap_or(0);
        Self { filter: Filter::of(starts.iter().map(|&(distance, _)| distance.into())), starts, longest }
    }

    /// Some of the streams that have another at this distance.
    fn starts(&self, distance: u32) -> impl Iterator<Item = usize> {
        let rest = &self.starts[self.starts.partition_point(|&(own, _)| own < distance)..];
        rest.iter()
            .take(MOST_STARTS)
            .take_while(move |&&(own, _)| own == distance)
            .map(|&(_, from)| from as usize)
    }

    #[inline(always)]
    fn is_in_reach(&self, from: u32, to: u32) -> bool {
        (to.wrapping_sub(from).wrapping_add(self.longest) <= self.longest.wrapping_mul(2)) & (from != to)
    }
}

pub(super) struct SeedSearch<'a> {
    pub haystack: &'a Haystack<'a>,
    pub sites: &'a [Site],
    pub distances: &'a Distances,
    /// About how many rows are read for each encoding and stride. Where that is not all, a short table is missed.
    pub effort: usize,
}

impl SeedSearch<'_> {
    pub fn run(&self, encoding: Encoding, grow: &mut dyn FnMut(usize, RowForm)) {
        let len = self.haystack.len();
        let mut numbers = Vec::new();
        for range in &self.haystack.ranges {
            for start in range.clone().step_by(WINDOW) {
                numbers.clear();
                let window = start..range.end.min(start + WINDOW + 3 * LONGEST_ROW);
                encoding.read_all(&self.haystack.bytes[window], |_, number| numbers.push(number as u32));
                for stride in encoding.width()..=LONGEST_ROW {
                    // Of each so many rows, one is tried as the first of three.
                    let every = (len * stride).div_ceil(self.effort.max(1)).max(1) * stride;
                    let first = (start - range.start).next_multiple_of(every) - (start - range.start);
                    for row in (first..WINDOW.min(numbers.len())).step_by(every) {
                        self.try_rows(
                            &numbers[row..],
                            start + row,
                            RowForm { encoding, base: 0, stride },
                            grow,
                        );
                    }
                }
            }
        }
    }

    /// Tries each field of the first row of `numbers`, which lies at `at`.
    #[inline(always)]
    fn try_rows(&self, numbers: &[u32], at: usize, shape: RowForm, grow: &mut dyn FnMut(usize, RowForm)) {
        let distances = self.distances;
        let row = |nth: usize| numbers.get(nth * shape.stride..).unwrap_or_default();
        for (column, ((&first, &second), &third)) in
            row(0).iter().zip(row(1)).zip(row(2)).take(shape.stride).enumerate()
        {
            let step = second.wrapping_sub(first);
            if !(distances.is_in_reach(first, second) && distances.filter.may_have(step.into())) {
                continue;
            }
            if third == first || !distances.filter.may_have(third.wrapping_sub(second).into()) {
                continue;
            }
            for from in distances.starts(step) {
                let base = i64::from(first) - self.sites[from].position as i64;
                if site_at(self.sites, i64::from(third) - base).is_some() {
                    grow(at + column, RowForm { base, ..shape });
                }
            }
        }
    }
}
