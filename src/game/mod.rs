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
//! | Edit a game | [`extract`], [`Project::build`], [`replace`] |
//! | Apply a patch | [`apply`], [`apply_to_image`] |
//! | Open one stream and pack another like it | [`Reader`], [`Opened::like`], [`Fit`] |
//! | Unpack a packed program | [`restore_program`] |
//!
//! Nothing here touches a file system or a terminal. Files come from a [`Source`] and go to a [`Destination`].

mod build;
mod checksum;
mod error;
mod extract;
mod fit;
mod hash;
mod keys;
mod kinds;
mod landmarks;
mod layout;
mod manifest;
mod names;
mod options;
mod patch;
mod place;
mod reader;
mod rebuild;
mod references;
mod replace;
mod report;
mod settings;
mod slot;
mod store;
mod survey;

pub use crate::media::cue::Cue;
pub use crate::media::rom::Console;
pub use build::{Asset, Project};
pub use error::Error;
pub use extract::{extract, scan, verify};
pub use fit::{Fit, Packed};
pub use keys::{Evidence, KeyChoice};
pub use names::member_names;
pub use options::{BuildOptions, Checksum, ReadOptions};
pub use patch::{PatchFormat, apply, apply_to_image};
pub use reader::{Like, Opened, Reader, restore_program};
pub use replace::{Replacement, replace};
pub use report::{Change, Index, Note, Notice, Report};
pub use store::{Destination, Entry, Game, Memory, Source};
pub use survey::Found;

use hash::{Hash, sha256};

/// "1 byte", "2 bytes".
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
