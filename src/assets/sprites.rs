//! Bullfrog's sprite banks: a `.DAT` of pixels, and a `.TAB` whose rows have an offset, a width and a height.
//!
//! On the PC the offset has its low byte first, and a sprite is runs. On the Amiga it is planes, padded to 16 pixels.

use super::image::{CLEAR, Image, MOST_PIXELS};
use super::{Files, Form, Imported, Kind, Layout, Mask, Raster, Source, Unfit, png, unfit};
use crate::media::{big_endian, little_endian};
use std::ops::Range;

const ROW: usize = 6;
const LONGEST_SIDE: usize = 255;
const LONGEST_RUN: usize = 127;

pub(super) struct Bank<'a> {
    source: &'a Source<'a>,
    has_runs: bool,
    pub depth: usize,
}

impl<'a> Bank<'a> {
    pub fn read(source: &'a Source) -> Result<Self, Unfit> {
        let has_runs = source.form.layout.is_none_or(|layout| layout == Layout::Runs);
        let pixels: usize =
            source.index.chunks_exact(ROW).map(|row| usize::from(row[4]) * usize::from(row[5])).sum();
        match (1..=MOST_PIXELS).contains(&pixels) {
            true => Ok(Self {
                source,
                has_runs,
                depth: if has_runs { 8 } else { source.form.depth.unwrap_or(4) },
            }),
            false => Err(unfit("its index has no sprites, or too many")),
        }
    }

    fn offset(&self, row: &[u8]) -> usize {
        if self.has_runs { little_endian(row, 0, 4) } else { big_endian(row, 0, 4) }
    }

    /// Where the planes of a sprite of this size lie, and their length.
    fn planes(&self, width: usize, height: usize) -> Result<(Raster, usize), Unfit> {
        let (form, width) = (self.source.form, width.next_multiple_of(16));
        let len = width / 8
            * height
            * (self.depth.min(8) + usize::from(form.mask.is_some_and(|mask| mask != Mask::None)));
        let form = Form {
            width: Some(width),
            height: Some(height),
            depth: Some(self.depth),
            tile: None,
            skip: None,
            ..form.clone()
        };
        Ok((Raster::new(&form, len)?, len))
    }

    /// The sprite of a row that is not empty, and its bytes.
    fn sprite(&self, row: &[u8]) -> Result<(Image, Range<usize>), Unfit> {
        let (start, width, height) = (self.offset(row), usize::from(row[4]), usize::from(row[5]));
        let (bytes, wrong) = (self.source.bytes.get(start..).unwrap_or_default(), || {
            unfit("its index does not fit its sprites")
        });
        if self.has_runs {
            let (pixels, len) = unpack(bytes, width, height).ok_or_else(wrong)?;
            return Ok((Image { width, height, pixels }, start..start + len));
        }
        let (raster, len) = self.planes(width, height)?;
        let stored = raster.read(bytes.get(..len).ok_or_else(wrong)?);
        Ok((
            Image {
                width,
                height,
                pixels: stored.pixels.chunks(stored.width).flat_map(|row| &row[..width]).copied().collect(),
            },
            start..start + len,
        ))
    }

    pub fn images(&self) -> Result<Vec<(usize, Image)>, Unfit> {
        let rows =
            self.source.index.chunks_exact(ROW).enumerate().filter(|(_, row)| row[4] > 0 && row[5] > 0);
        rows.map(|(number, row)| Ok((number, self.sprite(row)?.0))).collect()
    }

    /// The bytes for `image`. With the `old` ones of a sprite of its size, only its changed pixels differ.
    fn encode(&self, image: &Image, old: Option<&[u8]>) -> Result<Vec<u8>, Unfit> {
        if self.has_runs {
            return Ok(image.pixels.chunks(image.width).flat_map(pack).collect());
        }
        let (raster, len) = self.planes(image.width, image.height)?;
        let mut bytes = old.map_or(vec![0; len], Vec::from);
        let mut stored = raster.read(&bytes);
        for (row, own) in stored.pixels.chunks_mut(raster.width).zip(image.pixels.chunks(image.width)) {
            row.iter_mut().filter(|_| old.is_none() && raster.has_mask()).for_each(|pixel| *pixel = CLEAR);
            row[..own.len()].copy_from_slice(own);
        }
        raster.write(&mut bytes, &stored).map(|()| bytes)
    }
}

