//! A game's letters: a code page, or a `.tbl` file as ROM hackers write them.

use super::{Unfit, unfit};
use std::collections::HashMap;
use std::sync::LazyLock;
use unicode_normalization::UnicodeNormalization;
use yore::CodePage;
use yore::code_pages::{CP437, CP850, CP852, CP866, CP1250, CP1251, CP1252};

/// The Amiga's is Latin-1, whose letters are the first 256 of Unicode.
pub const CODE_PAGES: [(&str, Option<&dyn CodePage>); 8] = [
    ("cp437", Some(&CP437)),
    ("cp850", Some(&CP850)),
    ("cp852", Some(&CP852)),
    ("cp866", Some(&CP866)),
    ("cp1250", Some(&CP1250)),
    ("cp1251", Some(&CP1251)),
    ("cp1252", Some(&CP1252)),
    ("latin-1", None),
];

/// No side of a line in a table is longer, which bounds the time for each letter.
const LONGEST_ENTRY: usize = 64;

#[derive(Default)]
pub struct Letters {
    /// It is empty if the game's letters are not known, and only ASCII is.
    name: String,
    by_code: HashMap<Vec<u8>, String>,
    by_text: HashMap<String, Vec<u8>>,
    longest_code: usize,
    longest_text: usize,
    /// The byte that ends a string.
    pub(super) end: u8,
}

pub fn is_table(name: &str) -> bool {
    name.to_lowercase().ends_with(".tbl")
}

fn code_page(name: &str) -> Result<Option<&'static dyn CodePage>, Unfit> {
    let known = CODE_PAGES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name) || known[2..] == *name);
    let names = || CODE_PAGES.map(|(name, _)| name).join(", ");
    known
        .map(|(_, page)| *page)
        .ok_or_else(|| unfit(format!("the code page {name:?} is no .tbl file, and not one of {}", names())))
}

pub fn check_name(name: &str) -> Result<(), Unfit> {
    if is_table(name) { Ok(()) } else { code_page(name).map(drop) }
}

/// Pairs of hex digits.
pub(super) fn from_hex(digits: &str) -> Option<Vec<u8>> {
    let digit = |digit: &u8| char::from(*digit).to_digit(16);
    let bytes =
        digits.as_bytes().chunks(2).map(|pair| Some((digit(&pair[0])? << 4 | digit(pair.get(1)?)?) as u8));
    bytes.collect::<Option<Vec<_>>>().filter(|bytes| !bytes.is_empty())
}

/// How a byte that is no letter is shown.
pub(super) fn escape(byte: u8) -> String {
    format!("{{{byte:02X}}}")
}

/// The byte of the escape that `text` starts with.
fn unescape(text: &str) -> Option<u8> {
    Some(from_hex(text.get(..4)?.strip_prefix('{')?.strip_suffix('}')?)?[0])
}

