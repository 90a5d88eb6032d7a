//! The tiles that a map's cells choose from, cut out of pictures and tables of blocks.

use super::level::Level;
use super::{Cell, Map, State, other, short};
use crate::assets::kinds::Picture;
use crate::assets::paints::Paints;
use crate::assets::{Convert, Image, Material, Unfit, unfit};
use std::ops::Range;

/// That of tiles which are cut from a picture that has none of its own, and that of tiles which only show numbers.
const USUAL_SIZE: [usize; 2] = [16, 16];
const NUMBERED_SIZE: [usize; 2] = [8, 8];

const LONGEST_SIDE: usize = 256;

pub(super) struct TileSet<'a> {
    pub asset: Material<'a>,
    pub image: Image,
    pub paints: Paints,
    /// Which of the map's tiles it has.
    pub numbers: Range<usize>,
}

pub(super) struct Tiles<'a> {
    pub size: [usize; 2],
    pub sets: Vec<TileSet<'a>>,
    /// One tile after another, row by row.
    pub pixels: Vec<u16>,
}

/// The pixels of each whole tile of `image`, from left to right and then down.
pub(super) fn cut_into_tiles(image: &Image, [width, height]: [usize; 2]) -> Vec<u16> {
    let mut pixels = Vec::with_capacity(image.pixels.len());
    for band in image.pixels.chunks_exact(image.width * height) {
        for left in (0..image.width / width).map(|column| column * width) {
            band.chunks(image.width).for_each(|row| pixels.extend(&row[left..left + width]));
        }
    }
    pixels
}

/// Puts a tile into `image` at a column and a row, as `cell` shows it.
pub(super) fn stamp(
    image: &mut Image,
    (column, row): (usize, usize),
    tile: &[u16],
    width: usize,
    cell: Cell,
) {
    let height = tile.len() / width;
    for (y, from) in tile.chunks_exact(width).enumerate() {
        let y = row * height + if cell.is_flipped { height - 1 - y } else { y };
        let to = &mut image.pixels[y * image.width + column * width..][..width];
        to.copy_from_slice(from);
        if cell.is_mirrored {
            to.reverse();
        }
    }
}

/// What an asset gives as a tile set.
struct Source {
    image: Image,
    paints: Paints,
    /// The size and the count of the tiles that it has of its own.
    tiles: Option<([usize; 2], usize)>,
}

fn source(map: &Map, set: &Material, state: State) -> Result<Source, Unfit> {
    if set.form.is::<Picture>() {
        let (picture, bytes) = (set.form.settings::<Picture>(), state.of(set));
        let tiles = picture.own_tiles(bytes.len());
        return Ok(Source { image: picture.image(bytes)?, paints: picture.paints(set)?, tiles });
    }
    let table = set.form.settings::<Map>();
    let (Some([across, down]), true, None) = (table.block, set.form.is::<Map>(), map.block) else {
        let allowed = if map.block.is_some() { "a picture" } else { "a picture or a table of blocks" };
        return Err(unfit(format!("a rule must make it {allowed}")));
    };
    let level = Level::read(&table, set, state)?;
    let [width, height] = level.tiles.size;
    let tiles = Some(([across * width, down * height], level.grid.values.len() / (across * down)));
    Ok(Source { image: level.draw()?, paints: level.paints, tiles })
}

impl<'a> Tiles<'a> {
    pub fn read(map: &Map, asset: &Material<'a>, state: State) -> Result<Self, Unfit> {
        let mut tiles =
            Self { size: map.tile.unwrap_or(NUMBERED_SIZE), sets: Vec::new(), pixels: Vec::new() };
        tiles.check_size()?;
        for path in map.tile_sets() {
            let set = other(asset, path)?;
            let Source { image, paints, tiles: own } = source(map, &set, state)
                .map_err(|why| unfit(format!("{} cannot be its tile set: {why}", short(path))))?;
            if tiles.sets.is_empty() {
                tiles.size = map.tile.or(own.map(|(size, _)| size)).unwrap_or(USUAL_SIZE);
                tiles.check_size()?;
            }
            let first = tiles.count();
            tiles.pixels.extend(cut_into_tiles(&image, tiles.size));
            if let Some((_, count)) = own.filter(|(size, _)| *size == tiles.size) {
                tiles.pixels.truncate((first + count) * tiles.area());
            }
            if tiles.count() == first {
                return Err(unfit(format!("{} is smaller than one tile", short(path))));
            }
            tiles.sets.push(TileSet { asset: set, image, paints, numbers: first..tiles.count() });
        }
        Ok(tiles)
    }

    fn check_size(&self) -> Result<(), Unfit> {
        if self.size.iter().all(|side| (1..=LONGEST_SIDE).contains(side)) {
            return Ok(());
        }
        Err(unfit(format!("a tile's side must be from 1 to {LONGEST_SIDE}")))
    }

    pub fn area(&self) -> usize {
        self.size[0] * self.size[1]
    }

    pub fn count(&self) -> usize {
        self.pixels.len() / self.area()
    }

    /// How many of them the game has. Any others only show their numbers.
    pub fn real(&self) -> usize {
        self.sets.last().map_or(0, |set| set.numbers.end)
    }

    pub fn get(&self, tile: usize) -> &[u16] {
        &self.pixels[tile * self.area()..][..self.area()]
    }
}
