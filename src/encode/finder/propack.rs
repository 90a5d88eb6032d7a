//! Finds the match that ProPack finds, without its cost.
//!
//! ProPack tries every indexed position with the same two bytes, oldest first, and keeps the last of the
//! longest. This goes newest first and keeps the first, along narrower chains that skip what cannot win.
//! docs/propack.md has the rule that it must equal.

use super::{Found, common_len, hash, run_end, table, word};
use crate::Dialect;
use crate::encode::options::Bounds;
use crate::format::method2::PAIR_WINDOW;
use alloc::boxed::Box;

/// The heads of the chains for four, three and two bytes. More of them take longer to clear than they save.
const QUAD_BITS: u32 = 14;
const TRIPLE_BITS: u32 = 13;
const PAIR_BITS: u32 = 12;

/// Twice the widest window, so that a position a whole window back still has its slot.
const RING: usize = 1 << 16;

/// Rows of a number for each position. They are one block, because an allocator tends to give many small ones back to
/// the system, and getting them again doubles the time for a folder of small files.
struct Rings(Box<[u16; ROWS * RING]>);

/// A position either starts a run or does not, so the chains of the two kinds share rows.
const ROWS: usize = 5;
const LONGER_RUNS: usize = 3;
/// The length that each run had when it was indexed.
const RUN_LENGTHS: usize = 4;

impl Rings {
    #[inline(always)]
    fn get(&self, row: usize, at: usize) -> usize {
        self.0[row * RING + at % RING].into()
    }

    #[inline(always)]
    fn set(&mut self, row: usize, at: usize, value: usize) {
        self.0[row * RING + at % RING] = value as u16;
    }
}

/// Chains of indexed positions, newest first. `ROW` has how far back the next position is, or more than any window.
struct Links<const HEADS: usize, const ROW: usize> {
    /// The newest position plus [`RING`], so that 0 is out of every window.
    heads: Box<[u32]>,
}

impl<const HEADS: usize, const ROW: usize> Links<HEADS, ROW> {
    /// A short payload gets fewer heads, as clearing them all would take longer than packing it. Chains then hold more
    /// positions that do not match, but each byte still has a head of its own.
    fn new(payload_len: usize) -> Self {
        Self { heads: alloc::vec![0; payload_len.clamp(256, HEADS).next_power_of_two()].into() }
    }

    #[inline(always)]
    fn slot(&self, head: usize) -> usize {
        head & (self.heads.len() - 1)
    }

    #[inline(always)]
    fn insert(&mut self, rings: &mut Rings, head: usize, at: usize) {
        let newest = core::mem::replace(&mut self.heads[self.slot(head)], (at + RING) as u32);
        rings.set(ROW, at, (at + RING - newest as usize).min(RING - 1));
    }

    #[inline(always)]
    fn chain(&self, head: usize) -> Chain {
        Chain { newest: self.heads[self.slot(head)] as usize, row: ROW }
    }
}

/// One chain of any [`Links`], whose types differ by row. A row in a field of `Links` would be about 3% slower.
#[derive(Clone, Copy)]
struct Chain {
    newest: usize,
    row: usize,
}

impl Chain {
    /// The distances from `at` to its positions, up to `window`.
    #[inline(always)]
    fn distances(self, rings: &Rings, at: usize, window: usize) -> impl Iterator<Item = usize> {
        let mut next = at + RING - self.newest;
        core::iter::from_fn(move || {
            let distance = next;
            (distance <= window).then(|| {
                next += rings.get(self.row, at - distance);
                distance
            })
        })
    }
}

pub(crate) struct Index<'a> {
    data: &'a [u8],
    bounds: Bounds,
    first_longest: bool,
    every_position: bool,
    /// ProPack sees nothing from here on.
    horizon: usize,
    /// Positions that start no run, by their first four, three and two bytes.
    quads: Links<{ 1 << QUAD_BITS }, 0>,
    triples: Links<{ 1 << TRIPLE_BITS }, 1>,
    pairs: Links<{ 1 << PAIR_BITS }, 2>,
    /// Positions that start a run: by its byte, by that and the one after the run, and by that and two after.
    runs: Links<256, 0>,
    run_ends: Links<{ 1 << PAIR_BITS }, 1>,
    run_tails: Links<{ 1 << TRIPLE_BITS }, 2>,
    /// As `runs`, but each step passes over the runs that are no longer than the one that it leaves.
    longer_runs: Links<256, LONGER_RUNS>,
    rings: Rings,
    /// The last run measured, as a run can be asked for at every step through it.
    known_run: core::ops::Range<usize>,
}

