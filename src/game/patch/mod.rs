//! Patches: BPS and IPS for one file, and a zip of BPS patches for several.

mod bps;
mod ips;
pub(super) mod zip;

use super::store::{IMAGE_LIMIT, Image, find, lock};
use super::{Change, Destination, Error, Game, Report};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// Fewer equal bytes than this cost less inside a record than a new record does.
const SHORTEST_GAP: usize = 6;

/// The most that a patch may add to a game, and that a zip may hold.
const GROWTH_LIMIT: usize = 1 << 30;

/// A kind of patch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PatchFormat {
    /// It names the release that it is for, and holds no bytes that only moved.
    Bps,
    /// It reaches only the first 16 MiB, and fits any file.
    Ips,
    /// A BPS patch for each changed file, under that file's name with `.bps` behind it.
    Zip,
}

impl PatchFormat {
    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        [("bps", Self::Bps), ("ips", Self::Ips), ("zip", Self::Zip)]
            .into_iter()
            .find(|(name, _)| extension.eq_ignore_ascii_case(name))
            .map(|it| it.1)
    }
}

fn bad(reason: impl ToString) -> Error {
    Error::BadPatch { reason: reason.to_string() }
}

/// The stretches of `new` that differ from `old`, or lie past its end.
fn differences(old: &[u8], new: &[u8]) -> Vec<Range<usize>> {
    const BLOCK: usize = 256;

    let mut stretches: Vec<Range<usize>> = Vec::new();
    let blocks = (0..new.len()).step_by(BLOCK).map(|start| start..new.len().min(start + BLOCK));
    for at in blocks
        .filter(|block| old.get(block.clone()) != Some(&new[block.clone()]))
        .flatten()
        .filter(|&at| old.get(at) != Some(&new[at]))
    {
        match stretches.last_mut() {
            Some(last) if at - last.end < SHORTEST_GAP => last.end = at + 1,
            _ => stretches.push(at..at + 1),
        }
    }
    stretches
}

/// Collects the changed files of a build.
pub(super) struct Patcher {
    format: Option<PatchFormat>,
    patches: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
}

impl Patcher {
    pub fn new(format: Option<PatchFormat>) -> Self {
        Self { format, patches: Mutex::default() }
    }

    pub fn is_wanted(&self) -> bool {
        self.format.is_some()
    }

    pub fn add(&self, path: &Path, old: &[u8], new: &[u8]) -> Result<(), Error> {
        let patch = match self.format {
            None => return Ok(()),
            Some(PatchFormat::Ips) => ips::make(old, new)?,
            Some(_) => bps::make(old, new),
        };
        let mut name = path.as_os_str().to_owned();
        name.push(".bps");
        lock(&self.patches).insert(name.into(), patch);
        Ok(())
    }

    pub fn finish(self) -> Result<Option<Vec<u8>>, Error> {
        let patches = std::mem::take(&mut *lock(&self.patches));
        match self.format {
            Some(PatchFormat::Zip) => zip::write(&patches).map(Some),
            _ if patches.len() > 1 => {
                Err(bad("the index beside the image changed too, and one patch holds one file: use .zip"))
            }
            _ => Ok(patches.into_values().next()),
        }
    }
}

/// Applies a BPS or an IPS patch, told apart by content.
pub fn apply_to_image(patch: &[u8], image: &[u8]) -> Result<Vec<u8>, Error> {
    match patch {
        _ if patch.starts_with(bps::SIGNATURE) => bps::apply(patch, image, GROWTH_LIMIT),
        _ if patch.starts_with(ips::SIGNATURE) => ips::apply(patch, image),
        _ => Err(bad("it is not a BPS, IPS or zip patch")),
    }
}

