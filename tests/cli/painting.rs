//! Indexed PNG files, read and written with the `png` crate alone.

use std::io::Cursor;

#[derive(Clone)]
pub struct Painting {
    pub width: usize,
    /// The number of each pixel's colour.
    pub pixels: Vec<u8>,
    pub palette: Vec<[u8; 3]>,
}

impl Painting {
    pub fn read(file: &[u8]) -> Self {
        let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
        let mut rows = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut rows).unwrap();
        let depth = frame.bit_depth as usize;
        let width = frame.width as usize;
        let mut pixels = Vec::new();
        for row in rows.chunks(frame.line_size) {
            let pixel = |bit: usize| row[bit / 8] << (bit % 8) >> (8 - depth);
            pixels.extend((0..width).map(|x| pixel(x * depth)));
        }
        let palette = reader.info().palette.as_deref().expect("it is indexed").as_chunks().0.to_vec();
        Self { width, pixels, palette }
    }

    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    /// The colour of each pixel.
    pub fn colours(&self) -> Vec<[u8; 3]> {
        self.pixels.iter().map(|&number| self.palette[usize::from(number)]).collect()
    }

    pub fn indexed(&self, depth: png::BitDepth) -> Vec<u8> {
        let bits = depth as usize;
        let byte =
            |pixels: &[u8]| pixels.iter().fold(0u16, |byte, &pixel| byte << bits | u16::from(pixel)) as u8;
        let rows: Vec<_> = self.pixels.chunks(8 / bits).map(byte).collect();
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, self.height() as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_depth(depth);
        encoder.set_palette(self.palette.as_flattened());
        encoder.write_header().unwrap().write_image_data(&rows).unwrap();
        file
    }
}

pub fn true_colour_png(width: usize, colours: &[[u8; 3]]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, (colours.len() / width) as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(colours.as_flattened()).unwrap();
    file
}
