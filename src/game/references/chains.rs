//! What a file says by its shape: streams that a game finds by adding each one's length, and the file's own length.

use super::links::{Described, Links};
use crate::game::model::{Encoding, Holds, Reference, Site};
use std::ops::Range;

/// A chain's streams start where the last one ends, rounded up to one of these.
const ALIGNMENTS: [usize; 5] = [16, 8, 4, 2, 1];

/// How far from an end of a file its length may be stated, and how many bytes of a mark that may leave out.
const HEAD: usize = 256;
const MARK: usize = 16;

/// A directory lies within so many bytes behind the streams.
const NEAR_THE_END: usize = 4096;

/// A count and a name may stand in front of its first field.
const LONGEST_LEAD: usize = 64;

/// Streams that lie wall to wall.
struct Run {
    sites: Range<usize>,
    align: usize,
}

fn link(align: usize) -> Reference {
    Reference { align: align as u32, ..Reference::new(Holds::Chain) }
}

impl Links {
    fn runs(&self) -> Vec<Run> {
        let mut runs = Vec::new();
        let mut first = 0;
        while first < self.sites.len() {
            let with = |align: usize| {
                let touches = |pair: &&[Site]| {
                    pair[0].end().next_multiple_of(align) + self.header_bytes == pair[1].position
                };
                Run {
                    sites: first..first + 1 + self.sites[first..].windows(2).take_while(touches).count(),
                    align,
                }
            };
            // Where both fit, the finer alignment is the one that needs no coincidence.
            let run =
                ALIGNMENTS.map(with).into_iter().max_by_key(|run| run.sites.len()).expect("there are five");
            first = run.sites.end;
            runs.push(run);
        }
        runs
    }

    /// Takes a file of streams that lie wall to wall for a chain, where no table leads to them.
    pub(super) fn guess_chains(&mut self) {
        if let [Run { sites, align }] = &self.runs()[..] {
            let is_file = sites.len() > 1 && self.start(0) == 0 && self.ends_with_stream;
            let listed = (1..sites.end).filter(|&site| self.has(site, Holds::Address)).count();
            // One pointer behind some zeros looks like a table of the first two streams.
            if is_file && self.counted_gaps.is_empty() && listed <= usize::from(sites.len() > 3) {
                self.indexes.push(Described {
                    what: "a chain",
                    start: None,
                    form: String::new(),
                    streams: sites.len(),
                });
                (1..sites.end).for_each(|site| self.add(site, link(*align)));
            }
        }
        self.doubt_followers();
    }

    /// A stream that lies right behind another and has no pointer may be found by adding that one's length.
    pub(super) fn doubt_followers(&mut self) {
        for Run { sites, align } in self.runs() {
            for site in sites.skip(1) {
                let is_linked = self.references[site].iter().any(|field| field.holds == Holds::Chain);
                if !is_linked && !self.has_likely_pointer(site) {
                    self.add(site, link(align).doubted());
                }
            }
        }
    }

    /// A narrow or round number that stands alone is often chance.
    fn has_likely_pointer(&self, site: usize) -> bool {
        let is_round = self.sites[site].position.is_multiple_of(0x100);
        let is_rare = |field: &Reference| field.width() > 2 && !is_round;
        let is_likely = |field: &Reference| !field.is_doubt || field.table.is_some() || is_rare(field);
        self.references[site].iter().any(|field| field.holds.is_pointer() && is_likely(field))
    }
}

/// The fields near a file's two ends that may state how long it is, or how long the part with the streams is.
/// `directory` is the place of the first field of a table behind them.
pub(super) fn stated_lengths(bytes: &[u8], sites: &[Site], directory: Option<usize>) -> Vec<Reference> {
    let streams = sites[0].position..sites[sites.len() - 1].end();
    let head = (0..streams.start.min(HEAD)).step_by(2);
    let tail = streams.end.max(bytes.len().saturating_sub(2 * MARK))..bytes.len();
    let mut found: Vec<Reference> = Vec::new();
    for at in head.chain(tail) {
        if found.last().is_some_and(|last| at < last.range().end) {
            continue;
        }
        let encodings = [Encoding::U32Be, Encoding::U32Le, Encoding::U16Be, Encoding::U16Le];
        let mut ways = encodings.into_iter().flat_map(|encoding| {
            [1, 2, 4]
                .map(|unit| Reference { unit, ..Reference::field(Holds::FileLength, encoding, 0).at(at) })
        });
        found.extend(ways.find_map(|way| as_stated_length(way, bytes, &streams, directory)));
    }
    found
}

/// `field` with its base, if it counts from somewhere in front of the streams to the file's end, or near that.
fn as_stated_length(
    field: Reference,
    bytes: &[u8],
    streams: &Range<usize>,
    directory: Option<usize>,
) -> Option<Reference> {
    let Range { start: at, end: behind } = field.range();
    let len = bytes.len();
    let readable = if at < streams.start { &bytes[..streams.start] } else { bytes };
    let number = field.encoding?.read(&readable[at..])?;
    let counted = usize::try_from(number).ok()?.checked_mul(field.unit as usize)?;
    let is_wide = field.width() == 4;
    // Two bytes fit too much by chance.
    let origins = match is_wide {
        true => vec![0, streams.start, at, behind, behind + 4, behind + 8],
        false if field.unit == 1 && at < MARK => vec![0, behind],
        false => return None,
    };
    let is_doubt_from = |origin: usize| {
        let to = origin.saturating_add(counted);
        let is_plain = is_wide && field.unit == 1;
        // The offset of a directory behind the streams grows with the file, as a length does.
        let is_offset = origin == 0 && field.unit == 1;
        if to == len {
            return Some(!is_plain || len.is_multiple_of(0x100));
        }
        if !is_wide || !(streams.end..=len).contains(&to) {
            return None;
        }
        if is_offset && directory.is_some_and(|first| (to..to + LONGEST_LEAD).contains(&first)) {
            return Some(false);
        }
        let reach = if is_offset { NEAR_THE_END } else { MARK };
        (to - streams.end <= reach || len - to <= MARK).then_some(true)
    };
    let is_doubt = origins.into_iter().filter(|&origin| origin <= streams.start).find_map(is_doubt_from)?;
    Some(Reference { base: number - field.value(&Site::point(len))?, is_doubt, ..field })
}
