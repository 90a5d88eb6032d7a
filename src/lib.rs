//! Rob Northen Compression (RNC ProPack), the packer of hundreds of 1990s games.
//!
//! ```
//! use rnc::{Level, PackOptions, Target, UnpackOptions};
//!
//! let payload = b"imp imp imp imp imp imp imp imp imp imp imp imp imp imp";
//! let stream = rnc::pack(payload, &PackOptions::new().level(Level::Max))?;
//! assert_eq!(rnc::unpack(&stream)?, payload);
//!
//! // Would Dungeon Keeper load it?
//! assert!(rnc::hazards(&stream, &UnpackOptions::new(), Some(Target::Bullfrog))?.is_empty());
//! # Ok::<(), rnc::Error>(())
//! ```
//!
//! A *stream* is a header and its packed bytes, and a *payload* is what it unpacks to.
//!
//! | To | Use |
//! |---|---|
//! | Unpack | [`unpack`], [`unpack_with`], [`unpack_into`], [`Header::parse`] |
//! | Pack | [`pack`], [`pack_watched`] |
//! | Read a keyed or damaged stream | [`Keys`], [`salvage`] |
//! | Learn about a stream | [`inspect`], [`hazards`], [`load_time`], [`recipe`], [`narrow_window`] |
//! | Find streams | [`scan`], [`Archive`] |
//! | Extract, build and patch whole games | The module `game`, behind the feature of that name |
//!
//! With `default-features = false` it has no command line and starts no thread.
#![warn(missing_docs)]
// The standard library's panic machinery alone would add 250 KB to a C program.
#![cfg_attr(all(feature = "small", not(any(feature = "game", feature = "parallel"))), no_std)]

#[allow(unused_imports, reason = "the standard library has the same macros")]
#[macro_use]
extern crate alloc;

mod analyze;
#[cfg(feature = "game")]
#[doc(hidden)]
pub mod assets;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod cpu;
mod decode;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod disk;
mod encode;
mod error;
mod format;
#[cfg(feature = "game")]
pub mod game;
#[cfg(feature = "game")]
mod media;
mod names;
mod progress;
mod threads;

pub use analyze::difference::Difference;
pub use analyze::hazards::{Hazard, hazards};
pub use analyze::inspect::{Inspection, inspect};
pub use analyze::load_time::load_time;
pub use analyze::recipe::{Recipe, narrow_window, recipe};
pub use analyze::scan::{Candidate, scan};
pub use analyze::targets::Target;
pub use decode::keys::Keys;
pub use decode::options::UnpackOptions;
pub use decode::salvage::{Salvaged, salvage};
pub use decode::{unpack, unpack_into, unpack_with};
pub use encode::options::{Dialect, Level, PackOptions};
pub use encode::{pack, pack_watched};
pub use error::Error;
pub use format::archive::{Archive, Member};
pub use format::header::{Format, Header, Method};
#[cfg(feature = "game")]
pub use game::jobs::editor::Game;
#[doc(hidden)]
pub use names::Named;
pub use progress::{Progress, Watcher};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
