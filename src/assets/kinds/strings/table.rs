//! A table of offsets that leads to strings, and how it follows new ones.

use crate::assets::cut::{self, LONGEST_HEADER, Wish};
use crate::assets::kinds::Members;
use crate::assets::letters::Letters;
use crate::assets::splice::{Shifts, Splice};
use crate::assets::{Material, TableRule, Unfit, unfit};
use crate::media::merge;
use crate::names::count;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

/// So many bytes behind the last string only close the file.
const LONGEST_END_MARK: usize = 8;

pub(super) struct Table<'a> {
    rule: &'a TableRule,
    /// The string of each row, without its end.
    pub strings: Vec<Range<usize>>,
    /// The code that ends each. One that reaches to the last byte has none.
    ends: Vec<Vec<u8>>,
}

/// Bytes that are laid out together, and where in them the string of each of their rows starts.
#[derive(Default)]
struct Cell {
    bytes: Vec<u8>,
    rows: Vec<(usize, usize)>,
}

impl<'a> Table<'a> {
    pub fn read(rule: &'a TableRule, bytes: &[u8], letters: &Letters) -> Result<Self, Unfit> {
        let string = |start: usize| {
            let end = letters.end_of(bytes, start).unwrap_or(bytes.len()..bytes.len());
            (start..end.start, bytes[end].to_vec())
        };
        let (strings, ends) = cut::offsets(rule, bytes)?.into_iter().map(string).unzip();
        Ok(Self { rule, strings, ends })
    }

    /// A row's end, for a string that does not stay in its place.
    fn end<'b>(&'b self, row: usize, letters: &'b Letters) -> &'b [u8] {
        if self.ends[row].is_empty() { letters.end() } else { &self.ends[row] }
    }

    /// Whether other data lies around its strings, which must stay where it is.
    pub fn is_enclosed(&self, asset: &Material) -> bool {
        let stretches = merge(self.strings.clone());
        let (Some(first), Some(last)) = (stretches.first(), stretches.last()) else { return false };
        if self.rule.at > LONGEST_HEADER || asset.is_rigid() {
            return true;
        }
        let tail = &asset.shipped[last.end..];
        if tail.len() > LONGEST_END_MARK
            && tail.iter().any(|&byte| byte != tail[tail.len() - 1] && !asset.letters.end().contains(&byte))
        {
            return true;
        }
        // Between the strings of a file that has little else lie their control codes, or strings that are not used.
        let filled: usize = stretches.iter().map(Range::len).sum();
        let span = &asset.shipped[first.start..last.end];
        span.iter().filter(|byte| !asset.letters.end().contains(byte)).count() > 2 * filled
    }

    pub fn changes(&self, asset: &Material, changed: &Members) -> Result<Vec<Splice>, Unfit> {
        if changed.keys().any(|&row| row >= self.strings.len()) {
            return Err(unfit("its table has no row for another string"));
        }
        let shipped = Self::read(self.rule, asset.shipped, asset.letters)?;
        let (mut changes, starts) = match shipped.is_enclosed(asset) {
            true if asset.shipped.len() == asset.bytes.len() => self.kept_within(asset, &shipped, changed)?,
            true => self.kept_within(asset, self, changed)?,
            false => self.shifted(asset, changed),
        };
        for (row, start) in starts.into_iter().enumerate() {
            changes.push(cut::offset_field(self.rule, row, start)?);
        }
        Ok(changes)
    }

    /// Replaces each string in its place, which moves those behind it. One whose bytes another row shares goes to
    /// the end. It also returns where each row's string then starts.
    fn shifted(&self, asset: &Material, changed: &Members) -> (Vec<Splice>, Vec<usize>) {
        let mut sharers: HashMap<usize, usize> = HashMap::new();
        self.strings.iter().for_each(|string| *sharers.entry(string.end).or_default() += 1);
        let (alone, shared): (Vec<_>, Vec<_>) =
            changed.iter().partition(|(row, _)| sharers[&self.strings[**row].end] == 1);
        // With its end, an empty string has a place too.
        let replaced = |(&row, new): (&usize, &Vec<u8>)| {
            let string = &self.strings[row];
            Splice::new(string.start..string.end + self.ends[row].len(), [&new[..], &self.ends[row]].concat())
        };
        let mut changes: Vec<_> = alone.into_iter().map(replaced).collect();
        changes.sort_by_key(|change| change.range.start);

        let shifts = Shifts::of(&changes);
        let mut starts: Vec<_> = self.strings.iter().map(|string| shifts.moved(string.start)).collect();
        let len = asset.bytes.len();
        let mut appended = Vec::new();
        for (&row, new) in shared {
            starts[row] = shifts.moved(len) + appended.len();
            appended.extend(new.iter().chain(self.end(row, asset.letters)));
        }
        changes.extend((!appended.is_empty()).then(|| Splice::new(len..len, appended)));
        (changes, starts)
    }

