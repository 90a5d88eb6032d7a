//! What leads a game to a stream: the fields that must follow when it moves or changes its length.

pub(super) mod chains;
mod columns;
mod encoding;
mod pointers;
pub(super) mod search;
mod sky;
mod tables;

pub(super) use encoding::Encoding;
pub(super) use pointers::named_pointer;

use super::manifest::{Name, is_default, number};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Where a stream lies in its leaf, and its lengths.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Site {
    pub position: usize,
    pub stream_len: usize,
    pub payload_len: usize,
}

impl Site {
    pub fn of(position: usize, header: &crate::Header) -> Self {
        Self { position, stream_len: header.stream_len(), payload_len: header.payload_len }
    }

    pub fn end(&self) -> usize {
        self.position + self.stream_len
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Holds {
    Address,
    /// The address of the byte behind the stream.
    End,
    /// The same, as a table's last row. The game takes each length from the next row, so the order must stay.
    EndMarker,
    StreamLength,
    PayloadLength,
    /// No field: the stream starts where the one before it ends.
    Chain,
    SkyEntry,
    SkyHeader,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reference {
    pub holds: Holds,
    /// The game's file that has the field, if that is not the stream's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<Box<Name>>,
    #[serde(default, skip_serializing_if = "is_default", deserialize_with = "number")]
    pub at: usize,
    #[serde(rename = "as", default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Encoding>,
    /// What the field adds to the stream's place or length.
    #[serde(default, skip_serializing_if = "is_default", deserialize_with = "number")]
    pub base: i64,
    /// A length, an end or a place in a chain is rounded up to a multiple of this.
    #[serde(default, skip_serializing_if = "is_default")]
    pub align: u16,
    /// It may be chance. It is never rewritten, and its stream never moves.
    #[serde(default, skip_serializing_if = "is_default")]
    pub suggested: bool,
}

impl Reference {
    pub fn new(holds: Holds, at: usize) -> Self {
        Self { holds, file: None, at, encoding: None, base: 0, align: 0, suggested: false }
    }

    fn field(holds: Holds, at: usize, encoding: Encoding, base: i64) -> Self {
        Self { encoding: Some(encoding), base, ..Self::new(holds, at) }
    }

    /// The bytes of its field.
    pub fn width(&self) -> usize {
        match self.holds {
            Holds::Chain => 0,
            Holds::SkyEntry => sky::ENTRY_LEN,
            Holds::SkyHeader => sky::HEADER_LEN,
            _ => self.encoding.map_or(0, Encoding::width),
        }
    }

    pub fn has_address(&self) -> bool {
        matches!(self.holds, Holds::Address | Holds::SkyEntry)
    }

    pub fn has_stream_length(&self) -> bool {
        matches!(self.holds, Holds::StreamLength | Holds::End | Holds::EndMarker | Holds::SkyEntry)
    }

    pub fn round(&self, quantity: usize) -> usize {
        quantity.next_multiple_of(usize::from(self.align).max(1))
    }

    /// The number that its field has for a stream at `site`.
    fn value(&self, site: &Site) -> Option<i64> {
        let quantity = match self.holds {
            Holds::Address => site.position,
            Holds::End | Holds::EndMarker => self.round(site.end()),
            Holds::StreamLength => self.round(site.stream_len),
            Holds::PayloadLength => site.payload_len,
            Holds::Chain | Holds::SkyEntry | Holds::SkyHeader => return None,
        };
        self.base.checked_add(quantity as i64)
    }

    /// Whether the field is the same for both.
    pub fn is_same_for(&self, old: &Site, new: &Site) -> bool {
        match self.holds {
            Holds::SkyEntry => (old.position, old.stream_len) == (new.position, new.stream_len),
            Holds::SkyHeader => (old.payload_len, old.stream_len) == (new.payload_len, new.stream_len),
            _ => self.value(old) == self.value(new),
        }
    }

    /// Whether `field`, which has its width, is right for a stream at `site`.
    pub fn describes(&self, field: &[u8], site: &Site) -> bool {
        match self.holds {
            Holds::SkyEntry => sky::entry_describes(field, site),
            Holds::SkyHeader => sky::header_describes(field, site),
            _ => self
                .encoding
                .and_then(|encoding| encoding.read(field))
                .is_some_and(|value| Some(value) == self.value(site)),
        }
    }

    /// Changes `field` from describing `old` to describing `new`, unless it cannot hold that.
    pub fn rewrite(&self, field: &mut [u8], old: &Site, new: &Site) -> Option<()> {
        match self.holds {
            Holds::SkyEntry => sky::write_entry(field, new),
            Holds::SkyHeader => sky::write_header(field, old, new),
            _ => self.encoding?.write(field, self.value(new)?),
        }
    }

    /// The positions that an address can express.
    pub fn reach(&self) -> Range<usize> {
        let position =
            |value: i64| usize::try_from(value.saturating_sub(self.base).max(0)).unwrap_or(usize::MAX);
        match (self.holds, self.encoding) {
            (Holds::Address, Some(encoding)) => {
                position(encoding.values().start)..position(encoding.values().end)
            }
            (Holds::SkyEntry, _) => 0..sky::REACH,
            _ => 0..usize::MAX,
        }
    }

    /// What a stream's start, with its header, must be a multiple of if it lies at `start`.
    pub fn alignment_at(&self, start: usize) -> usize {
        if self.holds == Holds::SkyEntry { sky::alignment_at(start) } else { 1 }
    }
}
