//! Finds the files of a game: those of a folder, those that go with an image, and those inside bundles.

use super::survey::{Listener, Pinpoint, Survey, Surveyed};
use super::walk::read_bundle;
use crate::game::model::names::is_safe;
use crate::game::model::{
    Entry, Error, Game, IMAGE_LIMIT, Listing, Node, NodeId, Note, ROOT, ReadOptions, Seekable, Source, Tree,
};
use crate::game::stream::keys::each_leaf;
use crate::game::stream::reader::Reader;
use crate::media::bundle::{self, HEAD};
use crate::media::container::{Container, Opening};
use crate::media::cue::Cue;
use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

/// A disk in an `.adz` in a zip lies two deep.
const DEEPEST_BUNDLE: usize = 4;

/// The largest file beside an image that may be its index.
const LARGEST_INDEX: usize = 8 << 20;

/// Makes the tree of a game. Its assets have no names yet, and nothing has a hash.
pub(crate) fn read(
    game: Game,
    options: &ReadOptions,
    pinpoints: &[Pinpoint],
    listener: &mut dyn Listener,
) -> Result<Surveyed, Error> {
    let source = game.source();
    let (folders, entries): (Vec<_>, Vec<_>) =
        source.entries()?.into_iter().partition(|entry| entry.is_folder);
    let (files, cue) = match game {
        Game::Image(_, path) => with_image(source, path, &entries)?,
        Game::Folder(_) => (entries.clone(), None),
    };
    let neighbours = |visit: &mut dyn FnMut(&[u8])| {
        files
            .iter()
            .flat_map(|file| source.read(&file.path, IMAGE_LIMIT))
            .for_each(|bytes| each_leaf(bytes.into(), options.flat, visit))
    };
    let reader = Reader::over(&options.unpack, options.max_total, Box::new(neighbours));
    let mut tree = Tree::new(matches!(game, Game::Folder(_)), options.flat);
    tree.folders
        .extend(folders.into_iter().filter(|_| tree.is_folder).map(|entry| entry.path).collect::<Vec<_>>());
    let ids: Vec<_> =
        files.iter().map(|file| tree.add(ROOT, Node::file(&file.path, file.is_executable, 0))).collect();
    let mut survey = Survey::new(tree, options, &reader, pinpoints, listener);

    let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
    let mut indexes = indexes(&paths, |nth| source.read(&paths[nth], LARGEST_INDEX).ok()).0;
    indexes.extend(cue.as_ref().map(|cue| (0, (1, cue.renamed(|_| None)))));
    for (nth, &id) in ids.iter().enumerate() {
        let index = indexes.get(&nth).map(|(index, bytes)| (ids[*index], &bytes[..]));
        let surveyed =
            source.open(&paths[nth]).map_err(Error::from).and_then(|file| survey.file(id, file, index));
        surveyed.map_err(survey.done.tree.blame(id))?;
    }
    survey.done.report.files = paths;
    survey.done.report.cue = cue;
    if let Game::Image(..) = game {
        survey.possible_indexes(source, &files, &entries);
    }
    Ok(survey.done)
}

/// An image and the files that belong to it: its cue sheet and the other tracks, or its directory.
pub(crate) fn with_image(
    source: &dyn Source,
    path: &Path,
    entries: &[Entry],
) -> Result<(Vec<Entry>, Option<Cue>), Error> {
    let listing = Listing::new(entries.iter().cloned());
    let own = listing.find(path).filter(|it| it.path == path).cloned().unwrap_or(Entry::file(path, false));
    let Some(cue) = source.read(path, Cue::LONGEST).ok().and_then(|bytes| Cue::parse(&bytes)) else {
        let directory = listing.find(&path.with_extension("dnr")).filter(|it| it.path != path).cloned();
        return Ok(([own].into_iter().chain(directory).collect(), None));
    };
    let mut files = Vec::new();
    for name in cue.paths() {
        let [whole, beside] = track_paths(path, name);
        let unlisted = || source.open(&whole).is_ok().then(|| Entry::file(&whole, false));
        let found =
            listing.find(&whole).cloned().or_else(unlisted).or_else(|| listing.find(&beside).cloned());
        let lost = || Error::refused(format!("this cue sheet names {name}, which must come with it"));
        files.extend(Some(found.ok_or_else(lost)?).filter(|file| *file != own && !files.contains(file)));
    }
    files.insert(files.len().min(1), own);
    Ok((files, Some(cue)))
}

