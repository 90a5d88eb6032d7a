//! Archives and wrappers that compress their files. Each is one file and one row of [`BUNDLES`].

mod gzip;
mod lha;
mod msa;
mod seven_zip;
pub(crate) mod zip;

use std::io::{self, Read, Seek};

/// The most bytes that one bundle may hold: a CD with all its tracks.
pub(crate) const MOST_BYTES: u64 = 1 << 30;
const MOST_FILES: usize = 1 << 17;

/// Enough of a file to tell whether it is a bundle.
pub(crate) const HEAD: u64 = 32;

pub(crate) trait Input: Read + Seek {}
impl<T: Read + Seek> Input for T {}

/// A path with `/` between its parts, and the file's bytes. The path is as the bundle has it, and not safe.
pub(crate) type Member = (String, Vec<u8>);

/// Makes a bundle of all the members. With the bundle that they came from, what did not change stays as it was.
type Write = fn(Option<&mut dyn Input>, &[Member]) -> io::Result<Vec<u8>>;

#[derive(Debug)]
pub(crate) struct Bundle {
    /// Manifests have this name.
    pub id: &'static str,
    pub name: &'static str,
    /// The extensions of its files. If it wraps one file, each comes with the extension of that.
    pub extensions: &'static [(&'static str, &'static str)],
    /// It holds one file, which has no name.
    pub is_wrapper: bool,
    recognise: fn(&[u8]) -> bool,
    pub read: fn(&mut dyn Input) -> io::Result<Vec<Member>>,
    /// The paths of the folders that it lists.
    folders: fn(&mut dyn Input) -> io::Result<Vec<String>>,
    pub write: Option<Write>,
}

impl Bundle {
    /// `original` with these members. What we cannot write becomes a zip.
    pub fn rewrite(&self, original: &mut dyn Input, members: &[Member]) -> io::Result<Vec<u8>> {
        original.rewind()?;
        match self.write {
            Some(write) => write(Some(original), members),
            None => zip::write_with(&self.folders(original)?, None, members),
        }
    }

    /// The paths of the folders that `input` lists, which may be empty ones.
    pub fn folders(&self, input: &mut dyn Input) -> io::Result<Vec<String>> {
        input.rewind()?;
        let paths = (self.folders)(input)?;
        Ok(paths
            .iter()
            .map(|path| path.trim_end_matches('/'))
            .filter(|path| !path.is_empty())
            .map(String::from)
            .collect())
    }
}

pub(crate) static BUNDLES: [Bundle; 5] = [zip::ROW, gzip::ROW, msa::ROW, lha::ROW, seven_zip::ROW];

pub(crate) fn recognise(head: &[u8]) -> Option<&'static Bundle> {
    BUNDLES.iter().find(|bundle| (bundle.recognise)(head))
}

const HAS_PASSWORD: &str = "it has a password: extract it first, with 7-Zip";
const OTHER_METHOD: &str = "it is packed in a way that rnc does not read: extract it first, with 7-Zip";

fn damaged(reason: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason.to_string())
}

/// Refuses by the stated sizes, before anything is unpacked.
fn check_limits(sizes: impl Iterator<Item = u64>) -> io::Result<()> {
    match sizes.fold((0, 0), |(files, bytes): (usize, u64), size| (files + 1, bytes.saturating_add(size))) {
        (..=MOST_FILES, ..=MOST_BYTES) => Ok(()),
        _ => Err(damaged(format!("it holds more than the limit of 1 GiB or {MOST_FILES} files"))),
    }
}

/// Reads a file of the stated size to its end, where a reader checks its CRC.
fn read_member(reader: impl Read, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize + 1)?;
    reader.take(size + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == size {
        Ok(bytes)
    } else {
        Err(damaged("a file in it has another size than it says"))
    }
}
