//! Measures a stream's tokens.

use crate::decode::Stream;
use crate::decode::identify::identify;
use crate::decode::sink::{Cursor, Sink};
use crate::{Error, Header, UnpackOptions};

/// What a stream really holds, whatever its header claims.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inspection {
    /// What the stream says about itself.
    pub header: Header,
    /// The true number of chunks. Stored and old-format streams have none.
    pub chunks: usize,
    /// The most payload that one chunk yields.
    pub largest_chunk: usize,
    /// The farthest distance of any match, or 0.
    pub farthest_distance: usize,
    /// The longest match, or 0.
    pub longest_match: usize,
    /// The least leeway with which no match overwrites a packed byte that is still unread.
    pub strict_leeway: usize,
    /// The most classes in a method 1 table.
    pub(super) classes: usize,
    pub(super) chunks_without_groups: usize,
    /// The packed bytes that remain where the last chunk starts.
    pub(super) last_chunk_bytes: usize,
}

/// Reads every token of a stream, and checks all but the payload's CRC. It needs no key.
pub fn inspect(stream: &[u8], options: &UnpackOptions) -> Result<Inspection, Error> {
    Inspection::of(&identify(stream, options)?)
}

impl Inspection {
    pub(super) fn of(stream: &Stream) -> Result<Self, Error> {
        let header = stream.header;
        let found = Self {
            header,
            chunks: 0,
            largest_chunk: 0,
            farthest_distance: 0,
            longest_match: 0,
            strict_leeway: 0,
            classes: 0,
            chunks_without_groups: 0,
            last_chunk_bytes: 0,
        };
        let mut meter = Meter { found, chunk_start: 0 };
        stream.walk(&mut meter)?;
        meter.end_chunk(header.payload_len);
        Ok(match header.has_chunks() {
            true => meter.found,
            false => Self { chunks: 0, largest_chunk: 0, strict_leeway: 0, ..meter.found },
        })
    }
}

struct Meter {
    found: Inspection,
    chunk_start: usize,
}

impl Meter {
    fn end_chunk(&mut self, position: usize) {
        self.found.largest_chunk = self.found.largest_chunk.max(position - self.chunk_start);
        self.chunk_start = position;
    }
}

impl Sink for Meter {
    fn chunk(&mut self, at: &Cursor) {
        self.end_chunk(at.written);
        self.found.last_chunk_bytes = at.unread().len();
        self.found.chunks += 1;
    }

    fn tables(&mut self, classes: usize, groups: usize) {
        self.found.classes = self.found.classes.max(classes);
        self.found.chunks_without_groups += usize::from(groups == 0);
    }

    fn copy(&mut self, at: &Cursor, distance: usize, length: usize) {
        let found = &mut self.found;
        found.farthest_distance = found.farthest_distance.max(distance);
        found.longest_match = found.longest_match.max(length);
        let unwritten = at.payload_len - at.written - length;
        found.strict_leeway = found.strict_leeway.max(at.unread().len().saturating_sub(unwritten));
    }
}
