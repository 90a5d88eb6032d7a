//! The command line, as a user runs it.

#[path = "../common/mod.rs"]
mod common;

mod assets;
mod classic;
mod containers;
mod discs;
mod faults;
mod folders;
mod guides;
mod images;
mod keys_and_formats;
mod layouts;
mod media;
mod mods;
mod pack_and_unpack;
mod patches;
mod programs;
mod relocation;
mod reports;
mod safety;
mod sandbox;
mod sharing;
mod stored;
