//! Cuts a leaf into blocks: each stream, with the bytes beside it that must stay beside it under any reading.

use crate::game::model::{Certainty, Console, Holds, Reference, Site};
use crate::game::references::Links;
use crate::game::stream::landmarks::padding;
use crate::media::rom::Rom;
use std::collections::HashMap;
use std::ops::Range;

/// A gap this short between streams is alignment, whatever it holds.
const JUNK: usize = 3;

/// A longer stretch behind a stream may be code, so outside an archive it is copied and never shifted.
const LONGEST_SHIFTED: usize = 4096;

/// What a pointer behind the last stream leads to is taken to end within this many bytes, or at so many blank ones.
const LONGEST_CARRIED: usize = 64 << 10;
const BLANK_RUN: usize = 1024;

/// Every cartridge is a multiple of this.
const ROM_UNIT: usize = 32 << 10;

/// Bytes behind an archive's last stream that nothing points at are a mark or a footer, up to this length.
const LONGEST_FOOTER: usize = 2048;

#[derive(Clone)]
pub(super) struct Block {
    pub site: Site,
    /// The bytes that shift with it.
    pub own: Range<usize>,
    /// The bytes that are copied with it if it leaves.
    pub carried: Range<usize>,
    /// The bytes that its stream has in place.
    pub slot: usize,
    /// All that is known to lead to it can follow it.
    pub can_move: bool,
    /// Its stream may be packed smaller.
    pub can_shrink: bool,
    /// It must stay right behind the block before it.
    pub follows: bool,
    /// What lies behind it must stay there, and cannot shift.
    pub is_anchored: bool,
    /// Its stream must fill its slot.
    pub is_exact: bool,
    /// The positions that its addresses can express, and whether they reach only the upper half of a bank.
    pub reach: Range<usize>,
    pub is_upper_half: bool,
}

/// A leaf as the planner sees it.
pub(super) struct Shape {
    pub blocks: Vec<Block>,
    /// Every shift is a multiple of this, which keeps any alignment and any rounding true.
    pub step: usize,
    pub bank: Option<usize>,
    /// It is a file of assets. It grows as it must, and what lies behind its last stream stays last.
    pub is_archive: bool,
    /// Streams may go behind its end.
    pub takes_strays: bool,
}

/// What is known of a leaf beside its links.
pub(super) struct Facts<'a> {
    pub bytes: &'a [u8],
    pub links: &'a Links,
    /// Its own bytes that hold references, in order.
    pub fields: &'a [Range<usize>],
    /// Whether the leaf has this byte of a node.
    pub has: &'a dyn Fn(&Reference) -> bool,
    pub bank: Option<usize>,
}

