//! Puts one file or payload together again: packs what was edited, places it, and closes its media.

use super::checksum::Cartridge;
use super::manifest::{PlainFile, Stream};
use super::place::{self, Item, Placement, Poke};
use super::references::{Holds, Site, chains};
use super::slot::Slot;
use super::{BuildOptions, Change, Error, Note, Report, Source, sha256};
use crate::media::Growth;
use crate::media::container::Container;
use crate::media::rom::Rom;
use crate::progress::Tracker;
use crate::threads;
use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;

pub(super) struct Rebuilder<'a> {
    pub folder: &'a dyn Source,
    pub options: &'a BuildOptions<'a>,
    pub tracker: Tracker<'a>,
    pub flat: bool,
    /// A file that the folder lacks is unedited.
    pub is_sparse: bool,
    /// The game is one image, so its index should not change without need.
    pub is_image: bool,
    /// The stream at the first offset goes to the second.
    pub move_by_hand: Option<(usize, usize)>,
}

/// A file of the game, or a payload.
pub(super) struct Holder<'a> {
    pub name: &'a str,
    pub streams: &'a [Stream],
    pub plain: &'a [PlainFile],
    /// The fields in it that follow the streams of other files.
    pub incoming: &'a [Poke],
    /// Offsets and checksums in the options are meant for it.
    pub is_the_image: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    #[default]
    Same,
    /// Its bytes differ, but it unpacks to the same.
    Repacked,
    Edited,
}

#[derive(Default)]
pub(super) struct Rebuilt {
    pub state: State,
    pub report: Report,
    /// The fields in other files that must follow.
    pub outgoing: Vec<Poke>,
}

impl Rebuilt {
    fn absorb(&mut self, other: Self) {
        self.state = self.state.max(other.state);
        self.report.append(other.report);
        self.outgoing.extend(other.outgoing);
    }
}

/// A stream, and its place in its leaf.
type Located<'a> = (usize, &'a Stream);

