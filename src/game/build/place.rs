//! Decides where each stream of a leaf goes once the edits are packed, and how long it is there.

use super::blocks::{Facts, Shape};
use super::job::{Job, Natural};
use super::placement::{Placement, Written};
use super::plan::{Fate, Plan};
use super::slot::Slot;
use super::space::{self, Free};
use crate::game::model::{Certainty, Change, Cure, Error, Holds, IMAGE_LIMIT, Note, Report, Site};
use crate::game::read::walk::Run;
use crate::game::references::Links;
use crate::game::stream::landmarks::padding;
use crate::media::{Growth, merge};
use crate::{Level, threads};
use std::ops::Range;
use std::sync::Arc;

/// A stream as it is written, and what the user should hear of it.
type Finished = (Arc<[u8]>, Report);

/// A game would not look for anything behind so many blank bytes.
const LONG_PADDING: usize = 16;

/// What an erased ROM holds.
const ROM_FILLER: u8 = 0xFF;

/// A stream, and what replaces it.
pub(super) struct Item<'a> {
    pub slot: Slot<'a>,
    pub new: Option<Natural>,
    pub room: Option<usize>,
    /// `new` is the edit itself, not packed.
    pub is_unpacked: bool,
}

impl Item<'_> {
    fn bytes(&self) -> &[u8] {
        self.new.as_ref().map_or(self.slot.old(), |new| &new.stream)
    }

    /// Whether a shorter stream keeps its length with no evidence that it must. It does if anything lies close
    /// behind it, unless it would then no longer shrink.
    fn is_padded_anyway(&self) -> bool {
        let (slot, behind) = (&self.slot, &self.slot.bytes[self.slot.site.end()..]);
        let is_harmless = self.new.as_ref().is_some_and(|new| slot.site.stream_len <= new.payload_len);
        !slot.is_whole
            && is_harmless
            && !(behind.is_empty() && slot.is_alone)
            && padding(&behind[..behind.len().min(LONG_PADDING)]) < LONG_PADDING
    }

    /// Whether anything about it changes that a reference could hold.
    pub fn changes_shape(&self, job: &Job) -> bool {
        let (site, len) = (self.slot.site, self.bytes().len());
        let is_kept = len == site.stream_len
            || len < site.stream_len && (self.slot.must_keep_length(job.options) || self.is_padded_anyway());
        self.new
            .as_ref()
            .is_some_and(|new| new.payload_len != site.payload_len || !is_kept || self.is_unpacked)
    }
}

/// Where everything lies once a leaf has changed.
pub(super) struct Arrangement {
    pub placement: Placement,
    pub sites: Vec<Site>,
    /// The old bytes in front of each stream and behind it that went with it, where to, and whether they are gone from
    /// where they were.
    pub trails: Vec<[(Range<usize>, usize, bool); 2]>,
}

#[derive(Clone, Copy)]
pub(super) struct Placer<'a> {
    pub job: &'a Job<'a>,
    pub run: &'a Run<'a>,
    pub items: &'a [Item<'a>],
    pub links: Option<&'a Links>,
    pub fields: &'a [Range<usize>],
    pub is_frugal: bool,
}

/// The blocks, their fates, the leaf's new length and its filler.
type Planned = (Shape, Vec<Fate>, usize, u8);

