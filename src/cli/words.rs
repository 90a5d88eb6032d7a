//! Prints the library's reports and errors, and adds the flag that would help.

use crate::cli::report::{self, Line, count};
use crate::disk::jobs::{Done, Written};
use crate::game::front::json::format_flags;
use crate::game::{Change, Cure, Error, Note, Report};
use crate::{Format, Header, Method};
use anyhow::anyhow;
use std::io::ErrorKind;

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

/// The command whose flags the advice may name.
#[derive(Clone, Copy, PartialEq)]
pub enum Doing {
    Other,
    Build,
    Replace,
    Apply,
    Convert,
}

/// What to do for a cure. Some cannot be had in every command.
fn cure_words(cure: Cure, doing: Doing) -> Option<&'static str> {
    Some(match (cure, doing) {
        (Cure::UsePadding, _) => "add --use-padding",
        (Cure::Relocate, _) => "add --relocate",
        (Cure::Free, _) => "name unused bytes with --free START-END",
        (Cure::Expand, _) => "grow the ROM with --expand SIZE",
        (Cure::Unpacked, _) => "add --unpacked",
        (Cure::KeepLength, _) => "add --keep-length",
        (Cure::FixChecksum, _) => "add --fix-checksum auto",
        (Cure::Nearest, _) => "add --nearest to take the nearest colours that it has",
        (Cure::NewPalette, _) => "add --new-palette",
        (Cure::CodePage, Doing::Build) => "set `code-page` in rnc.toml",
        (Cure::CodePage, _) => "name it with --code-page",
        (Cure::Kind, _) => "say it with --set kind=picture, sound, text, strings or palette",
        (Cure::Confirm | Cure::Moves, Doing::Apply) => {
            "open the mod with `rnc extract --mod`, and build that folder"
        }
        (Cure::Confirm, Doing::Replace) => "move it with --move-to and --pointer",
        (Cure::Confirm, _) => "confirm its references in rnc.toml",
        (Cure::Room, Doing::Replace) => "grant bytes behind it with --room",
        (Cure::Room, Doing::Build) => "grant bytes behind it with `room` in rnc.toml",
        (Cure::Moves, Doing::Build) => "say how the game finds it with `moves` in rnc.toml",
        (Cure::Room | Cure::Moves, _) => return None,
    })
}

/// The ways out of an error, in words.
fn ways_on(error: &Error, doing: Doing) -> String {
    // Behind an obstacle, moving helps only together with another cure.
    let has_obstacle = matches!(error, Error::TooLong { obstacle: Some(_), .. }) && error.cures().len() > 1;
    let needs_both = has_obstacle && error.cures().contains(&Cure::Relocate);
    let mut ways = Vec::new();
    for &cure in error.cures().iter().filter(|&&cure| !needs_both || cure != Cure::Relocate) {
        let moves_it = matches!(cure, Cure::Free | Cure::Expand | Cure::Moves)
            || cure == Cure::Confirm && doing == Doing::Build;
        let rest = if needs_both && moves_it { " and add --relocate" } else { "" };
        ways.extend(cure_words(cure, doing).map(|words| format!("{words}{rest}")));
    }
    ways.dedup();
    let below = if doing == Doing::Build && !error.lines().is_empty() {
        ". The lines below are for rnc.toml: take the # off the indented ones that are true"
    } else {
        ""
    };
    ways.join(", or ") + below
}

/// What follows an error's own words.
fn advice(error: &Error, doing: Doing) -> String {
    let cures = ways_on(error, doing);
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
            ". If the game can take it, give it `window = 0` in rnc.toml".into()
        }
        Error::TooLong { .. } if doing == Doing::Other => String::new(),
        Error::TooLong { .. } | Error::NoRoom { .. } if cures.is_empty() => ". Make it simpler".into(),
        Error::TooLong { .. } | Error::NoRoom { .. } => format!(". Make it simpler, or {cures}"),
        Error::NotLoadable { .. } | Error::BadAsset { .. } if !cures.is_empty() => format!(": {cures}"),
        Error::Unfinished => ": run `rnc convert` on it, which finishes that job".into(),
        Error::Conflict { .. } => ": say which wins with --prefer".into(),
        Error::Leftover { .. } if doing == Doing::Apply => {
            ". To answer, open the mod with `rnc extract --mod`, and build it".into()
        }
        Error::Leftover { .. } if doing == Doing::Replace => {
            ". Name each address with --pointer. To reject a number, use `rnc extract` and `rnc build`".into()
        }
        Error::Leftover { .. } => {
            ". Add the lines below to rnc.toml, and take the # off one answer for each".into()
        }
        Error::Stray => ", or add it as a new file with --new-files".into(),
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
        Err(lines) => report::Several(lines, String::new()).into(),
    }
}

