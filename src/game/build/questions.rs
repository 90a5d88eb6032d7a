//! Asks the user about each number that may be a reference, and that a change would leave stale.

use super::job::Job;
use crate::game::model::{Error, Holds, NodeId, Question, Reference, Tree};
use crate::game::stored::text::quoted;
use std::collections::HashSet;

/// So many bytes are shown on each side of a number.
const AROUND: usize = 6;

/// A doubt that would go stale.
pub(super) struct Stale {
    pub field: Reference,
    pub stream: NodeId,
    /// It points behind that stream, and not at it.
    pub is_behind: bool,
}

pub(super) fn bytes_around(bytes: &[u8], field: &Reference) -> [String; 3] {
    let number = field.range();
    let hex = |start: usize, end: usize| {
        let shown = bytes.get(start..end.min(bytes.len())).unwrap_or_default();
        shown.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
    };
    [
        hex(number.start.saturating_sub(AROUND), number.start),
        hex(number.start, number.end),
        hex(number.end, number.end + AROUND),
    ]
}

pub(super) fn in_brackets([before, number, behind]: &[String; 3]) -> String {
    format!("{before} [{number}] {behind}").trim().into()
}

/// Fails with a question for each of `stale`, if there are any. A table and a chain need only one.
pub(super) fn ask(job: &Job, mut stale: Vec<Stale>) -> Result<(), Error> {
    let mut asked = HashSet::new();
    stale.retain(|Stale { field, .. }| match field.holds {
        Holds::Chain => asked.insert(None),
        _ => asked.insert(Some((field.place.node, field.table.unwrap_or(field.place.at)))),
    });
    if stale.is_empty() {
        return Ok(());
    }
    let has_field = |stale: &&Stale| stale.field.encoding.is_some();
    let nodes = job.walk.fetch(stale.iter().filter(has_field).map(|stale| stale.field.place.node))?;
    let bytes_of = |stale: &Stale| nodes.get(&stale.field.place.node).map_or(&[][..], Vec::as_slice);
    let questions: Vec<_> = stale.iter().map(|stale| question(job, stale, bytes_of(stale))).collect();
    Err(Error::Leftover {
        places: questions.iter().map(|question| question.text.clone()).collect(),
        tables: questions.iter().map(|question| &question.reject[..]).collect(),
        questions,
    })
}

/// A length may leave out a header of this many bytes.
const FARTHEST_ORIGIN: i64 = 16;

fn question(job: &Job, Stale { field, stream, is_behind }: &Stale, bytes: &[u8]) -> Question {
    let tree = job.walk.tree;
    let asset = tree.name(*stream);
    let what = match field.holds {
        Holds::Address if *is_behind => "the address of what lies behind",
        Holds::Address if field.table.is_some() => "a table with the address of",
        Holds::Address => "the address of",
        Holds::Distance => "the distance to",
        Holds::AddressInBank => "the address, without its bank, of",
        Holds::Bank => "the bank of",
        Holds::End | Holds::EndMarker => "the end of",
        Holds::StreamLength | Holds::PayloadLength => "the length of",
        Holds::FileLength if field.base < -FARTHEST_ORIGIN => "an address near the end of the file with",
        Holds::FileLength => "the length of the file with",
        Holds::Sector => "the sector of",
        Holds::Chain => {
            let keys = format!(
                "# The game may find it by adding the length of the stream before it\nasset = {}\nholds = \"chain\"\n",
                quoted(&asset)
            );
            return with_answers(
                format!("the length of the stream before {asset}"),
                Default::default(),
                &keys,
            );
        }
    };
    let place = tree.outer(field.place);
    let file = tree.name(place.node);
    let bytes = bytes_around(bytes, field);
    let keys = format!(
        "# It may be {what} {}: {}\n{}",
        asset.escape_debug(),
        in_brackets(&bytes),
        place_keys(tree, field)
    );
    with_answers(format!("{what} {asset} at {:#x} in {file}", place.at), bytes, &keys)
}

/// The keys of `rnc.toml` that say where a field lies.
fn place_keys(tree: &Tree, field: &Reference) -> String {
    let place = tree.outer(field.place);
    let within =
        (tree.image() != Some(place.node)).then(|| format!("in = {}\n", quoted(&tree.name(place.node))));
    format!("{}at = {:#x}\n", within.unwrap_or_default(), place.at)
}

pub(super) fn lines_to_reject(tree: &Tree, field: &Reference) -> String {
    format!("[[reject]]\n{}", place_keys(tree, field))
}

fn with_answers(text: String, bytes: [String; 3], keys: &str) -> Question {
    Question { text, bytes, confirm: format!("[[confirm]]\n{keys}"), reject: format!("[[reject]]\n{keys}") }
}
