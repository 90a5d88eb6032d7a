//! The JSON that the command, Python and the page share.

use super::project::Asset;
use crate::game::model::{Change, Error, Note, Notice, Report};
use crate::game::read::found::Found;
use crate::game::stream::reader::{Opened, Reader};
use crate::{Dialect, Format, Hazard, Header, Inspection, Level, Method, Recipe};
use serde_json::{Value, json};

/// The name that results show, which also tells a stored stream.
pub fn kind_name(header: &Header) -> &'static str {
    if header.method == Method::Stored { "stored" } else { header.format.name() }
}

/// The flags that name a format.
pub fn format_flags(format: Format) -> Vec<String> {
    match (format, format.signature_text()) {
        (Format::Standard, _) => Vec::new(),
        (_, Some(signature)) => vec!["--signature".into(), signature],
        (other, None) => vec!["--format".into(), other.name().into()],
    }
}

pub fn reason(found: &Found) -> Option<String> {
    match &found.keys {
        Some(keys) => Some(format!("{}; keys that fit: {keys}", crate::Error::KeyNeeded)),
        None => found.failure.as_ref().map(ToString::to_string),
    }
}

pub fn found(it: &Found) -> Value {
    json!({
        "offset": it.offset,
        "status": it.status(),
        "reason": reason(it),
        "format": it.header.as_ref().map(kind_name),
        "method": it.header.map(|header| header.method as u8),
        "keyed": it.header.map(|header| header.keyed),
        "stream_bytes": it.header.map(|header| header.stream_len()),
        "payload_bytes": it.header.map(|header| header.payload_len),
        "padding": it.padding,
        "nested": it.nested.iter().map(found).collect::<Value>(),
        "path": it.path,
        "looks_like": it.looks_like,
    })
}

pub fn asset(asset: &Asset) -> Value {
    json!({
        "path": asset.path,
        "file": asset.file.to_string_lossy(),
        "offset": asset.offset,
        "stream_bytes": asset.stream_bytes,
        "payload_bytes": asset.bytes,
        "padding": asset.padding,
        "looks_like": asset.looks_like,
        "room": asset.room,
        "can_move": asset.can_move,
    })
}

pub fn report(report: &Report) -> Value {
    let changes = report.changes.iter().map(|change| {
        let size = match change {
            Change::Packed { name, needed, room, .. } => {
                json!({ "asset": name, "bytes": needed, "room": room })
            }
            _ => Value::Null,
        };
        json!({ "text": change.to_string(), "size": size })
    });
    let notices = report.notices.iter().map(|Notice { place, note }| {
        json!({
            "place": place,
            "text": note.to_string(),
            "kind": matches!(note, Note::CutShort { .. }).then_some("cutShort"),
            "is_warning": note.is_warning(),
            "concerns_players": note.concerns_players(),
            "cures": Vec::from_iter(note.cure()),
        })
    });
    json!({
        "streams": report.streams,
        "changes": changes.collect::<Value>(),
        "notices": notices.collect::<Value>(),
        "media": report.media,
        "indexes": report.indexes.iter().map(ToString::to_string).collect::<Value>(),
        "files": report.files.iter().map(|file| file.to_string_lossy()).collect::<Value>(),
    })
}

/// What sort of failure it is, for the front ends that have their own words for some.
fn kind(cause: &Error) -> Option<&'static str> {
    Some(match cause {
        Error::CutShort { .. } | Error::Stream(crate::Error::StreamCutShort { .. }) => "cutShort",
        Error::NoStreams { .. } => "noStreams",
        Error::OtherFormat { .. } => "otherFormat",
        Error::KeyInDoubt { .. } | Error::KeyNotChosen { .. } => "key",
        Error::DiskFull { .. } => "diskFull",
        Error::WrongRelease { .. } | Error::Ambiguous { .. } => "wrongRelease",
        _ => return None,
    })
}

fn failure(place: &str, cause: &Error) -> Value {
    let mut object = json!({
        "place": place,
        "text": cause.to_string(),
        "kind": kind(cause),
        "size": null,
        "missing_bytes": cause.missing_bytes(),
        "cures": cause.cures(),
        "tables": Some(cause.lines()).filter(|lines| !lines.is_empty()),
        "mods": null,
    });
    match cause {
        Error::TooLong { size, room, .. } => {
            object["size"] = json!({ "asset": place, "bytes": size, "room": room })
        }
        Error::NoRoom { size, missing, .. } => {
            object["size"] = json!({ "asset": place, "bytes": size, "room": size.saturating_sub(*missing) });
        }
        Error::Leftover { questions, .. } => object["questions"] = json!(questions),
        Error::Conflict { mods } => object["mods"] = json!(mods),
        _ => {}
    }
    object
}

pub fn failures(error: &Error) -> Value {
    error.causes().into_iter().map(|(place, cause)| failure(&place, cause)).collect()
}

