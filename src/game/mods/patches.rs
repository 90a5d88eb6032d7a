//! Patches: BPS and IPS for one file, and a zip of BPS patches for several.

use super::delta::{GROWTH_LIMIT, bad};
use super::{bps, ips};
use crate::game::containers::read_bundle;
use crate::game::model::names::is_inside;
use crate::game::model::{
    Change, Destination, Entry, Error, Game, IMAGE_LIMIT, Listing, Memory, PatchFormat, Report, lock, unzip,
    without_top_folder, zip,
};
use crate::game::read::files::{ImageFiles, with_image};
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
            let members = |bytes: &[u8]| match bundle::recognise(bytes) {
                Some(format) => read_bundle(format, &mut Cursor::new(bytes)),
                None => Ok(Vec::new()),
            };
            let old: HashMap<_, _> = members(old)?.into_iter().collect();
            let new = members(new)?;
            for (name, bytes) in
                new.iter().filter(|(name, bytes)| old.get(name) != Some(bytes) || new.len() == 1)
            {
                let inner = if name.is_empty() { path } else { name.as_ref() };
                self.add(inner, old.get(name).map_or(&[], Vec::as_slice), bytes, bundle::recognise(bytes))?;
            }
            return Ok(());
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

/// An IPS patch fits any file.
pub(crate) fn names_its_release(patch: &[u8]) -> bool {
    !patch.starts_with(ips::SIGNATURE)
}

/// By the file that each is for. One that came alone has an empty path.
type Patches = BTreeMap<PathBuf, Vec<u8>>;

/// Applies a patch of any format. It writes every file of a folder, or an image and what the patch changes beside it.
pub(crate) fn apply(patch: &[u8], game: Game, to: &dyn Destination) -> Result<Report, Error> {
    let source = game.source();
    let mut entries = source.entries()?;
    let listing = Listing::new(entries.iter().cloned());
    let mut patches = match patch.starts_with(b"PK") {
        true => patches_in(patch, &listing)?,
        false => Patches::from([(PathBuf::new(), patch.to_vec())]),
    };
    let mut report = Report::default();
    if let Game::Image(_, path) = game {
        ImageFiles { files: entries, cue: report.cue } = with_image(source, path, &entries)?;
        let image = &entries[0].path;
        let bytes = source.read(image, IMAGE_LIMIT)?;
        let of_image = patches.keys().find(|path| is_for(&patches[*path], &bytes)).cloned();
        if let (Some(bundle), None) = (bundle::recognise(&bytes), &of_image) {
            return apply_inside(patch, image, &bytes, bundle, to);
        }
        patches = for_image(patches, of_image, image)?;
    } else if patches.contains_key(Path::new("")) {
        return Err(bad("this patch is for one file, and the game is a folder: name that file"));
    }
    let in_own_case =
        |(path, patch): (PathBuf, _)| (listing.find(&path).map_or(path, |entry| entry.path.clone()), patch);
    let mut patches: Patches = patches.into_iter().map(in_own_case).collect();
    let listed: HashSet<_> = entries.iter().map(|entry| entry.path.clone()).collect();
    entries
        .extend(patches.keys().filter(|path| !listed.contains(*path)).map(|path| Entry::file(path, false)));

    let mut growth_left = GROWTH_LIMIT;
    Error::gather(entries.iter().map(|entry| {
        if entry.is_folder {
            return Ok(to.folder(&entry.path)?);
        }
        let name = entry.path.display().to_string();
        let is_there = listed.contains(&entry.path) || listing.find(&entry.path).is_some();
        let old =
            is_there.then(|| source.read(&entry.path, IMAGE_LIMIT)).transpose().map_err(Error::at(&name))?;
        let new = match patches.remove(&entry.path) {
            Some(patch) => {
                patched(&patch, old, &name, &mut growth_left, &mut report).map_err(Error::at(&name))?
            }
            None => {
                report.unchanged.push(entry.path.clone());
                old.unwrap_or_default()
            }
        };
        report.files.push(entry.path.clone());
        Ok(to.write(&entry.path, new.into(), entry.is_executable)?)
    }))?;
    Ok(report)
}

/// A user's image may have another name than the author's, and its index with it. `of_image` is known to be the image's.
fn for_image(patches: Patches, of_image: Option<PathBuf>, image: &Path) -> Result<Patches, Error> {
    let namesake = patches.keys().find(|path| *path == image);
    let alike = patches.keys().find(|path| patches.len() == 1 || path.extension() == image.extension());
    let Some(of_image) = of_image.or(namesake.or(alike).cloned()) else {
        return Err(bad("this patch is for a folder, and the game is one file: name its folder"));
    };
    let renamed = |path: PathBuf| {
        if path == of_image {
            image.into()
        } else if path.file_stem() == of_image.file_stem() {
            image.with_extension(path.extension().unwrap_or_default())
        } else {
            path
        }
    };
    Ok(patches.into_iter().map(|(path, patch)| (renamed(path), patch)).collect())
}

/// One file with its patch. A new one has no `old` bytes.
fn patched(
    patch: &[u8],
    old: Option<Vec<u8>>,
    name: &str,
    growth_left: &mut usize,
    report: &mut Report,
) -> Result<Vec<u8>, Error> {
    if old.is_none() && !bps::is_for(patch, &[]) {
        return Err(Error::WrongRelease { difference: "it lacks this file".into() });
    }
    let old = old.unwrap_or_default();
    let new = if patch.starts_with(bps::SIGNATURE) {
        apply_bps(patch, &old, *growth_left)
    } else {
        apply_to_image(patch, &old)
    }?;
    *growth_left = growth_left.saturating_sub(new.len().saturating_sub(old.len()));
    report.cue = report.cue.take().map(|old| crate::media::cue::Cue::parse(&new).unwrap_or(old));
    report.changes.push(match old.is_empty() {
        true => Change::Added { name: name.into(), bytes: new.len() },
        false => Change::Patched { name: name.into(), old_bytes: old.len(), new_bytes: new.len() },
    });
    Ok(new)
}

/// Applies a patch to the files of a bundle: to the one that it is for, or else to the largest.
fn apply_inside(
    patch: &[u8],
    path: &Path,
    bytes: &[u8],
    bundle: &'static Bundle,
    to: &dyn Destination,
) -> Result<Report, Error> {
    let mut members = read_bundle(bundle, &mut Cursor::new(bytes))?;
    let name = |name: &str| if name.is_empty() { path.to_owned() } else { name.into() };
    let image = members.iter().max_by_key(|(_, bytes)| (is_for(patch, bytes), bytes.len()));
    let image = image.map(|(member, _)| name(member)).unwrap_or_default();
    let files = Memory::new();
    members.iter_mut().for_each(|(member, bytes)| files.insert(name(member), std::mem::take(bytes)));

    let is_of_files = patch.starts_with(b"PK") && members.len() > 1;
    let patched = Memory::new();
    let report =
        apply(patch, if is_of_files { Game::Folder(&files) } else { Game::Image(&files, &image) }, &patched)?;
    for (member, bytes) in &mut members {
        *bytes = patched.remove(name(member)).or_else(|| files.remove(name(member))).unwrap_or_default();
    }
    let added = patched.into_files().into_iter();
    members.extend(added.map(|(path, bytes)| (path.to_string_lossy().replace('\\', "/"), bytes)));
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
