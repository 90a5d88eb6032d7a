//! Makes the tree of a game: by a survey of its bytes, or from what a manifest says.

pub(crate) mod files;
pub(crate) mod found;
pub(crate) mod kinds;
pub(crate) mod naming;
pub(crate) mod restore;
mod streams;
pub(crate) mod survey;
mod unfold;
