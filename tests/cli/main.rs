//! The command line, as a user runs it.

#[path = "../common/mod.rs"]
mod common;

mod folders;
mod guides;
mod images;
mod keys_and_formats;
mod pack_and_unpack;
mod patches;
mod reports;
mod safety;
mod sandbox;
mod stored;
