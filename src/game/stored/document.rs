//! Changes the text of an `rnc.toml`, and keeps all that its user wrote, comments too.

use super::decisions::{AssetRule, Decisions, bad};
use crate::assets::Form;
use crate::game::model::Error;
use std::collections::HashMap;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

fn document(text: &str) -> Result<DocumentMut, Error> {
    text.trim_start_matches('\u{feff}').parse().map_err(bad)
}

/// `text`, changed so that it says `new`. A key or a table that already says the same stays as it is.
pub(crate) fn rewritten(text: &str, new: &Decisions) -> Result<String, Error> {
    let old = document(&Decisions::parse(text)?.write())?;
    let wanted = document(&new.write())?;
    let mut written = document(text)?;
    // The comments at the end belong to what is there now, so new tables go behind them.
    let ending = written.trailing().as_str().unwrap_or_default().to_owned();
    let has_tables = written.iter().any(|(_, item)| !item.is_value());
    written.retain(|key, _| wanted.contains_key(key));
    for (key, item) in wanted.iter() {
        match (written.get_mut(key), old.get(key), item) {
            (Some(_), Some(before), _) if words(before) == words(item) => {}
            (
                Some(Item::ArrayOfTables(tables)),
                Some(Item::ArrayOfTables(before)),
                Item::ArrayOfTables(after),
            ) => {
                *tables = merged(tables, before, after);
            }
            (Some(Item::Value(value)), _, Item::Value(after)) => {
                let decor = value.decor().clone();
                *value = after.clone();
                *value.decor_mut() = decor;
            }
            _ => written[key] = item.clone(),
        }
    }
    let mut tables = all_tables(&mut written);
    for (position, table) in tables.iter_mut().enumerate() {
        table.set_position(Some(position as isize + 1));
    }
    if !has_tables && let Some(first) = tables.first_mut() {
        first.decor_mut().set_prefix(format!("{ending}\n"));
        written.set_trailing("");
    }
    Ok(written.to_string())
}

fn all_tables(document: &mut DocumentMut) -> Vec<&mut Table> {
    let mut all = Vec::new();
    for (_, item) in document.iter_mut() {
        match item {
            Item::Table(table) => all.push(table),
            Item::ArrayOfTables(tables) => all.extend(tables.iter_mut()),
            _ => {}
        }
    }
    all
}

/// What an item says, whatever its place in a file.
fn words(item: &Item) -> String {
    item.clone().into_value().map(|value| value.to_string()).unwrap_or_default().trim().to_owned()
}

/// The tables of `after`. Each that is one of `before` keeps the user's own text, which is in `written`.
fn merged(written: &ArrayOfTables, before: &ArrayOfTables, after: &ArrayOfTables) -> ArrayOfTables {
    let said = |table: &Table| words(&Item::Table(table.clone()));
    let mut kept: HashMap<_, _> = before.iter().map(said).zip(written.iter()).collect();
    let table = |table: &Table| {
        let mut table = kept.remove(&said(table)).cloned().unwrap_or_else(|| inlined(table));
        if table.decor().prefix().and_then(|prefix| prefix.as_str()).is_none_or(str::is_empty) {
            table.decor_mut().set_prefix("\n");
        }
        table
    };
    after.iter().map(table).collect()
}

/// A rule's parts stay inside it, wherever it goes. Its fields are for a user to go on from, so each gets a line.
fn inlined(table: &Table) -> Table {
    let mut table = table.clone();
    table.iter_mut().for_each(|(_, item)| item.make_value());
    table.fmt();
    if let Some(fields) = table.get_mut("fields").and_then(Item::as_array_mut) {
        fields.iter_mut().for_each(|field| field.decor_mut().set_prefix("\n    "));
        fields.set_trailing_comma(true);
        fields.set_trailing("\n");
    }
    table
}

/// A rule that `rnc` found, and the palettes or tile sets that might be right for it.
pub(crate) struct Guess {
    pub rule: AssetRule,
    pub offers: Vec<Form>,
}

/// The keys of a rule or a form, each on a line of its written.
pub(crate) fn lines(keys: &impl serde::Serialize) -> Result<String, Error> {
    Ok(inlined(document(&toml::to_string(keys).map_err(bad)?)?.as_table()).to_string())
}

/// `text` with more rules behind it. Their offers are comments, for a user to choose from.
pub(crate) fn with_guesses(text: &str, guesses: &[Guess]) -> Result<String, Error> {
    let mut longer = text.to_owned();
    if guesses.is_empty() {
        return Ok(longer);
    }
    for Guess { rule, offers } in guesses {
        longer += &format!("\n[[asset]]\n{}", lines(rule)?);
        for offer in offers {
            longer += &format!("# {}", lines(offer)?);
        }
    }
    if Decisions::parse(&longer).is_ok() {
        return Ok(longer);
    }
    // The user has all rules in one array, which nothing can be put behind.
    let mut decisions = Decisions::parse(text)?;
    decisions.asset.extend(guesses.iter().map(|guess| guess.rule.clone()));
    rewritten(text, &decisions)
}

#[test]
fn a_change_keeps_the_comments() {
    let text = "# Mine\nversion = 1 # one\n\n# The title\n[[asset]]\npath = 'A'\nroom = 0x100 # measured\n";
    let mut decisions = Decisions::parse(text).unwrap();
    decisions.settings.relocate = true;
    decisions.asset.insert(0, AssetRule::new("B", Default::default()));
    let new = rewritten(text, &decisions).unwrap();
    assert_eq!(Decisions::parse(&new).unwrap(), decisions);
    for kept in ["# Mine", "1 # one", "# The title\n[[asset]]\npath = 'A'", "0x100 # measured"] {
        assert!(new.contains(kept), "{new}");
    }
}
