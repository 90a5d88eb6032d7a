//! Finds how long a row is. Rows of a picture are like the rows above them, so the bytes are most alike at that distance.

use crate::cpu::with_best_instructions;

pub(super) const LONGEST_ROW: usize = 2048;
pub(super) const FEWEST_ROWS: usize = 8;

/// How many lengths are judged on the larger sample, and how many are then tried.
const SHORTLIST: usize = 20;
const TRIED: usize = 5;

/// Those of a screen that is 320 wide are always tried.
const USUAL_ROWS: [usize; 2] = [40, 320];

/// A payload is judged in so many parts: first from few bytes of each, and then from more.
const PARTS: usize = 16;
const COMPARED: [usize; 2] = [256, 2048];

/// The share of its parts in which a picture shows its rows. Music and code have a period only here and there.
const LEAST_SUPPORT: f64 = 0.75;

/// How unlike two stretches are: each bit that differs counts one, and each byte two more.
#[inline(always)]
fn difference(a: &[u8], b: &[u8]) -> u32 {
    let mut sum = 0;
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        const LOW_BITS: u64 = 0x7F7F_7F7F_7F7F_7F7F;

        let changed = u64::from_ne_bytes(*a) ^ u64::from_ne_bytes(*b);
        let changed_bytes = (changed | ((changed & LOW_BITS) + LOW_BITS)) & !LOW_BITS;
        sum += changed.count_ones() + 2 * changed_bytes.count_ones();
    }
    sum
}

struct Support {
    row: usize,
    /// How far this length stands out.
    strength: f64,
    /// The share of the parts in which it does. Blank parts do not count.
    share: f64,
}

fn support(bytes: &[u8], row: usize, compared: usize) -> Support {
    // Near bytes are alike in any data, and so are those at an even distance in code.
    let others = [row + 1, row + 2, row + 4, row + 8, row.saturating_sub(4).max(row / 2 + 1)];
    let stride = (bytes.len() - row - 8) / PARTS;
    let len = stride.min(compared);
    let mut strength = 0.0;
    let mut shown = 0;
    let mut judged = 0;
    for start in (0..PARTS).map(|nth| nth * stride) {
        let at = |distance: usize| {
            with_best_instructions(
                #[inline(always)]
                || difference(&bytes[start..][..len], &bytes[start + distance..]),
            )
        };
        let beside = f64::from(
            others.iter().filter(|&&other| other != row).map(|&other| at(other)).min().unwrap_or(0),
        );
        let lead = beside - f64::from(at(row));
        let stands_out = lead > beside.sqrt();
        strength += lead / (beside + 1.0).sqrt();
        shown += u32::from(stands_out);
        judged += u32::from(stands_out || beside > 0.1 * len as f64);
    }
    Support { row, strength, share: f64::from(shown) / f64::from(judged.max(1)) }
}

pub(super) struct Rows {
    pub lengths: Vec<usize>,
    /// One of them shows nearly everywhere.
    pub are_plain: bool,
}

/// The likeliest lengths of a row that divide one of `lens`.
pub(super) fn likely_rows(bytes: &[u8], lens: &[usize]) -> Rows {
    let divides = |row: &usize| lens.iter().any(|&len| (len as u32).is_multiple_of(*row as u32));
    let mut lengths: Vec<_> = (2..=LONGEST_ROW.min(bytes.len() / FEWEST_ROWS)).filter(divides).collect();
    let mut peaks = Vec::new();
    for (compared, kept) in COMPARED.into_iter().zip([SHORTLIST, TRIED]) {
        peaks = lengths.iter().map(|&row| support(bytes, row, compared)).collect();
        peaks.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        peaks.truncate(kept);
        lengths = peaks.iter().map(|peak| peak.row).collect();
    }
    // A pattern of dots repeats only in every second or fourth row.
    if let Some(&best) = lengths.first() {
        lengths.extend([2, 3, 4].into_iter().filter(|part| best % part == 0).map(|part| best / part));
    }
    lengths.extend(USUAL_ROWS.into_iter().filter(divides));
    lengths.sort_unstable();
    lengths.dedup();
    Rows { lengths, are_plain: peaks.iter().any(|peak| peak.share >= LEAST_SUPPORT) }
}