impl Letters {
    pub fn ascii() -> &'static Self {
        static ASCII: LazyLock<Letters> = LazyLock::new(|| Letters::default().with_ascii());
        &ASCII
    }

    /// A code page, or the table of this name, whose text is `table`.
    pub fn named(name: &str, table: Option<&str>) -> Result<Self, Unfit> {
        let mut letters = Self { name: name.into(), ..Self::default() };
        if is_table(name) {
            return letters.with_table(table.ok_or_else(|| unfit(format!("there is no file {name}")))?);
        }
        let page = code_page(name)?;
        for byte in 0..=255 {
            let letter =
                page.and_then(|page| page.decode(&[byte]).ok()?.chars().next()).unwrap_or(byte.into());
            letters.add(vec![byte], letter.into());
        }
        Ok(letters)
    }

    /// Of two entries with the same code or the same text, the first counts.
    fn add(&mut self, code: Vec<u8>, text: String) {
        self.longest_code = self.longest_code.max(code.len());
        self.longest_text = self.longest_text.max(text.len());
        self.by_code.entry(code.clone()).or_insert(text.clone());
        self.by_text.entry(text).or_insert(code);
    }

    fn with_ascii(mut self) -> Self {
        for byte in 0..128 {
            if !self.by_code.contains_key(&[byte][..]) {
                self.add(vec![byte], char::from(byte).into());
            }
        }
        self
    }

    /// A line is `8A=È`, or `*FE` for a line break, or `/FF` for the end of a string.
    fn with_table(mut self, table: &str) -> Result<Self, Unfit> {
        for (line, number) in table.trim_start_matches('\u{feff}').lines().zip(1..) {
            if line.trim().is_empty() || line.starts_with(['#', ';', '@', '(', '[', '{']) {
                continue;
            }
            let (left, right) = line.split_once('=').unwrap_or((line, ""));
            let text: String = right.replace("\\n", "\n").nfc().collect();
            let code = from_hex(left.trim_start_matches(['*', '/']).trim());
            match code.filter(|code| code.len().max(text.len()) <= LONGEST_ENTRY) {
                Some(code) if left.starts_with('/') => self.end = code[0],
                Some(code) if left.starts_with('*') => self.add(code, "\n".into()),
                Some(_) if text.is_empty() => {}
                Some(code) => self.add(code, text),
                None => return Err(unfit(format!("line {number} of {} is not like 8A=È", self.name))),
            }
        }
        // A table that has no alphabet of its own only adds to ASCII.
        let has_alphabet = self.by_text.contains_key("A") || self.by_text.contains_key("a");
        Ok(if has_alphabet { self } else { self.with_ascii() })
    }

    pub(super) fn is_table(&self) -> bool {
        is_table(&self.name)
    }

    /// The text of the longest code that `bytes` start with, and that code's length.
    pub(super) fn first(&self, bytes: &[u8]) -> Option<(&str, usize)> {
        (1..=self.longest_code.min(bytes.len()))
            .rev()
            .find_map(|len| Some((&self.by_code.get(&bytes[..len])?[..], len)))
    }

    /// The text of `bytes`, with an escape for each byte that is no letter.
    pub fn escaped(&self, mut bytes: &[u8]) -> String {
        let mut text = String::new();
        while let Some(&byte) = bytes.first() {
            let is_plain = |(shown, _): &(&str, usize)| {
                !shown.contains('{') && !shown.contains(|letter: char| letter.is_control() && letter != '\n')
            };
            let (shown, len) = self
                .first(bytes)
                .filter(is_plain)
                .map_or((escape(byte), 1), |(shown, len)| (shown.into(), len));
            text += &shown;
            bytes = &bytes[len..];
        }
        text
    }

    /// The bytes of `text`, or each letter that is lacking. macOS writes a letter and its accent apart.
    pub(super) fn encode(&self, text: &str, has_escapes: bool) -> Result<Vec<u8>, Vec<char>> {
        let text: String = text.nfc().collect();
        let mut rest = &text[..];
        let mut bytes = Vec::new();
        let mut lacking = Vec::new();
        while let Some(letter) = rest.chars().next() {
            let longest = || {
                (1..=self.longest_text).rev().find_map(|len| Some((self.by_text.get(rest.get(..len)?)?, len)))
            };
            if has_escapes && let Some(byte) = unescape(rest) {
                bytes.push(byte);
                rest = &rest[4..];
            } else if let Some((code, len)) = longest() {
                bytes.extend(code);
                rest = &rest[len..];
            } else {
                lacking.push(letter);
                rest = &rest[letter.len_utf8()..];
            }
        }
        lacking.sort_unstable();
        lacking.dedup();
        if lacking.is_empty() { Ok(bytes) } else { Err(lacking) }
    }

    /// The fault of a line or a string that has letters which the game lacks.
    pub(super) fn lacks(&self, place: &str, letters: &[char]) -> Unfit {
        if self.name.is_empty() {
            return Unfit::CodePage;
        }
        let letters: Vec<_> = letters.iter().map(|letter| format!("{letter:?}")).collect();
        unfit(format!("{place} has {}, which {} lacks", letters.join(", "), self.name))
    }
}

#[test]
fn a_table_takes_the_longest_entry_and_escapes_the_rest() {
    let letters = Letters::named("game.tbl", Some("01=A\r\n02=t\n0304=the\n8A=È\n05= \n*FE\n/FF\n")).unwrap();
    let bytes = [1, 5, 3, 4, 2, 0xFE, 0x8A, 0x41];
    assert_eq!(letters.escaped(&bytes), "A thet\nÈ{41}");
    assert_eq!(letters.encode("A thet\nE\u{300}{41}", true), Ok(bytes.into()));
    assert_eq!(letters.encode("BAC", true), Err(vec!['B', 'C']));
    assert_eq!(letters.end, 0xFF);
}
