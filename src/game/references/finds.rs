//! Turns what was sighted in one node into the tables and arrays of another, or of itself.

use super::any_base::{Distances, SeedSearch};
use super::arrays::{self, RowOrder};
use super::columns::Row;
use super::haystack::Haystack;
use super::links::{Described, Links, Pointer, stem_of};
use super::needles::{Needle, Purpose};
use super::rows::Table;
use super::tables::TableSearch;
use crate::game::model::{Certainty, Encoding, Holds, NodeId, Place, Reference, Tree};
use std::collections::{BTreeMap, HashSet};

/// The rows that a search for an unusual base may read, if it is the only one of its job.
pub(super) const EFFORT: usize = 2 << 20;

/// A table or an array.
pub(super) struct Find {
    /// Each with the stream that it belongs to.
    pub fields: Vec<(usize, Reference)>,
    pub pointers: Vec<Pointer>,
    /// Where it starts and what it is like, unless it is in doubt.
    form: Option<(usize, String)>,
    is_weak: bool,
}

/// A node that is being searched.
pub(super) struct Searched<'a> {
    pub tree: &'a Tree,
    pub node: NodeId,
    pub haystack: &'a Haystack<'a>,
}

impl Searched<'_> {
    /// The tables and arrays that lead to the streams of `links`, the likeliest first. `sighted` has each of
    /// their needles that stands here, and its place.
    pub fn finds(
        &self,
        links: &Links,
        distances: &Distances,
        sighted: &[(&Needle, usize)],
        effort: usize,
    ) -> Vec<Find> {
        let tables = self.tables(links, distances, sighted, effort);
        let mut orders = Vec::new();
        for table in &tables {
            orders.extend([RowOrder::of_table(table), RowOrder::of_table(table).without_repeats()]);
        }
        orders.push(RowOrder::of_streams(links.sites.len()));
        orders.dedup();
        let mut arrays = Vec::new();
        for (needle, at) in sighted.iter().filter(|(needle, _)| needle.purpose == Purpose::Array) {
            let anchor = (needle.site, needle.way.at(*at));
            arrays.extend(
                orders.iter().flat_map(|order| arrays::through(self.haystack, &links.sites, order, anchor)),
            );
        }
        // A field's low bytes alone would pass for a narrower one, and the finest step needs no coincidence.
        arrays.sort_by_key(|fields| {
            (std::cmp::Reverse(fields[0].1.width()), fields[0].1.holds, fields[0].1.grain())
        });
        let in_arrays: HashSet<_> = arrays.iter().flatten().flat_map(|(_, field)| field.range()).collect();
        let tables = tables.iter().map(|table| self.of_table(links, table, &in_arrays));
        tables.chain(arrays.into_iter().map(|fields| self.of_array(links, fields))).collect()
    }

    fn tables(
        &self,
        links: &Links,
        distances: &Distances,
        sighted: &[(&Needle, usize)],
        effort: usize,
    ) -> Vec<Table> {
        let is_inside = self.node == links.node;
        let mut search = TableSearch::new(self.haystack, links);
        if links.is_bullfrog && !is_inside && stem_of(self.tree, self.node) == links.stem {
            search.try_bullfrog();
        }
        let mut by_way: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &(needle, at) in sighted.iter().filter(|(needle, _)| needle.purpose == Purpose::Table) {
            by_way
                .entry((needle.way.encoding, needle.way.base))
                .or_default()
                .push(Row { at, site: needle.site });
        }
        for ((encoding, base), rows) in by_way {
            // Banks mean something only in a ROM.
            if let Some(encoding) =
                encoding.filter(|encoding| encoding.bank().is_none() || is_inside || links.is_cartridge())
            {
                search.try_sightings(encoding, base, &rows);
            }
        }
        if links.sites.len() > 2 && effort > 0 {
            let seeds = SeedSearch { haystack: self.haystack, sites: &links.sites, distances, effort };
            for &encoding in links.machine.numbers {
                seeds.run(encoding, &mut |at, shape| search.grow(at, shape, 0.0));
            }
        }
        search.finish(is_inside)
    }

    /// Where a row has several addresses side by side, their lengths lie behind them all. Each address was taken
    /// for a row, and so was any length that equals one.
    fn lengths_of_grouped_rows(&self, links: &Links, table: &Table) -> Vec<(usize, Reference)> {
        const MOST_ADDRESSES: usize = 4;
        const FEWEST_ROWS: usize = 4;

        let length = Reference {
            holds: Holds::StreamLength,
            base: 0,
            table: Some(table.rows[0].at),
            ..table.address()
        };
        let at_distance = |fields: usize| {
            let all = table.rows.iter().map(|row| (row.site, length.at(row.at + fields * length.width())));
            let is_right = |(site, field): &(usize, Reference)| {
                self.haystack.read(table.shape.encoding, field.place.at)
                    == Some(links.sites[*site].stream_len as i64)
            };
            Vec::from_iter(all.filter(is_right))
        };
        let has_most =
            |lengths: &Vec<_>| lengths.len() >= FEWEST_ROWS && 4 * lengths.len() >= 3 * table.streams;
        (2..=MOST_ADDRESSES).map(at_distance).find(has_most).unwrap_or_default()
    }

    fn of_table(&self, links: &Links, table: &Table, in_arrays: &HashSet<usize>) -> Find {
        // In a file that starts with a stream, the first length is also the second address.
        let is_in_array = |field: &Reference| field.range().any(|at| in_arrays.contains(&at));
        let mut seen = HashSet::new();
        let mut fields = table.fields();
        let lengths =
            if table.columns.is_empty() { self.lengths_of_grouped_rows(links, table) } else { Vec::new() };
        fields.retain(|(_, field)| lengths.iter().all(|(_, length)| length.place != field.place));
        fields.extend(lengths);
        fields.retain(|(site, field)| seen.insert((*site, field.holds)) || !is_in_array(field));
        let mut pointers = table.pointers.clone();
        pointers.retain(|pointer| !is_in_array(&pointer.field));

        let is_weak = table.certainty == Certainty::Guessed && table.is_weak(&links.sites);
        let lacks_streams = is_weak && table.streams < links.sites.len();
        let is_doubt = table.is_doubt || lacks_streams;
        for field in fields
            .iter_mut()
            .map(|(_, field)| field)
            .chain(pointers.iter_mut().map(|pointer| &mut pointer.field))
        {
            field.place.node = self.node;
            field.is_doubt |= is_doubt;
        }
        let form = (!is_doubt).then(|| (table.rows[0].at, table.in_words()));
        Find { fields, pointers, form, is_weak }
    }

    fn of_array(&self, links: &Links, mut fields: Vec<(usize, Reference)>) -> Find {
        let (_, first) = fields[0];
        if first.is(Holds::Address) {
            fields.extend(arrays::columns_beside(self.haystack, links, &fields));
        }
        fields.iter_mut().for_each(|(_, field)| field.place.node = self.node);
        let form = format!(
            "{}, in units of {} bytes",
            first.encoding.map(Encoding::name).unwrap_or_default(),
            first.unit
        );
        Find {
            fields,
            pointers: Vec::new(),
            form: first.is(Holds::Address).then_some((first.place.at, form)),
            is_weak: false,
        }
    }
}

