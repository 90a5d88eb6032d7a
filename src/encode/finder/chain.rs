//! Short hash chains, for the lazy parser.
//!
//! A whole chunk is indexed before it is parsed. That loop has no branch but for runs, where indexing
//! match by match would end in a mispredicted one each time.

use super::{Found, common_len, hash, run_end, table, word};
use crate::encode::options::Bounds;
use crate::format::limits::{CHUNK_SIZE, METHOD1_WINDOW};
use crate::format::token::MIN_MATCH;
use alloc::boxed::Box;
use core::hint::select_unpredictable;

/// Table sizes. Larger ones find a little more, and fall out of the cache.
const QUAD_BITS: u32 = 15;
const TRIPLE_BITS: u32 = 15;
const PAIR_BITS: u32 = 13;

/// How to search for one method.
#[derive(Clone, Copy)]
pub(crate) struct Tuning {
    /// The links followed at a position. Twice as many gain 0.3% and cost a tenth of the speed.
    pub depth: usize,
    /// How many doublings of the distance one more byte of length is worth.
    pub byte_worth: u64,
}

/// A match longer than this gets more links than [`Tuning::depth`].
const WORTH_MORE: usize = 10;

const RING: usize = 1 << u16::BITS;
const _: () = assert!(METHOD1_WINDOW + CHUNK_SIZE <= RING);

/// The tables keep the low 16 bits of a position. A stale entry only names a match that is then measured
/// and found short, so they never need clearing.
pub(crate) struct Chains<'a> {
    data: &'a [u8],
    bounds: Bounds,
    /// The last position with each hash of four, three and two bytes.
    quads: Box<[u16; 1 << QUAD_BITS]>,
    triples: Box<[u16; 1 << TRIPLE_BITS]>,
    pairs: Box<[u16; 1 << PAIR_BITS]>,
    /// For each position, the one before it with the same quad, and those with the same triple and pair.
    earlier: Box<[u16; RING]>,
    shorter: Box<[[u16; 2]; RING / 2]>,
}

#[inline(always)]
fn is_run(quad: u32) -> bool {
    quad == quad.rotate_left(8)
}

impl<'a> Chains<'a> {
    pub fn new(data: &'a [u8], bounds: Bounds) -> Self {
        Self {
            data,
            bounds,
            quads: table(),
            triples: table(),
            pairs: table(),
            earlier: table(),
            shorter: table(),
        }
    }

    /// Indexes the next chunk. Of a run, only its start and its last three bytes are worth finding.
    #[inline(always)]
    pub fn index(&mut self, mut at: usize, end: usize) {
        let data = &self.data[..self.data.len().min(end + 3)];
        let Self { quads, triples, pairs, earlier, shorter, .. } = self;
        let (quads, triples, pairs) = (&mut **quads, &mut **triples, &mut **pairs);
        let (earlier, shorter) = (&mut **earlier, &mut **shorter);
        while at < end {
            let quad = word(self.data, at) as u32;
            let swap = |slot: &mut u16| core::mem::replace(slot, at as u16);
            earlier[at % RING] = swap(&mut quads[hash(quad, QUAD_BITS)]);
            shorter[at % (RING / 2)] = [
                swap(&mut triples[hash(quad << 8, TRIPLE_BITS)]),
                swap(&mut pairs[hash(quad << 16, PAIR_BITS)]),
            ];
            at += 1;
            if is_run(quad) {
                at = at.max(run_end(data, at - 1, data.len()).saturating_sub(3));
            }
        }
    }

    /// How many of the eight bytes before `at` also lie `distance` back.
    #[inline(always)]
    pub fn agree_before(&self, at: usize, distance: usize) -> usize {
        let Some(source) = at.checked_sub(distance + 8) else { return 0 };
        (word(self.data, source) ^ word(self.data, at - 8)).leading_zeros() as usize / 8
    }

    /// A nearer distance for a short match at `at`, or else its own.
    #[inline(always)]
    pub fn nearer(&self, at: usize, Found { length, distance }: Found) -> usize {
        let [triple, pair] = self.shorter[at % (RING / 2)];
        let latest = select_unpredictable(length == MIN_MATCH, pair, triple);
        let near = usize::from((at as u16).wrapping_sub(latest)).wrapping_sub(1).min(distance - 1) + 1;
        let same = (word(self.data, at - near) ^ word(self.data, at)).trailing_zeros() as usize / 8;
        select_unpredictable(same >= length, near, distance)
    }

    /// The best match at `at`, which is above 0, that ends by `end`. It may be under two bytes.
    #[inline(always)]
    pub fn find(&self, at: usize, end: usize, tuning: Tuning) -> Found {
        let data = self.data;
        let probe = Probe {
            byte_worth: tuning.byte_worth,
            data,
            at,
            bytes: word(data, at),
            limit: self.bounds.max_match.min(end - at),
        };
        let reach = self.bounds.window.min(at);
        let back = |from: usize, position: u16| usize::from((from as u16).wrapping_sub(position));
        // A stale position is swapped for one in the window, which is quicker than a branch around it.
        let near = |position: u16| back(at, position).wrapping_sub(1).min(reach - 1) + 1;

        let [triple, pair] = self.shorter[at % (RING / 2)];
        let mut anchor = at;
        let mut best = if is_run(probe.bytes as u32) {
            // A match longer than the run must line up with an earlier run's end, so search from there.
            anchor = at.max(run_end(data, at, at + probe.limit).saturating_sub(3));
            if data[at - 1] == data[at] {
                probe.rank(1)
            } else {
                probe.rank(near(triple)).max(probe.rank(near(self.earlier[at % RING])))
            }
        } else {
            probe.rank(near(pair)).max(probe.rank(near(triple)))
        };
        let (mut link, mut nearer) = (self.earlier[anchor % RING], 0);
        let mut follow = || {
            let distance = back(anchor, link);
            (distance > nearer && distance <= reach).then(|| {
                (link, nearer) = (self.earlier[usize::from(link)], distance);
                distance
            })
        };
        let length = |rank: u64| probe.limit.min(usize::from((rank >> 16) as u16));
        'search: {
            for _ in 0..tuning.depth {
                let Some(distance) = follow() else { break 'search };
                best = best.max(probe.rank(distance));
            }
            // A long match spares the search of all its positions, so it can afford a link for each, unless it
            // cannot grow. Repetitive data needs them.
            let mut spent = WORTH_MORE;
            while (spent + 1..probe.limit).contains(&length(best))
                && let Some(distance) = follow()
            {
                spent += 1;
                let ending = at + length(best) - 7;
                if word(data, ending - distance) == word(data, ending) {
                    best = best.max(probe.rank(distance));
                }
            }
        }
        Found { length: length(best), distance: usize::from(best as u16) }
    }
}

/// A position that a match is sought for.
struct Probe<'a> {
    data: &'a [u8],
    at: usize,
    bytes: u64,
    limit: usize,
    byte_worth: u64,
}

impl Probe<'_> {
    /// A match's worth, length and distance in one number, so that choosing the best takes no branch.
    #[inline(always)]
    fn rank(&self, distance: usize) -> u64 {
        let length = match word(self.data, self.at - distance) ^ self.bytes {
            0 => common_len(self.data, self.at - distance, self.at, self.limit),
            difference => difference.trailing_zeros() as usize / 8,
        };
        let nearness = u64::from((distance as u32 | 1).leading_zeros());
        length as u64 * (self.byte_worth << 32 | 1 << 16) + (nearness << 32 | distance as u64)
    }
}
