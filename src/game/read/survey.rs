//! Finds the streams in a file, and those inside their payloads, within stated limits.

use super::kinds::looks_like;
use super::walk::Run;
use crate::analyze::scan::Scanner;
use crate::game::model::{
    Error, Hash, KeyChoice, Node, NodeId, Note, ReadOptions, Report, Role, Settings, Site, Stream, Tree,
};
use crate::game::stream::fit::require_loadable;
use crate::game::stream::keys::Budget;
use crate::game::stream::landmarks::{is_whole, other_signature, padding};
use crate::game::stream::reader::Reader;
use crate::media::container::{Container, Opening};
use crate::media::rom::Rom;
use crate::media::{Fault, archive};
use crate::progress::Tracker;
use crate::{Candidate, Header, UnpackOptions};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

/// How deep streams may lie inside each other.
const DEPTH_LIMIT: usize = 8;

/// The most failed candidates that are kept for one payload.
const NESTED_FAILURES: usize = 100;

/// A place that has a signature, and what became of it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Found {
    /// Where its first byte is in the file as given, or in the payload that holds it.
    pub offset: usize,
    /// The file on a disk, or the member of an archive, in which it lies. In a zip, `offset` counts in that member.
    pub path: Option<String>,
    /// What it says about itself, unless the file ends inside its header.
    pub header: Option<Header>,
    /// Why it does not unpack, or why the target cannot load it.
    pub failure: Option<Error>,
    /// The keys that fit, if it has one and none was given that does.
    pub keys: Option<KeyChoice>,
    /// The length of the run of 0x00 or 0xFF behind it.
    pub padding: usize,
    /// A guess at the payload's kind, such as `text` or `mod`.
    pub looks_like: Option<&'static str>,
    /// The candidates in its payload.
    pub nested: Vec<Found>,
    /// The key that gives its payload.
    pub(crate) key: Option<u16>,
    pub(crate) crc_is_wrong: bool,
    /// It lies on a disk, and in none of its files.
    pub(crate) is_unlisted: bool,
}

impl Found {
    /// A short name for its state, such as `ok` or `bad-crc`. A stream whose key was recovered is `needs-key`.
    pub fn status(&self) -> &'static str {
        use crate::Error::*;
        match &self.failure {
            None if self.keys.is_none() => "ok",
            None | Some(Error::KeyInDoubt { .. }) => "needs-key",
            Some(Error::NotLoadable { .. }) => "not-loadable",
            Some(Error::Stream(HeaderCutShort { .. } | StreamCutShort { .. })) => "cut-short",
            Some(Error::Stream(PackedCrc { .. } | PayloadCrc { .. } | PayloadSum { .. })) => "bad-crc",
            Some(Error::Stream(PayloadTooLarge { .. })) => "too-large",
            Some(Error::Stream(Unconfirmed { .. })) => "unconfirmed",
            Some(_) => "damaged",
        }
    }
}

/// Hears what a survey finds, in the order of the game.
pub(crate) trait Listener {
    /// A candidate that lies in no payload, and the game's file that has it. An error ends the survey.
    fn found(&mut self, file: &Path, found: &Found, report: &mut Report) -> Result<(), Error>;

    /// A leaf that has sound streams.
    fn leaf(&mut self, _tree: &Tree, _run: &Run) {}
}

/// A stream that a user points at: in the file of this name, or else in the image.
pub(crate) struct Pinpoint {
    pub within: Option<String>,
    pub at: usize,
    pub options: UnpackOptions,
}

/// What the name of a payload depends on.
pub(crate) struct Spot {
    pub leaf: usize,
    pub path: Option<String>,
    pub position: usize,
    pub is_whole: bool,
    pub is_leaf_a_file: bool,
    pub medium: Option<&'static str>,
}

pub(crate) struct Surveyed {
    pub tree: Tree,
    pub report: Report,
    pub spots: HashMap<NodeId, Spot>,
    /// The tracks of a CD in a bundle, which are no assets.
    pub kept_apart: HashSet<NodeId>,
    /// The files beside an image that belong to it only if they turn out to hold a table.
    pub tentative: Vec<NodeId>,
    /// The offsets of the pinpoints that were found.
    pub pinpointed: HashMap<usize, NodeId>,
}

pub(crate) struct Survey<'a> {
    pub done: Surveyed,
    pub options: &'a ReadOptions<'a>,
    pub budget: Budget,
    /// The listener hears nothing more.
    pub is_silent: bool,
    reader: &'a Reader<'a>,
    tracker: Tracker<'a>,
    pinpoints: &'a [Pinpoint],
    listener: &'a mut dyn Listener,
}

