//! What a survey finds, and who hears of it.

use crate::game::model::{Error, KeyChoice, NodeId, Report, Tree};
use crate::{Header, UnpackOptions};
use std::path::Path;

/// A place that has a signature, and what became of it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Found {
    /// Where its first byte is in the file as given, or in the payload that holds it.
    pub offset: usize,
    /// The file on a disk, or the member of an archive, in which it lies. In a zip, `offset` counts in that member.
    pub path: Option<String>,
    /// What it says about itself, unless the file ends inside its header.
    pub header: Option<Header>,
    /// Why it does not unpack, or why the target cannot load it.
    pub failure: Option<Error>,
    /// The keys that fit, if it has one and none was given that does.
    pub keys: Option<KeyChoice>,
    /// The length of the run of 0x00 or 0xFF behind it.
    pub padding: usize,
    /// A guess at the payload's kind, such as `text` or `mod`.
    pub looks_like: Option<&'static str>,
    /// The candidates in its payload.
    pub nested: Vec<Found>,
    /// The key that gives its payload.
    pub(crate) key: Option<u16>,
    pub(crate) crc_is_wrong: bool,
    /// It lies on a disk, and in none of its files.
    pub(crate) is_unlisted: bool,
}

impl Found {
    /// A short name for its state, such as `ok` or `bad-crc`. A stream whose key was recovered is `needs-key`.
    pub fn status(&self) -> &'static str {
        use crate::Error::*;
        match &self.failure {
            None if self.keys.is_none() => "ok",
            None | Some(Error::KeyInDoubt { .. }) => "needs-key",
            Some(Error::NotLoadable { .. }) => "not-loadable",
            Some(Error::Stream(HeaderCutShort { .. } | StreamCutShort { .. })) => "cut-short",
            Some(Error::Stream(PackedCrc { .. } | PayloadCrc { .. } | PayloadSum { .. })) => "bad-crc",
            Some(Error::Stream(PayloadTooLarge { .. })) => "too-large",
            Some(Error::Stream(Unconfirmed { .. })) => "unconfirmed",
            Some(_) => "damaged",
        }
    }
}

/// Hears what a survey finds, in the order of the game.
pub(crate) trait Listener {
    /// A candidate that lies in no payload, and the game's file that has it. An error ends the survey.
    fn found(&mut self, file: &Path, found: &Found, report: &mut Report) -> Result<(), Error>;

    /// A node in which sound streams lie, and its bytes.
    fn streams(&mut self, _tree: &Tree, _id: NodeId, _bytes: &[u8]) {}
}

/// A stream that a user points at: in the file of this name, or else in the image.
pub(crate) struct Pinpoint {
    pub within: Option<String>,
    pub at: usize,
    pub options: UnpackOptions,
}
