//! Turns the entries of a `.po` file into the changes of a game's strings.

use super::{Slot, Strings, codes, until_end};
use crate::assets::po::{Entry, Po};
use crate::assets::splice::Splice;
use crate::assets::{Material, Taken, Unfit, unfit};
use crate::names::count;
use std::collections::HashMap;

fn name_of(entry: &Entry) -> String {
    format!("the string at {}, {:?},", entry.context, entry.original)
}

fn is_translated(entry: &Entry) -> bool {
    !entry.is_fuzzy && !entry.translation.is_empty()
}

impl Strings {
    pub(super) fn take_po(&self, asset: &Material, po: &Po) -> Result<Taken, Unfit> {
        let slots = self.slots(asset)?;
        let by_place: HashMap<_, _> = slots.iter().map(|slot| (&slot.place, slot)).collect();
        let mut taken = Taken::default();
        let mut faults = Vec::new();
        let mut changed = HashMap::new();
        for entry in po.entries.iter().filter(|entry| !entry.is_obsolete) {
            let unlisted = self.unlisted(asset, entry, &slots);
            let slot = by_place.get(&entry.context).copied().or(unlisted.as_ref());
            match slot.filter(|slot| asset.letters.escaped(slot.shipped) == entry.original) {
                Some(slot) => match self.add(asset, slot, entry, &mut taken) {
                    Ok(true) => _ = changed.entry(&entry.original).or_insert(entry),
                    Ok(false) => {}
                    Err(fault) => faults.push(fault),
                },
                None if is_translated(entry) => faults.push(unfit(format!(
                    "{} is not one of this asset's, or has code or a table in it",
                    name_of(entry)
                ))),
                None => {}
            }
        }
        for other in self.later(asset.path).iter().filter_map(|path| asset.others.get(path)) {
            let (form, mut of_other) = (other.form.settings::<Self>(), Taken::default());
            let other = Material { new_letters: asset.new_letters, ..other };
            for slot in form.slots(&other)? {
                let Some(entry) = changed.get(&other.letters.escaped(slot.shipped)) else { continue };
                faults.extend(form.add(&other, &slot, entry, &mut of_other).err());
            }
            taken.brought.push((other.path.into(), of_other.changes));
        }
        Unfit::unless_any(faults).map(|()| taken)
    }

    /// The slot of a string that the user names by its place, though it was not offered.
    fn unlisted<'a>(&self, asset: &Material<'a>, entry: &Entry, slots: &[Slot]) -> Option<Slot<'a>> {
        let (number, now) = match entry.context.strip_prefix("row ") {
            _ if !is_translated(entry) => return None,
            Some(row) => {
                let row: usize = row.parse().ok()?;
                (row, self.read_table(asset, asset.bytes).ok()??.strings.get(row)?.clone())
            }
            None if self.table.is_some() || asset.bytes.len() != asset.shipped.len() => return None,
            None => {
                let start = usize::from_str_radix(entry.context.strip_prefix("0x")?, 16).ok()?;
                let end = asset.letters.end_of(asset.shipped.get(start..)?, 0)?.start + start;
                let next = slots.get(slots.partition_point(|slot| slot.now.end < start));
                if next.is_some_and(|slot| slot.now.start <= end) {
                    return None;
                }
                (0, start..end)
            }
        };
        let bytes = if self.table.is_some() { asset.bytes } else { asset.shipped };
        Some(Slot { number, place: entry.context.clone(), shipped: &bytes[now.clone()], now })
    }

    /// Adds the change that an entry makes to its slot, and says whether there is one.
    fn add(&self, asset: &Material, slot: &Slot, entry: &Entry, taken: &mut Taken) -> Result<bool, Unfit> {
        let old = &asset.bytes[slot.now.clone()];
        let string = if is_translated(entry) { encode(asset, slot, entry)? } else { slot.shipped.into() };
        if string == until_end(asset, old) {
            return Ok(false);
        }
        let new = if self.may_grow() { string } else { self.padded(asset, slot, entry, string)? };
        if new == old {
            return Ok(false);
        }
        if self.table.is_some() {
            taken.members.insert(slot.number, new);
            return Ok(true);
        }
        let mut change = Splice::new(slot.now.clone(), new);
        if let Some(encoding) = self.length {
            change.range.start = change.range.start.saturating_sub(encoding.width());
            let len = encoding.read(&asset.bytes[change.range.start..]).unwrap_or(0) - old.len() as i64;
            let field = encoding.write(len + change.bytes.len() as i64);
            change.bytes.splice(
                ..0,
                field.ok_or_else(|| unfit(format!("{} is too long for its length", name_of(entry))))?,
            );
        }
        taken.changes.push(change);
        Ok(true)
    }

    /// Fills a slot with whole codes. A game may count the ends in a list, so that gets spaces.
    fn padded(
        &self,
        asset: &Material,
        slot: &Slot,
        entry: &Entry,
        string: Vec<u8>,
    ) -> Result<Vec<u8>, Unfit> {
        let (letters, room) = (asset.new_letters, slot.now.len());
        let Some(rest) = room.checked_sub(string.len()) else {
            let excess = count(string.len() - room, "byte");
            return Err(unfit(format!(
                "{} is too long, by {excess}: there is room for {room}",
                name_of(entry)
            )));
        };
        let behind = &asset.bytes[slot.now.end..];
        let (end_len, is_end) = letters.code(behind);
        let end = &behind[..end_len];
        let ends = (rest == 0 || rest >= end.len()).then(|| end.iter().copied().cycle().take(rest).collect());
        let has_no_space = letters.encode(" ", false).is_err();
        let filler = match letters.spaces(rest) {
            spaces if self.is_scattered() && is_end || has_no_space => ends.or(spaces),
            spaces => spaces,
        };
        let odd = || {
            unfit(format!(
                "{} leaves {}, and no whole code is as long: change its length",
                name_of(entry),
                count(rest, "byte")
            ))
        };
        Ok([string, filler.ok_or_else(odd)?].concat())
    }
}

fn encode(asset: &Material, slot: &Slot, entry: &Entry) -> Result<Vec<u8>, Unfit> {
    let (letters, name) = (asset.new_letters, name_of(entry));
    let bytes = letters.encode(&entry.translation, true).map_err(|lacking| letters.lacks(&name, &lacking))?;
    let closed = [&bytes, letters.end()].concat();
    match letters.end_of(&closed, 0) {
        Some(end) if end.start == bytes.len() => {}
        Some(end) if end.start < bytes.len() => {
            return Err(unfit(format!("{name} has the byte that ends a string inside it")));
        }
        _ => return Err(unfit(format!("{name} ends in the middle of a code"))),
    }
    match codes::fault([(asset.letters, slot.shipped), (letters, &bytes)]) {
        Some(fault) => Err(unfit(format!("{name} {fault}"))),
        None => Ok(bytes),
    }
}
