//! Text in a game's code page, as UTF-8.

use super::{Form, Unfit, unfit};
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

/// Stands for a zero inside a text, which would make git call it binary.
const ZERO: char = '\u{2400}';

/// The letter of each byte. With no code page, there is only ASCII.
pub struct Letters(Vec<char>, String);

impl Letters {
    pub fn of(code_page: Option<&str>) -> Result<Self, Unfit> {
        let Some(name) = code_page else {
            return Ok(Self((0..128).map(char::from).collect(), String::new()));
        };
        let unknown = || {
            unfit(format!("the code page {name:?} is not one of {}", CODE_PAGES.map(|it| it.0).join(", ")))
        };
        let (_, page) = CODE_PAGES
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(name) || own[2..] == *name)
            .ok_or_else(unknown)?;
        let letter =
            |byte: u8| page.and_then(|page| page.decode(&[byte]).ok()?.chars().next()).unwrap_or(byte.into());
        Ok(Self((0..=255).map(letter).collect(), name.into()))
    }

    pub fn letter(&self, byte: u8) -> Option<char> {
        self.0.get(usize::from(byte)).copied()
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u8>, Unfit> {
        let byte = |(at, letter): (usize, char)| {
            let lacks = || match self.1.is_empty() {
                true => Unfit::CodePage,
                false => unfit(format!(
                    "line {} has {letter:?}, which {} lacks",
                    1 + text[..at].matches('\n').count(),
                    self.1
                )),
            };
            if letter == ZERO {
                Ok(0)
            } else {
                self.0.iter().position(|&it| it == letter).map(|byte| byte as u8).ok_or_else(lacks)
            }
        };
        text.char_indices().map(byte).collect()
    }
}

/// The text, and the zeros that close it.
fn split(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1))
}

pub(super) fn export(form: &Form, bytes: &[u8]) -> Result<String, Unfit> {
    let letters = Letters::of(form.code_page.as_deref())?;
    split(bytes)
        .0
        .iter()
        .map(|&byte| if byte == 0 { Ok(ZERO) } else { letters.letter(byte).ok_or(Unfit::CodePage) })
        .collect()
}

fn without_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line)
}

/// An editor may have changed every line's end. So the lines that stayed keep theirs, and new ones get the usual one.
pub(super) fn import(form: &Form, old: &[u8], file: &[u8]) -> Result<Vec<u8>, Unfit> {
    let text = std::str::from_utf8(file)
        .ok()
        .filter(|text| !text.contains('\0'))
        .ok_or_else(|| unfit("it must be saved as UTF-8"))?;
    let (new, (old, zeros)) = (
        Letters::of(form.code_page.as_deref())?.encode(text.strip_prefix('\u{feff}').unwrap_or(text))?,
        split(old),
    );
    let [old, new] =
        [old, &new].map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let has_returns = 2 * old.iter().filter(|line| line.ends_with(b"\r\n")).count()
        > old.iter().filter(|line| line.ends_with(b"\n")).count();
    let line = |(nth, line): (usize, &&[u8])| {
        let is_same = |it: &&&[u8]| {
            without_end(it) == without_end(line) && it.ends_with(b"\n") == line.ends_with(b"\n")
        };
        let same = [Some(nth), (nth + old.len()).checked_sub(new.len())]
            .into_iter()
            .flatten()
            .find_map(|at| old.get(at).filter(is_same));
        let end: &[u8] = if !line.ends_with(b"\n") {
            b""
        } else if has_returns {
            b"\r\n"
        } else {
            b"\n"
        };
        same.map_or_else(|| [without_end(line), end].concat(), |it| it.to_vec())
    };
    Ok(new.iter().enumerate().flat_map(line).chain(zeros.iter().copied()).collect())
}
