//! Tells pixels from numbers by how they change.
//!
//! A picture does not care where its bytes begin, so each bit of a plane changes about as often as any other. In a
//! table or a map, low bits change far more often than high ones.

/// About so many bytes are looked at, in so many stretches.
const SAMPLE: usize = 8 << 10;
const STRETCHES: usize = 16;

/// The places of a sample of the pairs of bytes that lie at this distance.
fn sample(len: usize, distance: usize) -> impl Iterator<Item = usize> {
    let stride = len.saturating_sub(distance) / STRETCHES;
    (0..STRETCHES).flat_map(move |nth| nth * stride..nth * stride + stride.min(SAMPLE / STRETCHES))
}

/// The smaller of two counts as a share of the larger.
fn balance([a, b]: [u32; 2]) -> f64 {
    f64::from(a.min(b)) / f64::from(a.max(b).max(1))
}

/// How the bits change from each byte to the one a row further on.
pub(super) struct Changes {
    /// From 0 to 1: how evenly they fall on the two halves of a byte, and on the two bytes of a word.
    pub within_bytes: f64,
    pub within_words: f64,
    /// For each byte.
    pub bits: f64,
}

impl Changes {
    pub fn of(bytes: &[u8], row: usize) -> Self {
        let mut halves = [0; 2];
        let mut sides = [0; 2];
        let mut count = 0;
        for at in sample(bytes.len(), row) {
            let changed = bytes[at] ^ bytes[at + row];
            halves[0] += (changed >> 4).count_ones();
            halves[1] += (changed & 15).count_ones();
            sides[at % 2] += changed.count_ones();
            count += 1;
        }
        let bits = f64::from(halves[0] + halves[1]) / f64::from(count.max(1));
        Self { within_bytes: balance(halves), within_words: balance(sides), bits }
    }
}

/// Whether `bytes` are unsigned sound or noise, which keep to the middle of their range everywhere.
pub(super) fn is_level(bytes: &[u8]) -> bool {
    const STRETCH: usize = 384;

    let is_level = |stretch: &[u8]| {
        (stretch.iter().map(|&byte| usize::from(byte)).sum::<usize>() / STRETCH).abs_diff(128) <= 10
    };
    bytes.len() >= STRETCH
        && (0..8).all(|nth| is_level(&bytes[nth * (bytes.len() - STRETCH) / 7..][..STRETCH]))
}

/// How bytes that may each be a pixel differ from their neighbours on the left.
pub(super) struct Steps {
    /// The share by which steps of 1 up outnumber those of 1 down. A map counts up through its tiles.
    pub counting: f64,
    /// The share of small steps. A picture shades through a ramp of its palette.
    pub small: f64,
    /// How like the bytes at even places are to those at odd ones, from 0 to 1. In a table of words they are not.
    pub sameness: f64,
    pub values: usize,
}

impl Steps {
    pub fn of(bytes: &[u8]) -> Self {
        let mut by_step = [0_u32; 256];
        let mut by_value = [[0_u32; 2]; 256];
        for at in sample(bytes.len(), 1) {
            by_step[usize::from(bytes[at + 1].wrapping_sub(bytes[at]))] += 1;
            by_value[usize::from(bytes[at])][at % 2] += 1;
        }
        let steps = f64::from(by_step[1..].iter().sum::<u32>().max(1));
        let all: u32 = by_step.iter().sum();
        Self {
            counting: (f64::from(by_step[1]) - f64::from(by_step[255])) / steps,
            small: f64::from(by_step[1..4].iter().chain(&by_step[253..]).sum::<u32>()) / steps,
            sameness: f64::from(2 * by_value.iter().map(|[even, odd]| even.min(odd)).sum::<u32>())
                / f64::from(all.max(1)),
            values: by_value.iter().filter(|counts| **counts != [0, 0]).count(),
        }
    }
}
