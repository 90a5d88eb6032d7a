//! What the bits of a cell mean.

use super::Map;
use crate::assets::{Bits, Unfit, unfit};

/// What a cell shows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cell {
    /// It counts from the first tile of the first set.
    pub tile: usize,
    pub is_mirrored: bool,
    pub is_flipped: bool,
    pub palette: usize,
}

#[derive(Clone, Copy)]
pub struct Coding {
    tile: Bits,
    pub(super) mirror: Bits,
    pub(super) flip: Bits,
    pub(super) palette: Bits,
    /// The bits that lie in the map itself, and those that lie in its attributes.
    pub(super) stored: Bits,
    pub(super) attributes: Bits,
    unit: u64,
    first: u64,
}

impl Coding {
    pub fn of(map: &Map) -> Result<Self, Unfit> {
        let encoding = map.encoding();
        let stored = Bits::new(0, 8 * encoding.width() as u32);
        let attributes = Bits::new(stored.count(), if map.attributes.is_some() { 8 } else { 0 });
        let [mirror, flip, palette] =
            [map.mirror_bit, map.flip_bit, map.palette_bits].map(|bits| bits.unwrap_or(Bits::NONE));
        let below_those = (mirror.mask() | flip.mask() | palette.mask()).trailing_zeros().min(stored.count());
        let tile = map.tile_bits.unwrap_or(Bits::new(0, below_those));
        let unit = map.unit.unwrap_or(1).max(1) as u64;
        let first = map.first.unwrap_or(0) as u64;
        let coding = Self { tile, mirror, flip, palette, stored, attributes, unit, first };

        let overlap =
            coding.shown().count_ones() != tile.count() + mirror.count() + flip.count() + palette.count();
        if encoding.values().start != 0 || encoding.bank().is_some() {
            Err(unfit("a cell must be a number with no sign and no bank, such as u16be"))
        } else if overlap || coding.shown() & !(stored.mask() | attributes.mask()) != 0 {
            Err(unfit("its bits for tile, mirroring and palette overlap, or lie beyond a cell"))
        } else if mirror.count() > 1 || flip.count() > 1 || palette.count() > 8 {
            Err(unfit("`mirror-bit` and `flip-bit` must each be one bit, and `palette-bits` at most eight"))
        } else if tile.mask() & attributes.mask() != 0 || first >= coding.tile_numbers() {
            Err(unfit(
                "the bits of its tile must lie in the cell itself, and hold its `unit` and its `first`",
            ))
        } else {
            Ok(coding)
        }
    }

    /// The bits that decide what a cell shows.
    pub(super) fn shown(&self) -> u64 {
        self.tile.mask() | self.mirror.mask() | self.flip.mask() | self.palette.mask()
    }

    /// How many different tiles a cell can choose. The numbers wrap there.
    pub fn tile_numbers(&self) -> u64 {
        self.tile.values() / self.unit
    }

    pub fn cell(&self, value: u64) -> Cell {
        let number = self.tile.get(value) / self.unit;
        let wrapped = if number < self.first { number + self.tile_numbers() } else { number };
        Cell {
            tile: (wrapped - self.first) as usize,
            is_mirrored: self.mirror.get(value) == 1,
            is_flipped: self.flip.get(value) == 1,
            palette: self.palette.get(value) as usize,
        }
    }

    /// `value` with another tile, and with all else that it had.
    pub(super) fn with_tile(&self, value: u64, tile: usize) -> u64 {
        let rest = self.tile.get(value) % self.unit;
        let number = (tile as u64 + self.first) % self.tile_numbers();
        self.tile.set(value, number * self.unit + rest)
    }

    /// `value` with the mirroring and the palette of `cell`.
    pub(super) fn with_looks(&self, value: u64, cell: Cell) -> u64 {
        let value = self.flip.set(self.mirror.set(value, cell.is_mirrored.into()), cell.is_flipped.into());
        self.palette.set(value, cell.palette as u64)
    }
}
