//! A table as a CSV file, and the file back as Excel and LibreOffice save it.

use super::RecordSheet;
use super::table::{ROW, Table};
use crate::assets::kinds::Members;
use crate::assets::kinds::text::utf8;
use crate::assets::{Material, Unfit, unfit};
use std::collections::HashMap;

/// Excel reads a file as UTF-8 only if it starts so.
const BYTE_ORDER_MARK: &str = "\u{feff}";

const SEPARATORS: [u8; 3] = *b",;\t";

/// In front of a text, it keeps a spreadsheet from reading that as anything else.
const GUARD: char = '\'';

/// The words that a spreadsheet turns into a truth value, in the languages that most of these games have.
const TRUTHS: [&str; 12] = [
    "true",
    "false",
    "wahr",
    "falsch",
    "vrai",
    "faux",
    "vero",
    "falso",
    "verdadero",
    "waar",
    "onwaar",
    "prawda",
];

const HOW_TO_SAVE: &str = "In Excel, save it as \"CSV UTF-8\". In LibreOffice, choose the character set \"Unicode (UTF-8)\" \
    when you open and save it";

/// Whether a spreadsheet may take a text for a formula, a number or a date, or trim it.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches(GUARD);
    let starts_oddly = text.starts_with(|first: char| !first.is_alphabetic());
    let may_be_date = text.contains(|letter: char| letter.is_ascii_digit());
    starts_oddly || may_be_date || text.ends_with(' ') || TRUTHS.contains(&text.to_lowercase().as_str())
}

fn unguarded(cell: &str) -> &str {
    cell.strip_prefix(GUARD).filter(|text| needs_guard(text)).unwrap_or(cell)
}

pub(super) fn write(sheet: &RecordSheet) -> Result<Vec<u8>, Unfit> {
    // A text with another separator in it must stay one cell for a spreadsheet that goes by that.
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(Vec::from(BYTE_ORDER_MARK));
    writer.write_record(&sheet.header).map_err(unfit)?;
    for row in &sheet.rows {
        let guarded = |(cell, &is_text): (&String, &bool)| {
            if is_text && needs_guard(cell) { format!("{GUARD}{cell}") } else { cell.clone() }
        };
        writer.write_record(row.iter().zip(&sheet.are_texts).map(guarded)).map_err(unfit)?;
    }
    writer.into_inner().map_err(unfit)
}

/// The lines of a file that are not blank, with the separator that gives its header a column for the rows' numbers.
fn lines_of(text: &str) -> Result<Vec<csv::StringRecord>, Unfit> {
    let text = if text.starts_with("sep=") { text.split_once('\n').unwrap_or_default().1 } else { text };
    for separator in SEPARATORS {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let is_blank = |line: &csv::StringRecord| line.iter().all(|cell| cell.trim().is_empty());
        let mut lines = reader.into_records().filter(|line| !line.as_ref().is_ok_and(is_blank)).peekable();
        if let Some(Ok(header)) = lines.peek()
            && header.iter().any(|name| name.trim().eq_ignore_ascii_case(ROW))
        {
            return lines.collect::<Result<_, _>>().map_err(unfit);
        }
    }
    if text.lines().next().is_some_and(is_misread) {
        return Err(unfit(format!("it was opened in another encoding than UTF-8. {HOW_TO_SAVE}")));
    }
    Err(unfit(format!("its first line must be the header, with the column {ROW:?}")))
}

/// Whether a text is UTF-8 that a program took for Windows' own letters.
fn is_misread(text: &str) -> bool {
    let bytes = yore::code_pages::CP1252.encode(text);
    !text.is_ascii() && bytes.is_ok_and(|bytes| std::str::from_utf8(&bytes).is_ok())
}

/// Whether a cell looks as if it was saved in an encoding that lacks some of its letters.
fn has_lost_letters(old: &str, new: &str) -> bool {
    let is_lost = |(old, new): (char, char)| old == new || !old.is_ascii();
    let keeps_all_else =
        old.chars().count() == new.chars().count() && old.chars().zip(new.chars()).all(is_lost);
    keeps_all_else || new.matches('?').count() > old.matches('?').count()
}

