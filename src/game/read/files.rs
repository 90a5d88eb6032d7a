//! Finds the files that belong together: an image and its cue sheet, its other tracks or its directory.

use crate::game::model::names::is_safe;
use crate::game::model::{Entry, Error, Listing, Source};
use crate::media::cue::Cue;
use crate::media::index_files;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// An image, which comes first, and the files that belong to it.
pub(crate) struct ImageFiles {
    pub files: Vec<Entry>,
    pub cue: Option<Cue>,
}

pub(crate) fn with_image(source: &dyn Source, path: &Path, entries: &[Entry]) -> Result<ImageFiles, Error> {
    let listing = Listing::new(entries.iter().cloned());
    let named = match listing.find(path) {
        Some(entry) if entry.path == path => entry.clone(),
        _ => Entry::file(path, false),
    };
    let Some(cue) = source.read(path, Cue::LONGEST).ok().and_then(|bytes| Cue::parse(&bytes)) else {
        let directories =
            index_files().filter_map(|index| listing.find(&path.with_extension(index.extension)));
        let others = directories.filter(|entry| entry.path != path).cloned();
        return Ok(ImageFiles { files: [named].into_iter().chain(others).collect(), cue: None });
    };
    let mut files = Vec::new();
    for name in cue.paths() {
        let [whole, beside] = track_paths(path, name);
        let unlisted = || source.open(&whole).is_ok().then(|| Entry::file(&whole, false));
        let track =
            listing.find(&whole).cloned().or_else(unlisted).or_else(|| listing.find(&beside).cloned());
        let Some(track) = track else {
            return Err(Error::refused(format!("this cue sheet names {name}, which must come with it")));
        };
        if track != named && !files.contains(&track) {
            files.push(track);
        }
    }
    files.insert(files.len().min(1), named);
    Ok(ImageFiles { files, cue: Some(cue) })
}

/// Where the sheet at `sheet` may have the file that it calls `name`: in that folder, or beside itself.
pub(crate) fn track_paths(sheet: &Path, name: &str) -> [PathBuf; 2] {
    let beside = name.rsplit('/').next().filter(|name| is_safe(name)).unwrap_or("_");
    let whole = if name.split('/').all(is_safe) { name } else { beside };
    [whole, beside].map(|name| sheet.with_file_name(name))
}

/// The file that describes another, by its number among its siblings.
pub(super) struct IndexFile {
    pub nth: usize,
    pub bytes: Vec<u8>,
}

/// How some files of one folder or bundle belong together, by their numbers.
#[derive(Default)]
pub(super) struct Relations {
    pub indexes: HashMap<usize, IndexFile>,
    /// The cue sheets and the tracks of CDs.
    pub tracks: Vec<usize>,
}

impl Relations {
    pub fn of(paths: &[PathBuf], read: impl Fn(usize) -> Option<Vec<u8>>) -> Self {
        let numbers: HashMap<_, _> = paths.iter().zip(0..).collect();
        let listing = Listing::new(paths.iter().map(|path| Entry::file(path, false)));
        let find = |path: &PathBuf| Some(numbers[&listing.find(path)?.path]);
        let mut relations = Self::default();
        for (nth, path) in paths.iter().enumerate() {
            let has =
                |extension: &str| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension));
            let kind = index_files().find(|index| has(index.extension));
            if kind.is_none() && !has("cue") {
                continue;
            }
            let Some(bytes) = read(nth) else { continue };
            let described = match (Cue::parse(&bytes), kind) {
                (Some(cue), _) => {
                    let tracks: Vec<_> =
                        cue.paths().map(|name| track_paths(path, name).iter().find_map(find)).collect();
                    relations.tracks.extend(tracks.iter().flatten().chain([&nth]));
                    tracks[0]
                }
                (None, Some(_)) if paths.len() == 2 => Some(1 - nth),
                (None, Some(kind)) => find(&path.with_extension(kind.beside)),
                (None, None) => None,
            };
            if let Some(described) = described.filter(|&described| described != nth) {
                relations.indexes.insert(described, IndexFile { nth, bytes });
            }
        }
        relations
    }
}
