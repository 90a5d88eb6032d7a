//! Closes the nodes of a tree from the bottom up: packs what was edited, places it, and closes its media.

use super::checksum::Cartridge;
use super::follow;
use super::job::{Job, Natural};
use super::place::{Item, Placer};
use super::placement::{Placement, Poke};
use super::slot::Slot;
use crate::game::model::{Change, Error, Holds, NodeId, Note, Reference, Report, Role, lock};
use crate::game::read::walk::{Contents, Run, contents};
use crate::game::references::Links;
use crate::game::stream::fit::require_loadable;
use crate::game::stream::landmarks::is_whole;
use crate::media::container::Container;
use crate::media::rom::Rom;
use crate::media::{Fault, Growth, Move};
use crate::threads;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::Cursor;
use std::ops::Range;

/// What closing a node gave beside its bytes.
#[derive(Default)]
pub(super) struct Outcome {
    /// It no longer unpacks to what it did.
    pub is_edited: bool,
    /// The game must be searched first, so its bytes mean nothing.
    pub is_waiting: bool,
    pub report: Report,
    /// The fields in other nodes that must follow.
    pub pokes: Vec<Poke>,
    /// The new bytes of its index.
    index: Option<Vec<u8>>,
}

impl Outcome {
    fn absorb(&mut self, other: Self) {
        self.is_edited |= other.is_edited;
        self.is_waiting |= other.is_waiting;
        self.report.append(other.report);
        self.pokes.extend(other.pokes);
    }
}

/// A file, its bytes with any edit, and those of its index.
pub(super) type Opener<'a> = &'a (dyn Fn(NodeId) -> Result<(Vec<u8>, Option<Vec<u8>>), Error> + Sync);

