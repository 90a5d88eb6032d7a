//! The `.po` files of gettext, as far as strings with a context need them.

use super::{Unfit, unfit};
use std::collections::{HashMap, HashSet};

const HEADER: &str = "Project-Id-Version: rnc
PO-Revision-Date: \nLast-Translator: \nLanguage-Team: \nLanguage: \nMIME-Version: 1.0
Content-Type: text/plain; charset=UTF-8
Content-Transfer-Encoding: 8bit
";

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Entry {
    /// What we say to the translator, and the lines that the translator has written.
    pub comment: String,
    pub remarks: Vec<String>,
    pub context: String,
    pub original: String,
    pub translation: String,
    pub is_fuzzy: bool,
    pub has_placeholders: bool,
    /// The game no longer offers its string.
    pub is_obsolete: bool,
}

pub(super) struct Po {
    header: Entry,
    pub entries: Vec<Entry>,
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn unquoted(text: &str) -> Option<Vec<u8>> {
    let mut rest = text.trim().strip_prefix('"')?.strip_suffix('"')?.as_bytes();
    let mut plain = Vec::new();
    let number = |rest: &mut &[u8], radix: u32, most: usize| {
        let len = rest.iter().take(most).take_while(|&&digit| char::from(digit).is_digit(radix)).count();
        u8::from_str_radix(std::str::from_utf8(rest.split_off(..len)?).ok()?, radix).ok()
    };
    while let Some(&byte) = rest.split_off_first() {
        plain.push(match (byte, rest.first()) {
            (b'\\', Some(b'0'..=b'7')) => number(&mut rest, 8, 3)?,
            (b'\\', _) => match *rest.split_off_first()? {
                b'x' => number(&mut rest, 16, 2)?,
                other @ (b'"' | b'\\') => other,
                letter => 7 + b"abtnvfr".iter().position(|&known| known == letter)? as u8,
            },
            _ => byte,
        });
    }
    Some(plain)
}

impl Entry {
    fn write(&self) -> String {
        let mut lines: Vec<_> = self.remarks.clone();
        lines.extend((!self.comment.is_empty()).then(|| format!("#. {}", self.comment)));
        let flags = [(self.is_fuzzy, ", fuzzy"), (self.has_placeholders, ", c-format")];
        let flags: String = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect();
        lines.extend((!flags.is_empty()).then(|| format!("#{flags}")));
        let mark = if self.is_obsolete { "#~ " } else { "" };
        lines.extend((!self.context.is_empty()).then(|| format!("{mark}msgctxt {}", quoted(&self.context))));
        lines.push(format!("{mark}msgid {}", quoted(&self.original)));
        if self.original.is_empty() {
            lines.push("msgstr \"\"".into());
            lines.extend(self.translation.split_inclusive('\n').map(quoted));
        } else {
            lines.push(format!("{mark}msgstr {}", quoted(&self.translation)));
        }
        lines.join("\n") + "\n"
    }

    /// Reads the lines of one entry, each with its number.
    fn read(lines: &[(usize, &str)]) -> Result<Self, Unfit> {
        let mut entry = Self::default();
        let mut fields: [Vec<u8>; 3] = Default::default();
        let mut field = None;
        for &(number, line) in lines {
            entry.is_obsolete |= line.starts_with("#~");
            let line = without_mark(line);
            if let Some(flags) = line.strip_prefix("#,") {
                entry.is_fuzzy |= flags.contains("fuzzy");
                entry.has_placeholders |= flags.contains(" c-format");
            } else if let Some(comment) = line.strip_prefix("#.") {
                entry.comment = comment.trim().into();
            } else if line == "#" || line.starts_with("# ") {
                entry.remarks.push(line.into());
            } else if !line.starts_with(['#', '|']) {
                let (keyword, rest) = line.split_at(line.find('"').unwrap_or(0));
                if !keyword.is_empty() {
                    field = ["msgctxt", "msgid", "msgstr"].iter().position(|known| *known == keyword.trim());
                }
                let (Some(field), Some(words)) = (field, unquoted(rest)) else {
                    return Err(unfit(format!("line {number} is not a line of a .po file")));
                };
                fields[field].extend(words);
            }
        }
        let text = |bytes| {
            String::from_utf8(bytes)
                .map_err(|_| unfit(format!("the entry at line {} is not in UTF-8", lines[0].0)))
        };
        let [context, original, translation] = fields;
        Ok(Self {
            context: text(context)?,
            original: text(original)?,
            translation: text(translation)?,
            ..entry
        })
    }
}

/// A line of an obsolete entry as it would be in any other.
fn without_mark(line: &str) -> &str {
    line.strip_prefix("#~").map_or(line, str::trim_start)
}

impl Po {
    pub fn new(entries: Vec<Entry>) -> Self {
        Self { header: Entry { translation: HEADER.into(), ..Entry::default() }, entries }
    }

