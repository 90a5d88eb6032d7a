//! ISO 9660. Games may address files by sector, so a file moves only if it outgrows its last sector.

use super::cue::Cue;
use super::{
    Changed, DEEPEST_FOLDER, Effects, Fault, Growth, Move, Opened, Part, Refusal, Volume, WrittenFile, join,
    latin1, little_endian,
};
use bitvec::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;

const NAME: &str = "ISO 9660";
const SECTOR: usize = 2048;
const DESCRIPTORS: usize = 16 * SECTOR;

/// The fields of a descriptor.
const VOLUME_SIZE: usize = 80;
const ROOT_RECORD: usize = 156;

/// Drives read ahead, so a data track ends in this many blank sectors.
const RUN_OUT: usize = 150;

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

#[derive(Default)]
struct Disc {
    files: Vec<File>,
    descriptors: Vec<usize>,
    /// Every record of a file, those of other tracks too.
    records: Vec<usize>,
    /// The sector of the image that the directory calls 0.
    base: isize,
    cue: Option<Cue>,
}

fn is_descriptor(image: &[u8], at: usize) -> bool {
    image.get(at..at + SECTOR).is_some_and(|sector| sector[1..6] == *b"CD001")
}

pub(super) fn open(image: &[u8], cue: Option<&[u8]>) -> Option<Opened> {
    let mut walk = Walk::new(image, cue).filter(|_| is_descriptor(image, DESCRIPTORS))?;
    let walked = walk.volume(DESCRIPTORS, 0)?;
    Some(walk.finish(walked, false))
}

/// For a disc with a volume that starts elsewhere: behind a pregap, or in a later track.
pub(super) fn open_tracks(image: &[u8], cue: Option<&[u8]>) -> Option<Opened> {
    /// A disc has no more tracks.
    const MOST: usize = 99;

    let is_first =
        |&at: &usize| image[at] == PRIMARY && is_descriptor(image, at) && !is_descriptor(image, at - SECTOR);
    let starts: Vec<_> = (DESCRIPTORS..image.len()).step_by(SECTOR).filter(is_first).take(MOST).collect();
    let mut walk = Walk::new(image, cue).filter(|_| starts.iter().any(|&at| at != DESCRIPTORS))?;
    let mut opened = Vec::new();
    for at in starts {
        let is_in_a_file = walk.files.values().any(|file| file.place.contains(&at));
        if let Some(base) = base_of(image, at).filter(|_| !is_in_a_file) {
            walk.volume(at, base)?.ok()?;
            opened.push(at);
        }
    }
    opened.iter().any(|&at| at != DESCRIPTORS).then(|| walk.finish(Ok(()), opened.len() > 1))
}

/// A root folder's first record names its own sector, which shows where the volume counts from.
fn base_of(image: &[u8], descriptor: usize) -> Option<isize> {
    let (root, own) = (little_endian(image, descriptor + ROOT_RECORD + EXTENT, 4), descriptor / SECTOR);
    let is_root = |&sector: &usize| {
        let record = sector.checked_mul(SECTOR).and_then(|at| image.get(at..)).unwrap_or_default();
        record.get(NAME_LEN..NAME_LEN + 2) == Some(&[1, 0]) && little_endian(record, EXTENT, 4) == root
    };
    let found = [root.checked_add(own - DESCRIPTORS / SECTOR)?, root]
        .into_iter()
        .chain(own..own + 256)
        .find(is_root)?;
    (found as isize).checked_sub_unsigned(root)
}

struct Walk<'a> {
    image: &'a [u8],
    /// The sectors of the directories. Each is read once, so no walk can loop.
    read: BitVec,
    structure: Vec<Range<usize>>,
    files: BTreeMap<(usize, usize), File>,
    disc: Disc,
    /// Where the last file or folder that the image lacks would end.
    lost_end: usize,
}

impl<'a> Walk<'a> {
    fn new(image: &'a [u8], cue: Option<&[u8]>) -> Option<Self> {
        (image.len() > DESCRIPTORS).then(|| Self {
            image,
            read: bitvec![0; image.len().div_ceil(SECTOR)],
            structure: Vec::new(),
            files: BTreeMap::new(),
            disc: Disc { cue: cue.and_then(Cue::parse), ..Disc::default() },
            lost_end: 0,
        })
    }

