//! Finds the streams in a file, and those inside their payloads, within stated limits.

use super::fit::require_loadable;
use super::keys::KeyRing;
use super::kinds::looks_like;
use super::landmarks::padding;
use super::{Error, KeyChoice, ReadOptions};
use crate::analyze::scan::Scanner;
use crate::media::container::Container;
use crate::progress::Tracker;
use crate::{Candidate, Header, UnpackOptions};
use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How deep streams may lie inside each other.
const DEPTH_LIMIT: usize = 8;

/// A payload counts as at least a disk block, which bounds the number of files too.
const LEAST_CHARGE: u64 = 4096;

/// The most failed candidates that are kept for one payload.
const NESTED_FAILURES: usize = 100;

/// How much a job may unpack, whether or not it turns out to be sound.
pub(super) struct Budget {
    limit: u64,
    spent: AtomicU64,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { limit, spent: 0.into() }
    }

    pub fn spend(&self, bytes: usize) -> Result<(), Error> {
        let charge = LEAST_CHARGE.max(bytes as u64);
        match self.spent.fetch_add(charge, Relaxed) + charge > self.limit {
            true => Err(Error::OverTotal { limit: self.limit }),
            false => Ok(()),
        }
    }
}

/// A place that has a signature, and what became of it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Found {
    /// Where its first byte is in the file as given, or in the payload that holds it.
    pub offset: usize,
    /// The file on a disk, or the member of an archive, in which it lies.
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
    pub(super) key: Option<u16>,
    pub(super) crc_is_wrong: bool,
    /// Its leaf of the container, and its place there.
    pub(super) leaf: usize,
    pub(super) position: usize,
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

    /// Its header, if it unpacks.
    pub(super) fn good(&self) -> Option<&Header> {
        self.header.as_ref().filter(|_| self.failure.is_none())
    }
}

/// Shows each run of plain bytes in a file.
pub(super) fn each_leaf(file: Cow<[u8]>, flat: bool, visit: &mut dyn FnMut(&[u8])) {
    let container = Container::open(file, flat);
    (0..container.leaves.len()).for_each(|leaf| visit(&container.read(leaf)));
}

pub(super) type Visit<'v> = &'v mut dyn FnMut(Found) -> Result<(), Error>;

pub(super) struct Survey<'a> {
    pub options: &'a ReadOptions<'a>,
    pub ring: &'a KeyRing<'a>,
    pub budget: Budget,
    pub tracker: &'a Tracker<'a>,
}

impl Survey<'_> {
    /// Hands each candidate at the top level to `visit`, in the order of the file.
    pub fn run(&self, container: &Container, visit: Visit) -> Result<(), Error> {
        self.level(container, 1, visit)
    }

    fn level(&self, container: &Container, depth: usize, visit: Visit) -> Result<(), Error> {
        let mut leaves: Vec<_> = (0..container.leaves.len()).collect();
        leaves.sort_by_cached_key(|&leaf| container.outer(leaf, 0));
        // An archive that we do not open has streams only where it happened to store them.
        leaves.retain(|&leaf| container.leaves[leaf].foreign.is_none());
        leaves.into_iter().try_for_each(|leaf| self.leaf(container, leaf, depth, visit))
    }

    fn leaf(&self, container: &Container, leaf: usize, depth: usize, visit: Visit) -> Result<(), Error> {
        let bytes = container.read(leaf);
        let mut scanner = Scanner::new(&bytes, &self.options.unpack);
        scanner.listed.extend(container.leaves[leaf].is_file.then_some(0));
        let mut reported = 0;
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
            let Some(Candidate { offset: position, header, payload }) = candidate else { return Ok(()) };
            let mut found = Found {
                offset: container.outer(leaf, position),
                path: container.leaves[leaf].path.clone(),
                header,
                failure: None,
                keys: None,
                padding: 0,
                looks_like: None,
                nested: Vec::new(),
                key: None,
                crc_is_wrong: false,
                leaf,
                position,
            };
            match self.open(&bytes[position..], payload, &mut found) {
                Ok(_) if depth > DEPTH_LIMIT => return Err(Error::TooDeep { limit: DEPTH_LIMIT }),
                Ok(payload) => {
                    found.looks_like = looks_like(&payload);
                    found.nested = self.nested(payload, depth + 1)?;
                }
                Err(error @ Error::Stream(crate::Error::OutOfMemory { .. })) => return Err(error),
                Err(error) => found.failure = Some(error),
            }
            visit(found)?;
        }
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
                let keys = found.keys.insert(self.ring.settle(stream, &header)?);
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

    fn nested(&self, payload: Vec<u8>, depth: usize) -> Result<Vec<Found>, Error> {
        let (mut nested, mut failures) = (Vec::new(), 0);
        // Any bytes could start a stream that has no header, so a payload is not searched for those.
        if self.options.unpack.format.is_some_and(crate::Format::is_headerless) {
            return Ok(nested);
        }
        self.level(&Container::open(payload.into(), self.options.flat), depth, &mut |found| {
            failures += usize::from(found.failure.is_some());
            if found.failure.is_none() || failures <= NESTED_FAILURES {
                nested.push(found);
            }
            Ok(())
        })?;
        Ok(nested)
    }
}
