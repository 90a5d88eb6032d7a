//! The mark that a build writes behind a stream that has moved alone.
//!
//! The old stream stays in its place, and looks like any other. The mark tells later jobs that the game no longer
//! reads it, so that no edit goes there.

use crate::media::big_endian;
use std::collections::HashSet;

const SIGNATURE: &[u8; 8] = b"rnc-left";

/// The signature, the old stream's position and its CRC-32.
pub(crate) const MARK_LEN: usize = 16;

pub(crate) fn mark(position: usize, stream: &[u8]) -> Vec<u8> {
    [&SIGNATURE[..], &(position as u32).to_be_bytes(), &crc32fast::hash(stream).to_be_bytes()].concat()
}

/// The position and the CRC-32 of each stream that a mark names.
pub(crate) struct LeftBehind(HashSet<(usize, usize)>);

pub(crate) fn left_behind(bytes: &[u8]) -> LeftBehind {
    let fields = memchr::memmem::find_iter(bytes, SIGNATURE).map(|at| at + SIGNATURE.len());
    LeftBehind(fields.map(|at| (big_endian(bytes, at, 4), big_endian(bytes, at + 4, 4))).collect())
}

impl LeftBehind {
    pub fn has(&self, position: usize, stream: &[u8]) -> bool {
        !self.0.is_empty() && self.0.contains(&(position, crc32fast::hash(stream) as usize))
    }
}
