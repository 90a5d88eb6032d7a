//! Fits mods to the dump that a player has.

use super::bps;
use super::delta::{GROWTH_LIMIT, bad};
use super::identity::{Finder, Miss};
use super::mod_file::{EditRecord, Mod, NewFile, NewFileRecord, home};
use super::settings::Translator;
use super::stacking::{Wanted, stack};
use crate::Format;
use crate::game::model::BuildSettings;
use crate::game::model::names::is_safe;
use crate::game::model::{
    Edits, Error, Hash, NodeId, Note, Packing, ROOT, ReadOptions, Report, Tree, sha256,
};
use crate::game::stored::decisions::{Decisions, Limits, Listed, Paths};
use crate::game::stored::rules::Rules;
use crate::game::walk::{Originals, Walk};
use std::collections::{BTreeMap, HashMap, HashSet};

/// How many of an asset's equals a message lists.
const CANDIDATES_SHOWN: usize = 8;

/// A mod, what messages call it, and whether it wins over others.
pub(crate) struct GivenMod<'a> {
    pub name: &'a str,
    pub what: Mod,
    pub wins: bool,
}

/// What mods do to one game together.
#[derive(Default)]
pub(crate) struct Fitted {
    pub edits: Edits,
    pub new_files: Vec<NewFile>,
    /// With several mods, these have only the settings that are about the whole game.
    pub decisions: Decisions,
    pub mod_settings: HashMap<NodeId, BuildSettings>,
}

/// What a change is to. Letter case does not count in a new file's path.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Aim {
    Asset(NodeId),
    NewFile(NodeId, String),
}

/// One change of a mod that the game does not have yet.
struct Wish {
    aim: Aim,
    name: String,
    delta: usize,
}

fn wrong_release(place: impl std::fmt::Display, difference: &str) -> Error {
    Error::at(place)(Error::WrongRelease { difference: difference.into() })
}

impl Mod {
    /// Whether its author's game was read in a way of its own.
    pub fn has_reading(&self) -> bool {
        self.contents.flat || self.contents.settings.is_some()
    }

    pub fn lists_streams(&self) -> bool {
        !self.decisions.stream.is_empty()
    }

    /// Changes `options` to how the author's game was read, and returns the streams that it lists in `tree`.
    pub fn read_as_authored(&self, options: &mut ReadOptions, tree: &Tree) -> Vec<Listed> {
        options.flat |= self.contents.flat;
        let packing = self.contents.settings.clone().and_then(|record| Packing::try_from(record).ok());
        if let Some(Packing { format, key, .. }) = packing
            && !self.lists_streams()
        {
            options.unpack.key = options.unpack.key.or(key);
            if ![Format::Standard, Format::Old].contains(&format) {
                options.unpack = options.unpack.clone().format(format);
            }
        }
        Translator { finder: &self.finder(tree), names: &self.contents.names }.streams(&self.decisions.stream)
    }

    fn finder<'a>(&self, tree: &'a Tree) -> Finder<'a> {
        Finder::new(
            tree,
            &self.contents.changes.iter().map(|edit| (edit.becomes, edit.asset.sha256)).collect(),
        )
    }

    fn wishes(&self, finder: &Finder, left_behind: &HashSet<Hash>) -> Result<Vec<Wish>, Error> {
        let changes = &self.contents.changes;
        let mut alike: HashMap<_, usize> = HashMap::new();
        changes.iter().for_each(|edit| *alike.entry((edit.asset.sha256, edit.becomes)).or_default() += 1);
        let mut wishes = Vec::new();
        let mut failures = Vec::new();
        let mut served = HashSet::new();
        for (delta, edit) in changes.iter().enumerate() {
            let [before, behind] = edit.asset.equals;
            let changes_all_alike =
                alike[&(edit.asset.sha256, edit.becomes)] > before.saturating_add(behind).max(1);
            match finder.find(&edit.asset, changes_all_alike) {
                Ok(nodes) if !served.insert((nodes[0], nodes.len(), edit.becomes)) => {}
                Ok(nodes) => match edit_wishes(finder.tree, edit, nodes, delta) {
                    Some(more) => wishes.extend(more),
                    None => failures.push(missed(finder.tree, edit, &Miss::Different, left_behind)),
                },
                Err(miss) => failures.push(missed(finder.tree, edit, &miss, left_behind)),
            }
        }
        for (file, delta) in self.contents.new_files.iter().zip(changes.len()..) {
            match self.new_file_wish(finder, file, delta) {
                Ok(wish) => wishes.extend(wish),
                Err(error) => failures.push(error),
            }
        }
        Error::unless_any(failures).map(|()| wishes)
    }

    fn new_file_wish(
        &self,
        finder: &Finder,
        file: &NewFileRecord,
        delta: usize,
    ) -> Result<Option<Wish>, Error> {
        let tree = finder.tree;
        let NewFileRecord { path, beside } = file;
        if !path.split('/').all(is_safe) || path.contains('\\') {
            return Err(bad(format!("the name \"{path}\" leads outside the game")));
        }
        let top = beside.is_empty().then(|| (tree.image().unwrap_or(ROOT), String::new()));
        let place = beside.iter().find_map(|label| {
            home(tree, *finder.named(label).iter().find(|&&id| tree[id].inner_path().is_some())?)
        });
        let Some((holder, folder)) = place.or(top).filter(|(holder, _)| *holder != ROOT || tree.is_folder)
        else {
            return Err(wrong_release(path, "it has no folder for this new file"));
        };
        let path = folder + path;
        let is_there = |id: &&NodeId| {
            tree.holder(**id) == holder
                && tree[**id].inner_path().is_some_and(|other| other.eq_ignore_ascii_case(&path))
        };
        let Some(there) = finder.named(&path).iter().find(is_there).map(|&id| &tree[id]) else {
            return Ok(Some(Wish { aim: Aim::NewFile(holder, path.to_lowercase()), name: path, delta }));
        };
        let hash = sha256(&bps::apply(&self.deltas[delta], &[], GROWTH_LIMIT)?);
        match hash == there.stream().map_or(there.hash, |stream| stream.hash) {
            true => Ok(None),
            false => Err(wrong_release(&path, "it already has another file of this name")),
        }
    }
}

