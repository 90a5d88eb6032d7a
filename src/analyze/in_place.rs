//! Unpacks a stream over itself in one buffer, as the games do.

use crate::decode::copy::copy_exact;
use crate::decode::sink::{Cursor, Sink};
use crate::decode::{Stream, zeroed};
use crate::format::header::HEADER_LEN;
use crate::{Error, Header, Method};
use alloc::vec::Vec;

/// How far below an even buffer the 68000 routine writes, as it moves the packed bytes up in whole blocks.
pub(super) fn bytes_below_buffer(header: &Header) -> usize {
    const BLOCK: usize = 32;

    let end = header.payload_len + header.leeway.map_or(0, usize::from);
    if end <= HEADER_LEN + header.packed_len {
        return 0;
    }
    let even_end = (end + header.packed_len % 2).next_multiple_of(2);
    header.packed_len.next_multiple_of(BLOCK).saturating_sub(even_end)
}

/// The payload position at which a game first reads a packed byte that it has already overwritten.
///
/// Up to there the game decodes what we decode, so the tokens can come from the ordinary decoder.
pub(super) fn first_collision(stream: &Stream, leeway: u8, key: u16) -> Result<Option<usize>, Error> {
    let Stream { header, packed } = stream;
    // The packed bytes move up to end `leeway` past the payload, and never down.
    let start = (header.payload_len + usize::from(leeway)).saturating_sub(packed.len()).max(header.len());
    let mut buffer = zeroed(start + packed.len())?;
    buffer[start..].copy_from_slice(packed);
    let look_ahead = if header.method == Method::One { 2 } else { 0 };
    let mut decoder =
        InPlaceDecoder { buffer, start, key, look_ahead, read: 0, held_is_intact: true, collision: None };
    let mut at = stream.cursor();
    stream.walk_from(&mut at, &mut decoder)?;
    decoder.read_codes(&at);
    Ok(decoder.collision)
}

struct InPlaceDecoder {
    buffer: Vec<u8>,
    /// Where the packed bytes lie in `buffer`.
    start: usize,
    key: u16,
    /// Method 1 decoders hold the next word before they need it. They fetch it anew after literals.
    look_ahead: usize,
    read: usize,
    held_is_intact: bool,
    collision: Option<usize>,
}

impl InPlaceDecoder {
    fn intact(&self, at: &Cursor, from: usize, to: usize) -> bool {
        let to = to.min(at.packed.len());
        from >= to || self.buffer[self.start + from..self.start + to] == at.packed[from..to]
    }

    fn require(&mut self, intact: bool, at: &Cursor) {
        if !intact {
            self.collision.get_or_insert(at.written);
        }
    }

    fn fetch_ahead(&mut self, at: &Cursor, read: usize) {
        self.read = read;
        self.held_is_intact = self.intact(at, read, read + self.look_ahead);
    }

    /// Takes the bytes that the decoder has used for codes since the last token.
    fn read_codes(&mut self, at: &Cursor) {
        if at.read > self.read {
            self.require(self.held_is_intact && self.intact(at, self.read + self.look_ahead, at.read), at);
            self.fetch_ahead(at, at.read);
        }
    }
}

impl Sink for InPlaceDecoder {
    fn literals(&mut self, at: &Cursor, bytes: &[u8]) {
        self.read_codes(at);
        let mut intact = true;
        for (i, &expected) in bytes.iter().enumerate() {
            let byte = self.buffer[self.start + at.read + i];
            intact &= byte == expected;
            self.buffer[at.written + i] = byte ^ self.key as u8;
        }
        self.key = self.key.rotate_right(1);
        self.require(intact, at);
        self.fetch_ahead(at, at.read + bytes.len());
    }

    fn copy(&mut self, at: &Cursor, distance: usize, length: usize) {
        self.read_codes(at);
        copy_exact(&mut self.buffer, at.written, distance, length);
    }
}
