//! Tries layouts for the streams of a node, each with more risk than the one before it.

use super::blocks::{Doubts, Size};
use super::job::NewStream;
use super::layout::{Area, Block, Shortage, Spot, Spots, lay_out, nearest_first};
use super::pack::Item;
use super::rulings::Gap;
use super::shape::{Shape, Traits};
use super::slot::Surroundings;
use super::space;
use crate::game::model::{Error, Holds, IMAGE_LIMIT};
use crate::game::stored::decisions::Moves;
use crate::media::{Growth, merge};
use crate::{Level, threads};
use std::ops::Range;

/// How many neighbours are packed again at once. It is fixed, so that the result is the same on any machine.
const BATCH: usize = 4;

/// Each level, and the share of a run that it seldom gains more than: a half, and a tenth.
const SQUEEZES: [(Level, usize); 2] = [(Level::Normal, 2), (Level::Max, 10)];

/// Where each stream of a node goes.
pub(super) struct Arrangement {
    /// They are empty if nothing moves, and nothing was searched for.
    pub blocks: Vec<Block>,
    pub traits: Vec<Traits>,
    pub spots: Vec<Spot>,
    /// A smaller stream for each that has one.
    pub squeezed: Vec<Option<NewStream>>,
    /// The node's new length, and what fills the bytes that it gains.
    pub len: usize,
    pub filler: u8,
}

impl Arrangement {
    pub fn in_place(around: &Surroundings) -> Self {
        let count = around.links.sites.len();
        let spots = vec![Spot::default(); count];
        Self {
            blocks: Vec::new(),
            traits: Vec::new(),
            spots,
            squeezed: vec![None; count],
            len: around.links.len,
            filler: 0,
        }
    }
}

/// What the user allows.
#[derive(Clone)]
pub(super) struct Freedom {
    pub rooms: Vec<usize>,
    pub free: Vec<Range<usize>>,
    pub expand: Option<usize>,
    pub moves: Option<Moves>,
}

pub(super) struct Arranger<'a> {
    pub around: &'a Surroundings<'a>,
    pub items: &'a [Item<'a>],
    squeezed: Vec<Option<NewStream>>,
}

type Attempt = Result<(Area, Spots), Vec<Shortage>>;

