//! Searches a whole game for what leads to the streams of some of its leaves.

use super::haystack::Haystack;
use super::links::{EFFORT, Find, Links, file_of, stem};
use super::lone::{Crowd, Needle, Needles, Sighting};
use super::targets::Targets;
use crate::game::model::{Error, Holds, NodeId, Place, ROOT, Reference, Tree, lock};
use crate::game::read::walk::{Run, Visitor, Walk};
use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

/// A report searches every file only if that takes fewer bytes than this, counted once for each leaf.
const REPORTED: usize = 96 << 20;

/// A lone number counts if chance would give fewer like it: for an address in its own file, for one elsewhere, and
/// for a length.
const OWN_CHANCE: f64 = 0.5;
const ADDRESS_CHANCE: f64 = 0.05;
const LENGTH_CHANCE: f64 = 0.02;

/// Two numbers of whole files this close are a row or a list.
const NEAR: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// For a report: in a large game, only the files that have a leaf's own name are searched, for tables.
    Likely,
    /// For a build: every file and payload, for tables and for lone numbers.
    Everywhere,
}

/// What one leaf of the game has.
struct Searched {
    key: (NodeId, usize),
    stem: String,
    /// Where its own streams lie.
    positions: Vec<usize>,
    /// For which of the links, and what.
    finds: Vec<(usize, Find)>,
    sightings: Vec<Sighting>,
    crowd: Crowd,
}

struct Searcher<'a> {
    tree: &'a Tree,
    all: &'a [Links],
    targets: Vec<Targets<'a>>,
    /// The links to find tables for everywhere, and those to find them for in files of their own name.
    everywhere: Vec<usize>,
    by_stem: HashMap<String, Vec<usize>>,
    needles: Needles,
    /// The bytes of the game and its payloads.
    total: usize,
    /// How many times [`EFFORT`] the whole game gets.
    efforts: f64,
    searched: Mutex<Vec<Searched>>,
}

impl Visitor for Searcher<'_> {
    fn wants_leaves(&self) -> bool {
        true
    }

    fn leaf(&self, run: &Run) {
        let (key, stem, haystack) = (
            (run.node, run.index),
            stem(&file_of(self.tree, run)),
            std::cell::LazyCell::new(|| Haystack::of(run)),
        );
        let namesakes = self.by_stem.get(&stem).into_iter().flatten().map(|&owner| (owner, EFFORT));
        let share = || {
            (self.efforts * EFFORT as f64 * haystack.len() as f64
                / (self.total * self.everywhere.len()) as f64) as usize
        };
        let others = self.everywhere.iter().map(|&owner| (owner, share().min(EFFORT)));
        let wanted =
            namesakes.chain(others).filter(|&(owner, _)| key != (self.all[owner].node, self.all[owner].leaf));
        let look = |(owner, effort): (usize, usize)| {
            self.all[owner]
                .look_in(self.tree, run, &haystack, &self.targets[owner], effort)
                .into_iter()
                .map(move |find| (owner, find))
        };
        let finds = wanted.flat_map(look).collect();
        let (mut sightings, crowd) =
            if self.needles.all.is_empty() { Default::default() } else { self.needles.look(&haystack) };
        sightings.iter_mut().for_each(|sighting| sighting.at = run.outer(sighting.at));
        let positions = run.sites.iter().map(|site| site.position).collect();
        lock(&self.searched).push(Searched { key, stem, positions, finds, sightings, crowd });
    }
}