impl Facts<'_> {
    pub fn has_field(&self, range: &Range<usize>) -> bool {
        self.fields
            .get(self.fields.partition_point(|field| field.end <= range.start))
            .is_some_and(|field| field.start < range.end)
    }

    fn gap(&self, index: usize) -> Range<usize> {
        self.links.sites[index].end()..self.links.start(index + 1)
    }

    fn is_blank(&self, range: &Range<usize>) -> bool {
        padding(&self.bytes[range.clone()]) == range.len()
    }

    /// A file that is little but its streams and their table. Anything else may have code in it.
    fn is_archive(&self) -> bool {
        /// A signature and a count.
        const PREAMBLE: usize = 64;

        let (links, tail) = (self.links, self.gap(self.links.sites.len() - 1));
        let is_indexed_elsewhere = links
            .references
            .iter()
            .flatten()
            .any(|it| it.is(Holds::Chain) || it.is(Holds::Address) && !(self.has)(it));
        let first = links.start(0);
        let head = &self.fields[..self.fields.partition_point(|field| field.start < first)];
        let starts_with_table = head
            .first()
            .zip(head.last())
            .is_some_and(|(a, b)| a.start <= PREAMBLE && first - b.start <= PREAMBLE.max(links.alignment()));
        let ends_with_streams = tail.len() < LONGEST_FOOTER && (tail.len() <= JUNK || self.is_blank(&tail));
        let is_no_cartridge = !links.len.is_multiple_of(ROM_UNIT)
            && (first <= PREAMBLE || starts_with_table || ends_with_streams);
        !links.is_rom && (links.is_known || is_indexed_elsewhere || is_no_cartridge)
    }

    /// The length of the gaps between the streams, if they are all alike. They are then headers or trailers.
    fn margin(&self, step: usize) -> usize {
        let gaps = || (0..self.links.sites.len() - 1).map(|index| self.gap(index));
        let (least, most) =
            gaps().fold((usize::MAX, 0), |(least, most), gap| (least.min(gap.len()), most.max(gap.len())));
        let is_regular = self.links.sites.len() > 2
            && least > JUNK
            && most - least < step.max(JUNK + 1)
            && most <= LONGEST_SHIFTED;
        if is_regular && !gaps().all(|gap| self.is_blank(&gap)) { most } else { 0 }
    }

    /// For each stream, whether the game may find it, or the length of what is before it, by its place in the row.
    fn followers(&self, is_archive: bool, is_aligning: &[bool], is_pointed_at: &[bool]) -> Vec<bool> {
        let links = self.links;
        let key = |it: &Reference| (it.place.node, it.encoding, it.base, it.table);
        let addresses = |site: usize| links.references[site].iter().filter(|it| it.is(Holds::Address));
        // For each table: its first stream, its last row, and how many more of its rows rise than fall.
        let mut tables: HashMap<_, (usize, usize, isize)> = HashMap::new();
        for (site, address) in
            (0..links.sites.len()).flat_map(|site| addresses(site).map(move |it| (site, it)))
        {
            let (_, last, rising) = tables.entry(key(address)).or_insert((site, address.place.at, 0));
            *rising += if address.place.at >= std::mem::replace(last, address.place.at) { 1 } else { -3 };
        }
        let rises = |it: &Reference| tables.get(&key(it)).filter(|table| table.2 > 0).map(|table| table.0);
        let mut follows: Vec<_> =
            (0..links.sites.len()).map(|site| site > 0 && links.has(site, Holds::Chain)).collect();
        for site in 0..links.sites.len() {
            // A length beside one table tells nothing of how the game reads another.
            let is_length = |it: &&Reference| it.is(Holds::StreamLength) || it.is(Holds::End);
            let lacks_length = |it: &&Reference| {
                !links.references[site]
                    .iter()
                    .filter(is_length)
                    .any(|length| length.place.node == it.place.node)
            };
            let is_last = |it: &&Reference| {
                site + 1 == links.sites.len() || !addresses(site + 1).any(|next| key(next) == key(it))
            };
            let markers = links.references[site].iter().filter(|it| it.is(Holds::EndMarker));
            let closing = markers.chain(addresses(site).filter(|it| is_pointed_at[site] && is_last(it)));
            closing
                .filter(lacks_length)
                .filter_map(rises)
                .for_each(|first| follows[first.min(site) + 1..=site].fill(true));
            let goes_on = addresses(site).filter(lacks_length).any(|it| rises(it).is_some() && !is_last(&it));
            if goes_on && (is_pointed_at[site] || is_archive && is_aligning[site]) {
                follows[site + 1] = true;
            }
        }
        follows
    }

    /// `rooms` and `lens` are each stream's room and new length, and `granted` the bytes that streams may use.
    /// If `heeds_doubts`, nothing changes that a lone number may depend on.
    pub fn shape(
        &self,
        rooms: &[usize],
        lens: &[usize],
        granted: &[Range<usize>],
        heeds_doubts: bool,
    ) -> Shape {
        let (links, last) = (self.links, self.links.sites.len() - 1);
        let step = links
            .references
            .iter()
            .flatten()
            .filter(|it| !it.is_doubt)
            .map(Reference::grain)
            .fold(links.alignment(), usize::max);
        let (is_archive, margin) = (self.is_archive(), self.margin(step));
        let (mut is_pointed_at, mut is_doubted) = (vec![false; last + 1], vec![false; last + 1]);
        for (position, pointer) in &links.pointers {
            let before = links.sites.partition_point(|site| site.position <= *position).saturating_sub(1);
            *(if pointer.is_doubt { &mut is_doubted[before] } else { &mut is_pointed_at[before] }) |=
                !pointer.is_doubt || heeds_doubts;
        }
        let is_aligning = |index: usize| {
            let gap = self.gap(index);
            (gap.len() <= JUNK || gap.len() < step && self.is_blank(&gap)) && !self.has_field(&gap)
        };
        let is_aligning: Vec<_> = (0..=last).map(is_aligning).collect();
        let follows = self.followers(is_archive, &is_aligning, &is_pointed_at);
        let is_snes = Rom::recognise(self.bytes).is_some_and(|rom| rom.console == Console::Snes);

        // A table behind the streams can shift only if what leads to it can follow.
        let is_table_found = links.references[0].iter().any(|it| it.holds == Holds::FileLength)
            || links
                .pointers
                .iter()
                .any(|(_, it)| it.certainty == Certainty::Confirmed && it.table.is_none());
        let mut takes_strays = true;
        let block = |(index, &site): (usize, &Site)| {
            let (gap, references, is_followed) =
                (self.gap(index), &links.references[index], index < last && follows[index + 1]);
            let has_doubt = |holds| references.iter().any(|it| it.is_doubt && it.holds == holds);
            let may_be_pointer = references
                .iter()
                .any(|it| it.is_end() && (it.certainty != Certainty::Confirmed || is_archive));
            let is_held = is_pointed_at[index]
                || is_followed
                || (may_be_pointer || index == last && links.has(index, Holds::Chain))
                    && (index == last || !is_aligning[index]);
            let is_tail = is_archive
                && index == last
                && match self.has_field(&gap) {
                    true => is_table_found,
                    false => is_held || gap.len() <= LONGEST_FOOTER || self.is_blank(&gap),
                };
            let is_short =
                index < last && (is_archive || gap.len() <= LONGEST_SHIFTED) && !self.has_field(&gap);
            let grant = granted
                .get(granted.partition_point(|it| it.end <= gap.start))
                .map(|it| it.start.max(gap.start));
            let grant = grant.filter(|&at| {
                is_held
                    && !is_followed
                    && at < gap.end
                    && at - gap.start <= LONGEST_SHIFTED
                    && !self.has_field(&(gap.start..at))
            });
            let shifted = match () {
                _ if is_aligning[index] => Some(gap.end),
                _ if is_doubted[index] => None,
                _ if is_tail || is_short && (is_held || margin > 0) => Some(gap.end),
                _ => grant,
            };
            if index == last && is_archive {
                takes_strays = is_tail && !is_held && (gap.len() <= JUNK || self.is_blank(&gap));
            }
            let carried = match is_held {
                true if is_followed || is_tail || is_short => gap.end,
                true => gap.start + self.unknown_len(&gap),
                false => gap.end.min(gap.start + margin),
            };
            let has_end =
                references.iter().any(|it| it.is_end()) || index < last && links.has(index + 1, Holds::Chain);
            let fits = lens[index] <= rooms[index] && !is_held && margin == 0;
            let slack =
                if is_aligning[index] && index < last && !has_end && step > 16 { gap.len() } else { 0 };
            let slot = (site.stream_len + slack).max(if fits { lens[index] } else { 0 });
            let addresses = || references.iter().filter(|it| it.is(Holds::Address));
            let start = links.start(index);
            Block {
                site,
                own: start..shifted.unwrap_or(0).max(site.position + slot),
                carried: start.saturating_sub(margin)..carried.max(site.position + slot),
                slot,
                can_move: if has_doubt(Holds::Address) {
                    !heeds_doubts
                } else {
                    addresses().next().is_some() || links.has(index, Holds::Chain)
                },
                can_shrink: !heeds_doubts || !has_doubt(Holds::StreamLength),
                follows: follows[index],
                is_anchored: is_held && shifted.is_none(),
                is_exact: has_end || margin > 0 || is_held && slack == 0,
                reach: addresses()
                    .map(|it| self.reach(it, &site))
                    .fold(0..usize::MAX, |a, b| a.start.max(b.start)..a.end.min(b.end)),
                // Banks 0x00 to 0x3F and 0x80 to 0xBF have ROM only from 0x8000 on.
                is_upper_half: is_snes
                    && addresses().any(|it| {
                        it.encoding.is_some_and(|it| it.bank().is_none() && it.width() > 2)
                            && it.base & 0x40_0000 == 0
                            && site.position & 0x8000 != 0
                    }),
            }
        };
        let blocks = links.sites.iter().enumerate().map(block).collect();
        Shape { blocks, step, bank: self.bank, is_archive, takes_strays }
    }

    fn reach(&self, address: &Reference, site: &Site) -> Range<usize> {
        // Two bytes leave the bank to something that we do not know.
        let bank = self
            .bank
            .or_else(|| Rom::recognise(self.bytes)?.bank())
            .filter(|_| address.width() == 2 || self.links.keeps_banks);
        bank.map_or(address.reach(), |bank| site.position / bank * bank..(site.position / bank + 1) * bank)
    }

    /// How much of a long gap a pointer to its start may mean.
    fn unknown_len(&self, gap: &Range<usize>) -> usize {
        let bytes = &self.bytes[gap.start..gap.end.min(gap.start + LONGEST_CARRIED)];
        let blank = bytes.chunks(BLANK_RUN).position(|chunk| padding(chunk) == BLANK_RUN);
        blank.map_or(bytes.len(), |nth| (nth + 1) * BLANK_RUN)
    }
}
