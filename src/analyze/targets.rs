//! The decoders that games use.

use Target::*;

/// A decoder that games use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// ProPack's routine for the Amiga and the Atari ST, which unpacks in place.
    Motorola68000,
    /// ProPack's routine for 16-bit DOS.
    Intel8086,
    /// Bullfrog's DOS games.
    Bullfrog,
    /// KeeperFX, and the other ports that descend from `dernc`.
    KeeperFx,
    /// ScummVM.
    ScummVm,
    /// ProPack's routine for the SNES, in a cartridge with banks of 64 KiB.
    Snes,
    /// ProPack's routine for the Game Boy.
    GameBoy,
    /// ProPack's compact 68000 routine, which unpacks from a Mega Drive's ROM to its RAM.
    MegaDrive,
    /// ProPack's routine for the PlayStation and the N64.
    Mips,
    /// ProPack's routine for the Lynx.
    Lynx,
    /// ProPack's routine for the SNES, in a cartridge with banks of 32 KiB.
    SnesLoRom,
}

impl Target {
    /// Every target.
    pub const ALL: &[Self] = &[
        Motorola68000,
        Intel8086,
        Bullfrog,
        KeeperFx,
        ScummVm,
        Snes,
        GameBoy,
        MegaDrive,
        Mips,
        Lynx,
        SnesLoRom,
    ];

    /// Its short name, such as `68000`.
    pub const fn name(self) -> &'static str {
        match self {
            Motorola68000 => "68000",
            Intel8086 => "8086",
            Bullfrog => "bullfrog",
            KeeperFx => "keeperfx",
            ScummVm => "scummvm",
            Snes => "snes",
            GameBoy => "gameboy",
            MegaDrive => "megadrive",
            Mips => "mips",
            Lynx => "lynx",
            SnesLoRom => "snes-lorom",
        }
    }
}

/// These keep lengths and counts in 8 bits, and read nothing of the header but the chunk count.
pub(super) const EIGHT_BIT: &[Target] = &[Snes, GameBoy, Lynx, SnesLoRom];
pub(super) const READ_LENGTHS: &[Target] =
    &[Motorola68000, Intel8086, Bullfrog, KeeperFx, ScummVm, MegaDrive, Mips];
pub(super) const CHECK_SIGNATURE: &[Target] = &[Motorola68000, Intel8086, Bullfrog, KeeperFx, ScummVm];
pub(super) const CHECK_CRCS: &[Target] = &[Intel8086, Bullfrog, KeeperFx, ScummVm];
pub(super) const TAKE_NO_KEY: &[Target] =
    &[Bullfrog, KeeperFx, ScummVm, Snes, GameBoy, MegaDrive, Mips, Lynx, SnesLoRom];
pub(super) const COUNT_CHUNKS: &[Target] = &[Intel8086, Bullfrog, ScummVm, Snes, GameBoy, Lynx, SnesLoRom];
pub(super) const UNPACK_IN_PLACE: &[Target] = &[Motorola68000, Intel8086, Bullfrog];
pub(super) const HAVE_16_CLASSES: &[Target] =
    &[Motorola68000, Intel8086, Bullfrog, ScummVm, Snes, GameBoy, MegaDrive, Mips, Lynx, SnesLoRom];

/// A limit in bytes for each of some targets, the tightest first.
pub(super) struct Limits(&'static [Target], &'static [usize]);

/// The routines never change bank.
pub(super) const STREAM_BANKS: Limits = Limits(&[GameBoy, SnesLoRom, Snes], &[16 << 10, 32 << 10, 64 << 10]);
pub(super) const PAYLOAD_BANKS: Limits = Limits(&[Snes, SnesLoRom], &[64 << 10, 64 << 10]);

/// The most RAM that a machine can have in one piece.
pub(super) const MEMORY: Limits =
    Limits(&[GameBoy, MegaDrive, Lynx, Intel8086], &[24 << 10, 64 << 10, 64 << 10, 1 << 20]);

impl Limits {
    /// The targets whose limit `size` is over, and the limit of `named`, or else the widest of theirs.
    pub fn passed(&self, size: usize, named: Option<Target>) -> Option<(&'static [Target], usize)> {
        let targets = &self.0[..self.1.partition_point(|&limit| limit < size)];
        let shown =
            targets.iter().position(|&target| Some(target) == named).or(targets.len().checked_sub(1))?;
        Some((targets, self.1[shown]))
    }
}
