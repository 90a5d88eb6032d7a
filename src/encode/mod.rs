//! Payload -> match finder -> parser -> chunks of tokens -> writer -> header -> stream.

mod blocks;
pub(crate) mod cycles;
mod finder;
pub(crate) mod huffman;
pub(crate) mod options;
pub(crate) mod padding;
pub(crate) mod parse;
mod quickest;
mod write;

use crate::format::limits;
use crate::format::old::Fields;
use crate::format::token::{Chunk, Sequence, span};
use crate::progress::{Tracker, Watcher};
use crate::{Error, Format, Level, Method, PackOptions};
use alloc::vec::Vec;
use cycles::Weight;
use write::Written;

/// What `Normal` gives for a quicker load in method 1. It costs about 0.1% of the size.
const NEARLY_FREE: Weight = Weight(10);

/// Packs `payload` into one stream.
///
/// Every payload gives a valid stream. It is also game-safe unless that cannot be done: the payload does
/// not shrink, needs over 255 chunks, or ends in a long stretch of noise. [`hazards`](crate::hazards) tells.
/// The one exception is the old format, which cannot hold a very long stretch without a match.
pub fn pack(payload: &[u8], options: &PackOptions) -> Result<Vec<u8>, Error> {
    pack_tracked(payload, options, &Tracker::default())
}

/// Like [`pack`], but `watcher` sees the progress and can stop it with [`Error::Cancelled`].
pub fn pack_watched(payload: &[u8], options: &PackOptions, watcher: Watcher) -> Result<Vec<u8>, Error> {
    pack_tracked(payload, options, &Tracker::new(Some(watcher)))
}

pub(crate) fn pack_tracked(
    payload: &[u8],
    options: &PackOptions,
    tracker: &Tracker,
) -> Result<Vec<u8>, Error> {
    options.bounds(payload.len())?;
    if options.format.has_blocks() {
        return blocks::pack(payload, options, |block, options| pack_tracked(block, options, tracker));
    }
    let has_choice = options.level != Level::ProPack && options.format.has_chunks(options.method);
    let written = if options.favor_speed && has_choice {
        // The lazy parser has no costs to weigh.
        let level = if options.level == Level::Fast { Level::Normal } else { options.level };
        let options = &options.clone().level(level);
        quickest::pack(payload, options, smallest(payload, options, tracker)?, tracker)?
    } else {
        smallest(payload, options, tracker)?
    };
    let stream = written.into_stream(payload, options);
    match options.pad_to {
        Some(wanted) if wanted > stream.len() => padding::grow(&stream, payload, options, wanted),
        _ => Ok(stream),
    }
}

/// The level's own stream, or another level's where that is better.
fn smallest(payload: &[u8], options: &PackOptions, tracker: &Tracker) -> Result<Written, Error> {
    let pack = |level| {
        let is_weighed = (level, options.method) == (Level::Normal, Method::One);
        pack_at(level, if is_weighed { NEARLY_FREE } else { Weight::NONE }, payload, options, tracker)
    };
    let mut written = pack(options.level)?;
    let rivals: &[Level] = match options.level {
        Level::Max if options.format == Format::Old => &[Level::Normal],
        // In method 2, `Max` has `Normal`'s parse.
        Level::Max if options.method == Method::Two => &[Level::ProPack],
        Level::Max => &[Level::Normal, Level::ProPack],
        // A better parse can shrink a tail that the lazy one lets grow.
        Level::Fast if written.leeway > limits::LEEWAY && written.len() <= payload.len() => &[Level::Normal],
        _ => &[],
    };
    for &level in rivals {
        let rival = pack(level)?;
        let rank = |stream: &Written| (stream.breaches(), stream.len());
        if rank(&rival) < rank(&written) {
            written = rival;
        }
    }
    Ok(written)
}

/// The stream of a parse that is already known.
pub(crate) fn write_parse(payload: &[u8], chunks: &[Chunk], options: &PackOptions) -> Vec<u8> {
    let mut writer = write::writer(payload, options);
    chunks.iter().for_each(|chunk| writer.chunk(chunk));
    writer.finish().into_stream(payload, options)
}

/// Parses at `level`. How the result is written is still up to `options`.
fn pack_at(
    level: Level,
    weight: Weight,
    payload: &[u8],
    options: &PackOptions,
    tracker: &Tracker,
) -> Result<Written, Error> {
    let bounds = options.clone().level(level).bounds(payload.len())?;
    let source = write::in_coding_order(payload, options);
    tracker.expect(payload.len());
    if (options.format, level) == (Format::Old, Level::ProPack) {
        let fields = Fields::new(options.method, options.widths());
        let tokens = parse::old_propack::parse(payload, options.method, &fields, bounds, tracker)?;
        // That packer wrote from the other end, so the bit byte that is not full is the first to be read.
        let bits = |it: &Sequence| {
            fields.run_bits(it.literals as usize)
                + fields.match_bits(it.length as usize, it.distance as usize).unwrap_or(0)
        };
        let options = &PackOptions {
            spare_bits: 7 - tokens.iter().map(bits).fold(0, u32::wrapping_add) % 8,
            ..options.clone()
        };
        let mut writer = write::writer(&source, options);
        writer.chunk(&tokens);
        return Ok(writer.finish());
    }
    let mut writer = write::writer(&source, options);
    let emit = &mut |chunk: &[_]| writer.chunk(chunk);
    match (options.method, level) {
        (Method::Stored, _) => tracker.advance(payload.len())?,
        _ if options.format == Format::Old => {
            parse::old::parse(&source, options.method, level, bounds, tracker, emit)?
        }
        (_, Level::ProPack) => {
            for chunk in parse::propack::Parser::new(payload, bounds, options) {
                emit(&chunk);
                tracker.advance(span(&chunk))?;
            }
        }
        (method, Level::Fast) => parse::lazy::parse(payload, method, bounds, tracker, emit)?,
        (method, _) => parse::segments::parse(payload, method, level, weight, bounds, tracker, emit)?,
    }
    Ok(writer.finish())
}
