//! The method 2 writer.

use super::{Lead, Writer, Written};
use crate::format::limits::METHOD2_LEEWAY_MARGIN;
use crate::format::method2::{
    BLOCK, BLOCK_BITS, BLOCK_MAX, BLOCK_MIN, BLOCK_STEP, DISTANCE, LITERAL, LONG, LONG_BIAS, SHORT,
};
use crate::format::token::{MIN_MATCH, Sequence};
use crate::format::{Code, apply_key};
use crate::{Format, PackOptions};
use alloc::{boxed::Box, vec::Vec};

pub(super) struct Method2Writer<'a> {
    payload: &'a [u8],
    options: &'a PackOptions,
    bytes: Vec<u8>,
    /// The last bit byte started, and how many of its bits are free.
    word_at: usize,
    free: u32,
    done: usize,
    lead: Lead,
    key: u16,
    chunks: usize,
}

impl<'a> Method2Writer<'a> {
    pub fn new(header: Vec<u8>, payload: &'a [u8], options: &'a PackOptions) -> Self {
        let key = options.key;
        let mut writer = Self {
            payload,
            options,
            bytes: header,
            word_at: 0,
            free: 0,
            done: 0,
            lead: Lead::START,
            key,
            chunks: 0,
        };
        writer.put(Code { bits: u32::from(options.lock) << 1 | u32::from(key != 0), width: 2 });
        if options.format == Format::KeyInside {
            writer.put(Code { bits: key.into(), width: u16::BITS });
        }
        writer
    }

    fn put(&mut self, Code { bits, mut width }: Code) {
        while width > 0 {
            if self.free == 0 {
                (self.word_at, self.free) = (self.bytes.len(), 8);
                self.bytes.push(0);
            }
            let step = width.min(self.free);
            width -= step;
            self.free -= step;
            self.bytes[self.word_at] |= ((bits >> width & ((1 << step) - 1)) << self.free) as u8;
            if self.free == 0 {
                self.lead.word_filled(self.done, self.bytes.len());
            }
        }
    }

    /// Splits a run as ProPack does, which is also the cheapest way.
    fn literals(&mut self, mut left: usize) {
        while left > 0 {
            let count =
                if left >= BLOCK_MIN && left.is_multiple_of(BLOCK_STEP) { left.min(BLOCK_MAX) } else { 1 };
            if count == 1 {
                self.put(LITERAL);
            } else {
                self.put(BLOCK);
                self.put(Code { bits: ((count - BLOCK_MIN) / BLOCK_STEP) as u32, width: BLOCK_BITS });
            }
            let start = self.bytes.len();
            self.bytes.extend_from_slice(&self.payload[self.done..][..count]);
            apply_key(&mut self.bytes[start..], &mut self.key);
            self.done += count;
            left -= count;
        }
    }

    fn copy(&mut self, length: usize, distance: u32) {
        if let Some(&code) = SHORT.get(length - MIN_MATCH) {
            self.put(code);
        } else {
            self.put(LONG);
            self.bytes.push((length - LONG_BIAS) as u8);
        }
        let [high, low] = ((distance - 1) as u16).to_be_bytes();
        debug_assert!(length > MIN_MATCH || high == 0);
        if length > MIN_MATCH {
            self.put(DISTANCE[usize::from(high)]);
        }
        self.bytes.push(low);
        self.done += length;
        self.lead.after_match(self.done, self.bytes.len());
    }

    fn end_chunk(&mut self, more: bool) {
        self.put(LONG);
        self.bytes.push(0);
        self.put(Code { bits: more.into(), width: 1 });
    }
}

impl Writer for Method2Writer<'_> {
    fn chunk(&mut self, sequences: &[Sequence]) {
        if self.chunks > 0 {
            self.end_chunk(true);
        }
        self.chunks += 1;
        for sequence in sequences {
            self.literals(sequence.literals as usize);
            if sequence.length > 0 {
                self.copy(sequence.length as usize, sequence.distance);
            }
        }
    }

    fn finish(mut self: Box<Self>) -> Written {
        self.end_chunk(false);
        let leeway = self.lead.leeway(self.options.level, self.payload.len(), self.bytes.len());
        Written { bytes: self.bytes, chunks: self.chunks.max(1), leeway: leeway + METHOD2_LEEWAY_MARGIN }
    }
}
