//! Searches a whole game for what leads to the streams of some of its nodes.

use super::any_base::Distances;
use super::finds::{EFFORT, Find, Searched};
use super::haystack::Haystack;
use super::links::{Links, sites_of, stem_of};
use super::lone::{self, Sighted};
use super::needles::{Needle, Needles, Purpose};
use super::rows::site_at;
use crate::game::model::{Certainty, Encoding, Error, Holds, NodeId, Place, ROOT, Reference, Tree};
use crate::game::walk::{Seen, Walk};
use std::collections::{HashMap, HashSet};

/// A report searches every file only if that takes fewer bytes than this, counted once for each node with streams.
const REPORTED: usize = 96 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// For a report: in a large game, only the files that have a node's own name are searched, for tables.
    Likely,
    /// For a build: every file and payload, for tables and for lone numbers.
    Everywhere,
}

/// What one node of the game has.
struct Haul {
    stem: String,
    /// Each with the number of the links that it is for.
    finds: Vec<(usize, Find)>,
    sighted: Sighted,
}

struct Searcher<'a> {
    tree: &'a Tree,
    all: &'a [Links],
    /// The links that tables are sought for, with the distances between their streams.
    wanting: Vec<(usize, Distances)>,
    /// If not, they are sought only in files of the same name.
    is_everywhere: bool,
    needles: Needles,
    /// The effort that each byte of the game gets, for each of the links.
    effort_per_byte: f64,
}

/// Adds to each of `all` what the rest of the game has for it, and then its chains.
pub(crate) fn search(walk: Walk, all: &mut [Links], reach: Reach) -> Result<(), Error> {
    let tree = walk.tree;
    if reach == Reach::Everywhere {
        add_known_pointers(walk, all)?;
    }
    let searcher = Searcher::new(tree, all, reach);
    let nodes: Vec<_> = tree.descendants(ROOT).filter(|&id| searcher.wants(id)).collect();
    let hauls = walk.map(nodes, |seen| Ok(searcher.look(seen)))?;
    let needles = searcher.needles;
    let mut hauls: Vec<_> = hauls.into_iter().map(|(_, haul)| haul).collect();
    let of_twins = take_tables(&mut hauls, all);
    let sighted: Vec<_> = hauls.into_iter().map(|haul| haul.sighted).collect();
    lone::add_doubts(tree, &sighted, &needles, of_twins, all);
    for links in all {
        links.doubt_weak_tables();
        links.guess_chains();
    }
    Ok(())
}

impl<'a> Searcher<'a> {
    fn new(tree: &'a Tree, all: &'a [Links], reach: Reach) -> Self {
        let is_open = |links: &Links| match reach {
            Reach::Everywhere => !links.is_sealed,
            Reach::Likely => !links.is_sealed && !links.is_cartridge() && links.indexes.is_empty(),
        };
        let mut wanting = Vec::new();
        let mut needles = Vec::new();
        for (owner, links) in all.iter().enumerate().filter(|(_, links)| is_open(links)) {
            if links.sites.len() > 1 || links.is_bullfrog {
                wanting.push((owner, Distances::of(&links.sites)));
                needles.extend(links.table_needles(owner));
            }
            if reach == Reach::Everywhere {
                needles.extend(links.lone_needles(owner));
            }
        }
        let total = tree
            .descendants(ROOT)
            .filter(|&id| is_searched(tree, id))
            .map(|id| tree[id].len)
            .fold(1, usize::saturating_add);
        let efforts = if reach == Reach::Everywhere { 16.0 } else { 0.125 };
        Self {
            tree,
            all,
            is_everywhere: reach == Reach::Everywhere || total.saturating_mul(wanting.len()) <= REPORTED,
            effort_per_byte: efforts * EFFORT as f64 / total as f64 / wanting.len().max(1) as f64,
            wanting,
            needles: Needles::new(needles),
        }
    }

    fn wants(&self, id: NodeId) -> bool {
        let has_namesake = || {
            let stem = stem_of(self.tree, id);
            self.wanting.iter().any(|(owner, _)| self.all[*owner].stem == stem && self.all[*owner].node != id)
        };
        let has_work = !self.wanting.is_empty() || !self.needles.all.is_empty();
        has_work && is_searched(self.tree, id) && (self.is_everywhere || has_namesake())
    }

