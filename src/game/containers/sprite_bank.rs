//! Bullfrog's sprite banks: a `.DAT` of pixels, and a `.TAB` whose rows have an offset, a width and a height.

use super::container::{Changes, Closed, Holder};
use crate::assets::Form;
use crate::assets::sprites::{self, Row};
use crate::game::model::Error;
use std::borrow::Cow;
use std::ops::Range;

pub(super) struct SpriteBank<'a> {
    form: &'a Form,
    bytes: &'a [u8],
    index: &'a [u8],
    rows: Vec<Row>,
}

impl<'a> SpriteBank<'a> {
    pub fn open(form: &'a Form, bytes: &'a [u8], index: &'a [u8]) -> Result<Self, Error> {
        Ok(Self { form, bytes, index, rows: sprites::rows(form, index)? })
    }

    /// Where a row's sprite lies, unless the row is empty.
    fn place(&self, row: &Row, bytes: &[u8]) -> Result<Option<Range<usize>>, Error> {
        if row.is_empty() {
            return Ok(None);
        }
        let len = sprites::stored_len(self.form, row, bytes.get(row.offset..).unwrap_or_default())?;
        Ok(Some(row.offset..row.offset + len))
    }

    /// Where a new sprite goes. A last row that only marks the end stays last.
    fn add_row(rows: &mut Vec<Row>, nth: usize, bank_len: usize) -> Result<(), Error> {
        match rows.get(nth) {
            None if nth == rows.len() => rows.push(Row { offset: bank_len, width: 0, height: 0 }),
            None => {
                let reason =
                    format!("a new sprite must take the next free number, which is {:04}", rows.len());
                return Err(Error::bad_asset(reason, None));
            }
            Some(_) => {}
        }
        Ok(())
    }
}

impl Holder for SpriteBank<'_> {
    fn count(&self) -> usize {
        self.rows.len()
    }

    fn child(&self, nth: usize) -> Result<Option<Cow<'_, [u8]>>, Error> {
        let Some(row) = self.rows.get(nth) else { return Ok(None) };
        let Some(place) = self.place(row, self.bytes)? else { return Ok(None) };
        Ok(Some([&[row.width, row.height], &self.bytes[place]].concat().into()))
    }

    fn bytes(&self) -> &[u8] {
        self.bytes
    }

    /// A sprite that changes its length moves those behind it. A new one goes to the end, and so does one whose
    /// bytes another row shares.
    fn close(self: Box<Self>, changes: Changes) -> Result<Closed, Error> {
        let mut bytes = self.bytes.to_vec();
        let mut rows = self.rows.clone();
        for (nth, sprite) in changes.children {
            let [width, height, ref pixels @ ..] = sprite[..] else { continue };
            Self::add_row(&mut rows, nth, bytes.len())?;
            let sharers = |place: &Range<usize>| {
                rows.iter().filter(|row| !row.is_empty() && place.contains(&row.offset)).count()
            };
            let place = match self.place(&rows[nth], &bytes)? {
                Some(place) if sharers(&place) == 1 => place,
                _ => bytes.len()..bytes.len(),
            };
            for row in rows.iter_mut().filter(|row| row.offset >= place.end) {
                row.offset = row.offset - place.len() + pixels.len();
            }
            rows[nth] = Row { offset: place.start, width, height };
            bytes.splice(place, pixels.iter().copied());
        }
        let index = sprites::index_with(self.form, self.index, &rows, &mut bytes);
        Ok(Closed { bytes, index: (index != self.index).then_some(index), moves: Vec::new() })
    }
}
