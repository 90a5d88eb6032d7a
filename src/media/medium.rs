//! Opens one medium into its pieces, and closes it again.

use super::{
    Changed, Effects, Fault, Form, Growth, MEDIA, Opened, Opener, Part, Refusal, Row, UNREADABLE, gaps,
};
use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

/// Which media to look for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Opening<'a> {
    /// Only the rows with these names.
    pub only: Option<&'a [String]>,
    /// The file beside this one that describes it.
    pub index: Option<&'a [u8]>,
    /// The bytes lie on another medium, so they are no dump.
    pub is_inner: bool,
}

impl Opening<'_> {
    fn rows(&self) -> impl Iterator<Item = &'static Row> {
        MEDIA.iter().filter(|row| self.only.is_none_or(|names| names.iter().any(|name| name == row.id)))
    }

    fn form(&self, bytes: &mut Cow<[u8]>) -> Option<(&'static str, Box<dyn Form>)> {
        if self.is_inner {
            return None;
        }
        self.rows().find_map(|row| match row.opener {
            Opener::Form(open) => Some((row.id, open(bytes)?)),
            Opener::Volume(_) => None,
        })
    }

    fn volume(&self, bytes: &[u8]) -> Option<(&'static Row, Opened)> {
        self.rows().find_map(|row| Some((row, row.open_volume(bytes, self.index)?)))
    }
}

/// A file on a medium, or a stretch between its files.
#[derive(Clone)]
pub(crate) struct Piece {
    pub part: Part,
    /// Its number in the medium's directory. A stretch between files has none.
    listed_as: Option<usize>,
    /// It lies on a medium with a sound directory, and in none of its files.
    pub is_unlisted: bool,
}

impl Piece {
    /// Whether it lies between a medium's files.
    pub fn is_loose(&self) -> bool {
        self.listed_as.is_none()
    }
}

/// Translates between the offsets of a medium and those of its pieces.
pub(crate) struct Atlas {
    form: Option<Arc<dyn Form>>,
    /// In the order of the medium.
    extents: Vec<Extent>,
}

struct Extent {
    place: Range<usize>,
    piece: usize,
    start_in_piece: usize,
}

impl Atlas {
    /// Where the medium has a byte of one of its pieces. Past the piece's end, it counts on.
    pub fn outer(&self, piece: &Piece, at: usize) -> usize {
        let (mut plain, mut left) = (at, at);
        for extent in &piece.part.extents {
            plain = extent.start + left;
            if left < extent.len() {
                break;
            }
            left -= extent.len();
        }
        self.form.as_ref().map_or(plain, |form| form.outer(plain))
    }

    /// The number of the piece that has this byte of the medium, and its place there.
    pub fn inner(&self, outer: usize) -> Option<(usize, usize)> {
        let at = self.form.as_ref().map_or(Some(outer), |form| form.inner(outer))?;
        let behind = self.extents.partition_point(|extent| extent.place.start <= at);
        let extent = &self.extents[behind.checked_sub(1)?];
        extent.place.contains(&at).then(|| (extent.piece, extent.start_in_piece + at - extent.place.start))
    }
}

