//! Pictures as PNG files.

use super::image::{CLEAR, Image, MOST_PIXELS, Rgb, distance};
use super::paints::Paints;
use super::{Unfit, unfit};
use png::{BitDepth, ColorType, Compression, Decoder, Encoder, Limits, Transformations};
use std::collections::{BTreeSet, HashMap};
use std::io::Cursor;

/// The colour of the entry that stands for clear pixels.
const CLEAR_COLOUR: Rgb = [255, 0, 255];

/// It is indexed, with the game's own numbers, unless no number is left for what is clear.
pub(super) fn write(image: &Image, paints: &Paints) -> Result<Vec<u8>, Unfit> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, image.width as u32, image.height as u32);
    encoder.set_compression(Compression::Fast);
    encoder.set_depth(BitDepth::Eight);
    let has_clear = image.pixels.contains(&CLEAR);
    let clear = if has_clear { spare_number(image, paints.present().len()) } else { None };
    let lacks_a_number = has_clear && clear.is_none();
    let data: Vec<u8> = if paints.is_direct() || lacks_a_number {
        encoder.set_color(ColorType::Rgba);
        image.pixels.iter().flat_map(|&pixel| paints.rgba(pixel)).collect()
    } else {
        let mut palette = paints.present().to_vec();
        if let Some(clear) = clear {
            palette.resize(palette.len().max(clear + 1), CLEAR_COLOUR);
            encoder.set_trns([vec![255; clear], vec![0]].concat());
        }
        encoder.set_color(ColorType::Indexed);
        encoder.set_palette(palette.concat());
        let clear = clear.unwrap_or(0) as u8;
        image.pixels.iter().map(|&pixel| if pixel == CLEAR { clear } else { pixel as u8 }).collect()
    };
    let mut writer = encoder.write_header().map_err(unfit)?;
    writer.write_image_data(&data).and_then(|()| writer.finish()).map_err(unfit)?;
    Ok(file)
}

fn spare_number(image: &Image, colours: usize) -> Option<usize> {
    if colours < 256 {
        return Some(colours);
    }
    let mut is_used = [false; 257];
    image.pixels.iter().for_each(|&pixel| is_used[usize::from(pixel).min(256)] = true);
    is_used[..256].iter().position(|is_used| !is_used)
}

/// The size that a PNG must have.
#[derive(Clone, Copy)]
pub(super) enum Size {
    Exactly { width: usize, height: usize },
    NoSideOver(usize),
}

impl Size {
    pub fn of(image: &Image) -> Self {
        Self::Exactly { width: image.width, height: image.height }
    }

    fn check(self, own_width: usize, own_height: usize) -> Result<(), Unfit> {
        let rule = match self {
            Self::Exactly { width, height } if (own_width, own_height) != (width, height) => {
                format!("must have {width} x {height}")
            }
            Self::NoSideOver(most) if own_width.max(own_height) > most => format!("may have {most} each way"),
            _ => return Ok(()),
        };
        Err(unfit(format!("it has {own_width} x {own_height} pixels, and {rule}")))
    }
}

pub(super) struct Png {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<[u8; 4]>,
    /// These are empty unless it is indexed.
    palette: Vec<Rgb>,
    numbers: Vec<u8>,
}

fn damaged(error: png::DecodingError) -> Unfit {
    unfit(format!("it is not a PNG file that can be read: {error}"))
}

fn opaque(&[red, green, blue, alpha]: &[u8; 4]) -> Option<Rgb> {
    (alpha >= 128).then_some([red, green, blue])
}

fn to_rgba(sample: &[u8]) -> [u8; 4] {
    match *sample {
        [grey] => [grey, grey, grey, 255],
        [grey, alpha] => [grey, grey, grey, alpha],
        [red, green, blue] => [red, green, blue, 255],
        _ => sample.try_into().unwrap_or_default(),
    }
}

impl Png {
    /// The size is checked before any pixel is read.
    pub fn decode(file: &[u8], size: Size) -> Result<Self, Unfit> {
        let open = |transformations| {
            let mut decoder = Decoder::new_with_limits(Cursor::new(file), Limits { bytes: 4 * MOST_PIXELS });
            decoder.set_transformations(transformations);
            decoder.read_info().map_err(damaged)
        };
        let mut reader = open(Transformations::normalize_to_color8())?;
        let width = reader.info().width as usize;
        let height = reader.info().height as usize;
        size.check(width, height)?;
        let mut data = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let frame = reader.next_frame(&mut data).map_err(damaged)?;
        let pixels: Vec<_> =
            data[..frame.buffer_size()].chunks(frame.color_type.samples()).map(to_rgba).collect();
        if pixels.len() != width * height {
            return Err(unfit("it is an animation, and must be one picture"));
        }
        let mut png = Self { width, height, pixels, palette: Vec::new(), numbers: Vec::new() };
        if reader.info().color_type == ColorType::Indexed {
            png.palette = reader.info().palette.as_deref().unwrap_or_default().as_chunks().0.into();
            let frame = open(Transformations::IDENTITY)?.next_frame(&mut data).map_err(damaged)?;
            let bits = frame.bit_depth as usize;
            for row in data.chunks(frame.line_size).take(height) {
                png.numbers.extend((0..width).map(|x| row[x * bits / 8] << (x * bits % 8) >> (8 - bits)));
            }
        }
        Ok(png)
    }

