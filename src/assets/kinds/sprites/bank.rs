//! A bank with the rows of its `.TAB`. Each has an offset, a width and a height.

use super::{Sprites, pixels};
use crate::assets::image::MOST_PIXELS;
use crate::assets::kinds::Members;
use crate::assets::splice::{Shifts, Splice};
use crate::assets::{Unfit, unfit};
use crate::media::{big_endian, little_endian};
use std::ops::Range;

#[derive(Clone)]
struct Row {
    offset: usize,
    width: u8,
    height: u8,
}

impl Row {
    fn is_empty(&self) -> bool {
        self.width == 0 || self.height == 0
    }
}

pub(super) struct Bank<'a> {
    form: &'a Sprites,
    bytes: &'a [u8],
    index: &'a [u8],
    rows: Vec<Row>,
}

impl<'a> Bank<'a> {
    pub fn open(form: &'a Sprites, bytes: &'a [u8], index: &'a [u8]) -> Result<Self, Unfit> {
        let offset = if form.has_runs() { little_endian } else { big_endian };
        let row = |row: &[u8]| Row { offset: offset(row, 0, 4), width: row[4], height: row[5] };
        let rows: Vec<_> = index.chunks_exact(form.row_len()).map(row).collect();
        let pixels: u64 = rows.iter().map(|row| u64::from(row.width) * u64::from(row.height)).sum();
        if !(1..=MOST_PIXELS as u64).contains(&pixels) {
            return Err(unfit("its index has no sprites, or too many"));
        }
        Ok(Self { form, bytes, index, rows })
    }

    /// Where a row's sprite lies, unless the row is empty.
    fn place(&self, row: &Row) -> Result<Option<Range<usize>>, Unfit> {
        if row.is_empty() {
            return Ok(None);
        }
        let rest = self.bytes.get(row.offset..).unwrap_or_default();
        let len = pixels::stored_len(self.form, [row.width, row.height].map(usize::from), rest)?;
        Ok(Some(row.offset..row.offset + len))
    }

    pub fn places(&self) -> Result<Vec<Range<usize>>, Unfit> {
        self.rows.iter().filter_map(|row| self.place(row).transpose()).collect()
    }

    /// Each row's sprite, with its width and its height in front. An empty row has no bytes.
    pub fn sprites(&self) -> Result<Vec<Vec<u8>>, Unfit> {
        let sprite = |row: &Row| {
            let with_size = |place| [&[row.width, row.height][..], &self.bytes[place]].concat();
            Ok(self.place(row)?.map(with_size).unwrap_or_default())
        };
        self.rows.iter().map(sprite).collect()
    }

    /// The changes of the bank, and its new index. A sprite that changes its length moves those behind it. A new one
    /// goes to the end, and so does one whose bytes another row shares.
    pub fn with(&self, changed: &Members) -> Result<(Vec<Splice>, Vec<u8>), Unfit> {
        let mut rows = self.rows.clone();
        let mut starts: Vec<_> = rows.iter().filter(|row| !row.is_empty()).map(|row| row.offset).collect();
        starts.sort_unstable();
        let sharers = |place: &Range<usize>| {
            starts.partition_point(|&start| start < place.end)
                - starts.partition_point(|&start| start < place.start)
        };
        let len = self.bytes.len();
        let mut changes = Vec::new();
        let mut appended = Vec::new();
        let mut appended_at = Vec::new();
        for (&nth, sprite) in changed {
            let [width, height, ref pixels @ ..] = sprite[..] else { continue };
            if nth > rows.len() {
                return Err(unfit(format!(
                    "a new sprite must take the next free number, which is {:04}",
                    rows.len()
                )));
            }
            if nth == rows.len() {
                rows.push(Row { offset: len, width: 0, height: 0 });
            }
            match self.place(&rows[nth])?.filter(|place| sharers(place) == 1) {
                Some(place) => changes.push(Splice::new(place, pixels)),
                None => {
                    appended_at.push((nth, appended.len()));
                    appended.extend(pixels);
                }
            }
            rows[nth] = Row { width, height, ..rows[nth] };
        }
        changes.sort_by_key(|change| change.range.start);
        let end = Shifts::of(&changes).moved(len);
        changes.extend((!appended.is_empty()).then(|| Splice::new(len..len, appended)));

        let shifts = Shifts::of(&changes);
        rows.iter_mut().for_each(|row| row.offset = shifts.moved(row.offset));
        appended_at.into_iter().for_each(|(nth, at)| rows[nth].offset = end + at);
        changes.splice(..0, self.new_count(&rows));
        Ok((changes, self.index_with(&rows)))
    }

    /// A bank on the PC starts with the count of its sprites.
    fn new_count(&self, rows: &[Row]) -> Option<Splice> {
        let count = little_endian(self.bytes, 0, 2);
        let added = rows.len() - self.rows.len();
        let is_free = self.rows.iter().all(|row| row.is_empty() || row.offset >= 2);
        let has_count = self.form.has_runs() && is_free && count.abs_diff(self.rows.len()) <= 1;
        (has_count && added > 0).then(|| Splice::over(0, ((count + added) as u16).to_le_bytes()))
    }

    fn index_with(&self, rows: &[Row]) -> Vec<u8> {
        let len = self.form.row_len();
        let (listed, tail) = self.index.split_at(self.rows.len() * len);
        let mut index = listed.to_vec();
        index.resize(rows.len() * len, 0);
        for (stored, row) in index.chunks_exact_mut(len).zip(rows) {
            let offset = row.offset as u32;
            stored[..4].copy_from_slice(&if self.form.has_runs() {
                offset.to_le_bytes()
            } else {
                offset.to_be_bytes()
            });
            stored[4..6].copy_from_slice(&[row.width, row.height]);
        }
        [&index, tail].concat()
    }
}
