//! Questions about streams that exist: what is in one, how it was made, who can load it, where they lie.

pub(crate) mod difference;
pub(crate) mod hazards;
mod in_place;
pub(crate) mod inspect;
pub(crate) mod load_time;
pub(crate) mod recipe;
pub(crate) mod scan;
pub(crate) mod targets;
pub(crate) mod unsigned;
