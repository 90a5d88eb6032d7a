//! Searches a whole game for what leads to the streams of some of its nodes.

use super::any_base::Distances;
use super::bases;
use super::file_lengths::FileLengths;
use super::finds::{EFFORT, Find, Searched};
use super::haystack::Haystack;
use super::links::{Links, sites_of, stem_of};
use super::lone::{self, Sighted};
use super::needles::{Needle, Needles};
use super::operands::{self, Hit, Targets};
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

/// The fields that hold the lengths of plain files, each with its file.
pub(crate) type OfPlainFiles = Vec<(NodeId, Reference)>;

/// Adds to each of `all` what the rest of the game has for it, and then its chains. `plain` are the files with no
/// stream whose lengths change.
pub(crate) fn search(
    walk: Walk,
    all: &mut [Links],
    plain: &[NodeId],
    reach: Reach,
) -> Result<OfPlainFiles, Error> {
    let tree = walk.tree;
    let nodes: Vec<_> = tree.descendants(ROOT).filter(|&id| is_searched(tree, id)).collect();
    let game_len = nodes.iter().map(|&id| tree[id].len).fold(1, usize::saturating_add);
    if reach == Reach::Everywhere {
        add_known_pointers(walk, all)?;
    }
    let searcher = TableSearcher::new(tree, all, reach, game_len);
    let hauls =
        walk.map(nodes.iter().copied().filter(|&id| searcher.wants(id)), |seen| Ok(searcher.look(seen)))?;
    let of_twins = take_tables(hauls.into_iter().map(|(_, haul)| haul).collect(), all);
    let mut of_plain_files = OfPlainFiles::new();
    if reach == Reach::Everywhere {
        of_plain_files = search_apart(walk, nodes, all, plain, of_twins, game_len)?;
    }
    for links in all {
        links.doubt_weak_tables();
        links.guess_chains();
    }
    Ok(of_plain_files)
}

/// Seeks every way that is known by now in the whole game, wherever no table has it.
fn search_apart(
    walk: Walk,
    mut nodes: Vec<NodeId>,
    all: &mut [Links],
    plain: &[NodeId],
    of_twins: HashSet<Place>,
    game_len: usize,
) -> Result<OfPlainFiles, Error> {
    let tree = walk.tree;
    let open = || all.iter().enumerate().filter(|(_, links)| !links.is_sealed);
    let needles = Needles::new(open().flat_map(|(owner, links)| links.lone_needles(owner)).collect());
    let targets = Targets::new(all, game_len);
    let changing = open().filter(|(_, links)| !links.is_cartridge()).map(|(_, links)| links.node);
    let lengths = FileLengths::new(tree, &changing.chain(plain.iter().copied()).collect(), game_len);
    if needles.all.is_empty() && targets.is_empty() && lengths.is_empty() {
        nodes.clear();
    }
    let found = walk.map(nodes, |Seen { id, bytes, .. }| {
        let sites = sites_of(tree, &tree[id].children);
        let haystack = Haystack::new(bytes, &sites);
        let positions = sites.iter().map(|site| site.position).collect();
        Ok((Apart::of(id, &haystack, positions, &needles, &targets), lengths.fields(id, &haystack)))
    })?;
    let (apart, of_files): (Vec<_>, Vec<_>) = found.into_iter().map(|(_, both)| both).unzip();
    let mut of_plain_files = OfPlainFiles::new();
    for (file, field) in of_files.into_iter().flatten() {
        match all.iter_mut().find(|links| links.node == file) {
            Some(links) if links.is_claimed(&field) => {}
            Some(links) => links.add(0, field),
            None => of_plain_files.push((file, field)),
        }
    }
    add_apart(tree, apart, &needles, of_twins, all);
    Ok(of_plain_files)
}

/// What one node has outside any table.
pub(super) struct Apart {
    hits: Vec<Hit>,
    numbers: Sighted,
}

impl Apart {
    /// `positions` are those of the node's own streams.
    pub fn of(
        node: NodeId,
        haystack: &Haystack,
        positions: Vec<usize>,
        needles: &Needles,
        targets: &Targets,
    ) -> Self {
        Self {
            hits: targets.hits(node, haystack, &positions),
            numbers: Sighted::new(node, haystack, positions, needles),
        }
    }
}

/// `claimed` has the fields that belong to other files.
pub(super) fn add_apart(
    tree: &Tree,
    found: Vec<Apart>,
    needles: &Needles,
    claimed: HashSet<Place>,
    all: &mut [Links],
) {
    let (hits, numbers): (Vec<_>, Vec<_>) =
        found.into_iter().map(|apart| (apart.hits, apart.numbers)).unzip();
    operands::add_hits(hits.into_iter().flatten().collect(), all);
    lone::add_doubts(tree, &numbers, needles, claimed, all);
    all.iter_mut().for_each(Links::gather_lists);
}

/// The tables that one node of the game has.
struct Haul {
    node: NodeId,
    stem: String,
    /// Where its own streams lie.
    positions: Vec<usize>,
    /// These two have the numbers of the links that they are for.
    finds: Vec<(usize, Find)>,
    ways_of_code: Vec<(usize, Reference)>,
}

