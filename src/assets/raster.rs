//! Bare pixels. A layout only says where each bit of a pixel lies, so reading and writing agree.

use super::image::{CLEAR, Image, MOST_PIXELS};
use super::{Form, Layout, Mask, Unfit, unfit};

/// Where the pixels of a picture lie in some bytes.
#[derive(Debug, Clone, Copy)]
pub struct Raster {
    layout: Layout,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    /// A picture that has no tiles is one tile.
    tile: [usize; 2],
    mask: Mask,
    skip: usize,
}

impl Raster {
    /// For a payload of `len` bytes. What is left behind the last whole row or tile is no part of it.
    pub fn new(form: &Form, len: usize) -> Result<Self, Unfit> {
        let (layout, depth, tile) = match form.layout.unwrap_or(Layout::Rows) {
            Layout::MegaDrive => (Layout::Rows, 4, Some([8, 8])),
            Layout::GameBoy => (Layout::Interleaved, 2, Some([8, 8])),
            Layout::Snes => (Layout::Snes, 4, Some([8, 8])),
            Layout::Iff | Layout::Runs => return Err(unfit("that layout is not one of bare pixels")),
            layout => (layout, if layout == Layout::Rows { 8 } else { 4 }, None),
        };
        let (depth, tile, mask) = (
            form.depth.unwrap_or(depth),
            form.tile.filter(|&it| it != [0, 0]).or(tile),
            form.mask.unwrap_or(Mask::None),
        );
        let (skip, width) = (
            form.skip.unwrap_or(0),
            form.width.unwrap_or(tile.map_or(320, |[width, _]| width.saturating_mul(16))),
        );
        let (is_depth, step) = match layout {
            Layout::Rows => (matches!(depth, 1 | 2 | 4 | 8 | 15) && mask == Mask::None, 1),
            Layout::Snes => (matches!(depth, 2 | 4 | 8) && mask == Mask::None, 8),
            _ => (matches!(depth, 1..=8), if layout == Layout::Words { 16 } else { 8 }),
        };
        let [tile_width, tile_height] = tile.unwrap_or([width, 1]);
        let is_size = |side: &usize| (1..=1 << 14).contains(side);
        if !is_depth
            || ![width, tile_width, tile_height].iter().all(is_size)
            || tile_width % step != 0
            || width % tile_width != 0
        {
            return Err(unfit("its layout cannot have that depth, width or mask"));
        }
        let mut raster =
            Self { layout, width, height: 0, depth, tile: [tile_width, tile_height], mask, skip };
        let tiles = (8 * len.saturating_sub(skip) as u64
            / (tile_width as u64 * tile_height as u64 * raster.bits() as u64)) as usize;
        let rows = tiles.div_ceil(width / tile_width).saturating_mul(tile_height);
        raster.height = form.height.unwrap_or(rows);
        raster.tile[1] = if tile.is_some() { tile_height } else { raster.height };
        match (1..=rows.min(MOST_PIXELS / width)).contains(&raster.height) {
            true => Ok(raster),
            false => Err(unfit(format!("its {len} bytes do not give a picture of that size"))),
        }
    }

    pub fn has_mask(&self) -> bool {
        self.mask != Mask::None
    }

    /// The bits that each pixel takes.
    fn bits(&self) -> usize {
        if self.depth == 15 { 16 } else { self.depth + usize::from(self.has_mask()) }
    }

    /// The bit at which a pixel starts, counted from the top bit of the first byte.
    fn start(&self, x: usize, y: usize) -> usize {
        let ([width, height], bits) = (self.tile, self.bits());
        let tile = 8 * self.skip + (y / height * (self.width / width) + x / width) * width * height * bits;
        let (x, y) = (x % width, y % height);
        tile + match self.layout {
            Layout::Planes => y * width + x,
            Layout::Interleaved => y * width * bits + x,
            Layout::Words => (y * width + (x & !15)) * bits + (x & 15),
            Layout::Snes => 2 * y * width + x,
            _ => (y * width + x) * bits,
        }
    }

    /// How far from there each of its bits lies: the mask's if there is one, and then the lowest first.
    fn planes(&self) -> Vec<usize> {
        let [width, height] = self.tile;
        let plane = |plane: usize| match self.layout {
            Layout::Planes => plane * width * height,
            Layout::Interleaved => plane * width,
            Layout::Words => plane * 16,
            Layout::Snes => plane / 2 * 2 * width * height + plane % 2 * width,
            _ if self.depth == 15 => plane ^ 7,
            _ => self.depth - 1 - plane,
        };
        (0..self.depth + usize::from(self.has_mask())).map(plane).collect()
    }

    /// The pixels of one row. Those of a last row of tiles that the bytes lack are 0.
    pub fn row(&self, bytes: &[u8], y: usize, pixels: &mut Vec<u16>) {
        let (planes, byte) = (self.planes(), |bit: usize| bytes.get(bit / 8).copied().unwrap_or(0));
        if (self.layout, self.depth) == (Layout::Rows, 8) {
            let tiles = (0..self.width).step_by(self.tile[0]).map(|x| self.start(x, y));
            return pixels.extend(
                tiles.flat_map(|start| (0..self.tile[0]).map(move |x| u16::from(byte(start + 8 * x)))),
            );
        }
        // Eight pixels of a plane share a byte.
        let group = if self.layout == Layout::Rows { 1 } else { 8 };
        for start in (0..self.width).step_by(group).map(|x| self.start(x, y)) {
            let mut values = [0; 8];
            for (nth, plane) in planes.iter().enumerate() {
                let bits = u16::from(byte(start + plane)) << ((start + plane) % 8);
                values.iter_mut().enumerate().for_each(|(x, value)| *value |= (bits >> (7 - x) & 1) << nth);
            }
            pixels.extend(values[..group].iter().map(|&value| match self.mask {
                Mask::None => value,
                mask if (value & 1 == 1) == (mask == Mask::Clear) => CLEAR,
                _ => value >> 1,
            }));
        }
    }

    pub fn read(&self, bytes: &[u8]) -> Image {
        let mut pixels = Vec::with_capacity(self.width * self.height);
        (0..self.height).for_each(|y| self.row(bytes, y, &mut pixels));
        Image { width: self.width, height: self.height, pixels }
    }

    /// Writes the pixels that differ. `image` has this raster's size.
    pub fn write(&self, bytes: &mut [u8], image: &Image) -> Result<(), Unfit> {
        let (planes, old) = (self.planes(), self.read(bytes));
        for (at, &pixel) in image.pixels.iter().enumerate().filter(|&(at, pixel)| *pixel != old.pixels[at]) {
            let (x, y) = (at % self.width, at / self.width);
            let value = match self.mask {
                Mask::None => pixel,
                mask if pixel == CLEAR => u16::from(mask == Mask::Clear),
                mask => pixel << 1 | u16::from(mask == Mask::Solid),
            };
            for (nth, bit) in planes.iter().map(|plane| self.start(x, y) + plane).enumerate() {
                let byte = bytes
                    .get_mut(bit / 8)
                    .ok_or_else(|| unfit(format!("the pixel at {x}, {y} lies behind the last tile")))?;
                *byte = *byte & !(0x80 >> (bit % 8)) | ((value >> nth) as u8 & 1) << (7 - bit % 8);
            }
        }
        Ok(())
    }
}
