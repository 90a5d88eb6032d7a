//! The fields of the two old formats.

use super::Code;
use super::token::MIN_MATCH;
use crate::Method;

/// The longest match that does not need the last length field.
const LONGEST_SHORT: usize = 9;

/// One choice of a number: its code, then `width` bits that are added to `base`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Field {
    pub code: Code,
    pub base: usize,
    pub width: u32,
}

impl Field {
    const fn new(code: &str, base: usize, width: u32) -> Self {
        Self { code: Code::of(code), base, width }
    }

    /// The first value that it cannot hold.
    pub const fn end(&self) -> usize {
        self.base + (1 << self.width)
    }

    pub const fn bits(&self) -> u32 {
        self.code.width + self.width
    }
}

/// The widths of the last offset and length fields, which old method 2 keeps in a stream's last byte.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Widths {
    offset: u32,
    length: u32,
}

impl Widths {
    /// Fixed in old method 1, and what our own levels write in old method 2.
    pub const USUAL: Self = Self { offset: 12, length: 10 };

    pub const fn from_byte(byte: u8) -> Self {
        let both = byte as u32 + 1;
        Self { offset: both & 15, length: (both >> 4) + 1 }
    }

    /// The narrowest whose last offset field spans `window`, and whose lengths reach `max_match`.
    pub fn spanning(window: Option<usize>, max_match: Option<usize>) -> Self {
        let width = |values: usize| values.max(2).next_power_of_two().ilog2();
        Self {
            offset: window.map_or(Self::USUAL.offset, width),
            length: max_match
                .map_or(Self::USUAL.length, |longest| width(longest.saturating_sub(LONGEST_SHORT))),
        }
    }

    /// The inverse of [`Self::spanning`], with nothing for a usual width.
    pub fn limits(self) -> [Option<usize>; 2] {
        [
            (self.offset != Self::USUAL.offset).then(|| 1 << self.offset),
            (self.length != Self::USUAL.length).then(|| LONGEST_SHORT + (1 << self.length)),
        ]
    }

    pub const fn to_byte(self) -> u8 {
        (((self.length - 1) << 4 | self.offset) - 1) as u8
    }
}

/// Every field of a stream. Each list is in order of value.
pub(crate) struct Fields {
    /// A run is the sum of fields of these widths, which goes on while a field is all ones.
    pub run: &'static [u32],
    pub length: [Field; 5],
    pair_offset: [Field; 2],
    offset: [Field; 3],
}

impl Fields {
    pub const fn new(method: Method, widths: Widths) -> Self {
        Self {
            run: match method {
                Method::One => &[1, 1, 2, 2, 3, 10],
                _ => &[1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16],
            },
            length: [
                Field::new("0", 2, 0),
                Field::new("10", 3, 0),
                Field::new("110", 4, 1),
                Field::new("1110", 6, 2),
                Field::new("1111", LONGEST_SHORT + 1, widths.length),
            ],
            pair_offset: [Field::new("0", 0, 6), Field::new("1", 64, 9)],
            offset: [Field::new("10", 0, 5), Field::new("0", 32, 8), Field::new("11", 288, widths.offset)],
        }
    }

    /// The fields that we write.
    pub const fn usual(method: Method) -> Self {
        Self::new(method, Widths::USUAL)
    }

    pub fn longest_run(&self) -> usize {
        self.run.iter().map(|width| (1 << width) - 1).sum()
    }

    pub fn run_bits(&self, mut run: usize) -> u32 {
        let mut bits = 0;
        for width in self.run {
            bits += width;
            let Some(rest) = run.checked_sub((1 << width) - 1) else { break };
            run = rest;
        }
        bits
    }

    pub fn longest_match(&self) -> usize {
        self.length[self.length.len() - 1].end() - 1
    }

    /// The farthest distance, which only the longest match reaches.
    pub fn farthest(&self) -> usize {
        distance(self.offset[self.offset.len() - 1].end() - 1, self.longest_match())
    }

    /// The bits of a match, or `None` if the fields cannot hold it.
    pub fn match_bits(&self, length: usize, distance: usize) -> Option<u32> {
        if length < MIN_MATCH || (distance > 1 && distance < length) {
            return None;
        }
        Some(
            field_for(&self.length, length)?.bits()
                + field_for(self.offset(length), offset(distance, length))?.bits(),
        )
    }

    pub fn offset(&self, length: usize) -> &[Field] {
        if length == 2 { &self.pair_offset } else { &self.offset }
    }
}

/// The field of `fields` that holds `value`.
pub(crate) fn field_for(fields: &[Field], value: usize) -> Option<&Field> {
    fields.iter().find(|field| value < field.end())
}

pub(crate) fn distance(offset: usize, length: usize) -> usize {
    if offset == 0 { 1 } else { offset + length - 1 }
}

/// The inverse of [`distance`]. Only a match at distance 1 may overlap its own output.
pub(crate) fn offset(distance: usize, length: usize) -> usize {
    if distance == 1 { 0 } else { distance + 1 - length }
}
