//! Cuts some bytes into named parts, and turns new parts into changes of those bytes.

use super::splice::{Shifts, Splice};
use super::{Encoding, Form, PartRule, TableRule, Unfit, chunks, leading, sound_bank, unfit};
use crate::analyze::scan::sound_streams;
use crate::media::program::has_code;
use crate::media::rom::Rom;
use crate::names::count;
use std::collections::HashMap;
use std::ops::Range;

/// A table has at most this many rows, which bounds what a wrong rule can cost.
const MOST_ROWS: usize = 1 << 16;

/// A table that lies further in has other data in front of it.
pub(super) const LONGEST_HEADER: usize = 512;

/// A last part that is so many times as long as any other is all the rest of its file.
const OUTSIZE: usize = 4;

#[derive(Debug, Clone)]
pub enum Cut {
    Places(Vec<PartRule>),
    Table(TableRule),
    SoundBank,
    Chunks,
}

pub struct Part {
    pub name: String,
    pub place: Range<usize>,
    pub form: Form,
}

/// A field that holds how far apart two bytes lie, and so must follow the parts between them.
pub(super) struct Distance {
    pub at: usize,
    pub encoding: Encoding,
    pub base: i64,
    pub span: Range<usize>,
}

/// What a format says of its parts.
#[derive(Default)]
pub(super) struct Split {
    pub parts: Vec<Part>,
    pub fields: Vec<Distance>,
    /// A part of an odd length has one more byte behind it.
    pub pads_to_even: bool,
    /// Where bytes start that the format does not account for, so that they must not shift.
    pub other_data: Option<usize>,
}

pub struct PartList<'a> {
    bytes: &'a [u8],
    pads_to_even: bool,
    other_data: Option<usize>,
    /// Its fields are offsets, so its parts can lie anywhere.
    has_table: bool,
    pub parts: Vec<Part>,
    by_name: HashMap<String, usize>,
    fields: Vec<Distance>,
}

/// Whether code may have the address of any of these bytes, so that none may move: they are a ROM or a program, or
/// streams lie among them.
pub fn is_rigid(bytes: &[u8]) -> bool {
    Rom::recognise(bytes).is_some()
        || has_code(bytes)
        || sound_streams(bytes, &Default::default()).next().is_some()
}

pub(super) fn bad_cut(reason: impl std::fmt::Display) -> Unfit {
    unfit(format!("it cannot be cut into its parts: {reason}"))
}

impl Cut {
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<PartList<'a>, Unfit> {
        let Split { parts, fields, pads_to_even, other_data } = match self {
            Self::Places(rules) => Split { parts: at_places(rules, bytes.len())?, ..Split::default() },
            Self::Table(table) => by_table(table, bytes)?,
            Self::SoundBank => {
                sound_bank::read(bytes).ok_or_else(|| bad_cut("it is no bank of WAV files"))?
            }
            Self::Chunks => leading::read(bytes)
                .or_else(|| chunks::read(bytes))
                .ok_or_else(|| bad_cut("it is no file of several chunks"))?,
        };
        let by_name = parts.iter().enumerate().map(|(nth, part)| (part.name.clone(), nth)).collect();
        Ok(PartList {
            bytes,
            pads_to_even,
            other_data,
            has_table: matches!(self, Self::Table(_)),
            parts,
            by_name,
            fields,
        })
    }

    /// Its parts only lie over the bytes. They may overlap, and keep their lengths.
    pub fn is_overlay(&self) -> bool {
        matches!(self, Self::Places(_))
    }
}

/// A part with no length reaches to the next one.
fn at_places(rules: &[PartRule], len: usize) -> Result<Vec<Part>, Unfit> {
    let mut starts: Vec<_> = rules.iter().filter(|rule| !rule.is_added).map(|rule| rule.at).collect();
    starts.sort_unstable();
    let part = |rule: &PartRule| {
        let next = || starts.get(starts.partition_point(|&start| start <= rule.at)).copied().unwrap_or(len);
        let end = rule.bytes.map_or_else(next, |bytes| rule.at.saturating_add(bytes));
        if rule.at >= end || end > len {
            return Err(bad_cut(format!("{:?} is empty, or passes its end at {len}", rule.name)));
        }
        Ok(Part { name: rule.name.clone(), place: rule.at..end, form: rule.form.clone() })
    };
    rules.iter().map(part).collect()
}

