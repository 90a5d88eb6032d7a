//! The shapes of the JSON that the command, Python and the page share. The page's types are generated from these.

use super::project;
use super::status::{Line, Status};
use crate::assets::PaletteRule;
use crate::game::convert::Forms;
use crate::game::model::{self, Cure, Error, Hash, Note, Question};
use crate::game::read::found;
use crate::game::stored::decisions::{AssetRule, Decisions};
use serde::Serialize;
use std::collections::BTreeMap;

/// A place where a scan has found a stream, or what looks like one.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Found {
    offset: usize,
    status: &'static str,
    reason: Option<String>,
    format: Option<&'static str>,
    method: Option<u8>,
    keyed: Option<bool>,
    stream_bytes: Option<usize>,
    payload_bytes: Option<usize>,
    padding: usize,
    nested: Vec<Found>,
    path: Option<String>,
    looks_like: Option<&'static str>,
}

impl Found {
    pub fn of(found: &found::Found) -> Self {
        Self {
            offset: found.offset,
            status: found.status(),
            reason: super::json::reason(found),
            format: found.header.as_ref().map(super::json::kind_name),
            method: found.header.map(|header| header.method as u8),
            keyed: found.header.map(|header| header.keyed),
            stream_bytes: found.header.map(|header| header.stream_len()),
            payload_bytes: found.header.map(|header| header.payload_len),
            padding: found.padding,
            nested: found.nested.iter().map(Self::of).collect(),
            path: found.path.clone(),
            looks_like: found.looks_like,
        }
    }
}

/// A payload or a plain file. Its offset counts in `file`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Asset {
    path: String,
    file: String,
    offset: Option<usize>,
    stream_bytes: Option<usize>,
    payload_bytes: usize,
    padding: usize,
    looks_like: Option<String>,
    room: Option<usize>,
    can_move: bool,
}

impl Asset {
    pub fn of(asset: &project::Asset) -> Self {
        let project::Asset { path, file, offset, stream_bytes, bytes, padding, looks_like, room, can_move } =
            asset.clone();
        let file = file.to_string_lossy().into();
        Self { path, file, offset, stream_bytes, payload_bytes: bytes, padding, looks_like, room, can_move }
    }
}

