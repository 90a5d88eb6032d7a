//! The facts of the format, shared by the decoders and the packers. Nothing here walks a stream.

pub(crate) mod archive;
pub(crate) mod blocks;
pub(crate) mod crc;
pub(crate) mod header;
pub(crate) mod limits;
pub(crate) mod method1;
pub(crate) mod method2;
pub(crate) mod old;
pub(crate) mod token;

/// A fixed prefix code, with its first bit highest.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Code {
    pub bits: u32,
    pub width: u32,
}

impl Code {
    /// The code written as its digits, such as `"110"`.
    pub const fn of(digits: &str) -> Self {
        match u32::from_str_radix(digits, 2) {
            Ok(bits) => Self { bits, width: digits.len() as u32 },
            Err(_) => panic!("a code is binary digits"),
        }
    }
}

/// XORs one run of literals with the key, and steps the key for the next run.
pub(crate) fn apply_key(literals: &mut [u8], key: &mut u16) {
    if *key != 0 {
        literals.iter_mut().for_each(|byte| *byte ^= *key as u8);
        *key = key.rotate_right(1);
    }
}
