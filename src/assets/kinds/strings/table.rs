//! A table of offsets that leads to strings, and how it follows new ones.

use crate::assets::cut::{self, LONGEST_HEADER, Wish};
use crate::assets::kinds::Members;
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
}

/// Bytes that are laid out together, and where in them the string of each of their rows starts.
#[derive(Default)]
struct Cell {
    bytes: Vec<u8>,
    rows: Vec<(usize, usize)>,
}

impl<'a> Table<'a> {
    pub fn read(rule: &'a TableRule, bytes: &[u8], end: u8) -> Result<Self, Unfit> {
        let string =
            |start: usize| start..memchr::memchr(end, &bytes[start..]).map_or(bytes.len(), |len| start + len);
        Ok(Self { rule, strings: cut::offsets(rule, bytes)?.into_iter().map(string).collect() })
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
            && tail.iter().any(|&byte| byte != tail[tail.len() - 1] && byte != asset.letters.end)
        {
            return true;
        }
        // Between the strings of a file that has little else lie their control codes, or strings that are not used.
        let filled: usize = stretches.iter().map(Range::len).sum();
        let span = &asset.shipped[first.start..last.end];
        span.iter().filter(|&&byte| byte != asset.letters.end).count() > 2 * filled
    }

    pub fn changes(&self, asset: &Material, changed: &Members) -> Result<Vec<Splice>, Unfit> {
        if changed.keys().any(|&row| row >= self.strings.len()) {
            return Err(unfit("its table has no row for another string"));
        }
        let end = asset.letters.end;
        let shipped = Self::read(self.rule, asset.shipped, end)?;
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
            let end = string.end..asset.bytes.len().min(string.end + 1);
            Splice::new(string.start..end.end, [new, &asset.bytes[end]].concat())
        };
        let mut changes: Vec<_> = alone.into_iter().map(replaced).collect();
        changes.sort_by_key(|change| change.range.start);

        let shifts = Shifts::of(&changes);
        let mut starts: Vec<_> = self.strings.iter().map(|string| shifts.moved(string.start)).collect();
        let len = asset.bytes.len();
        let mut appended = Vec::new();
        for (&row, new) in shared {
            starts[row] = shifts.moved(len) + appended.len();
            appended.extend(new.iter().chain([&asset.letters.end]));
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
        let end = asset.letters.end;
        let step = if shipped.strings.iter().all(|string| string.start % 2 == 0) { 2 } else { 1 };
        let extent = |string: &Range<usize>, bytes: &[u8]| {
            let has_pad = !(string.end + 1).is_multiple_of(step) && bytes.get(string.end + 1) == Some(&end);
            string.start..bytes.len().min(string.end + 1 + usize::from(has_pad))
        };
        let was = shipped.strings.iter().map(|string| extent(string, asset.shipped));
        let stretches =
            merge(was.chain(self.strings.iter().map(|string| extent(string, asset.bytes))).collect());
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
            let mut bytes = vec![end; stretch.len()];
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
                let bytes = [string(row), &[asset.letters.end]].concat();
                match cells[first..].iter_mut().find(|cell| cell.bytes.ends_with(&bytes)) {
                    Some(cell) => cell.rows.push((row, cell.bytes.len() - bytes.len())),
                    None => cells.push(Cell { bytes, rows: vec![(row, 0)] }),
                }
            }
        }
        cells
    }
}