impl Rebuilder<'_> {
    /// A file of the extract folder, unless it is missing and so unedited.
    pub fn read(&self, path: &str, limit: usize, what: &'static str) -> Result<Option<Vec<u8>>, Error> {
        match self.folder.read(path.as_ref(), limit) {
            Err(error) if error.kind() == ErrorKind::NotFound && self.is_sparse => Ok(None),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Error::Missing { what }),
            read => Ok(Some(read?)),
        }
    }

    pub fn rebuild(&self, bytes: Vec<u8>, holder: &Holder) -> Result<(Vec<u8>, Rebuilt), Error> {
        let checksum = self.options.checksum.filter(|_| holder.is_the_image);
        if holder.streams.is_empty()
            && holder.plain.is_empty()
            && holder.incoming.is_empty()
            && checksum.is_none()
        {
            return Ok((bytes, Rebuilt::default()));
        }
        let container = Container::open(bytes.into(), self.flat);
        let mut by_leaf: BTreeMap<usize, Vec<Located>> = BTreeMap::new();
        for stream in holder.streams {
            // A stream that lies nowhere is an error only if it was edited.
            let (leaf, position) = container.locate(stream.offset).unwrap_or((0, usize::MAX / 2));
            by_leaf.entry(leaf).or_default().push((position, stream));
        }
        by_leaf.values_mut().for_each(|streams| streams.sort_by_key(|(position, _)| *position));
        if container.leaves.is_empty() {
            return Err(Error::refused("it has nothing in it that the manifest lists"));
        }

        let (mut all, mut placements) = (Rebuilt::default(), BTreeMap::new());
        let leaves = threads::map(&Vec::from_iter(&by_leaf), |&(&leaf, streams)| {
            Ok((leaf, self.leaf(&container, leaf, streams, holder)?))
        });
        for (leaf, (placement, rebuilt)) in Error::gather(leaves)? {
            placements.extend(placement.map(|placement| (leaf, placement)));
            all.absorb(rebuilt);
        }
        let mut replaced = self.plain_files(&container, holder.plain, &mut all)?;

        let (own, others): (Vec<_>, Vec<_>) =
            std::mem::take(&mut all.outgoing).into_iter().partition(|poke| poke.reference.file.is_none());
        all.outgoing = others;
        let mut pokes: BTreeMap<usize, Vec<(usize, &Poke)>> = BTreeMap::new();
        for poke in own.iter().chain(holder.incoming) {
            let (leaf, at) = container.locate(poke.reference.at).ok_or_else(|| poke.mismatch())?;
            pokes.entry(leaf).or_default().push((at, poke));
            all.report.changes.push(Change::Field {
                name: holder.name.into(),
                offset: poke.reference.at,
                bytes: poke.reference.width(),
            });
            all.state = all.state.max(State::Repacked);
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
        let bytes = container.close(&changed, &mut |leaf, bytes| {
            let cartridge = is_rom.then(|| Cartridge::read(bytes, checksum)).transpose()?.flatten();
            if let Some(new) = replaced.remove(&leaf) {
                *bytes = new;
            }
            place::apply(bytes, placements.get(&leaf), pokes.get(&leaf).map_or(&[], Vec::as_slice))?;
            cartridge.map_or(Ok(()), |cartridge| cartridge.finish(bytes, holder.name, &mut all.report))
        })?;
        Ok((bytes, all))
    }

    /// The new bytes of each plain file on a disk that was edited, by leaf.
    fn plain_files(
        &self,
        container: &Container,
        files: &[PlainFile],
        all: &mut Rebuilt,
    ) -> Result<BTreeMap<usize, Vec<u8>>, Error> {
        let edited = files.iter().map(|file| {
            let new = self
                .read(&file.copy, super::store::IMAGE_LIMIT, "the file")
                .map_err(Error::at(&file.copy))?;
            let Some(new) = new.filter(|new| sha256(new) != file.sha256) else { return Ok(None) };
            let leaf = container
                .leaves
                .iter()
                .position(|leaf| leaf.is_file && leaf.path.as_ref() == Some(&file.path));
            let leaf =
                leaf.ok_or_else(|| Error::at(&file.copy)(Error::refused("the disk has no such file")))?;
            if let Growth::UpTo(most) = container.leaves[leaf].growth
                && new.len() > most
            {
                return Err(Error::at(&file.copy)(Error::DiskFull { missing: new.len() - most }));
            }
            all.state = State::Edited;
            all.report.changes.push(Change::Plain {
                name: file.copy.clone(),
                old_bytes: file.bytes,
                new_bytes: new.len(),
            });
            Ok(Some((leaf, new)))
        });
        Ok(Error::gather(edited)?.into_iter().flatten().collect())
    }

    /// Packs the edits of one leaf, and then decides where each stream goes.
    fn leaf<'s>(
        &self,
        container: &Container,
        leaf: usize,
        streams: &[Located<'s>],
        holder: &Holder,
    ) -> Result<(Option<Placement>, Rebuilt), Error> {
        let bytes = &container.read(leaf);
        let fields = self.fields(container, leaf, streams);
        let slots = self.slots(container, leaf, bytes, streams, &fields);
        let can_move = (0..streams.len()).any(|index| place::is_movable(streams[index].1));
        let packed =
            threads::map(&slots, |slot| self.stream(slot, can_move).map_err(Error::at(&slot.stream.payload)));
        let (mut all, mut items) = (Rebuilt::default(), Vec::new());
        for (slot, packed) in slots.iter().zip(Error::gather(packed)?) {
            items.push(Item::new(
                *slot,
                packed.map(|packed| {
                    let (new, rebuilt) = *packed;
                    all.absorb(rebuilt);
                    new
                }),
            ));
        }
        let by_hand = self
            .move_by_hand
            .filter(|&(from, _)| holder.is_the_image && streams.iter().any(|(_, it)| it.offset == from));
        if items.iter().all(|item| item.new.is_none()) && by_hand.is_none() {
            return Ok((None, all));
        }
        // The streams of an edited payload may be gone, and are then only bytes.
        let mut are_in_place = threads::map(&slots, is_in_place).into_iter();
        items.retain(|_| are_in_place.next() == Some(true));
        let leaf = place::Leaf { container, index: leaf, bytes, fields: &fields, holder };
        let placement = place::place(&leaf, items, by_hand, self, &mut all)?;
        Ok((Some(placement), all))
    }

    /// The bytes of this leaf that hold references, but for those that move with their stream. In order.
    fn fields(&self, container: &Container, leaf: usize, streams: &[Located]) -> Vec<std::ops::Range<usize>> {
        let fields = streams.iter().flat_map(|&(position, stream)| {
            let own =
                stream.references.iter().filter(|it| it.file.is_none() && it.width() > 0 && !it.suggested);
            let located = own.filter_map(move |it| {
                container.locate(it.at).filter(|found| found.0 == leaf).map(|(_, at)| at..at + it.width())
            });
            located.filter(move |field| {
                !(position.saturating_sub(stream.header_bytes)..position).contains(&field.start)
            })
        });
        let mut fields: Vec<_> = fields.collect();
        fields.sort_unstable_by_key(|field| field.start);
        fields
    }

    fn slots<'s>(
        &self,
        container: &'s Container,
        leaf: usize,
        bytes: &'s [u8],
        streams: &[Located<'s>],
        fields: &[std::ops::Range<usize>],
    ) -> Vec<Slot<'s>> {
        let encoded =
            streams.iter().flat_map(|(_, stream)| &stream.references).find_map(|it| it.encoding?.bank());
        let bank = encoded.or_else(|| Rom::recognise(bytes)?.bank());
        let crosses =
            |bank: usize| streams.iter().any(|&(at, stream)| at % bank + stream.stream_bytes > bank);
        let (leaf, bank) = (&container.leaves[leaf], bank.filter(|&bank| !crosses(bank)));
        let links = streams.iter().filter_map(|(at, stream)| {
            let link = stream.references.iter().find(|it| it.holds == Holds::Chain && !it.suggested)?;
            Some((at.saturating_sub(stream.header_bytes), usize::from(link.align)))
        });
        let align = links.clone().map(|link| link.1).max().unwrap_or(1);
        let grain = chains::safe_grain(links.map(|link| link.0), align);
        let slot = |(index, &(position, stream)): (usize, &Located<'s>)| {
            let follower = streams.get(index + 1);
            let field =
                fields.get(fields.partition_point(|field| field.start < position)).map(|field| field.start);
            let site = Site { position, stream_len: stream.stream_bytes, payload_len: 0 };
            let is_file = leaf.is_file && streams.len() == 1 && super::layout::is_whole(bytes, &[site]);
            let is_chained = follower.is_some_and(|(_, next)| {
                next.references.iter().any(|it| it.holds == Holds::Chain && !it.suggested)
            });
            Slot {
                grain: if is_chained { grain } else { 1 },
                bytes,
                leaf,
                stream,
                position,
                next: follower
                    .map(|(at, next)| at.saturating_sub(next.header_bytes))
                    .into_iter()
                    .chain(field)
                    .fold(bytes.len(), usize::min),
                is_whole: matches!(leaf.growth, Growth::Program(_))
                    || matches!(leaf.growth, Growth::UpTo(_))
                        && streams.len() == 1
                        && (stream.room.is_none() || is_file),
                is_measured: is_chained
                    || self.is_image
                        && stream.references.iter().any(|it| it.file.is_some() && it.has_stream_length()),
                bank,
            }
        };
        streams.iter().enumerate().map(slot).collect()
    }

    /// The new stream, or `None` if the old one stays.
    fn stream(&self, slot: &Slot, can_move: bool) -> Result<Option<Box<(place::New, Rebuilt)>>, Error> {
        let (stream, options) = (slot.stream, self.options);
        self.tracker.advance(0)?;
        let payload = match self.read(&stream.payload, options.max_payload, "the payload")? {
            Some(payload) => payload,
            None if (options.repack || !stream.streams.is_empty()) && is_in_place(slot) => {
                slot.old_payload()?
            }
            None => return Ok(None),
        };
        let is_own_edit = sha256(&payload) != stream.payload_sha256;
        let holder = Holder {
            name: &stream.payload,
            streams: &stream.streams,
            plain: &[],
            incoming: &[],
            is_the_image: false,
        };
        let (payload, mut rebuilt) = self.rebuild(payload, &holder)?;
        let is_edited = is_own_edit || rebuilt.state == State::Edited;
        if !is_edited && (!options.repack || slot.lacks_key()) {
            return Ok(None);
        }
        if !is_in_place(slot) {
            let gone = format!(
                "its stream is no longer at {:#x} in what holds it: edit that or this, not both",
                stream.offset
            );
            return if is_edited { Err(Error::refused(gone)) } else { Ok(None) };
        }
        if !rebuilt.outgoing.is_empty() {
            return Err(Error::refused("a stream inside a payload cannot have a reference in another file"));
        }

        let room = slot.room(options)?;
        let room = if is_edited { room } else { room.into_iter().chain(slot.room_before_tail()).min() };
        let may_move = is_edited
            && !slot.is_whole
            && !options.keep_length
            && (options.relocate || self.move_by_hand.is_some());
        let name = stream.payload.clone();
        let (bytes, payload_len) = match slot.pack(&payload, room, may_move, options, &self.tracker) {
            Err(Error::TooLong { .. }) if !is_edited => {
                slot.check_old(options.target)?;
                rebuilt = Rebuilt::default();
                rebuilt.report.changes.push(Change::Kept { name, bytes: stream.stream_bytes, room });
                (slot.old().to_vec(), stream.payload_bytes)
            }
            Err(Error::TooLong { size, room, level, window, .. }) => {
                return Err(Error::TooLong {
                    size,
                    room,
                    level,
                    window,
                    can_move: can_move && !slot.is_whole,
                });
            }
            packed => {
                let packed = packed?;
                let (old_bytes, new_bytes) = (stream.stream_bytes, packed.stream.len());
                packed.notes.into_iter().for_each(|note| rebuilt.report.note(&name, note));
                if let Some(stays) = slot
                    .room_before_tail()
                    .filter(|&stays| new_bytes > stays && slot.position + stays < slot.bytes.len())
                {
                    rebuilt.report.note(
                        &name,
                        Note::TailMoved {
                            bytes: slot.bytes.len() - slot.position - stays,
                            by: new_bytes - old_bytes,
                        },
                    );
                }
                rebuilt.report.changes.push(Change::Packed {
                    name,
                    old_bytes,
                    new_bytes,
                    room,
                    level: packed.level,
                });
                rebuilt.state = if is_edited { State::Edited } else { State::Repacked };
                (packed.stream, payload.len())
            }
        };
        Ok(Some(Box::new((place::New { bytes, payload_len }, rebuilt))))
    }
}

fn is_in_place(slot: &Slot) -> bool {
    slot.position >= slot.stream.header_bytes
        && slot.end() <= slot.bytes.len()
        && sha256(slot.old()) == slot.stream.stream_sha256
}
