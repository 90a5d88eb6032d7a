//! `rnc build`.

use super::building::{BuildFlags, ColourFlags};
use crate::cli::batch::watched;
use crate::cli::flags::PayloadLimit;
use crate::cli::words::{self, Doing};
use crate::disk::jobs;
use crate::game::BuildOptions;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "Only edited payloads are packed. All else comes back byte for byte.\nDIR/rnc.toml can hold the same settings, and a flag overrides it."
)]
pub struct Args {
    /// A folder that `rnc extract` wrote, or a zip of one
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The unchanged game; DIR then needs only the manifest and the edited files
    #[arg(long, value_name = "GAME")]
    source: Option<PathBuf>,
    #[command(flatten)]
    flags: BuildFlags,
    /// Write the edits as a mod, which fits other dumps of the game too
    #[arg(long = "mod", value_name = "FILE.zip", group = "result")]
    mod_zip: Option<PathBuf>,
    #[command(flatten)]
    colours: ColourFlags,
    /// Pack every stream again, edited or not
    #[arg(long)]
    repack: bool,
    /// Add the files in DIR/files that the folder, zip or disk did not have
    #[arg(long)]
    new_files: bool,
    #[command(flatten)]
    limit: PayloadLimit,
}

pub fn run(args: &Args) -> Result<()> {
    let done = watched(|watcher| {
        let options = BuildOptions {
            repack: args.repack,
            new_files: args.new_files,
            ..args.colours.over(args.flags.fit.options(args.limit.max_payload, watcher))
        };
        jobs::build(
            &args.folder,
            args.source.as_deref(),
            jobs::Outputs { mod_zip: args.mod_zip.as_deref(), ..args.flags.outputs() },
            &options,
        )
    });
    words::print_done(
        &args.folder.display().to_string(),
        &done.map_err(|error| words::advise(error, Doing::Build))?,
        Doing::Build,
    )
}
