//! Takes a `.tmx` file back as Tiled saves it. What the game cannot hold is refused with its place.

use super::Cell;
use super::grid::{Grid, MOST_CELLS};
use super::level::Level;
use super::short;
use super::tmx::{BITS_LAYER, BITS_NAME, FLIPPED, MIRRORED, TILE_LAYER, TILES_NAME, spread};
use crate::assets::kinds::text::utf8;
use crate::assets::{Taken, Unfit, unfit};
use base64::Engine;
use roxmltree::{Document, Node};
use std::io::Read;
use std::ops::Range;

/// The flags of a tile that is turned by a quarter, and by a sixth.
const TURNED: u32 = 3 << 28;

/// So many wrong cells are named.
const MOST_FAULTS: usize = 8;

/// What a tile set of the file has.
enum Holds {
    /// Some of the map's tiles.
    Own(Range<usize>),
    /// All of them, once for each palette, and each time in so many places.
    Made(usize),
    Bits,
    /// Tiles of the user's own, by the name of their set.
    Foreign(String),
}

/// The tile sets of a file, each with its first id.
struct Sheets(Vec<(u32, Holds)>);

impl Sheets {
    /// The set that has an id, and the id's place in it.
    fn find(&self, id: u32) -> Result<(&Holds, usize), String> {
        match self.0.iter().filter(|(first, _)| *first <= id).max_by_key(|(first, _)| *first) {
            Some((_, Holds::Foreign(name))) => {
                Err(format!("has a tile of the set {name:?}, which the game lacks"))
            }
            Some((first, holds)) => Ok((holds, (id - first) as usize)),
            None => Err("has a tile of no set".into()),
        }
    }
}

fn number(node: Node, attribute: &str) -> Result<usize, Unfit> {
    let number = node.attribute(attribute).and_then(|text| text.parse().ok());
    number.ok_or_else(|| unfit(format!("its <{}> has no number as its {attribute}", node.tag_name().name())))
}

fn name_of<'a>(node: Node<'a, '_>) -> &'a str {
    node.attribute("name").or(node.attribute("source")).unwrap_or_default()
}

/// The ids in a layer's `data`, in any of Tiled's formats. It reads one more than `count` at the most.
fn ids_in(data: Node, count: usize) -> Option<Vec<u32>> {
    let text = data.text().unwrap_or_default();
    let packed = match data.attribute("encoding") {
        Some("csv") => return text.split(',').take(count + 1).map(|id| id.trim().parse().ok()).collect(),
        Some("base64") => base64::prelude::BASE64_STANDARD.decode(text.trim()).ok()?,
        Some(_) => return None,
        None => {
            let tiles = data.children().filter(|child| child.has_tag_name("tile"));
            return tiles.map(|tile| tile.attribute("gid").unwrap_or("0").parse().ok()).collect();
        }
    };
    let packed = packed.as_slice();
    let reader: Box<dyn Read> = match data.attribute("compression") {
        None | Some("") => Box::new(packed),
        Some("gzip") => Box::new(flate2::read::GzDecoder::new(packed)),
        Some("zlib") => Box::new(flate2::read::ZlibDecoder::new(packed)),
        Some("zstd") => Box::new(ruzstd::decoding::StreamingDecoder::new(packed).ok()?),
        Some(_) => return None,
    };
    let mut bytes = Vec::new();
    reader.take(4 * (count as u64 + 1)).read_to_end(&mut bytes).ok()?;
    Some(bytes.as_chunks().0.iter().map(|id| u32::from_le_bytes(*id)).collect())
}

fn read_layer(layer: Node, count: usize) -> Result<Vec<u32>, Unfit> {
    let name = name_of(layer);
    let is_set = |attribute| layer.attribute(attribute).is_some_and(|value| value.parse() != Ok(0.0));
    if ["offsetx", "offsety", "x", "y"].into_iter().any(is_set) {
        return Err(unfit(format!(
            "the layer {name:?} has an offset, which the game cannot hold: set it to 0"
        )));
    }
    let data = layer.children().find(|child| child.has_tag_name("data"));
    let ids = data.and_then(|data| ids_in(data, count)).filter(|ids| ids.len() == count);
    ids.ok_or_else(|| {
        unfit(format!("the layer {name:?} is damaged, or does not have the map's {count} cells"))
    })
}

