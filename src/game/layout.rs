//! Writes an extract folder: names each payload, and decides its room.

use super::landmarks::padding;
use super::manifest::{EDITABLE, GameFile, Kind, Name, ORIGINALS, PlainFile, Stream};
use super::names::{Names, member_parts};
use super::references::Site;
use super::references::search::{Discovery, Finder};
use super::settings::Settings;
use super::store::{IMAGE_LIMIT, lock};
use super::{Destination, Entry, Error, Found, Hash, ReadOptions, Source, sha256};
use crate::media::container::Container;
use crate::media::{Growth, archive};
use crate::progress::Tracker;
use crate::{UnpackOptions, threads};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Mutex;

/// Up to a CD sector of bytes behind a lone stream is taken for filler.
const FILLER: usize = 2048;

/// Whether the only stream of a leaf is, in effect, all of it.
pub(super) fn is_whole(bytes: &[u8], sites: &[Site]) -> bool {
    let [only @ Site { position: 0, .. }] = sites else { return false };
    bytes.get(only.end()..).is_some_and(|rest| rest.len() - padding(rest) <= FILLER)
}

/// A file of the game, and what the survey found in it.
pub(super) struct Surveyed {
    pub entry: Entry,
    /// Its good streams, leaf by leaf.
    pub found: Vec<Found>,
    /// For each leaf that is more than one stream: its sound streams, and what leads to them.
    pub sites: BTreeMap<usize, Vec<Site>>,
    pub leaves: BTreeMap<usize, Discovery>,
    /// It is a disk with files.
    pub has_names: bool,
    pub has_form: bool,
}

impl Surveyed {
    pub fn plain(entry: Entry) -> Self {
        Self {
            entry,
            found: Vec::new(),
            sites: BTreeMap::new(),
            leaves: BTreeMap::new(),
            has_names: false,
            has_form: false,
        }
    }
}

pub(super) struct Layout<'a> {
    source: &'a dyn Source,
    to: &'a dyn Destination,
    options: &'a ReadOptions<'a>,
    kind: Kind,
    tracker: &'a Tracker<'a>,
    names: Mutex<Names>,
    /// The hashes of the originals that are stored.
    stored: Mutex<HashSet<Hash>>,
}

/// A file or a payload, opened, and where its payloads go.
struct Holder<'a> {
    container: &'a Container<'a>,
    /// Its own path in the extract folder, which a stream that is all of it takes.
    own_path: Option<&'a str>,
    folder: &'a dyn Fn() -> String,
}

impl<'a> Layout<'a> {
    pub fn new(
        source: &'a dyn Source,
        to: &'a dyn Destination,
        options: &'a ReadOptions,
        kind: Kind,
        tracker: &'a Tracker,
    ) -> Self {
        Self { source, to, options, kind, tracker, names: Mutex::default(), stored: Mutex::default() }
    }

    pub fn write(&self, files: &[Surveyed]) -> Result<Vec<GameFile>, Error> {
        self.to.folder(Path::new(EDITABLE))?;
        // The game's own names are handed out first and in order, so that only made-up ones ever give way.
        let named = files.iter().map(|file| {
            let parts: Vec<_> = file.entry.path.iter().map(|part| part.to_string_lossy()).collect();
            (file, lock(&self.names).file(EDITABLE, parts.iter().map(AsRef::as_ref)))
        });
        self.tracker.expect(
            files.iter().flat_map(|file| &file.found).filter_map(Found::good).map(|it| it.payload_len).sum(),
        );
        let written = threads::map(&named.collect::<Vec<_>>(), |(file, path)| match self.kind {
            Kind::Folder => self.file(file, path).map_err(Error::at(file.entry.path.display())),
            Kind::Image => self.file(file, path),
        });
        written.into_iter().collect()
    }

