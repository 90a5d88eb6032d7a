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
        tables: questions.iter().map(both_answers).collect(),
        questions,
    })
}

/// A length may leave out a header of this many bytes.
const FARTHEST_ORIGIN: i64 = 16;

/// Lines for `rnc.toml` as comments. They take effect only when a user takes their `#` off.
pub(super) fn commented(lines: &str) -> String {
    lines.lines().map(|line| format!("#   {line}\n")).collect()
}

/// A name stays on its line.
fn as_comment(words: &str) -> String {
    format!("# {}\n", words.replace(char::is_control, " "))
}

fn both_answers(question: &Question) -> String {
    let bytes = if question.bytes[1].is_empty() {
        String::new()
    } else {
        format!(": {}", in_brackets(&question.bytes))
    };
    let mut lines = format!("\n{}", as_comment(&format!("This may be {}{bytes}", question.text)));
    for (label, reasons) in [("For", &question.for_it), ("Against", &question.against_it)] {
        lines.extend(reasons.iter().map(|reason| as_comment(&format!("{label}: {reason}"))));
    }
    let mut answers = [
        ("it is that", &question.risks[0], &question.confirm),
        ("it is chance", &question.risks[1], &question.reject),
    ];
    if !question.is_likely {
        answers.reverse();
    }
    for ((meaning, risk, keys), start) in answers.into_iter().zip(["More likely,", "Or else"]) {
        lines += &as_comment(&format!("{start} {meaning}. {risk}"));
        lines += &commented(keys);
    }
    lines
}

fn meaning(Stale { field, is_behind, .. }: &Stale) -> &'static str {
    match field.holds {
        Holds::Address if *is_behind => "the address of what lies behind",
        Holds::Address if field.table.is_some() => "a table with the address of",
        Holds::Address => "the address of",
        Holds::Distance => "the distance to",
        Holds::AddressInBank => "the address, without its bank, of",
        Holds::Bank => "the bank of",
        Holds::LowerHalf => "the lower half of the address of",
        Holds::UpperHalf => "the upper half of the address of",
        Holds::End | Holds::EndMarker => "the end of",
        Holds::StreamLength | Holds::PayloadLength => "the length of",
        Holds::FileLength if field.base < -FARTHEST_ORIGIN => "an address near the end of the file with",
        Holds::FileLength => "the length of the file with",
        Holds::Sector => "the sector of",
        Holds::Chain => "the length of the stream before",
    }
}

/// Each thing that tells of a number, with its weight: above 0 for a reference, and below 0 for chance.
fn signs(job: &Job, Stale { field, stream, .. }: &Stale, bytes: &[u8]) -> Vec<(i32, &'static str)> {
    let links = job.links.get(&job.walk.tree[*stream].parent);
    let known = links
        .and_then(|links| Some(&links.references[links.streams.iter().position(|other| other == stream)?]));
    let is_led_to =
        known.is_some_and(|known| known.iter().any(|other| other.holds.is_pointer() && !other.is_doubt));
    if field.holds == Holds::Chain {
        return vec![
            (2, "It lies right behind that stream, and no pointer to it was found."),
            (-1, "The game's code may work out its address in a way that no search finds."),
        ];
    }
    let number = field.encoding.and_then(|encoding| encoding.read(bytes.get(field.place.at..)?)).unwrap_or(0);
    let is_round = number % 0x100 == 0;
    let is_wide = field.width() > 2;
    let all = [
        (
            is_wide && !is_round,
            3,
            "It has just that value in three or four bytes, which chance seldom gives.",
        ),
        (is_round || !is_wide, 1, "It has just that value."),
        (field.is_operand, 2, "An instruction takes it."),
        (field.table.is_some(), 2, "The rows around it fit other streams in the same way."),
        (
            field.holds.is_pointer() && !is_led_to,
            2,
            "Nothing else is known to lead there, and the game must find it somehow.",
        ),
        (field.holds.is_upper_part(), -1, "The code may use it for other data too."),
        (is_round, -2, "It is a round number, and games are full of those."),
        (!is_wide && !field.holds.is_upper_part(), -1, "It has only two bytes, which often fit by chance."),
        (
            !field.is_operand && field.table.is_none(),
            -1,
            "It stands alone, in no table and behind no instruction.",
        ),
    ];
    all.into_iter().filter(|(holds, ..)| *holds).map(|(_, weight, words)| (weight, words)).collect()
}

fn question(job: &Job, stale: &Stale, bytes: &[u8]) -> Question {
    let tree = job.walk.tree;
    let Stale { field, stream, .. } = stale;
    let asset = tree.name(*stream);
    let place = tree.outer(field.place);
    let (text, keys, shown) = match field.holds {
        Holds::Chain => (
            format!("{} {asset}", meaning(stale)),
            format!("asset = {}\nholds = \"chain\"\n", quoted(&asset)),
            Default::default(),
        ),
        _ => {
            let text = format!("{} {asset} at {:#x} in {}", meaning(stale), place.at, tree.name(place.node));
            (text, place_keys(tree, field), bytes_around(bytes, field))
        }
    };
    let if_confirmed = match field.holds {
        Holds::Chain => {
            "If that is wrong, the game looks for the stream in its old place, and shows garbage or stops."
        }
        _ => {
            "If that is wrong, a few bytes of code or data change, and the player may see a glitch or a crash."
        }
    };
    let if_rejected = match field.holds {
        holds if holds.is_pointer() => "If that is wrong, the player sees the old asset there, or garbage.",
        _ => "If that is wrong, the game reads the wrong bytes, and shows garbage or stops.",
    };
    let signs = signs(job, stale, bytes);
    let words = |is_for: bool| {
        signs.iter().filter(|(weight, _)| (*weight > 0) == is_for).map(|(_, words)| (*words).into()).collect()
    };
    Question {
        text,
        bytes: shown,
        for_it: words(true),
        against_it: words(false),
        is_likely: signs.iter().map(|(weight, _)| weight).sum::<i32>() > 0,
        risks: [if_confirmed, if_rejected].map(String::from),
        confirm: format!("[[confirm]]\n{keys}"),
        reject: format!("[[reject]]\n{keys}"),
    }
}

/// The keys of `rnc.toml` that say where a field lies.
fn place_keys(tree: &Tree, field: &Reference) -> String {
    let place = tree.outer(field.place);
    let within =
        (tree.image() != Some(place.node)).then(|| format!("in = {}\n", quoted(&tree.name(place.node))));
    format!("{}at = {:#x}\n", within.unwrap_or_default(), place.at)
}

pub(super) fn lines_to_reject(tree: &Tree, field: &Reference) -> String {
    commented(&format!("[[reject]]\n{}", place_keys(tree, field)))
}
