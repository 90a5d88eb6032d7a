//! The sprites of Bullfrog's banks, and the rows of the `.TAB` that has their offsets, widths and heights.
//!
//! On the PC the offset has its low byte first, and a sprite is runs. On the Amiga it is planes, padded to 16 pixels.

use super::image::{CLEAR, Image, MOST_PIXELS};
use super::{Form, Kind, Layout, Mask, Raster, Unfit, unfit};
use crate::media::{big_endian, little_endian};
use std::ops::Range;

const USUAL_ROW_LEN: usize = 6;
const LONGEST_RUN: usize = 127;
pub(super) const LONGEST_SIDE: usize = 255;

#[derive(Clone)]
pub struct Row {
    pub offset: usize,
    pub width: u8,
    pub height: u8,
}

impl Row {
    pub fn is_empty(&self) -> bool {
        self.width == 0 || self.height == 0
    }

    fn size(&self) -> (usize, usize) {
        (self.width.into(), self.height.into())
    }
}

fn has_runs(form: &Form) -> bool {
    form.layout.is_none_or(|layout| layout == Layout::Runs)
}

pub(super) fn depth(form: &Form) -> usize {
    if has_runs(form) { 8 } else { form.depth.unwrap_or(4).min(8) }
}

pub(super) fn has_mask(form: &Form) -> bool {
    has_runs(form) || form.mask.is_some_and(|mask| mask != Mask::None)
}

fn row_len(form: &Form) -> usize {
    form.row_bytes.unwrap_or(USUAL_ROW_LEN).clamp(USUAL_ROW_LEN, 256)
}

pub fn rows(form: &Form, index: &[u8]) -> Result<Vec<Row>, Unfit> {
    let offset = if has_runs(form) { little_endian } else { big_endian };
    let row = |row: &[u8]| Row { offset: offset(row, 0, 4), width: row[4], height: row[5] };
    let rows: Vec<_> = index.chunks_exact(row_len(form)).map(row).collect();
    let pixels: u64 = rows.iter().map(|row| u64::from(row.width) * u64::from(row.height)).sum();
    if !(1..=MOST_PIXELS as u64).contains(&pixels) {
        return Err(unfit("its index has no sprites, or too many"));
    }
    Ok(rows)
}

/// The index with these rows. A bank on the PC starts with the count of its sprites, and that follows too.
pub fn index_with(form: &Form, old: &[u8], rows: &[Row], bank: &mut [u8]) -> Vec<u8> {
    let len = row_len(form);
    let (listed, tail) = old.split_at(old.len() / len * len);
    let mut index = listed.to_vec();
    index.resize(rows.len() * len, 0);
    for (stored, row) in index.chunks_exact_mut(len).zip(rows) {
        let offset = row.offset as u32;
        stored[..4].copy_from_slice(&if has_runs(form) {
            offset.to_le_bytes()
        } else {
            offset.to_be_bytes()
        });
        stored[4..6].copy_from_slice(&[row.width, row.height]);
    }
    let old_rows = listed.len() / len;
    let count = little_endian(bank, 0, 2);
    let has_count = rows.iter().all(|row| row.is_empty() || row.offset >= 2) && count.abs_diff(old_rows) <= 1;
    if has_runs(form) && has_count && bank.len() >= 2 {
        bank[..2].copy_from_slice(&((count + rows.len() - old_rows) as u16).to_le_bytes());
    }
    [&index, tail].concat()
}

fn planes_len(form: &Form, width: usize, height: usize) -> usize {
    width.next_multiple_of(16) / 8 * height * (depth(form) + usize::from(has_mask(form)))
}

fn raster(form: &Form, width: usize, height: usize) -> Result<Raster, Unfit> {
    let own = Form {
        layout: form.layout,
        width: Some(width.next_multiple_of(16)),
        height: Some(height),
        depth: Some(depth(form)),
        mask: form.mask,
        ..Form::default()
    };
    Raster::new(&own, planes_len(form, width, height))
}

fn does_not_fit() -> Unfit {
    unfit("its index does not fit its sprites")
}

/// The length of the sprite that `bytes` start with.
pub fn stored_len(form: &Form, row: &Row, bytes: &[u8]) -> Result<usize, Unfit> {
    let (width, height) = row.size();
    let len = match has_runs(form) {
        true => unpack(bytes, width, height).map(|(_, len)| len),
        false => Some(planes_len(form, width, height)),
    };
    len.filter(|&len| len <= bytes.len()).ok_or_else(does_not_fit)
}

/// The sprite that `bytes` start with.
pub(super) fn decode(form: &Form, row: &Row, bytes: &[u8]) -> Result<Image, Unfit> {
    let (width, height) = row.size();
    if has_runs(form) {
        let (pixels, _) = unpack(bytes, width, height).ok_or_else(does_not_fit)?;
        return Ok(Image { width, height, pixels });
    }
    let own = &bytes[..stored_len(form, row, bytes)?];
    Ok(raster(form, width, height)?.read(own).left_part(width))
}