impl Job<'_> {
    /// The new bytes of each of the files in `parent` that changes.
    pub(super) fn files(
        &self,
        parent: NodeId,
        open: Opener,
    ) -> Result<(BTreeMap<NodeId, Vec<u8>>, Outcome), Error> {
        let tree = self.walk.tree;
        let files: Vec<_> =
            tree[parent].children.iter().copied().filter(|id| self.dirty.contains(id)).collect();
        let closed = threads::map(&files, |&id| {
            let close = |is_frugal| {
                open(id).and_then(|(bytes, index)| self.node(id, bytes, index.as_deref(), is_frugal))
            };
            match close(false) {
                Err(Error::DiskFull { .. }) if self.options.relocate => close(true),
                closed => closed,
            }
            .map_err(tree.blame(id))
        });
        let (mut changed, mut all) = (BTreeMap::new(), Outcome::default());
        for (id, (bytes, mut outcome)) in files.into_iter().zip(Error::gather(closed)?) {
            if self.walk.edits.contains_key(&id) {
                let name = tree[id].asset.clone().unwrap_or_else(|| tree.name(id));
                all.report.changes.push(Change::Plain {
                    name,
                    old_bytes: tree[id].len,
                    new_bytes: bytes.len(),
                });
            }
            changed.entry(id).or_insert(bytes);
            changed.extend(tree[id].index.zip(outcome.index.take()));
            all.absorb(outcome);
        }
        Ok((changed, all))
    }

    fn node(
        &self,
        id: NodeId,
        bytes: Vec<u8>,
        index: Option<&[u8]>,
        is_frugal: bool,
    ) -> Result<(Vec<u8>, Outcome), Error> {
        let Some(bundle) = self.walk.tree[id].bundle else { return self.medium(id, bytes, index, is_frugal) };
        let (children, original) = (&self.walk.tree[id].children, &mut Cursor::new(bytes));
        let (mut members, indexes) = self.walk.members(id, original)?;
        let nth = |child: NodeId| children.partition_point(|&it| it < child);
        let (changed, outcome) =
            self.files(id, &|child| Ok((members[nth(child)].1.clone(), indexes.get(&child).cloned())))?;
        let added = self.added.get(&id).into_iter().flatten().cloned();
        let is_same = !self.added.contains_key(&id)
            && changed
                .iter()
                .all(|(&child, new)| *new == members[nth(child)].1 && !self.walk.edits.contains_key(&child));
        if outcome.is_waiting || is_same {
            return Ok((std::mem::take(original.get_mut()), outcome));
        }
        changed.into_iter().for_each(|(child, bytes)| members[nth(child)].1 = bytes);
        members.extend(added);
        Ok((bundle.rewrite(original, &members)?, outcome))
    }

    fn medium(
        &self,
        id: NodeId,
        bytes: Vec<u8>,
        index: Option<&[u8]>,
        is_frugal: bool,
    ) -> Result<(Vec<u8>, Outcome), Error> {
        let (tree, name) = (self.walk.tree, self.walk.tree.name(id));
        let checksum = self.options.checksum.filter(|_| self.image == Some(id));
        let (incoming, added) = (
            self.pokes.get(&id).map_or(&[][..], Vec::as_slice),
            self.added.get(&id).map_or(&[][..], Vec::as_slice),
        );
        if tree[id].children.is_empty() && incoming.is_empty() && added.is_empty() && checksum.is_none() {
            return Ok((bytes, Outcome::default()));
        }
        let container = Container::open(bytes.into(), tree.opening(id, index));
        let (by_leaf, mut all) = (self.contents(id, &container)?, Outcome::default());
        let dirty: Vec<_> = by_leaf
            .iter()
            .filter(|(_, it)| it.streams.iter().any(|child| self.dirty.contains(child)))
            .collect();
        let placed = threads::map(&dirty, |&(&index, Contents { streams, sites, .. })| {
            Ok((
                index,
                self.leaf(
                    &Run {
                        node: id,
                        container: &container,
                        index,
                        bytes: &container.read(index),
                        streams,
                        sites,
                    },
                    is_frugal,
                )?,
            ))
        });
        let mut placements = BTreeMap::new();
        for (leaf, (placement, outcome)) in Error::gather(placed)? {
            placements.extend(placement.map(|placement| (leaf, placement)));
            all.absorb(outcome);
        }
        if all.is_waiting {
            return Ok((Vec::new(), all));
        }
        let replaced = self.plain_files(&container, &by_leaf, &mut all)?;

        let (own, others): (Vec<_>, Vec<_>) =
            std::mem::take(&mut all.pokes).into_iter().partition(|poke| poke.place.node == id);
        (all.pokes, all.is_edited) = (others, all.is_edited || !incoming.is_empty());
        let mut pokes: BTreeMap<usize, Vec<(usize, &Poke)>> = BTreeMap::new();
        for poke in own.iter().chain(incoming) {
            let (leaf, at) =
                container.locate(poke.place.at).ok_or_else(|| poke.fail("lies outside its file"))?;
            let sites = by_leaf.get(&leaf).map_or(&[][..], |it| &it.sites);
            if sites
                .get(sites.partition_point(|site| site.end() <= at))
                .is_some_and(|site| site.position < at + poke.new.len())
            {
                return Err(poke.fail("lies inside a stream"));
            }
            pokes.entry(leaf).or_default().push((at, poke));
        }
        let fields = own
            .iter()
            .chain(incoming)
            .chain(placements.values().flat_map(|it: &Placement| it.headers.iter().map(|(_, poke)| poke)));
        all.report.changes.extend(fields.map(|it| Change::Field {
            name: name.clone(),
            offset: it.place.at,
            bytes: it.new.len(),
            certainty: it.certainty,
        }));
        for (_, fault) in &container.faults {
            if let &Fault::Cut { missing } = fault {
                all.report.note(&name, Note::CutShort { missing });
            }
        }

        let is_rom = container.is_one_leaf();
        if checksum.is_some() && !is_rom {
            return Err(Error::refused(format!(
                "it is a {}, and only a ROM has a checksum to fix",
                container.names().join(" with ")
            )));
        }
        let changed =
            placements.keys().chain(replaced.keys()).chain(pokes.keys()).copied().chain(checksum.map(|_| 0));
        let changed = Vec::from_iter(changed.collect::<BTreeSet<_>>());
        let paths: HashMap<_, _> =
            changed.iter().filter_map(|&leaf| Some((container.leaves[leaf].path.clone()?, leaf))).collect();
        let has_grown = |leaf: usize| {
            placements.get(&leaf).map(|it| it.len).or(replaced.get(&leaf).map(|it| it.len()))
                > Some(container.len(leaf))
        };
        let grown = changed
            .iter()
            .filter(|&&leaf| has_grown(leaf))
            .filter_map(|&leaf| container.leaves[leaf].path.clone());
        let grown = grown.chain(added.iter().map(|(path, _)| path.clone())).collect();
        let edit = &mut |leaf: usize, bytes: &mut Vec<u8>| {
            let cartridge = is_rom.then(|| Cartridge::read(bytes, checksum)).transpose()?.flatten();
            replaced.get(&leaf).into_iter().for_each(|new| bytes.clone_from(new));
            pokes.get(&leaf).into_iter().flatten().try_for_each(|(at, poke)| poke.apply(bytes, *at))?;
            placements.get(&leaf).map(|placement| placement.apply(bytes)).transpose()?;
            cartridge.map_or(Ok(()), |cartridge| cartridge.finish(bytes, &name, &mut all.report))
        };
        let added: Vec<_> = added.iter().map(|(path, bytes)| (&path[..], &bytes[..])).collect();
        let (bytes, effects) = container.close(&changed, edit, &added).map_err(|error| match error {
            Error::DiskFull { missing, .. } => Error::DiskFull { missing, files: grown },
            error => error,
        })?;
        for Move { path, offsets: [from, to], sectors } in effects.moves {
            let name = format!("{name}:{path}");
            if let Some(sectors) = sectors {
                self.follow_sector(
                    paths.get(&path).and_then(|&leaf| self.links.get(&(id, leaf))),
                    &name,
                    sectors,
                    &mut all,
                )?;
            }
            all.report.changes.push(Change::Moved { name, from, to });
        }
        Ok((bytes, Outcome { index: effects.index, ..all }))
    }

    fn follow_sector(
        &self,
        links: Option<&Links>,
        name: &str,
        [from, to]: [usize; 2],
        all: &mut Outcome,
    ) -> Result<(), Error> {
        let references =
            links.iter().flat_map(|links| &links.references[0]).filter(|it| it.holds == Holds::Sector);
        let (doubts, sure): (Vec<_>, Vec<_>) =
            references.map(|it| (name.to_owned(), *it, false)).partition(|it| it.1.is_doubt);
        follow::refuse_stale(self.walk.tree, &doubts)?;
        for (owner, it, _) in sure {
            let [old, new] = [from, to]
                .map(|sector| it.bytes(&crate::game::model::Site::point(sector)).unwrap_or_default());
            all.pokes.push(Poke { owner, place: it.place, old, new, certainty: it.certainty });
        }
        all.report.note(name, Note::SectorMoved { from, to });
        Ok(())
    }

    /// The children of each leaf that are still there. An edit of a payload can take its streams away.
    fn contents(&self, id: NodeId, container: &Container) -> Result<BTreeMap<usize, Contents>, Error> {
        let (tree, is_edited) = (self.walk.tree, self.walk.edits.contains_key(&id));
        let (mut by_leaf, mut found) = (contents(tree, id, container), HashSet::new());
        for (&leaf, contents) in by_leaf.iter_mut().filter(|(_, it)| {
            is_edited || it.streams.iter().chain(&it.plain).any(|it| self.dirty.contains(it))
        }) {
            let (bytes, streams) = (
                container.read(leaf),
                std::mem::take(&mut contents.streams).into_iter().zip(std::mem::take(&mut contents.sites)),
            );
            let is_there = |(child, site): &(NodeId, crate::game::model::Site)| {
                tree[*child].stream().is_some_and(|it| it.within(&bytes, site.position).is_some())
            };
            (contents.streams, contents.sites) = streams.filter(is_there).unzip();
            if let Some(at) = contents.sites.windows(2).position(|pair| pair[1].position < pair[0].end()) {
                return Err(Error::BadManifest {
                    reason: format!("the stream of {} overlaps another", tree.name(contents.streams[at + 1])),
                });
            }
            found.extend(contents.streams.iter().chain(&contents.plain).copied());
        }
        let is_changed = |child: NodeId| {
            [child].into_iter().chain(tree.descendants(child)).any(|it| self.walk.edits.contains_key(&it))
        };
        let gone = |&child: &NodeId| {
            Err::<(), _>(Error::at(tree.name(child))(Error::refused(match &tree[child].role {
                Role::Payload(stream) => format!(
                    "its stream is no longer at {:#x} in what holds it: edit that or this, not both",
                    stream.offset
                ),
                _ => "the disk has no such file".into(),
            })))
        };
        Error::gather(
            tree[id].children.iter().filter(|&&child| !found.contains(&child) && is_changed(child)).map(gone),
        )?;
        Ok(by_leaf)
    }

    /// The new bytes of each plain file on a disk that was edited, by leaf.
    fn plain_files(
        &self,
        container: &Container,
        by_leaf: &BTreeMap<usize, Contents>,
        all: &mut Outcome,
    ) -> Result<BTreeMap<usize, &Vec<u8>>, Error> {
        let edited = by_leaf
            .iter()
            .filter_map(|(&leaf, it)| Some((leaf, it.plain?, self.walk.edits.get(&it.plain?)?)));
        let checked = edited.map(|(leaf, id, new)| {
            let (name, growth) = (self.walk.tree.name(id), container.leaves[leaf].growth);
            match growth.limit(self.options.relocate).filter(|&most| new.len() > most) {
                Some(room) if matches!(growth, Growth::Moving(_)) => {
                    let cures = vec![crate::game::model::Cure::Relocate];
                    Err(Error::at(name)(Error::TooLong {
                        size: new.len(),
                        room,
                        level: self.options.level,
                        window: None,
                        can_move: true,
                        cures,
                    }))
                }
                Some(most) => {
                    Err(Error::at(name)(Error::DiskFull { missing: new.len() - most, files: Vec::new() }))
                }
                None => {
                    all.report.changes.push(Change::Plain {
                        name,
                        old_bytes: self.walk.tree[id].len,
                        new_bytes: new.len(),
                    });
                    Ok((leaf, new))
                }
            }
        });
        let replaced: BTreeMap<_, _> = Error::gather(checked)?.into_iter().collect();
        all.is_edited |= !replaced.is_empty();
        Ok(replaced)
    }

    /// Packs the edits of one leaf, and then decides where each stream goes.
    fn leaf(&self, run: &Run, is_frugal: bool) -> Result<(Option<Placement>, Outcome), Error> {
        let (tree, links) = (self.walk.tree, self.links.get(&(run.node, run.index)));
        let fields = links.map(|links| fields(run, links)).unwrap_or_default();
        let slots = self.slots(run, links, &fields);
        let dirty: Vec<_> = slots.iter().filter(|slot| self.dirty.contains(&slot.id)).collect();
        let mut packed =
            Error::gather(threads::map(&dirty, |slot| self.item(slot).map_err(tree.blame(slot.id))))?
                .into_iter();
        let (mut all, mut items) = (Outcome::default(), Vec::new());
        for &slot in &slots {
            let (item, outcome) = if self.dirty.contains(&slot.id) {
                packed.next().unwrap_or_default()
            } else {
                Default::default()
            };
            items.push(item.unwrap_or(Item { slot, new: None, room: None, is_unpacked: false }));
            all.absorb(outcome);
        }
        let is_sent = self.by_hand.is_some_and(|(id, _)| run.streams.contains(&id));
        if all.is_waiting || !is_sent && items.iter().all(|item| item.new.is_none()) {
            return Ok((None, all));
        } else if links.is_none() && (is_sent || items.iter().any(|item| item.changes_shape(self))) {
            lock(&self.unsearched).push(Links::within(tree, run));
            return Ok((None, Outcome { is_waiting: true, ..all }));
        }
        let mut arranged = Placer { job: self, run, items: &items, links, fields: &fields, is_frugal }
            .arrange(&mut all.report)?;
        if let Some(links) = links {
            all.pokes.extend(follow::pokes(tree, run, links, &mut arranged, &mut all.report)?);
        } else if arranged.sites != run.sites {
            // A stream could not be padded as was hoped.
            lock(&self.unsearched).push(Links::within(tree, run));
            all.is_waiting = true;
        }
        let (old_bytes, new_bytes) = (run.bytes.len(), arranged.placement.len);
        if new_bytes > old_bytes && !slots[0].is_whole {
            let name =
                run.leaf().path.iter().fold(tree.name(run.node), |name, file| format!("{name}:{file}"));
            all.report.changes.push(Change::Grown { name, old_bytes, new_bytes });
        }
        Ok((Some(arranged.placement), all))
    }

    fn slots<'s>(&'s self, run: &'s Run, links: Option<&Links>, fields: &[Range<usize>]) -> Vec<Slot<'s>> {
        let (tree, leaf, bytes) = (self.walk.tree, run.leaf(), run.bytes);
        let encoded = links
            .iter()
            .flat_map(|it| it.references.iter().flatten())
            .filter(|it| !it.is_doubt)
            .find_map(|it| it.encoding?.bank());
        let crosses =
            |bank: usize| run.sites.iter().any(|site| site.position % bank + site.stream_len > bank);
        let bank = encoded.or_else(|| Rom::recognise(bytes)?.bank()).filter(|&bank| !crosses(bank));
        let pointed_at = links
            .iter()
            .flat_map(|it| &it.pointers)
            .filter(|(_, it)| !it.is_doubt)
            .map(|(position, _)| *position);
        let starts = run
            .sites
            .iter()
            .enumerate()
            .map(|(index, site)| links.map_or(site.position, |it| it.start(index)));
        let in_use: BTreeSet<_> =
            pointed_at.chain(starts).chain(fields.iter().map(|field| field.start)).collect();
        let slot = |(&id, &site): (&NodeId, &crate::game::model::Site)| {
            let (node, stream) = (&tree[id], tree[id].stream().expect("only a stream has a site"));
            let is_file = (stream.is_whole || leaf.is_file) && is_whole(bytes, run.sites);
            let is_whole =
                matches!(leaf.growth, Growth::Program(_)) || leaf.growth.limit(false).is_some() && is_file;
            let next = in_use.range(site.position + 1..).next().copied().unwrap_or(bytes.len());
            Slot { id, node, stream, site, bytes, leaf, next, is_alone: run.sites.len() == 1, is_whole, bank }
        };
        run.streams.iter().zip(run.sites).map(slot).collect()
    }

    /// What replaces a stream, unless the old one stays.
    fn item<'s>(&self, slot: &Slot<'s>) -> Result<(Option<Item<'s>>, Outcome), Error> {
        let (options, slot) = (self.options, *slot);
        self.tracker.advance(0)?;
        let edit = self.walk.edits.get(&slot.id);
        let (payload, mut outcome) =
            self.medium(slot.id, edit.cloned().map_or_else(|| slot.old_payload(), Ok)?, None, false)?;
        outcome.is_edited |= edit.is_some();
        if outcome.is_waiting || !outcome.is_edited && (!options.repack || slot.stream.lacks_key()) {
            return Ok((None, Outcome { is_waiting: outcome.is_waiting, ..Outcome::default() }));
        }
        let room = slot.room(options)?;
        if outcome.is_edited
            && (slot.stream.is_written_unpacked || options.unpacked && slot.can_be_unpacked())
        {
            let new = slot.can_be_unpacked().then_some(Natural {
                payload_len: payload.len(),
                stream: payload.into(),
                level: options.level,
            });
            let new = new.ok_or_else(|| {
                Error::refused("only a stream that is a whole file can be written unpacked")
            })?;
            return Ok((Some(Item { slot, new: Some(new), room, is_unpacked: true }), outcome));
        }
        let room =
            if outcome.is_edited { room } else { room.into_iter().chain(slot.room_before_tail()).min() };
        let may_move = outcome.is_edited
            && !slot.is_whole
            && !options.keep_length
            && (options.relocate || self.by_hand.is_some());
        let new = slot.pack(&payload, room, may_move, self)?;
        lock(self.sizes).insert(slot.id, (new.stream.len(), room));
        if !outcome.is_edited && room.is_some_and(|room| new.stream.len() > room) {
            require_loadable(slot.old(), &slot.stream.reading(), options.target)?;
            let mut kept = Outcome::default();
            kept.report.changes.push(Change::Kept { name: slot.name(), bytes: slot.site.stream_len, room });
            return Ok((None, kept));
        } else if slot.is_packed_twice(&payload) {
            outcome.report.note(slot.name(), Note::PackedTwice);
        }
        Ok((Some(Item { slot, new: Some(new), room, is_unpacked: false }), outcome))
    }
}

/// The bytes of a leaf that hold references, but for those that move with their stream. In order.
fn fields<'a>(run: &Run, links: &'a Links) -> Vec<Range<usize>> {
    let with_header = |(index, all): (usize, &'a Vec<Reference>)| {
        all.iter().map(move |it| (links.start(index)..links.sites[index].position, it))
    };
    let all = links
        .references
        .iter()
        .enumerate()
        .flat_map(with_header)
        .chain(links.pointers.iter().map(|(_, it)| (0..0, it)));
    let own = all.filter(|(_, it)| it.place.node == run.node && it.width() > 0 && !it.is_doubt);
    let outside_headers = own.filter_map(|(header, it)| {
        run.inner(it.place.at).filter(|at| !header.contains(at)).map(|at| at..at + it.width())
    });
    crate::media::merge(outside_headers.collect())
}
