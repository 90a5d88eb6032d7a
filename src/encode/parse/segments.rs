//! `Level::Normal` and `Level::Max`: cuts a large payload into segments that are parsed apart.
//!
//! That bounds the memory and lets every core help. The cuts depend only on the payload's length, so the
//! bytes are the same for any number of threads.

use super::{Emit, path2, search};
use crate::encode::cycles::Weight;
use crate::encode::finder::matches::{Effort, Matches};
use crate::encode::options::Bounds;
use crate::format::limits;
use crate::format::token::Chunk;
use crate::progress::Tracker;
use crate::{Error, Level, Method, threads};
use alloc::vec::Vec;
use core::ops::Range;

/// The most payload in a segment. Each costs a forced chunk boundary, and indexing its window again.
pub(super) const SEGMENT_SIZE: usize = 8 * limits::CHUNK_SIZE;

/// Misses nothing, which method 2's small window can afford and its optimal parse needs.
const EXHAUSTIVE: Effort =
    Effort { depth: usize::MAX, run_depth: usize::MAX, enough: usize::MAX, every_class: false };

/// For method 1. `Max`'s depths would gain `Normal` 0.1%, for a fifth of its speed.
const AMPLE: Effort = Effort { depth: 20, run_depth: 80, enough: 96, every_class: false };
const THOROUGH: Effort = Effort { depth: 100, run_depth: 400, enough: 400, every_class: true };

struct Segment {
    range: Range<usize>,
    /// The most chunks that it may use, so that the stream has at most [`limits::CHUNKS`].
    allowance: usize,
}

fn segments(len: usize, chunk_size: usize) -> Vec<Segment> {
    let fewest_chunks = len.div_ceil(chunk_size);
    let count = fewest_chunks.div_ceil(SEGMENT_SIZE / chunk_size);
    // An even number of even segments keeps two cores busy to the end.
    let count = if count > 1 { count.next_multiple_of(2) } else { count };
    let share = |total: usize, segment: usize| (total as u64 * segment as u64 / count as u64) as usize;
    let start = |segment| len.min(share(fewest_chunks, segment) * chunk_size);
    let allowance = |segment| match limits::CHUNKS.checked_sub(fewest_chunks) {
        Some(spare) => {
            [fewest_chunks, spare].iter().map(|&n| share(n, segment + 1) - share(n, segment)).sum()
        }
        None => usize::MAX,
    };
    (0..count).map(|i| Segment { range: start(i)..start(i + 1), allowance: allowance(i) }).collect()
}

pub(crate) fn parse(
    payload: &[u8],
    method: Method,
    level: Level,
    weight: Weight,
    bounds: Bounds,
    tracker: &Tracker,
    emit: Emit,
) -> Result<(), Error> {
    /// Segments in flight for each thread. More of them leave cores idle less often, and hold more tokens.
    const BATCH: usize = 8;

    let parse_segment = |Segment { range, allowance }: &Segment| -> Result<Vec<Chunk>, Error> {
        tracker.advance(0)?;
        let effort = match method {
            Method::Two => EXHAUSTIVE,
            _ if level == Level::Max => THOROUGH,
            _ => AMPLE,
        };
        let matches = Matches::find(payload, range.clone(), bounds, effort);
        let chunks = match method {
            Method::Two => path2::parse(&matches, range.len(), bounds.chunk_size, *allowance, weight),
            _ => search::parse(&matches, range.len(), bounds.chunk_size, *allowance, level, weight, tracker)?,
        };
        tracker.advance(range.len())?;
        Ok(chunks)
    };
    let segments = segments(payload.len(), bounds.chunk_size);
    let batch_len = if segments.len() > 1 { BATCH * threads::count() } else { 1 };
    for batch in segments.chunks(batch_len) {
        for chunks in threads::map(batch, parse_segment) {
            chunks?.iter().for_each(|chunk| emit(chunk));
        }
    }
    Ok(())
}
