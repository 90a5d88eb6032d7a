//! The C interface. `include/rnc.h` is generated from this file.

#![cfg_attr(panic = "abort", no_std)]

/// cbindgen:ignore
#[cfg(panic = "abort")]
mod runtime;

use codec::{Error, Header, Level, Method, PackOptions, UnpackOptions};
use core::ffi::{c_char, c_int};

/// Success.
pub const RNC_OK: c_int = 0;
/// A pointer is null, or a method or a level is unknown.
pub const RNC_BAD_ARGUMENT: c_int = 1;
/// The input does not start with a stream.
pub const RNC_NOT_RNC: c_int = 2;
/// The input ends before its stream does.
pub const RNC_CUT_SHORT: c_int = 3;
/// The packed bytes or the payload do not have their checksum.
pub const RNC_BAD_CRC: c_int = 4;
/// The packed bytes make no sense.
pub const RNC_DAMAGED: c_int = 5;
/// The stream has a key, and none was given.
pub const RNC_KEY_NEEDED: c_int = 6;
/// The key is wrong.
pub const RNC_WRONG_KEY: c_int = 7;
/// The output does not fit in the buffer.
pub const RNC_BUFFER_TOO_SMALL: c_int = 8;
/// The payload is over 2 GiB, or there is not enough memory for it.
pub const RNC_TOO_LARGE: c_int = 9;
/// A bug in the library.
pub const RNC_INTERNAL_ERROR: c_int = 10;

/// Within 1% of the smallest output. The default of the command line.
pub const RNC_LEVEL_NORMAL: c_int = 0;
/// The quickest level.
pub const RNC_LEVEL_FAST: c_int = 1;
/// The smallest output.
pub const RNC_LEVEL_MAX: c_int = 2;
/// Exactly what ProPack writes.
pub const RNC_LEVEL_PROPACK: c_int = 3;
/// Add this to a level for the stream that a 68000 unpacks quickest, among those no larger than ProPack's.
pub const RNC_FAVOR_SPEED: c_int = 256;

/// What a stream says about itself. A field that its format lacks is 0.
#[repr(C)]
pub struct RncHeader {
    /// The unpacked length.
    pub payload_len: usize,
    /// The length of the whole stream, header included.
    pub stream_len: usize,
    pub payload_crc: u16,
    pub packed_crc: u16,
    /// 1, 2, or 0 for stored.
    pub method: u8,
    pub leeway: u8,
    pub chunk_count: u8,
    pub keyed: bool,
    pub locked: bool,
}

fn status_of(error: Error) -> c_int {
    match error {
        Error::NotRnc => RNC_NOT_RNC,
        Error::HeaderCutShort { .. } | Error::StreamCutShort { .. } => RNC_CUT_SHORT,
        Error::PackedCrc { .. } | Error::PayloadCrc { .. } | Error::PayloadSum { .. } => RNC_BAD_CRC,
        Error::KeyNeeded => RNC_KEY_NEEDED,
        Error::WrongKey { .. } => RNC_WRONG_KEY,
        Error::BufferTooSmall { .. } => RNC_BUFFER_TOO_SMALL,
        Error::PayloadTooLarge { .. } | Error::OutOfMemory { .. } => RNC_TOO_LARGE,
        Error::OptionConflict { .. } | Error::OptionOutOfRange { .. } => RNC_BAD_ARGUMENT,
        _ => RNC_DAMAGED,
    }
}

/// Turns a failure into a status, and a panic too in a build that unwinds.
fn guarded(work: impl FnOnce() -> Result<(), c_int>) -> c_int {
    #[cfg(panic = "unwind")]
    let work =
        || std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or(Err(RNC_INTERNAL_ERROR));
    work().err().unwrap_or(RNC_OK)
}

/// # Safety
/// `bytes` is null, or points at `len` bytes that nothing writes during the call.
unsafe fn input<'a>(bytes: *const u8, len: usize) -> Result<&'a [u8], c_int> {
    match len {
        0 => Ok(&[]),
        _ if bytes.is_null() || isize::try_from(len).is_err() => Err(RNC_BAD_ARGUMENT),
        // SAFETY: it is not null, and the caller vouches for the rest.
        _ => Ok(unsafe { core::slice::from_raw_parts(bytes, len) }),
    }
}

/// The first `len` bytes of a buffer, cleared, as C may pass it uninitialised. `written` gets `len` in any case.
///
/// # Safety
/// `buffer` is null, or points at `capacity` bytes that nothing else uses. `written` is null or can be written.
unsafe fn output<'a>(
    buffer: *mut u8,
    capacity: usize,
    len: usize,
    written: *mut usize,
) -> Result<&'a mut [u8], c_int> {
    if !written.is_null() {
        // SAFETY: it is not null, and the caller vouches for the rest.
        unsafe { written.write(len) };
    }
    match len {
        0 => Ok(&mut []),
        _ if len > capacity => Err(RNC_BUFFER_TOO_SMALL),
        _ if buffer.is_null() => Err(RNC_BAD_ARGUMENT),
        // SAFETY: it is not null, `len` is within `capacity`, and the caller vouches for the rest.
        _ => Ok(unsafe {
            buffer.write_bytes(0, len);
            core::slice::from_raw_parts_mut(buffer, len)
        }),
    }
}