    /// Reads the directories of the descriptors from `start` on, if there are any.
    fn volume(&mut self, start: usize, base: isize) -> Option<Result<(), &'static str>> {
        let image = self.image;
        let all = (start..).step_by(SECTOR).take_while(|&at| is_descriptor(image, at) && image[at] != LAST);
        let mut descriptors: Vec<_> =
            all.filter(|&at| matches!(image[at], PRIMARY | SUPPLEMENTARY)).collect();
        descriptors.sort_by_key(|&at| image[at]);
        descriptors.first()?;
        self.disc.base = base;
        self.disc.descriptors.extend(&descriptors);
        // Some discs repeat their primary descriptor.
        descriptors.dedup_by_key(|at| little_endian(image, *at + ROOT_RECORD + EXTENT, 4));
        Some(descriptors.into_iter().try_for_each(|at| self.folder(at + ROOT_RECORD, "", 0)))
    }

    fn finish(self, walked: Result<(), &'static str>, has_several: bool) -> Opened {
        let Self { image, read, structure, files, mut disc, lost_end } = self;
        let stated = little_endian(image, disc.descriptors[0] + VOLUME_SIZE, 4)
            .saturating_add_signed(disc.base)
            .saturating_mul(SECTOR);
        let is_cut = lost_end > 0 || stated > image.len() && !image.len().is_multiple_of(SECTOR);
        let cut = is_cut.then(|| Fault::Cut { missing: stated.max(lost_end) - image.len() });
        if let Err(damage) = walked {
            let mut opened = Opened::damaged(NAME, Disc::default(), damage);
            opened.faults.extend(cut);
            return opened;
        }
        for file in files.into_values() {
            let sectors = file.place.start / SECTOR..file.place.end.div_ceil(SECTOR);
            match disc.files.last_mut() {
                // Such a file is a second view of the same bytes, whose length must then stay.
                Some(last) if file.place.start < last.place.end => last.is_fixed = true,
                _ if read[sectors].any() => {}
                _ => disc.files.push(file),
            }
        }
        let has_udf =
            (DESCRIPTORS..).step_by(SECTOR).take(16).any(|at| image.get(at + 1..at + 5) == Some(b"NSR0"));
        let has_hfs = image.starts_with(b"ER") || matches!(&image[1024..1026], b"BD" | b"H+");
        let part = |file: &File| {
            let slack = &image[file.place.end..file.place.end.next_multiple_of(SECTOR).min(image.len())];
            let stays =
                file.place.len() + if slack.iter().all(|&byte| byte == slack[0]) { slack.len() } else { 0 };
            let growth = match () {
                _ if has_udf || has_hfs => {
                    Growth::Barred("the disc's UDF or HFS directory would keep the old length")
                }
                _ if file.is_fixed => Growth::Fixed,
                _ if has_several || is_cut => Growth::UpTo(stays),
                _ => Growth::Moving(stays),
            };
            let sector = Some(little_endian(image, file.records[0] + EXTENT, 4));
            Part { sector, ..Part::new(Some(file.path.clone()), vec![file.place.clone()], growth) }
        };
        let parts = disc.files.iter().map(part).collect();
        Opened { structure, faults: Vec::from_iter(cut), ..Opened::new(NAME, disc, parts) }
    }

    /// The bytes that the record at `at` names, if the image has them.
    fn place(&mut self, at: usize) -> Option<Range<usize>> {
        let sector = little_endian(self.image, at + EXTENT, 4)
            .checked_add(self.image[at + ATTRIBUTE_SECTORS].into())?;
        let start = sector.checked_add_signed(self.disc.base)?.checked_mul(SECTOR)?;
        let place = start..start.checked_add(little_endian(self.image, at + SIZE, 4))?;
        if place.end <= self.image.len() {
            return Some(place);
        }
        // A record may name a track that another file holds. Its XA attributes then say audio or form 2.
        let attributes = at + (NAME_LEN + 1 + usize::from(self.image[at + NAME_LEN])).next_multiple_of(2) + 4;
        let is_track = matches!(self.image.get(attributes..attributes + 4), Some([kind, _, b'X', b'A']) if kind & 0x50 != 0);
        let has_more_files = self.disc.cue.as_ref().is_some_and(|cue| cue.other_files().next().is_some());
        if !place.is_empty() && (start < self.image.len() || !is_track && !has_more_files) {
            self.lost_end = self.lost_end.max(place.end);
        }
        None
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
        self.disc.records.push(record);
        if let Some(place) = self.place(record).filter(|place| !place.is_empty()) {
            let file = File { path, place: place.clone(), records: Vec::new(), is_fixed };
            self.files.entry((place.start, usize::MAX - place.end)).or_insert(file).records.push(record);
        }
    }
}

/// The format has each number twice, in both byte orders.
fn set(image: &mut [u8], at: usize, value: usize) {
    image[at..][..8]
        .copy_from_slice([(value as u32).to_le_bytes(), (value as u32).to_be_bytes()].as_flattened());
}