/// Each sprite with the number of its row.
pub(super) fn images(form: &Form, bank: &[u8], index: &[u8]) -> Result<Vec<(usize, Image)>, Unfit> {
    let rows = rows(form, index)?.into_iter().enumerate().filter(|(_, row)| !row.is_empty());
    rows.map(|(number, row)| Ok((number, decode(form, &row, bank.get(row.offset..).unwrap_or_default())?)))
        .collect()
}

/// The bytes for `image`. With the `old` ones of a sprite of its size, only its changed pixels differ.
pub(super) fn encode(form: &Form, image: &Image, old: Option<&[u8]>) -> Result<Vec<u8>, Unfit> {
    if has_runs(form) {
        return Ok(image.rows().flat_map(pack).collect());
    }
    let raster = raster(form, image.width, image.height)?;
    let mut bytes = old.map_or(vec![0; planes_len(form, image.width, image.height)], Vec::from);
    let mut stored = raster.read(&bytes);
    if old.is_none() && raster.has_mask() {
        stored.pixels.fill(CLEAR);
    }
    for (row, own) in stored.pixels.chunks_mut(raster.width).zip(image.rows()) {
        row[..own.len()].copy_from_slice(own);
    }
    raster.write(&mut bytes, &stored)?;
    Ok(bytes)
}

/// How to read a bank whose sprites lie one behind another, as `index` says, and fill most of `bank`.
pub fn recognise(bank: &[u8], index: &[u8]) -> Option<Form> {
    let form = |layout, depth, mask| Form {
        kind: Some(Kind::Sprites),
        layout: Some(layout),
        depth,
        mask,
        ..Form::default()
    };
    let runs = form(Layout::Runs, None, None);
    let creatures = Form { row_bytes: Some(16), ..runs.clone() };
    // A form with a mask comes before the one that has that plane as a colour.
    let planes = (1..=8).flat_map(|depth| {
        [Mask::Solid, Mask::None].map(|mask| form(Layout::Planes, Some(depth), Some(mask)))
    });
    let fits = |form: &Form| {
        index.len().is_multiple_of(row_len(form))
            && places(form, bank, index)
                .is_ok_and(|places| fill(&places, bank.len()) && keep_to_masks(form, bank, &places))
    };
    [runs, creatures].into_iter().chain(planes).find(fits)
}

fn places(form: &Form, bank: &[u8], index: &[u8]) -> Result<Vec<Range<usize>>, Unfit> {
    let place = |row: Row| {
        Ok(row.offset..row.offset + stored_len(form, &row, bank.get(row.offset..).unwrap_or_default())?)
    };
    rows(form, index)?.into_iter().filter(|row| !row.is_empty()).map(place).collect()
}

fn fill(places: &[Range<usize>], len: usize) -> bool {
    /// A writer may put a mark behind each sprite.
    const LONGEST_GAP: usize = 2;

    let is_close =
        |pair: &&[Range<usize>]| (pair[0].end..=pair[0].end + LONGEST_GAP).contains(&pair[1].start);
    let close = places.windows(2).filter(is_close).count();
    2 * places.iter().map(Range::len).sum::<usize>() > len && 4 * close >= 3 * (places.len() - 1)
}

/// No colour shows where a mask is clear.
fn keep_to_masks(form: &Form, bank: &[u8], places: &[Range<usize>]) -> bool {
    let keeps = |place: &&Range<usize>| {
        let (mask, planes) = bank[(*place).clone()].split_at(place.len() / (depth(form) + 1));
        planes.iter().zip(mask.iter().cycle()).all(|(bits, mask)| bits & !mask == 0)
    };
    form.mask != Some(Mask::Solid) || 4 * places.iter().filter(keeps).count() > 3 * places.len()
}

/// A signed byte over 0 is followed by so many pixels, one under 0 skips so many, and 0 ends a row.
fn unpack(bytes: &[u8], width: usize, height: usize) -> Option<(Vec<u16>, usize)> {
    let mut rest = bytes;
    let mut pixels = Vec::new();
    for row_end in (1..=height).map(|rows| rows * width) {
        loop {
            match *rest.split_off_first()? as i8 {
                0 => break,
                count @ 1.. => {
                    pixels.extend(rest.split_off(..count as usize)?.iter().map(|&pixel| u16::from(pixel)))
                }
                count => pixels.resize(pixels.len() + usize::from(count.unsigned_abs()), CLEAR),
            }
            if pixels.len() > row_end {
                return None;
            }
        }
        pixels.resize(row_end, CLEAR);
    }
    Some((pixels, bytes.len() - rest.len()))
}

fn pack(row: &[u16]) -> Vec<u8> {
    let shown = &row[..row.iter().rposition(|&pixel| pixel != CLEAR).map_or(0, |last| last + 1)];
    let mut bytes = Vec::new();
    for run in
        shown.chunk_by(|a, b| (*a == CLEAR) == (*b == CLEAR)).flat_map(|alike| alike.chunks(LONGEST_RUN))
    {
        if run[0] == CLEAR {
            bytes.push((run.len() as u8).wrapping_neg());
        } else {
            bytes.push(run.len() as u8);
            bytes.extend(run.iter().map(|&pixel| pixel as u8));
        }
    }
    bytes.push(0);
    bytes
}
