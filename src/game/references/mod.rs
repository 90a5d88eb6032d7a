//! Finds what leads a game to its streams. Only a format's own fields are known, and all else is a guess.
//!
//! `search` has the steps. The first finds what shows how a game holds its addresses: `tables` and `arrays`, the
//! `members` of a file, and `bases` that several operands agree on. The second seeks those ways everywhere: as
//! `operands` of instructions, as `lone` numbers, and in `lists`. `ways` says which quantities of a stream to look
//! for, in which encodings, bases and units, and `needles` finds them all in one pass.

mod any_base;
mod arrays;
mod bases;
mod chains;
mod claims;
mod code;
mod columns;
mod file_lengths;
mod finds;
mod haystack;
mod inside;
mod links;
mod lists;
mod lone;
mod members;
mod needles;
mod operands;
mod rows;
mod search;
mod tables;
#[cfg(test)]
mod tests;
mod ways;

pub(crate) use bases::{candidates, named_pointer};
pub(crate) use claims::Claims;
pub(crate) use file_lengths::is_file;
pub(crate) use inside::{look_inside, suggest};
pub(crate) use links::{Described, Length, Links, Pointer};
pub(crate) use search::{Reach, search};
