//! What streams lie in: archives, disks, CDs, ROM dumps and packed programs.
//!
//! A medium recognises its bytes, opens them, and puts changes back. Each is one file and one row of
//! [`MEDIA`]. [`container`] applies the table until only plain bytes are left. A [`bundle`] compresses its files,
//! so those have no offset in it.

mod amiga;
pub(crate) mod archive;
pub(crate) mod bundle;
pub(crate) mod container;
pub(crate) mod cue;
mod cut;
mod dump;
mod fat;
pub(crate) mod foreign;
mod iso;
pub(crate) mod program;
mod raw_cd;
pub(crate) mod rom;
pub(crate) mod sky;
mod spare;

use std::borrow::Cow;
use std::ops::Range;

/// The first row that recognises the bytes wins. Manifests have these names, so a row that would open more
/// than it did needs a new one.
const MEDIA: &[(&str, Opener)] = &[
    ("cd-2448", Opener::Form(raw_cd::open_2448)),
    ("raw-cd", Opener::Form(raw_cd::open_2352)),
    ("cd-2336", Opener::Form(raw_cd::open_2336)),
    ("dump", Opener::Form(dump::open)),
    ("cut-disk", Opener::Form(cut::open)),
    (sky::ID, Opener::Volume(sky::open)),
    (archive::ID, Opener::Volume(|bytes, _| archive::open(bytes))),
    ("amiga", Opener::Volume(|bytes, _| amiga::open(bytes))),
    ("iso-tracks", Opener::Volume(iso::open_tracks)),
    ("iso", Opener::Volume(iso::open)),
    ("fat", Opener::Volume(|bytes, _| fat::open(bytes))),
    ("program", Opener::Volume(|bytes, _| program::open(bytes))),
];

type OpenForm = fn(&mut Cow<[u8]>) -> Option<Box<dyn Form>>;

/// It gets the bytes, and those of their index: a cue sheet, or a directory in a file of its own.
type OpenVolume = fn(&[u8], Option<&[u8]>) -> Option<Opened>;

enum Opener {
    /// It rearranges the bytes, in place so that a CD needs no second copy.
    Form(OpenForm),
    Volume(OpenVolume),
}

/// Whether the row of this name rearranges the bytes that it opens.
pub(crate) fn rearranges(id: &str) -> bool {
    MEDIA.iter().any(|(name, opener)| *name == id && matches!(opener, Opener::Form(_)))
}

/// A medium that holds one run of bytes in another order, or with other bytes among them.
trait Form: Send + Sync {
    fn name(&self) -> &'static str;
    /// Where the file as given has a plain byte.
    fn outer(&self, inner: usize) -> usize;
    fn inner(&self, outer: usize) -> Option<usize>;
    fn can_grow(&self) -> bool;
    /// How many bytes the file lacks, if its plain bytes lack this many.
    fn missing(&self, plain: usize) -> usize {
        plain
    }
    /// Sees the plain bytes once before they change.
    fn remember(&mut self, _plain: &[u8]) {}
    fn close(&self, plain: &mut Vec<u8>, effects: &Effects) -> Result<(), Refusal>;
}

/// A medium that holds several parts.
trait Volume: Send + Sync {
    /// Gives the parts with these indexes their new bytes. Each is within its part's [`Growth`].
    fn put(&self, image: &mut Vec<u8>, changed: Changed, effects: &mut Effects) -> Result<(), Refusal>;
    /// Writes over bytes that lie in no part.
    fn put_loose(&self, image: &mut [u8], at: usize, bytes: &[u8]) {
        image[at..][..bytes.len()].copy_from_slice(bytes);
    }
    /// Makes an empty file or folder in `folder`, which exists.
    fn create(&self, _image: &mut [u8], _folder: &str, _name: &str, _is_folder: bool) -> Result<(), Refusal> {
        Err(Refusal::Because("only a folder, a zip, and an Amiga or FAT disk can gain a file"))
    }
    fn has_folder(&self, _path: &str) -> bool {
        true
    }
}

type Changed = Vec<(usize, Vec<u8>)>;

/// What closing did beside changing the bytes.
#[derive(Default)]
pub(crate) struct Effects {
    /// The new bytes of the index.
    pub index: Option<Vec<u8>>,
    /// Each part that lies elsewhere now.
    pub moves: Vec<Move>,
    /// The sectors that a CD gained.
    added_sectors: Range<usize>,
}

pub(crate) struct Move {
    pub path: String,
    /// Offsets in the file as given.
    pub offsets: [usize; 2],
    /// Its old and new first sector, on a CD.
    pub sectors: Option<[usize; 2]>,
}

struct Opened {
    name: &'static str,
    volume: Box<dyn Volume>,
    parts: Vec<Part>,
    /// Directories and the like. Bytes that are neither here nor in a part are searched as they lie.
    structure: Vec<Range<usize>>,
    faults: Vec<Fault>,
}

