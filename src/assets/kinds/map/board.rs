//! A map as an editor on a screen needs it. Such an editor changes the `.tmx` file, as Tiled does.

use super::level::Level;
use super::{Map, State};
use crate::assets::{Material, Unfit};
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Board {
    /// In cells.
    pub width: usize,
    pub height: usize,
    pub tile: [usize; 2],
    /// Its first layer has the cells, and a cell's id counts from 1 through the sheet.
    pub tmx: String,
    /// The size of the sheet of its tiles, in pixels.
    pub sheet: [usize; 2],
    #[serde(skip)]
    pub rgba: Vec<u8>,
    pub may_mirror: bool,
    pub may_flip: bool,
}

impl Map {
    pub fn board(&self, asset: &Material) -> Result<Board, Unfit> {
        let level = Level::read(self, asset, State::Written)?;
        let made = level.made_sheets(false)?;
        let sheet = &made[0].image;
        Ok(Board {
            width: level.grid.width,
            height: level.grid.height,
            tile: level.tiles.size,
            tmx: level.document(&made, false),
            sheet: [sheet.width, sheet.height],
            rgba: sheet.pixels.iter().flat_map(|&pixel| level.paints.rgba(pixel)).collect(),
            may_mirror: level.grid.coding.mirror.count() > 0,
            may_flip: level.grid.coding.flip.count() > 0,
        })
    }
}
