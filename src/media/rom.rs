//! The headers of cartridge ROMs: their checksums, their banks and their sizes.

use super::{Refusal, big_endian, little_endian};

pub(super) const COPIER_HEADER: usize = 512;
pub(super) const N64_MAGIC: [u8; 4] = [0x80, 0x37, 0x12, 0x40];

const MEGA_DRIVE_CHECKSUM: usize = 0x18E;
const MEGA_DRIVE_LAST_ADDRESS: usize = 0x1A4;
const MEGA_DRIVE_HEADER_END: usize = 0x200;

/// Where each SNES layout has its header, and the low bits of the map modes that go with it.
const LOROM: usize = 0x7FC0;
const SNES_LAYOUTS: [(usize, &[u8]); 3] = [(LOROM, &[0, 2, 3]), (0xFFC0, &[1, 10]), (0x40_FFC0, &[5])];
const SNES_MAP_MODE: usize = 0x15;
const SNES_SIZE: usize = 0x17;
const SNES_COMPLEMENT: usize = 0x1C;
const SNES_RESET_VECTOR: usize = 0x3C;

const GAME_BOY_LOGO: usize = 0x104;
const GAME_BOY_TITLE: usize = 0x134;
const GAME_BOY_CONTROLLER: usize = 0x147;
const GAME_BOY_SIZE: usize = 0x148;
const GAME_BOY_HEADER_SUM: usize = 0x14D;

/// Where a Master System or Game Gear looks for its header, and the fields of that.
const SEGA_HEADERS: [usize; 3] = [0x7FF0, 0x3FF0, 0x1FF0];
const SEGA_HEADER_LEN: usize = 16;
const SEGA_CHECKSUM: usize = 0xA;
const SEGA_SIZE: usize = 0xF;

const N64_CHECKSUM: usize = 0x10;
const N64_BOOT_CODE: std::ops::Range<usize> = 0x40..0x1000;

/// The N64's lock-out chips: the number, its seed, and the CRC-32 of each boot code that goes with it.
const N64_CHIPS: [(u16, u32, &[u32]); 4] = [
    (6102, 0xF8CA_4DDC, &[0x90BB_6CB5, 0x6170_A4A1, 0x009E_9EA3]),
    (6103, 0xA388_6759, &[0x0B05_0EE0]),
    (6105, 0xDF26_F436, &[0x98BC_2C86]),
    (6106, 0x1FEA_617A, &[0xACC8_580A]),
];

/// A console whose ROM header has a checksum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Console {
    /// Sega Mega Drive, or Genesis.
    MegaDrive,
    /// Super Nintendo: LoROM, HiROM or ExHiROM.
    Snes,
    /// Nintendo 64.
    N64,
    /// Game Boy and Game Boy Color.
    GameBoy,
    /// Sega Master System and Game Gear.
    MasterSystem,
}

impl Console {
    /// Its name in flags and in `rnc.toml`.
    pub(crate) const fn id(self) -> &'static str {
        match self {
            Self::MegaDrive => "megadrive",
            Self::Snes => "snes",
            Self::N64 => "n64",
            Self::GameBoy => "gameboy",
            Self::MasterSystem => "mastersystem",
        }
    }

    /// Its name, such as `Mega Drive`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::MegaDrive => "Mega Drive",
            Self::Snes => "SNES",
            Self::N64 => "N64",
            Self::GameBoy => "Game Boy",
            Self::MasterSystem => "Master System or Game Gear",
        }
    }
}

/// What a ROM's header says, read before anything in the ROM changes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rom {
    pub console: Console,
    /// On the SNES and the Master System, the bytes of a copier in front of the ROM, and where its header is behind them.
    skip: usize,
    header: usize,
}

pub(super) fn is_mega_drive(rom: &[u8]) -> bool {
    rom.len() >= MEGA_DRIVE_HEADER_END && rom[0x100..0x110].trim_ascii_start().starts_with(b"SEGA")
}

pub(super) fn is_snes(rom: &[u8]) -> bool {
    snes_header(rom).is_some_and(|(evidence, _)| evidence >= 4)
}

/// How much speaks for the likeliest layout, and where it has its header.
fn snes_header(rom: &[u8]) -> Option<(u8, usize)> {
    let plausible = SNES_LAYOUTS.iter().filter_map(|&(at, modes)| {
        let header = rom.get(at..at + 0x40)?;
        let word = |field| little_endian(header, field, 2);
        let paired = word(SNES_COMPLEMENT) ^ word(SNES_COMPLEMENT + 2) == 0xFFFF;
        let mapped = header[SNES_MAP_MODE] & 0xE0 == 0x20 && modes.contains(&(header[SNES_MAP_MODE] & 15));
        let titled = header[..SNES_MAP_MODE].iter().all(|byte| (b' '..=b'~').contains(byte));
        let evidence = 2 * u8::from(paired)
            + 2 * u8::from(mapped)
            + u8::from(titled)
            + u8::from(word(SNES_RESET_VECTOR) >= 0x8000);
        (paired || mapped).then_some((evidence, at))
    });
    plausible.max()
}