/// Gives a failure of the library inside `error` its advice.
pub fn advise(error: anyhow::Error, doing: Doing) -> anyhow::Error {
    let Some(cause) = error.downcast_ref::<Error>() else { return error };
    let context =
        Some(error.to_string()).filter(|outer| *outer != cause.to_string()).map(|outer| outer + ": ");
    let lines = causes(cause, doing).into_iter().map(|line| context.clone().unwrap_or_default() + &line);
    let outcome = (matches!(doing, Doing::Build | Doing::Replace) && context.is_none())
        .then(|| "the build failed, and nothing was written".into());
    let tables = if doing == Doing::Build {
        cause.causes().iter().map(|(_, cause)| cause.lines()).collect()
    } else {
        String::new()
    };
    report::Several(lines.chain(outcome).collect(), tables).into()
}

/// A warning or a remark about `place`.
pub fn line(place: &str, note: &Note) -> Line {
    let advice = match note {
        Note::ShorterBeforeStream => ": if so, use --keep-length".into(),
        Note::LengthKept => ", as --keep-length does".into(),
        Note::ChecksumBroken { .. } => ": add --fix-checksum auto".into(),
        Note::NotInManifest => " (--new-files adds it)".into(),
        Note::ChainGuessed { .. } => format!(
            ". Once you have played it, add a [[confirm]] with asset = {place:?} and holds = \"chain\" to rnc.toml"
        ),
        Note::NoCodePage { .. } => ": set `code-page` there, and run `rnc convert` on the folder".into(),
        Note::RulesChanged => ". `rnc convert` on the folder writes them again, and keeps the edits".into(),
        Note::NotRaw(_) => {
            ". `rnc extract --convert` and `rnc convert` turn such a file into the game's form".into()
        }
        Note::MoreLeftAsTheyAre { .. } | Note::Unconfirmed { .. } => ": `rnc scan` lists them".into(),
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
    if !report.media.is_empty() {
        report::note(format!("{name}: {}", report.media.join(", ")));
    }
    report.indexes.iter().for_each(report::note);
    report.notices.iter().try_for_each(|notice| line(&notice.place, &notice.note).print())
}

pub fn print_converted(report: &Report, folder: &std::path::Path) {
    let profile =
        report.profile.as_ref().map(|name| format!(", with the profile {name}")).unwrap_or_default();
    report::note(format!(
        "converted {} into {}{profile}",
        count(report.converted, "asset"),
        folder.join("assets").display()
    ));
}

/// What a build changed and wrote. The fields of a file share a line.
pub fn print_done(name: &str, done: &Done, doing: Doing) -> anyhow::Result<()> {
    /// More offsets than this are left to the library's report.
    const LISTED: usize = 8;

    let mut fields = std::collections::BTreeMap::<_, Vec<_>>::new();
    for change in &done.report.changes {
        match change {
            Change::Field { name, offset, certainty, marks_move: false, .. } => {
                fields.entry((name, certainty)).or_default().push(format!("{offset:#x}"))
            }
            _ => report::result(change)?,
        }
    }
    for ((name, certainty), offsets) in fields {
        let (what, more) = (
            count(offsets.len(), &format!("{} reference", certainty.name())),
            if offsets.len() > LISTED { " and on" } else { "" },
        );
        report::result(format!(
            "{name}: rewrote {what}, at {}{more}",
            offsets[..offsets.len().min(LISTED)].join(", ")
        ))?;
    }
    print_findings(name, &done.report)?;
    let is_edit = |it: &&Change| {
        matches!(
            it,
            Change::Packed { .. } | Change::Kept { .. } | Change::Plain { .. } | Change::Added { .. }
        )
    };
    match done.report.changes.iter().filter(is_edit).count() {
        _ if doing != Doing::Build => {}
        0 => report::note("nothing was edited"),
        changes => report::note(count(changes, "change")),
    }
    for written in &done.written {
        report::note(match written {
            Written::File { path, bytes } => format!("wrote {}, {bytes} bytes", path.display()),
            Written::Folder { path, files } => {
                format!("wrote {} into {}", count(*files, "file"), path.display())
            }
        });
    }
    if done.written.is_empty() {
        report::note("dry run: nothing was written");
    }
    Ok(())
}
