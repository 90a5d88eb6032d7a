//! The check that ends every build, whatever made its edits.
//!
//! No byte of a ROM or a program has shifted, every stream that was sound still is, and every reference reads back
//! as the game would read it, in whichever node it lies.

use super::finish::Placement;
use super::job::{Field, Job};
use super::questions::lines_to_reject;
use crate::Header;
use crate::analyze::scan::sound_streams;
use crate::game::model::{Error, Holds, NodeId, Reference, Site, Tree};
use crate::game::references::Links;
use crate::game::walk::Seen;
use crate::media::rom::Rom;
use crate::media::{gaps, program};
use std::collections::HashMap;
use std::ops::Range;

/// An edit may overwrite a whole table, whose first rows tell enough.
const MOST_SHOWN: usize = 8;

/// The bytes of a reference, before a build writes to its node and afterwards.
pub(super) struct Reading {
    stream: NodeId,
    field: Reference,
    /// Where it lies afterwards.
    pub at: usize,
    before: Vec<u8>,
    after: Vec<u8>,
}

/// What closing the nodes has shown. Only a node that was closed has an entry.
#[derive(Default)]
pub(super) struct Evidence {
    /// Where each stream lies now.
    pub sites: HashMap<NodeId, Site>,
    /// The length of each node, and the sector of each file that has moved on a CD.
    pub lengths: HashMap<NodeId, usize>,
    pub sectors: HashMap<NodeId, usize>,
    readings: Vec<Reading>,
}

impl Reading {
    fn new(stream: NodeId, field: Reference, bytes: &[u8]) -> Self {
        let before = bytes.get(field.range()).unwrap_or_default().into();
        Self { stream, field, at: field.place.at, before, after: Vec::new() }
    }
}

impl Evidence {
    pub fn absorb(&mut self, other: Self) {
        self.sites.extend(other.sites);
        self.lengths.extend(other.lengths);
        self.sectors.extend(other.sectors);
        self.readings.extend(other.readings);
    }

    /// Reads some references again, from the final bytes of their node.
    pub fn read(&mut self, readings: Vec<Reading>, bytes: &[u8]) {
        let again = |reading: Reading| {
            let after = bytes.get(reading.field.at(reading.at).range()).unwrap_or_default().into();
            Reading { after, ..reading }
        };
        self.readings.extend(readings.into_iter().map(again));
    }

    /// What a field of a stream has to describe.
    fn site(&self, tree: &Tree, stream: NodeId, field: &Reference) -> Site {
        let file = tree[stream].parent;
        let shipped_sector = || tree[file].piece().and_then(|piece| piece.part.sector);
        let shipped_site = || Some(tree[stream].stream()?.site(tree[stream].len));
        match field.holds {
            Holds::FileLength => Site::point(self.lengths.get(&file).copied().unwrap_or(tree[file].len)),
            Holds::Sector => {
                Site::point(self.sectors.get(&file).copied().or_else(shipped_sector).unwrap_or(0))
            }
            _ => self.sites.get(&stream).copied().or_else(shipped_site).unwrap_or(Site::point(0)),
        }
    }
}

pub(super) fn bug(what: &str) -> Error {
    Error::refused(format!("{what}. This is a bug in rnc"))
}

/// The references that a search has found in a node, before anything is written there.
pub(super) fn readings_in(job: &Job, node: NodeId, bytes: &[u8]) -> Vec<Reading> {
    job.references_in
        .get(&node)
        .into_iter()
        .flatten()
        .map(|&(stream, field)| Reading::new(stream, field, bytes))
        .collect()
}

/// Fails if an edit has shifted a ROM or a program, or has damaged a stream. It returns what the edits have in the
/// places of the references that were found in the shipped game.
pub(super) fn edits(job: &Job) -> Result<Vec<Reading>, Error> {
    let tree = job.walk.tree;
    let mut recorded: HashMap<NodeId, Vec<_>> = HashMap::new();
    for stream in tree.payloads() {
        let all = tree[stream].stream().into_iter().flat_map(|stream| &stream.references);
        for &field in all
            .filter(|field| field.encoding.is_some() && !field.is_doubt && !job.request.claims.rejects(field))
        {
            recorded.entry(field.place.node).or_default().push((stream, field));
        }
    }
    let mut nodes = Vec::new();
    for (&id, bytes) in job.walk.edits {
        let is_asset = tree[id].asset.is_some();
        let has_code = || Rom::recognise(bytes).is_some() || program::has_code(bytes);
        if !is_asset && bytes.len() != tree[id].len && has_code() {
            let reason = format!(
                "it has {} bytes and must have {}, as its code has the addresses of its streams",
                bytes.len(),
                tree[id].len
            );
            return Err(Error::at(tree.name(id))(Error::refused(reason)));
        }
        nodes.push(id);
        nodes.extend(tree[id].children.iter().filter(|&&piece| !is_asset && tree[piece].piece().is_some()));
    }
    nodes.retain(|id| tree[*id].has_streams() || recorded.contains_key(id));
    let readings = job.walk.map(nodes, |Seen { id, bytes, .. }| {
        tree[id].children.iter().try_for_each(|&stream| is_still_sound(tree, stream, bytes))?;
        // In bytes of another length, nothing says where a reference has gone.
        let fields = recorded.get(&id).filter(|_| bytes.len() == tree[id].len).into_iter().flatten();
        Ok(fields.map(|&(stream, field)| Reading::new(stream, field, bytes)).collect::<Vec<_>>())
    })?;
    Ok(readings.into_iter().flat_map(|(_, readings)| readings).collect())
}

