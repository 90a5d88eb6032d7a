use crate::names::count;

/// Why a stream could not be read or written.
///
/// An `offset` counts from the first packed byte, after the header.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// The input does not start with the signature and a known method.
    #[error("not an RNC stream")]
    NotRnc,

    /// The input ends inside the header.
    #[error("the header is cut short: {available} of {needed} bytes")]
    #[non_exhaustive]
    HeaderCutShort { needed: usize, available: usize },

    /// The input ends before the length that the header gives.
    #[error("the stream is cut short by {}: {available} of {needed} are there", count(needed - available, "byte"))]
    #[non_exhaustive]
    StreamCutShort { needed: usize, available: usize },

    /// The packed bytes changed after they were written.
    #[error("the packed data is damaged: its CRC is {computed:#06x}, but the header says {stored:#06x}")]
    #[non_exhaustive]
    PackedCrc { stored: u16, computed: u16 },

    /// The stream decodes, but not to what was packed.
    #[error("the payload is damaged: its CRC is {computed:#06x}, but the header says {stored:#06x}")]
    #[non_exhaustive]
    PayloadCrc { stored: u16, computed: u16 },

    /// A Huffman table has more codes than its code lengths allow.
    #[error("bad Huffman table near packed byte {offset}: it has more codes than fit")]
    #[non_exhaustive]
    BadTable { offset: usize },

    /// The bits match no code of the current table.
    #[error("bad code near packed byte {offset}: it is not in the chunk's table")]
    #[non_exhaustive]
    BadCode { offset: usize },

    /// A match copies from before the payload's first byte.
    #[error("a match at payload byte {position} has distance {distance}, which is before the start")]
    #[non_exhaustive]
    DistanceBeforeStart { position: usize, distance: usize },

    /// The stream yields more than the header says.
    #[error("too much output: at least {produced} bytes, but the header says {expected}")]
    #[non_exhaustive]
    TooMuchOutput { expected: usize, produced: usize },

    /// The packed bytes end before the payload is full.
    #[error("too little output: {produced} bytes, but the header says {expected}")]
    #[non_exhaustive]
    TooLittleOutput { expected: usize, produced: usize },

    /// A stream without a header ends before its end mark.
    #[error("the stream is cut short: it has no end mark after {produced} bytes of payload")]
    #[non_exhaustive]
    NoEndMark { produced: usize },

    /// An old-format stream does not fill its payload with exactly its packed bytes.
    #[error("damaged old-format stream: it stops making sense after {produced} of {expected} bytes")]
    #[non_exhaustive]
    DamagedOld { expected: usize, produced: usize },

    /// The stream was packed with a key and none was given. See [`Keys`](crate::Keys).
    #[error("the stream needs a key")]
    KeyNeeded,

    /// The payload's CRC is wrong with this key.
    #[error("key {key:#06x} is wrong for this stream")]
    #[non_exhaustive]
    WrongKey { key: u16 },

    /// The payload is over the limit in the options.
    #[error("a payload of {size} bytes is over the limit of {limit}")]
    #[non_exhaustive]
    PayloadTooLarge { size: usize, limit: usize },

    /// The buffer given to [`unpack_into`](crate::unpack_into) is shorter than the payload.
    #[error("the payload has {needed} bytes, but the buffer holds {available}")]
    #[non_exhaustive]
    BufferTooSmall { needed: usize, available: usize },

    /// The system refused the memory for the payload.
    #[error("not enough memory for a payload of {size} bytes")]
    #[non_exhaustive]
    OutOfMemory { size: usize },

    /// A number in the options is outside what the method allows.
    #[error("the {option} must be from {min} to {max} here, not {value}")]
    #[non_exhaustive]
    OptionOutOfRange { option: &'static str, value: usize, min: usize, max: usize },

    /// Two options exclude each other.
    #[error("{reason}")]
    #[non_exhaustive]
    OptionConflict { reason: &'static str },

    /// The old formats cannot hold a stretch this long without a match.
    #[error(
        "this old format cannot hold over {limit} bytes without a match, as near payload byte {position}"
    )]
    #[non_exhaustive]
    LiteralRunTooLong { position: usize, limit: usize },

    /// The stream cannot be made exactly as long as [`PackOptions::pad_to`](crate::PackOptions::pad_to) asks.
    #[error(
        "a stream of {size} bytes cannot be padded to exactly {wanted} in this format, which has no room for filler"
    )]
    #[non_exhaustive]
    CannotPad { size: usize, wanted: usize },

    /// An RNCA archive's directory cannot be read.
    #[error("damaged RNCA archive: {reason}")]
    #[non_exhaustive]
    BadArchive { reason: &'static str },

    /// The blocks of an indexed stream or an RNX chain contradict each other.
    #[error("damaged stream: {reason}")]
    #[non_exhaustive]
    BadBlocks { reason: &'static str },

    /// The payload's bytes do not add up to the sum in the header.
    #[error("the payload is damaged: its bytes add up to {computed:#x}, but the header says {stored:#x}")]
    #[non_exhaustive]
    PayloadSum { stored: u32, computed: u32 },

    /// A packed program's own tables contradict its payload.
    #[error("damaged packed program: its header or its relocations make no sense")]
    BadProgram,

    /// A [`Watcher`](crate::Watcher) asked to stop.
    #[error("cancelled")]
    Cancelled,

    /// [`scan`](crate::scan) met a signature that it can neither confirm nor rule out.
    #[error("not confirmed: {reason}")]
    #[non_exhaustive]
    Unconfirmed { reason: &'static str },
}
