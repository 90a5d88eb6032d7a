//! Judges some bytes as a table of numbers, which is the rival of any other reading.

use super::cost::bits;
use crate::assets::Encoding::{self, U16Be, U16Le, U32Be, U32Le};
use crate::assets::Raster;

/// About so many bytes are looked at.
const SAMPLE: usize = 16 << 10;

/// So many rows are read together, so that every plane of a picture is among them.
const BAND: usize = 24;

/// The longest row in which a rising column is sought.
const LONGEST_ROW: usize = 16;

/// Whether most rows have a number that is a little more than that of the row before, as offsets are.
pub(super) fn has_rising_column(bytes: &[u8]) -> bool {
    /// A few rows rule most columns out, so they are tried first.
    const ROWS: [usize; 2] = [16, 256];

    let rises = |encoding: Encoding, at: usize, row: usize, tried: usize| {
        let rows = ((bytes.len() - at) / row).saturating_sub(2);
        let number = |nth: usize| encoding.read(&bytes[at + nth * row..]).unwrap_or(0);
        let steps = (0..rows).step_by(rows / tried + 1).map(|nth| number(nth + 1) - number(nth));
        let [all, up, down] = steps.fold([0; 3], |[all, up, down], step| {
            let is_small = step < 1 << (4 * encoding.width());
            [all + 1, up + usize::from(step > 0 && is_small), down + usize::from(step < 0)]
        });
        2 * up > all && 10 * down < all
    };
    (2..=LONGEST_ROW).step_by(2).any(|row| {
        let fields =
            (0..row).step_by(2).flat_map(|at| [U16Be, U16Le, U32Be, U32Le].map(|encoding| (at, encoding)));
        fields
            .filter(|(_, encoding)| encoding.width() <= row)
            .any(|(at, encoding)| ROWS.iter().all(|&tried| rises(encoding, at, row, tried)))
    })
}

/// The bits for each byte if each column of the rows has numbers of its own, or steps of its own from row to row.
pub(super) fn cost(bytes: &[u8], row: usize) -> f32 {
    let rows = bytes.len() / row;
    let spacing = BAND * (bytes.len() / SAMPLE.max(8 * BAND * row) + 1);
    let sampled = Vec::from_iter((1..rows).filter(|nth| nth % spacing < BAND));
    let of_column = |column: usize| {
        let mut counts = [[0; 256]; 2];
        for at in sampled.iter().map(|nth| nth * row + column) {
            counts[0][usize::from(bytes[at])] += 1;
            counts[1][usize::from(bytes[at].wrapping_sub(bytes[at - row]))] += 1;
        }
        bits(&counts[0], 4.0).min(bits(&counts[1], 4.0))
    };
    (0..row).map(of_column).sum::<f32>() / (sampled.len() * row).max(1) as f32
}

/// How much of what sets a pixel apart from its left neighbour is the same in every row, from 0 to 1. A table is striped.
pub(super) fn stripes(raster: &Raster, bytes: &[u8]) -> f32 {
    let mut pixels = Vec::new();
    for y in (0..raster.height).step_by(raster.width * raster.height / (4 * SAMPLE) + 1) {
        raster.read_rows(bytes, y..y + 1, &mut pixels);
    }
    let mut steady = vec![0; raster.width];
    let mut all = 0;
    for row in pixels.chunks(raster.width) {
        for (sum, pair) in steady.iter_mut().zip(row.windows(2)) {
            *sum += i64::from(pair[1]) - i64::from(pair[0]);
            all += i64::from(pair[1].abs_diff(pair[0]));
        }
    }
    steady.iter().map(|sum: &i64| sum.abs()).sum::<i64>() as f32 / all.max(1) as f32
}
