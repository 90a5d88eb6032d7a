//! The edges of some tiles, and how well any two of them meet.

use crate::assets::Image;
use crate::assets::kinds::Picture;
use crate::assets::kinds::map::Cell;

/// The tiles that are cut from a picture which has none of its own.
const CUT_SIZES: [[usize; 2]; 5] = [[16, 16], [16, 8], [8, 8], [32, 32], [32, 16]];

/// Colours are told apart by so many of their lowest bits.
const COLOURS: usize = 64;

/// About so many pixels show which colours lie together.
const SAMPLE: usize = 16 << 10;

/// How well each colour suits each other one as its neighbour in one direction, from 0 to 255. Equal colours would
/// not do, as many tiles are drawn in dots.
#[derive(Clone)]
struct Affinity {
    table: Box<[[u8; COLOURS]; COLOURS]>,
    /// Its mean between the pixels inside a tile.
    inside: f32,
}

fn colour(pixel: u16) -> u8 {
    (usize::from(pixel) % COLOURS) as u8
}

impl Affinity {
    /// For the pixels that lie `step` apart in `image`.
    fn of(image: &Image, step: usize) -> Self {
        let mut counts = vec![[0_u32; COLOURS]; COLOURS];
        let colour_at = |at: usize| usize::from(colour(image.pixels[at]));
        for at in (step..image.pixels.len()).step_by((image.pixels.len() / SAMPLE) | 1) {
            counts[colour_at(at - step)][colour_at(at)] += 1;
        }
        let totals: Vec<_> = counts.iter().map(|row| row.iter().sum::<u32>() as f32).collect();
        let all = totals.iter().sum::<f32>().max(1.0);
        let mut affinity = Self { table: Box::new([[0; COLOURS]; COLOURS]), inside: 0.0 };
        for (a, row) in counts.iter().enumerate().filter(|(a, _)| totals[*a] > 0.0) {
            for (b, &count) in row.iter().enumerate().filter(|(_, count)| **count > 0) {
                let count = count as f32;
                let by_chance = totals[a] * totals[b] / all;
                let suiting = 255.0 * count / (count + by_chance + 1.0);
                affinity.table[a][b] = suiting as u8;
                affinity.inside += suiting * count / all;
            }
        }
        affinity
    }
}

pub struct Edges {
    pub size: [usize; 2],
    /// How many tiles lay side by side in their picture.
    pub(super) columns: usize,
    /// The colours along the left, right, upper and lower edge of each tile.
    sides: [Vec<u8>; 4],
    /// Across and down.
    affinities: [Affinity; 2],
}

impl Edges {
    /// Those of each way to cut a picture into tiles.
    pub fn all_of(picture: &Picture, bytes: &[u8]) -> Vec<Self> {
        let Ok(image) = picture.image(bytes) else { return Vec::new() };
        let affinities = [1, image.width].map(|step| Affinity::of(&image, step));
        let cut = |size, most| Self::of(&image, size, most, affinities.clone());
        if let Some((size, count)) = picture.own_tiles(bytes.len()) {
            // Frames of other sizes are sprites.
            let is_usual = size.iter().all(|side| side.is_multiple_of(8) && *side <= 64);
            return Vec::from_iter(is_usual.then(|| cut(size, count)));
        }
        let fits =
            |[width, height]: &[usize; 2]| image.width.is_multiple_of(*width) && image.height >= *height;
        CUT_SIZES.into_iter().filter(fits).map(|size| cut(size, usize::MAX)).collect()
    }

    fn of(image: &Image, size: [usize; 2], most: usize, affinities: [Affinity; 2]) -> Self {
        let [width, height] = size;
        let columns = image.width / width;
        let mut sides: [Vec<u8>; 4] = Default::default();
        for tile in 0..most.min(columns * (image.height / height)) {
            let corner = tile / columns * height * image.width + tile % columns * width;
            let pixel = |x: usize, y: usize| colour(image.pixels[corner + y * image.width + x]);
            sides[0].extend((0..height).map(|y| pixel(0, y)));
            sides[1].extend((0..height).map(|y| pixel(width - 1, y)));
            sides[2].extend((0..width).map(|x| pixel(x, 0)));
            sides[3].extend((0..width).map(|x| pixel(x, height - 1)));
        }
        Self { size, columns, sides, affinities }
    }

    /// These, and then `other`.
    pub fn joined(&self, other: &Self) -> Self {
        let sides = [0, 1, 2, 3].map(|side| [&self.sides[side][..], &other.sides[side]].concat());
        Self { sides, affinities: self.affinities.clone(), ..*self }
    }

    pub(super) fn count(&self) -> usize {
        self.sides[0].len() / self.size[1]
    }

    /// How well `second` meets `first` to the right of it, or below it. With 1, they meet as a tile's own pixels do.
    pub(super) fn meeting(&self, first: Cell, second: Cell, is_below: bool) -> f32 {
        let direction = usize::from(is_below);
        let len = self.size[1 - direction];
        let edge = |cell: Cell, is_far: bool| {
            let turns = [cell.is_mirrored, cell.is_flipped];
            let side = 2 * direction + usize::from(is_far != turns[direction]);
            (&self.sides[side][cell.tile * len..][..len], turns[1 - direction])
        };
        let ((a, reverses_a), (b, reverses_b)) = (edge(first, true), edge(second, false));
        let Affinity { table, inside } = &self.affinities[direction];
        let suiting =
            |(&a, &b): (&u8, &u8)| u32::from(table[usize::from(a) % COLOURS][usize::from(b) % COLOURS]);
        let sum: u32 = match reverses_a == reverses_b {
            true => a.iter().zip(b).map(suiting).sum(),
            false => a.iter().zip(b.iter().rev()).map(suiting).sum(),
        };
        sum as f32 / (len as f32 * inside.max(1.0))
    }
}
