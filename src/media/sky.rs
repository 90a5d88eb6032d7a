//! Beneath a Steel Sky: `sky.dsk`, whose directory is `sky.dnr`, and the header in front of each of its streams.

use super::{Changed, Effects, Fault, Growth, Move, Opened, Part, Refusal, Volume, little_endian};
use crate::{Header, UnpackOptions};
use std::collections::BTreeMap;
use std::ops::Range;

const NAME: &str = "Steel Sky disk";

/// The directory has a count, and then rows of a file number, an offset and a size.
const COUNT_LEN: usize = 4;
const ROW: usize = 8;
const OFFSET: usize = 2;
const SIZE: usize = 5;

/// With this bit, an offset counts in larger units.
const IN_UNITS: usize = 1 << 23;

/// The rest of a size's bits are flags.
const SIZE_MASK: usize = (1 << 22) - 1;

/// ScummVM tells two floppy releases apart by the disk's length alone. Their units differ.
const FLOPPY_ROWS: usize = 1445;
const VERSION_348_LEN: usize = 8_830_435;

const HEADER_LEN: usize = 22;
const IS_PACKED: u8 = 0x80;
const UNPACKED_HIGH: usize = 1;
const UNPACKED_LOW: usize = 12;
const STREAM_LENGTH: usize = 20;

struct File {
    number: String,
    place: Range<usize>,
    /// Where the directory has the rows that name it.
    rows: Vec<usize>,
}

struct Directory {
    bytes: Vec<u8>,
    files: Vec<File>,
}

/// The places of the streams and their headers, on a disk that came without its directory.
struct Headers(Vec<Range<usize>>);

fn unit(directory: &[u8], disk_len: usize) -> usize {
    if little_endian(directory, 0, COUNT_LEN) == FLOPPY_ROWS && disk_len != VERSION_348_LEN { 8 } else { 16 }
}

fn files(disk: &[u8], directory: &[u8]) -> Option<Vec<File>> {
    let count = little_endian(directory, 0, COUNT_LEN);
    directory.get(COUNT_LEN..)?.get(..count.checked_mul(ROW)?)?;
    let unit = unit(directory, disk.len());
    let mut rows_by_place: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in (COUNT_LEN..).step_by(ROW).take(count) {
        let offset = little_endian(directory, row + OFFSET, 3);
        let start = if offset < IN_UNITS { offset } else { (offset - IN_UNITS) * unit };
        let end = start + (little_endian(directory, row + SIZE, 3) & SIZE_MASK);
        if !disk.get(start..end)?.is_empty() {
            rows_by_place.entry((start, end)).or_default().push(row);
        }
    }
    let file = |((start, end), rows): (_, Vec<usize>)| File {
        number: little_endian(directory, rows[0], 2).to_string(),
        place: start..end,
        rows,
    };
    Some(rows_by_place.into_iter().map(file).collect())
}

fn is_packed(file: &[u8]) -> bool {
    file.get(HEADER_LEN..).is_some_and(|stream| stream.starts_with(b"RNC"))
}

pub(super) fn open(disk: &[u8], directory: Option<&[u8]>) -> Option<Opened> {
    let directory = directory?;
    let files = files(disk, directory)?;
    let is_apart = files.is_sorted_by(|a, b| a.place.end <= b.place.start);
    if !is_apart || !files.iter().any(|file| is_packed(&disk[file.place.clone()])) {
        return None;
    }
    let part = |file: &File| Part {
        path: Some(file.number.clone()),
        is_numbered: true,
        header_len: if is_packed(&disk[file.place.clone()]) { HEADER_LEN } else { 0 },
        ..Part::stretch(file.place.clone(), Growth::Moving(file.place.len()))
    };
    let parts = files.iter().map(part).collect();
    Some(Opened::new(NAME, Directory { bytes: directory.into(), files }, parts))
}

/// Knows the disk by the header in front of every stream.
pub(super) fn open_alone(disk: &[u8]) -> Option<Opened> {
    const BARRED: Growth =
        Growth::Barred("its length is in sky.dnr: put that file beside the disk, and extract the game again");
    const LACKING: &str = "its directory, sky.dnr, did not come with it, so its files have no numbers and \
        cannot grow: open the folder that has both";

    let (mut places, mut searched) = (Vec::new(), 0);
    while let Some(found) = memchr::memmem::find(&disk[searched..], b"RNC\x01") {
        let at = searched + found;
        let Some(stream) = stream_header(&disk[at..]) else {
            searched = at + 1;
            continue;
        };
        let start = at.checked_sub(HEADER_LEN)?;
        if start < places.last().map_or(0, |last: &Range<usize>| last.end)
            || !describes(&disk[start..], &stream)
        {
            return None;
        }
        searched = at + stream.stream_len();
        places.push(start..searched);
    }
    let part = |place: &Range<usize>| Part { header_len: HEADER_LEN, ..Part::stretch(place.clone(), BARRED) };
    let parts: Vec<_> = places.iter().map(part).collect();
    let faults = vec![Fault::Lacking(LACKING)];
    (parts.len() > 1).then(|| Opened { faults, ..Opened::new(NAME, Headers(places), parts) })
}

