//! Says of each stream what may happen to it under every reading of its references. This makes the blocks of a layout.

use super::layout::Block;
use super::slot::Surroundings;
use crate::game::model::{Certainty, Console, Holds, Reference};
use crate::game::references::Links;
use crate::game::stored::decisions::Moves;
use crate::game::stream::landmarks::padding;
use crate::media::Growth;
use std::collections::BTreeMap;
use std::ops::Range;

/// A gap this short between streams is alignment, whatever it holds.
const JUNK: usize = 3;

/// A longer header in front of a stream is plain data.
const LONGEST_HEADER: usize = 16;

/// Gaps that are all alike are trailers, up to this length.
const LONGEST_TRAILER: usize = 4096;

/// What a pointer behind a stream leads to is taken to end within this many bytes, or at so many blank ones.
const LONGEST_CARRIED: usize = 64 << 10;
const BLANK_RUN: usize = 1024;

/// Every cartridge is a multiple of this.
const ROM_UNIT: usize = 32 << 10;

/// Bytes behind an archive's last stream that nothing points at are a mark or a footer, up to this length.
const LONGEST_FOOTER: usize = 2048;

/// An archive may have a signature and a count in front, and a palette or the like between its table and its streams.
const PREAMBLE: usize = 64;
const LONGEST_LEAD: usize = 256;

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

/// What lies between a stream and the next.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gap {
    /// It only aligns the next stream.
    Alignment,
    /// The game may find it by the stream's end, so it stays right behind that.
    Trailer,
    /// A table leads to it, or it is blank.
    Member,
    /// It lies behind an archive's last stream, and stays last.
    Tail,
    Unknown,
}

/// What the references say of one stream.
#[derive(Clone)]
pub(super) struct Traits {
    pub gap: Gap,
    /// The game may take its length, or that of what lies before it, from the rows of a table.
    pub is_in_order: bool,
    /// That table has the stream before it too.
    continues_order: bool,
    /// Something hangs on where it ends, so it must fill its slot.
    pub is_exact: bool,
}

/// The streams of a node as its references show them.
pub(super) struct Shape<'a> {
    around: &'a Surroundings<'a>,
    links: &'a Links,
    pub traits: Vec<Traits>,
    pub step: usize,
    /// It is a file of assets. It grows as it must, and what lies behind its last stream stays last.
    pub is_archive: bool,
    /// The length of the gaps, if they are all alike.
    trailer_len: usize,
    /// What the user says of the streams that grew.
    moves: Option<Moves>,
}

/// What a stream needs and may have.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub needs: usize,
    pub least: usize,
    pub room: usize,
}

impl<'a> Shape<'a> {
    pub fn of(around: &'a Surroundings<'a>, moves: Option<Moves>) -> Self {
        let links = around.links;
        let sure = links.references.iter().flatten().filter(|field| !field.is_doubt);
        let step =
            sure.map(Reference::grain).fold(links.alignment().max(links.machine.alignment), usize::max);
        let mut shape =
            Self { around, links, traits: Vec::new(), step, is_archive: false, trailer_len: 0, moves };
        let is_fixed = links.is_cartridge() || matches!(around.growth, Growth::Appending(_));
        shape.is_archive = !is_fixed && (moves == Some(Moves::InOrder) || shape.looks_like_archive());
        shape.trailer_len = shape.trailer_len();
        let plain = Traits { gap: Gap::Unknown, is_in_order: false, continues_order: false, is_exact: false };
        shape.traits = vec![plain; links.sites.len()];
        if moves != Some(Moves::Alone) {
            shape.mark_ordered_tables();
        }
        let mut pointed_at: Vec<_> = links.pointers.iter().map(|pointer| pointer.to).collect();
        pointed_at.sort_unstable();
        for site in 0..links.sites.len() {
            let gap = shape.gap(site, &pointed_at);
            let has_end = links.references[site].iter().any(|field| field.holds.is_end());
            // What looks like alignment behind a chain may be its end mark.
            let may_lead_to_a_mark = links.has(site, Holds::Chain) && !links.gap(site).is_empty();
            let leads_a_chain = shape.chain_link(site + 1).is_some() || may_lead_to_a_mark;
            shape.traits[site].gap = gap;
            shape.traits[site].is_exact = has_end || leads_a_chain || gap == Gap::Trailer;
        }
        shape
    }

    fn last(&self) -> usize {
        self.links.sites.len() - 1
    }

