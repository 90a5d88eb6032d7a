//! Matches inside runs of one byte, found with one search for a whole run.
//!
//! A match that passes the run's end must line up with the end of an earlier run, so the same few
//! distances serve every position in it. Any other match is best at distance 1, except at the first byte.

use super::matches::{Collector, Effort, MIN_RUN, Offers};
use super::{common_len, hash, table};
use crate::encode::options::Bounds;
use crate::format::method1::class_of;
use alloc::{boxed::Box, vec::Vec};
use core::ops::Range;

const HEAD_BITS: u32 = 12;

/// Runs are named by their index plus 1.
#[derive(Clone, Copy)]
struct Run {
    end: u32,
    length: u32,
    /// The run before it of the same byte, and the one that the same byte also follows.
    same_byte: u32,
    same_ending: u32,
}

/// An earlier run whose end lines up with the present one's.
#[derive(Clone, Copy)]
struct Aligned {
    distance: usize,
    length: usize,
    /// The bytes that agree after the two runs.
    beyond: usize,
}

pub(super) struct Runs<'a> {
    data: &'a [u8],
    bounds: Bounds,
    effort: Effort,
    runs: Vec<Run>,
    by_byte: [u32; 256],
    by_ending: Box<[u32; 1 << HEAD_BITS]>,
    aligned: Vec<Aligned>,
    useful: Vec<Aligned>,
}

impl<'a> Runs<'a> {
    pub fn new(data: &'a [u8], bounds: Bounds, effort: Effort) -> Self {
        let (runs, aligned, useful) = Default::default();
        Self { data, bounds, effort, runs, by_byte: [0; 256], by_ending: table(), aligned, useful }
    }

    /// Offers the matches of each position that has [`MIN_RUN`] bytes of `run` ahead of it.
    /// `pair` is the length and the distance of the first position's nearest match.
    #[inline(always)]
    pub fn visit(&mut self, run: Range<usize>, pair: (usize, usize), out: &mut Collector) {
        let byte = self.data[run.start];
        let after = self.data.get(run.end).copied().unwrap_or(byte);
        let name = self.runs.len() as u32 + 1;
        let ending = hash(u32::from(byte) << 8 | u32::from(after), HEAD_BITS);
        let same_byte = core::mem::replace(&mut self.by_byte[usize::from(byte)], name);
        let same_ending = core::mem::replace(&mut self.by_ending[ending], name);
        self.runs.push(Run { end: run.end as u32, length: run.len() as u32, same_byte, same_ending });

        self.find_aligned(&run, same_ending);
        let longest = self.bounds.max_match;
        let mut next_change = usize::MAX;
        while let left @ MIN_RUN.. = run.end.saturating_sub(out.at()) {
            if left <= next_change {
                next_change = self.choose_useful(left);
            }
            out.position(
                #[inline(always)]
                |offers| {
                    if left == run.len() {
                        offers.offer(pair.0, pair.1);
                        self.offer_at_start(&run, same_byte, offers);
                    } else {
                        offers.offer(left.min(longest), 1);
                    }
                    for aligned in &self.useful {
                        offers.offer((left + aligned.beyond).min(longest), aligned.distance);
                    }
                    false
                },
            );
            let is_cut = left + self.useful.last().map_or(0, |last| last.beyond) > longest;
            if left < run.len() && !is_cut {
                out.continue_for(left - MIN_RUN.max(next_change + 1));
            }
        }
    }

    /// Offers the tails of earlier runs for the run's first byte, which has no match at distance 1.
    #[inline(always)]
    fn offer_at_start(&self, run: &Range<usize>, mut name: u32, out: &mut Offers) {
        let wanted = run.len().min(self.bounds.max_match);
        let mut covered = MIN_RUN - 1;
        for _ in 0..self.effort.run_depth {
            let Some(earlier) = self.runs.get((name as usize).wrapping_sub(1)) else { break };
            let gap = run.start - earlier.end as usize;
            let most = wanted.min(self.bounds.window.saturating_sub(gap));
            if most <= covered {
                break;
            }
            // A shorter tail is nearer, and may be in a cheaper class.
            while covered < most.min(earlier.length as usize) {
                let class_end = 1 << class_of((gap + covered) as u32);
                covered = most.min(earlier.length as usize).min(class_end - gap);
                out.offer(covered, gap + covered);
            }
            name = earlier.same_byte;
        }
    }

    #[inline(always)]
    fn find_aligned(&mut self, run: &Range<usize>, mut name: u32) {
        let data = self.data;
        let limit = self.bounds.max_match.min(data.len() - run.end);
        let enough = limit.min(self.effort.enough);
        self.aligned.clear();
        // What a nearer run that serves every position reaches. A farther one must beat it.
        let mut to_beat = 0;
        for _ in 0..self.effort.run_depth {
            let Some(earlier) = self.runs.get((name as usize).wrapping_sub(1)) else { break };
            name = earlier.same_ending;
            let (end, length) = (earlier.end as usize, run.len().min(earlier.length as usize));
            let distance = run.end - end;
            if distance > self.bounds.window || to_beat >= enough {
                break;
            }
            if data[end + to_beat] != data[run.end + to_beat] || data[end - 1] != data[run.start] {
                continue;
            }
            let mut beyond = common_len(data, end, run.end, enough);
            if beyond == enough && length == run.len() {
                beyond = common_len(data, end, run.end, limit);
            }
            if beyond > to_beat {
                self.aligned.push(Aligned { distance, length, beyond });
                if length == run.len() {
                    to_beat = beyond;
                }
            }
        }
    }

    /// Picks the aligned runs to offer with `left` bytes to go, and returns the `left` at which to pick again.
    #[inline(always)]
    fn choose_useful(&mut self, left: usize) -> usize {
        self.useful.clear();
        let mut next_change = 0;
        for &aligned in &self.aligned {
            let class = |aligned: &Aligned| class_of(aligned.distance as u32 - 1);
            let same_class = self.useful.last().is_some_and(|last| class(last) == class(&aligned));
            if self.useful.last().is_some_and(|last| last.beyond >= aligned.beyond) {
                continue;
            }
            if aligned.length < left {
                next_change = next_change.max(aligned.length);
                continue;
            }
            self.useful.truncate(self.useful.len() - usize::from(same_class));
            self.useful.push(aligned);
        }
        next_change
    }
}
