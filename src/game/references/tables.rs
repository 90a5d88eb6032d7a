//! Finds tables of addresses from the data alone.
//!
//! A *seed* is a place that could be a row. It grows into a table, which counts only if chance would give one
//! like it in fewer than one search of a thousand.

use super::columns::{self, Column, Row};
use super::haystack::{Haystack, is_counter, site_at, with_constant};
use super::targets::Targets;
use crate::game::model::{Certainty, Encoding, Holds, Place, Reference, Site};
use std::collections::{HashMap, HashSet};

/// The longest row where the base is a usual one, and where it is not.
const LONGEST_ROW: usize = 256;
const LONGEST_ROW_WITH_ANY_BASE: usize = 64;

/// The fewest streams of a table with an unusual base, unless it has them all, or their lengths too.
const FEWEST_WITH_ANY_BASE: usize = 6;

/// How many bits of evidence a table needs beyond what the search itself explains.
const MARGIN_BITS: f64 = 10.0;

/// What a row that leads to no stream takes from the evidence.
const MISS_BITS: f64 = 3.0;

pub(super) struct Table {
    pub encoding: Encoding,
    pub base: i64,
    pub stride: usize,
    pub rows: Vec<Row>,
    /// The address itself, and what else each row holds.
    pub columns: Vec<Column>,
    /// The places of the rows behind the last that hold the end of its stream.
    pub end_markers: Vec<Reference>,
    /// The rows that lead to bytes in no stream, with the position of those.
    pub pointers: Vec<(usize, Reference)>,
    /// Its bytes can be read as another table.
    pub has_rival: bool,
    sites: usize,
    has_usual_base: bool,
    certainty: Certainty,
}

impl Table {
    /// Each field, and the site that it belongs to.
    pub fn references(&self) -> impl Iterator<Item = (usize, Reference)> {
        let fields = self.rows.iter().flat_map(|&(at, site)| {
            self.columns
                .iter()
                .map(move |(distance, column)| (site, column.at(at.wrapping_add_signed(*distance))))
        });
        let markers = self.end_markers.iter().map(|marker| (self.rows[self.rows.len() - 1].1, *marker));
        fields.chain(markers).map(|(site, field)| (site, Reference { certainty: self.certainty, ..field }))
    }

    /// Whether it leads to only a few of `all` the streams.
    pub fn is_scant(&self, all: usize) -> bool {
        self.sites < FEWEST_WITH_ANY_BASE && 2 * self.sites < all
    }

    /// The number of each row, and its site.
    pub fn order(&self) -> Vec<(usize, usize)> {
        self.rows.iter().map(|&(at, site)| ((at - self.rows[0].0) / self.stride, site)).collect()
    }

    pub fn form(&self) -> String {
        let base = match self.base {
            0 => String::new(),
            base => format!(", base {}{:#x}", if base < 0 { "-" } else { "" }, base.unsigned_abs()),
        };
        let lengths = if self.columns.len() > 1 { ", with lengths" } else { "" };
        format!("{}, rows of {} bytes{base}{lengths}", self.encoding.name(), self.stride)
    }
}

pub(super) struct TableSearch<'a> {
    haystack: &'a Haystack<'a>,
    targets: &'a Targets<'a>,
    sites: &'a [Site],
    /// The length of the leaf that has them.
    len: usize,
    /// The rows that were already walked, by place, stride, encoding and base.
    walked: HashSet<(usize, usize, Encoding, i64)>,
    /// How many more rows may be looked at.
    steps: usize,
    found: Vec<Table>,
}

impl<'a> TableSearch<'a> {
    pub fn new(haystack: &'a Haystack<'a>, targets: &'a Targets<'a>, len: usize) -> Self {
        Self {
            haystack,
            targets,
            sites: targets.sites,
            len,
            walked: HashSet::new(),
            steps: (1 << 18) + 256 * targets.sites.len(),
            found: Vec::new(),
        }
    }

    /// Bullfrog's two layouts need no evidence, as the signature of the `.DAT` vouches for them.
    pub fn try_bullfrog(&mut self) {
        for (at, stride) in [(4, 10), (0, 4)] {
            let table = self.walk(at, stride, Encoding::U32Le, 0, usize::MAX);
            if table.sites == self.sites.len() {
                let table = Table { certainty: Certainty::Known, ..self.with_columns(table) };
                self.found.extend((stride == 4 || table.columns.len() > 1).then_some(table));
            }
        }
    }

