//! `Level::ProPack` in the old formats: the old packers' own parse. Its output is frozen.
//!
//! They go through the payload forwards, and take the match ahead that gains most. docs/propack.md has the rule.

use crate::encode::finder::common_len;
use crate::encode::options::Bounds;
use crate::format::old::{Fields, field_for};
use crate::format::token::{Chunk, MIN_MATCH, Sequence};
use crate::progress::Tracker;
use crate::{Error, Method};
use alloc::vec::Vec;

/// The limits of method 1's packer, which are a little short of its fields.
const WINDOW: usize = 4382;
const LONGEST_RUN: usize = 1031;

/// The payload that is linked at a time, which bounds the memory.
const STRETCH: usize = 1 << 18;

struct Packer<'a> {
    /// Neither packer looks at the last byte.
    data: &'a [u8],
    method: Method,
    fields: &'a Fields,
    window: usize,
    longest: usize,
}

impl Packer<'_> {
    /// For each position from `start` on, how far ahead the same two bytes are next, or more than any window.
    fn links(&self, start: usize) -> Vec<u32> {
        let pairs =
            self.data[start..self.data.len().min(start + STRETCH + self.window + MIN_MATCH)].windows(2);
        let (mut next, mut links) = (vec![u32::MAX / 2; 1 << 16], vec![0; pairs.len()]);
        for (at, pair) in pairs.enumerate().rev() {
            links[at] =
                core::mem::replace(&mut next[usize::from(pair[0]) << 8 | usize::from(pair[1])], at as u32)
                    - at as u32;
        }
        links
    }

    /// The bits that the packer thinks a match takes. That of method 1 goes by the distance, and favours a run.
    fn bits(&self, length: usize, distance: usize) -> Option<u32> {
        if self.method == Method::Two {
            return self.fields.match_bits(length, distance);
        }
        let offset = field_for(self.fields.offset(length), distance)?;
        Some(field_for(&self.fields.length, length)?.bits() + offset.bits() - u32::from(distance == 1))
    }

    /// The length and the distance of the match at `at`, whose link is the first of `links`.
    fn best(&self, at: usize, links: &[u32]) -> Option<(usize, usize)> {
        let (mut best, mut most_gain, mut distance, is_first) = (None, 0, 0, self.method == Method::One);
        while let Some(next) =
            links.get(distance).map(|&link| distance + link as usize).filter(|&it| it <= self.window)
        {
            distance = next;
            let own_limit = if distance > 1 {
                distance
            } else if is_first {
                LONGEST_RUN
            } else {
                usize::MAX
            };
            let length = common_len(
                self.data,
                at,
                at + distance,
                own_limit.min(self.longest).min(self.data.len() - at - distance),
            );
            let Some(gain) =
                self.bits(length, distance).map(|bits| (u8::BITS * length as u32).saturating_sub(bits))
            else {
                continue;
            };
            if gain > most_gain
                || gain == most_gain && is_first && best.is_some_and(|(_, distance)| distance > 1)
            {
                (best, most_gain) = (Some((length, distance)), gain);
            }
        }
        best
    }
}

/// The tokens in the order in which they are unpacked.
pub(crate) fn parse(
    payload: &[u8],
    method: Method,
    fields: &Fields,
    bounds: Bounds,
    tracker: &Tracker,
) -> Result<Chunk, Error> {
    let (window, longest) = match method {
        Method::One => (WINDOW.min(bounds.window), fields.longest_match().min(bounds.max_match)),
        _ => (fields.farthest(), fields.longest_match()),
    };
    let packer =
        Packer { data: &payload[..payload.len().saturating_sub(1)], method, fields, window, longest };
    let (mut sequences, mut run_start, mut last) = (Chunk::new(), 0, (0, 0));
    // Each run is unpacked just before the match that lies in front of it.
    let mut close_run = |end: usize, next: (usize, usize)| {
        if end - run_start > fields.longest_run() {
            return Err(Error::LiteralRunTooLong { position: run_start, limit: fields.longest_run() });
        }
        sequences.push(Sequence::new(end - run_start, last.0, last.1));
        (run_start, last) = (end + next.0, next);
        Ok(())
    };
    let mut at = usize::from(method == Method::Two);
    for start in (0..packer.data.len()).step_by(STRETCH) {
        let (links, end) = (packer.links(start), packer.data.len().min(start + STRETCH));
        while at < end {
            let found = packer.best(at, links.get(at - start..).unwrap_or_default());
            found.map(|found| close_run(at, found)).transpose()?;
            at += found.map_or(1, |(length, _)| length);
        }
        tracker.advance(end - start)?;
    }
    close_run(payload.len(), (0, 0))?;
    sequences.reverse();
    Ok(sequences)
}
