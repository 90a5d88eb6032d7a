//! RNCA archives: a directory, then ordinary streams.

use super::crc::crc16;
use crate::Error;
use alloc::{string::String, vec::Vec};

const SIGNATURE: &[u8] = b"RNCA";

/// The signature, the directory's end and its CRC.
const HEADER_LEN: usize = 8;

/// The directory of an RNCA archive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Archive {
    members: Vec<Member>,
    directory: Vec<u8>,
}

/// One file in an [`Archive`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// The folder and name as stored, such as `GFX\TILES.DAT`. Clean it before using it as a path.
    pub path: String,
    /// Where its stream starts in the archive. Nothing has been checked there.
    pub offset: usize,
    /// Where the directory holds `offset`.
    field: usize,
}

fn damaged(reason: &'static str) -> Error {
    Error::BadArchive { reason }
}

fn take<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N], Error> {
    let (field, after) = rest.split_first_chunk().ok_or(damaged("the directory is cut short"))?;
    *rest = after;
    Ok(*field)
}

fn take_name(rest: &mut &[u8]) -> Result<String, Error> {
    let end = memchr::memchr(0, rest).ok_or(damaged("a name has no end"))?;
    let name = String::from_utf8_lossy(&rest[..end]).into_owned();
    *rest = &rest[end + 1..];
    Ok(name)
}

impl Archive {
    /// Reads and checks the directory at the start of `archive`.
    pub fn parse(archive: &[u8]) -> Result<Self, Error> {
        /// Longer than any DOS or Amiga path. Each member repeats its folder, so this bounds the memory.
        const LONGEST_FOLDER: usize = 255;

        let mut rest = archive.strip_prefix(SIGNATURE).ok_or(Error::NotRnc)?;
        let end = usize::from(u16::from_be_bytes(take(&mut rest)?));
        let crc = u16::from_be_bytes(take(&mut rest)?);
        let mut rest = archive.get(HEADER_LEN..end).ok_or(damaged("the directory is cut short"))?;
        if crc16(rest) != crc {
            return Err(damaged("the directory's CRC is wrong"));
        }
        let mut members = Vec::new();
        // Folders lie end to end, so their links to each other add nothing.
        while rest.iter().any(|&byte| byte != 0) {
            take::<2>(&mut rest)?;
            let folder = take_name(&mut rest)?;
            if folder.len() > LONGEST_FOLDER {
                return Err(damaged("a folder's name is too long"));
            }
            loop {
                let name = take_name(&mut rest)?;
                if name.is_empty() {
                    break;
                }
                let field = end - rest.len();
                let offset = u32::from_be_bytes(take(&mut rest)?) as usize;
                members.push(Member { path: format!("{folder}{name}"), offset, field });
            }
        }
        Ok(Self { members, directory: archive[..end].to_vec() })
    }

    /// The members, in the directory's order.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The archive's first bytes, up to the directory's end, for streams that have moved.
    /// `new_offset` is given each member's present offset.
    pub fn relocated(&self, mut new_offset: impl FnMut(usize) -> u32) -> Vec<u8> {
        let mut directory = self.directory.clone();
        for member in &self.members {
            directory[member.field..][..4].copy_from_slice(&new_offset(member.offset).to_be_bytes());
        }
        let crc = crc16(&directory[HEADER_LEN..]);
        directory[HEADER_LEN - 2..HEADER_LEN].copy_from_slice(&crc.to_be_bytes());
        directory
    }
}
