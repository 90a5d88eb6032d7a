use super::key_choice::KeyChoice;
use super::names::DECISIONS;
use crate::assets::Unfit;
use crate::media::Refusal;
use crate::names::count;
use crate::{Format, Hazard, Level, Target};
use std::fmt::Display;

/// Why a game could not be read or built. Its message names no flag, so a front end can add its own advice.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// One stream could not be read or written, or the work was cancelled.
    #[error(transparent)]
    Stream(#[from] crate::Error),

    /// A [`Source`](super::Source) or a [`Destination`](super::Destination) failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),

    /// Another error, and the file or stream that has it.
    #[error("{place}: {error}")]
    #[non_exhaustive]
    At { place: String, error: Box<Error> },

    /// Several parts of a build failed. See [`Error::causes`].
    #[error("{}", .0.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"))]
    Several(Vec<Error>),

    /// The stream is sound in a format that has to be asked for.
    #[error("it does not start with RNC")]
    #[non_exhaustive]
    OtherFormat { format: Format },

    /// Several keys fit.
    #[error("it needs a key, and {}", match keys.count() {
        0x1_0000 => "has no checksum to find one by".into(),
        count => format!("{count} fit: {keys}"),
    })]
    #[non_exhaustive]
    KeyInDoubt { keys: KeyChoice },

    /// The key that was given does not fit, but others do.
    #[error("key {key:#06x} is wrong for this stream; keys that fit: {keys}")]
    #[non_exhaustive]
    WrongKey { key: u16, keys: KeyChoice },

    /// An edit needs a key that the manifest leaves open.
    #[error("its key is one of {keys}: give the right one as its `key` in {DECISIONS}")]
    #[non_exhaustive]
    KeyNotChosen { keys: KeyChoice },

    /// A stream is longer than its room. With `window`, it would fit but for that window.
    /// `can_move` says that what points at it is known.
    #[error(
        "it does not fit, by {}: it packs to {size} at level {}, and the room is {room}{}{}",
        count(size - room, "byte"),
        level.name(),
        window.map(|window| format!(". It would fit without the window of {window} that the original keeps to")).unwrap_or_default(),
        obstacle.as_ref().map(|obstacle| format!(". {obstacle}")).unwrap_or_default()
    )]
    #[non_exhaustive]
    TooLong {
        size: usize,
        room: usize,
        level: Level,
        window: Option<usize>,
        can_move: bool,
        cures: Vec<Cure>,
        /// Why moving streams would not help either.
        obstacle: Option<Box<Obstacle>>,
        lines: String,
    },

    /// Moving streams did not make enough room. `can_move` says that the stream itself could go elsewhere.
    #[error("it does not fit, by {}. {obstacle}", count(*missing, "byte"))]
    #[non_exhaustive]
    NoRoom {
        missing: usize,
        size: usize,
        can_move: bool,
        cures: Vec<Cure>,
        obstacle: Obstacle,
        lines: String,
    },

    /// A disk or a CD has too little free space for the `files` that grew.
    #[error(
        "it does not fit, by {}: the disk has no more room for {}",
        count(*missing, "byte"),
        if files.is_empty() { "it".into() } else { files.join(", ") }
    )]
    #[non_exhaustive]
    DiskFull { missing: usize, files: Vec<String> },

    /// Numbers that may be references would go stale. `tables` has both answers to each, as comments for `rnc.toml`.
    #[error("these numbers may be references, and would go stale: {}", places.join("; "))]
    #[non_exhaustive]
    Leftover { places: Vec<String>, tables: String, questions: Vec<Question> },

    /// An image lacks its end.
    #[error("the image is cut short: {} are missing. Get a whole copy", count(*missing, "byte"))]
    #[non_exhaustive]
    CutShort { missing: usize },

    /// `rnc.toml` cannot be used.
    #[error("bad {DECISIONS}: {reason}")]
    #[non_exhaustive]
    BadDecisions { reason: String },

    /// A stream's room is longer than what lies behind it.
    #[error("a room of {room} bytes passes the end of its file: the most is {most}")]
    #[non_exhaustive]
    RoomPastEnd { room: usize, most: usize },

    /// A stream's room holds another stream, or a reference.
    #[error("a room of {room} bytes runs into the next stream or its table: the most is {most}")]
    #[non_exhaustive]
    RoomTaken { room: usize, most: usize },

    /// A stream breaks rules of the target.
    #[error("{} cannot load it: {}", target.name(), hazards.iter().map(Hazard::to_string).collect::<Vec<_>>().join(". Also: "))]
    #[non_exhaustive]
    NotLoadable { target: Target, hazards: Vec<Hazard>, cures: Vec<Cure> },

    /// The change would leave a game that does not work.
    #[error("{reason}")]
    #[non_exhaustive]
    Refused { reason: String },

    /// The payloads together are over [`ReadOptions::max_total`](super::ReadOptions::max_total).
    #[error("the payloads together are over the limit of {limit} bytes")]
    #[non_exhaustive]
    OverTotal { limit: u64 },

    /// Streams lie too deep inside each other.
    #[error("streams lie inside each other deeper than the limit of {limit}")]
    #[non_exhaustive]
    TooDeep { limit: usize },

    /// The file is an archive or an image of a kind that is not opened.
    #[error("it is {format}, which rnc does not open: {advice}")]
    #[non_exhaustive]
    Unopened { format: &'static str, advice: &'static str },

    /// An image has no stream. With `signature`, it has some with these bytes in place of `RNC`.
    #[error("found no stream")]
    #[non_exhaustive]
    NoStreams { signature: Option<[u8; 3]> },

    /// The manifest cannot be used.
    #[error("bad manifest: {reason}")]
    #[non_exhaustive]
    BadManifest { reason: String },

    /// The extract folder lacks a file, and [`BuildOptions::original`](super::BuildOptions::original) is not set.
    #[error("{what} is missing")]
    #[non_exhaustive]
    Missing { what: &'static str },

    /// An extract folder that lacks assets has a file that is none of them.
    #[error(
        "it is not one of the game's assets, so it would not be in the game: give it the name of the one that it replaces"
    )]
    Stray,

    /// A file is not the one that a mod or a patch was made for.
    #[error("this is another release of the game, or a changed copy: {difference}")]
    #[non_exhaustive]
    WrongRelease { difference: String },

    /// An edited picture, sound or text cannot go into the game.
    #[error("{reason}")]
    #[non_exhaustive]
    BadAsset { reason: String, cures: Vec<Cure> },

    /// Two mods change one asset differently.
    #[error("{} and {} both change it", mods[0], mods[1])]
    #[non_exhaustive]
    Conflict { mods: [String; 2] },

    /// A mod's asset has several equals in this game, and nothing tells which is meant.
    #[error("the mod may mean any of {}", candidates.join(", "))]
    #[non_exhaustive]
    Ambiguous { candidates: Vec<String> },

    /// A job was stopped while it rewrote the extract folder.
    #[error("a job was stopped while it rewrote this folder")]
    Unfinished,

    /// The game has all the changes of a mod.
    #[error("this mod is already applied")]
    AlreadyApplied,

    /// A patch is damaged, or cannot be written in its format.
    #[error("{reason}")]
    #[non_exhaustive]
    BadPatch { reason: String },
}

