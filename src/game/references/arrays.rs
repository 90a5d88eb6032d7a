//! Arrays that have a number for each stream: its length, or its address in larger units.
//!
//! Such numbers do not name their streams as addresses do, so the order of the rows must be known.

use super::columns::{ColumnSearch, Row};
use super::haystack::Haystack;
use super::links::Links;
use super::rows::Table;
use crate::game::model::{Reference, Site};
use std::collections::HashSet;

const LONGEST_ROW: usize = 64;

/// What each different number adds to the evidence, and what is needed beyond the size of the search.
const NUMBER_BITS: usize = 11;
const MARGIN_BITS: usize = 14;

/// For each stream that has a row, the number of that row.
#[derive(PartialEq)]
pub(super) struct RowOrder(Vec<(usize, usize)>);

impl RowOrder {
    pub fn of_streams(count: usize) -> Self {
        Self((0..count).map(|site| (site, site)).collect())
    }

    pub fn of_table(table: &Table) -> Self {
        let row = |row: &Row| (row.site, (row.at - table.rows[0].at) / table.shape.stride);
        Self(table.rows.iter().map(row).collect())
    }

    /// An array right behind its table may start with a number that passes for one more row.
    pub fn without_repeats(&self) -> Self {
        let mut seen = HashSet::new();
        Self(self.0.iter().copied().filter(|(site, _)| seen.insert(*site)).collect())
    }
}

/// The stream whose number is sought first. The longest has the rarest one.
pub(super) fn anchor(sites: &[Site]) -> usize {
    (0..sites.len()).max_by_key(|&site| sites[site].stream_len).unwrap_or(0)
}

/// Numbers that rise in equal steps are one fact, however many they are.
fn facts<'a>(way: &Reference, sites: impl Iterator<Item = &'a Site>) -> usize {
    let values: Vec<_> = sites.filter_map(|site| way.value(site)).collect();
    let steps = values.windows(2).map(|pair| pair[1] - pair[0]).filter(|&step| step != 0);
    steps.collect::<HashSet<_>>().len() + 1
}

/// Whether such an array could be told from chance anywhere.
pub(super) fn is_telling(way: &Reference, sites: &[Site]) -> bool {
    facts(way, sites.iter().take(64)) > 2
}

/// The arrays in which the field `sighted` is the row of the stream `anchor`. Each is its fields, with their streams.
pub(super) fn through(
    haystack: &Haystack,
    sites: &[Site],
    order: &RowOrder,
    (anchor, sighted): (usize, Reference),
) -> Vec<Vec<(usize, Reference)>> {
    let Some(&(_, anchor_row)) = order.0.iter().find(|(site, _)| *site == anchor) else { return Vec::new() };
    let with_stride = |stride: usize| {
        let first = sighted.place.at.checked_sub(anchor_row * stride)?;
        let row = |&(site, row): &(usize, usize)| {
            let field = Reference { table: Some(first), ..sighted.at(first + row * stride) };
            field.describes(haystack.bytes.get(field.place.at..)?, &sites[site]).then_some((site, field))
        };
        order.0.iter().map(row).collect::<Option<Vec<_>>>()
    };
    let mut arrays: Vec<_> = (sighted.width()..=LONGEST_ROW).filter_map(with_stride).collect();
    if arrays.is_empty() {
        return arrays;
    }
    let facts = facts(&sighted, order.0.iter().map(|&(site, _)| &sites[site]));
    let bits = facts * (NUMBER_BITS + 2 * (sighted.width() - 2));
    let search_bits = (haystack.len() * LONGEST_ROW).max(1).ilog2() as usize;
    if bits < search_bits + MARGIN_BITS / 2 {
        arrays.clear();
    }
    // With some evidence but not enough, the user is asked.
    for (_, field) in arrays.iter_mut().flatten() {
        field.is_doubt = bits < search_bits + MARGIN_BITS;
    }
    arrays
}

/// The lengths that stand in the same rows as an array of addresses.
pub(super) fn columns_beside(
    haystack: &Haystack,
    links: &Links,
    addresses: &[(usize, Reference)],
) -> Vec<(usize, Reference)> {
    let rows: Vec<_> = addresses.iter().map(|&(site, field)| Row { at: field.place.at, site }).collect();
    let stride = rows.windows(2).map(|pair| pair[1].at.abs_diff(pair[0].at)).min().unwrap_or(0) as isize;
    let (_, address) = addresses[0];
    let encodings = links.machine.numbers;
    let search = ColumnSearch {
        bytes: haystack.bytes,
        rows: &rows,
        sites: &links.sites,
        encodings,
        address: Some(address),
        reach: 1 - stride..stride,
        stride,
    };
    let mut fields = Vec::new();
    for column in search.rounded(search.exact()) {
        let in_table = |field: Reference| Reference { table: field.table.or(address.table), ..field };
        fields.extend((0..rows.len()).map(|nth| (rows[nth].site, in_table(column.field(&rows, nth)))));
    }
    fields
}