/// Adds to each of `all` what the rest of the game has for it, and then its chains.
pub(crate) fn search(walk: &Walk, all: &mut [Links], reach: Reach) -> Result<(), Error> {
    let tree = walk.tree;
    let is_open = |links: &Links| {
        !links.is_known && (reach == Reach::Everywhere || !links.is_rom && links.indexes.is_empty())
    };
    let wanting: Vec<_> = (0..all.len())
        .filter(|&it| is_open(&all[it]) && (all[it].sites.len() > 1 || all[it].is_bullfrog))
        .collect();
    let total = tree.descendants(ROOT).map(|id| tree[id].len).fold(1, usize::saturating_add);
    let (everywhere, beside): (Vec<usize>, Vec<usize>) = wanting
        .iter()
        .partition(|_| reach == Reach::Everywhere || total.saturating_mul(wanting.len()) <= REPORTED);
    let mut by_stem: HashMap<_, Vec<usize>> = HashMap::new();
    beside.into_iter().for_each(|owner| by_stem.entry(stem(&all[owner].file)).or_default().push(owner));
    let owners = all.iter().enumerate().filter(|(_, links)| reach == Reach::Everywhere && is_open(links));
    let needles = Needles::new(owners.flat_map(|(owner, links)| links.needles(owner)).collect());

    let efforts = if reach == Reach::Everywhere { 16.0 } else { 0.125 };
    let targets = all.iter().map(|links| Targets::new(&links.sites)).collect();
    let searcher = Searcher {
        tree,
        all,
        targets,
        everywhere,
        by_stem,
        needles,
        total,
        efforts,
        searched: Mutex::default(),
    };
    if !wanting.is_empty() || !searcher.needles.all.is_empty() {
        walk.run(&searcher)?;
    }
    let (mut searched, needles) = (std::mem::take(&mut *lock(&searcher.searched)), searcher.needles);
    searched.sort_by_key(|it| it.key);
    let claimed = take_tables(&mut searched, all);
    take_doubts(tree, &searched, &needles, claimed, all);
    all.iter_mut().for_each(Links::guess_chains);
    Ok(())
}

/// Returns the fields that belong to a twin: another file whose streams lie at the same places.
fn take_tables(searched: &mut [Searched], all: &mut [Links]) -> HashSet<Place> {
    let finds: Vec<_> = searched.iter_mut().map(|it| std::mem::take(&mut it.finds)).collect();
    let mut by_position: HashMap<_, Vec<&Searched>> = HashMap::new();
    searched
        .iter()
        .for_each(|it| it.positions.iter().for_each(|&at| by_position.entry(at).or_default().push(it)));
    let mut foreign = HashSet::new();
    for (leaf, (owner, find)) in
        searched.iter().zip(finds).flat_map(|(leaf, finds)| finds.into_iter().map(move |it| (leaf, it)))
    {
        let links = &mut all[owner];
        let positions = || find.fields.iter().map(|(site, _)| links.sites[*site].position);
        let is_twin = |it: &&&Searched| {
            it.key != (links.node, links.leaf)
                && positions().all(|at| it.positions.binary_search(&at).is_ok())
        };
        let twins: Vec<_> = positions()
            .max()
            .and_then(|at| by_position.get(&at))
            .into_iter()
            .flatten()
            .filter(is_twin)
            .collect();
        if twins.iter().all(|twin| twin.key != leaf.key)
            && (twins.is_empty() || leaf.stem == stem(&links.file))
        {
            links.take(find);
        } else if twins.iter().any(|twin| twin.stem == leaf.stem) {
            foreign.extend(find.fields.iter().chain(&find.pointers).flat_map(|(_, field)| field.places()));
        } else {
            // It may serve both, so it can neither change nor stay.
            links.add(
                find.fields.into_iter().map(|(site, field)| (site, Reference { is_doubt: true, ..field })),
            );
        }
    }
    foreign
}

