//! Makes the tree of a game from its bytes. Its assets have no names yet, and nothing has a hash.

use super::files::{ImageFiles, IndexFile, Relations, with_image};
use super::found::{Found, Listener, Pinpoint};
use super::kinds::looks_like;
use super::streams::{Sound, StreamFinder};
use super::unfold::{fold_if_empty, unfold};
use crate::game::containers::read_bundle;
use crate::game::model::{
    Container, Entry, Error, Game, Hash, IMAGE_LIMIT, Node, NodeId, Note, ROOT, ReadOptions, Report, Role,
    Seekable, Source, Tree, sha256,
};
use crate::game::stream::keys::each_plain_run;
use crate::game::stream::landmarks::{is_whole, other_signature};
use crate::game::stream::left_behind::left_behind;
use crate::game::stream::reader::Reader;
use crate::game::walk::blame;
use crate::media::bundle::{self, Bundle, Member};
use crate::media::cut::likely_missing;
use crate::media::foreign::other_packer;
use crate::media::medium::{Medium, Opening};
use crate::media::{Fault, archive, foreign};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::PathBuf;

/// How deep streams may lie inside each other.
const DEEPEST_STREAM: usize = 8;

/// A disk in an `.adz` in a zip lies two deep.
const DEEPEST_BUNDLE: usize = 4;

/// The largest file beside an image that may be its index.
const LARGEST_INDEX: usize = 8 << 20;

/// The most failed candidates that are kept for one payload.
const NESTED_FAILURES: usize = 100;

/// How far into an image another signature than `RNC` is sought.
const SEARCHED_FOR_SIGNATURE: usize = 64 << 20;

pub(crate) struct Surveyed {
    pub tree: Tree,
    pub report: Report,
    /// The nodes whose only stream is, in effect, all of them.
    pub lone_streams: HashSet<NodeId>,
    /// The files on disks that have no stream, and are to be assets.
    pub plain_files: HashSet<NodeId>,
    /// The tracks of a CD in a bundle, which are no assets.
    pub kept_apart: HashSet<NodeId>,
    /// The files beside an image that belong to it only if they turn out to hold a table.
    pub tentative: Vec<NodeId>,
    /// The offsets of the pinpoints that were found.
    pub pinpointed: HashMap<usize, NodeId>,
    /// The hashes of the payloads whose streams a move has left behind.
    pub left_behind: HashSet<Hash>,
}

struct Survey<'a> {
    done: Surveyed,
    options: &'a ReadOptions<'a>,
    finder: StreamFinder<'a>,
    pinpoints: &'a [Pinpoint],
    listener: &'a mut dyn Listener,
    /// The listener hears nothing more.
    is_silent: bool,
    /// The candidates in each payload that is being searched, the innermost last.
    nested: Vec<Vec<Found>>,
    /// What the image has in place of `RNC`, while it has shown no stream.
    other_signature: Option<[u8; 3]>,
}

pub(crate) fn survey(
    game: Game,
    options: &ReadOptions,
    pinpoints: &[Pinpoint],
    listener: &mut dyn Listener,
) -> Result<Surveyed, Error> {
    let source = game.source();
    let (folders, entries): (Vec<_>, Vec<_>) =
        source.entries()?.into_iter().partition(|entry| entry.is_folder);
    let ImageFiles { files, cue } = match game {
        Game::Image(_, path) => with_image(source, path, &entries)?,
        Game::Folder(_) => ImageFiles { files: entries.clone(), cue: None },
    };
    let mut tree = Tree::new(matches!(game, Game::Folder(_)), options.flat);
    if tree.is_folder {
        tree.folders = folders.into_iter().map(|entry| entry.path).collect();
    }
    let ids: Vec<_> =
        files.iter().map(|file| tree.add(ROOT, Node::file(&file.path, file.is_executable))).collect();
    let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
    let mut indexes = Relations::of(&paths, |nth| source.read(&paths[nth], LARGEST_INDEX).ok()).indexes;
    if let Some(cue) = &cue {
        indexes.insert(0, IndexFile { nth: 1, bytes: cue.renamed(|_| None) });
    }

    let neighbours = |visit: &mut dyn FnMut(&[u8])| {
        for bytes in paths.iter().flat_map(|path| source.read(path, IMAGE_LIMIT)) {
            each_plain_run(bytes.into(), options.flat, visit);
        }
    };
    let reader = Reader::over(&options.unpack, options.max_total, Box::new(neighbours));
    let mut survey = Survey::new(tree, options, StreamFinder::new(options, &reader), pinpoints, listener);
    for (nth, &id) in ids.iter().enumerate() {
        let index = indexes.get(&nth).map(|index| (ids[index.nth], &index.bytes[..]));
        let surveyed =
            source.open(&paths[nth]).map_err(Error::from).and_then(|file| survey.file(id, file, index));
        surveyed.map_err(blame(&survey.done.tree, id))?;
    }
    survey.possible_indexes(source, &files, &entries);
    survey.done.report.files.clone_from(&paths);
    survey.done.report.cue = cue;
    Ok(survey.done)
}

