//! Writes an extract folder: names each payload, and decides its room.

use super::manifest::{EDITABLE, GameFile, Kind, Name, ORIGINALS, Stream, sha256};
use super::survey::Found;
use crate::batch::progress_bar;
use crate::files::input::Input;
use crate::files::names::{Names, member_parts};
use crate::files::permissions::is_executable;
use crate::files::staging::Staging;
use crate::report::lock;
use crate::streams::style::Style;
use anyhow::{Context, Result};
use rayon::prelude::*;
use rnc::{Archive, Header, UnpackOptions};
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Mutex;

/// Up to a CD sector of bytes behind a lone stream is taken for filler. More may be data at a fixed place.
const FILLER: usize = 2048;

/// Whether the only stream of a container is, in effect, all of it.
fn is_whole(found: &[&Found], container_len: usize) -> bool {
    let [only] = found else { return false };
    let rest = |header: &Header| container_len.saturating_sub(header.stream_len() + only.padding);
    only.offset == 0 && only.good().is_some_and(|header| rest(header) <= FILLER)
}

pub struct Layout<'a> {
    staging: &'a Staging<'a>,
    options: &'a UnpackOptions,
    kind: Kind,
    names: Mutex<Names>,
    /// The hashes of the originals that are stored.
    stored: Mutex<HashSet<String>>,
}

impl<'a> Layout<'a> {
    pub fn new(staging: &'a Staging, options: &'a UnpackOptions, kind: Kind) -> Self {
        Self { staging, options, kind, names: Mutex::default(), stored: Mutex::default() }
    }

    /// `found` has the good streams of each of `files`.
    pub fn write(&self, files: &[Input], found: &[Vec<Found>]) -> Result<Vec<GameFile>> {
        self.staging.folder(Path::new(EDITABLE))?;
        // The game's own names are handed out first and in order, so that only made-up ones ever give way.
        let paths: Vec<_> = files.iter().map(|file| self.own_path(file)).collect();
        let bar = progress_bar(files.len());
        let written = files.par_iter().zip(paths).zip(found).with_max_len(1).map(|((file, path), found)| {
            self.file(file, &path, found).with_context(|| file.to_string()).inspect(|_| bar.inc(1))
        });
        written.collect()
    }

    fn own_path(&self, file: &Input) -> String {
        let parts: Vec<_> = relative(file).iter().map(|part| part.to_string_lossy()).collect();
        lock(&self.names).file(EDITABLE, parts.iter().map(AsRef::as_ref))
    }

    fn file(&self, file: &Input, path: &str, found: &[Found]) -> Result<GameFile> {
        let bytes = file.read_image()?;
        let hash = sha256(&bytes);
        let copy = if found.is_empty() { path.to_owned() } else { format!("{ORIGINALS}/{hash}") };
        if found.is_empty() || lock(&self.stored).insert(hash.clone()) {
            self.staging.file(Path::new(&copy), &bytes)?;
        }
        let folder = || if self.kind == Kind::Image { EDITABLE.into() } else { self.folder_beside(path) };
        let streams = self.streams(&bytes, found, Some(path), folder)?;
        let executable = is_executable(&file.path.metadata()?);
        Ok(GameFile {
            path: Name::of(relative(file)),
            executable,
            bytes: bytes.len(),
            sha256: hash,
            copy,
            streams,
        })
    }

    fn folder_beside(&self, path: &str) -> String {
        lock(&self.names).beside(path, ".streams")
    }

    /// Writes the payloads of `container` into `folder`, or to `own_path` if one stream is all of it.
    fn streams(
        &self,
        container: &[u8],
        found: &[Found],
        own_path: Option<&str>,
        folder: impl FnOnce() -> String,
    ) -> Result<Vec<Stream>> {
        let found: Vec<_> = found.iter().filter(|found| found.good().is_some()).collect();
        let whole = is_whole(&found, container.len());
        let archive = Archive::parse(container).ok();
        let members = archive.iter().flat_map(Archive::members).rev();
        let members: HashMap<_, _> = members.map(|member| (member.offset, member.path.as_str())).collect();
        let paths: Vec<String> = match own_path {
            _ if found.is_empty() => Vec::new(),
            Some(path) if whole => vec![path.into()],
            _ => {
                let (folder, names) = (folder(), &mut lock(&self.names));
                let path = |found: &&Found| match members.get(&found.offset) {
                    Some(member) => names.file(&folder, member_parts(member)),
                    None => names.file(&folder, [format!("{:08x}.bin", found.offset).as_str()]),
                };
                found.iter().map(path).collect()
            }
        };
        let streams = found.par_iter().zip(paths).map(|(found, path)| {
            let movable = whole || members.contains_key(&found.offset);
            self.stream(container, found, path, movable)
        });
        streams.collect()
    }

    fn stream(&self, container: &[u8], found: &Found, path: String, movable: bool) -> Result<Stream> {
        let header = found.good().context("only good streams are written")?;
        let stream = container
            .get(found.offset..found.offset + header.stream_len())
            .context("it changed while it was read")?;
        let options =
            found.key.into_iter().fold(self.options.clone().format(header.format), UnpackOptions::key);
        let payload = rnc::unpack_with(stream, &options)?;
        self.staging.file(Path::new(&path), &payload)?;

        let doubt = found.keys.as_ref().filter(|verdict| verdict.keys.len() > 1);
        let style = Style::of(header, found.key.filter(|_| doubt.is_none()));
        Ok(Stream {
            payload_bytes: payload.len(),
            payload_sha256: sha256(&payload),
            offset: found.offset,
            stream_bytes: stream.len(),
            stream_sha256: sha256(stream),
            room: (!movable).then_some(stream.len()),
            padding: found.padding,
            settings: Style { window: rnc::narrow_window(stream, &options)?, ..style },
            possible_keys: doubt.map(|verdict| verdict.list()),
            streams: self.streams(&payload, &found.nested, None, || self.folder_beside(&path))?,
            payload: path,
        })
    }
}

fn relative(file: &Input) -> &Path {
    file.in_folder.as_deref().unwrap_or(Path::new(file.path.file_name().unwrap_or_default()))
}