/// All the causes of an error as one failure, with the cures of the first.
pub fn failure_in_one(error: &Error) -> Value {
    let mut first = failures(error)[0].take();
    first["text"] = error.to_string().into();
    first
}

/// All that is known of one stream.
pub struct StreamFacts {
    pub opened: Opened,
    pub found: Inspection,
    pub hazards: Vec<Hazard>,
    pub recipe: Recipe,
    pub load_seconds: Option<f64>,
}

impl StreamFacts {
    pub fn of(stream: &[u8], reader: &Reader) -> Result<Self, Error> {
        let opened = reader.open(stream)?;
        Ok(Self {
            found: crate::inspect(stream, &opened.options)?,
            hazards: crate::hazards(stream, &opened.options, None)?,
            recipe: crate::recipe(stream, &opened.options)?,
            load_seconds: crate::load_time(stream, &opened.options)?.map(|time| time.as_secs_f64()),
            opened,
        })
    }

    pub fn key_is_known(&self) -> bool {
        self.opened.recovered.as_ref().is_none_or(|keys| keys.same_payload())
    }

    /// The key, unless those that fit give different payloads.
    fn key(&self) -> Option<u16> {
        if self.key_is_known() { self.opened.key } else { None }
    }

    /// The arguments of `rnc pack` that give the stream again.
    pub fn repack(&self) -> Option<Vec<String>> {
        let header = &self.found.header;
        let recipe = &self.recipe;
        if recipe.difference.is_some() || !self.key_is_known() {
            return None;
        }
        let decimal = |number: Option<usize>| number.map(|number| number.to_string());
        let dialect = Some(recipe.dialect)
            .filter(|&dialect| recipe.level == Level::ProPack && dialect != Dialect::Standard);
        let valued = [
            ("--level", Some(recipe.level.name().into())),
            ("--method", decimal(Some(header.method as usize))),
            ("--dialect", dialect.map(|dialect| dialect.name().into())),
            ("--window", decimal(recipe.window)),
            ("--chunk-size", decimal(recipe.chunk_size)),
            ("--max-match", decimal(recipe.max_match)),
            ("--key", self.opened.key.map(|key| format!("{key:#06x}"))),
            ("--leeway", decimal(recipe.leeway.map(usize::from))),
            ("--chunk-count", decimal(recipe.chunk_count.map(usize::from))),
        ];
        let valued = valued.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten();
        Some(
            valued.chain(format_flags(header.format)).chain(header.locked.then(|| "--lock".into())).collect(),
        )
    }

    /// `object` with the facts added.
    pub fn to_json(&self, mut object: Value) -> Value {
        let found = &self.found;
        let header = &found.header;
        let hazards = self.hazards.iter().map(|hazard| {
            json!({ "rule": hazard.rule, "problem": hazard.problem, "cure": hazard.cure, "targets": targets(hazard) })
        });
        let difference = self.recipe.difference.as_ref();
        let facts = json!({
            "format": kind_name(header),
            "signature": header.format.signature_text(),
            "method": header.method as u8,
            "payload_bytes": header.payload_len,
            "stream_bytes": header.stream_len(),
            "packed_bytes": header.packed_len,
            "ratio": header.stream_len() as f64 / header.payload_len as f64,
            "payload_crc": header.payload_crc,
            "packed_crc": header.packed_crc,
            "leeway": header.leeway,
            "strict_leeway": found.strict_leeway,
            "chunk_count": header.chunk_count,
            "chunks": found.chunks,
            "largest_chunk": found.largest_chunk,
            "farthest_distance": found.farthest_distance,
            "longest_match": found.longest_match,
            "load_seconds": self.load_seconds,
            "locked": header.locked,
            "keyed": header.keyed,
            "key": self.key(),
            "possible_keys": self.opened.recovered.as_ref().map(|keys| keys.iter().collect::<Vec<_>>()),
            "hazards": hazards.collect::<Vec<_>>(),
            "repack": self.repack(),
            "difference": difference.map(|at| json!({ "position": at.position, "description": at.description })),
        });
        for (name, value) in facts.as_object().into_iter().flatten() {
            object[name] = value.clone();
        }
        object
    }
}

pub fn targets(hazard: &Hazard) -> Vec<&'static str> {
    hazard.targets.iter().map(|target| target.name()).collect()
}

/// The object of `info --json` for a stream that stands alone.
pub fn info(stream: &[u8], reader: &Reader) -> Result<Value, Error> {
    let facts = StreamFacts::of(stream, reader)?;
    Ok(facts.to_json(json!({ "trailing_bytes": stream.len() - facts.found.header.stream_len() })))
}

pub fn text(value: &impl serde::Serialize) -> String {
    json!(value).to_string()
}

pub fn read<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(serde_json::from_str(text)?)
}
