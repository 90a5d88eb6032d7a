//! Finds the layout, width and depth of a bare picture from its pixels.
//!
//! Rows of a picture are like the rows above them, so the bytes are most alike at the distance of one row. Each
//! reading with such a row is tried, and the one wins whose pixels are cheapest to tell from their neighbours.

use super::{Form, Kind, Layout, Raster};
use std::ops::Range;

/// A smaller payload has too few rows to judge, and a larger one is no screen.
const SIZES: std::ops::RangeInclusive<usize> = 512..=1 << 20;
const LONGEST_ROW: usize = 2048;
const NARROWEST: usize = 16;
const FEWEST_ROWS: usize = 8;

/// How many lengths of a row are tried, and how many readings are judged on the larger sample.
const ROWS_TRIED: usize = 5;
const FINALISTS: usize = 10;

/// Those of a screen that is 320 wide are always tried.
const USUAL_ROWS: [usize; 2] = [40, 320];

/// A payload is judged in so many parts, from about so many bytes of each.
const PARTS: usize = 16;
const COMPARED: usize = 2 << 10;

/// About so many pixels are read of each reading, and of each finalist.
const READ: [usize; 2] = [12 << 10, 256 << 10];

/// The share of its parts in which a picture shows its rows. Music and code have a period only here and there.
const LEAST_SUPPORT: f64 = 0.8;

/// A picture costs at most this share of what it would if the row above told nothing.
const MOST_COST: f64 = 0.9;

/// How unlike the bytes of `part` are to those at this distance.
fn difference(bytes: &[u8], part: &Range<usize>, distance: usize) -> u32 {
    let pairs = bytes[part.clone()].iter().zip(&bytes[part.start + distance..]);
    pairs.map(|(a, b)| (a ^ b).count_ones() + 2 * u32::from(a != b)).sum()
}

/// How far a row of this length stands out, and the share of the parts in which it does. Blank parts do not count.
fn support(bytes: &[u8], row: usize) -> (f64, f64) {
    // Near bytes are alike in any data, and so are those at an even distance in code.
    let others = [row + 1, row + 2, row + 4, row + 8, row.saturating_sub(4).max(row / 2 + 1)];
    let len = bytes.len() - row - 8;
    let (mut strength, mut shown, mut judged) = (0.0, 0_u32, 0);
    for part in
        (0..PARTS).map(|nth| nth * len / PARTS).map(|start| start..start + (len / PARTS).min(COMPARED))
    {
        let own = f64::from(difference(bytes, &part, row));
        let beside = f64::from(
            others
                .iter()
                .filter(|&&other| other != row)
                .map(|&other| difference(bytes, &part, other))
                .min()
                .unwrap_or(0),
        );
        strength += (beside - own) / (beside + 1.0).sqrt();
        shown += u32::from(beside - own > beside.sqrt());
        judged += u32::from(beside > 0.1 * part.len() as f64 || beside - own > beside.sqrt());
    }
    (strength, f64::from(shown) / f64::from(judged.max(1)))
}

/// The likeliest lengths of a row that divide the payload, if it has rows at all.
fn row_lengths(bytes: &[u8]) -> Vec<usize> {
    let lengths =
        (2..=LONGEST_ROW.min(bytes.len() / FEWEST_ROWS)).filter(|len| bytes.len().is_multiple_of(*len));
    let mut peaks: Vec<_> = lengths.map(|len| (support(bytes, len), len)).collect();
    peaks.sort_by(|a, b| b.0.0.total_cmp(&a.0.0));
    peaks.truncate(ROWS_TRIED);
    if peaks.iter().all(|((_, share), _)| *share < LEAST_SUPPORT) {
        return Vec::new();
    }
    // A pattern of dots repeats only in every second or fourth row.
    let parts = peaks.first().into_iter().flat_map(|&(_, len)| {
        [2, 3, 4].into_iter().filter(move |part| len % part == 0).map(move |part| len / part)
    });
    let mut lengths: Vec<_> = peaks
        .iter()
        .map(|peak| peak.1)
        .chain(parts)
        .chain(USUAL_ROWS.into_iter().filter(|len| bytes.len().is_multiple_of(*len)))
        .collect();
    lengths.sort_unstable();
    lengths.dedup();
    lengths
}

