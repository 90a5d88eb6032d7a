//! Cue sheets, which name the files of a CD's tracks. Nothing records their code page, so they stay bytes.

use std::ops::Range;

/// A cue sheet, and the file in it that has the first data track.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cue {
    bytes: Vec<u8>,
    /// Where each file is named, and that name with `/` between its parts.
    files: Vec<(Range<usize>, String)>,
    data_file: usize,
    /// Where each later track of that file has a time, and the sector that it says.
    later: Vec<(Range<usize>, usize)>,
    /// The first of those times is that of an `INDEX 00`.
    has_pregap: bool,
}

impl Cue {
    /// A sheet of 99 tracks with all their titles is far shorter.
    pub(crate) const LONGEST: usize = 64 << 10;

    /// Reads `bytes` if they are a cue sheet with a data track.
    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        let lines =
            Some(bytes).filter(|bytes| bytes.len() <= Self::LONGEST)?.split_inclusive(|&byte| byte == b'\n');
        let (mut files, mut later): (Vec<(_, String)>, _) = (Vec::new(), Vec::new());
        let (mut data_file, mut is_later, mut end) = (None, false, 0);
        let mut has_pregap = false;
        for line in lines {
            end += line.len();
            let line_end = end - (line.len() - line.trim_ascii_end().len());
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
            let (Some(first), Some(last)) = (
                line.iter().position(u8::is_ascii_whitespace),
                line.iter().rposition(u8::is_ascii_whitespace),
            ) else {
                continue;
            };
            let (start, last_word) = (line_end - line.len(), line[last + 1..].to_ascii_uppercase());
            match &line[..first].to_ascii_uppercase()[..] {
                b"FILE" if first < last => {
                    let name = String::from_utf8_lossy(line[first..last].trim_ascii());
                    files.push((start + first + 1..start + last, name.trim_matches('"').replace('\\', "/")));
                }
                b"TRACK" if data_file.is_some() => is_later = true,
                b"TRACK" if last_word.starts_with(b"MODE") => data_file = Some(files.len().checked_sub(1)?),
                b"INDEX" if is_later && data_file.map(|it| &files[it].1) == files.last().map(|it| &it.1) => {
                    has_pregap |= later.is_empty() && matches!(line[first..last].trim_ascii(), b"0" | b"00");
                    later.extend(sector(&last_word).map(|sector| (start + last + 1..line_end, sector)));
                }
                _ => {}
            }
        }
        Some(Self { bytes: bytes.into(), data_file: data_file?, files, later, has_pregap })
    }

    /// The name of that file, without any folder in front.
    pub fn data_file(&self) -> &str {
        file_name(&self.files[self.data_file].1)
    }

    /// The names of the files that have its other tracks.
    pub fn other_files(&self) -> impl Iterator<Item = &str> {
        self.paths().skip(1).map(file_name)
    }

    /// The sheet's text, with `name` as that file.
    pub fn with_data_file(&self, name: &str) -> String {
        String::from_utf8_lossy(
            &self.renamed(|path| (path == self.files[self.data_file].1).then(|| name.into())),
        )
        .into()
    }

    /// Each file as the sheet names it, the data file first.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        let mut seen = std::collections::HashSet::new();
        [&self.files[self.data_file]]
            .into_iter()
            .chain(&self.files)
            .map(|it| it.1.as_str())
            .filter(move |it| seen.insert(*it))
    }

    /// The sheet, with each of its [paths](Self::paths) for which `rename` has another.
    pub(crate) fn renamed(&self, rename: impl Fn(&str) -> Option<String>) -> Vec<u8> {
        self.with(
            self.files.iter().filter_map(|(place, path)| Some((place, format!("\"{}\"", rename(path)?)))),
        )
    }

    /// The sector of the data file at which the data track ends, if another track follows there.
    pub(super) fn next_track(&self) -> Option<usize> {
        self.later.iter().map(|(_, sector)| *sector).find(|&sector| sector > 0)
    }

    pub(super) fn has_pregap(&self) -> bool {
        self.has_pregap
    }

    pub(super) fn with_later_tracks_moved(&self, by: usize) -> Vec<u8> {
        let time = |sector: usize| format!("{:02}:{:02}:{:02}", sector / 4500, sector / 75 % 60, sector % 75);
        self.with(self.later.iter().filter(|it| it.1 > 0).map(|(place, sector)| (place, time(sector + by))))
    }

    fn with<'a>(&self, changes: impl DoubleEndedIterator<Item = (&'a Range<usize>, String)>) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        changes.rev().for_each(|(place, text)| drop(bytes.splice(place.clone(), text.bytes())));
        bytes
    }
}

/// Minutes, seconds and frames.
fn sector(time: &[u8]) -> Option<usize> {
    let parts =
        std::str::from_utf8(time).ok()?.split(':').map(|part| part.parse::<u8>().ok().map(usize::from));
    let [minutes, seconds, frames] = parts.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    Some((minutes * 60 + seconds) * 75 + frames)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}
