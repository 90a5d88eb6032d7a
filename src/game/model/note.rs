//! What the user of a job should know.

use super::error::{Cure, Error};
use super::key_choice::KeyChoice;
use crate::Hazard;
use crate::media::rom::Console;
use crate::names::count;
use std::fmt::{self, Display};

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
    /// A rule of `rnc.toml`, by its `path`, holds for no asset.
    UnusedRule(String),
    /// A rule names a palette that the game lacks.
    NoSuchPalette(String),
    /// A profile takes colours from a file that did not come with the game, as it may lie on another disk.
    PaletteElsewhere,
    /// The files in `assets` were written under other rules.
    RulesChanged,
    /// How an edited file was brought into the game's form.
    Adapted(String),
    /// The assets that draw parts of an edited picture again.
    AlsoRepaint(Vec<String>),
    /// What a screenshot gave, or why it gave nothing.
    #[non_exhaustive]
    OnScreenshot {
        assets: Vec<String>,
    },
    BadScreenshot(String),
    /// The name of the other packer that a file was packed with.
    OtherPacker(&'static str),
    /// What a medium lacks, and what to do.
    Incomplete(&'static str),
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

    /// Whether it matters to one who only applies a mod.
    pub(crate) fn concerns_players(&self) -> bool {
        matches!(
            self,
            Self::Applied(_)
                | Self::AlreadyApplied
                | Self::CutShort { .. }
                | Self::TrackLeftOut
                | Self::Lacking
        )
    }

    /// Whether it tells of something that could go wrong.
    pub fn is_warning(&self) -> bool {
        !matches!(
            self,
            Self::LengthKept
                | Self::LeewayGrew { .. }
                | Self::ChecksumFixed { .. }
                | Self::KeyRecovered(_)
                | Self::HasNames
                | Self::Unconfirmed { .. }
                | Self::Applied(_)
                | Self::AlreadyApplied
                | Self::OtherSignature { .. }
                | Self::PaletteElsewhere
                | Self::Adapted(_)
                | Self::OnScreenshot { .. }
                | Self::OtherPacker(_)
        )
    }
}

impl Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::PayloadGrew { from, to } => write!(f, "unpacked, it grew from {from} to {to} bytes. The game may have no memory for more, so play the part that uses it"),
            Self::LeewayGrew { from, to } => write!(f, "while the game unpacks it, it may use {to} bytes of the memory behind it, where the original used {from}"),
            Self::NoLongerShrinks { stream, payload } => write!(f, "it no longer shrinks: it has {stream} bytes packed and {payload} unpacked. Some games cannot load that, so make it simpler, or play the part that uses it"),
            Self::PackedTwice => f.write_str("it is packed already, and a game unpacks only once"),
            Self::Hazard(hazard) => {
                let targets: Vec<_> = hazard.targets.iter().map(|target| target.name()).collect();
                write!(f, "will not load on {}: {}. Cure: {}", targets.join(", "), hazard.problem, hazard.cure)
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
            Self::LacksDirectory => f.write_str("its directory did not come with it"),
            Self::Incomplete(what) => f.write_str(what),
            Self::UnusedRule(path) => write!(f, "the rule for {path:?} matches no asset"),
            Self::NoSuchPalette(name) => write!(f, "a rule names the palette {name:?}, which the game lacks"),
            Self::PaletteElsewhere => f.write_str("it has the colours of some pictures, and did not come with them. Open a folder that has it too"),
            Self::RulesChanged => f.write_str("its rules have changed since the files in assets were written, and edits are read as those files were"),
            Self::Adapted(how) => f.write_str(how),
            Self::AlsoRepaint(assets) => write!(f, "the game draws parts of it again from {}, so repaint those too", assets.join(", ")),
            Self::OnScreenshot { assets } => write!(f, "it shows {}", assets.join(", ")),
            Self::BadScreenshot(why) => f.write_str(why),
            Self::OtherPacker(name) => write!(f, "it is packed with {name}, not with RNC. The program `ancient` unpacks that"),
            Self::Unconfirmed { places } => write!(f, "the letters RNC stand in {} where no stream could be confirmed", count(*places, "place")),
            Self::HasNames => f.write_str("its files have names, and the payloads are named by offset"),
            Self::OtherSignature { signature } => {
                write!(f, "it has streams that start with {} in place of RNC", crate::Format::ChangedSignature(*signature).signature_text().unwrap_or_default())
            }
        }
    }
}
