//! Placing: decides where each stream of a leaf goes once the edits are packed, and writes them there.

mod relocate;
mod space;
mod span;

use super::manifest::Stream;
use super::rebuild::{Holder, Rebuilder, Rebuilt};
use super::references::{Holds, Reference, Site};
use super::slot::Slot;
use super::{Change, Error, Hash, Note, sha256};
use crate::UnpackOptions;
use crate::media::container::Container;
use std::ops::Range;

/// The leaf in which streams are placed.
pub(super) struct Leaf<'a> {
    pub container: &'a Container<'a>,
    pub index: usize,
    pub bytes: &'a [u8],
    /// Its bytes that hold references, in order.
    pub fields: &'a [Range<usize>],
    pub holder: &'a Holder<'a>,
}

pub(super) struct New {
    pub bytes: Vec<u8>,
    pub payload_len: usize,
}

/// A stream, what replaces it, and where it goes.
pub(super) struct Item<'a> {
    pub slot: Slot<'a>,
    pub new: Option<New>,
    position: usize,
}

impl<'a> Item<'a> {
    pub fn new(slot: Slot<'a>, new: Option<New>) -> Self {
        Self { slot, new, position: slot.position }
    }

    fn bytes(&self) -> &[u8] {
        self.new.as_ref().map_or(self.slot.old(), |new| &new.bytes)
    }

    fn old_site(&self) -> Site {
        Site {
            position: self.slot.position,
            stream_len: self.slot.stream.stream_bytes,
            payload_len: self.slot.stream.payload_bytes,
        }
    }

    fn new_site(&self) -> Site {
        let payload_len = self.new.as_ref().map_or(self.slot.stream.payload_bytes, |new| new.payload_len);
        Site { position: self.position, stream_len: self.bytes().len(), payload_len }
    }

    /// Its old bytes, with its header.
    fn extent(&self) -> Range<usize> {
        self.slot.position - self.slot.stream.header_bytes..self.slot.end()
    }
}

/// Whether all that is known to lead to the stream can follow it.
pub(super) fn is_movable(stream: &Stream) -> bool {
    let leading = || stream.references.iter().filter(|it| it.has_address() || it.holds == Holds::Chain);
    leading().next().is_some() && leading().all(|it| !it.suggested)
}

/// A field that must follow its stream.
pub(super) struct Poke {
    owner: String,
    pub reference: Reference,
    old: Site,
    new: Site,
    /// The bytes in front of the stream that move with it, if the field can be among them.
    header_bytes: usize,
}

impl Poke {
    fn fail(&self, what: &str) -> Error {
        let file = self.reference.file.as_ref().map(|file| format!(" in {file}")).unwrap_or_default();
        Error::at(&self.owner)(Error::refused(format!(
            "its reference at {:#x}{file} {what}",
            self.reference.at
        )))
    }

    pub fn mismatch(&self) -> Error {
        self.fail("does not hold what the manifest says")
    }

    fn field<'b>(&self, bytes: &'b mut [u8], at: usize) -> Result<&'b mut [u8], Error> {
        bytes.get_mut(at..at + self.reference.width()).ok_or_else(|| self.mismatch())
    }
}

/// A stream that is written.
struct Write {
    name: String,
    old: Range<usize>,
    header_bytes: usize,
    position: usize,
    bytes: Vec<u8>,
    /// What reads it, if its key is known.
    reading: Option<UnpackOptions>,
}

/// How a leaf changes.
pub(super) struct Placement {
    writes: Vec<Write>,
    /// The streams that stay, and their hashes.
    stays: Vec<(Range<usize>, Hash)>,
    shape: Shape,
}

enum Shape {
    /// The leaf has this length. What it gains is filled with this byte.
    Resized(usize, u8),
    /// The one stream takes what it needs, and what follows it moves.
    Spliced,
    /// A stream that moves leaves its old bytes, for pointers that nobody knows.
    LeavingOld(usize, u8),
}

