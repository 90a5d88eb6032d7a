//! The writers: chunks of tokens in, a stream out. At level `ProPack` they also copy its leeway and its last word.

mod method1;
mod method2;
mod old;

use crate::format::token::Sequence;
use crate::format::{header, limits};
use crate::{Dialect, Format, Level, Method, PackOptions};
use alloc::borrow::Cow;
use alloc::{boxed::Box, vec::Vec};

pub(super) trait Writer {
    fn chunk(&mut self, sequences: &[Sequence]);
    fn finish(self: Box<Self>) -> Written;
}

/// A stream whose header is still blank.
pub(super) struct Written {
    bytes: Vec<u8>,
    chunks: usize,
    pub leeway: usize,
}

impl Written {
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// How many of the rules that depend on the parse it breaks.
    pub fn breaches(&self) -> usize {
        usize::from(self.chunks > limits::CHUNKS) + usize::from(self.leeway > limits::LEEWAY)
    }

    /// Adds zeros that count as packed bytes.
    pub fn pad(&mut self, count: usize) {
        self.bytes.resize(self.bytes.len() + count, 0);
        self.leeway += count;
    }

    pub fn into_stream(mut self, payload: &[u8], options: &PackOptions) -> Vec<u8> {
        let has_grown = self.bytes.len() > options.format.header_len(options.method) + payload.len();
        let leeway = match options.level {
            // That fork subtracts unsigned numbers, and takes the overflow for room to spare.
            Level::ProPack if options.dialect == Dialect::Mkst && has_grown => {
                if options.method == Method::Two { limits::METHOD2_LEEWAY_MARGIN as u8 } else { 0 }
            }
            // ProPack keeps the low byte. The highest value at least does the least harm.
            Level::ProPack => self.leeway as u8,
            _ => self.leeway.min(255) as u8,
        };
        let last_bytes = [options.leeway.unwrap_or(leeway), options.chunk_count.unwrap_or(self.chunks as u8)];
        header::write(&mut self.bytes, options.format, options.method, payload, last_bytes);
        self.bytes
    }
}

/// The payload in the order that its format codes it.
pub(super) fn in_coding_order<'a>(payload: &'a [u8], options: &PackOptions) -> Cow<'a, [u8]> {
    if options.format == Format::Old { payload.iter().rev().copied().collect() } else { payload.into() }
}

pub(super) fn writer<'a>(source: &'a [u8], options: &'a PackOptions) -> Box<dyn Writer + 'a> {
    let header = vec![0; options.format.header_len(options.method)];
    match options.method {
        Method::Stored => Box::new(Stored([&header, source].concat())),
        _ if options.format == Format::Old => Box::new(old::OldWriter::new(header, source, options)),
        Method::One => Box::new(method1::Method1Writer::new(header, source, options)),
        Method::Two => Box::new(method2::Method2Writer::new(header, source, options)),
    }
}

struct Stored(Vec<u8>);

impl Writer for Stored {
    fn chunk(&mut self, _sequences: &[Sequence]) {}

    fn finish(self: Box<Self>) -> Written {
        Written { bytes: self.0, chunks: 0, leeway: 0 }
    }
}

/// The most that the payload gets ahead of the stream, which sets the leeway.
#[derive(Clone, Copy)]
struct Lead {
    /// Noted after each match.
    strict: isize,
    /// Noted whenever a bit word fills, which can fall 1 or 2 short.
    propack: isize,
}

impl Lead {
    const NONE: isize = isize::MIN / 2;
    const START: Self = Self { strict: Self::NONE, propack: Self::NONE };

    #[inline(always)]
    fn after_match(&mut self, payload_done: usize, stream_done: usize) {
        self.strict = self.strict.max(payload_done as isize - stream_done as isize);
    }

    #[inline(always)]
    fn word_filled(&mut self, payload_done: usize, stream_done: usize) {
        self.propack = self.propack.max(payload_done as isize - stream_done as isize);
    }

    fn leeway(self, level: Level, payload_len: usize, stream_len: usize) -> usize {
        let lead = if level == Level::ProPack { self.propack } else { self.strict };
        (lead + stream_len as isize - payload_len as isize).max(0) as usize
    }
}
