//! Finds what leads a game to its streams. Only a format's own fields are known, and all else is a guess.

mod arrays;
mod chains;
mod claims;
mod columns;
mod haystack;
mod links;
mod lone;
mod search;
mod tables;
mod targets;

pub(crate) use claims::{Claims, named_pointer};
pub(crate) use links::Links;
pub(crate) use search::{Reach, search};
