//! `rnc extract`.

use crate::Watcher;
use crate::cli::batch::watched;
use crate::cli::files::input::is_dash;
use crate::cli::files::output::{Guard, resolve};
use crate::cli::files::staging::Staging;
use crate::cli::files::store::Store;
use crate::cli::flags::SearchFlags;
use crate::cli::report::{self, count, usage};
use crate::cli::words::{self, explain};
use crate::game::{self, Report};
use anyhow::{Context, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Edit what is in DIR/files, then run `rnc build DIR -o OUT`. Keys are recovered.")]
pub struct Args {
    /// A game folder, a ROM, a disk, a CD or its cue sheet, an RNCA archive or a packed program
    source: PathBuf,
    /// The folder to write
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Write into a DIR that is not empty; edited files are set aside
    #[arg(short, long)]
    force: bool,
    /// Give a disk's files their own names, and extract the plain ones too
    #[arg(long, conflicts_with = "flat")]
    by_name: bool,
    #[command(flatten)]
    search: SearchFlags,
}

pub fn run(args: &Args, watcher: Option<Watcher>) -> Result<Report> {
    if is_dash(&args.source) || args.source.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
        return usage("extract reads its source twice, so it cannot be a pipe");
    }
    let guard = Guard::new(args.force, [args.source.as_path()]);
    let (store, name) = (Store::open(&args.source), args.source.display().to_string());
    let staging = Staging::new(&args.output, &guard)?;
    let report = watched(watcher, |watcher| {
        let mut options = args.search.options(watcher);
        (options.by_name, options.location) = (args.by_name, Some(resolve(&args.source)));
        game::extract(store.game(), &staging, &options)
    });
    let report = report.map_err(explain).context(name.clone())?;
    words::print_findings(&name, &report)?;
    if let Some((files, folder)) = staging.commit_setting_aside()? {
        report::warn(format!(
            "{} that differed from the game's now lie in {}",
            count(files, "file"),
            folder.display()
        ));
    }
    let (streams, files) = (count(report.streams, "stream"), count(report.files.len(), "file"));
    report::note(format!("extracted {streams} from {files} into {}", args.output.join("files").display()));
    Ok(report)
}