impl Disc {
    /// Where the data track ends, if another follows it in the image.
    fn track_end(&self, image: &[u8]) -> Option<usize> {
        let cue = self.cue.as_ref()?;
        let next = cue.next_track()?;
        if cue.has_pregap() {
            return Some(next);
        }
        // The next track's silence may lie in front of its start all the same, and new sectors must go before that.
        let volume_end =
            little_endian(image, self.descriptors[0] + VOLUME_SIZE, 4).saturating_add_signed(self.base);
        let ends =
            self.files.iter().map(|file| file.place.end).chain(self.records.iter().map(|record| record + 1));
        let in_use = ends.map(|end| end.div_ceil(SECTOR)).filter(|&end| end <= next).max().unwrap_or(next);
        Some(volume_end.min(next.saturating_sub(RUN_OUT)).max(in_use))
    }

    /// Gives the data track `count` more sectors, and moves all that lies behind it. Returns the first.
    fn add_sectors(
        &self,
        image: &mut Vec<u8>,
        count: usize,
        effects: &mut Effects,
    ) -> Result<usize, Refusal> {
        /// 99 minutes, the most that an address can say.
        const MOST: usize = 99 * 60 * 75;

        let sectors = image.len().div_ceil(SECTOR);
        let end = self.track_end(image).unwrap_or(sectors);
        let last_record = self.records.iter().max().copied().unwrap_or(0);
        if !(last_record / SECTOR + 1..=sectors).contains(&end) {
            return Err(Refusal::Because("its cue sheet does not fit its file system"));
        }
        image.resize(image.len().max(end * SECTOR), 0);
        let has_run_out = image[..end * SECTOR].ends_with(&[0; SECTOR]);
        let count = count + if has_run_out { RUN_OUT } else { 0 };
        if sectors <= MOST && sectors + count > MOST {
            return Err(Refusal::Full { missing: (sectors + count - MOST) * SECTOR });
        }
        image.reserve_exact(count * SECTOR);
        image.splice(end * SECTOR..end * SECTOR, std::iter::repeat_n(0, count * SECTOR));
        let first = end.saturating_add_signed(-self.base);
        for &at in &self.descriptors {
            let size = little_endian(image, at + VOLUME_SIZE, 4).max(first);
            set(image, at + VOLUME_SIZE, size.saturating_add(count));
        }
        for &at in &self.records {
            if let Some(sector) = Some(little_endian(image, at + EXTENT, 4)).filter(|&sector| sector >= first)
            {
                set(image, at + EXTENT, sector.saturating_add(count));
            }
        }
        effects.added_sectors = end..end + count;
        effects.index = self.cue.as_ref().map(|cue| cue.with_later_tracks_moved(count));
        Ok(end)
    }
}

impl Volume for Disc {
    fn put(&self, image: &mut Vec<u8>, changed: Changed, effects: &mut Effects) -> Result<(), Refusal> {
        let sectors = |len: usize| len.div_ceil(SECTOR);
        let must_move = |image: &[u8], file: &File, len: usize| {
            let slack = image.get(file.place.end..(file.place.start + len).max(file.place.end));
            sectors(len) > sectors(file.place.len())
                || slack.is_none_or(|it| it.iter().any(|&byte| byte != it[0]))
        };
        let moving: Vec<_> =
            changed.iter().map(|(index, new)| must_move(image, &self.files[*index], new.len())).collect();
        let needed =
            changed.iter().zip(&moving).filter(|it| *it.1).map(|((_, new), _)| sectors(new.len())).sum();
        let mut free = if needed > 0 { self.add_sectors(image, needed, effects)? } else { 0 };
        for ((index, bytes), moves) in changed.into_iter().zip(moving) {
            let (file, added) = (&self.files[index], &effects.added_sectors);
            if bytes.is_empty() {
                return Err(Refusal::Because(
                    "a file on a CD cannot be emptied, as it would lose its sectors",
                ));
            }
            let mut start = file.place.start
                + if file.place.start >= added.start * SECTOR { added.len() * SECTOR } else { 0 };
            if moves {
                // The old sectors stay, for a game that reads them by their number.
                let [from, to] =
                    [file.place.start / SECTOR, free].map(|sector| sector.saturating_add_signed(-self.base));
                (start, free) = (free * SECTOR, free + sectors(bytes.len()));
                effects.moves.push(Move {
                    path: file.path.clone(),
                    offsets: [file.place.start, start],
                    sectors: Some([from, to]),
                });
                for &record in &file.records {
                    image[record + ATTRIBUTE_SECTORS] = 0;
                    set(image, record + EXTENT, to);
                }
            } else {
                image[start..][..file.place.len()].fill(0);
            }
            image[start..][..bytes.len()].copy_from_slice(&bytes);
            let old = file.place.start / SECTOR..sectors(file.place.end);
            effects.written.push(WrittenFile { old, last: sectors(start + bytes.len()) - 1 });
            file.records.iter().for_each(|record| set(image, record + SIZE, bytes.len()));
        }
        Ok(())
    }
}
