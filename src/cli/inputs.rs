//! Lists the inputs of a command.

use super::report;
use super::wildcards;
use crate::disk::input::{Input, is_dash};
use crate::disk::usage;
use anyhow::{Context, Result, anyhow};
use std::path::PathBuf;
use walkdir::WalkDir;

/// The paths, with each pattern replaced by what it matches.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    if paths.iter().filter(|path| is_dash(path)).count() > 1 {
        return usage("stdin can be read only once");
    }
    let expanded = paths.iter().flat_map(|path| {
        let matches = wildcards::expand(path).with_context(|| path.display().to_string());
        matches.inspect_err(report::error).unwrap_or_default()
    });
    Ok(expanded.collect())
}

/// The named files, and those in the named folders that `keep` wants. What is left out is reported as `unwanted`.
pub fn list(
    paths: &[PathBuf],
    recursive: bool,
    keep: impl Fn(&Input) -> bool,
    unwanted: &str,
) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    let mut passed_over = 0;
    for path in &expand(paths)? {
        if is_dash(path) || !path.is_dir() {
            inputs.push(Input::named(path));
        } else if !recursive {
            report::error(&anyhow!("{}: it is a folder: add -r to take the files in it", path.display()));
        } else {
            for entry in WalkDir::new(path).sort_by_file_name().min_depth(1) {
                match entry {
                    Ok(entry) if entry.file_type().is_dir() => {}
                    Ok(entry) if entry.file_type().is_file() => {
                        let in_folder = Some(entry.path().strip_prefix(path)?.to_owned());
                        let input = Input { path: entry.into_path(), in_folder };
                        if keep(&input) { inputs.push(input) } else { passed_over += 1 }
                    }
                    Ok(entry) => {
                        report::warn(format!("{}: passed over: not a plain file", entry.path().display()))
                    }
                    Err(error) => report::error(&anyhow!("{error}")),
                }
            }
        }
    }
    if passed_over > 0 {
        report::note(format!("passed over {}: {unwanted}", report::count(passed_over, "file")));
    }
    Ok(inputs)
}
