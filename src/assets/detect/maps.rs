//! Finds the cells and the size of a map.
//!
//! Few different tiles fit beside or below any one. So the width is the distance at which there are fewest different
//! pairs of cells, and a header often has that number too.

use super::Hardware;
use super::changes::{Changes, is_level};
use crate::assets::Encoding::{self, U8, U16Be, U16Le, U32Be, U32Le};
use crate::assets::kinds::Map;
use crate::assets::kinds::map::{Side, SizeField};
use crate::assets::{Bits, Layout};
use std::ops::RangeInclusive;

const SIZES: RangeInclusive<usize> = 128..=1 << 19;
const SIDES: RangeInclusive<usize> = 8..=1024;
const LONGEST_HEADER: usize = 256;

/// So many cells are looked at.
const SAMPLE: usize = 8192;

/// With no header to show it, a narrower map is more often a table or a strip of tiles.
const NARROWEST: usize = 16;

/// The most cells that a console's video memory has.
const LARGEST_SCREEN: usize = 128 * 64;

/// A way to read some bytes as cells. Its lines are rows, though they may turn out to be columns.
#[derive(Clone)]
pub struct Outline {
    pub map: Map,
    pub values: Vec<u32>,
    pub line: usize,
    /// It is a map, even if no tiles are found for it.
    pub is_sure: bool,
}

/// How many different pairs the cells make with those at a distance.
struct Pairs<'a> {
    values: &'a [u32],
    /// The cells that are the first of a pair. Each has a partner at any distance that is asked for.
    sample: std::ops::Range<usize>,
    /// How many there are at no distance, and at one where cells have nothing to do with each other.
    fewest: f32,
    by_chance: f32,
}

impl<'a> Pairs<'a> {
    fn of(values: &'a [u32]) -> Self {
        let reach = values.len() / 3;
        let len = (values.len() - reach).min(SAMPLE);
        let start = (values.len() - reach - len) / 2;
        let mut pairs = Self { values, sample: start..start + len, fewest: 0.0, by_chance: 0.0 };
        pairs.fewest = pairs.count(0);
        let mut far = [reach, reach * 5 / 7, reach * 4 / 11].map(|distance| pairs.count(distance));
        far.sort_by(f32::total_cmp);
        Self { by_chance: far[1], ..pairs }
    }

    fn count(&self, distance: usize) -> f32 {
        let mut seen = [0_u64; 1024];
        let partners = &self.values[self.sample.start + distance..];
        for (value, partner) in self.values[self.sample.clone()].iter().zip(partners) {
            let hash = (value.wrapping_mul(0x9E37_79B1) ^ partner).wrapping_mul(0x85EB_CA6B) >> 16;
            seen[hash as usize / 64] |= 1 << (hash % 64);
        }
        seen.iter().map(|bits| bits.count_ones()).sum::<u32>() as f32
    }

    /// From 0, where a cell tells its partner, to 1 where it tells nothing.
    fn looseness(&self, distance: usize) -> f32 {
        (self.count(distance) - self.fewest) / (self.by_chance - self.fewest + 1.0)
    }

    /// How far the pairs at this distance are fewer than those beside it, in standard deviations.
    fn dip(&self, line: usize) -> f32 {
        let beside = self.count(line - 1).min(self.count(line + 1));
        (beside - self.count(line)) / (beside.sqrt() + 1.0)
    }

    /// The few of `lines` whose dips are worth counting. Where two cells are equal, so are often those below them.
    fn likely(&self, lines: impl Iterator<Item = usize>) -> Vec<usize> {
        const TWINS: usize = 768;
        const KEPT: usize = 6;

        let reach = (self.values.len() / 3).min(SIDES.end() + 2);
        let seen = &self.values[self.sample.start..self.sample.end + reach];
        let hashes = Vec::from_iter(seen.iter().map(|value| (value.wrapping_mul(0x9E37_79B1) >> 20) as u16));
        let mut last_places = vec![None; 1 << 12];
        let starts_of_runs = (1..self.sample.len()).filter(|&at| hashes[at] != hashes[at - 1]);
        let twins: Vec<_> = starts_of_runs
            .filter_map(|at| Some([last_places[usize::from(hashes[at])].replace(at as u16)?.into(), at]))
            .collect();
        let mut equal = vec![0_u16; reach];
        for &[first, second] in twins.iter().step_by(twins.len() / TWINS + 1) {
            for ((count, a), b) in equal.iter_mut().zip(&hashes[first..]).zip(&hashes[second..]) {
                *count += u16::from(a == b);
            }
        }
        let peak = |line: usize| {
            let beside = f32::from(equal[line - 1].max(equal[line + 1]));
            (f32::from(equal[line]) - beside) / (beside.sqrt() + 1.0)
        };
        let mut peaks: Vec<_> =
            lines.map(|line| (peak(line), line)).filter(|(peak, _)| *peak > 0.0).collect();
        peaks.sort_by(|a, b| b.0.total_cmp(&a.0));
        peaks.into_iter().take(KEPT).map(|(_, line)| line).collect()
    }

