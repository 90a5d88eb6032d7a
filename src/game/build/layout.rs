//! Gives streams their addresses. It knows only sizes and limits, and reads no byte.
//!
//! There are three ways to make room. A stream moves *alone* to free space, and its old bytes stay. An *archive*
//! is laid out again in order. A *run* of streams that lie wall to wall shifts, and some get smaller. The last two
//! differ only in what shifts along, which [`Block::shifting`] says.

use crate::game::stream::left_behind::MARK_LEN;
use crate::media::{gaps, merge};
use std::ops::Range;

#[cfg(test)]
mod tests;

/// A stream, with the bytes that must stay beside it.
#[derive(Debug, Clone)]
pub(super) struct Block {
    pub position: usize,
    /// The bytes that its stream has in place, that it needs, and that it could be packed into.
    pub slot: usize,
    pub needs: usize,
    pub least: usize,
    /// The bytes that shift with it. A block whose bytes touch those of the next is in one run with it.
    pub shifting: Range<usize>,
    /// The bytes that are copied with it if it moves alone.
    pub carried: Range<usize>,
    /// All that leads to it can follow it.
    pub can_move: bool,
    /// It may leave its neighbours.
    pub can_leave: bool,
    /// It must stay right behind the block before it.
    pub is_tied: bool,
    /// What lies behind it must stay right there, and cannot shift.
    pub is_anchored: bool,
    /// The positions that its pointers can express, and whether they reach only the upper half of a bank.
    pub reach: Range<usize>,
    pub is_upper_half: bool,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Area {
    pub blocks: Vec<Block>,
    /// Every shift is a multiple of this, which keeps any alignment and any rounding true.
    pub step: usize,
    pub bank: Option<usize>,
    /// The bytes that streams may use, and those that the file can gain.
    pub free: Vec<Range<usize>>,
    pub gain: Range<usize>,
    /// A stream may move alone into `gain`, and not only push the file's end into it.
    pub takes_strays: bool,
    pub is_archive: bool,
    /// Streams get smaller before any free byte is used.
    pub shrinks_first: bool,
}

/// What becomes of one block.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Spot {
    /// How far it moves, and by how much its slot grows.
    pub shift: isize,
    pub growth: isize,
    /// It has moved alone, and the mark that says so goes here.
    pub mark: Option<usize>,
    /// Its old bytes are gone.
    pub is_cleared: bool,
}

impl Spot {
    pub fn has_left(&self) -> bool {
        self.mark.is_some()
    }
}

#[derive(Debug)]
pub(super) struct Spots {
    pub spots: Vec<Spot>,
    /// Where the last byte that was taken from free space ends.
    pub end: usize,
}

/// A run that found no room.
#[derive(Debug, Clone)]
pub(super) struct Shortage {
    pub run: Range<usize>,
    /// The block in it that grew most.
    pub block: usize,
    pub missing: usize,
    /// There is room, but this block would lie out of its pointers' reach.
    pub out_of_reach: Option<usize>,
}

pub(super) fn lay_out(area: &Area) -> Result<Spots, Vec<Shortage>> {
    let mut planner = Planner::new(area);
    let runs = area.runs();
    for run in &runs {
        let grown = planner.grown_in(run);
        // Neither needs anything but the bytes behind it.
        let pushes_on = if area.is_archive { !grown.is_empty() } else { grown == [run.end - 1] };
        if pushes_on && !area.shrinks_first {
            _ = planner.shift(run, false);
        }
    }
    let mut groups = area.groups();
    groups.retain(|group| !planner.grown_in(group).is_empty());
    groups.sort_by_key(|group| std::cmp::Reverse(area.size_alone(group)));
    groups.iter().for_each(|group| planner.move_alone(group));

    let needy: Vec<_> = runs.iter().filter(|run| !planner.grown_in(run).is_empty()).collect();
    let shortages: Vec<_> = needy.into_iter().filter_map(|run| planner.shift(run, true).err()).collect();
    if shortages.is_empty() { Ok(Spots { spots: planner.spots, end: planner.end }) } else { Err(shortages) }
}

impl Area {
    /// Cuts the blocks in front of each that does not `join` the one before it.
    fn cut(&self, joins: impl Fn(&Block, &Block) -> bool) -> Vec<Range<usize>> {
        let mut start = 0;
        let chunk = |blocks: &[Block]| {
            start += blocks.len();
            start - blocks.len()..start
        };
        self.blocks.chunk_by(joins).map(chunk).collect()
    }

    /// The blocks that can shift together.
    pub fn runs(&self) -> Vec<Range<usize>> {
        let bank_of = |block: &Block| self.bank.map(|bank| block.shifting.start / bank);
        self.cut(|before, block| {
            before.shifting.end == block.shifting.start
                && block.can_move
                && !before.is_anchored
                && bank_of(before) == bank_of(block)
        })
    }

    /// The blocks that can move alone only together.
    pub fn groups(&self) -> Vec<Range<usize>> {
        self.cut(|_, block| block.is_tied)
    }

