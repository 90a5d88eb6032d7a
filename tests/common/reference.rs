//! A plain decoder that reads a bit at a time, as docs/format.md describes. The fast ones must agree with it.

use bitvec::prelude::*;

/// A match: where it starts in the payload, its length and its distance.
pub type Match = (usize, usize, usize);

#[derive(Debug, Default)]
pub struct Decoded {
    pub payload: Vec<u8>,
    pub matches: Vec<Match>,
    /// The payload position at which each chunk starts.
    pub chunks: Vec<usize>,
    /// The most by which the unread packed bytes exceed the unwritten payload, after any match.
    pub strict_leeway: usize,
}

struct Decoder<'a> {
    packed: &'a [u8],
    read: usize,
    /// What is left of the bit word, with the next bit last.
    word: BitVec<u8, Lsb0>,
    method: u8,
    key: u16,
    payload_len: usize,
    out: Decoded,
}

/// Decodes a stream with the standard header, and checks no CRC. `None` if its tokens make no sense.
pub fn decode(stream: &[u8], key: u16) -> Option<Decoded> {
    let field = |at: usize| Some(u32::from_be_bytes(*stream.get(at..)?.first_chunk()?) as usize);
    let (payload_len, packed) = (field(4)?, stream.get(18..)?.get(..field(8)?)?);
    let (method, word, out) = (stream[3], BitVec::new(), Decoded::default());
    let mut decoder = Decoder { packed, read: 0, word, method, key, payload_len, out };
    if method == 1 && payload_len == 0 && packed.len() <= 2 {
        return Some(decoder.out);
    }
    let (_locked, keyed) = (decoder.bit()?, decoder.bit()?);
    decoder.key *= u16::from(keyed);
    if method == 1 { decoder.method1() } else { decoder.method2() }?;
    (decoder.out.payload.len() == payload_len).then_some(decoder.out)
}

