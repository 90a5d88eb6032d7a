//! The list of matches at every position, and how the finders add to it.

use super::common_len;
use crate::encode::options::Bounds;
use crate::format::limits::CLASSES;
use crate::format::method1::class_of;
use crate::format::token::MIN_MATCH;
use alloc::vec::Vec;
use core::hint::select_unpredictable;
use core::ops::Range;

/// A run from this length on is found through `Runs`, and all else through the `Tree`.
pub(super) const MIN_RUN: usize = 3;

/// How hard to look.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Effort {
    /// The most candidates tried at a position, and for a whole run.
    pub depth: usize,
    pub run_depth: usize,
    /// A match this long ends the search, and is then extended as far as it goes.
    pub enough: usize,
    /// Also find the matches that a nearer one is as long as. Their class may have the shorter code.
    pub every_class: bool,
}

const LENGTH_SHIFT: u32 = 19;

/// Length, distance - 1 and the distance's class in 32 bits, ordered by length.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Match(u32);

impl Match {
    /// Every length is below this.
    pub const LENGTHS: usize = 1 << (u32::BITS - LENGTH_SHIFT);

    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub(super) fn new(length: usize, distance: usize) -> Self {
        let value = distance as u32 - 1;
        Self((length as u32) << LENGTH_SHIFT | value << 4 | class_of(value & 0x7FFF) as u32)
    }

    pub fn length(self) -> usize {
        (self.0 >> LENGTH_SHIFT) as usize
    }

    pub fn distance(self) -> usize {
        (self.0 >> 4 & 0x7FFF) as usize + 1
    }

    pub fn class(self) -> usize {
        (self.0 & 15) as usize
    }
}

/// The matches of a range of the payload. They may run past the range's end.
#[derive(Clone)]
pub(crate) struct Matches {
    /// Where each position's matches start in `list`, and then where the last ones end.
    pub(super) starts: Vec<u32>,
    pub(super) list: Vec<Match>,
}

impl Matches {
    /// The matches at `position`, counted from the range's start. The longest is last.
    #[inline(always)]
    pub fn at(&self, position: usize) -> &[Match] {
        &self.list[self.starts[position] as usize..self.starts[position + 1] as usize]
    }

    /// Without each match that a longer one is both nearer and cheaper than, by `margin` or more.
    /// `chunks` cover all the positions, and each has the cost of every distance class.
    pub fn without_dear(&self, chunks: &[(Range<usize>, [u32; CLASSES])], margin: u32) -> Self {
        let (mut list, mut starts) = (vec![Match::NONE; self.list.len()], self.starts.clone());
        let mut first = list.len();
        starts[self.starts.len() - 1] = first as u32;
        for (range, costs) in chunks.iter().rev() {
            for (start, matches) in starts[range.clone()].iter_mut().rev().zip(self.backwards(range.clone()))
            {
                let (mut nearest, mut dear) = (CLASSES, u32::MAX);
                for &found in matches.iter().rev() {
                    let cost = costs[found.class()];
                    list[first - 1] = found;
                    first -= usize::from((found.class() < nearest) | (cost < dear));
                    (nearest, dear) = (nearest.min(found.class()), dear.min(cost + margin));
                }
                *start = first as u32;
            }
        }
        Self { starts, list }
    }

    /// The matches at each position of `range`, from the last to the first.
    #[inline(always)]
    pub fn backwards(&self, range: Range<usize>) -> impl Iterator<Item = &[Match]> {
        let mut earlier = &self.list[..self.starts[range.end] as usize];
        self.starts[range].iter().rev().map(move |&start| {
            let own;
            (earlier, own) = earlier.split_at(start as usize);
            own
        })
    }
}

/// Gathers one position's matches after another.
pub(super) struct Collector<'a> {
    data: &'a [u8],
    bounds: Bounds,
    /// Its list has spare slots behind the `used` ones.
    matches: Matches,
    used: usize,
    /// The last match extended: its distance and where it was still matching.
    extended: (usize, usize),
}

/// The matches of one position so far.
pub(super) struct Offers<'a> {
    slots: &'a mut [Match; SLOTS],
    count: usize,
    longest: Match,
    /// That of the longest, or else one that no match has.
    class: usize,
}

/// Twice the classes, because a run's first byte has two series of matches.
const SLOTS: usize = 2 * CLASSES;

/// The slots that the list gains at a time.
const GROWTH: usize = 1024;

impl Offers<'_> {
    /// Matches must be offered nearest first. Whether one is kept cannot be predicted, so it takes no branch.
    #[inline(always)]
    pub fn offer(&mut self, length: usize, distance: usize) {
        let new = Match::new(length, distance);
        let kept = select_unpredictable(length > self.longest.length(), new, self.longest);
        let class = select_unpredictable(length > self.longest.length(), new.class(), self.class);
        self.count += usize::from(class != self.class);
        (self.longest, self.class) = (kept, class);
        self.slots[self.count.wrapping_sub(1) % SLOTS] = kept;
    }
}

impl<'a> Collector<'a> {
    pub fn new(data: &'a [u8], bounds: Bounds, positions: usize) -> Self {
        let matches =
            Matches { starts: Vec::with_capacity(positions + 1), list: Vec::with_capacity(3 * positions) };
        Self { data, bounds, matches, used: 0, extended: (0, 0) }
    }

    /// The position whose matches come next.
    #[inline(always)]
    pub fn at(&self) -> usize {
        self.matches.starts.len()
    }

    /// Takes the next position's matches from `find`, which returns whether the longest match may go on beyond its length.
    #[inline(always)]
    pub fn position(&mut self, find: impl FnOnce(&mut Offers) -> bool) {
        let at = self.at();
        if self.matches.list.len() < self.used + SLOTS {
            self.matches.list.resize(self.used + GROWTH, Match::NONE);
        }
        let slots = self.matches.list[self.used..].first_chunk_mut().expect("there are spare slots");
        let mut offers = Offers { slots, count: 0, longest: Match::new(MIN_MATCH - 1, 1), class: CLASSES };
        let may_go_on = find(&mut offers);
        let Offers { count, longest, .. } = offers;
        self.matches.starts.push(self.used as u32);
        self.used += count;
        if may_go_on {
            self.matches.list[self.used - 1] =
                Match::new(self.extend(at, longest.distance()), longest.distance());
        }
    }

    /// The next `count` positions have the matches of the last one, each a byte shorter than before.
    #[inline(always)]
    pub fn continue_for(&mut self, count: usize) {
        let Matches { starts, list } = &mut self.matches;
        let first = starts.last().map_or(0, |&start| start as usize);
        let each = self.used - first;
        starts.extend((0..count).map(|step| (self.used + step * each) as u32));
        self.used += count * each;
        list.resize(list.len().max(self.used), Match::NONE);
        let list = &mut list[first..self.used];
        for slot in each..list.len() {
            list[slot] = Match(list[slot - each].0 - (1 << LENGTH_SHIFT));
        }
    }

    /// Leaves out the first `history` positions, which were only there to be matched.
    pub fn finish(mut self, history: usize) -> Matches {
        self.matches.starts.push(self.used as u32);
        self.matches.starts.drain(..history);
        self.matches
    }

    /// The whole length of a long match. The next position will have the same one, so it is measured once.
    fn extend(&mut self, at: usize, distance: usize) -> usize {
        let end = self.data.len().min(at + self.bounds.max_match);
        let from = if self.extended.0 == distance { self.extended.1.clamp(at, end) } else { at };
        self.extended = (distance, from + common_len(self.data, from - distance, from, end - from));
        self.extended.1 - at
    }
}
