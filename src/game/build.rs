//! Makes a game again from an extract folder.

use super::manifest::{self, GameFile, Kind, Manifest, Name, Stream, descendants};
use super::patch::Patcher;
use super::place::{Poke, is_movable};
use super::rebuild::{Holder, Rebuilder, Rebuilt, State};
use super::references::Site;
use super::references::search::Finder;
use super::store::{IMAGE_LIMIT, Image, find, lock};
use super::{
    BuildOptions, Change, Cue, Destination, Entry, Error, Game, Note, PatchFormat, Report, Source, sha256,
};
use crate::media::container::Container;
use crate::progress::Tracker;
use crate::threads;
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// An extract folder.
pub struct Project<'a> {
    folder: &'a dyn Source,
    manifest: Manifest,
}

/// A file of an extract folder that a user may edit.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Asset {
    /// Its path in the extract folder.
    pub path: String,
    /// The game's file that has it.
    pub file: PathBuf,
    /// Its unedited length.
    pub bytes: usize,
    /// Where its stream lies in that file, unless it is not packed or lies inside another payload.
    pub offset: Option<usize>,
    /// The length of its stream, if it is packed.
    pub stream_bytes: Option<usize>,
    /// The most that its stream may take where it is, if there is a limit.
    pub room: Option<usize>,
    /// The length of the run of 0x00 or 0xFF behind its stream.
    pub padding: usize,
    /// A guess at its kind, such as `text`.
    pub looks_like: Option<String>,
    /// What leads to its stream is known, so that can move.
    pub can_move: bool,
}

impl<'a> Project<'a> {
    /// The name of the manifest in an extract folder.
    pub const MANIFEST: &'static str = manifest::FILE_NAME;

    /// Reads the manifest.
    pub fn open(folder: &'a dyn Source) -> Result<Self, Error> {
        let text = folder
            .read(Self::MANIFEST.as_ref(), IMAGE_LIMIT)
            .map_err(Error::at("cannot read the manifest"))?;
        Ok(Self { folder, manifest: Manifest::parse(&text)? })
    }

    /// Whether the game is a folder, and not an image.
    pub fn is_folder(&self) -> bool {
        self.manifest.kind == Kind::Folder
    }

    /// Where the game was extracted from, if the manifest says: its folder, or its image and the files that go with that.
    pub fn locations(&self) -> Vec<PathBuf> {
        let Some(location) = self.manifest.source.as_ref().map(Name::path) else { return Vec::new() };
        let files = self
            .manifest
            .files
            .iter()
            .filter(|_| !self.is_folder())
            .map(|file| location.with_file_name(file.path.path()));
        [location.clone()].into_iter().chain(files).collect()
    }

    /// Every payload and plain file, in the order of the game.
    pub fn assets(&self) -> Vec<Asset> {
        let mut assets = Vec::new();
        for file in &self.manifest.files {
            let plain = |path: &str, bytes| Asset {
                path: path.into(),
                file: file.path.path(),
                bytes,
                offset: None,
                stream_bytes: None,
                room: None,
                padding: 0,
                looks_like: None,
                can_move: false,
            };
            assets.extend(file.is_editable().then(|| plain(&file.copy, file.bytes)));
            for top in &file.streams {
                assets.extend(descendants(std::slice::from_ref(top)).map(|stream| Asset {
                    offset: std::ptr::eq(stream, top).then_some(stream.offset),
                    stream_bytes: Some(stream.stream_bytes),
                    room: stream.room,
                    padding: stream.padding,
                    looks_like: stream.looks_like.clone(),
                    can_move: is_movable(stream),
                    ..plain(&stream.payload, stream.payload_bytes)
                }));
            }
            assets.extend(file.plain.iter().map(|it| plain(&it.copy, it.bytes)));
        }
        assets
    }

