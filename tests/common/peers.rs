//! Other people's programs, as judges of our output.

use super::skip_outside_ci;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;

/// Whether a program that CI installs is on the path. If not, the test is skipped.
pub fn installed(program: &str, harmless_argument: &str) -> bool {
    let found = Command::new(program).arg(harmless_argument).stdin(Stdio::null()).output().is_ok();
    if !found {
        skip_outside_ci(&format!("{program} is not installed"));
    }
    found
}

/// Windows has another program of this name.
pub fn has_image_magick() -> bool {
    let output = Command::new("convert").arg("--version").stdin(Stdio::null()).output();
    let found = output.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains("ImageMagick"));
    if !found {
        skip_outside_ci("ImageMagick is not installed");
    }
    found
}

/// The path in an environment variable. A test that needs one is marked as ignored, and fails if it is run without.
pub fn from_environment(variable: &str) -> PathBuf {
    let path = std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set"));
    fs::canonicalize(path).expect(variable)
}

/// What a program that reads the file `in` writes to the file `out`.
pub fn convert(program: impl AsRef<Path>, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("in"), input).unwrap();
    let output = Command::new(program.as_ref()).args(arguments).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    fs::read(folder.path().join("out")).unwrap()
}
