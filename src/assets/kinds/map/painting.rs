//! Cuts a map's painted picture into tiles again.
//!
//! A cell that was not painted keeps its number. A painted one takes a tile that has its pixels, mirrored if need be,
//! or else a tile that no map uses.

use super::level::Level;
use super::tiles::{TileSet, cut_into_tiles, stamp};
use super::{Cell, Map, State, short};
use crate::assets::image::{CLEAR, distance};
use crate::assets::kinds::Picture;
use crate::assets::paints::Paints;
use crate::assets::png::{Png, Size};
use crate::assets::{Convert, Image, Leniency, Need, Remark, Taken, Tie, Unfit, unfit};
use crate::names::count;
use std::collections::HashMap;

/// What a painted cell must show.
struct Wish {
    nth: usize,
    palette: usize,
    /// They count from the first colour of that palette.
    pixels: Vec<u16>,
}

/// The pixels that a cell shows, and its palette where that belongs to the tile.
type Face = (Vec<u16>, Option<usize>);

/// The tiles of a level while a picture is cut. New ones get numbers from `real` on, until places are found for them.
struct Stock<'a> {
    level: &'a Level<'a>,
    faces: HashMap<Face, Cell>,
    /// The pixels of each new tile, and the tile that its first cell had before.
    new: Vec<(Vec<u16>, usize)>,
}

impl Stock<'_> {
    fn face(&self, pixels: &[u16], cell: Cell) -> Face {
        let [width, height] = self.level.tiles.size;
        let mut image = Image { width, height, pixels: vec![0; pixels.len()] };
        stamp(&mut image, (0, 0), pixels, width, cell);
        (image.pixels, self.level.grid.has_attributes_by_tile().then_some(cell.palette))
    }

    /// Notes each way in which a cell can show a tile, starting from `plain`.
    fn add(&mut self, pixels: &[u16], plain: Cell) {
        let grid = &self.level.grid;
        let choices = |bit: crate::assets::Bits| if grid.has_attributes_by_tile() { 1 } else { bit.values() };
        for flips in 0..choices(grid.coding.flip) {
            for mirrors in 0..choices(grid.coding.mirror) {
                let is_mirrored = plain.is_mirrored || mirrors == 1;
                let cell = Cell { is_mirrored, is_flipped: plain.is_flipped || flips == 1, ..plain };
                self.faces.entry(self.face(pixels, cell)).or_insert(cell);
            }
        }
    }

    /// The cell that shows what is wished, in place of `old`.
    fn cell_for(&mut self, Wish { palette, pixels, .. }: Wish, old: Cell) -> Cell {
        let real = self.level.tiles.real();
        let plain = Cell { tile: real + self.new.len(), palette, ..Cell::default() };
        let face = self.face(&pixels, plain);
        // A game may go by a tile's number, so of equal tiles a cell keeps the one that it had.
        if old.tile < real && self.face(self.level.tiles.get(old.tile), old) == face {
            return Cell { palette, ..old };
        }
        if let Some(&cell) = self.faces.get(&face) {
            return Cell { palette, ..cell };
        }
        self.add(&pixels, plain);
        self.new.push((pixels, old.tile));
        plain
    }
}

/// Sets the flag of each of `tiles` that has one.
fn mark(flags: &mut [bool], tiles: impl Iterator<Item = usize>) {
    for tile in tiles {
        if let Some(flag) = flags.get_mut(tile) {
            *flag = true;
        }
    }
}

