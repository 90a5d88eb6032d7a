//! A number among other pointers is a pointer. So lists whose rows differ in length need no table.

use super::links::{Described, Links};
use crate::game::model::{Encoding, Holds, NodeId, Place};
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

/// The pointers of one list lie no further apart than this, and lead to at least so many streams.
const FARTHEST: usize = 128;
const FEWEST_STREAMS: usize = 3;

/// A length in a row lies no further from its address, and a round address no further from another.
const ONE_ROW: usize = 32;

/// So many tables in one list are only its patterns.
const FEWEST_MERGED: usize = 3;

/// An address in a list: its place, its stream, and its number among the references of that.
type Entry = (usize, usize, usize);

impl Links {
    pub(super) fn gather_lists(&mut self) {
        let mut by_way: BTreeMap<_, Vec<Entry>> = BTreeMap::new();
        for (site, references) in self.references.iter().enumerate() {
            for (nth, field) in references.iter().enumerate() {
                let is_doubted_table = field.is_doubt && field.table.is_some();
                let is_in_data = field.holds == Holds::Address && !field.is_operand && !is_doubted_table;
                if let Some(encoding) = field.encoding.filter(|encoding| is_in_data && encoding.width() > 2) {
                    by_way.entry((field.place.node, encoding, field.base)).or_default().push((
                        field.place.at,
                        site,
                        nth,
                    ));
                }
            }
        }
        let mut lists = Vec::new();
        for ((node, encoding, _), mut entries) in by_way {
            entries.sort_unstable();
            lists.extend(
                entries.chunk_by(|a, b| b.0 - a.0 <= FARTHEST).map(|list| (node, encoding, list.to_vec())),
            );
        }
        // Where a bank may stand before its address or behind it, the longer list is the right reading.
        lists.sort_by_key(|(.., list)| std::cmp::Reverse(list.len()));
        for (node, encoding, list) in lists {
            let is_telling = |&&(_, site, nth): &&Entry| !self.is_round(site) && self.is_open(site, nth);
            if list.iter().filter(is_telling).map(|&(_, site, _)| site).collect::<HashSet<_>>().len()
                >= FEWEST_STREAMS
            {
                self.believe(&list);
                self.describe(node, encoding, &list);
            }
        }
        self.believe_lengths_in_rows();
    }

    fn is_round(&self, site: usize) -> bool {
        self.sites[site].position.is_multiple_of(0x100)
    }

    /// Whether no other reference is sure of its bytes.
    fn is_open(&self, site: usize, nth: usize) -> bool {
        let field = &self.references[site][nth];
        !field.is_doubt || !self.is_claimed(field)
    }

    fn believe_one(&mut self, site: usize, nth: usize) {
        if self.is_open(site, nth) {
            self.references[site][nth].is_doubt = false;
            self.claimed.extend(self.references[site][nth].places());
        }
    }

    fn believe(&mut self, list: &[Entry]) {
        for (row, &(at, site, nth)) in list.iter().enumerate() {
            let mut neighbours = list[row.saturating_sub(1)..list.len().min(row + 2)].iter();
            if !self.is_round(site) || neighbours.any(|other| (1..=ONE_ROW).contains(&other.0.abs_diff(at))) {
                self.believe_one(site, nth);
            }
        }
    }

    /// A stream's length that stands beside its address is no chance.
    fn believe_lengths_in_rows(&mut self) {
        for site in 0..self.sites.len() {
            for nth in 0..self.references[site].len() {
                let length = self.references[site][nth];
                let is_in_its_row = |place: Place| {
                    place.node == length.place.node && place.at.abs_diff(length.place.at) <= ONE_ROW
                };
                let has_address = self.references[site]
                    .iter()
                    .any(|other| other.is(Holds::Address) && is_in_its_row(other.place));
                if length.holds == Holds::StreamLength && length.table.is_none() && has_address {
                    self.believe_one(site, nth);
                }
            }
        }
    }

    /// Tells of a list once, in place of the tables that were found in it.
    fn describe(&mut self, node: NodeId, encoding: Encoding, list: &[Entry]) {
        let span: Range<usize> = list[0].0..list[list.len() - 1].0 + 1;
        let is_in_it = |table: &Described| {
            table.start.is_some_and(|start| start.node == node && span.contains(&start.at))
        };
        if (1..FEWEST_MERGED).contains(&self.indexes.iter().filter(|table| is_in_it(table)).count()) {
            return;
        }
        self.indexes.retain(|table| !is_in_it(table));
        self.indexes.push(Described {
            what: "lists of pointers",
            start: Some(Place { node, at: span.start }),
            form: format!("{}, over {} bytes", encoding.name(), span.len() + encoding.width() - 1),
            streams: list.iter().map(|&(_, site, _)| site).collect::<HashSet<_>>().len(),
        });
    }
}
