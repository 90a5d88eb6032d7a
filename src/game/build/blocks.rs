//! Makes the blocks of a layout: what goes along with each stream, and how far its pointers reach.

use super::layout::Block;
use super::rulings::{Gap, JUNK};
use super::shape::Shape;
use crate::game::model::{Console, Holds, Reference};
use crate::game::stored::decisions::Moves;
use crate::game::stream::landmarks::padding;
use std::ops::Range;

/// A longer header in front of a stream is plain data.
const LONGEST_HEADER: usize = 16;

/// A wider step than this leaves gaps that a stream may grow into.
const USUAL_STEP: usize = 16;

/// What a pointer behind a stream leads to is taken to end within this many bytes, or at so many blank ones.
const LONGEST_CARRIED: usize = 64 << 10;
const BLANK_RUN: usize = 1024;

/// How an attempt treats the numbers that may be references.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubts {
    /// Nothing changes that one may depend on, so the user need not be asked.
    Avoided,
    /// Each is taken for a reference.
    Believed,
    /// The same, but none limits where a stream goes. Then the user can say that it is chance.
    Unlimiting,
}

/// What a stream needs and may have.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub needs: usize,
    pub least: usize,
    pub room: usize,
}

impl Shape<'_> {
    pub fn blocks(&self, sizes: &[Size], granted: &[Range<usize>], doubts: Doubts) -> Vec<Block> {
        let mut blocks: Vec<_> =
            (0..sizes.len()).map(|site| self.block(site, sizes[site], granted, doubts)).collect();
        // A stream with no pointer is copied along behind the one before it, unless it must itself grow.
        for site in (1..blocks.len()).rev() {
            let must_follow = sizes[site].needs > blocks[site].slot
                || blocks.get(site + 1).is_some_and(|next| next.is_tied);
            match self.chain_link(site) {
                Some(link) if link.is_doubt && must_follow => blocks[site].is_tied = true,
                Some(link) if link.is_doubt => blocks[site - 1].carried.end = blocks[site].carried.end,
                _ => {}
            }
        }
        blocks
    }

    fn block(&self, site: usize, size: Size, granted: &[Range<usize>], doubts: Doubts) -> Block {
        let links = self.links;
        let stream = links.sites[site];
        let traits = &self.traits[site];
        let gap = links.gap(site);
        let references = &links.references[site];
        let is_in_doubt = |is_it: fn(Holds) -> bool| {
            doubts == Doubts::Avoided && references.iter().any(|field| field.is_doubt && is_it(field.holds))
        };
        let leads_to_it = |holds: Holds| holds.is_pointer() || holds == Holds::Chain;
        let can_move = references.iter().any(|field| leads_to_it(field.holds)) && !is_in_doubt(leads_to_it);
        let may_be_measured = is_in_doubt(|holds| holds == Holds::StreamLength || holds.is_end());

        // The user's word on free bytes outweighs a guess that they are a trailer.
        let is_granted = granted.iter().any(|free| free.contains(&gap.start))
            && self.around.is_blank(&(gap.start..gap.start + 1));
        let has_trailer = traits.gap.is == Gap::Trailer && !is_granted;
        let slot = self.slot_len(site, size, is_granted);
        let slot_end = stream.position + slot;
        let gap_shifts = self.gap_shifts(site, doubts);
        let start = links.start(site);
        let has_plain_header = !self.is_archive() && stream.position - start > LONGEST_HEADER;
        let first_shifting = if has_plain_header { stream.position } else { start };
        let chained = self.chain_link(site).is_some_and(|link| !link.is_doubt);
        Block {
            position: stream.position,
            slot,
            needs: size.needs,
            least: if may_be_measured { size.needs.max(slot) } else { size.least },
            shifting: first_shifting..slot_end.max(if gap_shifts { gap.end } else { 0 }),
            carried: start.saturating_sub(self.trailer_len)
                ..slot_end.max(self.carried_end(site, has_trailer)),
            can_move,
            can_leave: can_move && !self.stays_in_archive(site),
            is_tied: traits.continues_order || chained,
            is_anchored: !gap_shifts && has_trailer,
            reach: self.reach(site, doubts),
            is_upper_half: self.is_upper_half(site),
        }
    }

    /// The bytes that a stream can have while nothing moves.
    fn slot_len(&self, site: usize, size: Size, is_granted: bool) -> usize {
        let traits = &self.traits[site];
        let may_use_granted = is_granted && !traits.is_exact;
        let may_grow = self.can_grow_in_place(site) || may_use_granted;
        let has_slack = traits.gap.is == Gap::Alignment
            && site < self.last()
            && !traits.is_exact
            && self.step > USUAL_STEP;
        let len = self.links.sites[site].stream_len + if has_slack { self.links.gap(site).len() } else { 0 };
        if may_grow && size.needs <= size.room { len.max(size.needs) } else { len }
    }

    /// Whether the bytes behind a stream shift with it.
    fn gap_shifts(&self, site: usize, doubts: Doubts) -> bool {
        let gap = self.links.gap(site);
        let is_doubted = || {
            self.links
                .pointers
                .iter()
                .any(|pointer| pointer.field.is_doubt && (gap.start..=gap.end).contains(&pointer.to))
        };
        match self.traits[site].gap.is {
            Gap::Alignment => true,
            Gap::Unknown => false,
            _ if !self.is_archive() => false,
            _ => doubts != Doubts::Avoided || !is_doubted(),
        }
    }

    fn stays_in_archive(&self, site: usize) -> bool {
        if !self.links.lengths.is_empty() {
            return true;
        }
        if !self.is_archive() || self.moves == Some(Moves::Alone) {
            return false;
        }
        self.traits[site].why_in_order.is_some()
            || !self.links.references[site].iter().any(Reference::gives_length)
    }

    /// Where the bytes end that go along when a stream moves alone.
    fn carried_end(&self, site: usize, has_trailer: bool) -> usize {
        let gap = self.links.gap(site);
        let traits = &self.traits[site];
        let is_next_row = traits.why_in_order.is_some() && traits.gap.is == Gap::Member;
        if self.traits.get(site + 1).is_some_and(|next| next.continues_order) {
            gap.end
        } else if has_trailer && self.trailer_len > 0 {
            gap.end.min(gap.start + self.trailer_len + self.step.max(JUNK))
        } else if has_trailer || is_next_row {
            gap.start + self.unknown_len(&gap)
        } else {
            gap.start
        }
    }

    /// How much of a long gap a pointer to its start may mean.
    fn unknown_len(&self, gap: &Range<usize>) -> usize {
        let in_bank = self.around.bank.map_or(usize::MAX, |bank| gap.start.next_multiple_of(bank));
        let bytes = &self.around.bytes[gap.start..gap.end.min(gap.start + LONGEST_CARRIED).min(in_bank)];
        let blank = bytes.chunks(BLANK_RUN).position(|chunk| padding(chunk) == BLANK_RUN);
        blank.map_or(bytes.len(), |nth| (nth + 1) * BLANK_RUN)
    }

    /// The positions that a field can lead to.
    pub fn reach_of(&self, site: usize, field: &Reference) -> Range<usize> {
        let has_upper_part = self.links.references[site]
            .iter()
            .any(|other| other.holds.is_upper_part() && other.place.at.abs_diff(field.place.at) <= 32);
        // Two bytes leave the bank to something that we do not know.
        let bank = match field.holds {
            Holds::AddressInBank | Holds::LowerHalf if !has_upper_part => {
                return self.same_upper_part(site, field);
            }
            Holds::Address if field.width() == 2 && field.unit == 0 => {
                self.around.bank.or(self.links.machine.bank)
            }
            _ => None,
        };
        let position = self.links.sites[site].position;
        let same_bank =
            bank.map_or(0..usize::MAX, |bank| position / bank * bank..(position / bank + 1) * bank);
        let reach = field.reach();
        reach.start.max(same_bank.start)..reach.end.min(same_bank.end)
    }

    /// The positions for which the bank or the upper half of an address stays as it is, however that is rounded.
    fn same_upper_part(&self, site: usize, field: &Reference) -> Range<usize> {
        const HALF_OF_LOWER: usize = 0x8000;

        let position = self.links.sites[site].position;
        let (len, base) =
            if field.unit == 0 { (HALF_OF_LOWER, field.base) } else { (field.unit as usize, 0) };
        let into = (position as i64 + base).rem_euclid(len as i64) as usize;
        position.saturating_sub(into)..position + len - into
    }

    fn reach(&self, site: usize, doubts: Doubts) -> Range<usize> {
        let reach = |field: &Reference| match (field.is_doubt, doubts) {
            (true, Doubts::Unlimiting) => None,
            (true, Doubts::Avoided) if field.holds.is_upper_part() => Some(self.same_upper_part(site, field)),
            _ => {
                (field.holds.is_pointer() || field.holds.is_upper_part()).then(|| self.reach_of(site, field))
            }
        };
        let reaches = self.links.references[site].iter().filter_map(reach);
        reaches.fold(0..usize::MAX, |all, one| all.start.max(one.start)..all.end.min(one.end))
    }

    /// A SNES has ROM in banks 0x00 to 0x3F and 0x80 to 0xBF only from 0x8000 on.
    fn is_upper_half(&self, site: usize) -> bool {
        let is_in_low_bank = |field: &Reference| {
            let is_linear =
                field.encoding.is_some_and(|encoding| encoding.bank().is_none() && encoding.width() > 2);
            field.holds == Holds::Address && is_linear && field.base & 0x40_0000 == 0
        };
        self.links.machine.console == Some(Console::Snes)
            && self.links.sites[site].position & 0x8000 != 0
            && self.links.references[site].iter().any(is_in_low_bank)
    }
}
