//! A picture or a sheet of tiles, as a PNG.

use super::{AssetKind, Clues, Convert, Palette, one_file, only_file};
use crate::assets::image::distance;
use crate::assets::paints::Paints;
use crate::assets::png::{self, Png, Size};
use crate::assets::splice::{self, Splice};
use crate::assets::{
    Colours, Files, Image, Layout, Leniency, Mask, Material, Need, PaletteRule, Raster, Remark, Rgb, Taken,
    Tie, Unfit, detect, iff, layers,
};

/// The colours that a room of Steel Sky has to itself, beside 0. The game replaces those behind them.
const ROOM_COLOURS: std::ops::Range<usize> = 1..241;

const MOST_LAYERS: usize = 64;

settings!(Picture {
    layout: Layout,
    width: usize,
    /// Without a width, how far in front of the stream it lies, in 16 bits with the low byte first.
    width_at: usize,
    /// The same for the numbers whose product is the height.
    height_at: Vec<usize>,
    height: usize,
    /// Bits for each pixel, without the mask.
    depth: usize,
    /// The width and height of a tile. Each is laid out as a picture of its own. With zeros, there are none.
    tile: [usize; 2],
    mask: Mask,
    /// The bytes in front of the first pixel.
    skip: usize,
    palette: PaletteRule,
    /// How its palette stores a colour, or how a pixel does if it is one.
    colours: Colours,
    /// How many of the assets that are numbered behind it may draw parts of it again.
    layers: usize,
});

impl AssetKind for Picture {
    const NAME: &str = "picture";
    const FILE: &str = "PNG";
    const HAS_PIXELS: bool = true;

    fn guess(&self, bytes: &[u8], clues: &Clues) -> Option<Self> {
        if clues.is_ruled {
            return if self.is_settled() { None } else { detect::picture(bytes, clues.hardware) };
        }
        if clues.has_signature {
            return None;
        }
        detect::picture(bytes, clues.hardware)
    }
}

impl Convert for Picture {
    fn extension(&self) -> Option<&str> {
        Some("png")
    }

    fn needs(&self, path: &str) -> Vec<Need> {
        let layers = self.numbered_behind(path).into_iter().map(|layer| Need::new(&layer, Tie::Follower));
        self.palette.iter().filter_map(PaletteRule::need).chain(layers).collect()
    }

    fn followers(&self, asset: &Material) -> Vec<String> {
        self.layers_of(asset).into_iter().map(|(layer, _)| layer.path.into()).collect()
    }

    fn export(&self, asset: &Material) -> Result<Files, Unfit> {
        Ok(one_file("png", png::write(&self.image(asset.bytes)?, &self.paints(asset)?)?))
    }

    fn take_back(&self, asset: &Material, files: &Files, leniency: Leniency) -> Result<Taken, Unfit> {
        let old = self.image(asset.bytes)?;
        let png = Png::decode(only_file(files), Size::of(&old))?;
        let paints =
            Paints { takes_nearest: leniency.nearest && !leniency.new_palette, ..self.paints(asset)? };
        let mut taken = Taken::default();
        let image = match png.to_image(&old, &paints) {
            Err(Unfit::Colour { .. }) if leniency.new_palette => {
                png.to_image(&old, &self.bring_palette(asset, &png, &mut taken)?)?
            }
            image => image?,
        };
        let mut new = self.with_image(asset.bytes, &image)?;
        self.bring_layers(asset, &mut new, &paints, &mut taken);
        Ok(Taken { changes: self.changes(asset, &new), ..taken })
    }

    fn changes(&self, asset: &Material, new: &[u8]) -> Vec<Splice> {
        let old = asset.bytes;
        if self.is_iff() {
            return iff::changes(old, new, iff::Picture::read(old).is_ok_and(|picture| picture.is_packed()));
        }
        match Raster::new(self, old.len()) {
            Ok(raster) if old.len() == new.len() => raster.changes(old, new),
            _ => splice::between(old, new),
        }
    }

    fn images(&self, asset: &Material) -> Result<Vec<(String, Image)>, Unfit> {
        Ok(vec![(".png".into(), self.image(asset.bytes)?)])
    }

    fn paints(&self, asset: &Material) -> Result<Paints, Unfit> {
        let palettes = self.palette.as_ref().map(|rule| rule.palettes(asset.others)).transpose()?;
        self.paints_with(asset.bytes, palettes.unwrap_or_default())
    }
}

impl Picture {
    pub fn shaped(layout: Layout, width: usize, depth: usize) -> Self {
        Self { layout: Some(layout), width: Some(width), depth: Some(depth), ..Self::default() }
    }

    pub fn is_iff(&self) -> bool {
        self.layout == Some(Layout::Iff)
    }

    /// Whether the rules leave nothing for its pixels to tell.
    fn is_settled(&self) -> bool {
        let has_width = self.width.is_some() || self.width_at.is_some() || self.tile.is_some();
        self.layout.is_some() && has_width
    }

    /// Its depth, or the usual one of its layout.
    pub fn depth_in_use(&self) -> usize {
        let usual = match self.layout {
            None | Some(Layout::Rows | Layout::Runs | Layout::Iff) => 8,
            Some(Layout::GameBoy) => 2,
            Some(_) => 4,
        };
        self.depth.unwrap_or(usual).clamp(1, 16)
    }

