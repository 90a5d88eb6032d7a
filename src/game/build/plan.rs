//! Makes room for streams that outgrew their slots, by the least change that works.
//!
//! A stream that can leave alone does, and its old bytes stay. Otherwise its *span*, the blocks that touch it, shifts.

use super::blocks::{Block, Shape};
use super::space::Free;
use crate::Level;
use crate::game::model::Error;
use std::ops::Range;

/// How many neighbours are repacked at once. It is fixed, so that the result is the same on any machine.
const BATCH: usize = 4;

/// How many streams of a span are offered again each time that another span has given up bytes.
const CANDIDATES: usize = 16;

/// The length of each of these blocks' streams at a level, where that is smaller.
pub(super) type Squeeze<'a> = &'a dyn Fn(&[usize], Level) -> Result<Vec<Option<usize>>, Error>;

/// What becomes of one block.
#[derive(Clone, Default)]
pub(super) struct Fate {
    /// How far it moves, and by how much its slot grows.
    pub shift: isize,
    pub growth: isize,
    /// It lies outside its span now.
    pub has_left: bool,
    /// Its old bytes are gone.
    pub is_cleared: bool,
    /// The least that its slot must grow by.
    least: isize,
    is_laid: bool,
}

pub(super) struct Plan<'a> {
    shape: &'a Shape,
    pub fates: Vec<Fate>,
    pub free: Free,
    squeeze: Squeeze<'a>,
    /// The leaf should gain as few bytes as can be.
    is_frugal: bool,
    spans: Vec<Range<usize>>,
    /// For each block, the blocks that leave with it.
    groups: Vec<Range<usize>>,
    /// The spans before this one have given up what they could.
    compacted: usize,
}

/// A block that found no room, and how many bytes its span lacks.
pub(super) type Shortfall = (usize, usize);