fn row_at(table: &TableRule, row: usize) -> usize {
    let width = table.encoding.width();
    table.at.saturating_add(row.saturating_mul(table.row_bytes.unwrap_or(width).max(width)))
}

/// Where each row of a table leads.
pub(super) fn offsets(table: &TableRule, bytes: &[u8]) -> Result<Vec<usize>, Unfit> {
    let rows = table.rows.min(MOST_ROWS);
    let behind_table =
        row_at(table, rows.saturating_sub(1)).saturating_add(table.encoding.width())..=bytes.len();
    let offset = |row: usize| {
        let number = table.encoding.read(bytes.get(row_at(table, row)..)?)?;
        usize::try_from(number.checked_sub(table.base)?).ok().filter(|start| behind_table.contains(start))
    };
    let lost = |row| unfit(format!("row {row} of its table leads to nothing behind the table"));
    (0..rows).map(|row| offset(row).ok_or_else(|| lost(row))).collect()
}

/// The change that makes a row lead to `start`.
pub(super) fn offset_field(table: &TableRule, row: usize, start: usize) -> Result<Splice, Unfit> {
    Distance { at: row_at(table, row), encoding: table.encoding, base: table.base, span: 0..start }
        .holding(start)
}

impl Distance {
    fn holding(&self, distance: usize) -> Result<Splice, Unfit> {
        let number = (distance as i64).saturating_add(self.base);
        let too_long = || {
            let excess = number.abs_diff(self.encoding.values().end - 1) as usize;
            unfit(format!("it is too long for its table, by {}", count(excess, "byte")))
        };
        Ok(Splice::over(self.at, self.encoding.write(number).ok_or_else(too_long)?))
    }
}

/// Each row starts a part, which reaches to the next one. Rows that are equal share a part.
fn by_table(table: &TableRule, bytes: &[u8]) -> Result<Split, Unfit> {
    let offsets = offsets(table, bytes).map_err(bad_cut)?;
    let mut starts: Vec<_> = offsets.iter().enumerate().map(|(row, &start)| (start, row)).collect();
    starts.sort_unstable();
    starts.dedup_by_key(|(start, _)| *start);
    if starts.is_empty() {
        return Err(bad_cut("its table has no rows"));
    }
    let mut parts = Vec::new();
    for (nth, &(start, row)) in starts.iter().enumerate().filter(|(_, (start, _))| *start < bytes.len()) {
        let end = starts.get(nth + 1).map_or(bytes.len(), |next| next.0);
        parts.push(Part { name: format!("{row:04}"), place: start..end, form: Form::default() });
    }
    let field = |(row, start)| Distance {
        at: row_at(table, row),
        encoding: table.encoding,
        base: table.base,
        span: 0..start,
    };
    Ok(Split { parts, fields: offsets.into_iter().enumerate().map(field).collect(), ..Split::default() })
}

/// Where some bytes would like to start, and how many they are.
pub(super) struct Wish {
    pub start: usize,
    pub len: usize,
}

/// A start in `stretch` for each of `wishes`, which are in order. Each is a multiple of `step`, and as near to its
/// wish as can be. It fails with the number of bytes that are lacking.
pub(super) fn keep_within(stretch: &Range<usize>, step: usize, wishes: &[Wish]) -> Result<Vec<usize>, usize> {
    let needed = wishes.iter().fold(stretch.start, |end, wish| end.next_multiple_of(step) + wish.len);
    if needed > stretch.end {
        return Err(needed - stretch.end);
    }
    let mut starts = Vec::new();
    let mut end = stretch.start;
    for wish in wishes {
        let start = wish.start.max(end).next_multiple_of(step);
        starts.push(start);
        end = start + wish.len;
    }
    let mut limit = stretch.end;
    for (start, wish) in starts.iter_mut().zip(wishes).rev() {
        *start = (*start).min((limit - wish.len) / step * step);
        limit = *start;
    }
    Ok(starts)
}

impl<'a> PartList<'a> {
    pub fn place(&self, name: &str) -> Option<Range<usize>> {
        Some(self.parts[*self.by_name.get(name)?].place.clone())
    }