/// How to read a bank whose sprites lie one behind another, as `index` says, and fill most of `bytes`.
pub fn recognise_bank(bytes: &[u8], index: &[u8]) -> Option<Form> {
    /// A writer may put a mark behind each sprite.
    const LONGEST_GAP: usize = 2;

    let form = |layout, depth, mask| Form {
        kind: Some(Kind::Sprites),
        layout: Some(layout),
        depth,
        mask,
        ..Form::default()
    };
    let planes = (1..=8).flat_map(|depth| {
        [Mask::Solid, Mask::None].map(|mask| form(Layout::Planes, Some(depth), Some(mask)))
    });
    let fits = |form: &Form| {
        let source = Source { form, bytes, palettes: &[], index };
        let (bank, mut places) = (Bank::read(&source).ok()?, Vec::new());
        for row in index.chunks_exact(ROW).filter(|row| row[4] > 0 && row[5] > 0) {
            places.push(bank.sprite(row).ok()?.1);
        }
        // No colour shows where a mask is clear.
        let is_masked = |place: &&Range<usize>| {
            let (mask, planes) = bytes[(*place).clone()].split_at(place.len() / (bank.depth + 1));
            planes.iter().zip(mask.iter().cycle()).all(|(bits, mask)| bits & !mask == 0)
        };
        let has_mask =
            form.mask != Some(Mask::Solid) || 4 * places.iter().filter(is_masked).count() > 3 * places.len();
        let close = places
            .windows(2)
            .filter(|it| (it[0].end..=it[0].end + LONGEST_GAP).contains(&it[1].start))
            .count();
        let is_full = 2 * places.iter().map(Range::len).sum::<usize>() > bytes.len();
        (has_mask && is_full && 4 * close >= 3 * (places.len() - 1)).then_some(())
    };
    // A form with a mask comes before the one that has that plane as a colour.
    [form(Layout::Runs, None, None)]
        .into_iter()
        .chain(planes)
        .find(|form| index.len().is_multiple_of(ROW) && fits(form).is_some())
}

/// A signed byte over 0 is followed by so many pixels, one under 0 skips so many, and 0 ends a row.
fn unpack(bytes: &[u8], width: usize, height: usize) -> Option<(Vec<u16>, usize)> {
    let (mut rest, mut pixels) = (bytes, Vec::new());
    for end in (1..=height).map(|rows| rows * width) {
        while let Some(count) = Some(*rest.split_off_first()? as i8).filter(|&count| count != 0) {
            match usize::try_from(count) {
                Ok(count) => pixels.extend(rest.split_off(..count)?.iter().map(|&pixel| u16::from(pixel))),
                Err(_) => pixels.resize(pixels.len() + usize::from(count.unsigned_abs()), CLEAR),
            }
            (pixels.len() <= end).then_some(())?;
        }
        pixels.resize(end, CLEAR);
    }
    Some((pixels, bytes.len() - rest.len()))
}

fn pack(row: &[u16]) -> Vec<u8> {
    let shown = &row[..row.iter().rposition(|&pixel| pixel != CLEAR).map_or(0, |last| last + 1)];
    let run = |run: &[u16]| match run[0] {
        CLEAR => vec![(run.len() as u8).wrapping_neg()],
        _ => [run.len() as u8].into_iter().chain(run.iter().map(|&pixel| pixel as u8)).collect(),
    };
    shown
        .chunk_by(|a, b| (*a == CLEAR) == (*b == CLEAR))
        .flat_map(|alike| alike.chunks(LONGEST_RUN))
        .flat_map(run)
        .chain([0])
        .collect()
}

/// A sprite that changes its length moves those behind it. One whose bytes another row shares goes to the end.
pub(super) fn import(
    source: &Source,
    files: &Files,
    takes_nearest: bool,
) -> Result<Imported, (String, Unfit)> {
    let (mut bytes, mut index) = (source.bytes.to_vec(), source.index.to_vec());
    for (suffix, file) in files {
        let mut take = || {
            let now = Source { bytes: &bytes, index: &index, ..*source };
            let (bank, number) = (
                Bank::read(&now)?,
                suffix.trim_start_matches('/').trim_end_matches(".png").parse::<usize>().ok(),
            );
            let (number, row) = number
                .and_then(|it| Some((it, index.chunks_exact(ROW).nth(it)?)))
                .ok_or_else(|| unfit("the bank has no such sprite"))?;
            let (old, place) = bank.sprite(row)?;
            let has_mask = bank.has_runs || source.form.mask.is_some_and(|mask| mask != Mask::None);
            let new = png::read(
                file,
                &old,
                &source.paints(bank.depth, has_mask, takes_nearest),
                Some(LONGEST_SIDE),
            )?;
            if new == old {
                return Ok(());
            }
            let encoded = bank.encode(
                &new,
                ((new.width, new.height) == (old.width, old.height)).then(|| &bytes[place.clone()]),
            )?;
            let offsets: Vec<_> =
                index.chunks_exact(ROW).map(|row| (bank.offset(row), row[4] > 0 && row[5] > 0)).collect();
            let is_shared =
                offsets.iter().filter(|(offset, is_sprite)| *is_sprite && place.contains(offset)).count() > 1;
            let (place, has_runs) = (if is_shared { bytes.len()..bytes.len() } else { place }, bank.has_runs);
            for (nth, (row, (offset, _))) in index.chunks_exact_mut(ROW).zip(offsets).enumerate() {
                let moved = if offset >= place.end && !is_shared {
                    offset - place.len() + encoded.len()
                } else {
                    offset
                };
                let offset = if nth == number { place.start } else { moved } as u32;
                row[..4].copy_from_slice(&if has_runs { offset.to_le_bytes() } else { offset.to_be_bytes() });
            }
            index[number * ROW + 4..][..2].copy_from_slice(&[new.width as u8, new.height as u8]);
            bytes.splice(place, encoded);
            Ok(())
        };
        take().map_err(|why| (suffix.clone(), why))?;
    }
    Ok((bytes, Some(index).filter(|index| index != source.index)))
}
