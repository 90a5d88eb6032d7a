//! Bare pixels. A layout only says where each bit of a pixel lies, so reading and writing agree.

use super::image::{CLEAR, Image, MOST_PIXELS};
use super::kinds::Picture;
use super::splice::{self, Splice};
use super::{Colours, Layout, Unfit, unfit};
use serde::{Deserialize, Serialize};

const LONGEST_SIDE: usize = 1 << 14;

/// The depth of pixels that are colours. Each takes 16 bits.
const DIRECT: usize = 15;

/// Each bit of a byte as a byte of its own, the top bit first.
const SPREAD: [u64; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = ((byte as u64).wrapping_mul(0x8040_2010_0804_0201) >> 7) & 0x0101_0101_0101_0101;
        byte += 1;
    }
    table
};

/// What a 1 means in the plane in front of a picture's own, or behind them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Mask {
    None,
    Clear,
    Solid,
    ClearLast,
    SolidLast,
}

/// Where the pixels of a picture lie in some bytes.
#[derive(Debug, Clone, Copy)]
pub struct Raster {
    layout: Layout,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    /// A picture that has no tiles is one tile.
    tile_width: usize,
    pub(super) tile_height: usize,
    /// The last row of tiles may have fewer than the others.
    tiles: usize,
    mask: Mask,
    skip: usize,
    /// Its pixels are the N64's colours: the high byte comes first, and the last bit is the mask.
    is_n64: bool,
}

/// What a layout's name stands for.
struct Meaning {
    layout: Layout,
    depth: usize,
    tile: Option<[usize; 2]>,
}

fn meaning(layout: Layout) -> Result<Meaning, Unfit> {
    let console = |layout, depth| Ok(Meaning { layout, depth, tile: Some([8, 8]) });
    match layout {
        Layout::MegaDrive => console(Layout::Rows, 4),
        Layout::GameBoy => console(Layout::Interleaved, 2),
        Layout::MasterSystem => console(Layout::Interleaved, 4),
        Layout::Snes => console(Layout::Snes, 4),
        Layout::Rows => Ok(Meaning { layout, depth: 8, tile: None }),
        Layout::Planes | Layout::WholePlanes | Layout::Interleaved | Layout::Words => {
            Ok(Meaning { layout, depth: 4, tile: None })
        }
        _ => Err(unfit("that layout is not one of bare pixels")),
    }
}

impl Raster {
    /// For a payload of `len` bytes. What is left behind the last whole row or tile is no part of it.
    pub fn new(form: &Picture, len: usize) -> Result<Self, Unfit> {
        let usual = meaning(form.layout.unwrap_or(Layout::Rows))?;
        let tile = match form.tile {
            Some([0, 0]) | None => usual.tile,
            tile => tile,
        };
        let width = form.width.unwrap_or(tile.map_or(320, |[width, _]| width.saturating_mul(16)));
        let [tile_width, tile_height] = tile.unwrap_or([width, 1]);
        let depth = match form.depth {
            Some(16) => DIRECT,
            depth => depth.unwrap_or(usual.depth),
        };
        let is_n64 = depth == DIRECT && form.colours == Some(Colours::N64);
        let mask = if is_n64 { Mask::SolidLast } else { form.mask.unwrap_or(Mask::None) };
        let skip = form.skip.unwrap_or(0);
        let mut raster = Self {
            layout: usual.layout,
            width,
            height: 0,
            depth,
            tile_width,
            tile_height,
            tiles: 1,
            mask,
            skip,
            is_n64,
        };
        raster.check()?;

        let tile_bits = tile_width as u64 * tile_height as u64 * raster.bits() as u64;
        let tiles = (8 * len.saturating_sub(skip) as u64 / tile_bits) as usize;
        let rows = tiles.div_ceil(width / tile_width).saturating_mul(tile_height);
        raster.height = form.height.unwrap_or(rows);
        match tile {
            Some(_) => raster.tiles = tiles,
            None => raster.tile_height = raster.height,
        }
        if !(1..=rows.min(MOST_PIXELS / width)).contains(&raster.height) {
            return Err(unfit(format!("its {len} bytes do not give a picture of that size")));
        }
        Ok(raster)
    }

