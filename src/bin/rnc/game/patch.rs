//! Writes BPS and IPS patches.

use crate::report::usage;
use anyhow::{Result, ensure};
use std::ops::Range;
use std::path::Path;

/// Fewer equal bytes than this cost less inside a record than a new record does.
const SHORTEST_GAP: usize = 6;

#[derive(Clone, Copy)]
pub enum PatchFormat {
    Bps,
    Ips,
}

impl PatchFormat {
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "bps" => Ok(Self::Bps),
            Some(extension) if extension == "ips" => Ok(Self::Ips),
            _ => usage("a patch's name must end in .bps or .ips"),
        }
    }

    pub fn make(self, old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
        match self {
            Self::Bps => Ok(bps(old, new)),
            Self::Ips => ips(old, new),
        }
    }
}

/// The stretches of `new` that differ from `old`, or lie past its end.
fn differences(old: &[u8], new: &[u8]) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for at in (0..new.len()).filter(|&at| old.get(at) != Some(&new[at])) {
        match stretches.last_mut() {
            Some(last) if at - last.end < SHORTEST_GAP => last.end = at + 1,
            _ => stretches.push(at..at + 1),
        }
    }
    stretches
}

fn bps(old: &[u8], new: &[u8]) -> Vec<u8> {
    const SOURCE_READ: u64 = 0;
    const TARGET_READ: u64 = 1;

    /// Seven bits a byte, lowest first. The last byte has its top bit set, and each other one implies 1 more.
    fn number(patch: &mut Vec<u8>, mut value: u64) {
        while value > 0x7F {
            patch.push(value as u8 & 0x7F);
            value = (value >> 7) - 1;
        }
        patch.push(value as u8 | 0x80);
    }
    fn action(patch: &mut Vec<u8>, action: u64, len: usize) {
        if len > 0 {
            number(patch, (len as u64 - 1) << 2 | action);
        }
    }

    let mut patch = b"BPS1".to_vec();
    let metadata_len = 0;
    [old.len(), new.len(), metadata_len].into_iter().for_each(|len| number(&mut patch, len as u64));
    let mut done = 0;
    for stretch in differences(old, new) {
        action(&mut patch, SOURCE_READ, stretch.start - done);
        action(&mut patch, TARGET_READ, stretch.len());
        done = stretch.end;
        patch.extend(&new[stretch]);
    }
    action(&mut patch, SOURCE_READ, new.len() - done);
    patch.extend([old, new].into_iter().flat_map(|bytes| crc32fast::hash(bytes).to_le_bytes()));
    patch.extend(crc32fast::hash(&patch).to_le_bytes());
    patch
}

fn ips(old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    const END: &[u8; 3] = b"EOF";
    const LONGEST_RECORD: usize = u16::MAX as usize;

    let offset = |at: usize| {
        ensure!(
            at < 1 << 24,
            "an IPS patch reaches only the first 16 MiB, and this one must go further: use .bps"
        );
        let [_, bytes @ ..] = (at as u32).to_be_bytes();
        Ok(bytes)
    };
    let mut patch = b"PATCH".to_vec();
    for Range { mut start, end } in differences(old, new) {
        while start < end {
            // A record at this offset would read as the end of the patch.
            start -= usize::from(offset(start)? == *END);
            let record = &new[start..end.min(start + LONGEST_RECORD)];
            patch.extend(offset(start)?);
            patch.extend((record.len() as u16).to_be_bytes());
            patch.extend(record);
            start += record.len();
        }
    }
    patch.extend(END);
    if new.len() < old.len() {
        patch.extend(offset(new.len())?);
    }
    Ok(patch)
}