    /// By how much a block's slot must grow, or can shrink, for a stream of this length.
    fn growth_for(&self, block: &Block, len: usize) -> isize {
        let step = self.step as isize;
        -(block.slot as isize - len as isize).div_euclid(step) * step
    }

    pub fn demand(&self, block: usize) -> isize {
        let block = &self.blocks[block];
        self.growth_for(block, block.needs).max(0)
    }

    /// The bytes that a group needs elsewhere, with its marks.
    pub fn size_alone(&self, group: &Range<usize>) -> usize {
        let carried = self.blocks[group.end - 1].carried.end - self.blocks[group.start].carried.start;
        let growth: isize = group.clone().map(|block| self.demand(block)).sum();
        carried.saturating_add_signed(growth) + MARK_LEN * group.len()
    }

    /// The spots of a group whose first carried byte goes to `start`.
    pub fn spots_alone(&self, group: &Range<usize>, start: usize) -> Vec<Spot> {
        let mut shift = start as isize - self.blocks[group.start].carried.start as isize;
        let marks = start + self.size_alone(group) - MARK_LEN * group.len();
        let spot = |(nth, block): (usize, usize)| {
            let growth = self.demand(block);
            let spot = Spot { shift, growth, mark: Some(marks + MARK_LEN * nth), is_cleared: false };
            shift += growth;
            spot
        };
        group.clone().enumerate().map(spot).collect()
    }

    /// Whether the game can reach and read a block's stream there.
    pub fn allows(&self, block: usize, spot: &Spot) -> bool {
        let block = &self.blocks[block];
        let start = block.position.saturating_add_signed(spot.shift);
        let len = block.slot.saturating_add_signed(spot.growth);
        let is_in_its_half = !block.is_upper_half || start & 0x8000 != 0;
        let is_reached = block.reach.contains(&start) && is_in_its_half;
        let is_found = spot.shift == 0 || is_reached;
        is_found && self.bank.is_none_or(|bank| start % bank + len <= bank)
    }

    /// The first place from `from` on that keeps a group's alignment, and lies in one bank and in its reach.
    fn first_start(&self, group: &Range<usize>, from: usize) -> usize {
        let first = &self.blocks[group.start];
        let lead = first.position - first.carried.start;
        let suitable = |at: usize| {
            let is_lower_half = first.is_upper_half && (at + lead) & 0x8000 == 0;
            let at = if is_lower_half { ((at + lead) | 0x7FFF) + 1 - lead } else { at };
            at + (first.carried.start % self.step + self.step - at % self.step) % self.step
        };
        let start = suitable(from.max(first.reach.start.saturating_sub(lead)));
        match self.bank {
            Some(bank) if start % bank + self.size_alone(group) > bank => {
                suitable(start.next_multiple_of(bank))
            }
            _ => start,
        }
    }
}

struct Planner<'a> {
    area: &'a Area,
    spots: Vec<Spot>,
    /// Whether each block has the room that it needs.
    is_settled: Vec<bool>,
    /// In order.
    free: Vec<Range<usize>>,
    end: usize,
}

impl<'a> Planner<'a> {
    fn new(area: &'a Area) -> Self {
        let mut taken = gaps(area.free.clone(), area.gain.start);
        for (nth, block) in area.blocks.iter().enumerate() {
            let holds_the_next = area.blocks.get(nth + 1).is_some_and(|next| next.is_tied);
            taken.push(
                block.shifting.start..if holds_the_next { block.carried.end } else { block.shifting.end },
            );
        }
        let mut free = gaps(taken, area.gain.start);
        free.extend(Some(area.gain.clone()).filter(|gain| !gain.is_empty()));
        Self {
            area,
            spots: vec![Spot::default(); area.blocks.len()],
            is_settled: (0..area.blocks.len()).map(|block| area.demand(block) == 0).collect(),
            free: if area.takes_strays { merge(free) } else { free },
            end: 0,
        }
    }

    fn grown_in(&self, blocks: &Range<usize>) -> Vec<usize> {
        blocks.clone().filter(|&block| !self.is_settled[block]).collect()
    }

    fn take(&mut self, part: Range<usize>) {
        let nth = self.free.partition_point(|stretch| stretch.end <= part.start);
        let stretch = self.free[nth].clone();
        let rest = [stretch.start..part.start, part.end..stretch.end];
        self.free.splice(nth..=nth, rest.into_iter().filter(|rest| !rest.is_empty()));
        self.end = self.end.max(part.end);
    }

