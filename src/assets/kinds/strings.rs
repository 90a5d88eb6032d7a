//! The strings of a payload, for translating.
//!
//! | Layout | A translation |
//! |---|---|
//! | A table of offsets, and its strings | May have any length, and the table follows. Among other data, the strings share the bytes that they had |
//! | A list | May have any length if the game counts its way through, and else keeps to its slot |
//! | Among code or data | Keeps to its slot |

mod table;

use super::{AssetKind, Clues, Convert, Members, one_file, only_file, text};
use crate::analyze::scan::sound_streams;
use crate::assets::letters::Letters;
use crate::assets::splice::{self, Splice};
use crate::assets::{Files, Layout, Leniency, Material, TableRule, Taken, Unfit, detect, po, unfit};
use crate::media::gaps;
use crate::names::count;
use serde::Serialize;
use std::collections::HashMap;
use std::ops::Range;
use table::Table;

/// Fewer letters than this among code are chance.
const SHORTEST: usize = 3;

settings!(Strings {
    layout: Layout,
    /// The bytes in front of the first string.
    skip: usize,
    code_page: String,
    /// The game finds a string of a list by counting those in front of it.
    counted: bool,
    table: TableRule,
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
        if self.layout.is_some() || self.table.is_some() { None } else { detect::strings(bytes) }
    }
}

impl Convert for Strings {
    fn extension(&self) -> Option<&str> {
        Some("po")
    }

    fn export(&self, asset: &Material) -> Result<Files, Unfit> {
        let all = self.list(asset)?;
        if all.is_empty() {
            return Err(unfit("no strings were found in it"));
        }
        let is_enclosed =
            self.read_table(asset, asset.shipped)?.is_some_and(|table| table.is_enclosed(asset));
        let entry = |string: Translated| po::Entry {
            comment: match string.room {
                Some(room) => format!("There is room for {}.", count(room, "byte")),
                None if is_enclosed => "It can be longer if another string is shorter.".into(),
                None => "Any length fits.".into(),
            },
            context: string.place,
            original: string.original,
            translation: string.translation,
            is_fuzzy: false,
        };
        Ok(one_file("po", po::write(all.into_iter().map(entry))))
    }

    fn take_back(&self, asset: &Material, files: &Files, _: Leniency) -> Result<Taken, Unfit> {
        let slots = self.slots(asset)?;
        let translated = self.translations(asset, &slots, only_file(files))?.into_iter();
        let changed = translated
            .map(|(nth, new)| (&slots[nth], new))
            .filter(|(slot, new)| asset.bytes[slot.now.clone()] != *new);
        Ok(match self.table {
            Some(_) => {
                Taken { members: changed.map(|(slot, new)| (slot.number, new)).collect(), ..Taken::default() }
            }
            None => Taken::of(changed.map(|(slot, new)| Splice::new(slot.now.clone(), new)).collect()),
        })
    }

