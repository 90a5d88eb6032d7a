//! `rnc extract`.

use crate::cli::batch::watched;
use crate::cli::flags::SearchFlags;
use crate::cli::report::{self, count};
use crate::cli::words::{self, Doing};
use crate::disk::rewriting::{self, Extras, Rewritten};
use crate::game::ReadOptions;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "Edit what is in DIR/files or DIR/assets, then run `rnc build DIR -o OUT`. Keys are recovered."
)]
pub struct Args {
    /// A game folder, a ROM, a disk, a CD or its cue sheet, a packed program, or an archive of any of them
    source: PathBuf,
    /// The folder to write
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Write into a DIR that is not empty; edited files are set aside, and rnc.toml is kept
    #[arg(short, long)]
    force: bool,
    /// Give a disk's files their own names, and extract the plain ones too
    #[arg(long, conflicts_with = "flat")]
    by_name: bool,
    /// Name files as --by-name does, and also write pictures, sounds and texts into DIR/assets
    #[arg(long)]
    convert: bool,
    /// A screenshot of the game, which gives the pictures on it their layout and colours; repeat it for several
    #[arg(long, value_name = "FILE.png", requires = "convert")]
    screenshot: Vec<PathBuf>,
    /// Start with the edits and settings of a mod
    #[arg(long = "mod", value_name = "FILE.zip")]
    with_mod: Option<PathBuf>,
    #[command(flatten)]
    search: SearchFlags,
}

pub fn run(args: &Args) -> Result<()> {
    let done = watched(|watcher| {
        let options =
            ReadOptions { by_name: args.by_name, convert: args.convert, ..args.search.options(watcher) };
        let extras = Extras { with_mod: args.with_mod.as_deref(), screenshots: &args.screenshot };
        rewriting::extract(&args.source, &args.output, extras, args.force, &options)
    });
    let Rewritten { outcome: report, set_aside } =
        done.map_err(|error| words::advise(error, Doing::Other))?;
    words::print_findings(&args.source.display().to_string(), &report)?;
    if let Some(rewriting::SetAside { files, folder }) = set_aside {
        report::warn(format!(
            "{} that differed from the game's now lie in {}",
            count(files, "file"),
            folder.display()
        ));
    }
    let (streams, files) = (count(report.streams, "stream"), count(report.files.len(), "file"));
    report::note(format!("extracted {streams} from {files} into {}", args.output.join("files").display()));
    if args.convert {
        words::print_converted(&report, &args.output);
    }
    Ok(())
}
