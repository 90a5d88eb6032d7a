//! Decodes indexed streams and RNX chains, one block after another.

use super::sink::{Cursor, Sink};
use super::{method1, method2};
use crate::format::blocks::{BlockKind, list};
use crate::format::crc::{byte_sum, crc16};
use crate::{Error, Header, Method};

pub(super) fn walk(header: &Header, whole: &mut Cursor, sink: &mut impl Sink) -> Result<(), Error> {
    for block in list(header, whole.packed)? {
        whole.check_room(block.payload_len)?;
        let mut at = Cursor {
            packed: whole.packed.get(..block.packed.end).unwrap_or(whole.packed),
            read: block.packed.start,
            written: whole.written,
            payload_len: whole.written + block.payload_len,
        };
        let decoded = match block.kind {
            _ if block.payload_len == 0 => Ok(()),
            BlockKind::Packed { .. } if header.method == Method::Two => method2::walk(&mut at, 0, sink),
            BlockKind::Packed { .. } => method1::walk(&mut at, 0, sink),
            BlockKind::Raw => at.literals(block.payload_len, sink),
            BlockKind::Fill => at.literals(1, sink).and_then(|()| at.copy(1, block.payload_len - 1, sink)),
        };
        (whole.read, whole.written) = (at.read, at.written);
        decoded?;
        if at.written < at.payload_len {
            return Err(whole.ran_out());
        }
    }
    Ok(())
}

/// Each page of an RNX chain has a payload CRC or a byte sum.
pub(super) fn check_pages(header: &Header, packed: &[u8], mut payload: &[u8]) -> Result<(), Error> {
    for block in list(header, packed)? {
        let page = payload.split_off(..block.payload_len).unwrap_or_default();
        if let BlockKind::Packed { check: Some(check) } = block.kind
            && byte_sum(page).to_be_bytes() != check
            && crc16(page).to_be_bytes() != check[..2]
        {
            return Err(Error::BadBlocks { reason: "a page of its chain fails its checksum" });
        }
    }
    Ok(())
}
