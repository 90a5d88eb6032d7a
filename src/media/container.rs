//! Opens a file through all its media, down to leaves of plain bytes, and closes it again.

use super::foreign::{self, Foreign};
use super::{Form, Growth, MEDIA, Opened, Opener, Part, Refusal, gaps};
use std::borrow::Cow;
use std::ops::Range;

/// A program in an archive on a disk is three deep.
const DEEPEST: usize = 4;

/// Plain bytes in which streams can be sought and placed.
pub(crate) struct Leaf {
    /// Its name on the medium, if it is a file there or lies in one.
    pub path: Option<String>,
    /// It is all of the file at `path`.
    pub is_file: bool,
    pub growth: Growth,
    /// It is an archive or an image that we do not open, so nothing in it may change.
    pub foreign: Option<&'static Foreign>,
    /// It lies on a medium whose directory is damaged, so the ends of its files are unknown.
    pub is_unmapped: bool,
    extents: Vec<Range<usize>>,
}

enum Node {
    Leaf(usize),
    Volume { opened: Opened, parts: Vec<Node>, loose: Vec<(Range<usize>, usize)> },
}

/// Changes one leaf's bytes.
type Edit<'e, E> = &'e mut dyn FnMut(usize, &mut Vec<u8>) -> Result<(), E>;

pub(crate) struct Container<'a> {
    plain: Cow<'a, [u8]>,
    form: Option<Box<dyn Form>>,
    root: Node,
    pub leaves: Vec<Leaf>,
    /// Each medium whose directory is damaged, and how.
    pub damage: Vec<(&'static str, &'static str)>,
    /// Every extent, in order: where it lies, its leaf, and where it starts in that leaf.
    index: Vec<(Range<usize>, usize, usize)>,
}

impl<'a> Container<'a> {
    pub fn open(mut bytes: Cow<'a, [u8]>, flat: bool) -> Self {
        let mut forms = MEDIA.iter().filter(|_| !flat);
        let form = forms.find_map(|row| if let Opener::Form(open) = row { open(&mut bytes) } else { None });
        let growth =
            if form.as_ref().is_none_or(|form| form.can_grow()) { Growth::FREE } else { Growth::Fixed };
        let mut tree = Tree { flat, leaves: Vec::new(), damage: Vec::new() };
        let whole = Part { path: None, extents: std::iter::once(0..bytes.len()).collect(), growth };
        let root = tree.open(&bytes, whole, false, 0);
        let mut index = Vec::new();
        for (number, leaf) in tree.leaves.iter().enumerate() {
            let mut start = 0;
            for extent in &leaf.extents {
                index.push((extent.clone(), number, start));
                start += extent.len();
            }
        }
        index.sort_unstable_by_key(|(extent, ..)| extent.start);
        Self { plain: bytes, form, root, leaves: tree.leaves, damage: tree.damage, index }
    }

    /// The media of the file itself, outermost first.
    pub fn names(&self) -> Vec<&'static str> {
        let volume = if let Node::Volume { opened, .. } = &self.root { Some(opened.name) } else { None };
        self.form.iter().map(|form| form.name()).chain(volume).collect()
    }

    /// Whether opening it rearranged its bytes.
    pub fn has_form(&self) -> bool {
        self.form.is_some()
    }

    /// Whether its only leaf is all of it, as in a ROM.
    pub fn is_one_leaf(&self) -> bool {
        matches!(self.root, Node::Leaf(_))
    }

    pub fn read(&self, leaf: usize) -> Cow<'_, [u8]> {
        gather(&self.plain, &self.leaves[leaf].extents)
    }

    pub fn len(&self, leaf: usize) -> usize {
        self.leaves[leaf].extents.iter().map(Range::len).sum()
    }

    /// Where the file as given has a leaf's byte. Past the leaf's end, it counts on.
    pub fn outer(&self, leaf: usize, mut at: usize) -> usize {
        let mut extents = self.leaves[leaf].extents.iter().peekable();
        while let Some(extent) = extents.next() {
            if at < extent.len() || extents.peek().is_none() {
                at += extent.start;
                break;
            }
            at -= extent.len();
        }
        self.form.as_ref().map_or(at, |form| form.outer(at))
    }

    /// The leaf that has this byte of the file as given, and its place there.
    pub fn locate(&self, outer: usize) -> Option<(usize, usize)> {
        let at = self.form.as_ref().map_or(Some(outer), |form| form.inner(outer))?;
        let before = self.index.partition_point(|(extent, ..)| extent.start <= at).checked_sub(1)?;
        let (extent, leaf, start) = &self.index[before];
        extent.contains(&at).then(|| (*leaf, start + at - extent.start))
    }

    /// The file with `edit` applied to each of `changed`, which is in order. All else stays as it is.
    pub fn close<E: From<Refusal>>(mut self, changed: &[usize], edit: Edit<E>) -> Result<Vec<u8>, E> {
        let mut plain = self.plain.into_owned();
        self.form.iter_mut().for_each(|form| form.remember(&plain));
        self.root.apply(&mut plain, changed, edit)?;
        self.form.iter().try_for_each(|form| form.close(&mut plain))?;
        Ok(plain)
    }
}

fn gather<'a>(bytes: &'a [u8], extents: &[Range<usize>]) -> Cow<'a, [u8]> {
    match extents {
        [only] => bytes[only.clone()].into(),
        _ => extents.iter().map(|extent| &bytes[extent.clone()]).collect::<Vec<_>>().concat().into(),
    }
}

