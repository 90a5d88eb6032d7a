//! Sound of 8 bits and one channel, bare or in an 8SVX file, as WAV.

use super::{Form, Layout, Unfit, iff, unfit};
use crate::media::big_endian;
use hound::{SampleFormat, WavReader, WavSpec, WavWriter};
use std::io::Cursor;
use std::ops::Range;

/// The fields of `VHDR`.
const PLAYED_ONCE: usize = 0;
const REPEATED: usize = 4;
const RATE: usize = 12;
const OCTAVES: usize = 14;
const PACKING: usize = 15;

/// Where the samples lie, what they are as WAV, and what makes one signed.
fn samples(form: &Form, bytes: &[u8]) -> Result<(Range<usize>, WavSpec, u8), Unfit> {
    let spec = |sample_rate: u32| WavSpec {
        channels: 1,
        sample_rate: sample_rate.clamp(1, 1 << 20),
        bits_per_sample: 8,
        sample_format: SampleFormat::Int,
    };
    if form.layout != Some(Layout::Iff) {
        let flip = if form.signed == Some(true) { 0 } else { 0x80 };
        return Ok((
            form.skip.unwrap_or(0).min(bytes.len())..bytes.len(),
            spec(form.rate.unwrap_or(11_025)),
            flip,
        ));
    }
    let is_stereo = iff::chunk(bytes, b"CHAN").is_some_and(|it| big_endian(bytes, it.start, 4) == 6);
    let is_plain = |header: &Range<usize>| {
        header.len() > PACKING
            && bytes[header.start + OCTAVES] <= 1
            && bytes[header.start + PACKING] == 0
            && !is_stereo
    };
    let found = iff::chunk(bytes, b"VHDR").filter(is_plain).zip(iff::chunk(bytes, b"BODY"));
    let (header, body) = found.ok_or_else(|| unfit("it is an IFF sound of a kind that rnc does not read"))?;
    Ok((body, spec(big_endian(bytes, header.start + RATE, 2) as u32), 0))
}

pub(super) fn export(form: &Form, bytes: &[u8]) -> Result<Vec<u8>, Unfit> {
    let (place, spec, flip) = samples(form, bytes)?;
    let mut file = Cursor::new(Vec::with_capacity(place.len() + 64));
    let mut writer = WavWriter::new(&mut file, spec).map_err(unfit)?;
    bytes[place]
        .iter()
        .try_for_each(|byte| writer.write_sample((byte ^ flip) as i8))
        .and_then(|()| writer.finalize())
        .map_err(unfit)?;
    Ok(file.into_inner())
}

pub(super) fn import(form: &Form, old: &[u8], file: &[u8]) -> Result<Vec<u8>, Unfit> {
    let (place, wanted, flip) = samples(form, old)?;
    let damaged = |error| unfit(format!("it is not a WAV file that can be read: {error}"));
    let reader = WavReader::new(file).map_err(damaged)?;
    if reader.spec() != wanted {
        let words = |it: WavSpec| {
            format!(
                "{} Hz, {} bits and {}",
                it.sample_rate,
                it.bits_per_sample,
                crate::names::count(it.channels.into(), "channel")
            )
        };
        return Err(unfit(format!("it has {}, and must have {}", words(reader.spec()), words(wanted))));
    }
    let new: Vec<_> = reader
        .into_samples::<i8>()
        .map(|sample| sample.map(|it| it as u8 ^ flip))
        .collect::<Result<_, _>>()
        .map_err(damaged)?;
    let Some(header) = iff::chunk(old, b"VHDR").filter(|_| form.layout == Some(Layout::Iff)) else {
        return Ok([&old[..place.start], &new].concat());
    };
    let mut bytes = old.to_vec();
    if new.len() != place.len() {
        // The part that repeats is the end, and keeps its length if it can.
        let repeated = big_endian(old, header.start + REPEATED, 4).min(new.len());
        bytes[header.start + PLAYED_ONCE..][..8].copy_from_slice(
            [new.len() - repeated, repeated].map(|it| (it as u32).to_be_bytes()).as_flattened(),
        );
    }
    Ok(iff::with_chunk(&bytes, &place, &new))
}
