//! Finds the tile sets of each map, among the assets that it names or that lie near it.

use super::look::{Look, Looker};
use crate::assets::Form;
use crate::assets::detect::{self, Clue, Edges, Fit, Seams};
use crate::assets::kinds::map::Names;
use crate::assets::kinds::{Map, Picture};
use crate::game::model::{Error, NodeId};
use crate::game::walk::Walk;
use crate::threads;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// No map is tried with more assets, so the time grows in step with the game. Fewer are tried in other layouts than
/// the one that they have.
const MOST_TRIED: usize = 48;
const MOST_LAID_OUT_ANEW: usize = 12;

const SET_SIZES: std::ops::RangeInclusive<usize> = 128..=1 << 20;

/// Tile sets that are variants of each other score within this share, and then their names decide.
const CLOSE: f32 = 0.85;

/// A tile set stands out if no other has this share of its score.
const CLEAR_LEAD: f32 = 0.6;

/// So many readings of a map are kept, and those with a set that lies so near it. A screenshot may still confirm one.
const KEPT: usize = 8;
const NEXT_DOOR: usize = 2;

/// A map with some tile sets.
#[derive(Clone)]
struct Reading {
    fit: Fit,
    /// Each with the way to read it, unless that is the one that it has.
    sets: Vec<(NodeId, Option<Picture>)>,
    is_sure: bool,
    /// It is only offered, as other sets may be the right ones.
    is_in_doubt: bool,
}

/// The tiles that an asset would give, and its layout for that unless it has it already.
type Cuts = Vec<(Option<Picture>, Edges)>;

struct Mapper<'a> {
    walk: Walk<'a>,
    looker: &'a Looker<'a>,
    looks: &'a BTreeMap<NodeId, Look>,
    /// All that may be a tile set, in the order of the game, and those of them with each stem.
    pool: Vec<NodeId>,
    by_stem: HashMap<String, Vec<NodeId>>,
}

/// How alike two paths are: their names have the same first number, and they start with so many equal letters.
fn likeness(a: &str, b: &str) -> (bool, usize) {
    let first_number = |name: &str| {
        let mut numbers = name.split(|letter: char| !letter.is_ascii_digit());
        numbers.find_map(|digits| digits.parse::<u32>().ok())
    };
    let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
    let [a, b] = [a, b].map(|path| path.rsplit('/').next().unwrap_or_default());
    // A stream with no name has its offset as one.
    let is_offset = a.starts_with("00");
    (!is_offset && first_number(a).is_some() && first_number(a) == first_number(b), shared)
}

/// Sets that are only numbered in turn may as well be those of two levels. So a pair of them is only offered, and only
/// if it beats its first set. One that clearly does casts doubt on every single set.
fn doubt_numbered_pairs(pairs: &mut Vec<Reading>, singles: &mut [Reading]) {
    let beats_first = |pair: &Reading, share: f32| {
        let mut of_first = singles.iter().filter(|single| single.sets[0] == pair.sets[0]);
        of_first.all(|single| single.fit.score < share * pair.fit.score)
    };
    pairs.retain(|pair| beats_first(pair, 1.0));
    if pairs.iter().any(|pair| pair.is_sure && beats_first(pair, CLOSE)) {
        singles.iter_mut().for_each(|single| single.is_in_doubt = true);
    }
    pairs.iter_mut().for_each(|pair| pair.is_in_doubt = true);
}

impl<'a> Mapper<'a> {
    fn new(walk: Walk<'a>, looker: &'a Looker, looks: &'a BTreeMap<NodeId, Look>) -> Self {
        let may_be_set = |(id, look): &(&NodeId, &Look)| {
            let is_open = look.form.is::<Picture>() || looker.is_unruled(**id) && look.form.kind.is_none();
            let is_map = look.seams.iter().any(|seams| seams.outline.is_sure);
            let is_named = looker.directory.short_name(**id).is_some() && walk.tree[**id].asset.is_some();
            is_open && is_named && !is_map && SET_SIZES.contains(&walk.tree[**id].len)
        };
        let pool: Vec<_> = looks.iter().filter(may_be_set).map(|(&id, _)| id).collect();
        let mut by_stem: HashMap<_, Vec<_>> = HashMap::new();
        for &id in pool.iter().filter(|id| looks[id].form.is::<Picture>()) {
            by_stem.entry(looker.directory.stem(id).name).or_default().push(id);
        }
        Self { walk, looker, looks, pool, by_stem }
    }

