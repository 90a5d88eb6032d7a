//! Counts a method 1 chunk's classes, and fits its three tables to them.

use crate::cpu::with_best_instructions;
use crate::format::limits::CLASSES;
use crate::format::method1::{COUNT_BITS, GROUP_BITS, LENGTH_BITS, class_of, extra_bits};
use crate::format::token::{MIN_MATCH, Sequence};

/// The tables, in the order that a chunk stores them.
pub(super) const RUN: usize = 0;
pub(super) const DISTANCE: usize = 1;
pub(super) const LENGTH: usize = 2;

pub(super) type Counts = [u32; CLASSES];

/// How often each class of each table is used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Histogram(pub [Counts; 3]);

impl Histogram {
    #[inline(always)]
    pub fn of(sequences: &[Sequence]) -> Self {
        let mut histogram = Self::default();
        for sequence in sequences {
            histogram.add(sequence);
        }
        histogram
    }

    #[inline(always)]
    pub fn add(&mut self, sequence: &Sequence) {
        self.0[RUN][class_of(sequence.literals)] += 1;
        if sequence.length > 0 {
            self.0[DISTANCE][class_of(sequence.distance - 1)] += 1;
            self.0[LENGTH][class_of(sequence.length - MIN_MATCH as u32)] += 1;
        }
    }

    pub fn with(&self, other: &Self) -> Self {
        Self(core::array::from_fn(|table| {
            core::array::from_fn(|class| self.0[table][class] + other.0[table][class])
        }))
    }

    /// What was added since this was `earlier`.
    pub fn since(&self, earlier: &Self) -> Self {
        Self(core::array::from_fn(|table| {
            core::array::from_fn(|class| self.0[table][class] - earlier.0[table][class])
        }))
    }

    /// The bits of the chunk's header and Huffman codes: the part that depends on where chunks are cut.
    pub fn coding_bits(&self) -> u32 {
        GROUP_BITS + self.0.iter().map(table_bits).sum::<u32>() + self.code_bits()
    }

    /// The bits of the Huffman codes alone.
    pub fn code_bits(&self) -> u32 {
        with_best_instructions(
            #[inline(always)]
            || {
                let [runs, distances, lengths] = &self.0;
                code_bits(runs) + code_bits(distances) + code_bits(lengths)
            },
        )
    }

    fn extra_bits(&self) -> u32 {
        self.0
            .iter()
            .flat_map(|counts| counts.iter().enumerate())
            .map(|(class, count)| count * extra_bits(class))
            .sum()
    }

    /// The exact size of the chunk that has this histogram and these sequences.
    pub fn chunk_bits(&self, sequences: &[Sequence]) -> u32 {
        self.coding_bits() + self.extra_bits() + 8 * sequences.iter().map(|s| s.literals).sum::<u32>()
    }
}

/// Each class's place in the order of `numbers`, which are under 2^27, and then of the classes. Zeros come last.
/// Comparing all pairs is quicker than a sort, as it takes no branch.
#[inline(always)]
pub(super) fn ranks(numbers: &[u32; CLASSES]) -> [usize; CLASSES] {
    let keys: [i32; CLASSES] =
        core::array::from_fn(|class| ((numbers[class].wrapping_sub(1) << 5 >> 1) | class as u32) as i32);
    let mut ranks = [0u32; CLASSES];
    for other in keys {
        for (rank, key) in ranks.iter_mut().zip(keys) {
            *rank += u32::from(other < key);
        }
    }
    ranks.map(|rank| rank as usize)
}

/// The classes that a table stores: up to the last one used.
pub(super) fn stored_classes(counts: &Counts) -> usize {
    counts.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1)
}

/// Huffman code lengths, with ties broken as ProPack breaks them. Sixteen classes never need over 15 bits.
pub(super) fn code_lengths(counts: &Counts) -> [u8; CLASSES] {
    // A key is a tree's weight, then its slot, so the lowest key is the tree that ProPack picks.
    const NONE: u32 = u32::MAX;
    let mut keys: [u32; CLASSES] =
        core::array::from_fn(|slot| if counts[slot] > 0 { counts[slot] << 4 | slot as u32 } else { NONE });
    let mut tree_of: [u8; CLASSES] = core::array::from_fn(|class| class as u8);
    let mut lengths = [0; CLASSES];
    let used = counts.iter().filter(|&&count| count > 0).count();
    if used == 1 {
        return counts.map(|count| u8::from(count > 0));
    }
    for _ in 1..used {
        let [first, second] = [(); 2].map(|()| {
            let lightest = keys.into_iter().fold(NONE, u32::min);
            keys[lightest as usize % CLASSES] = NONE;
            lightest
        });
        let (kept, joined) = (first as u8 & 15, second as u8 & 15);
        keys[usize::from(kept)] = first + (second & !15);
        for (tree, length) in tree_of.iter_mut().zip(&mut lengths) {
            *tree = if *tree == joined { kept } else { *tree };
            *length += u8::from(*tree == kept);
        }
    }
    lengths
}

fn table_bits(counts: &Counts) -> u32 {
    COUNT_BITS + LENGTH_BITS * stored_classes(counts) as u32
}

/// The bits of all of one table's codes. The sum of a Huffman tree's inner weights needs no tree.
#[inline(always)]
fn code_bits(counts: &Counts) -> u32 {
    const NONE: u32 = u32::MAX;
    let used = counts.iter().filter(|&&count| count > 0).count();
    let mut leaves = [NONE; CLASSES + 1];
    for (count, rank) in counts.iter().zip(ranks(counts)) {
        leaves[rank % CLASSES] = if *count > 0 { *count } else { NONE };
    }

    let mut bits = if used == 1 { leaves[0] } else { 0 };
    let mut inner = [NONE; CLASSES];
    let (mut next_leaf, mut next_inner) = (0, 0);
    for made in 0..used.saturating_sub(1) {
        let mut lightest = || {
            let (leaf, node) = (leaves[next_leaf], inner[next_inner]);
            next_leaf += usize::from(leaf <= node);
            next_inner += usize::from(leaf > node);
            leaf.min(node)
        };
        let weight = lightest() + lightest();
        inner[made] = weight;
        bits += weight;
    }
    bits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_cost_is_the_cost_of_the_real_table() {
        let doubling: Counts = core::array::from_fn(|class| 1 << class.saturating_sub(1));
        let gappy: Counts = core::array::from_fn(|class| (class as u32 * 7) % 5);
        let lone: Counts = core::array::from_fn(|class| if class == 3 { 9 } else { 0 });
        for counts in [doubling, gappy, lone, [1; CLASSES], [0; CLASSES]] {
            let lengths = code_lengths(&counts);
            let codes: u32 =
                counts.iter().zip(lengths).map(|(count, length)| count * u32::from(length)).sum();
            assert_eq!(code_bits(&counts), codes);
            assert!(lengths.iter().all(|&length| length <= 15));
        }
    }
}
