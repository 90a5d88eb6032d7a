//! Writes a map as Tiled's `.tmx` file, with the sheets that it needs beside the game's own.

use super::level::Level;
use super::tiles::stamp;
use super::{Cell, TMX, numbers, short};
use crate::assets::paints::Paints;
use crate::assets::{Files, Image, Unfit, png};
use std::fmt::Write;

/// What follows a map's name in those of the sheets that are made for it. Their tile sets have the names below.
pub(super) const TILES: &str = ".tiles.png";
pub(super) const BITS: &str = ".bits.png";
pub(super) const TILES_NAME: &str = "tiles";
pub(super) const BITS_NAME: &str = "other bits";

/// The ids of the two layers.
pub(super) const TILE_LAYER: usize = 1;
pub(super) const BITS_LAYER: usize = 2;

/// The flags in a cell of Tiled's.
pub(super) const MIRRORED: u32 = 1 << 31;
pub(super) const FLIPPED: u32 = 1 << 30;

/// A sheet of more would be too large to choose from, so such bits are only kept.
const MOST_OTHER_BITS: u32 = 12;

const COLUMNS: usize = 16;

/// A tile set as the file has it.
struct Sheet {
    name: String,
    source: String,
    size: [usize; 2],
}

/// A sheet that is drawn for a map.
pub(super) struct MadeSheet {
    name: &'static str,
    suffix: &'static str,
    pub image: Image,
    paints: Paints,
}

/// The bits of `value` that `mask` has, moved together.
pub(super) fn gathered(value: u64, mask: u64) -> u64 {
    let places = (0..u64::BITS - mask.leading_zeros()).filter(|bit| mask >> bit & 1 == 1);
    places.enumerate().fold(0, |all, (nth, bit)| all | (value >> bit & 1) << nth)
}

