//! Finds maps on screenshots. The reading that is seen settles the cells, the tiles and the colours together.

use super::catalogue::Forms;
use super::look::Looker;
use super::mapping::Trial;
use crate::assets::detect::{Screenshot, Sighting};
use crate::assets::kinds::Map;
use crate::assets::kinds::map::AttributesBy;
use crate::assets::{Bits, Form, Layout, Material, Others};
use crate::game::model::{Edits, Error, NodeId};
use crate::game::walk::Walk;
use crate::threads;
use std::collections::{BTreeMap, BTreeSet};

/// So many assets on each side of a map are tried as its attributes, if they have no more bytes than this.
const ATTRIBUTES_TRIED: usize = 8;
const LONGEST_ATTRIBUTES: usize = 4096;

/// A map on a screenshot.
pub(super) struct ShownMap {
    /// The map, and then those of its tile sets that were tried with it.
    pub forms: Vec<(NodeId, Form)>,
    pub screenshot: usize,
    pub sighting: Sighting,
    /// How many colours its drawing has.
    pub colours: usize,
}

/// The assets of a game, where some have the forms of a trial.
struct Bench<'a> {
    looker: &'a Looker<'a>,
    bytes: &'a Edits,
    present: &'a Forms,
    tried: &'a [(NodeId, Form)],
    unread: Form,
}

impl Others for Bench<'_> {
    fn get(&self, name: &str) -> Option<Material<'_>> {
        let directory = self.looker.directory;
        let id = directory.find(self.tried[0].0, name)?;
        let tried = self.tried.iter().find(|(other, _)| *other == id).map(|(_, form)| form);
        let form = tried.or(self.present.get(&directory.paths[&id])).unwrap_or(&self.unread);
        Some(Material { others: self, ..Material::new(form, self.bytes.get(&id)?) })
    }
}

struct Finder<'a> {
    looker: &'a Looker<'a>,
    present: &'a Forms,
    screenshots: &'a [Screenshot],
}

impl Finder<'_> {
    /// The nodes that a trial reads, at any depth.
    fn needed(&self, tried: &[(NodeId, Form)]) -> BTreeSet<NodeId> {
        let directory = self.looker.directory;
        let mut all = BTreeSet::from_iter(tried.iter().map(|(id, _)| *id));
        let mut waiting: Vec<_> = tried.iter().map(|(_, form)| form).collect();
        while let Some(form) = waiting.pop() {
            let needs = form.converter().map(|converter| converter.needs("")).unwrap_or_default();
            let found = needs.iter().filter_map(|need| directory.find(tried[0].0, &need.path));
            waiting.extend(
                found.filter(|&id| all.insert(id)).filter_map(|id| self.present.get(&directory.paths[&id])),
            );
        }
        all
    }

    fn see(&self, forms: &[(NodeId, Form)], bytes: &Edits) -> Option<ShownMap> {
        let bench = Bench {
            looker: self.looker,
            bytes,
            present: self.present,
            tried: forms,
            unread: Form::default(),
        };
        let map = bench.get(&self.looker.directory.paths[&forms[0].0])?;
        let (_, image) = map.images().ok()?.pop()?;
        let colours = map.form.converter().ok()?.paints(&map).ok()?.present().len();
        let sightings =
            self.screenshots.iter().enumerate().filter_map(|(nth, shot)| Some((nth, shot.find_map(&image)?)));
        let (screenshot, sighting) =
            sightings.reduce(|best, other| if other.1.beats(&best.1) { other } else { best })?;
        Some(ShownMap { forms: forms.into(), screenshot, sighting, colours })
    }

    /// The trials in which a Game Boy Color has the palettes of a map in an asset near it.
    fn with_attributes(&self, forms: &[(NodeId, Form)]) -> Vec<Vec<(NodeId, Form)>> {
        let directory = self.looker.directory;
        let (id, map) = (forms[0].0, forms[0].1.settings::<Map>());
        let is_game_boy = self.looker.hardware(id).tiles.iter().any(|(layout, _)| *layout == Layout::GameBoy);
        if !is_game_boy || map.attributes.is_some() {
            return Vec::new();
        }
        let tree = directory.tree;
        let may_be_attributes = |other: &NodeId| {
            *other != id && tree[*other].asset.is_some() && tree[*other].len <= LONGEST_ATTRIBUTES
        };
        let mut near: Vec<_> = directory.paths.keys().copied().filter(may_be_attributes).collect();
        near.sort_by_key(|&other| (other.abs_diff(id), other));
        let trial = |other: NodeId| {
            let by = if tree[other].len == tree[id].len { AttributesBy::Cell } else { AttributesBy::Tile };
            let map = Map {
                attributes: Some(directory.short_name(other)?.into()),
                attributes_by: Some(by),
                palette_bits: Some(Bits::new(8, 3)),
                mirror_bit: Some(Bits::new(13, 1)),
                flip_bit: Some(Bits::new(14, 1)),
                ..map.clone()
            };
            Some([(id, Form::of(&map))].into_iter().chain(forms[1..].iter().cloned()).collect())
        };
        near.into_iter().take(2 * ATTRIBUTES_TRIED).filter_map(trial).collect()
    }
}

/// The best reading of each map that is on a screenshot. Its present one wins a tie.
pub(super) fn shown_maps(
    walk: Walk,
    looker: &Looker,
    present: &Forms,
    trials: &[Trial],
    screenshots: &[Screenshot],
) -> Result<Vec<ShownMap>, Error> {
    let finder = Finder { looker, present, screenshots };
    let has_tiles = |form: &Form| form.is::<Map>() && !form.settings::<Map>().tile_sets().is_empty();
    let settled =
        present.iter().filter(|(_, form)| has_tiles(form) && form.settings::<Map>().block.is_none());
    let settled: Vec<Trial> = settled.map(|(path, form)| vec![(path.clone(), form.clone())]).collect();
    let by_nodes = |trial: &Trial| {
        let node = |(path, form): &(String, Form)| Some((looker.directory.find(0, path)?, form.clone()));
        trial.iter().map(node).collect::<Option<Vec<_>>>()
    };
    let plain: Vec<_> = settled.iter().chain(trials).filter_map(by_nodes).collect();
    let all: Vec<_> =
        plain.iter().cloned().chain(plain.iter().flat_map(|it| finder.with_attributes(it))).collect();
    let bytes = walk.fetch(all.iter().flat_map(|forms| finder.needed(forms)).collect::<BTreeSet<_>>())?;
    let mut best: BTreeMap<NodeId, ShownMap> = BTreeMap::new();
    for shown in threads::map(&all, |forms| finder.see(forms, &bytes)).into_iter().flatten() {
        let id = shown.forms[0].0;
        if best.get(&id).is_none_or(|known| shown.sighting.beats(&known.sighting)) {
            best.insert(id, shown);
        }
    }
    let sightings: Vec<_> = best.values().map(|shown| (shown.screenshot, shown.sighting.clone())).collect();
    let is_dwarfed = |shown: &ShownMap| {
        sightings.iter().any(|(nth, other)| *nth == shown.screenshot && shown.sighting.is_dwarfed_by(other))
    };
    Ok(best.into_values().filter(|shown| !is_dwarfed(shown)).collect())
}
