//! Amiga floppies (`.adf`), in the old and the fast file system.

use super::spare::{Unowned, hides_a_stream, spare_blocks};
use super::{
    DEEPEST_FOLDER, Growth, Opened, Part, Refusal, Volume, big_endian, extents, join, latin1, rewrite,
};
use bitvec::prelude::*;
use std::ops::Range;

const BLOCK: usize = 512;
const BOOT_BLOCKS: usize = 2;
const DOUBLE_DENSITY_BLOCKS: usize = 1760;
const TRACKS: usize = 160;

/// The fields of a block, counted in 32-bit words.
const TYPE: usize = 0;
const OWN_KEY: usize = 1;
const COUNT: usize = 2;
const DATA_SIZE: usize = 3;
const NEXT_DATA: usize = 4;
const CHECKSUM: usize = 5;
const TABLE: Range<usize> = 6..78;
const BITMAP_VALID: usize = 78;
const BITMAP: usize = 79;
const FILE_SIZE: usize = 81;
const NAME: usize = 108;
const HASH_CHAIN: usize = 124;
const PARENT: usize = 125;
const EXTENSION: usize = 126;
const SUBTYPE: usize = 127;

/// Values of [`TYPE`] and of [`SUBTYPE`].
const HEADER: usize = 2;
const DATA: usize = 8;
const LIST: usize = 16;
const CACHE: usize = 33;
const ROOT: usize = 1;
const FOLDER: usize = 2;
const FILE: usize = -3i32 as u32 as usize;

/// What stands in front of an old data block's bytes, and of a cache block's records.
const BLOCK_HEADER: usize = 24;

fn place(block: usize) -> Range<usize> {
    block * BLOCK..(block + 1) * BLOCK
}

fn get(image: &[u8], block: usize, field: usize) -> usize {
    big_endian(image, block * BLOCK + 4 * field, 4)
}

fn set(image: &mut [u8], block: usize, field: usize, value: usize) {
    image[block * BLOCK + 4 * field..][..4].copy_from_slice(&(value as u32).to_be_bytes());
}

fn sum(image: &[u8], block: usize) -> u32 {
    (0..BLOCK / 4).fold(0, |sum, field| sum.wrapping_add(get(image, block, field) as u32))
}

/// Sets `field` so that the block adds up to 0.
fn seal(image: &mut [u8], block: usize, field: usize) {
    set(image, block, field, 0);
    set(image, block, field, sum(image, block).wrapping_neg() as usize);
}

/// The boot blocks add up with the carry, to all ones.
fn boot_sum(image: &[u8]) -> u32 {
    (0..BOOT_BLOCKS * BLOCK / 4).fold(0, |sum: u32, field| {
        let (sum, carry) = sum.overflowing_add(get(image, 0, field) as u32);
        sum + u32::from(carry)
    })
}

struct File {
    header: usize,
    len: usize,
    data: Vec<usize>,
    lists: Vec<usize>,
}

#[derive(Default)]
struct Disk {
    is_fast: bool,
    files: Vec<File>,
    caches: Vec<usize>,
    bitmap: usize,
    spare: Vec<usize>,
}

pub(super) fn open(image: &[u8]) -> Option<Opened> {
    let blocks = image.len() / BLOCK;
    // Some dumps have a few more tracks than the file system uses.
    let used = [1, 2]
        .map(|density| density * DOUBLE_DENSITY_BLOCKS)
        .into_iter()
        .find(|&used| (used..=used + used / 16).contains(&blocks))?;
    let root = used / 2;
    let has_root = [TYPE, SUBTYPE].map(|field| get(image, root, field)) == [HEADER, ROOT];
    if !image.len().is_multiple_of(BLOCK) || !(image.starts_with(b"DOS") || has_root) {
        return None;
    }
    let flags = if image.starts_with(b"DOS") { image[3] } else { 0 };
    let disk = Disk { is_fast: flags & 1 != 0, ..Disk::default() };
    let name = if disk.is_fast { "Amiga FFS disk" } else { "Amiga OFS disk" };
    let mut walk = Walk { image, disk, owned: bitvec![0; used], structure: Vec::new(), paths: Vec::new() };
    let walked = match flags {
        _ if !has_root => Err("it has no root block, as on a disk with its own track layout"),
        6.. => Err("its file system has long names, which rnc does not read"),
        _ => walk.all(root),
    };
    let Walk { disk, structure, paths, .. } = walk;
    if let Err(damage) = walked {
        return Some(Opened::damaged(
            if has_root { name } else { "Amiga disk" },
            Box::new(Disk::default()),
            damage,
        ));
    }
    let part = |(file, path): (&File, String)| {
        let slack = file
            .data
            .last()
            .map(|&last| disk.content(last))
            .map(|last| last.end - (file.data.len() * disk.block_bytes() - file.len)..last.end);
        let growth =
            if slack.is_some_and(|slack| hides_a_stream(&image[slack])) { file.len } else { image.len() };
        Part { path: Some(path), extents: disk.extents(&file.data, file.len), growth: Growth::UpTo(growth) }
    };
    let parts = disk.files.iter().zip(paths).map(part).collect();
    Some(Opened { name, volume: Box::new(disk), parts, structure, damage: None })
}

