//! Bullfrog's banks of sprites: a `.DAT` of pixels, and a `.TAB` that leads to them. Each sprite is a PNG.

mod bank;
mod frames;
mod pixels;

use super::{AssetKind, Clues, Convert, Members};
use crate::assets::paints::Paints;
use crate::assets::png::{self, Png, Size};
use crate::assets::splice::Splice;
use crate::assets::{
    Colours, Files, Form, Image, Layout, Leniency, Mask, Material, Need, PaletteRule, Taken, Tie, Unfit,
    unfit,
};
use bank::Bank;
use std::ops::Range;

const USUAL_INDEX: &str = "*.tab";
const USUAL_ROW_LEN: usize = 6;
const LONGEST_SIDE: usize = 255;

settings!(Sprites {
    layout: Layout,
    depth: usize,
    mask: Mask,
    palette: PaletteRule,
    /// The asset that has the places of its sprites, and the length of a row there.
    index: String,
    row_bytes: usize,
    /// How its palette stores a colour.
    colours: Colours,
});

impl AssetKind for Sprites {
    const NAME: &str = "sprites";
    const FILE: &str = "PNG with a sprite's number, such as 0001.png";
    const HAS_PIXELS: bool = true;

    fn guess(&self, bytes: &[u8], clues: &Clues) -> Option<Self> {
        if self.layout.is_some() { None } else { recognise(bytes, clues.index) }
    }
}

impl Convert for Sprites {
    fn extension(&self) -> Option<&str> {
        Some("png")
    }

    fn has_folder(&self) -> bool {
        true
    }

    fn linked(&self, find: &dyn Fn(&str) -> Option<String>) -> Result<Option<Form>, Unfit> {
        let name = self.index_name();
        let index = find(name).ok_or_else(|| unfit(format!("the game has nothing called \"{name}\"")))?;
        Ok(Some(Form::of(&Self { index: Some(index), ..self.clone() })))
    }

    fn needs(&self, _path: &str) -> Vec<Need> {
        let index = Need::new(self.index_name(), Tie::Together);
        self.palette.iter().filter_map(PaletteRule::need).chain([index]).collect()
    }

    fn export(&self, asset: &Material) -> Result<Files, Unfit> {
        let paints = self.paints(asset)?;
        self.images(asset)?
            .into_iter()
            .map(|(suffix, image)| Ok((suffix, png::write(&image, &paints)?)))
            .collect()
    }

    /// A file that has no number becomes a new sprite.
    fn take_back(&self, asset: &Material, files: &Files, leniency: Leniency) -> Result<Taken, Unfit> {
        let sprites = self.members(asset)?;
        let paints = Paints { takes_nearest: leniency.nearest, ..self.paints(asset)? };
        let number = |suffix: &str| {
            suffix.trim_start_matches('/').to_lowercase().strip_suffix(".png")?.parse::<usize>().ok()
        };
        let mut free = files
            .keys()
            .filter_map(|suffix| number(suffix)?.checked_add(1))
            .fold(sprites.len(), usize::max)..;
        let mut taken = Taken::default();
        for (suffix, file) in files {
            let nth = number(suffix).or_else(|| free.next()).unwrap_or_default();
            let old = sprites.get(nth).map_or(&[][..], Vec::as_slice);
            let in_file = |fault| Unfit::InFile { suffix: suffix.clone(), fault: Box::new(fault) };
            let new = self.repainted(old, file, &paints).map_err(in_file)?;
            if new != old {
                taken.members.insert(nth, new);
            }
        }
        Ok(taken)
    }

    fn members(&self, asset: &Material) -> Result<Vec<Vec<u8>>, Unfit> {
        Bank::open(self, asset.bytes, self.index_of(asset))?.sprites()
    }

    fn with_members(&self, asset: &Material, changed: &Members) -> Result<Taken, Unfit> {
        let old_index = self.index_of(asset);
        let (changes, index) = Bank::open(self, asset.bytes, old_index)?.with(changed)?;
        let mut taken = Taken::of(changes);
        // The changes rely on every row, though none may differ.
        taken.brought.push((self.index_name().into(), vec![Splice::new(0..old_index.len(), index)]));
        Ok(taken)
    }

    fn images(&self, asset: &Material) -> Result<Vec<(String, Image)>, Unfit> {
        let sprites = self.members(asset)?.into_iter().enumerate().filter(|(_, sprite)| !sprite.is_empty());
        sprites.map(|(number, sprite)| Ok((format!("/{number:04}.png"), self.image(&sprite)?))).collect()
    }

