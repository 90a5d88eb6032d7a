//! `rnc scan`.

use crate::cli::flags::SearchFlags;
use crate::cli::inputs;
use crate::cli::report::{self, count};
use crate::cli::words::{self, describe, explain};
use crate::disk::input::Input;
use crate::disk::store::Store;
use crate::game::front::json::{self, reason};
use crate::game::{self, Found};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// ROMs, disks, CDs, any other files, folders, or - for stdin
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    search: SearchFlags,
}

pub fn run(args: &Args) -> Result<()> {
    let paths = inputs::expand(&args.paths)?;
    for path in &paths {
        scan(path, paths.len() > 1, args)
            .with_context(|| Input::named(path).to_string())
            .unwrap_or_else(|error| report::error(&error));
    }
    Ok(())
}

fn scan(path: &Path, is_one_of_several: bool, args: &Args) -> Result<()> {
    let (store, name) = (Store::open(path), Input::named(path).to_string());
    let (mut good, mut failed, mut last_file, mut printed) = (0, 0, String::new(), Ok(()));
    let report = game::scan(store.game(), &args.search.options(None), &mut |file, found| {
        *(if found.failure.is_none() { &mut good } else { &mut failed }) += 1;
        let file = store.display(file);
        printed = if args.json {
            let mut object = json::found(found);
            object["file"] = file.into();
            report::json(&object)
        } else if file == last_file {
            print(found, 0)
        } else {
            last_file = file;
            print_heading((is_one_of_several || store.is_folder()).then_some(&last_file))
                .and_then(|()| print(found, 0))
        };
        if printed.is_ok() { Ok(()) } else { Err(crate::Error::Cancelled.into()) }
    });
    printed?;
    let mut report = report.map_err(explain)?;
    store.add_notes(&mut report);
    words::print_findings(&name, &report)?;
    report::note(format!("{name}: {}, {}", count(good, "good stream"), count(failed, "failed candidate")));
    Ok(())
}

fn print_heading(file: Option<&String>) -> Result<()> {
    file.into_iter().try_for_each(|file| report::result(format!("{file}:")))?;
    report::result(format!(
        "{:<14} {:>9} {:>9} {:>7}  {:<16} status",
        "offset", "stream", "payload", "padding", "format"
    ))
}

fn print(found: &Found, depth: usize) -> Result<()> {
    let offset = format!("{}{:#010x}", "> ".repeat(depth), found.offset);
    let status = reason(found).unwrap_or("ok".into());
    let status = format!(
        "{status:<6} {:<11} {}",
        found.looks_like.unwrap_or_default(),
        found.path.as_deref().unwrap_or_default()
    );
    let status = status.trim_end();
    report::result(match found.header {
        Some(header) => {
            let (stream, payload, kind) = (header.stream_len(), header.payload_len, describe(&header));
            format!("{offset:<14} {stream:>9} {payload:>9} {:>7}  {kind:<16} {status}", found.padding)
        }
        None => format!("{offset:<60} {status}"),
    })?;
    found.nested.iter().try_for_each(|nested| print(nested, depth + 1))
}