impl<'a> Survey<'a> {
    fn new(
        tree: Tree,
        options: &'a ReadOptions,
        finder: StreamFinder<'a>,
        pinpoints: &'a [Pinpoint],
        listener: &'a mut dyn Listener,
    ) -> Self {
        let done = Surveyed {
            tree,
            report: Report::default(),
            lone_streams: HashSet::new(),
            plain_files: HashSet::new(),
            kept_apart: HashSet::new(),
            tentative: Vec::new(),
            pinpointed: HashMap::new(),
            left_behind: HashSet::new(),
        };
        Self {
            done,
            options,
            finder,
            pinpoints,
            listener,
            is_silent: false,
            nested: Vec::new(),
            other_signature: None,
        }
    }

    fn note(&mut self, id: NodeId, note: Note) {
        if self.nested.is_empty() && !self.is_silent {
            self.done.report.note(self.done.tree.name(id), note);
        }
    }

    /// Whether this file is what the user named, or the only file in that.
    fn is_image(&self, id: NodeId) -> bool {
        let tree = &self.done.tree;
        tree[id].is_file()
            && Some(tree.file_of(id)) == tree.outermost_image()
            && tree.ancestors(id).skip(1).all(|outer| tree[outer].children.len() == 1)
    }

    fn file(
        &mut self,
        id: NodeId,
        mut file: Box<dyn Seekable>,
        index: Option<(NodeId, &[u8])>,
    ) -> Result<(), Error> {
        let mut head = Vec::new();
        (&mut file).take(bundle::HEAD).read_to_end(&mut head)?;
        self.done.tree[id].len = file.seek(SeekFrom::End(0))? as usize;
        if !self.options.flat
            && let Some(format) = bundle::recognise(&head)
        {
            return self.bundle(id, format, file);
        }
        self.node(id, file.into_bytes()?.into(), index.map(|(_, bytes)| bytes))?;
        if !self.done.tree[id].media.is_empty() {
            self.done.tree[id].index = index.map(|(index, _)| index);
        }
        if self.is_image(id)
            && !self.has_payload(id)
            && let Some(signature) = self.other_signature
        {
            self.note(id, Note::OtherSignature { signature });
        }
        Ok(())
    }

    fn has_payload(&self, id: NodeId) -> bool {
        self.done.tree.descendants(id).any(|inner| self.done.tree[inner].stream().is_some())
    }

    fn bundle(
        &mut self,
        id: NodeId,
        format: &'static Bundle,
        mut file: Box<dyn Seekable>,
    ) -> Result<(), Error> {
        let is_outermost = Some(id) == self.done.tree.outermost_image();
        let members = if self.done.tree.ancestors(id).count() > DEEPEST_BUNDLE {
            Err(Error::TooDeep { limit: DEEPEST_BUNDLE })
        } else if format.write.is_none() && !is_outermost {
            // Nothing could put it back into what holds it.
            Err(Error::Unopened { format: format.name, advice: "extract it on its own" })
        } else {
            read_bundle(format, &mut file)
        };
        drop(file);
        match members {
            Ok(members) => return self.members(id, format, members),
            Err(error) if is_outermost => return Err(error),
            Err(error) => self.note(id, Note::LeftAsItIs(error)),
        }
        Ok(())
    }

