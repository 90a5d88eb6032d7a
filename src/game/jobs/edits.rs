//! Finds the files that a user has changed in an extract folder.

use crate::assets::Files;
use crate::game::convert::path_of;
use crate::game::model::names::is_clutter;
use crate::game::model::{
    CONVERTED, Compared, EDITABLE, EDITED, Entry, Error, Hash, IMAGE_LIMIT, Node, NodeId, Source, Tree,
    compare,
};
use crate::game::stored::manifest::Manifest;
use crate::game::stored::rules::rule_path;
use crate::threads;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{MAIN_SEPARATOR, Path};

/// All are by the path of an asset.
#[derive(Default)]
pub(super) struct FolderEdits {
    /// What differs in `files`.
    pub payloads: BTreeMap<String, Vec<u8>>,
    /// What differs in `assets`, or is new in the folder of a bank.
    pub converted: BTreeMap<String, Files>,
    /// The files that hold streams and have an edited copy.
    pub stream_files: HashSet<String>,
    /// With what to call each.
    pub missing: BTreeMap<String, &'static str>,
    /// The assets that lack one of their converted files.
    pub incomplete: HashSet<String>,
    /// The files that the manifest lacks.
    pub strays: Vec<Entry>,
}

/// A game is too large to hold at once, so only the bytes of a changed file are kept.
fn compare_in(folder: &dyn Source, path: &str, limit: usize, hash: Hash) -> Result<Compared, Error> {
    Ok(match compare(folder, path, limit, hash).map_err(Error::at(path))? {
        Compared::AsWritten(_) => Compared::AsWritten(None),
        other => other,
    })
}

/// Where an extract folder has the edit of a node.
pub(super) fn edit_path(tree: &Tree, id: NodeId) -> Result<String, Error> {
    let holder = || Some(rule_path(tree, id)? + EDITED);
    tree[id]
        .asset
        .clone()
        .or_else(holder)
        .ok_or_else(|| Error::at(tree.name(id))(Error::refused("it is no asset")))
}

pub(super) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

impl FolderEdits {
    pub fn read(folder: &dyn Source, manifest: &Manifest, max_payload: usize) -> Result<Self, Error> {
        let mut edits = Self::default();
        let mut known = HashSet::new();
        let assets = manifest.assets();
        let of_asset = |(_, node): &(NodeId, &Node)| {
            let limit = if node.stream().is_some() { max_payload } else { IMAGE_LIMIT };
            compare_in(folder, node.asset_path(), limit, node.hash)
        };
        for ((_, node), found) in assets.iter().zip(Error::gather(threads::map(&assets, of_asset))?) {
            let path = node.asset_path().to_owned();
            known.insert(path.clone());
            match found {
                Compared::AsWritten(_) => {}
                Compared::Changed(bytes) => drop(edits.payloads.insert(path, bytes)),
                Compared::Missing => drop(
                    edits
                        .missing
                        .insert(path, if node.stream().is_some() { "the payload" } else { "the file" }),
                ),
            }
        }

        let converted = manifest.facts.converted.iter();
        let files: Vec<_> = converted
            .flat_map(|(asset, conversion)| {
                conversion.files.iter().map(move |(suffix, hash)| (asset, suffix, *hash))
            })
            .collect();
        let of_file = |&(asset, suffix, hash): &(&String, &String, Hash)| {
            compare_in(folder, &path_of(asset, suffix), IMAGE_LIMIT, hash)
        };
        for (&(asset, suffix, _), found) in files.iter().zip(Error::gather(threads::map(&files, of_file))?) {
            known.insert(path_of(asset, suffix));
            match found {
                Compared::AsWritten(_) => {}
                Compared::Changed(bytes) => {
                    drop(edits.converted.entry(asset.clone()).or_default().insert(suffix.clone(), bytes))
                }
                Compared::Missing => drop(edits.incomplete.insert(asset.clone())),
            }
        }
        edits.take_unlisted(folder, manifest, &known)?;
        Ok(edits)
    }

    fn take_unlisted(
        &mut self,
        folder: &dyn Source,
        manifest: &Manifest,
        known: &HashSet<String>,
    ) -> Result<(), Error> {
        let converted = &manifest.facts.converted;
        let banks = converted.iter().filter(|(_, conversion)| conversion.form.has_folder());
        let banks: HashMap<_, _> = banks.map(|(asset, _)| (path_of(asset, ""), asset)).collect();
        let is_unlisted = |path: &Path| {
            let is_for_game =
                path.starts_with(EDITABLE) || !converted.is_empty() && path.starts_with(CONVERTED);
            is_for_game && !known.contains(&with_slashes(path)) && !is_clutter(path)
        };
        for entry in folder.some_entries(&is_unlisted)?.into_iter().filter(|entry| !entry.is_folder) {
            let path = with_slashes(&entry.path);
            let read = || folder.read(&entry.path, IMAGE_LIMIT).map_err(Error::at(&path));
            let (parent, name) = path.split_at(path.rfind('/').unwrap_or(0));
            if entry.path.starts_with(EDITABLE)
                && let Some(holder) = path.strip_suffix(EDITED)
            {
                self.payloads.insert(holder.into(), read()?);
                self.stream_files.insert(holder.into());
            } else if let Some(&bank) = banks.get(parent)
                && converted[bank].form.suffix().is_some_and(|suffix| name.to_lowercase().ends_with(&suffix))
            {
                self.converted.entry(bank.clone()).or_default().insert(name.into(), read()?);
            } else {
                self.strays.push(entry);
            }
        }
        Ok(())
    }

    /// The paths of the files that were edited for each asset.
    pub fn files(&self) -> BTreeMap<String, Vec<String>> {
        let file_of = |asset: &String| {
            if self.stream_files.contains(asset) { format!("{asset}{EDITED}") } else { asset.clone() }
        };
        let mut files: BTreeMap<_, _> =
            self.payloads.keys().map(|asset| (asset.clone(), vec![file_of(asset)])).collect();
        for (asset, converted) in &self.converted {
            files
                .entry(asset.clone())
                .or_default()
                .extend(converted.keys().map(|suffix| path_of(asset, suffix)));
        }
        files
    }
}

/// What an editor has saved over an asset whose original was no such thing.
pub(super) fn not_raw(looks_like: Option<&str>, name: &str, bytes: &[u8]) -> Option<&'static str> {
    let was = |kind: &str| looks_like == Some(kind) || name.to_lowercase().ends_with(&format!(".{kind}"));
    let is_unicode = || !bytes.is_ascii() && std::str::from_utf8(bytes).is_ok();
    match bytes {
        [0x89, b'P', b'N', b'G', ..] if !was("png") => Some("a PNG"),
        [0xFF, 0xD8, 0xFF, 0xDB | 0xE0..=0xEF, ..] if !was("jpg") => Some("a JPEG"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] if !was("gif") => Some("a GIF"),
        [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..] if !was("bmp") => Some("a BMP"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..] if !was("wav") => Some("a WAV file"),
        [b'f', b'L', b'a', b'C', ..] if !was("flac") => Some("a FLAC file"),
        [b'O', b'g', b'g', b'S', 0, ..] if !was("ogg") => Some("an Ogg file"),
        [b'I', b'D', b'3', 2..=4, 0, ..] if !was("mp3") => Some("an MP3 file"),
        [0xEF, 0xBB, 0xBF, ..] if is_unicode() => Some("UTF-8 text"),
        _ if was("text") && is_unicode() => Some("UTF-8 text"),
        _ => None,
    }
}
