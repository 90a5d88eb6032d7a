//! `rnc apply`.

use crate::cli::files::image::{self, Outputs};
use crate::cli::files::input::Input;
use crate::cli::files::output::Guard;
use crate::cli::files::staging::Staging;
use crate::cli::files::store::Store;
use crate::cli::report::{self, count};
use crate::cli::words::{self, explain};
use crate::game::{self, Memory};
use anyhow::{Context, Result};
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
    let (input, store) = (Input::named(&args.patch), Store::open(&args.game));
    let guard = Guard::new(args.force, [args.patch.as_path(), args.game.as_path()]);
    let patch = input.read_image().with_context(|| input.to_string())?;
    let apply = |to| {
        game::apply(&patch, store.game(), to)
            .map_err(explain)
            .with_context(|| format!("cannot apply {input}"))
    };
    if store.is_folder() {
        let staging = Staging::new(&args.output, &guard)?;
        let report = apply(&staging)?;
        words::print_changes(&report)?;
        staging.commit()?;
        report::note(format!("wrote {} into {}", count(report.files.len(), "file"), args.output.display()));
        return Ok(());
    }
    image::check(Some(&args.output), None, &guard)?;
    let built = Memory::new();
    let report = apply(&built)?;
    words::print_changes(&report)?;
    Outputs::of_image(&args.output, built, &report)?.write(&guard.with(store.files_read()))
}
