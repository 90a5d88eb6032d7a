//! A level or a screen that is made of tiles, as a `.tmx` file for Tiled and as one picture.
//!
//! `grid` has the cells, `coding` their bits, and `tiles` the pixels that they choose. A `level` is all three. `tmx` and `tmx_reading` are the
//! way to Tiled and back, and `painting` cuts an edited picture into tiles again.

mod board;
mod coding;
mod grid;
mod level;
mod numbers;
mod painting;
mod tiles;
mod tmx;
mod tmx_reading;

pub use board::Board;
pub use coding::{Cell, Coding};

use super::{AssetKind, Convert};
use crate::assets::paints::Paints;
use crate::assets::png::{self, Png, Size};
use crate::assets::splice::{self, Splice};
use crate::assets::{
    Bits, Encoding, Files, Form, Image, Layout, Leniency, Material, Need, PaletteRule, Taken, Tie, Unfit,
    unfit,
};
use level::Level;
use serde::{Deserialize, Serialize};

const TMX: &str = ".tmx";
const DRAWING: &str = ".png";

settings!(Map {
    /// The bytes in front of the first cell.
    skip: usize,
    cell: Encoding,
    /// Its cells lie in rows, or in columns.
    layout: Layout,
    width: Side,
    height: Side,
    /// It is a table of blocks, each so many cells wide and high. Its width then counts blocks.
    block: [usize; 2],
    tile_bits: Bits,
    mirror_bit: Bits,
    flip_bit: Bits,
    palette_bits: Bits,
    /// What a tile's number is multiplied by in a cell.
    unit: usize,
    /// The number of the first tile.
    first: usize,
    /// Pictures or tables of blocks. Each goes on from the one before it.
    tiles: Names,
    /// The width and height of the tiles that are cut from those.
    tile: [usize; 2],
    palette: PaletteRule,
    /// An asset with one more byte for each cell or each tile. Its bits count on from those of the cell.
    attributes: String,
    attributes_by: AttributesBy,
});

/// A map's width or height, in cells.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a map's `width` or `height` must be a number, or a table with `at` and `as`")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Side {
    Number(usize),
    Field(SizeField),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct SizeField {
    /// If not the map's own payload.
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    pub at: usize,
    #[serde(rename = "as")]
    pub encoding: Encoding,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`tiles` must be a name, or a list of names")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Names {
    One(String),
    Several(Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum AttributesBy {
    Cell,
    Tile,
}

impl Names {
    pub fn of(names: Vec<String>) -> Self {
        <[_; 1]>::try_from(names).map_or_else(Self::Several, |[only]| Self::One(only))
    }

    pub fn all(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}

impl SizeField {
    fn need(&self) -> Option<Need> {
        let stretch = Some(self.at..self.at.saturating_add(self.encoding.width()));
        Some(Need { stretch, ..Need::new(self.within.as_ref()?, Tie::Read) })
    }
}

/// Which bytes of each asset are read: as its files were written, or with the edits that were taken so far.
#[derive(Clone, Copy)]
enum State {
    Written,
    Drafted,
}

impl State {
    fn of<'a>(self, asset: &Material<'a>) -> &'a [u8] {
        match self {
            Self::Written => asset.bytes,
            Self::Drafted => asset.drafted,
        }
    }
}

fn other<'a>(asset: &Material<'a>, path: &str) -> Result<Material<'a>, Unfit> {
    asset.others.get(path).ok_or_else(|| unfit(format!("it needs {}, which is not there", short(path))))
}

fn short(path: &str) -> &str {
    path.trim_start_matches("files/")
}

impl AssetKind for Map {
    const NAME: &str = "map";
    const FILE: &str = ".tmx file or a PNG";
    const HAS_PIXELS: bool = true;
}

impl Convert for Map {
    fn extension(&self) -> Option<&str> {
        Some("tmx")
    }

    fn other_suffixes(&self) -> Vec<String> {
        [DRAWING, tmx::TILES, tmx::BITS].map(String::from).into()
    }

    fn linked(&self, find: &dyn Fn(&str) -> Option<String>) -> Result<Option<Form>, Unfit> {
        let path = |name: &String| {
            find(name).ok_or_else(|| unfit(format!("the game has no {name}, which it needs")))
        };
        let mut linked = self.clone();
        let sets = self.tile_sets().iter().map(path).collect::<Result<Vec<_>, _>>()?;
        linked.tiles = self.tiles.as_ref().map(|_| Names::of(sets));
        linked.attributes = self.attributes.as_ref().map(path).transpose()?;
        for side in [&mut linked.width, &mut linked.height] {
            if let Some(Side::Field(field)) = side {
                field.within = field.within.as_ref().map(path).transpose()?;
            }
        }
        linked.palette = None;
        Ok(Some(Form::of(&linked)))
    }