    fn file(&self, file: &Surveyed, path: &str) -> Result<GameFile, Error> {
        let bytes = self.source.read(&file.entry.path, IMAGE_LIMIT)?;
        let is_opened = !file.found.is_empty() || file.has_names && self.options.by_name;
        let keep = |bytes: &[u8]| {
            let hash = sha256(bytes);
            let copy = if is_opened || self.kind == Kind::Image {
                format!("{ORIGINALS}/{hash}")
            } else {
                path.to_owned()
            };
            if copy == path || lock(&self.stored).insert(hash) {
                self.to.write(copy.as_ref(), bytes.into(), false)?;
            }
            Ok::<_, Error>((hash, copy))
        };
        let open = |container: &Container| {
            let folder = || {
                if self.kind == Kind::Image {
                    EDITABLE.into()
                } else {
                    lock(&self.names).beside(path, ".streams")
                }
            };
            let folder = std::cell::LazyCell::new(folder);
            let holder = Holder { container, own_path: Some(path), folder: &|| folder.clone() };
            let plain = self.plain_files(&holder, &file.found)?;
            let streams = self.streams(&holder, &file.found, &file.sites, &file.leaves)?;
            let media = container
                .names()
                .into_iter()
                .filter(|&name| name != archive::NAME)
                .map(String::from)
                .collect();
            Ok::<_, Error>((media, streams, plain))
        };
        let len = bytes.len();
        let (kept, opened) = match is_opened {
            false => (keep(&bytes), Ok(Default::default())),
            // Opening rearranges such an image, and a CD is too large to hold twice.
            true if file.has_form => (keep(&bytes), open(&Container::open(bytes.into(), false))),
            true => {
                threads::join(|| keep(&bytes), || open(&Container::open((&bytes).into(), self.options.flat)))
            }
        };
        let ((sha256, copy), (media, streams, plain)) = (kept?, opened?);
        let path = Name::of(&file.entry.path);
        Ok(GameFile {
            path,
            executable: file.entry.is_executable,
            bytes: len,
            sha256,
            copy,
            media,
            streams,
            plain,
        })
    }

    /// The files of a disk that have no stream.
    fn plain_files(&self, holder: &Holder, found: &[Found]) -> Result<Vec<PlainFile>, Error> {
        let packed: HashSet<_> = found.iter().map(|found| found.leaf).collect();
        let leaves = holder
            .container
            .leaves
            .iter()
            .enumerate()
            .filter(|(index, leaf)| self.options.by_name && leaf.is_file && !packed.contains(index));
        let mut seen = HashSet::new();
        let files = leaves
            .filter_map(|(index, leaf)| Some((index, leaf.path.clone()?)))
            .filter(|(_, path)| seen.insert(path.clone()));
        let write = |(leaf, path): (usize, String)| {
            let (bytes, folder) = (holder.container.read(leaf), (holder.folder)());
            let copy = lock(&self.names).file(&folder, member_parts(&path));
            self.to.write(copy.as_ref(), (&*bytes).into(), false)?;
            Ok(PlainFile { copy, path, bytes: bytes.len(), sha256: sha256(&bytes) })
        };
        files.map(write).collect()
    }

    fn streams(
        &self,
        holder: &Holder,
        found: &[Found],
        sites: &BTreeMap<usize, Vec<Site>>,
        leaves: &BTreeMap<usize, Discovery>,
    ) -> Result<Vec<Stream>, Error> {
        let container = holder.container;
        let is_archive = container.names() == [archive::NAME];
        let good: Vec<_> = found.iter().filter(|found| found.good().is_some()).collect();
        let name_leaf = |same: &[&Found]| {
            let (leaf, is_whole) = (&container.leaves[same[0].leaf], !leaves.contains_key(&same[0].leaf));
            if let (Some(path), true) = (holder.own_path, is_whole && container.is_one_leaf()) {
                return vec![path.to_owned()];
            }
            let (folder, names) = ((holder.folder)(), &mut lock(&self.names));
            let own = leaf
                .path
                .as_ref()
                .filter(|_| is_archive || self.options.by_name)
                .map(|path| names.file(&folder, member_parts(path)));
            let inside = match &own {
                Some(own) if !(is_archive || is_whole && leaf.is_file) => names.beside(own, ".streams"),
                _ => folder,
            };
            let name = |found: &&Found| match &own {
                Some(own) if found.position == 0 && leaf.is_file && (is_whole || is_archive) => own.clone(),
                // A file's offsets stay the same when another release has it elsewhere on the disk.
                Some(_) if leaf.is_file && !is_archive => {
                    names.file(&inside, [format!("{:08x}.bin", found.position).as_str()])
                }
                _ => names.file(&inside, [format!("{:08x}.bin", found.offset).as_str()]),
            };
            same.iter().map(name).collect()
        };
        let named: Vec<_> =
            good.chunk_by(|a, b| a.leaf == b.leaf).map(|same| (same, name_leaf(same))).collect();
        let written = threads::map(&named, |(same, paths)| {
            let (leaf, bytes) = (same[0].leaf, container.read(same[0].leaf));
            let is_free =
                !leaves.contains_key(&leaf) && matches!(container.leaves[leaf].growth, Growth::UpTo(_));
            threads::map(&same.iter().zip(paths).collect::<Vec<_>>(), |&(found, path)| {
                let mut stream = self.stream(&bytes, found, path)?;
                stream.room = stream.room.filter(|_| !is_free);
                stream.path = found.path.clone().filter(|_| !is_archive);
                if let Some((sites, discovery)) = sites.get(&leaf).zip(leaves.get(&leaf)) {
                    discovery.describe(sites, found.position, &mut stream);
                }
                Ok(stream)
            })
        });
        let mut streams = written.into_iter().flatten().collect::<Result<Vec<_>, Error>>()?;
        streams.sort_by_key(|stream| stream.offset);
        Ok(streams)
    }

