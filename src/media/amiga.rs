//! Amiga floppies (`.adf`), in the old and the fast file system.

use super::spare::{Unowned, hides_a_stream, spare_blocks};
use super::{
    Changed, DEEPEST_FOLDER, Effects, Fault, Growth, Opened, Part, Refusal, Volume, big_endian, extents,
    join, latin1, rewrite,
};
use bitvec::prelude::*;
use std::collections::HashMap;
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
const DATE: Range<usize> = 105..108;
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
    /// The block of each folder, by its path in lower case.
    folders: HashMap<String, usize>,
}

pub(super) fn len_by_boot_block(image: &[u8]) -> Option<usize> {
    matches!(image, [b'D', b'O', b'S', 0..=7, ..]).then_some(DOUBLE_DENSITY_BLOCKS * BLOCK)
}

/// The length that a floppy should have, if `image` starts like one.
pub(super) fn stated_len(image: &[u8]) -> Option<usize> {
    /// A shorter file is likelier a copy of a boot block or a loader.
    const SHORTEST: usize = 128 << 10;

    let [b'D', b'O', b'S', 0..=7, ..] = image else { return None };
    let names_root = image.len() >= SHORTEST && get(image, 0, 2) == DOUBLE_DENSITY_BLOCKS / 2;
    let high = is_root(image, DOUBLE_DENSITY_BLOCKS).then_some(2);
    let density = (is_root(image, DOUBLE_DENSITY_BLOCKS / 2).then_some(1)).or(high);
    let lost_root = names_root && image.len() < place(DOUBLE_DENSITY_BLOCKS / 2).end;
    Some(density.or(lost_root.then_some(1))? * DOUBLE_DENSITY_BLOCKS * BLOCK)
}

fn is_root(image: &[u8], block: usize) -> bool {
    [TYPE, SUBTYPE].map(|field| get(image, block, field)) == [HEADER, ROOT]
}

/// A hard disk has its root block in the middle too.
pub(super) fn is_hard_disk(image: &[u8]) -> bool {
    let middle = (image.len() / BLOCK).div_ceil(2);
    image.starts_with(b"RDSK") || image.starts_with(b"DOS") && is_root(image, middle)
}

