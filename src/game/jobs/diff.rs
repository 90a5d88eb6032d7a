//! The assets that differ between two games, however each is packed and placed.

use super::extract::identified;
use crate::game::model::{Error, Game, Hash, Holds, NodeId, ReadOptions, Tree};
use serde::Serialize;
use std::collections::{HashMap, HashSet, VecDeque};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum How {
    Changed,
    Added,
    Removed,
    Moved,
}

/// An asset's name and length in each game that has it.
#[derive(Serialize)]
pub struct Difference {
    pub change: How,
    pub old: Option<String>,
    pub new: Option<String>,
    pub old_bytes: Option<usize>,
    pub new_bytes: Option<usize>,
}

type Key = fn(&Tree, NodeId) -> Option<(String, Option<Hash>)>;

fn name(tree: &Tree, id: NodeId) -> String {
    tree[id].short_name().to_lowercase()
}

fn file(tree: &Tree, id: NodeId) -> String {
    tree.label(id).to_lowercase().rsplit('/').next().unwrap_or_default().into()
}

/// The row of a table that leads to a stream.
fn row(tree: &Tree, id: NodeId) -> Option<String> {
    let place =
        tree[id].stream()?.references.iter().find(|it| it.holds == Holds::Address && !it.is_doubt)?.place;
    Some(format!("{}:{}:{}", file(tree, id), file(tree, place.node), place.at))
}

/// What makes two assets the same one, from the surest sign to the weakest.
const KEYS: [Key; 8] = [
    |tree, id| Some((row(tree, id)?, Some(tree[id].hash))),
    |tree, id| Some((row(tree, id)?, None)),
    |tree, id| Some((name(tree, id), Some(tree[id].hash))),
    |tree, id| Some((file(tree, id), Some(tree[id].hash))),
    |tree, id| Some((name(tree, id), None)),
    |tree, id| Some((file(tree, id), None)).filter(|it| !it.0.is_empty() && name(tree, id).ends_with(&it.0)),
    |tree, id| Some((String::new(), Some(tree[id].hash))),
    |tree, id| Some((file(tree, id), None)),
];

pub fn diff(games: [Game; 2], options: &ReadOptions) -> Result<Vec<Difference>, Error> {
    let read =
        |game| identified(game, &ReadOptions { convert: true, ..options.clone() }, true).map(|it| it.0);
    let (old, new) = (read(games[0])?, read(games[1])?);
    let ([mut before, mut after], mut pairs) =
        ([&old, &new].map(|tree| tree.assets().map(|it| it.0).collect::<Vec<_>>()), Vec::new());
    for key in KEYS {
        let mut waiting = HashMap::<_, VecDeque<_>>::new();
        after
            .iter()
            .filter_map(|&id| Some((key(&new, id)?, id)))
            .for_each(|(key, id)| waiting.entry(key).or_default().push_back(id));
        let mut taken = HashSet::new();
        before.retain(|&id| {
            let partner = key(&old, id).and_then(|key| waiting.get_mut(&key)?.pop_front());
            pairs.extend(partner.map(|it| (Some(id), Some(it))));
            taken.extend(partner);
            partner.is_none()
        });
        after.retain(|id| !taken.contains(id));
    }
    // A stream that moved alone leaves its old bytes where they were.
    let were: HashSet<_> = old.assets().map(|(id, _)| (name(&old, id), old[id].hash)).collect();
    after.retain(|&id| !were.contains(&(name(&new, id), new[id].hash)));
    pairs.extend(before.into_iter().map(|id| (Some(id), None)));
    pairs.sort_unstable();
    pairs.extend(after.into_iter().map(|id| (None, Some(id))));
    let difference = |(a, b): (Option<NodeId>, Option<NodeId>)| {
        let change = match (a, b) {
            (None, _) => How::Added,
            (_, None) => How::Removed,
            (Some(a), Some(b)) if old[a].hash != new[b].hash => How::Changed,
            (Some(a), Some(b)) => (name(&old, a) != name(&new, b)).then_some(How::Moved)?,
        };
        let [(old, old_bytes), (new, new_bytes)] = [(&old, a), (&new, b)]
            .map(|(tree, id)| id.map(|id| (tree[id].short_name().into(), tree[id].len)).unzip());
        Some(Difference { change, old, new, old_bytes, new_bytes })
    };
    Ok(pairs.into_iter().filter_map(difference).collect())
}
