//! Cue sheets, which name the files of a CD's tracks.

use std::ops::Range;

/// A cue sheet, and the file in it that has the first data track.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cue {
    text: String,
    data_file: Range<usize>,
}

impl Cue {
    /// A sheet of 99 tracks with all their titles is far shorter.
    const LONGEST: usize = 64 << 10;

    /// Reads `bytes` if they are a cue sheet with a data track.
    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        let text =
            String::from_utf8_lossy(Some(bytes).filter(|bytes| bytes.len() <= Self::LONGEST)?).into_owned();
        let (mut file, mut end) = (None, 0);
        for line in text.split_inclusive('\n') {
            end += line.len();
            let line = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let Some((command, rest)) = line.split_once([' ', '\t']) else { continue };
            if command.eq_ignore_ascii_case("FILE") {
                let quoted = rest.trim_end().rsplit_once([' ', '\t'])?.0;
                file = Some(end - rest.len()..end - rest.len() + quoted.len());
            } else if command.eq_ignore_ascii_case("TRACK") && rest.to_ascii_uppercase().contains("MODE") {
                return Some(Self { data_file: file?, text });
            }
        }
        None
    }

    /// The name of that file, without any folder in front: it lies beside the sheet.
    pub fn data_file(&self) -> &str {
        file_name(&self.text[self.data_file.clone()])
    }

    /// The names of the files that have its other tracks.
    pub fn other_files(&self) -> impl Iterator<Item = &str> {
        let commands = self.text.lines().filter_map(|line| line.trim().split_once([' ', '\t']));
        let files = commands
            .filter(|(command, _)| command.eq_ignore_ascii_case("FILE"))
            .filter_map(|(_, rest)| rest.rsplit_once([' ', '\t']));
        files.map(|(quoted, _)| file_name(quoted)).filter(|name| *name != self.data_file())
    }

    /// The sheet's text, with `name` as that file.
    pub fn with_data_file(&self, name: &str) -> String {
        format!("{}\"{name}\"{}", &self.text[..self.data_file.start], &self.text[self.data_file.end..])
    }
}

fn file_name(quoted: &str) -> &str {
    quoted.trim().trim_matches('"').rsplit(['/', '\\']).next().unwrap_or_default()
}