    pub fn try_usual_bases(&mut self, header_bytes: usize, encodings: &[Encoding]) {
        /// A row's next row is among this many hits behind it.
        const NEAR_HITS: usize = 6;

        for &encoding in encodings.iter().filter(|_| self.sites.len() > 1) {
            let shifts = [0].into_iter().chain((header_bytes > 0).then_some(header_bytes as i64));
            for base in shifts.flat_map(|shift| encoding.usual_bases().iter().map(move |base| base - shift)) {
                let hits = self.haystack.hits(self.targets, encoding, base);
                // Real data has far more small and round numbers than noise has.
                let rate =
                    hits.len().saturating_sub(2 * self.sites.len()) as f64 / self.haystack.len() as f64;
                for (index, &(at, site)) in hits.iter().enumerate() {
                    let next = hits[index + 1..]
                        .iter()
                        .take(NEAR_HITS)
                        .filter(|next| next.1 != site)
                        .map(|next| next.0 - at);
                    // The row before may hold the address 0, which is no hit.
                    let tight =
                        (site == 1 && self.sites[0].position as i64 + base == 0).then_some(encoding.width());
                    for stride in
                        next.filter(|stride| (encoding.width()..=LONGEST_ROW).contains(stride)).chain(tight)
                    {
                        self.grow(at, stride, encoding, base, rate);
                    }
                }
            }
        }
    }

    /// Looks for three rows whose differences are distances between streams. It reads about `effort` rows for each
    /// encoding and stride. Where that is not all of them, it misses a short table.
    pub fn try_any_base(&mut self, effort: usize) {
        let (sites, bytes) = (self.sites, self.haystack.bytes);
        let distances = self.targets.distances();
        let filter = &distances.filter;
        let (haystack, len) = (self.haystack, self.haystack.len());
        for encoding in Encoding::LINEAR {
            for stride in encoding.width()..=LONGEST_ROW_WITH_ANY_BASE {
                let every = (len * stride).div_ceil(effort.max(1)).max(1) * stride;
                let blocks = haystack
                    .ranges
                    .iter()
                    .flat_map(|range| range.clone().step_by(every).map(|start| start..range.end));
                with_constant(
                    encoding,
                    #[inline(always)]
                    |encoding| {
                        for block in blocks.clone() {
                            let block_bytes = &bytes[block.clone()];
                            let row = |nth: usize| {
                                block_bytes.get(nth * stride..).unwrap_or_default().windows(encoding.width())
                            };
                            for (at, ((first, second), third)) in
                                (block.start..block.start + stride).zip(row(0).zip(row(1)).zip(row(2)))
                            {
                                let number = |field| encoding.read(field).unwrap_or(0);
                                let (first, second) = (number(first), number(second));
                                if filter.may_have(second - first)
                                    && let third = number(third)
                                    && filter.may_have(third - second) & filter.may_have(third - first)
                                    && self.steps > 0
                                {
                                    for from in distances.starts(second - first) {
                                        let base = first - sites[from].position as i64;
                                        if third != first && site_at(sites, third - base).is_some() {
                                            self.grow(at, stride, encoding, base, 0.0);
                                        }
                                    }
                                }
                            }
                        }
                    },
                );
            }
        }
    }

    fn site_in_row(&self, at: usize, encoding: Encoding, base: i64) -> Option<usize> {
        site_at(self.sites, encoding.read(self.haystack.bytes.get(at..)?)? - base)
    }

    fn grow(&mut self, at: usize, stride: usize, encoding: Encoding, base: i64, rate: f64) {
        if self.steps == 0 || self.walked.contains(&(at, stride, encoding, base)) {
            return;
        }
        // Rows may lead to files that are not packed. Narrow fields hit too often to allow many such rows.
        let table = self.walk(at, stride, encoding, base, if encoding.width() > 2 { 16 } else { 2 });
        if table.sites > 1
            && !table
                .rows
                .iter()
                .all(|&(at, _)| is_counter(self.haystack.bytes, at..at + encoding.width(), encoding))
        {
            let table = self.with_columns(table);
            self.found.extend(self.is_beyond_chance(&table, rate).then_some(table));
        }
    }

