//! Searches every asset of a game.

use super::scan::{originals, survey};
use crate::assets::Needle;
use crate::game::convert::profile_of;
use crate::game::model::{Edits, Error, Game, ReadOptions, lock};
use crate::game::read::walk::Walk;
use crate::game::stored::decisions::Decisions;
use serde::Serialize;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// A search for one common byte would otherwise fill the memory.
const MOST_HITS: usize = 1_000_000;

pub struct Query<'a> {
    pub text: &'a str,
    pub is_hex: bool,
    pub ignores_case: bool,
    /// If not the one of the game's profile.
    pub code_page: Option<&'a str>,
}

impl Query<'_> {
    pub(super) fn needle(&self, code_page: Option<&str>) -> Result<Needle, Error> {
        Ok(if self.is_hex {
            Needle::hex(self.text)
        } else {
            Needle::text(self.text, self.code_page.or(code_page), self.ignores_case)
        }?)
    }
}

#[derive(Serialize)]
pub struct Hit {
    pub asset: String,
    pub offset: usize,
    pub bytes: usize,
    pub text: String,
}

/// Assets have the names that converting gives them.
pub fn grep(query: &Query, game: Game, options: &ReadOptions) -> Result<Vec<Hit>, Error> {
    let options = &ReadOptions { by_name: true, convert: true, ..options.clone() };
    let tree = &survey(game, options, false, &mut |_, _, _| Ok(()))?.tree;
    let needle = query.needle(Decisions::default().with_profile(profile_of(tree))?.code_page.as_deref())?;
    let (walk, found) = (
        Walk { tree, originals: &originals(tree, game.source()), edits: &Edits::new() },
        Mutex::new((0, BTreeMap::new())),
    );
    walk.each(&tree.assets().map(|it| it.0).collect(), |id, bytes, _| {
        let (hits, (total, all)) = (needle.hits(bytes), &mut *lock(&found));
        *total += hits.len();
        let hit = |at: &std::ops::Range<usize>| Hit {
            asset: tree[id].short_name().into(),
            offset: at.start,
            bytes: at.len(),
            text: needle.context(bytes, at).concat(),
        };
        all.insert(id, Vec::from_iter(hits.iter().take_while(|_| *total <= MOST_HITS).map(hit)));
        Ok(())
    })?;
    match std::mem::take(&mut *lock(&found)) {
        (..=MOST_HITS, all) => Ok(all.into_values().flatten().collect()),
        _ => Err(Error::refused(format!("there are over {MOST_HITS} hits: search for something longer"))),
    }
}
