use crate::format::limits;
use crate::format::old::Widths;
use crate::format::token::MIN_MATCH;
use crate::{Error, Format, Header, Method, UnpackOptions};

/// The chunk size that ProPack uses unless told otherwise.
pub(crate) const PROPACK_CHUNK_SIZE: usize = 12_288;

/// How hard to search.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Level {
    /// A lazy parse: the quickest level. A whole game comes out near ProPack's size, but one file may be far larger.
    Fast,
    /// A shortest-path parse on real bit costs, with refitted tables and chosen chunk boundaries.
    #[default]
    Normal,
    /// Searches on from many starts. Never larger than `Normal`, or than a game-safe `ProPack`.
    Max,
    /// Exactly what ProPack writes, or in the old formats their own packer, game-safe or not. These bytes never change between releases.
    ProPack,
}

/// Which version of ProPack [`Level::ProPack`] follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Dialect {
    /// ProPack 2.14 for DOS, which wrote 98% of shipped streams.
    #[default]
    Standard,
    /// Takes the oldest match of the longest allowed length, not the newest.
    FirstLongest,
    /// Keeps the unused high byte of method 1's last word.
    WholeWord,
    /// Like `WholeWord`, and also indexes the positions in the middle of a run. Premiere was made with it.
    EveryPosition,
    /// The C ProPack, as mkst's fork has it. A match may be longer than the window, and a payload that grows
    /// gets no leeway.
    Mkst,
}

/// How to pack. The same payload and options always give the same bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct PackOptions {
    pub(crate) level: Level,
    pub(crate) dialect: Dialect,
    pub(crate) method: Method,
    pub(crate) format: Format,
    pub(crate) key: u16,
    pub(crate) lock: bool,
    pub(crate) leeway: Option<u8>,
    pub(crate) chunk_count: Option<u8>,
    pub(crate) pad_to: Option<usize>,
    pub(crate) window: Option<usize>,
    pub(crate) chunk_size: Option<usize>,
    pub(crate) max_match: Option<usize>,
    pub(crate) max_payload: usize,
    /// The bits that an old-format stream leaves unused in its first bit byte.
    pub(crate) spare_bits: u32,
    pub(crate) favor_speed: bool,
    /// The most bytes that `favor_speed` may use, if not as many as ProPack.
    pub(crate) room: Option<usize>,
}

/// What a parser may use, with every default filled in.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bounds {
    pub window: usize,
    pub chunk_size: usize,
    pub max_match: usize,
}

impl PackOptions {
    /// Method 1 at [`Level::Normal`], with the standard header and the widest game-safe limits.
    pub const fn new() -> Self {
        Self {
            level: Level::Normal,
            dialect: Dialect::Standard,
            method: Method::One,
            format: Format::Standard,
            key: 0,
            lock: false,
            leeway: None,
            chunk_count: None,
            pad_to: None,
            window: None,
            chunk_size: None,
            max_match: None,
            max_payload: limits::PAYLOAD,
            spare_bits: 0,
            favor_speed: false,
            room: None,
        }
    }

    /// How hard to search.
    pub const fn level(mut self, level: Level) -> Self {
        self.level = level;
        self
    }

    /// Seeks the stream that a 68000 unpacks quickest, among those that are no larger than ProPack's.
    /// [`Level::ProPack`], and the formats that ProPack does not write, ignore it.
    pub const fn favor_speed(mut self, favor: bool) -> Self {
        self.favor_speed = favor;
        self
    }