    /// Moves a group into the smallest stretch that takes it, if there is one. The file grows only as a last resort.
    fn move_alone(&mut self, group: &Range<usize>) {
        let area = self.area;
        let is_untouched = |block: usize| self.spots[block] == Spot::default();
        if !group.clone().all(|block| area.blocks[block].can_leave && is_untouched(block)) {
            return;
        }
        let size = area.size_alone(group);
        let fits = |start: usize, stretch: &Range<usize>| {
            start + size <= stretch.end
                && area.bank.is_none_or(|bank| start % bank + size <= bank)
                && group
                    .clone()
                    .zip(area.spots_alone(group, start))
                    .all(|(block, spot)| area.allows(block, &spot))
        };
        let usable = self.free.iter().filter(|stretch| area.takes_strays || stretch.end <= area.gain.start);
        let places = usable.map(|stretch| (area.first_start(group, stretch.start), stretch));
        let best = places
            .filter(|(start, stretch)| fits(*start, stretch))
            .min_by_key(|(start, stretch)| (start + size > area.gain.start, stretch.len()));
        let Some((start, _)) = best else { return };
        self.take(start..start + size);
        for (block, spot) in group.clone().zip(area.spots_alone(group, start)) {
            self.spots[block] = spot;
            self.is_settled[block] = true;
        }
    }

    /// The free bytes right behind a run, in whole steps.
    fn room_behind(&self, run: &Range<usize>) -> usize {
        let area = self.area;
        let last = &area.blocks[run.end - 1];
        if last.is_anchored || area.blocks.get(run.end).is_some_and(|next| next.is_tied) {
            return 0;
        }
        let end = last.shifting.end;
        let stretch =
            self.free.binary_search_by_key(&end, |stretch| stretch.start).map(|nth| self.free[nth].len());
        let in_bank = area.bank.map_or(usize::MAX, |bank| end.next_multiple_of(bank) - end);
        stretch.unwrap_or(0).min(in_bank) / area.step * area.step
    }

    /// The most that a block can give to its run. One that has left gives all its bytes.
    fn spare(&self, block: usize) -> isize {
        let area = self.area;
        let giver = &area.blocks[block];
        match self.spots[block].has_left() {
            true => (giver.shifting.len() / area.step * area.step) as isize,
            false => area.demand(block) - area.growth_for(giver, giver.least.min(giver.needs)),
        }
    }

    /// Shifts the blocks of a run as little as can be. Unless it `may_shrink` any, it takes only free bytes.
    fn shift(&mut self, run: &Range<usize>, may_shrink: bool) -> Result<(), Shortage> {
        let area = self.area;
        let grown = self.grown_in(run);
        let worst = grown.iter().copied().max_by_key(|&block| area.demand(block)).unwrap_or(run.start);
        let shortage = |missing: isize, out_of_reach| Shortage {
            run: run.clone(),
            block: worst,
            missing: missing as usize,
            out_of_reach,
        };

        let mut growths: Vec<_> =
            run.clone().map(|block| if self.is_settled[block] { 0 } else { area.demand(block) }).collect();
        let wanted: isize = growths.iter().sum();
        let room = self.room_behind(run).min(wanted as usize) as isize;
        let mut net = wanted;
        // Bytes that a block has left cost nothing. Free ones come next, and then those of smaller streams.
        let mut givers = if may_shrink { nearest_first(run, &grown) } else { Vec::new() };
        givers.sort_by_key(|&block| !self.spots[block].has_left());
        for block in givers {
            let kept = if self.spots[block].has_left() || area.shrinks_first { 0 } else { room };
            let given = self.spare(block).min(net - kept).max(0);
            growths[block - run.start] -= given;
            net -= given;
        }
        if net > room {
            return Err(shortage(net - room, None));
        }

        let spots = self.spots_in_order(run, &growths);
        let is_lost = |(block, spot): &(usize, &Spot)| {
            !spot.has_left() && spot.is_cleared && !area.allows(*block, spot)
        };
        if let Some((block, _)) = run.clone().zip(&spots).find(is_lost) {
            return Err(shortage(wanted, Some(block)));
        }
        self.spots[run.clone()].copy_from_slice(&spots);
        self.is_settled[run.clone()].fill(true);
        let end = area.blocks[run.end - 1].shifting.end;
        if net > 0 {
            self.take(end..end + net as usize);
        }
        Ok(())
    }

    fn spots_in_order(&self, run: &Range<usize>, growths: &[isize]) -> Vec<Spot> {
        let mut shift = 0;
        let spot = |(block, &growth): (usize, &isize)| {
            let old = self.spots[block];
            let is_cleared = shift != 0 || growth != 0;
            let spot = if old.has_left() {
                Spot { is_cleared, ..old }
            } else {
                Spot { shift, growth, mark: None, is_cleared }
            };
            shift += growth;
            spot
        };
        run.clone().zip(growths).map(spot).collect()
    }
}

/// The blocks of a run, those nearest to what grew first.
pub(super) fn nearest_first(run: &Range<usize>, grown: &[usize]) -> Vec<usize> {
    let distance = |&block: &usize| {
        let next = grown.partition_point(|&other| other < block);
        let near = &grown[next.saturating_sub(1)..grown.len().min(next + 1)];
        near.iter().map(|&other| (other.abs_diff(block), block < other)).min()
    };
    let mut blocks: Vec<_> = run.clone().collect();
    blocks.sort_by_cached_key(distance);
    blocks
}
