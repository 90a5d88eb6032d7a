//! The checksums: CRC-16/ARC, and the byte sum that some games have instead.

use alloc::vec::Vec;

/// The polynomial, reflected: the highest bit is x^0.
const POLYNOMIAL: u16 = 0xA001;

/// Bytes between the stored prefix CRCs of [`RangeCrc`]. Wider takes less memory, and longer for each range.
const STRIDE: usize = 256;

pub(crate) fn crc16(bytes: &[u8]) -> u16 {
    #[cfg(feature = "small")]
    {
        static CRC: crc::Crc<u16, crc::Table<16>> = crc::Crc::<u16, crc::Table<16>>::new(&crc::CRC_16_ARC);
        CRC.checksum(bytes)
    }
    #[cfg(not(feature = "small"))]
    {
        crc_fast::checksum(crc_fast::CrcAlgorithm::Crc16Arc, bytes) as u16
    }
}

pub(crate) fn byte_sum(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |sum, &byte| sum.wrapping_add(byte.into()))
}

/// The product of two polynomials, modulo the CRC's.
pub(crate) const fn multiply(mut a: u16, b: u16) -> u16 {
    let mut product = 0;
    let mut bit = 0x8000;
    while bit != 0 {
        product ^= if b & bit != 0 { a } else { 0 };
        a = (a >> 1) ^ if a & 1 != 0 { POLYNOMIAL } else { 0 };
        bit >>= 1;
    }
    product
}

/// What `crc` becomes when `count` zero bytes follow.
fn append_zeros(mut crc: u16, count: usize) -> u16 {
    /// x^8, x^16, x^32 and so on. The powers of x repeat after 32,767, so these 15 reach them all.
    const SQUARES: [u16; 15] = {
        let mut squares = [0x0080; 15];
        let mut i = 1;
        while i < squares.len() {
            squares[i] = multiply(squares[i - 1], squares[i - 1]);
            i += 1;
        }
        squares
    };
    let count = count % 32_767;
    for (bit, &square) in SQUARES.iter().enumerate() {
        if count >> bit & 1 != 0 {
            crc = multiply(crc, square);
        }
    }
    crc
}

/// The CRC of any range of an image, in constant time once the image has been read through.
pub(crate) struct RangeCrc<'a> {
    image: &'a [u8],
    prefixes: Vec<u16>,
    /// The bytes that may still be read directly, which is quicker as long as ranges do not overlap.
    direct: usize,
}

impl<'a> RangeCrc<'a> {
    pub fn new(image: &'a [u8]) -> Self {
        Self { image, prefixes: vec![0], direct: image.len() }
    }

    pub fn of(&mut self, start: usize, end: usize) -> u16 {
        if let Some(left) = self.direct.checked_sub(end - start) {
            self.direct = left;
            return crc16(&self.image[start..end]);
        }
        self.prefix(end) ^ append_zeros(self.prefix(start), end - start)
    }

    fn prefix(&mut self, end: usize) -> u16 {
        let stride = end / STRIDE;
        while self.prefixes.len() <= stride {
            let last = self.prefixes.len() - 1;
            self.prefixes.push(self.extend(last, (last + 1) * STRIDE));
        }
        self.extend(stride, end)
    }

    fn extend(&self, stride: usize, end: usize) -> u16 {
        let rest = &self.image[stride * STRIDE..end];
        append_zeros(self.prefixes[stride], rest.len()) ^ crc16(rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_standard_check_value() {
        assert_eq!(crc16(b"123456789"), 0xBB3D);
    }

    #[test]
    fn a_range_has_the_crc_of_its_bytes() {
        let image: Vec<u8> = (0..100_000u32).map(|i| (i.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
        let mut ranges = RangeCrc { direct: 0, ..RangeCrc::new(&image) };
        for (start, end) in [(0, 0), (5, 6), (256, 512), (3, 32_770), (70_001, 99_999), (1, 100_000)] {
            assert_eq!(ranges.of(start, end), crc16(&image[start..end]), "{start}..{end}");
        }
    }
}
