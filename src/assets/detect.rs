//! Finds the layout, width and depth of a bare picture from its pixels.
//!
//! Rows of a picture are like the rows above them, so the bytes are most alike at the distance of one row. Each
//! reading with such a row is tried, and the one wins whose pixels are cheapest to tell from their neighbours.

use super::{Form, Kind, Layout, Raster};

/// A smaller payload has too few rows to judge, and a larger one is no screen.
const SIZES: std::ops::RangeInclusive<usize> = 512..=1 << 20;
const LONGEST_ROW: usize = 2048;
const NARROWEST: usize = 16;
const FEWEST_ROWS: usize = 8;

/// How many lengths of a row are tried.
const ROWS_TRIED: usize = 5;

/// About so many bytes are compared at each distance, and so many are read as pixels.
const COMPARED: usize = 8 << 10;
const READ: usize = 24 << 10;

/// A picture costs at most this share of what it would with no row above to go by.
const MOST_SHARE: f64 = 0.86;

/// How many bits differ between bytes at this distance, in a sample.
fn difference(bytes: &[u8], distance: usize) -> f64 {
    const PIECE: usize = 256;

    let len = bytes.len() - distance;
    let pieces =
        (0..len).step_by((len / (COMPARED / PIECE)).max(PIECE)).map(|start| start..len.min(start + PIECE));
    let (bits, count) = pieces.fold((0, 0), |(bits, count), piece| {
        let pairs = bytes[piece.clone()].iter().zip(&bytes[piece.start + distance..]);
        (
            bits + pairs.map(|(a, b)| (a ^ b).count_ones() + 2 * u32::from(a != b)).sum::<u32>(),
            count + piece.len(),
        )
    });
    f64::from(bits) / count as f64
}

/// The likeliest lengths of a row that divide the payload.
fn row_lengths(bytes: &[u8]) -> Vec<usize> {
    let lengths =
        (2..=LONGEST_ROW.min(bytes.len() / FEWEST_ROWS)).filter(|len| bytes.len().is_multiple_of(*len));
    // Near bytes are alike in any data, so a length must stand out from those beside it.
    let peak = |len: usize| {
        let beside = [len - 1, len + 1, len + 2, len + len / 2 + 1]
            .map(|other| difference(bytes, other))
            .iter()
            .sum::<f64>()
            / 4.0;
        (difference(bytes, len) / beside.max(1e-9), len)
    };
    let mut peaks: Vec<_> = lengths.map(peak).filter(|peak| peak.0 < 1.0).collect();
    peaks.sort_by(|a, b| a.0.total_cmp(&b.0));
    // A pattern of dots repeats only in every second or fourth row.
    let halves = peaks.first().into_iter().flat_map(|&(_, len)| {
        [2, 3, 4].into_iter().filter(move |part| len % part == 0).map(move |part| len / part)
    });
    let mut lengths: Vec<_> = peaks.iter().take(ROWS_TRIED).map(|peak| peak.1).chain(halves).collect();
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

/// The bits for each byte of the picture. Without `looks_up`, the row above is an unrelated one.
fn cost(raster: &Raster, bytes: &[u8], looks_up: bool) -> f64 {
    const BAND: usize = 8;

    let bands = (READ / (BAND * raster.width * raster.depth / 8)).max(4);
    let (width, colours) = (raster.width, 1 << raster.depth);
    let (mut events, mut others, mut pixels) = (vec![[0; 5]; 256], vec![0; colours * colours], 0);
    let (mut above, mut row) = (Vec::new(), Vec::new());
    for y in (0..raster.height)
        .step_by((raster.height / bands).max(BAND))
        .flat_map(|top| top..raster.height.min(top + BAND))
    {
        above.clear();
        row.clear();
        raster.row(bytes, y, &mut row);
        raster.row(
            bytes,
            (y + if looks_up { raster.height - 1 } else { raster.height * 2 / 5 }) % raster.height,
            &mut above,
        );
        above.rotate_left(if looks_up { 0 } else { width / 3 });
        for x in 0..width {
            let (left, far, up) = (
                row[x.saturating_sub(1)] * u16::from(x > 0),
                row[x.saturating_sub(2)] * u16::from(x > 1),
                above[x],
            );
            let (corner, ahead) = (above[x.saturating_sub(1)], above[(x + 1).min(width - 1)]);
            let context = [
                left == up,
                left == corner,
                up == corner,
                up == ahead,
                left == far,
                left == ahead,
                far == up,
                left == 0,
            ]
            .iter()
            .fold(0, |bits, &bit| 2 * bits + usize::from(bit));
            let event = [left, up, ahead, far].iter().position(|&it| it == row[x]).unwrap_or(4);
            events[context][event] += 1;
            others[usize::from(left) * colours + usize::from(row[x])] += u32::from(event == 4);
        }
        pixels += width;
    }
    let total = events
        .iter()
        .map(|it| bits(it, 2.0))
        .chain(others.chunks(colours).map(|it| bits(it, raster.depth as f64 * 0.75)))
        .sum::<f64>();
    total / (pixels * raster.depth) as f64 * 8.0
}

/// What makes a usual size win where the pixels cannot tell.
fn prior(raster: &Raster) -> f64 {
    let is_screen = matches!(raster.width, 320 | 640) && matches!(raster.height, 200 | 256 | 400 | 480 | 512);
    let shape = (raster.height as f64 / raster.width as f64 / 0.7).log2().abs();
    (1.0 + 0.03 * (shape - 1.0).max(0.0)) * if is_screen { 0.95 } else { 1.0 }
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
    let judge = |(layout, width, depth): (Layout, usize, usize)| {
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
        Some((cost(&raster, bytes, true), raster, form))
    };
    let judged = row_lengths(Some(bytes).filter(|it| SIZES.contains(&it.len()))?)
        .into_iter()
        .flat_map(readings)
        .filter_map(judge);
    let (own, raster, form) = judged.min_by(|a, b| (a.0 * prior(&a.1)).total_cmp(&(b.0 * prior(&b.1))))?;
    (own < MOST_SHARE * cost(&raster, bytes, false)).then_some(form)
}
