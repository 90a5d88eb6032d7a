//! IFF files: their chunks, and the pictures of Deluxe Paint.

use super::image::{CLEAR, Image, MOST_PIXELS, Rgb};
use super::splice::{self, Splice};
use super::{Colours, Layout, PalettePlace, Raster, Unfit, colours, kinds, unfit};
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
        let header = file.get(at..at.checked_add(8)?)?;
        let len = big_endian(header, 4, 4);
        let place = at + 8..(at + 8).saturating_add(len).min(file.len());
        if header.starts_with(name) {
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
    let behind = &file[(place.end + place.len() % 2).min(file.len())..];
    let pad = &[0][..bytes.len() % 2];
    let mut new =
        [&file[..place.start - 4], &(bytes.len() as u32).to_be_bytes(), bytes, pad, behind].concat();
    let len = (big_endian(file, 4, 4) + new.len()).saturating_sub(file.len()) as u32;
    new[4..8].copy_from_slice(&len.to_be_bytes());
    new
}

/// The changes between two versions of a file. A body of another length moves the chunks behind it, and no others.
pub(super) fn changes(old: &[u8], new: &[u8], is_packed: bool) -> Vec<Splice> {
    match (chunk(old, b"BODY"), chunk(new, b"BODY")) {
        (Some(was), Some(now)) if is_packed || was.len() != now.len() => {
            let padded =
                |body: Range<usize>, file: &[u8]| body.start..(body.end + body.len() % 2).min(file.len());
            splice::by_units(old, new, [[padded(was, old), padded(now, new)]])
        }
        _ => splice::between(old, new),
    }
}

/// Where an IFF picture has its colours.
pub fn palette_in(file: &[u8]) -> Option<PalettePlace> {
    let place = chunk(file, b"CMAP").filter(|place| file.starts_with(b"FORM") && place.len() >= 3)?;
    // Early programs put the Amiga's four bits into the top of each byte.
    let colours = if Colours::Rgb4.fits(&file[place.clone()], 2) { Colours::Rgb4 } else { Colours::Rgb };
    Some(PalettePlace {
        within: None,
        at: place.start,
        colours: Some(colours),
        count: Some((place.len() / 3).min(256)),
    })
}

/// The fields of `BMHD`.
struct Header {
    width: usize,
    height: usize,
    depth: usize,
    has_mask: bool,
    is_packed: bool,
    is_chunky: bool,
}

impl Header {
    fn read(file: &[u8]) -> Result<Self, Unfit> {
        let fields = chunk(file, b"BMHD").map(|place| &file[place]).unwrap_or_default();
        let &[_, _, _, _, _, _, _, _, depth, masking, packing, ..] = fields else {
            return Err(unfit("it is an IFF file with no rows of pixels"));
        };
        let is_chunky = &file[8..FORM_HEADER] == b"PBM ";
        let width = big_endian(fields, 0, 2);
        let height = big_endian(fields, 2, 2);
        if !(1..=8).contains(&depth) || packing > 1 || width * height > MOST_PIXELS {
            return Err(unfit("it is an IFF picture of a kind that rnc does not read"));
        }
        let has_mask = masking == 1 && !is_chunky;
        Ok(Self { width, height, depth: depth.into(), has_mask, is_packed: packing == 1, is_chunky })
    }
}

pub(super) struct Picture<'a> {
    file: &'a [u8],
    header: Header,
    body: Range<usize>,
    /// The body unpacked, and where its pixels lie. A mask counts as the highest plane.
    rows: Vec<u8>,
    raster: Raster,
    is_half_brite: bool,
}