    /// Writes the game. Only edited payloads are packed, and all else comes back byte for byte.
    ///
    /// An image is written under its own name. An index beside it is written only if it changed.
    pub fn build(&self, to: &dyn Destination, options: &BuildOptions) -> Result<Report, Error> {
        if self.is_folder()
            && (options.checksum.is_some() || !options.free.is_empty() || options.expand.is_some())
        {
            return Err(Error::refused(
                "a checksum, free space and a new size are for an image, and this game is a folder",
            ));
        }
        let entries = options.original.map(|game| game.source().entries()).transpose()?.unwrap_or_default();
        let mut build = Build::new(self.folder, Cow::Borrowed(&self.manifest), options, entries);
        if self.manifest.version == 1 {
            build.discover_references();
        }
        let mut report = Report::default();
        let new_files = self.strays(options, &mut report)?;
        build.run(to, &new_files, report)
    }

    /// The files to add, by their paths here and in the game. The others that the manifest lacks get a warning.
    fn strays(&self, options: &BuildOptions, report: &mut Report) -> Result<Vec<(Entry, PathBuf)>, Error> {
        let known: HashSet<&Path> = self.manifest.stored().collect();
        let taken: Vec<_> =
            self.manifest.files.iter().map(|file| Entry::file(file.path.path(), false)).collect();
        let mut new_files = Vec::new();
        for entry in self
            .folder
            .entries()?
            .into_iter()
            .filter(|entry| !entry.is_folder && !known.contains(entry.path.as_path()))
        {
            let Ok(path) = entry.path.strip_prefix(manifest::EDITABLE).map(Path::to_owned) else { continue };
            let is_among_payloads =
                path.parent().is_some_and(|folder| folder.to_string_lossy().contains(".streams"));
            if options.new_files && !self.is_folder() {
                return Err(Error::at(entry.path.display())(Error::refused(
                    "only a game folder can gain a file",
                )));
            } else if options.new_files && !is_among_payloads && find(&taken, &path).is_none() {
                new_files.push((entry, path));
            } else {
                report.note(entry.path.display(), Note::NotInManifest);
            }
        }
        Ok(new_files)
    }
}

/// One build.
pub(super) struct Build<'a> {
    manifest: Cow<'a, Manifest>,
    pub rebuilder: Rebuilder<'a>,
    /// The files of [`BuildOptions::original`].
    entries: Vec<Entry>,
    /// The image, if it has been read already.
    pub image: Mutex<Option<Vec<u8>>>,
}

impl<'a> Build<'a> {
    pub fn new(
        folder: &'a dyn Source,
        manifest: Cow<'a, Manifest>,
        options: &'a BuildOptions,
        entries: Vec<Entry>,
    ) -> Self {
        let rebuilder = Rebuilder {
            folder,
            options,
            tracker: Tracker::new(options.watcher),
            flat: manifest.flat,
            is_sparse: options.original.is_some(),
            is_image: manifest.kind == Kind::Image,
            move_by_hand: None,
        };
        Self { manifest, rebuilder, entries, image: Mutex::default() }
    }

    fn is_the_image(&self, file: &GameFile) -> bool {
        self.rebuilder.is_image && file.path == self.manifest.files[0].path
    }

    /// A file as the game has it, not yet checked.
    fn read_original(&self, file: &GameFile) -> Result<Vec<u8>, Error> {
        let path = file.path.path();
        let found = match self.rebuilder.options.original {
            None if file.is_editable() => {
                let base =
                    self.rebuilder.options.patch_base.and_then(|base| base.read(&path, IMAGE_LIMIT).ok());
                return base
                    .filter(|base| sha256(base) == file.sha256)
                    .ok_or(Error::Missing { what: "the unedited file, which a patch is made from," });
            }
            None => {
                return Ok(self
                    .rebuilder
                    .read(&file.copy, IMAGE_LIMIT, "the copy of the source")
                    .map_err(Error::at(&file.copy))?
                    .unwrap_or_default());
            }
            Some(Game::Image(source, image)) if self.is_the_image(file) => {
                return Ok(Image::read(source, image)?.bytes);
            }
            // A user's index has the name of that user's image.
            Some(Game::Image(_, image)) => {
                find(&self.entries, &image.with_extension(path.extension().unwrap_or_default()))
                    .or(find(&self.entries, &path))
            }
            Some(Game::Folder(_)) => find(&self.entries, &path),
        };
        match (found, self.rebuilder.options.original) {
            (Some(found), Some(game)) => Ok(game.source().read(found, IMAGE_LIMIT)?),
            _ => Err(Error::WrongRelease { difference: "it lacks this file".into() }),
        }
    }

