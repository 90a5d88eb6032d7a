//! Reads what it can of a damaged stream.

use super::identify::identify;
use super::sink::Discard;
use super::{Stream, zeroed};
use crate::{Error, Format, Header, UnpackOptions};
use alloc::vec::Vec;

/// What [`salvage`] recovered.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Salvaged {
    /// What the stream says about itself.
    pub header: Header,
    /// The payload's start, or its end in the old formats, which decode backwards.
    /// Unless `intact`, some of it may be wrong: damage can go unnoticed for a while.
    pub bytes: Vec<u8>,
    /// The payload is all there and its CRC is right, so the damage was elsewhere.
    pub intact: bool,
}

/// Decodes with the checksums off, for as long as the tokens make sense.
///
/// It fails only if the header cannot be read, a key is missing, or the payload is over the limit.
pub fn salvage(stream: &[u8], options: &UnpackOptions) -> Result<Salvaged, Error> {
    let header = match identify(stream, options) {
        Ok(stream) => stream.header,
        Err(Error::DamagedOld { .. }) => Header::read(stream, Format::Old)?,
        Err(damage) if options.format.is_some_and(Format::has_blocks) => return Err(damage),
        Err(_) => match Header::read(stream, options.format.unwrap_or_default())? {
            header if header.format.is_headerless() => Header { payload_len: options.max_payload, ..header },
            header => header,
        },
    };
    // The packed length may be what is damaged, and only the old formats need it.
    let packed = match header.format {
        Format::Old => header.packed(stream).unwrap_or_default(),
        _ => &stream[header.len()..],
    };
    let stream = Stream { header, packed };
    let mut at = stream.cursor();
    let complete = stream.walk_from(&mut at, &mut Discard).is_ok();
    options.check_size(at.written)?;

    let key = if at.written == 0 { 0 } else { stream.key(options)? };
    let mut bytes = zeroed(at.written)?;
    let decoded = stream.decode(&mut bytes, key).is_ok();
    debug_assert_eq!(decoded, complete);
    let intact = complete && header.has_checksum() && stream.check_payload(&bytes).is_ok();
    let payload_len = if header.format.is_headerless() { at.written } else { header.payload_len };
    Ok(Salvaged { header: Header { payload_len, ..header }, bytes, intact })
}