/// An edit of an asset may replace a stream in it, or leave it out. It may not leave a broken one.
fn is_still_sound(tree: &Tree, id: NodeId, parent: &[u8]) -> Result<(), Error> {
    let Some(stream) = tree[id].stream().filter(|stream| stream.within(parent).is_none()) else {
        return Ok(());
    };
    let there = parent.get(stream.position..).unwrap_or_default();
    let options = stream.reading().ignore_crc(false);
    let is_whole = match Header::parse_with(there, &options) {
        Ok(header) if header.packed_crc.is_some() => {
            sound_streams(there, &options).next().is_some_and(|(at, _)| at == 0)
        }
        _ => tree[tree[id].parent].asset.is_some(),
    };
    let reason =
        format!("an edit of {} has damaged its stream: edit only its payload", tree.name(tree.holder(id)));
    if is_whole { Ok(()) } else { Err(Error::at(tree.name(id))(Error::refused(reason))) }
}

/// The bytes of a node that a placement must leave as they are, and their checksum.
pub(super) struct Untouched(Vec<Range<usize>>, u32);

fn checksum_of(bytes: &[u8], ranges: &[Range<usize>]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    ranges.iter().for_each(|range| hasher.update(&bytes[range.clone()]));
    hasher.finalize()
}

impl Untouched {
    pub fn of(bytes: &[u8], placement: &Placement, fields: &[Field]) -> Self {
        let streams = placement.streams.iter().map(|stream| placement.sites[stream.site].range());
        let copies = placement.copies.iter().map(|copy| copy.to..copy.to + copy.from.len());
        let marks = placement.marks.iter().map(|(at, mark)| *at..at + mark.len());
        let fields =
            fields.iter().map(|field| field.place.at..field.place.at.saturating_add(field.new.len()));
        let touched =
            streams.chain(copies).chain(marks).chain(fields).chain(placement.cleared.iter().cloned());
        let ranges = gaps(touched.collect(), bytes.len().min(placement.len));
        let checksum = checksum_of(bytes, &ranges);
        Self(ranges, checksum)
    }
}

/// Fails unless each stream of a node that was just written unpacks, and all else is as it was.
pub(super) fn streams(
    tree: &Tree,
    links: &Links,
    bytes: &[u8],
    placement: &Placement,
    untouched: &Untouched,
) -> Result<(), Error> {
    let written: HashMap<_, _> = placement.streams.iter().map(|stream| (stream.site, stream)).collect();
    let check = |site: usize, id: NodeId| {
        let found = &bytes[placement.sites[site].position..];
        match written.get(&site) {
            Some(stream) if !found.starts_with(&stream.bytes) => Err(bug("two streams would overlap")),
            Some(stream) => Ok(stream
                .reading
                .iter()
                .try_for_each(|reading| crate::unpack_with(found, reading).map(drop))?),
            None if tree[id].stream().is_some_and(|stream| stream.within(bytes).is_none()) => {
                Err(bug("it would be overwritten"))
            }
            None => Ok(()),
        }
    };
    for (site, &id) in links.streams.iter().enumerate() {
        check(site, id).map_err(|error| Error::at(tree.name(id))(error))?;
    }
    if checksum_of(bytes, &untouched.0) != untouched.1 {
        return Err(bug("a byte has changed that should not have"));
    }
    Ok(())
}

/// Fails unless every reference describes its stream as that now lies. `in_edits` are those that [`edits`] gave.
pub(super) fn references(job: &Job, in_edits: &[Reading], now: &Evidence) -> Result<(), Error> {
    let tree = job.walk.tree;
    let shipped = &Evidence::default();
    let leads_to = |reading: &Reading, stream: NodeId| {
        [shipped, now]
            .iter()
            .any(|state| reading.field.describes(&reading.before, &state.site(tree, stream, &reading.field)))
    };
    // A user may have corrected it by hand, or have turned it to another stream.
    let is_overwritten = |reading: &&Reading| {
        let mut streams =
            [reading.stream].into_iter().chain(tree[tree[reading.stream].parent].children.iter().copied());
        !streams.any(|stream| leads_to(reading, stream))
    };
    let overwritten = in_edits.iter().filter(is_overwritten).map(|Reading { stream, field, .. }| {
        let at = tree.outer(field.place);
        let reason = format!(
            "an edit has overwritten the number at {:#x}, by which the game finds or reads {}. If the game does not, add these lines to rnc.toml, without their #:\n{}",
            at.at,
            tree.name(*stream),
            lines_to_reject(tree, field).trim_end()
        );
        Error::at(tree.name(at.node))(Error::refused(reason))
    });
    let is_wrong = |Reading { stream, field, before, after, .. }: &&Reading| {
        let [old, new] = [shipped, now].map(|state| state.site(tree, *stream, field));
        let is_left_alone = field.value(&old) == field.value(&new) && before == after;
        !is_left_alone && !field.describes(after, &new)
    };
    let wrong = now.readings.iter().filter(is_wrong).map(|Reading { stream, field, .. }| {
        let reason =
            format!("its reference at {:#x} does not hold what it should", tree.outer(field.place).at);
        Error::at(tree.name(*stream))(Error::refused(reason))
    });
    Error::unless_any(overwritten.take(MOST_SHOWN).chain(wrong.take(MOST_SHOWN)))
}
