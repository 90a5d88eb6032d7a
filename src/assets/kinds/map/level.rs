//! A map with its tiles and its colours, and the picture that those make.

use super::grid::Grid;
use super::tiles::{Tiles, stamp};
use super::{Cell, Map, State, numbers};
use crate::assets::image::{CLEAR, MOST_PIXELS, distance};
use crate::assets::paints::Paints;
use crate::assets::{Image, Material, Unfit, unfit};

/// No game has more tiles, so a higher number shows that a rule is wrong.
const MOST_TILES: usize = 1 << 16;

/// A map whose tiles are not known offers so many numbers at least, if its cells can hold them.
const FEWEST_NUMBERED: usize = 256;

pub(super) struct Level<'a> {
    pub asset: Material<'a>,
    pub grid: Grid<'a>,
    pub tiles: Tiles<'a>,
    pub paints: Paints,
    /// How many colours each of its palettes has.
    pub palette_len: usize,
    /// The number in front of the first tile's shows nothing, unless a tile has it.
    pub empty: Option<usize>,
}

impl<'a> Level<'a> {
    pub fn read(map: &Map, asset: &Material<'a>, state: State) -> Result<Self, Unfit> {
        let grid = Grid::read(map, asset, state)?;
        let tiles = Tiles::read(map, asset, state)?;
        let last = (grid.coding.tile_numbers() - 1) as usize;
        let empty = Some(last).filter(|&last| map.first.unwrap_or(0) > 0 && last >= tiles.real());
        let palette_len = tiles.sets.iter().map(|set| set.paints.present().len()).max().unwrap_or(0);
        let mut paints = paints(&grid, &tiles, asset, palette_len)?;
        paints.has_mask |= empty.is_some();
        let mut level = Self { asset: *asset, grid, tiles, paints, palette_len, empty };
        level.add_numbered_tiles()?;
        Ok(level)
    }

    /// Gives every cell a tile.
    fn add_numbered_tiles(&mut self) -> Result<(), Unfit> {
        let used = self.grid.cells().map(|cell| cell.tile).filter(|&tile| Some(tile) != self.empty);
        let highest = used.max().unwrap_or(0);
        let size = self.tiles.size;
        let has_sets = !self.tiles.sets.is_empty();
        let usable = self.empty.unwrap_or(self.grid.coding.tile_numbers().min(MOST_TILES as u64) as usize);
        let count = (highest + 1).max(if has_sets { 0 } else { FEWEST_NUMBERED.min(usable) });
        if highest >= MOST_TILES || count.saturating_mul(self.tiles.area() * self.palettes()) > MOST_PIXELS {
            return Err(unfit(format!(
                "a cell has the tile {highest}, which is too high: give it `tile-bits`"
            )));
        }
        let colours = &self.paints.present()[..self.palette_len];
        let nearest =
            |colour| (0..colours.len()).min_by_key(|&nth| distance(colours[nth], colour)).unwrap_or(0) as u16;
        let (dark, light) = (nearest([0; 3]), nearest([255; 3]));
        for number in self.tiles.count()..count {
            let (paper, ink) = if has_sets { (dark, light) } else { (numbers::paper(number), 0) };
            self.tiles.pixels.extend(numbers::numbered(number, size, paper, ink));
        }
        Ok(())
    }

    pub fn palettes(&self) -> usize {
        self.grid.coding.palette.values() as usize
    }

    /// An image for so many columns and rows of tiles, in which nothing shows.
    pub fn blank(&self, columns: usize, rows: usize) -> Result<Image, Unfit> {
        let (width, height) = (columns * self.tiles.size[0], rows * self.tiles.size[1]);
        if width.saturating_mul(height) > MOST_PIXELS {
            return Err(unfit(format!(
                "it would have {width} x {height} pixels, which is too large to draw"
            )));
        }
        Ok(Image { width, height, pixels: vec![CLEAR; width * height] })
    }

    pub fn draw_cell(&self, image: &mut Image, place: (usize, usize), cell: Cell) {
        if Some(cell.tile) == self.empty {
            return;
        }
        let (tile, width) = (self.tiles.get(cell.tile), self.tiles.size[0]);
        match (cell.palette * self.palette_len) as u16 {
            0 => stamp(image, place, tile, width, cell),
            first => {
                let coloured: Vec<_> = tile.iter().map(|pixel| pixel.saturating_add(first)).collect();
                stamp(image, place, &coloured, width, cell);
            }
        }
    }

    pub fn draw(&self) -> Result<Image, Unfit> {
        let mut image = self.blank(self.grid.width, self.grid.height)?;
        for (nth, cell) in self.grid.cells().enumerate() {
            self.draw_cell(&mut image, self.grid.place(nth), cell);
        }
        Ok(image)
    }

    /// Whether the PNG files of its tile sets show every cell as the game does.
    pub fn may_use_own_sheets(&self) -> bool {
        let has_its_colours = self.tiles.sets.iter().all(|set| set.paints.present() == self.paints.present());
        self.tiles.count() == self.tiles.real() && self.palettes() == 1 && has_its_colours
    }
}

/// The colours of its own palette, or else those of its first tile set. Its palettes lie one behind another.
fn paints(grid: &Grid, tiles: &Tiles, asset: &Material, palette_len: usize) -> Result<Paints, Unfit> {
    let Some(first) = tiles.sets.first() else {
        return Ok(numbers::paints());
    };
    let palettes = grid.coding.palette.values();
    let has_mask = tiles.sets.iter().any(|set| set.paints.has_mask);
    if tiles.sets.iter().any(|set| set.paints.is_direct() != first.paints.is_direct()) {
        return Err(unfit("one of its tile sets has a palette, and another has none"));
    }
    if palettes == 1 && grid.map.palette.is_none() && first.paints.present().len() == palette_len {
        return Ok(Paints { has_mask, ..first.paints.clone() });
    }
    let count = palette_len as u64 * palettes;
    if !(1..=256).contains(&count) {
        return Err(unfit("its palettes must have from 1 to 256 colours in all"));
    }
    let rule = grid.map.palette.clone().or(first.asset.form.palette());
    let mut known = rule.map(|rule| rule.palettes(asset.others)).transpose()?.unwrap_or_default();
    known.resize(known.len().max(1), Vec::new());
    for colours in &mut known {
        // What is not known looks as the tile set does.
        let like_the_set = first.paints.present().iter().cycle().take(count as usize).skip(colours.len());
        colours.extend(like_the_set.copied().collect::<Vec<_>>());
    }
    Ok(Paints { has_mask, ..Paints::new(known, count.next_power_of_two().ilog2() as usize, None) })
}
