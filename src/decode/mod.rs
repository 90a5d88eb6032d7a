//! Stream -> header -> decoder -> payload, or tokens for the analysers.

mod blocks;
pub(crate) mod copy;
pub(crate) mod identify;
pub(crate) mod keys;
mod method1;
mod method2;
mod old;
pub(crate) mod options;
pub(crate) mod salvage;
pub(crate) mod sink;
mod table;

use crate::format::blocks::read_header;
use crate::format::crc::{byte_sum, crc16};
use crate::{Error, Format, Header, Method, UnpackOptions};
use alloc::vec::Vec;
use identify::identify;
use sink::{Cursor, Discard, Output, Sink};

/// A header may claim this many times its packed bytes, plus [`TRUSTED_BYTES`], and get the memory at once.
/// A higher claim is first proved by a pass that writes nothing, which is quick as the stream is small.
const TRUSTED_RATIO: usize = 16;
const TRUSTED_BYTES: usize = 1 << 20;

/// Unpacks the stream at the start of `stream`, and checks both CRCs. Bytes after the stream are ignored.
///
/// It reads methods 1 and 2, stored streams, the old formats and every wrapper that has a signature.
/// See [`unpack_with`] for keys, other
/// headers, and payloads over 256 MiB.
pub fn unpack(stream: &[u8]) -> Result<Vec<u8>, Error> {
    unpack_with(stream, &UnpackOptions::new())
}

/// Like [`unpack`], with options.
pub fn unpack_with(stream: &[u8], options: &UnpackOptions) -> Result<Vec<u8>, Error> {
    identify(stream, options)?.unpack(options)
}

/// Unpacks into the front of `buffer` without allocating, and returns the payload's length.
///
/// [`Header::parse`] gives the length needed. The rest of `buffer` is never touched.
pub fn unpack_into(stream: &[u8], buffer: &mut [u8], options: &UnpackOptions) -> Result<usize, Error> {
    let stream = identify(stream, options)?;
    let (needed, available) = (stream.header.payload_len, buffer.len());
    let buffer = buffer.get_mut(..needed).ok_or(Error::BufferTooSmall { needed, available })?;
    stream.decode_checked(buffer, stream.key(options)?, options)?;
    Ok(needed)
}

/// A header and the packed bytes that it describes.
pub(crate) struct Stream<'a> {
    pub header: Header,
    pub packed: &'a [u8],
}

impl<'a> Stream<'a> {
    /// The stream as `format` lays it out, if it is all there.
    pub fn unchecked(bytes: &'a [u8], format: Format) -> Result<Self, Error> {
        let header =
            if format.has_blocks() { read_header(bytes, format) } else { Header::read(bytes, format) }?;
        Ok(Self { header, packed: header.packed(bytes)? })
    }

    pub fn cursor(&self) -> Cursor<'a> {
        Cursor::new(self.packed, self.header.payload_len)
    }

    /// Hands every token to `sink`.
    pub fn walk(&self, sink: &mut impl Sink) -> Result<(), Error> {
        self.walk_from(&mut self.cursor(), sink)
    }

    /// Like [`Self::walk`], for a caller that wants to know how far it got.
    pub fn walk_from(&self, at: &mut Cursor, sink: &mut impl Sink) -> Result<(), Error> {
        let key_bits = if self.header.inner_key.is_some() { u16::BITS } else { 0 };
        match (self.header.format, self.header.method) {
            (format, _) if format.has_blocks() => blocks::walk(&self.header, at, sink)?,
            (_, Method::Stored) => at.literals(at.payload_len, sink)?,
            (Format::Old, method) => old::walk(at, method, sink)?,
            (_, Method::One) => method1::walk(at, key_bits, sink)?,
            (_, Method::Two) => method2::walk(at, key_bits, sink)?,
        }
        if at.written < at.payload_len { Err(at.ran_out()) } else { Ok(()) }
    }

    pub fn unpack(&self, options: &UnpackOptions) -> Result<Vec<u8>, Error> {
        let key = self.key(options)?;
        let mut payload = self.allocate()?;
        self.decode_checked(&mut payload, key, options)?;
        Ok(payload)
    }

    fn key(&self, options: &UnpackOptions) -> Result<u16, Error> {
        if self.header.keyed { self.header.inner_key.or(options.key).ok_or(Error::KeyNeeded) } else { Ok(0) }
    }

    /// A buffer for the payload.
    pub fn allocate(&self) -> Result<Vec<u8>, Error> {
        let size = self.header.payload_len;
        if size.saturating_sub(TRUSTED_BYTES) / TRUSTED_RATIO > self.packed.len() {
            self.walk(&mut Discard)?;
        }
        zeroed(size)
    }

    /// Decodes without looking at the payload's CRC. `buffer` holds what the stream yields, and no more.
    pub fn decode(&self, buffer: &mut [u8], key: u16) -> Result<(), Error> {
        let decoded = self.walk(&mut Output { buffer, key });
        if self.header.format == Format::Old && self.header.method != Method::Stored {
            buffer.reverse();
        }
        decoded
    }

    fn decode_checked(&self, buffer: &mut [u8], key: u16, options: &UnpackOptions) -> Result<(), Error> {
        self.decode(buffer, key)?;
        if options.ignore_crc {
            return Ok(());
        }
        let needs_key = self.header.keyed && self.header.inner_key.is_none();
        self.check_payload(buffer).map_err(|damage| if needs_key { Error::WrongKey { key } } else { damage })
    }

    fn check_payload(&self, payload: &[u8]) -> Result<(), Error> {
        if let Format::Rnx { .. } = self.header.format {
            return blocks::check_pages(&self.header, self.packed, payload);
        }
        let crcs = self.header.payload_crc.map(|stored| (stored, crc16(payload)));
        let sums = self.header.payload_sum.map(|stored| (stored, byte_sum(payload)));
        match (crcs, sums) {
            (Some((stored, computed)), _) if stored != computed => {
                Err(Error::PayloadCrc { stored, computed })
            }
            (_, Some((stored, computed))) if stored != computed => {
                Err(Error::PayloadSum { stored, computed })
            }
            _ => Ok(()),
        }
    }
}

/// Like `vec![0; size]`, but a refusal is an error and not an abort.
pub(crate) fn zeroed(size: usize) -> Result<Vec<u8>, Error> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(size).map_err(|_| Error::OutOfMemory { size })?;
    buffer.resize(size, 0);
    Ok(buffer)
}