    fn walk(
        &mut self,
        seed: usize,
        stride: usize,
        encoding: Encoding,
        base: i64,
        most_misses: usize,
    ) -> Table {
        let mut rows = Vec::new();
        for step in [-(stride as isize), stride as isize] {
            rows.reverse();
            let (mut next, mut misses) = (if step < 0 { seed.checked_sub(stride) } else { Some(seed) }, 0);
            while let Some(at) = next.filter(|&at| misses <= most_misses && at < self.haystack.bytes.len()) {
                self.steps = self.steps.saturating_sub(1);
                let is_zero = self.haystack.bytes.get(at..).and_then(|field| encoding.read(field)) == Some(0);
                let site = self.site_in_row(at, encoding, base);
                // A zero is the first stream's address only right before the second's.
                let site =
                    site.filter(|_| !is_zero || self.site_in_row(at + stride, encoding, base) == Some(1));
                rows.extend(site.map(|site| (at, site)));
                misses = if site.is_some() { 0 } else { misses + 1 };
                next = at.checked_add_signed(step);
            }
        }
        self.walked.extend(rows.iter().map(|&(at, _)| (at, stride, encoding, base)));
        let sites = rows.iter().map(|&(_, site)| site).collect::<HashSet<_>>().len();
        let has_usual_base = encoding.usual_bases().contains(&base);
        Table {
            encoding,
            base,
            stride,
            rows,
            columns: Vec::new(),
            end_markers: Vec::new(),
            pointers: Vec::new(),
            has_rival: false,
            sites,
            has_usual_base,
            certainty: Certainty::Guessed,
        }
    }

    fn with_columns(&mut self, mut table: Table) -> Table {
        let (bytes, stride) = (self.haystack.bytes, table.stride as isize);
        self.steps = self.steps.saturating_sub(4 * table.stride);
        let address = Reference::field(Holds::Address, table.encoding, table.base);
        table.columns =
            columns::find(bytes, &table.rows, self.sites, 1 - stride..stride, stride, vec![(0, address)]);
        let (last, site) = table.rows[table.rows.len() - 1];
        let marker = |at: usize| {
            let markers = [0, 2, 4, 16].map(|align| Reference {
                align,
                ..Reference::field(Holds::EndMarker, table.encoding, table.base).at(at)
            });
            markers.into_iter().find(|marker| {
                bytes.get(at..).is_some_and(|field| marker.describes(field, &self.sites[site]))
            })
        };
        table.end_markers = (last..).step_by(table.stride).skip(1).map_while(marker).collect();
        table
    }

    fn is_beyond_chance(&self, table: &Table, rate: f64) -> bool {
        let (sites, width) = (self.sites, table.encoding.width());
        // The high bytes of a wide field are zeros in much real data, so they count for little.
        let field_bits = (8.0 * width as f64).min((sites[sites.len() - 1].end() as f64).log2() + 6.0);
        let row_bits = (field_bits - (sites.len() as f64).log2()).min(-rate.log2());
        let slots = (table.rows[table.rows.len() - 1].0 - table.rows[0].0) / table.stride + 1;
        let mut seen = HashSet::new();
        let steps = table
            .rows
            .windows(2)
            .filter(|pair| seen.insert(pair[1].1))
            .map(|pair| sites[pair[1].1].position.abs_diff(sites[pair[0].1].position));
        let steps: Vec<_> = steps.filter(|&step| step > 0).collect();
        let evidence = match table.has_usual_base {
            true => row_bits * table.sites as f64,
            // The first row only sets the base. Any counter has equal steps, and any sorted list small ones.
            false => {
                let distinct = steps.iter().collect::<HashSet<_>>();
                let surprise = |step: &usize| row_bits.min((*step as f64).log2() + 4.0 * (width - 2) as f64);
                distinct.iter().map(|step| surprise(step)).sum::<f64>()
                    + 2.0 * (steps.len() - distinct.len()) as f64 * (width - 2) as f64
            }
        };
        let others = (table.columns.len() - 1) * table.sites + table.end_markers.len().min(1);
        let evidence = evidence + 8.0 * others as f64 - MISS_BITS * (slots - table.rows.len()) as f64;
        let tries = self.haystack.len() as f64
            * (Encoding::ALL.len() * table.stride) as f64
            * if table.has_usual_base { 1.0 } else { sites.len() as f64 };
        // Two pointers near each other in code are no table.
        let has_shape = table.sites > 2 || table.stride == width && slots == table.rows.len() || others > 0;
        // Among many streams, a few always lie as far apart as some numbers in a game's own tables.
        let is_long_enough =
            table.has_usual_base || others > 0 || table.sites >= FEWEST_WITH_ANY_BASE.min(sites.len());
        has_shape && is_long_enough && evidence >= tries.log2() + MARGIN_BITS
    }

