//! `Level::Fast`: a lazy parse that looks back instead of ahead.
//!
//! It takes the best match at once. If the next match then turns out to start earlier, it takes those bytes
//! over, and the first match is given up when too little of it is left. That corrects the same mistakes as
//! a search of the next position would, without the search.

use super::Emit;
use crate::cpu::with_best_instructions;
use crate::encode::finder::Found;
use crate::encode::finder::chain::Chains;
use crate::encode::huffman::Histogram;
use crate::encode::options::Bounds;
use crate::format::method2::PAIR_WINDOW;
use crate::format::token::{Chunk, MIN_MATCH, Sequence};
use crate::progress::Tracker;
use crate::{Error, Method};
use core::ops::Range;

/// Past this distance, a method 1 match of two bytes costs more than its literals.
const METHOD1_PAIR_WINDOW: usize = 1024;

/// Past this distance, a match that has only one byte left to cover costs more than a literal.
const CHEAPER_THAN_A_LITERAL: u32 = 16;

pub(crate) fn parse(
    payload: &[u8],
    method: Method,
    bounds: Bounds,
    tracker: &Tracker,
    emit: Emit,
) -> Result<(), Error> {
    let pair_window = if method == Method::Two { PAIR_WINDOW } else { METHOD1_PAIR_WINDOW };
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
            || parse_chunk(&chains, start..end, pair_window, bounds.max_match, &mut chunk),
        );

        // On noise, chance matches do not pay for their tables.
        let plain = [Sequence::last(end - start)];
        let bits = |sequences: &[Sequence]| Histogram::of(sequences).chunk_bits(sequences);
        let literals: usize = chunk.iter().map(|sequence| sequence.literals as usize).sum();
        let noise = method == Method::One && literals > (end - start) / 2 && bits(&plain) <= bits(&chunk);
        emit(if noise { &plain } else { &chunk });
        tracker.advance(end - start)?;
    }
    Ok(())
}

#[inline(always)]
fn parse_chunk(
    chains: &Chains,
    range: Range<usize>,
    pair_window: usize,
    max_match: usize,
    chunk: &mut Chunk,
) {
    let (mut at, mut run_start) = (range.start.max(1), range.start);
    while at < range.end {
        let Found { length, distance } = chains.find(at, range.end);
        if length < MIN_MATCH + usize::from(distance > pair_window) {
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
            if earliest <= last_start + usize::from(last.distance > CHEAPER_THAN_A_LITERAL) {
                (at, run_start) = (earliest.max(last_start), run_start - last.span());
                chunk.pop();
            }
        }
        chunk.push(Sequence::new(at - run_start, end - at, distance));
        (at, run_start) = (end, end);
    }
    chunk.push(Sequence::last(range.end - run_start));
}