    fn check(&self) -> Result<(), Unfit> {
        let (depths, step): (&[usize], usize) = match self.layout {
            Layout::Rows => (&[1, 2, 4, 8, DIRECT], 1),
            Layout::Snes => (&[2, 4, 8], 8),
            Layout::Words => (&[1, 2, 3, 4, 5, 6, 7, 8], 16),
            _ => (&[1, 2, 3, 4, 5, 6, 7, 8], 8),
        };
        let sides = [self.width, self.tile_width, self.tile_height];
        if !depths.contains(&self.depth) {
            Err(unfit(format!("in this layout, the depth must be one of {depths:?}")))
        } else if self.has_mask() && !self.is_n64 && matches!(self.layout, Layout::Rows | Layout::Snes) {
            Err(unfit("this layout cannot have a mask"))
        } else if sides.iter().any(|side| !(1..=LONGEST_SIDE).contains(side)) {
            Err(unfit(format!("a width or a tile's side must be from 1 to {LONGEST_SIDE}")))
        } else if !self.tile_width.is_multiple_of(step) {
            Err(unfit(format!("in this layout, the width must be a multiple of {step}")))
        } else if !self.width.is_multiple_of(self.tile_width) {
            Err(unfit(format!("the width must be a multiple of the tile's, which is {}", self.tile_width)))
        } else {
            Ok(())
        }
    }

    pub fn has_mask(&self) -> bool {
        self.mask != Mask::None
    }

    pub fn has_tiles(&self) -> bool {
        self.tiles > 1
    }

    /// The size and the count of its tiles.
    pub fn tiles(&self) -> Option<([usize; 2], usize)> {
        self.has_tiles().then_some(([self.tile_width, self.tile_height], self.tiles))
    }

    pub(super) fn is_planar(&self) -> bool {
        self.layout != Layout::Rows
    }

    /// The bits that each pixel takes.
    fn bits(&self) -> usize {
        if self.depth == DIRECT { 16 } else { self.depth + usize::from(self.has_mask()) }
    }

    /// The bit at which a pixel starts, counted from the top bit of the first byte. One behind the last tile has none.
    fn start(&self, x: usize, y: usize) -> Option<usize> {
        let tile = y / self.tile_height * (self.width / self.tile_width) + x / self.tile_width;
        let in_tile = self.in_tile(x % self.tile_width, y % self.tile_height);
        (tile < self.tiles).then(|| self.tile_start(tile) + in_tile)
    }

    fn tile_start(&self, tile: usize) -> usize {
        let bits = if self.layout == Layout::WholePlanes { 1 } else { self.bits() };
        8 * self.skip + tile * self.tile_width * self.tile_height * bits
    }

    fn in_tile(&self, x: usize, y: usize) -> usize {
        let width = self.tile_width;
        match self.layout {
            Layout::Planes | Layout::WholePlanes => y * width + x,
            Layout::Interleaved => y * width * self.bits() + x,
            Layout::Words => (y * width + (x & !15)) * self.bits() + (x & 15),
            Layout::Snes => 2 * y * width + x,
            _ => (y * width + x) * self.bits(),
        }
    }

    /// How far from a pixel's start its nth stored bit lies.
    fn stored_bit(&self, nth: usize) -> usize {
        let area = self.tile_width * self.tile_height;
        match self.layout {
            Layout::Planes => nth * area,
            Layout::WholePlanes => nth * area * self.tiles,
            Layout::Interleaved => nth * self.tile_width,
            Layout::Words => nth * 16,
            Layout::Snes => nth / 2 * 2 * area + nth % 2 * self.tile_width,
            _ if self.is_n64 && nth == DIRECT => nth,
            _ if self.depth == DIRECT && !self.is_n64 => nth ^ 7,
            _ => self.depth - 1 - nth,
        }
    }

    /// The same for each bit of its number, the lowest first.
    fn planes(&self) -> Vec<usize> {
        let first = usize::from(matches!(self.mask, Mask::Clear | Mask::Solid));
        (first..first + self.depth).map(|nth| self.stored_bit(nth)).collect()
    }

    /// The same for its mask, and whether a 1 there means clear.
    fn mask_plane(&self) -> Option<(usize, bool)> {
        match self.mask {
            Mask::None => None,
            Mask::Clear | Mask::Solid => Some((self.stored_bit(0), self.mask == Mask::Clear)),
            Mask::ClearLast | Mask::SolidLast => {
                Some((self.stored_bit(self.depth), self.mask == Mask::ClearLast))
            }
        }
    }

    /// Adds the pixels of some rows. Those behind the last tile are 0.
    pub(super) fn read_rows(&self, bytes: &[u8], rows: std::ops::Range<usize>, pixels: &mut Vec<u16>) {
        let planes = self.planes();
        let groups = Vec::from_iter((0..self.tile_width).step_by(8).map(|x| self.in_tile(x, 0) / 8));
        let columns = self.width / self.tile_width;
        let old_len = pixels.len();
        pixels.resize(old_len + rows.len() * self.width, 0);
        for (y, line) in rows.zip(pixels[old_len..].chunks_exact_mut(self.width)) {
            let tiles = y / self.tile_height * columns..self.tiles;
            let in_tile = self.in_tile(0, y % self.tile_height);
            for (tile, pixels) in tiles.zip(line.chunks_exact_mut(self.tile_width)) {
                let start = self.tile_start(tile) + in_tile;
                let row = bytes.get(start / 8..).unwrap_or_default();
                if self.is_planar() {
                    self.read_planar(row, &groups, &planes, pixels);
                } else if self.depth == 8 {
                    pixels.iter_mut().zip(row).for_each(|(pixel, &byte)| *pixel = byte.into());
                } else {
                    self.read_chunky(bytes, start, &planes, pixels);
                }
            }
        }
    }

