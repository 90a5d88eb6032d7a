//! `Level::Fast`: a lazy parse that looks back instead of ahead.
//!
//! It takes the best match at once. If the next match then turns out to start earlier, it takes those bytes
//! over where that is cheaper, and the first match is given up when too little of it is left. That corrects
//! the same mistakes as a search of the next position would, without the search.

use super::{Emit, boundaries};
use crate::cpu::with_best_instructions;
use crate::encode::finder::Found;
use crate::encode::finder::chain::{Chains, Tuning};
use crate::encode::options::Bounds;
use crate::format::limits;
use crate::format::method1::class_of;
use crate::format::method2::{PAIR_WINDOW, match_bits};
use crate::format::token::{Chunk, MIN_MATCH, Sequence};
use crate::progress::Tracker;
use crate::{Error, Method};
use core::ops::Range;

/// What the parse knows of a method's costs.
trait Prices {
    const TUNING: Tuning;
    /// Past this distance, a match of two bytes costs more than its literals, or cannot be written.
    const PAIR_WINDOW: usize;
    /// Past this distance, a match that has only one byte left to cover costs more than a literal.
    const CHEAPER_THAN_A_LITERAL: u32;

    /// About the bits of a match, but for a constant.
    fn of(found: Found) -> u32;
}

struct Method1;

impl Prices for Method1 {
    const TUNING: Tuning = Tuning { depth: 8, byte_worth: 5 };
    const PAIR_WINDOW: usize = 1536;
    const CHEAPER_THAN_A_LITERAL: u32 = 4;

    #[inline(always)]
    fn of(Found { length, distance }: Found) -> u32 {
        (class_of((length - MIN_MATCH) as u32) + class_of(distance as u32 - 1)) as u32
    }
}

struct Method2;

impl Prices for Method2 {
    const TUNING: Tuning = Tuning { depth: 12, byte_worth: 12 };
    const PAIR_WINDOW: usize = PAIR_WINDOW;
    const CHEAPER_THAN_A_LITERAL: u32 = 0;

    #[inline(always)]
    fn of(Found { length, distance }: Found) -> u32 {
        let is_impossible = (length == MIN_MATCH) & (distance > PAIR_WINDOW);
        match_bits(length, distance) + u32::from(is_impossible) * u32::from(u8::MAX)
    }
}

pub(crate) fn parse(
    payload: &[u8],
    method: Method,
    bounds: Bounds,
    tracker: &Tracker,
    emit: Emit,
) -> Result<(), Error> {
    let mut spare_chunks = limits::CHUNKS.saturating_sub(payload.len().div_ceil(bounds.chunk_size));
    let mut chains = Chains::new(payload, bounds);
    let mut chunk = Chunk::new();
    for start in (0..payload.len()).step_by(bounds.chunk_size) {
        let end = payload.len().min(start + bounds.chunk_size);
        chunk.clear();
        with_best_instructions(
            #[inline(always)]
            || chains.index(start, end),
        );
        with_best_instructions(
            #[inline(always)]
            || match method {
                Method::Two => parse_chunk::<Method2>(&chains, start..end, bounds.max_match, &mut chunk),
                _ => parse_chunk::<Method1>(&chains, start..end, bounds.max_match, &mut chunk),
            },
        );
        match method {
            Method::Two => emit(&chunk),
            _ => boundaries::cut_quickly(&chunk, &mut spare_chunks, emit),
        }
        tracker.advance(end - start)?;
    }
    Ok(())
}

#[inline(always)]
fn parse_chunk<P: Prices>(chains: &Chains, range: Range<usize>, max_match: usize, chunk: &mut Chunk) {
    let (mut at, mut run_start) = (range.start.max(1), range.start);
    while at < range.end {
        let Found { length, distance } = chains.find(at, range.end, P::TUNING);
        if length < MIN_MATCH + usize::from(distance > P::PAIR_WINDOW) {
            at += 1;
            continue;
        }
        let end = at + length;
        let earliest = at - chains.agree_before(at, distance).min(max_match - length);
        at = earliest.max(run_start);
        if earliest < run_start
            && let Some(last) = chunk.last_mut()
        {
            let last_start = run_start - last.length as usize;
            if earliest <= last_start + usize::from(last.distance > P::CHEAPER_THAN_A_LITERAL) {
                (at, run_start) = (earliest.max(last_start), run_start - last.span());
                chunk.pop();
            } else {
                let whole = Found { length: last.length as usize, distance: last.distance as usize };
                let overlap = (run_start - earliest).min(whole.length - MIN_MATCH);
                let mut cut = Found { length: whole.length - overlap, ..whole };
                cut.distance = chains.nearer(last_start, cut);
                let [next, longer] = [0, overlap].map(|more| Found { length: end - at + more, distance });
                if P::of(cut) + P::of(longer) < P::of(whole) + P::of(next) {
                    *last = Sequence::new(last.literals as usize, cut.length, cut.distance);
                    (at, run_start) = (at - overlap, run_start - overlap);
                }
            }
        }
        chunk.push(Sequence::new(at - run_start, end - at, distance));
        (at, run_start) = (end, end);
    }
    chunk.push(Sequence::last(range.end - run_start));
}
