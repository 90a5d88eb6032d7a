//! Prints the library's reports and errors, and adds the flag that would help.

use crate::cli::report::{self, Line, count};
use crate::game::{Change, Error, Note, Report};
use crate::{Format, Header, Method};
use anyhow::anyhow;
use std::io::ErrorKind;

/// The name that results show, which also tells a stored stream.
pub fn kind_name(header: &Header) -> &'static str {
    if header.method == Method::Stored { "stored" } else { header.format.name() }
}

/// "method 1", "old method 2, keyed".
pub fn describe(header: &Header) -> String {
    let method = header.method as u8;
    let mut text = match (header.format, header.format.signature_text()) {
        _ if header.method == Method::Stored => "stored".into(),
        (Format::Standard, _) => format!("method {method}"),
        (_, Some(signature)) => format!("method {method}, signature {signature}"),
        (format, None) => format!("{} method {method}", format.name()),
    };
    text.extend(header.keyed.then_some(", keyed"));
    text.extend(header.locked.then_some(", locked"));
    text
}

/// The flags that name a format.
pub fn format_flags(format: Format) -> Vec<String> {
    match (format, format.signature_text()) {
        (Format::Standard, _) => Vec::new(),
        (_, Some(signature)) => vec!["--signature".into(), signature],
        (other, None) => vec!["--format".into(), other.name().into()],
    }
}

/// The command whose flags the advice may name.
#[derive(Clone, Copy, PartialEq)]
pub enum Doing {
    Other,
    Build,
    Replace,
}

/// What follows an error's own words.
fn advice(error: &Error, doing: Doing) -> String {
    let room = if doing == Doing::Replace { "--room" } else { "\"room\" in the manifest" };
    let by_hand = if doing == Doing::Replace {
        "move it with --move-to and --pointer"
    } else {
        "add or confirm its \"references\" in the manifest"
    };
    match error {
        Error::Stream(crate::Error::PayloadTooLarge { .. }) => " (--max-payload raises it)".into(),
        Error::Io(error)
            if error.kind() == ErrorKind::FileTooLarge
                && error.get_ref().is_some()
                && doing == Doing::Build =>
        {
            " (--max-payload raises it for a payload)".into()
        }
        Error::Stream(crate::Error::NotRnc) => " (`rnc scan` finds streams inside a file)".into(),
        Error::OverTotal { .. } => " (--max-total raises it)".into(),
        Error::OtherFormat { format, .. } => format!(", but {} reads it", format_flags(*format).join(" ")),
        Error::KeyInDoubt { .. } => ". Give one with --key, or name more of the game's files".into(),
        Error::TooLong { window: Some(_), .. } if doing == Doing::Build => {
            ". If the game can take it, set its \"window\" to null in the manifest".into()
        }
        Error::TooLong { .. } if doing == Doing::Other => String::new(),
        Error::TooLong { can_move: true, .. } => {
            format!(". Add --relocate, or grant more with --use-padding or {room}")
        }
        Error::TooLong { .. } if doing == Doing::Replace => {
            format!(". Make it simpler, grant more with --use-padding or {room}, or {by_hand}")
        }
        Error::TooLong { .. } => format!(
            ". Make it simpler, grant more with --use-padding or {room}, or {by_hand} and add --relocate"
        ),
        Error::NoRoom { can_move: true, .. } => {
            ". Grant room with --free START-END, --expand SIZE or --use-padding".into()
        }
        Error::NoRoom { .. } => format!(". Grant more with --use-padding, or {by_hand}"),
        Error::Unopened { .. } if doing != Doing::Build => ". --flat reads it as plain bytes".into(),
        Error::NoStreams { signature: Some(signature), .. } => {
            format!(", but {} finds some", format_flags(Format::ChangedSignature(*signature)).join(" "))
        }
        Error::Missing { .. } => ": put it back, or name the game with --source".into(),
        _ => String::new(),
    }
}

/// A line for each cause.
pub fn causes(error: &Error, doing: Doing) -> Vec<String> {
    let line = |(place, cause): (String, &Error)| {
        format!("{place}{}{cause}{}", if place.is_empty() { "" } else { ": " }, advice(cause, doing))
    };
    error.causes().into_iter().map(line).collect()
}

pub fn explain(error: impl Into<Error>) -> anyhow::Error {
    match <[_; 1]>::try_from(causes(&error.into(), Doing::Other)) {
        Ok([only]) => anyhow!(only),
        Err(lines) => report::Several(lines).into(),
    }
}

/// A warning or a remark about `place`.
pub fn line(place: &str, note: &Note) -> Line {
    let advice = match note {
        Note::ShorterBeforeStream => ": if so, use --keep-length".into(),
        Note::LengthKept => ", as --keep-length does".into(),
        Note::ChecksumBroken { .. } => ": add --fix-checksum auto".into(),
        Note::NotInManifest => " (--new-files adds it to a game folder)".into(),
        Note::MoreLeftAsTheyAre { .. } => ": `rnc scan` lists them".into(),
        Note::HasNames => ": --by-name uses those names, and extracts the plain files too".into(),
        Note::OtherSignature { signature, .. } => {
            format!(": try {}", format_flags(Format::ChangedSignature(*signature)).join(" "))
        }
        Note::LeftAsItIs(why) => advice(why, Doing::Other),
        _ => String::new(),
    };
    (if note.is_warning() { Line::Warning } else { Line::Note })(format!("{place}: {note}{advice}"))
}

/// What the image is, what leads to its streams, and the notices.
pub fn print_findings(name: &str, report: &Report) -> anyhow::Result<()> {
    if !report::is_program() {
        return Ok(());
    } else if !report.media.is_empty() {
        report::note(format!("{name}: {}", report.media.join(", ")));
    }
    report.indexes.iter().for_each(report::note);
    report.notices.iter().try_for_each(|notice| line(&notice.place, &notice.note).print())
}

/// Each change on a line, but for the fields, which are counted.
pub fn print_changes(report: &Report) -> anyhow::Result<()> {
    let (fields, listed): (Vec<_>, Vec<_>) =
        report.changes.iter().partition(|change| matches!(change, Change::Field { .. }));
    listed.iter().try_for_each(report::result)?;
    let names: Vec<_> = fields
        .iter()
        .filter_map(|change| if let Change::Field { name, .. } = change { Some(name) } else { None })
        .collect();
    for same in names.chunk_by(|a, b| a == b) {
        report::result(format!("{}: rewrote {}", same[0], count(same.len(), "reference")))?;
    }
    Ok(())
}
