//! Sensible Software's own Amiga disks, as Cannon Fodder has them.
//!
//! Track 2 is the directory. Its rows have a name, a first sector and a length. A sector has 510 bytes of its file,
//! and then the track and the number of the next one. Some images have the two sides of the disk swapped.

use super::{Changed, Effects, Growth, Opened, Part, Refusal, Volume, big_endian, extents, latin1};
use std::ops::Range;

const NAME: &str = "Sensible Software disk";
const SIGNATURES: [&[u8]; 2] = [b"Sensi disk", b"cfdisk\0"];
const SECTOR: usize = 512;
const DATA: usize = 510;
const DIRECTORY_TRACK: usize = 2;

/// The game keeps the boot tracks, the directory and this track for itself.
const RESERVED_TRACK: usize = 81;

/// The fields of a row. The first row is the disk's own, and has the number of the others.
const ROW: usize = 32;
const NAME_LEN: usize = 26;
const COUNT: usize = 24;
const FIRST_SECTOR: usize = 26;
const LENGTH: usize = 28;

/// Where the directory has a word for each track, with a bit for each sector in use. A track of 11 sectors ends before it.
const BITMAP: usize = 0x16A0;

struct File {
    row: usize,
    sectors: Vec<usize>,
}

struct Disk {
    /// An `.adf` has 11, and an image of the original disk 12.
    track_sectors: usize,
    /// It is 1 if the tracks of each cylinder have changed places, and else 0.
    swap: usize,
    files: Vec<File>,
    /// The sectors that are blank, and that nothing uses.
    free: Vec<usize>,
}

fn data_of(sector: usize) -> Range<usize> {
    sector * SECTOR..sector * SECTOR + DATA
}

pub(super) fn open(image: &[u8]) -> Option<Opened> {
    let has_directory = |disk: &Disk| {
        image
            .get(disk.directory())
            .is_some_and(|track| SIGNATURES.iter().any(|signature| track.starts_with(signature)))
    };
    let shapes = [(11, 0), (12, 0), (11, 1), (12, 1)].into_iter();
    let mut disk = shapes
        .map(|(track_sectors, swap)| Disk { track_sectors, swap, files: Vec::new(), free: Vec::new() })
        .find(has_directory)?;
    if let Err(damage) = disk.read(image) {
        return Some(Opened::damaged(NAME, disk, damage));
    }
    let part = |file: &File| {
        let name = image[file.row..][..NAME_LEN].split(|&byte| byte == 0).next().unwrap_or_default();
        let places = extents(
            file.sectors.iter().map(|&sector| data_of(sector)),
            big_endian(image, file.row + LENGTH, 4),
        );
        Part::new(
            Some(latin1(name).replace('/', "_")),
            places,
            Growth::UpTo((file.sectors.len() + disk.free.len()) * DATA),
        )
    };
    let parts = disk.files.iter().map(part).collect();
    let in_use =
        disk.files.iter().flat_map(|file| &file.sectors).map(|sector| sector * SECTOR..(sector + 1) * SECTOR);
    let structure = in_use.chain([disk.directory()]).collect();
    Some(Opened { structure, ..Opened::new(NAME, disk, parts) })
}

impl Disk {
    fn directory(&self) -> Range<usize> {
        let track = self.track_sectors * SECTOR;
        let start = (DIRECTORY_TRACK ^ self.swap) * track;
        start..start + track
    }

    /// The game's number for the track of one of the image's sectors.
    fn track_of(&self, sector: usize) -> usize {
        (sector / self.track_sectors) ^ self.swap
    }

    fn has_bitmap(&self) -> bool {
        self.directory().len() > BITMAP
    }

    /// Where the bitmap has a sector's bit: the byte, and the bit in it.
    fn bit_of(&self, sector: usize) -> Option<(usize, u8)> {
        let number = sector % self.track_sectors;
        let at = self.directory().start + BITMAP + self.track_of(sector) * 2 + 1 - number / 8;
        (self.has_bitmap() && at < self.directory().end).then_some((at, 1 << (number % 8)))
    }

    fn read(&mut self, image: &[u8]) -> Result<(), &'static str> {
        let directory = self.directory();
        let mut is_used = vec![false; (image.len() / SECTOR).min(160 * self.track_sectors)];
        is_used[directory.start / SECTOR..directory.end / SECTOR].fill(true);
        let count = big_endian(image, directory.start + COUNT, 4);
        for row in directory.step_by(ROW).skip(1).take(count).filter(|&row| image[row] != 0) {
            let mut sectors = Vec::new();
            let mut link = row + FIRST_SECTOR;
            for _ in 0..big_endian(image, row + LENGTH, 4).div_ceil(DATA) {
                let number = usize::from(image[link + 1]);
                let sector = (usize::from(image[link]) ^ self.swap) * self.track_sectors + number;
                match is_used.get_mut(sector) {
                    Some(is_used @ false) if number < self.track_sectors => *is_used = true,
                    _ => return Err("a file's sectors loop, or lie outside the disk"),
                }
                sectors.push(sector);
                link = data_of(sector).end;
            }
            self.files.push(File { row, sectors });
        }
        // Code that no file lists may lie anywhere, so only a blank sector is surely free.
        let is_free = |&sector: &usize| {
            let bytes = &image[sector * SECTOR..][..SECTOR];
            let is_blank = bytes.chunks(4).all(|long| long[..3] == bytes[..3]);
            let is_marked = self.bit_of(sector).is_some_and(|(at, bit)| image[at] & bit != 0);
            let track = self.track_of(sector);
            !is_used[sector] && is_blank && !is_marked && track > DIRECTORY_TRACK && track != RESERVED_TRACK
        };
        self.free = (0..is_used.len()).filter(is_free).collect();
        Ok(())
    }

    fn mark(&self, image: &mut [u8], sector: usize, is_used: bool) {
        if let Some((at, bit)) = self.bit_of(sector) {
            image[at] = if is_used { image[at] | bit } else { image[at] & !bit };
        }
    }
}

impl Volume for Disk {
    fn put(&self, image: &mut Vec<u8>, changed: Changed, _: &mut Effects) -> Result<(), Refusal> {
        // What one file gives up, another may take. It is blanked, so that it is still free the next time.
        let mut free = self.free.clone();
        let mut needed = 0;
        for (number, bytes) in &changed {
            let sectors = &self.files[*number].sectors;
            needed += bytes.len().div_ceil(DATA).saturating_sub(sectors.len());
            for &sector in sectors.iter().skip(bytes.len().div_ceil(DATA)) {
                image[sector * SECTOR..][..SECTOR].fill(0);
                self.mark(image, sector, false);
                free.push(sector);
            }
        }
        if needed > free.len() {
            return Err(Refusal::Full { missing: (needed - free.len()) * DATA });
        }
        let mut free = free.into_iter();
        for (number, bytes) in changed {
            let File { row, sectors } = &self.files[number];
            image[row + LENGTH..][..4].copy_from_slice(&(bytes.len() as u32).to_be_bytes());
            let mut link = row + FIRST_SECTOR;
            for (data, sector) in bytes.chunks(DATA).zip(sectors.iter().copied().chain(free.by_ref())) {
                image[link] = self.track_of(sector) as u8;
                image[link + 1] = (sector % self.track_sectors) as u8;
                image[sector * SECTOR..][..data.len()].copy_from_slice(data);
                self.mark(image, sector, true);
                link = data_of(sector).end;
            }
            if bytes.len().div_ceil(DATA) != sectors.len() && !bytes.is_empty() {
                image[link..][..2].fill(0);
            }
        }
        Ok(())
    }
}
