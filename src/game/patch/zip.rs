//! Zip archives of a mod's files.

use super::{GROWTH_LIMIT, bad};
use crate::game::Error;
use crate::game::manifest::Name;
use crate::game::names::is_safe;
use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};
use std::path::PathBuf;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

const MOST_FILES: usize = 1 << 17;

pub(in crate::game) fn write(files: &BTreeMap<PathBuf, Vec<u8>>) -> Result<Vec<u8>, Error> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        let name = Name::of(path);
        let Name::Text(text) = &name else {
            return Err(bad(format!("a zip cannot hold the name {name}, which is not Unicode")));
        };
        zip.start_file(text, SimpleFileOptions::DEFAULT.system(zip::System::Unix)).map_err(bad)?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish().map_err(bad)?.into_inner())
}

pub(in crate::game) fn read(archive: &[u8]) -> Result<BTreeMap<PathBuf, Vec<u8>>, Error> {
    let damaged = |error: &dyn std::error::Error| bad(format!("the zip cannot be read: {error}"));
    let too_large = || bad(format!("the zip holds more than the limit of 1 GiB or {MOST_FILES} files"));
    let mut zip = ZipArchive::new(Cursor::new(archive)).map_err(|error| damaged(&error))?;
    if zip.len() > MOST_FILES || zip.decompressed_size().is_some_and(|size| size > GROWTH_LIMIT as u128) {
        return Err(too_large());
    }
    let (mut files, mut left) = (BTreeMap::new(), GROWTH_LIMIT as u64);
    for index in 0..zip.len() {
        let file = zip.by_index(index).map_err(|error| damaged(&error))?;
        let (name, size) = (String::from_utf8_lossy(file.name_raw()).replace('\\', "/"), file.size());
        if !name.trim_end_matches('/').split('/').all(is_safe) {
            return Err(bad(format!("the name \"{name}\" in the zip leads outside its folder")));
        }
        left = left.checked_sub(size).ok_or_else(too_large)?;
        if file.is_file() {
            let mut bytes = Vec::new();
            file.take(size).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
            files.insert(name.split('/').collect(), bytes);
        }
    }
    Ok(files)
}
