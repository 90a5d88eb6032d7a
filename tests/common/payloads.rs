//! Made-up payloads. The same seed always gives the same bytes.

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    /// From 1 to 2^`bits`, with every order of size as likely.
    pub fn size(&mut self, bits: usize) -> usize {
        let bound = 1 << self.below(bits + 1);
        1 + self.below(bound)
    }
}

/// Noise of `letters` different bytes.
pub fn noise(seed: u64, len: usize, letters: usize) -> Vec<u8> {
    let mut random = Random(seed);
    (0..len).map(|_| random.below(letters) as u8).collect()
}

pub fn periodic(len: usize, period: usize) -> Vec<u8> {
    noise(1, period, 256).into_iter().cycle().take(len).collect()
}

/// Words from a small vocabulary.
pub fn text(seed: u64, len: usize) -> Vec<u8> {
    let words: Vec<_> = "the imp digs a tunnel to gold and your keeper builds lair of torture \
        room where heroes fall into traps, then north. south! east? west:"
        .split(' ')
        .collect();
    let mut random = Random(seed);
    std::iter::repeat_with(|| words[random.below(words.len())].bytes().chain([b' ']))
        .flatten()
        .take(len)
        .collect()
}

/// Runs, repeats, periods and noise in pieces of up to 2^`piece_bits` bytes, as in game data.
pub fn structured(seed: u64, len: usize, piece_bits: usize) -> Vec<u8> {
    let mut random = Random(seed);
    let mut bytes = Vec::new();
    while bytes.len() < len {
        let size = random.size(piece_bits);
        match random.below(6) {
            0 | 1 => bytes.resize(bytes.len() + size, random.below(3) as u8),
            2 => bytes.extend(noise(random.0, size.min(900), 256)),
            3 => bytes.extend(noise(random.0, size.min(900), 2 + random.below(6))),
            _ if bytes.is_empty() => {}
            _ => {
                let distance = random.size(16).min(bytes.len());
                (0..size).for_each(|_| bytes.push(bytes[bytes.len() - distance]));
            }
        }
    }
    bytes.truncate(len);
    bytes
}
