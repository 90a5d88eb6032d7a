//! LHA archives, in which WHDLoad games come. They are only read.

use super::{Bundle, Input, Member, check_limits, damaged, read_member};
use delharc::{LhaDecodeReader, LhaHeader};
use std::io::{self, BufReader, Seek};

pub(super) const ROW: Bundle = Bundle {
    id: "lha",
    name: "lha archive",
    extensions: &[("lha", ""), ("lzh", "")],
    is_wrapper: false,
    recognise: |head| matches!(head, [_, _, b'-', b'l', b'h' | b'z', _, b'-', ..]),
    read,
    write: None,
};

fn read(input: &mut dyn Input) -> io::Result<Vec<Member>> {
    let (mut input, mut sizes) = (BufReader::new(input), Vec::new());
    while let Some(header) = LhaHeader::read(&mut input).map_err(damaged)? {
        sizes.push(header.original_size);
        input.seek_relative(header.compressed_size.try_into().map_err(damaged)?)?;
    }
    check_limits(sizes.into_iter())?;
    input.rewind()?;
    let (mut archive, mut members) = (LhaDecodeReader::new(input).map_err(damaged)?, Vec::new());
    loop {
        let (path, size) = (archive.header().parse_pathname_to_str(), archive.header().original_size);
        if !archive.header().is_directory() {
            members.push((path, read_member(&mut archive, size)?));
            archive.crc_check().map_err(damaged)?;
        }
        if !archive.next_file().map_err(damaged)? {
            return Ok(members);
        }
    }
}