    fn look(&self, seen: Seen) -> Haul {
        let sites = sites_of(self.tree, &self.tree[seen.id].children);
        let haystack = Haystack::new(seen.bytes, &sites);
        let (sightings, crowd) = self.needles.look(&haystack);
        let mut by_owner: HashMap<usize, Vec<(&Needle, usize)>> = HashMap::new();
        for sighting in &sightings {
            let needle = &self.needles.all[sighting.needle];
            if matches!(needle.purpose, Purpose::Table | Purpose::Array) {
                by_owner.entry(needle.owner).or_default().push((needle, sighting.at));
            }
        }
        let stem = stem_of(self.tree, seen.id);
        let searched = Searched { tree: self.tree, node: seen.id, haystack: &haystack };
        let mut finds = Vec::new();
        for (owner, distances) in &self.wanting {
            let links = &self.all[*owner];
            if links.node == seen.id || !self.is_everywhere && links.stem != stem {
                continue;
            }
            let share = (self.effort_per_byte * haystack.len() as f64) as usize;
            let effort = if self.is_everywhere { share.min(EFFORT) } else { EFFORT };
            let sighted = by_owner.remove(owner).unwrap_or_default();
            finds.extend(
                searched.finds(links, distances, &sighted, effort).into_iter().map(|find| (*owner, find)),
            );
        }
        let numbers = lone::marked(&haystack, &self.needles, &sightings, self.all, seen.id);
        let positions = sites.iter().map(|site| site.position).collect();
        Haul { stem, finds, sighted: Sighted::new(seen.id, positions, numbers, crowd) }
    }
}

/// Whether a node has plain bytes of its own.
fn is_searched(tree: &Tree, id: NodeId) -> bool {
    !tree[id].is_part() && (tree[id].container.is_none() || tree[id].has_streams())
}

/// Adds the addresses that a medium lists, as a program does its relocations.
fn add_known_pointers(walk: Walk, all: &mut [Links]) -> Result<(), Error> {
    let tree = walk.tree;
    for links in all {
        let Some(piece) = tree[links.node].piece() else { continue };
        let medium = tree[links.node].parent;
        let places: Vec<_> =
            piece.part.pointers.iter().filter_map(|&at| tree.inner(Place { node: medium, at })).collect();
        let pieces = walk.fetch(places.iter().map(|place| place.node))?;
        for place in places {
            let number =
                pieces.get(&place.node).and_then(|bytes| Encoding::U32Be.read(bytes.get(place.at..)?));
            let Some(site) = number.and_then(|number| site_at(&links.sites, number)) else { continue };
            let way = Reference::field(Holds::Address, Encoding::U32Be, 0);
            links.references[site].retain(|guess| guess.place != place);
            links.add(site, Reference { place, certainty: Certainty::Known, ..way });
        }
    }
    Ok(())
}

/// Gives each of `all` the tables that were found for it. It returns the fields that belong to a twin: another file
/// whose streams lie at the same places.
fn take_tables(hauls: &mut [Haul], all: &mut [Links]) -> HashSet<Place> {
    let finds: Vec<_> = hauls.iter_mut().map(|haul| std::mem::take(&mut haul.finds)).collect();
    let mut of_twins = HashSet::new();
    for (haul, finds) in hauls.iter().zip(finds) {
        for (owner, mut find) in finds {
            let links = &mut all[owner];
            let is_twin = |other: &&Haul| {
                let has =
                    |site: usize| other.sighted.positions.binary_search(&links.sites[site].position).is_ok();
                other.sighted.node != links.node && find.fields.iter().all(|(site, _)| has(*site))
            };
            let twins: Vec<_> = hauls.iter().filter(is_twin).collect();
            let lies_in_twin = twins.iter().any(|twin| twin.sighted.node == haul.sighted.node);
            if !lies_in_twin && (twins.is_empty() || haul.stem == links.stem) {
                links.take(find);
            } else if twins.iter().any(|twin| twin.stem == haul.stem) {
                let fields = find
                    .fields
                    .iter()
                    .map(|(_, field)| field)
                    .chain(find.pointers.iter().map(|own| &own.field));
                of_twins.extend(fields.flat_map(|field| field.places()));
            } else {
                // It may serve both, so it can neither change nor stay.
                find.fields.drain(..).for_each(|(site, field)| links.add(site, field.doubted()));
            }
        }
    }
    of_twins
}