impl<'a> Arranger<'a> {
    pub fn new(around: &'a Surroundings<'a>, items: &'a [Item<'a>]) -> Self {
        Self { around, items, squeezed: vec![None; items.len()] }
    }

    pub fn freedom(&self) -> Result<Freedom, Error> {
        let rooms = self.items.iter().map(|item| item.slot.room().map_err(Error::at(item.slot.name())));
        let rooms = Error::gather(rooms)?.into_iter().map(Option::unwrap_or_default).collect();
        let edited = || self.items.iter().filter(|item| item.new.is_some());
        let may_move = edited().any(|item| item.slot.settings.relocate);
        Ok(Freedom {
            rooms,
            free: if may_move { space::usable(self.around)? } else { Vec::new() },
            expand: space::expanded(self.around)?,
            moves: edited().find_map(|item| item.slot.limits.moves),
        })
    }

    /// Each attempt risks more than the one before it: the user must be asked, and then a file on a CD must move.
    pub fn search(&mut self, freedom: &Freedom) -> Result<Attempt, Error> {
        let shape = Shape::of(self.around, freedom.moves);
        let growth = self.around.growth;
        let file_moves: &[bool] =
            if growth.limit(true) == growth.limit(false) { &[false] } else { &[false, true] };
        let mut shortages = Vec::new();
        for &may_move_file in file_moves {
            for doubts in [Doubts::Avoided, Doubts::Believed, Doubts::Unlimiting] {
                match self.attempt(&shape, freedom, doubts, may_move_file)? {
                    Ok(found) => return Ok(Ok(found)),
                    Err(now) => shortages = now,
                }
            }
        }
        Ok(Err(shortages))
    }

    /// Lays the streams out, and packs those of a run that finds no room harder and harder.
    fn attempt(
        &mut self,
        shape: &Shape,
        freedom: &Freedom,
        doubts: Doubts,
        may_move_file: bool,
    ) -> Result<Attempt, Error> {
        let mut area = self.area(shape, freedom, doubts, may_move_file);
        for (level, share) in SQUEEZES {
            let without_gain = Area { gain: area.gain.start..area.gain.start, ..area.clone() };
            let Err(shortages) = lay_out(if area.shrinks_first { &without_gain } else { &area }) else {
                break;
            };
            for shortage in shortages.iter().filter(|shortage| shortage.out_of_reach.is_none()) {
                self.squeeze(&area, shortage, level, share)?;
            }
            area = self.area(shape, freedom, doubts, may_move_file);
        }
        Ok(lay_out(&area).map(|layout| (area, layout)))
    }

    fn least(&self, site: usize) -> usize {
        self.squeezed[site].as_ref().map_or(self.items[site].bytes().len(), |smaller| smaller.bytes.len())
    }

    /// Packs the streams of a run smaller until it would fit, unless it lacks more than one part in `share`.
    fn squeeze(&mut self, area: &Area, shortage: &Shortage, level: Level, share: usize) -> Result<(), Error> {
        let total: usize = shortage.run.clone().map(|site| self.least(site)).sum();
        if shortage.missing > total / share && !area.shrinks_first {
            return Ok(());
        }
        let mut missing = shortage.missing;
        for batch in nearest_first(&shortage.run, &[shortage.block]).chunks(BATCH) {
            let items = self.items;
            for (&site, smaller) in batch.iter().zip(threads::map(batch, |&site| items[site].squeezed(level)))
            {
                let Some(smaller) = smaller?.filter(|smaller| smaller.bytes.len() < self.least(site)) else {
                    continue;
                };
                missing =
                    missing.saturating_sub((self.least(site) - smaller.bytes.len()) / area.step * area.step);
                self.squeezed[site] = Some(smaller);
            }
            if missing == 0 {
                break;
            }
        }
        Ok(())
    }

    pub fn area(&self, shape: &Shape, freedom: &Freedom, doubts: Doubts, may_move_file: bool) -> Area {
        let links = self.around.links;
        let size = |(site, item): (usize, &Item)| {
            let has_grown = item.bytes().len() > item.slot.site.stream_len;
            let needs = if has_grown { self.least(site) } else { item.bytes().len() };
            Size { needs, least: self.least(site), room: freedom.rooms[site] }
        };
        let sizes: Vec<_> = self.items.iter().enumerate().map(size).collect();
        let rooms =
            links.sites.iter().zip(&freedom.rooms).map(|(site, room)| site.end()..site.position + room);
        let free = merge(rooms.chain(freedom.free.clone()).filter(|range| !range.is_empty()).collect());
        let blocks = shape.blocks(&sizes, &free, doubts);

        let states_its_length =
            links.references[0].iter().any(|field| field.is_doubt && field.holds == Holds::FileLength);
        let may_leave = freedom.moves == Some(Moves::Alone) && !links.has_fixed_addresses();
        let is_open = shape.is_archive() || may_leave;
        let gain = match (freedom.expand, self.around.growth) {
            _ if states_its_length && doubts == Doubts::Avoided => links.len..links.len,
            (Some(size), _) => links.len..size,
            (None, Growth::Appending(from)) => from..IMAGE_LIMIT / 2,
            (None, growth) if is_open => {
                links.len..growth.limit(may_move_file).unwrap_or(0).min(IMAGE_LIMIT / 2)
            }
            (None, _) => links.len..links.len,
        };
        let keeps_its_tail_last =
            shape.traits[blocks.len() - 1].gap.is == Gap::Tail && freedom.moves != Some(Moves::Alone);
        let ends_openly = !keeps_its_tail_last && !self.around.has_field(&links.gap(shape.last()));
        Area {
            blocks,
            step: shape.step,
            bank: self.around.bank,
            free,
            gain,
            takes_strays: !shape.is_archive() || ends_openly,
            is_archive: shape.is_archive(),
            shrinks_first: self.around.job.spares_the_disk,
        }
    }

    pub fn arrangement(self, shape: Shape, freedom: &Freedom, area: Area, layout: Spots) -> Arrangement {
        let old_len = self.around.links.len;
        let (len, filler) = match (freedom.expand, self.around.growth) {
            _ if layout.end <= old_len => (old_len, 0),
            (Some(size), _) => (size, space::ROM_FILLER),
            (None, Growth::Appending(_)) => (layout.end.next_multiple_of(4), 0),
            (None, _) => (layout.end, 0),
        };
        Arrangement {
            blocks: area.blocks,
            traits: shape.traits,
            spots: layout.spots,
            squeezed: self.squeezed,
            len,
            filler,
        }
    }
}
