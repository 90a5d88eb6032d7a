//! The two formats that cut a payload into blocks: Acclaim's indexed streams, and RNX chains.

use super::header::HEADER_LEN;
use crate::{Error, Format, Header, Method};
use alloc::vec::Vec;
use core::ops::Range;

/// Added to the method byte of an indexed stream.
pub(crate) const INDEXED_MARK: u8 = 0x80;

pub(crate) const RNX_PAGE: usize = 16 << 10;
pub(crate) const RNX_ALIGNMENT: usize = 8;

/// What the records of an RNX chain start with.
pub(crate) const PAGE: &[u8; 4] = b"RNX\x01";
pub(crate) const LAST_PAGE: &[u8; 4] = b"RNC\x01";
pub(crate) const FILL: &[u8; 4] = b"FILL";
pub(crate) const RAW: &[u8; 4] = b"RAW!";
pub(crate) const END: &[u8; 4] = b"END!";

/// One part of the payload, and where the stream has it.
pub(crate) struct Block {
    pub payload_len: usize,
    /// Counted from the end of the stream's header.
    pub packed: Range<usize>,
    pub kind: BlockKind,
}

pub(crate) enum BlockKind {
    /// An RNX page has the four bytes of its checksums.
    Packed {
        check: Option<[u8; 4]>,
    },
    Raw,
    /// Its one byte, repeated.
    Fill,
}

fn number(bytes: &[u8], at: usize, width: usize) -> Result<usize, Error> {
    let field = bytes
        .get(at..at + width)
        .ok_or(Error::StreamCutShort { needed: at + width, available: bytes.len() })?;
    Ok(field.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

/// The header of a stream in one of these formats. An RNX chain is followed to its end.
pub(crate) fn read_header(stream: &[u8], format: Format) -> Result<Header, Error> {
    if let Format::Indexed { .. } = format {
        return indexed_header(stream);
    }
    let (blocks, len) = rnx_blocks(stream)?;
    let payload_len = blocks.iter().fold(0usize, |sum, block| sum.saturating_add(block.payload_len));
    let has_crc = |block: &Block| match block.kind {
        BlockKind::Packed { check: Some([_, _, high, low]) } => {
            super::crc::crc16(&stream[block.packed.clone()]) == u16::from_be_bytes([high, low])
        }
        _ => true,
    };
    Ok(Header::plain(Format::Rnx { byte_sum: !blocks.iter().all(has_crc) }, Method::One, payload_len, len))
}

/// The blocks of a stream whose header came from [`read_header`].
pub(crate) fn list(header: &Header, packed: &[u8]) -> Result<Vec<Block>, Error> {
    let Format::Indexed { block_kib, .. } = header.format else { return Ok(rnx_blocks(packed)?.0) };
    let size = usize::from(block_kib) << 10;
    let count = header.payload_len.div_ceil(size);
    let mut at = 2 * count;
    let block = |index: usize| {
        let start = at;
        at += number(packed, 2 * index, 2)?.next_multiple_of(2);
        let payload_len = size.min(header.payload_len - index * size);
        Ok(Block { payload_len, packed: start..at, kind: BlockKind::Packed { check: None } })
    };
    (0..count).map(block).collect()
}

fn indexed_header(stream: &[u8]) -> Result<Header, Error> {
    let method = match *stream {
        [b'R', b'N', b'C', byte @ (0x81 | 0x82), ..] => Method::try_from(byte - INDEXED_MARK)?,
        _ => return Err(Error::NotRnc),
    };
    let (payload_len, stated, count) = (number(stream, 4, 4)?, number(stream, 8, 4)?, number(stream, 12, 2)?);
    let block_kib = number(stream, 14, 1)? as u8;
    if block_kib == 0 || count != payload_len.div_ceil(usize::from(block_kib) << 10) {
        return Err(Error::BadBlocks { reason: "its block count does not match its length" });
    }
    let sizes = (0..count).map(|index| Ok(number(stream, HEADER_LEN + 2 * index, 2)?.next_multiple_of(2)));
    let packed_len = sizes.sum::<Result<usize, Error>>()?.saturating_add(2 * count);
    if stated != packed_len && stated.checked_sub(HEADER_LEN) != Some(packed_len) {
        return Err(Error::BadBlocks { reason: "its block sizes do not add up to its packed length" });
    }
    let format = Format::Indexed { block_kib, counts_header: stated != packed_len };
    Ok(Header::plain(format, method, payload_len, packed_len))
}

/// The blocks of the chain at the front of `bytes`, and its length.
fn rnx_blocks(bytes: &[u8]) -> Result<(Vec<Block>, usize), Error> {
    let (mut blocks, mut at) = (Vec::new(), 0);
    loop {
        let field = |offset, width| number(bytes, at + offset, width);
        let span = |offset: usize, len: usize| at + offset..(at + offset).saturating_add(len);
        let (payload_len, packed, kind) = match bytes.get(at..).and_then(<[u8]>::first_chunk) {
            Some(PAGE | LAST_PAGE) => {
                let check = Some((field(12, 4)? as u32).to_be_bytes());
                (field(4, 4)?, span(HEADER_LEN, field(8, 4)?), BlockKind::Packed { check })
            }
            Some(FILL) => (field(4, 2)?, span(6, 1), BlockKind::Fill),
            Some(RAW) => (field(4, 4)?, span(8, field(4, 4)?), BlockKind::Raw),
            Some(END) => return Ok((blocks, at + END.len())),
            _ if at == 0 => return Err(Error::NotRnc),
            Some(_) => return Err(Error::BadBlocks { reason: "a record of its chain has no known tag" }),
            None => return Err(Error::StreamCutShort { needed: at + END.len(), available: bytes.len() }),
        };
        if packed.end > bytes.len() {
            return Err(Error::StreamCutShort { needed: packed.end, available: bytes.len() });
        }
        at = packed.end.next_multiple_of(RNX_ALIGNMENT);
        blocks.push(Block { payload_len, packed, kind });
    }
}
