//! The list of matches at every position, and how the finders add to it.

use super::common_len;
use crate::encode::options::Bounds;
use crate::format::method1::class_of;
use alloc::vec::Vec;

/// A run from this length on is found through `Runs`, and all else through the `Tree`.
pub(super) const MIN_RUN: usize = 3;

/// How hard to look.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Effort {
    /// The most candidates tried at a position.
    pub depth: usize,
    /// A match this long ends the search, and is then extended as far as it goes.
    pub enough: usize,
    /// Also find the matches that a nearer one is as long as. Their class may have the shorter code.
    pub every_class: bool,
}

/// Length, distance - 1 and the distance's class in 32 bits, ordered by length.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Match(u32);

impl Match {
    pub(super) const NONE: Self = Self(0);

    #[inline(always)]
    pub(super) fn new(length: usize, distance: usize) -> Self {
        let value = distance as u32 - 1;
        Self((length as u32) << 19 | value << 4 | class_of(value) as u32)
    }

    pub fn length(self) -> usize {
        (self.0 >> 19) as usize
    }

    pub fn distance(self) -> usize {
        (self.0 >> 4 & 0x7FFF) as usize + 1
    }

    pub fn class(self) -> usize {
        (self.0 & 15) as usize
    }
}

/// The matches of a range of the payload. They may run past the range's end.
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
}

/// Gathers one position's matches after another.
pub(super) struct Collector<'a> {
    data: &'a [u8],
    bounds: Bounds,
    pub matches: Matches,
    /// Where the present position's matches start, and the longest of them.
    first: usize,
    longest: usize,
    /// The last match extended: its distance and where it was still matching.
    extended: (usize, usize),
}

impl<'a> Collector<'a> {
    pub fn new(data: &'a [u8], bounds: Bounds, positions: usize) -> Self {
        let matches =
            Matches { starts: Vec::with_capacity(positions + 1), list: Vec::with_capacity(2 * positions) };
        Self { data, bounds, matches, first: 0, longest: 0, extended: (0, 0) }
    }

    /// Matches must be offered nearest first.
    #[inline(always)]
    pub fn offer(&mut self, length: usize, distance: usize) {
        if length <= self.longest {
            return;
        }
        self.longest = length;
        let new = Match::new(length, distance);
        match self.matches.list[self.first..].last_mut() {
            Some(last) if last.class() == new.class() => *last = new,
            _ => self.matches.list.push(new),
        }
    }

    #[inline(always)]
    pub fn next_position(&mut self) {
        self.matches.starts.push(self.first as u32);
        (self.first, self.longest) = (self.matches.list.len(), 0);
    }

    /// The whole length of a long match. The next position will have the same one, so it is measured once.
    pub fn extend(&mut self, at: usize, distance: usize) -> usize {
        let end = self.data.len().min(at + self.bounds.max_match);
        let from = if self.extended.0 == distance { self.extended.1.clamp(at, end) } else { at };
        self.extended = (distance, from + common_len(self.data, from - distance, from, end - from));
        self.extended.1 - at
    }
}