    /// One row of a tile, eight pixels at a time. `groups` has the place of each eight in the row.
    fn read_planar(&self, row: &[u8], groups: &[usize], planes: &[usize], pixels: &mut [u16]) {
        let mask = self.mask_plane();
        for (&start, group) in groups.iter().zip(pixels.as_chunks_mut::<8>().0) {
            let spread = |plane: usize| SPREAD[usize::from(row.get(start + plane / 8).copied().unwrap_or(0))];
            let numbers = planes.iter().rev().fold(0, |numbers, &plane| numbers << 1 | spread(plane));
            *group = numbers.to_le_bytes().map(u16::from);
            if let Some((plane, one_is_clear)) = mask {
                for (pixel, bit) in group.iter_mut().zip(spread(plane).to_le_bytes()) {
                    if (bit == 1) == one_is_clear {
                        *pixel = CLEAR;
                    }
                }
            }
        }
    }

    fn read_chunky(&self, bytes: &[u8], row_start: usize, planes: &[usize], pixels: &mut [u16]) {
        let bit = |at: usize| bytes.get(at / 8).map_or(0, |byte| u16::from(byte >> (7 - at % 8) & 1));
        for (pixel, start) in pixels.iter_mut().zip((row_start..).step_by(self.bits())) {
            let number = planes.iter().rev().fold(0, |number, plane| number << 1 | bit(start + plane));
            *pixel = if self.is_n64 && bit(start + DIRECT) == 0 { CLEAR } else { number };
        }
    }

    pub fn read(&self, bytes: &[u8]) -> Image {
        let mut pixels = Vec::with_capacity(self.width * self.height);
        self.read_rows(bytes, 0..self.height, &mut pixels);
        Image { width: self.width, height: self.height, pixels }
    }

    /// The changes that turn `old` into `new`, which is as long. Each pixel that differs brings all its planes along.
    pub(super) fn changes(&self, old: &[u8], new: &[u8]) -> Vec<Splice> {
        let planes: Vec<_> = (0..self.bits()).map(|nth| self.stored_bit(nth)).collect();
        let mut is_taken = vec![false; old.len()];
        let [before, after] = [old, new].map(|bytes| self.read(bytes).pixels);
        for at in (0..before.len()).filter(|&at| before[at] != after[at]) {
            let Some(start) = self.start(at % self.width, at / self.width) else { continue };
            planes.iter().for_each(|plane| is_taken[(start + plane) / 8] = true);
        }
        let mut end = 0;
        let mut changes = Vec::new();
        for run in is_taken.chunk_by(|a, b| a == b) {
            let range = end..end + run.len();
            end = range.end;
            if run[0] {
                changes.push(Splice::over(range.start, &new[range]));
            } else {
                let others = splice::between(&old[range.clone()], &new[range.clone()]);
                changes.extend(others.into_iter().map(|change| change.from(range.start)));
            }
        }
        changes
    }

    /// Writes the pixels that differ. `image` has this raster's size.
    pub fn write(&self, bytes: &mut [u8], image: &Image) -> Result<(), Unfit> {
        let planes = self.planes();
        let old = self.read(bytes);
        for (at, &pixel) in image.pixels.iter().enumerate().filter(|&(at, pixel)| *pixel != old.pixels[at]) {
            let x = at % self.width;
            let y = at / self.width;
            let number = if pixel == CLEAR { 0 } else { pixel };
            let of_number = planes.iter().enumerate().map(|(nth, &plane)| (plane, number >> nth & 1 == 1));
            let of_mask =
                self.mask_plane().map(|(plane, one_is_clear)| (plane, (pixel == CLEAR) == one_is_clear));
            let start = self
                .start(x, y)
                .ok_or_else(|| unfit(format!("the pixel at {x}, {y} lies behind the last tile")))?;
            for (plane, is_set) in of_number.chain(of_mask) {
                let byte = &mut bytes[(start + plane) / 8];
                let bit = 0x80 >> ((start + plane) % 8);
                *byte = if is_set { *byte | bit } else { *byte & !bit };
            }
        }
        Ok(())
    }
}
