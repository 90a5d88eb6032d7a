//! IFF files: their chunks, and the pictures of Deluxe Paint.

use super::image::{CLEAR, Image, MOST_PIXELS, Rgb};
use super::{Form, Layout, Raster, Unfit, unfit};
use crate::media::big_endian;
use std::ops::Range;

/// A file's name, length and kind.
const FORM_HEADER: usize = 12;

/// Bits of `CAMG`.
const HOLD_AND_MODIFY: usize = 0x800;
const EXTRA_HALF_BRITE: usize = 0x80;

/// Where the first chunk of this name has its bytes. The last chunk of a file may be cut short.
pub(super) fn chunk(file: &[u8], name: &[u8; 4]) -> Option<Range<usize>> {
    let mut at = FORM_HEADER;
    loop {
        let (own, len) = (file.get(at..at.checked_add(8)?)?, big_endian(file, at + 4, 4));
        let place = at + 8..(at + 8).saturating_add(len).min(file.len());
        if own.starts_with(name) {
            return Some(place);
        }
        at = place.end + len % 2;
    }
}

/// `file` with other bytes in the chunk at `place`.
pub(super) fn with_chunk(file: &[u8], place: &Range<usize>, bytes: &[u8]) -> Vec<u8> {
    if bytes.len() == place.len() {
        return [&file[..place.start], bytes, &file[place.end..]].concat();
    }
    let (behind, pad) = (&file[(place.end + place.len() % 2).min(file.len())..], &[0][..bytes.len() % 2]);
    let mut new =
        [&file[..place.start - 4], &(bytes.len() as u32).to_be_bytes(), bytes, pad, behind].concat();
    let len = (big_endian(file, 4, 4) + new.len()).saturating_sub(file.len()) as u32;
    new[4..8].copy_from_slice(&len.to_be_bytes());
    new
}

pub(super) struct Picture<'a> {
    file: &'a [u8],
    body: Range<usize>,
    /// The body unpacked, and where its pixels lie. A mask counts as the highest plane.
    rows: Vec<u8>,
    raster: Raster,
    /// The bytes that are packed on their own, if any are.
    packed_row: Option<usize>,
    width: usize,
    pub has_mask: bool,
    pub palette: Vec<Rgb>,
}

impl<'a> Picture<'a> {
    pub fn read(file: &'a [u8]) -> Result<Self, Unfit> {
        let (header, body) = chunk(file, b"BMHD")
            .zip(chunk(file, b"BODY"))
            .filter(|it| it.0.len() >= 11)
            .ok_or_else(|| unfit("it is an IFF file with no rows of pixels"))?;
        let [width, height] = [0, 2].map(|at| big_endian(file, header.start + at, 2));
        let [depth, masking, packing] = [8, 9, 10].map(|at| usize::from(file[header.start + at]));
        let (is_chunky, mode) =
            (&file[8..FORM_HEADER] == b"PBM ", chunk(file, b"CAMG").map(|it| big_endian(file, it.start, 4)));
        let mut palette: Vec<Rgb> =
            chunk(file, b"CMAP").map(|it| file[it].as_chunks().0.into()).unwrap_or_default();
        // Early programs wrote no mode, and six planes with 16 colours then mean HAM.
        if mode.map_or(depth == 6 && palette.len() == 16, |mode| mode & HOLD_AND_MODIFY != 0 && depth > 4) {
            return Err(unfit("it is a HAM picture, whose pixels have no colours of their own"));
        } else if !(1..=8).contains(&depth) || packing > 1 || width * height > MOST_PIXELS {
            return Err(unfit("it is an IFF picture of a kind that rnc does not read"));
        }
        if depth == 6 && mode.map_or(palette.len() == 32, |mode| mode & EXTRA_HALF_BRITE != 0) {
            palette.resize(32, [0; 3]);
            palette.extend(palette.clone().into_iter().map(|colour| colour.map(|part| part / 2)));
        }
        let grey = |index: usize| [(255 * index / ((1 << depth) - 1)) as u8; 3];
        let palette =
            (0..1 << depth).map(|index| palette.get(index).copied().unwrap_or(grey(index))).collect();

        let has_mask = masking == 1 && !is_chunky;
        let (layout, stored, planes) = match is_chunky {
            true => (Layout::Rows, width.next_multiple_of(2), 8),
            false => (Layout::Interleaved, width.next_multiple_of(16), depth + usize::from(has_mask)),
        };
        let len = stored / 2 * planes * height / 4;
        let rows = if packing == 0 {
            file[body.clone()].get(..len).map(Vec::from)
        } else {
            unpack(&file[body.clone()], len)
        };
        let rows = rows.ok_or_else(|| unfit("its rows of pixels are cut short"))?;
        let form = Form { layout: Some(layout), width: Some(stored), depth: Some(planes), ..Form::default() };
        let packed_row = (packing == 1).then_some(if is_chunky { stored } else { stored / 8 });
        Ok(Self { file, body, raster: Raster::new(&form, len)?, rows, packed_row, width, has_mask, palette })
    }

    pub fn image(&self) -> Image {
        let (stored, solid) = (self.raster.read(&self.rows), self.palette.len() as u16);
        let pixel = |&pixel: &u16| if self.has_mask && pixel < solid { CLEAR } else { pixel % solid };
        Image {
            width: self.width,
            height: stored.height,
            pixels: stored
                .pixels
                .chunks(stored.width)
                .flat_map(|row| &row[..self.width])
                .map(pixel)
                .collect(),
        }
    }

    /// The file with these pixels, packed as it was.
    pub fn with(&self, image: &Image) -> Result<Vec<u8>, Unfit> {
        let (mut stored, old, mut rows) = (self.raster.read(&self.rows), self.image(), self.rows.clone());
        let solid = if self.has_mask { self.palette.len() as u16 } else { 0 };
        for (at, &pixel) in image.pixels.iter().enumerate().filter(|&(at, pixel)| *pixel != old.pixels[at]) {
            stored.pixels[at / self.width * stored.width + at % self.width] =
                if pixel == CLEAR { 0 } else { pixel | solid };
        }
        self.raster.write(&mut rows, &stored)?;
        Ok(match self.packed_row {
            _ if rows == self.rows => self.file.into(),
            Some(len) => {
                with_chunk(self.file, &self.body, &rows.chunks(len).flat_map(pack).collect::<Vec<_>>())
            }
            None => with_chunk(self.file, &(self.body.start..self.body.start + rows.len()), &rows),
        })
    }
}

/// A byte n under 128 is followed by n + 1 bytes, and one over it by a byte to repeat 257 - n times.
fn unpack(mut packed: &[u8], len: usize) -> Option<Vec<u8>> {
    let mut rows = Vec::new();
    while rows.len() < len {
        match usize::from(*packed.split_off_first()?) {
            128 => {}
            count @ ..128 => rows.extend(packed.split_off(..=count)?),
            count => rows.resize(rows.len() + 257 - count, *packed.split_off_first()?),
        }
    }
    rows.truncate(len);
    Some(rows)
}

fn pack(mut row: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    while let Some(&first) = row.first() {
        let near = &row[..row.len().min(128)];
        let run = near.iter().take_while(|&&byte| byte == first).count();
        let len = if run > 2 {
            run
        } else {
            near.windows(3).position(|it| it[0] == it[1] && it[1] == it[2]).unwrap_or(near.len())
        };
        packed.extend(if run > 2 {
            vec![(257 - run) as u8, first]
        } else {
            [&[len as u8 - 1], &row[..len]].concat()
        });
        row = &row[len..];
    }
    packed
}