    /// In a table of numbers, a far row tells as much as the next one.
    fn fades(&self, line: usize) -> bool {
        let rows = self.values.len() / 3 / line;
        [rows, rows * 2 / 3].iter().any(|rows| self.looseness(line) < 0.7 * self.looseness(rows * line))
    }
}

/// The encoding whose bytes each have values of their own kind.
fn likely_cell(bytes: &[u8]) -> Encoding {
    let sample = &bytes[bytes.len() / 16 * 4..];
    let words = &sample.as_chunks::<4>().0;
    let mut counts = [[0_usize; 256]; 4];
    for word in words.iter().step_by(words.len() / SAMPLE + 1) {
        word.iter().zip(&mut counts).for_each(|(&byte, counts)| counts[usize::from(byte)] += 1);
    }
    let all: usize = counts[0].iter().sum();
    let unlike =
        |a: usize, b: usize| counts[a].iter().zip(counts[b]).map(|(a, b)| a.abs_diff(b)).sum::<usize>() / 2;
    let is_zero = |nth: usize| 20 * counts[nth][0] > 19 * all;
    let values = |nth: usize| counts[nth].iter().filter(|&&count| count > 0).count();
    let [even, odd] = [values(0) + values(2), values(1) + values(3)];
    let has_words = 10 * unlike(0, 1).min(unlike(2, 3)) > 3 * all && 2 * even.min(odd) < even.max(odd);
    match [0, 1, 2, 3].map(is_zero) {
        [true, true, false, _] => U32Be,
        [_, false, true, true] => U32Le,
        _ if !has_words => U8,
        _ if even < odd => U16Be,
        _ => U16Le,
    }
}

fn values_of(bytes: &[u8], cell: Encoding) -> Vec<u32> {
    bytes.chunks_exact(cell.width()).map(|value| cell.read(value).unwrap_or(0) as u32).collect()
}

impl Outline {
    fn new(bytes: &[u8], cell: Encoding, skip: usize, [line, lines]: [usize; 2]) -> Self {
        let map = Map {
            skip: (skip > 0).then_some(skip),
            cell: Some(cell),
            width: Some(Side::Number(line)),
            height: Some(Side::Number(lines)),
            ..Map::default()
        };
        Self {
            map,
            values: values_of(&bytes[skip..][..line * lines * cell.width()], cell),
            line,
            is_sure: false,
        }
    }

    pub fn has_header(&self) -> bool {
        matches!(self.map.width, Some(Side::Field(_)))
    }

    /// Its form, if its lines are rows or if they are columns.
    pub fn laid_out(&self, layout: Layout) -> Map {
        let is_turned = layout != self.map.layout.unwrap_or(Layout::Rows);
        let Map { width, height, .. } = self.map.clone();
        let (width, height) = if is_turned { (height, width) } else { (width, height) };
        Map { width, height, layout: (layout == Layout::Columns).then_some(layout), ..self.map.clone() }
    }
}

