//! What players are given: patches, which change bytes.

mod bps;
mod delta;
mod ips;
pub(crate) mod patches;
