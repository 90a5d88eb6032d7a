//! `rnc info`.

use crate::batch::{self, Log};
use crate::flags::{Named, OffsetFlag, ReportInputs, StreamFlags, signature_text};
use crate::report::{count, percent};
use crate::streams::fit::{self, target_names};
use crate::streams::reader::{self, Opened, Reader, format_flags};
use crate::streams::style::{self, kind_name};
use anyhow::Result;
use rnc::{Archive, Dialect, Format, Hazard, Inspection, Level, Recipe};
use serde_json::{Value, json};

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
    let inputs = reader::list(&args.inputs.paths, true, &args.stream, args.at.offset)?;
    let reader = Reader::of_files(&inputs, &args.stream, args.at.offset).guessing_format();
    batch::run(&inputs, |input, log| {
        let shown = reader::read(input, &args.stream, args.at.offset)
            .and_then(|bytes| show(&bytes, &reader, args, log));
        if let (Err(error), true) = (&shown, args.json) {
            log.json(json!({ "file": log.name(), "error": format!("{error:#}"), "repack": null }));
        }
        shown
    })?;
    Ok(())
}

fn show(bytes: &[u8], reader: &Reader, args: &Args, log: &mut Log) -> Result<()> {
    if let Some(archive) = reader::archive(bytes)? {
        show_archive(&archive, bytes, reader, args.json, log);
        return Ok(());
    }
    let facts = Facts::of(bytes, reader)?;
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

fn show_archive(archive: &Archive, bytes: &[u8], reader: &Reader, as_json: bool, log: &mut Log) {
    let mut objects = Vec::new();
    if !as_json {
        log.result(format!("{}: RNCA archive of {}", log.name(), count(archive.members().len(), "member")));
        log.result(format!("  {:<10} {:>9} {:>9}  {:<16} name", "offset", "stream", "payload", "format"));
    }
    for member in archive.members() {
        let mut object = json!({ "name": member.path, "offset": member.offset });
        match Facts::of(bytes.get(member.offset..).unwrap_or_default(), reader) {
            Ok(facts) if as_json => object = facts.to_json(object),
            Ok(Facts { found: Inspection { header, .. }, .. }) => {
                let (stream, payload, kind) =
                    (header.stream_len(), header.payload_len, style::describe(&header));
                log.result(format!(
                    "  {:#010x} {stream:>9} {payload:>9}  {kind:<16} {}",
                    member.offset, member.path
                ));
            }
            Err(error) => {
                object["error"] = format!("{error:#}").into();
                log.error(error.context(member.path.clone()));
            }
        }
        objects.push(object);
    }
    if as_json {
        log.json(json!({ "file": log.name(), "format": "archive", "members": objects, "repack": null }));
    }
}

struct Facts {
    opened: Opened,
    found: Inspection,
    hazards: Vec<Hazard>,
    recipe: Recipe,
    /// Whether the recipe is for the right key.
    key_is_known: bool,
}

impl Facts {
    fn of(stream: &[u8], reader: &Reader) -> Result<Self> {
        let mut opened = reader.open(stream)?;
        let (recipe, key_is_known) = opened.find_recipe(stream)?;
        Ok(Self {
            found: rnc::inspect(stream, &opened.options)?,
            hazards: rnc::hazards(stream, &opened.options, None)?,
            recipe,
            key_is_known,
            opened,
        })
    }

    /// The key, unless those that fit give different payloads.
    fn key(&self) -> Option<u16> {
        self.opened.key.filter(|_| self.opened.recovered.as_ref().is_none_or(|verdict| verdict.same_payload))
    }

    /// The arguments of `rnc pack` that give the stream again.
    fn repack(&self) -> Option<Vec<String>> {
        let (header, recipe) = (&self.found.header, &self.recipe);
        if recipe.difference.is_some() || !self.key_is_known {
            return None;
        }
        let decimal = |number: Option<usize>| number.map(|number| number.to_string());
        let dialect = Some(recipe.dialect)
            .filter(|&dialect| recipe.level == Level::ProPack && dialect != Dialect::Standard);
        let valued = [
            ("--level", Some(recipe.level.flag_name().into())),
            ("--method", decimal(Some(header.method as usize))),
            ("--dialect", dialect.map(|dialect| dialect.flag_name().into())),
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
            json!({ "rule": hazard.rule, "problem": hazard.problem, "cure": hazard.cure, "targets": target_names(hazard) })
        });
        let difference = self.recipe.difference.as_ref();
        let facts = json!({
            "format": kind_name(header),
            "signature": if let Format::ChangedSignature(bytes) = header.format { Some(signature_text(bytes)) } else { None },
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
            "locked": header.locked,
            "keyed": header.keyed,
            "key": self.key(),
            "possible_keys": self.opened.recovered.as_ref().map(|verdict| &verdict.keys),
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
            ("format", style::describe(header)),
            ("payload", format!("{}, {}", count(header.payload_len, "byte"), crc(header.payload_crc))),
            ("stream", format!("{size} bytes ({ratio}), {}", crc(header.packed_crc))),
        ];
        rows.extend(
            (trailing > 0).then(|| ("trailing", format!("{} after the stream", count(trailing, "byte")))),
        );
        rows.extend(match &self.opened.recovered {
            Some(verdict) if verdict.keys.len() > 1 => Some(("key", format!("one of {}", verdict.list()))),
            Some(verdict) => Some(("key", format!("{}, recovered", verdict.list()))),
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
        rows.push((
            "repack",
            match (self.repack(), &self.recipe.difference) {
                (Some(arguments), _) => format!("rnc pack {} PAYLOAD", arguments.join(" ")),
                (None, Some(at)) if found.chunks == 0 => format!("none known: {}", at.description),
                (None, Some(at)) if self.key_is_known => {
                    format!("none known; first differs at payload byte {}: {}", at.position, at.description)
                }
                (None, _) => "known once the key is: give --key, or name more of the game's files".into(),
            },
        ));
        rows.extend(self.hazards.iter().map(|hazard| match hazard.targets {
            [] => ("note", fit::describe(hazard)),
            _ => ("hazard", format!("{}: {}", target_names(hazard).join(", "), fit::describe(hazard))),
        }));
        rows
    }
}
