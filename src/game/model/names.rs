//! Turns names from archives and game folders into paths that are safe on every system.

use std::collections::HashMap;
use std::path::{Component, Path};

/// The facts of the original, in an extract folder.
pub(crate) const MANIFEST: &str = "rnc-manifest.json";
/// What the user decides.
pub(crate) const DECISIONS: &str = "rnc.toml";
/// The folder of what users edit as bytes.
pub(crate) const EDITABLE: &str = "files";
/// The folder of what they edit as pictures, sounds and texts.
pub(crate) const CONVERTED: &str = "assets";
/// The folder of the untouched files that held streams.
pub(crate) const ORIGINALS: &str = "originals";

/// The folder of what only saves time. Any file in it may be missing or damaged.
pub(crate) const CACHE: &str = ".rnc-cache";

/// What follows the name of a file that holds streams, in that of its edited copy.
pub(crate) const EDITED: &str = ".edited";
/// It is there while a job replaces the files of an extract folder.
pub(crate) const UNFINISHED: &str = ".rnc-unfinished";

/// Leaves room for a suffix within the usual 255 bytes.
const LONGEST_NAME: usize = 200;

/// Names that Windows keeps for itself, beside those of its ports.
const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];

/// Whether one part of a path stays where it is put, on any system.
pub(crate) fn is_safe(part: &str) -> bool {
    let is_drive = matches!(part.as_bytes(), [_, b':', ..]);
    !matches!(part, "" | "." | "..")
        && !is_drive
        && !part.contains('\0')
        && (!cfg!(windows) || clean(part) == part)
}

pub(crate) fn is_inside(path: &Path) -> bool {
    path.components().next().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)))
}

/// Whether a system or an editor made this file, and not a user.
pub(crate) fn is_clutter(path: &Path) -> bool {
    let is_known = |part: &str| ["__MACOSX", "Thumbs.db", "desktop.ini"].contains(&part);
    path.iter()
        .map(|part| part.to_string_lossy())
        .any(|part| part.starts_with('.') || part.ends_with('~') || is_known(&part))
}

/// A relative path for each member of an archive, safe on every system and unlike any other, and whether it differs
/// from the member's own name.
#[cfg(feature = "cli")]
pub(crate) fn member_names(archive: &crate::Archive) -> Vec<(String, bool)> {
    let mut names = UniquePaths::default();
    let name = |member: &crate::Member| {
        let path = names.file("", member_parts(&member.path));
        let is_changed = !member_parts(&member.path).eq(path.split('/'));
        (path, is_changed)
    };
    archive.members().iter().map(name).collect()
}

/// One part of a path, without what Windows refuses or what could lead elsewhere.
fn clean(name: &str) -> String {
    let refused = |c: char| c.is_control() || r#"<>:"/\|?*"#.contains(c);
    let fitting = name.char_indices().take_while(|&(at, _)| at < LONGEST_NAME);
    let mut name: String = fitting.map(|(_, c)| if refused(c) { '_' } else { c }).collect();
    if name.is_empty() || name.ends_with(['.', ' ']) {
        name.push('_');
    }
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let port =
        stem.strip_prefix("COM").or(stem.strip_prefix("LPT")).filter(|number| number.chars().count() == 1);
    if port.is_some_and(|number| "0123456789¹²³".contains(number)) || DEVICES.contains(&stem.as_str()) {
        name.insert(0, '_');
    }
    name
}

/// `path` below `folder`, with each of its parts made safe.
pub(crate) fn clean_path(folder: &str, path: &str) -> String {
    path.split('/').fold(folder.into(), |whole, part| whole + "/" + &clean(part))
}

/// The parts of an archive member's path.
pub(crate) fn member_parts(path: &str) -> impl Iterator<Item = &str> {
    path.split(['\\', '/']).filter(|part| !part.is_empty())
}

/// Hands out relative paths, with `/` between their parts, that differ by more than letter case.
#[derive(Default)]
pub(crate) struct UniquePaths {
    /// For each path taken, in lower case: how many have asked for it.
    taken: HashMap<String, usize>,
    /// For each folder asked for: the one it got.
    folders: HashMap<(String, String), String>,
}

impl UniquePaths {
    /// A new path for a file at `parts` below `folder`, which is empty or came from here.
    pub fn file<'a>(&mut self, folder: &str, parts: impl IntoIterator<Item = &'a str>) -> String {
        let mut parts: Vec<_> = parts.into_iter().collect();
        let name = parts.pop().unwrap_or_default();
        let mut folder = folder.to_owned();
        for part in parts {
            let key = (folder, part.to_owned());
            folder = self.folders.get(&key).cloned().unwrap_or_else(|| self.claim(&key.0, &clean(part)));
            self.folders.insert(key, folder.clone());
        }
        self.claim(&folder, &clean(name))
    }

    /// A new path that is `path`, which came from here, with `suffix`.
    pub fn beside(&mut self, path: &str, suffix: &str) -> String {
        self.claim("", &format!("{path}{suffix}"))
    }

    fn claim(&mut self, folder: &str, name: &str) -> String {
        let mut path = if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") };
        loop {
            let asked = self.taken.entry(path.to_lowercase()).or_default();
            *asked += 1;
            if *asked == 1 {
                return path;
            }
            path = format!("{path}~{asked}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_names_stay_inside_and_apart() {
        let mut names = UniquePaths::default();
        let cases = [
            (r"GFX\TILES.DAT", "GFX/TILES.DAT"),
            (r"GFX\tiles.dat", "GFX/tiles.dat~2"),
            ("GFX", "GFX~2"),
            (r"..\..\up", ".._/.._/up"),
            (r"C:\top", "C_/top"),
            ("/root", "root"),
            ("nul.txt", "_nul.txt"),
            ("COM¹", "_COM¹"),
            ("LPT².dat", "_LPT².dat"),
            ("conin$", "_conin$"),
            ("COM", "COM"),
            ("bell\x07", "bell_"),
            (r"\", "_"),
        ];
        for (member, path) in cases {
            assert_eq!(names.file("", member_parts(member)), path);
        }
    }
}
