//! The cheapest method 2 parse. Its codes are fixed, so one shortest path is exact.

use super::costs::BIT;
use super::window_min::{UNREACHABLE, WindowMin};
use crate::encode::cycles::{self, Weight};
use crate::encode::finder::matches::Matches;
use crate::format::method2::{
    BLOCK, BLOCK_BITS, BLOCK_MAX, BLOCK_MIN, BLOCK_STEP, DISTANCE, LITERAL, LONG, LONG_BIAS, PAIR_WINDOW,
    match_bits,
};
use crate::format::token::{Chunk, MIN_MATCH, Sequence};
use alloc::vec::Vec;
use core::ops::Range;

/// Enough to cover every long match length, 9 to 255, with two windows.
const LEVELS: usize = 8;
const REACH: usize = 2 << LEVELS;

/// The mark that ends a chunk: its code, a zero byte, and the bit that says whether more follow.
const MARK: u32 = BIT * (LONG.width + 8 + 1);

const BLOCK_SIZES: usize = (BLOCK_MAX - BLOCK_MIN) / BLOCK_STEP + 1;

/// What each token costs in size and in weighed load time.
struct Prices {
    literal: u32,
    blocks: [u32; BLOCK_SIZES],
    /// By the high bits of the distance, and by the length. All long lengths cost the same.
    matches: [[u32; LONG_BIAS + 2]; DISTANCE.len()],
}

impl Prices {
    fn new(weight: Weight) -> Self {
        let price = |bits: u32, time: u32| BIT * bits + weight.of(time) as u32;
        let block = |len: usize| price(BLOCK.width + BLOCK_BITS + 8 * len as u32, cycles::method2_block(len));
        let matched =
            |length, distance| price(match_bits(length, distance), cycles::method2_match(length, distance));
        Self {
            literal: price(LITERAL.width + 8, cycles::METHOD2_LITERAL),
            blocks: core::array::from_fn(|steps| block(BLOCK_MIN + BLOCK_STEP * steps)),
            matches: core::array::from_fn(|high| {
                core::array::from_fn(|length| matched(length.max(MIN_MATCH), PAIR_WINDOW * high + 1))
            }),
        }
    }
}

/// A match, or literals if the distance is 0.
#[derive(Clone, Copy, Default)]
struct Step {
    length: u16,
    distance: u16,
}

/// Parses `len` bytes into at most `allowance` chunks.
///
/// Marks can go between any two tokens, so the cheapest parse is also the cheapest with marks, unless
/// its tokens straddle the limits so that it needs a spare one. Then cuts at the limits are tried too.
pub(super) fn parse(
    matches: &Matches,
    len: usize,
    chunk_size: usize,
    allowance: usize,
    weight: Weight,
) -> Vec<Chunk> {
    let (prices, mut costs) = (&Prices::new(weight), WindowMin::default());
    let (cost, steps) = cheapest(matches, 0..len, prices, &mut costs);
    let free = into_chunks(&steps, chunk_size);
    let fewest = len.div_ceil(chunk_size);
    if free.as_ref().is_some_and(|chunks| chunks.len() == fewest) {
        return free.unwrap_or_default();
    }
    let (mut cut_cost, mut cut) = (0, Vec::new());
    for start in (0..len).step_by(chunk_size) {
        let (cost, steps) = cheapest(matches, start..len.min(start + chunk_size), prices, &mut costs);
        cut_cost += cost;
        cut.extend(into_chunks(&steps, chunk_size).into_iter().flatten());
    }
    free.filter(|free| free.len() <= allowance && cost + MARK * ((free.len() - fewest) as u32) < cut_cost)
        .unwrap_or(cut)
}

fn cheapest(
    matches: &Matches,
    range: Range<usize>,
    prices: &Prices,
    costs: &mut WindowMin<LEVELS, REACH>,
) -> (u32, Vec<Step>) {
    let len = range.len();
    costs.reset(len);
    costs.ahead(len).set(0);
    // For a long match this holds the most that it may be: the best length is found only on the path.
    let mut choices = vec![Step::default(); len];
    for at in (0..len).rev() {
        let (mut best, mut choice) = (UNREACHABLE, Step::default());
        let mut consider = |cost: u32, length: usize, distance: usize| {
            if cost < best {
                (best, choice) = (cost, Step { length: length as u16, distance: distance as u16 });
            }
        };
        let mut ahead = costs.ahead(at);
        let mut shortest = MIN_MATCH;
        // Nearer matches come first and cost no more, so each adds only the lengths that are new.
        for found in matches.at(range.start + at) {
            let (longest, distance) = (found.length().min(len - at), found.distance());
            let by_length = &prices.matches[(distance - 1) / PAIR_WINDOW % DISTANCE.len()];
            shortest = shortest.max(MIN_MATCH + usize::from(distance > PAIR_WINDOW));
            if longest > LONG_BIAS && longest >= shortest {
                let landing = ahead.range(LONG_BIAS + 1, longest);
                consider(by_length[LONG_BIAS + 1] + landing, longest, distance);
            }
            for (length, price) in by_length[..=longest.min(LONG_BIAS)].iter().enumerate().skip(shortest) {
                consider(price + ahead.window(length, 0), length, distance);
            }
            shortest = longest + 1;
        }
        consider(prices.literal + ahead.window(1, 0), 1, 0);
        for (length, price) in (BLOCK_MIN..).step_by(BLOCK_STEP).zip(prices.blocks) {
            consider(price + ahead.window(length, 0), length, 0);
        }
        ahead.set(best);
        choices[at] = choice;
    }

    let mut steps = Vec::new();
    let mut at = 0;
    while let Some(&(mut step)) = choices.get(at) {
        if step.distance > 0 && usize::from(step.length) > LONG_BIAS {
            let lengths = (LONG_BIAS as u16 + 1..=step.length).rev();
            step.length =
                lengths.min_by_key(|&length| costs.get(at + usize::from(length))).unwrap_or(step.length);
        }
        steps.push(step);
        at += usize::from(step.length);
    }
    (costs.get(0), steps)
}

/// Fills each chunk with as many steps as fit. `None` if a step is longer than a chunk.
fn into_chunks(steps: &[Step], chunk_size: usize) -> Option<Vec<Chunk>> {
    let mut chunks = Vec::new();
    let (mut chunk, mut filled, mut run) = (Chunk::new(), 0, 0);
    for step in steps {
        let length = usize::from(step.length);
        if length > chunk_size {
            return None;
        }
        if filled + length > chunk_size {
            chunk.push(Sequence::last(run));
            chunks.push(core::mem::take(&mut chunk));
            (filled, run) = (0, 0);
        }
        filled += length;
        if step.distance == 0 {
            run += length;
        } else {
            chunk.push(Sequence::new(core::mem::take(&mut run), length, step.distance.into()));
        }
    }
    chunk.push(Sequence::last(run));
    chunks.push(chunk);
    Some(chunks)
}
