//! `rnc scan`.

use crate::files::input::Input;
use crate::flags::StreamFlags;
use crate::game::survey::{Budget, Found, Survey};
use crate::report::{self, count};
use crate::streams::keys::KeyRing;
use crate::streams::reader::gather_keys;
use crate::streams::style::{self, kind_name};
use anyhow::{Context, Result};
use rnc::Error;
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(mut_arg("format", |arg| arg.hide(true)))]
pub struct Args {
    /// A ROM, a disk, any other file, or - for stdin
    image: PathBuf,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    stream: StreamFlags,
    #[command(flatten)]
    budget: Budget,
}

pub fn run(args: &Args) -> Result<()> {
    args.stream.check_searchable()?;
    let input = Input::named(&args.image);
    let image = input.read_image().with_context(|| input.to_string())?;
    let ring = KeyRing::new(|report| gather_keys(&image, &args.stream.options(), report));
    let survey = Survey {
        options: args.stream.options(),
        key: args.stream.key,
        ring: &ring,
        use_recovered_keys: false,
        budget: &args.budget,
    };

    let (mut good, mut failed) = (0, 0);
    let scanned = survey.run(&image, &mut |found| {
        if !args.json && good + failed == 0 {
            report::result(format!(
                "{:<14} {:>9} {:>9} {:>7}  {:<16} status",
                "offset", "stream", "payload", "padding", "format"
            ))?;
        }
        *(if found.failure.is_none() { &mut good } else { &mut failed }) += 1;
        if args.json { report::json(&to_json(&found)) } else { print(&found, 0) }
    });
    scanned.with_context(|| input.to_string())?;
    report::note(format!("{input}: {}, {}", count(good, "good stream"), count(failed, "failed candidate")));
    Ok(())
}

fn status(failure: Option<&Error>) -> &'static str {
    match failure {
        None => "ok",
        Some(Error::HeaderCutShort { .. } | Error::StreamCutShort { .. }) => "cut-short",
        Some(Error::PackedCrc { .. } | Error::PayloadCrc { .. }) => "bad-crc",
        Some(Error::KeyNeeded | Error::WrongKey { .. }) => "needs-key",
        Some(Error::PayloadTooLarge { .. }) => "too-large",
        Some(Error::Unconfirmed { .. }) => "unconfirmed",
        Some(_) => "damaged",
    }
}

fn reason(found: &Found) -> Option<String> {
    let keys = found.keys.as_ref().map(|verdict| format!("; keys that fit: {}", verdict.list()));
    found.failure.as_ref().map(|failure| format!("{failure}{}", keys.unwrap_or_default()))
}

fn to_json(found: &Found) -> Value {
    json!({
        "offset": found.offset,
        "status": status(found.failure.as_ref()),
        "reason": reason(found),
        "format": found.header.as_ref().map(kind_name),
        "method": found.header.map(|header| header.method as u8),
        "keyed": found.header.map(|header| header.keyed),
        "stream_bytes": found.header.map(|header| header.stream_len()),
        "payload_bytes": found.header.map(|header| header.payload_len),
        "padding": found.padding,
        "nested": found.nested.iter().map(to_json).collect::<Value>(),
    })
}

fn print(found: &Found, depth: usize) -> Result<()> {
    let offset = format!("{}{:#010x}", "> ".repeat(depth), found.offset);
    let status = reason(found).unwrap_or("ok".into());
    report::result(match found.header {
        Some(header) => {
            let (stream, payload, kind) = (header.stream_len(), header.payload_len, style::describe(&header));
            format!("{offset:<14} {stream:>9} {payload:>9} {:>7}  {kind:<16} {status}", found.padding)
        }
        None => format!("{offset:<60} {status}"),
    })?;
    found.nested.iter().try_for_each(|nested| print(nested, depth + 1))
}
