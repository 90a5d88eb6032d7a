//! Replaces one stream of an image, with no extract folder.

use super::build::{Build, add_references};
use super::extract::{open_image, siblings};
use super::fit::require_loadable;
use super::landmarks::sound_streams;
use super::manifest::{GameFile, Kind, Manifest, Name, ORIGINALS, Stream};
use super::references::search::Finder;
use super::references::{Site, named_pointer};
use super::settings::Settings;
use super::store::{IMAGE_LIMIT, Image};
use super::{BuildOptions, Change, Destination, Error, Game, Hash, Memory, Reader, Report, sha256};
use crate::media::container::Container;
use crate::{Header, UnpackOptions};
use std::borrow::Cow;
use std::collections::BTreeSet;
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

/// Writes an image with one new stream, as [`Project::build`](super::Project::build) would.
pub fn replace(
    game: Game,
    replacement: &Replacement,
    to: &dyn Destination,
    options: &BuildOptions,
) -> Result<Report, Error> {
    let Game::Image(source, path) = game else {
        return Err(Error::refused("a folder has no offsets: name one of its files"));
    };
    let Image { path, bytes, cue } = Image::read(source, path).map_err(Error::at(path.display()))?;
    let name = format!("{} at {:#x}", path.display(), replacement.offset);
    let (mut report, folder) = (Report::default(), Memory::new());
    let mut finder = Finder::among(source, siblings(source)?, false);
    let container = open_image((&bytes).into(), replacement.flat).map_err(Error::at(path.display()))?;
    let streams = describe(&container, &path, &name, replacement, &mut finder, options, &mut report)
        .map_err(Error::at(&name))?;
    report.media = container.names();
    drop(container);

    let file = |path: Name, bytes: &[u8], sha256: Hash, streams| GameFile {
        copy: format!("{ORIGINALS}/{path}"),
        path,
        executable: false,
        bytes: bytes.len(),
        sha256,
        media: Vec::new(),
        streams,
        plain: Vec::new(),
    };
    let indexes: BTreeSet<_> = streams
        .iter()
        .flat_map(|it| &it.references)
        .filter_map(|it| Some(it.file.as_ref()?.path()))
        .collect();
    let mut files = vec![file(Name::of(&path), &bytes, Hash::default(), streams)];
    for index in indexes {
        let bytes = source.read(&index, IMAGE_LIMIT)?;
        files.push(file(Name::of(&index), &bytes, sha256(&bytes), Vec::new()));
        folder.insert(&files[files.len() - 1].copy, bytes);
    }
    folder.insert(name, replacement.payload);
    let manifest = Manifest {
        version: 2,
        source: None,
        kind: Kind::Image,
        cue: None,
        flat: replacement.flat,
        folders: Vec::new(),
        files,
    };
    let options = BuildOptions { original: None, repack: false, ..options.clone() };
    let mut build = Build::new(&folder, Cow::Owned(manifest), &options, Vec::new());
    (build.rebuilder.is_sparse, build.image) = (true, Some(bytes).into());
    build.rebuilder.move_by_hand = replacement.move_to.map(|to| (replacement.offset, to));
    Ok(Report { cue, ..build.run(to, &[], report)? })
}

/// The streams of the leaf that has the old one, as a manifest would list them.
fn describe(
    container: &Container,
    path: &Path,
    name: &str,
    new: &Replacement,
    finder: &mut Finder,
    options: &BuildOptions,
    report: &mut Report,
) -> Result<Vec<Stream>, Error> {
    let Some((leaf, position)) = container.locate(new.offset) else {
        let last = container.leaves.len().checked_sub(1).filter(|_| container.is_one_leaf());
        return Err(Error::refused(last.map_or("that is past its end, or in no file".into(), |leaf| {
            format!("that is past its end: it has {} bytes", container.len(leaf))
        })));
    };
    let bytes = &container.read(leaf);
    let files = |visit: &mut dyn FnMut(&[u8])| {
        (0..container.leaves.len()).for_each(|leaf| visit(&container.read(leaf)))
    };
    let opened = Reader::among(&new.unpack, files).open(&bytes[position..])?;
    let site = Site::of(position, &opened.header);
    let old = &bytes[position..site.end()];
    let entry = |position: usize, header: &Header| Stream {
        payload: format!("{} at {:#x}", path.display(), container.outer(leaf, position)),
        path: None,
        looks_like: None,
        payload_bytes: header.payload_len,
        payload_sha256: Hash::default(),
        offset: container.outer(leaf, position),
        stream_bytes: header.stream_len(),
        stream_sha256: sha256(&bytes[position..][..header.stream_len()]),
        room: Some(header.stream_len()),
        padding: 0,
        settings: Settings::of(header, None, None),
        possible_keys: header.keyed.then(String::new),
        header_bytes: 0,
        references: Box::default(),
        streams: Vec::new(),
    };

    let mut own =
        Stream { room: new.room.or(Some(old.len())), possible_keys: None, ..entry(position, &opened.header) };
    own.settings = Settings::of(&opened.header, opened.key, crate::narrow_window(old, &opened.options)?);
    // The old stream is the best answer to its own payload, if the room and the target allow it.
    if new.payload == opened.payload
        && own.room >= Some(old.len())
        && require_loadable(old, &opened.options, options.target).is_ok()
    {
        own.payload_sha256 = sha256(new.payload);
        report.changes.push(Change::Kept { name: name.into(), bytes: old.len(), room: own.room });
    } else {
        opened.require_key()?;
        opened.notes()?.into_iter().for_each(|note| report.note(name, note));
    }
    let window = own.settings.window;
    let others = sound_streams(bytes, &new.unpack)
        .filter(|(at, header)| at + header.stream_len() <= position || *at >= site.end());
    let mut streams = vec![own];
    // A neighbour that is packed smaller keeps to the same window.
    streams.extend(others.map(|(at, header)| {
        let mut other = entry(at, &header);
        other.settings.window = window.filter(|_| header.method == opened.header.method);
        other
    }));
    add_references(container, &mut streams, finder, path);

    let mut references = streams[0].references.to_vec();
    for &at in &new.pointers {
        let field = container
            .locate(at)
            .map(|(leaf, inner)| container.read(leaf)[inner..].iter().take(4).copied().collect::<Vec<_>>());
        let pointer = field.and_then(|field| named_pointer(&field, at, &site));
        let pointer = pointer.ok_or_else(|| {
            Error::refused(format!("the bytes at {at:#x} do not hold its address, {position:#x}"))
        })?;
        references.retain(|known| !(known.suggested && known.at == at));
        if !references
            .iter()
            .any(|known| known.file.is_none() && (known.at..known.at + known.width()).contains(&at))
        {
            references.push(pointer);
        }
    }
    streams[0].references = references.into();
    Ok(streams)
}
