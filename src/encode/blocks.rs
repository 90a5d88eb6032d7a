//! Writes indexed streams and RNX chains, whose blocks are packed apart.

use crate::format::blocks::{END, FILL, INDEXED_MARK, PAGE, RAW, RNX_ALIGNMENT, RNX_PAGE};
use crate::format::header::HEADER_LEN;
use crate::{Error, Format, PackOptions};
use alloc::vec::Vec;

/// `pack_block` makes an ordinary stream of each block.
pub(super) fn pack(
    payload: &[u8],
    options: &PackOptions,
    pack_block: impl Fn(&[u8], &PackOptions) -> Result<Vec<u8>, Error>,
) -> Result<Vec<u8>, Error> {
    let format =
        if options.format == (Format::Rnx { byte_sum: true }) { Format::ByteSum } else { Format::Standard };
    let inner = PackOptions { format, pad_to: None, ..options.clone() };
    let pack_block = |block: &[u8]| pack_block(block, &inner);
    let stream = match options.format {
        Format::Indexed { block_kib, counts_header } => {
            indexed(payload, options, block_kib, counts_header, pack_block)?
        }
        _ => rnx(payload, pack_block)?,
    };
    match options.pad_to {
        Some(wanted) if wanted > stream.len() => Err(Error::CannotPad { size: stream.len(), wanted }),
        _ => Ok(stream),
    }
}

fn indexed(
    payload: &[u8],
    options: &PackOptions,
    block_kib: u8,
    counts_header: bool,
    pack_block: impl Fn(&[u8]) -> Result<Vec<u8>, Error>,
) -> Result<Vec<u8>, Error> {
    /// A larger block of noise would not fit its 16-bit size.
    const MOST_KIB: usize = 56;

    let value = usize::from(block_kib);
    if !(1..=MOST_KIB).contains(&value) {
        return Err(Error::OptionOutOfRange { option: "block size in KiB", value, min: 1, max: MOST_KIB });
    }
    let block_len = value << 10;
    let count = u16::try_from(payload.len().div_ceil(block_len)).map_err(|_| Error::PayloadTooLarge {
        size: payload.len(),
        limit: block_len * usize::from(u16::MAX),
    })?;
    let (mut sizes, mut blocks) = (Vec::new(), Vec::new());
    for block in payload.chunks(block_len) {
        let start = blocks.len();
        blocks.extend(&pack_block(block)?[HEADER_LEN..]);
        sizes.push(blocks.len() - start);
        blocks.resize(blocks.len().next_multiple_of(2), 0);
    }
    // A decoder stops before the end of a block, so the last one can hold filler.
    let spare = options.pad_to.unwrap_or(0).saturating_sub(HEADER_LEN + 2 * sizes.len() + blocks.len());
    if let Some(last) =
        sizes.last_mut().filter(|last| spare.is_multiple_of(2) && **last + spare <= u16::MAX.into())
    {
        *last += spare;
        blocks.resize(blocks.len() + spare, 0);
    }
    let packed_len = 2 * sizes.len() + blocks.len() + if counts_header { HEADER_LEN } else { 0 };
    let mut stream = [options.format.signature(), &[INDEXED_MARK + options.method as u8]].concat();
    stream.extend([payload.len(), packed_len].into_iter().flat_map(|len| (len as u32).to_be_bytes()));
    stream.extend(count.to_be_bytes());
    stream.extend([block_kib, 0, 0, 0]);
    for size in sizes {
        let reason = "a block is too long for its 16-bit size: use a larger chunk size";
        stream.extend(u16::try_from(size).or(Err(Error::OptionConflict { reason }))?.to_be_bytes());
    }
    stream.extend(blocks);
    Ok(stream)
}

fn rnx(payload: &[u8], pack_page: impl Fn(&[u8]) -> Result<Vec<u8>, Error>) -> Result<Vec<u8>, Error> {
    let mut chain = Vec::new();
    let mut pages = payload.chunks(RNX_PAGE).peekable();
    while let Some(page) = pages.next() {
        let is_last = pages.peek().is_none();
        if !is_last && page.iter().all(|&byte| byte == page[0]) {
            chain.extend([&FILL[..], &(page.len() as u16).to_be_bytes(), &[page[0], 0]].concat());
            continue;
        }
        let packed = pack_page(page)?;
        match is_last {
            true => chain.extend(packed),
            false if packed.len() < page.len() => chain.extend(PAGE.iter().chain(&packed[PAGE.len()..])),
            false => chain.extend([&RAW[..], &(page.len() as u32).to_be_bytes(), page].concat()),
        }
        chain.resize(chain.len().next_multiple_of(RNX_ALIGNMENT), 0);
    }
    chain.extend(END);
    Ok(chain)
}
