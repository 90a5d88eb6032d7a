//! Opens the streams that a user names: finds each one's format and key, and explains a failure.

use super::keys::{self, KeyRing, Verdict};
use crate::batch::Log;
use crate::files::input::{self, IMAGE_LIMIT, Input};
use crate::flags::{StreamFlags, signature_text};
use anyhow::{Result, anyhow};
use rnc::{Archive, Error, Format, Header, Keys, Recipe, UnpackOptions};
use std::path::PathBuf;

/// A stream that has been unpacked and checked.
pub struct Opened {
    pub header: Header,
    pub payload: Vec<u8>,
    /// What reads it: its format and its key.
    pub options: UnpackOptions,
    pub key: Option<u16>,
    /// How the key was found, if the user gave none.
    pub recovered: Option<Verdict>,
}

impl Opened {
    /// Fails unless the payload is certain, and says which key gave it.
    pub fn require_payload(&self, log: &mut Log) -> Result<()> {
        match &self.recovered {
            Some(verdict) if !verdict.same_payload => return Err(verdict.ambiguity()),
            Some(verdict) => log.note(match (verdict.keys.len(), verdict.narrowed) {
                (1, false) => format!("recovered key {}", verdict.list()),
                (1, true) => format!("recovered key {}, which the other files share", verdict.list()),
                _ => format!("these keys all give the same payload: {}", verdict.list()),
            }),
            None => {}
        }
        Ok(())
    }

    /// The recipe of `stream`, which this was opened from, and whether the key that goes with it is known.
    ///
    /// A wrong key gives a payload that packs to other tokens. So if a few keys fit and only one of them
    /// repacks to `stream`, this takes that key and its payload.
    pub fn find_recipe(&mut self, stream: &[u8]) -> Result<(Recipe, bool)> {
        /// Each costs a search for the settings.
        const MOST_KEYS: usize = 16;

        let doubt = self.recovered.as_ref().filter(|verdict| !verdict.same_payload);
        let mut repacking = Vec::new();
        for &key in doubt.iter().filter(|doubt| doubt.keys.len() <= MOST_KEYS).flat_map(|doubt| &doubt.keys) {
            let recipe = rnc::recipe(stream, &self.options.clone().key(key))?;
            repacking.extend(recipe.difference.is_none().then_some((key, recipe)));
        }
        let Ok([(key, recipe)]) = <[_; 1]>::try_from(repacking) else {
            return Ok((rnc::recipe(stream, &self.options)?, doubt.is_none()));
        };
        (self.key, self.options) = (Some(key), self.options.clone().key(key));
        self.payload = rnc::unpack_with(stream, &self.options)?;
        Ok((recipe, true))
    }

    /// Fails unless the key is certain, as it must be to pack another payload with it.
    pub fn require_key(&self, log: &mut Log) -> Result<()> {
        match &self.recovered {
            Some(verdict) if verdict.keys.len() > 1 => Err(verdict.ambiguity()),
            _ => self.require_payload(log),
        }
    }
}

/// Whether a file that starts with `head` could be a stream of this format, or an archive.
fn could_be_stream(head: &[u8], format: Option<Format>) -> bool {
    let options = format.into_iter().fold(UnpackOptions::new(), UnpackOptions::format);
    head.starts_with(b"RNCA") || (head.len() > 3 && rnc::inspect(head, &options) != Err(Error::NotRnc))
}

/// The format of a stream that does not start with `RNC`, if it is sound in one.
fn other_format(bytes: &[u8], options: &UnpackOptions) -> Option<Format> {
    let formats = [Format::ChangedSignature(*bytes.first_chunk()?), Format::NoSignature, Format::NoHeader];
    formats.into_iter().find(|&format| {
        rnc::inspect(bytes, &options.clone().format(format)).is_ok_and(|found| found.header.payload_len > 0)
    })
}

/// The flags that name a format.
pub fn format_flags(format: Format) -> Vec<String> {
    match format {
        Format::Standard => Vec::new(),
        Format::ChangedSignature(bytes) => vec!["--signature".into(), signature_text(bytes)],
        other => vec!["--format".into(), super::style::format_name(other).into()],
    }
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
        Some(Format::NoSignature) => read(input, flags, offset).is_ok_and(|bytes| {
            rnc::inspect(&bytes, &flags.options()).is_ok_and(|found| found.header.packed_len > 0)
        }),
        // A file that cannot be read is kept, so that its error is reported.
        format => {
            input.read_part(offset.unwrap_or(0), |_| 0).map_or(true, |head| could_be_stream(&head, format))
        }
    };
    input::list(paths, recursive, keep, "not RNC")
}

/// Reads no more of a file than its stream can need.
pub fn read(input: &Input, flags: &StreamFlags, offset: Option<u64>) -> Result<Vec<u8>> {
    /// Enough of a file that is not RNC to tell whether another format would read it.
    const GUESSING: usize = 16 << 20;

    input.read_part(offset.unwrap_or(0), |head| match Header::parse(head) {
        Ok(header) if offset.is_some() => header.stream_len(),
        _ if could_be_stream(head, flags.format()) => IMAGE_LIMIT,
        _ => GUESSING,
    })
}

