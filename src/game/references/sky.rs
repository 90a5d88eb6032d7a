//! Beneath a Steel Sky: the entries of `sky.dnr`, and the header in front of each stream in `sky.dsk`.

use super::Encoding::{U16Le, U24Le, U32Le};
use super::Site;

/// A file number, an offset and a size.
pub(super) const ENTRY_LEN: usize = 8;
const OFFSET: usize = 2;
const SIZE: usize = 5;

/// With this bit, an offset counts paragraphs.
const IN_PARAGRAPHS: usize = 1 << 23;
const PARAGRAPH: usize = 16;
pub(super) const REACH: usize = IN_PARAGRAPHS * PARAGRAPH;

/// The rest of a size's bits are flags.
const SIZE_MASK: usize = (1 << 22) - 1;

pub(super) const HEADER_LEN: usize = 22;
const IS_PACKED: u8 = 0x80;
const UNPACKED_HIGH: usize = 1;
const UNPACKED_LOW: usize = 12;
const STREAM_LENGTH: usize = 20;

/// Where an entry's file starts, and its size.
fn read_entry(entry: &[u8]) -> Option<(usize, usize)> {
    let (offset, size) = (U24Le.read(&entry[OFFSET..])? as usize, U24Le.read(&entry[SIZE..])? as usize);
    Some((
        if offset & IN_PARAGRAPHS == 0 { offset } else { (offset - IN_PARAGRAPHS) * PARAGRAPH },
        size & SIZE_MASK,
    ))
}

pub(super) fn entry_describes(entry: &[u8], site: &Site) -> bool {
    read_entry(entry).is_some_and(|(start, size)| {
        (start + HEADER_LEN, size) == (site.position, HEADER_LEN + site.stream_len)
    })
}

pub(super) fn alignment_at(start: usize) -> usize {
    if start < IN_PARAGRAPHS { 1 } else { PARAGRAPH }
}

pub(super) fn write_entry(entry: &mut [u8], site: &Site) -> Option<()> {
    let (start, size) = (site.position.checked_sub(HEADER_LEN)?, HEADER_LEN + site.stream_len);
    if read_entry(entry)?.0 != start {
        U24Le.write(
            &mut entry[OFFSET..SIZE],
            if start < IN_PARAGRAPHS { start } else { IN_PARAGRAPHS + start / PARAGRAPH } as i64,
        )?;
    }
    let flags = U24Le.read(&entry[SIZE..])? as usize & !SIZE_MASK;
    U24Le.write(&mut entry[SIZE..], (flags | size) as i64)
}

fn unpacked_size(header: &[u8]) -> usize {
    usize::from_le_bytes(std::array::from_fn(|i| {
        [UNPACKED_LOW, UNPACKED_LOW + 1, UNPACKED_HIGH].get(i).map_or(0, |&at| header[at])
    }))
}

/// Some files are loaded with their header, and count it.
pub(super) fn header_describes(header: &[u8], site: &Site) -> bool {
    header[0] & IS_PACKED != 0
        && [0, HEADER_LEN].map(|own| site.payload_len + own).contains(&unpacked_size(header))
}

pub(super) fn write_header(header: &mut [u8], old: &Site, new: &Site) -> Option<()> {
    let [low, middle, high, 0] =
        u32::try_from(unpacked_size(header) - old.payload_len + new.payload_len).ok()?.to_le_bytes()
    else {
        return None;
    };
    (header[UNPACKED_LOW], header[UNPACKED_LOW + 1], header[UNPACKED_HIGH]) = (low, middle, high);
    if U16Le.read(&header[STREAM_LENGTH..])? == i64::from(old.stream_len as u16) {
        U16Le.write(&mut header[STREAM_LENGTH..], i64::from(new.stream_len as u16))?;
    }
    Some(())
}

/// Whether each stream has such a header.
pub(super) fn has_headers(bytes: &[u8], sites: &[Site]) -> bool {
    let has_header = |site: &Site| {
        site.position.checked_sub(HEADER_LEN).is_some_and(|at| header_describes(&bytes[at..], site))
    };
    sites.len() > 1 && sites.iter().all(has_header)
}

/// The site and the place of each entry that leads to a stream, if `index` is such a directory.
pub(super) fn entries(index: &[u8], sites: &[Site]) -> Vec<(usize, usize)> {
    const COUNT_LEN: usize = 4;

    let count = U32Le.read(index).unwrap_or(0) as usize;
    let entries = index.get(COUNT_LEN..).unwrap_or_default().chunks_exact(ENTRY_LEN).take(count).enumerate();
    let leading = entries.filter_map(|(row, entry)| {
        let site =
            sites.binary_search_by_key(&(read_entry(entry)?.0 + HEADER_LEN), |site| site.position).ok()?;
        entry_describes(entry, &sites[site]).then_some((site, COUNT_LEN + row * ENTRY_LEN))
    });
    leading.collect()
}