impl<'a> Picture<'a> {
    pub fn read(file: &'a [u8]) -> Result<Self, Unfit> {
        let header = Header::read(file)?;
        let body = chunk(file, b"BODY").ok_or_else(|| unfit("it is an IFF file with no rows of pixels"))?;
        // Early programs wrote no mode. With six planes, the number of colours then tells it.
        let mode = match (chunk(file, b"CAMG"), header.depth, palette_in(file).and_then(|place| place.count))
        {
            (Some(place), ..) => big_endian(file, place.start, 4),
            (None, 6, Some(16)) => HOLD_AND_MODIFY,
            (None, 6, Some(32)) => EXTRA_HALF_BRITE,
            _ => 0,
        };
        if mode & HOLD_AND_MODIFY != 0 && header.depth > 4 {
            return Err(unfit("it is a HAM picture, whose pixels have no colours of their own"));
        }
        let (layout, width, planes) = match header.is_chunky {
            true => (Layout::Rows, header.width.next_multiple_of(2), 8),
            false => (
                Layout::Interleaved,
                header.width.next_multiple_of(16),
                header.depth + usize::from(header.has_mask),
            ),
        };
        let len = width / 2 * planes * header.height / 4;
        let stored = &file[body.clone()];
        let rows = if header.is_packed { unpack(stored, len) } else { stored.get(..len).map(Vec::from) };
        let rows = rows.ok_or_else(|| unfit("its rows of pixels are cut short"))?;
        let form = kinds::Picture::shaped(layout, width, planes);
        let is_half_brite = header.depth == 6 && mode & EXTRA_HALF_BRITE != 0;
        Ok(Self { file, header, body, raster: Raster::new(&form, len)?, rows, is_half_brite })
    }

    pub fn depth(&self) -> usize {
        self.header.depth
    }

    pub fn is_packed(&self) -> bool {
        self.header.is_packed
    }

    pub fn has_mask(&self) -> bool {
        self.header.has_mask
    }

    /// Its own colours, and the same as plain bytes, which is how earlier releases showed them.
    pub fn own_palettes(&self) -> Vec<Vec<Rgb>> {
        let Some(PalettePlace { at, colours: Some(colours), count: Some(count), .. }) = palette_in(self.file)
        else {
            return Vec::new();
        };
        [colours, Colours::Rgb].map(|format| format.decode_all(&self.file[at..][..3 * count])).into()
    }

    /// With the darker half that the Amiga adds.
    pub fn shown(&self, mut colours: Vec<Rgb>) -> Vec<Rgb> {
        if self.is_half_brite {
            colours.resize(32, [0; 3]);
            colours.extend(colours.clone().into_iter().map(|colour| colour.map(|part| part / 2)));
        }
        colours.extend(colours::greys(1 << self.depth()).into_iter().skip(colours.len()));
        colours
    }

    /// The bit of the mask in a stored pixel.
    fn solid(&self) -> u16 {
        if self.has_mask() { 1 << self.depth() } else { 0 }
    }

    pub fn image(&self) -> Image {
        let mut image = self.raster.read(&self.rows).left_part(self.header.width);
        for pixel in &mut image.pixels {
            *pixel = if *pixel < self.solid() { CLEAR } else { *pixel % (1 << self.depth()) };
        }
        image
    }

    /// The file with these pixels, packed as it was.
    pub fn with(&self, image: &Image) -> Result<Vec<u8>, Unfit> {
        let old = self.image();
        let mut stored = self.raster.read(&self.rows);
        for (at, &pixel) in image.pixels.iter().enumerate().filter(|&(at, pixel)| *pixel != old.pixels[at]) {
            let at = at / image.width * stored.width + at % image.width;
            stored.pixels[at] = if pixel == CLEAR { 0 } else { pixel | self.solid() };
        }
        let mut rows = self.rows.clone();
        self.raster.write(&mut rows, &stored)?;
        if rows == self.rows {
            return Ok(self.file.into());
        }
        if !self.header.is_packed {
            return Ok(with_chunk(self.file, &(self.body.start..self.body.start + rows.len()), &rows));
        }
        let packed_alone = if self.header.is_chunky { stored.width } else { stored.width / 8 };
        Ok(with_chunk(self.file, &self.body, &rows.chunks(packed_alone).flat_map(pack).collect::<Vec<_>>()))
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
        let mut len = near.iter().take_while(|&&byte| byte == first).count();
        if len > 2 {
            packed.extend([(257 - len) as u8, first]);
        } else {
            let starts_run = |three: &[u8]| three[0] == three[1] && three[1] == three[2];
            len = near.windows(3).position(starts_run).unwrap_or(near.len());
            packed.push(len as u8 - 1);
            packed.extend(&row[..len]);
        }
        row = &row[len..];
    }
    packed
}