impl Level<'_> {
    pub(super) fn take_drawing(&self, file: &[u8], leniency: Leniency) -> Result<Taken, Unfit> {
        let old = self.draw()?;
        let png = Png::decode(file, Size::of(&old))?;
        let paints = Paints { takes_nearest: leniency.nearest, ..self.paints.clone() };
        match png.to_image(&old, &paints) {
            Err(Unfit::Colour { .. }) if leniency.new_palette => Err(Unfit::PaletteStays(
                "a map cannot bring a palette, as its tiles have that too: edit the palette's own file"
                    .into(),
            )),
            image => self.take_image(&old, &image?, leniency.nearest),
        }
    }

    /// The changes that turn its `drawing` into `image`, which has the same size.
    fn take_image(&self, drawing: &Image, image: &Image, takes_nearest: bool) -> Result<Taken, Unfit> {
        let wishes = self.wishes(drawing, image, takes_nearest)?;
        if wishes.is_empty() {
            return Ok(Taken::default());
        }
        if self.tiles.sets.is_empty() {
            return Err(unfit(
                "its tiles are not known, so it cannot be painted: name them with `tiles` first",
            ));
        }
        let drafted = Level::read(&self.grid.map, &self.asset, State::Drafted)?;
        if drafted.tiles.real() != self.tiles.real() {
            return Err(unfit("the count of its tiles has changed since it was drawn"));
        }
        let mut stock = Stock { level: &drafted, faces: HashMap::new(), new: Vec::new() };
        let real = self.tiles.real();
        for tile in 0..self.usable_tiles() {
            stock.add(drafted.tiles.get(tile), drafted.grid.coding.cell(drafted.grid.with_tile(0, tile)));
        }
        let mut painted = HashMap::new();
        let mut grid = self.grid.clone();
        for wish in wishes {
            let (nth, old) = (wish.nth, self.grid.coding.cell(self.grid.values[wish.nth]));
            let is_empty = self.empty.is_some() && wish.pixels.iter().all(|&pixel| pixel == CLEAR);
            painted.insert(nth, (!is_empty).then(|| stock.cell_for(wish, old)));
        }

        let mut is_used = self.used_by_others(&drafted)?;
        let kept = drafted.grid.cells().enumerate().filter(|(nth, _)| !painted.contains_key(nth));
        let shown = kept.map(|(_, cell)| cell).chain(painted.values().flatten().copied());
        mark(&mut is_used, shown.map(|cell| cell.tile));
        let (places, remark) = self.places_for(&stock.new, is_used)?;
        for (nth, cell) in painted {
            let placed = |cell: Cell| Cell {
                tile: cell.tile.checked_sub(real).map_or(cell.tile, |new| places[new]),
                ..cell
            };
            let cell = cell.map_or(Cell { tile: self.empty.unwrap_or(0), ..Cell::default() }, placed);
            grid.values[nth] = self.grid.with_cell(grid.values[nth], cell);
        }
        let mut taken = self.grid.changes_to(&grid, &self.asset)?;
        taken.remarks.extend(remark);
        let new: Vec<_> =
            places.into_iter().zip(&stock.new).map(|(tile, (pixels, _))| (tile, &pixels[..])).collect();
        for set in &self.tiles.sets {
            self.bring_tiles(set, &new, takes_nearest, &mut taken)?;
        }
        Ok(taken)
    }

    /// How many of the tiles its cells can choose.
    fn usable_tiles(&self) -> usize {
        (self.tiles.real() as u64).min(self.grid.coding.tile_numbers()) as usize
    }

    fn wishes(&self, drawing: &Image, image: &Image, takes_nearest: bool) -> Result<Vec<Wish>, Unfit> {
        let [before, after] = [drawing, image].map(|image| cut_into_tiles(image, self.tiles.size));
        let area = self.tiles.area();
        let mut wishes = Vec::new();
        for (nth, cell) in self.grid.cells().enumerate() {
            let (x, y) = self.grid.place(nth);
            let at = (y * self.grid.width + x) * area;
            let pixels = &after[at..at + area];
            if *pixels == before[at..at + area] {
                continue;
            }
            let (palette, misfit, pixels) = self.in_one_palette(pixels, cell.palette);
            if misfit > 0 && !takes_nearest {
                let [left, top] = [x * self.tiles.size[0], y * self.tiles.size[1]];
                return Err(Unfit::MixedPalettes { x: left, y: top });
            }
            wishes.push(Wish { nth, palette, pixels });
        }
        Ok(wishes)
    }

    /// The palette that has the colours of some pixels best, by how much it misses them, and the pixels in it.
    fn in_one_palette(&self, pixels: &[u16], present: usize) -> (usize, u64, Vec<u16>) {
        if self.palettes() == 1 || self.palette_len == 0 {
            return (0, 0, pixels.into());
        }
        let colours = self.paints.present();
        let in_palette = |palette: usize| {
            let first = palette * self.palette_len;
            let mut misfit = 0;
            let mut nearest = |pixel: u16| {
                let Some(&colour) = colours.get(usize::from(pixel)) else { return pixel };
                let miss = |number: &usize| distance(colours[first + number], colour);
                let own = usize::from(pixel) % self.palette_len;
                let number = [own].into_iter().chain(0..self.palette_len).min_by_key(miss).unwrap_or(own);
                misfit += u64::from(miss(&number));
                number as u16
            };
            let pixels = pixels.iter().map(|&pixel| nearest(pixel)).collect();
            (palette, misfit, pixels)
        };
        let all = [present].into_iter().chain(0..self.palettes()).map(in_palette);
        all.min_by_key(|(_, misfit, _)| *misfit).expect("there is a palette")
    }

    /// Whether each tile must keep its pixels, as another map shows it or another edit has changed it.
    fn used_by_others(&self, drafted: &Level) -> Result<Vec<bool>, Unfit> {
        let mut is_used: Vec<_> =
            (0..self.tiles.real()).map(|tile| self.tiles.get(tile) != drafted.tiles.get(tile)).collect();
        for set in &self.tiles.sets {
            let is_used = &mut is_used[set.numbers.clone()];
            for path in self.asset.others.readers(&Need::new(set.asset.path, Tie::Shared)) {
                let Some(asset) = self.asset.others.get(&path).filter(|_| path != self.asset.path) else {
                    continue;
                };
                let map = asset.form.settings::<Map>();
                if !map.tile_sets().iter().any(|name| name == set.asset.path) {
                    continue;
                }
                let other = Level::read(&map, &asset, State::Drafted).map_err(|why| {
                    unfit(format!("{} has the same tiles, and cannot be read: {why}", short(&path)))
                })?;
                if other.tiles.size != self.tiles.size {
                    is_used.fill(true);
                }
                for its_set in other.tiles.sets.iter().filter(|its_set| its_set.asset.path == set.asset.path)
                {
                    let tiles =
                        other.grid.cells().filter_map(|cell| cell.tile.checked_sub(its_set.numbers.start));
                    mark(is_used, tiles);
                }
            }
        }
        is_used.truncate(self.usable_tiles());
        Ok(is_used)
    }

    /// A tile for each new one to replace: that of its own cell, one that the painting has freed, a blank one, or
    /// at last any that no map shows.
    fn places_for(
        &self,
        new: &[(Vec<u16>, usize)],
        mut is_used: Vec<bool>,
    ) -> Result<(Vec<usize>, Option<Remark>), Unfit> {
        let free = is_used.iter().filter(|is_used| !**is_used).count();
        if new.len() > free {
            return Err(unfit(format!(
                "it needs {}, and {free} of the {} are free: paint {} fewer, or make more of them alike",
                count(new.len(), "new tile"),
                is_used.len(),
                new.len() - free
            )));
        }
        let mut take =
            |tile: usize| is_used.get_mut(tile).is_some_and(|is_used| !std::mem::replace(is_used, true));
        let own: Vec<_> = new.iter().map(|&(_, old)| take(old).then_some(old)).collect();
        let mut was_shown = vec![false; is_used.len()];
        mark(&mut was_shown, self.grid.cells().map(|cell| cell.tile));
        let is_blank = |tile: usize| self.tiles.get(tile).windows(2).all(|pair| pair[0] == pair[1]);
        let is_unknown = |tile: usize| !was_shown[tile] && !is_blank(tile);
        let mut free: Vec<_> = (0..is_used.len()).filter(|&tile| !is_used[tile]).collect();
        free.sort_by_cached_key(|&tile| (is_unknown(tile), !was_shown[tile]));
        let mut free = free.into_iter();
        let places: Vec<_> = own.into_iter().filter_map(|own| own.or_else(|| free.next())).collect();
        let unknown = places.iter().filter(|&&tile| is_unknown(tile)).count();
        let remark = (unknown > 0).then(|| {
            let tiles = count(unknown, "tile");
            Remark::Adapted(format!(
                "it took the place of {tiles} that no known map shows. Check that the game does not miss any"
            ))
        });
        Ok((places, remark))
    }

    /// Adds the changes that put those of the `new` tiles into `set` that belong there.
    fn bring_tiles(
        &self,
        set: &TileSet,
        new: &[(usize, &[u16])],
        takes_nearest: bool,
        taken: &mut Taken,
    ) -> Result<(), Unfit> {
        let name = short(set.asset.path);
        let width = self.tiles.size[0];
        let columns = set.image.width / width;
        let mut image = set.image.clone();
        for &(tile, pixels) in new.iter().filter(|(tile, _)| set.numbers.contains(tile)) {
            let is_possible = |&pixel: &u16| match pixel {
                CLEAR => set.paints.has_mask,
                _ => set.paints.is_direct() || usize::from(pixel) < set.paints.present().len(),
            };
            if !pixels.iter().all(is_possible) {
                return Err(unfit(format!(
                    "a painted cell has a clear pixel or a colour that {name} cannot hold"
                )));
            }
            let nth = tile - set.numbers.start;
            stamp(&mut image, (nth % columns, nth / columns), pixels, width, Cell::default());
        }
        if image == set.image {
            return Ok(());
        }
        let brought = if set.asset.form.is::<Map>() {
            let table = Level::read(&set.asset.form.settings(), &set.asset, State::Written)?;
            table
                .take_image(&set.image, &image, takes_nearest)
                .map_err(|why| unfit(format!("for its new blocks in {name}, {why}")))?
        } else {
            let picture = set.asset.form.settings::<Picture>();
            Taken::of(picture.changes(&set.asset, &picture.with_image(set.asset.bytes, &image)?))
        };
        taken.brought.push((set.asset.path.into(), brought.changes));
        taken.brought.extend(brought.brought);
        taken.remarks.extend(brought.remarks);
        Ok(())
    }
}
