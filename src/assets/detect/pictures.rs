//! Finds the layout, width and depth of a bare picture.
//!
//! Each reading whose rows have a likely length is tried, and the one wins whose pixels are cheapest to tell from
//! their neighbours. Each round judges fewer readings on more pixels.

use super::changes::{Changes, Steps, is_level};
use super::cost::cost;
use super::frames::{Frame, Margin, frames, palette_among};
use super::palettes::Neighbours;
use super::rows::{FEWEST_ROWS, LONGEST_ROW, likely_rows};
use super::{tables, tiles};
use crate::assets::kinds::Picture;
use crate::assets::{Colours, Layout, PaletteRule, Raster};
use crate::media::{big_endian, little_endian};

/// A smaller payload has too few rows to judge, and a larger one is no screen.
const SIZES: std::ops::RangeInclusive<usize> = 512..=1 << 20;
const NARROWEST: usize = 16;

/// Bytes that are narrower than this are more often a map than a picture.
const WIDE: usize = 160;

/// How many readings pass the first judgement.
const FINALISTS: usize = 12;

/// About so many pixels are read in the first judgement, and in the last.
const FEW_PIXELS: usize = 12 << 10;
const MANY_PIXELS: usize = 192 << 10;

/// A picture costs at most this share of what it would if the row above told nothing.
const MOST_COST: f32 = 0.9;

/// What is known of a game's machine.
#[derive(Clone, Copy)]
pub struct Hardware {
    /// How it stores a colour in two bytes.
    pub words: Colours,
    /// The layouts and depths of a console's tiles.
    pub tiles: &'static [(Layout, usize)],
}

impl Default for Hardware {
    fn default() -> Self {
        Self { words: Colours::Amiga, tiles: &[] }
    }
}

struct Reading {
    form: Picture,
    raster: Raster,
    end: usize,
    /// How far apart like bytes lie.
    row: usize,
    /// What its cost is multiplied by, so that a usual reading wins where the pixels cannot tell.
    prior: f32,
}

fn has_screen_size(raster: &Raster) -> bool {
    matches!(raster.width, 320 | 640) && matches!(raster.height, 200 | 256 | 400 | 480 | 512)
}

fn is_usual_screen(raster: &Raster) -> bool {
    raster.width == 320 && matches!(raster.height, 200 | 256) && !raster.has_tiles()
}

impl Reading {
    /// If the frame has whole rows or tiles of this shape.
    fn new(bytes: &[u8], frame: &Frame, row: usize, shape: &Picture) -> Option<Self> {
        let skip = frame.pixels.start;
        let mut form = Picture { skip: (skip > 0).then_some(skip), ..shape.clone() };
        let raster = Raster::new(&form, frame.pixels.end).ok()?;
        let is_whole = raster.width * raster.height * raster.depth == 8 * frame.pixels.len();
        if !is_whole || !(NARROWEST..=LONGEST_ROW).contains(&raster.width) || raster.height < FEWEST_ROWS {
            return None;
        }
        if Raster::new(&form, bytes.len()).ok()?.height != raster.height {
            form.height = Some(raster.height);
        }
        let of_margin = match frame.margin {
            Margin::Palette(count) if count.ilog2().abs_diff(raster.depth as u32) <= 1 => 0.96,
            Margin::None => 1.0,
            Margin::OfScreen if has_screen_size(&raster) => 1.0,
            Margin::Header if has_size(&bytes[..skip], &raster) => 0.96,
            _ => return None,
        };
        let slimness = (raster.tile_height as f32 / raster.width as f32 / 0.7).log2().abs();
        let of_shape = if is_usual_screen(&raster) {
            0.82
        } else if has_screen_size(&raster) {
            0.9
        } else {
            1.0 + 0.03 * (slimness - 1.0).max(0.0)
        };
        Some(Self { form, raster, end: frame.pixels.end, row, prior: of_margin * of_shape })
    }

