//! Arrays that have a number for each stream: its length, or its address in larger units.
//!
//! Such numbers do not name their streams as addresses do, so the order of the rows must be known.

use super::haystack::Haystack;
use crate::format::header::HEADER_LEN;
use crate::game::model::{Encoding, Holds, Reference, Site};
use std::collections::HashSet;

const LONGEST_ROW: usize = 64;

/// A number that stands in more places than this says nothing.
const MOST_ANCHORS: usize = 4096;

/// What each different number adds to the evidence, and what is needed beyond the size of the search.
const NUMBER_BITS: usize = 11;
const MARGIN_BITS: usize = 14;

fn quantities(sites: &[Site]) -> impl Iterator<Item = (Holds, u16, i64)> {
    let lengths = [1, 2, 4].map(|unit| (Holds::StreamLength, unit, 0));
    let others = [
        (Holds::StreamLength, 1, -(HEADER_LEN as i64)),
        (Holds::PayloadLength, 1, 0),
        (Holds::PayloadLength, 2, 0),
    ];
    let divides = |&unit: &u16| sites.iter().all(|site| site.position % usize::from(unit) == 0);
    let addresses =
        [2, 4, 16, 256, 512, 2048].into_iter().filter(divides).map(|unit| (Holds::Address, unit, 0));
    lengths.into_iter().chain(others).chain(addresses)
}

/// Each array, as the site and the field of each of its rows. `order` has the number of a row, and its site.
pub(super) fn find(
    haystack: &Haystack,
    sites: &[Site],
    order: &[(usize, usize)],
) -> Vec<Vec<(usize, Reference)>> {
    let mut arrays = Vec::new();
    for ((holds, unit, base), encoding) in quantities(sites).flat_map(|it| {
        [Encoding::U32Be, Encoding::U32Le, Encoding::U16Be, Encoding::U16Le].map(|encoding| (it, encoding))
    }) {
        let field =
            Reference { unit: if unit > 1 { unit } else { 0 }, ..Reference::field(holds, encoding, base) };
        let values: Vec<_> = order.iter().map(|&(_, site)| field.value(&sites[site]).unwrap_or(0)).collect();
        // Numbers that rise in equal steps are one fact, however many they are.
        let facts = values
            .windows(2)
            .map(|pair| pair[1] - pair[0])
            .filter(|&step| step != 0)
            .collect::<HashSet<_>>()
            .len()
            + 1;
        let bits = facts * (NUMBER_BITS + 2 * (encoding.width() - 2));
        let Some(&(anchor, site)) = order
            .last()
            .filter(|_| bits >= MARGIN_BITS + (haystack.len() * LONGEST_ROW).max(1).ilog2() as usize)
        else {
            continue;
        };
        let Some(needle) = field.bytes(&sites[site]) else { continue };
        let finder = memchr::memmem::Finder::new(&needle);
        let anchors = haystack
            .ranges
            .iter()
            .flat_map(|range| finder.find_iter(&haystack.bytes[range.clone()]).map(|at| range.start + at));
        for (at, stride) in anchors
            .take(MOST_ANCHORS)
            .flat_map(|at| (encoding.width()..=LONGEST_ROW).map(move |stride| (at, stride)))
        {
            let row = |&(row, site): &(usize, usize)| {
                let at = at.checked_sub((anchor - row) * stride)?;
                field.describes(&haystack.bytes[at..], &sites[site]).then_some((site, field.at(at)))
            };
            arrays.extend(order.iter().map(row).collect::<Option<Vec<_>>>());
        }
    }
    arrays
}
