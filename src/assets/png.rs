//! Pictures as PNG files.

use super::image::{CLEAR, Image, MOST_PIXELS, Paints};
use super::{Unfit, unfit};
use png::{BitDepth, ColorType, Compression, Decoder, Encoder, Limits, Transformations};
use std::collections::HashMap;
use std::io::Cursor;

/// It is indexed, with the game's own numbers, unless no number is left for what is clear.
pub(super) fn write(image: &Image, paints: &Paints) -> Result<Vec<u8>, Unfit> {
    let (mut file, mut palette) = (Vec::new(), paints.palettes[0].clone());
    let mut encoder = Encoder::new(&mut file, image.width as u32, image.height as u32);
    encoder.set_compression(Compression::Fast);
    encoder.set_depth(BitDepth::Eight);
    let mut is_used = [false; 257];
    image.pixels.iter().for_each(|&pixel| is_used[usize::from(pixel).min(256)] = true);
    let spare =
        if palette.len() < 256 { Some(palette.len()) } else { is_used[..256].iter().position(|used| !used) };
    let data: Vec<_> = match spare.filter(|_| is_used[256]) {
        clear if !paints.is_direct() && clear.is_some() == is_used[256] => {
            if let Some(clear) = clear {
                palette.resize(palette.len().max(clear + 1), [255, 0, 255]);
                encoder.set_trns([vec![255; clear], vec![0]].concat());
            }
            encoder.set_color(ColorType::Indexed);
            encoder.set_palette(palette.concat());
            image
                .pixels
                .iter()
                .map(|&pixel| if pixel == CLEAR { clear.unwrap_or(0) as u8 } else { pixel as u8 })
                .collect()
        }
        _ => {
            encoder.set_color(ColorType::Rgba);
            let rgba =
                |&pixel: &u16| paints.colour(pixel).into_iter().chain([if pixel == CLEAR { 0 } else { 255 }]);
            image.pixels.iter().flat_map(rgba).collect()
        }
    };
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&data).and_then(|()| writer.finish()))
        .map_err(unfit)?;
    Ok(file)
}

fn decode(file: &[u8], transformations: Transformations) -> Result<(png::OutputInfo, Vec<u8>), Unfit> {
    let mut decoder = Decoder::new_with_limits(Cursor::new(file), Limits { bytes: 4 * MOST_PIXELS });
    decoder.set_transformations(transformations);
    let damaged = |error| unfit(format!("it is not a PNG file that can be read: {error}"));
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut data = vec![
        0;
        reader
            .output_buffer_size()
            .filter(|&size| size <= 4 * MOST_PIXELS)
            .ok_or_else(|| unfit("it is too large"))?
    ];
    Ok((reader.next_frame(&mut data).map_err(damaged)?, data))
}

/// The numbers for an edit of `old`. It must have the same size, or else no side longer than `longest_side`.
pub(super) fn read(
    file: &[u8],
    old: &Image,
    paints: &Paints,
    longest_side: Option<usize>,
) -> Result<Image, Unfit> {
    let (info, data) = decode(file, Transformations::normalize_to_color8())?;
    let (width, height) = (info.width as usize, info.height as usize);
    match longest_side {
        None if (width, height) != (old.width, old.height) => {
            return Err(unfit(format!(
                "it has {width} x {height} pixels, and must have {} x {}",
                old.width, old.height
            )));
        }
        Some(most) if width.max(height) > most => {
            return Err(unfit(format!("it has {width} x {height} pixels, and may have {most} each way")));
        }
        _ => {}
    }
    // An editor may have renumbered the palette, so its numbers count only where they agree with the colour.
    let (stored, numbers) = decode(file, Transformations::IDENTITY)?;
    let numbers = if (stored.color_type, stored.bit_depth) == (ColorType::Indexed, BitDepth::Eight) {
        numbers
    } else {
        Vec::new()
    };
    let mut known = HashMap::new();
    let number = |(at, sample): (usize, &[u8])| {
        let (x, y) = (at % width, at / width);
        let (colour, alpha) = match *sample {
            [grey] => ([grey; 3], 255),
            [grey, alpha] => ([grey; 3], alpha),
            [red, green, blue, ref alpha @ ..] => ([red, green, blue], alpha.first().copied().unwrap_or(255)),
            [] => ([0; 3], 0),
        };
        let before = (x < old.width && y < old.height).then(|| old.pixels[y * old.width + x]);
        match before
            .into_iter()
            .chain(numbers.get(at).map(|&it| it.into()))
            .find(|&it| it != CLEAR && paints.shows(it, colour))
        {
            _ if alpha < 128 && paints.has_mask => Ok(CLEAR),
            _ if alpha < 128 && !paints.takes_nearest => {
                Err(unfit(format!("the pixel at {x}, {y} is clear, and this picture has no mask")))
            }
            Some(same) => Ok(same),
            None => known.entry(colour).or_insert_with(|| paints.number(colour)).ok_or(Unfit::Colour {
                colour,
                x,
                y,
            }),
        }
    };
    let pixels = data[..info.buffer_size()]
        .chunks(info.color_type.samples())
        .enumerate()
        .map(number)
        .collect::<Result<_, _>>()?;
    Ok(Image { width, height, pixels })
}
