//! The longest match in each distance class, by trying every distance.
//!
//! The tree finds a farther match only if it is longer. But a farther class can have the shorter code, as
//! the one that holds a picture's width does, and then its shorter matches are the cheaper ones.

use super::Found;
use super::common_len;
use crate::encode::options::Bounds;
use crate::format::method1::{base, class_of};
use alloc::vec::Vec;

/// Goes through the positions from the last to the first.
pub(super) struct Sweep<'a> {
    data: &'a [u8],
    max_match: usize,
    /// The match length at each distance, up to 255, farthest first as in `data`.
    lengths: Vec<u8>,
    /// Each class's best match at the position after this one.
    best: Vec<Found>,
}

impl<'a> Sweep<'a> {
    /// The first step goes to the position before `end`.
    pub fn new(data: &'a [u8], end: usize, bounds: Bounds) -> Self {
        let reach = end.clamp(1, bounds.window);
        let limit = (data.len() - end).min(u8::MAX.into());
        let length =
            |distance| end.checked_sub(distance).map_or(0, |from| common_len(data, from, end, limit));
        Self {
            data,
            max_match: bounds.max_match,
            lengths: (1..=reach).rev().map(|distance| length(distance) as u8).collect(),
            best: vec![Found::default(); class_of(reach as u32 - 1) + 1],
        }
    }

    /// Steps back to `at`, and returns each class's longest match there. Some are under two bytes.
    #[inline(always)]
    pub fn step(&mut self, at: usize) -> &[Found] {
        let (data, byte) = (self.data, self.data[at]);
        let reach = at.min(self.lengths.len());
        let first = self.lengths.len() - reach;
        let lengths = &mut self.lengths[first..];
        for (length, &earlier) in lengths.iter_mut().zip(&data[at - reach..at]) {
            *length = if earlier == byte { length.saturating_add(1) } else { 0 };
        }
        for (class, best) in self.best.iter_mut().enumerate() {
            if (1..=reach).contains(&best.distance) && data[at - best.distance] == byte {
                best.length = self.max_match.min(best.length + 1);
                continue;
            }
            let (nearest, farthest) = (base(class) as usize + 1, reach.min(1 << class));
            let in_class = &lengths[reach - farthest..(reach + 1).saturating_sub(nearest)];
            let longest = in_class.iter().fold(0, |longest, &length| longest.max(length));
            *best = memchr::memrchr(longest, in_class).map_or(Found::default(), |index| Found {
                length: self.max_match.min(longest.into()),
                distance: farthest - index,
            });
        }
        &self.best
    }
}
