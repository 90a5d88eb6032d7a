//! The decoder of the two old formats. They run from the end to the start, so the sink gets the payload
//! reversed.

use super::sink::{Cursor, Sink};
use crate::format::old::{Field, Fields, Widths, distance};
use crate::{Error, Method};

/// Literals are reversed through a buffer of this size.
const LITERAL_BATCH: usize = 64;

struct Reader<'c, 'a> {
    /// Its `read` counts from the last packed byte.
    at: &'c mut Cursor<'a>,
    /// Unread bits at the top, then a one to mark their end.
    bits: u8,
}

impl<'a> Reader<'_, 'a> {
    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        let end = self.at.packed.len() - self.at.read;
        let bytes = &self.at.packed[end.checked_sub(count)?..end];
        self.at.read += count;
        Some(bytes)
    }

    fn bit(&mut self) -> Option<u32> {
        let (byte, mark) = if self.bits << 1 == 0 { (self.bytes(1)?[0], 1) } else { (self.bits, 0) };
        self.bits = byte << 1 | mark;
        Some(u32::from(byte >> 7))
    }

    fn number(&mut self, width: u32) -> Option<usize> {
        (0..width).try_fold(0, |number, _| Some(number << 1 | self.bit()? as usize))
    }

    fn field(&mut self, fields: &[Field]) -> Option<usize> {
        let (mut bits, mut width) = (0, 0);
        loop {
            (bits, width) = (bits << 1 | self.bit()?, width + 1);
            if let Some(field) = fields.iter().find(|f| (f.code.bits, f.code.width) == (bits, width)) {
                return Some(field.base + self.number(field.width)?);
            }
        }
    }

    fn run(&mut self, widths: &[u32], sink: &mut impl Sink) -> Option<()> {
        let mut count = 0;
        for &width in widths {
            let part = self.number(width)?;
            count += part;
            if part != (1 << width) - 1 {
                break;
            }
        }
        self.at.check_room(count).ok()?;
        let mut reversed = [0; LITERAL_BATCH];
        for batch in self.bytes(count)?.rchunks(LITERAL_BATCH) {
            let reversed = &mut reversed[..batch.len()];
            reversed.copy_from_slice(batch);
            reversed.reverse();
            sink.literals(self.at, reversed);
            self.at.written += batch.len();
        }
        Some(())
    }

    fn stream(&mut self, method: Method, sink: &mut impl Sink) -> Option<()> {
        let widths = if method == Method::Two { Widths::from_byte(self.bytes(1)?[0]) } else { Widths::USUAL };
        let fields = Fields::new(method, widths);
        self.bits = self.bytes(1)?[0];
        sink.chunk(self.at);
        loop {
            self.run(fields.run, sink)?;
            if self.at.written == self.at.payload_len {
                // With no checksum, using up exactly the packed bytes is the only sign of a good stream.
                return (self.at.read == self.at.packed.len()).then_some(());
            }
            let length = self.field(&fields.length)?;
            let offset = self.field(fields.offset(length))?;
            self.at.copy(distance(offset, length), length, sink).ok()?;
        }
    }
}

pub(super) fn walk(at: &mut Cursor, method: Method, sink: &mut impl Sink) -> Result<(), Error> {
    let decoded = Reader { at, bits: 0 }.stream(method, sink);
    decoded.ok_or(Error::DamagedOld { expected: at.payload_len, produced: at.written })
}
