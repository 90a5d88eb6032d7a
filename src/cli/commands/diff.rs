//! `rnc diff`.

use crate::cli::batch::watched;
use crate::cli::flags::SearchFlags;
use crate::cli::report;
use crate::cli::words::{self, Doing};
use crate::disk::looking;
use crate::game::front::diff::{Difference, How};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "Assets are compared unpacked. The bytes of a ROM or a program outside its streams are not compared."
)]
pub struct Args {
    /// A game, in any form that `rnc extract` takes, or an extract folder with its edits
    old: PathBuf,
    /// What to compare it with; without it, the edits of the extract folder are listed
    new: Option<PathBuf>,
    /// Print one JSON object for each asset
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    search: SearchFlags,
}

fn describe(Difference { change, old, new, old_bytes, new_bytes, .. }: &Difference) -> String {
    let [old, new] = [old, new].map(|name| name.as_deref().unwrap_or_default());
    let [before, after] = [old_bytes, new_bytes].map(|len| len.unwrap_or(0));
    match change {
        How::Changed if old == new => format!("changed {old}: {before} -> {after} bytes"),
        How::Changed => format!("changed {old} -> {new}: {before} -> {after} bytes"),
        How::Added => format!("added   {new}: {}", report::count(after, "byte")),
        How::Removed => format!("removed {old}: {}", report::count(before, "byte")),
        How::Moved => format!("moved   {old} -> {new}"),
    }
}

pub fn run(args: &Args) -> Result<()> {
    let all = watched(|watcher| looking::diff(&args.old, args.new.as_deref(), &args.search.options(watcher)));
    let all = all.map_err(|error| words::advise(error, Doing::Other))?;
    all.is_empty().then(|| report::note("no asset differs"));
    if args.json {
        return report::each(&all, true, describe);
    }
    for difference in &all {
        report::result(describe(difference))?;
        difference.lines.iter().try_for_each(|line| report::result(format!("  {line}")))?;
    }
    Ok(())
}
