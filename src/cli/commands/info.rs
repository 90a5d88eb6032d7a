//! `rnc info`.

use crate::cli::batch::{self, Log};
use crate::cli::flags::{OffsetFlag, ReportInputs, StreamFlags};
use crate::cli::report::{count, percent};
use crate::cli::streams;
use crate::cli::words::{describe, explain, format_flags, kind_name};
use crate::game::{Evidence, Note, Opened, Reader};
use crate::{Archive, Dialect, Hazard, Inspection, Level, Recipe};
use anyhow::Result;
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: ReportInputs,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    at: OffsetFlag,
    #[command(flatten)]
    stream: StreamFlags,
}

pub fn run(args: &Args) -> Result<()> {
    let inputs = streams::list(&args.inputs.paths, true, &args.stream, args.at.offset)?;
    let reader = streams::reader(&inputs, &args.stream, args.at.offset).guessing_format();
    batch::run(&inputs, |input, log| {
        let shown = streams::read(input, &args.stream, args.at.offset)
            .and_then(|bytes| show(&bytes, &reader, args, log));
        if let (Err(error), true) = (&shown, args.json) {
            log.json(json!({ "file": log.name(), "error": format!("{error:#}"), "repack": null }));
        }
        shown
    })?;
    Ok(())
}

fn show(bytes: &[u8], reader: &Reader, args: &Args, log: &mut Log) -> Result<()> {
    if let Some(archive) = streams::archive(bytes)? {
        return show_archive(&archive, bytes, reader, args.json, log);
    }
    let facts = Facts::of(bytes, reader)?;
    facts.opened.notes().iter().flatten().filter(|note| note.is_warning()).for_each(|note| log.tell(note));
    let trailing = args.at.offset.is_none().then(|| bytes.len() - facts.found.header.stream_len());
    if args.json {
        log.json(facts.to_json(json!({ "file": log.name(), "trailing_bytes": trailing })));
    } else {
        log.result(log.name().to_owned());
        for (label, text) in facts.rows(trailing.unwrap_or(0)) {
            log.result(format!("  {label:<9} {text}"));
        }
    }
    Ok(())
}

fn show_archive(
    archive: &Archive,
    bytes: &[u8],
    reader: &Reader,
    as_json: bool,
    log: &mut Log,
) -> Result<()> {
    // Members can share a stream.
    let mut known: BTreeMap<_, _> = archive.members().iter().map(|member| (member.offset, None)).collect();
    streams::check_total(bytes, known.keys().copied())?;
    let mut objects = Vec::new();
    if !as_json {
        log.result(format!("{}: RNCA archive of {}", log.name(), count(archive.members().len(), "member")));
        log.result(format!("  {:<10} {:>9} {:>9}  {:<16} name", "offset", "stream", "payload", "format"));
    }
    for member in archive.members() {
        let mut object = json!({ "name": member.path, "offset": member.offset });
        let stream = bytes.get(member.offset..).unwrap_or_default();
        let describe_stream = || match as_json {
            true => Facts::of(stream, reader).map(|facts| (facts.found.header, facts.to_json(json!({})))),
            false => reader.open(stream).map(|opened| (opened.header, Value::Null)).map_err(explain),
        };
        match known.entry(member.offset).or_default().get_or_insert_with(describe_stream) {
            Ok((_, Value::Object(facts))) => {
                facts.iter().for_each(|(name, value)| object[name] = value.clone())
            }
            Ok((header, _)) => {
                let (stream, payload, kind) = (header.stream_len(), header.payload_len, describe(header));
                log.result(format!(
                    "  {:#010x} {stream:>9} {payload:>9}  {kind:<16} {}",
                    member.offset, member.path
                ));
            }
            Err(error) => {
                object["error"] = format!("{error:#}").into();
                log.error(anyhow::anyhow!("{}: {error:#}", member.path));
            }
        }
        objects.push(object);
    }
    if as_json {
        log.json(json!({ "file": log.name(), "format": "archive", "members": objects, "repack": null }));
    }
    Ok(())
}

pub fn to_json(stream: &[u8], reader: &Reader) -> Result<Value> {
    let facts = Facts::of(stream, reader)?;
    Ok(facts.to_json(json!({ "trailing_bytes": stream.len() - facts.found.header.stream_len() })))
}

