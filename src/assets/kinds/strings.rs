//! The strings of a payload, for translating.
//!
//! | Layout | A translation |
//! |---|---|
//! | A table of offsets, and its strings | May have any length, and the table follows. Among other data, the strings share the bytes that they had |
//! | A list | May have any length if the game counts its way through, and else keeps to its slot |
//! | A list with a length in front of each | May have any length |
//! | Among code or data | Keeps to its slot, or to its field |

mod among;
mod codes;
mod table;
mod translating;
mod words;

use super::{AssetKind, Clues, Convert, Members, one_file, only_file, text};
use crate::assets::po::{Entry, Po};
use crate::assets::splice::{self, Splice};
use crate::assets::{
    Encoding, Files, Layout, Leniency, Material, Need, TableRule, Taken, Tie, Unfit, detect, unfit,
};
use crate::names::count;
use serde::Serialize;
use std::collections::HashSet;
use std::ops::Range;
use table::Table;

settings!(Strings {
    layout: Layout,
    /// The bytes in front of the first string.
    skip: usize,
    code_page: String,
    /// The game finds a string of a list by counting those in front of it.
    counted: bool,
    table: TableRule,
    /// How each string of a list has its length in front of it, in bytes and with any end.
    length: Encoding,
    /// The programs that translate their equal strings together. The first that has a string offers it.
    together: Vec<String>,
});

/// A string and its translation.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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

impl AssetKind for Strings {
    const NAME: &str = "strings";
    const FILE: &str = ".po file";
    const HAS_LETTERS: bool = true;

    fn guess(&self, bytes: &[u8], _: &Clues) -> Option<Self> {
        if self.layout.is_some() || self.table.is_some() || self.length.is_some() {
            None
        } else {
            detect::strings(bytes)
        }
    }
}

impl Convert for Strings {
    fn extension(&self) -> Option<&str> {
        Some("po")
    }

    fn needs(&self, path: &str) -> Vec<Need> {
        let earlier = self.earlier(path).iter().map(|other| Need::new(other, Tie::Read));
        earlier.chain(self.later(path).iter().map(|other| Need::new(other, Tie::Follower))).collect()
    }

    fn export(&self, asset: &Material) -> Result<Files, Unfit> {
        let all = self.list(asset)?;
        if all.is_empty() {
            let why = if self.earlier(asset.path).is_empty() {
                ""
            } else {
                ", but for those that another program has too"
            };
            return Err(unfit(format!("no strings were found in it{why}")));
        }
        let is_enclosed =
            self.read_table(asset, asset.shipped)?.is_some_and(|table| table.is_enclosed(asset));
        let entry = |string: Translated| Entry {
            comment: match string.room {
                Some(room) => format!("There is room for {}.", count(room, "byte")),
                None if is_enclosed => "It can be longer if another string is shorter.".into(),
                None => "Any length fits.".into(),
            },
            has_placeholders: !codes::placeholders(&string.original).is_empty(),
            context: string.place,
            original: string.original,
            translation: string.translation,
            ..Entry::default()
        };
        Ok(one_file("po", Po::new(all.into_iter().map(entry).collect()).write()))
    }

    fn merged(&self, exported: &[u8], edited: &[u8]) -> Option<Vec<u8>> {
        let read = |file| Po::read(text::utf8(file).ok()?).ok();
        Some(read(exported)?.merged(read(edited)?).write().into())
    }

    fn take_back(&self, asset: &Material, files: &Files, _: Leniency) -> Result<Taken, Unfit> {
        self.take_po(asset, &Po::read(text::utf8(only_file(files))?)?)
    }

    fn changes(&self, asset: &Material, new: &[u8]) -> Vec<Splice> {
        let old = asset.bytes;
        let places = |bytes| self.places(asset, bytes).unwrap_or_default();
        let before = places(old);
        let after = if self.may_grow() || old.len() != new.len() { places(new) } else { before.clone() };
        if self.table.is_some() || before.len() != after.len() {
            return splice::between(old, new);
        }
        let with_length =
            |place: Range<usize>| place.start - self.length.map_or(0, Encoding::width)..place.end;
        splice::by_units(
            old,
            new,
            before.into_iter().zip(after).map(|(old, new)| [old, new].map(with_length)),
        )
    }

    fn members(&self, asset: &Material) -> Result<Vec<Vec<u8>>, Unfit> {
        let places = self.read_table(asset, asset.bytes)?.map(|table| table.strings).unwrap_or_default();
        Ok(places.into_iter().map(|place| asset.bytes[place].into()).collect())
    }

    fn with_members(&self, asset: &Material, changed: &Members) -> Result<Taken, Unfit> {
        let table = self.read_table(asset, asset.bytes)?.ok_or_else(|| unfit("it has no table"))?;
        table.changes(asset, changed).map(Taken::of)
    }

    fn lines(&self, asset: &Material) -> Option<Vec<String>> {
        Some(self.list(asset).ok()?.into_iter().map(|string| string.original).collect())
    }
}

/// A string as it was shipped, and where it lies now.
struct Slot<'a> {
    /// Its row, or its number among all the strings.
    number: usize,
    place: String,
    shipped: &'a [u8],
    now: Range<usize>,
}

