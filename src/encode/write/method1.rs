//! The method 1 writer.

use super::{Lead, Writer, Written};
use crate::cpu::with_best_instructions;
use crate::encode::huffman::{Counts, Histogram, code_lengths, stored_classes};
use crate::format::apply_key;
use crate::format::limits::{CLASSES, LAST_CHUNK_BYTES};
use crate::format::method1::{
    COUNT_BITS, GROUP_BITS, LENGTH_BITS, base, canonical_codes, class_of, extra_bits,
};
use crate::format::token::{MIN_MATCH, Sequence};
use crate::{Dialect, Format, Level, PackOptions};
use alloc::{boxed::Box, vec::Vec};

/// Runs up to this long are copied with one move, which writes past their end.
const WIDE_COPY: usize = 16;

/// Room for the flags, and for the stores that reach past the last byte written.
const SLACK: usize = 32;

/// One table's codes.
struct Codes([Code; CLASSES]);

#[derive(Clone, Copy)]
struct Code {
    /// The code, less the class's lowest value shifted behind it. Adding a shifted value completes it.
    bias: u32,
    length: u16,
    total_bits: u16,
}

impl Codes {
    fn new(lengths: &[u8; CLASSES]) -> Self {
        let codes = canonical_codes(lengths).expect("Huffman code lengths always fit");
        Self(core::array::from_fn(|class| Code {
            bias: u32::from(codes[class]).wrapping_sub(base(class) << lengths[class]),
            length: lengths[class].into(),
            total_bits: u16::from(lengths[class]) + extra_bits(class) as u16,
        }))
    }

    /// The bits of `value`, and how many they are.
    #[inline(always)]
    fn spell(&self, value: u32) -> (u32, u32) {
        let code = self.0[class_of(value) % CLASSES];
        (code.bias.wrapping_add(value << code.length), code.total_bits.into())
    }
}

/// The place of the next bits and bytes. A word takes its place when its first bit is written.
#[derive(Clone, Copy)]
struct Position {
    /// The bytes of the stream so far.
    len: usize,
    /// The last word started: its place, its bits, and how many of them are used, from 1 to 16.
    word_at: usize,
    word: u64,
    used: u32,
    /// The payload bytes written so far.
    done: usize,
    lead: Lead,
}

impl Position {
    /// Writes up to 32 bits. It stores as if they spill into new words and then keeps those that they
    /// reached, because a branch on that could not be predicted.
    #[inline(always)]
    fn put<const PROPACK: bool>(&mut self, bytes: &mut [u8], bits: u32, count: u32) {
        let all = self.word | u64::from(bits) << self.used;
        let total = self.used + count;
        if PROPACK && total / 16 > self.used / 16 {
            self.lead.word_filled(self.done, self.len + 2 * (self.used / 16) as usize);
        }
        bytes[self.word_at..][..2].copy_from_slice(&(all as u16).to_le_bytes());
        bytes[self.len..][..4].copy_from_slice(&((all >> 16) as u32).to_le_bytes());
        let new_words = (total - 1) / 16;
        self.len += 2 * new_words as usize;
        self.word_at = core::hint::select_unpredictable(new_words > 0, self.len - 2, self.word_at);
        self.word = all >> (16 * new_words);
        self.used = total - 16 * new_words;
    }

    /// A match's two codes nearly always fit one write.
    #[inline(always)]
    fn put_two<const PROPACK: bool>(&mut self, bytes: &mut [u8], first: (u32, u32), second: (u32, u32)) {
        if first.1 + second.1 <= u32::BITS {
            self.put::<PROPACK>(bytes, first.0 | second.0 << first.1, first.1 + second.1);
        } else {
            self.put::<PROPACK>(bytes, first.0, first.1);
            self.put::<PROPACK>(bytes, second.0, second.1);
        }
    }

    fn table<const PROPACK: bool>(&mut self, bytes: &mut [u8], counts: &Counts) -> Codes {
        let lengths = code_lengths(counts);
        let stored = stored_classes(counts);
        self.put::<PROPACK>(bytes, stored as u32, COUNT_BITS);
        for &length in &lengths[..stored] {
            self.put::<PROPACK>(bytes, length.into(), LENGTH_BITS);
        }
        Codes::new(&lengths)
    }
}

