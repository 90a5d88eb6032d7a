//! The chunks of a file as its parts. A picture or a sound among them stays in one piece.

use super::Form;
use super::cut::{Distance, Part, Split};
use super::leading::is_padding;
use crate::media::chunks::{self, Chunk, HEADER_LEN};
use std::collections::HashMap;
use std::ops::Range;

/// The groups that are files in their own right.
const WHOLE: [&str; 6] = ["ILBM", "PBM ", "ACBM", "8SVX", "AIFF", "WAVE"];

#[derive(Default)]
struct Splitter {
    split: Split,
    /// How many parts have each name so far.
    counts: HashMap<String, usize>,
}

impl Splitter {
    fn add_part(&mut self, tag: &str, place: Range<usize>) {
        let letters: String = tag.to_uppercase().chars().filter(char::is_ascii_alphanumeric).collect();
        let count = self.counts.entry(letters.clone()).or_default();
        if !place.is_empty() {
            self.split.parts.push(Part {
                name: format!("{letters}-{count:02}"),
                place,
                form: Form::default(),
            });
        }
        *count += 1;
    }
}

fn is_whole(chunk: &Chunk) -> bool {
    !chunk.inside.is_empty() && WHOLE.contains(&chunk.tag.as_str())
}

/// There are none in a picture or a sound that is all of its payload.
pub(super) fn read(bytes: &[u8]) -> Option<Split> {
    let file = chunks::read(bytes)?;
    let rest = &bytes[file.end..];
    let has_rest = !is_padding(rest);
    if !has_rest && matches!(&file.outermost[..], [only] if is_whole(only)) {
        return None;
    }
    let mut splitter = Splitter::default();
    let mut waiting: Vec<_> = file.outermost.iter().rev().collect();
    while let Some(chunk) = waiting.pop() {
        if is_whole(chunk) {
            splitter.add_part(&chunk.tag, chunk.body.start - HEADER_LEN..chunk.body.end);
            continue;
        }
        splitter.split.fields.push(Distance {
            at: chunk.length_at(),
            encoding: file.encoding,
            base: 0,
            span: chunk.body.clone(),
        });
        if chunk.inside.is_empty() {
            splitter.add_part(&chunk.tag, chunk.body.clone());
        }
        waiting.extend(chunk.inside.iter().rev());
    }
    if has_rest {
        splitter.add_part("rest", file.end..bytes.len());
    }
    Some(Split { pads_to_even: file.is_padded, other_data: has_rest.then_some(file.end), ..splitter.split })
}
