//! A table of addresses, as it was found.

use super::columns::{Column, Row};
use super::links::Pointer;
use crate::game::model::{Certainty, Encoding, Holds, Reference, Site};
use std::collections::HashSet;

pub(super) fn site_at(sites: &[Site], position: i64) -> Option<usize> {
    sites.binary_search_by_key(&usize::try_from(position).ok()?, |site| site.position).ok()
}

/// How each row holds its address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RowForm {
    pub encoding: Encoding,
    pub base: i64,
    pub stride: usize,
}

pub(super) struct Table {
    pub shape: RowForm,
    pub rows: Vec<Row>,
    /// What else each row holds.
    pub columns: Vec<Column>,
    /// The rows behind the last that hold the end of its stream.
    pub end_markers: Vec<Reference>,
    /// The rows that lead to bytes in no stream.
    pub pointers: Vec<Pointer>,
    /// How many different streams it leads to.
    pub streams: usize,
    pub has_usual_base: bool,
    pub certainty: Certainty,
    /// It may be chance or mean something else, so the user is asked.
    pub is_doubt: bool,
}

impl Table {
    pub fn new(shape: RowForm, rows: Vec<Row>, has_usual_base: bool) -> Self {
        Self {
            shape,
            streams: rows.iter().map(|row| row.site).collect::<HashSet<_>>().len(),
            rows,
            columns: Vec::new(),
            end_markers: Vec::new(),
            pointers: Vec::new(),
            has_usual_base,
            certainty: Certainty::Guessed,
            is_doubt: false,
        }
    }

    pub fn address(&self) -> Reference {
        Reference::field(Holds::Address, self.shape.encoding, self.shape.base)
    }

    pub fn last(&self) -> Row {
        self.rows[self.rows.len() - 1]
    }

    /// The rows from its first to its last, those that lead to no stream too.
    pub fn slots(&self) -> usize {
        (self.last().at - self.rows[0].at) / self.shape.stride + 1
    }

    /// Each field, and the stream that it belongs to. A column that is in doubt counts as a table of its own.
    pub fn fields(&self) -> Vec<(usize, Reference)> {
        let start = self.rows[0].at;
        let own = |field: Reference| Reference {
            certainty: self.certainty,
            is_doubt: self.is_doubt || field.is_doubt,
            table: field.table.or(Some(start)),
            ..field
        };
        let mut fields = Vec::new();
        for (nth, row) in self.rows.iter().enumerate() {
            fields.push((row.site, own(self.address().at(row.at))));
            fields.extend(self.columns.iter().map(|column| (row.site, own(column.field(&self.rows, nth)))));
        }
        fields.extend(self.end_markers.iter().map(|marker| (self.last().site, own(*marker))));
        fields
    }

    /// Whether it has only round or counting numbers, which many other things have too.
    pub fn is_weak(&self, sites: &[Site]) -> bool {
        let positions: Vec<_> = self.rows.iter().map(|row| sites[row.site].position).collect();
        let steps: HashSet<_> = positions.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
        let is_counting = positions.len() > 2 && steps.len() == 1;
        let is_round = positions.iter().all(|position| position.is_multiple_of(0x100));
        (is_counting || is_round) && !self.columns.iter().any(|column| column.varies)
    }

    pub fn in_words(&self) -> String {
        let RowForm { encoding, base, stride } = self.shape;
        let base = match base {
            0 => String::new(),
            ..0 => format!(", base -{:#x}", base.unsigned_abs()),
            _ => format!(", base {base:#x}"),
        };
        let lengths = if self.columns.is_empty() { "" } else { ", with lengths" };
        format!("{}, rows of {stride} bytes{base}{lengths}", encoding.name())
    }
}