fn game_boy_header_sum(rom: &[u8]) -> u8 {
    rom[GAME_BOY_TITLE..GAME_BOY_HEADER_SUM]
        .iter()
        .fold(0, |sum: u8, byte| sum.wrapping_sub(*byte).wrapping_sub(1))
}

fn has_game_boy_logo(rom: &[u8]) -> bool {
    rom.len() > 0x150 && rom[GAME_BOY_LOGO..].starts_with(&[0xCE, 0xED, 0x66, 0x66])
}

/// The bytes of a copier in front of a Master System's ROM, and where its header is behind them.
fn sega_header(rom: &[u8]) -> Option<(usize, usize)> {
    let skip = if rom.len() % 1024 == COPIER_HEADER { COPIER_HEADER } else { 0 };
    let has_header = |at: &usize| {
        rom.get(skip + at..skip + at + SEGA_HEADER_LEN).is_some_and(|it| it.starts_with(b"TMR SEGA"))
    };
    Some((skip, SEGA_HEADERS.into_iter().find(has_header)?))
}

impl Rom {
    /// The ROM that these bytes plainly are.
    pub fn recognise(rom: &[u8]) -> Option<Self> {
        let sure = [
            (Console::MegaDrive, is_mega_drive(rom)),
            (Console::N64, rom.starts_with(&N64_MAGIC)),
            (Console::GameBoy, has_game_boy_logo(rom)),
            (Console::MasterSystem, sega_header(rom).is_some()),
            (Console::Snes, is_snes(rom)),
        ];
        Self::of(sure.into_iter().find(|(_, is_sure)| *is_sure)?.0, rom).ok()
    }

