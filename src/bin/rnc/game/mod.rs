//! Whole games: finding their streams, taking them apart, and putting them together again.

pub mod checksum;
pub mod image;
pub mod layout;
pub mod manifest;
pub mod patch;
pub mod rebuild;
pub mod slot;
pub mod survey;
pub mod warnings;