    fn paints(&self, asset: &Material) -> Result<Paints, Unfit> {
        let palettes = self.palette.as_ref().map(|rule| rule.palettes(asset.others)).transpose()?;
        Ok(Paints {
            has_mask: self.has_mask(),
            ..Paints::new(palettes.unwrap_or_default(), self.depth_in_use(), None)
        })
    }
}

impl Sprites {
    pub fn index_name(&self) -> &str {
        self.index.as_deref().unwrap_or(USUAL_INDEX)
    }

    fn index_of<'a>(&self, asset: &Material<'a>) -> &'a [u8] {
        asset.others.get(self.index_name()).map_or(&[], |index| index.bytes)
    }

    fn has_runs(&self) -> bool {
        self.layout.is_none_or(|layout| layout == Layout::Runs)
    }

    /// Whether its rows are those of Dungeon Keeper's creatures.
    fn has_frames(&self) -> bool {
        self.has_runs() && self.row_len() == frames::ROW_LEN
    }

    fn depth_in_use(&self) -> usize {
        if self.has_runs() { 8 } else { self.depth.unwrap_or(4).min(8) }
    }

    fn has_mask(&self) -> bool {
        self.has_runs() || self.mask.is_some_and(|mask| mask != Mask::None)
    }

    fn row_len(&self) -> usize {
        self.row_bytes.unwrap_or(USUAL_ROW_LEN).clamp(USUAL_ROW_LEN, 256)
    }

    /// The pixels of a member.
    fn image(&self, sprite: &[u8]) -> Result<Image, Unfit> {
        match *sprite {
            [width, height, ref bytes @ ..] => pixels::decode(self, [width, height].map(usize::from), bytes),
            _ => Ok(Image { width: 0, height: 0, pixels: Vec::new() }),
        }
    }

    /// A member with the pixels of a PNG.
    fn repainted(&self, old: &[u8], file: &[u8], paints: &Paints) -> Result<Vec<u8>, Unfit> {
        let before = self.image(old)?;
        let image = Png::decode(file, Size::NoSideOver(LONGEST_SIDE))?.to_image(&before, paints)?;
        if image == before {
            return Ok(old.into());
        }
        let keeps_size = (image.width, image.height) == (before.width, before.height);
        let pixels = pixels::encode(self, &image, old.get(2..).filter(|_| keeps_size))?;
        Ok([vec![image.width as u8, image.height as u8], pixels].concat())
    }
}

/// How to read a bank whose sprites lie one behind another, as `index` says, and fill most of `bank`.
pub fn recognise(bank: &[u8], index: &[u8]) -> Option<Sprites> {
    let form = |layout, depth, mask| Sprites { layout: Some(layout), depth, mask, ..Sprites::default() };
    let runs = form(Layout::Runs, None, None);
    let creatures = Sprites { row_bytes: Some(frames::ROW_LEN), ..runs.clone() };
    // A form with a mask comes before the one that has that plane as a colour.
    let planes = (1..=8).flat_map(|depth| {
        [Mask::Solid, Mask::None].map(|mask| form(Layout::Planes, Some(depth), Some(mask)))
    });
    let fits = |form: &Sprites| {
        let places = Bank::open(form, bank, index).and_then(|bank| bank.places());
        places.is_ok_and(|places| fill(&places, bank.len()) && keep_to_masks(form, bank, &places))
    };
    [runs, creatures]
        .into_iter()
        .chain(planes)
        .filter(|form| index.len().is_multiple_of(form.row_len()))
        .find(fits)
}

fn fill(places: &[Range<usize>], len: usize) -> bool {
    /// A writer may put a mark behind each sprite.
    const LONGEST_GAP: usize = 2;

    let is_close =
        |pair: &&[Range<usize>]| (pair[0].end..=pair[0].end + LONGEST_GAP).contains(&pair[1].start);
    let close = places.windows(2).filter(is_close).count();
    2 * places.iter().map(Range::len).sum::<usize>() > len && 4 * close >= 3 * (places.len() - 1)
}

/// No colour shows where a mask is clear.
fn keep_to_masks(form: &Sprites, bank: &[u8], places: &[Range<usize>]) -> bool {
    let keeps = |place: &&Range<usize>| {
        let (mask, planes) = bank[(*place).clone()].split_at(place.len() / (form.depth_in_use() + 1));
        planes.iter().zip(mask.iter().cycle()).all(|(bits, mask)| bits & !mask == 0)
    };
    form.mask != Some(Mask::Solid) || 4 * places.iter().filter(keeps).count() > 3 * places.len()
}