struct Walk<'a> {
    image: &'a [u8],
    disk: Disk,
    owned: BitVec,
    structure: Vec<Range<usize>>,
    paths: Vec<String>,
}

impl Walk<'_> {
    /// Each block has one owner, so no walk can loop.
    fn claim(&mut self, block: usize) -> Result<(), &'static str> {
        match (BOOT_BLOCKS..self.owned.len()).contains(&block) && !self.owned.replace(block, true) {
            true => Ok(()),
            false => Err("a block is used twice, or lies outside the disk"),
        }
    }

    fn claim_structure(&mut self, block: usize, kind: usize) -> Result<(), &'static str> {
        self.claim(block)?;
        self.structure.push(place(block));
        let is_sound = get(self.image, block, TYPE) == kind && sum(self.image, block) == 0;
        is_sound.then_some(()).ok_or("a block of its directory has the wrong type or checksum")
    }

    fn all(&mut self, root: usize) -> Result<(), &'static str> {
        let image = self.image;
        self.claim_structure(root, HEADER)?;
        self.folder(root, "", 0)?;
        let bitmap = get(image, root, BITMAP);
        // Without a sound bitmap the files still read, and only cannot grow.
        if get(image, root, BITMAP_VALID) != 0 && self.claim(bitmap).is_ok() && sum(image, bitmap) == 0 {
            self.disk.bitmap = bitmap;
            let unowned = self.owned.iter_zeros().skip(BOOT_BLOCKS).map(|number| {
                let (field, bit) = bitmap_bit(number);
                Unowned { number, place: place(number), is_marked_free: get(image, bitmap, field) & bit != 0 }
            });
            self.disk.spare =
                spare_blocks(image, &unowned.collect::<Vec<_>>(), self.owned.len() / TRACKS * BLOCK);
        }
        Ok(())
    }

    fn folder(&mut self, folder: usize, path: &str, depth: usize) -> Result<(), &'static str> {
        let image = self.image;
        let mut cache = if matches!(image[3], 4 | 5) { get(image, folder, EXTENSION) } else { 0 };
        while cache != 0 {
            self.claim_structure(cache, CACHE)?;
            self.disk.caches.push(cache);
            cache = get(image, cache, NEXT_DATA);
        }
        for slot in TABLE {
            let mut entry = get(image, folder, slot);
            while entry != 0 {
                self.claim_structure(entry, HEADER)?;
                let name = &image[entry * BLOCK + 4 * NAME..][..32];
                let path = join(path, &latin1(&name[1..=usize::from(name[0]).min(31)]));
                match get(image, entry, SUBTYPE) {
                    FOLDER if depth == DEEPEST_FOLDER => return Err("its folders lie too deep"),
                    FOLDER => self.folder(entry, &path, depth + 1)?,
                    FILE => self.file(entry, path)?,
                    _ => {}
                }
                entry = get(image, entry, HASH_CHAIN);
            }
        }
        Ok(())
    }

    fn file(&mut self, header: usize, path: String) -> Result<(), &'static str> {
        let image = self.image;
        let mut file =
            File { header, len: get(image, header, FILE_SIZE), data: Vec::new(), lists: Vec::new() };
        let mut list = header;
        loop {
            for slot in TABLE.rev().take(get(image, list, COUNT)) {
                let block = get(image, list, slot);
                self.claim(block)?;
                self.structure.push(block * BLOCK..self.disk.content(block).start);
                file.data.push(block);
            }
            list = get(image, list, EXTENSION);
            if list == 0 {
                break;
            }
            self.claim_structure(list, LIST)?;
            file.lists.push(list);
        }
        if file.data.len() != file.len.div_ceil(self.disk.block_bytes()) {
            return Err("a file's blocks do not match its length");
        }
        self.disk.files.push(file);
        self.paths.push(path);
        Ok(())
    }
}

/// The field of the bitmap block, and the bit in it, that is set if `block` is free.
fn bitmap_bit(block: usize) -> (usize, usize) {
    (1 + (block - BOOT_BLOCKS) / 32, 1 << ((block - BOOT_BLOCKS) % 32))
}

impl Disk {
    fn block_bytes(&self) -> usize {
        if self.is_fast { BLOCK } else { BLOCK - BLOCK_HEADER }
    }

    fn content(&self, block: usize) -> Range<usize> {
        place(block).end - self.block_bytes()..place(block).end
    }

    fn extents(&self, data: &[usize], len: usize) -> Vec<Range<usize>> {
        extents(data.iter().map(|&block| self.content(block)), len)
    }

    /// The data blocks and the list blocks that a file of this length needs.
    fn blocks_for(&self, len: usize) -> (usize, usize) {
        let data = len.div_ceil(self.block_bytes());
        (data, data.saturating_sub(1) / TABLE.len())
    }

    fn mark(&self, image: &mut [u8], block: usize, is_free: bool) {
        if self.bitmap != 0 {
            let (field, bit) = bitmap_bit(block);
            let bits = get(image, self.bitmap, field) & !bit;
            set(image, self.bitmap, field, bits | if is_free { bit } else { 0 });
            seal(image, self.bitmap, 0);
        }
    }

