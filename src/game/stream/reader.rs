//! Opens the streams that a user names, whatever their format and key.

use super::keys::{KeyRing, Neighbours, each_plain_run};
use crate::analyze::recipe::propack_recipe;
use crate::game::model::{Error, KeyChoice, Note, ReadOptions};
use crate::media::foreign::other_packer;
use crate::media::program::Program;
use crate::{Difference, Format, Header, Level, Method, PackOptions, Recipe, UnpackOptions};

/// Opens single streams, and recovers their keys.
pub struct Reader<'a> {
    options: UnpackOptions,
    guesses_format: bool,
    pub(crate) ring: KeyRing<'a>,
}

/// A stream that has been unpacked and checked.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Opened {
    /// What it says about itself.
    pub header: Header,
    /// What it unpacks to with [`Self::key`]. See [`Self::notes`] before you rely on it.
    pub payload: Vec<u8>,
    /// What reads it: its format and its key.
    pub options: UnpackOptions,
    /// The key that was used.
    pub key: Option<u16>,
    /// The keys that remain possible, if none was given.
    pub recovered: Option<KeyChoice>,
    pub(crate) crc_is_wrong: bool,
}

impl<'a> Reader<'a> {
    /// For streams that stand alone.
    pub fn new(options: &UnpackOptions) -> Self {
        Self::among(options, |_| ())
    }

    /// For the streams of one game, which usually share a key. If a key is in doubt, `files` is called once, and
    /// must show the bytes of each file. Other threads wait for it, so it must not use a thread pool.
    pub fn among(options: &UnpackOptions, files: impl Fn(&mut dyn FnMut(&[u8])) + Sync + 'a) -> Self {
        let neighbours = Box::new(move |visit: &mut dyn FnMut(&[u8])| {
            files(&mut |file| each_plain_run(file.into(), false, visit))
        });
        Self::over(options, ReadOptions::DEFAULT_MAX_TOTAL, neighbours)
    }

    pub(crate) fn over(options: &UnpackOptions, max_total: u64, neighbours: Neighbours<'a>) -> Self {
        Self {
            options: options.clone(),
            guesses_format: false,
            ring: KeyRing::new(options, max_total, neighbours),
        }
    }

    /// Reads a stream without `RNC` in front, where it would otherwise fail with [`Error::OtherFormat`].
    #[must_use]
    pub fn guessing_format(self) -> Self {
        Self { guesses_format: true, ..self }
    }

    /// Looks at the other files now, because they are about to change.
    pub fn gather_keys(&self) {
        self.ring.gather();
    }

    /// The one key that fits all the other files, for a stream that is too damaged to have a say.
    pub fn shared_key(&self) -> Option<u16> {
        self.ring.shared()
    }

    /// Unpacks the stream at the front of `bytes`.
    pub fn open(&self, bytes: &[u8]) -> Result<Opened, Error> {
        self.open_with(bytes, &self.options)
    }

    pub(crate) fn open_with(&self, bytes: &[u8], options: &UnpackOptions) -> Result<Opened, Error> {
        let header = match Header::parse_with(bytes, options) {
            Err(crate::Error::NotRnc) if options.format.is_none() => match other_format(bytes, options) {
                Some(header) if self.guesses_format => header,
                Some(Header { format, .. }) => return Err(Error::OtherFormat { format }),
                None => {
                    let named = other_packer(bytes).map(|name| Error::refused(Note::OtherPacker(name)));
                    return Err(named.unwrap_or(crate::Error::NotRnc.into()));
                }
            },
            header => header?,
        };
        let mut options = options.clone().format(header.format);
        let mut recovered = None;
        let key = match header.inner_key.or(options.key) {
            _ if !header.keyed => None,
            Some(key) => Some(key),
            None => Some(recovered.insert(self.ring.settle(bytes, &header)?).first()),
        };
        options.key = key;
        let strict = options.clone().ignore_crc(false);
        let (payload, crc_is_wrong) = match crate::unpack_with(bytes, &strict) {
            Ok(payload) => (payload, false),
            Err(_) if options.ignore_crc => (crate::unpack_with(bytes, &options)?, true),
            Err(crate::Error::WrongKey { key }) => {
                return Err(Error::WrongKey {
                    key,
                    keys: KeyChoice::any_of(crate::Keys::find(bytes, &strict)?),
                });
            }
            Err(error) => return Err(error.into()),
        };
        Ok(Opened { header, payload, options, key, recovered, crc_is_wrong })
    }
}

