//! Lays the fields of a rule over an asset. Its rows are one table, and the rows inside those are another.

use super::cells::Column;
use super::{Field, RecordSheet, Records};
use crate::assets::{Encoding, Material, Unfit, unfit};
use std::collections::HashSet;

/// The name of the column that numbers the rows.
pub(super) const ROW: &str = "row";

/// A spreadsheet opens no more rows, and an asset has no more cells. That bounds what a wrong rule can cost.
const MOST_ROWS: usize = (1 << 20) - 1;
const MOST_CELLS: usize = 1 << 22;

pub(super) struct Row {
    /// Its number, behind that of each row that it lies in.
    pub key: Vec<usize>,
    pub start: usize,
}

pub(super) struct Table {
    pub suffix: String,
    pub key_names: Vec<String>,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// The number of its first cell among the members of its asset.
    first_cell: usize,
}

/// Some rows, before their fields are laid over them.
struct Level<'a> {
    /// What its file has between the asset's name and the extension.
    infix: String,
    key_names: Vec<String>,
    rows: Vec<Row>,
    row_bytes: usize,
    fields: &'a [Field],
}

impl Field {
    /// The bytes that it takes in a row.
    pub(super) fn len(&self) -> usize {
        let of_rows = self.rows.zip(self.row_bytes).map(|(rows, len)| rows.saturating_mul(len));
        of_rows.or(self.text).unwrap_or(self.encoding.map_or(1, Encoding::width))
    }

    /// What is wrong with it, as the end of a sentence.
    fn fault(&self, row_bytes: usize) -> Option<&'static str> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " -_".contains(letter);
        let nesting = [self.rows.is_some(), self.row_bytes.is_some(), self.fields.is_some()];
        let is_number = self.encoding.is_some() || self.bits.is_some();
        let meanings = [is_number, self.text.is_some(), nesting.contains(&true)];
        let has_bits_beyond = |bits: crate::assets::Bits| bits.mask() >> (8 * self.len()) != 0;
        if !self.name.starts_with(|first: char| first.is_ascii_alphabetic())
            || !self.name.chars().all(is_plain)
        {
            Some("must have a name of letters, digits, spaces and dashes that starts with a letter")
        } else if meanings.iter().filter(|&&has| has).count() != 1 {
            Some("must have one of `as`, `text` and `fields`")
        } else if nesting.contains(&true) && nesting.contains(&false) {
            Some("must have `rows`, `row-bytes` and `fields` together")
        } else if self.len() == 0 || self.at.saturating_add(self.len()) > row_bytes {
            Some("is empty, or passes the end of its row")
        } else if self.encoding.is_some_and(|encoding| encoding.bank().is_some()) {
            Some("must be a number with no bank")
        } else if self.bits.is_some_and(has_bits_beyond) {
            Some("has bits that its number lacks")
        } else {
            None
        }
    }
}

/// What follows an asset's name in those of the files of the rows among `fields`.
pub(super) fn inner_suffixes(infix: &str, fields: &[Field]) -> Vec<String> {
    let mut all = Vec::new();
    for field in fields {
        let Some(inner) = &field.fields else { continue };
        let infix = format!("{infix}.{}", field.name);
        all.push(format!("{infix}.csv"));
        all.extend(inner_suffixes(&infix, inner));
    }
    all
}

pub(super) fn read(records: &Records, asset: &Material) -> Result<Vec<Table>, Unfit> {
    let fields = records.fields.as_deref().unwrap_or_default();
    let skip = records.skip.unwrap_or(0);
    let len = asset.bytes.len().saturating_sub(skip);
    if fields.is_empty() {
        return Err(unfit("no rows were found in it: give it `row-bytes` and `fields`"));
    }
    let row_bytes = records.row_bytes.unwrap_or(len / records.rows.unwrap_or(1).max(1));
    let fitting = len.checked_div(row_bytes).unwrap_or(0);
    let rows = records.rows.unwrap_or(fitting);
    if !(1..=fitting.min(MOST_ROWS)).contains(&rows) {
        return Err(unfit(format!(
            "its {len} bytes do not give {rows} rows of {row_bytes}, from 1 to {MOST_ROWS}"
        )));
    }
    let rows = (0..rows).map(|nth| Row { key: vec![nth], start: skip + nth * row_bytes }).collect();
    let mut tables = Vec::new();
    Level { infix: String::new(), key_names: vec![ROW.into()], rows, row_bytes, fields }
        .add_to(&mut tables, asset)?;
    Ok(tables)
}

