//! Finds the tiles of a map. The right ones meet at their edges.

use super::Hardware;
use super::edges::Edges;
use super::maps::{Outline, console_cells};
use super::tiles::{columns, console_sheet};
use crate::assets::kinds::map::{Cell, Coding};
use crate::assets::kinds::{Map, Picture};
use crate::assets::{Bits, Form, Layout};
use std::collections::BTreeSet;

/// So many different pairs of neighbours are looked at in each direction.
const MOST_PAIRS: usize = 192;

/// A map with no header lies in rows, unless its seams show columns so clearly.
const LEAST_FOR_COLUMNS: f32 = 0.25;

/// Other sizes are tried in more pictures, so they meet by chance more often.
const USUAL_TILE: [usize; 2] = [16, 16];

const NEAR_MISSES: [isize; 3] = [-2, 2, 3];

/// A cell with more bits than these seldom has them all for its tile.
const USUAL_TILE_BITS: u32 = 10;

/// The ways in which a game may hold bare tiles in `len` bytes.
pub fn tile_layouts(len: usize, hardware: Hardware) -> Vec<Picture> {
    const LONGEST_HEADER: usize = 64;
    const FEWEST_TILES: usize = 32;

    if !hardware.tiles.is_empty() {
        return hardware
            .tiles
            .iter()
            .filter_map(|&(layout, depth)| console_sheet(len, layout, depth))
            .collect();
    }
    let planar = [Layout::Planes, Layout::Interleaved]
        .into_iter()
        .flat_map(|layout| [4, 5, 3, 6].map(|depth| (layout, depth)));
    let mut all = Vec::new();
    for (layout, depth) in planar.chain([(Layout::Rows, 8)]) {
        for side in [16, 32, 8] {
            let tile_len = side * side * depth / 8;
            let (tiles, skip) = (len / tile_len, len % tile_len);
            let is_usual = side == 16 || skip == 0 && depth == 4;
            if is_usual && tiles >= FEWEST_TILES && skip <= LONGEST_HEADER {
                let shaped = Picture::shaped(layout, side * columns(tiles, [side; 2]), depth);
                all.push(Picture { tile: Some([side; 2]), skip: (skip > 0).then_some(skip), ..shaped });
            }
        }
    }
    all
}

/// A way to read a map with some tiles.
#[derive(Clone)]
pub struct Fit {
    /// It has every key but `tiles`.
    pub map: Map,
    /// It is 1 where all seams are hidden, and 0 where they meet by chance.
    pub score: f32,
    pairs: usize,
    is_of_sure_map: bool,
}

/// What speaks for a tile set beside its seams.
#[derive(Clone, Copy, PartialEq)]
pub enum Clue {
    None,
    /// Its name has the number of the map's, or no other set comes near it.
    StandsOut,
    /// The map names it.
    Named,
}

impl Fit {
    pub fn is_sure(&self, clue: Clue) -> bool {
        let (least, least_with_pairs) = match clue {
            Clue::Named => (0.03, 0.0),
            Clue::StandsOut if self.is_of_sure_map && self.map.tile == Some(USUAL_TILE) => (0.15, 2.0),
            _ if self.is_of_sure_map => (0.25, 3.0),
            _ => (0.33, 3.0),
        };
        self.score >= least && self.score * (self.pairs as f32).sqrt() >= least_with_pairs
    }

    pub fn is_worth_offering(&self) -> bool {
        self.score >= 0.05
    }
}

/// The different cells of a map, and the different pairs of neighbours.
pub struct Seams {
    pub outline: Outline,
    /// What a rule says of it.
    ruled: Form,
    console: Option<Map>,
    values: Vec<u32>,
    /// Those in one line, and those in two.
    pairs: [Vec<[u32; 2]>; 2],
    /// The largest number that divides every cell.
    unit: u32,
}

fn common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

impl Seams {
    pub fn new(mut outline: Outline, ruled: &Form, hardware: Hardware) -> Self {
        let cells = std::mem::take(&mut outline.values);
        let pairs = [1, outline.line].map(|distance| {
            let places = (distance..cells.len()).filter(|at| distance > 1 || at % outline.line > 0);
            let mut all: Vec<_> =
                places.map(|at| [cells[at - distance], cells[at]]).filter(|[a, b]| a != b).collect();
            all.sort_unstable();
            all.dedup();
            all.iter().copied().step_by(all.len() / MOST_PAIRS + 1).collect()
        });
        let values = Vec::from_iter(BTreeSet::from_iter(cells));
        let unit = values.iter().copied().fold(0, common_divisor).max(1);
        let console = hardware.tiles.first().map(|&(tiles, _)| console_cells(tiles));
        let console = console.filter(|console| console.encoding() == outline.map.encoding());
        Self { outline, ruled: ruled.clone(), console, values, pairs, unit }
    }

    /// The keys for cells that have so many bits for their tile.
    fn with_tile_bits(&self, count: u32) -> Map {
        let all = 8 * self.outline.map.encoding().width() as u32;
        let lowest = self.unit.ilog2();
        let cell = Some(self.outline.map.encoding());
        if !self.unit.is_power_of_two() {
            return Map { cell, unit: Some(self.unit as usize), ..Map::default() };
        }
        let is_whole =
            lowest == 0 && self.values.last().is_none_or(|highest| u64::from(*highest) >> count == 0);
        Map {
            cell,
            tile_bits: (!is_whole).then(|| Bits::new(lowest, count.min(all - lowest))),
            ..Map::default()
        }
    }

    /// Its form while no tiles are known.
    pub fn alone(&self) -> Map {
        let cells = self.console.clone().unwrap_or_else(|| self.with_tile_bits(USUAL_TILE_BITS));
        Form::of(&self.outline.map).with(&Form::of(&cells)).settings()
    }

