//! Method 1's search. The best parse depends on the tables and the tables on the parse, so it alternates.

use super::boundaries::{self, Grid};
use super::costs::{BIT, Costs};
use super::path1::PathFinder;
use super::sketch1::Sketcher;
use crate::encode::cycles::{self, Weight};
use crate::encode::finder::matches::Matches;
use crate::encode::huffman::{DISTANCE, Histogram, LENGTH, RUN};
use crate::format::limits::CLASSES;
use crate::format::method2::PAIR_WINDOW;
use crate::format::token::{Chunk, MIN_MATCH, Sequence};
use crate::progress::Tracker;
use crate::{Error, Level};
use alloc::{borrow::Cow, vec::Vec};
use core::ops::Range;

/// Where `Normal` and `Max` try chunk boundaries. The finer grid gains 0.03%.
const COARSE: Grid = Grid { sequences: 128, bytes: 1024 };
const FINE: Grid = Grid { sequences: 24, bytes: 96 };

/// How often `Max` cuts the chunks anew, and the shaken costs that it tries on each chunk each time.
/// Three times as many shakes gain another 0.03%.
const ROUNDS: usize = 3;
const SHAKES: usize = 2;

/// The most that a shake moves a class's cost. Less seldom leaves the present tables, and more loses them.
const SHAKE: u32 = 3 * BIT / 2;

/// A round leaves out the matches that cost this much more than a longer one. That is most of what `Max` finds.
const PRUNING_MARGIN: u32 = BIT;

/// Added to the cost of a class, it keeps the parse from using the class wherever there is another way.
const DETERRENT: u32 = 16 * BIT;

/// Code lengths by table and class that owe nothing to the payload. They lead to other local optima than
/// the greedy parse does. `Max` tries one in each of its first rounds.
const FRESH_STARTS: [fn(usize, u32) -> u32; 2] = [
    |table, class| [1 + class, 4, 2 + class / 2][table],
    |table, class| [1 + 2 * class.min(3), 3, 1 + class][table],
];

#[derive(Clone)]
struct Parsed {
    range: Range<usize>,
    sequences: Chunk,
    histogram: Histogram,
    /// Its size and its weighed load time.
    cost: u64,
}

struct Search<'a> {
    all_matches: &'a Matches,
    /// Those that are worth trying.
    matches: Cow<'a, Matches>,
    paths: PathFinder,
    sketches: Sketcher,
    chunk_size: usize,
    allowance: usize,
    weight: Weight,
    /// A fixed sequence, so that the same payload always gives the same bytes.
    random: u64,
}

/// Parses `len` bytes into at most `allowance` chunks.
pub(super) fn parse(
    matches: &Matches,
    len: usize,
    chunk_size: usize,
    allowance: usize,
    level: Level,
    weight: Weight,
    tracker: &Tracker,
) -> Result<Vec<Chunk>, Error> {
    let mut search = Search {
        all_matches: matches,
        matches: Cow::Borrowed(matches),
        paths: PathFinder::default(),
        sketches: Sketcher::default(),
        chunk_size,
        allowance,
        weight,
        random: 1,
    };
    let first_parse = |start: usize| {
        let range = start..len.min(start + chunk_size);
        search.sketch(range.clone(), &Costs::smooth(&greedy(matches, range)))
    };
    let chunks: Vec<_> = (0..len).step_by(chunk_size).map(first_parse).collect();
    let chunks = match level {
        Level::Max => {
            tracker.expect(ROUNDS * len);
            (0..ROUNDS).try_fold(chunks, |chunks, round| search.improve(chunks, round, tracker))?
        }
        _ => search.recut(&chunks, COARSE, Costs::exact),
    };
    Ok(chunks.into_iter().map(|chunk| chunk.sequences).collect())
}

/// A first guess at the classes that a chunk needs.
fn greedy(matches: &Matches, range: Range<usize>) -> Histogram {
    let mut histogram = Histogram::default();
    let (mut at, mut run) = (range.start, 0);
    while at < range.end {
        match matches.at(at).last() {
            Some(found) if found.length() > MIN_MATCH || found.distance() <= PAIR_WINDOW => {
                histogram.add(&Sequence::new(run, found.length(), found.distance()));
                (at, run) = (at + found.length(), 0);
            }
            _ => (at, run) = (at + 1, run + 1),
        }
    }
    histogram.add(&Sequence::last(run));
    histogram
}

