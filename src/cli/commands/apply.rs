//! `rnc apply`.

use crate::cli::report;
use crate::cli::words::{self, Doing};
use crate::disk::input::is_dash;
use crate::disk::jobs;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "A BPS patch names its release, and any other is refused. An IPS patch cannot tell.")]
pub struct Args {
    /// A BPS or IPS patch, or a zip that `rnc build --patch` wrote
    patch: PathBuf,
    /// The unchanged image or folder
    game: PathBuf,
    /// Where to write the result
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Overwrite outputs that exist
    #[arg(short, long)]
    force: bool,
}

pub fn run(args: &Args) -> Result<()> {
    is_dash(&args.output).then(report::keep_stdout_for_data);
    let done = jobs::apply(&args.patch, &args.game, &args.output, args.force);
    words::print_done(
        &args.game.display().to_string(),
        &done.map_err(|error| words::advise(error, Doing::Other))?,
        Doing::Other,
    )
}