    fn members(&mut self, id: NodeId, format: &'static Bundle, members: Vec<Member>) -> Result<(), Error> {
        members.iter().try_for_each(|(_, bytes)| self.finder.budget.spend(bytes.len()))?;
        let is_image = self.is_image(id);
        if is_image {
            self.done.report.media.push(format.name);
        }
        let paths: Vec<_> = members.iter().map(|(path, _)| PathBuf::from(path)).collect();
        let small = |nth: usize| (members[nth].1.len() <= LARGEST_INDEX).then(|| members[nth].1.clone());
        let relations = Relations::of(&paths, small);
        let ids: Vec<_> = paths.iter().map(|path| self.done.tree.add(id, Node::file(path, false))).collect();
        self.done.kept_apart.extend(relations.tracks.iter().map(|&nth| ids[nth]));
        for (nth, (_, bytes)) in members.into_iter().enumerate() {
            let index = relations.indexes.get(&nth).map(|index| (ids[index.nth], &index.bytes[..]));
            self.file(ids[nth], Box::new(Cursor::new(bytes)), index)
                .map_err(blame(&self.done.tree, ids[nth]))?;
        }
        let tree = &mut self.done.tree;
        if ids.iter().any(|&member| is_image || tree[member].container.is_some()) {
            tree[id].container = Some(Container::Bundle(format));
            tree[id].media_names = vec![format.name.into()];
        } else {
            tree[id].children.clear();
        }
        Ok(())
    }

    /// Finds what lies in a file, a piece or a payload.
    fn node(&mut self, id: NodeId, bytes: Cow<[u8]>, index: Option<&[u8]>) -> Result<(), Error> {
        let may_be_asset = self.done.tree[id].is_file() || self.may_be_plain_file(id);
        let bytes = match unfold(&mut self.done.tree, id, bytes, Opening { index, ..Opening::default() }) {
            Ok(medium) => {
                self.medium(id, &medium)?;
                medium.into_bytes()
            }
            Err(bytes) => self.plain_bytes(id, &bytes).map(|()| bytes)?,
        };
        if may_be_asset && self.done.tree[id].container.is_none() {
            self.done.tree[id].looks_like = looks_like(&bytes).map(String::from);
            if self.done.tree[id].piece().is_some() {
                self.done.plain_files.insert(id);
            }
        }
        Ok(())
    }

    /// Whether a piece is an asset if it has no stream.
    fn may_be_plain_file(&self, id: NodeId) -> bool {
        let tree = &self.done.tree;
        self.options.by_name
            && tree[id].is_listed_file()
            && tree[tree.host(id)].is_file()
            && !is_in_archive(tree, id)
    }

    fn medium(&mut self, id: NodeId, medium: &Medium) -> Result<(), Error> {
        for (nth, piece) in self.done.tree[id].children.clone().into_iter().enumerate() {
            self.node(piece, medium.read(nth), None)?;
        }
        self.note_faults(id, medium);
        if self.is_image(id) {
            self.done.report.media.extend(medium.names());
        }
        let Surveyed { tree, plain_files, .. } = &mut self.done;
        if tree[id].is_file() && !is_in_archive(tree, id) {
            tree[id].media_names = medium.names().into_iter().map(String::from).collect();
        }
        if !tree.descendants(id).any(|inner| plain_files.contains(&inner)) {
            fold_if_empty(tree, id, |node| node.stream().is_some());
        }
        Ok(())
    }

