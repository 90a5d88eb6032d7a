//! Finds tables of addresses from the data alone.
//!
//! A *seed* is a place that could be a row. It grows into a table, which counts only if chance would give one
//! like it in fewer than one search of a thousand.

use super::columns::{self, Column, Row};
use super::{Encoding, Holds, Reference, Site};
use bitvec::vec::BitVec;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// The longest row where the base is a usual one, and where it is not.
const LONGEST_ROW: usize = 256;
const LONGEST_ROW_WITH_ANY_BASE: usize = 64;

/// The fewest streams of a table with an unusual base, unless it has them all, or their lengths too.
const FEWEST_WITH_ANY_BASE: usize = 6;

/// How many bits of evidence a table needs beyond what the search itself explains.
const MARGIN_BITS: f64 = 10.0;

/// What a row that leads to no stream takes from the evidence.
const MISS_BITS: f64 = 3.0;

/// The most sites whose distances from each other are all known. Beyond it, only neighbours' are.
const ALL_PAIRS_UP_TO: usize = 600;

/// Bytes in which tables are sought.
pub(super) struct Haystack<'a> {
    pub bytes: &'a [u8],
    /// The parts of them that are neither streams nor padding.
    pub ranges: Vec<Range<usize>>,
}

impl Haystack<'_> {
    pub fn len(&self) -> usize {
        self.ranges.iter().map(Range::len).sum()
    }

    /// Each place that holds a site's address. Zeros are everywhere, so they do not count.
    pub fn hits(&self, sites: &[Site], encoding: Encoding, base: i64) -> Vec<Row> {
        /// Enough for any table, and a bound on the work that a run of equal numbers can cause.
        const MOST: usize = 1 << 17;

        let (mut hits, last) = (Vec::new(), sites.last().map_or(0, |site| site.position));
        let filter = Filter::of(sites.iter().map(|site| site.position as i64), sites.len());
        with_constant(
            encoding,
            #[inline(always)]
            |encoding| {
                for range in &self.ranges {
                    for (at, field) in range.clone().zip(self.bytes[range.clone()].windows(encoding.width()))
                    {
                        if let Some(value) = encoding.read(field)
                            && filter.may_have(value - base)
                            && value != 0
                            && (value - base) as u64 <= last as u64
                            && hits.len() < MOST
                        {
                            hits.extend(site_at(sites, value - base).map(|site| (at, site)));
                        }
                    }
                }
            },
        );
        hits
    }
}

/// Lets the compiler write `work` once for each encoding, which makes its loops several times quicker.
#[inline(always)]
fn with_constant(encoding: Encoding, mut work: impl FnMut(Encoding)) {
    use Encoding::*;
    match encoding {
        U32Be => work(U32Be),
        U32Le => work(U32Le),
        U24Be => work(U24Be),
        U24Le => work(U24Le),
        U16Be => work(U16Be),
        U16Le => work(U16Le),
        banked => work(banked),
    }
}

fn site_at(sites: &[Site], position: i64) -> Option<usize> {
    sites.binary_search_by_key(&usize::try_from(position).ok()?, |site| site.position).ok()
}

/// Rules out most numbers that are not in a set.
struct Filter {
    bits: BitVec<usize>,
    shift: u32,
}

impl Filter {
    fn of(numbers: impl Iterator<Item = i64>, count: usize) -> Self {
        let len = (count * 512).next_power_of_two().clamp(1 << 12, 1 << 24);
        let mut filter = Self { bits: BitVec::repeat(false, len), shift: u32::BITS - len.ilog2() };
        for number in numbers {
            let slot = filter.slot(number);
            filter.bits.set(slot, true);
        }
        filter
    }

    #[inline(always)]
    fn slot(&self, number: i64) -> usize {
        ((number as u32).wrapping_mul(0x9E37_79B1) >> self.shift) as usize
    }

    #[inline(always)]
    fn may_have(&self, number: i64) -> bool {
        let (slot, bits) = (self.slot(number), usize::BITS as usize);
        self.bits.as_raw_slice()[slot / bits] >> (slot % bits) & 1 != 0
    }
}

pub(super) struct Table {
    pub encoding: Encoding,
    pub base: i64,
    pub stride: usize,
    pub rows: Vec<Row>,
    /// The address itself, and what else each row holds.
    pub columns: Vec<Column>,
    /// The places of the rows behind the last that hold the end of its stream.
    pub end_markers: Vec<Reference>,
    pub sites: usize,
    has_usual_base: bool,
}

impl Table {
    /// Each field, and the site that it belongs to.
    pub fn references(&self) -> impl Iterator<Item = (usize, Reference)> {
        let fields = self.rows.iter().flat_map(|&(at, site)| {
            self.columns.iter().map(move |(distance, column)| {
                (site, Reference { at: at.wrapping_add_signed(*distance), ..column.clone() })
            })
        });
        fields.chain(self.end_markers.iter().map(|marker| (self.rows[self.rows.len() - 1].1, marker.clone())))
    }
}

