//! Patches: BPS and IPS for one file, and a zip of BPS patches for several.

use super::delta::{GROWTH_LIMIT, bad};
use super::{bps, ips};
use crate::game::model::names::is_inside;
use crate::game::model::{
    Change, Destination, Entry, Error, Game, IMAGE_LIMIT, Listing, Memory, PatchFormat, Report, lock, unzip,
    without_top_folder, zip,
};
use crate::game::read::files::with_image;
use crate::game::read::walk::read_bundle;
use crate::media::bundle::{self, Bundle};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// What a copier puts in front of a ROM.
const COPIER_HEADER: usize = 512;

/// Collects the changed files of a build.
pub(crate) struct Patcher {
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

    /// If the file is a `bundle`, the patch is for what that holds.
    pub fn add(&self, path: &Path, old: &[u8], new: &[u8], bundle: Option<&Bundle>) -> Result<(), Error> {
        if bundle.is_some() && self.is_wanted() {
            let [old, new] = [old, new].map(|bytes| {
                bundle::recognise(bytes).map(|it| read_bundle(it, &mut Cursor::new(bytes))).transpose()
            });
            let (old, new): (HashMap<_, _>, _) =
                (old?.into_iter().flatten().collect(), new?.unwrap_or_default());
            let mut changed =
                new.iter().filter(|(name, bytes)| old.get(name) != Some(bytes) || new.len() == 1);
            return changed.try_for_each(|(name, bytes)| {
                let inner = if name.is_empty() { path } else { name.as_ref() };
                self.add(inner, old.get(name).map_or(&[], Vec::as_slice), bytes, bundle::recognise(bytes))
            });
        }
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
            Some(PatchFormat::Zip) => zip(patches).map(Some),
            _ if patches.len() > 1 => {
                Err(bad("several files changed, and this kind of patch holds one: use .zip"))
            }
            _ => Ok(patches.into_values().next()),
        }
    }
}

/// Applies a BPS or an IPS patch, told apart by content.
pub fn apply_to_image(patch: &[u8], image: &[u8]) -> Result<Vec<u8>, Error> {
    match patch {
        _ if patch.starts_with(bps::SIGNATURE) => apply_bps(patch, image, GROWTH_LIMIT),
        _ if patch.starts_with(ips::SIGNATURE) => ips::apply(patch, image),
        _ => Err(bad("it is not a BPS, IPS or zip patch")),
    }
}

/// The bytes in front of `image` that a BPS patch was made without.
fn skipped(patch: &[u8], image: &[u8]) -> usize {
    let has_header = image.len() % 1024 == COPIER_HEADER
        && !bps::is_for(patch, image)
        && bps::is_for(patch, &image[COPIER_HEADER..]);
    if has_header { COPIER_HEADER } else { 0 }
}

fn apply_bps(patch: &[u8], image: &[u8], most_growth: usize) -> Result<Vec<u8>, Error> {
    let (header, rom) = image.split_at(skipped(patch, image));
    let mut patched = bps::apply(patch, rom, most_growth)?;
    patched.splice(..0, header.iter().copied());
    Ok(patched)
}

fn is_for(patch: &[u8], image: &[u8]) -> bool {
    bps::is_for(patch, &image[skipped(patch, image)..])
}