    fn note_faults(&mut self, id: NodeId, medium: &Medium) {
        let name = medium.names().pop().unwrap_or_default();
        for fault in medium.faults() {
            match fault {
                Fault::Directory(damage) => self.note(id, Note::DamagedDirectory { medium: name, damage }),
                Fault::Cut { missing } => self.note(id, Note::CutShort { missing }),
                Fault::Bitmap => self.note(id, Note::FalseBitmap),
                Fault::Lacking(what) => self.note(id, Note::Incomplete(what)),
                Fault::Block(path) => {
                    let tree = &self.done.tree;
                    let is_it =
                        |&&file: &&NodeId| tree[file].piece_path() == Some(&path) && self.has_payload(file);
                    if let Some(&file) = tree[id].children.iter().find(is_it) {
                        self.note(file, Note::BadBlock);
                    }
                }
            }
        }
    }

    /// Searches bytes that are no medium of ours.
    fn plain_bytes(&mut self, id: NodeId, bytes: &[u8]) -> Result<(), Error> {
        let is_loose = self.done.tree[id].piece().is_some_and(|piece| piece.is_loose());
        // An archive that we do not open has streams only where it happened to store them.
        if !self.options.flat
            && !is_loose
            && let Some(foreign) = foreign::recognise(bytes)
        {
            let unopened = Error::Unopened { format: foreign.name, advice: foreign.advice };
            if self.is_image(id) {
                return Err(unopened);
            }
            self.note(id, Note::LeftAsItIs(unopened));
            return Ok(());
        }
        self.streams(id, bytes)?;
        let tree = &self.done.tree;
        let is_in_image = self.is_image(tree.host(id));
        if is_in_image && self.finder.sound_streams() == 0 && self.options.unpack.format.is_none() {
            if self.other_signature.is_none() && tree.offset(id) < SEARCHED_FOR_SIGNATURE {
                self.other_signature = other_signature(bytes);
            }
            let is_whole_game = Some(id) == tree.outermost_image();
            if tree[id].is_file()
                && let Some(packer) = other_packer(bytes)
            {
                self.note(id, Note::OtherPacker(packer));
            } else if is_whole_game && let Some(missing) = likely_missing(bytes) {
                self.note(id, Note::CutShort { missing });
            }
        }
        Ok(())
    }

    fn streams(&mut self, id: NodeId, bytes: &[u8]) -> Result<(), Error> {
        let pinpoints = self.pinpoints_in(id);
        let dead = left_behind(bytes);
        let mut search = self.finder.search(&self.done.tree, id, bytes, &pinpoints)?;
        let mut has_keyed_failure = false;
        while let Some((mut found, sound)) = self.finder.next(&mut search, &self.done.tree)? {
            has_keyed_failure |= found.failure.is_some() && found.keys.is_some();
            match sound {
                Some(sound) if dead.has(sound.stream.position, &bytes[sound.range()]) => {
                    self.done.left_behind.insert(sha256(&sound.payload));
                    continue;
                }
                Some(sound) => self.payload(id, sound, &mut found)?,
                None => {}
            }
            self.hear(id, found)?;
        }
        let tree = &mut self.done.tree;
        if tree[id].children.is_empty() {
            return Ok(());
        }
        tree[id].container = Some(Container::Streams);
        super::restore::sort_streams(tree, id);
        if let [only] = tree[id].children[..]
            && !has_keyed_failure
        {
            self.mark_if_whole(id, only, bytes);
        }
        if !self.is_silent {
            self.listener.streams(&self.done.tree, id, bytes);
        }
        Ok(())
    }

    fn mark_if_whole(&mut self, id: NodeId, payload: NodeId, bytes: &[u8]) {
        let can_grow = self.done.tree[id].growth().limit(false).is_some();
        let stream = self.done.tree[payload].stream_mut().expect("it is a payload");
        if is_whole(bytes, &[stream.site(0)]) {
            self.done.lone_streams.insert(id);
            if can_grow {
                stream.room = None;
                stream.is_whole = true;
            }
        }
    }