impl Placer<'_> {
    pub fn arrange(&self, report: &mut Report) -> Result<Arrangement, Error> {
        let (items, old_len) = (self.items, self.run.bytes.len());
        let planned = self
            .links
            .filter(|_| !items[0].slot.is_whole)
            .map(|links| self.plan(links, report))
            .transpose()?;
        let (len, filler) = planned.as_ref().map_or((old_len, 0), |it| (it.2, it.3));
        let mut all = Arrangement {
            placement: Placement { len, filler, ..Placement::default() },
            sites: self.run.sites.into(),
            trails: Vec::new(),
        };
        let fate =
            |index: usize| planned.as_ref().map(|(shape, fates, ..)| (&shape.blocks[index], &fates[index]));
        let indexes: Vec<_> = (0..items.len()).collect();
        let streams = threads::map(&indexes, |&index| {
            let planned = fate(index).filter(|(_, fate)| fate.growth != 0).map(|(block, fate)| {
                (block.slot.saturating_add_signed(fate.growth), block.is_exact, fate.has_left)
            });
            self.stream(index, planned).map_err(Error::at(items[index].slot.name()))
        });
        for (index, stream) in Error::gather(streams)?.into_iter().enumerate() {
            let (Item { slot, is_unpacked, new, .. }, placement) = (&items[index], &mut all.placement);
            let (old, is_new) = (slot.site, stream.is_some());
            let shift = fate(index).map_or(0, |(_, fate)| fate.shift);
            let (bytes, notes) = stream.unwrap_or_else(|| {
                (if shift == 0 { Arc::default() } else { slot.old().into() }, Report::default())
            });
            report.append(notes);
            let [mut head, mut trail] = [old.position, old.end()].map(|at| (at..at, at, false));
            match fate(index) {
                Some((block, fate)) if fate.has_left || fate.is_cleared => {
                    let (along, behind) =
                        (if fate.has_left { &block.carried } else { &block.own }, old.position + block.slot);
                    placement.cleared.extend(fate.is_cleared.then(|| block.own.clone()));
                    head = (
                        along.start..old.position,
                        along.start.saturating_add_signed(shift),
                        fate.is_cleared,
                    );
                    trail = (
                        behind..along.end,
                        behind.saturating_add_signed(shift + fate.growth),
                        fate.is_cleared,
                    );
                }
                _ if slot.is_whole
                    && is_new
                    && (*is_unpacked || slot.room_before_tail().is_none_or(|stays| bytes.len() > stays)) =>
                {
                    // What pads a packed file is no part of a plain one.
                    let tail = if *is_unpacked { old_len } else { old.end() }..old_len;
                    let (bytes, by) = (bytes.len(), bytes.len().saturating_sub(old.stream_len));
                    placement.len = old.position + bytes + tail.len();
                    (!tail.is_empty())
                        .then(|| report.note(slot.name(), Note::TailMoved { bytes: tail.len(), by }));
                    trail = (tail, old.position + bytes, true);
                }
                _ => placement.cleared.extend(is_new.then(|| old.position..old.end())),
            }
            let beside = [head, trail];
            placement
                .copies
                .extend(beside.iter().filter(|it| !it.0.is_empty()).map(|it| (it.0.clone(), it.1)));
            all.trails.push(beside);
            if is_new || shift != 0 {
                let (position, payload_len) = (
                    old.position.saturating_add_signed(shift),
                    new.as_ref().map_or(old.payload_len, |it| it.payload_len),
                );
                all.sites[index] = Site { position, stream_len: bytes.len(), payload_len };
                report.changes.extend((shift != 0).then(|| Change::Moved {
                    name: slot.name(),
                    from: slot.stream.offset,
                    to: self.run.outer(position),
                }));
                let reading = (!is_unpacked).then(|| slot.stream.reading().ignore_crc(!is_new));
                placement.streams.push(Written { name: slot.name(), position, bytes, reading });
            }
        }
        Ok(all)
    }

    /// Whether something that is not to be rewritten may hang on a stream's length, and whether that is an end.
    fn is_measured(&self, index: usize) -> (bool, bool) {
        let Some(links) = self.links else { return (false, false) };
        let references = || links.references[index].iter();
        let is_chained = links.has(index, Holds::Chain)
            || index + 1 < links.sites.len() && links.has(index + 1, Holds::Chain);
        let has_end = is_chained || references().any(|it| it.is_end() && it.certainty == Certainty::Guessed);
        let is_length = |holds| holds == Holds::StreamLength || holds == Holds::FileLength && links.is_whole;
        let is_guess = |it: &&crate::game::model::Reference| {
            it.is_doubt || it.certainty == Certainty::Guessed && !self.job.options.relocate
        };
        (has_end || references().filter(is_guess).any(|it| is_length(it.holds)), has_end)
    }

    /// The new bytes of a stream, if it has any. `planned` is a new slot: its length, whether the stream must fill
    /// it, and whether it lies elsewhere.
    fn stream(&self, index: usize, planned: Option<(usize, bool, bool)>) -> Result<Option<Finished>, Error> {
        let (item, options, mut report) = (&self.items[index], self.job.options, Report::default());
        let (slot, own) = (&item.slot, item.slot.site.stream_len);
        let mut natural = item.new.clone();
        for level in [Level::Normal, Level::Max] {
            if planned.is_some_and(|(len, ..)| natural.as_ref().map_or(own, |it| it.stream.len()) > len) {
                natural = slot.squeeze(item.bytes(), level, self.job)?.or(natural);
            }
        }
        let Some(natural) = natural else { return Ok(None) };
        let (name, needed) = (slot.name(), natural.stream.len());
        if let Some(room) =
            item.room.filter(|&room| planned.is_none() && needed > room.max(self.slack(index)))
        {
            let can_move =
                slot.is_whole && slot.leaf.growth.limit(true) > slot.leaf.growth.limit(options.relocate);
            return Err(slot.too_long(
                &natural,
                room,
                Vec::from_iter(can_move.then_some(Cure::Relocate)),
                self.job,
            ));
        } else if item.is_unpacked {
            report.changes.push(Change::Plain { name, old_bytes: own, new_bytes: needed });
            return Ok(Some((natural.stream, report)));
        }
        let must_keep = slot.must_keep_length(options);
        let (wanted, is_required) = match planned {
            Some((len, is_exact, has_left)) => (
                if is_exact || !has_left && len - needed < LONG_PADDING.max(own.saturating_sub(needed)) {
                    len
                } else {
                    needed
                },
                is_exact,
            ),
            None if needed >= own => (needed, false),
            None if must_keep || self.is_measured(index).0 => (own, true),
            None => (if item.is_padded_anyway() { own } else { needed }, false),
        };
        let finish = |len: usize| {
            let mut stream = slot.padded(&natural, len, options)?;
            slot.check(&mut stream, options).map(|notes| (stream, notes))
        };
        let (stream, notes) = finish(wanted)
            .or_else(|error| if is_required || wanted == needed { Err(error) } else { finish(needed) })?;
        notes.into_iter().for_each(|note| report.note(&name, note));
        if planned.is_none()
            && stream.len() < own
            && slot.has_stream_behind()
            && !self.links.is_some_and(|it| it.has(index, Holds::Address))
        {
            report.note(&name, Note::ShorterBeforeStream);
        } else if needed < own && stream.len() == own && !slot.must_keep_length(options) {
            report.note(&name, Note::LengthKept);
        }
        report.changes.push(match item.new {
            Some(_) => Change::Packed {
                name,
                old_bytes: own,
                new_bytes: stream.len(),
                needed,
                room: item.room,
                level: natural.level,
            },
            None => Change::Squeezed { name, old_bytes: own, new_bytes: stream.len() },
        });
        // Most streams need no finishing, and a repacked game should not hold each of them twice.
        Ok(Some((if stream == *natural.stream { natural.stream } else { stream.into() }, report)))
    }

    /// A plan has made sure that a stream fits.
    fn slack(&self, index: usize) -> usize {
        if self.links.is_some() && !self.items[index].slot.is_whole { usize::MAX } else { 0 }
    }

    fn plan(&self, links: &Links, report: &mut Report) -> Result<Planned, Error> {
        let (Self { job, run, items, fields, .. }, options, len) =
            (*self, self.job.options, self.run.bytes.len());
        let has = |it: &crate::game::model::Reference| {
            it.place.node == run.node && run.inner(it.place.at).is_some()
        };
        let facts = Facts { bytes: run.bytes, links, fields, has: &has, bank: items[0].slot.bank };
        let (is_image, format) = (job.image == Some(run.node), items[0].slot.stream.settings.format);
        let lens: Vec<_> = items.iter().map(|item| item.bytes().len()).collect();
        let rooms = items.iter().map(|item| item.slot.room(options).map_err(Error::at(item.slot.name())));
        let rooms: Vec<_> = Error::gather(rooms)?.into_iter().map(Option::unwrap_or_default).collect();
        let mut granted = space::granted(
            run,
            &facts,
            if is_image && options.relocate { &options.free } else { &[] },
            format,
        )?;
        granted.extend(
            run.sites
                .iter()
                .zip(&rooms)
                .map(|(site, room)| site.end()..site.position + room)
                .filter(|it| !it.is_empty()),
        );
        let granted = merge(granted);

        let shape = facts.shape(&rooms, &lens, &granted, false);
        let largest = space::largest(run, &facts, &shape).filter(|_| is_image);
        let expand =
            options.expand.zip(largest).map(|(size, largest)| match (len..=largest).contains(&size) {
                true => Ok(size),
                false => Err(Error::refused(format!(
                    "this ROM can be expanded to a size from {len} to {largest} bytes, not {size}"
                ))),
            });
        let expand = expand.transpose()?;
        let most = |shape: &Shape, may_move: bool| {
            let is_open = shape.is_archive && shape.blocks[items.len() - 1].own.end == len;
            expand
                .or(run.leaf().growth.limit(may_move).filter(|_| is_open))
                .map_or(len, |most| most.min(IMAGE_LIMIT / 2))
        };
        let finish = |shape: Shape, fates: Vec<Fate>, used: usize| {
            let tail = &run.bytes[run.sites[items.len() - 1].end()..];
            let has_strays = fates.iter().zip(&shape.blocks).any(|(fate, block)| {
                fate.has_left && block.site.position.saturating_add_signed(fate.shift) >= len
            });
            match expand {
                _ if used <= len => (shape, fates, len, 0),
                Some(size) => (shape, fates, size, ROM_FILLER),
                // Blank bytes at the end may be a mark, so the file ends in them again.
                None if has_strays && tail.len() > 3 => (shape, fates, used + tail.len(), tail[0]),
                None => (shape, fates, used, 0),
            }
        };
        let squeeze = |batch: &[usize], level: Level| {
            let lens =
                threads::map(batch, |&index| items[index].slot.squeeze(items[index].bytes(), level, job));
            lens.into_iter().map(|it| Ok(it?.map(|it| it.stream.len()))).collect()
        };

        if let Some((index, to)) =
            job.by_hand.and_then(|(id, to)| Some((run.streams.iter().position(|&it| it == id)?, to)))
        {
            let (block, blame) = (&shape.blocks[index], || Error::at(items[index].slot.name()));
            if !links.has(index, Holds::Address) {
                return Err(blame()(Error::NoRoom {
                    missing: 0,
                    size: lens[index],
                    can_move: false,
                    cures: vec![Cure::Confirm],
                }));
            }
            let shape = Shape {
                step: if block.is_exact { shape.step } else { 1 },
                blocks: shape.blocks.clone(),
                ..shape
            };
            let mut plan = Plan::new(&shape, &lens, Free::default(), &squeeze, false);
            plan.send(index..index + 1, 0);
            let size = block.carried.len().saturating_add_signed(plan.fates[index].growth);
            let (place, is_padding) = space::check_destination(
                run,
                &facts,
                (index, size),
                (to, most(&shape, true)),
                &shape,
                format,
            )
            .map_err(blame())?;
            (!is_padding).then(|| report.note(items[index].slot.name(), Note::Overwrites));
            plan.fates[index].shift = place.start as isize - block.carried.start as isize;
            let fates = plan.fates;
            return Ok(finish(shape, fates, place.end));
        }

        let too_long: Vec<_> = (0..items.len())
            .filter(|&index| {
                lens[index] > rooms[index].min(shape.blocks[index].slot) && items[index].new.is_some()
            })
            .collect();
        let can_move = shape.blocks.iter().any(|block| block.can_move) || most(&shape, true) > len;
        let barred = match run.leaf().growth {
            Growth::Barred(why) => Some(why),
            _ => (links.is_known && run.leaf().medium.is_none()).then_some(
                "its length is in sky.dnr: put that file beside the disk, and extract the game again",
            ),
        };
        if let Some((why, &index)) = barred.zip(too_long.first()) {
            return Err(Error::at(items[index].slot.name())(Error::refused(format!("it grew, and {why}"))));
        } else if too_long.is_empty() || !options.relocate {
            Error::gather(too_long.into_iter().map(|index| {
                let Item { slot, new, .. } = &items[index];
                let fits_padding = !options.use_padding
                    && !options.keep_length
                    && lens[index] <= slot.with_padding()
                    && !self.is_measured(index).1;
                let cures = [
                    (fits_padding, Cure::UsePadding),
                    (can_move, Cure::Relocate),
                    (!can_move && (items.len() > 1 || links.is_rom), Cure::Confirm),
                ];
                let cures = cures.into_iter().filter_map(|(helps, cure)| helps.then_some(cure)).collect();
                let room = rooms[index].min(shape.blocks[index].slot.max(if shape.blocks[index].is_exact {
                    0
                } else {
                    rooms[index]
                }));
                Err::<(), _>(Error::at(slot.name())(slot.too_long(
                    new.as_ref().expect("it is new"),
                    room.min(lens[index] - 1),
                    cures,
                    job,
                )))
            }))?;
            return Ok((shape, vec![Fate::default(); items.len()], len, 0));
        }

        // Each attempt risks more than the one before it: a file on a CD may move, and then a lone number may go stale.
        let mut shortfalls = Vec::new();
        for (heeds_doubts, may_move) in [(true, false), (true, true), (false, true)] {
            let shape = facts.shape(&rooms, &lens, &granted, heeds_doubts);
            let states_length = heeds_doubts
                && links.references[0].iter().any(|it| it.is_doubt && it.holds == Holds::FileLength);
            for is_frugal in [false, true].into_iter().filter(|&is_frugal| is_frugal || !self.is_frugal) {
                let free = Free::new(
                    &shape,
                    &granted,
                    len,
                    if states_length { len } else { most(&shape, may_move) },
                );
                let mut plan = Plan::new(&shape, &lens, free, &squeeze, is_frugal);
                shortfalls = plan.run()?;
                let is_lost = |(index, fate): (usize, &Fate)| {
                    (fate.shift, fate.growth) != (0, 0) && !plan.allows(index, fate.shift, fate.growth)
                };
                shortfalls.extend(
                    plan.fates.iter().enumerate().find(|&it| is_lost(it)).map(|_| {
                        (too_long[0], lens[too_long[0]] - rooms[too_long[0]].min(lens[too_long[0]]))
                    }),
                );
                if shortfalls.is_empty() {
                    let (fates, used) = (plan.fates, plan.free.used);
                    return Ok(finish(shape, fates, used));
                }
            }
        }
        let no_room = |(index, missing): (usize, usize)| {
            let (block, size) = (&shape.blocks[index], lens[index]);
            let can_move = block.can_move && block.reach.len() >= size && !links.has(index, Holds::Chain);
            let is_in_reach = block.reach.end > len + size;
            let cures = [
                (can_move && is_image && run.leaf().path.is_none(), Cure::Free),
                (
                    can_move && is_in_reach && largest.is_some_and(|largest| largest > expand.unwrap_or(len)),
                    Cure::Expand,
                ),
                (
                    !options.use_padding
                        && items.iter().any(|it| {
                            it.slot.with_padding() - it.slot.site.stream_len
                                >= if can_move { size } else { usize::MAX }
                        }),
                    Cure::UsePadding,
                ),
                (!block.can_move && !shape.is_archive, Cure::Confirm),
            ];
            let cures = cures.into_iter().filter_map(|(helps, cure)| helps.then_some(cure)).collect();
            Err::<(), _>(Error::at(items[index].slot.name())(match shape.bank.filter(|&bank| size > bank) {
                Some(bank) => Error::refused(format!("it packs to {size} bytes, and a bank holds {bank}")),
                None => Error::NoRoom {
                    missing,
                    size: size + block.carried.len() - block.slot,
                    can_move: block.can_move || shape.is_archive,
                    cures,
                },
            }))
        };
        Err(Error::gather(shortfalls.into_iter().map(no_room)).expect_err("the last attempt fell short"))
    }
}
