//! What leads a game to a stream: the fields that must follow when it moves or changes its length.

use super::{Encoding, NodeId};
use crate::media::sky;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Where a stream lies in its leaf, and its lengths.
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
}

/// A byte of a node, counted in that node as it was given.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub node: NodeId,
    pub at: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Holds {
    Address,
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
    SkyHeader,
    /// A row of `sky.dnr`. Only manifests of version 2 have it.
    SkyEntry,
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

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Reference {
    pub holds: Holds,
    pub place: Place,
    pub encoding: Option<Encoding>,
    /// What the field adds to the stream's place or length.
    pub base: i64,
    /// A length, an end or a place in a chain is rounded up to a multiple of this.
    pub align: u16,
    /// The field counts in this many bytes.
    pub unit: u16,
    pub certainty: Certainty,
    /// It stands alone, so it may be chance. It is never rewritten, and no build may leave it stale.
    pub is_doubt: bool,
    /// Where its table starts.
    pub table: Option<usize>,
}

impl Reference {
    pub fn new(holds: Holds) -> Self {
        let (place, certainty) = (Place::default(), Certainty::Guessed);
        Self {
            holds,
            place,
            encoding: None,
            base: 0,
            align: 0,
            unit: 0,
            certainty,
            is_doubt: false,
            table: None,
        }
    }

    pub fn field(holds: Holds, encoding: Encoding, base: i64) -> Self {
        Self { encoding: Some(encoding), base, ..Self::new(holds) }
    }

    pub fn at(self, at: usize) -> Self {
        Self { place: Place { at, ..self.place }, ..self }
    }

    /// The bytes of its field.
    pub fn width(&self) -> usize {
        if self.holds == Holds::SkyHeader {
            sky::HEADER_LEN
        } else {
            self.encoding.map_or(0, Encoding::width)
        }
    }

    /// Each byte of its field.
    pub fn places(self) -> impl Iterator<Item = Place> {
        (0..self.width()).map(move |nth| Place { at: self.place.at.saturating_add(nth), ..self.place })
    }

    /// Whether it holds this, and is more than a doubt.
    pub fn is(&self, holds: Holds) -> bool {
        self.holds == holds && !self.is_doubt
    }

    pub fn is_end(&self) -> bool {
        self.is(Holds::End) || self.is(Holds::EndMarker)
    }

    /// What a change of place or length must be a multiple of, for the field to follow exactly.
    pub fn grain(&self) -> usize {
        self.align.max(self.unit).max(1).into()
    }

    pub fn round(&self, quantity: usize) -> usize {
        quantity.next_multiple_of(usize::from(self.align).max(1))
    }

    /// The number that its field has for a stream at `site`. A file's length or sector comes as a point.
    pub fn value(&self, site: &Site) -> Option<i64> {
        let quantity = match self.holds {
            Holds::Address | Holds::FileLength | Holds::Sector => site.position,
            Holds::End | Holds::EndMarker => self.round(site.end()),
            Holds::StreamLength => self.round(site.stream_len),
            Holds::PayloadLength => site.payload_len,
            Holds::Chain | Holds::SkyEntry | Holds::SkyHeader => return None,
        };
        self.base.checked_add(quantity.div_ceil(self.unit.max(1).into()) as i64)
    }

    /// Whether the front of `field` is right for a stream at `site`.
    pub fn describes(&self, field: &[u8], site: &Site) -> bool {
        self.encoding
            .and_then(|encoding| encoding.read(field))
            .is_some_and(|value| Some(value) == self.value(site))
    }

    /// Its field for a stream at `site`, if it can hold that.
    pub fn bytes(&self, site: &Site) -> Option<Vec<u8>> {
        let mut field = vec![0; self.width()];
        self.encoding?.write(&mut field, self.value(site)?).map(|()| field)
    }

    /// The positions that an address can express.
    pub fn reach(&self) -> Range<usize> {
        let position = |value: i64| {
            let units = usize::try_from(value.saturating_sub(self.base).max(0)).unwrap_or(usize::MAX);
            units.saturating_mul(self.unit.max(1).into())
        };
        self.encoding.map_or(0..usize::MAX, |it| position(it.values().start)..position(it.values().end))
    }
}
