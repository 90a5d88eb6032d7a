//! The strings of a payload, for translating.
//!
//! | Layout | A translation |
//! |---|---|
//! | A table of offsets, and its strings | May have any length, and the table follows |
//! | A list | May have any length if the game counts its way through, and else keeps to its slot |
//! | Among code or data | Keeps to its slot |

use super::letters::Letters;
use super::{Form, Layout, Material, TableRule, Unfit, po, text, unfit};
use crate::media::{big_endian, little_endian};
use crate::names::count;
use serde::Serialize;
use std::collections::HashMap;
use std::ops::Range;

/// Fewer letters than this among code are chance.
const SHORTEST: usize = 3;

/// How the offsets of a table may be stored: the name, the bytes, and whether the high one is first.
pub(super) const OFFSETS: [(&str, usize, bool); 4] =
    [("u32be", 4, true), ("u32le", 4, false), ("u16be", 2, true), ("u16le", 2, false)];

/// A string and its translation.
#[derive(Serialize)]
pub struct Translated {
    /// Where it lies in the shipped payload.
    pub place: String,
    pub original: String,
    /// It is empty if the string is as it was shipped.
    pub translation: String,
    /// The bytes that it has now, and the most that it may have.
    pub bytes: usize,
    pub room: Option<usize>,
}

/// A table of offsets, as it lies in some bytes.
struct Table {
    width: usize,
    is_big_endian: bool,
    base: i64,
    /// Where each row lies, and where its string starts.
    rows: Vec<(usize, usize)>,
}

impl Table {
    fn read(rule: &TableRule, bytes: &[u8]) -> Result<Self, Unfit> {
        let Some(&(_, width, is_big_endian)) = OFFSETS.iter().find(|(name, ..)| *name == rule.encoding)
        else {
            return Err(unfit("a table of strings must be `as` u16be, u16le, u32be or u32le"));
        };
        let number = if is_big_endian { big_endian } else { little_endian };
        let stride = rule.row_bytes.unwrap_or(width).max(width);
        let end = rule.rows.saturating_mul(stride).saturating_add(rule.at);
        let mut rows = Vec::new();
        for at in (rule.at..end).step_by(stride) {
            let start = usize::try_from((number(bytes, at, width) as i64).saturating_sub(rule.base));
            match start {
                Ok(start) if (end..=bytes.len()).contains(&start) => rows.push((at, start)),
                _ => {
                    return Err(unfit(format!(
                        "row {} of its table leads to no string behind the table",
                        rows.len()
                    )));
                }
            }
        }
        Ok(Self { width, is_big_endian, base: rule.base, rows })
    }

    fn write(&self, bytes: &mut [u8], at: usize, start: usize) -> Result<(), Unfit> {
        let number = (start as i64).saturating_add(self.base);
        let excess = number - ((1 << (8 * self.width)) - 1);
        if excess > 0 {
            return Err(unfit(format!(
                "the strings are too long for their table, by {}",
                count(excess as usize, "byte")
            )));
        }
        let field = &mut bytes[at..][..self.width];
        field.copy_from_slice(&number.to_le_bytes()[..self.width]);
        if self.is_big_endian {
            field.reverse();
        }
        Ok(())
    }
}

fn may_grow(form: &Form) -> bool {
    form.table.is_some() || form.layout == Some(Layout::List) && form.counted == Some(true)
}

/// The string that starts at `start`, without its end.
fn string_at(bytes: &[u8], start: usize, end: u8) -> Range<usize> {
    start..memchr::memchr(end, &bytes[start..]).map_or(bytes.len(), |len| start + len)
}

/// Where each string lies. In a table there is one for each row.
fn places(form: &Form, letters: &Letters, bytes: &[u8]) -> Result<Vec<Range<usize>>, Unfit> {
    if let Some(rule) = &form.table {
        let rows = Table::read(rule, bytes)?.rows;
        return Ok(rows.into_iter().map(|(_, start)| string_at(bytes, start, letters.end)).collect());
    }
    let mut start = form.skip.unwrap_or(0).min(bytes.len());
    let mut all = Vec::new();
    for end in memchr::memchr_iter(letters.end, bytes).skip_while(move |&end| end < start) {
        match form.layout {
            Some(Layout::List) => all.push(start..end),
            _ => all.extend(words_at_end(letters, &bytes[start..end]).map(|len| end - len..end)),
        }
        start = end + 1;
    }
    Ok(all)
}

