//! ISO 9660. Games address files by sector, so a file never moves, and grows only to its last sector's end.

use super::{DEEPEST_FOLDER, Growth, Opened, Part, Refusal, Volume, join, latin1, little_endian, rewrite};
use bitvec::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;

const NAME: &str = "ISO 9660";
const SECTOR: usize = 2048;
const DESCRIPTORS: usize = 16 * SECTOR;
const ROOT_RECORD: usize = 156;

/// The types of descriptor. A supplementary one, such as Joliet's, has a second directory of the same files.
const PRIMARY: u8 = 1;
const SUPPLEMENTARY: u8 = 2;
const LAST: u8 = 255;

/// The fields of a directory record, and its flags.
const ATTRIBUTE_SECTORS: usize = 1;
const EXTENT: usize = 2;
const SIZE: usize = 10;
const FLAGS: usize = 25;
const INTERLEAVE: usize = 26;
const NAME_LEN: usize = 32;
const FOLDER: u8 = 0x02;
const CONTINUED: u8 = 0x80;

struct File {
    path: String,
    place: Range<usize>,
    /// Every directory record that gives its length.
    records: Vec<usize>,
    is_fixed: bool,
}

struct Disc(Vec<File>);

pub(super) fn open(image: &[u8]) -> Option<Opened> {
    let descriptors = (DESCRIPTORS..).step_by(SECTOR).map_while(|at| {
        image
            .get(at..at + SECTOR)
            .filter(|sector| sector[1..6] == *b"CD001" && sector[0] != LAST)
            .map(|sector| (at, sector[0]))
    });
    let mut descriptors: Vec<_> =
        descriptors.filter(|(_, kind)| matches!(*kind, PRIMARY | SUPPLEMENTARY)).collect();
    descriptors.sort_by_key(|&(_, kind)| kind);
    // Some discs repeat their primary descriptor.
    descriptors.dedup_by_key(|(at, _)| little_endian(image, *at + ROOT_RECORD + EXTENT, 4));
    descriptors.first()?;

    let mut walk = Walk {
        image,
        read: bitvec![0; image.len().div_ceil(SECTOR)],
        structure: Vec::new(),
        files: BTreeMap::new(),
    };
    for (at, _) in descriptors {
        if let Err(damage) = walk.folder(at + ROOT_RECORD, "", 0) {
            return Some(Opened::damaged(NAME, Box::new(Disc(Vec::new())), damage));
        }
    }
    let mut files: Vec<File> = Vec::new();
    for file in walk.files.into_values() {
        let sectors = file.place.start / SECTOR..file.place.end.div_ceil(SECTOR);
        match files.last_mut() {
            // Such a file is a second view of the same bytes, whose length must then stay.
            Some(last) if file.place.start < last.place.end => last.is_fixed = true,
            _ if walk.read[sectors].any() => {}
            _ => files.push(file),
        }
    }
    let part = |file: &File| {
        let slack = &image[file.place.end..file.place.end.next_multiple_of(SECTOR).min(image.len())];
        let spare = slack.iter().take_while(|&&byte| byte == slack[0]).count();
        let growth = if file.is_fixed {
            Growth::Fixed
        } else {
            Growth::UpTo(file.place.len() + if spare == slack.len() { spare } else { 0 })
        };
        Part { path: Some(file.path.clone()), extents: vec![file.place.clone()], growth }
    };
    let parts = files.iter().map(part).collect();
    Some(Opened { name: NAME, volume: Box::new(Disc(files)), parts, structure: walk.structure, damage: None })
}

struct Walk<'a> {
    image: &'a [u8],
    /// The sectors of the directories. Each is read once, so no walk can loop.
    read: BitVec,
    structure: Vec<Range<usize>>,
    files: BTreeMap<(usize, usize), File>,
}

impl Walk<'_> {
    /// The bytes that the record at `at` names, if the image has them.
    fn place(&self, at: usize) -> Option<Range<usize>> {
        let sector = little_endian(self.image, at + EXTENT, 4)
            .checked_add(self.image[at + ATTRIBUTE_SECTORS].into())?;
        let start = sector.checked_mul(SECTOR)?;
        Some(start..start.checked_add(little_endian(self.image, at + SIZE, 4))?)
            .filter(|it| it.end <= self.image.len())
    }

    fn folder(&mut self, record: usize, path: &str, depth: usize) -> Result<(), &'static str> {
        let place = self.place(record).filter(|it| !it.is_empty()).ok_or("a folder lies outside the disc")?;
        let sectors = &mut self.read[place.start / SECTOR..place.end.div_ceil(SECTOR)];
        if sectors.any() || depth > DEEPEST_FOLDER {
            return Err("its folders loop, or lie too deep");
        }
        sectors.fill(true);
        self.structure.push(place.clone());
        let (mut at, mut continues) = (place.start, false);
        while at < place.end {
            let len = usize::from(self.image[at]);
            if len == 0 {
                at = (at + 1).next_multiple_of(SECTOR);
                continue;
            }
            let record = self.image[..place.end].get(at..at + len).filter(|it| it.len() > NAME_LEN);
            let name = record.and_then(|it| it[NAME_LEN + 1..].get(..it[NAME_LEN].into()));
            let (Some(record), Some(name)) = (record, name) else {
                return Err("a record of its directory is cut short");
            };
            let stem = name.split(|&byte| byte == b';').next().unwrap_or_default();
            let path = join(path, latin1(stem).trim_end_matches('.'));
            if record[FLAGS] & FOLDER != 0 && !matches!(name, [0 | 1]) {
                self.folder(at, &path, depth + 1)?;
            } else if record[FLAGS] & FOLDER == 0 {
                let is_split = std::mem::replace(&mut continues, record[FLAGS] & CONTINUED != 0) || continues;
                self.file(at, path, is_split || record[INTERLEAVE] != 0);
            }
            at += len;
        }
        Ok(())
    }

    fn file(&mut self, record: usize, path: String, is_fixed: bool) {
        // A record may name an audio track that another file holds.
        if let Some(place) = self.place(record).filter(|place| !place.is_empty()) {
            let file = File { path, place: place.clone(), records: Vec::new(), is_fixed };
            self.files.entry((place.start, usize::MAX - place.end)).or_insert(file).records.push(record);
        }
    }
}

impl Volume for Disc {
    fn put(&self, image: &mut Vec<u8>, changed: Vec<(usize, Vec<u8>)>) -> Result<(), Refusal> {
        for (index, bytes) in changed {
            let file = &self.0[index];
            if bytes.is_empty() {
                return Err(Refusal::Because(
                    "a file on a CD cannot be emptied, as it would lose its sectors",
                ));
            }
            let new = file.place.start..file.place.start + bytes.len();
            rewrite(image, std::slice::from_ref(&file.place), &[new], &bytes);
            let len = bytes.len() as u32;
            for record in &file.records {
                image[record + SIZE..][..8]
                    .copy_from_slice([len.to_le_bytes(), len.to_be_bytes()].as_flattened());
            }
        }
        Ok(())
    }
}
