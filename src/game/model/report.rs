//! What a job did.

use super::note::{Note, Notice};
use super::reference::Certainty;
use crate::Level;
use crate::media::bundle::Bundle;
use crate::media::cue::Cue;
use crate::names::count;
use std::fmt::{self, Display};
use std::path::PathBuf;

/// The outcome of a job that succeeded.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// How a build differs from the original. No other byte does, but for a disk's own directory and checksums.
    pub changes: Vec<Change>,
    /// Warnings and remarks.
    pub notices: Vec<Notice>,
    /// What the image is, from the outside in, such as a raw CD and its ISO 9660 volume.
    pub media: Vec<&'static str>,
    /// The tables and chains that lead to streams.
    pub indexes: Vec<Index>,
    /// The streams that a scan or an extraction could unpack.
    pub streams: usize,
    /// The game's files that were read or written. An image comes first.
    pub files: Vec<PathBuf>,
    /// The patch that [`BuildOptions::patch`](super::BuildOptions::patch) asked for.
    pub patch: Option<Vec<u8>>,
    /// The mod that [`BuildOptions::make_mod`](super::BuildOptions::make_mod) asked for.
    pub mod_zip: Option<Vec<u8>>,
    /// The built-in profile that the assets were read by.
    pub profile: Option<String>,
    /// The assets that were written as pictures, sounds, texts and the like.
    pub converted: usize,
    /// The cue sheet through which the image was named.
    pub cue: Option<Cue>,
    /// Those of [`Self::files`] that are as they were.
    pub(crate) unchanged: Vec<PathBuf>,
    /// What the image is, if it compresses its files.
    pub(crate) bundle: Option<&'static Bundle>,
}

impl Report {
    pub(crate) fn note(&mut self, place: impl Display, note: Note) {
        self.notices.push(Notice { place: place.to_string(), note });
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.changes.extend(other.changes);
        self.notices.extend(other.notices);
    }
}

/// A table or a chain that leads to streams.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Index {
    /// The file that has the streams.
    pub place: String,
    /// What it is and where it lies.
    pub description: String,
    /// How many streams it leads to.
    pub streams: usize,
}

impl Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}, for {}", self.place, self.description, count(self.streams, "stream"))
    }
}

/// One way in which a build differs from the original.
///
/// `name` is a path in the extract folder, or a file of the game. An offset counts in that file as it was given,
/// or in the payload that holds the stream.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text explains its fields")]
pub enum Change {
    /// A payload was packed. With no `room`, it may take what it needs. `needed` leaves out any padding inside it.
    #[non_exhaustive]
    Packed {
        name: String,
        old_bytes: usize,
        new_bytes: usize,
        needed: usize,
        room: Option<usize>,
        level: Level,
    },
    /// An unedited stream was to be packed again, and stays as it was.
    #[non_exhaustive]
    Kept { name: String, bytes: usize, room: Option<usize> },
    /// An unedited stream was packed smaller, to make room.
    #[non_exhaustive]
    Squeezed { name: String, old_bytes: usize, new_bytes: usize },
    /// A stream lies elsewhere.
    #[non_exhaustive]
    Moved { name: String, from: usize, to: usize },
    /// An address or a length was rewritten. One that `marks_move` is new: it says which stream was left behind.
    #[non_exhaustive]
    Field { name: String, offset: usize, bytes: usize, certainty: Certainty, marks_move: bool },
    /// A file that is not packed was edited.
    #[non_exhaustive]
    Plain { name: String, old_bytes: usize, new_bytes: usize },
    /// A patch was applied to a file.
    #[non_exhaustive]
    Patched { name: String, old_bytes: usize, new_bytes: usize },
    /// A file is new to the game.
    #[non_exhaustive]
    Added { name: String, bytes: usize },
    /// A file or a ROM grew, to make room.
    #[non_exhaustive]
    Grown { name: String, old_bytes: usize, new_bytes: usize },
}

impl Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = |room: &Option<usize>| room.map_or("unlimited".into(), |room| room.to_string());
        match self {
            Self::Packed { name, old_bytes, new_bytes, needed, room, level } => {
                let padded =
                    if needed < new_bytes { format!(", {needed} without padding") } else { String::new() };
                write!(
                    f,
                    "{name}: {old_bytes} -> {new_bytes} bytes, room {} ({}){padded}",
                    text(room),
                    level.name()
                )
            }
            Self::Kept { name, bytes, room } => {
                write!(f, "{name}: {bytes} -> {bytes} bytes, room {} (kept as it was)", text(room))
            }
            Self::Squeezed { name, old_bytes, new_bytes } => {
                write!(f, "{name}: {old_bytes} -> {new_bytes} bytes, repacked to make room")
            }
            Self::Moved { name, from, to } => write!(f, "{name}: moved from {from:#x} to {to:#x}"),
            Self::Field { name, offset, marks_move: true, .. } => {
                write!(f, "{name}: noted at {offset:#x} that the old stream is no longer used")
            }
            Self::Field { name, offset, bytes, certainty, .. } => {
                write!(f, "{name}: rewrote {} at {offset:#x} ({})", count(*bytes, "byte"), certainty.name())
            }
            Self::Plain { name, old_bytes, new_bytes } => {
                write!(f, "{name}: {old_bytes} -> {new_bytes} bytes, not packed")
            }
            Self::Patched { name, old_bytes, new_bytes } => {
                write!(f, "{name}: patched, {old_bytes} -> {new_bytes} bytes")
            }
            Self::Added { name, bytes } => write!(f, "{name}: a new file of {}", count(*bytes, "byte")),
            Self::Grown { name, old_bytes, new_bytes } => {
                write!(f, "{name}: grew from {old_bytes} to {new_bytes} bytes")
            }
        }
    }
}