/// The length of the words that some code or data ends in, if it does.
fn words_at_end(letters: &Letters, bytes: &[u8]) -> Option<usize> {
    let letter = |byte: &u8| letters.first(&[*byte]).and_then(|(text, _)| text.chars().next());
    let is_shown = |letter: &char| !letter.is_control() || matches!(letter, '\n' | '\r');
    let mut shown: Vec<char> = bytes.iter().rev().map_while(|byte| letter(byte).filter(is_shown)).collect();
    // What stands in front of a string is often code that looks like rare letters.
    while shown.last().is_some_and(|first| !first.is_ascii() && !first.is_alphabetic()) {
        shown.pop();
    }
    let is_usual = |letter: &&char| letter.is_ascii_alphanumeric() || " .,:!?'-*%/()\n\r".contains(**letter);
    let has_word = shown.split(|letter| !letter.is_alphabetic()).any(|word| word.len() >= SHORTEST - 1);
    let is_words = letters.is_table() || 5 * shown.iter().filter(is_usual).count() >= 4 * shown.len();
    (shown.len() >= SHORTEST && has_word && is_words).then_some(shown.len())
}

/// A string as it was shipped, and where it lies now.
struct Slot<'a> {
    place: String,
    shipped: &'a [u8],
    now: Range<usize>,
}

fn slots<'a>(material: &Material<'a>) -> Result<Vec<Slot<'a>>, Unfit> {
    let Material { form, letters, bytes, mut shipped, .. } = *material;
    let mut before = places(form, letters, shipped)?;
    let keeps_places = !may_grow(form) && shipped.len() == bytes.len();
    let now = if keeps_places { before.clone() } else { places(form, letters, bytes)? };
    if now.len() != before.len() || !keeps_places && !may_grow(form) {
        // Its bytes were edited in another way, so they are all that there is to go by.
        shipped = bytes;
        before.clone_from(&now);
    }
    let slot = |(nth, (before, now)): (usize, (Range<usize>, _))| {
        let place = if form.table.is_some() { format!("row {nth}") } else { format!("{:#x}", before.start) };
        Slot { place, shipped: &shipped[before], now }
    };
    Ok(before.into_iter().zip(now).enumerate().map(slot).filter(|slot| !slot.shipped.is_empty()).collect())
}

/// The byte that fills a slot behind a shorter string. A game may count the ends in a list, so that gets spaces.
fn filler(form: &Form, letters: &Letters) -> u8 {
    match letters.encode(" ", false) {
        Ok(space) if form.layout == Some(Layout::List) => space[0],
        _ => letters.end,
    }
}

pub fn list(material: &Material) -> Result<Vec<Translated>, Unfit> {
    let letters = material.letters;
    let filler = filler(material.form, letters);
    let translated = |slot: Slot| {
        let mut now = &material.bytes[slot.now];
        let room = (!may_grow(material.form)).then_some(now.len());
        let is_translated = now != slot.shipped;
        while is_translated && room.is_some() && now.len() > 1 && now.ends_with(&[filler]) {
            now = &now[..now.len() - 1];
        }
        let translation = if is_translated { letters.escaped(now) } else { String::new() };
        Translated {
            place: slot.place,
            original: letters.escaped(slot.shipped),
            translation,
            bytes: now.len(),
            room,
        }
    };
    Ok(slots(material)?.into_iter().map(translated).collect())
}

pub(super) fn export(material: &Material) -> Result<String, Unfit> {
    let all = list(material)?;
    if all.is_empty() {
        return Err(unfit("no strings were found in it"));
    }
    Ok(po::write(all.into_iter().map(|own| po::Entry {
        comment:
            own.room.map_or("Any length fits.".into(), |room| {
                format!("There is room for {}.", count(room, "byte"))
            }),
        context: own.place,
        original: own.original,
        translation: own.translation,
        is_fuzzy: false,
    })))
}