impl<'a> Survey<'a> {
    pub fn new(
        tree: Tree,
        options: &'a ReadOptions,
        reader: &'a Reader<'a>,
        pinpoints: &'a [Pinpoint],
        listener: &'a mut dyn Listener,
    ) -> Self {
        let (report, spots, kept_apart, tentative, pinpointed) = Default::default();
        let (budget, tracker) = (Budget::new(options.max_total), Tracker::new(options.watcher));
        let done = Surveyed { tree, report, spots, kept_apart, tentative, pinpointed };
        Self { done, options, budget, is_silent: false, reader, tracker, pinpoints, listener }
    }

    /// Adds the streams of a file.
    pub fn container(&mut self, id: NodeId, container: &Container, is_image: bool) -> Result<(), Error> {
        let name = self.done.tree.name(id);
        let place = |path: Option<&String>| path.map_or(name.clone(), |inner| format!("{name}:{inner}"));
        self.level(id, container, 1, &mut Vec::new())?;
        let Surveyed { tree, report, spots, .. } = &mut self.done;
        let packed: HashSet<_> =
            tree[id].children.iter().filter_map(|child| spots[child].path.clone()).collect();
        for (medium, fault) in &container.faults {
            match fault {
                &Fault::Directory(damage) => report.note(&name, Note::DamagedDirectory { medium, damage }),
                &Fault::Cut { missing } => report.note(&name, Note::CutShort { missing }),
                Fault::Bitmap => report.note(&name, Note::FalseBitmap),
                Fault::Block(path) if packed.contains(path) => report.note(place(Some(path)), Note::BadBlock),
                Fault::Block(_) => {}
            }
        }
        for (leaf, foreign) in container.leaves.iter().filter_map(|leaf| Some((leaf, leaf.foreign?))) {
            report.note(
                place(leaf.path.as_ref()),
                Note::LeftAsItIs(Error::Unopened { format: foreign.name, advice: foreign.advice }),
            );
        }
        if tree[id].children.is_empty() && container.is_one_leaf() {
            tree[id].looks_like = looks_like(&container.read(0)).map(String::from);
        }
        if is_image && container.is_one_leaf() {
            report.rom = Rom::recognise(&container.read(0));
            if name.eq_ignore_ascii_case("sky.dsk") {
                report.note(&name, Note::LacksDirectory);
            }
        }
        if is_image && tree[id].children.is_empty() && self.options.unpack.format.is_none() {
            let mut near = (0..container.leaves.len()).filter(|&leaf| container.outer(leaf, 0) < 64 << 20);
            let signature = near.find_map(|leaf| other_signature(&container.read(leaf)));
            signature
                .into_iter()
                .for_each(|signature| report.note(&name, Note::OtherSignature { signature }));
        }
        tree[id]
            .media_names
            .extend(container.names().into_iter().filter(|_| !is_archive(container)).map(String::from));
        let mut seen = packed;
        for (index, leaf) in
            container.leaves.iter().enumerate().filter(|_| self.options.by_name && !is_archive(container))
        {
            if let Some(path) = leaf.path.clone().filter(|path| leaf.is_file && seen.insert(path.clone())) {
                let looks_like = looks_like(&container.read(index)).map(String::from);
                tree.add(
                    id,
                    Node {
                        looks_like,
                        plain_offset: container.outer(index, 0),
                        ..Node::new(Role::Plain { path }, container.len(index))
                    },
                );
            }
        }
        Ok(())
    }

    /// Adds the streams of a file or a payload. Below the top, the candidates go into `nested`.
    fn level(
        &mut self,
        id: NodeId,
        container: &Container,
        depth: usize,
        nested: &mut Vec<Found>,
    ) -> Result<(), Error> {
        self.done.tree[id].media = container.media.iter().copied().map(String::from).collect();
        let mut leaves: Vec<_> = (0..container.leaves.len()).collect();
        leaves.sort_by_cached_key(|&leaf| container.outer(leaf, 0));
        // An archive that we do not open has streams only where it happened to store them.
        leaves.retain(|&leaf| container.leaves[leaf].foreign.is_none());
        let mut failures = 0;
        let mut hear = |survey: &mut Self, mut found: Found| {
            failures += usize::from(found.failure.is_some());
            if depth > 1 || survey.is_silent {
                nested.extend((found.failure.is_none() || failures <= NESTED_FAILURES).then_some(found));
                return Ok(());
            }
            let Surveyed { tree, report, .. } = &mut survey.done;
            let file = tree.ancestors(id).last().unwrap_or(id);
            if let Some(member) = tree.name(id).strip_prefix(&format!("{}/", tree.name(file))) {
                found.path = Some(found.path.map_or(member.into(), |inner| format!("{member}/{inner}")));
            }
            survey.listener.found(tree[file].path(), &found, report)
        };
        leaves.into_iter().try_for_each(|leaf| self.leaf(id, container, leaf, depth, &mut hear))
    }