struct Facts {
    opened: Opened,
    found: Inspection,
    hazards: Vec<Hazard>,
    recipe: Recipe,
    load_seconds: Option<f64>,
}

impl Facts {
    fn of(stream: &[u8], reader: &Reader) -> Result<Self> {
        let opened = reader.open(stream).map_err(explain)?;
        Ok(Self {
            found: crate::inspect(stream, &opened.options)?,
            hazards: crate::hazards(stream, &opened.options, None)?,
            recipe: crate::recipe(stream, &opened.options)?,
            load_seconds: crate::load_time(stream, &opened.options)?.map(|time| time.as_secs_f64()),
            opened,
        })
    }

    fn key_is_known(&self) -> bool {
        self.opened.recovered.as_ref().is_none_or(|keys| keys.same_payload())
    }

    /// The key, unless those that fit give different payloads.
    fn key(&self) -> Option<u16> {
        self.opened.key.filter(|_| self.key_is_known())
    }

    /// The arguments of `rnc pack` that give the stream again.
    fn repack(&self) -> Option<Vec<String>> {
        let (header, recipe) = (&self.found.header, &self.recipe);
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
    fn to_json(&self, mut object: Value) -> Value {
        let (found, header) = (&self.found, &self.found.header);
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

    fn rows(&self, trailing: usize) -> Vec<(&'static str, String)> {
        let (found, header) = (&self.found, &self.found.header);
        let crc = |crc: Option<u16>| crc.map_or("no checksum".into(), |crc| format!("CRC {crc:#06x}"));
        let (size, ratio) = (header.stream_len(), percent(header.stream_len(), header.payload_len));
        let mut rows = vec![
            ("format", describe(header)),
            ("payload", format!("{}, {}", count(header.payload_len, "byte"), crc(header.payload_crc))),
            ("stream", format!("{size} bytes ({ratio}), {}", crc(header.packed_crc))),
        ];
        rows.extend(
            (trailing > 0).then(|| ("trailing", format!("{} after the stream", count(trailing, "byte")))),
        );
        rows.extend(match &self.opened.recovered {
            Some(keys) if keys.count() > 1 => Some(("key", format!("one of {keys}"))),
            Some(keys) if keys.evidence() == Some(Evidence::Repacking) => {
                Some(("key", Note::KeyRecovered(keys.clone()).to_string()))
            }
            Some(keys) => Some(("key", format!("{keys}, recovered"))),
            None => self.opened.key.map(|key| ("key", format!("{key:#06x}"))),
        });
        if found.chunks > 0 {
            rows.push(("chunks", format!("{}, the largest of {} bytes", found.chunks, found.largest_chunk)));
        }
        rows.push((
            "matches",
            format!("farthest distance {}, longest {}", found.farthest_distance, found.longest_match),
        ));
        rows.extend(
            header
                .leeway
                .map(|leeway| ("leeway", format!("{leeway} (strictly needed: {})", found.strict_leeway))),
        );
        rows.extend(
            self.load_seconds.map(|seconds| ("load", format!("about {seconds:.3} s on a 7 MHz 68000"))),
        );
        rows.push((
            "repack",
            match (self.repack(), &self.recipe.difference) {
                (Some(arguments), _) => {
                    let lasting = if self.recipe.level == Level::ProPack { "" } else { " (in this release)" };
                    format!("rnc pack {} PAYLOAD{lasting}", arguments.join(" "))
                }
                (None, Some(at)) if found.chunks == 0 => format!("none known: {}", at.description),
                (None, Some(at)) if self.key_is_known() => {
                    format!("none known; first differs at payload byte {}: {}", at.position, at.description)
                }
                (None, _) => "known once the key is: give --key, or name more of the game's files".into(),
            },
        ));
        rows.extend(self.hazards.iter().map(|hazard| match hazard.targets {
            [] => ("note", hazard.to_string()),
            _ => ("hazard", format!("{}: {hazard}", targets(hazard).join(", "))),
        }));
        rows
    }
}

fn targets(hazard: &Hazard) -> Vec<&'static str> {
    hazard.targets.iter().map(|target| target.name()).collect()
}
