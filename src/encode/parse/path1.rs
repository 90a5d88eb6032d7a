//! The cheapest parse of one method 1 chunk for fixed costs.
//!
//! It goes from the chunk's end to its start with two states for each position: a run comes next, or a
//! match does. All lengths of a class cost the same, so each class needs only the cheapest place to land.

use super::costs::{Costs, LITERAL};
use super::window_min::{Ahead, UNREACHABLE, WindowMin};
use crate::cpu::with_best_instructions;
use crate::encode::finder::matches::{Match, Matches};
use crate::encode::huffman::{DISTANCE, LENGTH, RUN};
use crate::format::limits::{CLASSES, METHOD1_MATCH};
use crate::format::method1::{base, class_of};
use crate::format::token::{Chunk, MIN_MATCH, Sequence};
use alloc::vec::Vec;
use core::hint::select_unpredictable;
use core::ops::Range;

/// Classes up to this one are searched exactly. In a longer length class only the last few lengths are
/// tried, and of all longer runs only the best so far is kept.
const LEVELS: usize = 4;
const LONG_RUN: usize = 1 << LEVELS;

/// Where to look for the cheapest landing among the lengths of one class, up to some length.
#[derive(Clone, Copy)]
#[repr(align(4))]
struct Landing {
    class: u8,
    /// The first length times [`LEVELS`], plus the level.
    window: u16,
}

static LANDINGS: [Landing; Match::LENGTHS] = {
    let mut landings = [Landing { class: 0, window: 0 }; Match::LENGTHS];
    let mut length = MIN_MATCH;
    while length <= METHOD1_MATCH {
        let value = (length - MIN_MATCH) as u32;
        let class = class_of(value);
        let level = (value - base(class) + 1).ilog2() as usize;
        let level = if level < LEVELS { level } else { LEVELS - 1 };
        landings[length] =
            Landing { class: class as u8, window: (LEVELS * (length + 1 - (1 << level)) + level) as u16 };
        length += 1;
    }
    landings
};

/// Scratch space, kept between chunks.
#[derive(Default)]
pub(super) struct PathFinder {
    /// The cost from each position to the end, when a run comes next.
    run_next: WindowMin<LEVELS, METHOD1_MATCH>,
    /// The same when a match comes next, plus a literal's cost for each position before it. That way
    /// the ends of runs of different lengths compare directly.
    match_next: WindowMin<LEVELS, { 2 * LONG_RUN }>,
    /// The best run of [`LONG_RUN`] or more from each position.
    long_runs: Vec<u16>,
}

impl PathFinder {
    pub fn parse(&mut self, matches: &Matches, range: Range<usize>, costs: &Costs) -> Chunk {
        with_best_instructions(
            #[inline(always)]
            || self.measure(matches, range.clone(), costs),
        );
        self.follow(matches, range, costs)
    }

    #[inline(always)]
    fn measure(&mut self, matches: &Matches, range: Range<usize>, costs: &Costs) {
        let len = range.len();
        self.run_next.reset(len);
        self.match_next.reset(len);
        self.long_runs.resize(len + 1, 0);
        let (costs, run_costs) = (&{ *costs }, costs.0[RUN]);

        let (mut long_run, mut long_landing) = (LONG_RUN as u16, UNREACHABLE);
        let mut lists = matches.backwards(range);
        for (at, best_long_run) in self.long_runs.iter_mut().enumerate().rev() {
            let mut after_match = self.run_next.ahead(at);
            let matched = match len - at {
                // The chunk's last run leads to its end, as others lead to a match.
                0 => 0,
                room => cheapest_match(lists.next().unwrap_or_default(), &after_match, room, costs),
            };
            let before = LITERAL * at as u32;
            let mut after_run = self.match_next.ahead(at);
            after_run.set(matched + before);

            let mut best = after_run.window(0, 0) + run_costs[0];
            for level in 0..LEVELS {
                best = best.min(after_run.window(1 << level, level) + run_costs[level + 1]);
            }
            let kept = long_landing + run_costs[class_of((long_run + 1).into()) % CLASSES];
            let landing = after_run.window(LONG_RUN, 0);
            let fresh = landing + run_costs[LEVELS + 1];
            (long_run, long_landing) =
                select_unpredictable(fresh <= kept, (LONG_RUN as u16, landing), (long_run + 1, long_landing));
            *best_long_run = long_run;
            after_match.set(best.min(kept.min(fresh)) - before);
        }
    }

    /// Walks the cheapest path. Only these positions need their choice, so it is worked out again here.
    fn follow(&self, matches: &Matches, range: Range<usize>, costs: &Costs) -> Chunk {
        let len = range.len();
        let mut chunk = Chunk::new();
        let mut at = 0;
        loop {
            let wanted = self.run_next.get(at) + LITERAL * at as u32;
            let fits =
                |run: &usize| self.match_next.get(at + run) + costs.0[RUN][class_of(*run as u32)] == wanted;
            let run = (0..LONG_RUN).find(fits).unwrap_or(self.long_runs[at].into());
            at += run;
            if at == len {
                chunk.push(Sequence::last(run));
                return chunk;
            }
            let wanted = self.match_next.get(at) - LITERAL * at as u32;
            let mut chosen = matches.at(range.start + at).iter().rev();
            let sequence = chosen.find_map(|found| {
                let rest = wanted.checked_sub(costs.0[DISTANCE][found.class()])?;
                let cost = |length: usize| {
                    costs.0[LENGTH][usize::from(LANDINGS[length].class)] + self.run_next.get(at + length)
                };
                let length =
                    (MIN_MATCH..=found.length().min(len - at)).rfind(|&length| cost(length) <= rest)?;
                Some(Sequence::new(run, length, found.distance()))
            });
            let sequence = sequence.expect("some match gave this position its cost");
            at += sequence.length as usize;
            chunk.push(sequence);
        }
    }
}

/// The least cost from a position on, if it starts with one of `matches`, cut to `room`.
#[inline(always)]
fn cheapest_match(
    matches: &[Match],
    ahead: &Ahead<LEVELS, METHOD1_MATCH>,
    room: usize,
    costs: &Costs,
) -> u32 {
    let Some(longest) = matches.last().filter(|_| room >= MIN_MATCH) else { return UNREACHABLE };
    let length_costs = &costs.0[LENGTH];

    // For each class, the cheapest length of all the classes below it.
    let mut below = [UNREACHABLE; CLASSES];
    below[1] = length_costs[0] + ahead.window(MIN_MATCH, 0);
    for level in 0..LEVELS {
        below[level + 2] =
            below[level + 1].min(length_costs[level + 1] + ahead.window(MIN_MATCH + (1 << level), level));
    }
    for class in LEVELS + 1..usize::from(LANDINGS[longest.length().min(room)].class) % CLASSES {
        let last_few = MIN_MATCH + (1 << class) - (1 << (LEVELS - 1));
        below[class + 1] = below[class].min(length_costs[class] + ahead.window(last_few, LEVELS - 1));
    }

    let mut best = UNREACHABLE;
    for found in matches {
        let landing = LANDINGS[found.length().min(room)];
        let class = usize::from(landing.class) % CLASSES;
        let own = length_costs[class] + ahead.window(0, landing.window.into());
        best = best.min(costs.0[DISTANCE][found.class()] + below[class].min(own));
    }
    best
}