    pub(crate) fn image(&self, bytes: &[u8]) -> Result<Image, Unfit> {
        if self.is_iff() {
            return Ok(iff::Picture::read(bytes)?.image());
        }
        Ok(Raster::new(self, bytes.len())?.read(bytes))
    }

    /// The size and the count of the tiles that it has of its own, in a payload of `len` bytes.
    pub(crate) fn own_tiles(&self, len: usize) -> Option<([usize; 2], usize)> {
        Raster::new(self, len).ok()?.tiles()
    }

    pub(super) fn with_image(&self, old: &[u8], image: &Image) -> Result<Vec<u8>, Unfit> {
        if self.is_iff() {
            return iff::Picture::read(old)?.with(image);
        }
        let mut bytes = old.to_vec();
        Raster::new(self, bytes.len())?.write(&mut bytes, image)?;
        Ok(bytes)
    }

    fn paints_with(&self, bytes: &[u8], palettes: Vec<Vec<Rgb>>) -> Result<Paints, Unfit> {
        if self.is_iff() {
            let picture = iff::Picture::read(bytes)?;
            let all =
                palettes.into_iter().chain(picture.own_palettes()).map(|colours| picture.shown(colours));
            return Ok(Paints {
                has_mask: picture.has_mask(),
                ..Paints::new(all.collect(), picture.depth(), None)
            });
        }
        let raster = Raster::new(self, bytes.len())?;
        let direct = match self.colours {
            Some(Colours::Rgb15 | Colours::N64) => Colours::Rgb15,
            _ => Colours::Bgr15,
        };
        Ok(Paints { direct, has_mask: raster.has_mask(), ..Paints::new(palettes, raster.depth, self.layout) })
    }

    /// Gives its palette the colours of `png`, and returns those.
    fn bring_palette(&self, asset: &Material, png: &Png, taken: &mut Taken) -> Result<Paints, Unfit> {
        let find = |rule: &PaletteRule| {
            let need = rule.need()?;
            let palette = asset.others.get(&need.path).filter(|palette| palette.form.is::<Palette>())?;
            Some((need, palette))
        };
        let Some((rule, (need, palette))) = self.palette.as_ref().and_then(|rule| Some((rule, find(rule)?)))
        else {
            return Err(Unfit::PaletteStays(
                "it is not known where the game has its palette, so that cannot change".into(),
            ));
        };
        let short = |path: &str| path.trim_start_matches("files/").to_owned();
        let sharers = asset.others.readers(&need).into_iter().filter(|reader| reader != asset.path);
        let sharers: Vec<_> = sharers.map(|path| short(&path)).collect();
        if !sharers.is_empty() {
            return Err(Unfit::PaletteStays(format!(
                "a new palette would recolour {} too",
                sharers.join(", ")
            )));
        }
        let mut present = self.paints(asset)?.present().to_vec();
        present.truncate(rule.colours_in(palette.form, palette.drafted).len());
        let colours = png.own_palette(&present);
        taken.brought.push((need.path, rule.stored_as(palette.form).write(palette.drafted, &colours)));
        taken.remarks.push(Remark::Adapted(format!("its colours went into {}", short(palette.path))));
        Ok(Paints { takes_nearest: true, ..self.paints_with(asset.bytes, vec![colours])? })
    }

    /// The assets that are numbered behind a room, among which its layers are.
    fn numbered_behind(&self, path: &str) -> Vec<String> {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let behind = 1..=self.layers.unwrap_or(0).min(MOST_LAYERS);
        let numbers = behind.filter_map(|nth| name.parse::<usize>().ok()?.checked_add(nth));
        numbers.map(|number| format!("{folder}{number}")).collect()
    }

    /// The layers of a room as it was shipped, each with its grid.
    fn layers_of<'a>(&self, room: &Material<'a>) -> Vec<(Material<'a>, &'a [u8])> {
        let near: Vec<_> =
            self.numbered_behind(room.path).iter().filter_map(|path| room.others.get(path)).collect();
        let with_grid = |layer: &Material<'a>| {
            let grid = near.iter().find(|grid| layers::belong(room.shipped, layer.shipped, grid.shipped))?;
            Some((*layer, grid.shipped))
        };
        near.iter().filter_map(with_grid).collect()
    }

    fn bring_layers(&self, room: &Material, new: &mut [u8], paints: &Paints, taken: &mut Taken) {
        let layers = self.layers_of(room);
        let colours = paints.present();
        if !layers.is_empty() && colours.len() > ROOM_COLOURS.end && *colours != paints.greys {
            let black = ROOM_COLOURS.min_by_key(|&nth| distance(colours[nth], colours[0])).unwrap_or(0) as u8;
            layers
                .iter()
                .for_each(|(layer, grid)| layers::keep_solid(room.bytes, new, layer.drafted, grid, black));
        }
        let mut left = Vec::new();
        for (layer, grid) in layers {
            let mut followed = layer.drafted.to_vec();
            if !layers::follow(room.bytes, new, &mut followed, grid) {
                left.push(layer.path.into());
            }
            taken.brought.push((layer.path.into(), splice::between(layer.drafted, &followed)));
        }
        if !left.is_empty() {
            taken.remarks.push(Remark::AlsoRepaint(left));
        }
    }
}