    fn check_original(&self, file: &GameFile, bytes: &[u8]) -> Result<(), Error> {
        let difference = match bytes.len() == file.bytes {
            true if sha256(bytes) == file.sha256 => return Ok(()),
            true => format!("its SHA-256 should be {}", file.sha256),
            false => format!("it has {} bytes, and should have {}", bytes.len(), file.bytes),
        };
        Err(match self.rebuilder.options.original {
            Some(_) => Error::WrongRelease { difference },
            None => Error::refused(format!(
                "the copy of the source, {}, has changed: extract the game again",
                file.copy
            )),
        })
    }

    fn original(&self, file: &GameFile) -> Result<Vec<u8>, Error> {
        if let Some(image) = lock(&self.image).take_if(|_| self.is_the_image(file)) {
            return Ok(image);
        }
        let bytes = self.read_original(file)?;
        self.check_original(file, &bytes).map(|()| bytes)
    }

    /// Version 1 has no references, and a length field must not go stale for that.
    fn discover_references(&mut self) {
        let mut files = self.manifest.files.clone();
        let mut finder = Finder::among(self, files.iter().map(|file| file.path.path()), true);
        for file in files.iter_mut().filter(|file| file.streams.iter().any(|stream| stream.room.is_some())) {
            if let Ok(bytes) = self.read_original(file) {
                add_references(
                    &Container::open(bytes.into(), false),
                    &mut file.streams,
                    &mut finder,
                    &file.path.path(),
                );
            }
        }
        self.manifest.to_mut().files = files;
    }

    pub fn run(
        &self,
        to: &dyn Destination,
        new_files: &[(Entry, PathBuf)],
        mut report: Report,
    ) -> Result<Report, Error> {
        let (manifest, options) = (&self.manifest, self.rebuilder.options);
        if manifest.kind == Kind::Folder && options.patch.is_some_and(|format| format != PatchFormat::Zip) {
            return Err(Error::BadPatch { reason: "the patch of a folder must be a zip".into() });
        }
        let patcher = Patcher::new(options.patch);
        // A file with fields that follow the streams of others is built after those.
        let references =
            manifest.files.iter().flat_map(|file| &file.streams).flat_map(|stream| &stream.references);
        let indexes: HashSet<_> = references.filter_map(|reference| reference.file.as_deref()).collect();
        let (late, early): (Vec<_>, Vec<_>) =
            manifest.files.iter().partition(|file| indexes.contains(&file.path));
        let mut pokes: HashMap<Name, Vec<Poke>> = HashMap::new();
        for wave in [early, late] {
            let incoming = std::mem::take(&mut pokes);
            let built = threads::map(&wave, |file| {
                let built =
                    self.file(file, incoming.get(&file.path).map_or(&[], Vec::as_slice), to, &patcher);
                if self.is_the_image(file) && options.original.is_none() {
                    built
                } else {
                    built.map_err(Error::at(&file.path))
                }
            });
            for (file, (rebuilt, is_written)) in wave.iter().zip(Error::gather(built)?) {
                report.append(rebuilt.report);
                report.files.extend(is_written.then(|| file.path.path()));
                rebuilt.outgoing.into_iter().for_each(|poke| {
                    pokes.entry(*poke.reference.file.clone().expect("it is outgoing")).or_default().push(poke)
                });
            }
        }
        if let Some(name) = pokes.keys().next() {
            return Err(Error::refused(format!(
                "{name} holds references of a file that holds references itself"
            )));
        }
        for (entry, path) in new_files {
            let bytes = self
                .rebuilder
                .folder
                .read(&entry.path, IMAGE_LIMIT)
                .map_err(Error::at(entry.path.display()))?;
            report.changes.push(Change::Added { name: entry.path.display().to_string(), bytes: bytes.len() });
            patcher.add(path, &[], &bytes)?;
            to.write(path, bytes.into(), entry.is_executable)?;
            report.files.push(path.clone());
        }
        manifest.folders.iter().try_for_each(|folder| to.folder(&folder.path()))?;
        report.patch = patcher.finish()?;
        report.cue = manifest.cue.as_ref().and_then(|text| Cue::parse(text.as_bytes()));
        Ok(report)
    }

