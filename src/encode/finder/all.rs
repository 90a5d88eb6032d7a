//! Lists the matches at every position, for the shortest-path parsers.
//!
//! A match costs by the class of its distance, so a position needs only its longest match in each class.

use super::matches::{Collector, Effort, MIN_RUN, Match, Matches};
use super::runs::Runs;
use super::sweep::Sweep;
use super::tree::Tree;
use super::{run_end, table, word};
use crate::cpu::with_best_instructions;
use crate::encode::options::Bounds;
use crate::format::limits::CLASSES;
use crate::format::token::MIN_MATCH;
use alloc::{boxed::Box, vec::Vec};
use core::cmp::Reverse;
use core::ops::Range;

impl Matches {
    pub fn find(data: &[u8], range: Range<usize>, bounds: Bounds, effort: Effort) -> Self {
        let history = range.start.min(bounds.window);
        let data = &data[range.start - history..data.len().min(range.end + bounds.max_match)];
        let end = history + range.len();
        let mut out = Collector::new(data, bounds, end);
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
            let mut by_class = [Match::NONE; CLASSES];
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
}
