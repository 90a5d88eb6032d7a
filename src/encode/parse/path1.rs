//! The cheapest parse of one method 1 chunk for fixed costs.
//!
//! It goes from the chunk's end to its start with two states for each position: a run comes next, or a
//! match does. All lengths of a class cost the same, so each class needs only the cheapest place to land.

use super::costs::{BIT, Costs};
use super::window_min::{UNREACHABLE, WindowMin};
use crate::encode::finder::matches::{Match, Matches};
use crate::encode::huffman::{DISTANCE, LENGTH, RUN};
use crate::format::limits::{CLASSES, METHOD1_MATCH};
use crate::format::method1::{base, class_of};
use crate::format::token::{Chunk, MIN_MATCH, Sequence};
use alloc::vec::Vec;
use core::ops::Range;

/// Classes up to this one are searched exactly. In a longer length class only the last few lengths are
/// tried, and of all longer runs only the best so far is kept.
const LEVELS: usize = 4;
const LONG_RUN: usize = 1 << LEVELS;

const LITERAL: u32 = 8 * BIT;

/// Where to look for the cheapest landing among the lengths of one class, up to some length.
#[derive(Clone, Copy)]
struct Landing {
    class: u8,
    level: u8,
    first: u16,
}

static LANDINGS: [Landing; METHOD1_MATCH + 1] = {
    let mut landings = [Landing { class: 0, level: 0, first: 0 }; METHOD1_MATCH + 1];
    let mut length = MIN_MATCH;
    while length < landings.len() {
        let value = (length - MIN_MATCH) as u32;
        let class = class_of(value);
        let level = (value - base(class) + 1).ilog2() as usize;
        let level = if level < LEVELS { level } else { LEVELS - 1 };
        landings[length] =
            Landing { class: class as u8, level: level as u8, first: (length + 1 - (1 << level)) as u16 };
        length += 1;
    }
    landings
};

/// Scratch space, kept between chunks.
#[derive(Default)]
pub(super) struct PathFinder {
    /// The cost from each position to the end, when a run comes next.
    run_next: WindowMin<LEVELS>,
    /// The same when a match comes next, plus a literal's cost for each position before it. That way
    /// the ends of runs of different lengths compare directly.
    match_next: WindowMin<LEVELS>,
    /// The best run of [`LONG_RUN`] or more from each position.
    long_runs: Vec<u16>,
}

impl PathFinder {
    pub fn parse(&mut self, matches: &Matches, range: Range<usize>, costs: &Costs) -> Chunk {
        self.measure(matches, range.clone(), costs);
        self.follow(matches, range, costs)
    }

    fn measure(&mut self, matches: &Matches, range: Range<usize>, costs: &Costs) {
        let len = range.len();
        self.run_next.reset(len + 1);
        self.match_next.reset(len);
        self.long_runs.resize(len + 1, 0);
        let run_costs = &costs.0[RUN];

        self.run_next.set(len + 1, UNREACHABLE);
        let (mut long_run, mut long_landing) = (LONG_RUN, UNREACHABLE);
        for at in (0..=len).rev() {
            // The chunk's last run leads to its end, as others lead to a match.
            let matched =
                if at == len { 0 } else { self.cheapest_match(matches.at(range.start + at), at, len, costs) };
            let before = LITERAL * at as u32;
            self.match_next.set(at, matched + before);

            let ahead = self.match_next.ahead(at);
            let mut best = ahead[0][0] + run_costs[0];
            for level in 0..LEVELS {
                best = best.min(ahead[1 << level][level] + run_costs[level + 1]);
            }
            long_run += 1;
            let kept = long_landing + run_costs[class_of(long_run as u32) % CLASSES];
            let fresh = ahead[LONG_RUN][0] + run_costs[LEVELS + 1];
            long_run = core::hint::select_unpredictable(fresh <= kept, LONG_RUN, long_run);
            long_landing = core::hint::select_unpredictable(fresh <= kept, ahead[LONG_RUN][0], long_landing);
            self.long_runs[at] = long_run as u16;
            self.run_next.set(at, best.min(kept).min(fresh) - before);
        }
    }

    #[inline(always)]
    fn cheapest_match(&self, matches: &[Match], at: usize, len: usize, costs: &Costs) -> u32 {
        let room = len - at;
        let Some(longest) = matches.last().filter(|_| room >= MIN_MATCH) else { return UNREACHABLE };
        let length_costs = &costs.0[LENGTH];

        // For each class, the cheapest length of all the classes below it.
        let mut below = [UNREACHABLE; CLASSES];
        let ahead = self.run_next.ahead(at + MIN_MATCH);
        below[1] = length_costs[0] + ahead[0][0];
        for level in 0..LEVELS {
            below[level + 2] = below[level + 1].min(length_costs[level + 1] + ahead[1 << level][level]);
        }
        for class in LEVELS + 1..usize::from(LANDINGS[longest.length().min(room)].class) % CLASSES {
            let last_few = at + MIN_MATCH + (1 << class) - (1 << (LEVELS - 1));
            below[class + 1] =
                below[class].min(length_costs[class] + self.run_next.window(last_few, LEVELS - 1));
        }

        matches.iter().fold(UNREACHABLE, |best, found| {
            let landing = LANDINGS[found.length().min(room)];
            let class = usize::from(landing.class) % CLASSES;
            let own =
                self.run_next.window(at + usize::from(landing.first), usize::from(landing.level) % LEVELS);
            best.min(costs.0[DISTANCE][found.class()] + below[class].min(length_costs[class] + own))
        })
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
