//! Minimums over ranges of a cost array that is filled from its end.

use alloc::vec::Vec;

/// Above any real cost, and safe to add a few costs to.
pub(super) const UNREACHABLE: u32 = u32::MAX / 4;

/// For each position, the least of the 1, 2, 4 ... 2^(`LEVELS` - 1) costs from it on.
#[derive(Default)]
pub(super) struct WindowMin<const LEVELS: usize> {
    rows: Vec<[u32; LEVELS]>,
}

impl<const LEVELS: usize> WindowMin<LEVELS> {
    /// Prepares for positions 0 to `last`. The 2^`LEVELS` after them are unreachable.
    pub fn reset(&mut self, last: usize) {
        let len = last + 1 + (1 << LEVELS);
        if self.rows.len() < len {
            self.rows.resize(len, [UNREACHABLE; LEVELS]);
        }
        self.rows[last + 1..len].fill([UNREACHABLE; LEVELS]);
    }

    /// Every later position must be set first.
    #[inline(always)]
    pub fn set(&mut self, at: usize, cost: u32) {
        let rows = &mut self.rows[at..at + (1 << LEVELS)];
        rows[0][0] = cost;
        for level in 1..LEVELS {
            rows[0][level] = rows[0][level - 1].min(rows[1 << (level - 1)][level - 1]);
        }
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> u32 {
        self.rows[at][0]
    }

    /// The least of the 2^`level` costs from `at` on.
    #[inline(always)]
    pub fn window(&self, at: usize, level: usize) -> u32 {
        self.rows[at][level]
    }

    /// The rows from `at` to `at` + 2^`LEVELS`, for several looks with one bounds check.
    #[inline(always)]
    pub fn ahead(&self, at: usize) -> &[[u32; LEVELS]] {
        &self.rows[at..=at + (1 << LEVELS)]
    }

    /// The least cost from `first` to `last`, which are fewer than 2^`LEVELS` apart.
    #[inline(always)]
    pub fn range(&self, first: usize, last: usize) -> u32 {
        let level = (last + 1 - first).ilog2() as usize;
        self.window(first, level).min(self.window(last + 1 - (1 << level), level))
    }
}
