//! Looks for many numbers at once, in one pass over the bytes for each encoding.

use super::haystack::{Filter, Haystack};
use crate::game::model::{Encoding, Holds, Reference, Site};
use std::collections::BTreeMap;

/// A number that stands in more places than this is a constant of the game's.
const MOST_SIGHTINGS: u32 = 4096;

/// A smaller number is a count or a flag all over a game.
const LEAST: i64 = 16;

/// Why a number is sought.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// It may be a row of a table of addresses.
    Table,
    /// It may be the last row of an array.
    Array,
    /// It may stand alone.
    Lone,
    /// The same, for the address of what lies behind the stream.
    LoneBehind,
    /// The same, for a number that counts from another place than those which are known.
    Nearby,
}

/// A number to look for, and the reference that it would be.
#[derive(Clone, Copy)]
pub(super) struct Needle {
    pub value: i64,
    pub way: Reference,
    pub purpose: Purpose,
    /// Which of the searched nodes it belongs to, and which of its streams.
    pub owner: usize,
    pub site: usize,
}

impl Needle {
    /// A distance is sought as the position that it leads to.
    pub fn new(way: Reference, purpose: Purpose, (owner, site): (usize, usize), of: &Site) -> Option<Self> {
        let value = way.at(0).value(of)?;
        let is_held = way.holds == Holds::Distance || way.encoding?.values().contains(&value);
        let least = if purpose == Purpose::Table { 1 } else { LEAST };
        (is_held && value >= least).then_some(Self { value, way, purpose, owner, site })
    }
}

pub(super) struct Sighting {
    pub needle: usize,
    pub at: usize,
}

/// The 256 values that are as likely as this one. Real data has far more small and round numbers than noise has.
#[inline(always)]
fn class(value: i64) -> i64 {
    if value & 0xFF == 0 { value >> 16 << 1 | 1 } else { value >> 8 << 1 }
}

/// For each class of numbers that has a needle, how many other fields are in it.
#[derive(Default, Clone)]
pub(super) struct Crowd(Vec<u32>);

impl Crowd {
    pub fn add(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(sum, more)| *sum += more);
    }
}

/// The needles that one pass finds.
struct Pass {
    encoding: Encoding,
    is_relative: bool,
    /// Each value and its needle, in order.
    values: Vec<(i64, usize)>,
    exact: Filter,
    /// The classes whose crowds are counted, in order, and where a [`Crowd`] has the first.
    classes: Vec<i64>,
    crowded: Filter,
    first_class: usize,
}

pub(super) struct Needles {
    pub all: Vec<Needle>,
    passes: Vec<Pass>,
}

impl Needles {
    pub fn new(all: Vec<Needle>) -> Self {
        let mut by_pass: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (number, needle) in all.iter().enumerate() {
            let encoding = needle.way.encoding.expect("a needle is a field");
            by_pass
                .entry((encoding, needle.way.holds == Holds::Distance))
                .or_default()
                .push((needle.value, number));
        }
        let mut passes = Vec::new();
        let mut first_class = 0;
        for ((encoding, is_relative), mut values) in by_pass {
            values.sort_unstable();
            let is_weighed = |needle: &Needle| {
                !matches!(needle.purpose, Purpose::Table | Purpose::Array)
                    && needle.way.holds != Holds::AddressInBank
            };
            let weighed = values.iter().filter(|(_, number)| is_weighed(&all[*number]));
            let mut classes: Vec<_> = weighed.map(|(value, _)| class(*value)).collect();
            classes.sort_unstable();
            classes.dedup();
            let exact = Filter::of(values.iter().map(|(value, _)| *value));
            let crowded = Filter::of(classes.iter().copied());
            let count = classes.len();
            passes.push(Pass { encoding, is_relative, values, exact, classes, crowded, first_class });
            first_class += count;
        }
        Self { all, passes }
    }

    /// Where the needles stand, in order, and how crowded their classes are.
    pub fn look(&self, haystack: &Haystack) -> (Vec<Sighting>, Crowd) {
        let mut sightings = Vec::new();
        let mut crowd = Crowd::default();
        let mut times_seen = std::collections::HashMap::<usize, u32>::new();
        for pass in &self.passes {
            let has_classes = !pass.classes.is_empty();
            // A short distance is a count that happens to stand near a stream.
            let least = if pass.is_relative { 0x100 } else { 1 };
            let mut weigh = |at: usize, value: i64| {
                let first = pass.values.partition_point(|(other, _)| *other < value);
                let equal = pass.values[first..].iter().take_while(|(other, _)| *other == value).count();
                if equal > 0 {
                    let times = times_seen.entry(pass.values[first].1).or_default();
                    *times += 1;
                    if *times <= MOST_SIGHTINGS {
                        let needles = &pass.values[first..first + equal];
                        sightings.extend(needles.iter().map(|&(_, needle)| Sighting { needle, at }));
                    }
                } else if let Ok(nth) = pass.classes.binary_search(&class(value))
                    && !(value & 0xFF == 0 && haystack.is_counter(at, pass.encoding))
                {
                    crowd.0.resize(crowd.0.len().max(pass.first_class + nth + 1), 0);
                    crowd.0[pass.first_class + nth] += 1;
                }
            };
            haystack.read_all(pass.encoding, |at, number| {
                let value = if pass.is_relative { number + at as i64 } else { number };
                let is_counted = has_classes && pass.crowded.may_have(class(value));
                let is_of_use = is_counted || pass.exact.may_have(value);
                if is_of_use && number >= least {
                    weigh(at, value);
                }
            });
        }
        sightings.sort_by_key(|sighting| sighting.at);
        (sightings, crowd)
    }

    /// How many fields would have a needle's value by chance.
    pub fn expected(&self, needle: &Needle, crowd: &Crowd) -> f64 {
        let is_relative = needle.way.holds == Holds::Distance;
        let pass = self
            .passes
            .iter()
            .find(|pass| Some(pass.encoding) == needle.way.encoding && pass.is_relative == is_relative);
        let slot = pass
            .and_then(|pass| Some(pass.first_class + pass.classes.binary_search(&class(needle.value)).ok()?));
        let others = slot.and_then(|slot| crowd.0.get(slot)).copied().unwrap_or(0);
        // Most numbers in a program are even.
        (f64::from(others) + 0.25) / 256.0 * f64::from(1 << needle.value.trailing_zeros().min(2))
    }
}