pub(super) fn open(image: &[u8]) -> Option<Opened> {
    let blocks = image.len() / BLOCK;
    // Some dumps have a few more tracks than the file system uses.
    let used = [1, 2]
        .map(|density| density * DOUBLE_DENSITY_BLOCKS)
        .into_iter()
        .find(|&used| (used..=used + used / 16).contains(&blocks))?;
    let root = used / 2;
    let has_root = is_root(image, root);
    if !image.len().is_multiple_of(BLOCK) || !(image.starts_with(b"DOS") || has_root) {
        return None;
    }
    if !has_root {
        // The game has a loader of its own, and only the boot block's checksum needs care.
        return Some(Opened::new("Amiga disk", Disk::default(), Vec::new()));
    }
    let flags = if image.starts_with(b"DOS") { image[3] } else { 0 };
    let disk = Disk { is_fast: flags & 1 != 0, ..Disk::default() };
    let name = if disk.is_fast { "Amiga FFS disk" } else { "Amiga OFS disk" };
    let mut walk = Walk { image, disk, owned: bitvec![0; used], structure: Vec::new(), paths: Vec::new() };
    let walked = match flags {
        6.. => Err("its file system has long names, which rnc does not read"),
        _ => walk.all(root),
    };
    let Walk { disk, owned, structure, paths, .. } = walk;
    if let Err(damage) = walked {
        return Some(Opened::damaged(name, Disk::default(), damage));
    }
    let part = |(file, path): (&File, String)| {
        let slack = file
            .data
            .last()
            .map(|&last| disk.content(last))
            .map(|last| last.end - (file.data.len() * disk.block_bytes() - file.len)..last.end);
        // One block in each 73 lists the others.
        let blocks = file.data.len() + file.lists.len() + disk.spare.len();
        let most = (blocks - blocks / (TABLE.len() + 1)) * disk.block_bytes();
        let growth = if slack.is_some_and(|slack| hides_a_stream(&image[slack])) { file.len } else { most };
        Part::new(Some(path), disk.extents(&file.data, file.len), Growth::UpTo(growth))
    };
    let is_marked_free = |block| get(image, disk.bitmap, bitmap_bit(block).0) & bitmap_bit(block).1 != 0;
    let is_false = disk.bitmap == 0 || owned.iter_ones().any(is_marked_free);
    let broken = disk.files.iter().zip(&paths);
    let broken = broken.filter(|(file, _)| !disk.is_fast && file.data.iter().any(|&it| sum(image, it) != 0));
    let faults = broken.map(|(_, path)| Fault::Block(path.clone())).chain(is_false.then_some(Fault::Bitmap));
    let (faults, parts) = (faults.collect(), disk.files.iter().zip(paths).map(part).collect());
    Some(Opened { structure, faults, ..Opened::new(name, disk, parts) })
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

    /// A cut image is blank from its cut on, and the files before that still read.
    fn is_cut_off(&self, block: usize) -> bool {
        block < self.owned.len() && self.image[place(block).start..].iter().all(|&byte| byte == 0)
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
        self.disk.folders.insert(path.to_lowercase(), folder);
        let mut cache = if matches!(image[3], 4 | 5) { get(image, folder, EXTENSION) } else { 0 };
        while cache != 0 {
            self.claim_structure(cache, CACHE)?;
            self.disk.caches.push(cache);
            cache = get(image, cache, NEXT_DATA);
        }
        for slot in TABLE {
            let mut entry = get(image, folder, slot);
            while entry != 0 && !self.is_cut_off(entry) {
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
            } else if self.is_cut_off(list) {
                return Ok(());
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
    fn put(&self, image: &mut Vec<u8>, changed: Changed, _: &mut Effects) -> Result<(), Refusal> {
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

    fn has_folder(&self, path: &str) -> bool {
        self.folders.contains_key(&path.to_lowercase())
    }

    fn create(&self, image: &mut [u8], folder: &str, name: &str, is_folder: bool) -> Result<(), Refusal> {
        const LONGEST_NAME: usize = 30;

        let parent = self.folders.get(&folder.to_lowercase()).filter(|_| self.caches.is_empty());
        let &parent = parent.ok_or(Refusal::Because("only a disk with a plain directory can gain a file"))?;
        if name.len() > LONGEST_NAME || !name.is_ascii() || name.contains(':') {
            return Err(Refusal::Because(
                "a name on an Amiga disk has up to 30 ASCII characters, and no colon",
            ));
        }
        let &block = self.spare.first().ok_or(Refusal::Full { missing: BLOCK })?;
        let hash = |hash: usize, letter: u8| (hash * 13 + usize::from(letter.to_ascii_uppercase())) & 0x7FF;
        let slot = TABLE.start + name.bytes().fold(name.len(), hash) % TABLE.len();
        // The fast file system expects each chain in the order of its blocks.
        let (mut before, mut link) = (parent, slot);
        while (1..block).contains(&get(image, before, link)) {
            (before, link) = (get(image, before, link), HASH_CHAIN);
        }
        image[place(block)].fill(0);
        let kind = if is_folder { FOLDER } else { FILE };
        let next = get(image, before, link);
        for (field, value) in
            [(TYPE, HEADER), (OWN_KEY, block), (HASH_CHAIN, next), (PARENT, parent), (SUBTYPE, kind)]
        {
            set(image, block, field, value);
        }
        DATE.for_each(|field| set(image, block, field, get(image, parent, field)));
        image[block * BLOCK + 4 * NAME..][..=name.len()]
            .copy_from_slice(&[&[name.len() as u8], name.as_bytes()].concat());
        set(image, before, link, block);
        [block, before].into_iter().for_each(|block| seal(image, block, CHECKSUM));
        self.mark(image, block, false);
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
