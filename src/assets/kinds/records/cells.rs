//! One column of a table: how its cells are shown, and how new values go in.

use super::Field;
use crate::assets::{Bits, Encoding, Material, Unfit, unfit};
use crate::names::count;
use std::ops::Range;

pub(super) struct Column {
    pub name: String,
    /// Where it lies in a row.
    pub place: Range<usize>,
    holds: Holds,
}

enum Holds {
    Number { encoding: Encoding, bits: Option<Bits> },
    Text { fill: Fill },
}

/// What the game's own texts in a column have behind them.
#[derive(Clone, Copy, PartialEq)]
enum Fill {
    /// Each has an end inside its field, which the game may rely on.
    End,
    /// Some have none, or the byte behind the field is one.
    EndIfShorter,
    Spaces,
}

/// How the shipped texts of a column end. Each row starts at one of `starts`.
fn fill_of(asset: &Material, place: &Range<usize>, starts: &[usize]) -> Fill {
    let bytes = if asset.shipped.len() == asset.bytes.len() { asset.shipped } else { asset.bytes };
    let fields = || starts.iter().map(|start| &bytes[start + place.start..start + place.end]);
    let has_end = |field: &[u8]| asset.letters.end_of(field, 0).is_some();
    let space = asset.letters.spaces(1).unwrap_or(vec![b' ']);
    if !fields().any(has_end) && fields().any(|field| field.ends_with(&space)) {
        return Fill::Spaces;
    }
    if fields().all(has_end) { Fill::End } else { Fill::EndIfShorter }
}

impl Column {
    /// `is_ended` tells whether the bytes at a place in the row belong to no field, and always end a text.
    pub fn new(field: &Field, asset: &Material, starts: &[usize], is_ended: impl Fn(usize) -> bool) -> Self {
        let place = field.at..field.at + field.len();
        let holds = match field.text.map(|_| fill_of(asset, &place, starts)) {
            None => Holds::Number { encoding: field.encoding.unwrap_or(Encoding::U8), bits: field.bits },
            Some(Fill::End) if is_ended(place.end) => Holds::Text { fill: Fill::EndIfShorter },
            Some(fill) => Holds::Text { fill },
        };
        Self { name: field.name.clone(), place, holds }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.holds, Holds::Text { .. })
    }

    fn field<'a>(&self, bytes: &'a [u8], row: usize) -> &'a [u8] {
        &bytes[row + self.place.start..row + self.place.end]
    }

    /// The bits of each of its bytes that it has.
    pub fn mask(&self) -> Vec<u8> {
        let Holds::Number { encoding, bits: Some(bits) } = self.holds else {
            return vec![0xFF; self.place.len()];
        };
        in_order_of(encoding, bits.mask())
    }

    /// The bytes of a cell, without any bits of other cells.
    pub fn stored(&self, bytes: &[u8], row: usize) -> Vec<u8> {
        self.field(bytes, row).iter().zip(self.mask()).map(|(byte, mask)| byte & mask).collect()
    }

    pub fn store(&self, bytes: &mut [u8], row: usize, stored: &[u8]) {
        let field = bytes[row + self.place.start..].iter_mut();
        field.zip(self.mask()).zip(stored).for_each(|((byte, mask), new)| *byte = *byte & !mask | new);
    }

    /// The numbers that it can hold.
    fn values(encoding: Encoding, bits: Option<Bits>) -> Range<i64> {
        let Some(count) = bits.map(|bits| bits.values() as i64) else { return encoding.values() };
        if encoding.values().start < 0 { -count / 2..count / 2 } else { 0..count }
    }

    fn room(&self, asset: &Material, fill: Fill) -> usize {
        self.place.len().saturating_sub(if fill == Fill::End { asset.new_letters.end().len() } else { 0 })
    }

    pub fn limit(&self, asset: &Material) -> String {
        match self.holds {
            Holds::Text { fill } => format!("a text of up to {}", count(self.room(asset, fill), "byte")),
            Holds::Number { encoding, bits } => {
                let values = Self::values(encoding, bits);
                format!("a whole number from {} to {}", values.start, values.end - 1)
            }
        }
    }

    pub fn shown(&self, asset: &Material, row: usize) -> String {
        let field = self.field(asset.bytes, row);
        match self.holds {
            Holds::Text { fill } => {
                let len = asset.letters.end_of(field, 0).map_or(field.len(), |end| end.start);
                let text = asset.letters.escaped(&field[..len]);
                if fill == Fill::Spaces { text.trim_end_matches(' ').into() } else { text }
            }
            Holds::Number { encoding, bits: None } => {
                encoding.read(field).map(|it| it.to_string()).unwrap_or_default()
            }
            Holds::Number { encoding, bits: Some(bits) } => {
                let value = bits.get(encoding.read(field).unwrap_or(0) as u64) as i64;
                let values = Self::values(encoding, Some(bits));
                (if value < values.end { value } else { value - bits.values() as i64 }).to_string()
            }
        }
    }

    /// What a cell stores for a value that a user has typed. `place` names the cell.
    pub fn parse(&self, typed: &str, asset: &Material, place: &str) -> Result<Vec<u8>, Unfit> {
        let misfit = || unfit(format!("{place} has {typed:?}, and must have {}", self.limit(asset)));
        match self.holds {
            Holds::Number { encoding, bits } => {
                let number = match typed.trim().strip_prefix("0x") {
                    Some(digits) => i64::from_str_radix(digits, 16),
                    None => typed.trim().parse(),
                };
                let number = number.ok().filter(|number| Self::values(encoding, bits).contains(number));
                match (number, bits) {
                    (Some(number), Some(bits)) => Ok(in_order_of(encoding, bits.set(0, number as u64))),
                    _ => number.and_then(|number| encoding.write(number)).ok_or_else(misfit),
                }
            }
            Holds::Text { fill } => {
                let letters = asset.new_letters;
                let mut bytes =
                    letters.encode(typed, true).map_err(|lacking| letters.lacks(place, &lacking))?;
                if bytes.len() > self.room(asset, fill) || letters.end_of(&bytes, 0).is_some() {
                    return Err(misfit());
                }
                let left = self.place.len() - bytes.len();
                match letters.spaces(left).filter(|_| fill == Fill::Spaces) {
                    Some(spaces) => bytes.extend(spaces),
                    None => bytes.extend(letters.end().iter().cycle().take(left)),
                }
                Ok(bytes)
            }
        }
    }
}

/// The lowest bytes of `number`, as many as `encoding` has and in its order.
fn in_order_of(encoding: Encoding, number: u64) -> Vec<u8> {
    let mut bytes = number.to_le_bytes()[..encoding.width()].to_vec();
    if encoding.is_big_endian() {
        bytes.reverse();
    }
    bytes
}