impl Decoder<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.read += 1;
        self.packed.get(self.read - 1).copied()
    }

    fn bit(&mut self) -> Option<bool> {
        if self.word.is_empty() && self.method == 1 {
            // The last word's high byte may be left out.
            self.word = BitVec::from_slice(&[self.byte()?, self.byte().unwrap_or(0)]);
            self.word.reverse();
        } else if self.word.is_empty() {
            self.word = BitVec::from_element(self.byte()?);
        }
        self.word.pop()
    }

    /// Method 1's numbers come lowest bit first, and method 2's highest first.
    fn number(&mut self, width: usize) -> Option<usize> {
        (0..width).try_fold(0, |number, i| {
            let bit = usize::from(self.bit()?);
            Some(if self.method == 1 { number | bit << i } else { number << 1 | bit })
        })
    }

    /// Reads bits until they are one of `codes`, and returns its index.
    fn code(&mut self, codes: &[impl AsRef<str>]) -> Option<usize> {
        let mut seen = String::new();
        while seen.len() < 15 {
            seen.push(if self.bit()? { '1' } else { '0' });
            if let Some(index) = codes.iter().position(|code| code.as_ref() == seen) {
                return Some(index);
            }
        }
        None
    }

    fn literals(&mut self, count: usize) -> Option<()> {
        (self.out.payload.len() + count <= self.payload_len).then_some(())?;
        for _ in 0..count {
            let byte = self.byte()? ^ self.key as u8;
            self.out.payload.push(byte);
        }
        self.key = self.key.rotate_right(u32::from(count > 0));
        Some(())
    }

    fn copy(&mut self, length: usize, distance: usize) -> Option<()> {
        let Decoded { payload, matches, strict_leeway, .. } = &mut self.out;
        let unwritten = self.payload_len.checked_sub(payload.len() + length)?;
        let source = payload.len().checked_sub(distance)?;
        matches.push((payload.len(), length, distance));
        (source..source + length).for_each(|at| payload.push(payload[at]));
        *strict_leeway = self.packed.len().saturating_sub(self.read + unwritten).max(*strict_leeway);
        Some(())
    }

    /// Each class's code. Count 0 keeps the table as it is.
    fn table(&mut self, codes: &mut Vec<String>) -> Option<()> {
        let lengths: Vec<_> = (0..self.number(5)?).map(|_| self.number(4)).collect::<Option<_>>()?;
        if !lengths.is_empty() {
            *codes = vec![String::new(); lengths.len()];
        }
        let mut next = 0;
        for length in 1..16 {
            next *= 2;
            for class in (0..lengths.len()).filter(|&class| lengths[class] == length) {
                (next < 1 << length).then_some(())?;
                codes[class] = format!("{next:0length$b}");
                next += 1;
            }
        }
        Some(())
    }

    fn value(&mut self, codes: &[String]) -> Option<usize> {
        match self.code(codes)? {
            class @ (0 | 1) => Some(class),
            class => Some(1 << (class - 1) | self.number(class - 1)?),
        }
    }

    fn method1(&mut self) -> Option<()> {
        let (mut runs, mut distances, mut lengths) = Default::default();
        loop {
            self.out.chunks.push(self.out.payload.len());
            [&mut runs, &mut distances, &mut lengths].into_iter().try_for_each(|codes| self.table(codes))?;
            for group in 0..self.number(16)? {
                if group > 0 {
                    let (distance, length) = (self.value(&distances)? + 1, self.value(&lengths)? + 2);
                    self.copy(length, distance)?;
                }
                let run = self.value(&runs)?;
                self.literals(run)?;
            }
            if self.out.payload.len() == self.payload_len {
                return Some(());
            }
        }
    }

    fn method2(&mut self) -> Option<()> {
        /// A literal, a block, the matches of 2 to 8, and a long match.
        const OPENINGS: [&str; 10] =
            ["0", "10111", "110", "1110", "1000", "1010", "10010", "10011", "10110", "1111"];
        const DISTANCES: [&str; 16] = [
            "0", "110", "1000", "1001", "10101", "10111", "11101", "11111", "101000", "101001", "101100",
            "101101", "111000", "111001", "111100", "111101",
        ];
        self.out.chunks.push(0);
        loop {
            let length = match self.code(&OPENINGS)? {
                0 => self.literals(1).map(|()| 0)?,
                1 => self.number(4).and_then(|steps| self.literals(12 + 4 * steps)).map(|()| 0)?,
                length @ ..=8 => length,
                _ => match self.byte()? {
                    0 if !self.bit()? => return Some(()),
                    0 => {
                        self.out.chunks.push(self.out.payload.len());
                        0
                    }
                    byte => usize::from(byte) + 8,
                },
            };
            if length > 0 {
                let high = if length == 2 { 0 } else { self.code(&DISTANCES)? };
                let distance = 256 * high + usize::from(self.byte()?) + 1;
                self.copy(length, distance)?;
            }
        }
    }
}

/// CRC-16/ARC.
pub fn crc(bytes: &[u8]) -> u16 {
    bytes.view_bits::<Lsb0>().iter().fold(0, |crc, bit| (crc >> 1) ^ (0xA001 * ((crc ^ u16::from(*bit)) & 1)))
}

/// Makes the packed length and the packed CRC of a standard stream right again, so that damage gets past them.
pub fn reseal(stream: &mut [u8]) {
    let (header, packed) = stream.split_at_mut(18);
    header[8..12].copy_from_slice(&(packed.len() as u32).to_be_bytes());
    header[14..16].copy_from_slice(&crc(packed).to_be_bytes());
}

/// Panics unless the library and this decoder make the same of `stream`, whose packed CRC is right.
pub fn assert_agrees(stream: &[u8], key: u16) {
    let options = rnc::UnpackOptions::new().format(rnc::Format::Standard).key(key);
    match decode(stream, key) {
        Some(decoded) => {
            let mut vouched = stream.to_vec();
            vouched[12..14].copy_from_slice(&crc(&decoded.payload).to_be_bytes());
            assert_eq!(rnc::unpack_with(&vouched, &options), Ok(decoded.payload));
        }
        None => {
            let error = rnc::unpack_with(stream, &options).expect_err("the reference refuses it");
            assert!(!matches!(error, rnc::Error::PayloadCrc { .. } | rnc::Error::WrongKey { .. }), "{error}");
        }
    }
}
