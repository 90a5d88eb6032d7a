//! Expands `*` and `?` in an input's name on Windows, whose shells leave that to the program.

use anyhow::{Result, ensure};
use glob::{MatchOptions, Pattern};
use std::path::{Path, PathBuf};

pub fn is_pattern(path: &Path) -> bool {
    cfg!(windows) && path.file_name().is_some_and(|name| name.to_string_lossy().contains(['*', '?']))
}

/// What `path` matches, in order. A path that is no pattern stands for itself.
pub fn expand(path: &Path) -> Result<Vec<PathBuf>> {
    if !is_pattern(path) {
        return Ok(vec![path.into()]);
    }
    // No Windows name holds `*` or `?`, but ROM names often hold brackets, so those stay text.
    let pattern = Pattern::new(&path.file_name().unwrap_or_default().to_string_lossy().replace('[', "[[]"))?;
    let any_case = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
    let mut matches = Vec::new();
    for entry in path.with_file_name(".").read_dir()? {
        let name = entry?.file_name();
        if pattern.matches_with(&name.to_string_lossy(), any_case) {
            matches.push(path.with_file_name(name));
        }
    }
    ensure!(!matches.is_empty(), "no file matches it");
    matches.sort();
    Ok(matches)
}
