//! Dungeon Keeper's `sound.dat` and `speech.dat`: banks of WAV files.
//!
//! The last four bytes say where the head is. It has an entry for each quality of sound, with the places of that
//! quality's rows and data. A row has a name, the offset of its file in the data, and that file's length.

use super::parts::{Part, PartList, bad_cut};
use crate::assets::{Form, Kind, Layout};
use crate::game::model::{Encoding, Error, Holds, Reference};
use crate::media::little_endian;
use std::ops::Range;

/// The head has a signature and a version in front of its entries.
const HEAD_LEN: usize = 18;
const ENTRIES: usize = 9;
const ENTRY_LEN: usize = 16;

/// The fields of an entry.
const ROWS_AT: usize = 0;
const DATA_AT: usize = 4;
const ROWS_LEN: usize = 8;
const DATA_LEN: usize = 12;

/// The fields of a row.
const ROW_LEN: usize = 32;
const FILE_AT: usize = 18;
const FILE_LEN: usize = 26;

pub(crate) fn is_sound_bank(bytes: &[u8]) -> bool {
    open(bytes).is_ok()
}

pub(super) fn open(bytes: &[u8]) -> Result<PartList<'_>, Error> {
    let mut bank = PartList { bytes, parts: Vec::new(), fields: Vec::new() };
    read(&mut bank).ok_or_else(|| bad_cut("it is no bank of WAV files"))?;
    Ok(bank)
}

fn long(bytes: &[u8], at: usize) -> usize {
    little_endian(bytes, at, 4)
}

fn stretch(bytes: &[u8], start: usize, len: usize) -> Option<Range<usize>> {
    let end = start.checked_add(len)?;
    (end <= bytes.len()).then_some(start..end)
}

fn follow(bank: &mut PartList, at: usize, holds: Holds, place: Range<usize>) {
    bank.fields.push((Reference::field(holds, Encoding::U32Le, 0).at(at), place));
}

fn read(bank: &mut PartList) -> Option<()> {
    let bytes = bank.bytes;
    let last_field = bytes.len().checked_sub(4)?;
    let head = stretch(bytes, long(bytes, last_field), HEAD_LEN + ENTRIES * ENTRY_LEN)?;
    follow(bank, last_field, Holds::Address, head.clone());
    for (quality, entry) in head.skip(HEAD_LEN).step_by(ENTRY_LEN).enumerate() {
        let rows = stretch(bytes, long(bytes, entry + ROWS_AT), long(bytes, entry + ROWS_LEN));
        let Some(rows) = rows.filter(|rows| !rows.is_empty()) else { continue };
        let data_start = long(bytes, entry + DATA_AT);
        follow(bank, entry + ROWS_AT, Holds::Address, rows.clone());
        follow(bank, entry + DATA_AT, Holds::Address, stretch(bytes, data_start, 0)?);
        let mut data_end = data_start;
        for (number, row) in rows.clone().step_by(ROW_LEN).take(rows.len() / ROW_LEN).enumerate() {
            let start = data_start.checked_add(long(bytes, row + FILE_AT))?;
            let file = stretch(bytes, start, long(bytes, row + FILE_LEN))?;
            // An offset in the data is the length of the data in front of it.
            follow(bank, row + FILE_AT, Holds::StreamLength, data_start..start);
            follow(bank, row + FILE_LEN, Holds::StreamLength, file.clone());
            data_end = data_end.max(file.end);
            if bytes[file.clone()].starts_with(b"RIFF") {
                let form = Form { kind: Some(Kind::Sound), layout: Some(Layout::Wav), ..Form::default() };
                bank.parts.push(Part { name: format!("{quality}-{number:04}"), place: file, form });
            }
        }
        if long(bytes, entry + DATA_LEN) == data_end - data_start {
            follow(bank, entry + DATA_LEN, Holds::StreamLength, data_start..data_end);
        }
    }
    bank.parts.sort_by_key(|part| part.place.start);
    bank.parts.dedup_by(|next, last| next.place == last.place);
    let is_apart = bank.parts.is_sorted_by(|a, b| a.place.end <= b.place.start);
    let is_outside = |field: &Reference| {
        let behind = bank.parts.partition_point(|part| part.place.end <= field.place.at);
        bank.parts.get(behind).is_none_or(|part| field.range().end <= part.place.start)
    };
    (is_apart && !bank.parts.is_empty() && bank.fields.iter().all(|(field, _)| is_outside(field)))
        .then_some(())
}
