//! The header, in each of the forms that games shipped.

use super::crc::crc16;
use crate::Error;

const SIGNATURE: [u8; 3] = *b"RNC";
const BARE_SIGNATURE: [u8; 2] = *b"RN";

/// How the payload is coded: the header's fourth byte.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Method {
    /// Not packed. The header has 8 bytes and no checksum.
    Stored = 0,
    /// Huffman tables for each chunk: the smaller output.
    #[default]
    One = 1,
    /// Fixed codes: quicker to unpack on an old machine.
    Two = 2,
}

impl TryFrom<u8> for Method {
    type Error = Error;

    fn try_from(byte: u8) -> Result<Self, Error> {
        [Self::Stored, Self::One, Self::Two].get(usize::from(byte)).copied().ok_or(Error::NotRnc)
    }
}

/// The style of header.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Format {
    /// `RNC`, the method, two lengths, two CRCs, the leeway and the chunk count: 18 bytes.
    #[default]
    Standard,
    /// The early formats, with a 12-byte header, no checksum and codes of their own.
    Old,
    /// The standard header with these bytes in place of `RNC`.
    ChangedSignature([u8; 3]),
    /// The standard header without its first four bytes. Always method 2.
    NoSignature,
    /// Only `RN`, with no length or checksum. Always method 2.
    NoHeader,
}

impl Format {
    /// The bytes that every stream of this format starts with.
    pub(crate) fn signature(&self) -> &[u8] {
        match self {
            Self::Standard | Self::Old => &SIGNATURE,
            Self::ChangedSignature(signature) => signature,
            Self::NoSignature => &[],
            Self::NoHeader => &BARE_SIGNATURE,
        }
    }

    pub(crate) fn has_method_byte(self) -> bool {
        !matches!(self, Self::NoSignature | Self::NoHeader)
    }

    pub(crate) fn header_len(self, method: Method) -> usize {
        match (self, method) {
            (_, Method::Stored) => 8,
            (Self::Standard | Self::ChangedSignature(_), _) => 18,
            (Self::NoSignature, _) => 14,
            (Self::Old, _) => 12,
            (Self::NoHeader, _) => 2,
        }
    }

    pub(crate) fn has_checks(self, method: Method) -> bool {
        method != Method::Stored && !matches!(self, Self::Old | Self::NoHeader)
    }
}

/// What a stream says about itself. A field that its format lacks is `None`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The style of header.
    pub format: Format,
    /// How the payload is coded.
    pub method: Method,
    /// The unpacked length.
    pub payload_len: usize,
    /// The packed length, without the header.
    pub packed_len: usize,
    /// CRC-16/ARC of the payload.
    pub payload_crc: Option<u16>,
    /// CRC-16/ARC of the packed bytes.
    pub packed_crc: Option<u16>,
    /// Byte 16: the room past the payload that unpacking in place needs. Some packers write junk here.
    pub leeway: Option<u8>,
    /// Byte 17: the number of chunks, modulo 256. Some packers write junk here.
    pub chunk_count: Option<u8>,
    /// ProPack refuses to unpack the stream. Nothing else minds.
    pub locked: bool,
    /// The literals are XORed with a key.
    pub keyed: bool,
}

impl Header {
    /// The length of the whole stream, header included.
    pub fn stream_len(&self) -> usize {
        self.len().saturating_add(self.packed_len)
    }

    pub(crate) fn len(&self) -> usize {
        self.format.header_len(self.method)
    }

    /// Whether the packed bytes are chunks of method 1 or 2, which start with the lock and key flags.
    pub(crate) fn has_chunks(&self) -> bool {
        self.method != Method::Stored && self.format != Format::Old
    }

    /// Reads the fields as `format` lays them out, and checks nothing against the data.
    /// [`Format::NoHeader`] has no lengths, so they are 0.
    pub(crate) fn read(stream: &[u8], format: Format) -> Result<Self, Error> {
        let mut fields = stream.strip_prefix(format.signature()).ok_or(Error::NotRnc)?;
        let cut_short =
            |method| Error::HeaderCutShort { needed: format.header_len(method), available: stream.len() };
        let mut method = Method::Two;
        if format.has_method_byte() {
            method = Method::try_from(*fields.split_off_first().ok_or_else(|| cut_short(Method::One))?)?;
        }
        let packed = stream.get(format.header_len(method)..).ok_or_else(|| cut_short(method))?;

        let mut number = |bytes: usize| {
            let field = fields.split_off(..bytes).unwrap_or_default();
            field.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
        };
        let (payload_len, packed_len) = match (format, method) {
            (Format::NoHeader, _) => (0, 0),
            (_, Method::Stored) => [number(4); 2].into(),
            _ => (number(4), number(4)),
        };
        let mut check = |bytes| format.has_checks(method).then(|| number(bytes));
        let first = packed.first().copied().unwrap_or(0);
        let flags = match (format, method) {
            (Format::Old, _) | (_, Method::Stored) => 0,
            (_, Method::One) => first,
            (_, Method::Two) => first.reverse_bits(),
        };
        Ok(Self {
            format,
            method,
            payload_len,
            packed_len,
            payload_crc: check(2).map(|crc| crc as u16),
            packed_crc: check(2).map(|crc| crc as u16),
            leeway: check(1).map(|byte| byte as u8),
            chunk_count: check(1).map(|byte| byte as u8),
            locked: flags & 1 != 0,
            keyed: flags & 2 != 0,
        })
    }

    /// The packed bytes, or how many are missing.
    pub(crate) fn packed<'a>(&self, stream: &'a [u8]) -> Result<&'a [u8], Error> {
        let needed = self.stream_len();
        stream.get(self.len()..needed).ok_or(Error::StreamCutShort { needed, available: stream.len() })
    }
}

/// Fills in the header at the front of `stream`. `last_bytes` are the leeway and the chunk count.
pub(crate) fn write(stream: &mut [u8], format: Format, method: Method, payload: &[u8], last_bytes: [u8; 2]) {
    let (header, packed) = stream.split_at_mut(format.header_len(method));
    let mut fields = format.signature().to_vec();
    fields.extend(format.has_method_byte().then_some(method as u8));
    fields.extend((payload.len() as u32).to_be_bytes());
    fields.extend((packed.len() as u32).to_be_bytes());
    if format.has_checks(method) {
        fields.extend(crc16(payload).to_be_bytes());
        fields.extend(crc16(packed).to_be_bytes());
        fields.extend(last_bytes);
    }
    // Each shorter header is the start of this one.
    header.copy_from_slice(&fields[..header.len()]);
}
