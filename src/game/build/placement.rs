//! How one leaf changes: the bytes that move, the streams that are new, and the fields that follow them.

use crate::UnpackOptions;
use crate::game::model::{Certainty, Error, Place};
use std::ops::Range;
use std::sync::Arc;

/// A field that must follow its stream.
#[derive(Clone, PartialEq)]
pub(super) struct Poke {
    /// The asset that it leads to.
    pub owner: String,
    pub place: Place,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    pub certainty: Certainty,
}

impl Poke {
    pub fn fail(&self, what: &str) -> Error {
        Error::at(&self.owner)(Error::refused(format!("its reference at {:#x} {what}", self.place.at)))
    }

    /// A user may have corrected the field by hand.
    pub fn apply(&self, bytes: &mut [u8], at: usize) -> Result<(), Error> {
        let field =
            bytes.get_mut(at..at + self.new.len()).filter(|field| **field == self.old || **field == self.new);
        field
            .ok_or_else(|| self.fail("does not hold what it should"))
            .map(|field| field.copy_from_slice(&self.new))
    }
}

/// A stream at its new position.
pub(super) struct Written {
    pub name: String,
    pub position: usize,
    pub bytes: Arc<[u8]>,
    /// What reads it, if it is packed.
    pub reading: Option<UnpackOptions>,
}

#[derive(Default)]
pub(super) struct Placement {
    /// The leaf's new length, and what fills the bytes that it gains.
    pub len: usize,
    pub filler: u8,
    pub cleared: Vec<Range<usize>>,
    /// Old bytes, and where they go.
    pub copies: Vec<(Range<usize>, usize)>,
    pub streams: Vec<Written>,
    /// The fields in front of streams, by their new positions. A stream that is left behind keeps its own.
    pub headers: Vec<(usize, Poke)>,
}

impl Placement {
    /// Changes a leaf, and then unpacks each stream that it wrote.
    pub fn apply(&self, bytes: &mut Vec<u8>) -> Result<(), Error> {
        let copies: Vec<_> =
            self.copies.iter().map(|(from, to)| (*to, bytes[from.clone()].to_vec())).collect();
        self.cleared.iter().for_each(|range| bytes[range.clone()].fill(0));
        bytes.reserve_exact(self.len.saturating_sub(bytes.len()));
        bytes.resize(self.len, self.filler);
        for (to, new) in copies
            .iter()
            .map(|(to, copy)| (*to, &copy[..]))
            .chain(self.streams.iter().map(|it| (it.position, &it.bytes[..])))
        {
            bytes.get_mut(to..to + new.len()).ok_or_else(overlap)?.copy_from_slice(new);
        }
        self.headers.iter().try_for_each(|(at, poke)| poke.apply(bytes, *at))?;
        for Written { name, position, bytes: stream, reading } in &self.streams {
            let found = Some(&bytes[*position..])
                .filter(|found| found.starts_with(stream))
                .ok_or_else(overlap)
                .map_err(Error::at(name))?;
            reading
                .iter()
                .try_for_each(|reading| crate::unpack_with(found, reading).map(drop))
                .map_err(Error::at(name))?;
        }
        Ok(())
    }
}

fn overlap() -> Error {
    Error::refused("two streams would overlap")
}
