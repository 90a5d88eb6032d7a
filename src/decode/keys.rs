//! Key recovery.
//!
//! The parse does not depend on the key, and the payload's CRC is linear in it. So one decode with no key
//! and one for each key bit give the CRC of all 65,536 keys.

use super::identify::identify;
use crate::format::crc::crc16;
use crate::{Error, UnpackOptions};
use bitvec::prelude::*;

const KEYS: usize = 1 << u16::BITS;

/// The keys with which a stream passes its payload CRC.
///
/// One stream usually leaves one or two. The files of one game usually share a key, which settles it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Keys {
    candidates: BitBox,
    /// The key bits that reach the payload. A stream with few literal runs never rotates the rest in.
    significant: u16,
}

impl Keys {
    /// Tries every key on the stream. One that has no key fits them all.
    ///
    /// If none fits, the payload is damaged, and that is the error.
    pub fn find(stream: &[u8], options: &UnpackOptions) -> Result<Self, Error> {
        let stream = identify(stream, options)?;
        let mut keys = Self { candidates: bitbox![1; KEYS], significant: 0 };
        if !stream.header.keyed {
            return Ok(keys);
        }
        let (mut plain, mut trial) = (stream.allocate()?, stream.allocate()?);
        stream.decode(&mut plain, 0)?;
        let computed = crc16(&plain);
        let mut effects = [0; u16::BITS as usize];
        for (bit, effect) in effects.iter_mut().enumerate() {
            stream.decode(&mut trial, 1 << bit)?;
            *effect = crc16(&trial) ^ computed;
            keys.significant |= u16::from(trial != plain) << bit;
        }
        let Some(stored) = stream.header.payload_crc else { return Ok(keys) };

        // In Gray code order each key differs from the one before in a single bit.
        keys.candidates.fill(false);
        let (mut key, mut crc) = (0, computed);
        for step in 1..KEYS {
            let bit = step.trailing_zeros() as usize;
            key ^= 1 << bit;
            crc ^= effects[bit];
            if crc == stored {
                keys.candidates.set(key, true);
            }
        }
        if keys.candidates.not_any() {
            if computed != stored {
                return Err(Error::PayloadCrc { stored, computed });
            }
            // ProPack never flags key 0, so it counts only when nothing else fits.
            keys.candidates.set(0, true);
        }
        Ok(keys)
    }

    /// The keys that fit, lowest first. There is at least one.
    pub fn iter(&self) -> impl Iterator<Item = u16> + '_ {
        self.candidates.iter_ones().map(|key| key as u16)
    }

    /// Whether the stream unpacks to the same bytes with both keys.
    pub fn same_payload(&self, a: u16, b: u16) -> bool {
        (a ^ b) & self.significant == 0
    }
}
