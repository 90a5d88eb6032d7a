//! `rnc apply`.

use super::building::FitFlags;
use crate::cli::batch::watched;
use crate::cli::flags::PayloadLimit;
use crate::cli::report;
use crate::cli::words::{self, Doing};
use crate::disk::input::is_dash;
use crate::disk::jobs::{self, Outputs};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "A mod fits any dump that has its assets, and brings its own settings.\n\
    A BPS patch names its release, and any other is refused. An IPS patch cannot tell.\n\
    Patches are applied first, in their order, and then all the mods together.")]
pub struct Args {
    /// Mods, BPS or IPS patches, or zips that `rnc build --patch` wrote
    #[arg(required = true, value_name = "MOD")]
    mods: Vec<PathBuf>,
    /// The game: an image, an archive or a folder
    game: PathBuf,
    /// Where to write the result
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The mod that wins where two change the same asset
    #[arg(long, value_name = "MOD")]
    prefer: Vec<PathBuf>,
    /// Overwrite outputs that exist
    #[arg(short, long)]
    force: bool,
    #[command(flatten)]
    fit: FitFlags,
    #[command(flatten)]
    limit: PayloadLimit,
}

pub fn run(args: &Args) -> Result<()> {
    is_dash(&args.output).then(report::keep_stdout_for_data);
    let outputs = Outputs { game: Some(&args.output), is_forced: args.force, ..Outputs::default() };
    let done = watched(|watcher| {
        jobs::apply(
            &args.mods,
            &args.prefer,
            &args.game,
            outputs,
            &args.fit.options(args.limit.max_payload, watcher),
        )
    });
    words::print_done(
        &args.game.display().to_string(),
        &done.map_err(|error| words::advise(error, Doing::Apply))?,
        Doing::Apply,
    )
}
