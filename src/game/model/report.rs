//! What a job did, and what its user should know.

use super::{Certainty, Cure, Error, KeyChoice};
use crate::media::bundle::Bundle;
use crate::media::cue::Cue;
use crate::media::rom::{Console, Rom};
use crate::names::count;
use crate::{Hazard, Level};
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
    /// The image's header, if it is a ROM.
    pub(crate) rom: Option<Rom>,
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
    /// An address, a length or a header field was rewritten.
    #[non_exhaustive]
    Field { name: String, offset: usize, bytes: usize, certainty: Certainty },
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
            Self::Field { name, offset, bytes, certainty } => {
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

/// A warning or a remark, and what it is about.
#[derive(Debug)]
#[non_exhaustive]
pub struct Notice {
    /// A file, a payload or a place in a file.
    pub place: String,
    /// What there is to say.
    pub note: Note,
}

impl Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.note)
    }
}

/// What a [`Notice`] says. Its text names no flag, so a front end can add its own advice.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text explains it")]
pub enum Note {
    #[non_exhaustive]
    PayloadGrew {
        from: usize,
        to: usize,
    },
    #[non_exhaustive]
    LeewayGrew {
        from: u8,
        to: u8,
    },
    #[non_exhaustive]
    NoLongerShrinks {
        stream: usize,
        payload: usize,
    },
    PackedTwice,
    Hazard(Hazard),
    ShorterBeforeStream,
    LengthKept,
    #[non_exhaustive]
    TailMoved {
        bytes: usize,
        by: usize,
    },
    #[non_exhaustive]
    ChecksumBroken {
        console: Console,
    },
    #[non_exhaustive]
    ChecksumFixed {
        checksum: u32,
    },
    NotInManifest,
    Overwrites,
    KeyRecovered(KeyChoice),
    CrcIgnored,
    LeftAsItIs(Error),
    #[non_exhaustive]
    MoreLeftAsTheyAre {
        streams: usize,
    },
    #[non_exhaustive]
    DamagedDirectory {
        medium: &'static str,
        damage: &'static str,
    },
    HasNames,
    #[non_exhaustive]
    OtherSignature {
        signature: [u8; 3],
    },
    #[non_exhaustive]
    ChainGuessed {
        streams: usize,
    },
    #[non_exhaustive]
    SectorMoved {
        from: usize,
        to: usize,
    },
    #[non_exhaustive]
    CutShort {
        missing: usize,
    },
    FalseBitmap,
    BadBlock,
    InNoFile(Error),
    TrackLeftOut,
    Lacking,
    PassedOver(&'static str),
    NotConverted(String),
    #[non_exhaustive]
    NoCodePage {
        texts: usize,
    },
    NotRaw(&'static str),
    Applied(String),
    AlreadyApplied,
    OtherImage,
    LacksDirectory,
    #[non_exhaustive]
    Unconfirmed {
        places: usize,
    },
}

impl Note {
    /// The setting that would silence it.
    pub fn cure(&self) -> Option<Cure> {
        match self {
            Self::ShorterBeforeStream => Some(Cure::KeepLength),
            Self::ChecksumBroken { .. } => Some(Cure::FixChecksum),
            _ => None,
        }
    }

    /// Whether it tells of something that could go wrong.
    pub fn is_warning(&self) -> bool {
        !matches!(
            self,
            Self::LengthKept
                | Self::ChecksumFixed { .. }
                | Self::KeyRecovered(_)
                | Self::HasNames
                | Self::Unconfirmed { .. }
                | Self::Applied(_)
                | Self::AlreadyApplied
                | Self::OtherSignature { .. }
        )
    }
}

impl Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::PayloadGrew { from, to } => write!(f, "the payload grew from {from} to {to} bytes, and the game's buffer may be fixed"),
            Self::LeewayGrew { from, to } => write!(f, "the leeway grew from {from} to {to}: unpacking in place uses that much past the buffer"),
            Self::NoLongerShrinks { stream, payload } => write!(f, "it no longer shrinks: the stream has {stream} bytes and its payload {payload}"),
            Self::PackedTwice => f.write_str("it is packed already, and a game unpacks only once"),
            Self::Hazard(hazard) => {
                let targets: Vec<_> = hazard.targets.iter().map(|target| target.name()).collect();
                write!(f, "will not load on {}: {hazard}", targets.join(", "))
            }
            Self::ShorterBeforeStream => {
                f.write_str("it is shorter, with another stream right behind it, which the game may find by adding this one's length")
            }
            Self::LengthKept => f.write_str("it is padded to its old length, which the game may rely on"),
            Self::TailMoved { bytes, by } => write!(f, "the {} behind it moved by {by}, and the game may look for them in their old place", count(*bytes, "byte")),
            Self::ChecksumBroken { console } => write!(f, "its {} checksum was right, and is now wrong", console.name()),
            Self::ChecksumFixed { checksum } => write!(f, "the ROM's checksum is {checksum:#06x}"),
            Self::NotInManifest => f.write_str("left out: it is not in the manifest"),
            Self::Overwrites => f.write_str("its new place held more than padding"),
            Self::KeyRecovered(keys) => keys.explain(f),
            Self::CrcIgnored => f.write_str("its CRC is wrong, so the payload may be damaged"),
            Self::LeftAsItIs(why) => write!(f, "left as it is: {why}"),
            Self::MoreLeftAsTheyAre { streams } => write!(f, "{streams} more are left as they are"),
            Self::DamagedDirectory { medium, damage } => write!(f, "the directory of this {medium} is damaged ({damage}), so it is read as flat bytes"),
            Self::ChainGuessed { streams } => write!(
                f,
                "it is a guess that the game finds its streams by adding their lengths. If the game has their addresses instead, it will not find the {} that moved",
                count(*streams, "stream")
            ),
            Self::SectorMoved { from, to } => write!(f, "it moved from sector {from} to {to}. A game that finds it by its sector will read the old file"),
            Self::CutShort { missing } => Error::CutShort { missing: *missing }.fmt(f),
            Self::FalseBitmap => f.write_str("the disk's map of free blocks is false, as it is on many game disks"),
            Self::BadBlock => f.write_str("one of its blocks has a wrong checksum, so an Amiga cannot read it"),
            Self::InNoFile(why) => write!(f, "it lies in no file, so it may be left from a deleted one: {why}"),
            Self::TrackLeftOut => f.write_str("the cue sheet names it, and the extract folder has no copy: put it beside the new sheet"),
            Self::Lacking => f.write_str("left out: this copy of the game lacks it"),
            Self::PassedOver(why) => write!(f, "passed over: {why}"),
            Self::NotConverted(why) => write!(f, "left as bytes: {why}"),
            Self::NoCodePage { texts } => write!(f, "{} with letters beyond ASCII stayed as bytes, because the game's code page is not known", count(*texts, "text")),
            Self::NotRaw(kind) => write!(f, "it is now {kind}, and the game will read it as it read the original"),
            Self::Applied(about) => f.write_str(about),
            Self::AlreadyApplied => Error::AlreadyApplied.fmt(f),
            Self::OtherImage => f.write_str("its settings that name addresses are for another image, so they are left out"),
            Self::LacksDirectory => f.write_str("its directory, sky.dnr, did not come with it, so its files have no numbers and cannot grow: open the folder that has both"),
            Self::Unconfirmed { places } => write!(f, "the letters RNC stand in {} where no stream could be confirmed", count(*places, "place")),
            Self::HasNames => f.write_str("its files have names, and the payloads are named by offset"),
            Self::OtherSignature { signature } => {
                write!(f, "it has streams that start with {} in place of RNC", crate::Format::ChangedSignature(*signature).signature_text().unwrap_or_default())
            }
        }
    }
}
