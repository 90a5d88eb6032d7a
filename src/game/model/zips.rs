//! The zips that hold mods, patches and extract folders.

use super::error::Error;
use super::names::{MANIFEST, is_clutter, is_safe};
use super::store::Memory;
use crate::media::bundle;
use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

type Files = BTreeMap<PathBuf, Vec<u8>>;

impl Memory {
    /// The files of a zip archive. It refuses a name that leads outside, and over 1 GiB in all.
    /// A folder around a manifest is left out.
    pub fn from_zip(zip: &[u8]) -> Result<Self, Error> {
        Ok(Self::of(without_top_folder(unzip(zip)?, |path| path == Path::new(MANIFEST))))
    }

    /// A zip archive of all the files. The same files always give the same bytes.
    pub fn to_zip(&self) -> Result<Vec<u8>, Error> {
        zip(self.files().clone())
    }
}

fn bad(reason: String) -> Error {
    Error::BadPatch { reason }
}

/// The files of a zip that someone else made, without what their system added.
pub(crate) fn unzip(bytes: &[u8]) -> Result<Files, Error> {
    let members = bundle::zip::read(&mut Cursor::new(bytes))
        .map_err(|error| bad(format!("the zip cannot be read: {error}")))?;
    let mut files = Files::new();
    for (name, bytes) in members {
        let parts: Vec<_> = name.split('/').filter(|part| *part != ".").collect();
        if parts.contains(&"__MACOSX") {
            continue;
        }
        if parts.is_empty() || !parts.iter().all(|part| is_safe(part)) {
            return Err(bad(format!("the name \"{name}\" in the zip leads outside its folder")));
        }
        files.insert(parts.iter().collect(), bytes);
    }
    Ok(files)
}

/// The files of a zip without the folders that someone put around them all, if only then one `is_wanted`.
pub(crate) fn without_top_folder(files: Files, is_wanted: impl Fn(&Path) -> bool) -> Files {
    let first = files.keys().find(|path| !is_clutter(path)).cloned().unwrap_or_default();
    let folders: Vec<_> = first.ancestors().skip(1).collect();
    let reveals_one = |top: &&Path| files.keys().any(|path| path.strip_prefix(top).is_ok_and(&is_wanted));
    let top = folders.into_iter().rev().find(reveals_one).unwrap_or("".as_ref());
    files.into_iter().filter_map(|(path, bytes)| Some((path.strip_prefix(top).ok()?.into(), bytes))).collect()
}

pub(crate) fn zip(files: Files) -> Result<Vec<u8>, Error> {
    let mut members = Vec::new();
    for (path, bytes) in files {
        let Some(name) = path.to_str() else {
            return Err(bad(format!("a zip cannot hold the name {}, which is not Unicode", path.display())));
        };
        members.push((name.replace(MAIN_SEPARATOR, "/"), bytes));
    }
    Ok(bundle::zip::write(None, &members)?)
}
