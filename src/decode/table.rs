//! Method 1's decoding tables.

use crate::format::limits::CLASSES;
use crate::format::method1::{COUNT_BITS, LONGEST_CODE, base, extra_bits};

/// Codes up to this long take one look-up. A wider table takes longer to fill, and most chunks are small.
const LOOKUP_BITS: usize = 8;

/// Every class that a count can name. Only some modern packers go past [`CLASSES`].
pub(super) const ALL_CLASSES: usize = 1 << COUNT_BITS;

/// x86 has no instruction for this.
static REVERSED: [u8; 1 << LOOKUP_BITS] = {
    let mut reversed = [0; 1 << LOOKUP_BITS];
    let mut byte = 0;
    while byte < reversed.len() {
        reversed[byte] = (byte as u8).reverse_bits();
        byte += 1;
    }
    reversed
};

/// A code and its extra bits, ready to be taken from a bit buffer.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub(super) struct Entry {
    pub total_bits: u8,
    code_bits: u8,
    base: u16,
    mask: u32,
}

impl Entry {
    /// For long codes, wide classes and bits that are no code. No bit buffer holds its `total_bits`,
    /// so the fast loop needs no test of its own for it.
    const MISS: Self = Self { total_bits: 64, code_bits: 0, base: 0, mask: 0 };

    #[inline(always)]
    pub fn value(&self, bits: u64) -> usize {
        usize::from(self.base) + (bits.wrapping_shr(self.code_bits.into()) as u32 & self.mask) as usize
    }
}

pub(super) struct Table {
    lookup: [Entry; 1 << LOOKUP_BITS],
    /// For each code length, a bit for each class that has it.
    classes_by_length: [u32; LONGEST_CODE as usize + 1],
}

impl Table {
    pub const EMPTY: Self = Self { lookup: [Entry::MISS; 1 << LOOKUP_BITS], classes_by_length: [0; 16] };

    /// Takes new code lengths, or returns `None` if they are more codes than fit.
    pub fn set(&mut self, lengths: &[u8]) -> Option<()> {
        const FULL: u32 = 1 << LONGEST_CODE;
        let mut filled = 0;
        self.classes_by_length = [0; 16];
        for (class, &length) in lengths.iter().enumerate() {
            self.classes_by_length[usize::from(length) % 16] |= 1 << class;
            filled += (FULL >> length) % FULL;
        }
        if filled > FULL {
            return None;
        }

        // A table for codes of n bits is the table for n - 1 bits twice, plus the codes of n bits.
        self.lookup[0] = Entry::MISS;
        let mut code = 0;
        for length in 1..=LOOKUP_BITS {
            let half = 1 << (length - 1);
            self.lookup.copy_within(..half, half);
            let mut classes = self.classes_by_length[length];
            while classes != 0 {
                let class = classes.trailing_zeros() as usize;
                classes &= classes - 1;
                if class < CLASSES {
                    self.lookup[usize::from(REVERSED[code])] = Entry {
                        total_bits: length as u8 + extra_bits(class) as u8,
                        code_bits: length as u8,
                        base: base(class) as u16,
                        mask: (1 << extra_bits(class)) - 1,
                    };
                }
                code += 1 << (LOOKUP_BITS - length);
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
        // How far the bits so far lie past the first code of their length.
        let mut rank = 0;
        for length in 1..=LONGEST_CODE {
            let classes = self.classes_by_length[length as usize];
            rank = 2 * rank + (bits >> (length - 1)) as u32 % 2;
            if rank < classes.count_ones() {
                let rest = (0..rank).fold(classes, |rest, _| rest & (rest - 1));
                return Some((rest.trailing_zeros() as usize, length));
            }
            rank -= classes.count_ones();
        }
        None
    }
}
