//! The longest match in each distance class, by trying every distance.
//!
//! The tree finds a farther match only if it is longer. But a farther class can have the shorter code, as
//! the one that holds a picture's width does, and then its shorter matches are the cheaper ones.

use super::matches::Match;
use crate::encode::options::Bounds;
use crate::format::limits::CLASSES;
use crate::format::method1::{base, class_of};
use crate::format::token::MIN_MATCH;
use alloc::vec::Vec;

/// The distances that are compared together. Their lengths fit in a processor's vector registers.
const BAND: usize = 256;

/// The classes that share the first band. Each later one has whole bands.
const NEAR_CLASSES: usize = class_of(BAND as u32 - 1) + 1;

/// Most bands have no match of this length, so these few bytes settle them.
const GLANCE: usize = 4;

/// The match length at each distance of a band, up to [`LONGEST`], farthest first as in the data.
type Lengths = [u8; BAND];
const LONGEST: usize = u8::MAX as usize;

/// It falls behind for as long as it cannot hold its class's best match.
#[derive(Clone)]
struct Band {
    lengths: Lengths,
    /// The position that `lengths` are for.
    at: usize,
    /// No match of the band, from there or before, goes on beyond this position.
    end: usize,
}

/// Goes through the positions from the last to the first.
pub(super) struct Sweep {
    /// The data behind a band of padding, so that the farthest band in reach is whole.
    padded: Vec<u8>,
    bounds: Bounds,
    bands: Vec<Band>,
    /// Each class's best match at the position after this one.
    best: [Match; CLASSES],
}

impl Sweep {
    pub fn new(data: &[u8], bounds: Bounds) -> Self {
        let band = Band { lengths: [0; BAND], at: data.len(), end: data.len() };
        Self {
            padded: [&[0; BAND], data].concat(),
            bounds,
            bands: vec![band; data.len().clamp(1, bounds.window).div_ceil(BAND)],
            best: [Match::NONE; CLASSES],
        }
    }

    /// Steps back to `at`, and returns each class's longest match there. `nearest` is what the tree found.
    #[inline(always)]
    pub fn step(&mut self, at: usize, nearest: &[Match]) -> [Match; CLASSES] {
        let reach = at.min(self.bounds.window);
        let mut by_class = [Match::NONE; CLASSES];
        for &found in nearest {
            by_class[found.class()] = found.max(by_class[found.class()]);
        }
        // The tree would have found a match that is longer than all the nearer ones.
        let mut ceiling = 0;
        for (class, found) in by_class.iter_mut().enumerate().take_while(|it| (base(it.0) as usize) < reach) {
            let (before, data) = (self.best[class], &self.padded[BAND..]);
            let (length, distance) = (before.length(), before.distance());
            ceiling = ceiling.max(found.length());
            if length > 0 && distance <= reach && data[at - distance] == data[at] {
                *found = Match::new(self.bounds.max_match.min(length + 1), distance).max(*found);
            } else if ceiling > 0 && *found == Match::NONE {
                *found = self.search(class, at, reach, ceiling.min(length.max(1) + 1));
            }
        }
        self.best = by_class;
        by_class
    }

    /// The longest match of a class, or the first that is as long as `enough`.
    #[inline(always)]
    fn search(&mut self, class: usize, at: usize, reach: usize, enough: usize) -> Match {
        if class < NEAR_CLASSES {
            if self.bands[0].at != at {
                self.catch_up(0, at, reach);
            }
            return self.longest(
                &self.bands[0].lengths[BAND - (1 << class)..BAND - base(class) as usize],
                1 << class,
            );
        }
        let (mut chosen, mut most) = (None, MIN_MATCH - 1);
        for band in base(class) as usize / BAND..reach.min(1 << class).div_ceil(BAND) {
            if self.bands[band].end > at + most {
                let length = self.catch_up(band, at, reach);
                (chosen, most) = if length > most { (Some(band), length) } else { (chosen, most) };
                if most >= enough.min(LONGEST) {
                    break;
                }
            }
        }
        let Some(band) = chosen else { return Match::NONE };
        self.longest(&self.bands[band].lengths, BAND * (band + 1))
    }

    /// Brings a band's lengths to `at`, and returns the greatest.
    #[inline(always)]
    fn catch_up(&mut self, index: usize, at: usize, reach: usize) -> usize {
        let band = &mut self.bands[index];
        let earlier = &self.padded[at - BAND * index..];
        let missed = &self.padded[BAND + at..][..LONGEST.min(band.at - at)];
        band.lengths = if missed.len() > GLANCE
            && let glance = prepend([0; BAND], earlier, &missed[..GLANCE])
            && greatest(&glance) < GLANCE
        {
            glance
        } else {
            prepend(band.lengths, earlier, missed)
        };
        if let Some(out_of_reach @ 1..) = (BAND * (index + 1)).checked_sub(reach) {
            band.lengths[..out_of_reach].fill(0);
        }
        let length = greatest(&band.lengths);
        (band.at, band.end) = (at, at + length);
        length
    }

    /// The nearest of the longest matches. The first of `lengths` is at the distance `farthest`.
    #[inline(always)]
    fn longest(&self, lengths: &[u8], farthest: usize) -> Match {
        let keys = lengths.iter().enumerate().map(|(index, &length)| u16::from(length) << 8 | index as u16);
        let [length, index] = keys.fold(0, u16::max).to_be_bytes().map(usize::from);
        if length < MIN_MATCH {
            Match::NONE
        } else {
            Match::new(length.min(self.bounds.max_match), farthest - index)
        }
    }
}

/// The lengths at the start of `bytes`, from those at their end. `earlier` starts at the band's farthest distance.
#[inline(always)]
fn prepend(mut lengths: Lengths, earlier: &[u8], bytes: &[u8]) -> Lengths {
    for (step, &byte) in bytes.iter().enumerate().rev() {
        for (length, &other) in lengths.iter_mut().zip(&earlier[step..][..BAND]) {
            *length = if other == byte { length.saturating_add(1) } else { 0 };
        }
    }
    lengths
}

#[inline(always)]
fn greatest(lengths: &Lengths) -> usize {
    lengths.iter().copied().fold(0, u8::max).into()
}
