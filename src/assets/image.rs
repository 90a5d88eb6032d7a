//! A picture as the game's own numbers.

pub type Rgb = [u8; 3];

/// The number of a pixel that a mask leaves out.
pub const CLEAR: u16 = u16::MAX;

/// No picture has more pixels, which bounds what a false header can cost.
pub(super) const MOST_PIXELS: usize = 1 << 26;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Image {
    pub width: usize,
    pub height: usize,
    /// A place in the palette, or a 15-bit colour.
    pub pixels: Vec<u16>,
}

impl Image {
    pub fn rows(&self) -> impl Iterator<Item = &[u16]> {
        self.pixels.chunks(self.width.max(1))
    }

    pub fn get(&self, x: usize, y: usize) -> Option<u16> {
        (x < self.width && y < self.height).then(|| self.pixels[y * self.width + x])
    }

    /// Its first `width` columns.
    pub fn left_part(&self, width: usize) -> Self {
        Self {
            width,
            height: self.height,
            pixels: self.rows().flat_map(|row| &row[..width]).copied().collect(),
        }
    }
}

/// How unlike two colours look. The eye weighs green most.
pub(super) fn distance(a: Rgb, b: Rgb) -> u32 {
    let square = |part: usize| u32::from(a[part].abs_diff(b[part])).pow(2);
    3 * square(0) + 4 * square(1) + 2 * square(2)
}