    /// The ROM that a user says these bytes are, unless they cannot be.
    pub fn of(console: Console, rom: &[u8]) -> Result<Self, &'static str> {
        let (mut skip, mut header) = (0, 0);
        match console {
            Console::MegaDrive if !is_mega_drive(rom) => {
                return Err("it is not a Mega Drive ROM: there is no SEGA at 0x100");
            }
            Console::N64 if !rom.starts_with(&N64_MAGIC) || rom.len() < N64_BOOT_CODE.end => {
                return Err("it is not an N64 ROM: it has no boot header");
            }
            Console::GameBoy
                if !has_game_boy_logo(rom)
                    && (rom.len() <= 0x150 || game_boy_header_sum(rom) != rom[GAME_BOY_HEADER_SUM]) =>
            {
                return Err("it is not a Game Boy ROM: it has neither the logo nor a header sum");
            }
            Console::Snes => {
                skip = if rom.len() % 1024 == COPIER_HEADER { COPIER_HEADER } else { 0 };
                header = snes_header(&rom[skip..]).ok_or("it is not a SNES ROM: no layout has a header")?.1;
            }
            Console::MasterSystem => {
                (skip, header) = sega_header(rom)
                    .ok_or("it is not a Master System or Game Gear ROM: it has no TMR SEGA")?;
            }
            _ => {}
        }
        Ok(Self { console, skip, header })
    }

    pub fn is_lorom(&self) -> bool {
        self.console == Console::Snes && self.header == LOROM
    }

    /// The bytes that the console itself reads: the vectors, the header and any boot code.
    pub fn header(&self) -> std::ops::Range<usize> {
        match self.console {
            Console::MegaDrive => 0..MEGA_DRIVE_HEADER_END,
            Console::Snes => self.skip + self.header..self.skip + self.header + 0x40,
            Console::MasterSystem => self.skip + self.header..self.skip + self.header + SEGA_HEADER_LEN,
            Console::N64 => 0..N64_BOOT_CODE.end,
            Console::GameBoy => 0..GAME_BOY_HEADER_SUM + 3,
        }
    }

    /// Where the header has its checksum, and what `rom` needs there. `chip` is from [`Self::n64_chip`].
    fn checksum(&self, rom: &[u8], chip: usize) -> (usize, Vec<u8>) {
        let sum = |bytes: &[u8]| bytes.iter().fold(0, |sum: u16, &byte| sum.wrapping_add(byte.into()));
        match self.console {
            Console::MegaDrive => {
                // The boot code stops at the header's last address, whatever padding a dump has behind it.
                let stated = big_endian(rom, MEGA_DRIVE_LAST_ADDRESS, 4).saturating_add(1);
                let end = if (MEGA_DRIVE_HEADER_END + 1..rom.len()).contains(&stated) {
                    stated.next_multiple_of(2)
                } else {
                    rom.len()
                };
                let words = rom[MEGA_DRIVE_HEADER_END..end]
                    .chunks(2)
                    .map(|word| u16::from_be_bytes([word[0], *word.get(1).unwrap_or(&0)]));
                (MEGA_DRIVE_CHECKSUM, words.fold(0, u16::wrapping_add).to_be_bytes().into())
            }
            Console::Snes => {
                let (rom, at) = (&rom[self.skip..], self.header + SNES_COMPLEMENT);
                // The two fields always add up to 0x1FE, whatever the sum turns out to be.
                let weigh = |index: usize, byte: u8| {
                    if (at..at + 4).contains(&index) { [0xFF, 0xFF, 0, 0][index - at] } else { byte }
                };
                let total = mirrored_sum(rom, 0, rom.len().next_power_of_two(), &weigh);
                (self.skip + at, [!total, total].map(u16::to_le_bytes).concat())
            }
            Console::GameBoy => {
                let (at, header) = (GAME_BOY_HEADER_SUM, game_boy_header_sum(rom));
                let total = sum(&rom[..at]).wrapping_add(header.into()).wrapping_add(sum(&rom[at + 3..]));
                (at, [&[header][..], &total.to_be_bytes()].concat())
            }
            Console::MasterSystem => {
                let rom = &rom[self.skip..];
                let kib = match rom[self.header + SEGA_SIZE] & 15 {
                    size @ 0xA..=0xC => 8 << (size - 0xA),
                    0xD => 48,
                    size @ 0xE.. => 64 << (size - 0xE),
                    size => 256 << size.min(2),
                };
                // A small ROM ends in its header, which does not count.
                let end = rom.len().min((kib << 10) - if kib <= 48 { SEGA_HEADER_LEN } else { 0 });
                let behind = rom.get(self.header + SEGA_HEADER_LEN..end).unwrap_or_default();
                let total = sum(&rom[..end.min(self.header)]).wrapping_add(sum(behind));
                (self.skip + self.header + SEGA_CHECKSUM, total.to_le_bytes().into())
            }
            Console::N64 => (N64_CHECKSUM, n64_checksum(rom, chip).map(u32::to_be_bytes).concat()),
        }
    }

    /// The chip that an N64 ROM's boot code or its present checksum points to. Nothing else needs one.
    pub fn n64_chip(&self, rom: &[u8]) -> Option<usize> {
        if self.console != Console::N64 {
            return Some(0);
        }
        let boot_code = crc32fast::hash(&rom[N64_BOOT_CODE]);
        let known = N64_CHIPS.iter().position(|(.., codes)| codes.contains(&boot_code));
        known.or_else(|| (0..N64_CHIPS.len()).find(|&chip| self.has_right_checksum(rom, chip)))
    }

    pub fn has_right_checksum(&self, rom: &[u8], chip: usize) -> bool {
        let (at, checksum) = self.checksum(rom, chip);
        rom[at..].starts_with(&checksum)
    }

    /// Returns the checksum that it wrote: on the N64, the first of the two.
    pub fn fix_checksum(&self, rom: &mut [u8], chip: usize) -> u32 {
        let (at, checksum) = self.checksum(rom, chip);
        rom[at..][..checksum.len()].copy_from_slice(&checksum);
        (match self.console {
            Console::MegaDrive | Console::N64 => big_endian(&checksum, 0, 4),
            Console::Snes => little_endian(&checksum, 2, 2),
            Console::GameBoy => big_endian(&checksum, 1, 2),
            Console::MasterSystem => little_endian(&checksum, 0, 2),
        }) as u32
    }

    /// The addresses at which a Mega Drive sees a cartridge's save memory in place of its ROM.
    pub fn save_memory(&self, rom: &[u8]) -> Option<std::ops::Range<usize>> {
        /// `RA` announces it, and its first and last address follow.
        const ANNOUNCED_AT: usize = 0x1B0;
        const USUAL: std::ops::Range<usize> = 0x20_0000..0x21_0000;

        if self.console != Console::MegaDrive || !rom[ANNOUNCED_AT..].starts_with(b"RA") {
            return None;
        }
        let [first, last] = [4, 8].map(|field| big_endian(rom, ANNOUNCED_AT + field, 4));
        let is_sound = MEGA_DRIVE_HEADER_END < first && first <= last && last < 16 << 20;
        Some(if is_sound { first & !1..(last | 1) + 1 } else { USUAL })
    }

    /// The most that the cartridge can address without other hardware or other code.
    pub fn largest(&self, rom: &[u8]) -> usize {
        match self.console {
            Console::MegaDrive => {
                self.save_memory(rom).map_or(usize::MAX, |memory| memory.start).min(4 << 20)
            }
            // A LoROM address has one more bank bit than its first 2 MiB need, but save memory may lie there.
            Console::Snes if self.header == LOROM => 3 << 20,
            Console::Snes => 4 << 20,
            Console::N64 => 64 << 20,
            // A small cartridge has no chip that switches banks.
            Console::MasterSystem if rom.len() <= (48 << 10) + self.skip => rom.len(),
            Console::MasterSystem => 512 << 10,
            Console::GameBoy => match rom[GAME_BOY_CONTROLLER] {
                0x01..=0x03 => 512 << 10,
                0x05 | 0x06 => 256 << 10,
                0x0F..=0x13 => 2 << 20,
                0x19..=0x1E => 4 << 20,
                _ => 32 << 10,
            },
        }
    }

    /// The least length that its header allows.
    pub(super) fn stated_len(&self, rom: &[u8]) -> usize {
        let power = |at: usize| rom.get(at).map_or(0, |&power| power.min(12));
        match self.console {
            Console::MegaDrive => big_endian(rom, MEGA_DRIVE_LAST_ADDRESS, 4).min(self.largest(rom)),
            // Its size is rounded up to a power of two.
            Console::Snes => 512 << power(self.skip + self.header + SNES_SIZE),
            Console::GameBoy => (32 << 10 << power(GAME_BOY_SIZE)).min(self.largest(rom)),
            Console::N64 | Console::MasterSystem => 0,
        }
    }

    /// Writes the ROM's new size in its header.
    pub fn set_size(&self, rom: &mut [u8]) -> Result<(), Refusal> {
        let len = rom.len() - self.skip;
        match self.console {
            Console::MegaDrive => {
                rom[MEGA_DRIVE_LAST_ADDRESS..][..4].copy_from_slice(&(len as u32 - 1).to_be_bytes())
            }
            Console::Snes => {
                rom[self.skip + self.header + SNES_SIZE] = (len.next_power_of_two() >> 10).ilog2() as u8
            }
            Console::MasterSystem if !len.is_power_of_two() => {
                return Err(Refusal::Because("a Master System ROM's size must be a power of two"));
            }
            Console::GameBoy if !len.is_power_of_two() || len < 32 << 10 => {
                return Err(Refusal::Because("a Game Boy ROM's size must be a power of two"));
            }
            Console::GameBoy => {
                rom[GAME_BOY_SIZE] = (len >> 15).ilog2() as u8;
                // The console does not start with a wrong header sum.
                rom[GAME_BOY_HEADER_SUM] = game_boy_header_sum(rom);
            }
            // The size in its header only says how much the checksum covers.
            Console::N64 | Console::MasterSystem => {}
        }
        Ok(())
    }
}

