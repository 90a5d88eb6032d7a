//! `rnc replace`.

use crate::batch::Log;
use crate::files::input::Input;
use crate::files::output::Guard;
use crate::flags::{StreamFlags, number};
use crate::game::image::ImageFlags;
use crate::game::slot::{self, Slot, SlotFlags};
use crate::report::usage;
use crate::streams::fit::TooLong;
use crate::streams::keys::KeyRing;
use crate::streams::reader::{Reader, gather_keys};
use crate::streams::style::Style;
use anyhow::{Context, Result, anyhow};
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
    #[command(flatten)]
    output: ImageFlags,
    #[command(flatten)]
    slot: SlotFlags,
    #[command(flatten)]
    stream: StreamFlags,
}

pub fn run(args: &Args) -> Result<()> {
    let (image_input, payload_input) = (Input::named(&args.image), Input::named(&args.payload));
    if image_input.is_stdin() && payload_input.is_stdin() {
        return usage("stdin can be read only once");
    }
    args.output.check(&Guard::new(args.output.force, [args.image.as_path(), args.payload.as_path()]))?;
    let payload = payload_input
        .read_payload(args.stream.limit.max_payload)
        .with_context(|| payload_input.to_string())?;
    let mut image = image_input.read_image().with_context(|| image_input.to_string())?;

    let place = format!("{image_input} at {:#x}", args.offset);
    let mut log = Log::new(&place);
    let packed = pack(&image, &payload, args, &mut log);
    log.print()?;
    let (old_len, stream) = packed.context(place)?;
    let original = if args.output.patch.is_some() { image.clone() } else { Vec::new() };
    slot::overwrite(&mut image, args.offset, old_len, &stream);
    args.output.finish(&original, image)
}

/// The old stream's length, and the new stream.
fn pack(image: &[u8], payload: &[u8], args: &Args, log: &mut Log) -> Result<(usize, Vec<u8>)> {
    let old = image
        .get(args.offset..)
        .with_context(|| format!("that is past its end: it has {} bytes", image.len()))?;
    let ring = KeyRing::new(|report| gather_keys(image, &args.stream.options(), report));
    let opened = Reader::new(&args.stream, ring).open(old)?;
    let (original, old_len) = (opened.header, opened.header.stream_len());
    let room = args.room.unwrap_or(old_len);
    let slot = Slot {
        container: image,
        offset: args.offset,
        original,
        style: Style::like(old, &opened)?,
        room: Some(room),
    };
    // The old stream is the best answer to its own payload, if the room and the target allow it.
    if payload == opened.payload
        && room >= old_len
        && let Ok(kept) = slot.keep(&args.slot, log)
    {
        return Ok((old_len, kept));
    }
    opened.require_key(log)?;
    match slot.pack(payload, &args.slot, log) {
        Err(error) if error.is::<TooLong>() => {
            Err(anyhow!("{error}. Make it simpler, or grant more with --room or --use-padding"))
        }
        packed => Ok((old_len, packed?)),
    }
}
