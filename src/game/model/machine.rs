//! What differs from one console to the next. Each is one row.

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
    pub instructions: Instructions,
    /// How it stores colours and tiles.
    pub colours: Option<Colours>,
    pub tiles: &'static [(Layout, usize)],
}

/// The opcodes that stand right in front of a part of an address. Each is a mask and the bits under it.
pub(crate) struct Instructions {
    /// They take a whole address, in 32 bits.
    pub address: &'static [[u16; 2]],
    /// They take the distance to it, in 16 bits.
    pub distance: &'static [[u16; 2]],
    /// They take its place in its bank, and that bank.
    pub in_bank: &'static [[u16; 2]],
    pub bank: &'static [[u16; 2]],
    /// Whether code may leave the bank out, and mean the one that it runs in.
    pub implies_bank: bool,
    /// Where the processor sees the start of a bank, and what it may call the first one.
    pub window: i64,
    pub first_banks: &'static [i64],
}

const NONE: Instructions = Instructions {
    address: &[],
    distance: &[],
    in_bank: &[],
    bank: &[],
    implies_bank: false,
    window: 0,
    first_banks: &[],
};

/// `lea`, `pea`, and `move.l #` to an address register or the stack.
const MOTOROLA: Instructions = Instructions {
    address: &[[0xF1FF, 0x41F9], [0xF1FF, 0x207C], [0xFFFF, 0x4879], [0xFFFF, 0x2F3C]],
    distance: &[[0xF1FF, 0x41FA], [0xFFFF, 0x487A]],
    ..NONE
};

/// `lda #`, `ldx #`, `ldy #` and `pea`.
const LOADS_65816: &[[u16; 2]] = &[[0xFF, 0xA9], [0xFF, 0xA2], [0xFF, 0xA0], [0xFF, 0xF4]];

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
    instructions: MOTOROLA,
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
    instructions: MOTOROLA,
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
    instructions: NONE,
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
    instructions: Instructions {
        in_bank: LOADS_65816,
        bank: LOADS_65816,
        window: 0x8000,
        first_banks: &[0, 0x80],
        ..NONE
    },
    colours: Some(Colours::Bgr15),
    tiles: &[(Layout::Snes, 4), (Layout::Snes, 2)],
};

static HIROM: Machine = Machine {
    target: Some(Target::Snes),
    bank: Some(0x1_0000),
    addresses: &[(U24Le, &[0, 0xC0_0000, 0x40_0000, 0x80_0000])],
    instructions: Instructions { window: 0, first_banks: &[0xC0, 0x40], ..LOROM.instructions },
    ..LOROM
};

static GAME_BOY: Machine = Machine {
    console: Some(Console::GameBoy),
    target: Some(Target::GameBoy),
    bank: Some(0x4000),
    alignment: 1,
    addresses: &[(GameBoy, &[0]), (GameBoyBankFirst, &[0])],
    numbers: &[U16Le],
    // `ld rr,nn` and `ld r,n`.
    instructions: Instructions {
        in_bank: &[[0xCF, 0x01]],
        bank: &[[0xC7, 0x06]],
        implies_bank: true,
        window: 0x4000,
        first_banks: &[0],
        ..NONE
    },
    colours: Some(Colours::Bgr15),
    tiles: &[(Layout::GameBoy, 2)],
};

impl Machine {
    /// The machine whose cartridge these bytes are.
    pub fn of(bytes: &[u8]) -> &'static Self {
        match Rom::recognise(bytes) {
            None => &ANY_MACHINE,
            Some(rom) if rom.is_lorom() => &LOROM,
            Some(rom) => [&MEGA_DRIVE, &N64, &HIROM, &GAME_BOY]
                .into_iter()
                .find(|machine| machine.console == Some(rom.console))
                .expect("each console has a row"),
        }
    }

    pub fn usual_bases(&self, encoding: Encoding) -> &'static [i64] {
        self.addresses.iter().find(|(way, _)| *way == encoding).map_or(&[0], |(_, bases)| bases)
    }
}

/// Whether `code` ends in one of these opcodes.
pub(crate) fn ends_in(code: &[u8], opcodes: &[[u16; 2]]) -> bool {
    let last = crate::media::big_endian(code, code.len().saturating_sub(2), 2) as u16;
    opcodes.iter().any(|&[mask, bits]| last & mask == bits)
}