/// The SNES sees a ROM of an odd size with its last part repeated, up to `size`, a power of two.
fn mirrored_sum(rom: &[u8], from: usize, size: usize, weigh: &impl Fn(usize, u8) -> u8) -> u16 {
    let len = rom.len() - from;
    let Some(log) = len.checked_ilog2() else { return 0 };
    let first = from..from + (1 << log);
    let rest = mirrored_sum(rom, first.end, first.len(), weigh);
    let sum = first.fold(rest, |sum, index| sum.wrapping_add(weigh(index, rom[index]).into()));
    sum.wrapping_mul((size / len.next_power_of_two()) as u16)
}

/// What the boot code computes over the first MiB behind itself.
fn n64_checksum(rom: &[u8], chip: usize) -> [u32; 2] {
    /// The 6105's boot code mixes in 256 bytes of itself, from here.
    const OWN_BYTES: usize = 0x750;

    let (number, seed, _) = N64_CHIPS[chip];
    let word = |at| big_endian(rom, at, 4) as u32;
    let [mut sum, mut carries, mut xor, mut rotations, mut chosen, mut mixed] = [seed; 6];
    for at in (N64_BOOT_CODE.end..N64_BOOT_CODE.end + (1 << 20)).step_by(4) {
        let value = word(at);
        let rotated = value.rotate_left(value & 31);
        let carry;
        (sum, carry) = sum.overflowing_add(value);
        carries = carries.wrapping_add(carry.into());
        xor ^= value;
        rotations = rotations.wrapping_add(rotated);
        chosen ^= if chosen > value { rotated } else { sum ^ value };
        mixed =
            mixed.wrapping_add(value ^ if number == 6105 { word(OWN_BYTES + at % 256) } else { rotations });
    }
    let combine = |[a, b, c]: [u32; 3]| match number {
        6103 => (a ^ b).wrapping_add(c),
        6106 => a.wrapping_mul(b).wrapping_add(c),
        _ => a ^ b ^ c,
    };
    [combine([sum, carries, xor]), combine([rotations, chosen, mixed])]
}