impl Level<'_> {
    pub(super) fn take_tmx(&self, file: &[u8]) -> Result<Taken, Unfit> {
        let document =
            Document::parse(utf8(file)?).map_err(|why| unfit(format!("it is no .tmx file: {why}")))?;
        let map = document.root_element();
        self.check_properties(map)?;
        let size = [number(map, "width")?, number(map, "height")?];
        if size[0].saturating_mul(size[1]) > MOST_CELLS {
            return Err(unfit(format!("it has more cells than the limit of {MOST_CELLS}")));
        }
        let mut grid = self.grid.resized(&self.asset, size)?;
        let sheets = self.sheets_in(map)?;
        let [tiles, bits] = self.layers_in(map, size[0] * size[1])?;
        let mut faults = Vec::new();
        let mut is_stored = vec![false; tiles.len()];
        for nth in 0..grid.values.len() {
            let (x, y) = grid.place(nth);
            let at = y * grid.width + x;
            is_stored[at] = true;
            match self.value_of(&grid, grid.values[nth], &sheets, tiles[at], bits.get(at).copied()) {
                Ok(value) => grid.values[nth] = value,
                Err(why) => faults.push((at, why)),
            }
        }
        let is_stray = |&at: &usize| !is_stored[at] && tiles[at] != 0;
        faults.extend((0..tiles.len()).filter(is_stray).map(|at| (at, "lies behind the last block".into())));
        let more = faults.len().saturating_sub(MOST_FAULTS);
        let named = faults.into_iter().take(MOST_FAULTS);
        let named =
            named.map(|(at, why)| unfit(format!("the cell at {}, {} {why}", at % size[0], at / size[0])));
        Unfit::unless_any(
            named.chain((more > 0).then(|| unfit(format!("{more} more cells are wrong")))).collect(),
        )?;
        self.grid.changes_to(&grid, &self.asset)
    }

    fn check_properties(&self, map: Node) -> Result<(), Unfit> {
        let [width, height] = self.tiles.size;
        if !map.has_tag_name("map") {
            Err(unfit("it is no map of Tiled's"))
        } else if map.attribute("infinite") == Some("1") {
            Err(unfit("it is infinite: turn that off in Tiled's Map Properties"))
        } else if map.attribute("orientation") != Some("orthogonal") {
            Err(unfit("its orientation must be orthogonal"))
        } else if [number(map, "tilewidth")?, number(map, "tileheight")?] != [width, height] {
            Err(unfit(format!("its tiles must have {width} x {height} pixels")))
        } else {
            Ok(())
        }
    }

    fn sheets_in(&self, map: Node) -> Result<Sheets, Unfit> {
        let sheet = |node: Node| {
            let name = name_of(node);
            let own =
                self.tiles.sets.iter().find(|set| name.strip_suffix(".png") == Some(short(set.asset.path)));
            let holds = match (own, name) {
                (Some(set), _) => Holds::Own(set.numbers.clone()),
                (None, TILES_NAME) => Holds::Made((number(node, "tilecount")? / self.palettes()).max(1)),
                (None, BITS_NAME) => Holds::Bits,
                _ => Holds::Foreign(name.into()),
            };
            let is_cut_alike = |(attribute, side)| number(node, attribute).is_ok_and(|found| found == side);
            let is_as_written =
                ["tilewidth", "tileheight"].into_iter().zip(self.tiles.size).all(is_cut_alike)
                    && ["spacing", "margin"]
                        .into_iter()
                        .all(|attribute| node.attribute(attribute).is_none_or(|it| it == "0"));
            if !is_as_written && !matches!(holds, Holds::Foreign(_)) {
                return Err(unfit(format!("its tile set {name:?} is cut in another way than the game's")));
            }
            Ok((number(node, "firstgid")?.try_into().map_err(unfit)?, holds))
        };
        map.children()
            .filter(|child| child.has_tag_name("tileset"))
            .map(sheet)
            .collect::<Result<_, _>>()
            .map(Sheets)
    }

    /// The ids of the tiles, and those of the other bits. Without a layer of those, there are none.
    fn layers_in(&self, map: Node, count: usize) -> Result<[Vec<u32>; 2], Unfit> {
        let mut layers = [Vec::new(), Vec::new()];
        let is_layer =
            |node: &Node| ["layer", "objectgroup", "imagelayer", "group"].contains(&node.tag_name().name());
        for layer in map.children().filter(is_layer) {
            let nth = match number(layer, "id") {
                Ok(TILE_LAYER) => Some(0),
                Ok(BITS_LAYER) => self.layer_bits().and(Some(1)),
                _ => None,
            };
            let Some(nth) = nth.filter(|&nth| layer.has_tag_name("layer") && layers[nth].is_empty()) else {
                let name = name_of(layer);
                return Err(unfit(format!(
                    "the layer {name:?} was added, and the game has no place for it: delete it"
                )));
            };
            layers[nth] = read_layer(layer, count)?;
        }
        if layers[0].is_empty() {
            return Err(unfit(format!("its layer {TILES_NAME:?} is gone")));
        }
        Ok(layers)
    }

    /// The number of a cell that had `value`. It fails with the end of a sentence.
    fn value_of(
        &self,
        grid: &Grid,
        value: u64,
        sheets: &Sheets,
        id: u32,
        bits: Option<u32>,
    ) -> Result<u64, String> {
        let value = match (id, self.empty) {
            (0, Some(empty)) => grid.with_tile(value, empty),
            (0, None) => return Err("is empty, and the game needs a tile there".into()),
            _ => grid.with_cell(value, self.cell_of(sheets, id)?),
        };
        let Some((id, mask)) = bits.zip(self.layer_bits()) else { return Ok(value) };
        // Tiled mirrors this layer's tiles along with the others, which means nothing.
        let bits = match id & !(MIRRORED | FLIPPED | TURNED) {
            0 => 0,
            id => match sheets.find(id)? {
                (Holds::Bits, bits) if bits >> mask.count_ones() == 0 => bits as u64,
                _ => {
                    return Err(format!(
                        "must have a number of the set {BITS_NAME:?} in the layer of that name"
                    ));
                }
            },
        };
        Ok(value & !mask | spread(bits, mask))
    }

    fn cell_of(&self, sheets: &Sheets, id: u32) -> Result<Cell, String> {
        let (is_mirrored, is_flipped) = (id & MIRRORED != 0, id & FLIPPED != 0);
        if id & TURNED != 0 {
            return Err("has a tile that is turned by a quarter, which the game cannot show".into());
        }
        if is_mirrored && self.grid.coding.mirror.count() == 0 {
            return Err("has a mirrored tile, which the game cannot show".into());
        }
        if is_flipped && self.grid.coding.flip.count() == 0 {
            return Err("has a tile that is upside down, which the game cannot show".into());
        }
        let (tile, palette, end) = match sheets.find(id & !(MIRRORED | FLIPPED))? {
            (Holds::Own(numbers), nth) => (numbers.start + nth, 0, numbers.end),
            (Holds::Made(places), nth) => (nth % places, nth / places, self.tiles.count()),
            _ => {
                return Err(format!(
                    "has a number of the set {BITS_NAME:?}, which belongs in the layer of that name"
                ));
            }
        };
        if tile >= end || palette >= self.palettes() || tile as u64 >= self.grid.coding.tile_numbers() {
            return Err("has a tile that the game's cells cannot choose".into());
        }
        Ok(Cell { tile, is_mirrored, is_flipped, palette })
    }
}