/// Each two numbers of a header that would be the width and the height of the cells behind it.
fn by_headers(bytes: &[u8], cell: Encoding) -> Vec<Outline> {
    let mut found = Vec::new();
    for encoding in [U32Be, U32Le, U16Be, U16Le, U8] {
        let step = encoding.width();
        // Any two bytes may be a size by chance, so those must come first.
        let reach = if encoding == U8 { 1 } else { LONGEST_HEADER.min(bytes.len() - 2 * step) };
        for at in (0..reach).step_by(2) {
            let [width, height] = [at, at + step].map(|at| encoding.read(&bytes[at..]).unwrap_or(0) as usize);
            if !SIDES.contains(&width) || !SIDES.contains(&height) {
                continue;
            }
            let Some(spare) = bytes.len().checked_sub(width * height * cell.width() + at + 2 * step) else {
                continue;
            };
            let skip = at + 2 * step + spare;
            if skip > LONGEST_HEADER {
                continue;
            }
            let field = |at| Some(Side::Field(SizeField { within: None, at, encoding }));
            for (layout, line) in [(None, width), (Some(Layout::Columns), height)] {
                let mut outline = Outline::new(bytes, cell, skip, [line, width * height / line]);
                outline.map = Map { width: field(at), height: field(at + step), layout, ..outline.map };
                found.push(outline);
            }
        }
    }
    found
}

fn by_best_header(bytes: &[u8], cell: Encoding, ruled: &Map) -> Option<Outline> {
    let judged = |outline: Outline| {
        let pairs = Pairs::of(&outline.values);
        let dip = pairs.dip(outline.line);
        let is_sure = dip > 0.5 && pairs.looseness(1).max(pairs.looseness(outline.line)) < 0.65;
        (dip, Outline { is_sure, ..outline })
    };
    let suiting = by_headers(bytes, cell)
        .into_iter()
        .filter(|outline| ruled.skip.is_none_or(|skip| Some(skip) == outline.map.skip));
    // Rows come first, and win a tie.
    let best = suiting.map(judged).reduce(|best, other| if other.0 > best.0 { other } else { best });
    best.filter(|(dip, _)| *dip > 0.0).map(|(_, outline)| outline)
}

/// Whether the cells that fill no line lie behind the map, and are no header. Those of the map lie above or below
/// others as cells do elsewhere.
fn has_spare_cells_behind(values: &[u32], line: usize) -> bool {
    let spare = values.len() % line;
    let pairs = Vec::from_iter(values.iter().zip(&values[line..]));
    let (first, others) = pairs.split_at(spare);
    let (inner, last) = others.split_at(others.len() - spare);
    let strange = |end: &[_]| end.iter().filter(|pair| !inner.contains(pair)).count();
    strange(last) > strange(first)
}

/// The outline that the cells themselves show. `ruled` has what a rule says of them.
fn by_pairs(bytes: &[u8], ruled: &Map, is_map: bool) -> Option<Outline> {
    let cell = ruled.cell.unwrap_or_else(|| likely_cell(bytes));
    let start = ruled.skip.unwrap_or(bytes.len() % cell.width());
    let values = values_of(bytes.get(start..)?, cell);
    let pairs = Pairs::of(&values);
    let along = pairs.looseness(1);
    if values.len() < SIDES.start().pow(2) || along > 0.75 && !is_map {
        return None;
    }
    if let Some(outline) = by_best_header(bytes, cell, ruled) {
        return Some(outline);
    }
    if along > 0.6 && !is_map {
        return None;
    }
    let spare = |line: usize| values.len() % line;
    let lines = (NARROWEST..=*SIDES.end()).filter(|line| line * SIDES.start() <= values.len());
    let lines = lines.filter(|&line| spare(line) * cell.width() <= LONGEST_HEADER);
    let dips = pairs.likely(lines).into_iter().map(|line| (pairs.dip(line), line));
    let (dip, line) = dips.max_by(|a, b| a.0.total_cmp(&b.0))?;
    if dip < 1.0 {
        return None;
    }
    let has_header = ruled.skip.is_none() && !has_spare_cells_behind(&values, line);
    let skip = start + if has_header { spare(line) * cell.width() } else { 0 };
    let has_room = spare(line) * cell.width() <= LONGEST_HEADER / 4;
    let is_tight = along.max(pairs.looseness(line)) < 0.5 && pairs.fades(line);
    // The bits of a plane all change alike, and the low bits of a tile's number change most.
    let may_be_planes = cell == U8 && Changes::of(bytes, line).within_bytes > 0.85;
    let is_strip = values.len() / line > 16 * line;
    let is_sure =
        is_tight && has_room && !may_be_planes && !is_strip && dip > if spare(line) == 0 { 1.5 } else { 4.0 };
    Some(Outline { is_sure, ..Outline::new(bytes, cell, skip, [line, values.len() / line]) })
}

