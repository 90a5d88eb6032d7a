//! Dungeon Keeper's `sound.dat` and `speech.dat`: banks of WAV files.
//!
//! The last four bytes say where the head is. It has an entry for each quality of sound, with the places of that
//! quality's rows and data. A row has a name, the offset of its file in the data, and that file's length.
//! Row 0 is no sound, and its length is that of all the data and rows. A footer may repeat where the rows start.

use super::cut::{Distance, Part, Split};
use super::kinds::Sound;
use super::{Encoding, Form, Layout};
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
    read(bytes).is_some()
}

fn long(bytes: &[u8], at: usize) -> usize {
    little_endian(bytes, at, 4)
}

fn stretch(bytes: &[u8], start: usize, len: usize) -> Option<Range<usize>> {
    let end = start.checked_add(len)?;
    (end <= bytes.len()).then_some(start..end)
}

/// Its sounds, and the fields that follow them.
pub(super) fn read(bytes: &[u8]) -> Option<Split> {
    let mut parts = Vec::new();
    let mut fields = Vec::new();
    let mut follow = |at: usize, span: Range<usize>| {
        fields.push(Distance { at, encoding: Encoding::U32Le, base: 0, span })
    };
    let last_field = bytes.len().checked_sub(4)?;
    let head = stretch(bytes, long(bytes, last_field), HEAD_LEN + ENTRIES * ENTRY_LEN)?;
    follow(last_field, 0..head.start);
    let footer = (head.end..last_field).step_by(4);
    for (quality, entry) in head.skip(HEAD_LEN).step_by(ENTRY_LEN).enumerate() {
        let rows = stretch(bytes, long(bytes, entry + ROWS_AT), long(bytes, entry + ROWS_LEN));
        let Some(rows) = rows.filter(|rows| !rows.is_empty()) else { continue };
        let data_start = long(bytes, entry + DATA_AT);
        follow(entry + ROWS_AT, 0..rows.start);
        footer.clone().filter(|&at| long(bytes, at) == rows.start).for_each(|at| follow(at, 0..rows.start));
        follow(entry + DATA_AT, stretch(bytes, 0, data_start)?);
        let mut data_end = data_start;
        for (number, row) in rows.clone().step_by(ROW_LEN).take(rows.len() / ROW_LEN).enumerate() {
            let start = data_start.checked_add(long(bytes, row + FILE_AT))?;
            let file = stretch(bytes, start, long(bytes, row + FILE_LEN))?;
            follow(row + FILE_AT, data_start..start);
            follow(row + FILE_LEN, file.clone());
            if number == 0 && file.end > rows.start {
                continue;
            }
            data_end = data_end.max(file.end);
            if bytes[file.clone()].starts_with(b"RIFF") {
                let form = Form::of(&Sound { layout: Some(Layout::Wav), ..Sound::default() });
                parts.push(Part { name: format!("{quality}-{number:04}"), place: file, form });
            }
        }
        if long(bytes, entry + DATA_LEN) == data_end - data_start {
            follow(entry + DATA_LEN, data_start..data_end);
        }
    }
    parts.sort_by_key(|part| part.place.start);
    parts.dedup_by(|next, last| next.place == last.place);
    let is_apart = parts.is_sorted_by(|a, b| a.place.end <= b.place.start);
    let is_outside = |field: &Distance| {
        let behind = parts.partition_point(|part| part.place.end <= field.at);
        parts.get(behind).is_none_or(|part| field.at + 4 <= part.place.start)
    };
    (is_apart && !parts.is_empty() && fields.iter().all(is_outside)).then_some(Split {
        parts,
        fields,
        ..Split::default()
    })
}
