//! The lengths and ends that lie in the same rows as the addresses.

use crate::format::header::HEADER_LEN;
use crate::game::model::{Encoding, Holds, Reference, Site};
use std::collections::HashSet;
use std::ops::Range;

/// What lengths are rounded up to, and what they and addresses are counted in.
pub(super) const ALIGNMENTS: [u32; 11] = [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048];

/// A length may count a header of up to this many bytes more or less.
const LARGEST_BASE: i64 = 64;

/// An exact length or end may be rounded up to at most this.
const WIDEST_ROUNDING: u32 = 16;

/// So many different numbers seldom follow the lengths by chance.
const FEWEST_TO_FOLLOW: usize = 4;

/// A row's place, and the stream that it leads to.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub at: usize,
    pub site: usize,
}

/// A field in each row.
#[derive(Clone)]
pub(super) struct Column {
    /// From the row's place.
    pub distance: isize,
    pub way: Reference,
    /// Not all its numbers are equal.
    pub varies: bool,
    /// If no one base fits every row, that of each.
    bases: Vec<i64>,
}

impl Column {
    pub fn field(&self, rows: &[Row], nth: usize) -> Reference {
        let place = |row: &Row| row.at.wrapping_add_signed(self.distance);
        Reference {
            base: self.bases.get(nth).copied().unwrap_or(self.way.base),
            table: self.way.is_doubt.then(|| place(&rows[0])),
            ..self.way.at(place(&rows[nth]))
        }
    }

    fn span(&self) -> Range<isize> {
        self.distance..self.distance + self.way.width() as isize
    }
}

/// Some rows, and where other fields of theirs may lie.
pub(super) struct ColumnSearch<'a> {
    pub bytes: &'a [u8],
    pub rows: &'a [Row],
    pub sites: &'a [Site],
    pub encodings: &'a [Encoding],
    /// How the rows hold their addresses. Without that, the rows are the streams themselves.
    pub address: Option<Reference>,
    pub reach: Range<isize>,
    pub stride: isize,
}

/// What one column's numbers may be.
type Explain<'a> = fn(&ColumnSearch<'a>, Encoding, &[i64]) -> Option<Column>;

impl<'a> ColumnSearch<'a> {
    /// The columns that hold a length or an end as it is.
    pub fn exact(&self) -> Vec<Column> {
        self.extended(Vec::new(), Self::exactly)
    }

    /// `found`, and the columns that hold a length in larger steps.
    pub fn rounded(&self, found: Vec<Column>) -> Vec<Column> {
        self.extended(self.extended(found, Self::in_steps), Self::roughly)
    }

    fn extended(&self, mut found: Vec<Column>, explain: Explain<'a>) -> Vec<Column> {
        // A table has one byte order, and a field's low bytes alone would pass for a narrower one.
        let is_big_endian = self.address.and_then(|address| address.encoding).map(Encoding::is_big_endian);
        let mut encodings = self.encodings.to_vec();
        encodings
            .sort_by_key(|encoding| is_big_endian.is_some_and(|order| order != encoding.is_big_endian()));
        let mut distances: Vec<_> = self.reach.clone().collect();
        distances.sort_by_key(|&distance| (distance.abs(), distance < 0));
        let mut numbers = Vec::new();
        for encoding in encodings {
            for &distance in &distances {
                if !self.is_free(distance..distance + encoding.width() as isize, &found) {
                    continue;
                }
                let number =
                    |row: &Row| encoding.read(self.bytes.get(row.at.checked_add_signed(distance)?..)?);
                numbers.clear();
                numbers.extend(self.rows.iter().map_while(number));
                if numbers.len() == self.rows.len() {
                    found.extend(
                        explain(self, encoding, &numbers).map(|column| Column { distance, ..column }),
                    );
                }
            }
        }
        found
    }

    /// Rows repeat, so a field may not overlap another in the row before or behind it either.
    fn is_free(&self, span: Range<isize>, found: &[Column]) -> bool {
        let Some(address) = self.address else {
            return span.end <= 0
                && found.iter().all(|other| span.end <= other.distance || other.span().end <= span.start);
        };
        let mut taken = found.iter().map(Column::span).chain(std::iter::once(0..address.width() as isize));
        !taken.any(|other| {
            [-self.stride, 0, self.stride]
                .iter()
                .any(|shift| span.start + shift < other.end && other.start < span.end + shift)
        })
    }

    fn site(&self, nth: usize) -> &Site {
        &self.sites[self.rows[nth].site]
    }

    /// The column that `way` gives with some base, if that is right in every row.
    fn fitting(&self, way: Reference, numbers: &[i64]) -> Option<Column> {
        let way = Reference { base: numbers[0] - way.value(self.site(0))?, ..way };
        if !(1..numbers.len()).all(|nth| way.value(self.site(nth)) == Some(numbers[nth])) {
            return None;
        }
        let varies = numbers.iter().any(|&number| number != numbers[0]);
        Some(Column { distance: 0, way, varies, bases: Vec::new() })
    }

