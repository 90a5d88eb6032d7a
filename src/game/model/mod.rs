//! What every step shares: the tree of a game, and what goes in and comes out of a job.

mod error;
mod hash;
mod key_choice;
pub(crate) mod machine;
pub(crate) mod names;
mod note;
mod options;
pub(crate) mod processor;
mod reference;
mod report;
mod settings;
mod store;
mod stream;
mod tree;
mod zips;

pub use crate::media::rom::Console;
pub use error::{Cure, Error, Obstacle, Question};
pub use key_choice::{Evidence, KeyChoice};
pub use note::{Note, Notice};
pub use options::{BuildOptions, Checksum, PatchFormat, ReadOptions};
pub use reference::Certainty;
pub use report::{Change, Index, Report};
pub use settings::BuildSettings;
pub use store::{Destination, Entry, Game, Memory, Seekable, Source};

pub(crate) use crate::media::encoding::Encoding;
pub(crate) use hash::{Hash, path_hash, sha256};
pub(crate) use machine::Machine;
pub(crate) use names::{CACHE, CONVERTED, DECISIONS, EDITABLE, EDITED, MANIFEST, ORIGINALS, UNFINISHED};
pub(crate) use reference::{Holds, Place, Reference, Site};
pub(crate) use settings::is_default;
pub(crate) use store::{Compared, IMAGE_LIMIT, Listing, compare, lock, read_if_there};
pub(crate) use stream::{Packing, PossibleKeys, Stream};
pub(crate) use tree::{Container, Edits, Node, NodeId, ROOT, Role, Tree};
pub(crate) use zips::{unzip, without_top_folder, zip};
