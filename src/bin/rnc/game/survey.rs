//! Finds the streams in an image, and those inside their payloads, within stated limits.

use crate::flags::number;
use crate::streams::keys::{KeyRing, Verdict};
use crate::streams::reader::explain;
use anyhow::{Result, bail};
use rnc::{Candidate, Error, Header, Keys, UnpackOptions};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How deep streams may lie inside each other.
pub const DEPTH_LIMIT: usize = 8;

const TOTAL_LIMIT: u64 = 2 << 30;

/// A payload counts as at least a disk block, which bounds the number of files too.
const LEAST_CHARGE: u64 = 4096;

/// The most failed candidates that are kept for one payload.
const NESTED_FAILURES: usize = 100;

#[derive(clap::Args)]
pub struct Budget {
    /// Refuse if all the payloads together are larger
    #[arg(long, value_name = "BYTES", value_parser = number::<u64>, default_value_t = TOTAL_LIMIT)]
    max_total: u64,
    #[arg(skip)]
    spent: AtomicU64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { max_total: TOTAL_LIMIT, spent: 0.into() }
    }
}

impl Budget {
    pub fn spend(&self, bytes: usize) -> Result<()> {
        let charge = LEAST_CHARGE.max(bytes as u64);
        if self.spent.fetch_add(charge, Relaxed) + charge > self.max_total {
            bail!(
                "the payloads together are over the limit of {} bytes (--max-total raises it)",
                self.max_total
            );
        }
        Ok(())
    }
}

/// A candidate, without its payload.
pub struct Found {
    pub offset: usize,
    pub header: Option<Header>,
    pub failure: Option<Error>,
    /// The keys that fit, if it has one and the user's does not.
    pub keys: Option<Verdict>,
    /// The key that gives its payload.
    pub key: Option<u16>,
    pub padding: usize,
    pub nested: Vec<Found>,
}

impl Found {
    /// Its header, if it unpacks.
    pub fn good(&self) -> Option<&Header> {
        self.header.as_ref().filter(|_| self.failure.is_none())
    }
}

/// The length of the run of 0x00 or 0xFF at the start of `after`.
pub fn padding(after: &[u8]) -> usize {
    after.iter().take_while(|&&byte| matches!(byte, 0 | 0xFF) && byte == after[0]).count()
}

pub struct Survey<'a> {
    pub options: UnpackOptions,
    pub key: Option<u16>,
    pub ring: &'a KeyRing<'a>,
    /// Whether to use a recovered key, or only to report it.
    pub use_recovered_keys: bool,
    pub budget: &'a Budget,
}

impl Survey<'_> {
    /// Hands each candidate at the top level to `visit`, in order.
    pub fn run(&self, image: &[u8], visit: &mut dyn FnMut(Found) -> Result<()>) -> Result<()> {
        self.level(image, 1, visit)
    }

    fn level(&self, image: &[u8], depth: usize, visit: &mut dyn FnMut(Found) -> Result<()>) -> Result<()> {
        let options = self.key.into_iter().fold(self.options.clone(), UnpackOptions::key);
        for Candidate { offset, header, mut payload, .. } in rnc::scan(image, &options) {
            let mut found = Found {
                offset,
                header,
                failure: None,
                keys: None,
                key: None,
                padding: 0,
                nested: Vec::new(),
            };
            if let (Some(header), Ok(_) | Err(Error::KeyNeeded | Error::WrongKey { .. })) = (header, &payload)
            {
                self.budget.spend(header.payload_len)?;
                if depth > DEPTH_LIMIT {
                    bail!("streams lie inside each other deeper than the limit of {DEPTH_LIMIT}");
                }
                found.padding = padding(&image[offset + header.stream_len()..]);
                found.key = self.key.filter(|_| header.keyed);
                if let Err(unkeyed) = payload {
                    payload = self.recover(&image[offset..], &mut found).unwrap_or(Err(unkeyed));
                }
            }
            match payload {
                Ok(payload) => found.nested = self.nested(&payload, depth + 1)?,
                Err(error @ Error::OutOfMemory { .. }) => return Err(explain(error)),
                Err(error) => found.failure = Some(error),
            }
            visit(found)?;
        }
        Ok(())
    }

    /// What the stream gives with a recovered key, or `None` if it still needs one.
    fn recover(&self, stream: &[u8], found: &mut Found) -> Option<Result<Vec<u8>, Error>> {
        found.key = None;
        let verdict = match Keys::find(stream, &self.options) {
            Ok(keys) => found.keys.insert(self.ring.settle(&keys)),
            Err(damage) => return Some(Err(damage)),
        };
        found.key = Some(verdict.keys[0]).filter(|_| self.use_recovered_keys && verdict.same_payload);
        Some(rnc::unpack_with(stream, &self.options.clone().key(found.key?)))
    }

    fn nested(&self, payload: &[u8], depth: usize) -> Result<Vec<Found>> {
        let (mut nested, mut failures) = (Vec::new(), 0);
        self.level(payload, depth, &mut |found| {
            failures += usize::from(found.failure.is_some());
            if found.failure.is_none() || failures <= NESTED_FAILURES {
                nested.push(found);
            }
            Ok(())
        })?;
        Ok(nested)
    }
}
