//! Grows a stream to an exact length.
//!
//! Zeros at the end would do, but each adds one to the leeway. Spending the bytes at the front costs no
//! leeway, so the payload's first bytes are written as literals, as many as the length allows.

use super::write::{self, Written};
use crate::decode::identify::identify;
use crate::decode::sink::Tokens;
use crate::format::old::Fields;
use crate::format::token::{Chunk, Sequence};
use crate::{Error, Format, Method, PackOptions};
use alloc::vec::Vec;

/// What is left of a match that loses its start. Length 2 would not reach as far in method 2.
const SHORTEST_REST: u32 = 3;

/// How far from the nearest length an exact one is sought, in payload bytes spelled out.
const NEARBY: usize = 32;

pub(crate) fn grow(
    stream: &[u8],
    payload: &[u8],
    options: &PackOptions,
    wanted: usize,
) -> Result<Vec<u8>, Error> {
    let cannot = Error::CannotPad { size: stream.len(), wanted };
    if options.method == Method::Stored || u32::try_from(wanted).is_err() {
        return Err(cannot);
    }
    let parsed = identify(stream, &options.reading())?;
    let mut tokens = Tokens::default();
    parsed.walk(&mut tokens)?;
    let source = write::in_coding_order(payload, options);
    let old = options.format == Format::Old;
    let rewrite = |prefix: usize, spare_bits: u32| -> Written {
        let options = &PackOptions { spare_bits, ..options.clone() };
        let mut writer = write::writer(&source, options);
        let mut left = prefix;
        for chunk in &tokens.0 {
            writer.chunk(&if old {
                split_matches(chunk, &mut left, options)
            } else {
                spell_out(chunk, &mut left)
            });
        }
        writer.finish()
    };

    let (mut fits, mut too_long) = (0, payload.len() + 1);
    while too_long - fits > 1 {
        let middle = fits.midpoint(too_long);
        *(if rewrite(middle, 0).len() <= wanted { &mut fits } else { &mut too_long }) = middle;
    }
    if old {
        // An old stream must use every byte. The length is not quite monotonic, so look around.
        let nearby = fits.saturating_sub(NEARBY)..fits + NEARBY;
        let trials =
            (0..u8::BITS).flat_map(|spare_bits| nearby.clone().map(move |prefix| (prefix, spare_bits)));
        let mut rewritten = trials.map(|(prefix, spare_bits)| rewrite(prefix, spare_bits));
        let exact = rewritten.find(|written| written.len() == wanted).ok_or(cannot)?;
        return Ok(exact.into_stream(payload, options));
    }
    let mut written = rewrite(fits, 0);
    written.pad(wanted - written.len());
    Ok(written.into_stream(payload, options))
}

/// Turns up to `left` matched bytes at the front of `chunk` into literals.
fn spell_out(chunk: &Chunk, left: &mut usize) -> Chunk {
    let mut result = Chunk::new();
    let mut carried = 0;
    for &Sequence { literals, length, distance } in chunk {
        let taken = (*left).min(length as usize) as u32;
        *left -= taken as usize;
        let taken = if taken > 0 && length - taken < SHORTEST_REST { length } else { taken };
        carried += literals + taken;
        if taken < length || length == 0 {
            result.push(Sequence { literals: carried, length: length - taken, distance });
            carried = 0;
        }
    }
    result
}

/// [`spell_out`] for the old formats, where a run has a longest length and a match's length moves its offset.
fn split_matches(chunk: &Chunk, left: &mut usize, options: &PackOptions) -> Chunk {
    let fields = Fields::new(options.method, options.widths());
    let mut result = Chunk::new();
    let mut carried = 0;
    for (i, &Sequence { literals, length, distance }) in chunk.iter().enumerate() {
        let run = carried + literals as usize;
        let (length, distance) = (length as usize, distance as usize);
        let next_run = chunk.get(i + 1).map_or(0, |next| next.literals as usize);
        let room = fields.longest_run() - run;
        if length > 0 && length <= *left && length + next_run <= room {
            *left -= length;
            carried = run + length;
            continue;
        }
        let most = (*left).min(room).min(length);
        let taken =
            (1..=most).rev().find(|taken| fields.match_bits(length - taken, distance).is_some()).unwrap_or(0);
        *left -= taken;
        result.push(Sequence::new(run + taken, length - taken, distance));
        carried = 0;
    }
    result
}