    /// Returns what changed, and whether the file was written.
    fn file(
        &self,
        file: &GameFile,
        incoming: &[Poke],
        to: &dyn Destination,
        patcher: &Patcher,
    ) -> Result<(Rebuilt, bool), Error> {
        let (name, is_the_image) = (file.path.to_string(), self.is_the_image(file));
        let copy = file
            .is_editable()
            .then(|| self.rebuilder.read(&file.copy, IMAGE_LIMIT, "the file").map_err(Error::at(&file.copy)))
            .transpose()?
            .flatten();
        let is_edited = copy.as_ref().is_some_and(|copy| sha256(copy) != file.sha256);
        if is_edited && self.rebuilder.is_sparse && !patcher.is_wanted() {
            self.original(file)?;
        }
        let bytes = copy.map_or_else(|| self.original(file), Ok)?;
        let old = match patcher.is_wanted() {
            true if is_edited => self.original(file)?,
            true => bytes.clone(),
            false => Vec::new(),
        };
        let new_bytes = bytes.len();
        let holder =
            Holder { name: &name, streams: &file.streams, plain: &file.plain, incoming, is_the_image };
        let (bytes, mut rebuilt) = self.rebuilder.rebuild(bytes, &holder)?;
        if is_edited {
            rebuilt
                .report
                .changes
                .insert(0, Change::Plain { name: file.copy.clone(), old_bytes: file.bytes, new_bytes });
        }
        if patcher.is_wanted() && (is_the_image || old != bytes) {
            patcher.add(&file.path.path(), &old, &bytes)?;
        }
        let is_written = !self.rebuilder.is_image || is_the_image || rebuilt.state != State::Same;
        if is_written {
            to.write(&file.path.path(), bytes.into(), file.executable)?;
        }
        Ok((rebuilt, is_written))
    }
}

/// The game's files, for the search for an index.
impl Source for Build<'_> {
    fn entries(&self) -> io::Result<Vec<Entry>> {
        Ok(self.manifest.files.iter().map(|file| Entry::file(file.path.path(), file.executable)).collect())
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        let file = self
            .manifest
            .files
            .iter()
            .find(|file| file.path.path() == path && file.bytes <= limit)
            .ok_or(io::ErrorKind::NotFound)?;
        self.read_original(file).or_else(|_| self.rebuilder.folder.read(file.copy.as_ref(), limit))
    }
}

/// Finds what leads to each of `streams`, unless it has references already.
pub(super) fn add_references(
    container: &Container,
    streams: &mut [Stream],
    finder: &mut Finder,
    path: &Path,
) {
    let mut by_leaf: BTreeMap<usize, Vec<(Site, &mut Stream)>> = BTreeMap::new();
    for stream in streams {
        if let Some((leaf, position)) = container
            .locate(stream.offset)
            .filter(|&(leaf, at)| at + stream.stream_bytes <= container.len(leaf))
        {
            by_leaf.entry(leaf).or_default().push((
                Site { position, stream_len: stream.stream_bytes, payload_len: stream.payload_bytes },
                stream,
            ));
        }
    }
    for (leaf, mut streams) in by_leaf {
        streams.sort_by_key(|(site, _)| site.position);
        let sites: Vec<_> = streams.iter().map(|(site, _)| *site).collect();
        if sites.is_sorted_by(|a, b| a.end() <= b.position)
            && !super::layout::is_whole(&container.read(leaf), &sites)
        {
            let discovery = finder.discover(container, leaf, &sites, Some(path));
            let bare = streams.into_iter().filter(|(_, stream)| stream.references.is_empty());
            bare.for_each(|(site, stream)| discovery.describe(&sites, site.position, stream));
        }
    }
}
