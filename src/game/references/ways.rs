//! The ways in which a game may hold a quantity of a stream. Only those that its machine can use are sought.

use super::arrays;
use super::columns::ALIGNMENTS;
use super::links::Links;
use super::needles::{Needle, Purpose};
use crate::format::header::HEADER_LEN;
use crate::game::model::{Certainty, Encoding, Holds, Reference, Site};
use std::collections::BTreeSet;

/// A lone number below this is a count or a flag all over a game. A sector's number counts beside a length.
const LEAST_LONE: i64 = 0x100;

/// Where a header has its two lengths and its two checksums, and where it ends.
const HEADER_FIELDS: [i64; 5] = [4, 8, 12, 14, HEADER_LEN as i64];

fn address(encoding: Encoding, base: i64) -> Reference {
    Reference::field(Holds::Address, encoding, base)
}

impl Links {
    /// The addresses that tables usually hold: of a stream, or of its header.
    fn table_ways(&self) -> Vec<Reference> {
        let whole = self
            .machine
            .addresses
            .iter()
            .flat_map(|&(encoding, bases)| bases.iter().map(move |&base| address(encoding, base)));
        let short = self.machine.numbers.iter().filter(|encoding| encoding.width() == 2);
        let mut ways: Vec<_> = whole.chain(short.map(|&encoding| address(encoding, 0))).collect();
        if self.header_bytes > 0 {
            let of_headers =
                ways.iter().map(|way| Reference { base: way.base - self.header_bytes as i64, ..*way });
            ways.extend(of_headers.collect::<Vec<_>>());
        }
        ways
    }

    /// The quantities that an array may have in each row, though no address stands beside them.
    pub(super) fn array_ways(&self) -> Vec<Reference> {
        let quantity = |holds, align, unit, base| Reference { align, unit, base, ..Reference::new(holds) };
        let mut quantities = vec![
            quantity(Holds::StreamLength, 0, 0, 0),
            quantity(Holds::StreamLength, 0, 0, -(HEADER_LEN as i64)),
            quantity(Holds::PayloadLength, 0, 0, 0),
            quantity(Holds::PayloadLength, 0, 2, 0),
        ];
        for step in ALIGNMENTS {
            quantities.extend([
                quantity(Holds::StreamLength, 0, step, 0),
                quantity(Holds::StreamLength, step, 0, 0),
            ]);
            // A loop that copies words or longs counts down to -1.
            quantities.extend((step <= 4).then(|| quantity(Holds::StreamLength, 0, step, -1)));
            if self.sites.iter().all(|site| site.position.is_multiple_of(step as usize)) {
                quantities.push(quantity(Holds::Address, 0, step, 0));
            }
        }
        let encodings = self.machine.numbers.iter().filter(|encoding| encoding.width() != 3);
        let in_each =
            |&encoding| quantities.iter().map(move |way| Reference { encoding: Some(encoding), ..*way });
        encodings.flat_map(in_each).collect()
    }

    /// The needles of tables and arrays.
    pub(super) fn table_needles(&self, owner: usize) -> Vec<Needle> {
        let mut needles = Vec::new();
        if self.sites.len() < 2 {
            return needles;
        }
        for way in self.table_ways() {
            let sites = self.sites.iter().enumerate();
            needles
                .extend(sites.filter_map(|(nth, site)| Needle::new(way, Purpose::Table, (owner, nth), site)));
        }
        let anchor = arrays::anchor(&self.sites);
        for way in self.array_ways().into_iter().filter(|way| arrays::is_telling(way, &self.sites)) {
            needles.extend(Needle::new(way, Purpose::Array, (owner, anchor), &self.sites[anchor]));
        }
        needles
    }

    /// The encodings in which chance seldom gives a certain number.
    fn wide_encodings(&self) -> impl Iterator<Item = Encoding> {
        self.machine.numbers.iter().copied().filter(|encoding| encoding.width() == 4)
    }

    /// Each way in which a table, code or the user has shown the game to hold an address.
    pub(super) fn shown_addresses(&self) -> Vec<Reference> {
        let is_plain = |known: &&Reference| {
            known.is(Holds::Address) && !known.is_operand && known.certainty != Certainty::Known
        };
        let is_of_table = |known: &&Reference| known.is(Holds::Address) && known.table.is_some();
        let shown = self.references.iter().flatten().filter(|known| is_plain(known) || is_of_table(known));
        let ways: BTreeSet<_> = shown
            .chain(&self.ways_of_code)
            .filter_map(|way| Some((way.encoding?, way.base, way.unit)))
            .collect();
        ways.into_iter().map(|(encoding, base, unit)| Reference { unit, ..address(encoding, base) }).collect()
    }