    /// The position that the field at `at` leads to, if that is behind a stream and in none.
    fn pointer(&self, address: Reference, at: usize) -> Option<(usize, Reference)> {
        let value = address.encoding?.read(self.haystack.bytes.get(at..)?).filter(|&it| it != 0)?;
        let position = usize::try_from(value - address.base).ok()?;
        let before = self.sites[..self.sites.partition_point(|site| site.position <= position)].last()?;
        (before.end()..=self.len).contains(&position).then_some((position, address.at(at)))
    }

    /// How a table holds the address of any byte. One that falls short of its streams leads to what lies in front
    /// of them, so its other rows count from the base that it falls short of.
    fn address(&self, table: &Table, all: &[Table]) -> Reference {
        let gap = |&(_, site): &Row| Some(self.sites[site].position - self.sites[site.checked_sub(1)?].end());
        let gap = table.rows.iter().filter_map(gap).min().unwrap_or(0) as i64;
        let others = all.iter().filter(|it| it.encoding == table.encoding).map(|it| it.base);
        let bases = others.chain(table.encoding.usual_bases().iter().copied());
        let base = bases.filter(|base| (0..=gap).contains(&(base - table.base))).max();
        Reference { certainty: table.certainty, base: base.unwrap_or(table.base), ..table.columns[0].1 }
    }

    /// The other numbers of a table's rows that could lead to bytes in no stream.
    fn doubts(&self, table: &Table, address: Reference) -> Vec<(usize, Reference)> {
        let (width, first, last) = (address.width(), table.rows[0].0, table.rows[table.rows.len() - 1].0);
        let places = (first..=last)
            .step_by(table.stride)
            .flat_map(|row| (row..row + table.stride).step_by(width).skip(1));
        places.filter_map(|at| self.pointer(Reference { is_doubt: true, ..address }, at)).collect()
    }

    /// The rows between and behind those of streams that lead to other bytes of the leaf, such as plain files.
    fn pointers(&self, table: &Table, address: Reference) -> Vec<(usize, Reference)> {
        let (sites, pointer) = (self.sites, |at| self.pointer(address, at));
        let between =
            table.rows.windows(2).flat_map(|pair| (pair[0].0..pair[1].0).step_by(table.stride).skip(1));
        let mut pointers: Vec<_> = between.filter_map(pointer).collect();
        let (last, site) = table.rows[table.rows.len() - 1];
        let (mut reached, mut goes_on) =
            (sites[site].end(), !pointers.is_empty() || !table.end_markers.is_empty());
        for (position, row) in
            (last..).step_by(table.stride).skip(1 + table.end_markers.len()).map_while(pointer)
        {
            goes_on |= (5..=11).any(|bits| reached.next_multiple_of(1 << bits) == position);
            if !goes_on || position < std::mem::replace(&mut reached, position) {
                break;
            }
            pointers.push((position, row));
        }
        pointers
    }

    /// The tables, the likeliest first. Where two read the same bytes, only that one stays.
    pub fn finish(mut self) -> Vec<Table> {
        let mut tables = std::mem::take(&mut self.found);
        tables.sort_by_key(|it| {
            std::cmp::Reverse((
                it.certainty,
                it.sites,
                it.has_usual_base,
                it.columns.len(),
                it.encoding.width(),
                it.rows.len(),
            ))
        });
        let (mut kept, mut claimed): (Vec<Table>, HashMap<Place, usize>) = (Vec::new(), HashMap::new());
        for mut table in tables {
            // Two columns of addresses can share one of lengths.
            let is_free = |(distance, _): &Column| {
                !claimed.contains_key(&Place { node: 0, at: table.rows[0].0.wrapping_add_signed(*distance) })
            };
            table.columns = table
                .columns
                .iter()
                .copied()
                .filter(|it| it.1.holds == Holds::Address || is_free(it))
                .collect();
            let bytes: Vec<_> = table.references().flat_map(|(_, field)| field.places()).collect();
            match bytes.iter().find_map(|place| claimed.get(place)) {
                // A Game Boy's bank may stand before its address or behind it.
                Some(&first) => {
                    let first: &mut Table = &mut kept[first];
                    first.has_rival |= table.encoding.bank().is_some()
                        && table.encoding != first.encoding
                        && table.sites == first.sites;
                }
                None => {
                    claimed.extend(bytes.into_iter().map(|place| (place, kept.len())));
                    kept.push(table);
                }
            }
        }
        for nth in 0..kept.len() {
            let address = self.address(&kept[nth], &kept);
            kept[nth].pointers =
                [self.pointers(&kept[nth], address), self.doubts(&kept[nth], address)].concat();
        }
        kept
    }
}
