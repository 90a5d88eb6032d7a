//! FAT12 and FAT16 disks: PC and Atari ST floppies (`.img`, `.st`).

use super::spare::{Unowned, hides_a_stream, spare_blocks};
use super::{
    Changed, DEEPEST_FOLDER, Effects, Growth, Opened, Part, Refusal, Volume, extents, join, latin1,
    little_endian, rewrite,
};
use bitvec::prelude::*;
use std::collections::HashMap;
use std::ops::Range;

const NAME: &str = "FAT disk";
const FIRST_CLUSTER: usize = 2;
const MOST_FAT12_CLUSTERS: usize = 4084;
const MOST_FAT16_CLUSTERS: usize = 65_524;

/// A directory entry, its fields, and values of its first byte and of its attributes.
const ENTRY: usize = 32;
const ATTRIBUTES: usize = 11;
const LETTER_CASE: usize = 12;
const DATE: usize = 24;
const START: usize = 26;
const SIZE: usize = 28;
const DELETED: u8 = 0xE5;
const LABEL: u8 = 0x08;
const FOLDER: u8 = 0x10;
const LONG_NAME: u8 = 0x0F;
const ARCHIVE: u8 = 0x20;

#[derive(Clone)]
struct Geometry {
    tables: Vec<usize>,
    root: Range<usize>,
    cluster_len: usize,
    clusters: usize,
    is_wide: bool,
    track_len: usize,
    stated_len: usize,
}

impl Geometry {
    /// An Atari ST boot sector has no jump and no signature, so only its numbers can tell.
    fn read(image: &[u8]) -> Option<Self> {
        let field = |at, width| little_endian(image, at, width);
        let (sector, per_cluster, reserved) = (field(11, 2), field(13, 1), field(14, 2));
        let (copies, entries, table_sectors) = (field(16, 1), field(17, 2), field(22, 2));
        let sectors = if field(19, 2) > 0 { field(19, 2) } else { field(32, 4) };
        let plausible = [512, 1024, 2048].contains(&sector)
            && per_cluster.is_power_of_two()
            && (1..=64).contains(&reserved)
            && (1..=2).contains(&copies)
            && (1..=4096).contains(&entries)
            && (1..=256).contains(&table_sectors)
            && (sectors / 8..=sectors.saturating_mul(2)).contains(&(image.len() / sector));
        if !plausible {
            return None;
        }
        let root_start = (reserved + copies * table_sectors) * sector;
        let root = root_start..root_start + (entries * ENTRY).next_multiple_of(sector);
        let (cluster_len, end) = (per_cluster * sector, sectors.saturating_mul(sector));
        let stated = end.checked_sub(root.end)? / cluster_len;
        let is_wide = stated > MOST_FAT12_CLUSTERS;
        let listed = table_sectors * sector * 2 / if is_wide { 4 } else { 3 } - FIRST_CLUSTER;
        let clusters = (image.len().checked_sub(root.end)? / cluster_len).min(stated).min(listed);
        let tables = (0..copies).map(|copy| (reserved + copy * table_sectors) * sector).collect();
        let track_len = field(24, 2).clamp(8, 63) * sector;
        (stated <= MOST_FAT16_CLUSTERS).then_some(Self {
            tables,
            root,
            cluster_len,
            clusters,
            is_wide,
            track_len,
            stated_len: end,
        })
    }

    fn place(&self, cluster: usize) -> Range<usize> {
        let start = self.root.end + (cluster - FIRST_CLUSTER) * self.cluster_len;
        start..start + self.cluster_len
    }

    /// Where a table has a cluster's link: the offset of a 16-bit word, and the link's shift and mask in it.
    fn link_at(&self, cluster: usize) -> (usize, usize, usize) {
        if self.is_wide { (2 * cluster, 0, 0xFFFF) } else { (cluster * 3 / 2, cluster % 2 * 4, 0xFFF) }
    }

