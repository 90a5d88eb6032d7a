//! Joins the coders of a 7z block into one reader.

use super::header::{Block, Coder, bad};
use crate::media::bundle::{HAS_PASSWORD, MOST_BYTES, OTHER_METHOD, damaged};
use lzma_rust2::filter::{bcj::BcjReader, bcj2::Bcj2Reader, delta::DeltaReader};
use lzma_rust2::{Lzma2Reader, LzmaReader};
use std::io::{self, Cursor, Read};

type Reader = Box<dyn Read>;

/// 7-Zip's own highest level takes less.
const MOST_PPMD_MEMORY: u32 = 256 << 20;

fn decoder(coder: &Coder, mut inputs: Vec<Reader>) -> io::Result<Reader> {
    if coder.size > MOST_BYTES {
        return Err(bad());
    }
    if coder.method == [3, 3, 1, 0x1B] && inputs.len() == 4 {
        return Ok(Box::new(Bcj2Reader::new(inputs, coder.size)));
    }
    let input = inputs.pop().ok_or_else(bad)?;
    // A dictionary need be no larger than what it unpacks, whatever the header says.
    let dictionary = |stated: u64| stated.min(coder.size).max(4096) as u32;
    Ok(match (&coder.method[..], &coder.properties[..]) {
        ([0], _) => input,
        ([3, 1, 1], &[settings, a, b, c, d, ..]) => {
            let size = dictionary(u32::from_le_bytes([a, b, c, d]).into());
            Box::new(LzmaReader::new_with_props(input, coder.size, settings, size, None)?)
        }
        ([0x21], &[bits @ ..=40, ..]) => {
            Box::new(Lzma2Reader::new(input, dictionary(u64::from(2 | bits & 1) << (bits / 2 + 11)), None))
        }
        ([3, 4, 1], &[order, a, b, c, d, ..]) if u32::from_le_bytes([a, b, c, d]) <= MOST_PPMD_MEMORY => {
            Box::new(
                ppmd_rust::Ppmd7Decoder::new(input, order.into(), u32::from_le_bytes([a, b, c, d]))
                    .map_err(|_| bad())?,
            )
        }
        ([4, 1, 8], _) => Box::new(flate2::read::DeflateDecoder::new(input)),
        ([4, 2, 2], _) => Box::new(bzip2::read::MultiBzDecoder::new(input)),
        ([3], &[distance, ..]) => Box::new(DeltaReader::new(input, usize::from(distance) + 1)),
        ([3, 3, 1, 3], _) => Box::new(BcjReader::new_x86(input, 0)),
        ([3, 3, 2, 5], _) => Box::new(BcjReader::new_ppc(input, 0)),
        ([3, 3, 5, 1], _) => Box::new(BcjReader::new_arm(input, 0)),
        ([0x0A], _) => Box::new(BcjReader::new_arm64(input, 0)),
        ([6, 0xF1, 7, 1], _) => return Err(damaged(HAS_PASSWORD)),
        _ => return Err(damaged(OTHER_METHOD)),
    })
}

/// The output of a coder. Each coder and each packed stream is used once, so no binding can loop.
fn output(
    block: &Block,
    nth: usize,
    unused: &mut Vec<usize>,
    packed: &mut [Option<Vec<u8>>],
) -> io::Result<Reader> {
    unused.swap_remove(unused.iter().position(|&coder| coder == nth).ok_or_else(bad)?);
    let coder = &block.coders[nth];
    let first: usize = block.coders[..nth].iter().map(|before| before.inputs).sum();
    let mut inputs: Vec<Reader> = Vec::new();
    for input in first..first + coder.inputs {
        inputs.push(match block.bindings.iter().find(|(bound, _)| *bound == input) {
            Some(&(_, source)) => output(block, source, unused, packed)?,
            None => {
                let stream = block.packed_inputs.iter().position(|&own| own == input);
                Box::new(Cursor::new(
                    stream.and_then(|stream| packed.get_mut(stream)?.take()).ok_or_else(bad)?,
                ))
            }
        });
    }
    Ok(Box::new(decoder(coder, inputs)?.take(coder.size)))
}

pub(super) fn reader(block: &Block, packed: Vec<Vec<u8>>) -> io::Result<Reader> {
    let mut packed: Vec<_> = packed.into_iter().map(Some).collect();
    output(block, block.last_coder()?, &mut (0..block.coders.len()).collect(), &mut packed)
}
