//! A payload that is all text, as UTF-8.

use super::{AssetKind, Convert, one_file, only_file};
use crate::assets::letters::Letters;
use crate::assets::splice::{self, Splice};
use crate::assets::{Files, Leniency, Material, Taken, Unfit, unfit};
use similar::{Algorithm, DiffTag};
use std::collections::HashMap;

/// A text with more words is not compared word by word, as that can take the square of their number.
const MOST_WORDS: usize = 40_000;

/// Stands for a zero inside a text, which would make git call it binary.
const ZERO: &str = "\u{2400}";

settings!(Text { code_page: String });

impl AssetKind for Text {
    const NAME: &str = "text";
    const FILE: &str = "text file";
    const HAS_LETTERS: bool = true;
}

impl Convert for Text {
    fn extension(&self) -> Option<&str> {
        Some("txt")
    }

    fn export(&self, asset: &Material) -> Result<Files, Unfit> {
        Ok(one_file("txt", decode(asset.letters, split(asset.bytes).0)?))
    }

    fn take_back(&self, asset: &Material, files: &Files, _: Leniency) -> Result<Taken, Unfit> {
        Ok(Taken::of(self.changes(asset, &import(asset, only_file(files))?)))
    }

    /// Each change is of whole words.
    fn changes(&self, asset: &Material, new: &[u8]) -> Vec<Splice> {
        let [before, after] = [asset.bytes, new].map(words);
        if before.len().max(after.len()) > MOST_WORDS {
            return splice::between(asset.bytes, new);
        }
        let mut changes = Vec::new();
        let mut at = 0;
        for step in similar::capture_diff_slices(Algorithm::Myers, &before, &after) {
            let len: usize = before[step.old_range()].iter().map(|word| word.len()).sum();
            if step.tag() != DiffTag::Equal {
                changes.push(Splice::new(at..at + len, after[step.new_range()].concat()));
            }
            at += len;
        }
        changes
    }

    fn lines(&self, asset: &Material) -> Option<Vec<String>> {
        let line = |bytes: &[u8]| asset.letters.escaped(bytes.strip_suffix(b"\r").unwrap_or(bytes));
        Some(asset.bytes.split(|byte| matches!(byte, b'\n' | 0)).map(line).collect())
    }
}

/// Each has the space or the control code that ends it.
fn words(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte <= b' ').collect()
}

/// The text, and the zeros that close it.
fn split(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1))
}

fn decode(letters: &Letters, mut bytes: &[u8]) -> Result<String, Unfit> {
    if letters.is_table() {
        return Ok(letters.escaped(bytes).replace("{0D}\n", "\r\n").replace("{09}", "\t"));
    }
    let mut text = String::new();
    while !bytes.is_empty() {
        let (letter, len) = letters.first(bytes).ok_or(Unfit::CodePage)?;
        text += if letter == "\0" { ZERO } else { letter };
        bytes = &bytes[len..];
    }
    Ok(text)
}

/// The words of a file that a user saved.
pub(super) fn utf8(file: &[u8]) -> Result<&str, Unfit> {
    match std::str::from_utf8(file) {
        Ok(text) if !text.contains('\0') => Ok(text.strip_prefix('\u{feff}').unwrap_or(text)),
        _ => Err(unfit("it must be saved as UTF-8")),
    }
}

/// An editor may have changed every line's end, so those do not count.
fn plain_end(line: &str) -> String {
    line.strip_suffix("\r\n").map_or(line.into(), |words| format!("{words}\n"))
}

/// The lines that stayed keep their bytes, and new ones get the usual end.
fn import(material: &Material, file: &[u8]) -> Result<Vec<u8>, Unfit> {
    let (old, zeros) = split(material.bytes);
    let letters = material.new_letters;
    let line_break = material.letters.encode("\n", false).map_or(b'\n', |code| code[0]);
    let old_lines: Vec<_> = old.split_inclusive(|&byte| byte == line_break).collect();
    // A text that could not be read with its letters has no line that stays.
    let old_words = |line: &&[u8]| decode(material.letters, line).ok().map(|words| plain_end(&words));
    let old_words: Vec<_> = old_lines.iter().map(old_words).collect();
    let anywhere: HashMap<_, _> =
        old_words.iter().zip(&old_lines).filter_map(|(words, line)| Some((words.as_ref()?, *line))).collect();
    let has_returns = 2 * old_lines.iter().filter(|line| line.ends_with(b"\r\n")).count()
        > old_lines.iter().filter(|line| line.ends_with(b"\n")).count();

    let mut bytes = Vec::new();
    let mut faults = Vec::new();
    for (nth, line) in utf8(file)?.split_inclusive('\n').map(plain_end).enumerate() {
        let in_place = old_words.get(nth).is_some_and(|words| words.as_ref() == Some(&line));
        if let Some(same) = if in_place { old_lines.get(nth) } else { anywhere.get(&line) } {
            bytes.extend(*same);
            continue;
        }
        let line = if has_returns { line.replace('\n', "\r\n") } else { line };
        match letters.encode(&line.replace(ZERO, "\0"), letters.is_table()) {
            Ok(new) => bytes.extend(new),
            Err(lacking) => faults.push(letters.lacks(&format!("line {}", nth + 1), &lacking)),
        }
    }
    Unfit::unless_any(faults)?;
    // Zeros that only fill the place of a longer text are room for this one.
    let shipped_zeros = split(material.shipped).1.len();
    let is_filled = shipped_zeros > 0 && bytes != old;
    bytes.extend(if is_filled { &zeros[..zeros.len().min(shipped_zeros)] } else { zeros });
    if !material.letters.is_table() && shifts_data(material.bytes, &bytes) {
        return Err(unfit(
            "it is a program or other data, and this edit would shift its bytes. Keep each length, or give it `kind = \"strings\"`",
        ));
    }
    Ok(bytes)
}

/// Whether `old` has many bytes that no text has, and some of those are no longer in their places.
fn shifts_data(old: &[u8], new: &[u8]) -> bool {
    let is_data = |byte: &u8| matches!(byte, 1..=8 | 14..=25 | 28..=31);
    let is_program = old.starts_with(b"MZ") || old.starts_with(b"\0\0\x03\xF3");
    let is_mixed = is_program || 50 * old.iter().filter(|byte| is_data(byte)).count() > old.len();
    let has_moved =
        old.len() != new.len() || old.iter().zip(new).any(|(old, new)| is_data(old) && old != new);
    is_mixed && has_moved
}
