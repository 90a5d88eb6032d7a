//! Finds bytes, or text in a game's letters.

use super::letters::{Letters, from_hex};
use super::{Unfit, unfit};
use std::ops::Range;

/// How many bytes on each side of a hit are shown, unless its line is shorter.
const CONTEXT: usize = 30;

/// What a user searches for.
pub struct Sought<'a> {
    bytes: Vec<u8>,
    /// For text: what each byte is compared as. Every kind of white space is a space, and a run of it counts as one.
    folded: Option<Vec<u8>>,
    space: Option<u8>,
    letters: &'a Letters,
}

impl<'a> Sought<'a> {
    /// Pairs of hex digits, with any spaces between them.
    pub fn hex(text: &str) -> Result<Self, Unfit> {
        let digits: String = text.split_whitespace().map(|word| word.trim_start_matches("0x")).collect();
        let bytes = from_hex(&digits).ok_or_else(|| unfit("bytes are pairs of hex digits, such as 4e75"))?;
        Ok(Self { bytes, folded: None, space: None, letters: Letters::ascii() })
    }

    pub fn text(text: &str, letters: &'a Letters, ignores_case: bool) -> Result<Self, Unfit> {
        let byte_of =
            |text: &str| <[u8; 1]>::try_from(letters.encode(text, false).ok()?).ok().map(|[byte]| byte);
        let fold = |byte: u8| match letters.first(&[byte]) {
            Some((letter, _)) if letter.trim_ascii().is_empty() => byte_of(" ").unwrap_or(byte),
            Some((letter, _)) if ignores_case => byte_of(&letter.to_uppercase()).unwrap_or(byte),
            _ => byte,
        };
        let words = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        // A game's font may have capitals alone.
        let encoded = match letters.encode(&words, true) {
            Err(_) if ignores_case => letters.encode(&words.to_uppercase(), true),
            encoded => encoded,
        };
        let bytes: Vec<_> =
            encoded.map_err(|lacking| letters.lacks("it", &lacking))?.into_iter().map(fold).collect();
        if bytes.is_empty() {
            return Err(unfit("there is nothing to search for"));
        }
        Ok(Self { bytes, folded: Some((0..=255).map(fold).collect()), space: byte_of(" "), letters })
    }

    pub fn hits(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let len = self.bytes.len();
        let Some(fold) = &self.folded else {
            return memchr::memmem::find_iter(bytes, &self.bytes).map(|at| at..at + len).collect();
        };
        let is_space = |at: usize| Some(fold[usize::from(bytes[at])]) == self.space;
        let kept = || (0..bytes.len()).filter(move |&at| at == 0 || !is_space(at) || !is_space(at - 1));
        let folded: Vec<_> = kept().map(|at| fold[usize::from(bytes[at])]).collect();
        let mut places = kept();
        let mut passed = 0;
        let mut hits = Vec::new();
        for start in memchr::memmem::find_iter(&folded, &self.bytes) {
            let matched: Vec<_> = places.by_ref().skip(start - passed).take(len).collect();
            hits.push(matched[0]..matched[len - 1] + 1);
            passed = start + len;
        }
        hits
    }

    /// The text before a hit, of it and behind it.
    pub fn context(&self, bytes: &[u8], hit: &Range<usize>) -> [String; 3] {
        let letter = |byte: &u8| {
            self.letters.first(&[*byte]).map(|(text, _)| text).filter(|text| !text.contains(char::is_control))
        };
        let before = bytes[..hit.start].iter().rev().take(CONTEXT).map_while(letter).count();
        let behind = bytes[hit.end..].iter().take(CONTEXT).map_while(letter).count();
        let other = if self.folded.is_some() { " " } else { "." };
        [hit.start - before..hit.start, hit.clone(), hit.end..hit.end + behind]
            .map(|part| bytes[part].iter().map(|byte| letter(byte).unwrap_or(other)).collect())
    }
}

#[test]
fn text_is_found_across_line_breaks_and_in_any_case() {
    let letters = Letters::named("cp437", None).unwrap();
    let sought = Sought::text("söldner camp", &letters, true).unwrap();
    assert_eq!(sought.hits(b"a  S\x99LDNER\r\nCAMP s\x94ldner camp"), [3..16, 17..29]);
    assert_eq!(Sought::hex("0x4e 75").unwrap().hits(b"NuNu"), [0..2, 2..4]);
}