impl<'a> Index<'a> {
    pub fn new(data: &'a [u8], bounds: Bounds, dialect: Dialect) -> Self {
        Self {
            data,
            bounds,
            first_longest: dialect == Dialect::FirstLongest,
            every_position: dialect == Dialect::EveryPosition,
            horizon: 0,
            quads: Links::new(data.len()),
            triples: Links::new(data.len()),
            pairs: Links::new(data.len()),
            runs: Links::new(data.len()),
            run_ends: Links::new(data.len()),
            run_tails: Links::new(data.len()),
            longer_runs: Links::new(data.len()),
            rings: Rings(table()),
            known_run: 0..0,
        }
    }

    pub fn set_horizon(&mut self, horizon: usize) {
        self.horizon = horizon;
        self.known_run = 0..0;
    }

    /// The number of equal bytes from `at`, up to the horizon.
    #[inline(always)]
    pub fn run(&mut self, at: usize) -> usize {
        if !self.known_run.contains(&at) {
            self.known_run = at..run_end(self.data, at, self.horizon);
        }
        self.known_run.end - at
    }

    /// The heads in `run_ends` and in `run_tails` of the run at `at`.
    #[inline(always)]
    fn run_heads(&self, at: usize, run: usize) -> (usize, usize) {
        let ending = word(self.data, at + run - 1) as u32;
        (hash(ending << 16, PAIR_BITS), hash(ending << 8, TRIPLE_BITS))
    }

    #[inline(always)]
    fn run_length(&self, at: usize) -> usize {
        self.rings.get(RUN_LENGTHS, at)
    }

    #[inline(always)]
    fn insert_run(&mut self, at: usize, run: usize) {
        let (byte, (end, tail)) = (self.data[at].into(), self.run_heads(at, run));
        let longer = self
            .longer_runs
            .chain(byte)
            .distances(&self.rings, at, self.bounds.window)
            .find(|back| self.run_length(at - back) > run);
        self.longer_runs.insert(&mut self.rings, byte, at);
        self.rings.set(LONGER_RUNS, at, longer.unwrap_or(RING - 1));
        self.runs.insert(&mut self.rings, byte, at);
        self.run_ends.insert(&mut self.rings, end, at);
        self.run_tails.insert(&mut self.rings, tail, at);
        self.rings.set(RUN_LENGTHS, at, run);
    }

    /// Indexes a token: its first position, and each later one that the dialect does not skip in a run.
    #[inline(always)]
    pub fn insert(&mut self, from: usize, to: usize) {
        let mut at = from;
        while at < to {
            let quad = word(self.data, at) as u32;
            if quad as u8 == (quad >> 8) as u8 && at + 1 < self.horizon {
                let run = self.run(at);
                self.insert_run(at, run);
                at += if self.every_position { 1 } else { run - 1 };
            } else {
                self.quads.insert(&mut self.rings, hash(quad, QUAD_BITS), at);
                self.triples.insert(&mut self.rings, hash(quad << 8, TRIPLE_BITS), at);
                self.pairs.insert(&mut self.rings, hash(quad << 16, PAIR_BITS), at);
                at += 1;
            }
        }
    }

    /// Whether the position a whole window before `at` is indexed, and starts with two of the byte at `at`.
    pub fn same_run_leaves_window(&self, at: usize) -> bool {
        let window = self.bounds.window;
        at >= window
            && self.data[at - window..][..2] == [self.data[at]; 2]
            && self
                .runs
                .chain(self.data[at].into())
                .distances(&self.rings, at, window)
                .any(|distance| distance == window)
    }

    /// ProPack's match at `at`, if it is longer than `floor`. Two bytes must be left before the horizon.
    #[inline(always)]
    pub fn find(&mut self, at: usize, floor: usize) -> Option<Found> {
        let limit = self.bounds.max_match.min(self.horizon - at);
        if floor >= limit {
            return None;
        }
        let best = if self.data[at] == self.data[at + 1] {
            let run = self.run(at);
            self.find_at_run(at, run, limit, floor)
        } else {
            self.find_plain(at, limit, floor)
        };
        (best.distance > 0 && (best.length > 2 || best.distance <= PAIR_WINDOW)).then_some(best)
    }

    /// Takes a candidate older than `best` if ProPack would keep it. Returns whether no older one can win.
    #[inline(always)]
    fn consider(&self, best: &mut Found, length: usize, distance: usize, most: usize) -> bool {
        let oldest_wins = self.first_longest && length == self.bounds.max_match;
        if length > best.length || oldest_wins {
            *best = Found { length, distance };
            return length == most && !oldest_wins;
        }
        false
    }

