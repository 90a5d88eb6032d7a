//! The shortest path for the two old formats. It works on the reversed payload.

use super::Emit;
use super::segments::SEGMENT_SIZE;
use super::window_min::UNREACHABLE;
use crate::encode::finder::matches::{Effort, Matches};
use crate::encode::options::Bounds;
use crate::format::old::Fields;
use crate::format::token::{Chunk, MIN_MATCH, Sequence, span};
use crate::progress::Tracker;
use crate::{Error, Level, Method};
use alloc::collections::VecDeque;
use alloc::vec::Vec;

/// Every length up to this is tried, which covers all the short fields. Past it, only a match's longest.
const EVERY_LENGTH: usize = 12;

/// The candidates tried at a position, and the match length that ends the search.
const FAST_DEPTH: usize = 16;
const FULL_DEPTH: usize = 256;
const LONG_ENOUGH: usize = 256;

/// The runs that cost the same bits, and the places where such a run could end, cheapest first.
struct RunClass {
    shortest: usize,
    longest: usize,
    bits: u32,
    ends: VecDeque<(usize, u32)>,
}

fn run_classes(fields: &Fields) -> Vec<RunClass> {
    let (mut shortest, mut bits) = (0, 0);
    let classes = fields.run.iter().enumerate().map(|(i, &width)| {
        // All ones leads on to the next field, except in the last.
        let values = (1 << width) - usize::from(i + 1 < fields.run.len());
        (shortest, bits) = (shortest + values, bits + width);
        RunClass { shortest: shortest - values, longest: shortest - 1, bits, ends: VecDeque::new() }
    });
    classes.collect()
}

pub(crate) fn parse(
    source: &[u8],
    method: Method,
    level: Level,
    bounds: Bounds,
    tracker: &Tracker,
    emit: Emit,
) -> Result<(), Error> {
    let fields = Fields::usual(method);
    let bounds = Bounds {
        window: bounds.window.min(fields.farthest()),
        max_match: bounds.max_match.min(fields.longest_match()),
        ..bounds
    };
    let depth = if level == Level::Fast { FAST_DEPTH } else { FULL_DEPTH };
    let effort = Effort { depth, run_depth: depth, enough: LONG_ENOUGH, every_class: level == Level::Max };
    let mut start = 0;
    loop {
        let end = source.len().min(start + SEGMENT_SIZE);
        tracker.advance(end - start)?;
        let matches = Matches::find(source, start..end, bounds, effort);
        let segment = Segment { source, start, len: end - start, fields: &fields, bounds, matches };
        let mut sequences = segment.cheapest().map_err(|stuck| Error::LiteralRunTooLong {
            position: source.len() - start - stuck,
            limit: fields.longest_run(),
        })?;
        if end == source.len() {
            emit(&sequences);
            return Ok(());
        }
        // The last run may go on, so the next segment starts with it.
        sequences.pop();
        debug_assert!(!sequences.is_empty(), "a segment is longer than any run, so it has a match");
        start += span(&sequences);
        emit(&sequences);
    }
}

struct Segment<'a> {
    source: &'a [u8],
    start: usize,
    len: usize,
    fields: &'a Fields,
    bounds: Bounds,
    matches: Matches,
}

impl Segment<'_> {
    /// The cheapest parse, or the position from which no run reaches a match.
    fn cheapest(&self) -> Result<Chunk, usize> {
        let len = self.len;
        let mut classes = run_classes(self.fields);
        // The cost to the end when a run or a match comes next. The second includes 8 bits for each position
        // before it, so that the ends of different runs compare directly.
        let (mut run_next, mut match_next) = (vec![UNREACHABLE; len + 1], vec![UNREACHABLE; len + 1]);
        let mut choices = vec![Sequence::last(0); len + 1];
        let mut periodic = (0, 0..0);
        for at in (0..=len).rev() {
            let before = u8::BITS * at as u32;
            let (matched, length, distance) =
                if at == len { (0, 0, 0) } else { self.cheapest_match(at, &run_next, &mut periodic) };
            match_next[at] = matched + before;

            let mut best = (UNREACHABLE, 0);
            for class in classes.iter_mut().take_while(|class| at + class.shortest <= len) {
                let cost = match_next[at + class.shortest];
                while class.ends.back().is_some_and(|&(_, other)| other >= cost) {
                    class.ends.pop_back();
                }
                class.ends.push_back((at + class.shortest, cost));
                if class.ends[0].0 > at + class.longest {
                    class.ends.pop_front();
                }
                let (end, cost) = class.ends[0];
                best = best.min((cost + class.bits - before, end - at));
            }
            run_next[at] = best.0;
            choices[at] = Sequence::new(best.1, length, distance);
        }
        if let Some(stuck) =
            run_next.iter().rposition(|&cost| cost >= UNREACHABLE).filter(|_| run_next[0] >= UNREACHABLE)
        {
            return Err(stuck);
        }

        let mut sequences = Chunk::new();
        let mut at = 0;
        loop {
            let literals = choices[at].literals;
            let sequence = Sequence { literals, ..choices[at + literals as usize] };
            sequences.push(sequence);
            if sequence.length == 0 {
                return Ok(sequences);
            }
            at += sequence.span();
        }
    }

    /// The cost, length and distance of the best match at `at`.
    fn cheapest_match(
        &self,
        at: usize,
        run_next: &[u32],
        periodic: &mut (usize, core::ops::Range<usize>),
    ) -> (u32, usize, usize) {
        // Every shipped stream ends with a literal, so a decoder may stop when its input is used up.
        let room = self.len - at - 1;
        let mut best = (UNREACHABLE, 0, 0);
        let mut consider = |length: usize, distance: usize| {
            if let Some(bits) = self.fields.match_bits(length, distance) {
                best = best.min((bits + run_next[at + length], length, distance));
            }
        };
        for found in self.matches.at(at) {
            let (longest, mut distance) = (found.length().min(room), found.distance());
            (MIN_MATCH..=longest.min(EVERY_LENGTH)).for_each(|length| consider(length, distance));
            if distance > 1 && distance < longest {
                // A match may not overlap its output, but a repeating pattern also lies whole periods back.
                let history = self.periodic_history(self.start + at, distance, periodic);
                distance = longest
                    .next_multiple_of(distance)
                    .min(history.min(self.bounds.window) / distance * distance);
            }
            consider(if distance > 1 { longest.min(distance) } else { longest }, distance);
        }
        best
    }

    /// How many bytes before `at` repeat with this period. `known` keeps the last stretch measured.
    fn periodic_history(
        &self,
        at: usize,
        period: usize,
        known: &mut (usize, core::ops::Range<usize>),
    ) -> usize {
        if known.0 != period || !known.1.contains(&at) {
            *known = (period, at..at + 1);
        }
        let (source, start) = (self.source, &mut known.1.start);
        while at - *start < self.bounds.max_match
            && *start > period
            && source[*start - 1] == source[*start - 1 - period]
        {
            *start -= 1;
        }
        at - *start + period
    }
}