    fn likeness(&self, map: NodeId, set: NodeId) -> (bool, usize) {
        let paths = &self.looker.directory.paths;
        likeness(&paths[&map], &paths[&set])
    }

    /// The pictures that a rule or a map's header names. A header may have the extension of the artist's file.
    fn named(&self, map: NodeId) -> Vec<NodeId> {
        let is_picture = |id: &NodeId| self.looks.get(id).is_some_and(|look| look.form.is::<Picture>());
        let find = |name: &String| {
            let by_stem = || self.by_stem.get(&name.rsplit_once('.')?.0.to_lowercase())?.first().copied();
            self.looker.directory.find_other(map, name).filter(is_picture).or_else(by_stem)
        };
        let ruled: Map = self.looker.ruled[&map].settings();
        let names = if ruled.tiles.is_some() { ruled.tile_sets() } else { &self.looks[&map].names };
        names.iter().filter_map(find).collect()
    }

    /// The assets that lie nearest to a map, those with like names first.
    fn near(&self, map: NodeId, is_wanted: impl Fn(NodeId) -> bool, most: usize) -> Vec<NodeId> {
        let here = self.pool.partition_point(|&id| id < map);
        let around =
            &self.pool[here.saturating_sub(4 * MOST_TRIED)..self.pool.len().min(here + 4 * MOST_TRIED)];
        let mut near: Vec<_> = around.iter().copied().filter(|&id| id != map && is_wanted(id)).collect();
        let directory = self.looker.directory;
        let folder = directory.stem(map).folder;
        near.sort_by_cached_key(|&id| {
            (directory.stem(id).folder != folder, !self.likeness(map, id).0, id.abs_diff(map))
        });
        near.truncate(most);
        near
    }

    fn cuts(&self, sets: BTreeSet<NodeId>, lays_out_anew: bool) -> Result<HashMap<NodeId, Cuts>, Error> {
        let cuts = self.walk.map(sets, |seen| {
            let layouts = match lays_out_anew {
                true => detect::tile_layouts(seen.bytes.len(), self.looker.hardware(seen.id)),
                false => vec![self.looks[&seen.id].form.settings()],
            };
            let cuts = layouts.iter().flat_map(|layout| {
                let edges = Edges::all_of(layout, seen.bytes).into_iter();
                edges.map(|edges| (lays_out_anew.then(|| layout.clone()), edges))
            });
            Ok(cuts.collect())
        })?;
        Ok(cuts.into_iter().collect())
    }

    fn read_with(
        &self,
        map: NodeId,
        sets: &[(NodeId, Option<Picture>)],
        edges: &Edges,
        round: Round,
    ) -> Vec<Reading> {
        let clue = match round {
            Round::Named => Clue::Named,
            Round::Pictures if self.likeness(map, sets[0].0).0 => Clue::StandsOut,
            _ => Clue::None,
        };
        let fits = self.looks[&map].seams.iter().filter_map(|seams| seams.fit(edges));
        fits.map(|fit| Reading { is_sure: fit.is_sure(clue), is_in_doubt: false, fit, sets: sets.into() })
            .collect()
    }