    #[inline(always)]
    fn find_plain(&self, at: usize, limit: usize, floor: usize) -> Found {
        let (data, window) = (self.data, self.bounds.window);
        let quad = word(data, at) as u32;
        let mut best = Found { length: floor.max(3), distance: 0 };
        if limit > 3 {
            let mut probe = Probe::new(data, at, best.length.min(limit - 1), 4);
            for distance in self.quads.chain(hash(quad, QUAD_BITS)).distances(&self.rings, at, window) {
                if probe.difference(distance) == 0 {
                    if self.consider(&mut best, common_len(data, at - distance, at, limit), distance, limit) {
                        break;
                    }
                    probe = Probe::new(data, at, best.length.min(limit - 1), 4);
                }
            }
        }
        if best.distance == 0 && floor < 3 && limit >= 3 {
            best = self.find_exactly(
                3,
                self.triples.chain(hash(quad << 8, TRIPLE_BITS)).distances(&self.rings, at, window),
                at,
            );
        }
        if best.distance == 0 && floor < 2 {
            let window = if self.first_longest { window } else { window.min(PAIR_WINDOW) };
            best = self.find_exactly(
                2,
                self.pairs.chain(hash(quad << 16, PAIR_BITS)).distances(&self.rings, at, window),
                at,
            );
        }
        best
    }

    /// The winner when no match is longer than `length`.
    #[inline(always)]
    fn find_exactly(&self, length: usize, distances: impl Iterator<Item = usize>, at: usize) -> Found {
        let mut best = Found::default();
        for distance in distances {
            let difference = word(self.data, at - distance) ^ word(self.data, at);
            if difference << (64 - 8 * length) == 0 && self.consider(&mut best, length, distance, length) {
                break;
            }
        }
        best
    }

    #[inline(always)]
    fn find_at_run(&self, at: usize, run: usize, limit: usize, floor: usize) -> Found {
        let window = self.bounds.window;
        let (end, tail) = self.run_heads(at, run);
        let mut best = Found::default();
        if run + 1 < limit {
            best = self.find_past_run(
                self.run_tails.chain(tail).distances(&self.rings, at, window),
                at,
                run,
                floor.max(run + 1),
                limit,
            );
        }
        if best.distance == 0 && floor <= run && run < limit {
            best = self.find_past_run(
                self.run_ends.chain(end).distances(&self.rings, at, window),
                at,
                run,
                run,
                run + 1,
            );
        }
        let most = run.min(limit);
        if best.distance == 0 && floor < most {
            best.length = floor;
            let oldest_wins = self.first_longest && most == self.bounds.max_match;
            let byte = self.data[at].into();
            let chain = if oldest_wins { self.runs.chain(byte) } else { self.longer_runs.chain(byte) };
            for back in chain.distances(&self.rings, at, window) {
                let (length, distance) = match self.run_length(at - back) {
                    earlier if earlier > back => (most, 1),
                    earlier => (earlier.min(most), back - earlier.saturating_sub(run)),
                };
                if self.consider(&mut best, length, distance, most) {
                    break;
                }
            }
        }
        best
    }

    /// Only an earlier run that is as long, and that the same byte follows, can match past the run at `at`.
    #[inline(always)]
    fn find_past_run(
        &self,
        backs: impl Iterator<Item = usize>,
        at: usize,
        run: usize,
        floor: usize,
        limit: usize,
    ) -> Found {
        let data = self.data;
        let mut best = Found { length: floor, distance: 0 };
        let mut probe = Probe::new(data, at, floor.min(limit - 1), 3);
        for back in backs {
            let earlier = self.run_length(at - back);
            let distance = (back + run).wrapping_sub(earlier);
            // A run that is too short is probed too, so that one rare branch decides.
            if probe.difference(distance) | u32::from(earlier < run) == 0
                && earlier <= back
                && data[at - back] == data[at]
            {
                let length = run + common_len(data, at + run - distance, at + run, limit - run);
                if self.consider(&mut best, length, distance, limit) {
                    break;
                }
                probe = Probe::new(data, at, best.length.min(limit - 1), 3);
            }
        }
        best
    }
}

/// The bytes that end where the best match so far failed. Most candidates fail on them too.
struct Probe<'a> {
    data: &'a [u8],
    at: usize,
    bytes: u32,
    mask: u32,
}

impl<'a> Probe<'a> {
    /// For the `width` bytes that end `last` bytes behind `start`.
    #[inline(always)]
    fn new(data: &'a [u8], start: usize, last: usize, width: usize) -> Self {
        let at = start + last + 1 - width;
        Self { data, at, bytes: word(data, at) as u32, mask: u32::MAX >> (8 * (4 - width)) }
    }

    #[inline(always)]
    fn difference(&self, distance: usize) -> u32 {
        (word(self.data, self.at.wrapping_sub(distance)) as u32 ^ self.bytes) & self.mask
    }
}