/// How many entries of a `.po` file are drafts, which do not go into the game.
pub fn fuzzy_entries(file: &[u8]) -> usize {
    let entries = text::utf8(file).and_then(Po::read).map(|po| po.entries).unwrap_or_default();
    entries.iter().filter(|entry| entry.is_fuzzy && !entry.is_obsolete).count()
}

impl Strings {
    fn may_grow(&self) -> bool {
        match self.layout {
            _ if self.table.is_some() || self.length.is_some() => true,
            Some(Layout::List) => self.counted == Some(true),
            _ => false,
        }
    }

    pub fn is_scattered(&self) -> bool {
        self.layout != Some(Layout::List) && !self.may_grow()
    }

    /// The programs in front of this one that it shares translations with, and those behind it.
    fn earlier(&self, path: &str) -> &[String] {
        let all = self.together.as_deref().unwrap_or_default();
        &all[..all.iter().position(|other| other == path).unwrap_or(0)]
    }

    fn later(&self, path: &str) -> &[String] {
        let all = self.together.as_deref().unwrap_or_default();
        &all[all.iter().position(|other| other == path).map_or(all.len(), |nth| nth + 1)..]
    }

    fn read_table(&self, asset: &Material, bytes: &[u8]) -> Result<Option<Table<'_>>, Unfit> {
        self.table.as_ref().map(|rule| Table::read(rule, bytes, asset.letters)).transpose()
    }

    /// Where each string lies. In a table there is one for each row.
    fn places(&self, asset: &Material, bytes: &[u8]) -> Result<Vec<Range<usize>>, Unfit> {
        let (letters, skip) = (asset.letters, self.skip.unwrap_or(0).min(bytes.len()));
        Ok(match (self.read_table(asset, bytes)?, self.length) {
            (Some(table), _) => table.strings,
            (None, Some(encoding)) => behind_lengths(asset, bytes, skip, encoding),
            _ if self.may_grow() => among::pieces(letters, bytes, std::slice::from_ref(&(skip..bytes.len()))),
            _ if self.is_scattered() => among::with_fields(bytes, among::scattered(letters, bytes, skip)),
            _ => among::listed(letters, bytes, skip),
        })
    }

    /// The strings that a player reads.
    fn slots<'a>(&self, asset: &Material<'a>) -> Result<Vec<Slot<'a>>, Unfit> {
        let mut shipped = asset.shipped;
        let mut before = self.places(asset, shipped)?;
        let keeps_places = !self.may_grow() && shipped.len() == asset.bytes.len();
        let now = if keeps_places { before.clone() } else { self.places(asset, asset.bytes)? };
        let is_same_list = self.may_grow() && now.len() == before.len();
        if !keeps_places && !is_same_list {
            // Its bytes were edited in another way, so they are all that there is to go by.
            shipped = asset.bytes;
            before.clone_from(&now);
        }
        let slot = |(number, (before, now)): (usize, (Range<usize>, _))| {
            let place =
                if self.table.is_some() { format!("row {number}") } else { format!("{:#x}", before.start) };
            Slot { number, place, shipped: until_end(asset, &shipped[before]), now }
        };
        let is_read = |slot: &Slot| {
            let text = asset.letters.escaped(slot.shipped);
            let is_name = words::is_name(&text) || self.is_scattered() && asset.others.is_file_name(&text);
            words::has_letters(asset.letters, slot.shipped) && !is_name
        };
        Ok(before.into_iter().zip(now).enumerate().map(slot).filter(is_read).collect())
    }

    /// The strings that its `.po` file has.
    pub fn list(&self, asset: &Material) -> Result<Vec<Translated>, Unfit> {
        let letters = asset.letters;
        let mut offered_already = HashSet::new();
        for other in self.earlier(asset.path).iter().filter_map(|path| asset.others.get(path)) {
            offered_already
                .extend(other.form.settings::<Self>().slots(&other)?.into_iter().map(|slot| slot.shipped));
        }
        let space = letters.encode(" ", false).unwrap_or_default();
        let translated = |slot: Slot| {
            let room = (!self.may_grow()).then_some(slot.now.len());
            let mut now = until_end(asset, &asset.bytes[slot.now]);
            let is_translated = now != slot.shipped;
            let is_padded = is_translated && room == Some(now.len()) && !space.is_empty();
            while is_padded && now.len() > space.len() && now.ends_with(&space) {
                now = &now[..now.len() - space.len()];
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
        let slots = self.slots(asset)?.into_iter().filter(|slot| !offered_already.contains(slot.shipped));
        Ok(slots.map(translated).collect())
    }
}

/// A string without what fills its slot behind it.
fn until_end<'a>(asset: &Material, slot: &'a [u8]) -> &'a [u8] {
    &slot[..asset.letters.end_of(slot, 0).map_or(slot.len(), |end| end.start)]
}

/// The strings of a list that has a length in front of each. If the first has an end, the list stops where one has none.
fn behind_lengths(asset: &Material, bytes: &[u8], mut at: usize, encoding: Encoding) -> Vec<Range<usize>> {
    let mut all = Vec::new();
    let mut have_ends = None;
    while let Some(len) = encoding.read(&bytes[at..]).and_then(|len| usize::try_from(len).ok()) {
        let start = at + encoding.width();
        let Some(string) = bytes[start..].get(..len) else { break };
        let text_len = until_end(asset, string).len();
        if *have_ends.get_or_insert(text_len < len) && text_len == len {
            break;
        }
        all.push(start..start + text_len);
        at = start + len;
    }
    all
}
