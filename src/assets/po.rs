//! The `.po` files of gettext, as far as strings with a context need them.

use super::{Unfit, unfit};

const HEADER: &str = r#"msgid ""
msgstr ""
"Project-Id-Version: rnc\n"
"PO-Revision-Date: \n"
"Last-Translator: \n"
"Language-Team: \n"
"Language: \n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Content-Transfer-Encoding: 8bit\n"
"#;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Entry {
    pub comment: String,
    pub context: String,
    pub original: String,
    pub translation: String,
    pub is_fuzzy: bool,
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

pub(super) fn write(entries: impl Iterator<Item = Entry>) -> String {
    let mut text = HEADER.to_owned();
    for entry in entries {
        let [context, original, translation] =
            [entry.context, entry.original, entry.translation].map(|words| quoted(&words));
        text +=
            &format!("\n#. {}\nmsgctxt {context}\nmsgid {original}\nmsgstr {translation}\n", entry.comment);
    }
    text
}

fn unquoted(text: &str) -> Option<String> {
    let mut letters = text.trim().strip_prefix('"')?.strip_suffix('"')?.chars();
    let mut plain = String::new();
    while let Some(letter) = letters.next() {
        plain.push(match letter {
            '\\' => match letters.next()? {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                other @ ('"' | '\\') => other,
                _ => return None,
            },
            letter => letter,
        });
    }
    Some(plain)
}

/// The entries but for the header. Comments are passed over.
pub(super) fn read(text: &str) -> Result<Vec<Entry>, Unfit> {
    let mut entries = vec![Entry::default()];
    let mut keyword = "";
    for (line, number) in text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty()) {
        let continues = line.starts_with('"');
        if keyword == "msgstr" && !continues {
            entries.push(Entry::default());
            keyword = "";
        }
        let entry = entries.last_mut().expect("there is always one");
        if line.starts_with('#') {
            // The flags in front of an obsolete entry are its own.
            entry.is_fuzzy = !line.starts_with("#~")
                && (entry.is_fuzzy || line.starts_with("#,") && line.contains("fuzzy"));
            continue;
        }
        let (word, rest) = line.split_at(line.find('"').unwrap_or(0));
        if !continues {
            keyword = word.trim();
        }
        let unreadable = || unfit(format!("line {number} is not a line of a .po file"));
        let field = match keyword {
            "msgctxt" => &mut entry.context,
            "msgid" => &mut entry.original,
            "msgstr" => &mut entry.translation,
            _ => return Err(unreadable()),
        };
        *field += &unquoted(rest).ok_or_else(unreadable)?;
    }
    if entries.len() == 1 && keyword != "msgstr" {
        return Err(unfit("it is a .po file with no entries"));
    }
    entries.retain(|entry| !entry.original.is_empty());
    Ok(entries)
}

#[test]
fn entries_are_read_as_editors_save_them() {
    let text = "#, fuzzy\r\n#~ msgid \"x\"\r\n\r\nmsgctxt \"1\"\r\nmsgid \"\"\r\n\"A \"\r\n\"\\\"B\\\"\"\r\nmsgstr \"C\\n\"\r\n\
        #, fuzzy, c-format\nmsgctxt \"2\"\nmsgid \"D\"\nmsgstr \"E\"";
    let entries = read(&format!("{HEADER}{text}")).unwrap();
    let words: Vec<_> =
        entries.iter().map(|entry| (&entry.original[..], &entry.translation[..], entry.is_fuzzy)).collect();
    assert_eq!(words, [("A \"B\"", "C\n", false), ("D", "E", true)]);
}