    fn write_file(&self, image: &mut [u8], file: &File, bytes: &[u8]) {
        rewrite(image, &[], &self.extents(&file.data, file.len), bytes);
        for (index, &block) in file.data.iter().enumerate().filter(|_| !self.is_fast) {
            let size = self.block_bytes().min(file.len - index * self.block_bytes());
            let next = file.data.get(index + 1).copied().unwrap_or(0);
            for (field, value) in [
                (TYPE, DATA),
                (OWN_KEY, file.header),
                (COUNT, index + 1),
                (DATA_SIZE, size),
                (NEXT_DATA, next),
            ] {
                set(image, block, field, value);
            }
            seal(image, block, CHECKSUM);
        }
        set(image, file.header, FILE_SIZE, file.len);
        set(image, file.header, NEXT_DATA, file.data.first().copied().unwrap_or(0));
        for (index, &list) in [file.header].iter().chain(&file.lists).enumerate() {
            let listed = file.data.chunks(TABLE.len()).nth(index).unwrap_or_default();
            for (position, slot) in TABLE.rev().enumerate() {
                set(image, list, slot, listed.get(position).copied().unwrap_or(0));
            }
            set(image, list, COUNT, listed.len());
            set(image, list, EXTENSION, file.lists.get(index).copied().unwrap_or(0));
            if index > 0 {
                for (field, value) in [(TYPE, LIST), (OWN_KEY, list), (PARENT, file.header), (SUBTYPE, FILE)]
                {
                    set(image, list, field, value);
                }
            }
            seal(image, list, CHECKSUM);
        }
        self.caches.iter().for_each(|&cache| update_cache(image, cache, file));
    }
}

/// A directory cache repeats each file's length.
fn update_cache(image: &mut [u8], cache: usize, file: &File) {
    /// A record is its header block, its length and more, and then a name and a comment with their lengths.
    const NAME_LEN: usize = 23;

    let mut at = cache * BLOCK + BLOCK_HEADER;
    for _ in 0..get(image, cache, DATA_SIZE) {
        if at + NAME_LEN >= place(cache).end {
            return;
        }
        if big_endian(image, at, 4) == file.header {
            image[at + 4..][..4].copy_from_slice(&(file.len as u32).to_be_bytes());
            return seal(image, cache, CHECKSUM);
        }
        let comment = at + NAME_LEN + 1 + usize::from(image[at + NAME_LEN]);
        at = (comment + 1 + big_endian(image, comment, 1)).next_multiple_of(2);
    }
}

impl Volume for Disk {
    fn put(&self, image: &mut Vec<u8>, changed: Vec<(usize, Vec<u8>)>) -> Result<(), Refusal> {
        let mut free = Vec::new();
        let mut needed = 0;
        for (index, bytes) in &changed {
            let (file, (data, lists)) = (&self.files[*index], self.blocks_for(bytes.len()));
            rewrite(image, &self.extents(&file.data, file.len), &[], &[]);
            for &block in file.data.iter().skip(data).chain(file.lists.iter().skip(lists)) {
                let kept_slack = if file.lists.contains(&block) { 0 } else { self.block_bytes() };
                image[block * BLOCK..][..BLOCK - kept_slack].fill(0);
                self.mark(image, block, true);
                free.extend(Some(block).filter(|_| !hides_a_stream(&image[place(block)])));
            }
            needed += data.saturating_sub(file.data.len()) + lists.saturating_sub(file.lists.len());
        }
        free.extend(&self.spare);
        if needed > free.len() {
            return Err(Refusal::Full { missing: (needed - free.len()) * self.block_bytes() });
        }
        let mut free = free.into_iter();
        for (index, bytes) in &changed {
            let (old, (data, lists)) = (&self.files[*index], self.blocks_for(bytes.len()));
            let mut resized = |old: &[usize], count: usize| -> Vec<usize> {
                let new = free.by_ref().inspect(|&block| {
                    image[place(block)].fill(0);
                    self.mark(image, block, false);
                });
                old.iter().copied().chain(new).take(count).collect()
            };
            let file = File {
                header: old.header,
                len: bytes.len(),
                data: resized(&old.data, data),
                lists: resized(&old.lists, lists),
            };
            self.write_file(image, &file, bytes);
        }
        Ok(())
    }

    /// Whatever had a right checksum keeps one, even where no directory leads to it.
    fn put_loose(&self, image: &mut [u8], at: usize, bytes: &[u8]) {
        let touched = at / BLOCK..(at + bytes.len()).div_ceil(BLOCK);
        let sealed: Vec<_> =
            touched.filter(|&block| get(image, block, TYPE) == DATA && sum(image, block) == 0).collect();
        let boots = boot_sum(image) == u32::MAX;
        image[at..][..bytes.len()].copy_from_slice(bytes);
        sealed.into_iter().for_each(|block| seal(image, block, CHECKSUM));
        if boots {
            set(image, 0, 1, 0);
            set(image, 0, 1, !boot_sum(image) as usize);
        }
    }
}
