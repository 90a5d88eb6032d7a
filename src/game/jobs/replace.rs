//! Replaces one stream of an image, with no extract folder.

use crate::UnpackOptions;
use crate::game::model::{
    BuildOptions, Change, Destination, Error, Game, KeyChoice, NodeId, Note, Place, ROOT, ReadOptions,
    Reference, Report, Tree,
};
use crate::game::read::found::{Found, Listener, Pinpoint};
use crate::game::read::survey::{Surveyed, survey};
use crate::game::references::{Links, named_pointer};
use crate::game::stored::decisions::Decisions;
use crate::game::stream::fit::require_loadable;
use crate::game::stream::reader::Reader;
use crate::game::walk::{InGame, Walk};
use crate::game::workspace::Workspace;
use std::path::Path;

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
    let mut recovered = Recovered { offset: replacement.offset, keys: None };
    let Surveyed { tree, report: found, pinpointed, .. } =
        survey(game, &reading, &[pinpoint], &mut recovered).map_err(Error::at(path.display()))?;
    let &id =
        pinpointed.get(&replacement.offset).ok_or_else(|| past_the_end(&tree, path, replacement.offset))?;
    let name = tree.name(id);
    let mut workspace = Workspace::new(tree, InGame(source), Decisions::default());
    let old = OldStream::read(workspace.walk(), id, &replacement.pointers).map_err(Error::at(&name))?;
    old.pointers.into_iter().for_each(|pointer| workspace.claims.add(id, pointer));
    workspace.by_hand = replacement.move_to.map(|to| (id, to));

    let room = replacement.room.unwrap_or(old.bytes.len());
    let stream = workspace.tree[id].stream_mut().expect("a pinpoint is a stream");
    stream.is_whole = false;
    stream.room = Some(room);
    let reading = stream.reading();
    let key = stream.packing.key;
    let opened = Reader::new(&UnpackOptions { key, ..replacement.unpack.clone() })
        .open(&old.bytes)
        .map_err(Error::at(&name))?;
    keep_window(&mut workspace.tree, id, crate::narrow_window(&old.bytes, &reading)?);

    let mut report = Report { media: found.media, cue: found.cue, ..Report::default() };
    // The old stream is the best answer to its own payload, if the room and the target allow it.
    let may_stay =
        room >= old.bytes.len() && require_loadable(&old.bytes, &reading, options.settings().target).is_ok();
    if may_stay && crate::unpack_with(&old.bytes, &reading)? == replacement.payload {
        report.changes.push(Change::Kept { name, bytes: old.bytes.len(), room: Some(room) });
    } else {
        opened.require_key().map_err(Error::at(&name))?;
        recovered.keys.into_iter().for_each(|keys| report.note(&name, Note::KeyRecovered(keys)));
        if opened.crc_is_wrong {
            report.note(&name, Note::CrcIgnored);
        }
        workspace.change([(id, Some(replacement.payload.into()))].into());
    }
    let mut report = workspace.write(to, &BuildOptions { repack: false, ..options.clone() }, report)?;
    // A file beside the image that held no table is none of the game's.
    report.files.retain(|path| found.files.contains(path) || !report.unchanged.contains(path));
    Ok(report)
}

fn past_the_end(tree: &Tree, path: &Path, offset: usize) -> Error {
    let image = &tree[tree[ROOT].children[0]];
    let reason = match image.media.is_empty() {
        true => format!("that is past its end: it has {} bytes", image.len),
        false => "that is past its end, or in no file".into(),
    };
    Error::at(format!("{} at {offset:#x}", path.display()))(Error::refused(reason))
}

/// A neighbour that is packed smaller keeps to the same window.
fn keep_window(tree: &mut Tree, id: NodeId, window: Option<usize>) {
    let method = tree[id].stream().map(|stream| stream.packing.method);
    for sibling in tree[tree[id].parent].children.clone() {
        if let Some(stream) =
            tree[sibling].stream_mut().filter(|stream| Some(stream.packing.method) == method)
        {
            stream.packing.window = window;
        }
    }
}

/// The keys that were recovered for the stream at an offset.
struct Recovered {
    offset: usize,
    keys: Option<KeyChoice>,
}

impl Listener for Recovered {
    fn found(&mut self, _: &Path, found: &Found, _: &mut Report) -> Result<(), Error> {
        if found.offset == self.offset && self.keys.is_none() {
            self.keys.clone_from(&found.keys);
        }
        Ok(())
    }
}

struct OldStream {
    bytes: Vec<u8>,
    /// What each pointer that the user names is.
    pointers: Vec<Reference>,
}

impl OldStream {
    fn read(walk: Walk, id: NodeId, offsets: &[usize]) -> Result<Self, Error> {
        let tree = walk.tree;
        let parent = tree[id].parent;
        let site = tree[id].stream().expect("a pinpoint is a stream").site(tree[id].len);
        let places: Vec<_> =
            offsets.iter().map(|&at| tree.inner(Place { node: tree.holder(id), at })).collect();
        let nodes = walk.fetch(places.iter().flatten().map(|place| place.node).chain([parent]))?;
        let links = Links::new(tree, parent, &nodes[&parent], &[id]);
        let mut pointers = Vec::new();
        for (place, at) in places.into_iter().zip(offsets) {
            let pointer = place.and_then(|place| {
                Some(Reference {
                    place,
                    ..named_pointer(&links, nodes[&place.node].get(place.at..)?, &site)?
                })
            });
            pointers
                .push(pointer.ok_or_else(|| {
                    Error::refused(format!("the bytes at {at:#x} do not hold its address"))
                })?);
        }
        Ok(Self { bytes: nodes[&parent][site.range()].into(), pointers })
    }
}
