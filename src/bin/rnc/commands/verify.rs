//! `rnc verify`.

use crate::batch::{self, Log};
use crate::flags::{OffsetFlag, ReportInputs, StreamFlags, TargetFlag};
use crate::report;
use crate::streams::fit::require_loadable;
use crate::streams::reader::{self, Reader};
use anyhow::{Result, bail};
use rnc::Target;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: ReportInputs,
    #[command(flatten)]
    target: TargetFlag,
    #[command(flatten)]
    at: OffsetFlag,
    #[command(flatten)]
    stream: StreamFlags,
}

pub fn run(args: &Args) -> Result<()> {
    let inputs = reader::list(&args.inputs.paths, true, &args.stream, args.at.offset)?;
    if inputs.is_empty() {
        bail!("found no RNC file to verify");
    }
    let reader = Reader::of_files(&inputs, &args.stream, args.at.offset);
    batch::run(&inputs, |input, log| {
        let bytes = reader::read(input, &args.stream, args.at.offset)?;
        reader::each_stream(&bytes, log, |stream, log| verify(stream, &reader, args.target.target, log))
    })?;
    Ok(())
}

fn verify(stream: &[u8], reader: &Reader, target: Option<Target>, log: &mut Log) -> Result<()> {
    let opened = reader.open(stream)?;
    let mut verdict = format!("{}: ok", log.name());
    if let Some(target) = target {
        require_loadable(&rnc::hazards(stream, &opened.options, Some(target))?, target)?;
        verdict += &format!(" for {}", target.name());
    }
    if opened.header.payload_crc.is_none() {
        verdict += ", but this format has no checksum";
    } else if let Some(recovered) = &opened.recovered {
        let which = if recovered.keys.len() > 1 { "any of the keys" } else { "key" };
        verdict += &format!(", with {which} {}", recovered.list());
    }
    if !report::is_quiet() {
        log.result(verdict);
    }
    Ok(())
}
