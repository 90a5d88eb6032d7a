//! Weighs what a search found against what a manifest recorded and what a user says.

use super::links::Links;
use crate::game::model::{Certainty, EDITABLE, Error, Holds, NodeId, Place, Reference, Tree};
use crate::game::stored::decisions::{Claim, Decisions, bad};
use crate::game::stored::rules::key_of;
use std::collections::{BTreeMap, HashMap, HashSet};

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Confirmed,
    Rejected,
}

/// What a user says, by node.
#[derive(Default, Clone)]
pub(crate) struct Claims {
    places: HashMap<Place, Verdict>,
    /// By a stream of the chain.
    chains: HashMap<NodeId, Verdict>,
    /// The references that the user describes in full, by their streams.
    added: HashMap<NodeId, Vec<Reference>>,
}

/// The nodes that `rnc.toml` can name.
struct Names {
    hosts: HashMap<String, NodeId>,
    streams: HashMap<String, NodeId>,
}

impl Names {
    fn of(tree: &Tree) -> Self {
        let mut hosts = tree.by_name();
        hosts.extend(tree.assets().filter_map(|(id, _)| Some((tree[id].renamed_from.clone()?, id))));
        let streams =
            tree.payloads().flat_map(|id| tree[id].asset_paths().map(move |path| (key_of(path), id)));
        Self { hosts, streams: streams.collect() }
    }

    fn host(&self, name: &str) -> Result<NodeId, Error> {
        let found = self.hosts.get(name).or(self.hosts.get(&format!("{EDITABLE}/{name}")));
        found.copied().ok_or_else(|| unknown(name))
    }

    fn stream(&self, name: &str) -> Result<NodeId, Error> {
        self.streams.get(&key_of(name)).copied().ok_or_else(|| unknown(name))
    }
}

fn unknown(name: &str) -> Error {
    bad(format!("the game has nothing called \"{name}\""))
}

impl Claims {
    /// These, and all that `decisions` say.
    pub fn with(mut self, decisions: &Decisions, tree: &Tree) -> Result<Self, Error> {
        if decisions.confirm.is_empty() && decisions.reject.is_empty() {
            return Ok(self);
        }
        let names = Names::of(tree);
        for (all, verdict) in
            [(&decisions.confirm, Verdict::Confirmed), (&decisions.reject, Verdict::Rejected)]
        {
            all.iter().try_for_each(|claim| self.hear(claim, verdict, tree, &names))?;
        }
        Ok(self)
    }

    fn hear(&mut self, claim: &Claim, verdict: Verdict, tree: &Tree, names: &Names) -> Result<(), Error> {
        let stream = claim.asset.as_deref().map(|name| names.stream(name)).transpose()?;
        let host = claim.within.as_deref().map(|name| names.host(name)).transpose()?;
        let host = host.or(stream.map(|id| tree.holder(id))).or(tree.image());
        let place = host.zip(claim.at).map(|(node, at)| Place { node, at });
        let place = place.map(|place| tree.inner(place).unwrap_or(place));
        match (place, stream, claim.holds) {
            (_, Some(stream), Some(Holds::Chain)) => drop(self.chains.insert(stream, verdict)),
            (Some(place), Some(stream), holds)
                if claim.encoding.is_some() && verdict == Verdict::Confirmed =>
            {
                let Claim { encoding, base, align, unit, .. } = *claim;
                let holds = holds.unwrap_or(Holds::Address);
                self.add(stream, Reference { place, encoding, base, align, unit, ..Reference::new(holds) });
            }
            (Some(place), None, None) => drop(self.places.insert(place, verdict)),
            (Some(place), Some(_), _) if claim.encoding.is_some() => drop(self.places.insert(place, verdict)),
            _ => {
                return Err(bad(
                    "a reference needs `in` and `at`, and a new one `asset` and `as` too. A chain needs `asset` and `holds`",
                ));
            }
        }
        Ok(())
    }

    pub fn add(&mut self, stream: NodeId, reference: Reference) {
        self.added
            .entry(stream)
            .or_default()
            .push(Reference { certainty: Certainty::Confirmed, ..reference });
    }

    pub fn rejects(&self, field: &Reference) -> bool {
        self.places.get(&field.place) == Some(&Verdict::Rejected)
    }

    /// A field that stands alone, unless the user rejects it.
    pub fn judged(&self, field: Reference) -> Option<Reference> {
        match self.places.get(&field.place) {
            Some(Verdict::Rejected) => None,
            Some(Verdict::Confirmed) => {
                Some(Reference { certainty: Certainty::Confirmed, is_doubt: false, ..field })
            }
            None => Some(field),
        }
    }

