//! What leads a game to a stream: the fields that must follow when it moves or changes its length.

use crate::media::encoding::Encoding;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Where a stream lies in its parent, and its lengths.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Site {
    pub position: usize,
    pub stream_len: usize,
    pub payload_len: usize,
}

impl Site {
    /// For a byte that is not in a stream, or for a number that is not a stream's.
    pub fn point(position: usize) -> Self {
        Self { position, stream_len: 0, payload_len: 0 }
    }

    pub fn end(&self) -> usize {
        self.position + self.stream_len
    }

    pub fn range(&self) -> Range<usize> {
        self.position..self.end()
    }
}

/// A byte of a node of the tree, as the original has it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub node: usize,
    pub at: usize,
}

/// The quantity that a field holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Holds {
    Address,
    /// How far the stream lies from the field.
    Distance,
    /// The two halves of an address whose bank stands apart. The unit is the size of a bank.
    AddressInBank,
    Bank,
    /// The two halves of a whole address, where two instructions load it. Each has 16 bits of the sum with its base.
    LowerHalf,
    UpperHalf,
    /// The address of the byte behind the stream.
    End,
    /// The same, as a table's last row. The game may take each length from the next row.
    EndMarker,
    StreamLength,
    PayloadLength,
    /// The length of the file that has the stream.
    FileLength,
    /// The first sector of that file, on a CD.
    Sector,
    /// No field: the stream starts where the one before it ends.
    Chain,
}

impl Holds {
    /// Whether a game can find a stream by it.
    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Address | Self::Distance | Self::AddressInBank | Self::LowerHalf)
    }

    /// Whether it only says in which bank, or in which 64 KiB, another field leads to the stream.
    pub fn is_upper_part(self) -> bool {
        matches!(self, Self::Bank | Self::UpperHalf)
    }

    pub fn is_end(self) -> bool {
        matches!(self, Self::End | Self::EndMarker)
    }
}

/// Why a field is taken for a reference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Certainty {
    /// A search found it, so it may mean something else.
    Guessed,
    /// The user said so.
    Confirmed,
    /// The file's format has it.
    Known,
}

impl Certainty {
    /// Its short name, such as `guessed`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Guessed => "guessed",
            Self::Confirmed => "confirmed",
            Self::Known => "known",
        }
    }
}

/// A quantity of a stream, in some encoding, base and unit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Reference {
    pub holds: Holds,
    pub place: Place,
    pub encoding: Option<Encoding>,
    /// What the field adds to the quantity.
    pub base: i64,
    /// A length, an end or a place in a chain is rounded up to a multiple of this. With 0, it is not.
    pub align: u32,
    /// The field counts in this many bytes. With 0, it counts single ones.
    pub unit: u32,
    pub certainty: Certainty,
    /// It may be chance. It is never rewritten, and no build may leave it stale.
    pub is_doubt: bool,
    /// An instruction takes it.
    pub is_operand: bool,
    /// Where its table or column starts.
    pub table: Option<usize>,
}

impl Reference {
    pub fn new(holds: Holds) -> Self {
        Self {
            holds,
            place: Place::default(),
            encoding: None,
            base: 0,
            align: 0,
            unit: 0,
            certainty: Certainty::Guessed,
            is_doubt: false,
            is_operand: false,
            table: None,
        }
    }

    pub fn field(holds: Holds, encoding: Encoding, base: i64) -> Self {
        Self { encoding: Some(encoding), base, ..Self::new(holds) }
    }

    pub fn at(self, at: usize) -> Self {
        Self { place: Place { at, ..self.place }, ..self }
    }

    pub fn in_node(self, node: usize) -> Self {
        Self { place: Place { node, ..self.place }, ..self }
    }

    pub fn doubted(self) -> Self {
        Self { is_doubt: true, ..self }
    }

    /// The bytes of its field.
    pub fn width(&self) -> usize {
        self.encoding.map_or(0, Encoding::width)
    }

    pub fn range(&self) -> Range<usize> {
        self.place.at..self.place.at.saturating_add(self.width())
    }

    /// Each byte of its field.
    pub fn places(self) -> impl Iterator<Item = Place> {
        self.range().map(move |at| Place { at, ..self.place })
    }

    /// Whether it holds this, and is more than a doubt.
    pub fn is(&self, holds: Holds) -> bool {
        self.holds == holds && !self.is_doubt
    }

