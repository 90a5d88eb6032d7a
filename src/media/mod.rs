//! What streams lie in: archives, disks, CDs, ROM dumps and packed programs.
//!
//! A medium recognises its bytes, opens them, and puts changes back. Each is one file and one row of
//! [`MEDIA`]. A [`bundle`] compresses its files, so those have no offset in it.

mod amiga;
pub(crate) mod archive;
pub(crate) mod bundle;
pub(crate) mod chunks;
pub(crate) mod cue;
pub(crate) mod cut;
mod dump;
pub(crate) mod encoding;
mod fat;
pub(crate) mod foreign;
mod hunks;
mod iso;
pub(crate) mod medium;
pub(crate) mod program;
mod raw_cd;
pub(crate) mod rom;
mod sensible;
mod sky;
mod spare;

use std::borrow::Cow;
use std::ops::Range;

/// The first row that recognises the bytes wins. Manifests have these names, so a row that would open more
/// than it did needs a new one.
const MEDIA: &[Row] = &[
    Row::form("cd-2448", raw_cd::open_2448),
    Row::form("raw-cd", raw_cd::open_2352),
    Row::form("cd-2336", raw_cd::open_2336),
    Row::form("dump", dump::open),
    Row::form("cut-disk", cut::open),
    Row { index: Some(IndexFile { beside: "dsk", extension: "dnr" }), ..Row::volume("sky", sky::open) },
    Row::volume(archive::ID, |bytes, _| archive::open(bytes)),
    Row::volume("sensible", |bytes, _| sensible::open(bytes)),
    Row::volume("amiga", |bytes, _| amiga::open(bytes)),
    Row::volume("iso-tracks", iso::open_tracks),
    Row::volume("iso", iso::open),
    Row::volume("fat", |bytes, _| fat::open(bytes)),
    Row::volume("program", |bytes, _| program::open(bytes)),
    Row::volume("hunks", |bytes, _| hunks::open_long(bytes)),
    Row::volume("short-hunks", |bytes, _| hunks::open(bytes)),
    Row { is_implied: true, ..Row::volume("sky-alone", |bytes, _| sky::open_alone(bytes)) },
];

pub(crate) struct Row {
    pub id: &'static str,
    opener: Opener,
    pub index: Option<IndexFile>,
    /// Manifests before version 4 do not name it, though their games were read so.
    pub is_implied: bool,
}

/// The extensions of a medium and of its directory, which is a file of its own.
pub(crate) struct IndexFile {
    pub beside: &'static str,
    pub extension: &'static str,
}

impl Row {
    const fn form(id: &'static str, open: OpenForm) -> Self {
        Self { id, opener: Opener::Form(open), index: None, is_implied: false }
    }

    const fn volume(id: &'static str, open: OpenVolume) -> Self {
        Self { id, opener: Opener::Volume(open), index: None, is_implied: false }
    }

    fn open_volume(&self, bytes: &[u8], index: Option<&[u8]>) -> Option<Opened> {
        match self.opener {
            Opener::Volume(open) => open(bytes, index),
            Opener::Form(_) => None,
        }
    }
}

pub(crate) fn rows() -> &'static [Row] {
    MEDIA
}

pub(crate) fn index_files() -> impl Iterator<Item = &'static IndexFile> {
    MEDIA.iter().filter_map(|row| row.index.as_ref())
}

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
    MEDIA.iter().any(|row| row.id == id && matches!(row.opener, Opener::Form(_)))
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
        Err(TAKES_NO_FILES)
    }
    fn has_folder(&self, _path: &str) -> bool {
        true
    }
}

/// New bytes, each with the number of what gets them.
pub(crate) type Changed = Vec<(usize, Vec<u8>)>;

const UNREADABLE: Refusal = Refusal::Because("the changed medium does not read back as it should");
pub(crate) const TAKES_NO_FILES: Refusal =
    Refusal::Because("only a folder, a zip, and an Amiga or FAT disk can gain a file");

/// What closing did beside changing the bytes.
#[derive(Default)]
pub(crate) struct Effects {
    /// The new bytes of the index.
    pub index: Option<Vec<u8>>,
    /// Each part that lies elsewhere now.
    pub moves: Vec<Move>,
    /// The sectors that a CD gained.
    added_sectors: Range<usize>,
    /// The files on a CD that were written.
    written: Vec<WrittenFile>,
}

/// A file's sectors in the image as it was, and its last one now.
struct WrittenFile {
    old: Range<usize>,
    last: usize,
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
    /// A file that it needs did not come with it. This says which, and what to do.
    Lacking(&'static str),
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

/// What a medium's directory says of one of its files.
#[derive(Clone)]
pub(crate) struct Part {
    /// With `/` between its folders. It is as the medium has it, and not safe as a path.
    pub path: Option<String>,
    /// Its path is a number that the game uses, and no name that people gave it.
    pub is_numbered: bool,
    extents: Vec<Range<usize>>,
    pub growth: Growth,
    /// Its first sector, on a CD.
    pub sector: Option<usize>,
    /// It is one stream behind a header of this length. The medium keeps all that leads to that stream right.
    pub header_len: usize,
    /// Where the medium has addresses of this part's bytes, in 32 bits with the high byte first.
    pub pointers: Vec<usize>,
}

impl Part {
    fn new(path: Option<String>, extents: Vec<Range<usize>>, growth: Growth) -> Self {
        Self { path, is_numbered: false, extents, growth, sector: None, header_len: 0, pointers: Vec::new() }
    }

    /// One that has no name, and lies in one place.
    fn stretch(place: Range<usize>, growth: Growth) -> Self {
        Self::new(None, vec![place], growth)
    }

    pub fn len(&self) -> usize {
        self.extents.iter().map(Range::len).sum()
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
    /// It can gain longs from this offset on, and none of its bytes may move.
    Appending(usize),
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

    fn check(self, old_len: usize, new_len: usize) -> Result<(), Refusal> {
        match self {
            Self::UpTo(most) if new_len > most => Err(Refusal::Full { missing: new_len - most }),
            Self::Barred(why) if new_len != old_len => Err(Refusal::Because(why)),
            Self::Fixed if new_len != old_len => {
                Err(Refusal::Because("one of its files cannot change its length"))
            }
            _ => Ok(()),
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
