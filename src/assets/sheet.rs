//! A picture or a bank of sprites as one sheet of colours, for a screen.

use super::image::Paints;
use super::{CLEAR, Image, Rgb, Source, Unfit};

/// The clear pixels between sprites.
const GAP: usize = 2;

/// The longest side of a small sheet.
const SMALL: usize = 320;

/// A browser draws nothing with a longer side.
const LARGE: usize = 1 << 14;

pub struct Sheet {
    pub width: usize,
    pub height: usize,
    pub rgba: Vec<u8>,
    pub palette: Vec<Rgb>,
}

/// Sprites in rows, in their order, on a sheet that is a little wider than high.
fn arranged(sprites: Vec<Image>) -> Image {
    let sprites = match <[_; 1]>::try_from(sprites) {
        Ok([only]) => return only,
        Err(several) => several,
    };
    let area: usize = sprites.iter().map(|it| (it.width + GAP) * (it.height + GAP)).sum();
    let width = sprites.iter().map(|it| it.width).fold((2 * area).isqrt(), usize::max);
    let (mut pixels, mut left, mut top) = (Vec::new(), 0, 0);
    for sprite in sprites {
        if left + sprite.width > width {
            (left, top) = (0, pixels.len() / width + GAP);
        }
        pixels.resize(pixels.len().max((top + sprite.height) * width), CLEAR);
        for (y, row) in sprite.pixels.chunks(sprite.width).enumerate() {
            pixels[(top + y) * width + left..][..row.len()].copy_from_slice(row);
        }
        left += sprite.width + GAP;
    }
    Image { width, height: pixels.len() / width.max(1), pixels }
}

impl Source<'_> {
    /// One that `is_small` leaves out pixels, and the lower part of a tall picture.
    pub fn sheet(&self, is_small: bool) -> Result<Sheet, Unfit> {
        let (images, palette) = self.images()?;
        let image = arranged(images.into_iter().map(|(_, image)| image).collect());
        let paints = Paints { palettes: vec![palette.clone()], ..self.paints(0, false, false) };
        let (step, rows) =
            if is_small { (image.width.div_ceil(SMALL), image.width.max(SMALL / 4)) } else { (1, LARGE) };
        let (width, mut rgba) = (image.width.div_ceil(step), Vec::new());
        for row in image.pixels.chunks(image.width).take(rows).step_by(step) {
            for &pixel in row.iter().step_by(step) {
                let [red, green, blue] = paints.colour(pixel);
                rgba.extend([red, green, blue, if pixel == CLEAR { 0 } else { 255 }]);
            }
        }
        Ok(Sheet { width, height: rgba.len() / 4 / width, rgba, palette })
    }
}