impl Links {
    /// Takes a table, unless one that was likelier has some of its bytes.
    pub(super) fn take(&mut self, find: Find) {
        let is_known = |(site, field): &(usize, Reference)| {
            self.is_claimed(field) || self.references[*site].iter().any(|known| known.place == field.place)
        };
        if find.fields.iter().any(is_known) {
            return;
        }
        let addresses: Vec<_> = find.fields.iter().filter(|(_, field)| field.is(Holds::Address)).collect();
        self.header_bytes = self.header_bytes.max(self.header_implied_by(&addresses));
        let streams = addresses.iter().map(|(site, _)| site).collect::<HashSet<_>>().len();
        let node = find.fields[0].1.place.node;
        self.indexes.extend(find.form.map(|(at, form)| Described {
            what: "a table",
            start: Some(Place { node, at }),
            form,
            streams,
        }));
        if find.is_weak {
            self.weak_tables.insert(find.fields[0].1.place);
        }
        let sure = find.pointers.iter().filter(|pointer| !pointer.field.is_doubt);
        self.claimed.extend(sure.flat_map(|pointer| pointer.field.places()));
        self.pointers.extend(find.pointers);
        find.fields.into_iter().for_each(|(site, field)| self.add(site, field));
    }

    /// Addresses that fall short of their streams lead to a header.
    fn header_implied_by(&self, addresses: &[&(usize, Reference)]) -> usize {
        let Some(&&(site, Reference { encoding: Some(encoding), base, .. })) = addresses.first() else {
            return 0;
        };
        let of_usual = self.machine.usual_bases(encoding).iter().map(|usual| usual - base);
        let others = self.references[site].iter().filter(|other| other.is(Holds::Address));
        let of_others = others.map(|other| (other.base - base).abs());
        let of_round = (-base).rem_euclid(1 << 16);
        let later = addresses.iter().filter(|(site, _)| *site > 0);
        let gap = later.map(|(site, _)| self.gap_before(*site)).min().unwrap_or(0) as i64;
        of_usual
            .chain(of_others)
            .chain([of_round])
            .filter(|short| (0..=gap).contains(short))
            .max()
            .unwrap_or(0) as usize
    }

    /// A table of round or counting numbers proves nothing, so it stands only while nothing else could lead to its
    /// streams. Otherwise the user is asked.
    pub(super) fn doubt_weak_tables(&mut self) {
        let table_of = |field: &Reference| field.table.map(|at| Place { node: field.place.node, at });
        for table in std::mem::take(&mut self.weak_tables) {
            let is_short_address = |field: &Reference| field.holds == Holds::Address && field.width() == 2;
            let mut pointers = self.references.iter().flatten().filter(|field| field.holds.is_pointer());
            if pointers.any(|field| table_of(field) != Some(table) && !is_short_address(field)) {
                let fields = self
                    .references
                    .iter_mut()
                    .flatten()
                    .chain(self.pointers.iter_mut().map(|pointer| &mut pointer.field));
                fields.filter(|field| table_of(field) == Some(table)).for_each(|field| field.is_doubt = true);
            }
        }
    }
}