    /// Whether something leads to a stream, and the game has shown only other encodings than that of `way`.
    pub(super) fn has_shown_otherwise(&self, site: usize, way: &Reference) -> bool {
        let is_in_way = |known: &Reference| known.is(Holds::Address) && known.encoding == way.encoding;
        let is_telling = |site: &usize| !self.sites[*site].position.is_multiple_of(0x100);
        let mut shown = (0..self.sites.len()).filter(is_telling).flat_map(|site| &self.references[site]);
        self.has(site, Holds::Address)
            && shown.clone().any(|known| known.is(Holds::Address))
            && !shown.any(is_in_way)
    }

    /// The addresses that may stand alone: any that were shown, and the machine's own. A cartridge appears at several
    /// bases, and a game keeps to those that it has shown.
    fn lone_addresses(&self) -> Vec<Reference> {
        let mut ways = self.shown_addresses();
        let widest = self.machine.addresses[0].0.width();
        for &(encoding, bases) in self.machine.addresses.iter().filter(|(other, _)| other.width() == widest) {
            let mut bases = if self.is_cartridge() { bases.to_vec() } else { bases[..1].to_vec() };
            let is_shown = |base: &i64| ways.contains(&address(encoding, *base));
            if bases.iter().any(is_shown) {
                bases.retain(is_shown);
            }
            ways.extend(
                bases
                    .into_iter()
                    .flat_map(|base| [base, base - self.header_bytes as i64])
                    .map(|base| address(encoding, base)),
            );
        }
        ways.sort_unstable_by_key(|way| (way.encoding, way.base, way.unit));
        ways.dedup();
        ways
    }

    /// The numbers that are like a wide address that was shown, and count from elsewhere: they lead to a field of
    /// the stream's header or behind that, or they count from their own place.
    fn nearby_ways(&self) -> Vec<Reference> {
        let mut ways = Vec::new();
        for way in self.shown_addresses().into_iter().filter(|way| way.width() == 4 && way.unit == 0) {
            ways.extend(HEADER_FIELDS.map(|into| Reference { base: way.base + into, ..way }));
            ways.push(Reference { holds: Holds::Distance, base: 0, ..way });
        }
        ways
    }

    /// Data in the same bank needs no bank to point with.
    fn address_in_bank(&self) -> Option<Reference> {
        let in_bank = Reference::field(Holds::AddressInBank, Encoding::U16Le, self.machine.banking.window);
        Some(Reference { unit: self.machine.bank? as u32, ..in_bank })
    }

    /// Where something may start between a stream and the next: at once, at the next round address, or with a table.
    fn starts_behind(&self, site: usize, step: usize) -> BTreeSet<usize> {
        let gap = self.gap(site);
        if self.is_cartridge() || gap.len() <= 3 {
            return BTreeSet::new();
        }
        let mut starts = BTreeSet::from([gap.start, gap.start.next_multiple_of(step)]);
        if site + 1 == self.sites.len() {
            let inside = self.fields().filter(|field| field.place.node == self.node);
            starts.extend(inside.map(|field| field.place.at).filter(|at| gap.contains(at)).min());
        }
        starts.retain(|start| gap.contains(start));
        starts
    }

    /// Every number that would go stale if these streams moved or changed their lengths.
    pub(super) fn lone_needles(&self, owner: usize) -> Vec<Needle> {
        let mut needles = Vec::new();
        let mut add = |way: Reference, purpose, site, of: &Site| {
            let needle = Needle::new(way.doubted(), purpose, (owner, site), of);
            needles.extend(needle.filter(|needle| needle.value >= LEAST_LONE || way.holds == Holds::Sector));
        };
        let (addresses, nearby, in_bank) = match self.is_whole {
            true => Default::default(),
            false => (self.lone_addresses(), self.nearby_ways(), self.address_in_bank()),
        };
        let step = self.alignment();
        for (nth, site) in self.sites.iter().enumerate() {
            addresses.iter().chain(&in_bank).for_each(|&way| add(way, Purpose::Lone, nth, site));
            nearby.iter().for_each(|&way| add(way, Purpose::Nearby, nth, site));
            for start in self.starts_behind(nth, step) {
                addresses
                    .iter()
                    .filter(|way| way.unit == 0)
                    .for_each(|&way| add(way, Purpose::LoneBehind, nth, &Site::point(start)));
            }
            for encoding in self.wide_encodings() {
                add(Reference::field(Holds::StreamLength, encoding, 0), Purpose::Lone, nth, site);
            }
        }
        for encoding in self.wide_encodings() {
            if !self.is_cartridge() && self.len != self.sites[0].stream_len {
                add(
                    Reference::field(Holds::FileLength, encoding, 0),
                    Purpose::Lone,
                    0,
                    &Site::point(self.len),
                );
            }
            if let Some(sector) = self.sector {
                add(Reference::field(Holds::Sector, encoding, 0), Purpose::Lone, 0, &Site::point(sector));
            }
        }
        needles
    }
}
