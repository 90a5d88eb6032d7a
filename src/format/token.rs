//! What the parsers hand to the writers.

use alloc::vec::Vec;

/// The shortest match of every method.
pub(crate) const MIN_MATCH: usize = 2;

/// Literals, then a match. The last sequence of a chunk has no match, which is length 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sequence {
    pub literals: u32,
    pub length: u32,
    pub distance: u32,
}

impl Sequence {
    pub fn new(literals: usize, length: usize, distance: usize) -> Self {
        Self { literals: literals as u32, length: length as u32, distance: distance as u32 }
    }

    pub fn last(literals: usize) -> Self {
        Self::new(literals, 0, 0)
    }

    /// The payload bytes that it yields.
    pub fn span(&self) -> usize {
        self.literals as usize + self.length as usize
    }
}

/// Never empty: it ends with a [`Sequence::last`].
pub(crate) type Chunk = Vec<Sequence>;

/// The payload bytes that `sequences` yield.
pub(crate) fn span(sequences: &[Sequence]) -> usize {
    sequences.iter().map(Sequence::span).sum()
}
