//! Zip archives.

use super::{Bundle, HAS_PASSWORD, Input, Member, OTHER_METHOD, check_limits, damaged, read_member};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{self, Cursor, Write};
use zip::result::ZipError;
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
    folders,
    write: Some(write),
};

/// A tool that checks sets of ROMs writes this comment, with the CRC of the directory.
const TORRENT_ZIP: &[u8] = b"TORRENTZIPPED-";

fn explained(error: ZipError) -> io::Error {
    match error {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) | ZipError::InvalidPassword => {
            damaged(HAS_PASSWORD)
        }
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => damaged(OTHER_METHOD),
        ZipError::Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => error,
        _ => damaged("it is cut short or damaged: get a whole copy"),
    }
}

/// Old programs mark a folder only by its attribute.
fn is_folder<R: io::Read>(file: &zip::read::ZipFile<R>) -> bool {
    const DOS_FOLDER: u32 = 0x10;

    let is_marked = file.system() == zip::System::Dos && file.external_attributes() & DOS_FOLDER != 0;
    file.is_dir() || file.size() == 0 && is_marked
}

fn folders(input: &mut dyn Input) -> io::Result<Vec<String>> {
    let mut zip = ZipArchive::new(input).map_err(explained)?;
    let mut paths = Vec::new();
    for index in 0..zip.len() {
        let file = zip.by_index_raw(index).map_err(explained)?;
        paths.extend(is_folder(&file).then(|| path_of(&file)).transpose()?);
    }
    Ok(paths)
}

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
    let mut zip = ZipArchive::new(input).map_err(explained)?;
    let sizes = (0..zip.len()).map(|index| zip.by_index_raw(index).map_or(0, |file| file.size()));
    check_limits(sizes)?;
    let mut members = Vec::new();
    for index in 0..zip.len() {
        let file = zip.by_index(index).map_err(explained)?;
        if file.is_file() && !is_folder(&file) {
            let size = file.size();
            members.push((path_of(&file)?, read_member(file, size)?));
        }
    }
    Ok(members)
}

/// The same members always give the same bytes.
pub(crate) fn write(original: Option<&mut dyn Input>, members: &[Member]) -> io::Result<Vec<u8>> {
    write_with(&[], original, members)
}

/// Of `folders`, only the empty ones are written, as paths imply the others.
pub(super) fn write_with(
    folders: &[String],
    original: Option<&mut dyn Input>,
    members: &[Member],
) -> io::Result<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT.system(zip::System::Unix);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut unwritten: HashMap<_, _> = members.iter().map(|(path, bytes)| (path, bytes)).collect();
    if let Some(original) = original {
        let mut old = ZipArchive::new(original).map_err(damaged)?;
        if !old.comment().starts_with(TORRENT_ZIP) {
            zip.set_raw_comment(old.comment().into())?;
        }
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
                    zip.start_file_with_options(
                        file.options().compression_method(method).name(file.name_raw()),
                    )?;
                    zip.write_all(bytes)?;
                }
            }
        }
    }
    for (path, bytes) in members.iter().filter(|(path, _)| unwritten.contains_key(path)) {
        zip.start_file(path, options)?;
        zip.write_all(bytes)?;
    }
    let implied: HashSet<_> = members
        .iter()
        .flat_map(|(path, _)| path.match_indices('/').map(|(slash, _)| &path[..slash]))
        .collect();
    for folder in folders.iter().filter(|folder| !implied.contains(folder.as_str())).collect::<BTreeSet<_>>()
    {
        zip.add_directory(folder, options)?;
    }
    Ok(zip.finish()?.into_inner())
}
