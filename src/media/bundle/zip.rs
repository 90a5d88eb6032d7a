//! Zip archives.

use super::{Bundle, Input, Member, check_limits, damaged, read_member};
use std::collections::HashMap;
use std::io::{self, Cursor, Write};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

pub(crate) const ROW: Bundle = Bundle {
    id: "zip",
    name: "zip archive",
    extensions: &[("zip", "")],
    is_wrapper: false,
    // `PK00` marks a zip that was to span disks, and fitted on one.
    recognise: |head| matches!(head, [b'P', b'K', 3, 4, ..] | [b'P', b'K', _, _, b'P', b'K', 3, 4, ..]),
    read,
    write: Some(write),
};

fn path_of<R: io::Read>(file: &zip::read::ZipFile<R>) -> io::Result<String> {
    Ok(file.name().map_err(damaged)?.replace('\\', "/"))
}

/// The names of the files, or none if it is no zip.
pub(crate) fn names(bytes: &[u8]) -> Vec<String> {
    let Some(Ok(mut zip)) = (ROW.recognise)(bytes).then(|| ZipArchive::new(Cursor::new(bytes))) else {
        return Vec::new();
    };
    (0..zip.len()).filter_map(|index| path_of(&zip.by_index_raw(index).ok()?).ok()).collect()
}

pub(crate) fn read(input: &mut dyn Input) -> io::Result<Vec<Member>> {
    let mut zip = ZipArchive::new(input).map_err(damaged)?;
    let sizes = (0..zip.len()).map(|index| zip.by_index_raw(index).map_or(0, |file| file.size()));
    check_limits(sizes)?;
    let mut members = Vec::new();
    for index in 0..zip.len() {
        let file = zip.by_index(index).map_err(damaged)?;
        if let (true, size) = (file.is_file(), file.size()) {
            members.push((path_of(&file)?, read_member(file, size)?));
        }
    }
    Ok(members)
}

/// The same members always give the same bytes.
pub(crate) fn write(original: Option<&mut dyn Input>, members: &[Member]) -> io::Result<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT.system(zip::System::Unix);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut unwritten: HashMap<_, _> = members.iter().map(|(path, bytes)| (path, bytes)).collect();
    if let Some(original) = original {
        let mut old = ZipArchive::new(original).map_err(damaged)?;
        zip.set_raw_comment(old.comment().into())?;
        for index in 0..old.len() {
            let file = old.by_index_raw(index)?;
            let is_changed =
                |new: &&Vec<u8>| (new.len() as u64, crc32fast::hash(new)) != (file.size(), file.crc32());
            match unwritten.remove(&path_of(&file)?).filter(is_changed) {
                None => zip.raw_copy_file(file)?,
                Some(bytes) => {
                    let is_stored = file.compression() == CompressionMethod::Stored;
                    let method =
                        if is_stored { CompressionMethod::Stored } else { CompressionMethod::Deflated };
                    zip.start_file(file.name().map_err(damaged)?, file.options().compression_method(method))?;
                    zip.write_all(bytes)?;
                }
            }
        }
    }
    for (path, bytes) in members.iter().filter(|(path, _)| unwritten.contains_key(path)) {
        zip.start_file(path, options)?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}