/// The header of a stream that does not start with `RNC`, if it is sound in some format.
fn other_format(bytes: &[u8], options: &UnpackOptions) -> Option<Header> {
    let formats = [
        Format::ChangedSignature(*bytes.first_chunk()?),
        Format::NoSignature,
        Format::NoHeader,
        Format::Bare,
    ];
    let headers =
        formats.into_iter().filter_map(|format| crate::inspect(bytes, &options.clone().format(format)).ok());
    // Short runs of any bytes can pass for a bare stream, so one must shrink.
    headers.map(|found| found.header).find(|it| {
        it.payload_len > if it.format == Format::Bare { it.packed_len.max(bytes.len() / 2) } else { 0 }
    })
}

impl Opened {
    /// What a user should know of the payload. It fails if several keys give different payloads.
    pub fn notes(&self) -> Result<Vec<Note>, Error> {
        match &self.recovered {
            Some(keys) if !keys.same_payload() => Err(Error::KeyInDoubt { keys: keys.clone() }),
            keys => Ok(keys
                .clone()
                .map(Note::KeyRecovered)
                .into_iter()
                .chain(self.crc_is_wrong.then_some(Note::CrcIgnored))
                .collect()),
        }
    }

    /// Fails unless the key is certain, as it must be to pack another payload with it.
    pub fn require_key(&self) -> Result<(), Error> {
        match &self.recovered {
            Some(keys) if keys.count() > 1 => Err(Error::KeyInDoubt { keys: keys.clone() }),
            _ => Ok(()),
        }
    }

    /// Fails if `target` cannot load `stream`, which this was opened from.
    pub fn require_loadable(&self, stream: &[u8], target: Option<crate::Target>) -> Result<(), Error> {
        super::fit::require_loadable(stream, &self.options, target)
    }

    /// Works out how to pack like `stream`, which this was opened from.
    pub fn like(&self, stream: &[u8], level: Level) -> Result<Like, Error> {
        Ok(Like {
            base: PackOptions::like(&self.header, self.key).level(level),
            window: crate::narrow_window(stream, &self.options)?,
            recipe: (level == Level::ProPack).then(|| propack_recipe(stream, &self.options)).transpose()?,
        })
    }
}

/// How an original was packed, as far as a replacement must follow it.
#[derive(Debug, Clone)]
pub struct Like {
    base: PackOptions,
    window: Option<usize>,
    /// Looked for only at [`Level::ProPack`].
    recipe: Option<Recipe>,
}

impl Like {
    /// At [`Level::ProPack`], where ProPack's closest settings depart from the original.
    pub fn difference(&self) -> Option<&Difference> {
        self.recipe.as_ref()?.difference.as_ref()
    }

    /// The original's format, key and lock, and in its own method its limits too. If `is_unchanged`, the payload
    /// is the original's, so even its wrong header bytes are kept.
    pub fn options(&self, method: Method, is_unchanged: bool) -> PackOptions {
        let plain = PackOptions { window: self.window, ..self.base.clone() };
        match &self.recipe {
            _ if method != self.base.method => self.base.clone().method(method),
            Some(recipe) if recipe.difference.is_some() => plain.dialect(recipe.dialect),
            Some(recipe) if is_unchanged => recipe.pack_options(),
            Some(recipe) => PackOptions {
                window: recipe.window.or(self.window),
                leeway: None,
                chunk_count: None,
                ..recipe.pack_options()
            },
            None => plain,
        }
    }
}

/// If ProPack packed `file` behind its own unpacking code: the kind of program, and the program as it was.
pub fn restore_program(
    file: &[u8],
    options: &UnpackOptions,
) -> Result<Option<(&'static str, Vec<u8>)>, Error> {
    let Some(program) = Program::recognise(file) else { return Ok(None) };
    Ok(Some((program.name, program.restore(file, options)?)))
}
