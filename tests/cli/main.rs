//! The command line, as a user runs it.

#[path = "../common/mod.rs"]
mod common;

mod archives;
mod assets;
mod caching;
mod classic;
mod colours;
mod containers;
mod converting;
mod discs;
mod edits;
mod faults;
mod folders;
mod formats;
mod guides;
mod histories;
mod images;
mod keys_and_formats;
mod layouts;
mod maps;
mod media;
mod mod_targets;
mod mods;
mod moves;
mod pack_and_unpack;
mod painting;
mod patches;
mod pointers;
mod programs;
mod records;
mod relocation;
mod reports;
mod safety;
mod sandbox;
mod sharing;
mod stored;
mod translating;
mod wording;
