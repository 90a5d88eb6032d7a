//! Finds out what a payload holds, and how to read it, from its bytes alone.

mod changes;
mod cost;
mod edges;
mod frames;
mod maps;
mod palettes;
mod pictures;
mod records;
mod rows;
mod scale;
mod screenshot;
mod seams;
mod strings;
mod tables;
mod tiles;

pub use edges::Edges;
pub use frames::palette_among;
pub use maps::{Outline, outlines, ruled_outline, sibling_outline};
pub use palettes::{Candidate, Neighbours, candidates};
pub use pictures::{Hardware, is_screen, likely_readings, picture, suits};
pub use records::records;
pub use screenshot::{Screenshot, Sighting};
pub use seams::{Clue, Fit, Seams, tile_layouts};
pub use strings::strings;
pub use tiles::with_frames;
