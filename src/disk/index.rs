//! Knows the files of an extract folder that have not changed since they were last read, as git's index does.
//!
//! The index is a set of seals. Each is a hash of a file's path, its stamp and its SHA-256, so a damaged one only
//! matches nothing. A file is sealed only if its times lie before a moment at which it had not been read yet.
//! Any change after that gives it a later time, even on a file system whose clock ticks every two seconds.

use crate::game::{CACHE, lock};
use sha2::{Digest, Sha256};
use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::{SystemTime, UNIX_EPOCH};

/// An index that has grown to so many times the seals in use drops the others.
const MOST_GROWTH: usize = 2;

type Seal = [u8; 16];

/// What changes when a file does.
#[derive(Clone, Copy)]
pub struct Stamp {
    len: u64,
    /// In nanoseconds: when its bytes were written, and a time that a copy of it does not keep.
    times: [i128; 2],
    number: u64,
}

fn nanoseconds(time: SystemTime) -> i128 {
    time.duration_since(UNIX_EPOCH)
        .map_or_else(|early| -(early.duration().as_nanos() as i128), |late| late.as_nanos() as i128)
}

impl Stamp {
    pub fn of(file: &Metadata) -> io::Result<Self> {
        #[cfg(unix)]
        let (own_time, number) = {
            use std::os::unix::fs::MetadataExt;
            (i128::from(file.ctime()) * 1_000_000_000 + i128::from(file.ctime_nsec()), file.ino())
        };
        #[cfg(not(unix))]
        let (own_time, number) = (file.created().map_or(0, nanoseconds), 0);
        Ok(Self { len: file.len(), times: [nanoseconds(file.modified()?), own_time], number })
    }

    fn seal(&self, path: &Path, hash: &[u8; 32]) -> Seal {
        let mut hasher = Sha256::new().chain_update(hash).chain_update(self.len.to_le_bytes());
        hasher.update(self.number.to_le_bytes());
        self.times.iter().for_each(|time| hasher.update(time.to_le_bytes()));
        for part in path.components().map(Component::as_os_str) {
            hasher.update([b"/", part.as_encoded_bytes()].concat());
        }
        hasher.finalize()[..size_of::<Seal>()].try_into().expect("a SHA-256 is longer")
    }
}

pub struct Index {
    root: PathBuf,
    known: HashSet<Seal>,
    /// Those that were right in this run, whether they were known or not.
    in_use: Mutex<HashSet<Seal>>,
    /// The file system's time when the first unknown file was met. A folder that cannot be written has none.
    clock: OnceLock<Option<i128>>,
}

impl Index {
    pub fn open(root: &Path) -> Self {
        let seals = fs::read(root.join(CACHE).join("index")).unwrap_or_default();
        let known = seals.as_chunks().0.iter().copied().collect();
        Self { root: root.into(), known, in_use: Mutex::default(), clock: OnceLock::new() }
    }

    /// A new file in the cache. A link there could lead out of the folder.
    fn new_file(&self) -> io::Result<tempfile::NamedTempFile> {
        let cache = self.root.join(CACHE);
        if fs::create_dir(&cache).is_err() && !cache.symlink_metadata()?.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        _ = fs::File::create_new(cache.join(".gitignore")).and_then(|mut file| file.write_all(b"*\n"));
        tempfile::NamedTempFile::new_in(cache)
    }

    /// Reads the clock, unless that was done before.
    fn start(&self) -> Option<i128> {
        *self.clock.get_or_init(|| {
            Some(nanoseconds(self.new_file().ok()?.as_file().metadata().ok()?.modified().ok()?))
        })
    }

    /// Seals a file that had `hash` at some time after the clock was read.
    pub fn add(&self, path: &Path, stamp: Stamp, hash: &[u8; 32]) {
        if self.start().is_some_and(|now| stamp.times.iter().all(|&time| time < now)) {
            lock(&self.in_use).insert(stamp.seal(path, hash));
        }
    }

    /// Whether a file has `hash`. If it is not sealed so, `compare` must tell.
    pub fn has_hash(&self, path: &Path, hash: &[u8; 32], compare: &mut dyn FnMut() -> bool) -> bool {
        let Ok(stamp) = self.root.join(path).metadata().and_then(|file| Stamp::of(&file)) else {
            return compare();
        };
        let seal = stamp.seal(path, hash);
        if self.known.contains(&seal) {
            lock(&self.in_use).insert(seal);
            return true;
        }
        self.start();
        let is_equal = compare();
        if is_equal {
            self.add(path, stamp, hash);
        }
        is_equal
    }

    /// Writes it, if it has learnt anything.
    pub fn save(&self) -> io::Result<()> {
        let in_use = lock(&self.in_use);
        if in_use.is_subset(&self.known) {
            return Ok(());
        }
        let keeps_others = self.known.len() < MOST_GROWTH * in_use.len();
        let seals: Vec<_> =
            in_use.iter().chain(self.known.difference(&in_use).filter(|_| keeps_others)).copied().collect();
        let mut file = self.new_file()?;
        file.write_all(seals.as_flattened())?;
        file.persist(self.root.join(CACHE).join("index"))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    /// Whether a new run takes the file for unchanged without reading it.
    fn is_sealed(root: &Path) -> bool {
        let (index, mut was_read) = (Index::open(root), false);
        index.has_hash("file".as_ref(), &[1; 32], &mut || {
            was_read = true;
            true
        });
        index.save().unwrap();
        !was_read
    }

    #[test]
    fn only_a_file_that_is_older_than_the_clock_is_sealed() {
        let root = tempfile::tempdir().unwrap();
        let file = fs::File::create(root.path().join("file")).unwrap();
        while !is_sealed(root.path()) {
            std::thread::sleep(Duration::from_millis(5));
        }
        // A change in the same tick as this time would leave the stamp as it is.
        file.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
        assert!(!is_sealed(root.path()) && !is_sealed(root.path()));
    }
}
