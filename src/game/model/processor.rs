//! How the code of each processor holds an address: a short table of the instructions that take one.

use crate::media::encoding::Encoding::{self, *};

/// What the operand of an instruction is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Takes {
    /// It is an address, whatever it leads to.
    Address,
    /// It is a number, which may be an address.
    Number,
    /// It is the distance from itself to an address.
    Distance,
    /// It is a place in a bank, and another instruction may have the bank.
    InBank,
    Bank,
    /// It is the lower half of an address, and another instruction has the upper one.
    Lower,
    /// The same, where the lower half has a sign, so that the upper one is rounded.
    SignedLower,
    Upper,
}

pub(crate) struct Instruction {
    /// Two bytes in the order in which they lie, as a mask and the bits under it.
    pub opcode: [u16; 2],
    /// Where the operand lies, counted from those bytes.
    pub offset: isize,
    pub operand: Encoding,
    pub takes: Takes,
}

pub(crate) struct Processor {
    pub instructions: &'static [Instruction],
    /// Every instruction starts at a multiple of this.
    pub step: usize,
    /// An instruction names its registers, so the two halves of an address can be matched by them.
    pub has_registers: bool,
}

impl Instruction {
    /// One whose operand follows an opcode of two bytes.
    const fn word(mask: u16, bits: u16, operand: Encoding, takes: Takes) -> Self {
        Self { opcode: [mask, bits], offset: 2, operand, takes }
    }

    const fn byte(mask: u8, bits: u8, operand: Encoding, takes: Takes) -> Self {
        Self { opcode: [(mask as u16) << 8, (bits as u16) << 8], offset: 1, operand, takes }
    }

    /// One of MIPS, by the highest byte of its word. With the low byte first, that comes last.
    const fn mips(mask: u8, bits: u8, operand: Encoding, takes: Takes) -> Self {
        match operand {
            U16Be => Self { offset: 2, ..Self::byte(mask, bits, operand, takes) },
            _ => Self { opcode: [mask as u16, bits as u16], offset: -2, operand, takes },
        }
    }

    /// Whether the instruction that has its operand at `at` is this one.
    pub fn is_at(&self, code: &[u8], at: usize) -> bool {
        let opcode = at.checked_add_signed(-self.offset).and_then(|start| code.get(start..)?.first_chunk());
        opcode.is_some_and(|&bytes| u16::from_be_bytes(bytes) & self.opcode[0] == self.opcode[1])
    }
}

/// The 68000 names an address in 32 bits, in 16, or by its distance. The low six bits of an opcode say which.
macro_rules! with_each_mode {
    ($([$mask:literal, $bits:literal]),*; $($other:expr),* $(,)?) => {
        &[
            $(
                Instruction::word($mask, $bits | 0x39, U32Be, Takes::Address),
                Instruction::word($mask, $bits | 0x38, I16Be, Takes::Address),
                Instruction::word($mask, $bits | 0x3A, I16Be, Takes::Distance),
            )*
            $($other),*
        ]
    };
}

/// `lea`, `pea` and `move` of each size. Then `add`, `sub`, `cmp`, `tst`, `movea.l #` and any other `move.l #`.
pub(crate) static MOTOROLA_68000: Processor = Processor {
    instructions: with_each_mode![
        [0xF1FF, 0x41C0], [0xFFFF, 0x4840], [0xF03F, 0x1000], [0xE03F, 0x2000];
        Instruction::word(0xB03F, 0x9039, U32Be, Takes::Address),
        Instruction::word(0xF03F, 0xB039, U32Be, Takes::Address),
        Instruction::word(0xFF3F, 0x4A39, U32Be, Takes::Address),
        Instruction::word(0xF1FF, 0x207C, U32Be, Takes::Address),
        Instruction::word(0xF03F, 0x203C, U32Be, Takes::Number),
    ],
    step: 2,
    has_registers: false,
};

/// `lda #`, `ldx #`, `ldy #` and `pea` load either half. A long `lda` has all of an address.
pub(crate) static WDC_65816: Processor = Processor {
    instructions: &[
        Instruction::byte(0xFF, 0xA9, U16Le, Takes::InBank),
        Instruction::byte(0xFD, 0xA0, U16Le, Takes::InBank),
        Instruction::byte(0xFF, 0xF4, U16Le, Takes::InBank),
        Instruction::byte(0xFF, 0xA9, U8, Takes::Bank),
        Instruction::byte(0xFD, 0xA0, U8, Takes::Bank),
        Instruction::byte(0xFF, 0xF4, U8, Takes::Bank),
        Instruction::byte(0xEF, 0xAF, U24Le, Takes::Address),
        Instruction::byte(0xEF, 0xAF, LoRom, Takes::Address),
    ],
    step: 1,
    has_registers: false,
};

/// `ld rr,nn` and `ld r,n`. The Game Boy has these too.
pub(crate) static Z80: Processor = Processor {
    instructions: &[
        Instruction::byte(0xCF, 0x01, U16Le, Takes::InBank),
        Instruction::byte(0xC7, 0x06, U8, Takes::Bank),
    ],
    step: 1,
    has_registers: false,
};

/// `mov r,#` and `push #`, in 32 bits or for each half, as a seek in a file takes them.
pub(crate) static INTEL_8086: Processor = Processor {
    instructions: &[
        Instruction::byte(0xF8, 0xB8, U32Le, Takes::Number),
        Instruction::byte(0xFF, 0x68, U32Le, Takes::Number),
        Instruction::byte(0xF8, 0xB8, U16Le, Takes::Lower),
        Instruction::byte(0xFF, 0x68, U16Le, Takes::Lower),
        Instruction::byte(0xF8, 0xB8, U16Le, Takes::Upper),
        Instruction::byte(0xFF, 0x68, U16Le, Takes::Upper),
    ],
    step: 1,
    has_registers: false,
};

/// `lui`, and then `addiu`, `ori` or a load.
const fn mips(half: Encoding) -> [Instruction; 4] {
    [
        Instruction::mips(0xFC, 0x3C, half, Takes::Upper),
        Instruction::mips(0xFC, 0x24, half, Takes::SignedLower),
        Instruction::mips(0xFC, 0x34, half, Takes::Lower),
        Instruction::mips(0xE0, 0x80, half, Takes::SignedLower),
    ]
}

pub(crate) static MIPS_HIGH_FIRST: Processor =
    Processor { instructions: &mips(U16Be), step: 4, has_registers: true };
pub(crate) static MIPS_LOW_FIRST: Processor =
    Processor { instructions: &mips(U16Le), step: 4, has_registers: true };
