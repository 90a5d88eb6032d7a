//! Numbers that stand alone, as pointers in code do. Chance can explain each, so only a user can confirm one.
//!
//! Real data has far more small and round numbers than noise has. So a number counts only where the numbers
//! around it in value are rare.

use super::haystack::{Filter, Haystack, is_counter, with_constant};
use crate::game::model::{Encoding, Reference};
use std::collections::HashMap;

/// A smaller number is a count or a flag all over a game.
const LEAST: i64 = 0x100;

/// A bound on the work that a run of equal numbers can cause.
const MOST_SIGHTINGS: usize = 1 << 16;

/// A number to look for, and the reference that it would be.
#[derive(Clone, Copy)]
pub(super) struct Needle {
    pub value: i64,
    pub reference: Reference,
    /// Which of the searched leaves it belongs to, and which of its sites.
    pub owner: usize,
    pub site: usize,
    /// It is the address of what lies behind that site.
    pub is_behind: bool,
}

pub(super) struct Sighting {
    pub needle: usize,
    pub at: usize,
    pub is_in_code: bool,
}

/// How many other fields have a value near each needle's.
#[derive(Default)]
pub(super) struct Crowd(HashMap<(Encoding, i64), usize>);

/// The 256 values that are as likely as this one.
#[inline(always)]
fn class(value: i64) -> i64 {
    if value & 0xFF == 0 { value >> 16 << 1 | 1 } else { value >> 8 << 1 }
}

impl Crowd {
    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(class, count)| *self.0.entry(*class).or_default() += count);
    }

    /// How many fields would have the needle's value by chance.
    pub fn expected(&self, needle: &Needle) -> f64 {
        let others =
            needle.reference.encoding.and_then(|encoding| self.0.get(&(encoding, class(needle.value))));
        // Most numbers in a program are even.
        (others.map_or(0.0, |&count| count as f64) + 0.25) / 256.0
            * f64::from(1 << needle.value.trailing_zeros().min(2))
    }
}

pub(super) struct Needles {
    pub all: Vec<Needle>,
    by_value: HashMap<(Encoding, i64), Vec<usize>>,
    classes: Vec<(Encoding, Filter)>,
}

impl Needles {
    pub fn new(mut all: Vec<Needle>) -> Self {
        // A sector's number is small, and counts only beside its file's length.
        all.retain(|it| {
            it.value >= if it.reference.holds == crate::game::model::Holds::Sector { 16 } else { LEAST }
        });
        let mut by_value: HashMap<_, Vec<_>> = HashMap::new();
        for (index, needle) in all.iter().enumerate() {
            by_value
                .entry((needle.reference.encoding.expect("a needle is a field"), needle.value))
                .or_default()
                .push(index);
        }
        let filter = |encoding: Encoding| {
            let classes: Vec<_> =
                by_value.keys().filter(|key| key.0 == encoding).map(|key| class(key.1)).collect();
            (!classes.is_empty()).then(|| (encoding, Filter::of(classes.iter().copied(), classes.len())))
        };
        Self { classes: Encoding::ALL.into_iter().filter_map(filter).collect(), all, by_value }
    }

    pub fn look(&self, haystack: &Haystack) -> (Vec<Sighting>, Crowd) {
        let (mut sightings, mut crowd, bytes) = (Vec::new(), Crowd::default(), haystack.bytes);
        for (encoding, filter) in &self.classes {
            with_constant(
                *encoding,
                #[inline(always)]
                |encoding| {
                    for range in &haystack.ranges {
                        for (at, field) in range.clone().zip(bytes[range.clone()].windows(encoding.width())) {
                            let Some(value) =
                                encoding.read(field).filter(|&it| it >= 16 && filter.may_have(class(it)))
                            else {
                                continue;
                            };
                            match self.by_value.get(&(encoding, value)) {
                                found
                                    if (found.is_some() || value & 0xFF == 0)
                                        && is_counter(bytes, at..at + field.len(), encoding) => {}
                                Some(needles) if sightings.len() < MOST_SIGHTINGS => {
                                    let is_in_code =
                                        encoding == Encoding::U32Be && takes_address(&bytes[..at]);
                                    sightings.extend(needles.iter().map(|&needle| Sighting {
                                        needle,
                                        at,
                                        is_in_code,
                                    }));
                                }
                                _ => *crowd.0.entry((encoding, class(value))).or_default() += 1,
                            }
                        }
                    }
                },
            );
        }
        sightings.sort_by_key(|sighting| sighting.at);
        (sightings, crowd)
    }
}

/// Whether `code` ends in a 68000 instruction that takes the long word behind it as an address: `lea`, `pea`, or
/// `move.l #` to an address register or the stack.
fn takes_address(code: &[u8]) -> bool {
    let opcode = code
        .last_chunk()
        .filter(|_| code.len().is_multiple_of(2))
        .map_or(0, |opcode| u16::from_be_bytes(*opcode));
    matches!(opcode & 0xF1FF, 0x41F9 | 0x207C) || matches!(opcode, 0x4879 | 0x2F3C)
}
