//! The header, in each of the forms that games shipped.

use super::crc::{byte_sum, crc16};
use crate::Error;

const SIGNATURE: [u8; 3] = *b"RNC";
const BARE_SIGNATURE: [u8; 2] = *b"RN";

/// The length of the standard header.
pub(crate) const HEADER_LEN: usize = 18;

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
    /// The standard header, with the 16-bit key behind the two flag bits. Packed programs have it.
    KeyInside,
    /// Method 2's bits alone.
    Bare,
    /// The standard header with the 32-bit sum of the payload's bytes in place of the CRCs.
    ByteSum,
    /// The standard header with its lengths and CRCs little-endian.
    LittleEndian,
    /// `RNC`, 0x80 plus the method, and a table of blocks that are packed apart. It has no checksum.
    /// A reader takes both fields from the stream.
    Indexed {
        /// The payload in each block, in KiB.
        block_kib: u8,
        /// Whether the packed length counts the first 18 bytes too.
        counts_header: bool,
    },
    /// A chain of 16 KiB pages, each packed, filled or raw. A reader takes the field from the stream.
    Rnx {
        /// Whether its pages have a byte sum in place of the CRCs.
        byte_sum: bool,
    },
}

impl Format {
    /// The indexed format as Acclaim's games have it.
    pub const INDEXED: Self = Self::Indexed { block_kib: 4, counts_header: false };

    /// The bytes that every stream of this format starts with.
    pub(crate) fn signature(&self) -> &[u8] {
        match self {
            Self::ChangedSignature(signature) => signature,
            Self::NoSignature | Self::Bare | Self::Rnx { .. } => &[],
            Self::NoHeader => &BARE_SIGNATURE,
            _ => &SIGNATURE,
        }
    }

    pub(crate) fn has_method_byte(self) -> bool {
        !matches!(self, Self::NoSignature | Self::NoHeader | Self::Bare)
    }

    /// Whether only decoding to the end mark tells its lengths.
    pub(crate) fn is_headerless(self) -> bool {
        matches!(self, Self::NoHeader | Self::Bare)
    }

    /// Whether it holds several streams, each with a part of the payload.
    pub(crate) fn has_blocks(self) -> bool {
        matches!(self, Self::Indexed { .. } | Self::Rnx { .. })
    }

    pub(crate) fn can_be_stored(self) -> bool {
        matches!(self, Self::Standard | Self::ChangedSignature(_))
    }

    pub(crate) fn header_len(self, method: Method) -> usize {
        match (self, method) {
            (Self::Bare | Self::Rnx { .. }, _) => 0,
            (_, Method::Stored) => 8,
            (Self::NoSignature, _) => 14,
            (Self::Old, _) => 12,
            (Self::NoHeader, _) => 2,
            _ => HEADER_LEN,
        }
    }

    /// Whether the packed bytes are chunks of method 1 or 2, which start with the lock and key flags.
    pub(crate) fn has_chunks(self, method: Method) -> bool {
        method != Method::Stored && self != Self::Old && !self.has_blocks()
    }

    /// Whether the header ends with a checksum, the leeway and the chunk count.
    pub(crate) fn has_leeway(self, method: Method) -> bool {
        self.has_chunks(method) && !self.is_headerless()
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
    /// The 32-bit sum of the payload's bytes, in [`Format::ByteSum`].
    pub(crate) payload_sum: Option<u32>,
    /// The key that a [`Format::KeyInside`] stream carries.
    pub(crate) inner_key: Option<u16>,
}

impl Header {
    /// The length of the whole stream, header included.
    pub fn stream_len(&self) -> usize {
        self.len().saturating_add(self.packed_len)
    }

    pub(crate) fn len(&self) -> usize {
        self.format.header_len(self.method)
    }

    /// Whether unpacking can tell a damaged payload from a good one.
    pub fn has_checksum(&self) -> bool {
        self.payload_crc.is_some() || matches!(self.format, Format::ByteSum | Format::Rnx { .. })
    }

    pub(crate) fn has_chunks(&self) -> bool {
        self.format.has_chunks(self.method)
    }

    /// The header of a format that has only these fields.
    pub(super) fn plain(format: Format, method: Method, payload_len: usize, packed_len: usize) -> Self {
        Self {
            format,
            method,
            payload_len,
            packed_len,
            payload_crc: None,
            packed_crc: None,
            leeway: None,
            chunk_count: None,
            locked: false,
            keyed: false,
            payload_sum: None,
            inner_key: None,
        }
    }

    /// Reads the fields as `format` lays them out, and checks nothing against the data.
    /// A headerless format has no lengths, so they are 0.
    pub(crate) fn read(stream: &[u8], format: Format) -> Result<Self, Error> {
        let mut fields = stream.strip_prefix(format.signature()).ok_or(Error::NotRnc)?;
        let cut_short =
            |method| Error::HeaderCutShort { needed: format.header_len(method), available: stream.len() };
        let mut method = Method::Two;
        if format.has_method_byte() {
            method = Method::try_from(*fields.split_off_first().ok_or_else(|| cut_short(Method::One))?)?;
        }
        if method == Method::Stored && !format.can_be_stored() && format != Format::Old {
            return Err(Error::NotRnc);
        }
        let packed = stream.get(format.header_len(method)..).ok_or_else(|| cut_short(method))?;

        let mut number = |bytes: usize| {
            let field = fields.split_off(..bytes).unwrap_or_default().iter();
            let push = |number: usize, &byte: &u8| number << 8 | usize::from(byte);
            if format == Format::LittleEndian { field.rfold(0, push) } else { field.fold(0, push) }
        };
        let (payload_len, packed_len) = match method {
            _ if format.is_headerless() => (0, 0),
            Method::Stored => [number(4); 2].into(),
            _ => (number(4), number(4)),
        };
        let mut header = Self::plain(format, method, payload_len, packed_len);
        if format.has_leeway(method) {
            if format == Format::ByteSum {
                header.payload_sum = Some(number(4) as u32);
            } else {
                (header.payload_crc, header.packed_crc) = (Some(number(2) as u16), Some(number(2) as u16));
            }
            (header.leeway, header.chunk_count) = (Some(number(1) as u8), Some(number(1) as u8));
        }
        if format.has_chunks(method) {
            let first = core::array::from_fn(|i| packed.get(i).copied().unwrap_or(0));
            let (flags, key) = match method {
                Method::One => (first[0], u32::from_le_bytes(first) >> 2),
                _ => (first[0].reverse_bits(), u32::from_be_bytes(first) >> 14),
            };
            (header.locked, header.keyed) = (flags & 1 != 0, flags & 2 != 0);
            header.inner_key = (format == Format::KeyInside && header.keyed).then_some(key as u16);
        }
        Ok(header)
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
    let mut number = |value: u32, bytes: usize| match format {
        Format::LittleEndian => fields.extend(&value.to_le_bytes()[..bytes]),
        _ => fields.extend(&value.to_be_bytes()[4 - bytes..]),
    };
    number(payload.len() as u32, 4);
    number(packed.len() as u32, 4);
    if format == Format::ByteSum {
        number(byte_sum(payload), 4);
    } else if format.has_leeway(method) {
        number(crc16(payload).into(), 2);
        number(crc16(packed).into(), 2);
    }
    fields.extend(last_bytes);
    // Each shorter header is the start of this one.
    header.copy_from_slice(&fields[..header.len()]);
}
