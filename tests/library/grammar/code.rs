//! Instructions that hold an address.

use super::layout::{LONG, Number};

const WORD: Number = Number { width: 2, is_big_endian: true };
const LITTLE_WORD: Number = Number { width: 2, is_big_endian: false };

#[derive(Clone, Copy, Debug)]
pub enum Code {
    Lea,
    /// `move.l stream+4,d0`
    SizeFromHeader,
    ShortLea,
    LeaByDistance,
    /// `lui` and `addiu`
    Mips,
    /// `mov dx,#` and `mov cx,#`
    Intel,
}

impl Code {
    pub const IN_ROM: [Self; 4] = [Self::Lea, Self::SizeFromHeader, Self::ShortLea, Self::LeaByDistance];
    pub const IN_PROGRAM: [Self; 4] = [Self::Lea, Self::SizeFromHeader, Self::Mips, Self::Intel];

    pub fn write(self, code: &mut [u8], at: usize, address: usize) {
        let half = |number: usize| LITTLE_WORD.write(number);
        let bytes = match self {
            Self::Lea => [vec![0x41, 0xF9], LONG.write(address)].concat(),
            Self::SizeFromHeader => [vec![0x20, 0x39], LONG.write(address + 4)].concat(),
            Self::ShortLea => [vec![0x41, 0xF8], WORD.write(address)].concat(),
            Self::LeaByDistance => [vec![0x41, 0xFA], WORD.write(address - at - 2)].concat(),
            Self::Mips => {
                [half((address + 0x8000) >> 16), vec![4, 0x3C], half(address), vec![0x84, 0x24]].concat()
            }
            Self::Intel => [vec![0xBA], half(address), vec![0xB9], half(address >> 16)].concat(),
        };
        code[at..][..bytes.len()].copy_from_slice(&bytes);
    }

    pub fn read(self, code: &[u8], at: usize) -> usize {
        let signed = |half: usize| half as i16 as isize;
        let half = |offset: usize| LITTLE_WORD.read(&code[at + offset..]);
        match self {
            Self::Lea => LONG.read(&code[at + 2..]),
            Self::SizeFromHeader => LONG.read(&code[at + 2..]) - 4,
            Self::ShortLea => signed(WORD.read(&code[at + 2..])) as usize,
            Self::LeaByDistance => (at + 2).wrapping_add_signed(signed(WORD.read(&code[at + 2..]))),
            Self::Mips => (half(0) << 16).wrapping_add_signed(signed(half(4))),
            Self::Intel => half(4) << 16 | half(1),
        }
    }
}