/// There are none if one of `nodes` has what neither the mod's author had nor the mod makes.
fn edit_wishes(tree: &Tree, edit: &EditRecord, nodes: &[NodeId], delta: usize) -> Option<Vec<Wish>> {
    let wish = |&id: &NodeId| {
        let name = tree.name(id);
        let name = name.strip_prefix("files/").unwrap_or(&name).into();
        (tree[id].hash == edit.asset.sha256).then_some(Wish { aim: Aim::Asset(id), name, delta })
    };
    nodes.iter().filter(|&&id| tree[id].hash != edit.becomes).map(wish).collect()
}

fn missed(tree: &Tree, edit: &EditRecord, miss: &Miss, left_behind: &HashSet<Hash>) -> Error {
    let difference = match miss {
        _ if left_behind.contains(&edit.asset.sha256) => "another mod has already changed this asset",
        Miss::Lacking => "it has no asset with these bytes",
        Miss::Different => "this asset has other bytes",
        Miss::Ambiguous(nodes) => {
            let mut candidates: Vec<_> = nodes
                .iter()
                .take(CANDIDATES_SHOWN)
                .map(|&id| tree.name(id).replacen("files/", "", 1))
                .collect();
            candidates.extend(
                (nodes.len() > CANDIDATES_SHOWN).then(|| format!("{} more", nodes.len() - CANDIDATES_SHOWN)),
            );
            return Error::at(&edit.asset)(Error::Ambiguous { candidates });
        }
    };
    wrong_release(&edit.asset, difference)
}

/// Takes out of a mod's decisions all that must hold for its own edits alone.
fn confine_to_edits(decisions: &mut Decisions, tree: &Tree, edited: &[NodeId]) -> BuildSettings {
    let rules = Rules::new(&decisions.asset);
    let mut paths_by_rule = vec![Vec::new(); decisions.asset.len()];
    for id in edited.iter().flat_map(|&id| tree.ancestors(id)).filter(|&id| tree[id].asset.is_some()) {
        rules
            .numbers_of(tree, id)
            .into_iter()
            .for_each(|number| paths_by_rule[number].push(tree[id].short_name().to_owned()));
    }
    for (rule, paths) in
        decisions.asset.iter_mut().zip(paths_by_rule).filter(|(rule, _)| rule.limits != Limits::default())
    {
        rule.path = Paths::of(paths);
    }
    let settings = std::mem::take(&mut decisions.settings);
    let BuildSettings { checksum, expand, ref free, .. } = settings;
    decisions.settings = BuildSettings { checksum, expand, free: free.clone(), ..BuildSettings::default() };
    settings
}

/// Makes the bytes that mods wish for.
struct Granter<'a> {
    walk: Walk<'a>,
    max_payload: usize,
    /// What the mods may still add to the game.
    growth_left: usize,
    /// Each with the mod that brings it.
    new_files: BTreeMap<Aim, (&'a GivenMod<'a>, NewFile)>,
    conflicts: Vec<Error>,
}

