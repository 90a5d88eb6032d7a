//! Method 2's fixed codes.

use super::Code;

/// What a token's first code announces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Opening {
    Literal,
    /// [`BLOCK_BITS`] give the number of literals.
    Block,
    /// A match of this length. Its distance follows, as one byte alone if the length is 2.
    Short(u8),
    /// A byte holds the length less [`LONG_BIAS`], or 0 for the end of a chunk.
    Long,
}

pub(crate) const LITERAL: Code = Code::of("0");
pub(crate) const BLOCK: Code = Code::of("10111");
pub(crate) const LONG: Code = Code::of("1111");

/// The codes of match lengths 2 to [`LONG_BIAS`].
pub(crate) const SHORT: [Code; 7] = [
    Code::of("110"),
    Code::of("1110"),
    Code::of("1000"),
    Code::of("1010"),
    Code::of("10010"),
    Code::of("10011"),
    Code::of("10110"),
];
pub(crate) const LONG_BIAS: usize = 8;

/// The codes of the high four bits of distance - 1.
#[rustfmt::skip]
pub(crate) const DISTANCE: [Code; 16] = [
    Code::of("0"),      Code::of("110"),    Code::of("1000"),   Code::of("1001"),
    Code::of("10101"),  Code::of("10111"),  Code::of("11101"),  Code::of("11111"),
    Code::of("101000"), Code::of("101001"), Code::of("101100"), Code::of("101101"),
    Code::of("111000"), Code::of("111001"), Code::of("111100"), Code::of("111101"),
];

/// A match of 2 has no distance code, so it reaches this far.
pub(crate) const PAIR_WINDOW: usize = 256;

pub(crate) const BLOCK_BITS: u32 = 4;
pub(crate) const BLOCK_MIN: usize = 12;
pub(crate) const BLOCK_STEP: usize = 4;
pub(crate) const BLOCK_MAX: usize = 72;

/// The longest opening and the longest distance code, in bits.
pub(crate) const OPENING_BITS: u32 = 5;
pub(crate) const DISTANCE_BITS: u32 = 6;

/// The bits of a match, whole bytes included. A match of 2 must be within [`PAIR_WINDOW`].
#[inline(always)]
pub(crate) fn match_bits(length: usize, distance: usize) -> u32 {
    let opening = SHORT.get(length - 2).map_or(LONG.width + 8, |code| code.width);
    opening + 8 + if length == 2 { 0 } else { DISTANCE[(distance - 1) >> 8].width }
}

const fn starts_with(bits: u32, width: u32, code: Code) -> bool {
    bits >> (width - code.width) == code.bits
}

/// The opening at the top of [`OPENING_BITS`] bits, and its width.
pub(crate) const fn opening(bits: u32) -> (Opening, u32) {
    let mut i = 0;
    while i < SHORT.len() {
        if starts_with(bits, OPENING_BITS, SHORT[i]) {
            return (Opening::Short(i as u8 + 2), SHORT[i].width);
        }
        i += 1;
    }
    if starts_with(bits, OPENING_BITS, LITERAL) {
        (Opening::Literal, LITERAL.width)
    } else if starts_with(bits, OPENING_BITS, BLOCK) {
        (Opening::Block, BLOCK.width)
    } else {
        (Opening::Long, LONG.width)
    }
}

/// The value of the distance code at the top of [`DISTANCE_BITS`] bits, and its width.
pub(crate) const fn distance_high(bits: u32) -> (u8, u32) {
    let mut high = 0;
    while !starts_with(bits, DISTANCE_BITS, DISTANCE[high]) {
        high += 1;
    }
    (high as u8, DISTANCE[high].width)
}
