//! What every step shares: the tree of a game, and what goes in and comes out of a job.

mod encoding;
mod error;
mod hash;
mod key_choice;
pub(crate) mod names;
mod options;
mod reference;
mod report;
mod store;
mod tree;

pub use crate::media::rom::Console;
pub use error::{Cure, Error};
pub use key_choice::{Evidence, KeyChoice};
pub use options::{BuildOptions, Checksum, PatchFormat, ReadOptions};
pub use reference::Certainty;
pub use report::{Change, Index, Note, Notice, Report};
pub use store::{Destination, Entry, Game, Memory, Seekable, Source};

pub(crate) use encoding::Encoding;
pub(crate) use hash::{Hash, path_hash, sha256};
pub(crate) use reference::{Holds, Place, Reference, Site};
pub(crate) use store::{IMAGE_LIMIT, Listing, lock, unzip, without_top_folder, zip};
pub(crate) use tree::{Edits, Node, NodeId, ROOT, Role, Settings, Stream, Tree};

/// The names in an extract folder: of the facts, of the decisions, of what users edit as bytes and as files of usual kinds, and of the untouched
/// files that held streams.
pub(crate) const MANIFEST: &str = "rnc-manifest.json";
pub(crate) const DECISIONS: &str = "rnc.toml";
pub(crate) const EDITABLE: &str = "files";
pub(crate) const CONVERTED: &str = "assets";
pub(crate) const ORIGINALS: &str = "originals";