    /// Whether the game can surely tell from it where its stream ends.
    pub fn gives_length(&self) -> bool {
        self.is(Holds::StreamLength) || self.is(Holds::End)
    }

    fn unit(&self) -> usize {
        self.unit.max(1) as usize
    }

    /// What a change of place must be a multiple of, for the field to follow exactly.
    pub fn grain(&self) -> usize {
        match self.holds {
            Holds::Bank | Holds::AddressInBank | Holds::PayloadLength => 1,
            _ => self.unit().max(self.align as usize),
        }
    }

    /// The number that its field has for a stream at `site`. A file's length or sector comes as a point.
    pub fn value(&self, site: &Site) -> Option<i64> {
        let in_units =
            |bytes: usize| bytes.next_multiple_of(self.align.max(1) as usize).div_ceil(self.unit()) as i64;
        let quantity = match self.holds {
            Holds::Address | Holds::FileLength | Holds::Sector => in_units(site.position),
            Holds::Distance => site.position as i64 - self.place.at as i64,
            Holds::AddressInBank => (site.position % self.unit()) as i64,
            Holds::Bank => (site.position / self.unit()) as i64,
            Holds::End | Holds::EndMarker => in_units(site.end()),
            Holds::StreamLength => in_units(site.stream_len),
            Holds::PayloadLength => in_units(site.payload_len),
            Holds::LowerHalf => return Some(self.base.checked_add(site.position as i64)? & 0xFFFF),
            Holds::UpperHalf => return Some(self.base.checked_add(site.position as i64)? >> 16 & 0xFFFF),
            Holds::Chain => return None,
        };
        self.base.checked_add(quantity)
    }

    /// Whether the front of `field` is right for a stream at `site`.
    pub fn describes(&self, field: &[u8], site: &Site) -> bool {
        let held = self.encoding.and_then(|encoding| encoding.read(field));
        held.is_some() && held == self.value(site)
    }

    /// Its field for a stream at `site`, if it can hold that.
    pub fn bytes(&self, site: &Site) -> Option<Vec<u8>> {
        self.encoding?.write(self.value(site)?)
    }

    /// The positions that an address, a distance or a bank can express.
    pub fn reach(&self) -> Range<usize> {
        let origin = if self.holds == Holds::Distance { self.place.at as i64 } else { 0 };
        let position = |value: i64| {
            let units = value.saturating_sub(self.base).saturating_add(origin).max(0);
            usize::try_from(units).unwrap_or(usize::MAX).saturating_mul(self.unit())
        };
        match self.encoding.map(Encoding::values) {
            Some(values) if matches!(self.holds, Holds::Address | Holds::Distance | Holds::Bank) => {
                position(values.start)..position(values.end)
            }
            _ => 0..usize::MAX,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SITE: Site = Site { position: 0xC123, stream_len: 700, payload_len: 2001 };

    #[test]
    fn a_unit_and_an_alignment_round_a_length_up() {
        let length = Reference::field(Holds::StreamLength, Encoding::U16Be, 0);
        assert_eq!(Reference { align: 512, ..length }.bytes(&SITE), Some(vec![4, 0]));
        assert_eq!(Reference { unit: 16, ..length }.bytes(&SITE), Some(vec![0, 44]));
        assert_eq!(Reference { unit: 2, align: 16, base: -1, ..length }.value(&SITE), Some(351));
    }

    #[test]
    fn each_form_of_an_address_has_its_bytes_and_its_reach() {
        let banked = Reference::field(Holds::Address, Encoding::GameBoyBankFirst, 0);
        assert_eq!(banked.bytes(&SITE), Some(vec![3, 0x23, 0x41]));
        let half =
            |holds, encoding, base| Reference { unit: 0x4000, ..Reference::field(holds, encoding, base) };
        assert_eq!(half(Holds::AddressInBank, Encoding::U16Le, 0x4000).bytes(&SITE), Some(vec![0x23, 0x41]));
        assert_eq!(half(Holds::Bank, Encoding::U8, 0).bytes(&SITE), Some(vec![3]));

        let distance = Reference::field(Holds::Distance, Encoding::I16Be, 0).at(0xC200);
        assert_eq!(distance.bytes(&SITE), Some(vec![0xFF, 0x23]));
        assert_eq!(distance.reach(), 0x4200..0x1_4200);
        assert_eq!(distance.bytes(&Site::point(0x1_4200)), None);
    }
}
