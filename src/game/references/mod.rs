//! Finds what leads a game to its streams. Only a format's own fields are known, and all else is a guess.
//!
//! Every search is the same: `ways` says which quantities of a stream to look for, in which encodings, bases and
//! units, and `needles` finds them all in one pass. What it sights is then a row of one of the `tables`, a row of one
//! of the `arrays`, or a `lone` number.

mod any_base;
mod arrays;
mod candidates;
mod chains;
mod claims;
mod columns;
mod finds;
mod haystack;
mod links;
mod lone;
mod needles;
mod own;
mod rows;
mod search;
mod tables;
#[cfg(test)]
mod tests;
mod ways;

pub(crate) use candidates::{candidates, named_pointer};
pub(crate) use claims::Claims;
pub(crate) use links::{Described, Links, Pointer};
pub(crate) use own::{look_inside, suggest};
pub(crate) use search::{Reach, search};
