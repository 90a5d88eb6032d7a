//! Replaces one stream of an image, with no extract folder.

use super::scan::originals;
use super::working;
use crate::UnpackOptions;
use crate::game::build::Order;
use crate::game::model::{
    BuildOptions, Change, Destination, Edits, Error, Game, KeyChoice, NodeId, Note, Place, ROOT, ReadOptions,
    Reference, Report, Tree, lock,
};
use crate::game::read::files;
use crate::game::read::survey::{Found, Listener, Pinpoint, Surveyed};
use crate::game::read::walk::{Run, Visitor, Walk};
use crate::game::references::{Claims, named_pointer};
use crate::game::stream::fit::require_loadable;
use crate::game::stream::reader::Reader;
use std::sync::Mutex;

/// Which stream to replace, and with what.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Replacement<'a> {
    /// Where the old stream starts in the image.
    pub offset: usize,
    /// The new payload.
    pub payload: &'a [u8],
    /// The most bytes that the new stream may take, if not the old one's length.
    pub room: Option<usize>,
    /// Where the new stream goes. The old one stays where it is.
    pub move_to: Option<usize>,
    /// The offsets of pointers to the old stream, beside those of a table that is found.
    pub pointers: Vec<usize>,
    /// What reads the old stream.
    pub unpack: UnpackOptions,
    /// Read the image as plain bytes, whatever it looks like.
    pub flat: bool,
}

impl<'a> Replacement<'a> {
    /// In the old stream's own bytes.
    pub fn new(offset: usize, payload: &'a [u8]) -> Self {
        Self {
            offset,
            payload,
            room: None,
            move_to: None,
            pointers: Vec::new(),
            unpack: UnpackOptions::new(),
            flat: false,
        }
    }
}