    /// The same, where strings that lie wall to wall share the bytes that they were shipped with.
    fn kept_within(
        &self,
        asset: &Material,
        shipped: &Self,
        changed: &Members,
    ) -> Result<(Vec<Splice>, Vec<usize>), Unfit> {
        let filler = asset.letters.end();
        let step = if shipped.strings.iter().all(|string| string.start % 2 == 0) { 2 } else { 1 };
        let extents = |table: &Self, bytes: &[u8]| {
            let extent = |(string, code): (&Range<usize>, &Vec<u8>)| {
                let end = string.end + code.len();
                let has_pad = !end.is_multiple_of(step) && bytes.get(end) == filler.first();
                string.start..end + usize::from(has_pad)
            };
            Vec::from_iter(table.strings.iter().zip(&table.ends).map(extent))
        };
        let stretches = merge([extents(shipped, asset.shipped), extents(self, asset.bytes)].concat());
        let mut rows_by_stretch: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (row, string) in self.strings.iter().enumerate() {
            let nth = stretches.partition_point(|stretch| stretch.start <= string.start).saturating_sub(1);
            rows_by_stretch.entry(nth).or_default().push(row);
        }
        rows_by_stretch.retain(|_, rows| rows.iter().any(|row| changed.contains_key(row)));

        let mut starts: Vec<_> = self.strings.iter().map(|string| string.start).collect();
        let mut changes = Vec::new();
        for (nth, rows) in rows_by_stretch {
            let stretch = stretches.get(nth).cloned().unwrap_or_default();
            let mut cells = self.cells(asset, &rows, changed);
            let wanted = |cell: &Cell| shipped.strings[cell.rows[0].0].start;
            cells.sort_by_key(wanted);
            let wishes: Vec<_> =
                cells.iter().map(|cell| Wish { start: wanted(cell), len: cell.bytes.len() }).collect();
            let placed = cut::keep_within(&stretch, step, &wishes).map_err(|excess| {
                unfit(format!(
                    "the strings from row {} on are too long, by {}: other data lies behind them, so they share {} bytes",
                    rows[0],
                    count(excess, "byte"),
                    stretch.len()
                ))
            })?;
            let mut bytes: Vec<_> = filler.iter().copied().cycle().take(stretch.len()).collect();
            for (cell, start) in cells.iter().zip(placed) {
                bytes[start - stretch.start..][..cell.bytes.len()].copy_from_slice(&cell.bytes);
                cell.rows.iter().for_each(|&(row, within)| starts[row] = start + within);
            }
            changes.push(Splice::over(stretch.start, bytes));
        }
        Ok((changes, starts))
    }

    /// Rows that share an end go on doing so while their strings allow it.
    fn cells(&self, asset: &Material, rows: &[usize], changed: &Members) -> Vec<Cell> {
        let string =
            |row: usize| changed.get(&row).map_or(&asset.bytes[self.strings[row].clone()], Vec::as_slice);
        let mut rows = rows.to_vec();
        rows.sort_by_key(|&row| (self.strings[row].end, std::cmp::Reverse(string(row).len())));
        let mut cells: Vec<Cell> = Vec::new();
        for sharers in rows.chunk_by(|a, b| self.strings[*a].end == self.strings[*b].end) {
            let first = cells.len();
            for &row in sharers {
                let bytes = [string(row), self.end(row, asset.letters)].concat();
                match cells[first..].iter_mut().find(|cell| cell.bytes.ends_with(&bytes)) {
                    Some(cell) => cell.rows.push((row, cell.bytes.len() - bytes.len())),
                    None => cells.push(Cell { bytes, rows: vec![(row, 0)] }),
                }
            }
        }
        cells
    }
}
