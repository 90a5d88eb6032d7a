//! Fits mods to the dump that a player has.

use super::bps;
use super::delta::{GROWTH_LIMIT, bad};
use super::identity::{Finder, Miss};
use super::travelling::{Mod, NewFile, home};
use crate::Format;
use crate::game::model::names::is_safe;
use crate::game::model::{
    Edits, Error, Hash, NodeId, Note, ROOT, ReadOptions, Report, Settings, Tree, sha256,
};
use crate::game::read::walk::Walk;
use crate::game::stored::decisions::{About, Claim, Decisions, Listed, Paths};
use std::collections::{BTreeMap, HashMap};

/// A mod, what messages call it, and whether it wins over others.
pub(crate) struct Offer<'a> {
    pub name: &'a str,
    pub what: Mod,
    pub wins: bool,
}

/// What mods do to one game together.
#[derive(Default)]
pub(crate) struct Fitted {
    pub edits: Edits,
    /// By what holds each, and its path in that.
    pub new_files: BTreeMap<(NodeId, String), Vec<u8>>,
    pub decisions: Decisions,
}

/// What a change is to. Letter case does not count in a new file's path.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Asset(NodeId),
    NewFile(NodeId, String),
}

impl Mod {
    /// `options` with what the author's game needed to be read, and the streams that it lists in `tree`.
    pub fn reading<'a>(&self, options: ReadOptions<'a>, tree: &Tree) -> (ReadOptions<'a>, Vec<Listed>) {
        let (mut unpack, settings) = (
            options.unpack.clone(),
            self.contents.settings.clone().and_then(|it| Settings::try_from(it).ok()),
        );
        if let Some(Settings { format, key, .. }) = settings.filter(|_| self.decisions.stream.is_empty()) {
            unpack.key = unpack.key.or(key);
            unpack = if [Format::Standard, Format::Old].contains(&format) {
                unpack
            } else {
                unpack.format(format)
            };
        }
        let listed = self.settings(&Finder::new(tree)).0.stream;
        (ReadOptions { unpack, flat: options.flat || self.contents.flat, ..options }, listed)
    }

    /// Whether its author's game was read in a way of its own.
    pub fn has_reading(&self) -> bool {
        self.contents.flat || self.contents.settings.is_some()
    }

    pub fn lists_streams(&self) -> bool {
        !self.decisions.stream.is_empty()
    }

    /// Its decisions in this game's names, and whether all that name addresses hold here.
    fn settings(&self, finder: &Finder) -> (Decisions, bool) {
        let (tree, mut all) = (finder.tree, self.decisions.clone());
        let edited = |from: Hash| {
            self.contents.changes.iter().filter(move |it| it.asset.sha256 == from).map(|it| it.becomes)
        };
        let node = |name: &String| {
            let name = self.contents.names.get(name)?;
            let found = finder.find(&name.node, &edited(name.node.sha256).collect::<Vec<_>>()).ok()?[0];
            Some((found, tree[tree[found].parent].hash == name.within))
        };
        let within = |name: &Option<String>| {
            node(name.as_ref()?).map(|(id, _)| Some(tree.name(id)).filter(|_| Some(id) != tree.image()))
        };
        let claim = |claim: &Claim| {
            let asset = claim
                .asset
                .as_ref()
                .map(|name| node(name).map(|(id, _)| tree[id].asset_path().into()).ok_or(()))
                .transpose()
                .ok()?;
            Some(Claim {
                within: if claim.at.is_some() { within(&claim.within)? } else { None },
                asset,
                ..claim.clone()
            })
        };
        [all.confirm, all.reject] =
            [&all.confirm, &all.reject].map(|claims| claims.iter().filter_map(claim).collect());
        all.stream = all
            .stream
            .iter()
            .filter_map(|it| Some(Listed { within: within(&it.within)?, ..it.clone() }))
            .collect();
        if tree.image().is_none() || node(&String::new()).map(|it| it.0) != tree.image() {
            all.free.clear();
        }
        let addresses = |it: &Decisions| it.confirm.len() + it.reject.len() + it.stream.len() + it.free.len();
        let mut is_whole = addresses(&all) == addresses(&self.decisions);
        for rule in all.asset.iter_mut() {
            if rule.room.is_some() || rule.path.all().iter().all(|it| self.contents.names.contains_key(it)) {
                let found: Vec<_> = rule.path.all().iter().filter_map(node).collect();
                if found.iter().any(|(_, is_in_place)| !is_in_place) {
                    is_whole &= rule.room.take().is_none();
                }
                rule.path = Paths::of(found.iter().map(|&(id, _)| tree[id].short_name().into()).collect());
            }
        }
        all.asset.retain(|rule| !rule.path.all().is_empty());
        if tree.image().is_none() {
            (all.checksum, all.expand) = (None, None);
        }
        (all, is_whole)
    }

    /// Where each change goes, unless the game has it already.
    fn subjects(&self, finder: &Finder) -> Result<Vec<(usize, Subject, String)>, Error> {
        let (tree, changes) = (finder.tree, &self.contents.changes);
        let mut results = HashMap::<_, Vec<_>>::new();
        changes.iter().for_each(|it| results.entry(it.asset.sha256).or_default().push(it.becomes));
        let wrong = |place: &dyn std::fmt::Display, difference: &str| {
            Error::at(place)(Error::WrongRelease { difference: difference.into() })
        };
        let edits = changes.iter().enumerate().map(|(nth, edit)| {
            let mut nodes = finder.find(&edit.asset, &results[&edit.asset.sha256]).map_err(|miss| {
                wrong(
                    &edit.asset,
                    match miss {
                        Miss::Lacking => "it has no asset with these bytes",
                        Miss::Different => "this asset has other bytes",
                        Miss::Ambiguous => "its assets with these bytes cannot be told apart",
                    },
                )
            })?;
            nodes.retain(|&id| tree[id].hash != edit.becomes);
            match nodes.iter().all(|&id| tree[id].hash == edit.asset.sha256 && tree[id].asset.is_some()) {
                true => Ok(nodes
                    .into_iter()
                    .map(|id| (nth, Subject::Asset(id), tree[id].short_name().into()))
                    .collect()),
                false => Err(wrong(&edit.asset, "this asset has other bytes")),
            }
        });
        let added =
            self.contents.new_files.iter().zip(changes.len()..).map(|(NewFile { path, beside }, nth)| {
                if !path.split('/').all(is_safe) || path.contains('\\') {
                    return Err(bad(format!("the name \"{path}\" leads outside the game")));
                }
                let top = beside.is_empty().then(|| (tree.image().unwrap_or(ROOT), String::new()));
                let place = beside.iter().find_map(|label| home(tree, *finder.named(label).first()?)).or(top);
                let (holder, folder) = place
                    .filter(|it| it.0 != ROOT || tree.is_folder)
                    .ok_or_else(|| wrong(path, "it has no folder for this new file"))?;
                let path = folder + path;
                let is_there =
                    |&&id: &&NodeId| tree[id].inner_path().is_some_and(|own| own.eq_ignore_ascii_case(&path));
                match tree[holder].children.iter().find(is_there).map(|&id| &tree[id]) {
                    None => Ok(vec![(nth, Subject::NewFile(holder, path.to_lowercase()), path)]),
                    Some(node)
                        if sha256(&bps::apply(&self.deltas[nth], &[], GROWTH_LIMIT)?)
                            == node.stream().map_or(node.hash, |it| it.hash) =>
                    {
                        Ok(Vec::new())
                    }
                    Some(_) => Err(wrong(&path, "it already has another file of this name")),
                }
            });
        Ok(Error::gather(edits.chain(added))?.into_iter().flatten().collect())
    }
}