    /// The pairs of `sets` in which the second may go on from the first: a map names those two, or they are numbered so.
    fn pairs(&self, sets: &[NodeId], round: Round) -> Vec<[NodeId; 2]> {
        let path = |id: NodeId| self.looker.directory.paths[&id].as_str();
        let with_sequel = |&first: &NodeId| {
            let (front, end) = path(first).rsplit_once('1')?;
            let sequel = format!("{front}2{end}");
            let second = sets.iter().find(|&&set| !end.contains('/') && path(set) == sequel)?;
            Some([first, *second])
        };
        match (round, sets) {
            (Round::Named, &[first, second]) => vec![[first, second]],
            (Round::Pictures, _) => sets.iter().filter_map(with_sequel).collect(),
            _ => Vec::new(),
        }
    }

    /// The readings of a map with each of `sets`, and with pairs of them.
    fn read(&self, map: NodeId, sets: &[NodeId], cuts: &HashMap<NodeId, Cuts>, round: Round) -> Vec<Reading> {
        let mut with_pairs = Vec::new();
        for [first, second] in self.pairs(sets, round) {
            for ((_, a), (_, b)) in
                cuts[&first].iter().zip(&cuts[&second]).filter(|(a, b)| a.1.size == b.1.size)
            {
                with_pairs.extend(self.read_with(map, &[(first, None), (second, None)], &a.joined(b), round));
            }
        }
        if round == Round::Named && with_pairs.iter().any(|reading| reading.is_sure) {
            return with_pairs;
        }
        let mut readings = Vec::new();
        for &set in sets {
            for (layout, edges) in &cuts[&set] {
                readings.extend(self.read_with(map, &[(set, layout.clone())], edges, round));
            }
        }
        if round != Round::Named {
            doubt_numbered_pairs(&mut with_pairs, &mut readings);
        }
        readings.extend(with_pairs);
        readings
    }

    /// The likeliest readings of each of `maps`, the best first.
    fn readings(&self, maps: BTreeSet<NodeId>) -> Result<BTreeMap<NodeId, Vec<Reading>>, Error> {
        let mut all: BTreeMap<_, Vec<Reading>> = maps.into_iter().map(|id| (id, Vec::new())).collect();
        for round in [Round::Named, Round::Pictures, Round::LaidOutAnew] {
            let is_open = |(_, readings): &(&NodeId, &Vec<Reading>)| !readings.iter().any(|it| it.is_sure);
            let tried: Vec<_> =
                all.iter().filter(is_open).map(|(&map, _)| (map, self.tried(map, round))).collect();
            let sets = tried.iter().flat_map(|(_, sets)| sets).copied().collect();
            let cuts = self.cuts(sets, round == Round::LaidOutAnew)?;
            let found = threads::map(&tried, |(map, sets)| self.read(*map, sets, &cuts, round));
            for ((map, _), found) in tried.iter().zip(found) {
                let readings = all.entry(*map).or_default();
                readings.extend(found);
                self.rank(*map, readings);
            }
        }
        Ok(all)
    }

    fn tried(&self, map: NodeId, round: Round) -> Vec<NodeId> {
        match round {
            Round::Named => self.named(map),
            _ if !self.looker.ruled[&map].settings::<Map>().tile_sets().is_empty() => Vec::new(),
            Round::Pictures => self.near(map, |id| self.looks[&id].form.is::<Picture>(), MOST_TRIED),
            Round::LaidOutAnew => {
                let is_open = |id| self.looker.is_unruled(id) && !self.looks[&id].form.is_iff();
                self.near(map, is_open, MOST_LAID_OUT_ANEW)
            }
        }
    }

