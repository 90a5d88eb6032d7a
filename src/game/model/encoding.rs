//! The ways in which a field holds a number.

use serde::{Deserialize, Serialize};
use std::ops::Range;

const LOROM_BANK: i64 = 0x8000;
const GAME_BOY_BANK: i64 = 0x4000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Encoding {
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
    U16Be,
    U16Le,
}

use Encoding::*;

impl Encoding {
    /// The widest first.
    pub const ALL: [Self; 9] = [U32Be, U32Le, LoRom, GameBoy, GameBoyBankFirst, U24Be, U24Le, U16Be, U16Le];
    pub const LINEAR: [Self; 6] = [U32Be, U32Le, U24Be, U24Le, U16Be, U16Le];

    pub const fn width(self) -> usize {
        match self {
            U32Be | U32Le => 4,
            U16Be | U16Le => 2,
            _ => 3,
        }
    }

    pub fn is_big_endian(self) -> bool {
        matches!(self, U32Be | U24Be | U16Be)
    }

    pub fn name(self) -> String {
        serde_json::to_string(&self).unwrap_or_default().replace('"', "")
    }

    pub fn bank(self) -> Option<usize> {
        match self {
            LoRom => Some(LOROM_BANK as usize),
            GameBoy | GameBoyBankFirst => Some(GAME_BOY_BANK as usize),
            _ => None,
        }
    }

    /// The numbers that it can hold. Banks count as if they lay one behind the other.
    pub fn values(self) -> Range<i64> {
        match self {
            LoRom => 0..LOROM_BANK << 8,
            GameBoy | GameBoyBankFirst => GAME_BOY_BANK..GAME_BOY_BANK << 8,
            _ => 0..1 << (8 * self.width()),
        }
    }

    /// Where consoles have a cartridge's first byte, in this encoding.
    pub fn usual_bases(self) -> &'static [i64] {
        match self {
            U32Be => &[0, 0x1000_0000, 0xB000_0000],
            U32Le => &[0, 0x0800_0000, 0xC0_0000],
            U24Le => &[0, 0xC0_0000, 0x40_0000],
            LoRom => &[0, LOROM_BANK << 7],
            _ => &[0],
        }
    }

    /// The number at the front of `bytes`.
    #[inline(always)]
    pub fn read(self, bytes: &[u8]) -> Option<i64> {
        let banked = |bank: u8, address: [u8; 2], size: i64| {
            let within = i64::from(u16::from_le_bytes(address)) - size;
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
            (LoRom, &[low, high, bank, ..]) => banked(bank, [low, high], LOROM_BANK),
            (GameBoy, &[low, high, bank @ 1..=255, ..])
            | (GameBoyBankFirst, &[bank @ 1..=255, low, high, ..]) => {
                banked(bank, [low, high], GAME_BOY_BANK)
            }
            _ => None,
        }
    }

    pub fn write(self, field: &mut [u8], value: i64) -> Option<()> {
        self.values().contains(&value).then_some(())?;
        let number = self.bank().map_or(value, |size| {
            let (bank, address) = (value / size as i64, size as i64 + value % size as i64);
            if self == GameBoyBankFirst { address << 8 | bank } else { bank << 16 | address }
        });
        field.copy_from_slice(&number.to_le_bytes()[..self.width()]);
        if self.is_big_endian() {
            field.reverse();
        }
        Some(())
    }
}
