//! `rnc convert`.

use super::building::ColourFlags;
use crate::cli::batch::watched;
use crate::cli::report;
use crate::cli::words::{self, Doing};
use crate::disk::input::is_dash;
use crate::disk::jobs::Done;
use crate::disk::rewriting;
use crate::disk::single::Original;
use crate::game::{BuildOptions, Report};
use anyhow::Result;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rnc convert work --screenshot title.png\n  \
    rnc convert TITLE.RAW -o title.png --set layout=planes --set width=320 --set depth=5\n  \
    rnc convert title.png --like TITLE.RAW -o NEW.RAW --set layout=planes --set width=320 --set depth=5")]
pub struct Args {
    /// An extract folder, whose assets are written again by today's rules with all edits. Or a game's file, packed or
    /// not. With --like, an edited PNG, WAV, text, .po file, palette or folder of sprites
    #[arg(value_name = "DIR|FILE")]
    file: PathBuf,
    /// For a folder: a screenshot, which gives the pictures on it their layout and colours; repeat it for several
    #[arg(long, value_name = "FILE.png", conflicts_with = "output")]
    screenshot: Vec<PathBuf>,
    /// For a folder that has only the manifest and the edited files: the unchanged game
    #[arg(long, value_name = "GAME", conflicts_with = "output")]
    source: Option<PathBuf>,
    /// For a file: where to write the result
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The game's file that FILE was made from; the result is packed if that is
    #[arg(long, value_name = "ORIGINAL", requires = "output")]
    like: Option<PathBuf>,
    /// The game's file that has the colours, or a .gpl file
    #[arg(long, value_name = "FILE", requires = "output")]
    palette: Option<String>,
    /// The code page of a text, such as cp437 or latin-1, or a .tbl file
    #[arg(long, value_name = "NAME", requires = "output")]
    code_page: Option<String>,
    /// A key of an [[asset]] in rnc.toml, such as kind=sound, rate=11025 or width=320
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting, requires = "output")]
    set: Vec<(String, String)>,
    #[command(flatten)]
    colours: ColourFlags,
    /// Overwrite outputs that exist
    #[arg(short, long)]
    force: bool,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.trim().into(), value.trim().into()))
        .ok_or("it must be KEY=VALUE")
}

pub fn run(args: &Args) -> Result<()> {
    match (rewriting::is_extract_folder(&args.file), &args.output) {
        (true, None) => convert_folder(args),
        (true, Some(_)) => report::usage("an extract folder is converted in its place, so it takes no -o"),
        (false, Some(output)) => convert_file(args, output),
        (false, None) => {
            report::usage("name a folder that `rnc extract` wrote, or a file and its output with -o")
        }
    }
}

fn convert_folder(args: &Args) -> Result<()> {
    let done = watched(|watcher| {
        let options = args.colours.over(BuildOptions { watcher, ..BuildOptions::default() });
        rewriting::convert(&args.file, args.source.as_deref(), &args.screenshot, &options)
    });
    let done = done.map_err(|error| words::advise(error, Doing::Other))?;
    words::print_findings("", &done.outcome)?;
    if let Some(aside) = done.set_aside {
        let files = report::count(aside.files, "file");
        report::note(format!(
            "your edits are carried over, and {files} of yours are kept in {}",
            aside.folder.display()
        ));
    }
    words::print_converted(&done.outcome, &args.file);
    Ok(())
}

fn convert_file(args: &Args, output: &Path) -> Result<()> {
    let extension = args.file.extension().unwrap_or_default();
    let is_edit = args.file.is_dir()
        || ["png", "wav", "gpl", "po"].iter().any(|own| extension.eq_ignore_ascii_case(own));
    if is_edit && args.like.is_none() {
        return report::usage("an edit is laid over the file that it was made from: name that with --like");
    }
    if is_dash(output) {
        report::keep_stdout_for_data();
    }
    let mut settings = args.set.clone();
    settings.extend(args.palette.clone().map(|path| ("palette".into(), path)));
    settings.extend(args.code_page.clone().map(|name| ("code-page".into(), name)));
    let original = Original::open(args.like.as_ref().unwrap_or(&args.file), settings)?;
    let done = match args.like {
        Some(_) => {
            original.import(&args.file, output, args.force, &args.colours.over(BuildOptions::default()))
        }
        None => original.export(output, args.force).map(|(written, form)| {
            report::note(format!("read with {form}"));
            Done { report: Report::default(), written }
        }),
    };
    words::print_done("", &done.map_err(|error| words::advise(error, Doing::Convert))?, Doing::Convert)
}
