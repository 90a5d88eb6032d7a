//! What several commands do with one stream: find its format and key, and pack a payload like it.

pub mod fit;
pub mod keys;
pub mod reader;
pub mod style;
