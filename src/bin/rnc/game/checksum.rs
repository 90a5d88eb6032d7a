//! The checksums in Mega Drive and SNES ROM headers.

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Console {
    /// A plain .bin or .md ROM, not an interleaved .smd
    #[value(alias = "genesis", alias = "mega-drive")]
    Megadrive,
    /// LoROM, HiROM or ExHiROM, with or without a copier's header
    Snes,
}

impl Console {
    /// Returns the checksum that it wrote.
    pub fn fix_checksum(self, rom: &mut [u8]) -> Result<u16> {
        match self {
            Self::Megadrive => mega_drive(rom),
            Self::Snes => snes(rom),
        }
    }
}

/// The sum of the big-endian words behind the header.
fn mega_drive(rom: &mut [u8]) -> Result<u16> {
    const SYSTEM_NAME: usize = 0x100;
    const CHECKSUM: usize = 0x18E;
    const HEADER_END: usize = 0x200;

    let named = rom.len() >= HEADER_END && rom[SYSTEM_NAME..][..16].trim_ascii_start().starts_with(b"SEGA");
    ensure!(named, "it is not a plain Mega Drive ROM: there is no SEGA at {SYSTEM_NAME:#x}");
    let words =
        rom[HEADER_END..].chunks(2).map(|word| u16::from_be_bytes([word[0], *word.get(1).unwrap_or(&0)]));
    let sum = words.fold(0, u16::wrapping_add);
    rom[CHECKSUM..][..2].copy_from_slice(&sum.to_be_bytes());
    Ok(sum)
}

/// The sum of all bytes, and its complement.
fn snes(file: &mut [u8]) -> Result<u16> {
    const COPIER_HEADER: usize = 512;
    /// Where each layout has its header, and the low bits of the map modes that go with it.
    const LAYOUTS: [(usize, &[u8]); 3] = [(0x7FC0, &[0, 2, 3]), (0xFFC0, &[1, 10]), (0x40_FFC0, &[5])];
    /// Fields of the header.
    const MAP_MODE: usize = 0x15;
    const COMPLEMENT: usize = 0x1C;
    const RESET_VECTOR: usize = 0x3C;

    let skip = if file.len() % 1024 == COPIER_HEADER { COPIER_HEADER } else { 0 };
    let rom = &mut file[skip..];
    let plausible = LAYOUTS.iter().filter_map(|&(at, modes)| {
        let header = rom.get(at..at + 0x40)?;
        let word = |field: usize| u16::from_le_bytes([header[field], header[field + 1]]);
        let paired = word(COMPLEMENT) == !word(COMPLEMENT + 2);
        let mapped = header[MAP_MODE] & 0xE0 == 0x20 && modes.contains(&(header[MAP_MODE] & 15));
        (paired || mapped).then_some((
            u8::from(paired) * 2 + u8::from(mapped) * 2 + u8::from(word(RESET_VECTOR) >= 0x8000),
            at,
        ))
    });
    let (_, header) = plausible.max().context("it is not a SNES ROM: no layout has a header")?;

    // The two fields always add up to this, whatever the sum turns out to be.
    rom[header + COMPLEMENT..][..4].copy_from_slice(&[0xFF, 0xFF, 0, 0]);
    let sum = mirrored_sum(rom, rom.len().next_power_of_two());
    rom[header + COMPLEMENT..][..4].copy_from_slice([!sum, sum].map(u16::to_le_bytes).as_flattened());
    Ok(sum)
}

/// The console sees a ROM of an odd size with its last part repeated, up to `size`, a power of two.
fn mirrored_sum(rom: &[u8], size: usize) -> u16 {
    let Some(log) = rom.len().checked_ilog2() else { return 0 };
    let (first, rest) = rom.split_at(1 << log);
    let sum = first.iter().fold(mirrored_sum(rest, first.len()), |sum, &byte| sum.wrapping_add(byte.into()));
    sum.wrapping_mul((size / rom.len().next_power_of_two()) as u16)
}
