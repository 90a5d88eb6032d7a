//! Short hash chains, for the lazy parser.

use super::{Found, common_len, hash, run_end, table, word};
use crate::encode::options::Bounds;

/// Table sizes. Together they stay within a 256 KiB cache.
const QUAD_BITS: u32 = 15;
const TRIPLE_BITS: u32 = 13;
const PAIR_BITS: u32 = 11;
const RING: usize = 1 << 15;

/// The tables keep the low 16 bits of a position. A stale entry only names a match that is then measured
/// and found short, so they never need clearing.
pub(crate) struct Chains<'a> {
    data: &'a [u8],
    bounds: Bounds,
    quads: Box<[u16; 1 << QUAD_BITS]>,
    earlier: Box<[u16; RING]>,
    triples: Box<[u16; 1 << TRIPLE_BITS]>,
    pairs: Box<[u16; 1 << PAIR_BITS]>,
}

#[inline(always)]
fn is_run(quad: u32) -> bool {
    quad == quad.rotate_left(8)
}

impl<'a> Chains<'a> {
    pub fn new(data: &'a [u8], bounds: Bounds) -> Self {
        Self { data, bounds, quads: table(), earlier: table(), triples: table(), pairs: table() }
    }

    /// Indexes `at`, and returns the last positions that started with the same 4, 3 and 2 bytes.
    #[inline(always)]
    fn insert(&mut self, at: usize, quad: u32) -> [u16; 3] {
        let swap = |slot: &mut u16| std::mem::replace(slot, at as u16);
        let last = [
            swap(&mut self.quads[hash(quad, QUAD_BITS)]),
            swap(&mut self.triples[hash(quad << 8, TRIPLE_BITS)]),
            swap(&mut self.pairs[hash(quad << 16, PAIR_BITS)]),
        ];
        self.earlier[at % RING] = last[0];
        last
    }

    /// Indexes `from..to`. Of a run, only its start and its last three bytes are worth finding.
    #[inline(always)]
    pub fn skip(&mut self, from: usize, to: usize) {
        let mut at = from;
        while at < to {
            let quad = word(self.data, at) as u32;
            if is_run(quad) {
                if self.data[at - 1] != quad as u8 {
                    self.insert(at, quad);
                }
                at = (at + 1).max(run_end(self.data, at, self.data.len().min(to + 3)).saturating_sub(3));
            } else {
                self.insert(at, quad);
                at += 1;
            }
        }
    }

    /// Indexes `at`, and returns the match there that ends by `end` and has the highest `gain` above `floor`.
    /// It follows a chain for at most `depth` links.
    #[inline(always)]
    pub fn find(
        &mut self,
        at: usize,
        end: usize,
        depth: usize,
        floor: i32,
        gain: impl Fn(usize, usize) -> i32,
    ) -> Option<(Found, i32)> {
        let data = self.data;
        let quad = word(data, at) as u32;
        let limit = self.bounds.max_match.min(end - at);
        let reach = self.bounds.window.min(at);
        let (mut best, mut best_gain) = (Found::default(), floor);
        let mut measure = |distance: usize| {
            let length = common_len(data, at - distance, at, limit);
            let gain = gain(length, distance);
            if gain > best_gain {
                (best, best_gain) = (Found { length, distance }, gain);
            }
        };
        let back = |from: usize, position: u16| usize::from((from as u16).wrapping_sub(position));

        let mid_run = is_run(quad) && at > 0 && data[at - 1] == quad as u8;
        let (mut anchor, mut link) = (at, 0);
        if mid_run {
            measure(1);
        } else {
            let [quad_link, triple, pair] = self.insert(at, quad);
            link = quad_link;
            for distance in [back(at, pair), back(at, triple)] {
                if distance.wrapping_sub(1) < reach {
                    measure(distance);
                }
            }
        }
        if is_run(quad) {
            let distance = back(at, link);
            if !mid_run && distance.wrapping_sub(1) < reach {
                measure(distance);
            }
            // A match longer than the run must line up with an earlier run's end, so search from there.
            anchor = at.max(run_end(data, at, at + limit).saturating_sub(3));
            link = self.quads[hash(word(data, anchor) as u32, QUAD_BITS)];
        }
        let mut nearer = 0;
        for _ in 0..depth {
            let distance = back(anchor, link);
            if distance <= nearer || distance > reach {
                break;
            }
            measure(distance);
            nearer = distance;
            link = self.earlier[usize::from(link) % RING];
        }
        (best.length > 0).then_some((best, best_gain))
    }
}
