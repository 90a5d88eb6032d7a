//! A bank with the rows of its `.TAB`. Each has an offset, a width and a height.
//!
//! In a bank of `frames`, the game takes a sprite's length from the next row. So those keep their order, and the last
//! row only marks the end.

use super::{Sprites, frames, pixels};
use crate::assets::image::MOST_PIXELS;
use crate::assets::kinds::Members;
use crate::assets::splice::Splice;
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
    /// Without the one that marks the end.
    rows: Vec<Row>,
    has_end_row: bool,
}

impl<'a> Bank<'a> {
    pub fn open(form: &'a Sprites, bytes: &'a [u8], index: &'a [u8]) -> Result<Self, Unfit> {
        let offset = if form.has_runs() { little_endian } else { big_endian };
        let row = |row: &[u8]| Row { offset: offset(row, 0, 4), width: row[4], height: row[5] };
        let mut rows: Vec<_> = index.chunks_exact(form.row_len()).map(row).collect();
        let has_end_row = form.has_frames() && rows.pop_if(|last| last.is_empty()).is_some();
        let pixels: u64 = rows.iter().map(|row| u64::from(row.width) * u64::from(row.height)).sum();
        if !(1..=MOST_PIXELS as u64).contains(&pixels) {
            return Err(unfit("its index has no sprites, or too many"));
        }
        Ok(Self { form, bytes, index, rows, has_end_row })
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

    /// The changes of the bank, and its new index. A sprite that changes its length moves those behind it.
    pub fn with(&self, changed: &Members) -> Result<(Vec<Splice>, Vec<u8>), Unfit> {
        let mut rows = self.rows.clone();
        let mut starts: Vec<_> = rows.iter().filter(|row| !row.is_empty()).map(|row| row.offset).collect();
        starts.sort_unstable();
        let mut placed = Vec::new();
        for (&nth, sprite) in changed {
            let [width, height, ref pixels @ ..] = sprite[..] else { continue };
            if nth > rows.len() {
                return Err(unfit(format!(
                    "a new sprite must take the next free number, which is {:04}",
                    rows.len()
                )));
            }
            if nth == rows.len() {
                rows.push(Row { offset: self.bytes.len(), width: 0, height: 0 });
            }
            let place = self.place_for(&rows[nth], &starts)?;
            rows[nth] = Row { offset: place.start, width, height };
            placed.push((nth, Splice::new(place, pixels)));
        }
        placed.sort_by_key(|(nth, change)| (change.range.start, *nth));

        // Where several rows have one offset, the bytes that a row gains move only the later ones.
        let mut growth = vec![0];
        for (_, change) in &placed {
            growth.push(growth[growth.len() - 1] + change.bytes.len() as isize - change.range.len() as isize);
        }
        for (nth, row) in rows.iter_mut().enumerate() {
            let in_front =
                placed.partition_point(|(other, change)| (change.range.start, *other) < (row.offset, nth));
            row.offset = row.offset.saturating_add_signed(growth[in_front]);
        }
        let index = self.index_with(&rows, changed, growth[placed.len()])?;

        let mut changes = Vec::from_iter(self.new_count(&rows));
        for (_, change) in placed {
            match changes.last_mut() {
                Some(last) if last.range.is_empty() && last.range.start == change.range.start => {
                    last.range.end = change.range.end;
                    last.bytes.extend(change.bytes);
                }
                _ => changes.push(change),
            }
        }
        Ok((changes, index))
    }

    /// The bytes that a row's new sprite replaces. One that has none of its own goes to the end, unless it must keep
    /// its order. `starts` are those of all the sprites.
    fn place_for(&self, row: &Row, starts: &[usize]) -> Result<Range<usize>, Unfit> {
        let len = self.bytes.len();
        let below = |at: usize| starts.partition_point(|&start| start < at);
        Ok(match self.place(row)? {
            Some(place) if below(place.end) - below(place.start) == 1 => place,
            None if self.form.has_frames() => row.offset.min(len)..row.offset.min(len),
            _ => len..len,
        })
    }

    /// A bank on the PC starts with the count of its sprites.
    fn new_count(&self, rows: &[Row]) -> Option<Splice> {
        let count = little_endian(self.bytes, 0, 2);
        let added = rows.len() - self.rows.len();
        let is_free = self.rows.iter().all(|row| row.is_empty() || row.offset >= 2);
        let has_count = self.form.has_runs() && is_free && count.abs_diff(self.rows.len()) <= 1;
        (has_count && added > 0).then(|| Splice::over(0, ((count + added) as u16).to_le_bytes()))
    }

    /// The bank grows by `growth` bytes.
    fn index_with(&self, rows: &[Row], changed: &Members, growth: isize) -> Result<Vec<u8>, Unfit> {
        let len = self.form.row_len();
        let write = |stored: &mut [u8], offset: usize| {
            let offset = offset as u32;
            stored[..4].copy_from_slice(&if self.form.has_runs() {
                offset.to_le_bytes()
            } else {
                offset.to_be_bytes()
            });
        };
        let (listed, tail) = self.index.split_at(self.rows.len() * len);
        let mut index = listed.to_vec();
        index.resize(rows.len() * len, 0);
        for (stored, row) in index.chunks_exact_mut(len).zip(rows) {
            write(stored, row.offset);
            stored[4..6].copy_from_slice(&[row.width, row.height]);
        }
        if self.form.has_frames() {
            for &nth in changed.keys().filter(|&&nth| nth < rows.len()) {
                frames::fit(&mut index, nth, self.rows.get(nth).is_none_or(Row::is_empty))?;
            }
        }
        let mut tail = tail.to_vec();
        if self.has_end_row {
            write(&mut tail, self.bytes.len().saturating_add_signed(growth));
        }
        Ok([index, tail].concat())
    }
}

#[test]
fn a_sprite_behind_the_end_is_refused_even_with_no_planes() {
    let form = Sprites { layout: Some(crate::assets::Layout::Planes), depth: Some(0), ..Sprites::default() };
    assert!(Bank::open(&form, &[0; 8], &[0, 0, 1, 0, 16, 1]).unwrap().sprites().is_err());
}
