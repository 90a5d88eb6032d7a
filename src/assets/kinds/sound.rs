//! A game's sound: bare samples of 8 bits, an 8SVX file or a WAV file.

use super::{AssetKind, Convert, one_file, only_file};
use crate::assets::splice::{self, Splice};
use crate::assets::wav::{Spec, Wav};
use crate::assets::{Files, Layout, Leniency, Material, Remark, Taken, Unfit, iff, unfit};
use crate::media::big_endian;
use std::ops::Range;

/// The fields of `VHDR`.
const PLAYED_ONCE: usize = 0;
const REPEATED: usize = 4;
const RATE: usize = 12;
const OCTAVES: usize = 14;
const PACKING: usize = 15;

/// What `CHAN` has for two channels.
const STEREO: usize = 6;

settings!(Sound {
    layout: Layout,
    /// The bytes in front of the first sample.
    skip: usize,
    rate: u32,
    signed: bool,
});

const USUAL_RATE: u32 = 11_025;

impl Sound {
    /// How long a payload of bare samples plays.
    pub fn seconds(&self, bytes: usize) -> Option<f64> {
        let samples = bytes.saturating_sub(self.skip.unwrap_or(0));
        self.layout.is_none().then(|| samples as f64 / f64::from(self.rate.unwrap_or(USUAL_RATE)))
    }
}

/// Samples of 8 bits and one channel.
struct Samples {
    place: Range<usize>,
    rate: u32,
    is_signed: bool,
    /// Where an 8SVX file has its `VHDR`.
    header: Option<usize>,
}

impl Samples {
    fn find(form: &Sound, bytes: &[u8]) -> Result<Self, Unfit> {
        if form.layout != Some(Layout::Iff) {
            let place = form.skip.unwrap_or(0).min(bytes.len())..bytes.len();
            return Ok(Self {
                place,
                rate: form.rate.unwrap_or(USUAL_RATE),
                is_signed: form.signed == Some(true),
                header: None,
            });
        }
        let is_stereo =
            iff::chunk(bytes, b"CHAN").is_some_and(|place| big_endian(bytes, place.start, 4) == STEREO);
        let is_plain = |header: &[u8]| header.len() > PACKING && header[OCTAVES] <= 1 && header[PACKING] == 0;
        match (iff::chunk(bytes, b"VHDR"), iff::chunk(bytes, b"BODY")) {
            (Some(header), Some(place)) if is_plain(&bytes[header.clone()]) && !is_stereo => {
                let rate = big_endian(bytes, header.start + RATE, 2) as u32;
                Ok(Self { place, rate, is_signed: true, header: Some(header.start) })
            }
            _ => Err(unfit("it is an IFF sound of a kind that rnc does not read")),
        }
    }

    fn spec(&self) -> Spec {
        Spec { rate: self.rate.clamp(1, 1 << 20), channels: 1, bits: 8, is_float: false }
    }

    /// From the game's samples to those of a WAV file, or back.
    fn flipped(&self, samples: &[u8]) -> Vec<u8> {
        let flip = if self.is_signed { 0x80 } else { 0 };
        samples.iter().map(|sample| sample ^ flip).collect()
    }

    fn replaced(&self, old: &[u8], new: &[u8]) -> Vec<u8> {
        let Some(header) = self.header else { return [&old[..self.place.start], new].concat() };
        let mut bytes = old.to_vec();
        if new.len() != self.place.len() {
            // The part that repeats is the end, and keeps its length if it can.
            let repeated = big_endian(old, header + REPEATED, 4).min(new.len());
            let lengths = [new.len() - repeated, repeated].map(|len| (len as u32).to_be_bytes());
            bytes[header + PLAYED_ONCE..][..8].copy_from_slice(lengths.as_flattened());
        }
        iff::with_chunk(&bytes, &self.place, new)
    }
}

impl AssetKind for Sound {
    const NAME: &str = "sound";
    const FILE: &str = "WAV file";
}

impl Convert for Sound {
    fn extension(&self) -> Option<&str> {
        Some("wav")
    }

    fn export(&self, asset: &Material) -> Result<Files, Unfit> {
        if self.layout == Some(Layout::Wav) {
            return Ok(one_file("wav", asset.bytes));
        }
        let samples = Samples::find(self, asset.bytes)?;
        let data = samples.flipped(&asset.bytes[samples.place.clone()]);
        Ok(one_file("wav", Wav { spec: samples.spec(), data: &data }.write()))
    }

    fn take_back(&self, asset: &Material, files: &Files, _: Leniency) -> Result<Taken, Unfit> {
        let (old, file) = (asset.bytes, only_file(files));
        let is_wav = self.layout == Some(Layout::Wav);
        if is_wav && file == old {
            return Ok(Taken::default());
        }
        let new = Wav::read_whole(file)?;
        let (spec, bytes) = if is_wav {
            // A game that has compressed WAV files takes plain ones too.
            let spec = Wav::read(old).map_or(Spec { bits: 16, is_float: false, ..new.spec }, |old| old.spec);
            (spec, Wav { spec, data: &new.converted(spec)? }.write())
        } else {
            let samples = Samples::find(self, old)?;
            (samples.spec(), samples.replaced(old, &samples.flipped(&new.converted(samples.spec())?)))
        };
        let mut taken = Taken::of(self.changes(asset, &bytes));
        if new.spec != spec {
            taken.remarks.push(Remark::Adapted(format!("converted from {} to {spec}", new.spec)));
        }
        Ok(taken)
    }

    fn changes(&self, asset: &Material, new: &[u8]) -> Vec<Splice> {
        match self.layout {
            Some(Layout::Iff) => iff::changes(asset.bytes, new, false),
            _ => splice::between(asset.bytes, new),
        }
    }
}
