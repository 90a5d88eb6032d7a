use crate::format::limits;
use crate::{Error, Format};

/// How to read a stream.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct UnpackOptions {
    pub(crate) format: Option<Format>,
    pub(crate) key: Option<u16>,
    pub(crate) max_payload: usize,
    pub(crate) ignore_crc: bool,
}

impl UnpackOptions {
    /// The limit on a payload unless [`Self::max_payload`] sets another: 256 MiB.
    pub const DEFAULT_MAX_PAYLOAD: usize = limits::PAYLOAD;

    /// Any stream that starts with `RNC`, no key, and a payload of at most 256 MiB.
    pub const fn new() -> Self {
        Self { format: None, key: None, max_payload: limits::PAYLOAD, ignore_crc: false }
    }

    /// Reads only this format. A stream that does not start with `RNC` needs it.
    pub const fn format(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    /// The key of a keyed stream. Other streams ignore it.
    pub const fn key(mut self, key: u16) -> Self {
        self.key = Some(key);
        self
    }

    /// Refuses a longer payload, before any memory is reserved for it.
    pub const fn max_payload(mut self, bytes: usize) -> Self {
        self.max_payload = bytes;
        self
    }

    /// Accepts a stream whose checksums are wrong, as most games do. Damage can then go unnoticed.
    pub const fn ignore_crc(mut self, ignore: bool) -> Self {
        self.ignore_crc = ignore;
        self
    }

    pub(crate) fn check_size(&self, size: usize) -> Result<(), Error> {
        let limit = self.max_payload;
        if size > limit { Err(Error::PayloadTooLarge { size, limit }) } else { Ok(()) }
    }
}

impl Default for UnpackOptions {
    fn default() -> Self {
        Self::new()
    }
}
