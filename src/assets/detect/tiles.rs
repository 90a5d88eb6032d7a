//! Tiles and sprites of one size, as a sheet that is about square.

use super::changes::{Changes, Steps};
use super::cost::cost;
use crate::assets::kinds::Picture;
use crate::assets::{Image, Layout, Mask, Raster};

/// A picture that is so many times higher than wide is a strip of tiles.
const STRIP: usize = 3;

/// How many tiles lie side by side on a sheet.
pub(super) fn columns(tiles: usize, [width, height]: [usize; 2]) -> usize {
    let square = (tiles * height).div_ceil(width).isqrt().max(1);
    // What was drawn in rows of 16 then comes out whole.
    if (11..=23).contains(&square) { 16 } else { square }
}

/// The height of the tiles in a strip: that at which rows differ most from those above them.
fn tile_height(strip: &Image) -> Option<usize> {
    let rows: Vec<_> = strip.rows().collect();
    let seam = |y: usize| rows[y].iter().zip(rows[y - 1]).filter(|(a, b)| a != b).count() as f32;
    let seams: Vec<f32> = (1..rows.len()).map(seam).collect();
    let usual = seams.iter().sum::<f32>() / seams.len() as f32 + 0.1;
    let contrast = |height: usize| {
        let between_tiles: Vec<f32> = seams.iter().skip(height - 1).step_by(height).copied().collect();
        let mean = between_tiles.iter().sum::<f32>() / between_tiles.len() as f32;
        let squareness = if height == strip.width { 0.1 } else { 0.0 };
        ((mean - usual).abs() / usual + squareness) * (between_tiles.len() as f32).powf(0.25)
    };
    let heights = (4..=strip.height / 2)
        .filter(|height| strip.height.is_multiple_of(*height) && *height <= 4 * strip.width);
    heights
        .map(|height| (contrast(height), height))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, height)| height)
}

/// The mask that the lowest or the highest plane of a strip is: no colour shows where that is clear.
fn mask_of(strip: &Image, depth: usize) -> Option<Mask> {
    let mut counts = vec![0; 1 << depth];
    strip.pixels.iter().for_each(|&pixel| counts[usize::from(pixel)] += 1);
    let last = 1 << (depth - 1);
    let masks =
        [(Mask::Solid, 1, 0), (Mask::Clear, 1, 1), (Mask::SolidLast, last, 0), (Mask::ClearLast, last, last)];
    let is_mask = |&(_, bit, clear): &(Mask, usize, usize)| {
        let all_clear: usize =
            (0..counts.len()).filter(|number| number & bit == clear).map(|number| counts[number]).sum();
        let share = 100 * all_clear / strip.pixels.len();
        (5..=97).contains(&share) && 200 * (all_clear - counts[clear]) <= strip.pixels.len() - all_clear
    };
    masks.into_iter().find(is_mask).map(|(mask, ..)| mask)
}

/// `form`, or a sheet if its picture is a strip. `bytes` end with the pixels.
pub(super) fn as_sheet(mut form: Picture, raster: &Raster, bytes: &[u8]) -> Picture {
    if form.tile.is_none() && raster.height <= STRIP * raster.width {
        return form;
    }
    let strip = raster.read(bytes);
    if raster.is_planar() && raster.depth > 2 {
        form.mask = mask_of(&strip, raster.depth);
        form.depth = Some(raster.depth - usize::from(form.mask.is_some()));
    }
    // A form cannot say how many tiles there are, only how high they reach.
    if form.height.is_some() {
        return form;
    }
    let has_whole_planes = form.tile.is_none() && form.layout == Some(Layout::Planes) && raster.depth > 1;
    let height = match form.tile.map(|[_, height]| height).or_else(|| tile_height(&strip)) {
        Some(height) => height,
        None if has_whole_planes => return form,
        None => raster.height / columns(raster.height, [raster.width, 1]),
    };
    let tile = [raster.width, height];
    let layout = if has_whole_planes { Some(Layout::WholePlanes) } else { form.layout };
    Picture {
        layout,
        tile: Some(tile),
        width: Some(raster.width * columns(raster.height / height, tile)),
        ..form
    }
}

/// `form`, for so many frames of one size. If those would make a strip, they make a sheet.
pub fn with_frames(form: Picture, frames: usize, [width, height]: [usize; 2]) -> Picture {
    if frames < 2 || frames * height <= STRIP * width {
        return Picture { width: Some(width), ..form };
    }
    Picture { tile: Some([width, height]), width: Some(width * columns(frames, [width, height])), ..form }
}

pub(super) fn console_sheet(len: usize, layout: Layout, depth: usize) -> Option<Picture> {
    let tiles = len / (8 * depth);
    let width = 8 * columns(tiles, [8, 8]);
    let form = Picture { layout: Some(layout), width: Some(width), depth: Some(depth), ..Picture::default() };
    (tiles >= 2 && len.is_multiple_of(8 * depth)).then_some(form)
}

/// How to read `bytes`, if they are tiles in one of a console's layouts.
pub(super) fn of_console(bytes: &[u8], layouts: &[(Layout, usize)]) -> Option<Picture> {
    let steps = Steps::of(bytes);
    if steps.counting > 0.06 || steps.sameness < 0.2 {
        return None;
    }
    let judged = |&(layout, depth): &(Layout, usize)| {
        let form = console_sheet(bytes.len(), layout, depth)?;
        let row = if matches!(layout, Layout::MegaDrive | Layout::MasterSystem) { 4 } else { 2 };
        let down = Changes::of(bytes, row);
        let far =
            Changes::of(bytes, (bytes.len() / 3).next_multiple_of(8 * depth).min(bytes.len() / 2) + 3 * row);
        let is_tiles = down.within_bytes > 0.72 && down.within_words > 0.4 && down.bits < 0.92 * far.bits;
        let strip = Raster::new(&Picture { width: Some(8), ..form.clone() }, bytes.len()).ok()?;
        is_tiles.then(|| (cost(&strip, bytes, 16 << 10, true), form))
    };
    layouts.iter().filter_map(judged).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, form)| form)
}
