//! The streams of one leaf, as the numbers that a table of them would show.

use super::haystack::Filter;
use crate::game::model::Site;
use std::sync::OnceLock;

/// The most sites whose distances from each other are all known. Beyond it, only neighbours' are.
const ALL_PAIRS_UP_TO: usize = 600;

/// Streams in equal slots all have the same distances, and a few starts find the table.
const MOST_STARTS: usize = 8;

/// Each payload of a game is searched for the same streams, so this is worked out once for them all.
pub(super) struct Targets<'a> {
    pub sites: &'a [Site],
    positions: OnceLock<Filter>,
    distances: OnceLock<Distances>,
}

/// How far the streams lie from each other.
pub(super) struct Distances {
    pub filter: Filter,
    /// The low half of each distance and the site that it counts from, in order.
    starts: Vec<(u32, u32)>,
}

impl<'a> Targets<'a> {
    pub fn new(sites: &'a [Site]) -> Self {
        Self { sites, positions: OnceLock::new(), distances: OnceLock::new() }
    }

    pub fn positions(&self) -> &Filter {
        let sites = self.sites;
        self.positions.get_or_init(|| Filter::of(sites.iter().map(|site| site.position as i64), sites.len()))
    }

    pub fn distances(&self) -> &Distances {
        self.distances.get_or_init(|| {
            let sites = self.sites;
            let reach = if sites.len() <= ALL_PAIRS_UP_TO { sites.len() } else { 3 };
            let from = |from: usize| {
                let others = from.saturating_sub(reach)..sites.len().min(from + reach);
                let distance = move |to: usize| sites[to].position.wrapping_sub(sites[from].position) as u32;
                others.filter(move |&to| to != from).map(move |to| (distance(to), from as u32))
            };
            let mut starts: Vec<_> = (0..sites.len()).flat_map(from).collect();
            starts.sort_unstable();
            // These are many, and three must match at once, so a small filter will do.
            Distances { filter: Filter::of(starts.iter().map(|it| it.0.into()), starts.len() / 8), starts }
        })
    }
}

impl Distances {
    /// Some of the sites that have another at this distance.
    pub fn starts(&self, distance: i64) -> impl Iterator<Item = usize> {
        let rest = &self.starts[self.starts.partition_point(|it| it.0 < distance as u32)..];
        rest.iter().take(MOST_STARTS).take_while(move |it| it.0 == distance as u32).map(|it| it.1 as usize)
    }
}
