//! What differs from one console to the next. Each is one row.

use super::processor::{
    INTEL_8086, MIPS_HIGH_FIRST, MIPS_LOW_FIRST, MOTOROLA_68000, Processor, WDC_65816, Z80,
};
use crate::Target;
use crate::assets::{Colours, Layout};
use crate::media::encoding::Encoding::{self, *};
use crate::media::rom::{Console, Rom};

pub(crate) struct Machine {
    pub console: Option<Console>,
    pub target: Option<Target>,
    /// The size of the banks that a stream may not cross.
    pub bank: Option<usize>,
    /// A stream must start at a multiple of this.
    pub alignment: usize,
    /// How it writes a whole address, the widest way first, and what each way has for a cartridge's first byte.
    pub addresses: &'static [(Encoding, &'static [i64])],
    /// How it writes lengths and offsets.
    pub numbers: &'static [Encoding],
    pub processors: &'static [&'static Processor],
    pub banking: Banking,
    /// How it stores colours and tiles.
    pub colours: Option<Colours>,
    pub tiles: &'static [(Layout, usize)],
}

/// How code names the banks of a cartridge.
pub(crate) struct Banking {
    /// Where the processor sees the start of a bank, and what it may call the first one.
    pub window: i64,
    pub first_banks: &'static [i64],
    /// The window shows one bank until code chooses another. So code may leave out the bank that it runs in.
    pub is_switched: bool,
}

const NO_BANKS: Banking = Banking { window: 0, first_banks: &[], is_switched: false };

/// A computer, or a cartridge with no header that we know.
pub(crate) static ANY_MACHINE: Machine = Machine {
    console: None,
    target: None,
    bank: None,
    alignment: 1,
    addresses: &[
        (U32Be, &[0]),
        (U32Le, &[0, 0x0800_0000, 0xC0_0000]),
        (LoRom, &[0, 0x40_0000]),
        (U24Be, &[0]),
        (U24Le, &[0, 0xC0_0000]),
    ],
    numbers: &[U32Be, U32Le, U24Be, U24Le, U16Be, U16Le],
    processors: &[&MOTOROLA_68000, &INTEL_8086, &MIPS_LOW_FIRST],
    banking: NO_BANKS,
    colours: None,
    tiles: &[],
};

static MEGA_DRIVE: Machine = Machine {
    console: Some(Console::MegaDrive),
    target: Some(Target::MegaDrive),
    bank: None,
    alignment: 2,
    addresses: &[(U32Be, &[0]), (U24Be, &[0])],
    numbers: &[U32Be, U24Be, U16Be],
    processors: &[&MOTOROLA_68000],
    banking: NO_BANKS,
    colours: Some(Colours::MegaDrive),
    tiles: &[(Layout::MegaDrive, 4)],
};

static N64: Machine = Machine {
    console: Some(Console::N64),
    target: Some(Target::Mips),
    bank: None,
    alignment: 2,
    addresses: &[(U32Be, &[0, 0x1000_0000, 0xB000_0000])],
    numbers: &[U32Be, U16Be],
    processors: &[&MIPS_HIGH_FIRST],
    banking: NO_BANKS,
    colours: None,
    tiles: &[],
};

static LOROM: Machine = Machine {
    console: Some(Console::Snes),
    target: Some(Target::SnesLoRom),
    bank: Some(0x8000),
    alignment: 1,
    addresses: &[(LoRom, &[0, 0x40_0000])],
    numbers: &[U32Le, U24Le, U16Le],
    processors: &[&WDC_65816],
    banking: Banking { window: 0x8000, first_banks: &[0, 0x80], is_switched: false },
    colours: Some(Colours::Bgr15),
    tiles: &[(Layout::Snes, 4), (Layout::Snes, 2)],
};

static HIROM: Machine = Machine {
    target: Some(Target::Snes),
    bank: Some(0x1_0000),
    addresses: &[(U24Le, &[0, 0xC0_0000, 0x40_0000, 0x80_0000])],
    banking: Banking { window: 0, first_banks: &[0xC0, 0x40], is_switched: false },
    ..LOROM
};

static GAME_BOY: Machine = Machine {
    console: Some(Console::GameBoy),
    target: Some(Target::GameBoy),
    bank: Some(0x4000),
    alignment: 1,
    addresses: &[(GameBoy, &[0]), (GameBoyBankFirst, &[0])],
    numbers: &[U16Le],
    processors: &[&Z80],
    banking: Banking { window: 0x4000, first_banks: &[0], is_switched: true },
    colours: Some(Colours::Bgr15),
    tiles: &[(Layout::GameBoy, 2)],
};

static MASTER_SYSTEM: Machine = Machine {
    console: Some(Console::MasterSystem),
    target: None,
    addresses: &[(MasterSystem, &[0]), (MasterSystemBankFirst, &[0])],
    banking: Banking { window: 0x8000, first_banks: &[0], is_switched: true },
    colours: Some(Colours::GameGear),
    tiles: &[(Layout::MasterSystem, 4)],
    ..GAME_BOY
};

impl Machine {
    /// The machine whose cartridge these bytes are.
    pub fn of(bytes: &[u8]) -> &'static Self {
        match Rom::recognise(bytes) {
            None => &ANY_MACHINE,
            Some(rom) if rom.is_lorom() => &LOROM,
            Some(rom) => [&MEGA_DRIVE, &N64, &HIROM, &GAME_BOY, &MASTER_SYSTEM]
                .into_iter()
                .find(|machine| machine.console == Some(rom.console))
                .expect("each console has a row"),
        }
    }

    /// Whether its code names what it reads by a start and an end.
    pub fn copies_by_ends(&self) -> bool {
        self.console == Some(Console::N64)
    }

    pub fn usual_bases(&self, encoding: Encoding) -> &'static [i64] {
        self.addresses.iter().find(|(way, _)| *way == encoding).map_or(&[0], |(_, bases)| bases)
    }
}
