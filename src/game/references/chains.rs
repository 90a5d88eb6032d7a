//! Streams that a game finds by adding each one's length.

use super::Site;
use crate::game::landmarks::padding;
use std::ops::Range;

/// A chain's streams start where the last one ends, rounded up to one of these.
const ALIGNMENTS: [usize; 3] = [4, 2, 1];

/// The runs of two or more sites that follow each other, and their alignment.
pub(super) fn runs(sites: &[Site], header_bytes: usize) -> Vec<(Range<usize>, u16)> {
    let (mut runs, mut first) = (Vec::new(), 0);
    while first < sites.len() {
        let reach = |align: usize| {
            let follows =
                |pair: &&[Site]| pair[0].end().next_multiple_of(align) + header_bytes == pair[1].position;
            (1 + sites[first..].windows(2).take_while(follows).count(), align)
        };
        // Where both fit, the finer alignment is the one that needs no coincidence.
        let (len, align) = ALIGNMENTS.map(reach).into_iter().max_by_key(|(len, _)| *len).unwrap_or((1, 1));
        runs.extend((len > 1).then_some((first..first + len, align as u16)));
        first += len;
    }
    runs
}

/// Whether nothing but padding or a few bytes follow `end`.
pub(in crate::game) fn ends_the_file(bytes: &[u8], end: usize) -> bool {
    bytes.len() - end - padding(&bytes[end..]) < ALIGNMENTS[0]
}

/// If a chain's `starts` also fit a wider alignment than `align`, the game may have either.
/// Then new streams must be multiples of the wider one, which this returns. Otherwise it returns 1.
pub(in crate::game) fn safe_grain(starts: impl Iterator<Item = usize>, align: usize) -> usize {
    let bits = starts.fold(ALIGNMENTS[0], |bits, start| bits | start);
    Some(1 << bits.trailing_zeros()).filter(|&widest| widest > align.max(1)).unwrap_or(1)
}
