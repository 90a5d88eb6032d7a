//! The cycles that ProPack's compact routines take on a 68000. Method 1's are added up from the timings of its
//! instructions, and method 2's are fitted to counts.
//!
//! docs/benchmarks.md says how close this comes to a count.

use super::huffman::{DISTANCE, Histogram, RUN, code_lengths, ranks, stored_classes};
use crate::format::limits::CLASSES;
use crate::format::method1::extra_bits;
use crate::format::method2::{LONG_BIAS, PAIR_WINDOW, match_bits};

/// Method 1 copies literals and matches with the same loop, so no parse changes this part.
pub(crate) const METHOD1_BYTE: u32 = 22;

/// Reading a value, each entry of the table that is passed on the way, and each bit with its share of a refill.
const VALUE: u32 = 126;
const PASSED_ENTRY: u32 = 30;
const CODED_BIT: u32 = 9;
const EXTRA_BITS: u32 = 57;

/// The rest of a match, of a run, and of a run with literals, after which the bit buffer is mended.
const MATCH: u32 = 32;
const ANY_RUN: u32 = 28;
const FILLED_RUN: u32 = 112;

/// Building a table, which passes over each stored class 16 times, and makes an entry of each used one.
const TABLE: u32 = 1150;
const STORED_CLASS: u32 = 570;
const USED_CLASS: u32 = 270;

/// Three tables of the usual length.
pub(super) const USUAL_TABLES: u32 = 3 * (TABLE + 11 * (STORED_CLASS + USED_CLASS));

/// A method 1 value whose code has `code_bits`, and is the table's entry number `rank`.
pub(super) fn value(table: usize, class: usize, code_bits: u32, rank: usize) -> u32 {
    let own = match table {
        RUN if class > 0 => ANY_RUN + FILLED_RUN,
        RUN => ANY_RUN,
        DISTANCE => MATCH,
        _ => 0,
    };
    let extra = if extra_bits(class) > 0 { EXTRA_BITS } else { 0 };
    own + VALUE + extra + PASSED_ENTRY * rank as u32 + CODED_BIT * (code_bits + extra_bits(class))
}

/// A method 1 chunk, but for [`METHOD1_BYTE`].
pub(crate) fn method1_chunk(histogram: &Histogram) -> u64 {
    let tables = histogram.0.iter().enumerate().map(|(table, counts)| {
        let lengths = code_lengths(counts).map(u32::from);
        let ranks = ranks(&lengths);
        let used = (0..CLASSES).filter(|&class| counts[class] > 0).map(|class| {
            u64::from(USED_CLASS)
                + u64::from(counts[class]) * u64::from(value(table, class, lengths[class], ranks[class]))
        });
        u64::from(TABLE + STORED_CLASS * stored_classes(counts) as u32) + used.sum::<u64>()
    });
    tables.sum()
}

/// In method 2, what a byte of a match takes. The figures below are for what a token takes beyond that.
pub(crate) const METHOD2_BYTE: u32 = 17;

/// What a byte of a match at distance 1 takes less, as the routine keeps it in a register.
pub(crate) const METHOD2_REPEAT_SAVING: u32 = 4;

pub(crate) const METHOD2_CALL: u32 = 350;
pub(crate) const METHOD2_LITERAL: u32 = 11;

pub(crate) fn method2_block(len: usize) -> u32 {
    303 - 3 * len as u32
}

pub(crate) fn method2_match(length: usize, distance: usize) -> u32 {
    let far = if distance > PAIR_WINDOW { 25 } else { 0 };
    let (bytes, long) = if length > LONG_BIAS { (2, 39) } else { (1, 0) };
    94 + 23 * (match_bits(length, distance) - 8 * bytes) + far + long
}

/// How much load time counts against size: sixteenths of a bit for 1,024 cycles.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Weight(pub u32);

impl Weight {
    pub const NONE: Self = Self(0);

    /// Here a match must save over 100 bytes, so a higher weight would change little.
    pub const MOST: Self = Self(1 << 14);

    /// In sixteenths of a bit.
    #[inline(always)]
    pub(super) fn of(self, cycles: impl Into<u64>) -> u64 {
        (u64::from(self.0) * cycles.into() + 512) >> 10
    }
}
