//! The mark that a build writes behind a stream that has moved alone.
//!
//! The old stream stays in its place, and looks like any other. The mark tells later jobs that the game no longer
//! reads it, so that no edit goes there.

use crate::Header;
use crate::media::big_endian;
use std::collections::BTreeSet;
use std::ops::Range;

const SIGNATURE: &[u8; 8] = b"rnc-left";

/// The signature, the old stream's position and its CRC-32.
pub(crate) const MARK_LEN: usize = 16;

pub(crate) fn mark(position: usize, stream: &[u8]) -> Vec<u8> {
    [&SIGNATURE[..], &(position as u32).to_be_bytes(), &crc32fast::hash(stream).to_be_bytes()].concat()
}

/// What earlier builds have left in some bytes.
pub(crate) struct LeftBehind {
    /// In order.
    pub marks: Vec<Range<usize>>,
    /// The position and the CRC-32 of each stream that a mark names.
    named: BTreeSet<(usize, usize)>,
}

pub(crate) fn left_behind(bytes: &[u8]) -> LeftBehind {
    let marks: Vec<_> =
        memchr::memmem::find_iter(bytes, SIGNATURE).map(|at| at..bytes.len().min(at + MARK_LEN)).collect();
    let fields = marks.iter().map(|mark| mark.start + SIGNATURE.len());
    LeftBehind {
        named: fields.map(|at| (big_endian(bytes, at, 4), big_endian(bytes, at + 4, 4))).collect(),
        marks,
    }
}

impl LeftBehind {
    pub fn has(&self, position: usize, stream: &[u8]) -> bool {
        !self.named.is_empty() && self.named.contains(&(position, crc32fast::hash(stream) as usize))
    }

    /// Where the old streams lie, as far as they have the usual header.
    pub fn streams(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut searched = 0;
        for &(position, _) in &self.named {
            let Some(rest) = bytes.get(position..).filter(|_| position >= searched) else { continue };
            let Some(stream) = Header::parse(rest).ok().and_then(|header| rest.get(..header.stream_len()))
            else {
                continue;
            };
            searched = position + stream.len();
            found.extend(self.has(position, stream).then_some(position..searched));
        }
        found
    }
}
