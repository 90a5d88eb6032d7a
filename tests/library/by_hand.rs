//! Method 1 streams written bit by bit, for what no packer writes.

use crate::common::reference::{crc, reseal};
use bitvec::prelude::*;

pub struct Stream {
    packed: Vec<u8>,
    /// The place of the last bit word, and how many of its bits are used.
    word_at: usize,
    used: usize,
}

impl Stream {
    /// Starts with the lock and key flags.
    pub fn new() -> Self {
        Self { packed: Vec::new(), word_at: 0, used: 16 }.number(0, 2)
    }

    pub fn number(mut self, value: u32, width: usize) -> Self {
        for bit in &value.view_bits::<Lsb0>()[..width] {
            if self.used == 16 {
                (self.word_at, self.used) = (self.packed.len(), 0);
                self.packed.extend([0, 0]);
            }
            self.packed[self.word_at..].view_bits_mut::<Lsb0>().set(self.used, *bit);
            self.used += 1;
        }
        self
    }

    /// The code lengths of the run, distance and length tables, and the group count.
    pub fn chunk(self, tables: [&[u32]; 3], groups: u32) -> Self {
        let table = |stream: Self, lengths: &[u32]| {
            lengths
                .iter()
                .fold(stream.number(lengths.len() as u32, 5), |stream, &length| stream.number(length, 4))
        };
        tables.into_iter().fold(self, table).number(groups, 16)
    }

    /// Bits in the order that they are read.
    pub fn bits(self, bits: &str) -> Self {
        bits.chars().fold(self, |stream, bit| stream.number(u32::from(bit == '1'), 1))
    }

    pub fn literals(mut self, bytes: &[u8]) -> Self {
        self.packed.extend(bytes);
        self
    }

    /// With a header that promises `payload`, no leeway, and `chunks`.
    pub fn finish(self, payload: &[u8], chunks: u8) -> Vec<u8> {
        let length = (payload.len() as u32).to_be_bytes();
        let header = [b"RNC\x01", &length[..], &[0; 4], &crc(payload).to_be_bytes(), &[0, 0, 0, chunks]];
        let mut stream = [header.concat(), self.packed].concat();
        reseal(&mut stream);
        stream
    }
}

/// One literal `a`, then a match of two at distance 1, then no literal.
pub fn three_letters() -> Stream {
    Stream::new().chunk([&[1, 1], &[1], &[1]], 2).bits("1").literals(b"a").bits("000")
}

#[test]
fn a_table_of_count_0_keeps_the_one_before() {
    let stream = three_letters().chunk([&[], &[], &[]], 2).bits("1").literals(b"b").bits("000");
    assert_eq!(rnc::unpack(&stream.finish(b"aaabbb", 2)).unwrap(), b"aaabbb");
}

#[test]
fn the_last_words_high_byte_may_be_missing() {
    let whole = three_letters().finish(b"aaa", 1);
    let mut short = whole[..whole.len() - 1].to_vec();
    let longer = Stream::new().chunk([&[1, 1, 0, 0, 0], &[1], &[1]], 2).bits("1").literals(b"a").bits("000");
    let longer = longer.finish(b"aaa", 1);
    assert_eq!(longer.last(), Some(&0));
    let mut cut = longer[..longer.len() - 1].to_vec();
    reseal(&mut cut);
    assert_eq!(rnc::unpack(&cut).unwrap(), b"aaa");
    // A missing literal is another matter.
    reseal(&mut short);
    assert!(rnc::unpack(&short).is_err());
}
