//! `Level::ProPack`: ProPack's own parse, quirks included. Its output is frozen.

use crate::cpu::with_best_instructions;
use crate::encode::finder::Found;
use crate::encode::finder::propack::Index;
use crate::encode::options::Bounds;
use crate::format::method2::PAIR_WINDOW;
use crate::format::token::{Chunk, MIN_MATCH, Sequence};
use crate::{Method, PackOptions};

/// ProPack holds the window and what it has read ahead in one buffer of this size.
const BUFFER: usize = 65_535;

/// Yields a chunk at a time, so that a comparison with a stream can stop at the first difference.
pub(crate) struct Parser<'a> {
    index: Index<'a>,
    bounds: Bounds,
    method: Method,
    payload_len: usize,
    at: usize,
}

impl<'a> Parser<'a> {
    pub fn new(payload: &'a [u8], bounds: Bounds, options: &PackOptions) -> Self {
        let index = Index::new(payload, bounds, options.dialect);
        Self { index, bounds, method: options.method, payload_len: payload.len(), at: 0 }
    }

    /// ProPack takes the index slot that is about to be reused for a position at distance 1.
    #[inline(always)]
    fn phantom_is_longer(&mut self, at: usize, length: usize) -> bool {
        let run = self.index.run(at);
        run >= 3 && (run - 1).min(self.bounds.max_match) > length && self.index.same_run_leaves_window(at)
    }

    #[inline(always)]
    fn chunk(&mut self) -> Chunk {
        let start = self.at;
        let horizon = self.payload_len.min(start + BUFFER - self.bounds.window);
        let limit = horizon.min(start + self.bounds.chunk_size);
        self.index.set_horizon(horizon);

        let mut chunk = Chunk::new();
        let (mut at, mut run_start) = (start, start);
        let mut next = None;
        while at + 1 < limit {
            let mut found = match next.take() {
                None => self.index.find(at, 1),
                known => known,
            };
            if let Some(Found { length, .. }) = found
                && limit - at >= 3
            {
                // ProPack gives a match up if the next position has a longer one.
                next = self.index.find(at + 1, length);
                found = found.filter(|_| next.is_none() && !self.phantom_is_longer(at, length));
                // This position is not indexed yet, and in a run it could be the next one's match.
                next = next.filter(|_| self.index.run(at) == 1);
            }
            let mut step = 1;
            if let Some(Found { length, distance }) = found {
                if at + length > limit && !chunk.is_empty() {
                    break;
                }
                // ProPack has no answer to a first match that passes the limit, so we cut it.
                let length = length.min(limit - at);
                if self.method == Method::One || length > MIN_MATCH || distance <= PAIR_WINDOW {
                    chunk.push(Sequence::new(at - run_start, length, distance));
                    (step, run_start) = (length, at + length);
                }
            }
            self.index.insert(at, at + step);
            at += step;
        }
        if limit == self.payload_len || at == start {
            at = limit;
        }
        chunk.push(Sequence::last(at - run_start));
        self.at = at;
        chunk
    }
}

impl Iterator for Parser<'_> {
    type Item = Chunk;

    fn next(&mut self) -> Option<Chunk> {
        (self.at < self.payload_len).then(|| {
            with_best_instructions(
                #[inline(always)]
                || self.chunk(),
            )
        })
    }
}
