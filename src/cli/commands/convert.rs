//! `rnc convert`.

use crate::cli::report;
use crate::cli::words::{self, Doing};
use crate::disk::input::is_dash;
use crate::disk::jobs::Done;
use crate::disk::single::Original;
use crate::game::{BuildOptions, Report};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rnc convert TITLE.RAW -o title.png --set layout=planes --set width=320 --set depth=5\n  \
    rnc convert title.png --like TITLE.RAW -o NEW.RAW --set layout=planes --set width=320 --set depth=5"
)]
pub struct Args {
    /// A game's file, packed or not. With --like, an edited PNG, WAV, text, palette or folder of sprites
    file: PathBuf,
    /// Where to write the result
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The game's file that FILE was made from; the result is packed if that is
    #[arg(long, value_name = "ORIGINAL")]
    like: Option<PathBuf>,
    /// The game's file that has the colours
    #[arg(long, value_name = "FILE")]
    palette: Option<String>,
    /// The code page of a text, such as cp437 or latin-1
    #[arg(long, value_name = "NAME")]
    code_page: Option<String>,
    /// A key of an [[asset]] in rnc.toml, such as kind=sound, rate=11025 or width=320
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// Give a pixel the nearest colour if its palette lacks its own
    #[arg(long, requires = "like")]
    nearest: bool,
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
    let is_edit = args.file.is_dir()
        || args
            .file
            .extension()
            .is_some_and(|it| ["png", "wav", "gpl"].iter().any(|own| it.eq_ignore_ascii_case(own)));
    if is_edit && args.like.is_none() {
        return report::usage("an edit is laid over the file that it was made from: name that with --like");
    }
    is_dash(&args.output).then(report::keep_stdout_for_data);
    let named = [("palette", &args.palette), ("code-page", &args.code_page)]
        .into_iter()
        .filter_map(|(key, value)| Some((key.into(), value.clone()?)));
    let original = Original::open(
        args.like.as_ref().unwrap_or(&args.file),
        args.set.iter().cloned().chain(named).collect(),
    )?;
    let done = match args.like {
        Some(_) => original.import(
            &args.file,
            &args.output,
            args.force,
            &BuildOptions { nearest: args.nearest, ..BuildOptions::default() },
        ),
        None => original.export(&args.output, args.force).map(|(written, form)| {
            report::note(format!("read with {form}"));
            Done { report: Report::default(), written: vec![written] }
        }),
    };
    words::print_done("", &done.map_err(|error| words::advise(error, Doing::Convert))?, Doing::Convert)
}
