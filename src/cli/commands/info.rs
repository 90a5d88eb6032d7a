//! `rnc info`.

use crate::cli::batch::{self, Log};
use crate::cli::flags::{OffsetFlag, ReportInputs, StreamFlags};
use crate::cli::report::{count, percent};
use crate::cli::streams;
use crate::cli::words::{describe, explain};
use crate::disk::input::Input;
use crate::game::front::json::{StreamFacts, targets};
use crate::game::front::{self, ModChange, ModSummary};
use crate::game::{Evidence, Note, Reader};
use crate::{Archive, Level};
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
        let shown = match mod_at(input) {
            Some(summary) => summary.map(|summary| show_mod(&summary, args.json, log)),
            None => streams::read(input, &args.stream, args.at.offset)
                .and_then(|bytes| show(&bytes, &reader, args, log)),
        };
        if let (Err(error), true) = (&shown, args.json) {
            log.json(json!({ "file": log.name(), "error": format!("{error:#}"), "repack": null }));
        }
        shown
    })?;
    Ok(())
}

/// What an input changes, if it is a mod.
fn mod_at(input: &Input) -> Option<Result<ModSummary>> {
    let is_zip = input.path.is_file() && input.read_part(0, |_| 0).is_ok_and(|head| head.starts_with(b"PK"));
    let bytes = is_zip.then(|| input.read_image().ok())??;
    front::summary(&bytes).map_err(explain).transpose()
}

fn show_mod(summary: &ModSummary, as_json: bool, log: &mut Log) {
    let ModSummary { about, changes, settings } = summary;
    if as_json {
        let object = json!({ "file": log.name(), "format": "mod", "about": about, "changes": changes, "settings": settings, "repack": null });
        return log.json(object);
    }
    let about = if about.is_empty() { String::new() } else { format!(", {about}") };
    log.result(format!("{}: a mod{about}", log.name()));
    for ModChange { asset, old_bytes, new_bytes, lines } in changes {
        log.result(match old_bytes {
            Some(old_bytes) => format!("  changes   {asset}: {old_bytes} -> {new_bytes} bytes"),
            None => format!("  adds      {asset}: {}", count(*new_bytes, "byte")),
        });
        lines.iter().for_each(|line| log.result(format!("            {line}")));
    }
    settings.iter().for_each(|line| log.result(format!("  sets      {line}")));
}

fn show(bytes: &[u8], reader: &Reader, args: &Args, log: &mut Log) -> Result<()> {
    if let Some(archive) = streams::archive(bytes)? {
        return show_archive(&archive, bytes, reader, args.json, log);
    }
    let facts = StreamFacts::of(bytes, reader).map_err(explain)?;
    facts.opened.notes().iter().flatten().filter(|note| note.is_warning()).for_each(|note| log.tell(note));
    let trailing = args.at.offset.is_none().then(|| bytes.len() - facts.found.header.stream_len());
    if args.json {
        log.json(facts.to_json(json!({ "file": log.name(), "trailing_bytes": trailing })));
    } else {
        log.result(log.name().to_owned());
        for (label, text) in rows(&facts, trailing.unwrap_or(0)) {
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
            true => StreamFacts::of(stream, reader)
                .map(|facts| (facts.found.header, facts.to_json(json!({}))))
                .map_err(explain),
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

fn rows(facts: &StreamFacts, trailing: usize) -> Vec<(&'static str, String)> {
    let (found, header) = (&facts.found, &facts.found.header);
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
    rows.extend(match &facts.opened.recovered {
        Some(keys) if keys.count() > 1 => Some(("key", format!("one of {keys}"))),
        Some(keys) if keys.evidence() == Some(Evidence::Repacking) => {
            Some(("key", Note::KeyRecovered(keys.clone()).to_string()))
        }
        Some(keys) => Some(("key", format!("{keys}, recovered"))),
        None => facts.opened.key.map(|key| ("key", format!("{key:#06x}"))),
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
    rows.extend(facts.load_seconds.map(|seconds| ("load", format!("about {seconds:.3} s on a 7 MHz 68000"))));
    rows.push((
        "repack",
        match (facts.repack(), &facts.recipe.difference) {
            (Some(arguments), _) => {
                let lasting = if facts.recipe.level == Level::ProPack { "" } else { " (in this release)" };
                format!("rnc pack {} PAYLOAD{lasting}", arguments.join(" "))
            }
            (None, Some(at)) if found.chunks == 0 => format!("none known: {}", at.description),
            (None, Some(at)) if facts.key_is_known() => {
                format!("none known; first differs at payload byte {}: {}", at.position, at.description)
            }
            (None, _) => "known once the key is: give --key, or name more of the game's files".into(),
        },
    ));
    rows.extend(facts.hazards.iter().map(|hazard| match hazard.targets {
        [] => ("note", hazard.to_string()),
        _ => ("hazard", format!("{}: {hazard}", targets(hazard).join(", "))),
    }));
    rows
}