struct TableSearcher<'a> {
    tree: &'a Tree,
    all: &'a [Links],
    reach: Reach,
    /// The links that tables are sought for, with the distances between their streams.
    wanting: Vec<(usize, Distances)>,
    /// If not, they are sought only in files of the same name.
    is_everywhere: bool,
    needles: Needles,
    /// The effort that each byte of the game gets, for each of the links.
    effort_per_byte: f64,
}

impl<'a> TableSearcher<'a> {
    fn new(tree: &'a Tree, all: &'a [Links], reach: Reach, game_len: usize) -> Self {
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
        }
        let efforts = if reach == Reach::Everywhere { 16.0 } else { 0.125 };
        Self {
            tree,
            all,
            reach,
            is_everywhere: reach == Reach::Everywhere || game_len.saturating_mul(wanting.len()) <= REPORTED,
            effort_per_byte: efforts * EFFORT as f64 / game_len as f64 / wanting.len().max(1) as f64,
            wanting,
            needles: Needles::new(needles),
        }
    }

    fn wants(&self, id: NodeId) -> bool {
        let stem = (!self.is_everywhere).then(|| stem_of(self.tree, id));
        let may_have_some = |links: &Links| match &stem {
            _ if links.node == id => self.seeks_base(links),
            Some(stem) => links.stem == *stem,
            None => true,
        };
        self.wanting.iter().any(|(owner, _)| may_have_some(&self.all[*owner]))
    }

    /// A cartridge and a program say where they lie in memory.
    fn seeks_base(&self, links: &Links) -> bool {
        self.reach == Reach::Everywhere && !links.is_cartridge() && !links.is_relocated
    }

    fn look(&self, seen: Seen) -> Haul {
        let sites = sites_of(self.tree, &self.tree[seen.id].children);
        let haystack = Haystack::new(seen.bytes, &sites);
        let mut by_owner: HashMap<usize, Vec<(&Needle, usize)>> = HashMap::new();
        for sighting in self.needles.look(&haystack).0 {
            let needle = &self.needles.all[sighting.needle];
            by_owner.entry(needle.owner).or_default().push((needle, sighting.at));
        }
        let positions = sites.iter().map(|site| site.position).collect();
        let mut haul = Haul {
            node: seen.id,
            stem: stem_of(self.tree, seen.id),
            positions,
            finds: Vec::new(),
            ways_of_code: Vec::new(),
        };
        let searched = Searched { tree: self.tree, node: seen.id, haystack: &haystack };
        let in_code = std::cell::LazyCell::new(|| bases::addresses_in_code(&haystack));
        for (owner, distances) in &self.wanting {
            let links = &self.all[*owner];
            if self.seeks_base(links) {
                haul.ways_of_code.extend(bases::shown_by_code(links, &in_code).map(|way| (*owner, way)));
            }
            let may_be_for_it = self.is_everywhere || links.stem == haul.stem;
            if may_be_for_it && links.node != seen.id {
                let share = (self.effort_per_byte * haystack.len() as f64) as usize;
                let effort = if self.is_everywhere { share.min(EFFORT) } else { EFFORT };
                let sighted = by_owner.remove(owner).unwrap_or_default();
                haul.finds.extend(
                    searched.finds(links, distances, &sighted, effort).into_iter().map(|find| (*owner, find)),
                );
            }
        }
        haul
    }
}

/// Whether a node has plain bytes of its own.
fn is_searched(tree: &Tree, id: NodeId) -> bool {
    tree[id].container.is_none() || tree[id].has_streams()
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
            let Some(number) = number else { continue };
            let Some((site, into)) = operands::site_near(&links.sites, number) else { continue };
            let way = Reference::field(Holds::Address, Encoding::U32Be, into);
            links.references[site].retain(|guess| guess.place != place);
            links.add(site, Reference { place, certainty: Certainty::Known, ..way });
        }
    }
    Ok(())
}

/// Gives each of `all` the tables that were found for it. It returns the fields that belong to a twin: another file
/// whose streams lie at the same places.
fn take_tables(mut hauls: Vec<Haul>, all: &mut [Links]) -> HashSet<Place> {
    let finds: Vec<_> = hauls.iter_mut().map(|haul| std::mem::take(&mut haul.finds)).collect();
    let mut of_twins = HashSet::new();
    for (haul, finds) in hauls.iter().zip(finds) {
        haul.ways_of_code.iter().for_each(|&(owner, way)| all[owner].ways_of_code.push(way));
        for (owner, mut find) in finds {
            let links = &mut all[owner];
            let is_twin = |other: &&Haul| {
                let has = |site: usize| other.positions.binary_search(&links.sites[site].position).is_ok();
                other.node != links.node && find.fields.iter().all(|(site, _)| has(*site))
            };
            let twins: Vec<_> = hauls.iter().filter(is_twin).collect();
            let lies_in_twin = twins.iter().any(|twin| twin.node == haul.node);
            let is_for_it = twins.is_empty() || haul.stem == links.stem;
            if is_for_it && !lies_in_twin {
                links.take(find);
            } else if twins.iter().any(|twin| twin.stem == haul.stem) {
                let fields = find
                    .fields
                    .iter()
                    .map(|(_, field)| field)
                    .chain(find.pointers.iter().map(|pointer| &pointer.field));
                of_twins.extend(fields.flat_map(|field| field.places()));
            } else {
                // It may serve both, so it can neither change nor stay.
                find.fields.drain(..).for_each(|(site, field)| links.add(site, field.doubted()));
            }
        }
    }
    of_twins
}