    pub fn write(&self) -> String {
        Vec::from_iter([&self.header].into_iter().chain(&self.entries).map(Entry::write)).join("\n")
    }

    pub fn read(text: &str) -> Result<Self, Unfit> {
        let lines: Vec<_> =
            (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty()).collect();
        let mut po = Self::new(Vec::new());
        let mut rest = &lines[..];
        let starts = |line: &str, with: &str| without_mark(line).starts_with(with);
        while let Some(last) = rest.iter().position(|(_, line)| starts(line, "msgstr")) {
            let len = last + 1 + rest[last + 1..].iter().take_while(|(_, line)| starts(line, "\"")).count();
            match Entry::read(&rest[..len])? {
                header if header.original.is_empty() => po.header = header,
                entry => po.entries.push(entry),
            }
            rest = &rest[len..];
        }
        if rest.len() == lines.len() {
            return Err(unfit("it is a .po file with no entries"));
        }
        if let Some((number, _)) = rest.iter().find(|(_, line)| !line.starts_with('#')) {
            return Err(unfit(format!("the entry at line {number} has no msgstr")));
        }
        let mut seen = HashSet::new();
        let twice = po.entries.iter().find(|entry| !entry.is_obsolete && !seen.insert(&entry.context));
        match twice {
            Some(entry) => {
                Err(unfit(format!("it has the string at {} twice: delete one of the two", entry.context)))
            }
            None => Ok(po),
        }
    }

    /// These entries with the work in `earlier` that the game does not have: its header, remarks and drafts.
    pub fn merged(self, earlier: Self) -> Self {
        let is_work = |entry: &Entry| !entry.translation.is_empty() || !entry.remarks.is_empty();
        let mut left: Vec<_> = earlier.entries.into_iter().filter(is_work).map(Some).collect();
        let key = |entry: &Entry| (entry.context.clone(), entry.original.clone());
        let by_key: HashMap<_, _> = left.iter().flatten().map(key).zip(0..).collect();
        let mut entries = self.entries;
        for entry in &mut entries {
            let Some(old) = by_key.get(&key(entry)).and_then(|&nth| left[nth].take()) else { continue };
            entry.remarks = old.remarks;
            if old.is_fuzzy || entry.translation.is_empty() {
                entry.is_fuzzy = !old.translation.is_empty();
                entry.translation = old.translation;
            }
        }
        // A string that has moved gets its translation as a draft.
        let left: Vec<_> = left.into_iter().flatten().collect();
        let by_original: HashMap<_, _> = left.iter().map(|old| (&old.original, &old.translation)).collect();
        for entry in entries.iter_mut().filter(|entry| entry.translation.is_empty()) {
            entry.translation =
                by_original.get(&entry.original).map(|&words| words.clone()).unwrap_or_default();
            entry.is_fuzzy = !entry.translation.is_empty();
        }
        entries.extend(left.iter().map(|old| Entry {
            is_obsolete: true,
            comment: String::new(),
            ..old.clone()
        }));
        Self { header: earlier.header, entries }
    }
}

#[test]
fn entries_are_read_as_editors_save_them() {
    let text = "#, fuzzy\r\n#~ msgid \"x\"\r\n#~ msgstr \"y\"\r\n\r\nmsgctxt \"1\"\r\nmsgid \"\"\r\n\"A \"\r\n\"\\\"B\\\"\"\r\n\
        msgstr \"C\\n\\303\\251\\x21\"\r\n#, fuzzy, c-format\nmsgctxt \"2\"\nmsgid \"D\"\nmsgstr \"E\"";
    let po = Po::read(&(Po::new(Vec::new()).write() + text)).unwrap();
    let words = po.entries.iter().map(|entry| (&entry.original[..], &entry.translation[..], entry.is_fuzzy));
    assert_eq!(Vec::from_iter(words), [("x", "y", true), ("A \"B\"", "C\né!", false), ("D", "E", true)]);
    assert_eq!(Po::read(&po.write()).unwrap().entries, po.entries);
}
