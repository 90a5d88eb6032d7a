//! Searches every asset of a game.

use super::subject::{Subject, code_page_of};
use crate::assets::Sought;
use crate::assets::letters::Letters;
use crate::game::model::{Error, ReadOptions};
use crate::game::stored::rules::Rules;
use serde::Serialize;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A search for one common byte would otherwise fill the memory.
const MOST_HITS: usize = 1_000_000;

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub text: &'a str,
    pub is_hex: bool,
    pub ignores_case: bool,
    /// If not the one of the game's rules.
    pub code_page: Option<&'a str>,
    /// Its text, if that is a `.tbl` file.
    pub table: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Hit {
    pub asset: String,
    pub offset: usize,
    pub bytes: usize,
    pub text: String,
}

pub fn grep(query: &Query, subject: Subject, options: &ReadOptions) -> Result<Vec<Hit>, Error> {
    let workspace = subject.open(None, options)?;
    let tree = &workspace.tree;
    let rules = Rules::new(&workspace.decisions.asset);
    let page_of = |id| query.code_page.or(code_page_of(&workspace, &rules, id));
    let pages: HashMap<_, _> = tree.assets().map(|(id, _)| (id, page_of(id))).collect();
    let mut alphabets = HashMap::new();
    for &name in pages.values().flatten() {
        if !alphabets.contains_key(name) {
            let table = query.table.or(workspace.decisions.letters.get(name).map(String::as_str));
            alphabets.insert(name, Letters::named(name, table)?);
        }
    }
    let mut sought = HashMap::new();
    for &name in pages.values() {
        let letters = name.map_or(Letters::ascii(), |name| &alphabets[name]);
        let encode = || {
            if query.is_hex {
                Sought::hex(query.text)
            } else {
                Sought::text(query.text, letters, query.ignores_case)
            }
        };
        sought.entry(name).or_insert_with(encode);
    }
    // It fails only if the text can be in no asset.
    if let Some(Err(why)) = sought.values().min_by_key(|sought| sought.is_err()) {
        return Err(why.clone().into());
    }

    let total = AtomicUsize::new(0);
    let found = workspace.walk().map(pages.keys().copied(), |seen| {
        let Ok(sought) = &sought[&pages[&seen.id]] else { return Ok(Vec::new()) };
        let hits = sought.hits(seen.bytes);
        if total.fetch_add(hits.len(), Relaxed) + hits.len() > MOST_HITS {
            return Ok(Vec::new());
        }
        let asset = tree[seen.id].short_name();
        let hit = |at: &Range<usize>| Hit {
            asset: asset.into(),
            offset: at.start,
            bytes: at.len(),
            text: sought.context(seen.bytes, at).concat(),
        };
        Ok(hits.iter().map(hit).collect())
    })?;
    if total.into_inner() > MOST_HITS {
        return Err(Error::refused(format!("there are over {MOST_HITS} hits: search for something longer")));
    }
    let mut found: HashMap<_, _> = found.into_iter().collect();
    Ok(tree.assets().filter_map(|(id, _)| found.remove(&id)).flatten().collect())
}
