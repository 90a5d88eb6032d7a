//! Judges a reading by how cheaply its pixels can be told from their neighbours, in bits for each byte.

use crate::assets::Raster;
use crate::cpu::with_best_instructions;

/// So many rows are read together.
const BAND: usize = 6;

/// A pixel's *event* is the first of five neighbours that it equals, or this.
const NONE_ALIKE: u16 = 5;
const EVENTS: usize = 8;
const CLASSES: usize = 256 * EVENTS;

/// Neighbours often have one class. Each is counted in a table of its own, so that it need not wait for the last.
const LANES: usize = 2;

/// The bits that a coder needs for these counts, if it pays `novelty` for each symbol that it has to learn.
pub(super) fn bits(counts: &[u32], novelty: f32) -> f32 {
    let total = counts.iter().sum::<u32>() as f32;
    if total == 0.0 {
        return 0.0;
    }
    let seen = counts.iter().filter(|&&count| count > 0).map(|&count| count as f32);
    seen.map(|count| count * (total / count).log2() + novelty).sum()
}

/// Sorts each pixel behind the first two rows of `band` by which of its neighbours are alike, and by its event.
/// The pixel above lies `row` back. The loop has no branch, so it becomes vector instructions.
#[inline(always)]
fn classify(band: &[u16], width: usize, row: usize, classes: &mut [u16]) {
    let len = classes.len();
    let behind = |back: usize| &band[2 * width - back..][..len];
    let here = behind(0);
    let left = behind(1);
    let far = behind(2);
    let up = behind(row);
    let corner = behind(row + 1);
    let ahead = behind(row - 1);
    let high = behind(2 * row);
    for at in 0..len {
        let alike = u16::from(left[at] == up[at]) << 7
            | u16::from(left[at] == corner[at]) << 6
            | u16::from(up[at] == corner[at]) << 5
            | u16::from(up[at] == ahead[at]) << 4
            | u16::from(left[at] == far[at]) << 3
            | u16::from(up[at] == high[at]) << 2
            | u16::from(far[at] == up[at]) << 1
            | u16::from(left[at] == 0);
        let differs = |other: &[u16]| u16::from(other[at] != here[at]);
        let event = differs(left)
            * (1 + differs(up) * (1 + differs(high) * (1 + differs(ahead) * (1 + differs(far)))));
        classes[at] = alike * EVENTS as u16 + event;
    }
}

/// From about `sample` pixels. Unless it `looks_up`, it misses the row above.
pub(super) fn cost(raster: &Raster, bytes: &[u8], sample: usize, looks_up: bool) -> f32 {
    let width = raster.width;
    let depth = raster.depth;
    let highest = (1 << depth) - 1;
    let bands = (sample / (BAND * width)).max(3);
    let row = if looks_up { width } else { width - 2 * width / 7 };
    let mut lanes = [[0_u32; CLASSES]; LANES];
    let mut new_colours = [0; 256];
    let mut pixels = 0;
    let mut band = Vec::new();
    let mut classes = Vec::new();
    let mut new_places = Vec::new();
    for top in (0..raster.height).step_by((raster.height / bands).max(BAND)) {
        band.clear();
        band.resize(2_usize.saturating_sub(top) * width, 0);
        raster.read_rows(bytes, top.saturating_sub(2)..raster.height.min(top + BAND), &mut band);
        classes.resize(band.len() - 2 * width, 0);
        with_best_instructions(
            #[inline(always)]
            || classify(&band, width, row, &mut classes),
        );
        let mut new_count = 0;
        new_places.resize(classes.len(), 0);
        for (at, &class) in classes.iter().enumerate() {
            lanes[at % LANES][usize::from(class) % CLASSES] += 1;
            new_places[new_count] = 2 * width + at;
            new_count += usize::from(class % EVENTS as u16 == NONE_ALIKE);
        }
        for &at in &new_places[..new_count] {
            let [left, pixel] = [band[at - 1], band[at]];
            // Near colours often have near numbers.
            let symbol = if depth > 4 {
                pixel.wrapping_sub(left) & highest
            } else {
                (left & highest) << depth | pixel & highest
            };
            new_colours[usize::from(symbol) % 256] += 1;
        }
        pixels += classes.len();
    }
    let events: [u32; CLASSES] = std::array::from_fn(|class| lanes.iter().map(|lane| lane[class]).sum());
    let tables = events.chunks(EVENTS).chain(new_colours.chunks(1 << depth));
    tables.map(|counts| bits(counts, 2.0)).sum::<f32>() / (pixels * depth) as f32 * 8.0
}
