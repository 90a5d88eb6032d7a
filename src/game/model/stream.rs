//! What is known of a stream of the original.

use super::hash::{Hash, sha256};
use super::reference::{Reference, Site};
use crate::{Format, Header, Method, PackOptions, UnpackOptions};

#[derive(Clone)]
pub(crate) struct Stream {
    /// Where it starts in its parent.
    pub position: usize,
    pub len: usize,
    pub hash: Hash,
    /// The file on a disk in which it lies.
    pub path: Option<String>,
    /// It is all of its file, which follows its length.
    pub is_whole: bool,
    /// The most bytes that it may take, if there is a limit.
    pub room: Option<usize>,
    pub padding: usize,
    pub packing: Packing,
    /// If several keys give its payload, `packing` has none.
    pub possible_keys: Option<PossibleKeys>,
    /// What was found to lead to it, and the bytes in front of it that belong to it.
    pub references: Vec<Reference>,
    pub header_bytes: usize,
}

#[derive(Clone)]
pub(crate) struct PossibleKeys {
    pub first: u16,
    pub in_words: String,
}

/// What a replacement must keep, because the game can tell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Packing {
    pub format: Format,
    pub method: Method,
    pub key: Option<u16>,
    pub lock: bool,
    pub window: Option<usize>,
}

impl Packing {
    pub fn of(header: &Header, key: Option<u16>) -> Self {
        Self { format: header.format, method: header.method, key, lock: header.locked, window: None }
    }

    pub fn pack_options(&self) -> PackOptions {
        let options = PackOptions::new().format(self.format).method(self.method).lock(self.lock);
        // The limit was applied when the payload was read.
        PackOptions { window: self.window, ..options.key(self.key.unwrap_or(0)).max_payload(usize::MAX) }
    }
}

impl Stream {
    /// Reads the original, whatever its CRC.
    pub fn reading(&self) -> UnpackOptions {
        let key = self.packing.key.or(self.possible_keys.as_ref().map(|keys| keys.first));
        Packing { key, ..self.packing }.pack_options().reading().ignore_crc(true)
    }

    pub fn site(&self, payload_len: usize) -> Site {
        Site { position: self.position, stream_len: self.len, payload_len }
    }

    /// Its bytes, if its parent still has them in their place.
    pub fn within<'a>(&self, parent: &'a [u8]) -> Option<&'a [u8]> {
        let bytes = parent.get(self.position..)?.get(..self.len)?;
        (self.hash == Hash::default() || sha256(bytes) == self.hash).then_some(bytes)
    }
}
