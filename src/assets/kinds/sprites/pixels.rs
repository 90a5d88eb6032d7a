//! The pixels of one sprite. On the PC they are runs. On the Amiga they are planes, padded to 16 pixels.

use super::Sprites;
use crate::assets::kinds::Picture;
use crate::assets::{CLEAR, Image, Raster, Unfit, unfit};

const LONGEST_RUN: usize = 127;

fn planes_len(form: &Sprites, width: usize, height: usize) -> usize {
    width.next_multiple_of(16) / 8 * height * (form.depth_in_use() + usize::from(form.has_mask()))
}

fn raster(form: &Sprites, width: usize, height: usize) -> Result<Raster, Unfit> {
    let picture = Picture {
        layout: form.layout,
        width: Some(width.next_multiple_of(16)),
        height: Some(height),
        depth: Some(form.depth_in_use()),
        mask: form.mask,
        ..Picture::default()
    };
    Raster::new(&picture, planes_len(form, width, height))
}

fn does_not_fit() -> Unfit {
    unfit("its index does not fit its sprites")
}

/// The length of the sprite that `bytes` start with.
pub(super) fn stored_len(form: &Sprites, [width, height]: [usize; 2], bytes: &[u8]) -> Result<usize, Unfit> {
    let len = match form.has_runs() {
        true => unpack(bytes, width, height).map(|(_, len)| len),
        false => Some(planes_len(form, width, height)),
    };
    len.filter(|len| (1..=bytes.len()).contains(len)).ok_or_else(does_not_fit)
}

/// The sprite that `bytes` start with.
pub(super) fn decode(form: &Sprites, [width, height]: [usize; 2], bytes: &[u8]) -> Result<Image, Unfit> {
    if form.has_runs() {
        let (pixels, _) = unpack(bytes, width, height).ok_or_else(does_not_fit)?;
        return Ok(Image { width, height, pixels });
    }
    let planes = &bytes[..stored_len(form, [width, height], bytes)?];
    Ok(raster(form, width, height)?.read(planes).left_part(width))
}

/// The bytes for `image`. With the `old` ones of a sprite of its size, only its changed pixels differ.
pub(super) fn encode(form: &Sprites, image: &Image, old: Option<&[u8]>) -> Result<Vec<u8>, Unfit> {
    if form.has_runs() {
        return Ok(image.rows().flat_map(pack).collect());
    }
    let raster = raster(form, image.width, image.height)?;
    let mut bytes = old.map_or(vec![0; planes_len(form, image.width, image.height)], Vec::from);
    let mut stored = raster.read(&bytes);
    if old.is_none() && raster.has_mask() {
        stored.pixels.fill(CLEAR);
    }
    for (row, painted) in stored.pixels.chunks_mut(raster.width).zip(image.rows()) {
        row[..painted.len()].copy_from_slice(painted);
    }
    raster.write(&mut bytes, &stored)?;
    Ok(bytes)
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