    fn stream(&self, leaf: &[u8], found: &Found, path: &str) -> Result<Stream, Error> {
        let header = found.good().expect("only good streams are written");
        let stream = leaf
            .get(found.position..found.position + header.stream_len())
            .ok_or_else(|| Error::refused("it changed while it was read"))?;
        let options = UnpackOptions { key: found.key, ..self.options.unpack.clone().format(header.format) };
        let payload = crate::unpack_with(stream, &options)?;
        self.to.write(path.as_ref(), (&payload).into(), false)?;
        self.tracker.advance(payload.len())?;

        let doubt = found.keys.as_ref().filter(|keys| keys.count() > 1);
        Ok(Stream {
            payload: path.into(),
            path: None,
            looks_like: found.looks_like.map(String::from),
            payload_bytes: payload.len(),
            payload_sha256: sha256(&payload),
            offset: found.offset,
            stream_bytes: stream.len(),
            stream_sha256: sha256(stream),
            room: Some(stream.len()),
            padding: found.padding,
            settings: Settings::of(
                header,
                found.key.filter(|_| doubt.is_none()),
                crate::narrow_window(stream, &options)?,
            ),
            possible_keys: doubt.map(ToString::to_string),
            header_bytes: 0,
            references: Box::default(),
            streams: self.nested(payload, found, path)?,
        })
    }

    fn nested(&self, payload: Vec<u8>, parent: &Found, path: &str) -> Result<Vec<Stream>, Error> {
        if parent.nested.is_empty() {
            return Ok(Vec::new());
        }
        let container = &Container::open(payload.into(), self.options.flat);
        let mut sites: BTreeMap<usize, Vec<Site>> = BTreeMap::new();
        for (found, header) in parent.nested.iter().filter_map(|found| Some((found, found.good()?))) {
            sites.entry(found.leaf).or_default().push(Site::of(found.position, header));
        }
        sites.retain(|&leaf, sites| !is_whole(&container.read(leaf), sites));
        let leaves = sites
            .iter()
            .map(|(&leaf, sites)| (leaf, Finder::default().discover(container, leaf, sites, None)))
            .collect();
        let folder = std::cell::LazyCell::new(|| lock(&self.names).beside(path, ".streams"));
        self.streams(
            &Holder { container, own_path: None, folder: &|| folder.clone() },
            &parent.nested,
            &sites,
            &leaves,
        )
    }
}

impl Discovery {
    /// Gives `stream`, which lies at `position`, its references.
    pub(super) fn describe(&self, sites: &[Site], position: usize, stream: &mut Stream) {
        if let Ok(site) = sites.binary_search_by_key(&position, |site| site.position) {
            stream.references = self.references[site].as_slice().into();
            stream.header_bytes = if stream.references.is_empty() { 0 } else { self.header_bytes };
        }
    }
}