    pub fn get(&self, name: &str) -> Option<&'a [u8]> {
        Some(&self.bytes[self.place(name)?])
    }

    /// The changes that give some parts of a table new bytes, and keep all its fields right.
    pub fn changes(&self, mut changed: Vec<Splice>, is_rigid: bool) -> Result<Vec<Splice>, Unfit> {
        changed.sort_by_key(|change| change.range.start);
        let resized = changed.iter().find(|change| !change.is_in_place());
        let is_enclosed = is_rigid || self.ends_in_other_data();
        match resized {
            Some(_) if is_enclosed && self.has_table => return self.kept_within(changed),
            Some(first) if is_enclosed || self.other_data.is_some_and(|start| first.range.start < start) => {
                return Err(unfit(
                    "other data lies behind it, and nothing that is known leads there: keep its length",
                ));
            }
            _ => {}
        }
        let lengths: HashMap<_, _> =
            changed.iter().map(|change| (change.range.clone(), change.bytes.len())).collect();
        let mut changed: Vec<_> = changed.into_iter().map(|change| self.padded(change)).collect();
        let shifts = Shifts::of(&changed);
        for field in &self.fields {
            // The length of a part leaves out its padding.
            let of_part = lengths.get(&field.span).copied();
            changed.push(
                field.holding(
                    of_part.unwrap_or(shifts.moved(field.span.end) - shifts.moved(field.span.start)),
                )?,
            );
        }
        Ok(changed)
    }

    fn padded(&self, mut change: Splice) -> Splice {
        if self.pads_to_even && !change.is_in_place() && self.other_data != Some(change.range.start) {
            change.range.end = self.bytes.len().min(change.range.end + change.range.len() % 2);
            change.bytes.resize(change.bytes.len().next_multiple_of(2), 0);
        }
        change
    }

    fn ends_in_other_data(&self) -> bool {
        let Some((last, others)) = self.parts.split_last() else { return false };
        let longest = others.iter().map(|part| part.place.len()).max().unwrap_or(0);
        let is_deep_inside = self.fields.iter().all(|field| field.at > LONGEST_HEADER);
        is_deep_inside && last.place.end == self.bytes.len() && last.place.len() > OUTSIZE * longest
    }

    /// Nothing tells where the last part ends, so it stays where it is. The others share the bytes in front of it.
    fn kept_within(&self, changed: Vec<Splice>) -> Result<Vec<Splice>, Unfit> {
        let refusal = |why: String| unfit(format!("other data lies behind the parts of its table, so {why}"));
        let (last, others) = self.parts.split_last().expect("a part has changed");
        let (of_last, changed): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|change| change.range == last.place);
        if of_last.iter().any(|change| !change.is_in_place()) {
            return Err(refusal("the last one must keep its length".into()));
        }
        let changed: HashMap<_, _> =
            changed.into_iter().map(|change| (change.range.start, change.bytes)).collect();
        let new = |part: &Part| {
            changed.get(&part.place.start).map_or(&self.bytes[part.place.clone()], Vec::as_slice)
        };
        let stretch = others[0].place.start..last.place.start;
        let wishes: Vec<_> =
            others.iter().map(|part| Wish { start: part.place.start, len: new(part).len() }).collect();
        let step = if self.parts.iter().all(|part| part.place.start % 2 == 0) { 2 } else { 1 };
        let starts = keep_within(&stretch, step, &wishes).map_err(|excess| {
            refusal(format!(
                "they share {} bytes. They are too long, by {}",
                stretch.len(),
                count(excess, "byte")
            ))
        })?;

        let mut bytes = Vec::new();
        for (part, next) in others.iter().zip(starts.iter().skip(1).chain([&stretch.end])) {
            bytes.extend(new(part));
            // A game that takes a part's length from the next row would read the filler too.
            if stretch.start + bytes.len() < *next && !bytes.ends_with(&[0]) {
                return Err(refusal(format!("{} cannot be shorter unless it ends in a zero", part.name)));
            }
            bytes.resize(next - stretch.start, 0);
        }
        let moved: HashMap<_, _> = others.iter().map(|part| part.place.start).zip(starts).collect();
        let moved = |at: usize| moved.get(&at).copied().unwrap_or(at);
        let fields = self.fields.iter().map(|field| field.holding(moved(field.span.end) - field.span.start));
        [Splice::over(stretch.start, bytes)].into_iter().chain(of_last).map(Ok).chain(fields).collect()
    }
}
