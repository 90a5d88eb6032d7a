//! Lists and checks the streams of a game.

use super::reading::{References, named};
use crate::game::model::{Error, Game, Note, Notice, ReadOptions, Report};
use crate::game::read::found::Found;
use std::path::Path;

/// Code that stands where a header has its payload's length reads as more than this.
const LARGEST_NESTED: usize = 1 << 24;

type Visit<'a> = &'a mut dyn FnMut(&Path, &Found) -> Result<(), Error>;

fn list(game: Game, options: &ReadOptions, references: References, visit: Visit) -> Result<Report, Error> {
    let mut hear = |path: &Path, found: &Found, report: &mut Report| {
        if found.crc_is_wrong {
            report.note(format!("{} at {:#x}", path.display(), found.offset), Note::CrcIgnored);
        }
        report.streams += usize::from(found.failure.is_none());
        visit(path, found)
    };
    Ok(named(game, options, references, &mut hear)?.report)
}

/// Hands each candidate of each file to `visit`, in order, with the path of that file. An error from `visit` ends the scan.
pub fn scan(
    game: Game,
    options: &ReadOptions,
    visit: &mut dyn FnMut(&Path, &Found) -> Result<(), Error>,
) -> Result<Report, Error> {
    list(game, options, References::Wanted, visit)
}

/// Whether a candidate in a payload only looks like a stream, as the signature does that a program compares with.
/// The payload's own CRC is right, so it has lost no byte, and a true stream would lie whole in it.
pub(super) fn is_look_alike(found: &Found, payload_len: usize) -> bool {
    let is_possible = |header: &crate::Header| {
        header.stream_len() <= payload_len - found.offset.min(payload_len)
            && header.packed_len / 2 <= header.payload_len.max(16)
            && header.payload_len < LARGEST_NESTED
    };
    found.failure.is_some() && !found.header.as_ref().is_some_and(is_possible)
}

#[derive(Default)]
struct Checked {
    report: Report,
    failures: Vec<Error>,
}

impl Checked {
    fn check(&mut self, found: &Found, outer: &str) {
        let file = found.path.as_ref().map(|path| format!("{path} ")).unwrap_or_default();
        let place = format!("{outer}{file}at {:#x}", found.offset);
        match &found.failure {
            None | Some(Error::KeyInDoubt { .. }) => self.report.streams += 1,
            Some(Error::Stream(crate::Error::Unconfirmed { .. })) => {}
            // What is left of a deleted file looks like this.
            Some(failure @ Error::Stream(_)) if found.is_unlisted => {
                self.report.note(&place, Note::InNoFile(failure.duplicate()))
            }
            Some(failure) => self.failures.push(Error::at(&place)(failure.duplicate())),
        }
        let payload_len = found.header.map_or(0, |header| header.payload_len);
        for nested in found.nested.iter().filter(|nested| !is_look_alike(nested, payload_len)) {
            self.check(nested, &format!("{place}, in its payload "));
        }
    }
}

/// Checks every stream of a game, and those inside them. It fails with each that is damaged, or that
/// [`ReadOptions::target`] cannot load, if an image is cut short, and if there is no stream at all.
pub fn verify(game: Game, options: &ReadOptions) -> Result<Report, Error> {
    let mut checked = Checked::default();
    let mut report = list(game, options, References::Unwanted, &mut |path, found| {
        let file = if let Game::Folder(_) = game { format!("{}: ", path.display()) } else { String::new() };
        checked.check(found, &file);
        Ok(())
    })?;
    let faults = report.notices.iter().filter_map(|Notice { place, note }| match note {
        &Note::CutShort { missing } => Some(Error::at(place)(Error::CutShort { missing })),
        Note::BadBlock => Some(Error::at(place)(Error::refused(note))),
        _ => None,
    });
    Error::unless_any(faults.chain(checked.failures))?;
    report.streams = checked.report.streams;
    report.append(checked.report);
    if report.streams == 0 { Err(no_streams(&report)) } else { Ok(report) }
}

pub(super) fn no_streams(report: &Report) -> Error {
    let mut signature = None;
    for Notice { note, .. } in &report.notices {
        match note {
            Note::OtherSignature { signature: found } => signature = signature.or(Some(*found)),
            Note::OtherPacker(_) => return Error::refused(note),
            _ => {}
        }
    }
    Error::NoStreams { signature }
}
