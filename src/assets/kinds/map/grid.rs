//! The cells of a map: where each lies, and what its bits mean.

use super::{AttributesBy, Cell, Coding, Map, Side, SizeField, State, other, short};
use crate::assets::splice::{self, Splice};
use crate::assets::{Convert, Layout, Material, Taken, Unfit, unfit};
use std::collections::HashMap;

/// A map has no more cells, which bounds what a wrong rule or a false file can cost.
pub(super) const MOST_CELLS: usize = 1 << 22;

/// How many blocks of a table lie side by side, unless a rule says.
const BLOCKS_ACROSS: usize = 16;

#[derive(Clone)]
pub(super) struct Grid<'a> {
    pub map: Map,
    pub coding: Coding,
    pub width: usize,
    pub height: usize,
    /// The cells of a block lie together. A map that is no table of blocks is one block.
    block: [usize; 2],
    /// The number of each cell in the order of the bytes, with any attributes as its highest byte.
    pub values: Vec<u64>,
    attributes: &'a [u8],
}

fn read_side(side: &Side, asset: &Material, state: State) -> Result<usize, Unfit> {
    let SizeField { within, at, encoding } = match side {
        Side::Number(number) => return Ok(*number),
        Side::Field(field) => field,
    };
    let holder = within.as_ref().map_or(Ok(*asset), |path| other(asset, path))?;
    let number = state.of(&holder).get(*at..).and_then(|field| encoding.read(field));
    number
        .and_then(|number| number.try_into().ok())
        .ok_or_else(|| unfit(format!("there is no size at {at:#x}")))
}

impl<'a> Grid<'a> {
    pub fn read(map: &Map, asset: &Material<'a>, state: State) -> Result<Self, Unfit> {
        let encoding = map.encoding();
        let bytes = state.of(asset).get(map.skip.unwrap_or(0)..).unwrap_or_default();
        let stored = bytes.len() / encoding.width();
        let side = |side: &Option<Side>| side.as_ref().map(|side| read_side(side, asset, state)).transpose();
        let (mut grid, count) = Self::shaped(map, side(&map.width)?, side(&map.height)?, stored)?;
        let cells = bytes.chunks(encoding.width()).take(count);
        grid.values = cells.map(|cell| encoding.read(cell).unwrap_or(0) as u64).collect();
        if let Some(path) = &map.attributes {
            grid.attributes = state.of(&other(asset, path)?);
            if !grid.has_attributes_by_tile() && grid.attributes.len() < count {
                return Err(unfit(format!("{} has fewer bytes than the map has cells", short(path))));
            }
            for nth in 0..count {
                grid.values[nth] = grid.with_attributes(grid.values[nth], grid.attributes_place(nth));
            }
        }
        Ok(grid)
    }

    /// A grid with no values yet, and how many of the `stored` cells it has.
    fn shaped(
        map: &Map,
        width: Option<usize>,
        height: Option<usize>,
        stored: usize,
    ) -> Result<(Self, usize), Unfit> {
        if !matches!(map.layout, None | Some(Layout::Rows | Layout::Columns)) {
            return Err(unfit("a map's layout must be rows or columns"));
        }
        let filling = |side: usize| stored.checked_div(side).unwrap_or(0);
        let (block, across, blocks) = match (map.block, width, height) {
            (Some(block), ..) => {
                (block, width.unwrap_or(BLOCKS_ACROSS), filling(block[0].saturating_mul(block[1])))
            }
            (None, Some(width), height) => ([width, height.unwrap_or(filling(width))], 1, 1),
            (None, None, Some(height)) => ([filling(height), height], 1, 1),
            (None, None, None) => {
                return Err(unfit("its width cannot be told from its bytes: give it a `width`"));
            }
        };
        let count = block[0].saturating_mul(block[1]).saturating_mul(blocks);
        if count == 0 || across == 0 || count > stored {
            let [width, height] = block;
            return Err(unfit(format!("its {stored} cells do not give a map of {width} x {height}")));
        }
        if count > MOST_CELLS {
            return Err(unfit(format!("it has {count} cells, and the limit is {MOST_CELLS}")));
        }
        let across = across.min(blocks);
        let (width, height) = (across * block[0], blocks.div_ceil(across) * block[1]);
        Ok((
            Self {
                map: map.clone(),
                coding: Coding::of(map)?,
                width,
                height,
                block,
                values: Vec::new(),
                attributes: &[],
            },
            count,
        ))
    }

    pub fn has_attributes_by_tile(&self) -> bool {
        self.map.attributes.is_some() && self.map.attributes_by == Some(AttributesBy::Tile)
    }

    /// Where the attributes have the byte of the nth cell.
    fn attributes_place(&self, nth: usize) -> usize {
        if self.has_attributes_by_tile() { self.coding.cell(self.values[nth]).tile } else { nth }
    }

    fn with_attributes(&self, value: u64, place: usize) -> u64 {
        self.coding.attributes.set(value, self.attributes.get(place).copied().unwrap_or(0).into())
    }

    /// The bits of a cell that do not change what it shows.
    pub fn other_bits(&self) -> u64 {
        let of_attributes = if self.has_attributes_by_tile() { 0 } else { self.coding.attributes.mask() };
        (self.coding.stored.mask() | of_attributes) & !self.coding.shown()
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.values.iter().map(|&value| self.coding.cell(value))
    }

    /// `value` with another tile, and with any attributes of that.
    pub fn with_tile(&self, value: u64, tile: usize) -> u64 {
        let value = self.coding.with_tile(value, tile);
        if self.has_attributes_by_tile() { self.with_attributes(value, tile) } else { value }
    }

