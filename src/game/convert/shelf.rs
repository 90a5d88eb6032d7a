//! The bytes of some assets and of their parts: as they were shipped, as they are, and with a draft's edits.
#![allow(missing_docs, reason = "only the front ends of this project see what has none")]

use super::catalogue::Catalogue;
use crate::assets::letters::Letters;
use crate::assets::{Material, Need, Others, Tie};
use crate::game::model::{Edits, Error, NodeId};
use crate::game::stored::rules::PARTS;
use crate::game::walk::Walk;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

/// Some whole assets, and where each of their parts lies in them.
#[derive(Default)]
struct Stock {
    wholes: Edits,
    places: HashMap<NodeId, Range<usize>>,
}

impl Stock {
    fn new(catalogue: &Catalogue, wholes: Edits) -> Self {
        let mut places = HashMap::new();
        for (&whole, bytes) in &wholes {
            let mut waiting = vec![(whole, 0..bytes.len())];
            while let Some((id, place)) = waiting.pop() {
                let list = catalogue.form(id).cut().and_then(|cut| cut.open(&bytes[place.clone()]).ok());
                for part in list.into_iter().flat_map(|list| list.parts) {
                    let node = catalogue.node(&format!("{}{PARTS}{}", catalogue.path(id), part.name));
                    waiting.extend(
                        node.map(|node| (node, place.start + part.place.start..place.start + part.place.end)),
                    );
                }
                places.insert(id, place);
            }
        }
        Self { wholes, places }
    }

    fn get(&self, catalogue: &Catalogue, id: NodeId) -> Option<&[u8]> {
        Some(&self.wholes.get(&catalogue.whole(id))?[self.places.get(&id)?.clone()])
    }
}

pub struct Shelf<'a> {
    pub(crate) catalogue: &'a Catalogue,
    now: Stock,
    /// These two have only what differs from `now`.
    shipped: Stock,
    drafted: Stock,
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

impl<'a> Shelf<'a> {
    pub(crate) fn new(catalogue: &'a Catalogue, now: Edits, shipped: Edits) -> Self {
        Self {
            catalogue,
            now: Stock::new(catalogue, now),
            shipped: Stock::new(catalogue, shipped),
            drafted: Stock::default(),
        }
    }

    /// A shelf with `assets` and all that they need.
    pub(crate) fn fetch(
        catalogue: &'a Catalogue,
        walk: Walk,
        assets: impl IntoIterator<Item = NodeId>,
    ) -> Result<Self, Error> {
        let wholes: BTreeSet<_> =
            catalogue.with_needs(assets).into_iter().map(|id| catalogue.whole(id)).collect();
        let edited = wholes.iter().copied().filter(|id| walk.edits.contains_key(id));
        let shipped = walk.unedited().fetch(edited)?;
        Ok(Self::new(catalogue, walk.fetch(wholes)?, shipped))
    }

    pub(super) fn show_draft(&mut self, wholes: Edits) {
        self.drafted = Stock::new(self.catalogue, wholes);
    }

    /// An asset whose present bytes the caller has.
    pub(super) fn material_with<'b>(&'b self, id: NodeId, bytes: &'b [u8]) -> Material<'b> {
        let card = &self.catalogue.cards[&id];
        Material {
            path: &card.path,
            form: &card.form,
            bytes,
            drafted: self.drafted.get(self.catalogue, id).unwrap_or(bytes),
            shipped: self.shipped.get(self.catalogue, id).unwrap_or(bytes),
            keeps_length: card.keeps_length,
            letters: card.letters.as_deref().unwrap_or(Letters::ascii()),
            new_letters: card.new_letters.as_deref().unwrap_or(Letters::ascii()),
            others: self,
        }
    }

    pub(crate) fn material(&self, id: NodeId) -> Result<Material<'_>, Error> {
        Ok(self.material_with(id, self.now.get(self.catalogue, id).ok_or_else(taken_away)?))
    }

    pub fn at_path(&self, path: &str) -> Result<Material<'_>, Error> {
        self.material(self.catalogue.node(path).ok_or_else(taken_away)?)
    }

    /// Where an asset lies in the node that it is, or is a part of.
    pub(super) fn place(&self, id: NodeId) -> Range<usize> {
        self.now.places.get(&id).cloned().unwrap_or_default()
    }

    /// The same for the bytes of it that `need` means.
    fn stretch(&self, id: NodeId, need: &Need) -> Range<usize> {
        let place = self.place(id);
        match &need.stretch {
            Some(stretch) => {
                place.start.saturating_add(stretch.start)..place.start.saturating_add(stretch.end)
            }
            None => place,
        }
    }

    fn readers_of(&self, whole: NodeId, stretch: Range<usize>) -> impl Iterator<Item = NodeId> {
        let reads_it = move |(other, need): (NodeId, &Need)| {
            matches!(need.tie, Tie::Read | Tie::Shared)
                && self.catalogue.whole(other) == whole
                && overlap(&self.stretch(other, need), &stretch)
        };
        self.catalogue.cards.keys().copied().filter(move |&id| self.catalogue.needs(id).any(&reads_it))
    }

    /// The assets whose files show some of the bytes of this one: it, those that lie over it, and those that read it.
    pub(crate) fn showing(&self, id: NodeId) -> Vec<NodeId> {
        let (whole, place) = (self.catalogue.whole(id), self.place(id));
        let lies_over_it =
            |other: &NodeId| self.catalogue.whole(*other) == whole && overlap(&self.place(*other), &place);
        let over = self.now.places.keys().copied().filter(lies_over_it);
        let mut all: Vec<_> = over.chain(self.readers_of(whole, place.clone())).collect();
        // A map shows all that its tile sets show.
        let shows_one = |id: &NodeId| self.catalogue.shared_by(*id).iter().any(|shared| all.contains(shared));
        all.extend(Vec::from_iter(self.catalogue.cards.keys().copied().filter(shows_one)));
        all
    }

    /// `assets`, and those that follow their edits, as a layer follows its room.
    pub(crate) fn with_followers(&self, mut assets: BTreeSet<NodeId>) -> BTreeSet<NodeId> {
        let followers_of = |&id: &NodeId| {
            let material = self.material(id).ok()?;
            Some(material.form.converter().ok()?.followers(&material))
        };
        let followers: Vec<_> = assets.iter().filter_map(followers_of).flatten().collect();
        assets.extend(followers.iter().filter_map(|path| self.catalogue.node(path)));
        assets
    }
}

fn taken_away() -> Error {
    Error::refused("an edit of what holds it has taken it away")
}

impl Others for Shelf<'_> {
    fn get(&self, path: &str) -> Option<Material<'_>> {
        self.at_path(path).ok()
    }

    fn is_file_name(&self, name: &str) -> bool {
        self.catalogue.file_names.contains(&name.to_lowercase())
    }

    fn readers(&self, need: &Need) -> Vec<String> {
        let Some(id) = self.catalogue.node(&need.path) else { return Vec::new() };
        let readers = self.readers_of(self.catalogue.whole(id), self.stretch(id, need));
        readers.map(|reader| self.catalogue.path(reader).into()).collect()
    }
}
