//! Turns names from archives and game folders into paths that are safe on every system.

use std::collections::HashMap;

/// Leaves room for a suffix within the usual 255 bytes.
const LONGEST_NAME: usize = 200;

/// One part of a path, without what Windows refuses or what could lead elsewhere.
fn clean(name: &str) -> String {
    let refused = |c: char| c.is_control() || r#"<>:"/\|?*"#.contains(c);
    let fitting = name.char_indices().take_while(|&(at, _)| at < LONGEST_NAME);
    let mut name: String = fitting.map(|(_, c)| if refused(c) { '_' } else { c }).collect();
    if name.is_empty() || name.ends_with(['.', ' ']) {
        name.push('_');
    }
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    if let b"CON"
    | b"PRN"
    | b"AUX"
    | b"NUL"
    | [b'C', b'O', b'M', b'0'..=b'9']
    | [b'L', b'P', b'T', b'0'..=b'9'] = stem.as_bytes()
    {
        name.insert(0, '_');
    }
    name
}

/// The parts of an archive member's path.
pub fn member_parts(path: &str) -> impl Iterator<Item = &str> {
    path.split(['\\', '/']).filter(|part| !part.is_empty())
}

/// Hands out relative paths, with `/` between their parts, that differ by more than letter case.
#[derive(Default)]
pub struct Names {
    /// For each path taken, in lower case: how many have asked for it.
    taken: HashMap<String, usize>,
    /// For each folder asked for: the one it got.
    folders: HashMap<(String, String), String>,
}

impl Names {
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
        let mut names = Names::default();
        let cases = [
            (r"GFX\TILES.DAT", "GFX/TILES.DAT"),
            (r"GFX\tiles.dat", "GFX/tiles.dat~2"),
            ("GFX", "GFX~2"),
            (r"..\..\up", ".._/.._/up"),
            (r"C:\top", "C_/top"),
            ("/root", "root"),
            ("nul.txt", "_nul.txt"),
            ("bell\x07", "bell_"),
            (r"\", "_"),
        ];
        for (member, path) in cases {
            assert_eq!(names.file("", member_parts(member)), path);
        }
    }
}