    fn rank(&self, map: NodeId, readings: &mut Vec<Reading>) {
        readings.sort_by(|a, b| b.fit.score.total_cmp(&a.fit.score));
        let mut ranks = 0..;
        readings.retain(|reading| ranks.next() < Some(KEPT) || reading.sets[0].0.abs_diff(map) <= NEXT_DOOR);
        if let [first, others @ ..] = &mut readings[..] {
            let rival = others.iter().find(|other| other.sets[0].0 != first.sets[0].0);
            let leads = rival.is_none_or(|rival| rival.fit.score < CLEAR_LEAD * first.fit.score);
            first.is_sure |= leads && first.sets[0].1.is_none() && first.fit.is_sure(Clue::StandsOut);
        }
        let Some(best) = readings.first().map(|reading| reading.fit.clone()) else { return };
        let is_close = |reading: &&Reading| {
            reading.is_sure
                && reading.fit.score >= CLOSE * best.score
                && reading.fit.map.tile == best.map.tile
        };
        let close = readings.iter().take_while(is_close).count();
        let likeness = |reading: &Reading| self.likeness(map, reading.sets[0].0);
        readings[..close].sort_by_key(|reading| std::cmp::Reverse(likeness(reading)));
        // Variants that neither seams nor names tell apart are only offered. Equal ones score the same.
        if let [first, second, ..] = &readings[..close]
            && first.sets[0].0 != second.sets[0].0
            && first.fit.score != second.fit.score
            && likeness(first) == likeness(second)
        {
            readings.iter_mut().for_each(|reading| reading.is_in_doubt = true);
        }
    }
}

/// Each round is for the maps that have no sure tiles yet.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    Named,
    Pictures,
    LaidOutAnew,
}

impl Reading {
    fn names(&self, looker: &Looker) -> Option<Names> {
        let names = self.sets.iter().map(|(id, _)| looker.directory.short_name(*id).map(String::from));
        names.collect::<Option<_>>().map(Names::of)
    }

    fn form(&self, looker: &Looker) -> Form {
        Form::of(&Map { tiles: self.names(looker), ..self.fit.map.clone() })
    }

    fn trial(&self, map: NodeId, looker: &Looker, looks: &BTreeMap<NodeId, Look>) -> Trial {
        let sets = self
            .sets
            .iter()
            .map(|(id, layout)| (*id, layout.as_ref().map_or(looks[id].form.clone(), Form::of)));
        let all = [(map, self.form(looker).with(&looker.ruled[&map]))].into_iter().chain(sets);
        all.map(|(id, form)| (looker.directory.paths[&id].clone(), form)).collect()
    }
}

/// The forms that a map and its tile sets would have in one reading, the map first.
pub(crate) type Trial = Vec<(String, Form)>;

#[derive(Default)]
pub(super) struct Mapped {
    /// The likeliest tile sets of the maps that have no sure ones.
    pub offers: BTreeMap<NodeId, Vec<Names>>,
    /// The readings that a screenshot might confirm.
    pub trials: Vec<Trial>,
}

/// Files of one length and kind are read alike, where one of them is surely a map.
fn follow_siblings(
    walk: Walk,
    looker: &Looker,
    looks: &mut BTreeMap<NodeId, Look>,
    found: &BTreeMap<NodeId, Vec<Reading>>,
) -> Result<BTreeSet<NodeId>, Error> {
    let sure_form = |id: &NodeId| Some(&found.get(id)?.iter().find(|reading| reading.is_sure)?.fit.map);
    let mut forms = HashMap::new();
    // On a console, the length tells nothing: all screens have one, and so have their attributes.
    let on_computers = found.keys().filter(|&&id| looker.hardware(id).tiles.is_empty());
    for (id, form) in on_computers.filter_map(|id| Some((id, sure_form(id)?))) {
        forms.entry(looker.family(*id)).or_insert(form);
    }
    let is_open = |id: &&NodeId| {
        let form = &looks[*id].form;
        looker.is_unruled(**id) && (form.kind.is_none() || form.is::<Picture>()) && sure_form(id).is_none()
    };
    let siblings = looks.keys().filter(is_open).filter(|&&id| forms.contains_key(&looker.family(id)));
    let outlines = walk.map(siblings.copied(), |seen| {
        let outline = detect::sibling_outline(seen.bytes, forms[&looker.family(seen.id)]);
        Ok(outline.map(|outline| Seams::new(outline, &Form::default(), looker.hardware(seen.id))))
    })?;
    let mut followed = BTreeSet::new();
    for (id, seams) in outlines.into_iter().filter_map(|(id, seams)| Some((id, seams?))) {
        looks.entry(id).or_default().seams = vec![seams];
        followed.insert(id);
    }
    Ok(followed)
}

