//! Packs a new payload for the place of an old stream.

use super::survey::padding;
use super::warnings;
use crate::batch::Log;
use crate::flags::{Named, TargetFlag};
use crate::streams::fit::{Packer, require_loadable};
use crate::streams::style::Style;
use anyhow::{Context, Result, bail};
use rnc::{Error, Format, Header, Level, UnpackOptions};

/// A stream this close behind another may be found by adding the length and rounding up.
const ALIGNMENT_GAP: usize = 3;

#[derive(clap::Args)]
pub struct SlotFlags {
    /// The level to start at; it is raised until the stream fits
    #[arg(short, long, value_parser = Level::parser(), default_value = "normal")]
    level: Level,
    #[command(flatten)]
    target: TargetFlag,
    /// Let a stream grow into the run of 0x00 or 0xFF bytes behind it
    #[arg(long)]
    use_padding: bool,
    /// Pad a shorter stream inside, so that it keeps the original's packed length
    #[arg(long)]
    keep_length: bool,
}

/// An old stream in the file or payload that holds it.
pub struct Slot<'a> {
    pub container: &'a [u8],
    pub offset: usize,
    pub original: Header,
    pub style: Style,
    /// `None`: the stream takes what it needs, and what follows it moves.
    pub room: Option<usize>,
}

impl Slot<'_> {
    fn after(&self) -> &[u8] {
        &self.container[self.offset + self.original.stream_len()..]
    }

    /// Reads any stream that could be a neighbour of this one.
    fn neighbours(&self) -> UnpackOptions {
        match self.original.format {
            Format::Standard | Format::Old => UnpackOptions::new(),
            format => UnpackOptions::new().format(format),
        }
    }

    /// The room that the flags give, if nothing that we can recognise lies in it.
    fn granted(&self, flags: &SlotFlags) -> Result<Option<usize>> {
        let Some(room) = self.room else { return Ok(None) };
        let own = self.original.stream_len();
        let room = if flags.use_padding { room.max(own + padding(self.after())) } else { room };
        if room > own + self.after().len() {
            bail!(
                "a room of {room} bytes passes the end of its file: the most is {}",
                own + self.after().len()
            );
        }
        if room > own {
            // A limit of 0 stops each stream after its packed CRC, which is proof enough.
            let mut near = rnc::scan(self.after(), &self.neighbours().max_payload(0))
                .take_while(|next| next.offset < room - own);
            if let Some(next) =
                near.find(|next| matches!(next.payload, Ok(_) | Err(Error::PayloadTooLarge { .. })))
            {
                bail!("a room of {room} bytes runs into the next stream: the most is {}", own + next.offset);
            }
        }
        Ok(Some(room))
    }

    fn has_stream_behind(&self) -> bool {
        let behind = |gap| self.after().get(gap..).map(|next| Header::parse_with(next, &self.neighbours()));
        (0..=ALIGNMENT_GAP).any(|gap| matches!(behind(gap), Some(Ok(header)) if header.packed_len > 0))
    }

    /// The stream for `payload`. Its old size, new size and room are printed under the log's name.
    pub fn pack(&self, payload: &[u8], flags: &SlotFlags, log: &mut Log) -> Result<Vec<u8>> {
        let (old, room) = (self.original.stream_len(), self.granted(flags)?);
        let options = flags
            .keep_length
            .then_some(old)
            .into_iter()
            .fold(self.style.pack_options(), rnc::PackOptions::pad_to);
        let room = if flags.keep_length { Some(room.map_or(old, |room| room.min(old))) } else { room };
        // ProPack never wrote the old formats.
        let level = if (flags.level, self.style.format) == (Level::ProPack, Format::Old) {
            Level::Normal
        } else {
            flags.level
        };
        let packer = Packer { style: self.style, options, level, room, target: flags.target.target };
        let (stream, reached) = packer.pack(payload)?;
        packer.check_loadable(&stream, log)?;

        let new = Header::parse_with(&stream, &self.style.unpack_options())
            .context("cannot read the new stream")?;
        warnings::compare(&self.original, &new, log);
        if room.is_some() && stream.len() < old && self.has_stream_behind() {
            log.warn(
                "it is shorter, with another stream right behind it. If the game finds the next by adding the \
                 length, use --keep-length",
            );
        }
        self.report(stream.len(), room, reached.flag_name(), log);
        Ok(stream)
    }

    /// The old stream, for a payload that has not changed.
    pub fn keep(&self, flags: &SlotFlags, log: &mut Log) -> Result<Vec<u8>> {
        let stream = &self.container[self.offset..][..self.original.stream_len()];
        if let Some(target) = flags.target.target {
            let hazards = rnc::hazards(stream, &self.style.unpack_options(), Some(target))?;
            require_loadable(&hazards, target)?;
        }
        self.report(stream.len(), self.room, "kept as it was", log);
        Ok(stream.to_vec())
    }

    fn report(&self, new: usize, room: Option<usize>, how: &str, log: &mut Log) {
        let room = room.map_or("unlimited".into(), |room| room.to_string());
        log.result(format!(
            "{}: {} -> {new} bytes, room {room} ({how})",
            log.name(),
            self.original.stream_len()
        ));
    }
}

/// Writes `stream` over an old one of `old_len` bytes, and clears what is left of that.
pub fn overwrite(container: &mut [u8], offset: usize, old_len: usize, stream: &[u8]) {
    container[offset..][..old_len].fill(0);
    container[offset..][..stream.len()].copy_from_slice(stream);
}