/// Why a stream cannot be given more room.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Obstacle {
    #[error("Elsewhere it needs {size} free bytes in one piece")]
    #[non_exhaustive]
    NoSpace { size: usize },
    #[error("Nothing known points at it, so it cannot move")]
    NoPointer,
    #[error("Nothing known points at {name} behind it, so that cannot make way")]
    #[non_exhaustive]
    FixedNeighbour { name: String },
    #[error("The game may take its length from the next row of its table, so it cannot move alone")]
    InOrder,
    #[error("The bytes at {offset:#x} behind it are in no table, so it is not known that they may shift")]
    #[non_exhaustive]
    UnknownBytes { offset: usize },
    #[error("The {bits}-bit reference at {offset:#x} in {file} cannot hold the number that this would need")]
    #[non_exhaustive]
    TooNarrow { file: String, offset: usize, bits: usize },
    #[error("It needs {size} bytes in one piece, and a bank holds {bank}")]
    #[non_exhaustive]
    LargerThanBank { size: usize, bank: usize },
}

/// A number that may be a reference, and the lines of `rnc.toml` that give each answer.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Question {
    /// What it may be, and where it lies.
    pub text: String,
    /// The bytes in front of it, its own and those behind it, in hex. A chain has none.
    pub bytes: [String; 3],
    /// What speaks for its being a reference, in sentences.
    pub for_it: Vec<String>,
    /// What speaks for chance.
    pub against_it: Vec<String>,
    /// Whether [`Self::confirm`] is the likelier answer.
    pub is_likely: bool,
    /// What the player would see if it were wrongly confirmed, and if it were wrongly rejected.
    pub risks: [String; 2],
    /// It is a reference.
    pub confirm: String,
    /// It is chance.
    pub reject: String,
}

/// A setting that would get past an [`Error`], or silence a warning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named as its field of `BuildOptions`")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Cure {
    UsePadding,
    Relocate,
    Free,
    Expand,
    Unpacked,
    KeepLength,
    FixChecksum,
    /// A reference that the user confirms.
    Confirm,
    Nearest,
    /// A code page that the user names.
    CodePage,
    /// A kind that the user names for an asset.
    Kind,
    NewPalette,
    /// A larger `room` in `rnc.toml`, which [`Error::lines`] has.
    Room,
    /// A `moves` in `rnc.toml`, which [`Error::lines`] has.
    Moves,
}

