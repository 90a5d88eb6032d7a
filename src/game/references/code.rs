//! Reads the operands of instructions out of some bytes, by the tables of their processors.
//!
//! Nothing says where an instruction starts, so any bytes that look like one count. `operands` weighs them.

use super::haystack::Haystack;
use crate::game::model::Encoding;
use crate::game::model::processor::{Instruction, Processor, Takes};
use crate::media::{big_endian, little_endian};

/// The two parts of an address lie within this many bytes of each other. MIPS may have other work between them.
pub(super) const NEAR: usize = 12;
const NEAR_BY_REGISTER: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub instruction: &'static Instruction,
    pub processor: &'static Processor,
    pub at: usize,
    /// The whole address, if it has two halves. A distance comes as the offset that it leads to.
    pub number: i64,
    pub upper: Option<UpperHalf>,
}

#[derive(Clone, Copy)]
pub(super) struct UpperHalf {
    pub at: usize,
    /// Other instructions may use it too.
    pub is_shared: bool,
}

/// Shows `see` each operand that may be an address, or a place in a bank.
pub(super) fn each_operand(haystack: &Haystack, processor: &'static Processor, mut see: impl FnMut(Operand)) {
    // For each value of an opcode's first and second byte, a bit for each instruction that it fits.
    let [first, second] = [8, 0].map(|shift| {
        std::array::from_fn::<u32, 256, _>(|byte| {
            let fits = |instruction: &Instruction| {
                let [mask, bits] = instruction.opcode.map(|word| (word >> shift) as u8);
                byte as u8 & mask == bits && !matches!(instruction.takes, Takes::Bank | Takes::Upper)
            };
            processor
                .instructions
                .iter()
                .enumerate()
                .map(|(nth, instruction)| u32::from(fits(instruction)) << nth)
                .sum()
        })
    });
    let code = haystack.bytes;
    for range in &haystack.ranges {
        for start in range.start..range.end - 1 {
            let fitting = first[usize::from(code[start])] & second[usize::from(code[start + 1])];
            if fitting == 0 {
                continue;
            }
            // Where several fit, the one that comes first in the table says most about its operand.
            let mut taken = None;
            for (_, instruction) in
                processor.instructions.iter().enumerate().filter(|(nth, _)| fitting >> nth & 1 != 0)
            {
                if taken.replace(instruction.operand) != Some(instruction.operand) {
                    read(code, processor, instruction, start, &mut see);
                }
            }
        }
    }
}

fn read(
    code: &[u8],
    processor: &'static Processor,
    instruction: &'static Instruction,
    opcode_at: usize,
    see: &mut impl FnMut(Operand),
) {
    let Some(at) = opcode_at.checked_add_signed(instruction.offset) else { return };
    let number = code.get(at..).and_then(|field| instruction.operand.read(field));
    let Some(number) = number.filter(|_| at.min(opcode_at).is_multiple_of(processor.step)) else { return };
    let operand = Operand { instruction, processor, at, number, upper: None };
    let lower = match instruction.takes {
        Takes::Lower => number,
        Takes::SignedLower => i64::from(number as i16),
        Takes::Distance => return see(Operand { number: at as i64 + number, ..operand }),
        _ => return see(operand),
    };
    if let Some(upper) = upper_half(code, &operand) {
        let number = (instruction.operand.read(&code[upper.at..]).unwrap_or(0) << 16) + lower;
        see(Operand { number, upper: Some(upper), ..operand });
    }
}

/// The places of the operands of one kind near another, the nearest first.
pub(super) fn near(code: &[u8], operand: &Operand, takes: Takes) -> impl Iterator<Item = usize> {
    let Operand { processor, at, .. } = *operand;
    let is_one = move |other: &usize| {
        let fits = |instruction: &Instruction| {
            *other + instruction.operand.width() <= code.len() && instruction.is_at(code, *other)
        };
        processor.instructions.iter().filter(|instruction| instruction.takes == takes).any(fits)
    };
    // An opcode lies between two operands.
    let around = (2..=NEAR).flat_map(move |distance| [at.checked_sub(distance), Some(at + distance + 1)]);
    around.flatten().filter(is_one)
}

fn upper_half(code: &[u8], lower: &Operand) -> Option<UpperHalf> {
    /// No file of these games is longer than 16 MiB.
    const HIGHEST: usize = 0xFF;

    if !lower.processor.has_registers {
        let is_small = |at: &usize| at.abs_diff(lower.at) > 2 && little_endian(code, *at, 2) <= HIGHEST;
        return near(code, lower, Takes::Upper).find(is_small).map(|at| UpperHalf { at, is_shared: false });
    }
    // The registers that a MIPS instruction reads and writes, by the place of its operand.
    let registers = |at: usize| {
        let high = match lower.instruction.operand {
            Encoding::U16Be => big_endian(code, at.wrapping_sub(2), 2),
            _ => little_endian(code, at + 2, 2),
        };
        (high >> 5 & 31, high & 31)
    };
    let (source, target) = registers(lower.at);
    let is_upper = |at: usize| {
        lower
            .processor
            .instructions
            .iter()
            .any(|instruction| instruction.takes == Takes::Upper && instruction.is_at(code, at))
    };
    let mut is_shared = source != target;
    for at in (4..=NEAR_BY_REGISTER.min(lower.at)).step_by(4).map(|back| lower.at - back) {
        if is_upper(at) && registers(at) == (0, source) {
            return Some(UpperHalf { at, is_shared });
        }
        is_shared |= registers(at).0 == source;
    }
    None
}
