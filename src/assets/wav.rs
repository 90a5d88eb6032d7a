//! WAV files as editors and pipes write them, and their way into another rate, depth and number of channels.

use super::{Unfit, unfit};
use crate::media::little_endian;
use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Async, FixedAsync, Resampler, SincInterpolationParameters};
use std::fmt;

const WHOLE_NUMBERS: usize = 1;
const FLOATS: usize = 3;
/// The true kind then stands further on.
const EXTENSIBLE: usize = 0xFFFE;

const RATES: std::ops::RangeInclusive<u32> = 1000..=768_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Spec {
    pub rate: u32,
    pub channels: usize,
    pub bits: usize,
    pub is_float: bool,
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} Hz, {} bits and {}",
            self.rate,
            self.bits,
            crate::names::count(self.channels, "channel")
        )
    }
}

impl Spec {
    fn frame_len(&self) -> usize {
        self.channels * self.bits / 8
    }

    /// A sample, from -1 to 1.
    fn level(&self, sample: &[u8]) -> f32 {
        let level = match *sample {
            [byte] => (f32::from(byte) - 128.0) / 128.0,
            [a, b, c, d] if self.is_float => f32::from_le_bytes([a, b, c, d]),
            [a, b, c, d, e, f, g, h] => f64::from_le_bytes([a, b, c, d, e, f, g, h]) as f32,
            [.., low, high] => f32::from(i16::from_le_bytes([low, high])) / 32768.0,
            [] => 0.0,
        };
        if level.is_finite() { level.clamp(-1.0, 1.0) } else { 0.0 }
    }

    fn push(&self, level: f32, data: &mut Vec<u8>) {
        match self.bits {
            8 => data.push((level * 128.0 + 128.0).round() as u8),
            32 if self.is_float => data.extend(level.to_le_bytes()),
            64 => data.extend(f64::from(level).to_le_bytes()),
            bits => data
                .extend(&(i32::from((level * 32768.0).round() as i16) << 16).to_le_bytes()[4 - bits / 8..]),
        }
    }
}

pub(super) struct Wav<'a> {
    pub spec: Spec,
    pub data: &'a [u8],
}

/// A writer that cannot know the length of a chunk, as in a pipe, states none or about the largest.
const OPEN_LEN: usize = 0x7FFF_0000;

/// The bytes of the first chunk of this name, and how many more its header promises.
fn chunk<'a>(file: &'a [u8], name: &[u8; 4]) -> Option<(&'a [u8], usize)> {
    let mut rest = file.get(12..)?;
    loop {
        let (header, behind) = rest.split_at_checked(8)?;
        let len = little_endian(header, 4, 4);
        if header.starts_with(name) {
            let has_whole_len = little_endian(file, 4, 4).saturating_add(8) == file.len();
            return Some(match len {
                0 if !has_whole_len => (behind, 0),
                OPEN_LEN.. => (behind, 0),
                _ => (&behind[..len.min(behind.len())], len.saturating_sub(behind.len())),
            });
        }
        rest = behind.get(len..)?;
        // Not every writer pads a chunk of odd length.
        if len % 2 == 1 && rest.first().is_some_and(|byte| !byte.is_ascii_alphabetic()) {
            rest = &rest[1..];
        }
    }
}

impl<'a> Wav<'a> {
    pub fn read(file: &'a [u8]) -> Result<Self, Unfit> {
        let is_wav = file.starts_with(b"RIFF") && file.get(8..12) == Some(b"WAVE");
        let (true, Some((format, _)), Some((data, _))) = (is_wav, chunk(file, b"fmt "), chunk(file, b"data"))
        else {
            return Err(unfit("it is not a WAV file that can be read"));
        };
        let word = |at| little_endian(format, at, 2);
        let kind = if word(0) == EXTENSIBLE { word(24) } else { word(0) };
        let spec = Spec {
            rate: little_endian(format, 4, 4) as u32,
            channels: word(2),
            bits: word(14),
            is_float: kind == FLOATS,
        };
        if !matches!((kind, spec.bits), (WHOLE_NUMBERS, 8 | 16 | 24 | 32) | (FLOATS, 32 | 64))
            || spec.channels == 0
        {
            return Err(unfit("it is a compressed WAV file: save it as PCM"));
        }
        Ok(Self { spec, data: &data[..data.len() / spec.frame_len() * spec.frame_len()] })
    }

    /// The same for a file that is to go into a game, which must be whole.
    pub fn read_whole(file: &'a [u8]) -> Result<Self, Unfit> {
        let wav = Self::read(file)?;
        match chunk(file, b"data") {
            Some((_, missing @ 1..)) => Err(unfit(format!(
                "it is cut short, by {}: save it again",
                crate::names::count(missing, "byte")
            ))),
            _ if wav.data.is_empty() => {
                Err(unfit("it has no samples: for silence, save a short quiet sound"))
            }
            _ => Ok(wav),
        }
    }

    pub fn write(&self) -> Vec<u8> {
        let Spec { rate, channels, bits, is_float } = self.spec;
        let word = |number: usize| (number as u16).to_le_bytes();
        let long = |number: usize| (number as u32).to_le_bytes();
        let pad = &[0][..self.data.len() % 2];
        let fields: [&[u8]; 14] = [
            b"RIFF",
            &long(36 + self.data.len() + pad.len()),
            b"WAVEfmt ",
            &long(16),
            &word(if is_float { FLOATS } else { WHOLE_NUMBERS }),
            &word(channels),
            &rate.to_le_bytes(),
            &long((rate as usize).wrapping_mul(self.spec.frame_len())),
            &word(self.spec.frame_len()),
            &word(bits),
            b"data",
            &long(self.data.len()),
            self.data,
            pad,
        ];
        fields.concat()
    }

    /// Its samples in another form. If the channels are not as many, each gets the mix of them all.
    pub fn converted(&self, to: Spec) -> Result<Vec<u8>, Unfit> {
        let from = self.spec;
        if from == to {
            return Ok(self.data.into());
        }
        let kept = if from.channels == to.channels { from.channels } else { 1 };
        let group_len = from.frame_len() / kept;
        let mut channels = Vec::new();
        for nth in 0..kept {
            let mixed = |frame: &[u8]| {
                let samples = frame[nth * group_len..][..group_len].chunks(from.bits / 8);
                samples.map(|sample| from.level(sample)).sum::<f32>() / (from.channels / kept) as f32
            };
            let levels: Vec<f32> = self.data.chunks_exact(from.frame_len()).map(mixed).collect();
            channels.push(if from.rate == to.rate {
                levels
            } else {
                resampled(&levels, from.rate, to.rate)?
            });
        }
        let mut data = Vec::new();
        for at in 0..channels[0].len() {
            channels.iter().cycle().take(to.channels).for_each(|levels| to.push(levels[at], &mut data));
        }
        Ok(data)
    }
}

fn resampled(levels: &[f32], from: u32, to: u32) -> Result<Vec<f32>, Unfit> {
    if let Some(rate) = [from, to].iter().find(|rate| !RATES.contains(rate)) {
        return Err(unfit(format!("a rate of {rate} Hz cannot be converted")));
    }
    let ratio = f64::from(to) / f64::from(from);
    let parameters = SincInterpolationParameters::default();
    let mut resampler =
        Async::<f32>::new_sinc(ratio, 1.0, &parameters, 1024, 1, FixedAsync::Input).map_err(unfit)?;
    let input = InterleavedSlice::new(levels, 1, levels.len()).map_err(unfit)?;
    Ok(resampler.process_all(&input, levels.len(), None).map_err(unfit)?.take_data())
}
