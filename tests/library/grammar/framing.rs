//! Files whose members are found by their lengths.

use super::layout::{LONG, Number, pick};
use crate::common::payloads::Random;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framing {
    /// Each stream's own header has its length.
    Chain,
    Chunks,
    LengthInFront(Number),
    LengthsInHead(Number),
}

impl Framing {
    pub fn random(random: &mut Random) -> Self {
        let number = Number { width: pick(random, &[2, 4]), is_big_endian: random.below(2) == 0 };
        pick(random, &[Self::Chain, Self::Chunks, Self::LengthInFront(number), Self::LengthsInHead(number)])
    }

    pub fn align(self) -> usize {
        if self == Self::Chunks { 2 } else { 1 }
    }

    pub fn join(self, members: &[Vec<u8>]) -> Vec<u8> {
        let chunk = |name: &[u8], body: &[u8]| {
            [name, &LONG.write(body.len()), body, &vec![0; body.len() % 2]].concat()
        };
        let each = |bytes: &dyn Fn(&[u8]) -> Vec<u8>| {
            Vec::from_iter(members.iter().flat_map(|member| bytes(member)))
        };
        match self {
            Self::Chain => members.concat(),
            Self::Chunks => {
                chunk(b"FORM", &[b"LEVL".to_vec(), each(&|member| chunk(b"BLCK", member))].concat())
            }
            Self::LengthInFront(number) => each(&|member| [&number.write(member.len()), member].concat()),
            Self::LengthsInHead(number) => {
                [each(&|member| number.write(member.len())), members.concat()].concat()
            }
        }
    }

    /// Where each member starts, and its length.
    pub fn places(self, data: &[u8], count: usize) -> Vec<(usize, usize)> {
        let mut end = match self {
            Self::Chunks => 12,
            Self::LengthsInHead(number) => count * number.width,
            _ => 0,
        };
        let place = |member: usize| {
            let (at, len) = match self {
                Self::Chain => unreachable!("a chain has no lengths of its own"),
                Self::Chunks => (end + 8, LONG.read(&data[end + 4..])),
                Self::LengthInFront(number) => (end + number.width, number.read(&data[end..])),
                Self::LengthsInHead(number) => (end, number.read(&data[member * number.width..])),
            };
            end = (at + len).next_multiple_of(self.align());
            (at, len)
        };
        let places = (0..count).map(place).collect();
        assert!(end == data.len() && (self != Self::Chunks || LONG.read(&data[4..]) == end - 8));
        places
    }
}