    fn link(&self, image: &[u8], cluster: usize) -> usize {
        let (at, shift, mask) = self.link_at(cluster);
        little_endian(image, self.tables[0] + at, 2) >> shift & mask
    }

    fn is_end(&self, link: usize) -> bool {
        link >= self.link_at(0).2 - 7
    }

    fn set_link(&self, image: &mut [u8], cluster: usize, link: usize) {
        let (at, shift, mask) = self.link_at(cluster);
        for table in &self.tables {
            let word = little_endian(image, table + at, 2) & !(mask << shift) | (link & mask) << shift;
            image[table + at..][..2].copy_from_slice(&(word as u16).to_le_bytes());
        }
    }

    fn extents(&self, clusters: &[usize], len: usize) -> Vec<Range<usize>> {
        extents(clusters.iter().map(|&cluster| self.place(cluster)), len)
    }
}

struct File {
    entry: usize,
    len: usize,
    clusters: Vec<usize>,
}

struct Disk {
    geometry: Geometry,
    files: Vec<File>,
    spare: Vec<usize>,
    /// The clusters of each folder, by its path in lower case. The root has none.
    folders: HashMap<String, Vec<usize>>,
}

/// The length that a disk should have, if `image` starts like one.
pub(super) fn stated_len(image: &[u8]) -> Option<usize> {
    Geometry::read(image).map(|geometry| geometry.stated_len)
}

pub(super) fn open(image: &[u8]) -> Option<Opened> {
    let is_usable = |it: &Geometry| image.len().is_multiple_of(512) && image.len() >= it.stated_len / 2;
    let geometry = Geometry::read(image).filter(is_usable)?;
    let owned = bitvec![0; FIRST_CLUSTER + geometry.clusters];
    let folders = HashMap::from([(String::new(), Vec::new())]);
    let mut disk =
        Disk { geometry: geometry.clone(), files: Vec::new(), spare: Vec::new(), folders: HashMap::new() };
    let root = [geometry.root.clone()];
    let mut walk = Walk {
        image,
        geometry,
        owned,
        structure: root.to_vec(),
        files: Vec::new(),
        parts: Vec::new(),
        folders,
    };
    if let Err(damage) = walk.folder(&root, "", 0) {
        return Some(Opened::damaged(NAME, disk, damage));
    }
    let Walk { geometry, owned, structure, files, mut parts, folders, .. } = walk;
    let unowned = owned.iter_zeros().skip(FIRST_CLUSTER).map(|number| Unowned {
        number,
        place: geometry.place(number),
        is_marked_free: geometry.link(image, number) == 0,
    });
    (disk.files, disk.spare) = (files, spare_blocks(image, &unowned.collect::<Vec<_>>(), geometry.track_len));
    disk.folders = folders;
    for (part, file) in parts.iter_mut().zip(&disk.files).filter(|(part, _)| part.growth == Growth::FREE) {
        part.growth = Growth::UpTo((file.clusters.len() + disk.spare.len()) * geometry.cluster_len);
    }
    Some(Opened { structure, ..Opened::new(NAME, disk, parts) })
}

struct Walk<'a> {
    image: &'a [u8],
    geometry: Geometry,
    owned: BitVec,
    structure: Vec<Range<usize>>,
    files: Vec<File>,
    parts: Vec<Part>,
    folders: HashMap<String, Vec<usize>>,
}

