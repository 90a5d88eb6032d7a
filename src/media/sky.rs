//! Beneath a Steel Sky: `sky.dsk`, whose directory is `sky.dnr`, and the header in front of each of its streams.

use super::{Changed, Effects, Growth, Move, Opened, Part, Refusal, Volume, little_endian};
use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) const ID: &str = "sky";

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

pub(crate) const HEADER_LEN: usize = 22;
const IS_PACKED: u8 = 0x80;
const UNPACKED_HIGH: usize = 1;
const UNPACKED_LOW: usize = 12;
const STREAM_LENGTH: usize = 20;

struct Directory {
    bytes: Vec<u8>,
    /// Each file's number, its bytes, and the rows that name them.
    files: Vec<(String, Range<usize>, Vec<usize>)>,
}

fn unit(directory: &[u8], disk_len: usize) -> usize {
    if little_endian(directory, 0, COUNT_LEN) == FLOPPY_ROWS && disk_len != VERSION_348_LEN { 8 } else { 16 }
}

pub(super) fn open(disk: &[u8], directory: Option<&[u8]>) -> Option<Opened> {
    let directory = directory?;
    let (count, unit) = (little_endian(directory, 0, COUNT_LEN), unit(directory, disk.len()));
    directory.get(COUNT_LEN..)?.get(..count.checked_mul(ROW)?)?;
    let mut places: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in (COUNT_LEN..).step_by(ROW).take(count) {
        let (offset, size) =
            (little_endian(directory, row + OFFSET, 3), little_endian(directory, row + SIZE, 3));
        let start = if offset < IN_UNITS { offset } else { (offset - IN_UNITS) * unit };
        disk.get(start..start + (size & SIZE_MASK))?;
        places.entry((start, start + (size & SIZE_MASK))).or_default().push(row);
    }
    places.retain(|(start, end), _| start < end);
    let has_stream =
        places.keys().any(|&(start, end)| disk[start..end].get(HEADER_LEN..HEADER_LEN + 3) == Some(b"RNC"));
    let is_apart = places.keys().is_sorted_by(|a, b| a.1 <= b.0);
    let file = |((start, end), rows): (_, Vec<usize>)| {
        (little_endian(directory, rows[0], 2).to_string(), start..end, rows)
    };
    let files: Vec<_> = places.into_iter().map(file).collect();
    let part = |(number, place, _): &(String, Range<usize>, _)| {
        Part::new(Some(number.clone()), vec![place.clone()], Growth::Moving(place.len()))
    };
    let parts = files.iter().map(part).collect();
    (has_stream && is_apart)
        .then(|| Opened::new("Steel Sky disk", Directory { bytes: directory.into(), files }, parts))
}

impl Volume for Directory {
    fn put(&self, disk: &mut Vec<u8>, changed: Changed, effects: &mut Effects) -> Result<(), Refusal> {
        let (mut directory, old_unit) = (self.bytes.clone(), unit(&self.bytes, disk.len()));
        let mut set =
            |at: usize, value: usize| directory[at..][..3].copy_from_slice(&value.to_le_bytes()[..3]);
        for (index, bytes) in changed {
            let (number, place, rows) = &self.files[index];
            if bytes.len() > place.len() {
                let start = disk.len().next_multiple_of(old_unit);
                if bytes.len() > SIZE_MASK || start / old_unit >= IN_UNITS {
                    return Err(Refusal::Because("sky.dnr cannot hold so large a size or offset"));
                }
                disk.resize(start, 0);
                disk.extend(&bytes);
                rows.iter().for_each(|row| {
                    set(row + OFFSET, if start < IN_UNITS { start } else { IN_UNITS + start / old_unit })
                });
                effects.moves.push(Move {
                    path: number.clone(),
                    offsets: [place.start, start],
                    sectors: None,
                });
            } else {
                disk[place.clone()].fill(0);
                disk[place.start..][..bytes.len()].copy_from_slice(&bytes);
            }
            rows.iter().for_each(|row| {
                set(row + SIZE, little_endian(&self.bytes, row + SIZE, 3) & !SIZE_MASK | bytes.len())
            });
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

fn unpacked_size(header: &[u8]) -> usize {
    little_endian(header, UNPACKED_LOW, 2) | usize::from(header[UNPACKED_HIGH]) << 16
}

/// Whether `header` is that of a payload of this length. Some files are loaded with their header, and count it.
pub(crate) fn describes(header: &[u8], payload_len: usize) -> bool {
    header[0] & IS_PACKED != 0 && [payload_len, payload_len + HEADER_LEN].contains(&unpacked_size(header))
}

/// Changes a header from the old lengths of its stream and payload to the new ones, if it can hold them.
pub(crate) fn rewrite(header: &mut [u8], streams: [usize; 2], payloads: [usize; 2]) -> Option<()> {
    let size = u32::try_from(unpacked_size(header) - payloads[0] + payloads[1]).ok()?;
    let [low, middle, high, 0] = size.to_le_bytes() else { return None };
    (header[UNPACKED_LOW], header[UNPACKED_LOW + 1], header[UNPACKED_HIGH]) = (low, middle, high);
    let [old, new] = streams.map(|len| (len as u16).to_le_bytes());
    if header[STREAM_LENGTH..] == old {
        header[STREAM_LENGTH..].copy_from_slice(&new);
    }
    Some(())
}