/// Writes an image with one new stream, as [`Project::build`](crate::game::Project::build) would.
pub fn replace(
    game: Game,
    replacement: &Replacement,
    to: &dyn Destination,
    options: &BuildOptions,
) -> Result<Report, Error> {
    let Game::Image(source, path) = game else {
        return Err(Error::refused("a folder has no offsets: name one of its files"));
    };
    let reading =
        ReadOptions { unpack: replacement.unpack.clone(), flat: replacement.flat, ..ReadOptions::default() };
    let pinpoint = Pinpoint { within: None, at: replacement.offset, options: replacement.unpack.clone() };
    let mut recovered = Recovered(replacement.offset, None);
    let surveyed =
        files::read(game, &reading, &[pinpoint], &mut recovered).map_err(Error::at(path.display()))?;
    let Surveyed { mut tree, report: found, pinpointed, .. } = surveyed;
    for id in tree.descendants(ROOT).collect::<Vec<_>>() {
        tree[id].asset =
            tree[id].stream().map(|stream| format!("{} at {:#x}", tree.name(tree[id].parent), stream.offset));
    }
    let Some(&id) = pinpointed.get(&replacement.offset) else {
        let image = &tree[tree[ROOT].children[0]];
        let why = if image.media.is_empty() {
            format!(": it has {} bytes", image.len)
        } else {
            ", or in no file".into()
        };
        return Err(Error::at(format!("{} at {:#x}", path.display(), replacement.offset))(Error::refused(
            format!("that is past its end{why}"),
        )));
    };
    let (name, mut report) =
        (tree.name(id), Report { media: found.media, cue: found.cue, ..Report::default() });
    let visitor = Old { tree: &tree, id, pointers: &replacement.pointers, found: Mutex::default() };
    Walk { tree: &tree, originals: &originals(&tree, source), edits: &Edits::new() }.run(&visitor)?;
    let (old, fields) = std::mem::take(&mut *lock(&visitor.found));

    let mut claims = Claims::default();
    for (&at, pointer) in replacement.pointers.iter().zip(fields) {
        let wrong =
            || Error::at(&name)(Error::refused(format!("the bytes at {at:#x} do not hold its address")));
        claims
            .add(id, Reference { place: Place { node: tree[id].parent, at }, ..pointer.ok_or_else(wrong)? });
    }
    let stream = tree[id].stream_mut().expect("a pinpoint is a stream");
    (stream.is_whole, stream.room) = (false, replacement.room.or(Some(old.len())));
    let (room, reading, lacks_key) = (stream.room, stream.reading(), stream.lacks_key());
    // The old stream is the best answer to its own payload, if the room and the target allow it.
    let is_kept = crate::unpack_with(&old, &reading)? == replacement.payload
        && room >= Some(old.len())
        && require_loadable(&old, &reading, options.target).is_ok();
    let opened =
        Reader::new(&UnpackOptions { key: reading.key.filter(|_| !lacks_key), ..replacement.unpack.clone() })
            .open(&old)
            .map_err(Error::at(&name))?;
    if is_kept {
        report.changes.push(Change::Kept { name, bytes: old.len(), room });
    } else {
        opened.require_key().map_err(Error::at(&name))?;
        recovered.1.into_iter().for_each(|keys| report.note(&name, Note::KeyRecovered(keys)));
        opened.crc_is_wrong.then(|| report.note(&name, Note::CrcIgnored));
    }
    // A neighbour that is packed smaller keeps to the same window.
    let window = crate::narrow_window(&old, &reading)?;
    for sibling in tree[tree[id].parent].children.clone() {
        tree[sibling]
            .stream_mut()
            .filter(|it| it.settings.method == opened.header.method)
            .into_iter()
            .for_each(|it| it.settings.window = window);
    }
    (tree[id].hash, tree[id].children) = (crate::game::model::sha256(&opened.payload), Vec::new());
    let edits = Edits::from_iter((!is_kept).then(|| (id, replacement.payload.to_vec())));
    let options = &BuildOptions { original: None, repack: false, ..options.clone() };
    let (originals, by_hand) = (originals(&tree, source), replacement.move_to.map(|to| (id, to)));
    let order = Order { options, claims, added: Default::default(), by_hand, sizes: &Default::default() };
    let unedited = |id| Ok(originals(id)?.into_bytes()?);
    let mut report = working::run(
        Walk { tree: &tree, originals: &originals, edits: &edits },
        order,
        Vec::new(),
        &unedited,
        to,
        report,
    )?;
    // A file beside the image that held no table is none of the game's.
    let is_own = |path: &std::path::PathBuf| found.files.contains(path) || !report.unchanged.contains(path);
    report.files = report.files.iter().filter(|path| is_own(path)).cloned().collect();
    Ok(report)
}

/// The keys that were recovered for the stream at an offset.
struct Recovered(usize, Option<KeyChoice>);

impl Listener for Recovered {
    fn found(&mut self, _: &std::path::Path, found: &Found, _: &mut Report) -> Result<(), Error> {
        self.1 = self.1.take().or(found.keys.clone().filter(|_| found.offset == self.0));
        Ok(())
    }
}

/// Fetches the old stream, and what each pointer that the user names would be.
struct Old<'a> {
    tree: &'a Tree,
    id: NodeId,
    pointers: &'a [usize],
    found: Mutex<(Vec<u8>, Vec<Option<Reference>>)>,
}

impl Visitor for Old<'_> {
    fn wants(&self, id: NodeId) -> bool {
        self.tree.ancestors(self.id).skip(1).any(|it| it == id)
    }

    fn wants_leaves(&self) -> bool {
        true
    }

    fn leaf(&self, run: &Run) {
        if let Some(site) = run.streams.iter().position(|&it| it == self.id).map(|nth| &run.sites[nth]) {
            let pointer = |&at: &usize| {
                run.container
                    .locate(at)
                    .and_then(|(leaf, at)| named_pointer(&run.container.read(leaf)[at..], site))
            };
            *lock(&self.found) =
                (run.bytes[site.position..site.end()].into(), self.pointers.iter().map(pointer).collect());
        }
    }
}
