//! Finds the palette of each picture: the one that a rule names, or else one that is sure.

use super::look::{Look, Looker};
use super::naming::Stem;
use crate::assets::detect::Neighbours;
use crate::assets::kinds::Palette;
use crate::assets::{Colours, PalettePlace, PaletteRule, Rgb};
use crate::game::model::{NodeId, Tree};
use std::collections::{BTreeMap, HashMap, HashSet};

/// No picture is tried with more palettes, so the time grows in step with the game.
const MOST_TRIED: usize = 4096;

/// So many are judged in full.
const FINALISTS: usize = 48;

/// A palette of 256 colours clearly fits if its misfit is under this, and this share of the next one's.
const CLEAR_FIT: f32 = 0.45;
const CLEAR_LEAD: f32 = 0.88;

/// One that fits worse than this is not worth offering.
const WORST_FIT: f32 = 0.9;

const OFFERED: usize = 6;

/// Sorts as assets lie in the game: the position and the number of each node around one, from the outside in.
type Position = Vec<(usize, NodeId)>;

fn position(tree: &Tree, id: NodeId) -> Position {
    let step = |id: NodeId| (if tree[id].is_file() { 0 } else { tree.offset(id) }, id);
    let mut all: Position = tree.ancestors(id).map(step).collect();
    all.reverse();
    all
}

/// A palette, or what may be one.
struct Choice {
    node: NodeId,
    /// Unless it is all of its node.
    inside: Option<(usize, Colours)>,
    colours: Vec<Rgb>,
}

#[derive(Default)]
pub(super) struct Coloured {
    pub palette: Option<PaletteRule>,
    /// The likeliest ones, if none is sure.
    pub offers: Vec<PaletteRule>,
}

pub(super) struct Colouring<'a> {
    looker: &'a Looker<'a>,
    /// Whole palettes come first.
    choices: Vec<Choice>,
    /// The numbers of the whole ones, by their folders and by their stems.
    by_folder: HashMap<String, BTreeMap<Position, usize>>,
    by_stem: HashMap<Stem, usize>,
}

impl<'a> Colouring<'a> {
    pub fn new(looker: &'a Looker, looks: &BTreeMap<NodeId, Look>) -> Self {
        let directory = looker.directory;
        let mut colouring =
            Self { looker, choices: Vec::new(), by_folder: HashMap::new(), by_stem: HashMap::new() };
        for (&node, look) in looks.iter().filter(|(_, look)| look.form.is::<Palette>()) {
            let stem = directory.stem(node);
            colouring
                .by_folder
                .entry(stem.folder.clone())
                .or_default()
                .insert(position(directory.tree, node), colouring.choices.len());
            colouring.by_stem.insert(stem, colouring.choices.len());
            colouring.choices.push(Choice { node, inside: None, colours: look.colours() });
        }
        let mut seen: HashSet<_> = colouring.choices.iter().map(|choice| choice.colours.clone()).collect();
        for (&node, look) in looks {
            for candidate in look.candidates.iter().filter(|candidate| seen.insert(candidate.colours.clone()))
            {
                colouring.choices.push(Choice {
                    node,
                    inside: Some((candidate.at, candidate.format)),
                    colours: candidate.colours.clone(),
                });
            }
        }
        colouring
    }

    /// A palette that no rule could name comes as its colours.
    fn rule(&self, choice: &Choice, depth: usize) -> PaletteRule {
        let count = choice.colours.len().min(1 << depth);
        match (self.looker.directory.short_name(choice.node), choice.inside) {
            (Some(name), None) => PaletteRule::Named(name.into()),
            (Some(name), Some((at, format))) => PaletteRule::At(PalettePlace {
                within: Some(name.into()),
                at,
                colours: Some(format),
                count: Some(count),
            }),
            (None, _) => PaletteRule::listed(&choice.colours[..count]),
        }
    }

    /// The choices that have enough colours, the best first. Of those that overlap, only the best is kept.
    fn ranked(&self, neighbours: &Neighbours, depth: usize, within: Option<NodeId>) -> Vec<(f32, &Choice)> {
        let suits = |choice: &&Choice| {
            let count = choice.colours.len();
            let is_too_large = choice.inside.is_some() && count == 256 && depth < 7;
            within.is_none_or(|node| node == choice.node) && count >= neighbours.needs && !is_too_large
        };
        let mut tried: Vec<_> = self.choices.iter().filter(suits).take(MOST_TRIED).collect();
        if tried.len() > FINALISTS {
            // No misfit is negative, so their bits sort as they do.
            tried.sort_by_cached_key(|choice| neighbours.rough_misfit(&choice.colours).to_bits());
            tried.truncate(FINALISTS);
        }
        let mut all: Vec<_> =
            tried.into_iter().map(|choice| (neighbours.misfit(&choice.colours), choice)).collect();
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut best: Vec<(f32, &Choice)> = Vec::new();
        for (misfit, choice) in all.into_iter().take_while(|(misfit, _)| *misfit < WORST_FIT) {
            if best.len() < OFFERED && !best.iter().any(|(_, better)| is_same(better, choice, neighbours)) {
                best.push((misfit, choice));
            }
        }
        best
    }

