//! `rnc replace`.

use super::building::BuildFlags;
use crate::cli::batch::watched;
use crate::cli::flags::{FlatFlag, StreamFlags, number};
use crate::cli::words::{self, Doing};
use crate::disk::input::Input;
use crate::disk::{jobs, usage};
use crate::game::Replacement;
use anyhow::{Context, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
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
    } else if !flags.fit.free.is_empty() && !flags.fit.relocate {
        return usage("--free needs --relocate");
    } else if (flags.fit.expand.is_some() || !args.pointer.is_empty())
        && !flags.fit.relocate
        && args.move_to.is_none()
    {
        return usage("--expand and --pointer need --move-to or --relocate");
    }
    let payload = payload.read_payload(args.stream.limit.max_payload).with_context(|| payload.to_string())?;

    let mut replacement = Replacement::new(args.offset, &payload);
    (replacement.room, replacement.unpack, replacement.flat) =
        (args.room, args.stream.options(), args.flat.flat);
    (replacement.move_to, replacement.pointers) = (args.move_to.map(|to| to as usize), args.pointer.clone());
    let done = watched(|watcher| {
        jobs::replace(
            &args.image,
            &replacement,
            &[&args.payload],
            flags.outputs(),
            &flags.fit.options(usize::MAX, watcher),
        )
    });
    words::print_done(
        &image.to_string(),
        &done.map_err(|error| words::advise(error, Doing::Replace))?,
        Doing::Replace,
    )
}
