//! Where files come from and go to, by relative name.

use super::hash::{Hash, sha256};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The largest file that is read whole.
pub(crate) const IMAGE_LIMIT: usize = u32::MAX as usize;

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

    /// Those of its entries whose paths are wanted.
    #[doc(hidden)]
    fn some_entries(&self, is_wanted: &dyn Fn(&Path) -> bool) -> io::Result<Vec<Entry>> {
        Ok(self.entries()?.into_iter().filter(|entry| is_wanted(&entry.path)).collect())
    }

    /// A file to read in parts. A source that can do so saves the memory of a large archive.
    #[doc(hidden)]
    fn open(&self, path: &Path) -> io::Result<Box<dyn Seekable>> {
        Ok(Box::new(io::Cursor::new(self.read(path, IMAGE_LIMIT)?)))
    }

    /// Whether a file has this SHA-256. A source that does not know calls `compare`, which reads the file and tells.
    #[doc(hidden)]
    fn has_hash(&self, _path: &Path, _hash: &[u8; 32], compare: &mut dyn FnMut() -> bool) -> bool {
        compare()
    }
}

#[doc(hidden)]
pub trait Seekable: io::Read + io::Seek + Send {
    /// All its bytes.
    fn into_bytes(mut self: Box<Self>) -> io::Result<Vec<u8>> {
        let len = self.seek(io::SeekFrom::End(0))?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(u32::try_from(len).or(Err(io::ErrorKind::FileTooLarge))? as usize)?;
        self.rewind().and_then(|()| self.read_to_end(&mut bytes)).map(|_| bytes)
    }
}

impl Seekable for std::fs::File {}

impl Seekable for io::Cursor<Vec<u8>> {
    fn into_bytes(self: Box<Self>) -> io::Result<Vec<u8>> {
        Ok(self.into_inner())
    }
}

/// A place to write files. After a failure, the caller should discard what it got.
pub trait Destination: Sync {
    /// Takes a file. `path` is relative, and has no `..` in it.
    fn write(&self, path: &Path, bytes: Cow<[u8]>, is_executable: bool) -> io::Result<()>;

    /// The same for a file whose SHA-256 a manifest has.
    #[doc(hidden)]
    fn write_hashed(&self, path: &Path, bytes: &[u8], _hash: &[u8; 32]) -> io::Result<()> {
        self.write(path, bytes.into(), false)
    }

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

    pub(crate) fn of(files: BTreeMap<PathBuf, Vec<u8>>) -> Self {
        Self(Mutex::new(files))
    }

    pub(crate) fn files(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Vec<u8>>> {
        lock(&self.0)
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
    pub(crate) fn source(&self) -> &'a dyn Source {
        let (Self::Folder(source) | Self::Image(source, _)) = self;
        *source
    }
}

/// The files of a source, to be found in whatever letter case the user's copy has them.
pub(crate) struct Listing(HashMap<String, Vec<Entry>>);

impl Listing {
    pub fn new(entries: impl IntoIterator<Item = Entry>) -> Self {
        let mut files: HashMap<_, Vec<_>> = HashMap::new();
        for entry in entries.into_iter().filter(|entry| !entry.is_folder) {
            files.entry(Self::key(&entry.path)).or_default().push(entry);
        }
        Self(files)
    }

    /// A name whose code page is not known differs from its file's only in what is not ASCII.
    fn key(path: &Path) -> String {
        let parts = path
            .iter()
            .map(|part| part.to_string_lossy().to_ascii_lowercase().replace(|c: char| !c.is_ascii(), "?"));
        parts.collect::<Vec<_>>().join("/")
    }

    pub fn find(&self, path: &Path) -> Option<&Entry> {
        let lower = |path: &Path| path.to_string_lossy().to_lowercase().replace('\\', "/");
        let alike = self.0.get(&Self::key(path))?;
        let is_lossy = path.to_string_lossy().contains(char::REPLACEMENT_CHARACTER);
        alike
            .iter()
            .find(|it| it.path == path)
            .or_else(|| alike.iter().find(|it| is_lossy || lower(&it.path) == lower(path)))
    }
}

/// A file's bytes, or nothing if there is no such file.
pub(crate) fn read_if_there(source: &dyn Source, path: &str, limit: usize) -> io::Result<Option<Vec<u8>>> {
    match source.read(path.as_ref(), limit) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

/// How a file compares with the one that was written.
pub(crate) enum Compared {
    /// With its bytes, if they had to be read to tell.
    AsWritten(Option<Vec<u8>>),
    Changed(Vec<u8>),
    Missing,
}

pub(crate) fn compare(source: &dyn Source, path: &str, limit: usize, hash: Hash) -> io::Result<Compared> {
    let mut read = Ok(None);
    let is_as_written = source.has_hash(path.as_ref(), &hash.0, &mut || {
        read = read_if_there(source, path, limit);
        matches!(&read, Ok(Some(bytes)) if sha256(bytes) == hash)
    });
    Ok(match read? {
        bytes if is_as_written => Compared::AsWritten(bytes),
        Some(bytes) => Compared::Changed(bytes),
        None => Compared::Missing,
    })
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
