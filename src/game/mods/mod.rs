//! What players are given: patches, which change bytes, and mods, which change assets.

mod bps;
mod delta;
pub(crate) mod fitting;
mod identity;
mod ips;
pub(crate) mod mod_file;
pub(crate) mod patches;
mod settings;
mod stacking;
