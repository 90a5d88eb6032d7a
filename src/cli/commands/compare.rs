//! `rnc compare`.

use crate::cli::batch::{self, Log};
use crate::cli::flags::{Parsed, ReportInputs, StreamFlags};
use crate::cli::report::{self, count, percent};
use crate::cli::streams;
use crate::cli::words::explain;
use crate::game::{Fit, Reader};
use crate::{Level, PackOptions};
use anyhow::{Result, bail};
use serde_json::json;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(clap::Args)]
#[command(
    after_help = "Nothing is written. The exit status is 1 if any stream fails to unpack or to round-trip."
)]
pub struct Args {
    #[command(flatten)]
    inputs: ReportInputs,
    /// How hard to search; propack finds each stream's own settings
    #[arg(short, long, value_parser = Level::parser(), default_value = "normal")]
    level: Level,
    /// Make each stream as quick to load on a 68000 as ProPack's size allows
    #[arg(long)]
    favor_speed: bool,
    /// Print one JSON object a line, and last the total
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    stream: StreamFlags,
}

#[derive(Default)]
struct Sizes {
    payload: usize,
    original: usize,
    repacked: usize,
    identical: usize,
}

fn row(sizes: &Sizes, same: &str, name: &str) -> String {
    let Sizes { payload, original, repacked, .. } = *sizes;
    let change = 100.0 * (repacked as f64 / original.max(1) as f64 - 1.0);
    format!("{payload:>10} {original:>10} {repacked:>10} {change:>+7.2}%  {same:<9}  {name}")
}

pub fn run(args: &Args) -> Result<()> {
    let inputs = streams::list(&args.inputs.paths, true, &args.stream, None)?;
    if inputs.is_empty() {
        bail!("found no RNC file to compare");
    }
    let reader = streams::reader(&inputs, &args.stream, None).guessing_format();
    if !args.json {
        report::result("   payload   original   repacked   change  identical  file")?;
    }
    let failed = AtomicUsize::new(0);
    let fail = |error: anyhow::Error, log: &mut Log| {
        failed.fetch_add(1, Relaxed);
        if args.json {
            log.json(json!({ "file": log.name(), "error": format!("{error:#}") }));
        }
        log.error(error);
    };
    let compared = batch::run(&inputs, |input, log| {
        let each = |stream: &[u8], log: &mut Log| {
            Ok(compare(stream, &reader, args, log).map_err(|e| fail(e, log)).ok())
        };
        let streams = streams::read(input, &args.stream, None)
            .and_then(|bytes| streams::each_stream(&bytes, log, each));
        Ok(streams.map_err(|error| fail(error, log)).unwrap_or_default())
    })?;

    let (mut total, failed) = (Sizes::default(), failed.into_inner());
    let mut streams = failed;
    for sizes in compared.iter().flatten().flatten() {
        streams += 1;
        total.payload += sizes.payload;
        total.original += sizes.original;
        total.repacked += sizes.repacked;
        total.identical += sizes.identical;
    }
    if args.json {
        let Sizes { payload, original, repacked, identical } = total;
        return report::json(&json!({ "total": {
            "streams": streams, "failed": failed, "identical": identical,
            "payload_bytes": payload, "original_bytes": original, "repacked_bytes": repacked,
        } }));
    }
    let summary =
        format!("total: {}, {} identical, {failed} failed", count(streams, "stream"), total.identical);
    report::result(row(&total, &percent(total.identical, streams), &summary))
}

fn compare(stream: &[u8], reader: &Reader, args: &Args, log: &mut Log) -> Result<Sizes> {
    // If the key stays in doubt, any that fits will do for a round trip.
    let opened = reader.open(stream).map_err(explain)?;
    let (header, level) = (opened.header, args.level);
    let options = match level {
        Level::ProPack => opened.like(stream, level).map_err(explain)?.options(header.method, true),
        _ => {
            let options = PackOptions::new().format(header.format).method(header.method).lock(header.locked);
            options.key(opened.key.unwrap_or(0)).level(level).max_payload(usize::MAX)
        }
    };
    let repacked =
        Fit::default().pack(&opened.payload, &options.favor_speed(args.favor_speed)).map_err(explain)?.stream;
    let original = &stream[..header.stream_len()];
    let identical = repacked == original;
    let sizes = Sizes {
        payload: opened.payload.len(),
        original: original.len(),
        repacked: repacked.len(),
        identical: identical.into(),
    };
    if args.json {
        log.json(json!({
            "file": log.name(), "level": level.name(), "identical": identical,
            "payload_bytes": sizes.payload, "original_bytes": sizes.original, "repacked_bytes": sizes.repacked,
        }));
    } else {
        log.result(row(&sizes, if identical { "yes" } else { "no" }, log.name()));
    }
    Ok(sizes)
}
