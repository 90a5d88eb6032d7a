//! The ways in which a field holds a number.

use serde::{Deserialize, Serialize};
use std::ops::Range;

const LOROM_BANK: i64 = 0x8000;
const GAME_BOY_BANK: i64 = 0x4000;

/// Where a Master System sees the bank that its code has chosen. That is as long as a Game Boy's.
const SEGA_WINDOW: i64 = 0x8000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(all(test, feature = "game"), derive(ts_rs::TS))]
#[allow(missing_docs, reason = "each name gives the bits and their order")]
pub enum Encoding {
    U32Be,
    U32Le,
    U24Be,
    U24Le,
    /// An address from 0x8000 on, and its bank.
    LoRom,
    /// An address from 0x4000 on, and its bank.
    GameBoy,
    #[serde(rename = "gameboy-bank-first")]
    GameBoyBankFirst,
    /// An address from 0x8000 on, and its bank of 16 KiB.
    MasterSystem,
    #[serde(rename = "mastersystem-bank-first")]
    MasterSystemBankFirst,
    U16Be,
    U16Le,
    I16Be,
    U8,
    I8,
    I16Le,
    I32Be,
    I32Le,
}

use Encoding::*;

#[allow(missing_docs, reason = "it is no part of the API")]
impl Encoding {
    pub const fn width(self) -> usize {
        match self {
            U32Be | U32Le | I32Be | I32Le => 4,
            U24Be | U24Le | LoRom | GameBoy | GameBoyBankFirst | MasterSystem | MasterSystemBankFirst => 3,
            U16Be | U16Le | I16Be | I16Le => 2,
            U8 | I8 => 1,
        }
    }

    pub fn is_big_endian(self) -> bool {
        matches!(self, U32Be | U24Be | U16Be | I16Be | I32Be)
    }

    pub fn name(self) -> String {
        serde_json::to_string(&self).unwrap_or_default().replace('"', "")
    }

    pub fn bank(self) -> Option<usize> {
        match self {
            LoRom => Some(LOROM_BANK as usize),
            GameBoy | GameBoyBankFirst | MasterSystem | MasterSystemBankFirst => Some(GAME_BOY_BANK as usize),
            _ => None,
        }
    }

    /// Where the processor sees the start of a bank.
    fn window(self) -> i64 {
        match self {
            LoRom => LOROM_BANK,
            MasterSystem | MasterSystemBankFirst => SEGA_WINDOW,
            _ => GAME_BOY_BANK,
        }
    }

    /// The numbers that it can hold. Banks count as if they lay one behind the other.
    pub fn values(self) -> Range<i64> {
        match self {
            LoRom => 0..LOROM_BANK << 8,
            GameBoy | GameBoyBankFirst => GAME_BOY_BANK..GAME_BOY_BANK << 8,
            MasterSystem | MasterSystemBankFirst => 0..GAME_BOY_BANK << 8,
            I8 | I16Be | I16Le | I32Be | I32Le => -1 << (8 * self.width() - 1)..1 << (8 * self.width() - 1),
            _ => 0..1 << (8 * self.width()),
        }
    }

    /// The number at the front of `bytes`.
    #[inline(always)]
    pub fn read(self, bytes: &[u8]) -> Option<i64> {
        let banked = |bank: u8, address: [u8; 2], size: i64| {
            let within = i64::from(u16::from_le_bytes(address)) - self.window();
            (0..size).contains(&within).then(|| i64::from(bank) * size + within)
        };
        match (self, bytes) {
            (U32Be, &[a, b, c, d, ..]) | (U32Le, &[d, c, b, a, ..]) => {
                Some(u32::from_be_bytes([a, b, c, d]).into())
            }
            (U24Be, &[a, b, c, ..]) | (U24Le, &[c, b, a, ..]) => {
                Some(u32::from_be_bytes([0, a, b, c]).into())
            }
            (U16Be, &[a, b, ..]) | (U16Le, &[b, a, ..]) => Some(u16::from_be_bytes([a, b]).into()),
            (I16Be, &[a, b, ..]) | (I16Le, &[b, a, ..]) => Some(i16::from_be_bytes([a, b]).into()),
            (I32Be, &[a, b, c, d, ..]) | (I32Le, &[d, c, b, a, ..]) => {
                Some(i32::from_be_bytes([a, b, c, d]).into())
            }
            (I8, &[byte, ..]) => Some((byte as i8).into()),
            (U8, &[byte, ..]) => Some(byte.into()),
            (LoRom, &[low, high, bank, ..]) => banked(bank, [low, high], LOROM_BANK),
            (GameBoy, &[low, high, bank @ 1..=255, ..])
            | (GameBoyBankFirst, &[bank @ 1..=255, low, high, ..])
            | (MasterSystem, &[low, high, bank, ..])
            | (MasterSystemBankFirst, &[bank, low, high, ..]) => banked(bank, [low, high], GAME_BOY_BANK),
            _ => None,
        }
    }

    /// Shows `see` the offset and the number of each field in `bytes`. The compiler writes the loop once for each
    /// encoding, which makes it several times quicker.
    #[inline(always)]
    pub fn read_all(self, bytes: &[u8], mut see: impl FnMut(usize, i64)) {
        #[inline(always)]
        fn each(encoding: Encoding, bytes: &[u8], see: &mut impl FnMut(usize, i64)) {
            for (at, field) in bytes.windows(encoding.width()).enumerate() {
                if let Some(number) = encoding.read(field) {
                    see(at, number);
                }
            }
        }
        match self {
            U32Be => each(U32Be, bytes, &mut see),
            U32Le => each(U32Le, bytes, &mut see),
            U24Be => each(U24Be, bytes, &mut see),
            U24Le => each(U24Le, bytes, &mut see),
            U16Be => each(U16Be, bytes, &mut see),
            U16Le => each(U16Le, bytes, &mut see),
            LoRom => each(LoRom, bytes, &mut see),
            GameBoy => each(GameBoy, bytes, &mut see),
            GameBoyBankFirst => each(GameBoyBankFirst, bytes, &mut see),
            _ => each(self, bytes, &mut see),
        }
    }

    /// The field for `value`, if it can hold that.
    pub fn write(self, value: i64) -> Option<Vec<u8>> {
        if !self.values().contains(&value) {
            return None;
        }
        let number = self.bank().map_or(value, |size| {
            let size = size as i64;
            let bank = value / size;
            let address = self.window() + value % size;
            if matches!(self, GameBoyBankFirst | MasterSystemBankFirst) {
                address << 8 | bank
            } else {
                bank << 16 | address
            }
        });
        let mut field = number.to_le_bytes()[..self.width()].to_vec();
        if self.is_big_endian() {
            field.reverse();
        }
        Some(field)
    }
}
