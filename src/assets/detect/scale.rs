//! Finds the rows or columns of a screenshot that the game drew, among those that scaling has repeated.

const LARGEST_SCALE: usize = 12;

/// The places of those that are not repeated, from how many edges there are in front of each.
pub(super) fn unscaled(edges: &[usize]) -> Vec<usize> {
    by_whole_scale(edges).or_else(|| by_any_scale(edges)).unwrap_or_else(|| (0..edges.len()).collect())
}

fn by_whole_scale(edges: &[usize]) -> Option<Vec<usize>> {
    let all: usize = edges.iter().sum();
    let in_phase = |&(scale, phase): &(usize, usize)| {
        100 * edges.iter().skip(phase).step_by(scale).sum::<usize>() >= 90 * all
    };
    let mut phases = (2..=LARGEST_SCALE).rev().flat_map(|scale| (0..scale).map(move |phase| (scale, phase)));
    let (scale, phase) = phases.find(in_phase)?;
    // A picture may be enlarged by a whole number, and then stretched.
    let fewer = unscaled(&Vec::from_iter(edges.iter().copied().skip(phase).step_by(scale)));
    Some(fewer.into_iter().map(|nth| phase + nth * scale).collect())
}

/// A stretch repeats some rows once more than the others, at even distances. So the edges lie on a grid whose step
/// is no whole number.
fn by_any_scale(edges: &[usize]) -> Option<Vec<usize>> {
    /// A pointer that the emulator draws over the picture has few edges.
    const FAINTEST: usize = 16;
    /// The least share of rows that a stretch repeats once more, or once less, in percent.
    const LEAST_STRETCH: usize = 3;

    let mut sorted: Vec<_> = edges.iter().copied().filter(|&count| count > 0).collect();
    sorted.sort_unstable();
    let usual = *sorted.get(sorted.len() / 2)?;
    let starts: Vec<_> = (0..edges.len()).filter(|&at| edges[at] * FAINTEST > usual).collect();
    let lens: Vec<_> = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let count = |len: usize| lens.iter().filter(|&&other| other == len).count();
    let is_usual = |len: &usize| 100 * count(*len) >= LEAST_STRETCH * lens.len().max(1);
    let short = (1..=LARGEST_SCALE).find(is_usual).filter(|short| is_usual(&(short + 1)))?;

    // A row of the game's own that equals its neighbour would pass for a repeated one, so the grid decides.
    let rough = short as f64 + count(short + 1) as f64 / (count(short) + count(short + 1)) as f64;
    let phasor = |scale: f64| {
        let angles = starts.iter().map(|&at| at as f64 / scale * std::f64::consts::TAU);
        angles.fold((0.0, 0.0), |(x, y), angle| (x + angle.cos(), y + angle.sin()))
    };
    let strength = |scale: &f64| phasor(*scale).0.hypot(phasor(*scale).1);
    let scales =
        (-600..=600).map(|step| rough * (1.0 + f64::from(step) / 8000.0)).filter(|&scale| scale > 1.04);
    let (_, scale) = scales.map(|scale| (strength(&scale), scale)).max_by(|a, b| a.0.total_cmp(&b.0))?;
    let (x, y) = phasor(scale);
    let phase = y.atan2(x) / std::f64::consts::TAU * scale;
    let row_of = |at: usize| ((at as f64 - phase) / scale).round() as isize;

    let is_one_row = |pair: &&[usize]| row_of(pair[1]) > row_of(pair[0]);
    let grid_len = (row_of(starts[starts.len() - 1]) - row_of(starts[0])) as usize;
    let fits =
        100 * starts.windows(2).filter(is_one_row).count() >= 99 * lens.len() && grid_len < lens.iter().sum();
    let rows_of = |pair: &[usize]| vec![pair[0]; (row_of(pair[1]) - row_of(pair[0])) as usize];
    fits.then(|| [&[0], &starts[..], &[edges.len()]].concat().windows(2).flat_map(rows_of).collect())
}

#[test]
fn each_row_of_a_stretched_picture_is_kept_once() {
    for (rows, stretched) in
        [(200, 200), (200, 240), (200, 480), (224, 720), (256, 299), (240, 1080), (200, 600)]
    {
        let row_at = |at: usize| at * rows / stretched;
        // Some rows of the picture itself are equal.
        let look =
            |row: usize| if (50..60).contains(&row) || row == 131 { row.min(130) / 60 * 130 } else { row };
        let edges = Vec::from_iter(
            (0..stretched).map(|at| 90 * usize::from(at > 0 && look(row_at(at)) != look(row_at(at - 1)))),
        );
        let kept = unscaled(&edges).into_iter().map(|at| look(row_at(at)));
        assert_eq!(Vec::from_iter(kept), Vec::from_iter((0..rows).map(look)), "{rows} as {stretched}");
    }
}
