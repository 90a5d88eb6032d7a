//! 7z archives. They are only read.

use super::{Bundle, Input, Member, check_limits, damaged, read_member};
use sevenz_rust2::{ArchiveReader, Password};
use std::io;

pub(super) const ROW: Bundle = Bundle {
    id: "7z",
    name: "7z archive",
    extensions: &[("7z", "")],
    is_wrapper: false,
    recognise: |head| head.starts_with(b"7z\xBC\xAF\x27\x1C"),
    read,
    write: None,
};

fn read(input: &mut dyn Input) -> io::Result<Vec<Member>> {
    let mut archive = ArchiveReader::new(input, Password::empty()).map_err(damaged)?;
    archive.set_thread_count(1);
    check_limits(archive.archive().files.iter().map(|file| file.size))?;
    let mut members = Vec::new();
    let add = |file: &sevenz_rust2::ArchiveEntry, reader: &mut dyn io::Read| {
        if !file.is_directory {
            members.push((file.name.replace('\\', "/"), read_member(reader, file.size)?));
        }
        Ok(true)
    };
    archive.for_each_entries(add).map_err(damaged)?;
    Ok(members)
}