    /// Whether the first two numbers differ about as a length or an end does. Few do, and this is quick to tell.
    fn may_be_exact(&self, numbers: &[i64]) -> bool {
        let [first, second, ..] = *numbers else { return true };
        let quantities =
            |site: &Site| [site.stream_len, site.payload_len, site.end()].map(|bytes| bytes as i64);
        let pairs = quantities(self.site(0)).into_iter().zip(quantities(self.site(1)));
        pairs.map(|(a, b)| (second - first).abs_diff(b - a)).any(|error| error < WIDEST_ROUNDING.into())
    }

    fn exactly(&self, encoding: Encoding, numbers: &[i64]) -> Option<Column> {
        if !self.may_be_exact(numbers) {
            return None;
        }
        let rounded = |holds| {
            [0, 2, 4, WIDEST_ROUNDING]
                .map(|align| Reference { align, ..Reference::field(holds, encoding, 0) })
        };
        let is_length = |column: &Column| match column.way.base {
            0 => true,
            _ if !column.varies => false,
            base if numbers.len() > 2 => base.abs() <= LARGEST_BASE,
            base => base == -(HEADER_LEN as i64),
        };
        let is_end = |column: &Column| {
            self.address
                .is_some_and(|address| address.encoding == Some(encoding) && address.base == column.way.base)
        };
        let lengths = [Reference::field(Holds::PayloadLength, encoding, 0)]
            .into_iter()
            .chain(rounded(Holds::StreamLength));
        let length = lengths.filter_map(|way| self.fitting(way, numbers)).find(is_length);
        length.or_else(|| {
            rounded(Holds::End).into_iter().filter_map(|way| self.fitting(way, numbers)).find(is_end)
        })
    }

    /// A column of equal numbers may be anything, unless each stream's place has just that length.
    fn in_steps(&self, encoding: Encoding, numbers: &[i64]) -> Option<Column> {
        let length = Reference::field(Holds::StreamLength, encoding, 0);
        let ways = ALIGNMENTS
            .into_iter()
            .flat_map(|step| [Reference { align: step, ..length }, Reference { unit: step, ..length }]);
        // A loop that counts down to -1 takes one less.
        let is_plain = |column: &Column| matches!((column.way.base, column.way.unit), (0, _) | (-1, 1..));
        let column = ways.filter_map(|way| self.fitting(way, numbers)).find(is_plain)?;
        let fills_its_place = |nth: usize| {
            let site = self.site(nth);
            let next = self.sites.get(self.rows[nth].site + 1);
            next.is_none_or(|next| {
                next.position == site.position + site.stream_len.next_multiple_of(column.way.grain())
            })
        };
        let is_snug = (0..numbers.len()).all(fills_its_place);
        let different = numbers.iter().collect::<HashSet<_>>().len();
        let tells_its_unit = column.varies || column.way.unit == 0;
        let follows_in_few_rows = column.varies && numbers.len() > 2;
        match is_snug {
            _ if different >= FEWEST_TO_FOLLOW => Some(column),
            true if tells_its_unit => Some(column),
            _ => (is_snug || follows_in_few_rows).then(|| Column { way: column.way.doubted(), ..column }),
        }
    }

    /// A column that rises and falls with the lengths is one of them, in the unit that comes closest.
    fn roughly(&self, encoding: Encoding, numbers: &[i64]) -> Option<Column> {
        let mut by_length: Vec<_> =
            (0..numbers.len()).map(|nth| (self.site(nth).stream_len, numbers[nth])).collect();
        by_length.sort_unstable();
        let rises = by_length.windows(2).filter(|pair| pair[0].1 < pair[1].1).count();
        let follows = by_length
            .windows(2)
            .all(|pair| if pair[0].0 == pair[1].0 { pair[0].1 == pair[1].1 } else { pair[0].1 <= pair[1].1 });
        let ((shortest, least), (longest, most)) = (by_length[0], by_length[by_length.len() - 1]);
        if !follows || rises < FEWEST_TO_FOLLOW || most - least > 2 * (longest - shortest) as i64 {
            return None;
        }
        let unit =
            1 << ((longest - shortest) as f64 / (most - least) as f64).log2().round().clamp(0.0, 16.0) as u32;
        let way = Reference { unit, ..Reference::field(Holds::StreamLength, encoding, 0) }.doubted();
        let bases = (0..numbers.len()).map(|nth| Some(numbers[nth] - way.value(self.site(nth))?));
        let bases: Vec<_> = bases.collect::<Option<_>>()?;
        // Any rising numbers follow streams that get longer, but only lengths come this close.
        bases
            .iter()
            .all(|base| base.abs() * i64::from(unit) <= LARGEST_BASE + 2 * i64::from(unit))
            .then_some(Column { distance: 0, way, varies: true, bases })
    }
}