/// The bits that a coder needs for these counts, if it learns them as it goes.
fn bits(counts: &[u32], novelty: f64) -> f64 {
    let total = f64::from(counts.iter().sum::<u32>());
    counts
        .iter()
        .filter(|&&count| count > 0)
        .map(|&count| f64::from(count) * (total / f64::from(count)).log2() + novelty)
        .sum()
}

/// The bits for each byte of the picture, from about `sample` pixels. Unless it `looks_up`, it misses the row above.
fn cost(raster: &Raster, bytes: &[u8], sample: usize, looks_up: bool) -> f64 {
    const BAND: usize = 6;

    let (width, colours, bands) = (raster.width, 1 << raster.depth, (sample / (BAND * raster.width)).max(3));
    let (mut events, mut others, mut pixels) = (vec![[0; 6]; 256], vec![0; colours * 16], 0);
    for top in (0..raster.height).step_by((raster.height / bands).max(BAND)) {
        let mut band = vec![0; 2_usize.saturating_sub(top) * width];
        (top.saturating_sub(2)..raster.height.min(top + BAND)).for_each(|y| raster.row(bytes, y, &mut band));
        let row = if looks_up { width } else { width - width / 5 };
        for at in 2 * width..band.len() {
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
            let event = [left, up, high, ahead, far].iter().position(|&it| it == band[at]).unwrap_or(5);
            events[alike.iter().fold(0, |bits, &bit| 2 * bits + usize::from(bit))][event] += 1;
            // Near colours often have near numbers.
            let step = usize::from(band[at].wrapping_sub(if raster.depth > 4 { left } else { 0 })) % colours;
            others[usize::from(left) % 16 * usize::from(raster.depth <= 4) * colours + step] +=
                u32::from(event == 5);
        }
        pixels += band.len() - 2 * width;
    }
    let all = events.iter().map(|it| bits(it, 2.0)).chain(others.chunks(colours).map(|it| bits(it, 2.0)));
    all.sum::<f64>() / (pixels * raster.depth) as f64 * 8.0
}

/// What makes a usual size win where the pixels cannot tell.
fn prior(raster: &Raster) -> f64 {
    let is_screen = matches!(raster.width, 320 | 640) && matches!(raster.height, 200 | 256 | 400 | 480 | 512);
    let shape = (raster.height as f64 / raster.width as f64 / 0.7).log2().abs();
    (1.0 + 0.03 * (shape - 1.0).max(0.0)) * if is_screen { 0.9 } else { 1.0 }
}

/// How to read `bytes`, if they are a picture.
pub fn detect(bytes: &[u8]) -> Option<Form> {
    let readings = |row: usize| {
        let planes = (1..=8)
            .filter(move |depth| (bytes.len() / row).is_multiple_of(*depth))
            .map(move |depth| (Layout::Planes, 8 * row, depth));
        let woven = (2..=8).filter(move |depth| row.is_multiple_of(*depth));
        let woven = woven.flat_map(move |depth| {
            [Layout::Interleaved, Layout::Words].map(|layout| (layout, 8 * row / depth, depth))
        });
        [(Layout::Rows, row, 8)].into_iter().chain(planes).chain(woven)
    };
    let reading = |(layout, width, depth): (Layout, usize, usize)| {
        let form = Form {
            kind: Some(Kind::Picture),
            layout: Some(layout),
            width: Some(width),
            depth: Some(depth),
            ..Form::default()
        };
        let raster = Raster::new(&form, bytes.len())
            .ok()
            .filter(|it| (NARROWEST..=LONGEST_ROW).contains(&width) && it.height >= FEWEST_ROWS)?;
        Some((raster, form))
    };
    let rows = row_lengths(Some(bytes).filter(|it| SIZES.contains(&it.len()))?);
    let mut left: Vec<_> = rows.into_iter().flat_map(readings).filter_map(reading).collect();
    for sample in READ {
        // The costs are positive, so their bits sort as they do.
        left.sort_by_cached_key(|(raster, _)| (cost(raster, bytes, sample, true) * prior(raster)).to_bits());
        left.truncate(FINALISTS);
    }
    let (raster, form) = left.into_iter().next()?;
    (cost(&raster, bytes, READ[1], true) <= MOST_COST * cost(&raster, bytes, READ[1], false)).then_some(form)
}