impl Volume for Headers {
    fn put(&self, disk: &mut Vec<u8>, changed: Changed, _: &mut Effects) -> Result<(), Refusal> {
        for (number, mut bytes) in changed {
            let old = &mut disk[self.0[number].clone()];
            correct_header(old, &mut bytes)?;
            old.copy_from_slice(&bytes);
        }
        Ok(())
    }
}

impl Volume for Directory {
    fn put(&self, disk: &mut Vec<u8>, changed: Changed, effects: &mut Effects) -> Result<(), Refusal> {
        let mut directory = self.bytes.clone();
        let old_unit = unit(&directory, disk.len());
        for (number, mut bytes) in changed {
            let file = &self.files[number];
            correct_header(&disk[file.place.clone()], &mut bytes)?;
            disk[file.place.clone()].fill(0);
            if bytes.len() > file.place.len() {
                let start = append(disk, &bytes, old_unit)?;
                let offset = if start < IN_UNITS { start } else { IN_UNITS + start / old_unit };
                file.rows.iter().for_each(|row| set_field(&mut directory, row + OFFSET, offset));
                let offsets = [file.place.start, start];
                effects.moves.push(Move { path: file.number.clone(), offsets, sectors: None });
            } else {
                disk[file.place.start..][..bytes.len()].copy_from_slice(&bytes);
            }
            for row in &file.rows {
                let flags = little_endian(&directory, row + SIZE, 3) & !SIZE_MASK;
                set_field(&mut directory, row + SIZE, flags | bytes.len());
            }
        }
        if unit(&directory, disk.len()) != old_unit {
            return Err(Refusal::Because(
                "ScummVM knows this floppy release by the length of sky.dsk, so that must stay",
            ));
        }
        effects.index = Some(directory);
        Ok(())
    }
}

fn set_field(directory: &mut [u8], at: usize, value: usize) {
    directory[at..at + 3].copy_from_slice(&value.to_le_bytes()[..3]);
}

/// Puts a file behind the disk's end, and returns where it starts.
fn append(disk: &mut Vec<u8>, file: &[u8], unit: usize) -> Result<usize, Refusal> {
    let start = disk.len().next_multiple_of(unit);
    if file.len() > SIZE_MASK || start / unit >= IN_UNITS {
        return Err(Refusal::Because("sky.dnr cannot hold so large a size or offset"));
    }
    disk.resize(start, 0);
    disk.extend(file);
    Ok(start)
}

fn stream_header(stream: &[u8]) -> Option<Header> {
    let header = Header::parse_with(stream, &UnpackOptions::new().max_payload(usize::MAX)).ok()?;
    (header.stream_len() <= stream.len()).then_some(header)
}

fn unpacked_size(header: &[u8]) -> usize {
    little_endian(header, UNPACKED_LOW, 2) | usize::from(header[UNPACKED_HIGH]) << 16
}

/// Whether `header` is that of this stream. Some files are loaded with their header, and count it.
fn describes(header: &[u8], stream: &Header) -> bool {
    let sizes = [stream.payload_len, stream.payload_len + HEADER_LEN];
    header[0] & IS_PACKED != 0 && sizes.contains(&unpacked_size(header))
}

/// Gives the header of a file the lengths of its new stream.
fn correct_header(old: &[u8], new: &mut [u8]) -> Result<(), Refusal> {
    let [Some(before), Some(after)] = [old, &*new].map(|file| stream_header(file.get(HEADER_LEN..)?)) else {
        return Ok(());
    };
    if !describes(old, &before) {
        return Ok(());
    }
    let size = unpacked_size(old) - before.payload_len + after.payload_len;
    if size >> 24 != 0 {
        return Err(Refusal::Because("the header in front of it cannot hold so long a payload"));
    }
    new[UNPACKED_LOW..][..2].copy_from_slice(&(size as u16).to_le_bytes());
    new[UNPACKED_HIGH] = (size >> 16) as u8;
    if old[STREAM_LENGTH..HEADER_LEN] == (before.stream_len() as u16).to_le_bytes() {
        new[STREAM_LENGTH..HEADER_LEN].copy_from_slice(&(after.stream_len() as u16).to_le_bytes());
    }
    Ok(())
}