pub(super) struct Method1Writer<'a> {
    payload: &'a [u8],
    options: &'a PackOptions,
    bytes: Vec<u8>,
    at: Position,
    key: u16,
    chunks: usize,
    last_chunk_at: usize,
}

impl<'a> Method1Writer<'a> {
    pub fn new(mut header: Vec<u8>, payload: &'a [u8], options: &'a PackOptions) -> Self {
        let flags = u64::from(options.lock) | u64::from(options.key != 0) << 1;
        let word_at = header.len();
        let mut at = Position { len: word_at + 2, word_at, word: flags, used: 2, done: 0, lead: Lead::START };
        if options.format == Format::KeyInside {
            header.resize(word_at + SLACK, 0);
            at.put::<false>(&mut header, options.key.into(), u16::BITS);
        }
        Self { payload, options, bytes: header, at, key: options.key, chunks: 0, last_chunk_at: 0 }
    }

    #[inline(always)]
    fn write<const PROPACK: bool>(&mut self, sequences: &[Sequence]) {
        let histogram = Histogram::of(sequences);
        self.bytes.resize(self.at.len + histogram.chunk_bits(sequences) as usize / 8 + SLACK, 0);
        let (bytes, mut at) = (&mut self.bytes[..], self.at);
        let [runs, distances, lengths] =
            histogram.0.each_ref().map(|counts| at.table::<PROPACK>(bytes, counts));
        at.put::<PROPACK>(bytes, sequences.len() as u32, GROUP_BITS);

        for sequence in sequences {
            let (bits, width) = runs.spell(sequence.literals);
            at.put::<PROPACK>(bytes, bits, width);
            let count = sequence.literals as usize;
            match self.payload[at.done..].first_chunk::<WIDE_COPY>() {
                Some(wide) if count <= WIDE_COPY => bytes[at.len..][..WIDE_COPY].copy_from_slice(wide),
                _ => bytes[at.len..][..count].copy_from_slice(&self.payload[at.done..][..count]),
            }
            if self.key != 0 && count > 0 {
                apply_key(&mut bytes[at.len..][..count], &mut self.key);
            }
            at.len += count;
            at.done += count;
            if sequence.length > 0 {
                let length = lengths.spell(sequence.length - MIN_MATCH as u32);
                at.put_two::<PROPACK>(bytes, distances.spell(sequence.distance - 1), length);
                at.done += sequence.length as usize;
                at.lead.after_match(at.done, at.len);
            }
        }
        self.at = at;
    }
}

impl Writer for Method1Writer<'_> {
    fn chunk(&mut self, sequences: &[Sequence]) {
        self.chunks += 1;
        self.last_chunk_at = self.at.len;
        if self.options.level == Level::ProPack {
            self.write::<true>(sequences)
        } else {
            with_best_instructions(
                #[inline(always)]
                || self.write::<false>(sequences),
            )
        }
    }

    fn finish(mut self: Box<Self>) -> Written {
        let is_mkst = (self.options.level, self.options.dialect) == (Level::ProPack, Dialect::Mkst);
        // Without a chunk, nothing would write the flags.
        let has_flags = self.options.lock || self.options.key != 0;
        if self.chunks == 0 && (has_flags || !is_mkst) {
            // The games' decoders read one chunk before they look at the length.
            self.chunk(&[Sequence::last(0)]);
        }
        let Self { mut bytes, at, options, .. } = *self;
        let propack = options.level == Level::ProPack;
        let spare_byte = at.word_at + 2 == at.len && at.used <= 8;
        let keep_spare = propack && matches!(options.dialect, Dialect::WholeWord | Dialect::EveryPosition);
        bytes.resize(at.len - usize::from(spare_byte && !keep_spare), 0);
        if !propack {
            bytes.resize(bytes.len().max(self.last_chunk_at + LAST_CHUNK_BYTES), 0);
        }
        let leeway = at.lead.leeway(options.level, self.payload.len(), bytes.len());
        Written { bytes, chunks: self.chunks, leeway }
    }
}