/// Applies a patch of any format. It writes every file of a folder, or an image and what the patch changes beside it.
pub(crate) fn apply(patch: &[u8], game: Game, to: &dyn Destination) -> Result<Report, Error> {
    let (source, mut report) = (game.source(), Report::default());
    let mut entries = source.entries()?;
    let listing = Listing::new(entries.iter().cloned());
    let mut patches = if patch.starts_with(b"PK") {
        patches_in(patch, &listing)?
    } else {
        BTreeMap::from([(PathBuf::new(), patch.to_vec())])
    };
    if let Game::Image(_, path) = game {
        (entries, report.cue) = with_image(source, path, &entries)?;
        let (image, bytes) = (&entries[0].path, source.read(&entries[0].path, IMAGE_LIMIT)?);
        let own = patches.keys().find(|path| is_for(&patches[*path], &bytes));
        if let Some(bundle) = bundle::recognise(&bytes).filter(|_| own.is_none()) {
            return apply_inside(patch, image, &bytes, bundle, to);
        }
        // The user's image may have another name than the author's, and its index with it.
        let alike =
            || patches.keys().find(|path| patches.len() == 1 || path.extension() == image.extension());
        let own = own.or(patches.keys().find(|path| *path == image)).or_else(alike).cloned();
        let own =
            own.ok_or_else(|| bad("this patch is for a folder, and the game is one file: name its folder"))?;
        let rename = |path: PathBuf| match () {
            _ if path == own => image.clone(),
            _ if path.file_stem() == own.file_stem() => {
                image.with_extension(path.extension().unwrap_or_default())
            }
            _ => path,
        };
        patches = patches.into_iter().map(|(path, patch)| (rename(path), patch)).collect();
    } else if patches.contains_key(Path::new("")) {
        return Err(bad("this patch is for one file, and the game is a folder: name that file"));
    }
    let mut patches: BTreeMap<_, _> = patches
        .into_iter()
        .map(|(path, patch)| (listing.find(&path).map_or(path, |it| it.path.clone()), patch))
        .collect();
    let listed: HashSet<_> = entries.iter().map(|entry| entry.path.clone()).collect();
    entries
        .extend(patches.keys().filter(|path| !listed.contains(*path)).map(|path| Entry::file(path, false)));

    let mut left = GROWTH_LIMIT;
    let applied = entries.iter().map(|Entry { path, is_folder, is_executable }| {
        let (patch, name) = (patches.remove(path), path.display().to_string());
        let old = match &patch {
            _ if *is_folder => return Ok(to.folder(path)?),
            _ if listed.contains(path) || listing.find(path).is_some() => {
                source.read(path, IMAGE_LIMIT).map_err(Error::at(&name))?
            }
            Some(patch) if bps::is_for(patch, &[]) => Vec::new(),
            _ => {
                return Err(Error::at(name)(Error::WrongRelease { difference: "it lacks this file".into() }));
            }
        };
        report.files.push(path.clone());
        let Some(patch) = patch else {
            report.unchanged.push(path.clone());
            return Ok(to.write(path, old.into(), *is_executable)?);
        };
        let new = if patch.starts_with(bps::SIGNATURE) {
            apply_bps(&patch, &old, left)
        } else {
            apply_to_image(&patch, &old)
        };
        let new = new.map_err(Error::at(&name))?;
        left = left.saturating_sub(new.len().saturating_sub(old.len()));
        report.cue = report.cue.take().map(|old| crate::media::cue::Cue::parse(&new).unwrap_or(old));
        report.changes.push(match old.is_empty() {
            true => Change::Added { name, bytes: new.len() },
            false => Change::Patched { name, old_bytes: old.len(), new_bytes: new.len() },
        });
        Ok(to.write(path, new.into(), *is_executable)?)
    });
    Error::gather(applied)?;
    Ok(report)
}

/// Applies a patch to the files of a bundle: to the one that it is for, or else to the largest.
fn apply_inside(
    patch: &[u8],
    path: &Path,
    bytes: &[u8],
    bundle: &'static Bundle,
    to: &dyn Destination,
) -> Result<Report, Error> {
    let (mut members, files, patched) =
        (read_bundle(bundle, &mut Cursor::new(bytes))?, Memory::new(), Memory::new());
    let name = |name: &str| if name.is_empty() { path.to_owned() } else { name.into() };
    let image = members
        .iter()
        .max_by_key(|(_, bytes)| (is_for(patch, bytes), bytes.len()))
        .map(|(own, _)| name(own))
        .unwrap_or_default();
    members.iter_mut().for_each(|(own, bytes)| files.insert(name(own), std::mem::take(bytes)));
    let is_of_files = patch.starts_with(b"PK") && members.len() > 1;
    let report =
        apply(patch, if is_of_files { Game::Folder(&files) } else { Game::Image(&files, &image) }, &patched)?;
    members.iter_mut().for_each(|(own, bytes)| {
        *bytes = patched.remove(name(own)).or_else(|| files.remove(name(own))).unwrap_or_default()
    });
    members.extend(
        patched
            .into_files()
            .into_iter()
            .map(|(path, bytes)| (path.to_string_lossy().replace('\\', "/"), bytes)),
    );
    to.write(path, bundle.rewrite(&mut Cursor::new(bytes), &members)?.into(), false)?;
    Ok(Report {
        changes: report.changes,
        files: vec![path.into()],
        bundle: Some(bundle),
        ..Report::default()
    })
}

/// The patches in a zip, by the file that each is for. Anything else in it, such as a read-me, is passed over.
fn patches_in(archive: &[u8], game: &Listing) -> Result<BTreeMap<PathBuf, Vec<u8>>, Error> {
    let files = unzip(archive)?;

    let patches = files.into_iter().filter(|(path, _)| PatchFormat::of(path) == Some(PatchFormat::Bps));
    let patches: BTreeMap<_, _> = patches.map(|(path, patch)| (path.with_extension(""), patch)).collect();
    match patches.keys().find(|path| !is_inside(path)) {
        Some(path) => {
            Err(bad(format!("the name \"{}\" in the zip leads outside its folder", path.display())))
        }
        None if patches.is_empty() => Err(bad("the zip holds no mod and no BPS patch")),
        None => Ok(without_top_folder(patches, |path| game.find(path).is_some())),
    }
}