    /// Its form as a user wants it: tiles as a sheet, and with a palette that lies beside the pixels.
    fn finished(self, bytes: &[u8], hardware: Hardware) -> Picture {
        let mut form = tiles::as_sheet(self.form, &self.raster, &bytes[..self.end]);
        let margins = [0..form.skip.unwrap_or(0), self.end..bytes.len()];
        if margins.iter().any(|margin| !margin.is_empty()) {
            let neighbours = Neighbours::of(&self.raster.read(bytes));
            let depth = form.depth.unwrap_or(self.raster.depth);
            form.palette =
                palette_among(bytes, margins, depth, hardware.words, &neighbours).map(PaletteRule::At);
        }
        form
    }
}

/// Whether a header has a picture's height, and its width in pixels, bytes or words.
fn has_size(header: &[u8], raster: &Raster) -> bool {
    let numbers = || {
        (0..header.len())
            .flat_map(|at| [big_endian(header, at, 2), little_endian(header, at, 2), header[at].into()])
    };
    let widths = [raster.width, raster.width / 8, raster.width / 16];
    numbers().any(|number| number == raster.height) && numbers().any(|number| widths.contains(&number))
}

/// Each way to lay out planes in which like bytes lie `row` apart.
fn planar_shapes(row: usize) -> Vec<Picture> {
    const WIDEST_TILE: usize = 64;

    let mut shapes: Vec<_> = (1..=8).map(|depth| Picture::shaped(Layout::Planes, 8 * row, depth)).collect();
    for depth in (2..=8).filter(|depth| row.is_multiple_of(*depth)) {
        shapes.extend(
            [Layout::Interleaved, Layout::Words]
                .map(|layout| Picture::shaped(layout, 8 * row / depth, depth)),
        );
    }
    if 8 * row <= WIDEST_TILE {
        for (height, depth) in
            [8, 16, 24, 32, 48, 64].into_iter().flat_map(|height| (2..=7).map(move |depth| (height, depth)))
        {
            shapes.push(Picture {
                tile: Some([8 * row, height]),
                ..Picture::shaped(Layout::Planes, 8 * row, depth)
            });
        }
    }
    shapes
}

fn may_be_planes(bytes: &[u8], row: usize) -> bool {
    let changes = Changes::of(bytes, row);
    // A font has its letters at the starts of bytes, so a screen's rows get more credit.
    let least = if row.is_multiple_of(40) { 0.4 } else { 0.75 };
    changes.within_bytes > least && changes.within_words > least - 0.1
}

fn may_be_bytes(steps: &Steps, raster: &Raster) -> bool {
    let is_shaded = steps.small > 0.25 && steps.values >= 24;
    let is_large = raster.width >= WIDE && 8 * raster.height >= raster.width;
    let is_telling = is_large || is_shaded;
    is_telling && steps.counting < 0.12 && steps.sameness > 0.7
}

fn keep_best(readings: &mut Vec<Reading>, kept: usize, cost: impl Fn(&Raster) -> f32) {
    if readings.len() > kept {
        // No cost is negative, so their bits sort as they do.
        readings.sort_by_cached_key(|reading| (cost(&reading.raster) * reading.prior).to_bits());
        readings.truncate(kept);
    }
}

/// The likeliest readings. Unless several are `wanted`, there is none for what shows no rows.
fn best(bytes: &[u8], hardware: Hardware, wanted: usize) -> Vec<Reading> {
    if !SIZES.contains(&bytes.len()) || is_level(bytes) {
        return Vec::new();
    }
    let frames = frames(bytes, hardware.words);
    let rows = likely_rows(bytes, &frames.iter().map(|frame| frame.pixels.len()).collect::<Vec<_>>());
    if !rows.are_plain
        && wanted == 1
        && !frames.iter().any(|frame| matches!(frame.margin, Margin::Palette(_)))
    {
        return Vec::new();
    }
    let readings_of = |row: usize, shapes: &[Picture]| {
        let fitting = frames.iter().filter(|frame| frame.pixels.len().is_multiple_of(row));
        fitting
            .flat_map(|frame| shapes.iter().filter_map(move |shape| Reading::new(bytes, frame, row, shape)))
            .collect::<Vec<_>>()
    };
    let planar = rows.lengths.iter().filter(|&&row| may_be_planes(bytes, row));
    let mut readings: Vec<_> = planar.flat_map(|&row| readings_of(row, &planar_shapes(row))).collect();
    readings.extend(
        rows.lengths.iter().flat_map(|&row| readings_of(row, &[Picture::shaped(Layout::Rows, row, 8)])),
    );
    keep_best(&mut readings, FINALISTS, |raster| cost(raster, bytes, FEW_PIXELS, true));
    keep_best(&mut readings, wanted, |raster| cost(raster, bytes, MANY_PIXELS, true));
    readings
}

