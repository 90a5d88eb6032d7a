//! `rnc verify`.

use crate::cli::batch::{self, Log};
use crate::cli::flags::{OffsetFlag, ReportInputs, SearchFlags, TargetFlag};
use crate::cli::inputs;
use crate::cli::report::{self, count};
use crate::cli::streams;
use crate::cli::words::{self, Doing, explain};
use crate::disk::input::Input;
use crate::disk::store::Store;
use crate::game::{self, Error, Opened, Reader};
use crate::{Header, Target};
use anyhow::{Result, anyhow, bail};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: ReportInputs,
    #[command(flatten)]
    target: TargetFlag,
    #[command(flatten)]
    at: OffsetFlag,
    #[command(flatten)]
    search: SearchFlags,
}

pub fn run(args: &Args) -> Result<()> {
    let (flags, offset) = (&args.search.stream, args.at.offset);
    let inputs = match offset {
        Some(_) => streams::list(&args.inputs.paths, true, flags, offset)?,
        None => inputs::list(&args.inputs.paths, true, |_| true, "")?,
    };
    let reader = streams::reader(&inputs, flags, offset);
    let verified = batch::run(&inputs, |input, log| file(input, &reader, args, log))?;
    let passed_over = verified.iter().filter(|has_streams| !**has_streams).count();
    if passed_over == inputs.len() {
        bail!("found no RNC file to verify");
    } else if passed_over > 0 {
        report::note(format!("passed over {}: not RNC", count(passed_over, "file")));
    }
    Ok(())
}

/// Returns whether the file has any stream.
fn file(input: &Input, reader: &Reader, args: &Args, log: &mut Log) -> Result<bool> {
    let (flags, target) = (&args.search.stream, args.target.target);
    let bytes = if args.at.offset.is_some() {
        streams::read(input, flags, args.at.offset)
    } else {
        input.read_image()
    }?;
    if args.at.offset.is_some() || !args.search.flat.flat && bytes.starts_with(b"RNCA") {
        let one = |stream: &[u8], log: &mut Log| {
            print_verdict(stream, &reader.open(stream).map_err(explain)?, target, log)
        };
        return streams::each_stream(&bytes, log, one).map(|_| true);
    }
    let first = reader.open(&bytes);
    if let Ok(opened) = &first {
        let rest = &bytes[opened.header.stream_len()..];
        if !streams::has_another(rest, &opened.options)
            && !streams::has_another(&opened.payload, &flags.limit.options())
        {
            return print_verdict(&bytes, opened, target, log).map(|()| true);
        }
    }

    let mut options = args.search.options(None);
    options.target = target;
    let report = match (game::verify(Store::holding(&input.path, bytes).game(), &options), first) {
        (Err(Error::Unopened { .. } | Error::NoStreams { .. }), Err(_)) if input.in_folder.is_some() => {
            return Ok(false);
        }
        (Err(Error::NoStreams { signature: None, .. }), Err(error))
        | (_, Err(error @ Error::WrongKey { .. })) => return Err(explain(error)),
        (Err(error), _) => {
            words::causes(&error, Doing::Other).into_iter().for_each(|cause| log.error(anyhow!(cause)));
            return Ok(true);
        }
        (Ok(report), _) => report,
    };
    report.notices.iter().filter(|notice| notice.note.is_warning()).for_each(|notice| log.tell(&notice.note));
    if !report::is_quiet() {
        let target = target.map(|target| format!(" for {}", target.name())).unwrap_or_default();
        let media: String = report.media.iter().map(|medium| format!(", {medium}")).collect();
        log.result(format!("{}: ok{target}: {}{media}", log.name(), count(report.streams, "stream")));
    }
    Ok(true)
}

fn print_verdict(stream: &[u8], opened: &Opened, target: Option<Target>, log: &mut Log) -> Result<()> {
    opened.require_loadable(stream, target).map_err(explain)?;
    let mut verdict = format!("{}: ok", log.name());
    verdict.extend(target.map(|target| format!(" for {}", target.name())));
    if !Header::has_checksum(&opened.header) {
        verdict += ", but this format has no checksum";
    } else if let Some(keys) = &opened.recovered {
        verdict += &format!(", with {} {keys}", if keys.count() > 1 { "any of the keys" } else { "key" });
    }
    let has_evidence =
        opened.recovered.as_ref().and_then(|keys| keys.evidence()) == Some(game::Evidence::Repacking);
    opened
        .notes()
        .iter()
        .flatten()
        .filter(|note| note.is_warning() || has_evidence)
        .for_each(|note| log.tell(note));
    if !report::is_quiet() {
        log.result(verdict);
    }
    Ok(())
}
