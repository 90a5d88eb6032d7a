//! LHA archives, in which WHDLoad games come. They are only read.

use super::{Bundle, Input, Member, OTHER_METHOD, check_limits, damaged, read_member};
use crate::media::latin1;
use delharc::header::ext::{EXT_HEADER_FILENAME, EXT_HEADER_PATH};
use delharc::{LhaDecodeReader, LhaHeader};
use std::io::{self, BufReader};

pub(super) const ROW: Bundle = Bundle {
    id: "lha",
    name: "lha archive",
    extensions: &[("lha", ""), ("lzh", "")],
    is_wrapper: false,
    recognise: |head| matches!(head, [_, _, b'-', b'l', b'h' | b'z', _, b'-', ..]),
    read,
    folders,
    write: None,
};

/// A folder's path may end in a slash. An Amiga has a file's comment behind a zero, and its letters are Latin-1.
fn path_of(header: &LhaHeader) -> String {
    let mut folder: &[u8] = &[];
    let mut name: &[u8] = &header.filename;
    for extra in header.iter_extra() {
        match extra {
            [EXT_HEADER_FILENAME, own @ ..] => name = own,
            [EXT_HEADER_PATH, own @ ..] => folder = own,
            _ => {}
        }
    }
    let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
    let whole = [folder, b"/", name].concat();
    let parts: Vec<_> = whole.split(|byte| matches!(byte, b'/' | b'\\' | 0xFF)).collect();
    let is_folder = parts.last().is_some_and(|last| last.is_empty());
    let text = |part: &[u8]| std::str::from_utf8(part).map_or_else(|_| latin1(part), String::from);
    let parts: Vec<_> =
        parts.into_iter().filter(|part| !matches!(*part, b"" | b"." | b"..")).map(text).collect();
    parts.join("/") + if is_folder { "/" } else { "" }
}

fn is_folder(header: &LhaHeader) -> bool {
    header.is_directory() || header.original_size == 0 && path_of(header).ends_with('/')
}

fn headers(input: &mut dyn Input) -> io::Result<Vec<LhaHeader>> {
    let mut input = BufReader::new(input);
    let mut all = Vec::new();
    while let Some(header) = LhaHeader::read(&mut input).map_err(damaged)? {
        input.seek_relative(header.compressed_size.try_into().map_err(damaged)?)?;
        all.push(header);
    }
    Ok(all)
}

fn folders(input: &mut dyn Input) -> io::Result<Vec<String>> {
    Ok(headers(input)?.iter().filter(|header| is_folder(header)).map(path_of).collect())
}

fn read(input: &mut dyn Input) -> io::Result<Vec<Member>> {
    check_limits(headers(input)?.iter().map(|header| header.original_size))?;
    input.rewind()?;
    let mut archive = LhaDecodeReader::new(BufReader::new(input)).map_err(damaged)?;
    let mut members = Vec::new();
    loop {
        if !is_folder(archive.header()) {
            if !archive.is_decoder_supported() {
                return Err(damaged(OTHER_METHOD));
            }
            let size = archive.header().original_size;
            members.push((path_of(archive.header()), read_member(&mut archive, size)?));
            archive.crc_check().map_err(damaged)?;
        }
        if !archive.next_file().map_err(damaged)? {
            return Ok(members);
        }
    }
}
