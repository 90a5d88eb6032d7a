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
    /// A game, in any form that `rnc extract` takes
    old: PathBuf,
    /// The game to compare it with
    new: PathBuf,
    /// Print one JSON object for each asset
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    search: SearchFlags,
}

fn describe(Difference { change, old, new, old_bytes, new_bytes }: &Difference) -> String {
    let ([old, new], [before, after]) = (
        [old, new].map(|it| it.as_deref().unwrap_or_default()),
        [old_bytes, new_bytes].map(|it| it.unwrap_or(0)),
    );
    match change {
        How::Changed if old == new => format!("changed {old}: {before} -> {after} bytes"),
        How::Changed => format!("changed {old} -> {new}: {before} -> {after} bytes"),
        How::Added => format!("added   {new}: {}", report::count(after, "byte")),
        How::Removed => format!("removed {old}: {}", report::count(before, "byte")),
        How::Moved => format!("moved   {old} -> {new}"),
    }
}

pub fn run(args: &Args) -> Result<()> {
    let all = watched(|watcher| looking::diff(&args.old, &args.new, &args.search.options(watcher)));
    let all = all.map_err(|error| words::advise(error, Doing::Other))?;
    all.is_empty().then(|| report::note("no asset differs"));
    report::each(&all, args.json, describe)
}