    /// The numbers that its first tile may have.
    fn likely_firsts(&self, coding: &Coding) -> BTreeSet<usize> {
        let mut firsts = BTreeSet::from([0, 1]);
        if self.console.is_none() {
            return firsts;
        }
        // Tiles may be loaded anywhere in a console's memory, where their numbers wrap.
        let mut numbers: Vec<_> = self.values.iter().map(|&value| coding.cell(value.into()).tile).collect();
        numbers.sort_unstable();
        let widest_gap = numbers.windows(2).max_by_key(|pair| pair[1] - pair[0]);
        firsts.extend(numbers.first());
        firsts.extend(widest_gap.map(|pair| pair[1]));
        firsts
    }

    /// The ways in which its cells may choose from so many tiles.
    fn codings(&self, tiles: usize) -> Vec<Map> {
        let plain = self.with_tile_bits(tiles.next_power_of_two().ilog2());
        let mut all = Vec::new();
        for cells in self.console.iter().chain([&plain]) {
            let cells: Map = match self.ruled.is::<Map>() {
                true => Map { tiles: None, ..Form::of(cells).with(&self.ruled).settings() },
                false => cells.clone(),
            };
            let Ok(coding) = Coding::of(&Map { first: None, ..cells.clone() }) else { continue };
            let firsts = match cells.first {
                Some(first) => BTreeSet::from([first]),
                None => self.likely_firsts(&coding),
            };
            all.extend(
                firsts.into_iter().map(|first| Map { first: (first > 0).then_some(first), ..cells.clone() }),
            );
        }
        all
    }

    /// The best way to read it with some tiles, if it has numbers for those.
    pub fn fit(&self, edges: &Edges) -> Option<Fit> {
        let ruled_size = self.ruled.get::<[usize; 2]>("tile");
        if ruled_size.is_some_and(|size| size != edges.size) {
            return None;
        }
        let layouts = match self.outline.map.layout.or(self.ruled.get("layout")) {
            Some(layout) => vec![layout],
            None if self.outline.has_header() || self.console.is_some() => vec![Layout::Rows],
            None if self.ruled.settings::<Map>().width.is_some() => vec![Layout::Rows],
            None => vec![Layout::Rows, Layout::Columns],
        };
        let mut best: Option<(f32, usize, Map, Layout)> = None;
        for cells in self.codings(edges.count()) {
            let Ok(coding) = Coding::of(&cells) else { continue };
            let lacking =
                self.values.iter().filter(|&&value| coding.cell(value.into()).tile >= edges.count()).count();
            if lacking > 1 + self.values.len() / 16 || coding.tile_numbers() < self.values.len() as u64 / 2 {
                continue;
            }
            for &layout in &layouts {
                let (score, pairs) = self.score(edges, &coding, layout, 0);
                // The usual reading comes first, and another must clearly beat it.
                if best.as_ref().is_none_or(|best| score > best.0 + 0.04) {
                    best = Some((score, pairs, cells.clone(), layout));
                }
            }
        }
        let (score, pairs, cells, layout) = best?;
        // In a smooth picture, any tiles with near numbers meet. They still do when all numbers are a little off.
        let coding = Coding::of(&cells).ok()?;
        let near_misses = NEAR_MISSES.iter().filter(|_| score > 0.0);
        let by_smoothness =
            near_misses.map(|&off| self.score(edges, &coding, layout, off).0).fold(0.0, f32::max);
        let score = score - by_smoothness;
        if layout != layouts[0] && score < LEAST_FOR_COLUMNS {
            return None;
        }
        let map = Form::of(&self.outline.laid_out(layout)).with(&Form::of(&cells)).settings();
        Some(Fit {
            map: Map { tile: Some(edges.size), ..map },
            score,
            pairs,
            is_of_sure_map: self.outline.is_sure,
        })
    }

    /// How well the tiles meet, which they must in both directions, and how many pairs have shown that. Each
    /// number is `off` by so many tiles, and its neighbour by as many the other way.
    fn score(&self, edges: &Edges, coding: &Coding, layout: Layout, off: isize) -> (f32, usize) {
        let mut scores = [0.0; 2];
        let mut count = 0;
        for (nth, pairs) in self.pairs.iter().enumerate() {
            let is_below = (nth == 1) == (layout == Layout::Rows);
            // Tiles that lie together in any picture meet, whatever the map.
            let step = if is_below { edges.columns } else { 1 };
            let is_telling = |[a, b]: &[Cell; 2]| {
                a.tile.max(b.tile) < edges.count() && a.tile != b.tile && a.tile + step != b.tile
            };
            let cells = pairs.iter().map(|pair| pair.map(|value| coding.cell(value.into())));
            let moved = |cell: Cell, by: isize| Cell {
                tile: (cell.tile as isize + by).rem_euclid(edges.count() as isize) as usize,
                ..cell
            };
            let cells: Vec<_> =
                cells.filter(is_telling).map(|[a, b]| [moved(a, off), moved(b, -off)]).collect();
            let meeting = |shift: usize| {
                let partners = cells.iter().cycle().skip(shift);
                cells
                    .iter()
                    .zip(partners)
                    .map(|([a, _], [_, b])| edges.meeting(*a, *b, is_below))
                    .sum::<f32>()
            };
            let by_chance = meeting(cells.len() * 3 / 7);
            scores[nth] = (meeting(0) - by_chance) / ((cells.len() as f32 - by_chance).max(0.0) + 4.0);
            count += cells.len();
        }
        let mean = (scores[0] + scores[1]) / 2.0;
        (mean.min(2.0 * scores[0].min(scores[1])), count)
    }
}