pub(super) fn import(material: &Material, file: &[u8]) -> Result<Vec<u8>, Unfit> {
    let slots = slots(material)?;
    let by_place: HashMap<_, _> = slots.iter().enumerate().map(|(nth, slot)| (&slot.place, nth)).collect();
    let mut strings: Vec<Vec<u8>> =
        slots.iter().map(|slot| material.bytes[slot.now.clone()].into()).collect();
    let mut faults = Vec::new();
    for entry in po::read(text::utf8(file)?)? {
        let is_translated = !entry.is_fuzzy && !entry.translation.is_empty();
        let name = format!("the string at {}, {:?},", entry.context, entry.original);
        let is_it =
            |nth: &&usize| !is_translated || material.letters.escaped(slots[**nth].shipped) == entry.original;
        match by_place.get(&entry.context).filter(is_it) {
            Some(&nth) if is_translated => match encode(material, &slots[nth], &name, &entry.translation) {
                Ok(bytes) => strings[nth] = bytes,
                Err(fault) => faults.push(fault),
            },
            Some(&nth) => strings[nth] = slots[nth].shipped.into(),
            None if is_translated => faults.push(unfit(format!("{name} is not one of this asset's"))),
            None => {}
        }
    }
    Unfit::unless_any(faults)?;
    let changed = slots.iter().zip(strings).filter(|(slot, new)| material.bytes[slot.now.clone()] != *new);
    let changed = changed.collect();
    match &material.form.table {
        Some(rule) => with_table(material, &Table::read(rule, material.bytes)?, changed),
        None => Ok(spliced(
            material.bytes,
            changed.into_iter().map(|(slot, new)| (slot.now.clone(), new)).collect(),
        )),
    }
}

fn encode(material: &Material, slot: &Slot, name: &str, translation: &str) -> Result<Vec<u8>, Unfit> {
    let letters = material.new_letters;
    let mut bytes = letters.encode(translation, true).map_err(|lacking| letters.lacks(name, &lacking))?;
    if bytes.contains(&letters.end) {
        return Err(unfit(format!("{name} has the byte that ends a string inside it")));
    }
    if !may_grow(material.form) {
        let room = slot.now.len();
        if bytes.len() > room {
            let excess = count(bytes.len() - room, "byte");
            return Err(unfit(format!("{name} is too long, by {excess}: there is room for {room}")));
        }
        bytes.resize(room, filler(material.form, letters));
    }
    Ok(bytes)
}

/// `old` with some stretches replaced. They are in order, and do not overlap.
fn spliced(old: &[u8], changes: Vec<(Range<usize>, Vec<u8>)>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut done = 0;
    for (place, new) in changes {
        bytes.extend(&old[done..place.start]);
        bytes.extend(new);
        done = place.end;
    }
    bytes.extend(&old[done..]);
    bytes
}

/// A string whose bytes another row shares goes to the end. Any other is replaced in its place.
fn with_table(material: &Material, table: &Table, changed: Vec<(&Slot, Vec<u8>)>) -> Result<Vec<u8>, Unfit> {
    let old = material.bytes;
    let end = material.letters.end;
    let mut sharers: HashMap<usize, usize> = HashMap::new();
    table
        .rows
        .iter()
        .for_each(|&(_, start)| *sharers.entry(string_at(old, start, end).end).or_default() += 1);
    let (mut alone, shared): (Vec<_>, Vec<_>) =
        changed.into_iter().partition(|(slot, _)| sharers[&slot.now.end] == 1);
    alone.sort_by_key(|(slot, _)| slot.now.start);

    // Where each changed string ends, and how far all that lies behind it moves.
    let mut shifts = vec![(0, 0)];
    for (slot, new) in &alone {
        shifts
            .push((slot.now.end, shifts[shifts.len() - 1].1 + new.len() as isize - slot.now.len() as isize));
    }
    let shift = |start: usize| shifts[shifts.partition_point(|&(end, _)| end < start).max(1) - 1].1;
    let mut bytes = spliced(old, alone.into_iter().map(|(slot, new)| (slot.now.clone(), new)).collect());
    let mut appended = HashMap::new();
    for (slot, new) in shared {
        appended.insert(&slot.place, bytes.len());
        bytes.extend(new.into_iter().chain([end]));
    }
    for (nth, &(at, start)) in table.rows.iter().enumerate() {
        let moved =
            appended.get(&format!("row {nth}")).copied().unwrap_or(start.saturating_add_signed(shift(start)));
        table.write(&mut bytes, at, moved)?;
    }
    Ok(bytes)
}