    fn leaf(
        &mut self,
        id: NodeId,
        container: &Container,
        index: usize,
        depth: usize,
        hear: &mut dyn FnMut(&mut Self, Found) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (bytes, leaf) = (&container.read(index), &container.leaves[index]);
        let blank = |position, header| Found {
            offset: container.outer(index, position),
            path: leaf.path.clone(),
            header,
            failure: None,
            keys: None,
            padding: 0,
            looks_like: None,
            nested: Vec::new(),
            key: None,
            crc_is_wrong: false,
            is_unlisted: leaf.is_unlisted,
        };
        let mut sound = BTreeMap::new();
        for (position, pinpoint) in self.pinpoints_in(id, container, index) {
            let opened = self.reader.open_with(&bytes[position..], &pinpoint.options);
            let opened = opened
                .and_then(|it| it.notes().map(|_| it))
                .map_err(Error::at(format!("at {:#x}", pinpoint.at)))?;
            self.budget.spend(opened.payload.len())?;
            let mut found = blank(position, Some(opened.header));
            (found.key, found.keys, found.crc_is_wrong) = (opened.key, opened.recovered, opened.crc_is_wrong);
            let child = self.add(id, container, &bytes[position..], opened.payload, &mut found, depth)?;
            self.done.pinpointed.insert(pinpoint.at, child);
            sound.insert(position, (child, opened.header));
            hear(self, found)?;
        }
        let (pinpointed, mut reported, mut doubtful) = (sound.clone(), 0, 0);
        let mut scanner = Scanner::new(bytes, &self.options.unpack);
        scanner.listed.extend(leaf.is_file.then_some(0));
        self.tracker.expect(bytes.len());
        loop {
            let mut refusal = None;
            let candidate = scanner.next(&mut |header| {
                refusal = self.budget.spend(header.payload_len).err();
                refusal.as_ref().map_or(Ok(()), |_| Err(crate::Error::Cancelled))
            });
            refusal.map_or(Ok(()), Err)?;
            let reached = candidate.as_ref().map_or(bytes.len(), |it| it.offset).max(reported);
            self.tracker.advance(reached - std::mem::replace(&mut reported, reached))?;
            let Some(Candidate { offset: position, header, payload }) = candidate else { break };
            let end = position + header.filter(|_| payload.is_ok()).map_or(1, |it| it.stream_len());
            if pinpointed
                .range(..end)
                .next_back()
                .is_some_and(|(at, (_, header))| at + header.stream_len() > position)
            {
                continue;
            }
            let mut found = blank(position, header);
            match (self.open(&bytes[position..], payload, &mut found), header) {
                (Ok(payload), Some(header)) => {
                    let child = self.add(id, container, &bytes[position..], payload, &mut found, depth)?;
                    sound.insert(position, (child, header));
                }
                (Err(error @ Error::Stream(crate::Error::OutOfMemory { .. })), _) => return Err(error),
                (opened, _) => found.failure = opened.err(),
            }
            doubtful += usize::from(found.failure.is_some() && found.keys.is_some());
            hear(self, found)?;
        }

        let site = |(position, (child, header)): (usize, (NodeId, Header))| {
            (child, Site { position, stream_len: header.stream_len(), payload_len: header.payload_len })
        };
        let (streams, sites): (Vec<_>, Vec<_>) = sound.into_iter().map(site).unzip();
        let is_whole = doubtful == 0 && is_whole(bytes, &sites);
        for (&child, &Site { position, .. }) in streams.iter().zip(&sites) {
            let spot = Spot {
                leaf: index,
                path: leaf.path.clone(),
                position,
                is_whole,
                is_leaf_a_file: leaf.is_file,
                medium: leaf.medium,
            };
            self.done.spots.insert(child, spot);
            if is_whole && leaf.growth.limit(false).is_some() {
                self.done.tree[child]
                    .stream_mut()
                    .into_iter()
                    .for_each(|stream| (stream.room, stream.is_whole) = (None, true));
            }
        }
        if !streams.is_empty() && !self.is_silent {
            self.listener.leaf(
                &self.done.tree,
                &Run { node: id, container, index, bytes, streams: &streams, sites: &sites },
            );
        }
        Ok(())
    }