fn describe(about: &About) -> String {
    let parts = [
        about.title.clone(),
        about.version.as_ref().map(|it| format!("version {it}")),
        about.author.as_ref().map(|it| format!("by {it}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// It fails with each asset that is missing, different or in conflict.
pub(crate) fn fit(
    walk: Walk,
    offers: &[Offer],
    max_payload: usize,
    report: &mut Report,
) -> Result<Fitted, Error> {
    let (finder, mut fitted) = (Finder::new(walk.tree), Fitted::default());
    let subjects =
        Error::gather(offers.iter().map(|it| it.what.subjects(&finder).map_err(Error::at(it.name))))?;
    let old = walk.fetch(
        subjects
            .iter()
            .flatten()
            .filter_map(|it| if let Subject::Asset(id) = it.1 { Some(id) } else { None }),
    )?;
    let (mut chosen, mut conflicts, mut left) =
        (BTreeMap::<_, (&Offer, String, Vec<u8>)>::new(), Vec::new(), GROWTH_LIMIT);
    let mut order: Vec<_> = offers.iter().zip(subjects).collect();
    order.sort_by_key(|(offer, _)| !offer.wins);
    for (offer, subjects) in order {
        let (decisions, is_whole) = offer.what.settings(&finder);
        if subjects.is_empty() && !offer.what.deltas.is_empty() {
            report.note(offer.name, Note::AlreadyApplied);
            continue;
        }
        decisions
            .about
            .iter()
            .map(describe)
            .filter(|it| !it.is_empty())
            .for_each(|it| report.note(offer.name, Note::Applied(it)));
        (!is_whole).then(|| report.note(offer.name, Note::OtherImage));
        fitted.decisions = fitted.decisions.absorbing(decisions);
        for (nth, subject, name) in subjects {
            let (base, most) = match subject {
                Subject::Asset(id) if walk.tree[id].stream().is_some() => {
                    (&old[&id][..], max_payload.saturating_sub(old[&id].len()))
                }
                Subject::Asset(id) => (&old[&id][..], left),
                Subject::NewFile(..) => (&[][..], left),
            };
            let new = bps::apply(&offer.what.deltas[nth], base, most.min(left))
                .map_err(Error::at(format!("{}: {name}", offer.name)))?;
            left = left.saturating_sub(new.len());
            match chosen.get(&subject) {
                None => drop(chosen.insert(subject, (offer, name, new))),
                Some((first, _, bytes)) if *bytes == new || first.wins && !offer.wins => {}
                Some((first, ..)) => conflicts.push(Err::<(), _>(Error::at(name)(Error::Conflict {
                    mods: [first.name, offer.name].map(String::from),
                }))),
            }
        }
    }
    Error::gather(conflicts)?;
    for (subject, (_, path, bytes)) in chosen {
        match subject {
            Subject::Asset(id) => fitted.edits.insert(id, bytes),
            Subject::NewFile(holder, _) => fitted.new_files.insert((holder, path), bytes),
        };
    }
    fitted.decisions.new_files = !fitted.new_files.is_empty();
    Ok(fitted)
}
