//! Joins the edits of mods that change the same assets.

use super::fitting::GivenMod;
use crate::game::convert::{self, Catalogue, join_versions};
use crate::game::model::{Edits, Error, NodeId, Report, Tree};
use crate::game::stored::decisions::Decisions;
use crate::game::stored::profiles::profile_of;
use crate::game::walk::{Originals, Walk};
use std::collections::BTreeSet;

/// What one mod makes of a game.
pub(super) struct Wanted<'a> {
    pub by: &'a GivenMod<'a>,
    pub edits: Edits,
    pub decisions: Decisions,
}

/// The edits of all the mods, of which those that win come first. A mod that is overruled loses that edit.
pub(super) fn stack(
    tree: &mut Tree,
    originals: &dyn Originals,
    all: &mut [Wanted],
    conflicts: &mut Vec<Error>,
) -> Result<Edits, Error> {
    let mut stacked = Edits::new();
    let mut contested = BTreeSet::new();
    for (&id, bytes) in all.iter().flat_map(|wanted| &wanted.edits) {
        if stacked.entry(id).or_insert_with(|| bytes.clone()) != bytes {
            contested.insert(id);
        }
    }
    if contested.is_empty() {
        return Ok(stacked);
    }
    let catalogue = catalogue_of(tree, originals, all, &contested)?;
    while let Some(first) = contested.pop_first() {
        let assets: BTreeSet<_> = catalogue.with_tied([first]).into_iter().map(|id| tree.whole(id)).collect();
        contested.retain(|id| !assets.contains(id));
        let shipped = Walk::shipped(tree, originals).fetch(assets.iter().copied())?;
        let name = tree.name(first).replacen("files/", "", 1);
        let mut join = |versions: Vec<&Edits>| join_versions(tree, &catalogue, &shipped, &versions);

        let mut taken: Vec<(&GivenMod, Edits)> = Vec::new();
        stacked.retain(|id, _| !assets.contains(id));
        for wanted in all.iter_mut().filter(|wanted| assets.iter().any(|id| wanted.edits.contains_key(id))) {
            let version: Edits =
                assets.iter().filter_map(|id| Some((*id, wanted.edits.get(id)?.clone()))).collect();
            if let Some(joined) = join(taken.iter().map(|(_, other)| other).chain([&version]).collect()) {
                stacked.extend(joined);
                taken.push((wanted.by, version));
                continue;
            }
            let rivals: Vec<_> =
                taken.iter().filter(|(_, other)| join(vec![other, &version]).is_none()).collect();
            // Edits that fit in pairs may still be too much together.
            let rivals = if rivals.is_empty() { taken.iter().collect() } else { rivals };
            match rivals.iter().find(|(rival, _)| !rival.overrules(wanted.by)) {
                Some((rival, _)) => conflicts.push(rival.conflict(wanted.by, &name)),
                None => wanted.edits.retain(|id, _| !assets.contains(id)),
            }
        }
    }
    tree.forget_parts();
    Ok(stacked)
}

/// How the mods' authors read the contested assets, which tells their strings, sprites and parts apart.
fn catalogue_of(
    tree: &mut Tree,
    originals: &dyn Originals,
    all: &[Wanted],
    contested: &BTreeSet<NodeId>,
) -> Result<Catalogue, Error> {
    let decisions =
        all.iter().fold(Decisions::default(), |sum, wanted| sum.absorbing(wanted.decisions.clone()));
    let decisions = decisions.with_profile(profile_of(tree))?;
    let plan = convert::plan(
        tree,
        originals,
        &decisions,
        |id| contested.contains(&id),
        None,
        &mut Report::default(),
    )?;
    Catalogue::new(tree, &plan.forms, &decisions.letters)
}
