//! Opens a file through all its media, down to leaves of plain bytes, and closes it again.

use super::foreign::{self, Foreign};
use super::{Effects, Fault, Form, Growth, MEDIA, Opened, Opener, Part, Refusal, gaps};
use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

/// A program in an archive on a disk is three deep.
const DEEPEST: usize = 4;

/// Which media to look for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Opening<'a> {
    /// None, and not even those that we refuse.
    pub is_flat: bool,
    /// Only the rows with these names.
    pub only: Option<&'a [String]>,
    /// The file beside this one that describes it.
    pub index: Option<&'a [u8]>,
}

impl Opening<'_> {
    fn rows(&self) -> impl Iterator<Item = &'static (&'static str, Opener)> {
        MEDIA
            .iter()
            .filter(|(id, _)| !self.is_flat && self.only.is_none_or(|only| only.iter().any(|it| it == id)))
    }
}

/// Plain bytes in which streams can be sought and placed.
pub(crate) struct Leaf {
    /// Its name on the medium, if it is a file there or lies in one.
    pub path: Option<String>,
    /// It is all of the file at `path`.
    pub is_file: bool,
    pub growth: Growth,
    /// It is an archive or an image that we do not open, so nothing in it may change.
    pub foreign: Option<&'static Foreign>,
    /// The row of the medium that holds it.
    pub medium: Option<&'static str>,
    /// It lies on a medium with a sound directory, and in none of its files.
    pub is_unlisted: bool,
    /// Its first sector, on a CD.
    pub sector: Option<usize>,
    extents: Vec<Range<usize>>,
}

enum Layer {
    Leaf(usize),
    Volume { id: &'static str, opened: Opened, parts: Vec<Layer>, loose: Vec<(Range<usize>, usize)> },
}

/// Changes one leaf's bytes.
type Edit<'e, E> = &'e mut dyn FnMut(usize, &mut Vec<u8>) -> Result<(), E>;

pub(crate) struct Container<'a> {
    plain: Cow<'a, [u8]>,
    form: Option<Box<dyn Form>>,
    root: Layer,
    index: Option<Vec<u8>>,
    pub leaves: Vec<Leaf>,
    /// The rows that opened it, at any depth.
    pub media: Vec<&'static str>,
    /// What is wrong, and with which medium.
    pub faults: Vec<(&'static str, Fault)>,
    /// Every extent, in order: where it lies, its leaf, and where it starts in that leaf.
    extents: Vec<(Range<usize>, usize, usize)>,
}

impl<'a> Container<'a> {
    pub fn open(mut bytes: Cow<'a, [u8]>, opening: Opening) -> Self {
        let mut opener = Unfolding { opening, leaves: Vec::new(), media: Vec::new(), faults: Vec::new() };
        let form = opening.rows().find_map(|(id, row)| match row {
            Opener::Form(open) => open(&mut bytes).inspect(|_| opener.media.push(id)),
            Opener::Volume(_) => None,
        });
        let growth =
            if form.as_ref().is_none_or(|form| form.can_grow()) { Growth::FREE } else { Growth::Fixed };
        let root = opener.open(
            &bytes,
            Part::new(None, std::iter::once(0..bytes.len()).collect(), growth),
            false,
            &[],
        );
        let Unfolding { leaves, media, mut faults, .. } = opener;
        if let Some(form) = &form {
            let lacking = faults.extract_if(.., |(_, fault)| matches!(fault, Fault::Cut { .. })).next();
            let missing =
                form.missing(if let Some((_, Fault::Cut { missing })) = lacking { missing } else { 0 });
            faults.extend((missing > 0).then(|| (form.name(), Fault::Cut { missing })));
        }
        let mut extents = Vec::new();
        for (number, leaf) in leaves.iter().enumerate() {
            let mut start = 0;
            for extent in &leaf.extents {
                extents.push((extent.clone(), number, start));
                start += extent.len();
            }
        }
        extents.sort_unstable_by_key(|(extent, ..)| extent.start);
        Self { plain: bytes, form, root, index: opening.index.map(Vec::from), leaves, media, faults, extents }
    }