    /// The positions of the streams that a user points at in this leaf.
    fn pinpoints_in(&self, id: NodeId, container: &Container, leaf: usize) -> BTreeMap<usize, &'a Pinpoint> {
        let tree = &self.done.tree;
        let is_meant = |it: &&Pinpoint| match &it.within {
            _ if self.is_silent || tree[id].stream().is_some() => false,
            Some(name) => name.eq_ignore_ascii_case(&tree.name(id)),
            // A zip may have a short text beside its image.
            None => !tree.is_folder && !self.done.pinpointed.contains_key(&it.at),
        };
        let located = |it: &'a Pinpoint| {
            container.locate(it.at).filter(|found| found.0 == leaf).map(|found| (found.1, it))
        };
        self.pinpoints.iter().filter(is_meant).filter_map(located).collect()
    }

    /// The payload of a candidate, with its key recovered if need be.
    fn open(
        &self,
        stream: &[u8],
        payload: Result<Vec<u8>, crate::Error>,
        found: &mut Found,
    ) -> Result<Vec<u8>, Error> {
        let (Some(header), Ok(_) | Err(crate::Error::KeyNeeded | crate::Error::WrongKey { .. })) =
            (found.header, &payload)
        else {
            return Ok(payload?);
        };
        found.padding = padding(&stream[header.stream_len()..]);
        let mut options = self.options.unpack.clone().format(header.format);
        let payload = match payload {
            Ok(payload) => payload,
            Err(_) => {
                let keys = found.keys.insert(self.reader.ring.settle(stream, &header)?);
                options.key = Some(keys.first());
                if !keys.same_payload() {
                    require_loadable(stream, &options, self.options.target)?;
                    return Err(Error::KeyInDoubt { keys: keys.clone() });
                }
                crate::unpack_with(stream, &options)?
            }
        };
        found.key = header.inner_key.or(options.key).filter(|_| header.keyed);
        found.crc_is_wrong = options.ignore_crc
            && crate::unpack_with(stream, &UnpackOptions { ignore_crc: false, ..options.clone() }).is_err();
        require_loadable(stream, &options, self.options.target)?;
        Ok(payload)
    }

    /// Adds the payload of the stream at the front of `bytes`, and all that is in it.
    fn add(
        &mut self,
        parent: NodeId,
        container: &Container,
        bytes: &[u8],
        payload: Vec<u8>,
        found: &mut Found,
        depth: usize,
    ) -> Result<NodeId, Error> {
        let header =
            found.header.filter(|_| depth <= DEPTH_LIMIT).ok_or(Error::TooDeep { limit: DEPTH_LIMIT })?;
        (found.looks_like, found.padding) = (looks_like(&payload), padding(&bytes[header.stream_len()..]));
        let doubt = found.keys.as_ref().filter(|keys| keys.count() > 1);
        let stream = Stream {
            offset: found.offset,
            len: header.stream_len(),
            hash: Hash::default(),
            path: found.path.clone().filter(|_| !is_archive(container)),
            room: Some(header.stream_len()),
            padding: found.padding,
            settings: Settings::of(&header, found.key.filter(|_| doubt.is_none())),
            possible_keys: doubt.map(|keys| (keys.first(), keys.to_string())),
            references: Vec::new(),
            header_bytes: 0,
            is_whole: false,
            is_written_unpacked: false,
        };
        let node = Node {
            looks_like: found.looks_like.map(String::from),
            ..Node::new(Role::Payload(stream.into()), payload.len())
        };
        let id = self.done.tree.add(parent, node);
        // Any bytes could start a stream that has no header, so a payload is not searched for those.
        if !self.options.unpack.format.is_some_and(crate::Format::is_headerless) {
            let opening = Opening { is_flat: self.options.flat, ..Opening::default() };
            self.level(id, &Container::open(payload.into(), opening), depth + 1, &mut found.nested)?;
        }
        Ok(id)
    }
}

fn is_archive(container: &Container) -> bool {
    container.media.first() == Some(&archive::ID)
}