/// Reads the header at the front of `stream`. The first 22 bytes are enough, but for the old formats and the wrappers.
///
/// # Safety
/// `stream` points at `stream_len` bytes, and `header` at a struct to fill.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnc_read_header(
    stream: *const u8,
    stream_len: usize,
    header: *mut RncHeader,
) -> c_int {
    guarded(|| {
        let header = core::ptr::NonNull::new(header).ok_or(RNC_BAD_ARGUMENT)?;
        // SAFETY: the caller vouches for it.
        let read = Header::parse(unsafe { input(stream, stream_len) }?).map_err(status_of)?;
        let fields = RncHeader {
            payload_len: read.payload_len,
            stream_len: read.stream_len(),
            payload_crc: read.payload_crc.unwrap_or(0),
            packed_crc: read.packed_crc.unwrap_or(0),
            method: read.method as u8,
            leeway: read.leeway.unwrap_or(0),
            chunk_count: read.chunk_count.unwrap_or(0),
            keyed: read.keyed,
            locked: read.locked,
        };
        // SAFETY: it is not null, and the caller vouches for the rest.
        unsafe { header.write(fields) };
        Ok(())
    })
}

/// Unpacks the stream at the front of `stream` into `buffer`, and checks both CRCs. A `key` of 0 is none.
/// Unless it is null, `written` gets the payload's length, also with `RNC_BUFFER_TOO_SMALL`.
///
/// # Safety
/// `stream` points at `stream_len` bytes, and `buffer` at `capacity` other bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnc_unpack(
    stream: *const u8,
    stream_len: usize,
    key: u16,
    buffer: *mut u8,
    capacity: usize,
    written: *mut usize,
) -> c_int {
    guarded(|| {
        // SAFETY: the caller vouches for it.
        let stream = unsafe { input(stream, stream_len) }?;
        let options = UnpackOptions::new().max_payload(i32::MAX as usize);
        let options = if key == 0 { options } else { options.key(key) };
        let header = Header::parse_with(stream, &options).map_err(status_of)?;
        // SAFETY: the caller vouches for both.
        let buffer = unsafe { output(buffer, capacity, header.payload_len, written) }?;
        codec::unpack_into(stream, buffer, &options.format(header.format)).map(drop).map_err(status_of)
    })
}

/// A capacity that is enough for `rnc_pack` of any payload of this length.
#[unsafe(no_mangle)]
pub extern "C" fn rnc_pack_bound(payload_len: usize) -> usize {
    payload_len.saturating_add(payload_len / 4).saturating_add(256)
}

/// Packs `payload` into `buffer` with `method` 1 or 2, at one of the `RNC_LEVEL` levels. A `key` of 0 is none.
/// Unless it is null, `written` gets the stream's length, also with `RNC_BUFFER_TOO_SMALL`.
///
/// # Safety
/// `payload` points at `payload_len` bytes, and `buffer` at `capacity` other bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnc_pack(
    payload: *const u8,
    payload_len: usize,
    method: c_int,
    level: c_int,
    key: u16,
    buffer: *mut u8,
    capacity: usize,
    written: *mut usize,
) -> c_int {
    guarded(|| {
        let method =
            u8::try_from(method).ok().and_then(|byte| Method::try_from(byte).ok()).ok_or(RNC_BAD_ARGUMENT)?;
        let options = PackOptions::new()
            .method(method)
            .key(key)
            .favor_speed(level & RNC_FAVOR_SPEED != 0)
            .max_payload(usize::MAX);
        let options = options.level(match level & !RNC_FAVOR_SPEED {
            RNC_LEVEL_NORMAL => Level::Normal,
            RNC_LEVEL_FAST => Level::Fast,
            RNC_LEVEL_MAX => Level::Max,
            RNC_LEVEL_PROPACK => Level::ProPack,
            _ => return Err(RNC_BAD_ARGUMENT),
        });
        // SAFETY: the caller vouches for it.
        let stream = codec::pack(unsafe { input(payload, payload_len) }?, &options).map_err(status_of)?;
        // SAFETY: the caller vouches for both.
        unsafe { output(buffer, capacity, stream.len(), written) }?.copy_from_slice(&stream);
        Ok(())
    })
}

/// The words for a status. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn rnc_error_text(status: c_int) -> *const c_char {
    let text = match status {
        RNC_OK => c"no error",
        RNC_BAD_ARGUMENT => c"a pointer is null, or an option is wrong",
        RNC_NOT_RNC => c"not an RNC stream",
        RNC_CUT_SHORT => c"the stream is cut short",
        RNC_BAD_CRC => c"the stream is damaged: a CRC is wrong",
        RNC_DAMAGED => c"the stream is damaged: its packed bytes make no sense",
        RNC_KEY_NEEDED => c"the stream needs a key",
        RNC_WRONG_KEY => c"the key is wrong for this stream",
        RNC_BUFFER_TOO_SMALL => c"the buffer is too small",
        RNC_TOO_LARGE => c"the payload is too large",
        RNC_INTERNAL_ERROR => c"a bug in the RNC library",
        _ => c"unknown status",
    };
    text.as_ptr()
}