/// A dump, a volume, or a volume in a dump, such as a raw CD.
pub(crate) struct Medium<'a> {
    plain: Cow<'a, [u8]>,
    form: Option<(&'static str, Arc<dyn Form>)>,
    volume: Option<(&'static Row, Opened)>,
    index: Option<Vec<u8>>,
    /// In the order in which they lie.
    pub pieces: Vec<Piece>,
}

impl<'a> Medium<'a> {
    /// It gives the bytes back if they are no medium.
    pub fn open(mut bytes: Cow<'a, [u8]>, opening: Opening) -> Result<Self, Cow<'a, [u8]>> {
        let form = opening.form(&mut bytes).map(|(id, form)| (id, Arc::from(form)));
        let volume = opening.volume(&bytes);
        let pieces = match (&volume, &form) {
            (Some((_, opened)), _) => pieces_of(opened, bytes.len()),
            (None, Some((_, form))) => vec![only_piece(form, bytes.len())],
            (None, None) => return Err(bytes),
        };
        Ok(Self { plain: bytes, form, volume, index: opening.index.map(Vec::from), pieces })
    }

    /// The rows that opened it.
    pub fn ids(&self) -> impl Iterator<Item = &'static str> {
        self.form.iter().map(|(id, _)| *id).chain(self.volume.iter().map(|(row, _)| row.id))
    }

    /// What people call it, from the outside in.
    pub fn names(&self) -> Vec<&'static str> {
        let form = self.form.iter().map(|(_, form)| form.name());
        form.chain(self.volume.iter().map(|(_, opened)| opened.name)).collect()
    }

    /// What is wrong with it. The bytes that are missing count in the file as given.
    pub fn faults(&self) -> Vec<Fault> {
        let mut faults = self.volume.as_ref().map(|(_, opened)| opened.faults.clone()).unwrap_or_default();
        let Some((_, form)) = &self.form else { return faults };
        let mut lacking = 0;
        faults.retain(|fault| match fault {
            Fault::Cut { missing } => {
                lacking = *missing;
                false
            }
            _ => true,
        });
        let missing = form.missing(lacking);
        if missing > 0 {
            faults.push(Fault::Cut { missing });
        }
        faults
    }

    pub fn atlas(&self) -> Atlas {
        let mut extents = Vec::new();
        for (number, piece) in self.pieces.iter().enumerate() {
            let mut start_in_piece = 0;
            for place in piece.part.extents.iter().filter(|place| !place.is_empty()) {
                extents.push(Extent { place: place.clone(), piece: number, start_in_piece });
                start_in_piece += place.len();
            }
        }
        extents.sort_unstable_by_key(|extent| extent.place.start);
        Atlas { form: self.form.as_ref().map(|(_, form)| form.clone()), extents }
    }

    /// Its bytes, in their plain order.
    pub fn bytes(&self) -> &[u8] {
        &self.plain
    }

    pub fn into_bytes(self) -> Cow<'a, [u8]> {
        self.plain
    }

    pub fn read(&self, piece: usize) -> Cow<'_, [u8]> {
        gather(&self.plain, &self.pieces[piece].part.extents)
    }

    /// The medium with new bytes for some of its pieces, and with the files of `added`. All else stays as it is.
    pub fn close(self, changed: Changed, added: &[(String, Vec<u8>)]) -> Result<(Vec<u8>, Effects), Refusal> {
        let mut plain = self.plain.into_owned();
        let mut form = self.form.map(|(_, form)| form);
        if let Some(form) = form.as_mut().and_then(Arc::get_mut) {
            form.remember(&plain);
        }
        let mut effects = Effects::default();
        match &self.volume {
            Some((row, opened)) => {
                let files = put_loose(&mut plain, opened, &self.pieces, changed)?;
                put_files(&mut plain, (row, opened), files, self.index.as_deref(), &mut effects)?;
                added.iter().try_for_each(|(path, bytes)| add(row, &mut plain, path, bytes))?;
            }
            None if !added.is_empty() => return Err(super::TAKES_NO_FILES),
            None => plain = changed.into_iter().next().map_or(plain, |(_, bytes)| bytes),
        }
        if let Some(form) = &form {
            form.close(&mut plain, &effects)?;
            for moved in &mut effects.moves {
                moved.offsets = moved.offsets.map(|at| form.outer(at));
            }
        }
        Ok((plain, effects))
    }
}

fn only_piece(form: &Arc<dyn Form>, len: usize) -> Piece {
    let growth = if form.can_grow() { Growth::FREE } else { Growth::Fixed };
    Piece { part: Part::stretch(0..len, growth), listed_as: Some(0), is_unlisted: false }
}