/// Cuts `0..len` in front of each index that does not `join` the one before it.
fn runs(len: usize, joins: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let starts: Vec<_> = (0..len).filter(|&index| index == 0 || !joins(index)).chain([len]).collect();
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

impl<'a> Plan<'a> {
    /// `lens` has the length of each block's stream.
    pub fn new(shape: &'a Shape, lens: &[usize], free: Free, squeeze: Squeeze<'a>, is_frugal: bool) -> Self {
        let (blocks, bank) = (&shape.blocks, shape.bank.unwrap_or(usize::MAX));
        let touches = |index: usize| {
            let (before, block) = (&blocks[index - 1], &blocks[index]);
            before.own.end == block.own.start
                && block.can_move
                && !before.is_anchored
                && before.own.start / bank == block.own.start / bank
        };
        let groups = runs(blocks.len(), |index| blocks[index].follows)
            .into_iter()
            .flat_map(|group| std::iter::repeat_n(group.clone(), group.len()));
        let (fates, spans) = (vec![Fate::default(); blocks.len()], runs(blocks.len(), touches));
        let mut plan =
            Self { shape, fates, free, squeeze, is_frugal, spans, groups: groups.collect(), compacted: 0 };
        lens.iter()
            .enumerate()
            .for_each(|(index, &len)| plan.fates[index].least = plan.growth_for(index, len));
        plan
    }

    fn growth_for(&self, index: usize, len: usize) -> isize {
        let (block, step) = (&self.shape.blocks[index], self.shape.step as isize);
        let growth = -(block.slot as isize - len as isize).div_euclid(step) * step;
        if block.can_shrink { growth } else { growth.max(0) }
    }

    /// Gives every block its fate, or says which found no room.
    pub fn run(&mut self) -> Result<Vec<Shortfall>, Error> {
        let spans = self.spans.clone();
        let has_grown = |plan: &Self, index: usize| {
            plan.fates[index].least > 0 && !plan.fates[index].has_left && !plan.fates[index].is_laid
        };
        for span in spans.iter().filter(|_| !self.is_frugal).collect::<Vec<_>>() {
            let only_last = span.clone().all(|index| has_grown(self, index) == (index + 1 == span.end));
            if only_last && self.room(span) as isize >= self.fates[span.end - 1].least {
                self.lay(span, 0);
            }
        }
        let mut alone: Vec<_> = (0..self.fates.len())
            .filter(|&index| has_grown(self, index) && self.groups[index].len() == 1)
            .collect();
        alone.sort_by_key(|&index| std::cmp::Reverse(self.size(&self.groups[index])));
        for index in alone.into_iter().filter(|_| !self.is_frugal).collect::<Vec<_>>() {
            self.evict(index..index + 1);
        }
        let mut shortfalls = Vec::new();
        for span in &spans {
            if span.clone().any(|index| has_grown(self, index)) && !self.settle(span)? {
                let worst = span
                    .clone()
                    .filter(|&index| has_grown(self, index))
                    .max_by_key(|&index| self.fates[index].least);
                shortfalls.push((worst.unwrap_or(span.start), self.missing(span) as usize));
            }
        }
        Ok(shortfalls)
    }

    /// The free bytes right behind a span.
    fn room(&self, span: &Range<usize>) -> usize {
        let (blocks, last) = (&self.shape.blocks, &self.shape.blocks[span.end - 1]);
        let in_bank =
            self.shape.bank.map_or(usize::MAX, |bank| last.own.end.next_multiple_of(bank) - last.own.end);
        let is_held = last.is_anchored || blocks.get(span.end).is_some_and(|next| next.follows);
        if is_held { 0 } else { self.free.at(last.own.end).min(in_bank) / self.shape.step * self.shape.step }
    }

    /// The least that a block can add to its span.
    fn demand(&self, index: usize) -> isize {
        let (fate, step) = (&self.fates[index], self.shape.step);
        if fate.has_left {
            -((self.shape.blocks[index].own.len() / step * step) as isize)
        } else {
            fate.least
        }
    }

    fn missing(&self, span: &Range<usize>) -> isize {
        span.clone().map(|index| self.demand(index)).sum::<isize>()
            - self.room(span).min(isize::MAX as usize / 2) as isize
    }

    fn settle(&mut self, span: &Range<usize>) -> Result<bool, Error> {
        let own_end = self.shape.blocks[span.end - 1].own.end;
        let spared = if self.is_frugal && self.free.is_gain(own_end) {
            self.room(span).min(isize::MAX as usize / 2) as isize
        } else {
            0
        };
        // `Normal` seldom gains half, nor `Max` a tenth.
        self.squeeze(span, Level::Normal, 2, spared)?;
        self.evict_some(span, usize::MAX);
        self.squeeze(span, Level::Max, 10, spared)?;
        while self.missing(span) > 0
            && self.compacted < self.spans.len()
            && span.clone().any(|index| self.can_leave(&self.groups[index]))
        {
            let other = self.spans[self.compacted].clone();
            self.compacted += 1;
            if other != *span && self.compact(&other)? {
                self.evict_some(span, CANDIDATES);
            }
        }
        let fits = self.missing(span) <= 0;
        if fits {
            self.lay(span, 0);
        }
        Ok(fits)
    }

    /// The blocks of a span, those nearest to what grew first.
    fn nearest_first(&self, span: &Range<usize>) -> Vec<usize> {
        let grown: Vec<_> = span
            .clone()
            .filter(|&index| self.fates[index].least > 0 && !self.fates[index].has_left)
            .collect();
        let mut order: Vec<_> = span.clone().collect();
        order.sort_by_cached_key(|&index| {
            let next = grown.partition_point(|&at| at < index);
            grown[next.saturating_sub(1)..grown.len().min(next + 1)]
                .iter()
                .map(|&at| (at.abs_diff(index), index < at))
                .min()
        });
        order
    }

    /// Packs streams smaller until the span fits with `spare` bytes left, unless it lacks more than one part in `share`.
    fn squeeze(
        &mut self,
        span: &Range<usize>,
        level: Level,
        share: usize,
        spare: isize,
    ) -> Result<(), Error> {
        let blocks = &self.shape.blocks;
        let mut order = self.nearest_first(span);
        order.retain(|&index| blocks[index].can_shrink && !self.fates[index].has_left);
        let total: usize = order
            .iter()
            .map(|&index| blocks[index].slot.saturating_add_signed(self.fates[index].least))
            .sum();
        let mut missing = self.missing(span) + spare;
        for batch in order
            .chunks(BATCH)
            .filter(|_| share == 1 || missing <= (total / share) as isize)
            .collect::<Vec<_>>()
        {
            if missing <= 0 {
                break;
            }
            for (&index, len) in batch.iter().zip((self.squeeze)(batch, level)?) {
                let least =
                    len.map_or(isize::MAX, |len| self.growth_for(index, len)).min(self.fates[index].least);
                missing -= std::mem::replace(&mut self.fates[index].least, least) - least;
            }
        }
        Ok(())
    }

    fn can_leave(&self, group: &Range<usize>) -> bool {
        let is_fixed = |index: usize| {
            !self.shape.blocks[index].can_move || self.fates[index].has_left || self.fates[index].is_laid
        };
        !is_fixed(group.start) && !is_fixed(group.end - 1) && !group.clone().any(is_fixed)
    }

    /// The bytes that a group needs elsewhere.
    fn size(&self, group: &Range<usize>) -> usize {
        let carried =
            self.shape.blocks[group.end - 1].carried.end - self.shape.blocks[group.start].carried.start;
        carried.saturating_add_signed(group.clone().map(|index| self.fates[index].least).sum())
    }

    /// Moves groups out of a span until the rest fit: one that is enough if there is one, and else the largest.
    fn evict_some(&mut self, span: &Range<usize>, most: usize) {
        let mut missing = self.missing(span);
        let mut groups: Vec<_> =
            span.clone().filter(|_| missing > 0).map(|index| self.groups[index].clone()).collect();
        groups.dedup();
        groups.retain(|group| self.can_leave(group));
        groups.sort_by_cached_key(|group| {
            let (size, has_grown) =
                (self.size(group) as isize, group.clone().any(|index| self.fates[index].least > 0));
            (size < missing, !has_grown, size.abs_diff(missing))
        });
        for group in groups.into_iter().take(most) {
            let demand = |plan: &Self| {
                (group.start.max(span.start)..group.end.min(span.end))
                    .map(|index| plan.demand(index))
                    .sum::<isize>()
            };
            let before = demand(self) - self.room(span) as isize;
            if missing > 0 && self.evict(group.clone()) {
                missing += demand(self) - self.room(span) as isize - before;
            }
        }
    }

    fn evict(&mut self, group: Range<usize>) -> bool {
        let (first, size, step) = (&self.shape.blocks[group.start], self.size(&group), self.shape.step);
        let lead = first.site.position - first.carried.start;
        let earliest = |at: usize| {
            let up = |at: usize| at + (first.carried.start.wrapping_sub(at) & (step - 1));
            let half = |at: usize| {
                if first.is_upper_half && (at + lead) & 0x8000 == 0 {
                    ((at + lead) & !0x7FFF) + 0x8000 - lead
                } else {
                    at
                }
            };
            let start = up(half(at.max(first.reach.start.saturating_sub(lead))).max(at));
            let crossed = self.shape.bank.filter(|bank| start % bank + size > *bank);
            let start = crossed.map_or(start, |bank| up(half(start.next_multiple_of(bank))));
            self.shifts(&group, start as isize - first.carried.start as isize)
                .all(|(index, shift)| self.allows(index, shift, self.fates[index].least))
                .then_some(start)
        };
        let Some((range, start)) = self.can_leave(&group).then(|| self.free.find(size, earliest)).flatten()
        else {
            return false;
        };
        self.free.take(range, start..start + size);
        self.send(group, start as isize - first.carried.start as isize);
        true
    }

    fn shifts(&self, group: &Range<usize>, first: isize) -> impl Iterator<Item = (usize, isize)> {
        group.clone().scan(first, |shift, index| {
            Some((index, std::mem::replace(shift, *shift + self.fates[index].least)))
        })
    }

    /// Moves a group's first block by `shift`, and the others behind it.
    pub fn send(&mut self, group: Range<usize>, shift: isize) {
        for (index, shift) in self.shifts(&group, shift).collect::<Vec<_>>() {
            self.fates[index] =
                Fate { shift, growth: self.fates[index].least, has_left: true, ..self.fates[index] };
        }
    }

    /// Whether the game can reach and read a block's stream there.
    pub fn allows(&self, index: usize, shift: isize, growth: isize) -> bool {
        let Block { site, slot, reach, is_upper_half, .. } = &self.shape.blocks[index];
        let (start, len) = (site.position.saturating_add_signed(shift), slot.saturating_add_signed(growth));
        reach.contains(&start)
            && self.shape.bank.is_none_or(|bank| start % bank + len <= bank)
            && (!is_upper_half || start & 0x8000 != 0)
    }

    /// Has a span that needs nothing give up all that it can. Returns whether it did.
    fn compact(&mut self, span: &Range<usize>) -> Result<bool, Error> {
        let (last, next) = (&self.shape.blocks[span.end - 1], self.shape.blocks.get(span.end));
        let is_busy = span.clone().any(|index| self.fates[index].is_laid || self.demand(index) > 0);
        let is_tail = self.shape.is_archive && next.is_none();
        if is_busy || is_tail || last.is_anchored || next.is_some_and(|it| it.follows) {
            return Ok(false);
        }
        if !span.clone().any(|index| self.fates[index].has_left) && span.len() > 1 {
            self.squeeze(span, Level::Normal, 1, isize::MAX / 2)?;
        }
        let spare = -span.clone().map(|index| self.demand(index)).sum::<isize>();
        self.lay(span, spare);
        Ok(spare > 0)
    }

    /// Shifts the blocks of a span as little as can be, and frees `spare` bytes at its end.
    fn lay(&mut self, span: &Range<usize>, spare: isize) {
        let (blocks, order) = (&self.shape.blocks, self.nearest_first(span));
        let mut growths: Vec<_> = span.clone().map(|index| self.demand(index).max(0)).collect();
        let mut needed = growths.iter().sum::<isize>() + spare;
        let room = if spare == 0 { self.room(span).min(needed as usize) as isize } else { 0 };
        // Bytes that a block has left cost nothing. Free ones come next, unless they would make the leaf grow.
        for has_left in [true, false] {
            let kept = if has_left || self.is_frugal { 0 } else { room };
            for &index in order.iter().filter(|&&index| self.fates[index].has_left == has_left) {
                let given = (-self.demand(index)).min(needed - kept).max(0);
                growths[index - span.start] -= given;
                needed -= given;
            }
        }
        let (mut shift, end) = (0, blocks[span.end - 1].own.end);
        for (index, growth) in span.clone().zip(growths) {
            let (fate, own) = (&mut self.fates[index], &blocks[index].own);
            (fate.is_laid, fate.is_cleared) = (true, shift != 0 || growth != 0);
            if !fate.has_left {
                (fate.shift, fate.growth) = (shift, growth);
            } else if fate.is_cleared {
                self.free.add(
                    own.start.saturating_add_signed(shift)..own.end.saturating_add_signed(shift + growth),
                );
            }
            shift += growth;
        }
        match shift {
            1.. => self.free.take(end..end + self.free.at(end), end..end + shift as usize),
            _ => self.free.add(end.saturating_add_signed(shift)..end),
        }
    }
}
