//! Carries an `rnc.toml` from its author's dump to a player's, where the same assets may have other names and places.

use super::identity::{Finder, Identity};
use crate::assets::Form;
use crate::game::model::{Error, Hash, Holds, NodeId, Place, Reference, Tree};
use crate::game::stored::decisions::{AssetRule, Claim, Decisions, Listed, Paths};
use crate::game::stored::rules::{PARTS, Rules, is_pattern, key_of, rule_path};
use crate::game::walk::Walk;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

/// What a name in a mod's `rnc.toml` stands for.
#[derive(Serialize, Deserialize)]
pub(super) struct Named {
    #[serde(flatten)]
    pub node: Identity,
    /// The hash of what holds it, on which its room depends.
    pub within: Hash,
}

/// The author's decisions, with names that any dump can look up in `names`.
pub(super) fn for_any_dump(
    finder: &Finder,
    mut all: Decisions,
    names: &mut BTreeMap<String, Named>,
) -> Decisions {
    let tree = finder.tree;
    let mut name = |id: NodeId| {
        let name = match tree[id].renamed_from.as_ref().or(tree[id].asset.as_ref()) {
            _ if Some(id) == tree.image() => String::new(),
            Some(path) => path.clone(),
            None => tree.label(id),
        };
        names.insert(name.clone(), Named { node: finder.identify(id), within: tree[tree.holder(id)].hash });
        name
    };
    let assets: HashMap<_, _> = tree
        .assets()
        .flat_map(|(id, _)| tree[id].asset_paths().map(move |path| (key_of(path), id)))
        .collect();
    let mut hosts = assets.clone();
    hosts.extend(tree.by_name().into_iter().map(|(path, id)| (key_of(&path), id)));
    let find =
        |known: &HashMap<String, NodeId>, name: &Option<String>| known.get(&key_of(name.as_ref()?)).copied();
    for claim in all.confirm.iter_mut().chain(&mut all.reject) {
        let asset = find(&assets, &claim.asset);
        claim.within =
            find(&hosts, &claim.within).or(asset.map(|id| tree.holder(id))).or(tree.image()).map(&mut name);
        claim.asset = asset.map(&mut name);
    }
    for listed in &mut all.stream {
        listed.within = find(&hosts, &listed.within).or(tree.image()).map(&mut name);
    }
    if !all.settings.free.is_empty() {
        tree.image().map(&mut name);
    }
    all.settings.new_files = false;

    // A rule that names assets one by one, or gives room, is about those that it holds for in this game.
    all.asset.retain(|rule| !rule.guessed);
    let mut holds_for = vec![Vec::new(); all.asset.len()];
    let rules = Rules::new(&all.asset);
    for (id, _) in tree.assets() {
        rules.numbers_of(tree, id).into_iter().for_each(|number| holds_for[number].push(id));
    }
    for (rule, ids) in all.asset.iter_mut().zip(holds_for) {
        // Parts, and the files that hold streams, keep their names.
        let is_of_others =
            rule.form != Form::default() || rule.path.all().iter().any(|path| path.contains(PARTS));
        let keeps_names = ids.is_empty() && is_of_others;
        let is_one_by_one =
            rule.limits.room.is_some() || !rule.path.all().iter().any(|path| is_pattern(path));
        if is_one_by_one && !keeps_names {
            rule.path = Paths::of(ids.into_iter().map(&mut name).collect());
        }
    }
    all.asset.retain(|rule| !rule.path.all().is_empty());
    all
}

/// A mod's names in a player's game.
pub(super) struct Translator<'a> {
    pub finder: &'a Finder<'a>,
    pub names: &'a BTreeMap<String, Named>,
}

/// A mod's decisions in a player's game.
pub(super) struct Translated {
    pub decisions: Decisions,
    /// Some that name addresses do not hold here, and are left out.
    pub lacks_some: bool,
}