/// Gives each map its form, and each tile set the layout that its map has shown.
pub(super) fn find_maps(
    walk: Walk,
    looker: &Looker,
    looks: &mut BTreeMap<NodeId, Look>,
) -> Result<Mapped, Error> {
    let maps = looks.iter().filter(|(_, look)| !look.seams.is_empty()).map(|(&id, _)| id).collect();
    let mut all = Mapper::new(walk, looker, looks).readings(maps)?;
    let siblings = follow_siblings(walk, looker, looks, &all)?;
    all.extend(Mapper::new(walk, looker, looks).readings(siblings)?);
    let mut all = Vec::from_iter(all);
    let best_score = |readings: &[Reading]| readings.first().map_or(0.0, |reading| reading.fit.score);
    all.sort_by(|a, b| best_score(&b.1).total_cmp(&best_score(&a.1)));
    let trials = all
        .iter()
        .flat_map(|(id, readings)| readings.iter().map(|it| it.trial(*id, looker, looks)))
        .collect();
    let mut layouts: HashMap<NodeId, Option<Picture>> = HashMap::new();
    let mut maps = HashMap::new();
    let mut open = Vec::new();
    for (id, readings) in all {
        // One asset has one reading, and the surest map decides it.
        if layouts.contains_key(&id) {
            continue;
        }
        let agrees = |(set, layout): &(NodeId, Option<Picture>)| {
            !maps.contains_key(set) && layouts.get(set).is_none_or(|known| known == layout)
        };
        let stays_numbered =
            looker.ruled[&id].settings::<Map>().tiles.is_some_and(|sets| sets.all().is_empty());
        let is_settled =
            |reading: &&Reading| reading.is_sure && !reading.is_in_doubt && reading.sets.iter().all(agrees);
        match readings.iter().find(is_settled).filter(|_| !stays_numbered) {
            Some(reading) => {
                layouts.extend(reading.sets.clone());
                maps.insert(id, reading.form(looker));
            }
            None => open.push((id, readings)),
        }
    }
    let mut offers = BTreeMap::new();
    for (id, readings) in open.into_iter().filter(|(id, _)| !layouts.contains_key(id)) {
        let look = &looks[&id];
        let is_picture = look.form.is::<Picture>();
        let has_seams = readings.iter().any(|reading| reading.is_sure);
        let is_map = |seams: &&Seams| {
            has_seams || seams.outline.is_sure && (!is_picture || seams.outline.has_header())
        };
        let Some(seams) = look.seams.iter().find(is_map) else { continue };
        let may_be_chosen = |reading: &&Reading| {
            let is_ready =
                |(set, layout): &(NodeId, Option<Picture>)| layouts.get(set).unwrap_or(&None) == layout;
            reading.fit.is_worth_offering() && reading.sets.iter().all(is_ready)
        };
        // An offer is one key, so all are for the cells of the likeliest.
        let likely: Vec<_> = readings.iter().filter(may_be_chosen).collect();
        let map = likely.first().map_or_else(|| seams.alone(), |reading| reading.fit.map.clone());
        let alike = likely.iter().filter(|reading| reading.fit.map == map);
        offers.insert(id, alike.filter_map(|reading| reading.names(looker)).collect());
        maps.insert(id, Form::of(&map));
    }
    let mut guesses = maps;
    guesses.extend(layouts.into_iter().filter_map(|(id, layout)| Some((id, Form::of(&layout?)))));
    let again = walk.map(guesses.keys().copied(), |seen| {
        let guess = guesses[&seen.id].clone();
        Ok(looker.look_with(seen, guess.clone().with(&looker.ruled[&seen.id]), Some(guess)))
    })?;
    looks.extend(again);
    Ok(Mapped { offers, trials })
}
