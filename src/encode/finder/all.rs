//! Lists the matches at every position, for the shortest-path parsers.
//!
//! A match costs by the class of its distance, so a position needs only its longest match in each class.

use super::runs::Runs;
use super::sweep::Sweep;
use super::tree::Tree;
use super::{common_len, run_end, table, word};
use crate::cpu::with_best_instructions;
use crate::encode::options::Bounds;
use crate::format::limits::CLASSES;
use crate::format::method1::class_of;
use crate::format::token::MIN_MATCH;
use std::cmp::Reverse;
use std::ops::Range;

/// A run from this length on is found through [`Runs`], and all else through the [`Tree`].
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
    #[inline(always)]
    fn new(length: usize, distance: usize) -> Self {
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
    starts: Vec<u32>,
    list: Vec<Match>,
}

impl Matches {
    pub fn find(data: &[u8], range: Range<usize>, bounds: Bounds, effort: Effort) -> Self {
        let history = range.start.min(bounds.window);
        let data = &data[range.start - history..data.len().min(range.end + bounds.max_match)];
        let end = history + range.len();
        let mut out = Collector {
            data,
            bounds,
            matches: Self { starts: Vec::with_capacity(end + 1), list: Vec::with_capacity(2 * end) },
            first: 0,
            longest: 0,
            extended: (0, 0),
        };
        let mut tree = Tree::new(data, bounds, effort);
        let mut runs = Runs::new(data, bounds, effort);
        // The last position of each pair of bytes, plus 1.
        let mut pairs: Box<[u32; 1 << 16]> = table();

        let mut at = 0;
        while at < end {
            let bytes = word(data, at);
            let pair = &mut pairs[usize::from(bytes as u16)];
            let distance = at + 1 - *pair as usize;
            if *pair > 0 && distance <= bounds.window && at + 2 <= data.len() {
                out.offer(2, distance);
            }
            if bytes as u16 == (bytes >> 8) as u16 && at + MIN_RUN <= data.len() {
                let run = at..run_end(data, at, data.len());
                at = run.end + 1 - MIN_RUN;
                runs.visit(run, &mut out);
            } else {
                tree.visit(at, &mut out);
                out.next_position();
                at += 1;
            }
            *pair = at as u32;
        }
        let mut matches = out.matches;
        matches.starts.push(matches.list.len() as u32);
        matches.starts.drain(..history);
        if effort.every_class {
            let sweep = Sweep::new(data, end, bounds);
            return with_best_instructions(
                #[inline(always)]
                || matches.with_every_class(sweep, history..end),
            );
        }
        matches
    }

    /// Adds what `sweep` finds at each position of `range`.
    #[inline(always)]
    fn with_every_class(&self, mut sweep: Sweep, range: Range<usize>) -> Self {
        let (mut list, mut ends) = (Vec::new(), vec![0]);
        for at in range.clone().rev() {
            let mut by_class = [Match(0); CLASSES];
            let swept = sweep.step(at).iter().filter(|found| found.length >= MIN_MATCH);
            let swept = swept.map(|found| Match::new(found.length, found.distance));
            for found in swept.chain(self.at(at - range.start).iter().copied()) {
                by_class[found.class()] = found.max(by_class[found.class()]);
            }
            let first = list.len();
            list.extend(by_class.into_iter().filter(|found| found.length() > 0));
            list[first..].sort_unstable_by_key(|&found| Reverse(found));
            ends.push(list.len() as u32);
        }
        list.reverse();
        Self { starts: ends.iter().rev().map(|end| list.len() as u32 - end).collect(), list }
    }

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
    matches: Matches,
    /// Where the present position's matches start, and the longest of them.
    first: usize,
    longest: usize,
    /// The last match extended: its distance and where it was still matching.
    extended: (usize, usize),
}

impl Collector<'_> {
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