impl<'a> Granter<'a> {
    /// Takes a mod's new files, and returns its edits.
    fn grant(&mut self, given: &'a GivenMod, wishes: Vec<Wish>) -> Result<Edits, Error> {
        let asset = |aim: &Aim| if let Aim::Asset(id) = aim { Some(*id) } else { None };
        let shipped = self.walk.fetch(wishes.iter().filter_map(|wish| asset(&wish.aim)))?;
        let mut edits = Edits::new();
        for Wish { aim, name, delta } in wishes {
            let id = asset(&aim);
            let old = id.and_then(|id| shipped.get(&id)).map_or(&[][..], Vec::as_slice);
            let is_packed = id.is_some_and(|id| self.walk.tree[id].stream().is_some());
            let most = if is_packed { self.max_payload.saturating_sub(old.len()) } else { usize::MAX };
            let bytes = bps::apply(&given.what.deltas[delta], old, most.min(self.growth_left));
            let bytes = bytes.map_err(Error::at(format!("{}: {name}", given.name)))?;
            self.growth_left = self.growth_left.saturating_sub(bytes.len());
            match aim {
                Aim::Asset(id) => drop(edits.insert(id, bytes)),
                Aim::NewFile(holder, _) => {
                    self.add(given, aim, NewFile { holder, path: name, bytes, is_executable: false })
                }
            }
        }
        Ok(edits)
    }

    fn add(&mut self, given: &'a GivenMod, aim: Aim, file: NewFile) {
        match self.new_files.get(&aim) {
            None => drop(self.new_files.insert(aim, (given, file))),
            Some((first, same)) if same.bytes == file.bytes || first.overrules(given) => {}
            Some((first, _)) => self.conflicts.push(first.conflict(given, &file.path)),
        }
    }
}

impl GivenMod<'_> {
    pub(super) fn overrules(&self, other: &Self) -> bool {
        self.wins && !other.wins
    }

    pub(super) fn conflict(&self, other: &Self, asset: &str) -> Error {
        Error::at(asset)(Error::Conflict { mods: [self.name, other.name].map(String::from) })
    }
}

/// It fails with each asset that is missing, different or in conflict.
pub(crate) fn fit(
    tree: &mut Tree,
    originals: &dyn Originals,
    mods: &[GivenMod],
    left_behind: &HashSet<Hash>,
    max_payload: usize,
    report: &mut Report,
) -> Result<Fitted, Error> {
    let walk = Walk::shipped(tree, originals);
    let wished = mods.iter().map(|given| {
        let finder = given.what.finder(walk.tree);
        let wishes = given.what.wishes(&finder, left_behind).map_err(Error::at(given.name))?;
        Ok((given, finder, wishes))
    });
    let mut wished = Error::gather(wished)?;
    wished.sort_by_key(|(given, ..)| !given.wins);

    let mut granter = Granter {
        walk,
        max_payload,
        growth_left: GROWTH_LIMIT,
        new_files: BTreeMap::new(),
        conflicts: Vec::new(),
    };
    let mut all = Vec::new();
    for (given, finder, wishes) in wished {
        if wishes.is_empty() && !given.what.deltas.is_empty() {
            report.note(given.name, Note::AlreadyApplied);
            continue;
        }
        let translator = Translator { finder: &finder, names: &given.what.contents.names };
        let translated = translator.decisions(walk, &given.what.decisions).map_err(Error::at(given.name))?;
        if let Some(about) =
            translated.decisions.about.as_ref().map(ToString::to_string).filter(|about| !about.is_empty())
        {
            report.note(given.name, Note::Applied(about));
        }
        if translated.lacks_some {
            report.note(given.name, Note::OtherImage);
        }
        all.push(Wanted { by: given, edits: granter.grant(given, wishes)?, decisions: translated.decisions });
    }
    let new_files = granter.new_files.into_values().map(|(_, file)| file).collect();
    let mut conflicts = granter.conflicts;
    let edits = stack(tree, originals, &mut all, &mut conflicts)?;
    Error::unless_any(conflicts)?;

    let mut fitted = Fitted { edits, new_files, ..Fitted::default() };
    for Wanted { edits, mut decisions, .. } in all {
        if mods.len() > 1 {
            let edited: Vec<_> = edits.into_keys().collect();
            let settings = confine_to_edits(&mut decisions, tree, &edited);
            for id in edited {
                let so_far = fitted.mod_settings.entry(id).or_default();
                *so_far = so_far.over(&settings);
            }
        }
        fitted.decisions = fitted.decisions.absorbing(decisions);
    }
    fitted.decisions.settings.new_files = !fitted.new_files.is_empty();
    Ok(fitted)
}
