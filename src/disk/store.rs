//! Folders and images on the disk, as the library reads them.

use super::index::Index;
use super::input::{IMAGE_LIMIT, Input, is_dash};
use super::output::parent;
use super::permissions::is_executable;
use super::temporary::is_temporary;
use crate::game::front::Seekable;
use crate::game::{Entry, Game, Note, Report, Source, lock};
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use walkdir::WalkDir;

/// A folder, or the folder that an image lies in.
pub struct Store {
    root: PathBuf,
    /// The image's name in it.
    image: Option<PathBuf>,
    /// The image's bytes, if they came through a pipe.
    loaded: Mutex<Option<Vec<u8>>>,
    entries: OnceLock<Vec<Entry>>,
    read: Mutex<BTreeSet<PathBuf>>,
    passed_over: Mutex<Vec<(PathBuf, &'static str)>>,
    /// Only an extract folder has one.
    index: Option<Index>,
}

impl Store {
    fn new(root: &Path, image: Option<PathBuf>) -> Self {
        Self {
            root: root.into(),
            image,
            loaded: Mutex::default(),
            entries: OnceLock::new(),
            read: Mutex::default(),
            passed_over: Mutex::default(),
            index: None,
        }
    }

    pub fn open(path: &Path) -> Self {
        match path.file_name() {
            Some(name) if is_dash(path) || !path.is_dir() => {
                Self::new(path.parent().unwrap_or(path), Some(name.into()))
            }
            _ => Self::new(path, None),
        }
    }

    pub fn indexed(folder: &Path) -> Self {
        let mut store = Self::new(folder, None);
        store.index = Some(Index::open(folder));
        store
    }

    pub fn holding(path: &Path, bytes: Vec<u8>) -> Self {
        let is_pipe = is_dash(path) || !path.is_file();
        let mut store = Self::open(path);
        store.loaded = is_pipe.then_some(bytes).into();
        store
    }

    pub fn game(&self) -> Game<'_> {
        self.image.as_deref().map_or(Game::Folder(self), |image| Game::Image(self, image))
    }

    pub fn is_folder(&self) -> bool {
        self.image.is_none()
    }

    /// A file's name as the user would write it.
    pub fn display(&self, path: &Path) -> String {
        Input::named(&self.root.join(path)).to_string()
    }

    /// The files that the library has read.
    pub fn files_read(&self) -> Vec<PathBuf> {
        lock(&self.read).iter().map(|path| self.root.join(path)).collect()
    }

    /// Tells of what could not be listed.
    pub fn add_notes(&self, report: &mut Report) {
        lock(&self.passed_over)
            .drain(..)
            .for_each(|(path, why)| report.note(path.display(), Note::PassedOver(why)));
    }

    /// The file to read for `path`. Only the image itself can be stdin.
    fn locate(&self, path: &Path) -> PathBuf {
        if self.image.is_some() {
            lock(&self.read).insert(path.into());
        }
        if self.image.as_deref() == Some(path) {
            self.root.join(path)
        } else {
            Path::new(".").join(&self.root).join(path)
        }
    }

    fn list_folder(&self, is_wanted: &dyn Fn(&Path) -> bool) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let passed_over = |path: &Path, why| lock(&self.passed_over).push((path.into(), why));
        let walk = WalkDir::new(&self.root).follow_links(true).min_depth(1);
        for entry in walk.into_iter().filter_entry(|entry| !is_temporary(entry.file_name())) {
            match entry {
                Ok(entry) => {
                    let path = entry.path().strip_prefix(&self.root).map_err(io::Error::other)?;
                    match entry.file_type() {
                        _ if !is_wanted(path) => {}
                        kind if kind.is_dir() => entries.push(Entry::folder(path)),
                        kind if kind.is_file() => {
                            entries.push(Entry::file(path, is_executable(&entry.metadata()?)))
                        }
                        _ => passed_over(entry.path(), "not a plain file"),
                    }
                }
                Err(error) => match error
                    .path()
                    .filter(|path| path.is_symlink() && (!path.exists() || error.loop_ancestor().is_some()))
                {
                    Some(link) => passed_over(link, "a link that leads nowhere"),
                    None => return Err(io::Error::other(error.to_string())),
                },
            }
        }
        entries.sort_by(|one, other| one.path.cmp(&other.path));
        lock(&self.passed_over).sort();
        Ok(entries)
    }

    /// The image, and whatever else can be listed beside it.
    fn list_beside(&self, image: &Path) -> Vec<Entry> {
        let path = self.root.join(image);
        let mut entries = vec![Entry::file(image, path.metadata().is_ok_and(|own| is_executable(&own)))];
        if path.is_file() {
            let is_file = |entry: &std::fs::DirEntry| {
                entry.file_type().is_ok_and(|kind| kind.is_file() || entry.path().is_file())
            };
            let others = parent(&path).read_dir().into_iter().flatten().flatten().filter(is_file);
            let names: BTreeSet<_> =
                others.map(|entry| entry.file_name()).filter(|name| name != image).collect();
            entries.extend(names.into_iter().map(|name| Entry::file(name, false)));
        }
        entries
    }
}

/// Keeps the kind of the failure, by which the library tells a missing file.
fn io_error(error: anyhow::Error) -> io::Error {
    io::Error::new(
        error.downcast_ref::<io::Error>().map_or(io::ErrorKind::Other, io::Error::kind),
        format!("{error:#}"),
    )
}

impl Drop for Store {
    fn drop(&mut self) {
        // The index is only a cache.
        _ = self.index.as_ref().map(Index::save);
    }
}

impl Source for Store {
    fn has_hash(&self, path: &Path, hash: &[u8; 32], compare: &mut dyn FnMut() -> bool) -> bool {
        match &self.index {
            Some(index) => index.has_hash(path, hash, compare),
            None => compare(),
        }
    }

    fn entries(&self) -> io::Result<Vec<Entry>> {
        if let Some(entries) = self.entries.get() {
            return Ok(entries.clone());
        }
        let entries = self
            .image
            .as_ref()
            .map_or_else(|| self.list_folder(&|_| true), |image| Ok(self.list_beside(image)))?;
        Ok(self.entries.get_or_init(|| entries).clone())
    }

    fn some_entries(&self, is_wanted: &dyn Fn(&Path) -> bool) -> io::Result<Vec<Entry>> {
        match &self.image {
            Some(_) => Ok(self.entries()?.into_iter().filter(|entry| is_wanted(&entry.path)).collect()),
            None => self.list_folder(is_wanted),
        }
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        let file = self.locate(path);
        let is_pipe = self.image.as_deref() == Some(path) && (is_dash(&file) || !file.is_file());
        if !is_pipe {
            return Input::named(&file).read_whole(limit).map_err(io_error);
        }
        let mut loaded = lock(&self.loaded);
        let bytes = match &mut *loaded {
            Some(bytes) => bytes,
            empty => empty.insert(Input::named(&file).read_image().map_err(io_error)?),
        };
        if bytes.len() > limit { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes.clone()) }
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Seekable>> {
        let file = self.locate(path);
        let is_plain = !is_dash(&file)
            && file.metadata().is_ok_and(|own| own.is_file() && own.len() <= IMAGE_LIMIT as u64);
        if is_plain && let Ok(opened) = std::fs::File::open(file) {
            return Ok(Box::new(opened));
        }
        Ok(Box::new(io::Cursor::new(self.read(path, IMAGE_LIMIT)?)))
    }
}
