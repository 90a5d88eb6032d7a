//! The parsers, which choose the tokens and the chunks. Each level is one of them.

mod boundaries;
mod costs;
pub(super) mod lazy;
pub(super) mod old;
pub(super) mod old_propack;
mod path1;
mod path2;
pub(crate) mod propack;
mod search;
pub(super) mod segments;
mod sketch1;
mod window_min;

use crate::format::token::Sequence;

/// Takes each finished chunk, in order, so that no parser holds the tokens of a whole payload.
pub(super) type Emit<'a> = &'a mut dyn FnMut(&[Sequence]);