/// What is wrong with a medium.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Fault {
    /// Its directory cannot be trusted, so it has no parts.
    Directory(&'static str),
    Cut {
        missing: usize,
    },
    /// Its map of free blocks is false.
    Bitmap,
    /// A block of the file with this path has a wrong checksum.
    Block(String),
}

impl Opened {
    fn new(name: &'static str, volume: impl Volume + 'static, parts: Vec<Part>) -> Self {
        Self { name, volume: Box::new(volume), parts, structure: Vec::new(), faults: Vec::new() }
    }

    fn damaged(name: &'static str, volume: impl Volume + 'static, damage: &'static str) -> Self {
        Self { faults: vec![Fault::Directory(damage)], ..Self::new(name, volume, Vec::new()) }
    }

    fn is_damaged(&self) -> bool {
        self.faults.iter().any(|fault| matches!(fault, Fault::Directory(_)))
    }
}

struct Part {
    /// With `/` between its folders. It is as the medium has it, and not safe as a path.
    path: Option<String>,
    extents: Vec<Range<usize>>,
    growth: Growth,
    /// Its first sector, on a CD.
    sector: Option<usize>,
}

impl Part {
    fn new(path: Option<String>, extents: Vec<Range<usize>>, growth: Growth) -> Self {
        Self { path, extents, growth, sector: None }
    }
}

/// How a part's length may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Growth {
    Fixed,
    /// Nothing in it may get longer, for this reason.
    Barred(&'static str),
    /// To any length up to this.
    UpTo(usize),
    /// Up to this where it is, and further if it may move.
    Moving(usize),
    /// It is a stream behind a program's own unpacking code.
    Program(program::Limits),
}

impl Growth {
    pub const FREE: Self = Self::UpTo(usize::MAX);

    /// The most bytes that the part may have, if its length can change.
    pub fn limit(self, may_move: bool) -> Option<usize> {
        match self {
            Self::Moving(_) if may_move => Some(usize::MAX),
            Self::UpTo(most) | Self::Moving(most) => Some(most),
            _ => None,
        }
    }
}

/// Why a medium cannot take a change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Refusal {
    Full { missing: usize },
    Because(&'static str),
}

/// Folders may lie this deep, which bounds the length of a path.
const DEEPEST_FOLDER: usize = 32;

fn join(folder: &str, name: &str) -> String {
    let name = name.replace('/', "_");
    if folder.is_empty() { name } else { format!("{folder}/{name}") }
}

/// Names on old media are in code pages that nothing records. Latin-1 keeps them apart.
fn latin1(name: &[u8]) -> String {
    name.iter().map(|&byte| char::from(byte)).collect()
}

/// The number in these bytes, or 0 for those that are missing.
pub(crate) fn big_endian(bytes: &[u8], at: usize, width: usize) -> usize {
    bytes.iter().skip(at).take(width).fold(0, |number, &byte| number << 8 | usize::from(byte))
}

pub(crate) fn little_endian(bytes: &[u8], at: usize, width: usize) -> usize {
    bytes.iter().skip(at).take(width).rfold(0, |number, &byte| number << 8 | usize::from(byte))
}

/// The first `len` bytes of `blocks`, with neighbours joined.
fn extents(blocks: impl IntoIterator<Item = Range<usize>>, mut len: usize) -> Vec<Range<usize>> {
    let mut extents: Vec<Range<usize>> = Vec::new();
    for block in blocks {
        let taken = block.start..block.start + block.len().min(len);
        len -= taken.len();
        match extents.last_mut() {
            _ if taken.is_empty() => {}
            Some(last) if last.end == taken.start => last.end = taken.end,
            _ => extents.push(taken),
        }
    }
    extents
}

/// Clears `old`, and spreads `bytes` over `new`.
fn rewrite(image: &mut [u8], old: &[Range<usize>], new: &[Range<usize>], mut bytes: &[u8]) {
    old.iter().for_each(|extent| image[extent.clone()].fill(0));
    for extent in new {
        image[extent.clone()]
            .copy_from_slice(bytes.split_off(..extent.len()).expect("the extents are as long"));
    }
}

/// `ranges` in order, with those that touch made one.
pub(crate) fn merge(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        last.end = if touches { last.end.max(next.end) } else { last.end };
        touches
    });
    ranges
}

/// The parts of `0..len` that none of `taken` covers.
pub(crate) fn gaps(mut taken: Vec<Range<usize>>, len: usize) -> Vec<Range<usize>> {
    taken.sort_unstable_by_key(|range| range.start);
    let (mut gaps, mut free) = (Vec::new(), 0);
    for range in taken.into_iter().chain(std::iter::once(len..len)) {
        gaps.extend(Some(free..range.start.min(len)).filter(|gap| !gap.is_empty()));
        free = free.max(range.end);
    }
    gaps
}
