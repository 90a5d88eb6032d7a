//! A game's letters: a code page, or a `.tbl` file as ROM hackers write them.

use super::{Unfit, unfit};
use std::collections::HashMap;
use std::ops::Range;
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
    /// The length of its shortest code, which an unknown one is taken to have too.
    unit: usize,
    /// How many bytes follow a control code and belong to it.
    parameters: HashMap<Vec<u8>, usize>,
    /// The codes that end a string. There is at least one.
    ends: Vec<Vec<u8>>,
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
        static ASCII: LazyLock<Letters> = LazyLock::new(|| Letters::default().with_ascii().finished());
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
        Ok(letters.finished())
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

    fn finished(mut self) -> Self {
        self.unit = self.by_code.keys().map(Vec::len).min().unwrap_or(1);
        if self.ends.is_empty() {
            self.ends.push(vec![0; self.unit]);
        }
        self
    }

    /// A line is `8A=È`, or `*FE` for a line break, or `/FF` for the end of a string. `$F5=<COLOR>,1` is a control code
    /// with one byte behind it.
    fn with_table(mut self, table: &str) -> Result<Self, Unfit> {
        /// So many codes that are all longer than a byte are an alphabet of wide letters.
        const FEWEST_WIDE: usize = 24;

        let table = table.trim_start_matches('\u{feff}').split('\u{1a}').next().unwrap_or_default();
        for (line, number) in table.lines().zip(1..) {
            if line.trim().is_empty()
                || line.starts_with(['#', ';', '@', '(', '[', '{'])
                || line.starts_with("//")
            {
                continue;
            }
            self.add_line(line)
                .ok_or_else(|| unfit(format!("line {number} of {} is not like 8A=È", self.name)))?;
        }
        // A table that has no alphabet of its own only adds to ASCII.
        let is_wide = self.by_code.len() >= FEWEST_WIDE && self.by_code.keys().all(|code| code.len() > 1);
        let has_alphabet = is_wide || self.by_text.contains_key("A") || self.by_text.contains_key("a");
        Ok(if has_alphabet { self } else { self.with_ascii() }.finished())
    }

    fn add_line(&mut self, line: &str) -> Option<()> {
        let (left, right) = line.split_once('=').unwrap_or((line, ""));
        let text: String = right.replace("\\n", "\n").nfc().collect();
        let code = from_hex(left.trim_start_matches(['*', '/', '\\', '$']).trim())?;
        if code.len().max(text.len()) > LONGEST_ENTRY {
            return None;
        }
        match left.chars().next()? {
            '/' | '\\' => self.ends.push(code),
            '*' => self.add(code, "\n".into()),
            '$' => {
                let (label, count) = text.rsplit_once(',').unwrap_or(("", &text));
                self.parameters.insert(code.clone(), count.trim().parse::<u8>().ok()?.into());
                self.add(
                    code.clone(),
                    if label.is_empty() { code.into_iter().map(escape).collect() } else { label.into() },
                );
            }
            _ if text.is_empty() => {}
            _ => self.add(code, text),
        }
        Some(())
    }

    /// The usual code that ends a string.
    pub(super) fn end(&self) -> &[u8] {
        &self.ends[0]
    }

    /// The length of the whole code that `bytes` start with, and whether that ends a string.
    pub(super) fn code(&self, bytes: &[u8]) -> (usize, bool) {
        let known = self.first(bytes).map(|(_, len)| len);
        let end = self.ends.iter().filter(|end| bytes.starts_with(end)).map(Vec::len).max();
        match (known, end) {
            (_, Some(end)) if known.is_none_or(|len| len <= end) => (end, true),
            (Some(len), _) => {
                (bytes.len().min(len + self.parameters.get(&bytes[..len]).unwrap_or(&0)), false)
            }
            _ => (bytes.len().min(self.unit), false),
        }
    }

    /// Where the code lies that ends the string at `start`.
    pub(super) fn end_of(&self, bytes: &[u8], start: usize) -> Option<Range<usize>> {
        if self.longest_code == 1
            && self.parameters.is_empty()
            && self.ends.len() == 1
            && let [end] = *self.end()
        {
            let at = start + memchr::memchr(end, &bytes[start..])?;
            return Some(at..at + 1);
        }
        let mut at = start;
        while at < bytes.len() {
            match self.code(&bytes[at..]) {
                (len, true) => return Some(at..at + len),
                (len, false) => at += len,
            }
        }
        None
    }

    /// Each whole code of a string, with its text if it has one.
    pub(super) fn codes<'a>(
        &'a self,
        mut bytes: &'a [u8],
    ) -> impl Iterator<Item = (&'a [u8], Option<&'a str>)> {
        std::iter::from_fn(move || {
            let code = bytes.split_off(..self.code(bytes).0).filter(|code| !code.is_empty())?;
            Some((code, self.first(code).map(|(text, _)| text)))
        })
    }

    /// So many bytes of whole spaces.
    pub(super) fn spaces(&self, len: usize) -> Option<Vec<u8>> {
        let spaces =
            self.by_code.iter().filter(|(code, text)| *text == " " && len.is_multiple_of(code.len()));
        let usual = self.by_text.get(" ").filter(|code| len.is_multiple_of(code.len()));
        usual.or(spaces.map(|(code, _)| code).min()).map(|code| code.repeat(len / code.len()))
    }

    pub(super) fn is_like_ascii(&self) -> bool {
        self.by_text.get("A").is_some_and(|code| code == b"A")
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
    pub fn escaped(&self, bytes: &[u8]) -> String {
        let is_plain = |(shown, _): &(&str, usize)| {
            !shown.contains('{') && !shown.contains(|letter: char| letter.is_control() && letter != '\n')
        };
        let mut text = String::new();
        for (code, _) in self.codes(bytes) {
            let (shown, len) = self.first(code).filter(is_plain).unwrap_or_default();
            text += shown;
            text.extend(code[len..].iter().copied().map(escape));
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
    assert_eq!(letters.end(), [0xFF]);
}

#[test]
fn no_code_is_cut_in_half() {
    let table = "// Colours\nF500=<RED>\n$F6=<WAIT>,1\n\\FE\n/FF00=<END>\n/00\n\u{1a}";
    let letters = Letters::named("game.tbl", Some(table)).unwrap();
    let bytes = b"\xF5\0A\xF6\0B\xFF\0C\xFED\0";
    assert_eq!([0, 8, 10].map(|start| letters.end_of(bytes, start)), [6..8, 9..10, 11..12].map(Some));
    assert_eq!(letters.escaped(&bytes[..6]), "<RED>A<WAIT>{00}B");
    assert_eq!(letters.encode("<RED>A<WAIT>{00}B", true).unwrap(), bytes[..6]);

    let wide = Letters::named("wide.tbl", Some("0100=A\n0001=B\n0120= \n")).unwrap();
    assert_eq!(wide.end_of(b"\x01\0\0\x01\0\0", 0), Some(4..6));
    assert_eq!((wide.spaces(4), wide.spaces(3)), (Some(b"\x01 \x01 ".to_vec()), None));
}
