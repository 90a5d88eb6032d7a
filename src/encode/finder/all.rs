//! Lists the matches at every position, for the shortest-path parsers.
//!
//! A match costs by the class of its distance, so a position needs only its longest match in each class.

use super::matches::{Collector, Effort, MIN_RUN, Match, Matches};
use super::runs::Runs;
use super::sweep::Sweep;
use super::tree::Tree;
use super::{run_end, table, word};
use crate::cpu::with_best_instructions;
use crate::encode::huffman::ranks;
use crate::encode::options::Bounds;
use crate::format::limits::CLASSES;
use crate::format::token::MIN_MATCH;
use alloc::{boxed::Box, vec::Vec};
use core::ops::Range;

impl Matches {
    pub fn find(data: &[u8], range: Range<usize>, bounds: Bounds, effort: Effort) -> Self {
        let history = range.start.min(bounds.window);
        let data = &data[range.start - history..data.len().min(range.end + bounds.max_match)];
        let end = history + range.len();
        let matches = with_best_instructions(
            #[inline(always)]
            || Self::nearest(data, history, end, bounds, effort),
        );
        if effort.every_class {
            let sweep = Sweep::new(data, bounds);
            return with_best_instructions(
                #[inline(always)]
                || matches.with_every_class(sweep, history..end),
            );
        }
        matches
    }

    /// Each length's nearest match, at the positions from `history` to `end`.
    #[inline(always)]
    fn nearest(data: &[u8], history: usize, end: usize, bounds: Bounds, effort: Effort) -> Self {
        let mut out = Collector::new(data, bounds, end);
        let mut tree = Tree::new(data, bounds, effort);
        let mut runs = Runs::new(data, bounds, effort);
        // The last position of each pair of bytes. A stale one is told by its bytes.
        let mut pairs: Box<[u16; 1 << 16]> = table();

        while let at = out.at()
            && at < end
        {
            let bytes = word(data, at);
            let pair = &mut pairs[usize::from(bytes as u16)];
            let near = usize::from((at as u16).wrapping_sub(*pair)).min(at);
            let is_pair = (word(data, at - near) as u16 == bytes as u16)
                & (near.wrapping_sub(1) < bounds.window)
                & (at + 2 <= data.len());
            let pair_length = MIN_MATCH * usize::from(is_pair);
            if bytes as u16 == (bytes >> 8) as u16 && at + MIN_RUN <= data.len() {
                let run = at..run_end(data, at, data.len());
                *pair = (run.end - MIN_RUN) as u16;
                runs.visit(run, (pair_length, near.max(1)), &mut out);
            } else {
                *pair = at as u16;
                out.position(
                    #[inline(always)]
                    |offers| {
                        offers.offer(pair_length, near.max(1));
                        tree.visit(at, offers)
                    },
                );
            }
        }
        out.finish(history)
    }

    /// Adds what `sweep` finds at each position of `range`.
    #[inline(always)]
    fn with_every_class(&self, mut sweep: Sweep, range: Range<usize>) -> Self {
        let (mut list, mut ends) = (Vec::new(), vec![0]);
        for at in range.clone().rev() {
            let by_class = sweep.step(at, self.at(at - range.start));
            let shortfalls = by_class.map(|found| (Match::LENGTHS - found.length()) as u32);
            let mut longest_first = [Match::NONE; CLASSES];
            for (found, rank) in by_class.into_iter().zip(ranks(&shortfalls)) {
                longest_first[rank % CLASSES] = found;
            }
            let used = list.len() + by_class.iter().filter(|found| found.length() > 0).count();
            list.extend(longest_first);
            list.truncate(used);
            ends.push(list.len() as u32);
        }
        list.reverse();
        Self { starts: ends.iter().rev().map(|end| list.len() as u32 - end).collect(), list }
    }
}
