//! Where files come from and go to, by relative name.

use super::Error;
use crate::media::cue::Cue;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The largest file that is read whole.
pub(super) const IMAGE_LIMIT: usize = u32::MAX as usize;

/// A file or folder of a [`Source`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Its path, relative to the source.
    pub path: PathBuf,
    /// It is a folder.
    pub is_folder: bool,
    /// It is a file that may be run.
    pub is_executable: bool,
}

impl Entry {
    /// A file.
    pub fn file(path: impl Into<PathBuf>, is_executable: bool) -> Self {
        Self { path: path.into(), is_folder: false, is_executable }
    }

    /// A folder. Only an empty one needs an entry.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), is_folder: true, is_executable: false }
    }
}

/// Files to read.
pub trait Source: Sync {
    /// All that it holds, always in the same order.
    fn entries(&self) -> io::Result<Vec<Entry>>;

    /// A file's bytes. It fails with [`io::ErrorKind::NotFound`] if there is none, and with
    /// [`io::ErrorKind::FileTooLarge`] if it has more than `limit`.
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>>;
}

/// A place to write files. After a failure, the caller should discard what it got.
pub trait Destination: Sync {
    /// Takes a file. `path` is relative, and has no `..` in it.
    fn write(&self, path: &Path, bytes: Cow<[u8]>, is_executable: bool) -> io::Result<()>;

    /// Makes a folder that may stay empty.
    fn folder(&self, _path: &Path) -> io::Result<()> {
        Ok(())
    }
}

/// Files in memory.
#[derive(Debug, Default)]
pub struct Memory(Mutex<BTreeMap<PathBuf, Vec<u8>>>);

impl Memory {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds or replaces a file.
    pub fn insert(&self, path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) {
        lock(&self.0).insert(path.into(), bytes.into());
    }

    /// Takes a file out.
    pub fn remove(&self, path: impl AsRef<Path>) -> Option<Vec<u8>> {
        lock(&self.0).remove(path.as_ref())
    }

    /// All the files, by path.
    pub fn into_files(self) -> BTreeMap<PathBuf, Vec<u8>> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// The files of a zip archive. It refuses a name that leads outside, and over 1 GiB in all.
    pub fn from_zip(zip: &[u8]) -> Result<Self, Error> {
        Ok(Self(Mutex::new(super::patch::zip::read(zip)?)))
    }

    /// A zip archive of all the files. The same files always give the same bytes.
    pub fn to_zip(&self) -> Result<Vec<u8>, Error> {
        super::patch::zip::write(&lock(&self.0))
    }
}

impl Source for Memory {
    fn entries(&self) -> io::Result<Vec<Entry>> {
        Ok(lock(&self.0).keys().map(|path| Entry::file(path, false)).collect())
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        match lock(&self.0).get(path) {
            Some(bytes) if bytes.len() > limit => Err(io::ErrorKind::FileTooLarge.into()),
            Some(bytes) => Ok(bytes.clone()),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

impl Destination for Memory {
    fn write(&self, path: &Path, bytes: Cow<[u8]>, _is_executable: bool) -> io::Result<()> {
        self.insert(path, bytes);
        Ok(())
    }
}

/// A game as a user holds it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Game<'a> {
    /// All the files of a source.
    Folder(&'a dyn Source),
    /// One file of a source: a ROM, a disk, a CD or its cue sheet, an archive or a program. Of the other files,
    /// only one that has the same name with another extension is read, as it may be an index.
    Image(&'a dyn Source, &'a Path),
}

impl<'a> Game<'a> {
    pub(super) fn source(&self) -> &'a dyn Source {
        let (Self::Folder(source) | Self::Image(source, _)) = self;
        *source
    }
}

/// An image, read.
pub(super) struct Image {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// The sheet that named it.
    pub cue: Option<Cue>,
}

impl Image {
    pub fn read(source: &dyn Source, path: &Path) -> Result<Self, Error> {
        let bytes = source.read(path, IMAGE_LIMIT)?;
        let Some(cue) = Cue::parse(&bytes) else { return Ok(Self { path: path.into(), bytes, cue: None }) };
        let named = path.with_file_name(cue.data_file());
        let path = find(&source.entries()?, &named).unwrap_or(&named).to_owned();
        let bytes =
            source.read(&path, IMAGE_LIMIT).map_err(Error::at(format!("its track {}", path.display())))?;
        Ok(Self { path, bytes, cue: Some(cue) })
    }
}

/// The file of that name, in whatever letter case the user's copy has it.
pub(super) fn find<'e>(entries: &'e [Entry], path: &Path) -> Option<&'e Path> {
    let files = || entries.iter().filter(|entry| !entry.is_folder).map(|entry| entry.path.as_path());
    let lower =
        |path: &Path| path.iter().map(|part| part.to_string_lossy().to_lowercase()).collect::<Vec<_>>();
    files().find(|&file| file == path).or_else(|| files().find(|file| lower(file) == lower(path)))
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
