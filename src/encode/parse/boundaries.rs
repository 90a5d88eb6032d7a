//! Chooses where method 1 chunks end, so that each stretch of the payload gets tables that suit it.

use super::Emit;
use crate::cpu::with_best_instructions;
use crate::encode::huffman::{Histogram, RUN};
use crate::format::token::{Sequence, span};
use alloc::vec::Vec;
use core::ops::Range;

/// With too many chunks, each is charged these bits, about half a set of tables, and then ever more.
const FIRST_PENALTY: u64 = 64;
const PENALTY_GROWTH: u64 = 4;

/// How far apart the places are that the coarse search tries. Its time grows with the square of their number.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub sequences: usize,
    pub bytes: usize,
}

/// A place between two sequences.
#[derive(Clone, Copy, Default)]
struct Cut {
    index: usize,
    position: usize,
    /// Of all the sequences before it.
    histogram: Histogram,
}

impl Cut {
    fn step(&mut self, sequence: &Sequence) {
        self.index += 1;
        self.position += sequence.span();
        // An empty last run is only the price of the old boundary, and `histogram_to` adds that.
        if sequence.span() > 0 {
            self.histogram.add(sequence);
        }
    }

    /// The histogram of a chunk from here to `end`, with the run that closes it.
    fn histogram_to(&self, end: &Self) -> Histogram {
        let mut histogram = end.histogram.since(&self.histogram);
        histogram.0[RUN][0] += 1;
        histogram
    }

    fn bits_to(&self, end: &Self) -> u64 {
        self.histogram_to(end).coding_bits().into()
    }
}

/// Cuts `sequences`, which are chunks end to end, anew. The old cuts are among those tried, so there is
/// always a way to keep to `chunk_size` and `allowance`. Each chunk is charged `chunk_penalty` bits more than it has.
pub(super) fn choose(
    sequences: &[Sequence],
    grid: Grid,
    chunk_size: usize,
    allowance: usize,
    mut chunk_penalty: u64,
) -> Vec<(Range<usize>, Histogram)> {
    let places = grid_places(sequences, grid);
    let mut chosen = loop {
        let chosen = cheapest_cuts(&places, chunk_size, chunk_penalty);
        if chosen.len() - 1 <= allowance {
            break chosen;
        }
        chunk_penalty = PENALTY_GROWTH * chunk_penalty + FIRST_PENALTY;
    };
    let mut cuts: Vec<Cut> = vec![places[0]];
    chosen.remove(0);
    for (i, &place) in chosen.iter().enumerate() {
        cuts.push(match chosen.get(i + 1) {
            Some(&next) => {
                let nearby = places[place - 1]..places[place + 1];
                refine(sequences, &cuts[i], places[place], &places[next], nearby, chunk_size)
            }
            None => places[place],
        });
    }
    cuts.windows(2).map(|pair| (pair[0].position..pair[1].position, pair[0].histogram_to(&pair[1]))).collect()
}

fn grid_places(sequences: &[Sequence], grid: Grid) -> Vec<Cut> {
    let mut places = vec![Cut::default()];
    let (mut at, mut last) = (Cut::default(), Cut::default());
    for sequence in sequences {
        at.step(sequence);
        let far_enough = at.index - last.index >= grid.sequences && at.position - last.position >= grid.bytes;
        if at.position > last.position && (far_enough || sequence.length == 0) {
            places.push(at);
            last = at;
        }
    }
    places
}

/// The indexes of the places to cut at, the first and the last included.
fn cheapest_cuts(places: &[Cut], chunk_size: usize, chunk_penalty: u64) -> Vec<usize> {
    // For each place: the least bits up to it, and where its last chunk then starts.
    let mut best = vec![(0, 0)];
    // For each start: no way to the present end through it has fewer bits. A chunk that grows by a stretch gains
    // at least the bits of that stretch's own best codes, and that rules out most starts without a count.
    let mut floors = Vec::new();
    for (i, end) in places.iter().enumerate().skip(1) {
        let first = places[..i].partition_point(|start| end.position - start.position > chunk_size);
        let stretch = u64::from(end.histogram.since(&places[i - 1].histogram).code_bits());
        floors.push(best[i - 1].0 + chunk_penalty);
        floors[first..].iter_mut().for_each(|floor| *floor += stretch);
        let mut cheapest = (u64::MAX, 0);
        let likeliest = first.max(best[i - 1].1);
        for start in [likeliest].into_iter().chain(first..i) {
            if (floors[start], start) < cheapest {
                floors[start] = best[start].0 + places[start].bits_to(end) + chunk_penalty;
                cheapest = cheapest.min((floors[start], start));
            }
        }
        best.push(cheapest);
    }
    let mut cuts: Vec<usize> =
        core::iter::successors(Some(places.len() - 1), |&place| (place > 0).then(|| best[place].1)).collect();
    cuts.reverse();
    cuts
}

/// Moves `cut` to the best place in `nearby`, for the two chunks from `before` to `after`.
fn refine(
    sequences: &[Sequence],
    before: &Cut,
    cut: Cut,
    after: &Cut,
    nearby: Range<Cut>,
    chunk_size: usize,
) -> Cut {
    /// The places tried are about this many, evenly spread.
    const TRIES: usize = 32;

    let bits = |cut: &Cut| before.bits_to(cut) + cut.bits_to(after);
    let stride = (nearby.end.index - nearby.start.index).div_ceil(TRIES);
    let (mut best, mut best_bits) = (cut, u64::MAX);
    let mut at = nearby.start;
    let fits =
        |start: &Cut, end: &Cut| start.position < end.position && end.position - start.position <= chunk_size;
    for sequence in &sequences[nearby.start.index..nearby.end.index] {
        at.step(sequence);
        if (at.index.is_multiple_of(stride) || at.index == cut.index) && fits(before, &at) && fits(&at, after)
        {
            let bits = bits(&at);
            if bits < best_bits {
                (best, best_bits) = (at, bits);
            }
        }
    }
    best
}

/// For `Level::Fast`: emits `chunk` in as many pieces as pay for their tables, up to `spare` more than one.
pub(super) fn cut_quickly(chunk: &[Sequence], spare: &mut usize, emit: Emit) {
    /// Half as many gain under 0.1%.
    const STRETCH: usize = 512;

    let stretches = (chunk.len() / STRETCH).max(1);
    let (mut start, mut open, mut open_bits) = (0, Histogram::default(), 0);
    for stretch in 0..stretches {
        let [from, to] = [stretch, stretch + 1].map(|stretch| chunk.len() * stretch / stretches);
        let own = with_best_instructions(
            #[inline(always)]
            || Histogram::of(&chunk[from..to]),
        );
        let joined = open.with(&own);
        let (own_bits, joined_bits) = (own.coding_bits(), joined.coding_bits());
        if from > 0 && *spare > 0 && open_bits + own_bits + u8::BITS < joined_bits {
            emit_or_literals(&[&chunk[start..from], &[Sequence::last(0)]].concat(), &open, emit);
            (start, open, open_bits, *spare) = (from, own, own_bits, *spare - 1);
        } else {
            (open, open_bits) = (joined, joined_bits);
        }
    }
    emit_or_literals(&chunk[start..], &open, emit);
}

/// On noise, chance matches do not pay for their tables.
fn emit_or_literals(chunk: &[Sequence], histogram: &Histogram, emit: Emit) {
    let plain = [Sequence::last(span(chunk))];
    emit(if Histogram::of(&plain).chunk_bits(&plain) <= histogram.chunk_bits(chunk) {
        &plain
    } else {
        chunk
    });
}
