//! Finds out what a payload holds, and how to read it, from its bytes alone.

mod changes;
mod cost;
mod frames;
mod palettes;
mod pictures;
mod rows;
mod scale;
mod screenshot;
mod strings;
mod tables;
mod tiles;

pub use frames::palette_among;
pub use palettes::{Candidate, Neighbours, candidates};
pub use pictures::{Hardware, is_screen, likely_readings, picture, suits};
pub use screenshot::{Screenshot, Sighting};
pub use strings::strings;
pub use tiles::with_frames;
