//! Finds tables of addresses from the data alone.
//!
//! A *seed* is a place that could be a row. It grows into a table, which counts only if chance would give one
//! like it in fewer than one search of a thousand.

use super::columns::{ColumnSearch, Row};
use super::haystack::Haystack;
use super::links::{Links, Pointer};
use super::rows::{RowForm, Table, site_at};
use crate::game::model::{Certainty, Encoding, Holds, Reference, Site};
use std::collections::{HashMap, HashSet};

const LONGEST_ROW: usize = 256;

/// A row's next row is among this many sightings behind it.
const NEAR_SIGHTINGS: usize = 6;

/// The fewest streams of a table with an unusual base, unless it has them all, or their lengths too.
const FEWEST_WITH_ANY_BASE: usize = 6;

/// A cartridge has so many small numbers that a table of 16-bit ones needs this many rows.
const FEWEST_SHORT_ROWS: usize = 8;

/// How many bits of evidence a table needs beyond what the search itself explains.
const MARGIN_BITS: f64 = 10.0;

/// What a row that leads to no stream takes from the evidence, and what another field that fits adds.
const MISS_BITS: f64 = 3.0;
const FIELD_BITS: f64 = 8.0;

/// About so many encodings are tried.
const ENCODINGS: usize = 9;

pub(super) struct TableSearch<'a> {
    haystack: &'a Haystack<'a>,
    links: &'a Links,
    sites: &'a [Site],
    /// The rows that were already walked.
    walked: HashSet<(usize, RowForm)>,
    /// How many more rows may be looked at.
    steps: usize,
    found: Vec<Table>,
}

impl<'a> TableSearch<'a> {
    pub fn new(haystack: &'a Haystack<'a>, links: &'a Links) -> Self {
        let steps = (1 << 18) + 256 * links.sites.len();
        Self { haystack, links, sites: &links.sites, walked: HashSet::new(), steps, found: Vec::new() }
    }

    /// Bullfrog's two layouts need no evidence, as the signature of the `.DAT` vouches for them.
    pub fn try_bullfrog(&mut self) {
        for (at, stride) in [(4, 10), (0, 4)] {
            let mut table = self.walk(at, RowForm { encoding: Encoding::U32Le, base: 0, stride }, usize::MAX);
            if table.streams < self.sites.len() {
                continue;
            }
            self.add_columns(&mut table);
            if stride == 4 || !table.columns.is_empty() {
                self.found.push(Table { certainty: Certainty::Known, ..table });
            }
        }
    }

    /// Grows a table from each two sightings of addresses that lie near each other.
    pub fn try_sightings(&mut self, encoding: Encoding, base: i64, sightings: &[Row]) {
        // Real data has far more small and round numbers than noise has.
        let chance = sightings.len().saturating_sub(2 * self.sites.len()) as f64 / self.haystack.len() as f64;
        for (nth, row) in sightings.iter().enumerate() {
            let near = sightings[nth + 1..].iter().take(NEAR_SIGHTINGS).filter(|next| next.site != row.site);
            let mut strides: Vec<_> = near.map(|next| next.at - row.at).collect();
            strides.retain(|stride| (encoding.width()..=LONGEST_ROW).contains(stride));
            // The row before may hold the address 0, which is not sought.
            if row.site == 1 && self.sites[0].position as i64 + base == 0 {
                strides.push(encoding.width());
            }
            for stride in strides {
                self.grow(row.at, RowForm { encoding, base, stride }, chance);
            }
        }
    }

    /// `chance` is how often a field of this shape holds an address by accident.
    pub fn grow(&mut self, seed: usize, shape: RowForm, chance: f64) {
        if self.steps == 0 || self.walked.contains(&(seed, shape)) {
            return;
        }
        // Rows may lead to files that are not packed. Narrow fields hit too often to allow many such rows.
        let mut table = self.walk(seed, shape, if shape.encoding.width() > 2 { 16 } else { 2 });
        if table.streams < 2 || table.rows.iter().all(|row| self.haystack.is_counter(row.at, shape.encoding))
        {
            return;
        }
        self.add_columns(&mut table);
        if self.has_shape(&table) && self.evidence(&table, chance) >= self.tries(&table).log2() + MARGIN_BITS
        {
            self.found.push(table);
        }
    }