    /// The media of the file itself, outermost first.
    pub fn names(&self) -> Vec<&'static str> {
        let volume = if let Layer::Volume { opened, .. } = &self.root { Some(opened.name) } else { None };
        self.form.iter().map(|form| form.name()).chain(volume).collect()
    }

    /// Whether its only leaf is all of it, as in a ROM.
    pub fn is_one_leaf(&self) -> bool {
        matches!(self.root, Layer::Leaf(_))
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
        let before = self.extents.partition_point(|(extent, ..)| extent.start <= at).checked_sub(1)?;
        let (extent, leaf, start) = &self.extents[before];
        extent.contains(&at).then(|| (*leaf, start + at - extent.start))
    }

    /// The file with `edit` applied to each of `changed`, which is in order, and with the files of `added`.
    /// All else stays as it is.
    pub fn close<E: From<Refusal>>(
        mut self,
        changed: &[usize],
        edit: Edit<E>,
        added: &[(&str, &[u8])],
    ) -> Result<(Vec<u8>, Effects), E> {
        let (mut plain, mut effects) = (self.plain.into_owned(), Effects::default());
        self.form.iter_mut().for_each(|form| form.remember(&plain));
        self.root.apply(&mut plain, changed, edit, self.index.as_deref(), &mut effects)?;
        for (path, bytes) in added {
            let Layer::Volume { id, .. } = self.root else {
                return Err(Refusal::Because(
                    "only a folder, a zip, and an Amiga or FAT disk can gain a file",
                )
                .into());
            };
            add(id, &mut plain, path, bytes)?;
        }
        if let Some(form) = &self.form {
            form.close(&mut plain, &effects)?;
            effects.moves.iter_mut().for_each(|moved| moved.offsets = moved.offsets.map(|at| form.outer(at)));
        }
        Ok((plain, effects))
    }
}

/// Opens a changed medium again, as the game will.
fn reopen(id: &str, bytes: &[u8], index: Option<&[u8]>) -> Result<Opened, Refusal> {
    let opened = MEDIA.iter().find_map(|row| match row {
        (name, Opener::Volume(open)) if *name == id => open(bytes, index),
        _ => None,
    });
    opened.ok_or(UNREADABLE)
}

const UNREADABLE: Refusal = Refusal::Because("the changed medium does not read back as it should");

/// Makes an empty file, with its folders, and lets it grow.
fn add(id: &str, image: &mut Vec<u8>, path: &str, bytes: &[u8]) -> Result<(), Refusal> {
    let part = |opened: &Opened| {
        opened
            .parts
            .iter()
            .position(|part| part.path.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(path)))
    };
    for end in path.match_indices('/').map(|(at, _)| at).chain([path.len()]) {
        let (opened, is_folder) = (reopen(id, image, None)?, end < path.len());
        let (folder, name) = path[..end].rsplit_once('/').unwrap_or(("", &path[..end]));
        if part(&opened).is_some() {
            return Err(Refusal::Because(
                "the disk has a file of that name: extract it by name, and edit that",
            ));
        } else if !is_folder || !opened.volume.has_folder(&path[..end]) {
            opened.volume.create(image, folder, name, is_folder)?;
        }
    }
    let opened = reopen(id, image, None)?;
    opened.volume.put(
        image,
        vec![(part(&opened).ok_or(UNREADABLE)?, bytes.into())],
        &mut Effects::default(),
    )?;
    let again = reopen(id, image, None)?;
    part(&again)
        .filter(|&part| gather(image, &again.parts[part].extents) == bytes)
        .map(drop)
        .ok_or(UNREADABLE)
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

struct Unfolding<'a> {
    opening: Opening<'a>,
    leaves: Vec<Leaf>,
    media: Vec<&'static str>,
    faults: Vec<(&'static str, Fault)>,
}

