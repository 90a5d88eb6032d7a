//! The executable bit, on the systems that have one.

use std::fs::{File, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

#[cfg(unix)]
pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.permissions().mode() & 0o100 != 0
}

/// Lets whoever can read the file run it.
#[cfg(unix)]
pub fn make_executable(file: &File) -> io::Result<()> {
    let mode = file.metadata()?.permissions().mode();
    file.set_permissions(PermissionsExt::from_mode(mode | (mode & 0o444) >> 2))
}

#[cfg(not(unix))]
pub fn is_executable(_metadata: &Metadata) -> bool {
    false
}

#[cfg(not(unix))]
pub fn make_executable(_file: &File) -> io::Result<()> {
    Ok(())
}

/// Windows renames nothing over a read-only file.
pub fn allow_replacing(path: &std::path::Path) {
    if cfg!(windows)
        && let Ok(metadata) = path.symlink_metadata()
    {
        let mut permissions = metadata.permissions();
        #[allow(clippy::permissions_set_readonly_false, reason = "on Windows it clears one attribute")]
        permissions.set_readonly(false);
        // If this fails, so does the rename, which says why.
        let _ = std::fs::set_permissions(path, permissions);
    }
}