/// The cells that a console's video chip reads, for tiles in this layout.
pub(super) fn console_cells(tiles: Layout) -> Map {
    let bit = |bit| Some(Bits::new(bit, 1));
    let (cell, tile_bits, mirror_bit, flip_bit, palette_bits) = match tiles {
        Layout::MegaDrive => (U16Be, 11, bit(11), bit(12), Bits::new(13, 2)),
        Layout::Snes => (U16Le, 10, bit(14), bit(15), Bits::new(10, 3)),
        Layout::MasterSystem => (U16Le, 9, bit(9), bit(10), Bits::new(11, 1)),
        _ => return Map { cell: Some(U8), ..Map::default() },
    };
    let (tile_bits, palette_bits) = (Some(Bits::new(0, tile_bits)), Some(palette_bits));
    Map { cell: Some(cell), tile_bits, mirror_bit, flip_bit, palette_bits, ..Map::default() }
}

/// A screen has too few cells to show its width, so each usual one is tried with the tiles.
fn as_screens(bytes: &[u8], hardware: Hardware) -> Vec<Outline> {
    let Some(&(tiles, _)) = hardware.tiles.first() else { return Vec::new() };
    let cell = console_cells(tiles).encoding();
    let cells = bytes.len() / cell.width();
    let fits = |width: &usize| {
        bytes.len().is_multiple_of(width * cell.width()) && (4 * width..=LARGEST_SCREEN).contains(&cells)
    };
    let widths: &[usize] = match tiles {
        Layout::MegaDrive => &[40, 64, 32],
        Layout::GameBoy => &[32, 20],
        _ => &[32],
    };
    widths
        .iter()
        .copied()
        .filter(fits)
        .map(|width| Outline::new(bytes, cell, 0, [width, cells / width]))
        .collect()
}

/// The ways in which `bytes` may be a map, the likeliest first.
pub fn outlines(bytes: &[u8], hardware: Hardware) -> Vec<Outline> {
    if !SIZES.contains(&bytes.len()) {
        return Vec::new();
    }
    let may_be_map = !is_level(bytes);
    let mut all = Vec::from_iter(may_be_map.then(|| by_pairs(bytes, &Map::default(), false)).flatten());
    let screens = as_screens(bytes, hardware).into_iter();
    all.extend(Vec::from_iter(screens.filter(|screen| all.iter().all(|other| other.map != screen.map))));
    all
}

/// The outline of `bytes` as a map that is like another of their length, if their cells hang together so.
pub fn sibling_outline(bytes: &[u8], sibling: &Map) -> Option<Outline> {
    let outline = ruled_outline(bytes, sibling)?;
    let pairs = Pairs::of(&outline.values);
    (pairs.dip(outline.line) > 0.0).then_some(outline)
}

/// The outline of what a rule calls a map.
pub fn ruled_outline(bytes: &[u8], ruled: &Map) -> Option<Outline> {
    let number = |side: &Option<Side>| match side.as_ref()? {
        Side::Number(number) => Some(*number),
        Side::Field(SizeField { within: None, at, encoding }) => {
            encoding.read(bytes.get(*at..)?)?.try_into().ok()
        }
        Side::Field(_) => None,
    };
    if !SIZES.contains(&bytes.len()) || ruled.block.is_some() {
        return None;
    }
    if ruled.width.is_none() && ruled.height.is_none() {
        let outline = by_pairs(bytes, ruled, true)?;
        let map = outline.laid_out(ruled.layout.or(outline.map.layout).unwrap_or(Layout::Rows));
        return Some(Outline { map, is_sure: true, ..outline });
    }
    let has_columns = ruled.layout == Some(Layout::Columns);
    let line = number(if has_columns { &ruled.height } else { &ruled.width })?;
    let mut values = values_of(bytes.get(ruled.skip.unwrap_or(0)..)?, ruled.encoding());
    let lines = number(if has_columns { &ruled.width } else { &ruled.height });
    values.truncate(lines.map_or(values.len(), |lines| lines.saturating_mul(line)));
    if line < 2 || values.len() / line < 4 {
        return None;
    }
    let Map { skip, cell, layout, width, height, .. } = ruled.clone();
    Some(Outline {
        map: Map { skip, cell, layout, width, height, ..Map::default() },
        values,
        line,
        is_sure: true,
    })
}
