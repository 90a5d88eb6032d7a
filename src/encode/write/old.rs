//! The writer of the two old formats. It works forwards on the reversed payload, and reverses the result.

use super::{Writer, Written};
use crate::format::old::{Field, Fields, field_for, offset};
use crate::format::token::Sequence;
use crate::{Method, PackOptions};
use alloc::{boxed::Box, vec::Vec};

pub(super) struct OldWriter<'a> {
    /// The reversed payload that is still to be written.
    source: &'a [u8],
    fields: Fields,
    bytes: Vec<u8>,
    header_len: usize,
    /// The last bit byte started, its next bit, and the bit at which it is full.
    word_at: usize,
    next_bit: u8,
    full_at: u8,
    /// Literals that wait for a match, since these formats have no chunks to end a run.
    run: usize,
}

impl<'a> OldWriter<'a> {
    pub fn new(mut bytes: Vec<u8>, source: &'a [u8], options: &PackOptions) -> Self {
        let (method, widths, spare_bits) = (options.method, options.widths(), options.spare_bits);
        let header_len = bytes.len();
        bytes.extend((method == Method::Two).then_some(widths.to_byte()));
        // The first bit byte's lowest set bit marks its end.
        let word_at = bytes.len();
        bytes.push(1 << spare_bits);
        Self {
            source,
            fields: Fields::new(method, widths),
            bytes,
            header_len,
            word_at,
            next_bit: 0x80,
            full_at: 1 << spare_bits,
            run: 0,
        }
    }

    fn put(&mut self, bits: usize, width: u32) {
        for bit in (0..width).rev() {
            if self.next_bit == self.full_at {
                (self.word_at, self.next_bit, self.full_at) = (self.bytes.len(), 0x80, 0);
                self.bytes.push(0);
            }
            self.bytes[self.word_at] |= self.next_bit * (bits >> bit & 1) as u8;
            self.next_bit >>= 1;
        }
    }

    fn field(&mut self, field: Option<Field>, value: usize) {
        let field = field.expect("the parser keeps to the fields");
        self.put(field.code.bits as usize, field.code.width);
        self.put(value - field.base, field.width);
    }

    fn flush_run(&mut self) {
        let mut left = self.run;
        for &width in self.fields.run {
            let all_ones = (1 << width) - 1;
            self.put(left.min(all_ones), width);
            let Some(rest) = left.checked_sub(all_ones) else { break };
            left = rest;
        }
        let literals;
        (literals, self.source) = self.source.split_at(core::mem::take(&mut self.run));
        self.bytes.extend_from_slice(literals);
    }
}

impl Writer for OldWriter<'_> {
    fn chunk(&mut self, sequences: &[Sequence]) {
        for sequence in sequences {
            self.run += sequence.literals as usize;
            if sequence.length > 0 {
                self.flush_run();
                let length = sequence.length as usize;
                let offset = offset(sequence.distance as usize, length);
                self.field(field_for(&self.fields.length, length).copied(), length);
                self.field(field_for(self.fields.offset(length), offset).copied(), offset);
                self.source = &self.source[length..];
            }
        }
    }

    fn finish(mut self: Box<Self>) -> Written {
        self.flush_run();
        self.bytes[self.header_len..].reverse();
        Written { bytes: self.bytes, chunks: 0, leeway: 0 }
    }
}