impl Walk<'_> {
    /// Each cluster has one owner, so no walk can loop.
    fn chain(&mut self, mut cluster: usize) -> Result<Vec<usize>, &'static str> {
        let mut chain = Vec::new();
        while !(self.geometry.is_end(cluster) || cluster == 0 && chain.is_empty()) {
            if !(FIRST_CLUSTER..self.owned.len()).contains(&cluster) || self.owned.replace(cluster, true) {
                return Err("a cluster is used twice, or lies outside the disk");
            }
            chain.push(cluster);
            cluster = self.geometry.link(self.image, cluster);
        }
        Ok(chain)
    }

    fn folder(&mut self, places: &[Range<usize>], path: &str, depth: usize) -> Result<(), &'static str> {
        /// Where an entry for a long name has its 13 characters, and how many such entries a name can have.
        const LONG_NAME_UNITS: [usize; 13] = [1, 3, 5, 7, 9, 14, 16, 18, 20, 22, 24, 28, 30];
        const LONGEST_NAME: usize = 20 * LONG_NAME_UNITS.len();

        let mut long_name: Vec<u16> = Vec::new();
        for at in places.iter().flat_map(|place| place.clone().step_by(ENTRY)) {
            let entry = &self.image[at..][..ENTRY];
            match (entry[0], entry[ATTRIBUTES]) {
                (0, _) => break,
                (DELETED | b'.', _) => long_name.clear(),
                (_, LONG_NAME) => {
                    long_name.splice(..0, LONG_NAME_UNITS.map(|at| little_endian(entry, at, 2) as u16));
                    long_name.truncate(LONGEST_NAME);
                }
                (_, attributes) if attributes & LABEL != 0 => long_name.clear(),
                (_, attributes) => {
                    let long: Vec<_> = long_name.drain(..).take_while(|&unit| unit != 0).collect();
                    let path = join(
                        path,
                        &if long.is_empty() { short_name(entry) } else { String::from_utf16_lossy(&long) },
                    );
                    let clusters = self.chain(little_endian(entry, START, 2))?;
                    if attributes & FOLDER == 0 {
                        self.file(File { entry: at, len: little_endian(entry, SIZE, 4), clusters }, path)?;
                    } else if depth == DEEPEST_FOLDER {
                        return Err("its folders lie too deep");
                    } else {
                        let places = self.geometry.extents(&clusters, usize::MAX);
                        self.structure.extend(places.iter().cloned());
                        self.folders.insert(path.to_lowercase(), clusters);
                        self.folder(&places, &path, depth + 1)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn file(&mut self, file: File, path: String) -> Result<(), &'static str> {
        let geometry = &self.geometry;
        let slack = (file.clusters.len() * geometry.cluster_len)
            .checked_sub(file.len)
            .ok_or("a file is longer than its clusters")?;
        let last = file.clusters.last().map(|&last| &self.image[geometry.place(last)]).unwrap_or_default();
        let is_held = hides_a_stream(&last[last.len().saturating_sub(slack)..]);
        let growth = if is_held { Growth::UpTo(file.len) } else { Growth::FREE };
        self.parts.push(Part::new(Some(path), geometry.extents(&file.clusters, file.len), growth));
        self.files.push(file);
        Ok(())
    }
}

fn short_name(entry: &[u8]) -> String {
    let [stem, extension] = [(0..8, 0x08), (8..11, 0x10)].map(|(place, lower_case)| {
        let text = latin1(entry[place].trim_ascii_end());
        if entry[LETTER_CASE] & lower_case != 0 { text.to_ascii_lowercase() } else { text }
    });
    if extension.is_empty() { stem } else { format!("{stem}.{extension}") }
}

fn new_entry(name: &[u8], attributes: u8, cluster: usize) -> [u8; ENTRY] {
    /// 1 January 1980, so that the same edits give the same disk.
    const FIRST_DAY: u8 = 0x21;

    let mut entry = [0; ENTRY];
    entry[..ATTRIBUTES].copy_from_slice(name);
    (entry[ATTRIBUTES], entry[DATE]) = (attributes, FIRST_DAY);
    entry[START..SIZE].copy_from_slice(&(cluster as u16).to_le_bytes());
    entry
}

impl Volume for Disk {
    fn has_folder(&self, path: &str) -> bool {
        self.folders.contains_key(&path.to_lowercase())
    }

    fn create(&self, image: &mut [u8], folder: &str, name: &str, is_folder: bool) -> Result<(), Refusal> {
        let (geometry, (stem, extension)) = (&self.geometry, name.split_once('.').unwrap_or((name, "")));
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "!#$%&'()-@^_`{}~".contains(letter);
        if !(1..=8).contains(&stem.len())
            || extension.len() > 3
            || !stem.chars().chain(extension.chars()).all(is_allowed)
        {
            return Err(Refusal::Because(
                "a name on this disk has up to 8 letters or digits, a dot and 3 more",
            ));
        }
        let clusters = self.folders.get(&folder.to_lowercase());
        let clusters =
            clusters.ok_or(Refusal::Because("a disk with a damaged directory cannot gain a file"))?;
        let mut spare = self.spare.iter().copied();
        let mut claim = |image: &mut [u8]| {
            let cluster = spare.next().ok_or(Refusal::Full { missing: geometry.cluster_len })?;
            image[geometry.place(cluster)].fill(0);
            geometry.set_link(image, cluster, usize::MAX);
            Ok(cluster)
        };
        let root = clusters.is_empty().then(|| geometry.root.clone());
        let places = geometry.extents(clusters, usize::MAX).into_iter().chain(root);
        let unused =
            places.flat_map(|place| place.step_by(ENTRY)).find(|&at| matches!(image[at], 0 | DELETED));
        let at = match (unused, clusters.last()) {
            (Some(at), _) => at,
            (None, None) => return Err(Refusal::Because("the disk's top folder can list no more files")),
            (None, Some(&last)) => {
                let next = claim(image)?;
                geometry.set_link(image, last, next);
                geometry.place(next).start
            }
        };
        let (attributes, own) = if is_folder { (FOLDER, claim(image)?) } else { (ARCHIVE, 0) };
        let padded = format!("{stem:8}{extension:3}").to_ascii_uppercase();
        image[at..][..ENTRY].copy_from_slice(&new_entry(padded.as_bytes(), attributes, own));
        if is_folder {
            let parent = clusters.first().copied().unwrap_or(0);
            let dots = [new_entry(b".          ", FOLDER, own), new_entry(b"..         ", FOLDER, parent)];
            image[geometry.place(own)][..2 * ENTRY].copy_from_slice(dots.as_flattened());
        }
        Ok(())
    }

    fn put(&self, image: &mut Vec<u8>, changed: Changed, _: &mut Effects) -> Result<(), Refusal> {
        let geometry = &self.geometry;
        let (mut free, mut needed) = (Vec::new(), 0);
        for (index, bytes) in &changed {
            let (file, count) = (&self.files[*index], bytes.len().div_ceil(geometry.cluster_len));
            rewrite(image, &geometry.extents(&file.clusters, file.len), &[], &[]);
            for &cluster in file.clusters.iter().skip(count) {
                geometry.set_link(image, cluster, 0);
                free.extend(Some(cluster).filter(|_| !hides_a_stream(&image[geometry.place(cluster)])));
            }
            needed += count.saturating_sub(file.clusters.len());
        }
        free.extend(&self.spare);
        if needed > free.len() {
            return Err(Refusal::Full { missing: (needed - free.len()) * geometry.cluster_len });
        }
        let mut free = free.into_iter();
        for (index, bytes) in &changed {
            let (file, count) = (&self.files[*index], bytes.len().div_ceil(geometry.cluster_len));
            let clusters: Vec<_> = file.clusters.iter().copied().chain(&mut free).take(count).collect();
            if clusters != file.clusters {
                for (position, &cluster) in clusters.iter().enumerate() {
                    geometry.set_link(
                        image,
                        cluster,
                        clusters.get(position + 1).copied().unwrap_or(usize::MAX),
                    );
                }
            }
            rewrite(image, &[], &geometry.extents(&clusters, bytes.len()), bytes);
            let start = clusters.first().copied().unwrap_or(0);
            image[file.entry + START..][..2].copy_from_slice(&(start as u16).to_le_bytes());
            image[file.entry + SIZE..][..4].copy_from_slice(&(bytes.len() as u32).to_le_bytes());
        }
        Ok(())
    }
}