impl Level<'_> {
    fn check(&self) -> Result<(), Unfit> {
        let mut names: HashSet<_> = self.key_names.iter().map(|name| name.to_lowercase()).collect();
        let mut faults = Vec::new();
        for field in self.fields {
            let is_taken = !names.insert(field.name.trim().to_lowercase());
            let fault = field.fault(self.row_bytes).or(is_taken.then_some("has a name that is taken"));
            faults.extend(fault.map(|fault| unfit(format!("the field {:?} {fault}", field.name))));
        }
        Unfit::unless_any(faults)
    }

    fn columns(&self, asset: &Material) -> Result<Vec<Column>, Unfit> {
        let starts: Vec<_> = self.rows.iter().map(|row| row.start).collect();
        let is_ended = |at: usize| {
            let is_named = self.fields.iter().any(|field| (field.at..field.at + field.len()).contains(&at));
            let is_end = |start: &usize| asset.bytes[start + at..].starts_with(asset.letters.end());
            at < self.row_bytes && !is_named && starts.iter().all(is_end)
        };
        let mut taken = vec![0; self.row_bytes];
        let mut columns = Vec::new();
        for field in self.fields {
            let column = Column::new(field, asset, &starts, is_ended);
            for (taken, mask) in taken[column.place.clone()].iter_mut().zip(column.mask()) {
                if *taken & mask != 0 {
                    return Err(unfit(format!("the field {:?} overlaps another", field.name)));
                }
                *taken |= mask;
            }
            columns.extend(field.fields.is_none().then_some(column));
        }
        Ok(columns)
    }

    fn add_to(self, tables: &mut Vec<Table>, asset: &Material) -> Result<(), Unfit> {
        self.check()?;
        let first_cell =
            tables.last().map_or(0, |last| last.first_cell + last.rows.len() * last.columns.len());
        if first_cell + self.rows.len().saturating_mul(self.fields.len()) > MOST_CELLS {
            return Err(unfit(format!("it has more cells than the limit of {MOST_CELLS}")));
        }
        let columns = self.columns(asset)?;
        let inner =
            self.fields.iter().filter_map(|field| self.inside(field)).collect::<Result<Vec<_>, _>>()?;
        let Self { infix, key_names, rows, .. } = self;
        tables.push(Table { suffix: format!("{infix}.csv"), key_names, columns, rows, first_cell });
        inner.into_iter().try_for_each(|level| level.add_to(tables, asset))
    }

    /// The rows of a field, if it has any.
    fn inside<'a>(&self, field: &'a Field) -> Option<Result<Level<'a>, Unfit>> {
        let (count, row_bytes, fields) = (field.rows?, field.row_bytes?, field.fields.as_deref()?);
        if self.rows.len().saturating_mul(count) > MOST_ROWS {
            return Some(Err(unfit(format!(
                "the field {:?} has more rows than the limit of {MOST_ROWS}",
                field.name
            ))));
        }
        let in_row = |row: &Row, nth: usize| Row {
            key: [&row.key[..], &[nth]].concat(),
            start: row.start + field.at + nth * row_bytes,
        };
        Some(Ok(Level {
            infix: format!("{}.{}", self.infix, field.name),
            key_names: [&self.key_names[..], std::slice::from_ref(&field.name)].concat(),
            rows: self.rows.iter().flat_map(|row| (0..count).map(move |nth| in_row(row, nth))).collect(),
            row_bytes,
            fields,
        }))
    }
}

impl Table {
    /// In the order of their numbers as members.
    pub fn cells(&self) -> impl Iterator<Item = (&Row, &Column)> {
        self.rows.iter().flat_map(|row| self.columns.iter().map(move |column| (row, column)))
    }

    pub fn member(&self, row: usize, column: usize) -> usize {
        self.first_cell + row * self.columns.len() + column
    }

    pub fn cell(&self, member: usize) -> Option<(&Row, &Column)> {
        let nth = member.checked_sub(self.first_cell)?;
        Some((self.rows.get(nth.checked_div(self.columns.len())?)?, &self.columns[nth % self.columns.len()]))
    }

    pub fn row_name(&self, key: &[impl std::fmt::Display]) -> String {
        let parts: Vec<_> =
            self.key_names.iter().zip(key).map(|(name, nth)| format!("{name} {nth}")).collect();
        parts.join(", ")
    }

    pub fn cell_name(&self, row: &Row, column: &Column) -> String {
        format!("{}, {}", self.row_name(&row.key), column.name)
    }

    pub fn header(&self) -> impl Iterator<Item = &String> {
        self.key_names.iter().chain(self.columns.iter().map(|column| &column.name))
    }

    pub fn sheet(&self, asset: &Material) -> RecordSheet {
        let cells = |row: &Row| {
            let values = self.columns.iter().map(|column| column.shown(asset, row.start));
            row.key.iter().map(usize::to_string).chain(values).collect()
        };
        let of_keys = self.key_names.iter().map(|_| String::new());
        RecordSheet {
            suffix: self.suffix.clone(),
            keys: self.key_names.len(),
            header: self.header().cloned().collect(),
            limits: of_keys.chain(self.columns.iter().map(|column| column.limit(asset))).collect(),
            are_texts: self
                .key_names
                .iter()
                .map(|_| false)
                .chain(self.columns.iter().map(Column::is_text))
                .collect(),
            rows: self.rows.iter().map(cells).collect(),
        }
    }
}