/// Where the sheet at `sheet` may have the file that it calls `name`: in that folder, or beside itself.
pub(crate) fn track_paths(sheet: &Path, name: &str) -> [PathBuf; 2] {
    let beside = name.rsplit('/').next().filter(|name| is_safe(name)).unwrap_or("_");
    [if name.split('/').all(is_safe) { name } else { beside }, beside].map(|name| sheet.with_file_name(name))
}

/// The index of each file that has one, with its bytes.
type Indexes = HashMap<usize, (usize, Vec<u8>)>;

/// The indexes and the tracks of CDs, by their numbers among `paths`.
fn indexes(paths: &[PathBuf], read: impl Fn(usize) -> Option<Vec<u8>>) -> (Indexes, Vec<usize>) {
    let has =
        |path: &Path, extension: &str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
    let numbers: HashMap<_, _> = paths.iter().zip(0..).collect();
    let listing = Listing::new(paths.iter().map(|path| Entry::file(path, false)));
    let find = |path: &PathBuf| Some(numbers[&listing.find(path)?.path]);
    let (mut indexes, mut tracks) = (HashMap::new(), Vec::new());
    for (nth, path) in paths.iter().enumerate().filter(|(_, path)| has(path, "cue") || has(path, "dnr")) {
        let Some(bytes) = read(nth) else { continue };
        let described = match Cue::parse(&bytes) {
            Some(cue) => {
                let found: Vec<_> =
                    cue.paths().map(|name| track_paths(path, name).iter().find_map(find)).collect();
                tracks.extend(found.iter().flatten().chain([&nth]));
                found[0]
            }
            None if paths.len() == 2 => Some(1 - nth),
            None => find(&path.with_extension("dsk")),
        };
        indexes.extend(described.filter(|&file| file != nth).map(|file| (file, (nth, bytes))));
    }
    (indexes, tracks)
}