    /// Adds a payload, and all that is in it.
    fn payload(&mut self, parent: NodeId, sound: Sound, found: &mut Found) -> Result<(), Error> {
        if self.nested.len() >= DEEPEST_STREAM {
            return Err(Error::TooDeep { limit: DEEPEST_STREAM });
        }
        let Sound { mut stream, payload, pinpointed_at } = sound;
        if !is_in_archive(&self.done.tree, parent) {
            stream.path.clone_from(&found.path);
        }
        found.looks_like = looks_like(&payload);
        let id = self.done.tree.add(parent, Node::new(Role::Payload(stream.into()), payload.len()));
        self.done.tree[id].looks_like = found.looks_like.map(String::from);
        self.done.pinpointed.extend(pinpointed_at.map(|at| (at, id)));
        // Any bytes could start a stream that has no header, so a payload is not searched for those.
        if !self.options.unpack.format.is_some_and(crate::Format::is_headerless) {
            self.nested.push(Vec::new());
            let searched = self.node(id, payload.into(), None);
            found.nested = self.nested.pop().unwrap_or_default();
            searched?;
        }
        Ok(())
    }

    fn hear(&mut self, id: NodeId, mut found: Found) -> Result<(), Error> {
        if let Some(nested) = self.nested.last_mut() {
            let failures = || nested.iter().filter(|other| other.failure.is_some()).count();
            if found.failure.is_none() || failures() < NESTED_FAILURES {
                nested.push(found);
            }
            return Ok(());
        }
        if self.is_silent {
            return Ok(());
        }
        let Surveyed { tree, report, .. } = &mut self.done;
        let file = tree.file_of(id);
        if file != tree.host(id)
            && let Some(member) = tree.name(tree.host(id)).strip_prefix(&format!("{}/", tree.name(file)))
        {
            found.path = Some(found.path.map_or(member.into(), |inner| format!("{member}/{inner}")));
        }
        self.listener.found(tree[file].path(), &found, report)
    }

    /// The streams that a user points at in this node, by their positions.
    fn pinpoints_in(&self, id: NodeId) -> Vec<(usize, &'a Pinpoint)> {
        let tree = &self.done.tree;
        let host = tree.host(id);
        if self.is_silent || !tree[host].is_file() {
            return Vec::new();
        }
        let is_meant = |pinpoint: &&Pinpoint| match &pinpoint.within {
            Some(name) => name.eq_ignore_ascii_case(&tree.name(host)),
            // A zip may have a short text beside its image.
            None => !tree.is_folder && !self.done.pinpointed.contains_key(&pinpoint.at),
        };
        let located = |pinpoint: &'a Pinpoint| {
            let place = tree.inner(crate::game::model::Place { node: host, at: pinpoint.at })?;
            (place.node == id && place.at < tree[id].len).then_some((place.at, pinpoint))
        };
        self.pinpoints.iter().filter(is_meant).filter_map(located).collect()
    }

    /// Adds each small file that has the image's name with another extension, as it may hold a table.
    fn possible_indexes(&mut self, source: &dyn Source, files: &[Entry], entries: &[Entry]) {
        let tree = &self.done.tree;
        let Some(image) = tree.outermost_image().map(|id| &tree[id]) else { return };
        if !image.has_streams() || image.children.len() < 2 {
            return;
        }
        let image = &files[0].path;
        let is_namesake = |entry: &&Entry| {
            let stems = entry.path.file_stem().zip(image.file_stem());
            entry.path.parent() == image.parent()
                && stems.is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
                && !files.contains(entry)
        };
        self.is_silent = true;
        for entry in entries.iter().filter(is_namesake) {
            let Ok(bytes) = source.read(&entry.path, LARGEST_INDEX) else { continue };
            if bundle::recognise(&bytes).is_some() {
                continue;
            }
            let id = self.done.tree.add(ROOT, Node::file(&entry.path, false));
            let is_read = self.file(id, Box::new(Cursor::new(bytes)), None).is_ok();
            let tree = &mut self.done.tree;
            // One with several streams is another copy of the image, and its table is its own.
            if is_read && tree[id].children.len() < 2 && tree[id].media.is_empty() {
                self.done.tentative.push(id);
            } else {
                tree[ROOT].children.pop();
            }
        }
    }
}

/// Whether the host of a node is an RNCA archive, whose members are no files of a disk.
pub(super) fn is_in_archive(tree: &Tree, id: NodeId) -> bool {
    tree[tree.host(id)].media.first().is_some_and(|row| row == archive::ID)
}
