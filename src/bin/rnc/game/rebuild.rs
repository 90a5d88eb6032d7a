//! Puts one file of a game together again from an extract folder.

use super::manifest::{self, GameFile, Stream, sha256};
use super::slot::{self, Slot, SlotFlags};
use crate::batch::Log;
use crate::files::input::Input;
use crate::report::AlreadyReported;
use crate::streams::fit::TooLong;
use anyhow::{Context, Result, anyhow, bail, ensure};
use rayon::prelude::*;
use rnc::{Archive, Header};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub struct Rebuilder<'a> {
    pub folder: &'a Path,
    pub flags: &'a SlotFlags,
    /// Pack every stream, edited or not.
    pub repack: bool,
    pub max_payload: usize,
    pub changes: AtomicUsize,
}

/// A stream and the bytes that replace it.
type Change<'a> = (&'a Stream, Vec<u8>);

impl Rebuilder<'_> {
    /// The file as the extract folder stores it.
    pub fn stored(&self, file: &GameFile) -> Result<Vec<u8>> {
        let path = self.folder.join(&file.copy);
        let bytes = Input::named(&path).read_image().with_context(|| path.display().to_string())?;
        if !file.streams.is_empty() && (bytes.len() != file.bytes || sha256(&bytes) != file.sha256) {
            bail!("the copy of the source, {}, has changed: extract the game again", path.display());
        }
        Ok(bytes)
    }

    pub fn file(&self, file: &GameFile, log: &mut Log) -> Result<Vec<u8>> {
        let mut bytes = self.stored(file)?;
        if file.streams.is_empty() && sha256(&bytes) != file.sha256 {
            self.changes.fetch_add(1, Relaxed);
            log.result(format!("{}: {} -> {} bytes, not packed", file.copy, file.bytes, bytes.len()));
        }
        self.update(&mut bytes, &file.streams, log)?;
        Ok(bytes)
    }

    /// Writes the edited streams into `container`. Every failure is logged, not only the first.
    fn update(&self, container: &mut Vec<u8>, streams: &[Stream], log: &mut Log) -> Result<()> {
        let outcomes = streams.par_iter().with_max_len(1).map(|stream| {
            let mut log = Log::new("");
            (log.part(&stream.payload, |log| self.stream(container, stream, log)), log)
        });
        let (mut changes, mut failures) = (Vec::new(), 0);
        for (stream, (outcome, own_log)) in streams.iter().zip(outcomes.collect::<Vec<_>>()) {
            log.append(own_log);
            failures += usize::from(outcome.is_none());
            changes.extend(outcome.flatten().map(|bytes| (stream, bytes)));
        }
        ensure!(failures == 0, AlreadyReported);

        let (moving, fixed): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|(stream, _)| stream.room.is_none());
        for (stream, bytes) in fixed {
            slot::overwrite(container, stream.offset, stream.stream_bytes, &bytes);
        }
        if !moving.is_empty() {
            *container = splice(container, &moving)?;
        }
        Ok(())
    }

    /// The new stream, or `None` if the old one stays.
    fn stream(&self, container: &[u8], stream: &Stream, log: &mut Log) -> Result<Option<Vec<u8>>> {
        let path = self.folder.join(&stream.payload);
        ensure!(path.exists(), "the payload is missing: put it back, or extract the game again");
        let mut payload = Input::named(&path).read_payload(self.max_payload)?;
        self.update(&mut payload, &stream.streams, log)?;
        let edited = sha256(&payload) != stream.payload_sha256;
        if !edited && (!self.repack || stream.possible_keys.is_some() && stream.settings.key.is_none()) {
            return Ok(None);
        }

        let old = container.get(stream.offset..stream.offset + stream.stream_bytes);
        let Some(old) = old.filter(|old| sha256(old) == stream.stream_sha256) else {
            ensure!(
                !edited,
                "its stream is no longer at {:#x} in what holds it: edit that or this, not both",
                stream.offset
            );
            return Ok(None);
        };
        let original = Header::parse_with(old, &stream.settings.unpack_options())
            .context("its settings do not read its stream")?;
        ensure!(original.stream_len() == old.len(), "its length in the manifest is wrong");
        if let (Some(keys), None) = (&stream.possible_keys, stream.settings.key) {
            bail!("its key is one of {keys}: write the right one in {}", manifest::FILE_NAME);
        }
        let slot =
            Slot { container, offset: stream.offset, original, style: stream.settings, room: stream.room };
        let packed = match slot.pack(&payload, self.flags, log) {
            Err(error) if error.is::<TooLong>() && !edited => slot.keep(self.flags, log)?,
            Err(error) if error.is::<TooLong>() => {
                return Err(anyhow!(
                    "{error}. Make it simpler, or grant more with --use-padding or \"room\" in the manifest"
                ));
            }
            packed => packed?,
        };
        self.changes.fetch_add(1, Relaxed);
        Ok(Some(packed))
    }
}

/// `container` with streams of new lengths. If it is an archive, its directory follows them.
fn splice(container: &[u8], changes: &[Change]) -> Result<Vec<u8>> {
    let mut spliced = Vec::with_capacity(container.len());
    // Where each stretch behind a change starts, before and after.
    let mut stretches = vec![(0, 0)];
    for (stream, bytes) in changes {
        spliced.extend(&container[stretches[stretches.len() - 1].0..stream.offset]);
        spliced.extend(bytes);
        stretches.push((stream.offset + stream.stream_bytes, spliced.len()));
    }
    spliced.extend(&container[stretches[stretches.len() - 1].0..]);

    if let Ok(archive) = Archive::parse(container) {
        let directory = archive.relocated(|offset| {
            let (old, new) = stretches[stretches.partition_point(|&(old, _)| old <= offset) - 1];
            (offset - old + new) as u32
        });
        let fits = u32::try_from(spliced.len()).is_ok() && directory.len() <= changes[0].0.offset;
        ensure!(fits, "the archive's directory cannot hold the new offsets");
        spliced[..directory.len()].copy_from_slice(&directory);
    }
    Ok(spliced)
}
