//! A rough parse of one method 1 chunk, for finding its costs. It takes half the time of `path1`.
//!
//! It goes the same way, but never cuts a match short, and keeps only the best run so far.

use super::costs::{Costs, LITERAL};
use super::window_min::UNREACHABLE;
use crate::cpu::with_best_instructions;
use crate::encode::finder::matches::{Match, Matches};
use crate::encode::huffman::{DISTANCE, LENGTH, RUN};
use crate::format::limits::CLASSES;
use crate::format::method1::class_of;
use crate::format::token::{Chunk, MIN_MATCH, Sequence};
use alloc::vec::Vec;
use core::hint::select_unpredictable;
use core::ops::Range;

/// Scratch space, kept between chunks.
#[derive(Default)]
pub(super) struct Sketcher {
    /// The cost from each position to the end, when a run comes next.
    run_next: Vec<u32>,
    /// The best run from each position, and its best match.
    choices: Vec<(u32, Match)>,
}

impl Sketcher {
    pub fn parse(&mut self, matches: &Matches, range: Range<usize>, costs: &Costs) -> Chunk {
        with_best_instructions(
            #[inline(always)]
            || self.measure(matches, range.clone(), costs),
        );
        let (mut chunk, mut at) = (Chunk::new(), 0);
        loop {
            let run = self.choices.get(at).map_or(0, |choice| choice.0 as usize);
            let Some(&(_, found)) = self.choices.get(at + run) else {
                chunk.push(Sequence::last(run));
                return chunk;
            };
            let length = found.length().min(range.len() - at - run);
            chunk.push(Sequence::new(run, length, found.distance()));
            at += run + length;
        }
    }

    #[inline(always)]
    fn measure(&mut self, matches: &Matches, range: Range<usize>, &Costs(costs): &Costs) {
        let len = range.len();
        self.choices.resize(len, (0, Match::NONE));
        self.run_next.resize(len + Match::LENGTHS, 0);
        self.run_next[len] = costs[RUN][0];
        let run_next = &mut self.run_next[..];

        // The best run that is not empty, with the cost of its literals and of all behind it.
        let (mut run, mut after_run) = (0, UNREACHABLE);
        let mut next_matched = 0;
        for ((at, choice), list) in self.choices.iter_mut().enumerate().rev().zip(matches.backwards(range)) {
            let ahead: &mut [u32; Match::LENGTHS] = run_next[at..].first_chunk_mut().expect("there is room");
            let (mut matched, mut chosen) = (UNREACHABLE, Match::NONE);
            for &found in if len - at < MIN_MATCH { &[] } else { list } {
                let length = found.length().min(len - at);
                let length_cost = costs[LENGTH][class_of((length - MIN_MATCH) as u32) % CLASSES];
                let cost = costs[DISTANCE][found.class()] + length_cost + ahead[length];
                (matched, chosen) = select_unpredictable(cost <= matched, (cost, found), (matched, chosen));
            }
            let kept = after_run + costs[RUN][class_of(run + 1) % CLASSES];
            let fresh = next_matched + costs[RUN][1];
            (run, after_run) = select_unpredictable(fresh <= kept, (1, next_matched), (run + 1, after_run));
            after_run += LITERAL;
            let (with_run, without) = (kept.min(fresh) + LITERAL, matched + costs[RUN][0]);
            ahead[0] = with_run.min(without);
            *choice = (select_unpredictable(without <= with_run, 0, run), chosen);
            next_matched = matched;
        }
    }
}
