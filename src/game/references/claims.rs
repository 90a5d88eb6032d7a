//! Weighs what a search found against what a manifest recorded and what a user says.

use super::links::Links;
use crate::game::model::{Certainty, EDITABLE, Encoding, Error, Holds, NodeId, Place, Reference, Site, Tree};
use crate::game::stored::decisions::{Claim, Decisions, bad, key_of};
use std::collections::{HashMap, HashSet};

/// What a user says, by node.
#[derive(Default)]
pub(crate) struct Claims {
    /// For places, and for the chains of streams: whether they are confirmed or rejected.
    places: HashMap<Place, bool>,
    chains: HashMap<NodeId, bool>,
    added: HashMap<NodeId, Vec<Reference>>,
}

impl Claims {
    pub fn of(decisions: &Decisions, tree: &Tree) -> Result<Self, Error> {
        let mut claims = Self::default();
        if decisions.confirm.is_empty() && decisions.reject.is_empty() {
            return Ok(claims);
        }
        let mut by_name = tree.by_name();
        by_name.extend(tree.descendants(0).filter_map(|id| Some((tree[id].renamed_from.clone()?, id))));
        let streams = tree.assets().filter(|&(id, _)| tree[id].stream().is_some());
        let streams: HashMap<_, _> = streams
            .flat_map(|(id, _)| {
                tree[id].asset.iter().chain(&tree[id].renamed_from).map(move |it| (key_of(it), id))
            })
            .collect();
        let all = decisions
            .confirm
            .iter()
            .map(|it| (it, true))
            .chain(decisions.reject.iter().map(|it| (it, false)));
        for (Claim { within, at, asset, holds, encoding, base, align, unit }, is_true) in all {
            let unknown = |name: &String| bad(format!("the game has nothing called \"{name}\""));
            let stream = asset
                .as_ref()
                .map(|name| streams.get(&key_of(name)).copied().ok_or_else(|| unknown(name)))
                .transpose()?;
            let named = |name: &String| {
                by_name
                    .get(name)
                    .or(by_name.get(&format!("{EDITABLE}/{name}")))
                    .copied()
                    .ok_or_else(|| unknown(name))
            };
            let node =
                within.as_ref().map(named).transpose()?.or(stream.map(|id| tree[id].parent)).or(tree.image());
            match (node.zip(*at).map(|(node, at)| Place { node, at }), stream, holds) {
                (_, Some(stream), Some(Holds::Chain)) => drop(claims.chains.insert(stream, is_true)),
                (Some(place), Some(stream), _) if is_true && encoding.is_some() => {
                    let (holds, (base, align, unit)) =
                        (holds.unwrap_or(Holds::Address), (*base, *align, *unit));
                    claims.add(
                        stream,
                        Reference { place, encoding: *encoding, base, align, unit, ..Reference::new(holds) },
                    );
                }
                (Some(place), None, None) => drop(claims.places.insert(place, is_true)),
                _ => {
                    return Err(bad(
                        "a reference needs `in` and `at`, and a new one `asset` and `as` too. A chain needs `asset` and `holds`",
                    ));
                }
            }
        }
        Ok(claims)
    }

    pub fn add(&mut self, stream: NodeId, reference: Reference) {
        self.added
            .entry(stream)
            .or_default()
            .push(Reference { certainty: Certainty::Confirmed, ..reference });
    }

    pub fn settle(&self, tree: &Tree, links: &mut Links) {
        take_recorded(tree, links);
        let added = links
            .streams
            .iter()
            .enumerate()
            .flat_map(|(site, id)| self.added.get(id).into_iter().flatten().map(move |it| (site, *it)));
        let added: Vec<_> = added.collect();
        let taken: HashSet<_> = added.iter().flat_map(|(_, it)| it.places()).collect();
        links
            .references
            .iter_mut()
            .for_each(|found| found.retain(|it| !it.places().any(|place| taken.contains(&place))));
        links.add(added);

        // A word on one row holds for all of its table.
        let verdict = |it: &Reference| it.places().find_map(|place| self.places.get(&place).copied());
        let fields = links.references.iter().flatten().chain(links.pointers.iter().map(|(_, it)| it));
        let tables: HashMap<_, _> =
            fields.filter_map(|it| Some(((it.place.node, it.table?), verdict(it)?))).collect();
        let chain = links.streams.iter().find_map(|id| self.chains.get(id).copied());
        let judge = |it: &mut Reference| {
            let said = if it.holds == Holds::Chain {
                chain
            } else {
                it.table.and_then(|at| tables.get(&(it.place.node, at)).copied()).or(verdict(it))
            };
            if said == Some(true) {
                (it.certainty, it.is_doubt) = (it.certainty.max(Certainty::Confirmed), false);
            }
            said != Some(false)
        };
        links.references.iter_mut().for_each(|found| found.retain_mut(judge));
        links.pointers.retain_mut(|(_, it)| judge(it));
    }
}

/// Adds what a manifest has and the search did not find. Users may have written that by hand.
fn take_recorded(tree: &Tree, links: &mut Links) {
    let mut groups = HashMap::<_, Vec<(usize, Reference)>>::new();
    for (site, stream) in
        links.streams.iter().enumerate().filter_map(|(site, &id)| Some((site, tree[id].stream()?)))
    {
        links.header_bytes = links.header_bytes.max(stream.header_bytes);
        for it in stream
            .references
            .iter()
            .filter(|it| !it.is_doubt && !it.places().any(|place| links.claimed.contains(&place)))
        {
            groups.entry((it.holds, it.place.node, it.encoding, it.base)).or_default().push((site, *it));
        }
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| (group[0].1.place, group[0].0));
    for mut group in groups {
        let holds = group[0].1.holds;
        let steps: HashSet<_> = group
            .windows(2)
            .map(|pair| links.sites[pair[1].0].position - links.sites[pair[0].0].position)
            .collect();
        // An earlier search took counters for tables.
        if holds == Holds::Address && group.len() > 2 && steps.len() == 1 {
            continue;
        }
        group.retain(|&(site, it)| {
            holds != Holds::Chain || !links.has(site, it.holds) && !links.has(site, Holds::Address)
        });
        let is_by_hand = group.len() == 1 && holds == Holds::Address || holds == Holds::Chain;
        for (site, reference) in group {
            links.references[site].retain(|it| {
                !(it.is_doubt && it.holds == holds && (holds == Holds::Chain || it.place == reference.place))
            });
            links.add([(
                site,
                Reference {
                    certainty: if is_by_hand { Certainty::Confirmed } else { Certainty::Guessed },
                    ..reference
                },
            )]);
        }
    }
}

/// The reference that a user says is at the front of `field`, if it holds the address of `site` in a usual way.
pub(crate) fn named_pointer(field: &[u8], site: &Site) -> Option<Reference> {
    let ways = Encoding::ALL
        .into_iter()
        .flat_map(|encoding| encoding.usual_bases().iter().map(move |&base| (encoding, base)));
    // Two bytes can also be an address within the stream's own bank.
    let in_bank = [0x8000, 0x4000].map(|bank| (Encoding::U16Le, bank - site.position as i64 / bank * bank));
    let mut references =
        ways.chain(in_bank).map(|(encoding, base)| Reference::field(Holds::Address, encoding, base));
    references.find(|reference| reference.describes(field, site))
}
