//! A picture or a bank of sprites as one sheet of colours, for a screen.

use super::{CLEAR, Image, Material, Rgb, Unfit};
use serde::Serialize;

/// The clear pixels between sprites.
const GAP: usize = 2;

/// The longest side of a small sheet.
const SMALL: usize = 320;

/// A browser draws nothing with a longer side.
const LARGE: usize = 1 << 14;

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Sheet {
    pub width: usize,
    pub height: usize,
    #[serde(skip)]
    pub rgba: Vec<u8>,
    pub colours: Vec<Rgb>,
    pub sprites: Vec<Cell>,
}

/// Where a sprite lies on a sheet.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Cell {
    /// What follows the bank's name in that of its file.
    pub suffix: String,
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
}

/// Sprites in rows, in their order, on a sheet that is a little wider than high.
pub fn arranged(mut sprites: Vec<(String, Image)>) -> (Image, Vec<Cell>) {
    if sprites.len() == 1 && !sprites[0].0.starts_with('/') {
        return (sprites.remove(0).1, Vec::new());
    }
    let area: usize = sprites.iter().map(|(_, sprite)| (sprite.width + GAP) * (sprite.height + GAP)).sum();
    let width = sprites.iter().map(|(_, sprite)| sprite.width).fold((2 * area).isqrt().max(1), usize::max);
    let mut pixels = Vec::new();
    let mut cells = Vec::new();
    let (mut x, mut y) = (0, 0);
    for (suffix, sprite) in sprites {
        if x + sprite.width > width {
            (x, y) = (0, pixels.len() / width + GAP);
        }
        pixels.resize(pixels.len().max((y + sprite.height) * width), CLEAR);
        for (nth, row) in sprite.rows().enumerate() {
            pixels[(y + nth) * width + x..][..row.len()].copy_from_slice(row);
        }
        cells.push(Cell { suffix, x, y, width: sprite.width, height: sprite.height });
        x += sprite.width + GAP;
    }
    (Image { width, height: pixels.len() / width, pixels }, cells)
}

impl Material<'_> {
    /// One that `is_small` leaves out pixels, and the lower part of a tall picture.
    pub fn sheet(&self, is_small: bool) -> Result<Sheet, Unfit> {
        let paints = self.form.converter()?.paints(self)?;
        let (image, cells) = arranged(self.images()?);
        let step = if is_small { image.width.div_ceil(SMALL) } else { 1 };
        let rows = if is_small { image.width.max(SMALL / 4) } else { LARGE };
        let shown = image.rows().take(rows).step_by(step).flat_map(|row| row.iter().step_by(step));
        let rgba: Vec<u8> = shown.flat_map(|&pixel| paints.rgba(pixel)).collect();
        let width = image.width.div_ceil(step);
        let sprites = if is_small { Vec::new() } else { cells };
        Ok(Sheet { width, height: rgba.len() / 4 / width, rgba, colours: paints.present().into(), sprites })
    }
}
