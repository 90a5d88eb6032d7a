//! Finds the streams in one node, and unpacks each within the job's limits.

use super::found::{Found, Pinpoint};
use crate::analyze::scan::Scanner;
use crate::game::model::{Error, Hash, NodeId, Packing, Place, PossibleKeys, ReadOptions, Stream, Tree};
use crate::game::stream::fit::require_loadable;
use crate::game::stream::keys::Budget;
use crate::game::stream::landmarks::padding;
use crate::game::stream::reader::Reader;
use crate::progress::Tracker;
use crate::{Candidate, Header, UnpackOptions};
use std::collections::VecDeque;
use std::ops::Range;

/// A stream that unpacks.
pub(super) struct Sound {
    pub stream: Stream,
    pub payload: Vec<u8>,
    /// The offset by which a user named it.
    pub pinpointed_at: Option<usize>,
}

impl Sound {
    pub fn range(&self) -> Range<usize> {
        self.stream.site(0).range()
    }
}

type Finding = (Found, Option<Sound>);

pub(super) struct StreamFinder<'a> {
    pub budget: Budget,
    options: &'a ReadOptions<'a>,
    reader: &'a Reader<'a>,
    tracker: Tracker<'a>,
    sound_streams: usize,
}

/// How far the search of one node has come.
pub(super) struct Search<'b> {
    node: NodeId,
    bytes: &'b [u8],
    scanner: Scanner<'b>,
    searched: usize,
    pinpointed: VecDeque<Finding>,
    /// The places of the pinpointed streams, in order.
    taken: Vec<Range<usize>>,
}

impl Search<'_> {
    fn found_at(&self, tree: &Tree, position: usize, header: Option<Header>) -> Found {
        let node = &tree[self.node];
        Found {
            offset: tree.outer(Place { node: self.node, at: position }).at,
            path: node.piece_path().map(String::from),
            header,
            failure: None,
            keys: None,
            padding: 0,
            looks_like: None,
            nested: Vec::new(),
            key: None,
            crc_is_wrong: false,
            is_unlisted: node.piece().is_some_and(|piece| piece.is_unlisted),
        }
    }

    fn is_taken(&self, place: Range<usize>) -> bool {
        let next = self.taken.partition_point(|taken| taken.end <= place.start);
        self.taken.get(next).is_some_and(|taken| taken.start < place.end)
    }
}

impl<'a> StreamFinder<'a> {
    pub fn new(options: &'a ReadOptions, reader: &'a Reader<'a>) -> Self {
        let budget = Budget::new(options.max_total);
        Self { budget, options, reader, tracker: Tracker::new(options.watcher), sound_streams: 0 }
    }

    /// How many it has found in the whole game so far.
    pub fn sound_streams(&self) -> usize {
        self.sound_streams
    }

    pub fn search<'b>(
        &mut self,
        tree: &Tree,
        node: NodeId,
        bytes: &'b [u8],
        pinpoints: &[(usize, &Pinpoint)],
    ) -> Result<Search<'b>, Error> {
        let mut scanner = Scanner::new(bytes, &self.options.unpack);
        if tree[node].is_listed_file() {
            scanner.listed.extend([0]);
        }
        self.tracker.expect(bytes.len());
        let mut search =
            Search { node, bytes, scanner, searched: 0, pinpointed: VecDeque::new(), taken: Vec::new() };
        let in_order: std::collections::BTreeMap<_, _> = pinpoints.iter().copied().collect();
        for (position, pinpoint) in in_order {
            let open = || {
                let opened = self.reader.open_with(&bytes[position..], &pinpoint.options)?;
                opened.notes().map(|_| opened)
            };
            let opened = open().map_err(Error::at(format!("at {:#x}", pinpoint.at)))?;
            self.budget.spend(opened.payload.len())?;
            let mut found = search.found_at(tree, position, Some(opened.header));
            found.key = opened.key;
            found.keys = opened.recovered;
            found.crc_is_wrong = opened.crc_is_wrong;
            found.padding = padding(&bytes[position + opened.header.stream_len()..]);
            let sound = Sound {
                pinpointed_at: Some(pinpoint.at),
                ..self.sound(position, &found, &opened.header, opened.payload)
            };
            search.taken.push(sound.range());
            search.pinpointed.push_back((found, Some(sound)));
        }
        Ok(search)
    }

    /// The next candidate: first those that a user points at, and then the others in order.
    pub fn next(&mut self, search: &mut Search, tree: &Tree) -> Result<Option<Finding>, Error> {
        if let Some(finding) = search.pinpointed.pop_front() {
            return Ok(Some(finding));
        }
        while let Some(Candidate { offset: position, header, payload }) = self.scan(search)? {
            let len = if payload.is_ok() { header.map_or(1, |header| header.stream_len()) } else { 1 };
            if search.is_taken(position..position + len) {
                continue;
            }
            let mut found = search.found_at(tree, position, header);
            let mut sound = None;
            match (self.open(&search.bytes[position..], payload, &mut found), header) {
                (Ok(payload), Some(header)) => sound = Some(self.sound(position, &found, &header, payload)),
                (Err(error @ Error::Stream(crate::Error::OutOfMemory { .. })), _) => return Err(error),
                (opened, _) => found.failure = opened.err(),
            }
            return Ok(Some((found, sound)));
        }
        Ok(None)
    }

    fn scan(&self, search: &mut Search) -> Result<Option<Candidate>, Error> {
        let mut over_budget = Ok(());
        let candidate = search.scanner.next(&mut |header| {
            over_budget = self.budget.spend(header.payload_len);
            if over_budget.is_ok() { Ok(()) } else { Err(crate::Error::Cancelled) }
        });
        over_budget?;
        let reached = candidate.as_ref().map_or(search.bytes.len(), |candidate| candidate.offset);
        self.tracker.advance(reached.saturating_sub(search.searched))?;
        search.searched = search.searched.max(reached);
        Ok(candidate)
    }

    /// The payload of a candidate, with its key recovered if need be.
    fn open(
        &self,
        stream: &[u8],
        payload: Result<Vec<u8>, crate::Error>,
        found: &mut Found,
    ) -> Result<Vec<u8>, Error> {
        let may_open =
            matches!(payload, Ok(_) | Err(crate::Error::KeyNeeded | crate::Error::WrongKey { .. }));
        let (Some(header), true) = (found.header, may_open) else { return Ok(payload?) };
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
        if header.keyed {
            found.key = header.inner_key.or(options.key);
        }
        found.crc_is_wrong = options.ignore_crc
            && crate::unpack_with(stream, &UnpackOptions { ignore_crc: false, ..options.clone() }).is_err();
        require_loadable(stream, &options, self.options.target)?;
        Ok(payload)
    }

    fn sound(&mut self, position: usize, found: &Found, header: &Header, payload: Vec<u8>) -> Sound {
        self.sound_streams += 1;
        let several_keys = found.keys.as_ref().filter(|keys| keys.count() > 1);
        let stream = Stream {
            position,
            len: header.stream_len(),
            hash: Hash::default(),
            path: None,
            is_whole: false,
            room: Some(header.stream_len()),
            padding: found.padding,
            packing: Packing::of(header, if several_keys.is_some() { None } else { found.key }),
            possible_keys: several_keys
                .map(|keys| PossibleKeys { first: keys.first(), in_words: keys.to_string() }),
            references: Vec::new(),
            header_bytes: 0,
        };
        Sound { stream, payload, pinpointed_at: None }
    }
}
