//! Finds and words the first difference between two parses of one payload.

use crate::format::token::{Chunk, Sequence};
use alloc::string::String;

/// Where a stream first departs from what ProPack writes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The place in the payload.
    pub position: usize,
    /// What each has there.
    pub description: String,
}

pub(super) fn first_difference(stream: &[Chunk], propack: impl Iterator<Item = Chunk>) -> Option<Difference> {
    let mut position = 0;
    for (theirs, ours) in stream.iter().flatten().zip(propack.flatten()) {
        if *theirs != ours {
            let shared = theirs.literals.min(ours.literals);
            let (theirs, ours) = (after_literals(theirs, shared), after_literals(&ours, shared));
            let description = format!("the stream has {theirs}, where ProPack has {ours}");
            return Some(Difference { position: position + shared as usize, description });
        }
        position += ours.span();
    }
    None
}

fn after_literals(sequence: &Sequence, shared: u32) -> String {
    match *sequence {
        Sequence { literals, .. } if literals > shared => "a literal".into(),
        Sequence { length: 0, .. } => "the end of a chunk".into(),
        Sequence { length, distance, .. } => format!("a match of {length} at distance {distance}"),
    }
}