/// The archive that `bytes` is, if it starts like one.
pub fn archive(bytes: &[u8]) -> Result<Option<Archive>> {
    match Archive::parse(bytes) {
        Err(Error::NotRnc) => Ok(None),
        parsed => Ok(Some(parsed?)),
    }
}

/// Runs `work` on the stream that `bytes` is, or on each member if it is an archive.
pub fn each_stream<T>(
    bytes: &[u8],
    log: &mut Log,
    work: impl Fn(&[u8], &mut Log) -> Result<T>,
) -> Result<Vec<T>> {
    let Some(archive) = archive(bytes)? else { return Ok(vec![work(bytes, log)?]) };
    let members = archive.members().iter().filter_map(|member| {
        let stream = bytes.get(member.offset..).unwrap_or_default();
        log.part(format!("{}:{}", log.name(), member.path), |log| work(stream, log))
    });
    Ok(members.collect())
}

/// Reports the keys of each keyed stream in `image`.
pub fn gather_keys(image: &[u8], options: &UnpackOptions, report: &mut dyn FnMut(Keys)) {
    for candidate in rnc::scan(image, options).filter(|candidate| candidate.payload == Err(Error::KeyNeeded))
    {
        Keys::find(&image[candidate.offset..], options).into_iter().for_each(&mut *report);
    }
}

pub struct Reader<'a> {
    options: UnpackOptions,
    format_given: bool,
    key: Option<u16>,
    /// Whether to read a stream without `RNC` in front, or only to say which flag would.
    guess_format: bool,
    pub ring: KeyRing<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(flags: &StreamFlags, ring: KeyRing<'a>) -> Self {
        Self {
            options: flags.options(),
            format_given: flags.format().is_some(),
            key: flags.key,
            guess_format: false,
            ring,
        }
    }

    /// For files that narrow their keys together.
    pub fn of_files(inputs: &'a [Input], flags: &'a StreamFlags, offset: Option<u64>) -> Self {
        let ring = KeyRing::new(move |report| {
            // A pipe cannot be read twice.
            let files = inputs.iter().filter(|input| !input.is_stdin() && input.path.is_file());
            for bytes in files.filter_map(|input| read(input, flags, offset).ok()) {
                match rnc::inspect(&bytes, &flags.options()) {
                    Ok(found) if found.header.keyed => {
                        Keys::find(&bytes, &flags.options()).into_iter().for_each(&mut *report)
                    }
                    Err(Error::NotRnc) => gather_keys(&bytes, &flags.options(), report),
                    _ => {}
                }
            }
        });
        Self::new(flags, ring)
    }

    pub fn guessing_format(self) -> Self {
        Self { guess_format: true, ..self }
    }

    pub fn open(&self, bytes: &[u8]) -> Result<Opened> {
        let mut options = self.options.clone();
        let header = match Header::parse_with(bytes, &options) {
            Err(Error::NotRnc) if !self.format_given => match other_format(bytes, &options) {
                Some(format) if self.guess_format => {
                    Header::parse_with(bytes, &options.clone().format(format))?
                }
                Some(format) => {
                    return Err(anyhow!(
                        "it does not start with RNC, but {} reads it",
                        format_flags(format).join(" ")
                    ));
                }
                None => return Err(anyhow!("not an RNC stream (`rnc scan` finds streams inside a file)")),
            },
            header => header.map_err(explain)?,
        };
        options = options.format(header.format);
        let mut recovered = None;
        let key = match (header.keyed, self.key) {
            (false, _) => None,
            (true, Some(key)) => Some(key),
            (true, None) => Some(
                recovered.insert(self.ring.settle(&Keys::find(bytes, &options).map_err(explain)?)).keys[0],
            ),
        };
        options = key.into_iter().fold(options, UnpackOptions::key);
        match rnc::unpack_with(bytes, &options) {
            Ok(payload) => Ok(Opened { header, payload, options, key, recovered }),
            Err(wrong @ Error::WrongKey { .. }) => Err(match Keys::find(bytes, &options) {
                Ok(keys) => anyhow!("{wrong}; keys that fit: {}", keys::list(keys.iter())),
                Err(damage) => explain(damage),
            }),
            Err(error) => Err(explain(error)),
        }
    }
}

/// Adds what to try.
pub fn explain(error: Error) -> anyhow::Error {
    match error {
        Error::PayloadTooLarge { .. } => anyhow!("{error} (--max-payload raises it)"),
        Error::NotRnc | Error::HeaderCutShort { .. } | Error::OutOfMemory { .. } => error.into(),
        _ => Damaged(error).into(),
    }
}

/// A failure that `--salvage` can do something about.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Damaged(pub Error);