    /// The same pixels from a BMP file, as some emulators save their screenshots.
    pub fn from_bmp(file: &[u8], size: Size) -> Result<Self, Unfit> {
        let damaged = |error| unfit(format!("it is not a BMP file that can be read: {error:?}"));
        let mut decoder = zune_bmp::BmpDecoder::new(zune_bmp::zune_core::bytestream::ZCursor::new(file));
        decoder.decode_headers().map_err(damaged)?;
        let (width, height) = decoder.dimensions().unwrap_or_default();
        size.check(width, height)?;
        let data = decoder.decode().map_err(damaged)?;
        let samples = data.len().checked_div(width * height).filter(|&samples| samples > 0);
        let pixels =
            data.chunks_exact(samples.ok_or_else(|| unfit("it has no pixels"))?).map(to_rgba).collect();
        Ok(Self { width, height, pixels, palette: Vec::new(), numbers: Vec::new() })
    }

    /// The game's numbers for an edit of `old`.
    pub fn to_image(&self, old: &Image, paints: &Paints) -> Result<Image, Unfit> {
        let has_our_numbers = paints.wrote(&self.palette);
        let mut known = HashMap::new();
        let mut pixels = Vec::with_capacity(self.pixels.len());
        for (at, pixel) in self.pixels.iter().enumerate() {
            let x = at % self.width;
            let y = at / self.width;
            let colour = match opaque(pixel) {
                Some(colour) => colour,
                None if paints.has_mask => {
                    pixels.push(CLEAR);
                    continue;
                }
                None if paints.takes_nearest => [pixel[0], pixel[1], pixel[2]],
                None => {
                    return Err(unfit(format!(
                        "the pixel at {x}, {y} is clear, and this picture has no mask"
                    )));
                }
            };
            let saved = self.numbers.get(at).map(|&number| u16::from(number));
            let number = match saved {
                Some(saved) if has_our_numbers && usize::from(saved) < paints.present().len() => Some(saved),
                // Of several numbers with this colour, a pixel keeps the one that it had.
                _ => old.get(x, y).into_iter().chain(saved).find(|&number| paints.shows(number, colour)),
            };
            let number = number.or_else(|| *known.entry(colour).or_insert_with(|| paints.number(colour)));
            pixels.push(number.ok_or(Unfit::Colour { colour, x, y })?);
        }
        Ok(Image { width: self.width, height: self.height, pixels })
    }

    /// `old` with this PNG's colours in it. If there are too many, they are reduced.
    pub fn own_palette(&self, old: &[Rgb]) -> Vec<Rgb> {
        let used: BTreeSet<Rgb> = self.pixels.iter().filter_map(opaque).collect();
        let fits_as_it_is = !self.numbers.is_empty()
            && self
                .numbers
                .iter()
                .zip(&self.pixels)
                .all(|(&number, pixel)| usize::from(number) < old.len() || pixel[3] < 128);
        let mut palette = old.to_vec();
        if fits_as_it_is {
            palette.iter_mut().zip(&self.palette).for_each(|(entry, colour)| *entry = *colour);
            return palette;
        }
        let mut wanted = if used.len() <= old.len() { used } else { self.reduced(old.len()) };
        // A colour that stays keeps its number. The darkest new one comes first, as number 0 is often the border.
        let free: Vec<_> = (0..old.len()).filter(|&nth| !wanted.remove(&old[nth])).collect();
        let mut wanted = Vec::from_iter(wanted);
        wanted.sort_by_key(|&colour| distance(colour, [0; 3]));
        free.into_iter().zip(wanted).for_each(|(nth, colour)| palette[nth] = colour);
        palette
    }

    fn reduced(&self, count: usize) -> BTreeSet<Rgb> {
        use exoquant::{Color, Histogram, SimpleColorSpace, generate_palette, optimizer::KMeans};
        let colours =
            self.pixels.iter().filter_map(opaque).map(|[red, green, blue]| Color::new(red, green, blue, 255));
        let palette =
            generate_palette(&colours.collect::<Histogram>(), &SimpleColorSpace::default(), &KMeans, count);
        palette.into_iter().map(|colour| [colour.r, colour.g, colour.b]).collect()
    }
}