    pub fn with_cell(&self, value: u64, cell: Cell) -> u64 {
        self.coding.with_looks(self.with_tile(value, cell.tile), cell)
    }

    /// The column and the row of the nth cell.
    pub fn place(&self, nth: usize) -> (usize, usize) {
        let [width, height] = self.block;
        let (block, within) = (nth / (width * height), nth % (width * height));
        let across = self.width / width;
        let (x, y) = match self.map.layout {
            Some(Layout::Columns) => (within / height, within % height),
            _ => (within % width, within / width),
        };
        (block % across * width + x, block / across * height + y)
    }

    /// The number of each cell, row by row. The last row of a table of blocks may have gaps.
    pub fn in_rows(&self) -> Vec<Option<u64>> {
        let mut rows = vec![None; self.width * self.height];
        for (nth, &value) in self.values.iter().enumerate() {
            let (x, y) = self.place(nth);
            rows[y * self.width + x] = Some(value);
        }
        rows
    }

    /// The same map at another size. Each cell that was there keeps its place.
    pub fn resized(&self, asset: &Material, [width, height]: [usize; 2]) -> Result<Self, Unfit> {
        if [width, height] == [self.width, self.height] {
            return Ok(self.clone());
        }
        if let Some(why) = self.why_fixed(asset, [width, height]) {
            let (old_width, old_height) = (self.width, self.height);
            return Err(unfit(format!(
                "it has {width} x {height} cells and must have {old_width} x {old_height}, as {why}"
            )));
        }
        let (mut grid, count) = Self::shaped(&self.map, Some(width), Some(height), usize::MAX)?;
        let old = self.in_rows();
        let kept = |(x, y): (usize, usize)| if x < self.width { *old.get(y * self.width + x)? } else { None };
        grid.values = (0..count).map(|nth| kept(grid.place(nth)).unwrap_or(0)).collect();
        Ok(grid)
    }

    fn why_fixed(&self, asset: &Material, size: [usize; 2]) -> Option<String> {
        if self.map.block.is_some() || self.map.attributes.is_some() {
            return Some("it is a table of blocks, or has attributes".into());
        }
        for (nth, name) in ["width", "height"].into_iter().enumerate() {
            if size[nth] == [self.width, self.height][nth] {
                continue;
            }
            let Some(field) = self.map.size_fields()[nth] else {
                return Some(format!("no field is known that holds its {name}"));
            };
            if field.encoding.write(size[nth] as i64).is_none() {
                return Some(format!("the field of its {name} cannot hold {}", size[nth]));
            }
            let readers = field.need().map(|need| asset.others.readers(&need)).unwrap_or_default();
            if let Some(sharer) = readers.iter().find(|reader| *reader != asset.path) {
                return Some(format!("{} has its {name} from the same field", short(sharer)));
            }
        }
        let has_more = asset.bytes[self.stretch().end..].iter().any(|&byte| byte != 0);
        has_more.then(|| "other data lies behind its cells".into())
    }

    fn stretch(&self) -> std::ops::Range<usize> {
        let start = self.map.skip.unwrap_or(0);
        start..start + self.values.len() * self.map.encoding().width()
    }

    /// The changes that turn this grid of `asset` into `new`.
    pub fn changes_to(&self, new: &Grid, asset: &Material) -> Result<Taken, Unfit> {
        let encoding = self.map.encoding();
        let in_cell = self.coding.stored;
        let cells =
            new.values.iter().filter_map(|&value| encoding.write(in_cell.get(value) as i64)).flatten();
        let mut changes = vec![Splice::new(self.stretch(), Vec::from_iter(cells))];
        let mut taken = Taken::default();
        let sides = [(self.width, new.width), (self.height, new.height)];
        for (field, (old, new)) in self.map.size_fields().into_iter().zip(sides) {
            let Some(field) = field.filter(|_| old != new) else { continue };
            let change = Splice::over(field.at, field.encoding.write(new as i64).unwrap_or_default());
            match &field.within {
                Some(path) => taken.brought.push((path.clone(), vec![change])),
                None => changes.push(change),
            }
        }
        let changes = splice::join(changes.into_iter().map(|change| ((), change)).collect())
            .map_err(|_| unfit("a field of its size lies among its cells"))?;
        taken.changes =
            self.map.changes(asset, &splice::apply(asset.bytes, changes.iter().map(|(_, change)| change)));
        if let Some(path) = &self.map.attributes {
            taken.brought.push((path.clone(), splice::between(self.attributes, &new.stored_attributes()?)));
        }
        Ok(taken)
    }

    fn stored_attributes(&self) -> Result<Vec<u8>, Unfit> {
        let mut stored = self.attributes.to_vec();
        let mut first_users = HashMap::new();
        for (nth, &value) in self.values.iter().enumerate() {
            let place = self.attributes_place(nth);
            let byte = self.coding.attributes.get(value) as u8;
            let first = *first_users.entry(place).or_insert(nth);
            let agrees = self.coding.attributes.get(self.values[first]) == u64::from(byte);
            match stored.get_mut(place) {
                Some(stored) if agrees => *stored = byte,
                None if byte == 0 => {}
                _ => {
                    let [(x, y), (other_x, other_y)] = [nth, first].map(|nth| self.place(nth));
                    return Err(unfit(format!(
                        "the cell at {x}, {y} must show its tile as the one at {other_x}, {other_y} does, as the game has \
                         one palette and one mirroring for each tile"
                    )));
                }
            }
        }
        Ok(stored)
    }
}
