//! What streams lie in: archives, disks, CDs, ROM dumps and packed programs.
//!
//! A medium recognises its bytes, opens them, and puts changes back. Each is one file and one row of
//! [`MEDIA`]. [`container`] applies the table until only plain bytes are left.

mod amiga;
pub(crate) mod archive;
pub(crate) mod container;
pub(crate) mod cue;
mod dump;
mod fat;
pub(crate) mod foreign;
mod iso;
pub(crate) mod program;
mod raw_cd;
pub(crate) mod rom;
mod spare;

use std::borrow::Cow;
use std::ops::Range;

/// The first row that recognises the bytes wins.
const MEDIA: &[Opener] = &[
    Opener::Form(raw_cd::open),
    Opener::Form(dump::open),
    Opener::Volume(archive::open),
    Opener::Volume(amiga::open),
    Opener::Volume(iso::open),
    Opener::Volume(fat::open),
    Opener::Volume(program::open),
];

type OpenForm = fn(&mut Cow<[u8]>) -> Option<Box<dyn Form>>;

enum Opener {
    /// It rearranges the bytes, in place so that a CD needs no second copy.
    Form(OpenForm),
    Volume(fn(&[u8]) -> Option<Opened>),
}

/// A medium that holds one run of bytes in another order, or with other bytes among them.
trait Form: Send + Sync {
    fn name(&self) -> &'static str;
    /// Where the file as given has a plain byte.
    fn outer(&self, inner: usize) -> usize;
    fn inner(&self, outer: usize) -> Option<usize>;
    fn can_grow(&self) -> bool;
    /// Sees the plain bytes once before they change.
    fn remember(&mut self, _plain: &[u8]) {}
    fn close(&self, plain: &mut Vec<u8>) -> Result<(), Refusal>;
}

/// A medium that holds several parts.
trait Volume: Send + Sync {
    /// Gives the parts with these indexes their new bytes. Each is within its part's [`Growth`].
    fn put(&self, image: &mut Vec<u8>, changed: Vec<(usize, Vec<u8>)>) -> Result<(), Refusal>;
    /// Writes over bytes that lie in no part.
    fn put_loose(&self, image: &mut [u8], at: usize, bytes: &[u8]) {
        image[at..][..bytes.len()].copy_from_slice(bytes);
    }
}

struct Opened {
    name: &'static str,
    volume: Box<dyn Volume>,
    parts: Vec<Part>,
    /// Directories and the like. Bytes that are neither here nor in a part are searched as they lie.
    structure: Vec<Range<usize>>,
    /// Why it has no parts, if its directory cannot be trusted.
    damage: Option<&'static str>,
}

impl Opened {
    fn damaged(name: &'static str, volume: Box<dyn Volume>, damage: &'static str) -> Self {
        Self { name, volume, parts: Vec::new(), structure: Vec::new(), damage: Some(damage) }
    }
}

struct Part {
    /// With `/` between its folders. It is as the medium has it, and not safe as a path.
    path: Option<String>,
    extents: Vec<Range<usize>>,
    growth: Growth,
}

/// How a part's length may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Growth {
    Fixed,
    /// To any length up to this.
    UpTo(usize),
    /// It is a stream behind a program's own unpacking code.
    Program(program::Limits),
}

impl Growth {
    pub const FREE: Self = Self::UpTo(usize::MAX);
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
fn big_endian(bytes: &[u8], at: usize, width: usize) -> usize {
    bytes.iter().skip(at).take(width).fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn little_endian(bytes: &[u8], at: usize, width: usize) -> usize {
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
