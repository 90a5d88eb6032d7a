//! How the decoders hand over tokens: a [`Cursor`] checks each one, and a [`Sink`] uses it.

use super::copy::copy_exact;
use crate::Error;
use crate::format::apply_key;
use crate::format::token::{Chunk, Sequence};
use alloc::vec::Vec;

/// Receives a stream's tokens. They are all inside the payload, so a sink checks nothing.
pub(crate) trait Sink {
    /// A chunk starts at `at`.
    fn chunk(&mut self, _at: &Cursor) {}
    /// A method 1 chunk has this many classes in its widest table, and this many groups.
    fn tables(&mut self, _classes: usize, _groups: usize) {}
    /// One run or block of literals, never empty, goes to `at.written`.
    fn literals(&mut self, _at: &Cursor, _bytes: &[u8]) {}
    /// A match goes to `at.written`. Its codes have been read.
    fn copy(&mut self, _at: &Cursor, _distance: usize, _length: usize) {}
    /// The buffer up to `end` and the present key, if the fast loops may fill it instead of reporting tokens.
    fn buffer(&mut self, _end: usize) -> Option<(&mut [u8], &mut u16)> {
        None
    }
}

/// A decoder's place in the packed bytes and in the payload. After an error it says how far the decoder got.
pub(crate) struct Cursor<'a> {
    pub packed: &'a [u8],
    pub read: usize,
    pub written: usize,
    pub payload_len: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(packed: &'a [u8], payload_len: usize) -> Self {
        Self { packed, read: 0, written: 0, payload_len }
    }

    pub fn unread(&self) -> &'a [u8] {
        self.packed.get(self.read..).unwrap_or_default()
    }

    pub fn ran_out(&self) -> Error {
        Error::TooLittleOutput { expected: self.payload_len, produced: self.written }
    }

    pub fn byte(&mut self) -> Result<u8, Error> {
        let byte = *self.packed.get(self.read).ok_or_else(|| self.ran_out())?;
        self.read += 1;
        Ok(byte)
    }

    pub fn check_room(&self, count: usize) -> Result<(), Error> {
        if count > self.payload_len - self.written {
            let produced = self.written.saturating_add(count);
            return Err(Error::TooMuchOutput { expected: self.payload_len, produced });
        }
        Ok(())
    }

    pub fn literals(&mut self, count: usize, sink: &mut impl Sink) -> Result<(), Error> {
        self.check_room(count)?;
        // A run that is cut short still gives what it has, for `salvage`.
        let unread = self.unread();
        let present = count.min(unread.len());
        if present > 0 {
            sink.literals(self, &unread[..present]);
        }
        self.read += present;
        self.written += present;
        if present < count { Err(self.ran_out()) } else { Ok(()) }
    }

    pub fn copy(&mut self, distance: usize, length: usize, sink: &mut impl Sink) -> Result<(), Error> {
        if distance > self.written {
            return Err(Error::DistanceBeforeStart { position: self.written, distance });
        }
        self.check_room(length)?;
        sink.copy(self, distance, length);
        self.written += length;
        Ok(())
    }
}

/// Only checks the stream.
pub(crate) struct Discard;

impl Sink for Discard {}

/// Writes the payload in the order of decoding. Key 0 changes nothing.
pub(crate) struct Output<'a> {
    pub buffer: &'a mut [u8],
    pub key: u16,
}

impl Sink for Output<'_> {
    fn literals(&mut self, at: &Cursor, bytes: &[u8]) {
        let target = &mut self.buffer[at.written..][..bytes.len()];
        target.copy_from_slice(bytes);
        apply_key(target, &mut self.key);
    }

    fn copy(&mut self, at: &Cursor, distance: usize, length: usize) {
        copy_exact(self.buffer, at.written, distance, length);
    }

    fn buffer(&mut self, end: usize) -> Option<(&mut [u8], &mut u16)> {
        let end = end.min(self.buffer.len());
        Some((&mut self.buffer[..end], &mut self.key))
    }
}

/// Collects the parse that a stream was written from.
#[derive(Default)]
pub(crate) struct Tokens(pub Vec<Chunk>);

impl Tokens {
    fn open_sequence(&mut self) -> &mut Sequence {
        self.0.last_mut().and_then(|chunk| chunk.last_mut()).expect("every decoder starts with a chunk")
    }
}

impl Sink for Tokens {
    fn chunk(&mut self, _at: &Cursor) {
        self.0.push(vec![Sequence::last(0)]);
    }

    fn literals(&mut self, _at: &Cursor, bytes: &[u8]) {
        self.open_sequence().literals += bytes.len() as u32;
    }

    fn copy(&mut self, _at: &Cursor, distance: usize, length: usize) {
        let open = self.open_sequence();
        *open = Sequence::new(open.literals as usize, length, distance);
        let last = self.0.len() - 1;
        self.0[last].push(Sequence::last(0));
    }
}
