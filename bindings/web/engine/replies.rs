//! The library's results as JSON.

use rnc::game::{Asset, Change, Error, Found, Note, Opened, Report};
use serde_json::{Value, json};
use std::path::Path;

pub fn found(file: &Path, found: &Found) -> Value {
    json!({
        "file": file.to_string_lossy(),
        "path": found.path,
        "offset": found.offset,
        "streamBytes": found.header.map(|header| header.stream_len()),
        "bytes": found.header.map_or(0, |header| header.payload_len),
        "padding": found.padding,
        "kind": found.looks_like,
        "failure": found.failure.as_ref().map(ToString::to_string),
    })
}

pub fn asset(asset: &Asset) -> Value {
    json!({
        "path": asset.path,
        "file": asset.file.to_string_lossy(),
        "offset": asset.offset,
        "streamBytes": asset.stream_bytes,
        "bytes": asset.bytes,
        "padding": asset.padding,
        "kind": asset.looks_like,
        "room": asset.room,
        "canMove": asset.can_move,
    })
}

pub fn report(report: &Report) -> Value {
    let changes = report.changes.iter().filter_map(|change| match change {
        Change::Field { .. } => None,
        Change::Packed { name, new_bytes, room, .. } => {
            Some(json!({ "text": change.to_string(), "packed": { "name": name, "bytes": new_bytes, "room": room } }))
        }
        _ => Some(json!({ "text": change.to_string() })),
    });
    let notices = report.notices.iter().map(|notice| {
        let cure = match notice.note {
            Note::ChecksumBroken { .. } => Some("fixChecksum"),
            Note::ShorterBeforeStream => Some("keepLength"),
            _ => None,
        };
        let (place, text, is_warning) = (&notice.place, notice.note.to_string(), notice.note.is_warning());
        json!({ "place": place, "text": text, "isWarning": is_warning, "cure": cure })
    });
    json!({
        "changes": changes.collect::<Vec<_>>(),
        "notices": notices.collect::<Vec<_>>(),
        "media": report.media,
        "indexes": report.indexes.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "files": report.files.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>(),
    })
}

pub fn failures(error: &Error) -> Value {
    let failure = |(place, cause): (String, &Error)| {
        let overflow = match cause {
            Error::TooLong { size, room, .. } => json!({ "bytes": size, "room": room }),
            Error::NoRoom { size, .. } => json!({ "bytes": size, "room": null }),
            _ => Value::Null,
        };
        json!({ "place": place, "text": cause.to_string(), "overflow": overflow })
    };
    error.causes().into_iter().map(failure).collect()
}

pub fn facts(stream: &[u8], opened: &Opened) -> Result<Value, Error> {
    let (header, found) = (opened.header, rnc::inspect(stream, &opened.options)?);
    let hazards = rnc::hazards(stream, &opened.options, None)?.into_iter().map(|hazard| {
        let targets: Vec<_> = hazard.targets.iter().map(|target| target.name()).collect();
        json!({ "text": hazard.problem, "targets": targets })
    });
    Ok(json!({
        "format": header.format.name(),
        "method": header.method as u8,
        "key": opened.key,
        "leeway": header.leeway,
        "chunks": found.chunks,
        "farthestDistance": found.farthest_distance,
        "loadSeconds": rnc::load_time(stream, &opened.options)?.map(|time| time.as_secs_f64()),
        "hazards": hazards.collect::<Vec<_>>(),
    }))
}
