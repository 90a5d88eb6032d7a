//! The library, through its public API.

#[path = "../common/mod.rs"]
mod common;

mod analysis;
#[cfg(feature = "game")]
mod assets;
#[cfg(feature = "game")]
mod builds;
mod by_hand;
mod corpus;
mod errors;
#[cfg(feature = "game")]
mod grammar;
mod judges;
mod load_time;
mod mutation;
mod propack;
mod real_games;
mod round_trip;

use rnc::{Level, Method, PackOptions};

const LEVELS: [Level; 4] = [Level::Fast, Level::Normal, Level::Max, Level::ProPack];
const METHODS: [Method; 2] = [Method::One, Method::Two];

/// Every level in both methods.
fn every_setting() -> impl Iterator<Item = PackOptions> {
    METHODS.into_iter().flat_map(|method| LEVELS.map(|level| PackOptions::new().method(method).level(level)))
}

/// Runs a property on `cases` inputs, always the same ones.
fn check(cases: u64, property: impl quickcheck::Testable) {
    let generator = quickcheck::Gen::from_size_and_seed(100, 1991);
    quickcheck::QuickCheck::new().rng(generator).tests(cases).quickcheck(property);
}