    /// The whole palettes in a picture's folder that have enough colours: those before it, the nearest first, and
    /// those behind it.
    fn around(&self, id: NodeId, wanted: usize) -> [Vec<&Choice>; 2] {
        let directory = self.looker.directory;
        let Some(near) = self.by_folder.get(&directory.stem(id).folder) else { return Default::default() };
        let here = position(directory.tree, id);
        let suiting =
            |(_, &nth): (_, &usize)| Some(&self.choices[nth]).filter(|choice| choice.colours.len() >= wanted);
        [
            near.range(..here.clone()).rev().filter_map(suiting).take(2).collect(),
            near.range(here..).filter_map(suiting).take(2).collect(),
        ]
    }

    pub fn colour(&self, id: NodeId, look: &Look, looks: &BTreeMap<NodeId, Look>) -> Coloured {
        let depth = look.form.depth();
        let settled = |palette| Coloured { palette, offers: Vec::new() };
        let first = |choices: &[&Choice]| settled(choices.first().map(|choice| self.rule(choice, depth)));
        if depth > 8 {
            return Coloured::default();
        }
        let palette = look.form.palette();
        let name = if let Some(PaletteRule::Named(name)) = &palette { Some(name.as_str()) } else { None };
        match name {
            Some("") => Coloured { palette: None, offers: self.offers(look, depth) },
            Some("<") => first(&self.around(id, 1 << depth)[0]),
            Some(">") => first(&self.around(id, 1 << depth)[1]),
            Some(name) => {
                let is_large = |node: &NodeId| {
                    looks.get(node).is_some_and(|other| other.small.is_none() && !other.form.is_iff())
                };
                match (self.looker.directory.find_other(id, name).filter(is_large), &look.neighbours) {
                    (Some(node), Some(neighbours)) => first(&Vec::from_iter(
                        self.ranked(neighbours, depth, Some(node)).first().map(|(_, choice)| *choice),
                    )),
                    _ => settled(palette),
                }
            }
            None if palette.is_some() => settled(palette),
            None => self.unaided(id, look, depth),
        }
    }

    /// The likeliest palettes of a picture that is to stay grey.
    fn offers(&self, look: &Look, depth: usize) -> Vec<PaletteRule> {
        let ranked = look.neighbours.iter().flat_map(|neighbours| self.ranked(neighbours, depth, None));
        ranked.map(|(_, choice)| self.rule(choice, depth)).collect()
    }

    fn unaided(&self, id: NodeId, look: &Look, depth: usize) -> Coloured {
        let sure = |choice| Coloured { palette: Some(self.rule(choice, depth)), offers: Vec::new() };
        if let Some(&namesake) = self.by_stem.get(&self.looker.directory.stem(id)) {
            return sure(&self.choices[namesake]);
        }
        let Some(neighbours) = &look.neighbours else { return Coloured::default() };
        let ranked = self.ranked(neighbours, depth, None);
        if let Some(&(misfit, best)) = ranked.first() {
            let leads = ranked.get(1).is_none_or(|(next, _)| misfit < CLEAR_LEAD * next);
            let is_file_or_large = best.inside.is_none() || depth == 8;
            if misfit < CLEAR_FIT && leads && is_file_or_large && neighbours.are_telling() {
                return sure(best);
            }
        }
        if let [only] = self.around(id, 1 << depth).concat()[..] {
            return sure(only);
        }
        Coloured {
            palette: None,
            offers: ranked.into_iter().map(|(_, choice)| self.rule(choice, depth)).collect(),
        }
    }
}

/// Whether two choices overlap, or look the same on this picture.
fn is_same(a: &Choice, b: &Choice, neighbours: &Neighbours) -> bool {
    let overlap = match (a.inside, b.inside) {
        (Some((first, format)), Some((second, _))) => {
            a.node == b.node && first.abs_diff(second) < format.width() * a.colours.len() / 2
        }
        _ => false,
    };
    overlap || neighbours.look_alike(&a.colours, &b.colours)
}
