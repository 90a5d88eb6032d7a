//! Rows of numbers and texts, as CSV files. Each cell is a member, so mods of different cells stack.

mod cells;
mod spreadsheet;
mod table;

use super::{AssetKind, Clues, Convert, Members};
use crate::assets::splice;
use crate::assets::{Bits, Encoding, Files, Leniency, Material, Taken, Unfit, detect, unfit};
use serde::{Deserialize, Serialize};
use table::Table;

settings!(Records {
    /// The bytes in front of the first row.
    skip: usize,
    row_bytes: usize,
    /// Without it, the rows fill the asset.
    rows: usize,
    fields: Vec<Field>,
    code_page: String,
});

/// A number, a text, or more rows inside a row.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Field {
    pub name: String,
    pub at: usize,
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Encoding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bits: Option<Bits>,
    /// The bytes that a text has room for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Vec<Field>>,
}

/// One of an asset's files, for a table on a screen.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RecordSheet {
    pub suffix: String,
    /// So many of the first columns number the rows.
    pub keys: usize,
    pub header: Vec<String>,
    /// What each column can hold, in words.
    pub limits: Vec<String>,
    pub are_texts: Vec<bool>,
    pub rows: Vec<Vec<String>>,
}

impl AssetKind for Records {
    const NAME: &str = "records";
    const FILE: &str = "CSV file";
    const HAS_LETTERS: bool = true;

    fn guess(&self, bytes: &[u8], clues: &Clues) -> Option<Self> {
        if clues.is_ruled && self.fields.is_none() { detect::records(bytes, self) } else { None }
    }
}

impl Convert for Records {
    fn extension(&self) -> Option<&str> {
        Some("csv")
    }

    fn other_suffixes(&self) -> Vec<String> {
        table::inner_suffixes("", self.fields.as_deref().unwrap_or_default())
    }

    fn export(&self, asset: &Material) -> Result<Files, Unfit> {
        let file = |sheet: RecordSheet| Ok((sheet.suffix.clone(), spreadsheet::write(&sheet)?));
        self.sheets(asset)?.into_iter().map(file).collect()
    }

    fn take_back(&self, asset: &Material, files: &Files, _: Leniency) -> Result<Taken, Unfit> {
        let tables = table::read(self, asset)?;
        let mut taken = Taken::default();
        let mut faults = Vec::new();
        for (suffix, file) in files {
            let table = tables.iter().find(|table| table.suffix.eq_ignore_ascii_case(suffix));
            let changed = table.ok_or_else(|| unfit("the asset has no such rows"));
            match changed.and_then(|table| spreadsheet::changed_cells(table, asset, file)) {
                Ok(changed) => taken.members.extend(changed),
                Err(fault) => faults.push(Unfit::InFile { suffix: suffix.clone(), fault: fault.into() }),
            }
        }
        Unfit::unless_any(faults).map(|()| taken)
    }

    fn members(&self, asset: &Material) -> Result<Vec<Vec<u8>>, Unfit> {
        let tables = table::read(self, asset)?;
        let cells = tables.iter().flat_map(Table::cells);
        Ok(cells.map(|(row, column)| column.stored(asset.bytes, row.start)).collect())
    }

    fn member_name(&self, asset: &Material, member: usize) -> String {
        let tables = table::read(self, asset).unwrap_or_default();
        let name = |table: &Table| table.cell(member).map(|(row, column)| table.cell_name(row, column));
        tables.iter().find_map(name).unwrap_or_default()
    }

    fn with_members(&self, asset: &Material, changed: &Members) -> Result<Taken, Unfit> {
        let tables = table::read(self, asset)?;
        let mut bytes = asset.bytes.to_vec();
        for (&member, stored) in changed {
            let cell = tables.iter().find_map(|table| table.cell(member));
            let (row, column) = cell.ok_or_else(|| unfit("it has another count of rows"))?;
            column.store(&mut bytes, row.start, stored);
        }
        Ok(Taken::of(splice::between(asset.bytes, &bytes)))
    }

    fn lines(&self, asset: &Material) -> Option<Vec<String>> {
        let mut lines = Vec::new();
        for table in table::read(self, asset).ok()? {
            let line = |(row, column)| {
                format!("{}: {}", table.cell_name(row, column), column.shown(asset, row.start))
            };
            lines.extend(table.cells().map(line));
        }
        Some(lines)
    }
}

impl Records {
    /// The CSV file of one of its sheets, with another text in one cell.
    pub fn with_cell(
        &self,
        asset: &Material,
        [sheet, row, column]: [usize; 3],
        text: &str,
    ) -> Result<Vec<u8>, Unfit> {
        let lacks_it = || unfit("the asset has no such cell");
        let mut sheet = table::read(self, asset)?.get(sheet).ok_or_else(lacks_it)?.sheet(asset);
        *sheet.rows.get_mut(row).and_then(|cells| cells.get_mut(column)).ok_or_else(lacks_it)? = text.into();
        spreadsheet::write(&sheet)
    }

    pub fn sheets(&self, asset: &Material) -> Result<Vec<RecordSheet>, Unfit> {
        Ok(table::read(self, asset)?.iter().map(|table| table.sheet(asset)).collect())
    }
}
