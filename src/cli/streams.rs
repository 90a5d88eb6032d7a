//! Reads the streams that a user names.

use crate::cli::batch::Log;
use crate::cli::flags::StreamFlags;
use crate::cli::inputs;
use crate::disk::input::{IMAGE_LIMIT, Input};
use crate::game::{ReadOptions, Reader};
use crate::{Archive, Error, Format, Header, UnpackOptions};
use anyhow::{Result, ensure};
use std::path::PathBuf;

/// Whether a file that starts with `head` could be a stream of this format, or an archive.
fn could_be_stream(head: &[u8], format: Option<Format>) -> bool {
    let options = format.map_or(UnpackOptions::new(), |format| UnpackOptions::new().format(format));
    head.starts_with(b"RNCA") || (head.len() > 3 && crate::inspect(head, &options) != Err(Error::NotRnc))
}

/// The inputs of a command that reads streams. In a folder, only what could be one.
pub fn list(
    paths: &[PathBuf],
    recursive: bool,
    flags: &StreamFlags,
    offset: Option<u64>,
) -> Result<Vec<Input>> {
    let keep = |input: &Input| match flags.format() {
        // Any file could be one of these, so only a sound one counts.
        Some(Format::NoSignature | Format::Bare) => read(input, flags, offset).is_ok_and(|bytes| {
            crate::inspect(&bytes, &flags.options())
                .is_ok_and(|found| found.header.payload_len.min(found.header.packed_len) > 0)
        }),
        // A file that cannot be read is kept, so that its error is reported.
        format => {
            input.read_part(offset.unwrap_or(0), |_| 0).map_or(true, |head| could_be_stream(&head, format))
        }
    };
    inputs::list(paths, recursive, keep, "not RNC")
}

/// Reads no more of a file than its stream can need.
pub fn read(input: &Input, flags: &StreamFlags, offset: Option<u64>) -> Result<Vec<u8>> {
    /// Enough of a file that is not RNC to tell whether another format would read it.
    const GUESSING: usize = 16 << 20;

    input.read_part(offset.unwrap_or(0), |head| match Header::parse(head) {
        // A little-endian length reads as a huge one.
        Ok(header) if offset.is_some() => header.stream_len().max(GUESSING),
        _ if could_be_stream(head, flags.format()) => IMAGE_LIMIT,
        _ => GUESSING,
    })
}

/// For files that narrow their keys together.
pub fn reader<'a>(inputs: &'a [Input], flags: &'a StreamFlags, offset: Option<u64>) -> Reader<'a> {
    Reader::among(&flags.options(), move |visit| {
        // A pipe cannot be read twice.
        let files = inputs.iter().filter(|input| !input.is_stdin() && input.path.is_file());
        files.filter_map(|input| read(input, flags, offset).ok()).for_each(|bytes| visit(&bytes));
    })
}

/// Whether `bytes` hold what looks like a stream, whole or not. One in the format of `options` counts at their start.
pub fn has_another(bytes: &[u8], options: &UnpackOptions) -> bool {
    let follows = (0..4)
        .filter_map(|gap| bytes.get(gap..))
        .any(|next| Header::parse_with(next, options).is_ok_and(|it| it.payload_len > 0));
    // A limit of 0 stops each stream after its packed CRC, which is proof enough.
    follows
        || crate::scan(bytes, &options.clone().max_payload(0))
            .any(|next| !matches!(next.payload, Err(Error::Unconfirmed { .. })))
}

/// The archive that `bytes` is, if it starts like one.
pub fn archive(bytes: &[u8]) -> Result<Option<Archive>> {
    match Archive::parse(bytes) {
        Err(Error::NotRnc) => Ok(None),
        parsed => Ok(Some(parsed?)),
    }
}

/// Members can share a stream, so a small archive can ask for any amount of work.
pub fn check_total(bytes: &[u8], offsets: impl Iterator<Item = usize>) -> Result<()> {
    let headers = offsets
        .filter_map(|offset| Header::parse(bytes.get(offset..)?.get(..32).unwrap_or(&bytes[offset..])).ok());
    let (total, limit) =
        (headers.map(|header| header.payload_len as u64).sum::<u64>(), ReadOptions::DEFAULT_MAX_TOTAL);
    ensure!(
        total <= limit,
        "its members together are over the limit of {limit} bytes: use `rnc extract` for this archive"
    );
    Ok(())
}

/// Runs `work` on the stream that `bytes` is, or on each member if it is an archive.
pub fn each_stream<T>(
    bytes: &[u8],
    log: &mut Log,
    work: impl Fn(&[u8], &mut Log) -> Result<T>,
) -> Result<Vec<T>> {
    let Some(archive) = archive(bytes)? else { return Ok(vec![work(bytes, log)?]) };
    check_total(bytes, archive.members().iter().map(|member| member.offset))?;
    let members = archive.members().iter().filter_map(|member| {
        let stream = bytes.get(member.offset..).unwrap_or_default();
        log.part(format!("{}:{}", log.name(), member.path), |log| work(stream, log))
    });
    Ok(members.collect())
}