pub(super) struct Search<'a> {
    haystack: &'a Haystack<'a>,
    sites: &'a [Site],
    /// The rows that were already walked, by place, stride, encoding and base.
    walked: HashSet<(usize, usize, Encoding, i64)>,
    /// How many more rows may be looked at.
    steps: usize,
    found: Vec<Table>,
}

impl<'a> Search<'a> {
    pub fn new(haystack: &'a Haystack<'a>, sites: &'a [Site]) -> Self {
        Self {
            haystack,
            sites,
            walked: HashSet::new(),
            steps: (1 << 18) + 256 * sites.len(),
            found: Vec::new(),
        }
    }

    /// Bullfrog's two layouts need no evidence, as the signature of the `.DAT` vouches for them.
    pub fn try_bullfrog(&mut self) {
        for (at, stride) in [(4, 10), (0, 4)] {
            if self.site_in_row(at, Encoding::U32Le, 0).is_some() {
                let table = self.walk(at, stride, Encoding::U32Le, 0);
                let is_whole = table.sites == self.sites.len();
                let table = self.with_columns(table);
                self.found.extend((is_whole && (stride == 4 || table.columns.len() > 1)).then_some(table));
            }
        }
    }

    pub fn try_usual_bases(&mut self, header_bytes: usize) {
        /// A row's next row is among this many hits behind it.
        const NEAR_HITS: usize = 6;

        for encoding in Encoding::ALL {
            let shifts = [0].into_iter().chain((header_bytes > 0).then_some(header_bytes as i64));
            for base in shifts.flat_map(|shift| encoding.usual_bases().iter().map(move |base| base - shift)) {
                let hits = self.haystack.hits(self.sites, encoding, base);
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
        let reach = if sites.len() <= ALL_PAIRS_UP_TO { sites.len() } else { 3 };
        let mut from_site: HashMap<i64, Vec<usize>> = HashMap::new();
        for (from, to) in (0..sites.len()).flat_map(|from| {
            (from.saturating_sub(reach)..sites.len().min(from + reach)).map(move |to| (from, to))
        }) {
            let starts =
                from_site.entry(sites[to].position as i64 - sites[from].position as i64).or_default();
            // Streams in equal slots all have the same distances, and a few starts find the table.
            if starts.len() < 8 {
                starts.push(from);
            }
        }
        from_site.remove(&0);
        let filter = Filter::of(from_site.keys().copied(), from_site.len());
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
                                let [first, second, third] =
                                    [first, second, third].map(|field| encoding.read(field).unwrap_or(0));
                                if filter.may_have(second - first)
                                    & filter.may_have(third - second)
                                    & filter.may_have(third - first)
                                    && self.steps > 0
                                {
                                    for &from in from_site.get(&(second - first)).into_iter().flatten() {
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
        let table = self.walk(at, stride, encoding, base);
        if table.sites > 1 {
            let table = self.with_columns(table);
            self.found.extend(self.is_beyond_chance(&table, rate).then_some(table));
        }
    }

    fn walk(&mut self, seed: usize, stride: usize, encoding: Encoding, base: i64) -> Table {
        // Rows may lead to files that are not packed. Narrow fields hit too often to allow many such rows.
        let most_misses = if encoding.width() > 2 { 16 } else { 2 };
        let mut rows = Vec::new();
        for step in [-(stride as isize), stride as isize] {
            rows.reverse();
            let (mut next, mut misses) = (if step < 0 { seed.checked_sub(stride) } else { Some(seed) }, 0);
            while let Some(at) = next.filter(|_| misses <= most_misses) {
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
            sites,
            has_usual_base,
        }
    }

    fn with_columns(&mut self, mut table: Table) -> Table {
        let (bytes, stride) = (self.haystack.bytes, table.stride as isize);
        self.steps = self.steps.saturating_sub(4 * table.stride);
        let address = Reference::field(Holds::Address, 0, table.encoding, table.base);
        table.columns =
            columns::find(bytes, &table.rows, self.sites, 1 - stride..stride, stride, vec![(0, address)]);
        let (last, site) = table.rows[table.rows.len() - 1];
        let marker = |at: usize| {
            let markers = [0, 2, 4, 16].map(|align| Reference {
                align,
                ..Reference::field(Holds::EndMarker, at, table.encoding, table.base)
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

    /// The tables, the likeliest first. Where two read the same bytes, only that one stays.
    pub fn finish(mut self, claimed: &mut HashSet<usize>) -> Vec<Table> {
        self.found.sort_by_key(|it| {
            std::cmp::Reverse((
                it.sites,
                it.has_usual_base,
                it.columns.len(),
                it.encoding.width(),
                it.rows.len(),
            ))
        });
        self.found.retain(|table| {
            let bytes: Vec<_> =
                table.references().flat_map(|(_, field)| field.at..field.at + field.width()).collect();
            let is_new = !bytes.iter().any(|at| claimed.contains(at));
            claimed.extend(bytes.into_iter().filter(|_| is_new));
            is_new
        });
        self.found
    }
}
