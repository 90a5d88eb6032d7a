//! Makes room for streams that outgrew their slots, by the least change that works.

use super::space::{self, Zone};
use super::span::{Piece, Span};
use super::{Item, Leaf, New};
use crate::game::rebuild::Rebuilder;
use crate::game::references::Holds;
use crate::game::{Change, Error, Fit, Packed, Report};
use crate::{Level, threads};
use std::ops::Range;

/// How many neighbours are repacked at once. It is fixed, so that the result is the same on any machine.
const BATCH: usize = 4;

/// How many streams are tried before a span counts as one that no move helps.
const CANDIDATES: usize = 12;

/// For each level: the share of its streams that a span can hope to gain, and the payload that is worth
/// repacking while there is another way to make room.
const SQUEEZES: [(Level, usize, usize); 2] = [(Level::Normal, 4, 2 << 20), (Level::Max, 30, 256 << 10)];

/// How far neighbours are repacked.
#[derive(Clone, Copy, PartialEq)]
enum Squeeze {
    Not,
    WhileCheap,
    Fully,
}

/// All that a failed attempt must undo.
#[derive(Clone)]
struct Plan<'a> {
    spans: Vec<Span>,
    pieces: Vec<Piece<'a>>,
}

struct Mover<'a, 'r> {
    items: &'r [Item<'a>],
    rebuilder: &'r Rebuilder<'r>,
    plan: Plan<'a>,
    /// For each item: the highest level that was tried, and the stream if it is smaller.
    smaller: Vec<(Level, Option<Packed>)>,
    /// The game takes each length from the next address.
    is_ordered: bool,
}

/// Gives each item a position. Returns the leaf's new length, and the byte that fills what it gains.
pub(super) fn relocate(
    leaf: &Leaf,
    items: &mut [Item],
    rebuilder: &Rebuilder,
    report: &mut Report,
) -> Result<(usize, u8), Error> {
    let options = rebuilder.options;
    let mut pieces = space::pieces(leaf, items);
    let spans = space::spans(leaf, items, &mut pieces, options)?;
    let (free, zone) = (space::granted(leaf, items, options)?, Zone::of(leaf, items, options)?);
    let is_ordered =
        items.iter().flat_map(|item| &item.slot.stream.references).any(|it| it.holds == Holds::EndMarker);
    let smaller = items.iter().map(|_| (Level::Fast, None)).collect();
    let mut mover = Mover { items, rebuilder, plan: Plan { spans, pieces }, smaller, is_ordered };

    mover.for_each_failing(|mover, span| mover.settle(span, Squeeze::WhileCheap))?;
    for ranges in [free, Vec::from_iter(zone.as_ref().map(|zone| zone.place.clone()))] {
        if mover.failing().next().is_some() {
            ranges.into_iter().for_each(|range| mover.add(range));
            mover.for_each_failing(|mover, span| mover.evict(span, Squeeze::Not))?;
        }
    }
    mover.for_each_failing(|mover, span| {
        Ok(mover.settle(span, Squeeze::Fully)? || mover.evict(span, Squeeze::Fully)?)
    })?;
    Error::gather(mover.failing().map(|span| Err::<(), _>(mover.no_room(span))))?;

    let Mover { plan: Plan { spans, mut pieces }, smaller, .. } = mover;
    for ((item, piece), (_, packed)) in items.iter_mut().zip(&mut pieces).zip(smaller) {
        let header_bytes = item.slot.stream.header_bytes;
        if let Some(packed) = packed.filter(|_| piece.len < header_bytes + item.bytes().len()) {
            // An attempt that was undone may have packed it smaller than planned, and a chain must have no gap.
            piece.len = header_bytes + packed.stream.len();
            record_squeeze(item, packed, report);
        }
    }
    let mut end = 0;
    for (member, start) in spans.iter().flat_map(|span| span.members.iter().copied().zip(span.lay(&pieces))) {
        let (item, piece) = (&mut items[member], &pieces[member]);
        let stream = item.slot.stream;
        item.position = start + stream.header_bytes;
        let markers = stream.references.iter().filter(|it| it.holds == Holds::EndMarker);
        end = markers
            .map(|marker| marker.round(start + piece.len))
            .fold(end.max(start + piece.len), usize::max);
    }
    Ok(Zone::growth(zone.as_ref(), leaf.bytes.len(), end))
}

fn record_squeeze(item: &mut Item, packed: Packed, report: &mut Report) {
    let (stream, len) = (item.slot.stream, packed.stream.len());
    let own = report
        .changes
        .iter_mut()
        .find(|change| matches!(change, Change::Packed { name, .. } if *name == stream.payload));
    match own {
        Some(Change::Packed { new_bytes, level, .. }) => (*new_bytes, *level) = (len, packed.level),
        _ => {
            report.changes.push(Change::Squeezed {
                name: stream.payload.clone(),
                old_bytes: stream.stream_bytes,
                new_bytes: len,
            });
            packed.notes.into_iter().for_each(|note| report.note(&stream.payload, note));
        }
    }
    item.new = Some(New { payload_len: item.new_site().payload_len, bytes: packed.stream });
}

