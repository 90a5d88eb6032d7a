//! Method 1's classes and canonical codes.

/// Bits of a table's class count, of each of its code lengths, and of a chunk's group count.
pub(crate) const COUNT_BITS: u32 = 5;
pub(crate) const LENGTH_BITS: u32 = 4;
pub(crate) const GROUP_BITS: u32 = 16;

pub(crate) const LONGEST_CODE: u32 = (1 << LENGTH_BITS) - 1;

/// The class that holds `value`: its number of significant bits.
pub(crate) const fn class_of(value: u32) -> usize {
    // With a bit that is always set, processors without `lzcnt` need no test for zero.
    (2 * value as u64 + 1).ilog2() as usize
}

/// The lowest value of a class.
pub(crate) const fn base(class: usize) -> u32 {
    (1 << class) >> 1
}

/// The bits after a class's code that say which of its values is meant.
pub(crate) const fn extra_bits(class: usize) -> u32 {
    class.saturating_sub(1) as u32
}

/// The canonical code of each class, first bit lowest, or `None` if there are more codes than fit.
pub(crate) fn canonical_codes<const N: usize>(lengths: &[u8; N]) -> Option<[u16; N]> {
    let mut next = [0u32; LONGEST_CODE as usize + 2];
    for &length in lengths.iter().filter(|&&length| length != 0) {
        next[usize::from(length) + 1] += 0x1_0000 >> length;
    }
    for length in 1..next.len() {
        next[length] += next[length - 1];
    }
    (next[next.len() - 1] <= 0x1_0000).then(|| {
        lengths.map(|length| {
            let code = next[usize::from(length)] as u16;
            next[usize::from(length)] += 0x1_0000 >> length;
            code.reverse_bits()
        })
    })
}
