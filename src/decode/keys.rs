//! Key recovery.
//!
//! The parse does not depend on the key, and the payload's CRC is linear in it. So the keys that fit are the
//! solutions of 16 equations in 16 bits.

use super::Stream;
use super::copy::{SLACK, copy_exact, copy_match};
use super::identify::identify;
use super::sink::{Cursor, Sink};
use crate::cpu::with_best_instructions;
use crate::format::crc::{crc16, multiply};
use crate::{Error, UnpackOptions};
use alloc::vec::Vec;

const KEY_BITS: usize = u16::BITS as usize;

/// The keys with which a stream passes its payload CRC.
///
/// One stream usually leaves one or two. The files of one game usually share a key, which settles it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Keys {
    lowest: u16,
    /// Any of these may be XORed onto `lowest`. Each has a top bit that no other has, and they rise.
    free: Vec<u16>,
    /// The key bits that reach the payload. A stream with few literal runs never rotates the rest in.
    significant: u16,
    /// ProPack never flags key 0, so it counts only when nothing else fits.
    excludes_zero: bool,
}

impl Keys {
    /// Tries every key on the stream. One that has no key fits them all.
    ///
    /// If none fits, the payload is damaged, and that is the error.
    pub fn find(stream: &[u8], options: &UnpackOptions) -> Result<Self, Error> {
        let stream = identify(stream, options)?;
        let every = |significant| Self {
            lowest: 0,
            free: (0..KEY_BITS).map(|bit| 1 << bit).collect(),
            significant,
            excludes_zero: false,
        };
        if !stream.header.keyed {
            return Ok(every(0));
        }
        if let Some(key) = stream.header.inner_key {
            return Ok(Self { lowest: key, free: Vec::new(), significant: u16::MAX, excludes_zero: false });
        }
        let mut buffer = stream.allocate()?;
        stream.decode(&mut buffer, 0)?;
        let computed = crc16(&buffer);
        let (effects, significant) = effects(&stream, &mut buffer)?;
        let Some(stored) = stream.header.payload_crc else { return Ok(every(significant)) };
        let (lowest, free) =
            solve(effects, stored ^ computed).ok_or(Error::PayloadCrc { stored, computed })?;
        Ok(Self { lowest, free, significant, excludes_zero: true })
    }

    /// The keys that fit, lowest first. There is at least one.
    pub fn iter(&self) -> impl Iterator<Item = u16> + '_ {
        let key = |choice: usize| {
            let chosen = self.free.iter().enumerate().filter(|(index, _)| choice >> index & 1 != 0);
            chosen.fold(self.lowest, |key, (_, free)| key ^ free)
        };
        let skipped = usize::from(self.lowest == 0 && !self.free.is_empty() && self.excludes_zero);
        (skipped..1 << self.free.len()).map(key)
    }

    /// Whether the stream unpacks to the same bytes with both keys.
    pub fn same_payload(&self, a: u16, b: u16) -> bool {
        (a ^ b) & self.significant == 0
    }

    /// How many keys fit.
    #[cfg(feature = "game")]
    pub(crate) fn count(&self) -> usize {
        self.iter().size_hint().0
    }

    #[cfg(feature = "game")]
    pub(crate) fn contains(&self, key: u16) -> bool {
        self.free.iter().rfold(key ^ self.lowest, |rest, &free| rest.min(rest ^ free)) == 0
    }

    /// Whether all of them give one payload.
    #[cfg(feature = "game")]
    pub(crate) fn agree(&self) -> bool {
        self.count() == 1 || self.free.iter().all(|free| free & self.significant == 0)
    }
}

/// Writes, for each payload byte, how often the key had turned at the literal that it comes from.
struct Turns<'a> {
    buffer: &'a mut [u8],
    runs: usize,
}

impl Sink for Turns<'_> {
    fn literals(&mut self, at: &Cursor, bytes: &[u8]) {
        let turn = (self.runs % KEY_BITS) as u8;
        match self.buffer[at.written..].first_chunk_mut::<SLACK>() {
            Some(wide) if bytes.len() <= SLACK => wide.fill(turn),
            _ => self.buffer[at.written..][..bytes.len()].fill(turn),
        }
        self.runs += 1;
    }

    fn copy(&mut self, at: &Cursor, distance: usize, length: usize) {
        match at.written + length + SLACK <= self.buffer.len() {
            true => copy_match(self.buffer, at.written, distance, length),
            false => copy_exact(self.buffer, at.written, distance, length),
        }
    }
}

/// What each key bit does to the payload's CRC, and the bits that reach the payload at all.
fn effects(stream: &Stream, buffer: &mut [u8]) -> Result<([u16; KEY_BITS], u16), Error> {
    /// The polynomial x^0, and a byte's last bit.
    const ONE: u16 = 0x8000;
    const LAST_BIT: u8 = 0x80;

    let mut turns = Turns { buffer, runs: 0 };
    stream.walk(&mut turns)?;
    let mut marks = super::zeroed(turns.buffer.len())?;
    let (mut effects, mut significant) = ([0; KEY_BITS], 0);
    for turn in 0..turns.runs.min(KEY_BITS) {
        with_best_instructions(
            #[inline(always)]
            || {
                for (mark, &byte) in marks.iter_mut().zip(&*turns.buffer) {
                    *mark = if byte == turn as u8 { LAST_BIT } else { 0 };
                }
            },
        );
        let crc = crc16(&marks);
        for bit in 0..8 {
            let key_bit = (turn + bit) % KEY_BITS;
            effects[key_bit] ^= multiply(crc, ONE >> (7 - bit));
            significant |= 1 << key_bit;
        }
    }
    Ok((effects, significant))
}

/// The lowest key whose effects add up to `wanted`, and the combinations of bits that have no effect.
fn solve(effects: [u16; KEY_BITS], wanted: u16) -> Option<(u16, Vec<u16>)> {
    // Pairs of an effect and the key that has it.
    let mut pivots: Vec<(u16, u16)> = Vec::new();
    let reduce = |pivots: &[(u16, u16)], start: (u16, u16)| {
        pivots.iter().fold(start, |(effect, key), pivot| match effect ^ pivot.0 < effect {
            true => (effect ^ pivot.0, key ^ pivot.1),
            false => (effect, key),
        })
    };
    let mut free = Vec::new();
    for (bit, effect) in effects.into_iter().enumerate() {
        match reduce(&pivots, (effect, 1 << bit)) {
            (0, key) => free.push(key),
            pivot => pivots.push(pivot),
        }
    }
    // Pivots are made of pivot bits alone, so this key has no free key's top bit, and is the lowest.
    let (rest, lowest) = reduce(&pivots, (wanted, 0));
    (rest == 0).then_some((lowest, free))
}