impl Unfolding<'_> {
    /// The extents of `part` count in the whole file here. `within` has the rows of the media around it.
    fn open(&mut self, bytes: &[u8], part: Part, is_file: bool, within: &[&'static str]) -> Layer {
        let index = self.opening.index.filter(|_| within.is_empty());
        let volume = self.opening.rows().filter(|_| within.len() < DEEPEST).find_map(|(id, row)| match row {
            Opener::Volume(open) => Some((*id, open(bytes, index)?)),
            Opener::Form(_) => None,
        });
        let Some((id, mut opened)) = volume else {
            let Part { path, extents, growth, sector } = part;
            let (foreign, medium) =
                (foreign::recognise(bytes).filter(|_| !self.opening.is_flat), within.last().copied());
            self.leaves.push(Leaf {
                path,
                is_file,
                growth,
                foreign,
                medium,
                is_unlisted: false,
                sector,
                extents,
            });
            return Layer::Leaf(self.leaves.len() - 1);
        };
        if !self.media.contains(&id) {
            self.media.push(id);
        }
        self.faults.extend(opened.faults.iter().map(|fault| (opened.name, fault.clone())));
        let (mut taken, within) = (std::mem::take(&mut opened.structure), [within, &[id]].concat());
        let mut parts = Vec::new();
        for inner in &opened.parts {
            taken.extend(inner.extents.iter().cloned());
            let path =
                [part.path.as_deref(), inner.path.as_deref()].into_iter().flatten().collect::<Vec<_>>();
            let child = Part {
                path: (!path.is_empty()).then(|| path.join("/")),
                extents: compose(&part.extents, &inner.extents),
                ..*inner
            };
            parts.push(self.open(&gather(bytes, &inner.extents), child, inner.path.is_some(), &within));
        }
        let (mut loose, is_unlisted) = (Vec::new(), opened.parts.iter().any(|part| part.path.is_some()));
        let growth = match opened.is_damaged() {
            true => Growth::Barred("the disk's damaged directory cannot take the new length"),
            false => Growth::Fixed,
        };
        for gap in gaps(taken, bytes.len()) {
            loose.push((gap.clone(), self.leaves.len()));
            let (path, extents) = (part.path.clone(), compose(&part.extents, &[gap]));
            self.leaves.push(Leaf {
                path,
                is_file: false,
                growth,
                foreign: None,
                medium: Some(id),
                is_unlisted,
                sector: None,
                extents,
            });
        }
        Layer::Volume { id, opened, parts, loose }
    }
}

impl Layer {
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
        index: Option<&[u8]>,
        effects: &mut Effects,
    ) -> Result<(), E> {
        let (id, opened, parts, loose) = match self {
            _ if !self.has_any(changed) => return Ok(()),
            Self::Leaf(leaf) => return edit(*leaf, bytes),
            Self::Volume { id, opened, parts, loose } => (id, opened, parts, loose),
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
            node.apply(&mut new, changed, edit, None, &mut Effects::default())?;
            match part.growth {
                Growth::UpTo(most) if new.len() > most => Err(Refusal::Full { missing: new.len() - most })?,
                Growth::Barred(why) if new.len() != old_len => Err(Refusal::Because(why))?,
                Growth::Fixed if new.len() != old_len => {
                    Err(Refusal::Because("one of its files cannot change its length"))?
                }
                _ => new_parts.push((index, new)),
            }
        }
        let mut unread: HashSet<_> = new_parts
            .iter()
            .map(|(part, new)| (opened.parts[*part].path.clone(), crc32fast::hash(new)))
            .collect();
        let paths: HashSet<_> = unread.iter().map(|(path, _)| path.clone()).collect();
        opened.volume.put(bytes, new_parts, effects)?;

        let again = reopen(id, bytes, effects.index.as_deref().or(index))?;
        for part in again.parts.iter().filter(|part| paths.contains(&part.path)) {
            unread.remove(&(part.path.clone(), crc32fast::hash(&gather(bytes, &part.extents))));
        }
        if unread.is_empty() && again.is_damaged() == opened.is_damaged() {
            Ok(())
        } else {
            Err(UNREADABLE.into())
        }
    }
}