fn is_picture(reading: &Reading, bytes: &[u8]) -> bool {
    let raster = &reading.raster;
    if !raster.is_planar() && !has_screen_size(raster) && !may_be_bytes(&Steps::of(bytes), raster) {
        return false;
    }
    let as_picture = cost(raster, bytes, MANY_PIXELS, true);
    as_picture <= MOST_COST * cost(raster, bytes, MANY_PIXELS, false)
        && beats_tables(reading, bytes, as_picture)
}

/// Whether a reading explains `bytes` better than a table of numbers does. `as_picture` is its cost.
fn beats_tables(reading: &Reading, bytes: &[u8], as_picture: f32) -> bool {
    /// How much more than a table a picture may cost, if it has a screen's size, and if not.
    const MOST_FOR_SCREEN: f32 = 1.4;
    const MOST: f32 = 1.15;
    /// A picture that gains less than the first over a table must not be striped: the two add up to the second.
    const CLEAR_GAIN: f32 = 0.68;
    const MOST_WITH_STRIPES: f32 = 1.55;
    /// The bits for each byte of a screen with a few words on it, which any reading explains.
    const NEARLY_BLANK: f32 = 0.25;

    let raster = &reading.raster;
    let rows = [2, 4, 6, 8, 10, 12].into_iter().chain([reading.row]);
    let as_table = rows.map(|row| tables::cost(bytes, row)).fold(f32::MAX, f32::min);
    let share = as_picture / as_table;
    match share {
        ..CLEAR_GAIN => true,
        _ if as_picture < NEARLY_BLANK => true,
        _ if tables::has_rising_column(bytes) => false,
        _ if has_screen_size(raster) => share < MOST_FOR_SCREEN,
        _ => share < MOST && share + tables::stripes(raster, bytes) < MOST_WITH_STRIPES,
    }
}

/// How to read `bytes`, if they are a picture.
pub fn picture(bytes: &[u8], hardware: Hardware) -> Option<Picture> {
    if !hardware.tiles.is_empty() {
        return tiles::of_console(bytes, hardware.tiles);
    }
    let best = best(bytes, hardware, 1).pop()?;
    is_picture(&best, bytes).then(|| best.finished(bytes, hardware))
}

/// The readings that are worth a try where there is other evidence, such as a screenshot.
pub fn likely_readings(bytes: &[u8], hardware: Hardware) -> Vec<Picture> {
    let of_console =
        hardware.tiles.iter().filter_map(|&(layout, depth)| tiles::console_sheet(bytes.len(), layout, depth));
    of_console
        .chain(best(bytes, hardware, 5).into_iter().map(|reading| reading.finished(bytes, hardware)))
        .collect()
}

/// Whether a reading that is right for other payloads of this length may be right for this one too.
pub fn suits(form: &Picture, bytes: &[u8]) -> bool {
    let Ok(raster) = Raster::new(form, bytes.len()) else { return false };
    let cost = |looks_up| cost(&raster, bytes, FEW_PIXELS, looks_up);
    raster.depth <= 8 && cost(true) < 0.97 * cost(false)
}

pub fn is_screen(form: &Picture, len: usize) -> bool {
    Raster::new(form, len).is_ok_and(|raster| is_usual_screen(&raster))
}
