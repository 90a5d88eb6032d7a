//! Finds a table of strings, or a list of them.

use crate::assets::kinds::Strings;
use crate::assets::{Encoding, Layout, TableRule};

const OFFSETS: [Encoding; 4] = [Encoding::U32Be, Encoding::U32Le, Encoding::U16Be, Encoding::U16Le];

const FEWEST_IN_TABLE: usize = 3;
const FEWEST_IN_LIST: usize = 6;
const LONGEST_HEADER: usize = 512;

/// Whether `bytes` are mostly words, with at least so many ends of strings. Games add accents and control codes.
fn are_strings(bytes: &[u8], fewest: usize) -> bool {
    let sample = &bytes[..bytes.len().min(16 << 10)];
    let count = |test: fn(&u8) -> bool| sample.iter().filter(|byte| test(byte)).count();
    // Most payloads fail on their first bytes.
    let start = &sample[..sample.len().min(512)];
    if 4 * start.iter().filter(|&&byte| byte > b'~').count() > start.len() {
        return false;
    }
    let filled = count(|&byte| byte != 0);
    let pairs = |test: fn(u8, u8) -> bool| sample.windows(2).filter(|pair| test(pair[0], pair[1])).count();
    let ends = pairs(|byte, next| byte != 0 && next == 0);
    ends >= fewest
        && filled >= 3 * ends
        && 100 * count(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()) >= 85 * filled
        && 2 * count(u8::is_ascii_alphabetic) >= filled
        && 100 * count(|byte| b"aeiouAEIOU".contains(byte)) >= 12 * filled
        && 5 * pairs(|byte, next| byte == next && byte.is_ascii_alphanumeric()) < filled
}

/// How many rows a table at `at` has, if its numbers count from `origin`: it ends where its first string starts.
fn rows_to_first_string(
    number: impl Fn(usize) -> usize,
    at: usize,
    width: usize,
    origin: usize,
    len: usize,
) -> Option<usize> {
    let mut first = len;
    let mut rows = 0;
    while at + (rows + 1) * width <= first {
        let start = number(rows).checked_add(origin).filter(|&start| start <= len)?;
        // A zero may close the table.
        if start < at + (rows + 1) * width {
            return (number(rows) == 0 && first == at + (rows + 1) * width).then_some(rows);
        }
        first = first.min(start);
        rows += 1;
    }
    Some(rows)
}

fn table(bytes: &[u8]) -> Option<TableRule> {
    for (encoding, at) in OFFSETS.into_iter().flat_map(|encoding| [0, 2, 4, 8].map(|at| (encoding, at))) {
        let width = encoding.width();
        let number = |row: usize| {
            bytes.get(at + row * width..).and_then(|field| encoding.read(field)).unwrap_or(0) as usize
        };
        // Offsets count from the start of the payload, of the table, or of the strings.
        let mut readings: Vec<_> = [0, at]
            .into_iter()
            .filter_map(|origin| {
                Some((rows_to_first_string(number, at, width, origin, bytes.len())?, origin))
            })
            .collect();
        if number(0) == 0 {
            let rising =
                (1..).take_while(|&row| number(row) > number(row - 1) && number(row) < bytes.len()).count()
                    + 1;
            readings.extend((rising.saturating_sub(2)..=rising).map(|rows| (rows, at + rows * width)));
        }
        for (rows, origin) in readings.into_iter().filter(|&(rows, _)| rows >= FEWEST_IN_TABLE) {
            let starts = || (0..rows).map(|row| number(row) + origin);
            let first = starts().min().unwrap_or(0);
            let is_start = |start: usize| start == first || bytes.get(start - 1) == Some(&0);
            let strings = bytes.get(first..).unwrap_or_default();
            // The table must lead to all the strings, or those behind a longer one would be lost.
            let ends = strings.windows(2).filter(|pair| pair[0] != 0 && pair[1] == 0).count();
            if 10 * starts().filter(|&start| is_start(start)).count() >= 9 * rows
                && ends <= rows
                && are_strings(strings, FEWEST_IN_TABLE)
            {
                return Some(TableRule { at, rows, encoding, base: -(origin as i64), row_bytes: None });
            }
        }
    }
    None
}

/// Where the strings of a list start, behind any header of numbers.
fn list_start(bytes: &[u8]) -> Option<usize> {
    let is_words = |piece: &[u8]| piece.iter().filter(|byte| byte.is_ascii_alphabetic()).count() >= 2;
    let mut start = 0;
    for piece in bytes.split(|&byte| byte == 0) {
        if start > LONGEST_HEADER.min(bytes.len() / 3) {
            return None;
        }
        if is_words(piece) {
            // Numbers with the high byte first end in a byte that is not zero.
            let glued = piece.iter().take_while(|byte| !(b' '..=b'~').contains(byte)).count();
            return Some(if start % 2 == 1 { start + glued.max(1) } else { start + glued });
        }
        start += piece.len() + 1;
    }
    None
}

/// How to read `bytes`, if they are strings and little else.
pub fn strings(bytes: &[u8]) -> Option<Strings> {
    if !are_strings(&bytes[bytes.len() / 2..], 1) {
        return None;
    }
    if let Some(table) = table(bytes) {
        return Some(Strings { table: Some(table), ..Strings::default() });
    }
    let start = list_start(bytes).filter(|&start| are_strings(&bytes[start..], FEWEST_IN_LIST))?;
    Some(Strings { layout: Some(Layout::List), skip: (start > 0).then_some(start), ..Strings::default() })
}
