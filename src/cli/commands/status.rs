//! `rnc status`.

use super::building::{ColourFlags, FitFlags};
use crate::cli::batch::watched;
use crate::cli::flags::PayloadLimit;
use crate::cli::report;
use crate::cli::words::{self, Doing};
use crate::disk::looking;
use crate::game::front::status::{Line, State};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "It packs each edit as `rnc build` would with the same flags, and writes nothing.")]
pub struct Args {
    /// A folder that `rnc extract` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The unchanged game; DIR then needs only the manifest and the edited files
    #[arg(long, value_name = "GAME")]
    source: Option<PathBuf>,
    /// Print only the paths of the edited and new files, for `git add`
    #[arg(long, conflicts_with = "json")]
    paths: bool,
    /// Print one JSON object for each asset
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    colours: ColourFlags,
    #[command(flatten)]
    fit: FitFlags,
    #[command(flatten)]
    limit: PayloadLimit,
}

fn describe(line: &Line) -> String {
    let state = match line.state {
        State::Edited => "edited",
        State::New => "new",
        State::Missing => "missing",
        State::Follows => "follows",
    };
    let name = if let [only] = &line.files[..] { only } else { &line.asset };
    let room = line.room.map_or("unlimited".into(), |room| room.to_string());
    let facts = [
        line.payload_bytes.map(|len| report::count(len, "byte")),
        line.stream_bytes.map(|len| format!("packs to {len}, room {room}")),
        line.translated
            .zip(line.strings)
            .map(|(done, all)| format!("{done} of {} translated", report::count(all, "string"))),
        line.fuzzy
            .filter(|&drafts| drafts > 0)
            .map(|drafts| format!("{drafts} fuzzy, which the game does not get")),
        match line.missing_bytes {
            Some(missing) => Some(format!("it does not fit, by {}", report::count(missing, "byte"))),
            None if line.state == State::Missing => None,
            None => line.problem.clone(),
        },
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    format!("{state:8}{name}{}{facts}", if facts.is_empty() { "" } else { ": " })
}

pub fn run(args: &Args) -> Result<()> {
    let status = watched(|watcher| {
        let options = args.colours.over(args.fit.options(args.limit.max_payload, watcher));
        looking::status(&args.folder, args.source.as_deref(), !args.paths, &options)
    });
    let status = status.map_err(|error| words::advise(error, Doing::Other))?;
    if args.paths {
        return status
            .lines
            .iter()
            .flat_map(|line| &line.files)
            .try_for_each(|path| report::result(args.folder.join(path).display()));
    }
    report::each(&status.lines, args.json, describe)?;
    status.lines.is_empty().then(|| report::note("nothing was edited"));
    match status.outcome {
        Ok(built) => words::print_findings("", &built),
        Err(error) => {
            words::causes(&error, Doing::Build)
                .into_iter()
                .for_each(|cause| report::warn(format!("a build would fail: {cause}")));
            Ok(())
        }
    }
}
