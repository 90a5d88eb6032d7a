//! The match finders. Game data is half runs of one byte, so each of them treats a run as one thing.

use alloc::boxed::Box;

mod all;
pub(super) mod chain;
pub(super) mod matches;
pub(super) mod propack;
mod runs;
mod sweep;
mod tree;

/// One match. Length 0 is none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Found {
    pub length: usize,
    pub distance: usize,
}

/// The eight bytes at `at`, lowest first, with zeros past the end.
#[inline(always)]
fn word(data: &[u8], at: usize) -> u64 {
    #[cold]
    fn padded(data: &[u8], at: usize) -> u64 {
        u64::from_le_bytes(core::array::from_fn(|i| data.get(at.saturating_add(i)).copied().unwrap_or(0)))
    }
    // Every position fits 32 bits. Saying so spares the test for an overflow.
    let at = at as u32 as usize;
    match data.get(at..at.wrapping_add(8)) {
        Some(bytes) => u64::from_le_bytes(bytes.try_into().expect("it has 8 bytes")),
        None => padded(data, at),
    }
}

/// How many bytes agree from `earlier` and `later` on, up to `limit`, which must not pass the end.
#[inline(always)]
pub(super) fn common_len(data: &[u8], earlier: usize, later: usize, limit: usize) -> usize {
    let mut len = 0;
    loop {
        let difference = word(data, earlier + len) ^ word(data, later + len);
        if difference != 0 {
            return limit.min(len + difference.trailing_zeros() as usize / 8);
        }
        len += 8;
        if len >= limit {
            return limit;
        }
    }
}

/// Where the run of the byte at `at` ends, at `limit` or before.
#[inline(always)]
fn run_end(data: &[u8], at: usize, limit: usize) -> usize {
    at + 1 + common_len(data, at, at + 1, limit - at - 1)
}

/// Spreads `key` over `bits` bits.
#[inline(always)]
fn hash(key: u32, bits: u32) -> usize {
    (key.wrapping_mul(0x9E37_79B1) >> (u32::BITS - bits)) as usize
}

/// A table on the heap whose length the compiler knows, so that masked indexes need no check.
fn table<T: Clone + Default, const N: usize>() -> Box<[T; N]> {
    vec![T::default(); N].try_into().unwrap_or_else(|_| unreachable!("the vector has N items"))
}
