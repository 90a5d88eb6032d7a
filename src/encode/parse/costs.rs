//! Method 1's cost model: what each class of each table would cost, guessed from an earlier parse.
//! It is all in integers, so that every platform makes the same choices.

use crate::encode::cycles::{self, Weight};
use crate::encode::huffman::{Counts, Histogram, code_lengths, ranks, stored_classes};
use crate::format::limits::CLASSES;
use crate::format::method1::extra_bits;

/// Costs count sixteenths of a bit.
pub(super) const BIT: u32 = 16;
pub(super) const LITERAL: u32 = 8 * BIT;

/// The cost of each class's code and extra bits, for each table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Costs(pub [[u32; CLASSES]; 3]);

/// log2 in cost units, rounded down.
fn log2(value: u32) -> u32 {
    let whole = value.ilog2();
    let mut mantissa = (u64::from(value) << 30) >> whole;
    (0..BIT.ilog2()).fold(whole, |log, _| {
        mantissa = (mantissa * mantissa) >> 30;
        let carry = (mantissa >> 31) as u32;
        mantissa >>= carry;
        log << 1 | carry
    })
}

impl Costs {
    /// From the cost of each code alone.
    pub fn from_codes(mut code_cost: impl FnMut(usize, usize) -> u32) -> Self {
        Self(core::array::from_fn(|table| {
            core::array::from_fn(|class| code_cost(table, class) + BIT * extra_bits(class))
        }))
    }

    /// The ideal code lengths. These move smoothly, so a parse can drift towards a better table.
    pub fn smooth(histogram: &Histogram) -> Self {
        let totals = histogram.0.map(|counts| log2(2 * counts.iter().sum::<u32>() + CLASSES as u32));
        Self::from_codes(|table, class| (totals[table] - log2(2 * histogram.0[table][class] + 1)).max(BIT))
    }

    /// The code lengths that would really be written.
    pub fn exact(histogram: &Histogram) -> Self {
        let lengths = histogram.0.each_ref().map(code_lengths);
        Self::from_codes(|table, class| match lengths[table][class] {
            0 => first_use(&histogram.0[table], &lengths[table], class),
            length => BIT * u32::from(length),
        })
    }

    /// With the time that each class takes to load.
    pub fn weighed(&self, weight: Weight) -> Self {
        Self(core::array::from_fn(|table| {
            let codes: [_; CLASSES] =
                core::array::from_fn(|class| self.0[table][class].saturating_sub(BIT * extra_bits(class)));
            let ranks = ranks(&codes);
            let time = |class: usize| cycles::value(table, class, codes[class] / BIT, ranks[class]);
            core::array::from_fn(|class| self.0[table][class] + weight.of(time(class)) as u32)
        }))
    }
}

/// About what it costs to bring in a class that the table lacks: a long code, and perhaps a longer table.
fn first_use(counts: &Counts, lengths: &[u8; CLASSES], class: usize) -> u32 {
    let longest = lengths.iter().copied().max().unwrap_or(0);
    let new_fields = (class + 1).saturating_sub(stored_classes(counts)) as u32;
    BIT * (u32::from(longest) + 2 + 4 * new_fields)
}