    /// The ProPack version to follow. Only [`Level::ProPack`] looks at it.
    pub const fn dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = dialect;
        self
    }

    /// How the payload is coded.
    pub const fn method(mut self, method: Method) -> Self {
        self.method = method;
        self
    }

    /// The style of header. [`Format::NoSignature`], [`Format::NoHeader`] and [`Format::Bare`] need [`Method::Two`].
    pub const fn format(mut self, format: Format) -> Self {
        self.format = format;
        self
    }

    /// XORs the literals with this key. 0 is no key.
    pub const fn key(mut self, key: u16) -> Self {
        self.key = key;
        self
    }

    /// Sets the flag that makes ProPack refuse to unpack the stream.
    pub const fn lock(mut self, lock: bool) -> Self {
        self.lock = lock;
        self
    }

    /// The farthest distance: at most 32,768 in method 1 and 4,096 in method 2.
    /// In old method 2 at [`Level::ProPack`], this and [`Self::max_match`] choose the widths of the fields.
    pub const fn window(mut self, bytes: usize) -> Self {
        self.window = Some(bytes);
        self
    }

    /// The most payload in one chunk: at most 32,752. [`Level::ProPack`] defaults to 12,288.
    pub const fn chunk_size(mut self, bytes: usize) -> Self {
        self.chunk_size = Some(bytes);
        self
    }

    /// The longest match: at most 4,096 in method 1 and 255 in method 2.
    pub const fn max_match(mut self, bytes: usize) -> Self {
        self.max_match = Some(bytes);
        self
    }

    /// Writes this in byte 16, right or wrong, to match an original.
    pub const fn leeway(mut self, byte: u8) -> Self {
        self.leeway = Some(byte);
        self
    }

    /// Writes this in byte 17, right or wrong, to match an original.
    pub const fn chunk_count(mut self, byte: u8) -> Self {
        self.chunk_count = Some(byte);
        self
    }

    /// Grows a shorter stream to exactly this length, header included, for games that find the next
    /// stream by adding the packed length. A longer stream is left as it is.
    pub const fn pad_to(mut self, stream_len: usize) -> Self {
        self.pad_to = Some(stream_len);
        self
    }

    /// Refuses a longer payload. The default is 256 MiB.
    pub const fn max_payload(mut self, bytes: usize) -> Self {
        self.max_payload = bytes;
        self
    }

    /// The widths of an old format's fields.
    pub(crate) fn widths(&self) -> Widths {
        match (self.level, self.method) {
            (Level::ProPack, Method::Two) => Widths::spanning(self.window, self.max_match),
            _ => Widths::USUAL,
        }
    }

    /// The options that read what these write.
    pub(crate) fn reading(&self) -> UnpackOptions {
        UnpackOptions::new().format(self.format).key(self.key).max_payload(usize::MAX)
    }

    /// All that `header` shows of how its stream was packed.
    pub(crate) fn like(header: &Header, key: Option<u16>) -> Self {
        let key = header.inner_key.or(key).filter(|_| header.keyed).unwrap_or(0);
        Self::new()
            .format(header.format)
            .method(header.method)
            .key(key)
            .lock(header.locked)
            .max_payload(usize::MAX)
    }

    /// Checks the options against each other and against the payload.
    pub(crate) fn bounds(&self, payload_len: usize) -> Result<Bounds, Error> {
        /// Noise grows a little, and the packed length must still fit in 32 bits.
        const LONGEST_PAYLOAD: usize = i32::MAX as usize;

        if let Some(reason) = self.conflict() {
            return Err(Error::OptionConflict { reason });
        }
        let limit = self.max_payload.min(LONGEST_PAYLOAD);
        if payload_len > limit {
            return Err(Error::PayloadTooLarge { size: payload_len, limit });
        }
        // The old formats' fields are their only limit, and the old parser knows those.
        let (widest, longest) =
            limits::widest(if self.format == Format::Old { Method::One } else { self.method });
        let within = |option, value: Option<usize>, min, max| match value {
            Some(value) if value < min || value > max => {
                Err(Error::OptionOutOfRange { option, value, min, max })
            }
            value => Ok(value.unwrap_or(max)),
        };
        let mut bounds = Bounds {
            window: within("window", self.window, 1, widest)?,
            chunk_size: within("chunk size", self.chunk_size, 1, limits::CHUNK_SIZE)?,
            max_match: within("longest match", self.max_match, MIN_MATCH, longest)?,
        };
        if self.level == Level::ProPack {
            bounds.chunk_size = self.chunk_size.unwrap_or(PROPACK_CHUNK_SIZE);
            if self.dialect != Dialect::Mkst {
                bounds.max_match = bounds.max_match.min(bounds.window.max(MIN_MATCH));
            }
        }
        Ok(bounds)
    }

    fn conflict(&self) -> Option<&'static str> {
        let has_flags = self.format.has_chunks(self.method);
        if !self.format.has_method_byte() && self.method != Method::Two {
            Some("a stream without a signature or header is always method 2")
        } else if self.format == Format::Old && self.method == Method::Stored {
            Some("the old format has no stored method")
        } else if self.method == Method::Stored && !self.format.can_be_stored() {
            Some("this format has no stored method")
        } else if matches!(self.format, Format::Rnx { .. }) && self.method != Method::One {
            Some("an RNX chain is always method 1")
        } else if self.format == Format::KeyInside && self.key == 0 {
            Some("a stream with its key inside needs a key")
        } else if self.format.has_blocks() && (self.key != 0 || self.lock) {
            Some("indexed streams and RNX chains have no key or lock")
        } else if !has_flags && (self.key != 0 || self.lock) {
            Some("stored and old-format streams have no key or lock")
        } else if !self.format.has_leeway(self.method) && self.leeway.or(self.chunk_count).is_some() {
            Some("this header has no leeway or chunk count")
        } else {
            None
        }
    }
}

impl Default for PackOptions {
    fn default() -> Self {
        Self::new()
    }
}
