//! What the formats of patches share.

use crate::game::model::Error;
use std::ops::Range;

/// Fewer equal bytes than this cost less inside a record than a new record does.
const SHORTEST_GAP: usize = 6;

/// The most that a patch may add to a game.
pub(super) const GROWTH_LIMIT: usize = 1 << 30;

pub(super) fn bad(reason: impl ToString) -> Error {
    Error::BadPatch { reason: reason.to_string() }
}

/// The stretches of `new` that differ from `old`, or lie past its end.
pub(super) fn differences(old: &[u8], new: &[u8]) -> Vec<Range<usize>> {
    const BLOCK: usize = 256;

    let mut stretches: Vec<Range<usize>> = Vec::new();
    let blocks = (0..new.len()).step_by(BLOCK).map(|start| start..new.len().min(start + BLOCK));
    for at in blocks
        .filter(|block| old.get(block.clone()) != Some(&new[block.clone()]))
        .flatten()
        .filter(|&at| old.get(at) != Some(&new[at]))
    {
        match stretches.last_mut() {
            Some(last) if at - last.end < SHORTEST_GAP => last.end = at + 1,
            _ => stretches.push(at..at + 1),
        }
    }
    stretches
}
