//! What a file says by its shape: streams that a game finds by adding each one's length, and the file's own length.

use crate::game::model::{Encoding, Holds, Reference, Site};
use crate::game::stream::landmarks::padding;
use std::ops::Range;

/// A chain's streams start where the last one ends, rounded up to one of these.
const ALIGNMENTS: [usize; 5] = [16, 8, 4, 2, 1];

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
pub(super) fn ends_the_file(bytes: &[u8], end: usize) -> bool {
    bytes.len() - end - padding(&bytes[end..]) < 4
}

/// The fields near a file's two ends that may state how long it is, or how long the part with the streams is.
pub(super) fn own_lengths(bytes: &[u8], sites: &[Site]) -> Vec<Reference> {
    /// How far from an end such a field may lie, and how many bytes of a mark it may leave out.
    const HEAD: usize = 256;
    const MARK: usize = 16;

    let (first, end, len) = (sites[0].position, sites[sites.len() - 1].end(), bytes.len());
    let places = (0..first.min(HEAD)).chain(end.max(len.saturating_sub(2 * MARK))..len);
    let stated = |at: usize, encoding: Encoding, unit: usize| {
        let (behind, is_wide) = (at + encoding.width(), encoding.width() == 4);
        let field = bytes[..if at < first { first } else { len }]
            .get(at..)
            .filter(|_| at >= first || at.is_multiple_of(2))?;
        let counted = usize::try_from(encoding.read(field)?).ok()?.checked_mul(unit)?;
        // Two bytes fit too much by chance.
        let origins =
            if is_wide { &[0, first, at, behind, behind + 4, behind + 8][..] } else { &[0, behind] };
        // The offset of a directory behind the streams grows with the file, as a length does.
        let is_near =
            |to: usize| to - end <= MARK || len - to <= MARK || (to, unit) == (counted, 1) && to - end < 4096;
        let is_end = |to: usize| to == len || is_wide && (end..=len).contains(&to) && is_near(to);
        origins.iter().find(|&&origin| {
            (is_wide || unit == 1 && at < MARK) && origin <= first && is_end(origin.saturating_add(counted))
        })?;
        let base = (counted / unit) as i64 - len.div_ceil(unit) as i64;
        Some(Reference {
            unit: unit as u16,
            is_doubt: true,
            ..Reference::field(Holds::FileLength, encoding, base).at(at)
        })
    };
    let ways = [Encoding::U32Be, Encoding::U32Le, Encoding::U16Be, Encoding::U16Le]
        .map(|encoding| [1, 2, 4].map(|unit| (encoding, unit)));
    let mut found: Vec<_> = places
        .filter_map(|at| ways.as_flattened().iter().find_map(|&(encoding, unit)| stated(at, encoding, unit)))
        .collect();
    found.dedup_by(|next, last| next.place.at < last.place.at + last.width());
    found
}
