//! 7z archives. They are only read.
//!
//! The header is read here, and not by a crate, as those trust its counts and panic. WebAssembly cannot survive that.

mod coders;
mod header;

use super::{Bundle, Input, Member, check_limits, damaged, read_member};
use header::{Archive, ENCODED_HEADER, Fields, Streams};
use std::io::{self, Read, SeekFrom};

pub(super) const ROW: Bundle = Bundle {
    id: "7z",
    name: "7z archive",
    extensions: &[("7z", "")],
    is_wrapper: false,
    recognise: |head| head.starts_with(b"7z\xBC\xAF\x27\x1C"),
    read,
    folders,
    write: None,
};

/// The signature, and the place, length and CRC of the header. Offsets count from behind those.
const START_LEN: u64 = 32;
const LONGEST_HEADER: u64 = 64 << 20;

fn read_at(input: &mut dyn Input, offset: u64, len: u64) -> io::Result<Vec<u8>> {
    let end = input.seek(SeekFrom::End(0))?;
    if offset.checked_add(len).is_none_or(|own_end| own_end > end) {
        return Err(damaged(
            "it is cut short: get a whole copy. If it is one of several parts, such as .7z.001, extract them with `7z x`",
        ));
    }
    input.seek(SeekFrom::Start(offset))?;
    read_member(input.take(len), len)
}

fn checked(bytes: Vec<u8>, crc: Option<u32>) -> io::Result<Vec<u8>> {
    match crc.is_none_or(|crc| crc == crc32fast::hash(&bytes)) {
        true => Ok(bytes),
        false => Err(damaged("a checksum in it is wrong: get another copy")),
    }
}

/// The bytes of each stream, in their order.
fn unpack(input: &mut dyn Input, streams: &Streams) -> io::Result<Vec<Vec<u8>>> {
    check_limits(streams.blocks.iter().flat_map(|block| &block.files).map(|file| file.size))?;
    let mut packed_sizes = streams.packed_sizes.iter();
    let mut offset = START_LEN.saturating_add(streams.start);
    let mut files = Vec::new();
    for block in &streams.blocks {
        let mut packed = Vec::new();
        for &size in packed_sizes.by_ref().take(block.packed_inputs.len()) {
            packed.push(read_at(input, offset, size)?);
            offset += size;
        }
        let mut reader = coders::reader(block, packed)?;
        for file in &block.files {
            files.push(checked(read_member(reader.by_ref().take(file.size), file.size)?, file.crc)?);
        }
    }
    Ok(files)
}

fn archive(input: &mut dyn Input) -> io::Result<Archive> {
    let start = read_at(input, 0, START_LEN)?;
    let mut fields = Fields(&start[12..]);
    let offset = u64::from_le_bytes(fields.array()?).saturating_add(START_LEN);
    let len = u64::from_le_bytes(fields.array()?);
    let mut bytes = checked(read_at(input, offset, len)?, Some(u32::from_le_bytes(fields.array()?)))?;
    if let Some((&ENCODED_HEADER, rest)) = bytes.split_first() {
        let streams = Fields(rest).streams()?;
        if streams.blocks.iter().flat_map(|block| &block.coders).any(|coder| coder.size > LONGEST_HEADER) {
            return Err(header::bad());
        }
        bytes = unpack(input, &streams)?.pop().unwrap_or_default();
    }
    Fields(&bytes).archive()
}

fn read(input: &mut dyn Input) -> io::Result<Vec<Member>> {
    let Archive { streams, entries } = archive(input)?;
    let mut contents = unpack(input, &streams)?.into_iter();
    let mut members = Vec::new();
    for entry in entries.into_iter().filter(|entry| !entry.is_folder) {
        let bytes = if entry.has_stream { contents.next().ok_or_else(header::bad)? } else { Vec::new() };
        members.push((entry.path, bytes));
    }
    Ok(members)
}

fn folders(input: &mut dyn Input) -> io::Result<Vec<String>> {
    Ok(archive(input)?.entries.into_iter().filter(|entry| entry.is_folder).map(|entry| entry.path).collect())
}
