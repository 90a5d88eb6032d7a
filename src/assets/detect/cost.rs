//! Judges a reading by how cheaply its pixels can be told from their neighbours, in bits for each byte.

use crate::assets::Raster;

/// The bits that a coder needs for these counts, if it pays `novelty` for each symbol that it has to learn.
fn bits(counts: &[u32], novelty: f32) -> f32 {
    let total = counts.iter().sum::<u32>() as f32;
    let seen = counts.iter().filter(|&&count| count > 0).map(|&count| count as f32);
    seen.map(|count| count * (total / count).log2() + novelty).sum()
}

/// From about `sample` pixels. Unless it `looks_up`, it misses the row above.
pub(super) fn cost(raster: &Raster, bytes: &[u8], sample: usize, looks_up: bool) -> f32 {
    const BAND: usize = 6;
    const NONE_ALIKE: usize = 5;

    let width = raster.width;
    let colours = 1 << raster.depth;
    let bands = (sample / (BAND * width)).max(3);
    let row = if looks_up { width } else { width - 2 * width / 7 };
    // By which neighbours are alike: how often a pixel equals each of them.
    let mut events = vec![[0; NONE_ALIKE + 1]; 256];
    let mut new_colours = vec![0; 256];
    let mut pixels = 0;
    let mut band = Vec::new();
    for top in (0..raster.height).step_by((raster.height / bands).max(BAND)) {
        band.clear();
        band.resize(2_usize.saturating_sub(top) * width, 0);
        raster.read_rows(bytes, top.saturating_sub(2)..raster.height.min(top + BAND), &mut band);
        for at in 2 * width..band.len() {
            let own = band[at];
            let [left, far, up, corner, ahead, high] =
                [1, 2, row, row + 1, row - 1, 2 * row].map(|back| band[at - back]);
            let alike = [
                left == up,
                left == corner,
                up == corner,
                up == ahead,
                left == far,
                up == high,
                far == up,
                left == 0,
            ];
            let equals = [left, up, high, ahead, far]
                .iter()
                .rev()
                .fold(1, |bits, &other| 2 * bits + u32::from(other == own));
            let event = equals.trailing_zeros() as usize;
            events[alike.iter().fold(0, |bits, &bit| 2 * bits + usize::from(bit))][event] += 1;
            // Near colours often have near numbers.
            let symbol = if raster.depth > 4 {
                own.wrapping_sub(left) % colours
            } else {
                left % colours * colours + own % colours
            };
            new_colours[usize::from(symbol) % 256] += u32::from(event == NONE_ALIKE);
        }
        pixels += band.len() - 2 * width;
    }
    let tables = events.iter().map(|counts| &counts[..]).chain(new_colours.chunks(colours.into()));
    tables.map(|counts| bits(counts, 2.0)).sum::<f32>() / (pixels * raster.depth) as f32 * 8.0
}