    fn site_in_row(&self, at: usize, shape: RowForm) -> Option<usize> {
        let number = self.haystack.read(shape.encoding, at)?;
        // A zero is the first stream's address only right before the second's.
        if number == 0
            && self.haystack.read(shape.encoding, at + shape.stride)? - shape.base
                != self.sites.get(1)?.position as i64
        {
            return None;
        }
        site_at(self.sites, number - shape.base)
    }

    /// The rows from `first` on in one direction, until more than `most_misses` in a row lead to no stream.
    fn rows_from(
        &mut self,
        first: Option<usize>,
        step: isize,
        shape: RowForm,
        most_misses: usize,
    ) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut misses = 0;
        for at in std::iter::successors(first, |at| at.checked_add_signed(step)) {
            if misses > most_misses || at >= self.haystack.bytes.len() {
                break;
            }
            self.steps = self.steps.saturating_sub(1);
            let site = self.site_in_row(at, shape);
            misses = if site.is_some() { 0 } else { misses + 1 };
            rows.extend(site.map(|site| Row { at, site }));
        }
        rows
    }

    fn walk(&mut self, seed: usize, shape: RowForm, most_misses: usize) -> Table {
        let stride = shape.stride as isize;
        let mut rows = self.rows_from(seed.checked_sub(shape.stride), -stride, shape, most_misses);
        rows.reverse();
        rows.extend(self.rows_from(Some(seed), stride, shape, most_misses));
        self.walked.extend(rows.iter().map(|row| (row.at, shape)));
        if self.links.is_cartridge() {
            // A round number is a row only beside another. Elsewhere it is left to stand alone.
            let places: HashSet<_> = rows.iter().map(|row| row.at).collect();
            let has_neighbour = |at: usize| {
                places.contains(&(at + shape.stride)) || places.contains(&at.wrapping_sub(shape.stride))
            };
            rows.retain(|row| !self.sites[row.site].position.is_multiple_of(0x100) || has_neighbour(row.at));
        }
        Table::new(shape, rows, self.links.machine.usual_bases(shape.encoding).contains(&shape.base))
    }

    fn column_search<'t>(&'t self, table: &'t Table) -> ColumnSearch<'t> {
        let stride = table.shape.stride as isize;
        ColumnSearch {
            bytes: self.haystack.bytes,
            rows: &table.rows,
            sites: self.sites,
            encodings: self.links.machine.numbers,
            address: Some(table.address()),
            reach: 1 - stride..stride,
            stride,
        }
    }

    /// Whether a table has so many of the streams that the rows around theirs belong to it too.
    fn is_broad(&self, table: &Table) -> bool {
        table.streams >= FEWEST_WITH_ANY_BASE || 2 * table.streams >= self.sites.len()
    }

    fn add_columns(&mut self, table: &mut Table) {
        self.steps = self.steps.saturating_sub(4 * table.shape.stride);
        table.columns = self.column_search(table).exact();
        let last = table.last();
        let marker = |at: usize| {
            let marker = Reference { holds: Holds::EndMarker, ..table.address().at(at) };
            let field = self.haystack.bytes.get(at..)?;
            let mut rounded = [0, 2, 4, 16].into_iter().map(|align| Reference { align, ..marker });
            rounded.find(|marker| marker.describes(field, &self.sites[last.site]))
        };
        if self.is_directory(table) {
            table.end_markers = (last.at..).step_by(table.shape.stride).skip(1).map_while(marker).collect();
        }
    }

    /// Whether its other rows may lead to the bytes between its streams. A cartridge's scripts only look like tables.
    fn is_directory(&self, table: &Table) -> bool {
        let is_in_order = table.rows.windows(2).all(|pair| pair[0].site + 1 == pair[1].site);
        !self.links.is_cartridge() || is_in_order && self.is_broad(table)
    }

    fn has_shape(&self, table: &Table) -> bool {
        let has_more = !table.columns.is_empty() || !table.end_markers.is_empty();
        // Two pointers near each other in code are no table.
        let is_tight =
            table.shape.stride == table.shape.encoding.width() && table.slots() == table.rows.len();
        // Among many streams, a few always lie as far apart as some numbers in a game's own tables.
        let is_long = table.has_usual_base || table.streams >= FEWEST_WITH_ANY_BASE.min(self.sites.len());
        has_more || is_long && (table.streams > 2 || is_tight)
    }

    /// How many tables the search could have found in its place.
    fn tries(&self, table: &Table) -> f64 {
        let bases = if table.has_usual_base { 1 } else { self.sites.len() };
        self.haystack.len() as f64 * (ENCODINGS * table.shape.stride * bases) as f64
    }

    /// How unlikely a table is to be chance, in bits.
    fn evidence(&self, table: &Table, chance: f64) -> f64 {
        let width = table.shape.encoding.width();
        let last_end = self.sites[self.sites.len() - 1].end();
        // The high bytes of a wide field are zeros in much real data, so they count for little.
        let field_bits = (8.0 * width as f64).min((last_end as f64).log2() + 6.0);
        let row_bits = (field_bits - (self.sites.len() as f64).log2()).min(-chance.log2());
        let of_addresses = match table.has_usual_base {
            true => row_bits * table.streams as f64,
            false => self.evidence_of_steps(table, row_bits),
        };
        let other_fields = table.columns.len() * table.streams + table.end_markers.len().min(1);
        of_addresses + FIELD_BITS * other_fields as f64
            - MISS_BITS * (table.slots() - table.rows.len()) as f64
    }

    /// The first row only sets the base. Any counter has equal steps, and any sorted list small ones.
    fn evidence_of_steps(&self, table: &Table, row_bits: f64) -> f64 {
        let mut seen = HashSet::new();
        let to_new_streams = table.rows.windows(2).filter(|pair| seen.insert(pair[1].site));
        let step =
            |pair: &[Row]| self.sites[pair[1].site].position.abs_diff(self.sites[pair[0].site].position);
        let steps: Vec<_> = to_new_streams.map(step).filter(|&step| step > 0).collect();
        let different: std::collections::BTreeSet<_> = steps.iter().collect();
        let high_bytes = (table.shape.encoding.width() - 2) as f64;
        let surprise = |step: &&usize| row_bits.min((**step as f64).log2() + 4.0 * high_bytes);
        different.iter().map(surprise).sum::<f64>()
            + 2.0 * (steps.len() - different.len()) as f64 * high_bytes
    }

    /// The tables, the likeliest first. One of another node must be broad, as a whole game has many numbers.
    pub fn finish(mut self, is_own: bool) -> Vec<Table> {
        let mut found = std::mem::take(&mut self.found);
        found.retain(|table| is_own || self.is_broad(table));
        found.iter_mut().for_each(|table| self.drop_chance_row(table));
        found.sort_by_key(|table| {
            let width = table.shape.encoding.width();
            let misses = table.slots() - table.rows.len();
            std::cmp::Reverse((
                table.certainty,
                table.streams,
                table.has_usual_base,
                table.columns.len(),
                width,
                table.rows.len() as isize - misses as isize,
            ))
        });
        let mut tables = without_rivals(found);
        let mut taken: HashSet<_> =
            tables.iter().flat_map(Table::fields).flat_map(|(_, field)| field.range()).collect();
        for nth in 0..tables.len() {
            let known = tables[nth].columns.len();
            let mut columns = self.column_search(&tables[nth]).rounded(tables[nth].columns.clone());
            let mut rounded = columns.split_off(known);
            rounded.retain(|column| column.field(&tables[nth].rows, 0).range().all(|at| taken.insert(at)));
            tables[nth].columns.extend(rounded);
            tables[nth].pointers = self.pointers(&tables[nth], &tables);
            let is_short = tables[nth].shape.encoding.width() == 2 && tables[nth].streams < FEWEST_SHORT_ROWS;
            tables[nth].is_doubt |= self.links.is_cartridge() && is_short;
        }
        tables
    }

    /// A last row that repeats a stream is chance if it is the only one with no length beside it.
    fn drop_chance_row(&self, table: &mut Table) {
        let (last, others) = table.rows.split_last().expect("a table has rows");
        if !others.iter().any(|row| row.site == last.site) {
            return;
        }
        let has_lengths =
            |table: &Table| !self.column_search(table).rounded(table.columns.clone()).is_empty();
        let mut shorter = Table::new(table.shape, others.to_vec(), table.has_usual_base);
        shorter.columns = self.column_search(&shorter).exact();
        if has_lengths(&shorter) && !has_lengths(table) {
            *table = shorter;
        }
    }

    /// How a table holds the address of any byte. One that falls short of its streams leads to what lies in front
    /// of them, so its other rows count from the base that it falls short of.
    fn plain_address(&self, table: &Table, all: &[Table]) -> Reference {
        let RowForm { encoding, base, .. } = table.shape;
        let later_rows = table.rows.iter().filter(|row| row.site > 0);
        let gap = later_rows.map(|row| self.links.gap_before(row.site)).min().unwrap_or(0) as i64;
        let others =
            all.iter().filter(|other| other.shape.encoding == encoding).map(|other| other.shape.base);
        let bases = others.chain(self.links.machine.usual_bases(encoding).iter().copied());
        let base = bases.filter(|other| (0..=gap).contains(&(other - base))).max().unwrap_or(base);
        Reference { base, certainty: table.certainty, table: Some(table.rows[0].at), ..table.address() }
    }

    /// The field at `at`, if it leads behind a stream and into none.
    fn pointer(&self, address: Reference, at: usize) -> Option<Pointer> {
        let number = self.haystack.read(address.encoding?, at).filter(|&number| number != 0)?;
        let to = usize::try_from(number - address.base).ok()?;
        let before = self.sites[..self.sites.partition_point(|site| site.position <= to)].last()?;
        (before.end()..=self.links.len).contains(&to).then_some(Pointer { to, field: address.at(at) })
    }

    /// The rows between and behind those of streams that lead to other bytes, such as plain files, and the other
    /// numbers in its rows that could.
    fn pointers(&self, table: &Table, all: &[Table]) -> Vec<Pointer> {
        if !self.is_directory(table) {
            return Vec::new();
        }
        let address = self.plain_address(table, all);
        let stride = table.shape.stride;
        let between = table.rows.windows(2).flat_map(|pair| (pair[0].at..pair[1].at).step_by(stride).skip(1));
        let mut pointers: Vec<_> = between.filter_map(|at| self.pointer(address, at)).collect();

        let mut reached = self.sites[table.last().site].end();
        let mut goes_on = !pointers.is_empty() || !table.end_markers.is_empty();
        let behind = (table.last().at..).step_by(stride).skip(1 + table.end_markers.len());
        for pointer in behind.map_while(|at| self.pointer(address, at)) {
            goes_on |= (5..=11).any(|bits| reached.next_multiple_of(1 << bits) == pointer.to);
            if !goes_on || pointer.to < reached {
                break;
            }
            reached = pointer.to;
            pointers.push(pointer);
        }
        if !self.links.is_cartridge() {
            let doubt = Reference { table: None, ..address.doubted() };
            for row in (table.rows[0].at..=table.last().at).step_by(stride) {
                let others = (row..row + stride).step_by(address.width()).skip(1);
                pointers.extend(others.filter_map(|at| self.pointer(doubt, at)));
            }
        }
        pointers
    }
}

/// Of two tables that read the same bytes, only the first stays. If both lead to the same streams, as where a bank
/// may stand before its address or behind it, both stay as doubts.
fn without_rivals(found: Vec<Table>) -> Vec<Table> {
    let mut kept: Vec<Table> = Vec::new();
    let mut owners: HashMap<usize, usize> = HashMap::new();
    for mut table in found {
        // Two columns of addresses can share one of lengths.
        let rows = table.rows.clone();
        table.columns.retain(|column| !owners.contains_key(&column.field(&rows, 0).place.at));
        let bytes: Vec<_> = table.fields().iter().flat_map(|(_, field)| field.range()).collect();
        let Some(&rival) = bytes.iter().find_map(|at| owners.get(at)) else {
            owners.extend(bytes.into_iter().map(|at| (at, kept.len())));
            kept.push(table);
            continue;
        };
        let first = &mut kept[rival];
        let are_banked = [&*first, &table].iter().all(|table| table.shape.encoding.bank().is_some());
        if are_banked
            && !first.is_doubt
            && first.shape.encoding != table.shape.encoding
            && first.streams == table.streams
        {
            first.is_doubt = true;
            kept.push(Table { is_doubt: true, ..table });
        }
    }
    kept
}