/// Where the file has `inner`, which counts in the bytes of `outer`.
fn compose(outer: &[Range<usize>], inner: &[Range<usize>]) -> Vec<Range<usize>> {
    let ends: Vec<usize> =
        outer.iter().scan(0, |end, extent| Some(*end + extent.len()).inspect(|&it| *end = it)).collect();
    let mut composed = Vec::new();
    for Range { mut start, end } in inner.iter().cloned() {
        while start < end {
            let index = ends.partition_point(|&extent_end| extent_end <= start);
            let (from, len) = (outer[index].end - (ends[index] - start), end.min(ends[index]) - start);
            composed.push(from..from + len);
            start += len;
        }
    }
    composed
}

fn open_volume(bytes: &[u8]) -> Option<Opened> {
    MEDIA.iter().find_map(|row| if let Opener::Volume(open) = row { open(bytes) } else { None })
}

struct Tree {
    flat: bool,
    leaves: Vec<Leaf>,
    damage: Vec<(&'static str, &'static str)>,
}

impl Tree {
    /// The extents of `part` count in the whole file here.
    fn open(&mut self, bytes: &[u8], part: Part, is_file: bool, depth: usize) -> Node {
        let Some(mut opened) = (!self.flat && depth < DEEPEST).then(|| open_volume(bytes)).flatten() else {
            let Part { path, extents, growth } = part;
            let foreign = foreign::recognise(bytes).filter(|_| !self.flat);
            self.leaves.push(Leaf { path, is_file, growth, foreign, is_unmapped: false, extents });
            return Node::Leaf(self.leaves.len() - 1);
        };
        self.damage.extend(opened.damage.map(|damage| (opened.name, damage)));
        let mut taken = std::mem::take(&mut opened.structure);
        let mut parts = Vec::new();
        for inner in &opened.parts {
            taken.extend(inner.extents.iter().cloned());
            let path =
                [part.path.as_deref(), inner.path.as_deref()].into_iter().flatten().collect::<Vec<_>>();
            let child = Part {
                path: (!path.is_empty()).then(|| path.join("/")),
                extents: compose(&part.extents, &inner.extents),
                growth: inner.growth,
            };
            parts.push(self.open(&gather(bytes, &inner.extents), child, inner.path.is_some(), depth + 1));
        }
        let mut loose = Vec::new();
        for gap in gaps(taken, bytes.len()) {
            loose.push((gap.clone(), self.leaves.len()));
            self.leaves.push(Leaf {
                path: part.path.clone(),
                is_file: false,
                growth: Growth::Fixed,
                foreign: None,
                is_unmapped: opened.damage.is_some(),
                extents: compose(&part.extents, &[gap]),
            });
        }
        Node::Volume { opened, parts, loose }
    }
}

impl Node {
    fn has_any(&self, changed: &[usize]) -> bool {
        match self {
            Self::Leaf(leaf) => changed.binary_search(leaf).is_ok(),
            Self::Volume { parts, loose, .. } => {
                parts.iter().any(|part| part.has_any(changed))
                    || loose.iter().any(|(_, leaf)| changed.binary_search(leaf).is_ok())
            }
        }
    }

    fn apply<E: From<Refusal>>(
        &self,
        bytes: &mut Vec<u8>,
        changed: &[usize],
        edit: Edit<E>,
    ) -> Result<(), E> {
        let (opened, parts, loose) = match self {
            _ if !self.has_any(changed) => return Ok(()),
            Self::Leaf(leaf) => return edit(*leaf, bytes),
            Self::Volume { opened, parts, loose } => (opened, parts, loose),
        };
        for (range, leaf) in loose.iter().filter(|(_, leaf)| changed.binary_search(leaf).is_ok()) {
            let mut new = bytes[range.clone()].to_vec();
            edit(*leaf, &mut new)?;
            if new.len() != range.len() {
                return Err(Refusal::Because("bytes that lie in no file cannot change their length").into());
            }
            opened.volume.put_loose(bytes, range.start, &new);
        }
        let mut new_parts = Vec::new();
        for (index, node) in parts.iter().enumerate().filter(|(_, node)| node.has_any(changed)) {
            let part = &opened.parts[index];
            let mut new = gather(bytes, &part.extents).into_owned();
            let old_len = new.len();
            node.apply(&mut new, changed, edit)?;
            match part.growth {
                Growth::UpTo(most) if new.len() > most => Err(Refusal::Full { missing: new.len() - most })?,
                Growth::Fixed if new.len() != old_len => {
                    Err(Refusal::Because("one of its files cannot change its length"))?
                }
                _ => new_parts.push((index, new)),
            }
        }
        let hashes: Vec<_> = new_parts.iter().map(|(index, new)| (*index, crc32fast::hash(new))).collect();
        opened.volume.put(bytes, new_parts)?;

        // The medium is read again, as the game will read it.
        let again = open_volume(bytes).filter(|again| again.damage == opened.damage);
        let reads_back = |&(index, hash): &(usize, u32)| {
            let part = again.as_ref().and_then(|again| again.parts.get(index));
            part.is_some_and(|part| crc32fast::hash(&gather(bytes, &part.extents)) == hash)
        };
        match hashes.iter().all(reads_back) {
            true => Ok(()),
            false => Err(Refusal::Because("the changed medium does not read back as it should").into()),
        }
    }
}
