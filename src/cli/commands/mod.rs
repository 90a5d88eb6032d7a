//! One module for each command: its flags, and what it does with them.

pub mod apply;
pub mod build;
mod building;
pub mod compare;
pub mod convert;
pub mod diff;
pub mod extract;
pub mod grep;
pub mod help;
pub mod info;
pub mod pack;
pub mod replace;
pub mod revert;
pub mod scan;
pub mod status;
pub mod unpack;
pub mod verify;
