//! `rnc revert`.

use crate::cli::report;
use crate::cli::words::{self, Doing};
use crate::disk::rewriting;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "What followed an asset goes back with it, such as a bank's index. Your own files are kept in DIR/set-aside-N."
)]
pub struct Args {
    /// A folder that `rnc extract` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// An asset's name, or the path of one of its files
    #[arg(required = true, value_name = "ASSET")]
    assets: Vec<PathBuf>,
    /// The unchanged game, if DIR has no copy of what is to go back
    #[arg(long, value_name = "GAME")]
    source: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let done = rewriting::revert(&args.folder, args.source.as_deref(), &args.assets);
    let done = done.map_err(|error| words::advise(error, Doing::Other))?;
    done.outcome.iter().try_for_each(|asset| report::result(format!("{asset}: as it was shipped")))?;
    if let Some(aside) = done.set_aside {
        report::note(format!(
            "kept {} of yours in {}",
            report::count(aside.files, "file"),
            aside.folder.display()
        ));
    }
    Ok(())
}