/// The reverse of that.
pub(super) fn spread(bits: u64, mask: u64) -> u64 {
    let places = (0..u64::BITS - mask.leading_zeros()).filter(|bit| mask >> bit & 1 == 1);
    places.enumerate().fold(0, |all, (nth, bit)| all | (bits >> nth & 1) << bit)
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

/// The path that leads from the file of one asset to that of another.
fn relative(from: &str, to: &str) -> String {
    let (from, to): (Vec<_>, Vec<_>) = (from.split('/').collect(), to.split('/').collect());
    let shared = from[..from.len() - 1].iter().zip(&to[..to.len() - 1]).take_while(|(a, b)| a == b).count();
    "../".repeat(from.len() - 1 - shared) + &to[shared..].join("/")
}

impl Level<'_> {
    /// The bits that its second layer has, if it has one.
    pub(super) fn layer_bits(&self) -> Option<u64> {
        Some(self.grid.other_bits()).filter(|mask| (1..=MOST_OTHER_BITS).contains(&mask.count_ones()))
    }

    /// How many places each palette has on the sheet that is made of the tiles.
    fn places_per_palette(&self) -> usize {
        self.tiles.count().next_multiple_of(COLUMNS)
    }

    fn sheet_of_tiles(&self) -> Result<Image, Unfit> {
        let places = self.places_per_palette();
        let mut image = self.blank(COLUMNS, places * self.palettes() / COLUMNS)?;
        for palette in 0..self.palettes() {
            for tile in 0..self.tiles.count() {
                let nth = palette * places + tile;
                self.draw_cell(
                    &mut image,
                    (nth % COLUMNS, nth / COLUMNS),
                    Cell { tile, palette, ..Cell::default() },
                );
            }
        }
        Ok(image)
    }

    fn sheet_of_bits(&self, mask: u64) -> Result<Image, Unfit> {
        let count = 1_usize << mask.count_ones();
        let mut image = self.blank(COLUMNS, count.div_ceil(COLUMNS))?;
        for bits in 0..count {
            let tile = numbers::numbered(bits, self.tiles.size, numbers::paper(bits), 0);
            stamp(&mut image, (bits % COLUMNS, bits / COLUMNS), &tile, self.tiles.size[0], Cell::default());
        }
        Ok(image)
    }

    /// The sheets that the `.tmx` file names and that are no other asset's. That of the tiles comes first.
    pub(super) fn made_sheets(&self, uses_own_sheets: bool) -> Result<Vec<MadeSheet>, Unfit> {
        let mut made = Vec::new();
        if !uses_own_sheets {
            let image = self.sheet_of_tiles()?;
            made.push(MadeSheet { name: TILES_NAME, suffix: TILES, image, paints: self.paints.clone() });
        }
        if let Some(mask) = self.layer_bits() {
            let image = self.sheet_of_bits(mask)?;
            made.push(MadeSheet { name: BITS_NAME, suffix: BITS, image, paints: numbers::paints() });
        }
        Ok(made)
    }

    /// The `.tmx` file, and the sheets that are made for it.
    pub(super) fn tmx_files(&self, uses_own_sheets: bool) -> Result<Files, Unfit> {
        let made = self.made_sheets(uses_own_sheets)?;
        let mut files = Files::from([(TMX.into(), self.document(&made, uses_own_sheets).into())]);
        for sheet in made {
            files.insert(sheet.suffix.into(), png::write(&sheet.image, &sheet.paints)?);
        }
        Ok(files)
    }

    fn sheets(&self, made: &[MadeSheet], uses_own_sheets: bool) -> Vec<Sheet> {
        let path = self.asset.path;
        let sets = if uses_own_sheets { &self.tiles.sets[..] } else { &[] };
        let of_sets = sets.iter().map(|set| Sheet {
            name: format!("{}.png", short(set.asset.path)),
            source: relative(path, set.asset.path) + ".png",
            size: [set.image.width, set.image.height],
        });
        let of_made = made.iter().map(|sheet| Sheet {
            name: sheet.name.into(),
            source: relative(path, path) + sheet.suffix,
            size: [sheet.image.width, sheet.image.height],
        });
        of_sets.chain(of_made).collect()
    }

    pub(super) fn document(&self, made: &[MadeSheet], uses_own_sheets: bool) -> String {
        let (width, height) = (self.grid.width, self.grid.height);
        let [tile_width, tile_height] = self.tiles.size;
        let tile_size = format!(r#"tilewidth="{tile_width}" tileheight="{tile_height}""#);
        let mut text = format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<map version="1.8" orientation="orthogonal" renderorder="right-down" width="{width}" height="{height}" {tile_size} infinite="0" nextlayerid="3" nextobjectid="1">
"#
        );
        let mut first_ids = Vec::new();
        let mut next_id = 1;
        for Sheet { name, source, size: [width, height] } in self.sheets(made, uses_own_sheets) {
            let (name, source) = (escaped(&name), escaped(&source));
            let columns = width / tile_width;
            let count = columns * (height / tile_height);
            text += &format!(
                r#" <tileset firstgid="{next_id}" name="{name}" {tile_size} tilecount="{count}" columns="{columns}">
  <image source="{source}" width="{width}" height="{height}"/>
 </tileset>
"#
            );
            first_ids.push(next_id);
            next_id += count;
        }
        let values = self.grid.in_rows();
        let own_ids = uses_own_sheets.then_some(&first_ids[..]);
        let ids = values
            .iter()
            .map(|value| value.map_or(0, |value| self.id_of(self.grid.coding.cell(value), own_ids)));
        self.add_layer(&mut text, &format!(r#"id="{TILE_LAYER}" name="{TILES_NAME}""#), ids);
        if let Some(mask) = self.layer_bits() {
            let first = first_ids[first_ids.len() - 1] as u32;
            let bits = values.iter().map(|value| gathered(value.unwrap_or(0), mask) as u32);
            let ids = bits.map(|bits| if bits == 0 { 0 } else { first + bits });
            self.add_layer(
                &mut text,
                &format!(r#"id="{BITS_LAYER}" name="{BITS_NAME}" visible="0" opacity="0.7""#),
                ids,
            );
        }
        text + "</map>\n"
    }

    /// Tiled's number for a cell. `own_ids` has that of the first tile of each set, if the file has those sets.
    fn id_of(&self, cell: Cell, own_ids: Option<&[usize]>) -> u32 {
        if Some(cell.tile) == self.empty {
            return 0;
        }
        let set = self.tiles.sets.iter().position(|set| set.numbers.contains(&cell.tile));
        let id = match own_ids.zip(set) {
            Some((first_ids, set)) => first_ids[set] + cell.tile - self.tiles.sets[set].numbers.start,
            None => 1 + cell.palette * self.places_per_palette() + cell.tile,
        };
        id as u32 | (MIRRORED * u32::from(cell.is_mirrored)) | (FLIPPED * u32::from(cell.is_flipped))
    }

    fn add_layer(&self, text: &mut String, attributes: &str, ids: impl Iterator<Item = u32>) {
        let (width, height) = (self.grid.width, self.grid.height);
        *text += &format!(
            " <layer {attributes} width=\"{width}\" height=\"{height}\">\n  <data encoding=\"csv\">"
        );
        for (nth, id) in ids.enumerate() {
            text.extend((nth % width == 0).then_some('\n'));
            _ = write!(text, "{id},");
        }
        text.pop();
        *text += "\n</data>\n </layer>\n";
    }
}

#[test]
fn a_path_leads_from_one_file_to_another() {
    assert_eq!(relative("files/a/MAP", "files/a/MAP"), "MAP");
    assert_eq!(relative("files/a/b/MAP", "files/a/c/TILES"), "../c/TILES");
    assert_eq!(relative("files/MAP", "files/MAP.parts/tiles"), "MAP.parts/tiles");
}
