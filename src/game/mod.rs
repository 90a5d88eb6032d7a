//! Whole games: take one apart, swap its assets, and put it together again.
//!
//! ```
//! use rnc::game::{self, BuildOptions, Game, Memory, PatchFormat, Project, ReadOptions};
//! # let asset = rnc::pack(&b"GAME OVER ".repeat(50), &rnc::PackOptions::new())?;
//! # let rom = [vec![0x4E; 0x1000], asset, vec![0x4E; 0x1000]].concat();
//!
//! let (files, work) = (Memory::new(), Memory::new());
//! files.insert("game.md", rom.clone());
//! game::extract(Game::Image(&files, "game.md".as_ref()), &work, &ReadOptions::default())?;
//!
//! work.insert("files/00001000.bin", b"TRY AGAIN ".repeat(50));
//!
//! let mut options = BuildOptions::default();
//! options.patch = Some(PatchFormat::Bps);
//! let report = Project::open(&work)?.build(&Memory::new(), &options)?;
//!
//! let modded = game::apply_to_image(&report.patch.unwrap(), &rom)?;
//! assert_eq!(rnc::unpack(&modded[0x1000..])?, b"TRY AGAIN ".repeat(50));
//! # Ok::<(), game::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | List or check the streams of a ROM, disk or CD | [`scan`], [`verify`] |
//! | Read and change a game's assets in memory | [`rnc::Game`](crate::Game) |
//! | Edit a game as files | [`extract`], [`Project::build`], [`replace`] |
//! | Apply a mod or a patch | [`apply`], [`apply_to_image`] |
//! | Open one stream and pack another like it | [`Reader`], [`Opened::like`], [`Fit`] |
//! | Unpack a packed program | [`restore_program`] |
//!
//! Nothing here touches a file system or a terminal. Files come from a [`Source`] and go to a [`Destination`].

// Each module uses only those before it: model, stored, stream, containers, walk, read, references, build, convert,
// mods, workspace and jobs.
mod build;
mod containers;
mod convert;
pub(crate) mod jobs;
mod model;
mod mods;
mod read;
mod references;
mod stored;
mod stream;
mod walk;
mod workspace;

pub use crate::media::cue::Cue;
pub use jobs::apply::apply;
pub use jobs::editor::{Item, Space};
pub use jobs::extract::extract;
pub use jobs::project::{Asset, Project};
pub use jobs::replace::{Replacement, replace};
pub use jobs::scan::{scan, verify};
pub use model::{
    BuildOptions, Certainty, Change, Checksum, Console, Cure, Destination, Entry, Error, Evidence, Game,
    Index, KeyChoice, Memory, Note, Notice, Obstacle, PatchFormat, Question, ReadOptions, Report, Source,
};
pub use mods::patches::apply_to_image;
pub use read::found::Found;
pub use stream::fit::{Fit, Packed};
pub use stream::reader::{Opened, Reader, restore_program};

/// What the front ends of this project share. It is no part of the API that releases keep.
#[doc(hidden)]
#[allow(missing_docs)]
pub mod front {
    pub use super::convert::{Catalogue, Forms, Shelf};
    pub use super::jobs::apply::{Given, apply_all, summary};
    pub use super::jobs::desk::Desk;
    pub use super::jobs::package::{OutputFile, Package, package, packs_folder, writable_name};
    pub use super::jobs::single::Single;
    pub use super::jobs::subject::Subject;
    pub use super::jobs::{diff, grep, intake, json, overview, replies, rewrite, status};
    pub use super::model::{BuildSettings, Seekable};
    pub use super::mods::mod_file::{ModChange, ModSummary};
}

#[cfg(feature = "cli")]
pub(crate) use {
    model::names::{is_inside, member_names},
    model::{CACHE, CONVERTED, DECISIONS, UNFINISHED, lock},
    stream::reader::Like,
};

#[cfg(test)]
pub use jobs::typescript::Declarations;
