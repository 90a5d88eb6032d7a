//! Reading: a survey makes the tree of a game, and a walk opens its nodes again.

pub(crate) mod files;
pub(crate) mod kinds;
pub(crate) mod naming;
pub(crate) mod survey;
pub(crate) mod walk;
