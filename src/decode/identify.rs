//! Tells which format a stream has, and checks its packed bytes.

use super::sink::{Cursor, Discard};
use super::{Stream, method2};
use crate::format::crc::crc16;
use crate::{Error, Format, Header, Method, UnpackOptions};

impl Header {
    /// Reads the header of a stream that starts with `RNC`.
    ///
    /// The header alone is enough, and a damaged stream is no error. But only the packed bytes tell an old
    /// format from the standard one, so an old stream must be whole to be reported as old.
    pub fn parse(stream: &[u8]) -> Result<Self, Error> {
        match identify(stream, &UnpackOptions::new().max_payload(usize::MAX)) {
            Ok(stream) => Ok(stream.header),
            Err(Error::DamagedOld { .. }) => Self::read(stream, Format::Old),
            Err(_) => Self::read(stream, Format::Standard),
        }
    }

    /// The header of a whole stream in any format. It fails unless the packed bytes are all there, their CRC
    /// is right and the payload is within the limit.
    pub fn parse_with(stream: &[u8], options: &UnpackOptions) -> Result<Self, Error> {
        Ok(identify(stream, options)?.header)
    }
}

/// Finds the stream at the front of `bytes`, with all of it there and its packed CRC right.
pub(crate) fn identify<'a>(bytes: &'a [u8], options: &UnpackOptions) -> Result<Stream<'a>, Error> {
    let stream = match options.format {
        Some(Format::NoHeader) => measure_headerless(bytes, options)?,
        Some(format) => checked(bytes, format)?,
        None => checked(bytes, Format::Standard).or_else(|damage| old_instead(bytes, damage))?,
    };
    options.check_size(stream.header.payload_len)?;
    Ok(stream)
}

fn checked(bytes: &[u8], format: Format) -> Result<Stream<'_>, Error> {
    let stream = Stream::unchecked(bytes, format)?;
    if let Some(stored) = stream.header.packed_crc {
        let computed = crc16(stream.packed);
        if computed != stored {
            return Err(Error::PackedCrc { stored, computed });
        }
    }
    Ok(stream)
}

/// The stream failed as a standard one with `damage`. Returns it as an old one only if it surely is.
fn old_instead(bytes: &[u8], damage: Error) -> Result<Stream<'_>, Error> {
    let Ok(old) = Stream::unchecked(bytes, Format::Old) else { return Err(damage) };
    match old.walk(&mut Discard) {
        Ok(()) if !is_likelier_standard(bytes, &old.header) => Ok(old),
        // A standard stream would be 6 bytes longer, so this is likelier an old one than one cut just there.
        Err(old_damage) if bytes.len() == old.header.stream_len() && !starts_as_standard(bytes) => {
            Err(old_damage)
        }
        _ => Err(damage),
    }
}

/// Whether `bytes`, which make sense as the stream `old`, are likelier a damaged standard one.
pub(crate) fn is_likelier_standard(bytes: &[u8], old: &Header) -> bool {
    /// Fewer packed bytes than this can make sense as an old stream by chance.
    const CONVINCING: usize = 64;

    let counts_one_chunk = Header::read(bytes, Format::Standard).is_ok_and(|new| new.chunk_count == Some(1));
    (old.packed_len < CONVINCING && bytes.len() > old.stream_len() && counts_one_chunk)
        || Stream::unchecked(bytes, Format::Standard).is_ok_and(|stream| stream.walk(&mut Discard).is_ok())
}

/// Whether the tokens make sense as a standard stream's for as far as the bytes go.
fn starts_as_standard(bytes: &[u8]) -> bool {
    Header::read(bytes, Format::Standard).map_or(true, |header| {
        let stream = Stream { header, packed: &bytes[header.len()..] };
        let mut at = stream.cursor();
        stream.walk_from(&mut at, &mut Discard).is_ok() || at.unread().len() <= 2
    })
}

/// Decodes to the end mark, which is the only way to learn the two lengths.
fn measure_headerless<'a>(bytes: &'a [u8], options: &UnpackOptions) -> Result<Stream<'a>, Error> {
    let header = Header::read(bytes, Format::NoHeader)?;
    debug_assert_eq!(header.method, Method::Two);
    let mut at = Cursor::new(&bytes[header.len()..], options.max_payload);
    method2::walk(&mut at, &mut Discard).map_err(|error| match error {
        Error::TooMuchOutput { expected, produced } => {
            Error::PayloadTooLarge { size: produced, limit: expected }
        }
        Error::TooLittleOutput { .. } => Error::NoEndMark { produced: at.written },
        other => other,
    })?;
    let header = Header { payload_len: at.written, packed_len: at.read, ..header };
    Ok(Stream { header, packed: &at.packed[..at.read] })
}
