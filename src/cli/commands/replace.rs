//! `rnc replace`.

use super::building::{self, BuildFlags};
use crate::cli::batch::watched;
use crate::cli::files::input::Input;
use crate::cli::files::output::Guard;
use crate::cli::files::store::Store;
use crate::cli::flags::{FlatFlag, StreamFlags, number};
use crate::cli::report::usage;
use crate::cli::words::Doing;
use crate::game::{self, Memory, PatchFormat, Replacement};
use anyhow::{Context, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(mut_arg("patch", |arg| arg.help("Write the changes as a patch: FILE.bps or FILE.ips")))]
pub struct Args {
    /// A ROM, a disk or any other file
    image: PathBuf,
    /// The new payload, not packed
    #[arg(value_name = "NEW")]
    payload: PathBuf,
    /// Where the old stream starts, as `rnc scan` shows it
    #[arg(long, value_name = "N", value_parser = number::<usize>)]
    offset: usize,
    /// The most bytes that the new stream may take [default: the old one's length]
    #[arg(long, value_name = "BYTES", value_parser = number::<usize>)]
    room: Option<usize>,
    /// Write the new stream at this offset, and leave the old one
    #[arg(long, value_name = "ADDRESS", value_parser = number::<u32>, conflicts_with_all = ["relocate", "room", "keep_length"])]
    move_to: Option<u32>,
    /// The offset of a pointer to the old stream, which must follow it; repeat it for several
    #[arg(long, value_name = "ADDRESS", value_parser = number::<usize>)]
    pointer: Vec<usize>,
    #[command(flatten)]
    flags: BuildFlags,
    #[command(flatten)]
    flat: FlatFlag,
    #[command(flatten)]
    stream: StreamFlags,
}

pub fn run(args: &Args) -> Result<()> {
    let (image, payload, flags) = (Input::named(&args.image), Input::named(&args.payload), &args.flags);
    if image.is_stdin() && payload.is_stdin() {
        return usage("stdin can be read only once");
    } else if flags.options(0, None)?.patch == Some(PatchFormat::Zip) {
        return usage("the patch of one stream must end in .bps or .ips");
    } else if (flags.expand.is_some() || !args.pointer.is_empty())
        && !flags.relocate
        && args.move_to.is_none()
    {
        return usage("--expand and --pointer need --move-to or --relocate");
    }
    let guard = Guard::new(flags.force, [args.image.as_path(), args.payload.as_path()]);
    flags.check(false, &guard)?;
    let payload = payload.read_payload(args.stream.limit.max_payload).with_context(|| payload.to_string())?;

    let mut replacement = Replacement::new(args.offset, &payload);
    (replacement.room, replacement.unpack, replacement.flat) =
        (args.room, args.stream.options(), args.flat.flat);
    (replacement.move_to, replacement.pointers) = (args.move_to.map(|to| to as usize), args.pointer.clone());
    let (store, built) = (Store::open(&args.image), Memory::new());
    let replaced = watched(None, |watcher| {
        anyhow::Ok(game::replace(store.game(), &replacement, &built, &flags.options(usize::MAX, watcher)?))
    })?;
    let mut report = building::print(replaced, &image.to_string(), Doing::Replace)?;
    let read = report.files.iter().map(|file| args.image.with_file_name(file)).collect::<Vec<_>>();
    flags.write_image(built, &mut report, &guard.with(read))
}