impl Search<'_> {
    fn parse(&mut self, range: Range<usize>, costs: &Costs) -> Parsed {
        let sequences = self.paths.parse(&self.matches, range.clone(), &costs.weighed(self.weight));
        self.measure(range, sequences)
    }

    fn sketch(&mut self, range: Range<usize>, costs: &Costs) -> Parsed {
        let sequences = self.sketches.parse(&self.matches, range.clone(), &costs.weighed(self.weight));
        self.measure(range, sequences)
    }

    fn measure(&self, range: Range<usize>, sequences: Chunk) -> Parsed {
        let histogram = Histogram::of(&sequences);
        let time = self.weight.of(cycles::method1_chunk(&histogram));
        Parsed { range, cost: u64::from(BIT * histogram.chunk_bits(&sequences)) + time, sequences, histogram }
    }

    /// Chooses the boundaries for this parse, and parses each new chunk with costs of its own.
    fn recut(&mut self, chunks: &[Parsed], grid: Grid, costs: fn(&Histogram) -> Costs) -> Vec<Parsed> {
        let sequences: Vec<Sequence> = chunks.iter().flat_map(|chunk| &chunk.sequences).copied().collect();
        let table_time = self.weight.of(cycles::USUAL_TABLES) / u64::from(BIT);
        let cuts = boundaries::choose(&sequences, grid, self.chunk_size, self.allowance, table_time);
        cuts.into_iter().map(|(range, histogram)| self.parse(range, &costs(&histogram))).collect()
    }

    /// One round of `Max`. The result is never larger.
    fn improve(
        &mut self,
        chunks: Vec<Parsed>,
        round: usize,
        tracker: &Tracker,
    ) -> Result<Vec<Parsed>, Error> {
        self.matches = Cow::Borrowed(self.all_matches);
        let mut next = self.recut(&chunks, FINE, Costs::smooth);
        let distance_costs =
            |chunk: &Parsed| (chunk.range.clone(), Costs::smooth(&chunk.histogram).0[DISTANCE]);
        self.matches = Cow::Owned(
            self.all_matches.without_dear(&Vec::from_iter(next.iter().map(distance_costs)), PRUNING_MARGIN),
        );
        for chunk in &mut next {
            self.settle(chunk);
            if let Some(old) = chunks.iter().find(|old| old.range == chunk.range) {
                keep_smaller(chunk, old.clone());
            }
            if let Some(code_length) = FRESH_STARTS.get(round) {
                self.restart(
                    chunk,
                    &Costs::from_codes(|table, class| BIT * code_length(table, class as u32)),
                );
            }
            (0..SHAKES).for_each(|_| self.shake(chunk));
            if round + 1 == ROUNDS {
                [DISTANCE, LENGTH, RUN].into_iter().for_each(|table| self.drop_rarest_class(chunk, table));
                self.settle(chunk);
            }
            tracker.advance(chunk.range.len())?;
        }
        let cost = |chunks: &[Parsed]| chunks.iter().map(|chunk| chunk.cost).sum::<u64>();
        Ok(if cost(&next) < cost(&chunks) { next } else { chunks })
    }

    /// Parses with the chunk's own tables until that changes nothing.
    fn settle(&mut self, chunk: &mut Parsed) {
        loop {
            let (costs, before) = (Costs::exact(&chunk.histogram), chunk.cost);
            keep_smaller(chunk, self.parse(chunk.range.clone(), &costs));
            if chunk.cost == before || Costs::exact(&chunk.histogram) == costs {
                return;
            }
        }
    }

    fn restart(&mut self, chunk: &mut Parsed, costs: &Costs) {
        let rough = self.sketch(chunk.range.clone(), costs);
        let mut trial = self.parse(rough.range, &Costs::smooth(&rough.histogram));
        self.settle(&mut trial);
        keep_smaller(chunk, trial);
    }

    fn shake(&mut self, chunk: &mut Parsed) {
        let mut costs = Costs::smooth(&chunk.histogram);
        for cost in costs.0.as_flattened_mut() {
            *cost = (*cost + self.random_below(2 * SHAKE)).saturating_sub(SHAKE);
        }
        let shaken = self.sketch(chunk.range.clone(), &costs);
        let refitted = self.parse(chunk.range.clone(), &Costs::exact(&shaken.histogram));
        keep_smaller(chunk, refitted);
    }

    /// Without its rarest class a table has a shorter code for another, which no single token can foresee.
    fn drop_rarest_class(&mut self, chunk: &mut Parsed, table: usize) {
        let mut histogram = chunk.histogram;
        let counts = &mut histogram.0[table];
        let used = (0..CLASSES).filter(|&class| counts[class] > 0);
        let Some(rarest) = used.min_by_key(|&class| counts[class]) else { return };
        counts[rarest] = 0;
        let mut costs = Costs::exact(&histogram);
        costs.0[table][rarest] += DETERRENT;
        keep_smaller(chunk, self.parse(chunk.range.clone(), &costs));
    }

    /// Knuth's 64-bit linear congruential generator.
    fn random_below(&mut self, bound: u32) -> u32 {
        self.random =
            self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.random >> 32) * u64::from(bound)) >> 32) as u32
    }
}

/// A tie goes to `trial`, so that the search can drift across level ground.
fn keep_smaller(best: &mut Parsed, trial: Parsed) {
    if trial.cost <= best.cost {
        *best = trial;
    }
}
