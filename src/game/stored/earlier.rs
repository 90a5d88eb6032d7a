//! Turns a manifest of an earlier version into today's, before anything else reads it.

use super::schema::{Document, FileRecord, Name, ReferenceRecord, StoredHolds, StreamRecord};
use crate::game::model::Holds;
use crate::media;
use std::collections::HashSet;
use std::path::PathBuf;

/// Versions 1 and 2 do not say which media open a file. These are all that there were.
const EARLY_MEDIA: [&str; 7] = ["raw-cd", "dump", "rnca", "amiga", "iso", "fat", "program"];

pub(super) fn upgrade(document: &mut Document) {
    let version = document.version;
    let paths: HashSet<_> = document.files.iter().map(|file| file.path.path()).collect();
    for file in &mut document.files {
        upgrade_file(file, version);
        if version < 4 && file.streams.len() > 1 {
            add_implied_media(file, version, &paths);
        }
    }
}

fn upgrade_file(file: &mut FileRecord, version: u64) {
    name_early_media(&mut file.opened_as, version);
    file.members.iter_mut().for_each(|member| upgrade_file(member, version));
    upgrade_streams(&mut file.streams, version);
}

fn upgrade_streams(streams: &mut [StreamRecord], version: u64) {
    if version < 4 {
        drop_counters(streams);
    }
    for stream in streams {
        name_early_media(&mut stream.opened_as, version);
        // Version 2 lists the fields of a medium too, which that medium keeps right by itself.
        stream.references.retain(|reference| matches!(reference.holds, StoredHolds::Quantity(_)));
        upgrade_streams(&mut stream.streams, version);
    }
}

fn name_early_media(opened_as: &mut Vec<String>, version: u64) {
    if version < 3 && opened_as.is_empty() {
        *opened_as = EARLY_MEDIA.map(String::from).into();
    }
}

/// Earlier searches took any numbers that count in equal steps for the addresses of streams in equal slots.
fn drop_counters(streams: &mut [StreamRecord]) {
    let is_address = |reference: &ReferenceRecord| {
        matches!(reference.holds, StoredHolds::Quantity(Holds::Address)) && !reference.suggested
    };
    let listed = streams.iter().filter(|stream| stream.references.iter().any(is_address));
    let offsets: Vec<_> = listed.map(|stream| stream.offset).collect();
    let steps: HashSet<_> = offsets.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
    if offsets.len() > 2 && steps.len() == 1 {
        for stream in streams {
            // Any address behind the first was added by hand.
            let first = stream.references.iter().position(is_address);
            first.into_iter().for_each(|nth| drop(stream.references.remove(nth)));
        }
    }
}

/// Earlier versions did not call these media so: one whose directory is a file, and those that are implied.
fn add_implied_media(file: &mut FileRecord, version: u64, paths: &HashSet<PathBuf>) {
    let path = file.path.path();
    for row in media::rows() {
        let directory = row.index.as_ref().map(|index| path.with_extension(index.extension));
        match directory.filter(|directory| version < 3 && *directory != path && paths.contains(directory)) {
            Some(directory) => file.index = Some(Name::of(&directory)),
            None if row.is_implied => {}
            None => continue,
        }
        file.opened_as.push(row.id.into());
    }
}