fn take_doubts(
    tree: &Tree,
    searched: &[Searched],
    needles: &Needles,
    mut claimed: HashSet<Place>,
    all: &mut [Links],
) {
    claimed.extend(all.iter().flat_map(|links| &links.claimed));
    for links in all.iter_mut() {
        links.pointers.retain(|(_, it)| !it.is_doubt || !it.places().any(|place| claimed.contains(&place)));
    }
    claimed.extend(all.iter().flat_map(|links| &links.pointers).flat_map(|(_, it)| it.places()));
    let is_payload = |leaf: &Searched| usize::from(tree[leaf.key.0].stream().is_some());
    let mut crowds = [Crowd::default(), Crowd::default()];
    searched.iter().for_each(|leaf| crowds[is_payload(leaf)].add(&leaf.crowd));
    let whole_files = all.iter().filter(|links| links.is_whole).count().max(1) as f64;
    for leaf in searched {
        let field = |it: &Sighting| Reference {
            place: Place { node: leaf.key.0, at: it.at },
            ..needles.all[it.needle].reference
        };
        let sightings: Vec<_> = leaf
            .sightings
            .iter()
            .filter(|it| !field(it).places().any(|place| claimed.contains(&place)))
            .collect();
        for (nth, sighting) in sightings.iter().enumerate() {
            let needle @ &Needle { owner, site, is_behind, reference, .. } = &needles.all[sighting.needle];
            let links = &all[owner];
            let (is_own, expected) =
                (leaf.key == (links.node, links.leaf), crowds[is_payload(leaf)].expected(needle));
            let near = || {
                let near = sightings[nth.saturating_sub(4)..sightings.len().min(nth + 5)]
                    .iter()
                    .filter(|it| (4..=NEAR).contains(&it.at.abs_diff(sighting.at)));
                near.map(|it| &needles.all[it.needle])
                    .filter(|it| it.value != needle.value && it.reference.encoding == reference.encoding)
            };
            let is_rare =
                |it: &Needle| all[it.owner].is_whole && crowds[is_payload(leaf)].expected(it) < OWN_CHANCE;
            let counts = match reference.holds {
                Holds::Address if is_own => {
                    sighting.is_in_code
                        || leaf.crowd.expected(needle)
                            < if reference.width() == 4 { OWN_CHANCE } else { ADDRESS_CHANCE }
                }
                // Another copy of the file has the same numbers, for its own streams.
                _ if !is_own
                    && leaf.positions.len() > 1
                    && leaf.positions.binary_search(&links.sites[site].position).is_ok() =>
                {
                    false
                }
                // Members of an indexed file seldom point at each other, and each has a chance to seem to.
                Holds::Address
                    if tree[leaf.key.0].parent == links.node
                        && !links.is_rom
                        && links.has(site, Holds::Address) =>
                {
                    sighting.is_in_code || expected * (links.sites.len() as f64) < ADDRESS_CHANCE
                }
                Holds::Address => expected < ADDRESS_CHANCE,
                Holds::Sector => {
                    expected < LENGTH_CHANCE
                        || near().any(|it| it.owner == owner && it.reference.holds != Holds::Sector)
                }
                _ if links.is_whole => {
                    expected * whole_files < LENGTH_CHANCE || is_rare(needle) && near().any(is_rare)
                }
                _ => (if is_own { leaf.crowd.expected(needle) } else { expected }) < LENGTH_CHANCE,
            };
            let links = &mut all[owner];
            match is_behind {
                _ if !counts || links.references[site].iter().any(|it| it.place == field(sighting).place) => {
                }
                true => links.pointers.push((links.sites[site].end(), field(sighting))),
                false => links.add([(site, field(sighting))]),
            }
        }
    }
}

impl Links {
    /// Adds the lone addresses in the leaf itself, for a manifest to suggest.
    pub fn suggest(&mut self, tree: &Tree, run: &Run) {
        let addresses =
            self.needles(0).into_iter().filter(|it| it.reference.holds == Holds::Address && !it.is_behind);
        let needles = Needles::new(addresses.filter(|_| !self.is_known).collect());
        if !needles.all.is_empty() {
            let (mut sightings, crowd) = needles.look(&Haystack::of(run));
            sightings.iter_mut().for_each(|sighting| sighting.at = run.outer(sighting.at));
            let own = Searched {
                key: (self.node, self.leaf),
                stem: String::new(),
                positions: Vec::new(),
                finds: Vec::new(),
                sightings,
                crowd,
            };
            take_doubts(tree, &[own], &needles, HashSet::new(), std::slice::from_mut(self));
        }
    }
}
