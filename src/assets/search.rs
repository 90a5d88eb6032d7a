//! Finds bytes, or text in a game's code page.

use super::text::Letters;
use super::{Unfit, unfit};
use std::ops::Range;

/// How many bytes on each side of a hit are shown, unless its line is shorter.
const CONTEXT: usize = 30;

pub struct Needle {
    bytes: Vec<u8>,
    /// What each byte is compared as. For text, every kind of white space is a space, and a run of it counts as one.
    folded: Option<Vec<u8>>,
    letters: Letters,
}

impl Needle {
    /// Pairs of hex digits, with any spaces between them.
    pub fn hex(text: &str) -> Result<Self, Unfit> {
        let digits: Vec<_> = text
            .split_whitespace()
            .flat_map(|word| word.trim_start_matches("0x").chars())
            .map(|it| it.to_digit(16))
            .collect();
        let bytes: Option<Vec<_>> =
            digits.chunks(2).map(|pair| Some((pair[0]? << 4 | (*pair.get(1)?)?) as u8)).collect();
        let bytes = bytes
            .filter(|it| !it.is_empty())
            .ok_or_else(|| unfit("bytes are pairs of hex digits, such as 4e75"))?;
        Ok(Self { bytes, folded: None, letters: Letters::of(None)? })
    }

    pub fn text(text: &str, code_page: Option<&str>, ignores_case: bool) -> Result<Self, Unfit> {
        let letters = Letters::of(code_page)?;
        let fold = |byte: u8| {
            let upper = letters
                .letter(byte)
                .filter(|_| ignores_case)
                .and_then(|it| letters.encode(&it.to_uppercase().to_string()).ok());
            match upper.as_deref() {
                _ if byte.is_ascii_whitespace() => b' ',
                Some(&[upper]) => upper,
                _ => byte,
            }
        };
        let words = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        let bytes: Vec<_> = letters.encode(&words)?.into_iter().map(fold).collect();
        if bytes.is_empty() {
            return Err(unfit("there is nothing to search for"));
        }
        Ok(Self { bytes, folded: Some((0..=255).map(fold).collect()), letters })
    }

    pub fn hits(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let Some(fold) = &self.folded else {
            return memchr::memmem::find_iter(bytes, &self.bytes)
                .map(|at| at..at + self.bytes.len())
                .collect();
        };
        let is_kept = |at: &usize| {
            !(*at > 0 && bytes[*at].is_ascii_whitespace() && bytes[at - 1].is_ascii_whitespace())
        };
        let kept = || (0..bytes.len()).filter(is_kept);
        let folded: Vec<_> = kept().map(|at| fold[usize::from(bytes[at])]).collect();
        let (mut places, mut passed) = (kept(), 0);
        let place = |start: usize| {
            let first = places.nth(start - passed)?;
            passed = start + self.bytes.len();
            Some(
                first
                    ..self.bytes.len().checked_sub(2).map_or(Some(first), |between| places.nth(between))? + 1,
            )
        };
        memchr::memmem::find_iter(&folded, &self.bytes).filter_map(place).collect()
    }

    /// The text before a hit, of it and behind it.
    pub fn context(&self, bytes: &[u8], hit: &Range<usize>) -> [String; 3] {
        let letter = |byte: &u8| self.letters.letter(*byte).filter(|it| !it.is_control());
        let before = bytes[..hit.start].iter().rev().take(CONTEXT).map_while(letter).count();
        let behind = bytes[hit.end..].iter().take(CONTEXT).map_while(letter).count();
        let shown = |byte: &u8| letter(byte).unwrap_or(if self.folded.is_some() { ' ' } else { '.' });
        [hit.start - before..hit.start, hit.clone(), hit.end..hit.end + behind]
            .map(|part| bytes[part].iter().map(shown).collect())
    }
}

#[test]
fn text_is_found_across_line_breaks_and_in_any_case() {
    let needle = Needle::text("söldner camp", Some("cp437"), true).unwrap();
    assert_eq!(needle.hits(b"a  S\x99LDNER\r\nCAMP s\x94ldner camp"), [3..16, 17..29]);
    assert_eq!(Needle::hex("0x4e 75").unwrap().hits(b"NuNu"), [0..2, 2..4]);
}