    fn changes(&self, asset: &Material, new: &[u8]) -> Vec<Splice> {
        let old = asset.bytes;
        let places = |bytes| self.places(asset, bytes).unwrap_or_default();
        let before = places(old);
        let after = if self.may_grow() || old.len() != new.len() { places(new) } else { before.clone() };
        if self.table.is_some() || before.len() != after.len() {
            return splice::between(old, new);
        }
        splice::by_units(old, new, before.into_iter().zip(after).map(<[_; 2]>::from))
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

impl Strings {
    fn may_grow(&self) -> bool {
        match self.layout {
            _ if self.table.is_some() => true,
            Some(Layout::List) => self.counted == Some(true),
            _ => false,
        }
    }

    fn read_table(&self, asset: &Material, bytes: &[u8]) -> Result<Option<Table<'_>>, Unfit> {
        self.table.as_ref().map(|rule| Table::read(rule, bytes, asset.letters.end)).transpose()
    }

    /// Where each string lies. In a table there is one for each row. What lies in a stream is none.
    fn places(&self, asset: &Material, bytes: &[u8]) -> Result<Vec<Range<usize>>, Unfit> {
        if let Some(table) = self.read_table(asset, bytes)? {
            return Ok(table.strings);
        }
        let streams =
            sound_streams(bytes, &Default::default()).map(|(at, header)| at..at + header.stream_len());
        let header = 0..self.skip.unwrap_or(0).min(bytes.len());
        let mut all = Vec::new();
        for stretch in gaps(streams.chain([header]).collect(), bytes.len()) {
            let mut start = stretch.start;
            for end in
                memchr::memchr_iter(asset.letters.end, &bytes[stretch.clone()]).map(|end| stretch.start + end)
            {
                match self.layout {
                    Some(Layout::List) => all.push(start..end),
                    _ => {
                        all.extend(words_at_end(asset.letters, &bytes[start..end]).map(|len| end - len..end))
                    }
                }
                start = end + 1;
            }
        }
        Ok(all)
    }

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
            Slot { number, place, shipped: &shipped[before], now }
        };
        Ok(before
            .into_iter()
            .zip(now)
            .enumerate()
            .map(slot)
            .filter(|slot| !slot.shipped.is_empty())
            .collect())
    }

    /// The byte that fills a slot behind a shorter string. A game may count the ends in a list, so that gets spaces.
    fn filler(&self, letters: &Letters) -> u8 {
        match letters.encode(" ", false) {
            Ok(space) if self.layout == Some(Layout::List) => space[0],
            _ => letters.end,
        }
    }

    pub fn list(&self, asset: &Material) -> Result<Vec<Translated>, Unfit> {
        let letters = asset.letters;
        let filler = self.filler(letters);
        let translated = |slot: Slot| {
            let mut now = &asset.bytes[slot.now];
            let room = (!self.may_grow()).then_some(now.len());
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
        Ok(self.slots(asset)?.into_iter().map(translated).collect())
    }

    /// The bytes that a `.po` file gives to each slot that it names.
    fn translations(&self, asset: &Material, slots: &[Slot], file: &[u8]) -> Result<Members, Unfit> {
        let by_place: HashMap<_, _> =
            slots.iter().enumerate().map(|(nth, slot)| (&slot.place, nth)).collect();
        let mut strings = Members::new();
        let mut faults = Vec::new();
        for entry in po::read(text::utf8(file)?)? {
            let nth = by_place.get(&entry.context).copied();
            if entry.is_fuzzy || entry.translation.is_empty() {
                strings.extend(nth.map(|nth| (nth, slots[nth].shipped.into())));
                continue;
            }
            let name = format!("the string at {}, {:?},", entry.context, entry.original);
            let Some(nth) = nth.filter(|&nth| asset.letters.escaped(slots[nth].shipped) == entry.original)
            else {
                faults.push(unfit(format!("{name} is not one of this asset's")));
                continue;
            };
            match self.encode(asset.new_letters, &slots[nth], &name, &entry.translation) {
                Ok(bytes) => drop(strings.insert(nth, bytes)),
                Err(fault) => faults.push(fault),
            }
        }
        Unfit::unless_any(faults).map(|()| strings)
    }

    fn encode(
        &self,
        letters: &Letters,
        slot: &Slot,
        name: &str,
        translation: &str,
    ) -> Result<Vec<u8>, Unfit> {
        let mut bytes = letters.encode(translation, true).map_err(|lacking| letters.lacks(name, &lacking))?;
        if bytes.contains(&letters.end) {
            return Err(unfit(format!("{name} has the byte that ends a string inside it")));
        }
        if !self.may_grow() {
            let room = slot.now.len();
            if bytes.len() > room {
                let excess = count(bytes.len() - room, "byte");
                return Err(unfit(format!("{name} is too long, by {excess}: there is room for {room}")));
            }
            bytes.resize(room, self.filler(letters));
        }
        Ok(bytes)
    }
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