impl Mover<'_, '_> {
    fn missing(&self, span: usize) -> usize {
        self.plan.spans[span].missing(&self.plan.pieces)
    }

    fn failing(&self) -> impl Iterator<Item = usize> {
        (0..self.plan.spans.len()).filter(|&span| self.missing(span) > 0)
    }

    /// Tries `work` on each span that is too full, and undoes it where it returns false.
    fn for_each_failing(
        &mut self,
        work: impl Fn(&mut Self, usize) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        self.failing()
            .collect::<Vec<_>>()
            .into_iter()
            .try_for_each(|span| self.attempt(|mover| work(mover, span)).map(drop))
    }

    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<bool, Error>) -> Result<bool, Error> {
        let before = self.plan.clone();
        let has_worked = work(self)?;
        if !has_worked {
            self.plan = before;
        }
        Ok(has_worked)
    }

    fn add(&mut self, range: Range<usize>) {
        // Alignment may lie between a stream and the free bytes behind it, but nothing says that it is free.
        match self
            .plan
            .spans
            .iter_mut()
            .find(|span| span.place.start < range.end && range.start <= span.place.end)
        {
            Some(span) => span.place.end = span.place.end.max(range.end),
            None => self.plan.spans.push(Span { place: range, members: Vec::new() }),
        }
    }

    fn has_grown(&self, member: usize) -> bool {
        self.items[member].bytes().len() > self.items[member].slot.stream.stream_bytes
    }

    fn len_with(&self, member: usize, stream: Option<&Packed>) -> usize {
        self.items[member].slot.stream.header_bytes
            + stream.map_or(self.items[member].bytes().len(), |it| it.stream.len())
    }

    /// Whether a span's members fit it, if need be with those nearest to the growth packed harder.
    fn settle(&mut self, span: usize, squeeze: Squeeze) -> Result<bool, Error> {
        let options = self.rebuilder.options;
        if self.missing(span) == 0
            || squeeze == Squeeze::Not
            || options.keep_length
            || options.level == Level::ProPack
        {
            return Ok(self.missing(span) == 0);
        }
        let members = &self.plan.spans[span].members;
        let grown: Vec<_> = (0..members.len()).filter(|&index| self.has_grown(members[index])).collect();
        let mut order: Vec<_> = members.iter().copied().enumerate().collect();
        order.retain(|&(_, member)| {
            let item = &self.items[member];
            !item.slot.lacks_key() && (self.plan.pieces[member].is_movable || item.new.is_some())
        });
        order
            .sort_by_cached_key(|&(index, _)| grown.iter().map(|&at| (at.abs_diff(index), index < at)).min());
        let total: usize = order.iter().map(|&(_, member)| self.plan.pieces[member].len).sum();

        for (level, share, mut budget) in SQUEEZES {
            for batch in order.chunks(BATCH) {
                if squeeze == Squeeze::WhileCheap && (budget == 0 || self.missing(span) > total / share) {
                    break;
                }
                let untried: Vec<_> = batch
                    .iter()
                    .map(|it| it.1)
                    .filter(|&member| ![level, Level::Max].contains(&self.smaller[member].0))
                    .collect();
                for (&member, packed) in
                    untried.iter().zip(threads::map(&untried, |&member| self.repack(member, level)))
                {
                    budget = budget.saturating_sub(self.items[member].slot.stream.payload_bytes);
                    let best = packed?
                        .into_iter()
                        .chain(self.smaller[member].1.take())
                        .min_by_key(|it| it.stream.len());
                    self.smaller[member] = (level, best);
                }
                for &(_, member) in batch {
                    self.plan.pieces[member].len = self.len_with(member, self.smaller[member].1.as_ref());
                    if self.missing(span) == 0 {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// A smaller stream with the same payload, if this level finds one that the target can load.
    fn repack(&self, member: usize, level: Level) -> Result<Option<Packed>, Error> {
        let (item, options) = (&self.items[member], self.rebuilder.options);
        let settings = item.slot.pack_options(options).level(level).favor_speed(false);
        let fit = Fit { target: options.target, original: item.slot.header().ok(), ..Fit::default() };
        let packed =
            crate::unpack_with(item.bytes(), &settings.reading()).map_err(Error::from).and_then(|payload| {
                let mut packed = fit.pack_hardest(&payload, &settings, &self.rebuilder.tracker)?;
                item.slot.keep_grain(&mut packed, &payload, &settings)?;
                fit.check(&mut packed, &settings).map(|()| packed)
            });
        match packed {
            Err(error) if error.is_cancelled() => Err(error),
            packed => Ok(packed.ok().filter(|packed| packed.stream.len() < item.bytes().len())),
        }
    }

    /// Moves members out of a span until the rest fit.
    fn evict(&mut self, span: usize, squeeze: Squeeze) -> Result<bool, Error> {
        'next: while self.missing(span) > 0 {
            for group in self.candidates(span) {
                if self.rehome(&group, span, squeeze)? {
                    continue 'next;
                }
            }
            return self.settle(span, squeeze);
        }
        Ok(true)
    }

    /// What could leave a span, the likeliest to help first.
    fn candidates(&self, span: usize) -> Vec<Vec<usize>> {
        let (members, pieces, missing) =
            (&self.plan.spans[span].members, &self.plan.pieces, self.missing(span));
        if members.iter().any(|&member| pieces[member].link.is_some()) {
            return Vec::new();
        } else if self.is_ordered {
            let is_all =
                (0..pieces.len()).all(|member| pieces[member].is_movable == members.contains(&member));
            return Vec::from_iter((is_all && !members.is_empty()).then(|| members.clone()));
        }
        let mut movable: Vec<_> =
            members.iter().copied().filter(|&member| pieces[member].is_movable).collect();
        movable.sort_by_key(|&member| {
            (pieces[member].len < missing, !self.has_grown(member), pieces[member].len.abs_diff(missing))
        });
        // The smallest may be the only ones that another place takes.
        let smallest = movable.iter().copied().min_by_key(|&member| pieces[member].len);
        movable.into_iter().take(CANDIDATES).chain(smallest).map(|member| vec![member]).collect()
    }

    /// Moves `group` to another span: into a hole if there is one, or else where others can make way.
    fn rehome(&mut self, group: &[usize], from: usize, squeeze: Squeeze) -> Result<bool, Error> {
        let size: usize = group.iter().map(|&member| self.plan.pieces[member].len).sum();
        let Plan { spans, pieces } = &self.plan;
        let accepts = |&span: &usize| {
            span != from
                && spans[span].members.iter().all(|&member| pieces[member].link.is_none())
                && self.missing(span) == 0
        };
        let others: Vec<_> = (0..spans.len()).filter(accepts).collect();
        let holes = others.iter().flat_map(|&span| {
            spans[span].holes(pieces).into_iter().map(move |(index, hole)| (span, index, hole))
        });
        let mut holes: Vec<_> =
            holes.filter(|(.., hole)| pieces[group[0]].earliest(hole.start) + size <= hole.end).collect();
        holes.sort_by_key(|(.., hole)| hole.len());
        let slack = |span: usize| {
            spans[span]
                .place
                .len()
                .saturating_sub(spans[span].members.iter().map(|&member| pieces[member].len).sum())
        };
        let crowded = others.iter().filter(|&&span| {
            spans[span].place.len() >= size && (squeeze == Squeeze::Fully || slack(span) >= size)
        });
        let crowded = crowded.map(|&span| (span, spans[span].members.len(), spans[span].place.end));
        let places: Vec<_> =
            holes.into_iter().map(|(span, index, hole)| (span, index, hole.start)).chain(crowded).collect();

        for (span, index, wish) in places {
            let has_moved = self.attempt(|mover| {
                mover.plan.spans[from].members.retain(|member| !group.contains(member));
                mover.plan.spans[span].members.splice(index..index, group.iter().copied());
                group.iter().for_each(|&member| mover.plan.pieces[member].wish = wish);
                mover.settle(span, squeeze)
            })?;
            if has_moved {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn no_room(&self, span: usize) -> Error {
        let mut pieces = self.plan.pieces.clone();
        let span = &self.plan.spans[span];
        span.members
            .iter()
            .for_each(|&member| pieces[member].len = self.len_with(member, self.smaller[member].1.as_ref()));
        let growth = |&&member: &&usize| {
            self.items[member].bytes().len().saturating_sub(self.items[member].slot.stream.stream_bytes)
        };
        let worst = *span.members.iter().max_by_key(growth).expect("an empty span misses nothing");
        let (piece, name) = (&pieces[worst], &self.items[worst].slot.stream.payload);
        Error::at(name)(match piece.bank.filter(|&bank| piece.len > bank) {
            Some(bank) => Error::refused(format!("it packs to {} bytes, and a bank holds {bank}", piece.len)),
            None => Error::NoRoom {
                missing: span.missing(&pieces),
                size: piece.len,
                can_move: span.members.iter().any(|&it| pieces[it].is_movable),
            },
        })
    }
}
