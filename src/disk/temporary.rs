//! Temporary files and folders, which also go away on Ctrl-C.

use super::output::parent;
use crate::game::lock;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once, OnceLock, PoisonError, RwLock, RwLockReadGuard};

const PREFIX: &str = ".rnc-";
const SUFFIX: &str = ".tmp";

/// What shells report for a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
/// What the program says as Ctrl-C ends it. Inside another program there is nothing, and that keeps its signals.
pub static LAST_WORDS: OnceLock<fn()> = OnceLock::new();
static CLEANING: RwLock<()> = RwLock::new(());

/// From now on, Ctrl-C removes the temporary files. It takes a thread, which is not worth starting for one
/// small file that is temporary for less time than that takes.
pub fn clean_up_on_interrupt() {
    static HANDLER: Once = Once::new();
    if LAST_WORDS.get().is_none() {
        return;
    }
    HANDLER.call_once(|| {
        // Without a handler, Ctrl-C leaves a temporary file behind and does no other harm.
        let _ = on_interrupt(|| {
            let _cleaning = CLEANING.write();
            lock(&LIVE).iter().for_each(|path| remove(path));
            LAST_WORDS.get().into_iter().for_each(|say| say());
            std::process::exit(INTERRUPTED);
        });
    });
}

#[cfg(unix)]
fn on_interrupt(handler: fn()) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use std::io::IsTerminal;
    // `nohup` takes the terminal away and has the hangup ignored, which a handler would undo.
    let hangup = io::stderr().is_terminal().then_some(SIGHUP);
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup))?;
    std::thread::Builder::new().spawn(move || signals.forever().for_each(|_| handler())).map(drop)
}

#[cfg(not(unix))]
fn on_interrupt(handler: fn()) -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(handler)
}

/// Ctrl-C waits while this is held. A thread must not take it twice.
pub fn uninterrupted() -> RwLockReadGuard<'static, ()> {
    CLEANING.read().unwrap_or_else(PoisonError::into_inner)
}

pub fn is_temporary(name: &std::ffi::OsStr) -> bool {
    name.to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
}

pub fn remove(path: &Path) {
    let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
}

/// How the temporary names for an output start. Jobs that write other outputs may be at work in the same folder.
fn prefix_for(output: &Path) -> String {
    let name = output.file_name().unwrap_or_default();
    format!("{PREFIX}{:08x}-", crc32fast::hash(name.as_encoded_bytes()))
}

/// Removes what a job that was killed has left beside this output.
pub fn clear_beside(output: &Path) {
    let prefix = prefix_for(output);
    for entry in parent(output).read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        if is_temporary(&name) && name.to_string_lossy().starts_with(&prefix) {
            remove(&entry.path());
        }
    }
}

/// Whatever is still at this path when it is dropped is removed.
pub struct Temporary(PathBuf);

impl Temporary {
    /// A file beside `output`, which is to become that.
    pub fn file(output: &Path) -> io::Result<(Self, File)> {
        Self::make(parent(output), output, |path| File::create_new(path))
    }

    /// A folder in `folder`, for the files of `output`.
    pub fn folder(folder: &Path, output: &Path) -> io::Result<Self> {
        clean_up_on_interrupt();
        Ok(Self::make(folder, output, |path| fs::create_dir(path))?.0)
    }

    /// `create` gives it ordinary permissions, where tempfile's own would be private.
    fn make<T>(
        folder: &Path,
        output: &Path,
        create: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<(Self, T)> {
        let _guard = uninterrupted();
        let prefix = prefix_for(output);
        let mut builder = tempfile::Builder::new();
        let (made, path) = builder.prefix(&prefix).suffix(SUFFIX).make_in(folder, create)?.keep()?;
        lock(&LIVE).push(path.clone());
        Ok((Self(path), made))
    }

    /// Removes nothing, because it was renamed or holds what must not be lost.
    pub fn keep(self) {
        lock(&LIVE).retain(|path| *path != self.0);
        std::mem::forget(self);
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        remove(&self.0);
        lock(&LIVE).retain(|path| *path != self.0);
    }
}