pub(super) fn place(
    leaf: &Leaf,
    mut items: Vec<Item>,
    by_hand: Option<(usize, usize)>,
    rebuilder: &Rebuilder,
    all: &mut Rebuilt,
) -> Result<Placement, Error> {
    if let Some(pair) = items.windows(2).find(|pair| pair[1].extent().start < pair[0].slot.end()) {
        return Err(Error::BadManifest {
            reason: format!("the stream of {} overlaps another", pair[1].slot.stream.payload),
        });
    }
    let (options, old_len) = (rebuilder.options, leaf.bytes.len());
    let outer = |position| leaf.container.outer(leaf.index, position);
    let (len, filler) = match by_hand {
        Some((from, to)) => {
            let index = items
                .iter()
                .position(|item| item.slot.stream.offset == from)
                .ok_or_else(|| Error::refused("it is gone"))?;
            let (position, is_padding, growth) = space::check_destination(leaf, &items, index, to, options)
                .map_err(Error::at(&items[index].slot.stream.payload))?;
            items[index].position = position;
            if !is_padding {
                all.report.note(&items[index].slot.stream.payload, Note::Overwrites);
            }
            growth
        }
        None if options.relocate && !items[0].slot.is_whole => {
            relocate::relocate(leaf, &mut items, rebuilder, &mut all.report)?
        }
        None => (old_len, 0),
    };
    if len > old_len {
        let file = leaf.container.leaves[leaf.index].path.as_ref();
        let name = file.map_or(leaf.holder.name.into(), |file| format!("{}:{file}", leaf.holder.name));
        all.report.changes.push(Change::Grown { name, old_bytes: old_len, new_bytes: len });
    }
    let is_spliced = items[0].slot.is_whole
        && items[0].slot.room_before_tail().is_none_or(|stays| items[0].bytes().len() > stays);
    let shape = match by_hand {
        Some(_) => Shape::LeavingOld(len, filler),
        None if is_spliced => Shape::Spliced,
        None => Shape::Resized(len, filler),
    };

    let mut placement = Placement { writes: Vec::new(), stays: Vec::new(), shape };
    for item in items {
        let (stream, old, new) = (item.slot.stream, item.old_site(), item.new_site());
        if item.new.is_none() && old == new {
            placement.stays.push((old.position..old.end(), stream.stream_sha256));
            continue;
        }
        if old.position != new.position {
            all.report.changes.push(Change::Moved {
                name: stream.payload.clone(),
                from: stream.offset,
                to: outer(new.position),
            });
        }
        for reference in stream.references.iter().filter(|it| !it.suggested && !it.is_same_for(&old, &new)) {
            let is_own = reference.file.is_none()
                && leaf.container.locate(reference.at).is_some_and(|(index, _)| index == leaf.index);
            let header_bytes = if is_own { stream.header_bytes } else { 0 };
            all.outgoing.push(Poke {
                owner: stream.payload.clone(),
                reference: reference.clone(),
                old,
                new,
                header_bytes,
            });
        }
        placement.writes.push(Write {
            name: stream.payload.clone(),
            old: item.extent(),
            header_bytes: stream.header_bytes,
            position: item.position,
            reading: (!item.slot.lacks_key())
                .then(|| stream.settings.pack_options().reading().ignore_crc(item.new.is_none())),
            bytes: item.new.map_or_else(|| item.slot.old().to_vec(), |new| new.bytes),
        });
    }
    Ok(placement)
}

/// Changes a leaf, and then follows each reference and unpacks each stream that changed.
pub(super) fn apply(
    bytes: &mut Vec<u8>,
    placement: Option<&Placement>,
    pokes: &[(usize, &Poke)],
) -> Result<(), Error> {
    for &(at, poke) in pokes {
        let field = poke.field(bytes, at)?;
        // A user may have corrected the field by hand.
        if !poke.reference.describes(field, &poke.new) {
            if !poke.reference.describes(field, &poke.old) {
                return Err(poke.mismatch());
            }
            poke.reference
                .rewrite(field, &poke.old, &poke.new)
                .ok_or_else(|| poke.fail("is too narrow for the new number"))?;
        }
    }
    placement.into_iter().try_for_each(|placement| {
        placement.write(bytes)?;
        placement.check_stays(bytes, pokes.iter().map(|&(at, poke)| at..at + poke.reference.width()))
    })?;
    for &(at, poke) in pokes {
        let has_moved = (poke.old.position - poke.header_bytes..poke.old.position).contains(&at);
        let at = if has_moved { at + poke.new.position - poke.old.position } else { at };
        if !poke.reference.describes(poke.field(bytes, at)?, &poke.new) {
            return Err(poke.fail("cannot lead to it where it now lies"));
        }
    }
    Ok(())
}

impl Placement {
    fn write(&self, bytes: &mut Vec<u8>) -> Result<(), Error> {
        match self.shape {
            Shape::Spliced => drop(bytes.splice(
                self.writes[0].position..self.writes[0].old.end,
                self.writes[0].bytes.iter().copied(),
            )),
            Shape::Resized(len, filler) | Shape::LeavingOld(len, filler) => {
                let headers: Vec<_> = self
                    .writes
                    .iter()
                    .map(|write| bytes[write.old.start..][..write.header_bytes].to_vec())
                    .collect();
                bytes.reserve_exact(len - bytes.len());
                bytes.resize(len, filler);
                if let Shape::Resized(..) = self.shape {
                    self.writes.iter().for_each(|write| bytes[write.old.clone()].fill(0));
                }
                for (write, header) in self.writes.iter().zip(headers) {
                    bytes[write.position - header.len()..write.position].copy_from_slice(&header);
                    bytes[write.position..][..write.bytes.len()].copy_from_slice(&write.bytes);
                }
            }
        }
        for write in &self.writes {
            let found = Some(&bytes[write.position..])
                .filter(|found| found.starts_with(&write.bytes))
                .ok_or_else(overlap)
                .map_err(Error::at(&write.name))?;
            write
                .reading
                .iter()
                .try_for_each(|reading| crate::unpack_with(found, reading).map(drop))
                .map_err(Error::at(&write.name))?;
        }
        Ok(())
    }

    /// Fails if a write, or one of `fields`, has changed a stream that was to stay.
    fn check_stays(&self, bytes: &[u8], fields: impl Iterator<Item = Range<usize>>) -> Result<(), Error> {
        let written = self.writes.iter().flat_map(|write| {
            [write.old.clone(), write.position - write.header_bytes..write.position + write.bytes.len()]
        });
        let mut reached = written.chain(fields).flat_map(|changed| {
            let first = self.stays.partition_point(|(place, _)| place.end <= changed.start);
            self.stays[first..].iter().take_while(move |(place, _)| place.start < changed.end)
        });
        if reached.all(|(place, hash)| sha256(&bytes[place.clone()]) == *hash) {
            Ok(())
        } else {
            Err(overlap())
        }
    }
}

fn overlap() -> Error {
    Error::refused("two streams would overlap")
}