    /// Adds the references that the user describes in full, in place of any that a search has found in their bytes.
    pub fn add_to(&self, links: &mut Links) {
        for (site, stream) in links.streams.clone().into_iter().enumerate() {
            for &reference in self.added.get(&stream).into_iter().flatten() {
                let bytes: Vec<_> = reference.places().collect();
                let is_apart = |found: &Reference| !found.places().any(|place| bytes.contains(&place));
                links.references.iter_mut().for_each(|found| found.retain(is_apart));
                links.pointers.retain(|pointer| is_apart(&pointer.field));
                links.add(site, reference);
            }
        }
    }

    /// Gives each reference that was found the user's verdict.
    pub fn settle(&self, tree: &Tree, links: &mut Links) {
        take_recorded(tree, links);
        self.judge(links);
        // A stream whose only pointer was rejected is found in some other way.
        links.doubt_followers();
        self.judge(links);
    }

    fn judge(&self, links: &mut Links) {
        let starts: HashSet<_> = links.fields().map(|field| field.place).collect();
        // A word on any byte of a field is meant for it, unless another field starts there.
        let verdict = |field: &Reference| {
            let meant = field.places().filter(|place| *place == field.place || !starts.contains(place));
            meant.into_iter().find_map(|place| self.places.get(&place).copied())
        };
        let table_of = |field: &Reference| Some((field.place.node, field.table?));
        let of_tables: HashMap<_, _> =
            links.fields().filter_map(|field| Some((table_of(field)?, verdict(field)?))).collect();
        let of_chain = links.streams.iter().find_map(|id| self.chains.get(id).copied());
        let stays = |field: &mut Reference| {
            let said = match field.holds {
                Holds::Chain => of_chain,
                _ => table_of(field).and_then(|table| of_tables.get(&table).copied()).or(verdict(field)),
            };
            if said == Some(Verdict::Confirmed) {
                field.certainty = field.certainty.max(Certainty::Confirmed);
                field.is_doubt = false;
            }
            said != Some(Verdict::Rejected)
        };
        links.references.iter_mut().for_each(|found| found.retain_mut(stays));
        links.pointers.retain_mut(|pointer| stays(&mut pointer.field));

        // Bytes that are one thing are not another too.
        let sure: HashSet<_> =
            links.fields().filter(|field| !field.is_doubt).flat_map(|field| field.places()).collect();
        let is_open =
            |field: &Reference| !field.is_doubt || !field.places().any(|place| sure.contains(&place));
        links.references.iter_mut().for_each(|found| found.retain(is_open));
    }
}

/// Adds what a manifest has and the search did not find. A user may have written a single one by hand.
fn take_recorded(tree: &Tree, links: &mut Links) {
    let mut groups = BTreeMap::<_, Vec<(usize, Reference)>>::new();
    for (site, &id) in links.streams.iter().enumerate() {
        let Some(stream) = tree[id].stream() else { continue };
        links.header_bytes = links.header_bytes.max(stream.header_bytes);
        for recorded in stream.references.iter().filter(|field| !field.is_doubt && !links.is_claimed(field)) {
            let key = (recorded.holds, recorded.place.node, recorded.encoding, recorded.base);
            groups.entry(key).or_default().push((site, *recorded));
        }
    }
    for ((holds, ..), mut group) in groups {
        // Several alike were written by a search, which has now seen the edits too.
        if holds == Holds::Address && group.len() > 1 && is_overruled(links, &group) {
            continue;
        }
        if holds == Holds::Chain {
            group.retain(|&(site, _)| !links.has(site, holds) && !links.has(site, Holds::Address));
        }
        let is_by_hand = matches!((holds, group.len()), (Holds::Chain, _) | (Holds::Address, 1));
        let certainty = if is_by_hand { Certainty::Confirmed } else { Certainty::Guessed };
        for (site, recorded) in group {
            let is_same = |found: &Reference| match holds {
                Holds::Chain => found.holds == holds,
                _ => found.holds == holds && found.place == recorded.place,
            };
            links.references[site].retain(|found| !is_same(found));
            links.add(site, Reference { certainty, ..recorded });
        }
    }
}

/// Whether the search has looked at some recorded addresses, and does not believe them.
fn is_overruled(links: &Links, group: &[(usize, Reference)]) -> bool {
    let is_doubted = |(site, recorded): &(usize, Reference)| {
        links.references[*site].iter().any(|found| found.place == recorded.place && found.table.is_some())
    };
    links.is_cartridge() || group.iter().any(is_doubted)
}
