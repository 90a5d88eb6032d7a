//! Method 1's decoding tables.

use crate::format::limits::CLASSES;
use crate::format::method1::{COUNT_BITS, base, canonical_codes, extra_bits};

/// Codes up to this long take one look-up. A wider table takes longer to fill, and most chunks are small.
const LOOKUP_BITS: usize = 8;

/// Every class that a count can name. Only some modern packers go past [`CLASSES`].
pub(super) const ALL_CLASSES: usize = 1 << COUNT_BITS;

/// A code and its extra bits, ready to be taken from a bit buffer.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub(super) struct Entry {
    pub total_bits: u8,
    code_bits: u8,
    mask: u16,
    base: u16,
}

impl Entry {
    /// For long codes, wide classes and bits that are no code. No bit buffer holds its `total_bits`,
    /// so the fast loop needs no test of its own for it.
    const MISS: Self = Self { total_bits: 64, code_bits: 0, mask: 0, base: 0 };

    #[inline(always)]
    pub fn value(&self, bits: u64) -> usize {
        usize::from(self.base) + usize::from(bits.wrapping_shr(self.code_bits.into()) as u16 & self.mask)
    }
}

pub(super) struct Table {
    lookup: [Entry; 1 << LOOKUP_BITS],
    lengths: [u8; ALL_CLASSES],
    codes: [u16; ALL_CLASSES],
}

impl Table {
    pub const EMPTY: Self =
        Self { lookup: [Entry::MISS; 1 << LOOKUP_BITS], lengths: [0; ALL_CLASSES], codes: [0; ALL_CLASSES] };

    /// Takes new code lengths, or returns `None` if they are more codes than fit.
    pub fn set(&mut self, lengths: [u8; ALL_CLASSES]) -> Option<()> {
        self.codes = canonical_codes(&lengths)?;
        self.lengths = lengths;

        let mut classes_by_length = [0u16; 16];
        for (class, &length) in lengths[..CLASSES].iter().enumerate() {
            classes_by_length[usize::from(length)] |= 1 << class;
        }
        // A table for codes of n bits is the table for n - 1 bits twice, plus the codes of n bits.
        self.lookup[0] = Entry::MISS;
        for (length, mut classes) in classes_by_length.into_iter().enumerate().skip(1).take(LOOKUP_BITS) {
            let half = 1 << (length - 1);
            self.lookup.copy_within(..half, half);
            while classes != 0 {
                let class = classes.trailing_zeros() as usize;
                classes &= classes - 1;
                self.lookup[usize::from(self.codes[class])] = Entry {
                    total_bits: length as u8 + extra_bits(class) as u8,
                    code_bits: length as u8,
                    mask: (1 << extra_bits(class)) - 1,
                    base: base(class) as u16,
                };
            }
        }
        Some(())
    }

    #[inline(always)]
    pub fn entry(&self, bits: u64) -> &Entry {
        &self.lookup[bits as usize % (1 << LOOKUP_BITS)]
    }

    /// The value at the bottom of `bits`, and how many bits it takes: at most 45.
    pub fn decode(&self, bits: u64) -> Option<(usize, u32)> {
        let entry = self.entry(bits);
        if entry.code_bits != 0 {
            return Some((entry.value(bits), entry.total_bits.into()));
        }
        let (class, length) = self.find_class(bits)?;
        let extra = (bits >> length) as u32 & ((1 << extra_bits(class)) - 1);
        Some(((base(class) + extra) as usize, length + extra_bits(class)))
    }

    /// The class whose code is at the bottom of `bits`, and the code's length.
    fn find_class(&self, bits: u64) -> Option<(usize, u32)> {
        (0..ALL_CLASSES)
            .map(|class| (class, u32::from(self.lengths[class])))
            .find(|&(class, length)| length != 0 && bits as u16 & ((1 << length) - 1) == self.codes[class])
    }
}
