//! Method 1's search. The best parse depends on the tables and the tables on the parse, so it alternates.

use super::boundaries::{self, Grid};
use super::costs::{BIT, Costs};
use super::knob;
use super::path1::PathFinder;
use crate::Level;
use crate::encode::finder::all::Matches;
use crate::encode::huffman::{DISTANCE, Histogram, LENGTH, RUN};
use crate::format::token::{Chunk, Sequence};
use std::ops::Range;

#[derive(Clone)]
struct Parsed {
    range: Range<usize>,
    sequences: Chunk,
    histogram: Histogram,
    bits: u32,
}

struct Search<'a> {
    matches: &'a Matches,
    paths: PathFinder,
    chunk_size: usize,
    allowance: usize,
    random: u64,
}

pub(super) fn parse(
    matches: &Matches,
    len: usize,
    chunk_size: usize,
    allowance: usize,
    level: Level,
) -> Vec<Chunk> {
    let mut search = Search { matches, paths: PathFinder::default(), chunk_size, allowance, random: 1 };
    let grid = Grid { sequences: knob("GS", 128), bytes: knob("GB", 1024) };
    let mut chunks: Vec<Parsed> = (0..len)
        .step_by(chunk_size)
        .map(|start| {
            let range = start..len.min(start + chunk_size);
            let costs = if knob("INIT", 1) == 1 {
                Costs::smooth(&search.greedy(range.clone()))
            } else {
                Costs::from_codes(|t, c| {
                    BIT * match t {
                        RUN => 1 + c as u32,
                        DISTANCE => 4,
                        _ => 2 + c as u32 / 2,
                    }
                })
            };
            search.parse(range, &costs)
        })
        .collect();
    chunks = search.recut(&chunks, grid, knob("SM", 0) == 1);
    for _ in 0..knob("MORE", 0) {
        for chunk in &mut chunks {
            let c = Costs::exact(&chunk.histogram);
            search.try_costs(chunk, &c);
        }
    }
    if level == Level::Max {
        let grid = Grid { sequences: knob("MGS", 48), bytes: knob("MGB", 256) };
        let total = |chunks: &[Parsed]| chunks.iter().map(|c| c.bits).sum::<u32>();
        for _ in 0..knob("ROUNDS", 2) {
            let mut next = search.recut(&chunks, grid, true);
            for chunk in &mut next {
                search.settle(chunk);
                if let Some(old) = chunks.iter().find(|old| old.range == chunk.range && old.bits < chunk.bits)
                {
                    *chunk = old.clone();
                }
                search.explore(chunk, knob("TRIES", 8));
            }
            if total(&next) < total(&chunks) {
                chunks = next;
            }
        }
        for chunk in &mut chunks {
            search.explore(chunk, knob("FINAL", 0));
        }
    }
    chunks.into_iter().map(|chunk| chunk.sequences).collect()
}

impl Search<'_> {
    fn greedy(&self, range: Range<usize>) -> Histogram {
        let mut histogram = Histogram::default();
        let (mut at, mut run) = (range.start, 0);
        while at < range.end {
            match self.matches.at(at).last() {
                Some(found) if found.length() > 2 || found.distance() <= 256 => {
                    histogram.add(&Sequence::new(run, found.length(), found.distance()));
                    (at, run) = (at + found.length(), 0);
                }
                _ => (at, run) = (at + 1, run + 1),
            }
        }
        histogram.add(&Sequence::last(run));
        histogram
    }

    fn parse(&mut self, range: Range<usize>, costs: &Costs) -> Parsed {
        let sequences = self.paths.parse(self.matches, range.clone(), costs);
        let histogram = Histogram::of(&sequences);
        Parsed { range, bits: histogram.chunk_bits(&sequences), sequences, histogram }
    }

    fn try_costs(&mut self, chunk: &mut Parsed, costs: &Costs) -> bool {
        let parsed = self.parse(chunk.range.clone(), costs);
        let better = parsed.bits < chunk.bits;
        if parsed.bits <= chunk.bits {
            *chunk = parsed;
        }
        better
    }

    fn settle(&mut self, chunk: &mut Parsed) {
        loop {
            let costs = Costs::exact(&chunk.histogram);
            if !self.try_costs(chunk, &costs) || Costs::exact(&chunk.histogram) == costs {
                break;
            }
        }
    }

    fn recut(&mut self, chunks: &[Parsed], grid: Grid, smooth: bool) -> Vec<Parsed> {
        let sequences: Vec<Sequence> = chunks.iter().flat_map(|chunk| &chunk.sequences).copied().collect();
        let cuts = boundaries::choose(&sequences, grid, self.chunk_size, self.allowance);
        cuts.into_iter()
            .map(|(range, histogram)| {
                self.parse(range, &if smooth { Costs::smooth(&histogram) } else { Costs::exact(&histogram) })
            })
            .collect()
    }

    fn below(&mut self, n: u32) -> u32 {
        self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (((self.random >> 32) * u64::from(n)) >> 32) as u32
    }

    fn explore(&mut self, chunk: &mut Parsed, tries: usize) {
        let amp = knob("AMP", 16) as u32;
        let mode = knob("MODE", 0);
        for _ in 0..tries {
            let mut h = chunk.histogram;
            let costs = if mode == 0 {
                let mut c = Costs::smooth(&h);
                for t in 0..3 {
                    for k in 0..16 {
                        c.0[t][k] += self.below(2 * amp);
                    }
                }
                for t in 0..3 {
                    for k in 0..16 {
                        c.0[t][k] = c.0[t][k].saturating_sub(amp);
                    }
                }
                c
            } else {
                for t in 0..3 {
                    for k in 0..16 {
                        let f = 64 + self.below(4 * amp);
                        let n = &mut h.0[t][k];
                        if *n < 4 && self.below(4) == 0 {
                            *n = 0
                        } else {
                            *n = *n * f * f / 256;
                        }
                    }
                }
                Costs::exact(&h)
            };
            let mut trial = self.parse(chunk.range.clone(), &costs);
            if mode == 0 || trial.bits < chunk.bits + knob("NEAR", 16) as u32 {
                let c = Costs::exact(&trial.histogram);
                if c != costs {
                    self.try_costs(&mut trial, &c);
                }
            }
            if trial.bits <= chunk.bits {
                *chunk = trial;
            }
        }
        let _ = LENGTH;
    }
}