/// How long a stream is, and how long it may be.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Size {
    asset: String,
    bytes: usize,
    room: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Change {
    text: String,
    size: Option<Size>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Notice {
    place: String,
    text: String,
    kind: Option<&'static str>,
    is_warning: bool,
    concerns_players: bool,
    cures: Vec<Cure>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Report {
    streams: usize,
    changes: Vec<Change>,
    notices: Vec<Notice>,
    media: Vec<&'static str>,
    indexes: Vec<String>,
    files: Vec<String>,
}

impl Report {
    pub fn of(report: &model::Report) -> Self {
        let change = |change: &model::Change| {
            let size = match *change {
                model::Change::Packed { ref name, needed, room, .. } => {
                    Some(Size { asset: name.clone(), bytes: needed, room })
                }
                _ => None,
            };
            Change { text: change.to_string(), size }
        };
        let notice = |model::Notice { place, note }: &model::Notice| Notice {
            place: place.clone(),
            text: note.to_string(),
            kind: matches!(note, Note::CutShort { .. }).then_some("cutShort"),
            is_warning: note.is_warning(),
            concerns_players: note.concerns_players(),
            cures: Vec::from_iter(note.cure()),
        };
        Self {
            streams: report.streams,
            changes: report.changes.iter().map(change).collect(),
            notices: report.notices.iter().map(notice).collect(),
            media: report.media.clone(),
            indexes: report.indexes.iter().map(ToString::to_string).collect(),
            files: report.files.iter().map(|file| file.to_string_lossy().into()).collect(),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Failure {
    place: String,
    text: String,
    /// What sort of failure it is, for the front ends that have their own words for some.
    kind: Option<&'static str>,
    size: Option<Size>,
    missing_bytes: Option<usize>,
    cures: Vec<Cure>,
    /// The lines for `rnc.toml` that would settle it.
    tables: Option<String>,
    /// Why the game cannot load a stream, with no word of how to pack it otherwise.
    problems: Vec<String>,
    /// Two mods that change the same asset.
    mods: Option<[String; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    questions: Option<Vec<Question>>,
}

impl Failure {
    fn of(place: String, cause: &Error) -> Self {
        let kind = match cause {
            Error::CutShort { .. } | Error::Stream(crate::Error::StreamCutShort { .. }) => Some("cutShort"),
            Error::NoStreams { .. } => Some("noStreams"),
            Error::OtherFormat { .. } => Some("otherFormat"),
            Error::KeyInDoubt { .. } | Error::KeyNotChosen { .. } => Some("key"),
            Error::DiskFull { .. } => Some("diskFull"),
            Error::WrongRelease { .. } | Error::Ambiguous { .. } => Some("wrongRelease"),
            _ => None,
        };
        let size = match *cause {
            Error::TooLong { size, room, .. } => Some((size, room)),
            Error::NoRoom { size, missing, .. } => Some((size, size.saturating_sub(missing))),
            _ => None,
        };
        Self {
            text: cause.to_string(),
            kind,
            size: size.map(|(bytes, room)| Size { asset: place.clone(), bytes, room: Some(room) }),
            missing_bytes: cause.missing_bytes(),
            cures: cause.cures().into(),
            tables: Some(cause.lines().to_owned()).filter(|lines| !lines.is_empty()),
            problems: match cause {
                Error::NotLoadable { hazards, .. } => {
                    hazards.iter().map(|it| it.problem.to_string()).collect()
                }
                _ => Vec::new(),
            },
            mods: if let Error::Conflict { mods } = cause { Some(mods.clone()) } else { None },
            questions: if let Error::Leftover { questions, .. } = cause {
                Some(questions.clone())
            } else {
                None
            },
            place,
        }
    }

    pub fn each_of(error: &Error) -> Vec<Self> {
        error.causes().into_iter().map(|(place, cause)| Self::of(place, cause)).collect()
    }

    /// All the causes of an error as one failure, with the cures of the first.
    pub fn all_of(error: &Error) -> Option<Self> {
        Some(Self { text: error.to_string(), ..Self::each_of(error).into_iter().next()? })
    }
}

/// What a trial build says.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Verdict {
    lines: Vec<Line>,
    report: Option<Report>,
    failures: Vec<Failure>,
}

impl Verdict {
    pub fn of(Status { lines, outcome }: Status) -> Self {
        let failures = outcome.as_ref().err().map(Failure::each_of).unwrap_or_default();
        Self { lines, report: outcome.ok().as_ref().map(Report::of), failures }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Hazard {
    pub rule: &'static str,
    pub problem: String,
    pub cure: String,
    pub targets: Vec<&'static str>,
}

/// Where packing a payload again first gives other bytes.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Difference {
    pub position: usize,
    pub description: String,
}

/// All that is known of one stream.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Facts {
    pub format: &'static str,
    pub signature: Option<String>,
    pub method: u8,
    pub payload_bytes: usize,
    pub stream_bytes: usize,
    pub packed_bytes: usize,
    pub ratio: f64,
    pub payload_crc: Option<u16>,
    pub packed_crc: Option<u16>,
    pub leeway: Option<u8>,
    pub strict_leeway: usize,
    pub chunk_count: Option<u8>,
    pub chunks: usize,
    pub largest_chunk: usize,
    pub farthest_distance: usize,
    pub longest_match: usize,
    pub load_seconds: Option<f64>,
    pub locked: bool,
    pub keyed: bool,
    pub key: Option<u16>,
    pub possible_keys: Option<Vec<u16>>,
    pub hazards: Vec<Hazard>,
    pub repack: Option<Vec<String>>,
    pub difference: Option<Difference>,
}

/// A game that the page has opened.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Overview {
    pub(super) report: Report,
    pub(super) assets: Vec<Asset>,
    #[cfg_attr(test, ts(type = "string"))]
    pub(super) hash: Hash,
    /// That of each asset, and of each file that holds streams. Work is found again by these.
    #[cfg_attr(test, ts(type = "Record<string, string>"))]
    pub(super) hashes: BTreeMap<String, Hash>,
    pub(super) decisions: Decisions,
    /// These three hold where the decisions are silent.
    pub(super) target: Option<&'static str>,
    pub(super) code_page: Option<String>,
    pub(super) letters: BTreeMap<String, String>,
    pub(super) has_checksum: bool,
    /// The length of a ROM or a disk, outside any zip.
    pub(super) image_bytes: Option<usize>,
    /// Its files lie on a disk or a CD, whose free space limits how they grow.
    pub(super) has_disk: bool,
    /// What follows the path of a file with streams in that of its edit.
    pub(super) edited_ending: &'static str,
}

/// A palette that may be right for a grey picture.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct OfferedPalette {
    pub rule: PaletteRule,
    pub colours: Vec<String>,
}

/// What the assets and their parts hold, by their paths.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Look {
    pub(super) forms: Forms,
    /// The payload that each part lies in.
    pub(super) wholes: BTreeMap<String, String>,
    pub(super) offers: BTreeMap<String, Vec<OfferedPalette>>,
    /// The likeliest tile sets of each map that has none.
    pub(super) tile_offers: BTreeMap<String, Vec<Vec<String>>>,
    pub(super) guesses: Vec<AssetRule>,
    /// The rules that screenshots give.
    pub(super) rules: Vec<AssetRule>,
    pub(super) report: Report,
}

/// A place in an asset that has what was sought.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Hit {
    pub start: usize,
    pub end: usize,
    /// The text in front of it, its own, and that behind it.
    pub text: [String; 3],
}