    fn needs(&self, _path: &str) -> Vec<Need> {
        let mut needs: Vec<_> = self.tile_sets().iter().map(|path| Need::new(path, Tie::Shared)).collect();
        needs.extend(self.attributes.iter().map(|path| Need::new(path, Tie::Read)));
        needs.extend(self.palette.iter().filter_map(PaletteRule::need));
        needs.extend(self.size_fields().into_iter().flatten().filter_map(SizeField::need));
        needs
    }

    fn draws_on_shared(&self, files: &Files) -> bool {
        files.contains_key(DRAWING)
    }

    fn export(&self, asset: &Material) -> Result<Files, Unfit> {
        let level = Level::read(self, asset, State::Written)?;
        level.files(level.may_use_own_sheets())
    }

    fn export_alone(&self, asset: &Material) -> Result<Files, Unfit> {
        Level::read(self, asset, State::Written)?.files(false)
    }

    fn take_back(&self, asset: &Material, files: &Files, leniency: Leniency) -> Result<Taken, Unfit> {
        let level = Level::read(self, asset, State::Written)?;
        let mut edits = Vec::new();
        for (suffix, file) in files {
            let taken = match suffix.as_str() {
                TMX => level.take_tmx(file),
                DRAWING => level.take_drawing(file, leniency),
                _ => level.check_unchanged(suffix, file).map(|()| Taken::default()),
            };
            edits.push(taken.map_err(|fault| Unfit::InFile { suffix: suffix.clone(), fault: fault.into() })?);
        }
        edits.retain(|taken| !taken.is_empty());
        if edits.len() > 1 {
            return Err(unfit(
                "both its .tmx file and its PNG were edited: put one of the two back as it was",
            ));
        }
        Ok(edits.pop().unwrap_or_default())
    }

    fn changes(&self, asset: &Material, new: &[u8]) -> Vec<Splice> {
        if asset.bytes.len() != new.len() {
            return splice::between(asset.bytes, new);
        }
        let width = self.encoding().width();
        let starts = (self.skip.unwrap_or(0)..(new.len() + 1).saturating_sub(width)).step_by(width);
        splice::by_units(asset.bytes, new, starts.map(|at| [at..at + width, at..at + width]))
    }

    fn images(&self, asset: &Material) -> Result<Vec<(String, Image)>, Unfit> {
        Ok(vec![(DRAWING.into(), Level::read(self, asset, State::Written)?.draw()?)])
    }

    fn paints(&self, asset: &Material) -> Result<Paints, Unfit> {
        Ok(Level::read(self, asset, State::Written)?.paints)
    }
}

impl Map {
    pub fn encoding(&self) -> Encoding {
        self.cell.unwrap_or(Encoding::U8)
    }

    pub fn tile_sets(&self) -> &[String] {
        self.tiles.as_ref().map_or(&[], Names::all)
    }

    /// The bits of a pixel in its drawing, if its tiles have the usual 16 colours.
    pub fn usual_depth(&self) -> usize {
        (4 + self.palette_bits.map_or(0, Bits::count) as usize).min(8)
    }

    fn size_fields(&self) -> [Option<&SizeField>; 2] {
        [&self.width, &self.height].map(|side| match side {
            Some(Side::Field(field)) => Some(field),
            _ => None,
        })
    }
}

impl Level<'_> {
    fn files(&self, uses_own_sheets: bool) -> Result<Files, Unfit> {
        let mut files = self.tmx_files(uses_own_sheets)?;
        // One that is too large to draw still opens in Tiled.
        if let Ok(image) = self.draw() {
            files.insert(DRAWING.into(), png::write(&image, &self.paints)?);
        }
        Ok(files)
    }

    /// Fails if one of the sheets that were made for Tiled has other pixels than it was given.
    fn check_unchanged(&self, suffix: &str, file: &[u8]) -> Result<(), Unfit> {
        let pixels = |file: &[u8]| Png::decode(file, Size::NoSideOver(1 << 14)).map(|png| png.pixels);
        let written = self.tmx_files(false)?.remove(suffix).unwrap_or_default();
        if written == file || pixels(file)? == pixels(&written)? {
            return Ok(());
        }
        Err(unfit(
            "it only shows the tiles to Tiled, so its pixels cannot go into the game: put it back as it was, and paint on \
             the PNG of the map or of its tile set",
        ))
    }
}
