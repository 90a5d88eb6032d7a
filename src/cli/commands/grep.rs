//! `rnc grep`.

use crate::cli::batch::watched;
use crate::cli::flags::SearchFlags;
use crate::cli::report;
use crate::cli::words::{self, Doing};
use crate::disk::looking;
use crate::game::front::grep::Query;
use anyhow::{Result, ensure};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "A space also finds a line break. Assets have the names that `rnc extract --convert` gives them."
)]
pub struct Args {
    /// What to search for
    text: String,
    /// A game, in any form that `rnc extract` takes, or an extract folder with its edits
    game: PathBuf,
    /// TEXT is bytes in hex, such as 4e75
    #[arg(long, conflicts_with_all = ["ignore_case", "code_page"])]
    hex: bool,
    /// Find capital and small letters alike
    #[arg(short, long)]
    ignore_case: bool,
    /// The game's code page, such as cp437 or latin-1, or a .tbl file [default: that of its rules]
    #[arg(long, value_name = "NAME")]
    code_page: Option<String>,
    /// Print one JSON object for each hit
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    search: SearchFlags,
}

pub fn run(args: &Args) -> Result<()> {
    let query = Query {
        text: &args.text,
        is_hex: args.hex,
        ignores_case: args.ignore_case,
        code_page: args.code_page.as_deref(),
        table: None,
    };
    let hits = watched(|watcher| looking::grep(&query, &args.game, &args.search.options(watcher)));
    let hits = hits.map_err(|error| words::advise(error, Doing::Other))?;
    ensure!(!hits.is_empty(), "no asset of {} has that", args.game.display());
    report::each(&hits, args.json, |hit| format!("{} at {:#x}: {}", hit.asset, hit.offset, hit.text))
}