/// Applies a patch of any format. It writes every file of a folder, or an image and what the patch changes beside it.
pub fn apply(patch: &[u8], game: Game, to: &dyn Destination) -> Result<Report, Error> {
    let (source, mut report) = (game.source(), Report::default());
    let mut entries = source.entries()?;
    let mut image = match game {
        Game::Image(_, path) => Some(Image::read(source, path)?),
        Game::Folder(_) => None,
    };
    let mut patches = match &image {
        _ if patch.starts_with(b"PK") => patches_in(patch)?,
        Some(image) => BTreeMap::from([(image.path.clone(), patch.to_vec())]),
        None => return Err(bad("this patch is for one file, and the game is a folder: name that file")),
    };
    if let Some(image) = &mut image {
        report.cue = image.cue.take();
        // The user's image may have another name than the author's, and its index with it.
        let own = patches
            .keys()
            .find(|path| **path == image.path || bps::is_for(&patches[*path], &image.bytes))
            .cloned();
        let own = own.or_else(|| {
            patches
                .keys()
                .find(|path| patches.len() == 1 || path.extension() == image.path.extension())
                .cloned()
        });
        let rename = |path: PathBuf| match &own {
            Some(own) if *own == path => image.path.clone(),
            Some(own) if own.file_stem() == path.file_stem() => {
                image.path.with_extension(path.extension().unwrap_or_default())
            }
            _ => path,
        };
        patches = patches.into_iter().map(|(path, patch)| (rename(path), patch)).collect();
        if !patches.contains_key(&image.path) {
            return Err(bad("this patch is for a folder, and the game is one file: name its folder"));
        }
    }
    let mut patches: Vec<_> = patches
        .into_iter()
        .map(|(path, patch)| (find(&entries, &path).map_or(path, Path::to_owned), patch))
        .collect();
    patches.sort_by_key(|(path, _)| image.as_ref().is_none_or(|image| image.path != *path));

    let (mut left, is_image) = (GROWTH_LIMIT, image.is_some());
    let applied = patches.iter().map(|(path, patch)| {
        let entry = entries.iter().position(|entry| entry.path == *path).map(|index| entries.remove(index));
        let old = match (image.take(), &entry) {
            (Some(image), _) => image.bytes,
            (None, Some(_)) => source.read(path, IMAGE_LIMIT)?,
            (None, None) if bps::is_for(patch, &[]) => Vec::new(),
            (None, None) => {
                return Err(Error::at(path.display())(Error::WrongRelease {
                    difference: "it lacks this file".into(),
                }));
            }
        };
        let new = if patch.starts_with(bps::SIGNATURE) {
            bps::apply(patch, &old, left)
        } else {
            apply_to_image(patch, &old)
        };
        let (new, name) = (new.map_err(Error::at(path.display()))?, path.display().to_string());
        left = left.saturating_sub(new.len().saturating_sub(old.len()));
        report.changes.push(match old.is_empty() {
            true => Change::Added { name, bytes: new.len() },
            false => Change::Patched { name, old_bytes: old.len(), new_bytes: new.len() },
        });
        report.files.push(path.clone());
        Ok(to.write(path, new.into(), entry.is_some_and(|entry| entry.is_executable))?)
    });
    Error::gather(applied)?;
    for entry in entries.into_iter().filter(|_| !is_image) {
        if entry.is_folder {
            to.folder(&entry.path)?;
        } else {
            to.write(
                &entry.path,
                source.read(&entry.path, IMAGE_LIMIT).map_err(Error::at(entry.path.display()))?.into(),
                entry.is_executable,
            )?;
            report.files.push(entry.path);
        }
    }
    Ok(report)
}

/// The patches in a zip, by the file that each is for. Anything else in it, such as a read-me, is passed over.
fn patches_in(archive: &[u8]) -> Result<BTreeMap<PathBuf, Vec<u8>>, Error> {
    let files = zip::read(archive)?;
    if files.contains_key(Path::new(super::manifest::FILE_NAME)) {
        return Err(bad("this zip holds a manifest and edited files, so it must be built and not applied"));
    }
    let patches: BTreeMap<_, _> = files
        .into_iter()
        .filter(|(path, _)| PatchFormat::of(path) == Some(PatchFormat::Bps))
        .map(|(path, patch)| (path.with_extension(""), patch))
        .collect();
    match patches.keys().find(|path| !super::manifest::is_inside(path)) {
        Some(path) => {
            Err(bad(format!("the name \"{}\" in the zip leads outside its folder", path.display())))
        }
        None if patches.is_empty() => Err(bad("the zip holds no BPS patch")),
        None => Ok(patches),
    }
}
