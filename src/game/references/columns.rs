//! The lengths and ends that lie in the same rows as the addresses.

use crate::format::header::HEADER_LEN;
use crate::game::model::{Encoding, Holds, Reference, Site};
use std::ops::Range;

/// A length may count a header of up to this many bytes more or less.
const LARGEST_BASE: i64 = 64;

/// A row's place, and the site that it leads to.
pub(super) type Row = (usize, usize);

/// A field in each row: its distance from the row's place, and what it holds.
pub(super) type Column = (isize, Reference);

fn span((distance, reference): &Column) -> Range<isize> {
    *distance..distance + reference.width() as isize
}

/// The columns within `reach` of each row that are right in every row. Those of `taken` stay, and come first.
///
/// Rows are `stride` apart, so two fields may not overlap at that distance either.
pub(super) fn find(
    bytes: &[u8],
    rows: &[Row],
    sites: &[Site],
    reach: Range<isize>,
    stride: isize,
    mut taken: Vec<Column>,
) -> Vec<Column> {
    let address = taken.first().map(|(_, address)| *address);
    let mut encodings = Encoding::LINEAR;
    // A table has one byte order, and a field's low bytes alone would pass for a narrower one.
    let is_big_endian = address.as_ref().and_then(|it| it.encoding).map(Encoding::is_big_endian);
    encodings.sort_by_key(|encoding| is_big_endian.is_some_and(|order| order != encoding.is_big_endian()));
    let mut distances: Vec<_> = reach.collect();
    distances.sort_by_key(|&distance| (distance.abs(), distance < 0));

    for (encoding, &distance) in
        encodings.into_iter().flat_map(|encoding| distances.iter().map(move |distance| (encoding, distance)))
    {
        let field = |at: usize| bytes.get(at.checked_add_signed(distance)?..);
        let Some(first) = field(rows[0].0).and_then(|field| encoding.read(field)) else { continue };
        let overlaps = |other: &Column| {
            [-stride, 0, stride].iter().any(|shift| {
                distance + shift < span(other).end
                    && span(other).start < distance + shift + encoding.width() as isize
            })
        };
        // Without an address, the rows are the streams themselves.
        if taken.iter().any(overlaps) || address.is_none() && distance + encoding.width() as isize > 0 {
            continue;
        }
        let lengths = [
            (Holds::PayloadLength, 0),
            (Holds::StreamLength, 0),
            (Holds::StreamLength, 2),
            (Holds::StreamLength, 4),
            (Holds::StreamLength, 16),
        ];
        let ends = [0, 2, 4, 16].map(|align| (Holds::End, align));
        let column = lengths.into_iter().chain(ends).find_map(|(holds, align)| {
            let mut column = Reference { align, ..Reference::field(holds, encoding, 0) };
            let quantity = |&(_, site): &Row| column.value(&sites[site]);
            let base = first - quantity(&rows[0])?;
            let varies = || rows.iter().any(|row| quantity(row) != quantity(&rows[0]));
            let is_believed = match holds {
                Holds::End => address
                    .as_ref()
                    .is_some_and(|address| (address.encoding, address.base) == (Some(encoding), base)),
                _ => {
                    base == 0
                        || base.abs() <= LARGEST_BASE
                            && varies()
                            && (rows.len() > 2 || base == -(HEADER_LEN as i64))
                }
            };
            column.base = base;
            let is_right =
                |&(at, site): &Row| field(at).is_some_and(|field| column.describes(field, &sites[site]));
            (is_believed && rows.iter().all(is_right)).then_some(column)
        });
        taken.extend(column.map(|column| (distance, column)));
    }
    taken
}

/// The lengths that stand in front of each stream, within `gap` bytes, and how far in front.
pub(super) fn in_front(bytes: &[u8], sites: &[Site], gap: usize) -> Vec<(usize, Reference)> {
    let rows: Vec<_> = sites.iter().enumerate().map(|(index, site)| (site.position, index)).collect();
    let columns = find(bytes, &rows, sites, -(gap.min(16) as isize)..-1, isize::MAX / 2, Vec::new());
    columns.into_iter().map(|(distance, column)| (distance.unsigned_abs(), column)).collect()
}
