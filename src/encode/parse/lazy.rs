//! `Level::Fast`: takes the match that saves most, unless the next position has a better one.

use super::{Emit, knob};
use crate::Method;
use crate::encode::finder::chain::Chains;
use crate::encode::huffman::Histogram;
use crate::encode::options::Bounds;
use crate::format::method2::{PAIR_WINDOW, match_bits};
use crate::format::token::{Chunk, MIN_MATCH, Sequence};

pub(crate) fn parse(payload: &[u8], method: Method, bounds: Bounds, emit: Emit) {
    let mut chains = Chains::new(payload, bounds);
    let mut chunk = Chunk::new();
    let k = [knob("D1", 8), knob("D2", 4), knob("GOOD", 32), knob("BIAS", 3), knob("BASE", 6)];
    for start in (0..payload.len()).step_by(bounds.chunk_size) {
        let end = payload.len().min(start + bounds.chunk_size);
        chunk.clear();
        if method == Method::Two {
            parse_chunk(&mut chains, start, end, method2_gain, &mut chunk, k);
        } else {
            parse_chunk(&mut chains, start, end, |l, d| method1_gain(l, d, k[4] as i32), &mut chunk, k);
            // The gains are estimates, and on noise they add up to a loss.
            let plain = [Sequence::last(end - start)];
            let bits = |sequences: &[Sequence]| Histogram::of(sequences).chunk_bits(sequences);
            let literals: usize = chunk.iter().map(|sequence| sequence.literals as usize).sum();
            if literals > (end - start) / 2 && bits(&plain) <= bits(&chunk) {
                chunk = plain.to_vec();
            }
        }
        emit(&chunk);
    }
}

/// About the bits that a match saves over literals, with the tables of a typical chunk.
#[inline(always)]
fn method1_gain(length: usize, distance: usize, base: i32) -> i32 {
    8 * length as i32 - (distance as u32 | 1).ilog2() as i32 - base - if length < MIN_MATCH { 100 } else { 0 }
}

#[inline(always)]
fn method2_gain(length: usize, distance: usize) -> i32 {
    if length < MIN_MATCH || (length == MIN_MATCH && distance > PAIR_WINDOW) {
        return 0;
    }
    9 * length as i32 - match_bits(length, distance) as i32
}

#[inline(always)]
fn parse_chunk(
    chains: &mut Chains,
    start: usize,
    end: usize,
    gain: impl Fn(usize, usize) -> i32,
    chunk: &mut Chunk,
    k: [usize; 5],
) {
    let (mut at, mut run_start) = (start, start);
    while at < end {
        let Some((mut found, mut saved)) = chains.find(at, end, k[0], 0, &gain) else {
            at += 1;
            continue;
        };
        let mut indexed = at + 1;
        while found.length < k[2] {
            indexed += 1;
            let Some(better) = chains.find(at + 1, end, k[1], saved + k[3] as i32, &gain) else { break };
            (found, saved) = better;
            at += 1;
        }
        chunk.push(Sequence::new(at - run_start, found.length, found.distance));
        at += found.length;
        run_start = at;
        chains.skip(indexed, at);
    }
    chunk.push(Sequence::last(end - run_start));
}
