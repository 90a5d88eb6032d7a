//! Minimums over ranges of a cost array that is filled from its end.

use alloc::vec::Vec;

/// Above any real cost, and safe to add a few costs to.
pub(super) const UNREACHABLE: u32 = u32::MAX / 4;

/// For each position, the least of the 1, 2, 4 ... 2^(`LEVELS` - 1) costs from it on.
#[derive(Default)]
pub(super) struct WindowMin<const LEVELS: usize, const REACH: usize> {
    rows: Vec<[u32; LEVELS]>,
}

/// The rows from one position on. Their number is fixed, so looking at them takes no bounds check.
pub(super) struct Ahead<'a, const LEVELS: usize, const REACH: usize>(&'a mut [[u32; LEVELS]; REACH]);

impl<const LEVELS: usize, const REACH: usize> WindowMin<LEVELS, REACH> {
    /// Prepares for positions 0 to `last`. The 2^`LEVELS` + 1 after them are unreachable.
    pub fn reset(&mut self, last: usize) {
        if self.rows.len() < last + REACH {
            self.rows.resize(last + REACH, [UNREACHABLE; LEVELS]);
        }
        self.rows[last + 1..][..=1 << LEVELS].fill([UNREACHABLE; LEVELS]);
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> u32 {
        self.rows[at][0]
    }

    /// Every later position must be set first.
    #[inline(always)]
    pub fn ahead(&mut self, at: usize) -> Ahead<'_, LEVELS, REACH> {
        Ahead(self.rows[at..].first_chunk_mut().expect("`reset` made room"))
    }
}

impl<const LEVELS: usize, const REACH: usize> Ahead<'_, LEVELS, REACH> {
    /// Sets the cost of the first position.
    #[inline(always)]
    pub fn set(&mut self, cost: u32) {
        self.0[0][0] = cost;
        for level in 1..LEVELS {
            self.0[0][level] = self.0[0][level - 1].min(self.0[1 << (level - 1)][level - 1]);
        }
    }

    /// The least of the 2^`level` costs from `first` on.
    #[inline(always)]
    pub fn window(&self, first: usize, level: usize) -> u32 {
        self.0.as_flattened()[(LEVELS * first + level) % (LEVELS * REACH)]
    }

    /// The least cost from `first` to `last`, which are fewer than 2^`LEVELS` apart.
    #[inline(always)]
    pub fn range(&self, first: usize, last: usize) -> u32 {
        let level = ((last + 1 - first) | 1).ilog2() as usize;
        self.window(first, level).min(self.window(last + 1 - (1 << level), level))
    }
}
