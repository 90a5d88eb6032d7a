//! Writes one file, whole or not at all.

use super::Exists;
use super::input::is_dash;
use super::temporary::{Temporary, clean_up_on_interrupt, uninterrupted};
use anyhow::{Context, Result, bail};
use std::collections::HashSet;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Component, Path, PathBuf};

/// A file up to this size is written in about the time that a thread takes to start.
const WRITTEN_AT_ONCE: usize = 256 << 10;

/// The path with every link followed, as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| match path.components().next_back() {
        Some(Component::Normal(name)) => resolve(parent(path)).join(name),
        Some(Component::ParentDir) => parent(&resolve(parent(path))).into(),
        _ => path.into(),
    })
}

pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// What a command may overwrite.
pub struct Guard {
    force: bool,
    /// Files and folders that it reads, which not even `force` may change.
    sources: HashSet<PathBuf>,
}

impl Guard {
    pub fn new<'a>(force: bool, sources: impl IntoIterator<Item = &'a Path>) -> Self {
        Self { force, sources: sources.into_iter().filter(|path| !is_dash(path)).map(resolve).collect() }
    }

    /// With more files that turned out to be read.
    pub fn with(&self, sources: impl IntoIterator<Item = PathBuf>) -> Self {
        let more = sources.into_iter().filter(|path| !is_dash(path)).map(|path| resolve(&path));
        Self { force: self.force, sources: self.sources.iter().cloned().chain(more).collect() }
    }

    pub fn is_forced(&self) -> bool {
        self.force
    }

    pub fn check_apart(&self, path: &Path) -> Result<()> {
        if resolve(path).ancestors().any(|ancestor| self.sources.contains(ancestor)) {
            bail!("writing {} would change an input: choose another output", path.display());
        }
        Ok(())
    }

    /// Refuses an output file before any work is done for it.
    pub fn check(&self, path: &Path) -> Result<()> {
        if is_dash(path) {
            if io::stdout().is_terminal() {
                bail!("will not write binary data to a terminal: name a file with -o, or use a pipe");
            }
            return Ok(());
        }
        self.check_apart(path)?;
        if path.is_dir() {
            bail!("{} is a folder, and a file is needed here", path.display());
        }
        if !self.force && !is_device(path) && path.symlink_metadata().is_ok() {
            bail!(Exists(path.into()));
        }
        Ok(())
    }
}

/// A pipe or a device such as the null one, which must be written and not replaced.
fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Refuses a path that a link between `root` and it could lead out of `root`.
pub fn check_no_links(root: &Path, path: &Path) -> Result<()> {
    match path.ancestors().skip(1).take_while(|&folder| folder != root).find(|folder| folder.is_symlink()) {
        Some(link) => bail!("{} is a link, which could lead outside the output folder", link.display()),
        None => Ok(()),
    }
}

/// A file that is written but does not have its name yet.
pub struct Pending<'a> {
    path: PathBuf,
    bytes: &'a [u8],
    temporary: Option<(Temporary, fs::File)>,
}

impl<'a> Pending<'a> {
    /// Does all that can fail for lack of room or rights. If `path` is a link, its target is written.
    pub fn new(path: &Path, bytes: &'a [u8]) -> Result<Self> {
        /// As many as Linux follows.
        const MOST_LINKS: usize = 40;

        if is_dash(path) {
            return Self::in_place_of(path, bytes);
        }
        let target = |link: &PathBuf| {
            if is_device(link) { None } else { Some(parent(link).join(link.read_link().ok()?)) }
        };
        let last = std::iter::successors(Some(path.to_owned()), target).take(MOST_LINKS).last();
        Self::in_place_of(last.as_deref().unwrap_or(path), bytes)
    }

    /// Like [`Self::new`], but it replaces a link, which could lead outside an output folder.
    pub fn in_place_of(path: &Path, bytes: &'a [u8]) -> Result<Self> {
        let stage = || -> io::Result<_> {
            if bytes.len() > WRITTEN_AT_ONCE {
                clean_up_on_interrupt();
            }
            fs::create_dir_all(parent(path))?;
            let (temporary, mut file) = Temporary::file(path)?;
            file.write_all(bytes)?;
            path.metadata().map_or(Ok(()), |earlier| file.set_permissions(earlier.permissions()))?;
            Ok((temporary, file))
        };
        let temporary = (!is_dash(path) && !is_device(path)).then(stage).transpose();
        Ok(Self {
            path: path.into(),
            bytes,
            temporary: temporary.with_context(|| format!("cannot write {}", path.display()))?,
        })
    }

    /// For an output that replaces its own input, where a power cut could otherwise lose both.
    pub fn commit_durably(self) -> Result<()> {
        clean_up_on_interrupt();
        self.temporary.iter().try_for_each(|(_, file)| file.sync_data())?;
        self.commit()
    }

    pub fn commit(self) -> Result<()> {
        let written = match self.temporary {
            Some((temporary, file)) => {
                drop(file);
                let _guard = uninterrupted();
                super::permissions::allow_replacing(&self.path);
                fs::rename(temporary.path(), &self.path).map(|()| temporary.keep())
            }
            None if is_dash(&self.path) => {
                io::stdout().write_all(self.bytes).and_then(|()| io::stdout().flush())
            }
            None => fs::write(&self.path, self.bytes),
        };
        written.with_context(|| {
            if is_dash(&self.path) {
                "cannot write to stdout".into()
            } else {
                format!("cannot write {}", self.path.display())
            }
        })
    }
}