    /// A file that is little but its streams and their table. Anything else may have code in it.
    fn looks_like_archive(&self) -> bool {
        let links = self.links;
        let is_elsewhere = |field: &Reference| {
            field.holds == Holds::Address && field.table.is_some() && field.place.node != links.node
        };
        if links.is_sealed
            || links.references.iter().flatten().any(|field| field.is(Holds::Chain) || is_elsewhere(field))
        {
            return true;
        }
        // A program neither starts nor ends with a table of its streams.
        let first = links.start(0);
        let tail = links.gap(self.last());
        let has_short_tail = tail.len() < LONGEST_FOOTER;
        let rows = || links.fields().filter(|field| field.table.is_some()).map(|field| field.place.at);
        let starts_with_table = rows().any(|at| at <= PREAMBLE)
            && rows().any(|at| at < first && first - at <= LONGEST_LEAD.max(links.alignment()));
        let ends_with_table = has_short_tail && rows().any(|at| tail.contains(&at));
        let ends_with_streams = tail.len() <= JUNK || has_short_tail && self.around.is_blank(&tail);
        let is_all_assets = first <= PREAMBLE || starts_with_table || ends_with_table || ends_with_streams;
        is_all_assets && !links.len.is_multiple_of(ROM_UNIT)
    }

    fn trailer_len(&self) -> usize {
        let gaps: Vec<_> = (0..self.last()).map(|site| self.links.gap(site)).collect();
        let shortest = gaps.iter().map(Range::len).min().unwrap_or(0);
        let longest = gaps.iter().map(Range::len).max().unwrap_or(0);
        let are_alike = gaps.len() > 1 && shortest > JUNK && longest - shortest < self.step.max(JUNK + 1);
        let are_blank = || gaps.iter().all(|gap| self.around.is_blank(gap));
        if are_alike && longest <= LONGEST_TRAILER && !are_blank() { longest } else { 0 }
    }

    /// Marks the streams of each table from whose next row the game may take a length.
    fn mark_ordered_tables(&mut self) {
        let links = self.links;
        let mut tables: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (site, references) in links.references.iter().enumerate() {
            for field in references.iter().filter(|field| field.holds == Holds::Address) {
                tables.entry((field.place.node, field.table)).or_default().push((site, field.place.at));
            }
        }
        for ((node, table), rows) in tables.into_iter().filter(|((_, table), _)| table.is_some()) {
            let is_its = |field: &Reference| field.place.node == node && field.table == table;
            let rising = rows.windows(2).filter(|pair| pair[0].1 < pair[1].1).count();
            // A length beside one table tells nothing of how the game reads another.
            let is_length = |field: &Reference| {
                field.place.node == node && (field.is(Holds::StreamLength) || field.is(Holds::End))
            };
            let has_lengths = rows.iter().all(|&(site, _)| links.references[site].iter().any(is_length));
            let has_other_rows = links.pointers.iter().any(|pointer| is_its(&pointer.field))
                || links.fields().any(|field| field.holds == Holds::EndMarker && is_its(field));
            if 4 * rising >= 3 * (rows.len() - 1) && !has_lengths && (self.is_archive || has_other_rows) {
                let sites = rows[0].0..=rows[rows.len() - 1].0;
                for site in sites.clone() {
                    self.traits[site].is_in_order = true;
                    self.traits[site].continues_order |= site > *sites.start();
                }
            }
        }
    }

    fn chain_link(&self, site: usize) -> Option<&Reference> {
        self.links.references.get(site)?.iter().find(|field| field.holds == Holds::Chain)
    }

    fn gap(&self, site: usize, pointed_at: &[usize]) -> Gap {
        let range = self.links.gap(site);
        let has_field = self.around.has_field(&range);
        let is_blank = || self.around.is_blank(&range);
        let ends_round = site < self.last() || range.end.is_multiple_of(self.step);
        if !has_field && (range.len() <= JUNK || range.len() < self.step && ends_round && is_blank()) {
            return Gap::Alignment;
        }
        let references = &self.links.references[site];
        let may_be_pointer =
            |field: &Reference| field.holds.is_end() && field.certainty != Certainty::Confirmed;
        let is_last = site == self.last();
        let ends_a_chain = is_last && self.links.has(site, Holds::Chain);
        let is_trailer = self.trailer_len > 0 || ends_a_chain || references.iter().any(may_be_pointer);
        let is_pointed_at = pointed_at
            .get(pointed_at.partition_point(|&to| to < range.start))
            .is_some_and(|to| range.contains(to));
        let is_allowed = self.moves == Some(Moves::InOrder);
        // A table behind the streams can shift only if what leads to it can follow.
        let is_found =
            || is_pointed_at || self.links.references[0].iter().any(|field| field.holds == Holds::FileLength);
        let stays_last = || match has_field {
            true => is_found(),
            false => is_trailer || is_pointed_at || range.len() <= LONGEST_FOOTER || is_blank(),
        };
        if is_last && self.is_archive && (is_allowed || stays_last()) {
            Gap::Tail
        } else if is_trailer && !(has_field && self.is_archive) {
            Gap::Trailer
        } else if is_allowed || !has_field && (is_pointed_at || self.is_archive && is_blank()) {
            Gap::Member
        } else {
            Gap::Unknown
        }
    }