impl Error {
    /// The settings that would help.
    pub fn cures(&self) -> &[Cure] {
        match self {
            Self::TooLong { cures, .. }
            | Self::NoRoom { cures, .. }
            | Self::NotLoadable { cures, .. }
            | Self::BadAsset { cures, .. } => cures,
            _ => &[],
        }
    }

    /// The lines for `rnc.toml` that may settle it. Each is a comment, as only the user knows which are true: without
    /// its `#`, an indented line takes effect. Most errors have none.
    pub fn lines(&self) -> &str {
        match self {
            Self::TooLong { lines, .. }
            | Self::NoRoom { lines, .. }
            | Self::Leftover { tables: lines, .. } => lines,
            _ => "",
        }
    }

    /// The bytes by which something does not fit.
    pub(crate) fn missing_bytes(&self) -> Option<usize> {
        match self {
            Self::TooLong { size, room, .. } => Some(size - room),
            Self::NoRoom { missing, .. } | Self::DiskFull { missing, .. } => Some(*missing),
            _ => None,
        }
    }

    /// Each single failure in it, with its place: the names from the outside in, or nothing.
    pub fn causes(&self) -> Vec<(String, &Self)> {
        match self {
            Self::Several(errors) => errors.iter().flat_map(Self::causes).collect(),
            Self::At { place, error } => {
                let within = |(inner, cause): (String, _)| {
                    (if inner.is_empty() { place.clone() } else { format!("{place}: {inner}") }, cause)
                };
                error.causes().into_iter().map(within).collect()
            }
            cause => vec![(String::new(), cause)],
        }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.causes().iter().any(|(_, cause)| matches!(cause, Self::Stream(crate::Error::Cancelled)))
    }

    /// A copy of why a candidate failed. Only an I/O error cannot be cloned, and no candidate has one.
    pub(crate) fn duplicate(&self) -> Self {
        match self {
            Self::Stream(error) => error.clone().into(),
            Self::KeyInDoubt { keys } => Self::KeyInDoubt { keys: keys.clone() },
            Self::NotLoadable { target, hazards, cures } => {
                Self::NotLoadable { target: *target, hazards: hazards.clone(), cures: cures.clone() }
            }
            other => Self::refused(other),
        }
    }

    /// For `map_err`.
    pub(crate) fn at<E: Into<Self>>(place: impl Display) -> impl FnOnce(E) -> Self {
        move |error| match error.into() {
            error if error.is_cancelled() => crate::Error::Cancelled.into(),
            error => Self::At { place: place.to_string(), error: Box::new(error) },
        }
    }

    pub(crate) fn refused(reason: impl Display) -> Self {
        Self::Refused { reason: reason.to_string() }
    }

    pub(crate) fn bad_asset(reason: impl Display, cure: Option<Cure>) -> Self {
        Self::BadAsset { reason: reason.to_string(), cures: Vec::from_iter(cure) }
    }

    /// All the results, or all the failures.
    pub(crate) fn gather<T>(results: impl IntoIterator<Item = Result<T, Self>>) -> Result<Vec<T>, Self> {
        let mut values = Vec::new();
        let mut errors = Vec::new();
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(error) => errors.push(error),
            }
        }
        Self::unless_any(errors).map(|()| values)
    }

    /// Fails with all of `errors`, if there are any.
    pub(crate) fn unless_any(errors: impl IntoIterator<Item = Self>) -> Result<(), Self> {
        let mut errors = Vec::from_iter(errors);
        match errors.len() {
            0 => Ok(()),
            _ if errors.iter().any(Self::is_cancelled) => Err(crate::Error::Cancelled.into()),
            1 => Err(errors.remove(0)),
            _ => Err(Self::Several(errors)),
        }
    }
}

impl From<Unfit> for Error {
    fn from(unfit: Unfit) -> Self {
        let cures = match unfit {
            Unfit::Several(all) => return Self::Several(all.into_iter().map(Self::from).collect()),
            Unfit::Colour { .. } => vec![Cure::Nearest, Cure::NewPalette],
            Unfit::InFile { fault, .. } => return (*fault).into(),
            Unfit::PaletteStays(_) | Unfit::MixedPalettes { .. } => vec![Cure::Nearest],
            Unfit::CodePage => vec![Cure::CodePage],
            Unfit::Other(_) => Vec::new(),
        };
        Self::BadAsset { reason: unfit.to_string(), cures }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Full { missing } => Self::DiskFull { missing, files: Vec::new() },
            Refusal::Because(reason) => Self::refused(reason),
        }
    }
}