/// The place in the file of each of a table's columns.
fn places_of(table: &Table, header: &csv::StringRecord) -> Result<Vec<usize>, Unfit> {
    let is_named = |name: &str, wanted: &str| name.trim().eq_ignore_ascii_case(wanted.trim());
    let mut faults = Vec::new();
    let mut places = Vec::new();
    for wanted in table.header() {
        match Vec::from_iter((0..header.len()).filter(|&nth| is_named(&header[nth], wanted)))[..] {
            [only] => places.push(only),
            _ => faults.push(unfit(format!("it must have one column {wanted:?}"))),
        }
    }
    let is_added =
        |name: &&str| !name.trim().is_empty() && !table.header().any(|wanted| is_named(name, wanted));
    faults
        .extend(header.iter().filter(is_added).map(|name| unfit(format!("the game has no column {name:?}"))));
    Unfit::unless_any(faults).map(|()| places)
}

/// The line of each of a table's rows, with its cells in the table's order.
fn rows_of<'a>(table: &Table, lines: &'a [csv::StringRecord]) -> Result<Vec<Vec<&'a str>>, Unfit> {
    let places = places_of(table, &lines[0])?;
    let numbers: HashMap<_, _> =
        table.rows.iter().enumerate().map(|(nth, row)| (&row.key[..], nth)).collect();
    let mut rows = vec![Vec::new(); table.rows.len()];
    let mut faults = Vec::new();
    for line in &lines[1..] {
        let mut cells: Vec<_> = places.iter().map(|&place| line.get(place).unwrap_or_default()).collect();
        let key: Vec<_> = cells.drain(..table.key_names.len()).collect();
        let name = table.row_name(&key);
        let parsed: Option<Vec<usize>> = key.iter().map(|number| number.trim().parse().ok()).collect();
        let has_more =
            line.iter().enumerate().any(|(nth, cell)| !places.contains(&nth) && !cell.trim().is_empty());
        match parsed.and_then(|key| numbers.get(&key[..])) {
            None => faults.push(unfit(format!("the game has no {name}, and rows cannot be added"))),
            Some(&nth) if !rows[nth].is_empty() => faults.push(unfit(format!("it has {name} twice"))),
            Some(&nth) => {
                faults.extend(has_more.then(|| {
                    unfit(format!("{name} has a cell under no header: put a text with a comma in quotes"))
                }));
                // The last cell keeps a row with no columns from looking absent.
                rows[nth] = cells.into_iter().chain([""]).collect();
            }
        }
    }
    let mut lacking = table.rows.iter().zip(&rows).filter(|(_, cells)| cells.is_empty());
    if let Some((first, _)) = lacking.next() {
        let others = Some(lacking.count()).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
        faults.push(unfit(format!(
            "it lacks {}{}, and rows cannot be removed",
            table.row_name(&first.key),
            others.unwrap_or_default()
        )));
    }
    Unfit::unless_any(faults).map(|()| rows)
}

/// What each cell stores that the file has changed. It fails with every value that does not fit.
pub(super) fn changed_cells(table: &Table, asset: &Material, file: &[u8]) -> Result<Members, Unfit> {
    let text = utf8(file).map_err(|_| unfit(format!("it must be saved as UTF-8. {HOW_TO_SAVE}")))?;
    let lines = lines_of(text)?;
    let mut changed = Members::new();
    let mut faults = Vec::new();
    for (row_number, (row, cells)) in table.rows.iter().zip(rows_of(table, &lines)?).enumerate() {
        for (column_number, (column, cell)) in table.columns.iter().zip(cells).enumerate() {
            let (old, new) = (column.shown(asset, row.start), unguarded(cell).replace("\r\n", "\n"));
            if new == old {
                continue;
            }
            let place = table.cell_name(row, column);
            // Only a file with no letter beyond ASCII can be in another encoding and still pass as UTF-8.
            if is_misread(&new) || column.is_text() && file.is_ascii() && has_lost_letters(&old, &new) {
                faults.push(unfit(format!(
                    "{place} has {new:?}, which seems to have lost letters. {HOW_TO_SAVE}"
                )));
                continue;
            }
            match column.parse(&new, asset, &place) {
                Ok(stored) if stored == column.stored(asset.bytes, row.start) => {}
                Ok(stored) => drop(changed.insert(table.member(row_number, column_number), stored)),
                Err(fault) => faults.push(fault),
            }
        }
    }
    Unfit::unless_any(faults).map(|()| changed)
}

#[test]
fn every_text_comes_back_from_its_guard() {
    for text in ["007", "=1+1", "-", "@A1", " x", "x ", "MAR 1", "True", "'007", "''=1"] {
        assert!(needs_guard(text), "{text}");
        assert_eq!(unguarded(&format!("'{text}")), text);
    }
    for text in ["", "Sword", "'Tis", "O'Neil", "Éclair"] {
        assert!(!needs_guard(text) && unguarded(text) == text, "{text}");
    }
}