impl Survey<'_> {
    fn file(
        &mut self,
        id: NodeId,
        mut file: Box<dyn Seekable>,
        index: Option<(NodeId, &[u8])>,
    ) -> Result<(), Error> {
        let mut head = Vec::new();
        (&mut file).take(HEAD).read_to_end(&mut head)?;
        let (tree, is_flat) = (&self.done.tree, self.options.flat);
        let is_outermost = !tree.is_folder && tree[ROOT].children[0] == id;
        let is_image = tree.ancestors(id).skip(1).all(|it| tree[it].children.len() == 1)
            && !tree.is_folder
            && tree.ancestors(id).last() == Some(tree[ROOT].children[0]);
        if let Some(bundle) = bundle::recognise(&head).filter(|_| !is_flat) {
            let members = match bundle.write {
                _ if tree.ancestors(id).count() > DEEPEST_BUNDLE => {
                    Err(Error::TooDeep { limit: DEEPEST_BUNDLE })
                }
                // Nothing could put it back into what holds it.
                None if !is_outermost => {
                    Err(Error::Unopened { format: bundle.name, advice: "extract it on its own" })
                }
                _ => read_bundle(bundle, &mut file),
            };
            self.done.tree[id].len = std::io::Seek::seek(&mut file, std::io::SeekFrom::End(0))? as usize;
            drop(file);
            return match members {
                Ok(members) => self.bundle(id, bundle, members, is_image),
                Err(error) if is_outermost => Err(error),
                Err(error) => {
                    self.done.report.note(self.done.tree.name(id), Note::LeftAsItIs(error));
                    Ok(())
                }
            };
        }
        let bytes = file.into_bytes()?;
        self.done.tree[id].len = bytes.len();
        let container =
            Container::open(bytes.into(), Opening { is_flat, only: None, index: index.map(|it| it.1) });
        if let Some(foreign) = container
            .leaves
            .first()
            .and_then(|leaf| leaf.foreign)
            .filter(|_| is_image && container.is_one_leaf())
        {
            return Err(Error::Unopened { format: foreign.name, advice: foreign.advice });
        }
        self.done.tree[id].index = index.map(|it| it.0).filter(|_| !container.media.is_empty());
        self.done.report.media.extend(container.names().into_iter().filter(|_| is_image));
        self.container(id, &container, is_image)
    }

    fn bundle(
        &mut self,
        id: NodeId,
        bundle: &'static bundle::Bundle,
        members: Vec<bundle::Member>,
        is_image: bool,
    ) -> Result<(), Error> {
        members.iter().try_for_each(|(_, bytes)| self.budget.spend(bytes.len()))?;
        self.done.report.media.extend(is_image.then_some(bundle.name));
        let paths: Vec<_> = members.iter().map(|(path, _)| PathBuf::from(path)).collect();
        let (indexes, tracks) =
            indexes(&paths, |nth| Some(&members[nth].1).filter(|it| it.len() <= LARGEST_INDEX).cloned());
        let tree = &mut self.done.tree;
        let ids: Vec<_> = paths.iter().map(|path| tree.add(id, Node::file(path, false, 0))).collect();
        (tree[id].bundle, tree[id].media_names) =
            (Some(bundle).filter(|_| !ids.is_empty()), vec![bundle.name.into()]);
        self.done.kept_apart.extend(tracks.into_iter().map(|nth| ids[nth]));
        for (nth, (_, bytes)) in members.into_iter().enumerate() {
            let index = indexes.get(&nth).map(|(index, bytes)| (ids[*index], &bytes[..]));
            self.file(ids[nth], Box::new(Cursor::new(bytes)), index)
                .map_err(self.done.tree.blame(ids[nth]))?;
        }
        let tree = &mut self.done.tree;
        if !is_image && ids.iter().all(|&member| tree[member].children.is_empty()) {
            tree[id] = Node { parent: tree[id].parent, ..Node::new(tree[id].role.clone(), tree[id].len) };
        }
        Ok(())
    }

    /// Adds each small file that has the image's name with another extension, as it may hold a table.
    fn possible_indexes(&mut self, source: &dyn Source, files: &[Entry], entries: &[Entry]) {
        let (image, tree) = (&files[0].path, &self.done.tree);
        let node = &tree[tree[ROOT].children[0]];
        if node.children.len() < 2 || node.bundle.is_some() || !node.media.is_empty() {
            return;
        }
        let is_namesake = |entry: &&Entry| {
            let stems = entry.path.file_stem().zip(image.file_stem());
            entry.path.parent() == image.parent()
                && stems.is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
                && !files.contains(entry)
        };
        self.is_silent = true;
        for entry in entries.iter().filter(is_namesake) {
            let Some(bytes) =
                source.read(&entry.path, LARGEST_INDEX).ok().filter(|it| bundle::recognise(it).is_none())
            else {
                continue;
            };
            let (id, notices) =
                (self.done.tree.add(ROOT, Node::file(&entry.path, false, 0)), self.done.report.notices.len());
            let is_read = self.file(id, Box::new(Cursor::new(bytes)), None).is_ok();
            self.done.report.notices.truncate(notices);
            let tree = &mut self.done.tree;
            // One with several streams is another copy of the image, and its table is its own.
            match is_read && tree[id].children.len() < 2 && tree[id].media.is_empty() {
                true => self.done.tentative.push(id),
                false => drop(tree[ROOT].children.pop()),
            }
        }
    }
}