fn pieces_of(opened: &Opened, len: usize) -> Vec<Piece> {
    let files = opened.parts.iter().enumerate();
    let mut pieces: Vec<_> = files
        .map(|(number, part)| Piece { part: part.clone(), listed_as: Some(number), is_unlisted: false })
        .collect();
    let in_files = opened.parts.iter().flat_map(|part| &part.extents);
    let taken = opened.structure.iter().chain(in_files).cloned().collect();
    let is_unlisted = opened.parts.iter().any(|part| part.path.is_some());
    let growth = match opened.is_damaged() {
        true => Growth::Barred("the disk's damaged directory cannot take the new length"),
        false => Growth::Fixed,
    };
    for gap in gaps(taken, len) {
        pieces.push(Piece { part: Part::stretch(gap, growth), listed_as: None, is_unlisted });
    }
    pieces.sort_by_key(|piece| piece.part.extents.first().map_or(0, |extent| extent.start));
    pieces
}

fn gather<'a>(bytes: &'a [u8], extents: &[Range<usize>]) -> Cow<'a, [u8]> {
    match extents {
        [only] => bytes[only.clone()].into(),
        _ => extents.iter().map(|extent| &bytes[extent.clone()]).collect::<Vec<_>>().concat().into(),
    }
}

/// Writes the changed pieces that lie in no file. It returns the others, by their numbers in the directory.
fn put_loose(
    image: &mut [u8],
    opened: &Opened,
    pieces: &[Piece],
    changed: Changed,
) -> Result<Changed, Refusal> {
    let mut files = Vec::new();
    for (number, bytes) in changed {
        let Piece { part, listed_as, .. } = &pieces[number];
        part.growth.check(part.len(), bytes.len())?;
        match listed_as {
            Some(listed_as) => files.push((*listed_as, bytes)),
            None => opened.volume.put_loose(image, part.extents[0].start, &bytes),
        }
    }
    files.sort_by_key(|(number, _)| *number);
    Ok(files)
}

/// Writes files, and reads each back as the game will.
fn put_files(
    image: &mut Vec<u8>,
    (row, opened): (&Row, &Opened),
    files: Changed,
    index: Option<&[u8]>,
    effects: &mut Effects,
) -> Result<(), Refusal> {
    // A header is the medium's own, so it may have changed on the way.
    let fingerprint = |part: &Part, bytes: &[u8]| {
        (part.path.clone(), crc32fast::hash(bytes.get(part.header_len..).unwrap_or_default()))
    };
    let mut unread: HashSet<_> =
        files.iter().map(|(number, bytes)| fingerprint(&opened.parts[*number], bytes)).collect();
    let paths: HashSet<_> = unread.iter().map(|(path, _)| path.clone()).collect();
    opened.volume.put(image, files, effects)?;

    let again = row.open_volume(image, effects.index.as_deref().or(index)).ok_or(UNREADABLE)?;
    for part in again.parts.iter().filter(|part| paths.contains(&part.path)) {
        unread.remove(&fingerprint(part, &gather(image, &part.extents)));
    }
    if unread.is_empty() && again.is_damaged() == opened.is_damaged() { Ok(()) } else { Err(UNREADABLE) }
}

/// Makes an empty file, with its folders, and lets it grow.
fn add(row: &Row, image: &mut Vec<u8>, path: &str, bytes: &[u8]) -> Result<(), Refusal> {
    let find = |opened: &Opened| {
        let is_it = |part: &Part| part.path.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(path));
        opened.parts.iter().position(is_it)
    };
    for end in path.match_indices('/').map(|(slash, _)| slash).chain([path.len()]) {
        let opened = row.open_volume(image, None).ok_or(UNREADABLE)?;
        if find(&opened).is_some() {
            return Err(Refusal::Because(
                "the disk has a file of that name: extract it by name, and edit that",
            ));
        }
        let is_folder = end < path.len();
        if !is_folder || !opened.volume.has_folder(&path[..end]) {
            let (folder, name) = path[..end].rsplit_once('/').unwrap_or(("", &path[..end]));
            opened.volume.create(image, folder, name, is_folder)?;
        }
    }
    let opened = row.open_volume(image, None).ok_or(UNREADABLE)?;
    let file = (find(&opened).ok_or(UNREADABLE)?, bytes.into());
    put_files(image, (row, &opened), vec![file], None, &mut Effects::default())
}