    /// Whether a stream may grow into the bytes behind it, if the user grants them.
    pub fn can_grow_in_place(&self, site: usize) -> bool {
        let leads_on = self.traits.get(site + 1).is_some_and(|next| next.continues_order) && !self.is_archive;
        self.traits[site].gap != Gap::Trailer && self.chain_link(site + 1).is_none() && !leads_on
    }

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
        let is_led_to = references.iter().any(|field| leads_to_it(field.holds));
        let can_move = is_led_to && !is_in_doubt(leads_to_it);

        // The user's word on free bytes outweighs a guess that they are a trailer.
        let is_granted = granted.iter().any(|free| free.contains(&gap.start))
            && self.around.is_blank(&(gap.start..gap.start + 1));
        let has_trailer = traits.gap == Gap::Trailer && !is_granted;
        let fits_in_place =
            size.needs <= size.room && (self.can_grow_in_place(site) || is_granted && !traits.is_exact);
        let slack =
            if traits.gap == Gap::Alignment && site < self.last() && !traits.is_exact && self.step > 16 {
                gap.len()
            } else {
                0
            };
        let slot = (stream.stream_len + slack).max(if fits_in_place { size.needs } else { 0 });
        let slot_end = stream.position + slot;

        let is_doubted = || {
            links
                .pointers
                .iter()
                .any(|pointer| pointer.field.is_doubt && (gap.start..=gap.end).contains(&pointer.to))
        };
        let gap_shifts = match traits.gap {
            Gap::Alignment => true,
            Gap::Unknown => false,
            _ => self.is_archive && !(doubts == Doubts::Avoided && is_doubted()),
        };
        let start = links.start(site);
        let has_plain_header = !self.is_archive && stream.position - start > LONGEST_HEADER;
        let own_start = if has_plain_header { stream.position } else { start };
        let lacks_length =
            !references.iter().any(|field| field.is(Holds::StreamLength) || field.is(Holds::End));
        let stays_in_archive =
            self.is_archive && self.moves != Some(Moves::Alone) && (traits.is_in_order || lacks_length);
        Block {
            position: stream.position,
            slot,
            needs: size.needs,
            least: if is_in_doubt(|holds| holds == Holds::StreamLength || holds.is_end()) {
                size.needs.max(slot)
            } else {
                size.least
            },
            own: own_start..slot_end.max(if gap_shifts { gap.end } else { 0 }),
            carried: start.saturating_sub(self.trailer_len)
                ..slot_end.max(self.carried_end(site, has_trailer)),
            can_move,
            can_leave: can_move && !stays_in_archive,
            is_tied: traits.continues_order || self.chain_link(site).is_some_and(|link| !link.is_doubt),
            is_anchored: !gap_shifts && has_trailer,
            reach: self.reach(site, doubts),
            is_upper_half: self.is_upper_half(site),
        }
    }

    /// Where the bytes end that go along when a stream moves alone.
    fn carried_end(&self, site: usize, has_trailer: bool) -> usize {
        let gap = self.links.gap(site);
        let traits = &self.traits[site];
        if self.traits.get(site + 1).is_some_and(|next| next.continues_order) {
            gap.end
        } else if has_trailer && self.trailer_len > 0 {
            gap.end.min(gap.start + self.trailer_len + self.step.max(JUNK))
        } else if has_trailer || traits.is_in_order && traits.gap == Gap::Member {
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
        let is_its_bank =
            |other: &Reference| other.holds == Holds::Bank && other.place.at.abs_diff(field.place.at) <= 32;
        // Two bytes leave the bank to something that we do not know.
        let bank = match field.holds {
            Holds::AddressInBank if !self.links.references[site].iter().any(is_its_bank) => {
                Some(field.unit.max(1) as usize)
            }
            Holds::Address if field.width() == 2 && field.unit == 0 => {
                self.around.bank.or(self.links.machine.bank)
            }
            _ => None,
        };
        let position = self.links.sites[site].position;
        let own_bank =
            bank.map_or(0..usize::MAX, |bank| position / bank * bank..(position / bank + 1) * bank);
        let reach = field.reach();
        reach.start.max(own_bank.start)..reach.end.min(own_bank.end)
    }

    fn reach(&self, site: usize, doubts: Doubts) -> Range<usize> {
        let limits = |field: &&Reference| {
            (field.holds.is_pointer() || field.holds == Holds::Bank)
                && !(field.is_doubt && doubts == Doubts::Unlimiting)
        };
        let reaches =
            self.links.references[site].iter().filter(limits).map(|field| self.reach_of(site, field));
        reaches.fold(0..usize::MAX, |all, own| all.start.max(own.start)..all.end.min(own.end))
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
