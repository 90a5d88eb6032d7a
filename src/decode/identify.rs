//! Tells which format a stream has, and checks its packed bytes.

use super::sink::{Cursor, Discard};
use super::{Stream, method2};
use crate::format::blocks::{FILL, PAGE, RAW};
use crate::format::crc::crc16;
use crate::format::limits;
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
        Some(format) if format.is_headerless() => measure_headerless(bytes, format, options)?,
        Some(format) if options.ignore_crc => Stream::unchecked(bytes, format)?,
        Some(format) => checked(bytes, format)?,
        None => recognise(bytes, options)?,
    };
    options.check_size(stream.header.payload_len)?;
    Ok(stream)
}

/// Tells apart the formats that have a signature.
fn recognise<'a>(bytes: &'a [u8], options: &UnpackOptions) -> Result<Stream<'a>, Error> {
    let rnx = || Stream::unchecked(bytes, Format::Rnx { byte_sum: true });
    let damage = match (checked(bytes, Format::Standard), bytes.first_chunk()) {
        (Ok(stream), _) => return Ok(with_key_inside(bytes, &stream, options).unwrap_or(stream)),
        (Err(Error::NotRnc), Some(PAGE)) => return rnx(),
        // These two tags are ordinary words, so only a whole chain counts.
        (Err(Error::NotRnc), Some(FILL | RAW)) => return rnx().or(Err(Error::NotRnc)),
        (Err(Error::NotRnc), _) => return Stream::unchecked(bytes, Format::INDEXED),
        (Err(damage), _) => damage,
    };
    if let Some(stream) =
        checked(bytes, Format::LittleEndian).ok().filter(|it| it.header.packed_crc.is_some())
    {
        return Ok(stream);
    }
    if let Some(stream) = Stream::unchecked(bytes, Format::ByteSum).ok().filter(|it| it.has_its_sum(options))
    {
        return Ok(stream);
    }
    old_instead(bytes, damage).or_else(|damage| match damage {
        Error::PackedCrc { .. } if options.ignore_crc => Stream::unchecked(bytes, Format::Standard),
        damage => Err(damage),
    })
}

/// `standard` read as a stream that carries its key, if that is what it is.
pub(crate) fn with_key_inside<'a>(
    bytes: &'a [u8],
    standard: &Stream,
    options: &UnpackOptions,
) -> Option<Stream<'a>> {
    let inside = standard.header.keyed.then(|| Stream::unchecked(bytes, Format::KeyInside))?.ok()?;
    inside.walk(&mut Discard).ok()?;
    let is_proved =
        || options.check_size(inside.header.payload_len).is_ok() && inside.unpack(options).is_ok();
    (standard.walk(&mut Discard).is_err() || (inside.header.payload_len > 0 && is_proved())).then_some(inside)
}

impl Stream<'_> {
    /// Whether bytes 12 to 15 could be the sum of the payload's bytes. It costs no decoding.
    pub fn could_have_sum(&self) -> bool {
        let most = self.header.payload_len as u64 * u64::from(u8::MAX);
        self.header.payload_len > 0 && self.header.payload_sum.is_some_and(|sum| u64::from(sum) <= most)
    }

    fn has_its_sum(&self, options: &UnpackOptions) -> bool {
        let strict = options.clone().ignore_crc(false);
        self.could_have_sum()
            && self.header.payload_len <= options.max_payload.min(limits::PAYLOAD)
            && self.unpack(&strict).is_ok()
    }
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
fn measure_headerless<'a>(
    bytes: &'a [u8],
    format: Format,
    options: &UnpackOptions,
) -> Result<Stream<'a>, Error> {
    let header = Header::read(bytes, format)?;
    debug_assert_eq!(header.method, Method::Two);
    let mut at = Cursor::new(&bytes[header.len()..], options.max_payload);
    method2::walk(&mut at, 0, &mut Discard).map_err(|error| match error {
        Error::TooMuchOutput { expected, produced } => {
            Error::PayloadTooLarge { size: produced, limit: expected }
        }
        Error::TooLittleOutput { .. } => Error::NoEndMark { produced: at.written },
        other => other,
    })?;
    let header = Header { payload_len: at.written, packed_len: at.read, ..header };
    Ok(Stream { header, packed: &at.packed[..at.read] })
}