impl Translator<'_> {
    fn tree(&self) -> &Tree {
        self.finder.tree
    }

    /// The node with the same content.
    fn node(&self, name: &str) -> Option<NodeId> {
        self.finder.find(&self.names.get(name)?.node, false).ok()?.first().copied()
    }

    /// The node with the same name, whatever it holds. What is in it must then be checked.
    fn namesake(&self, name: &str) -> Option<NodeId> {
        let tree = self.tree();
        if name.is_empty() {
            return tree.image();
        }
        let identity = &self.names.get(name)?.node;
        let is_it = |id: &&NodeId| {
            tree[**id].hash != Hash::default() && identity.at.is_none_or(|at| tree.offset(**id) == at)
        };
        self.finder.named(&identity.file).iter().find(is_it).copied()
    }

    /// What a claim calls a node. The image needs no name.
    fn name_of(&self, id: NodeId) -> Option<String> {
        (Some(id) != self.tree().image()).then(|| self.tree().name(id))
    }

    fn claim(&self, claim: &Claim, host: impl Fn(&str) -> Option<NodeId>) -> Option<Claim> {
        let asset = match &claim.asset {
            Some(name) => Some(self.tree()[self.node(name)?].asset_path().into()),
            None => None,
        };
        let within = if claim.at.is_some() { self.name_of(host(claim.within.as_ref()?)?) } else { None };
        Some(Claim { within, asset, ..claim.clone() })
    }

    /// Whether each stream that the mod names lies where the author's did.
    fn has_same_places(&self) -> bool {
        let is_in_place = |(name, named): (&String, &Named)| {
            named.node.at.is_none_or(|at| self.node(name).is_some_and(|id| self.tree().offset(id) == at))
        };
        self.names.iter().all(is_in_place)
    }

    /// A reference that the author confirmed must be in this dump too, or a move would leave it stale.
    fn confirmed(&self, walk: Walk, claim: &Claim) -> Result<Claim, Error> {
        let host = |name: &str| self.node(name).or_else(|| self.namesake(name));
        let lost = || {
            let place = claim.at.map(|at| format!(" at {at:#x}")).unwrap_or_default();
            Error::WrongRelease {
                difference: format!("it lacks the reference{place} that the mod relies on"),
            }
        };
        let translated = self.claim(claim, host).ok_or_else(lost)?;
        let (Some(at), Some(asset), Some(within), Some(encoding)) =
            (claim.at, &claim.asset, &claim.within, claim.encoding)
        else {
            return Ok(translated);
        };
        let tree = self.tree();
        let id = self.node(asset).ok_or_else(lost)?;
        let place = tree.inner(Place { node: host(within).ok_or_else(lost)?, at }).ok_or_else(lost)?;
        let holds = claim.holds.unwrap_or(Holds::Address);
        let field = Reference {
            place,
            align: claim.align,
            unit: claim.unit,
            ..Reference::field(holds, encoding, claim.base)
        };
        let site = tree[id].stream().ok_or_else(lost)?.site(tree[id].len);
        let is_there = walk.map([place.node], |seen| {
            Ok(field.describes(seen.bytes.get(place.at..).unwrap_or_default(), &site))
        })?;
        let is_of_file = matches!(holds, Holds::FileLength | Holds::Sector);
        let is_same_file = is_of_file && self.node(within).is_some();
        if is_same_file || is_there.iter().any(|(_, is_there)| *is_there) {
            Ok(translated)
        } else {
            Err(lost())
        }
    }

    pub fn streams(&self, listed: &[Listed]) -> Vec<Listed> {
        let translated = |listed: &Listed| {
            Some(Listed { within: self.name_of(self.node(listed.within.as_ref()?)?), ..listed.clone() })
        };
        listed.iter().filter_map(translated).collect()
    }

    /// It returns whether the rule has kept all its keys.
    fn rule(&self, rule: &mut AssetRule) -> bool {
        let tree = self.tree();
        if rule.limits.room.is_none() && !rule.path.all().iter().all(|path| self.names.contains_key(path)) {
            return true;
        }
        let found: Vec<_> = rule
            .path
            .all()
            .iter()
            .filter_map(|name| Some((self.node(name)?, self.names[name].within)))
            .collect();
        let is_in_place = found.iter().all(|&(id, within)| tree[tree.holder(id)].hash == within);
        rule.path = Paths::of(
            found
                .iter()
                .filter_map(|&(id, _)| rule_path(tree, id))
                .map(|path| path.replacen("files/", "", 1))
                .collect(),
        );
        is_in_place || rule.limits.room.take().is_none()
    }

    pub fn decisions(&self, walk: Walk, authors: &Decisions) -> Result<Translated, Error> {
        let tree = self.tree();
        let mut translated = authors.clone();
        translated.confirm = Error::gather(authors.confirm.iter().map(|claim| self.confirmed(walk, claim)))?;
        let has_same_places = !authors.reject.is_empty() && self.has_same_places();
        let host =
            |name: &str| self.node(name).or_else(|| if has_same_places { self.namesake(name) } else { None });
        translated.reject = authors.reject.iter().filter_map(|claim| self.claim(claim, host)).collect();
        translated.stream = self.streams(&authors.stream);
        if tree.image().is_none() || self.node("") != tree.image() {
            translated.settings.free.clear();
        }
        if tree.image().is_none() {
            translated.settings.checksum = None;
            translated.settings.expand = None;
        }
        let addresses = |all: &Decisions| all.reject.len() + all.stream.len() + all.settings.free.len();
        let mut lacks_some = addresses(&translated) < addresses(authors);
        for rule in &mut translated.asset {
            lacks_some |= !self.rule(rule);
        }
        translated.asset.retain(|rule| !rule.path.all().is_empty());
        Ok(Translated { decisions: translated, lacks_some })
    }
}
