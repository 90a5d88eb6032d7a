//! Changes the bytes of a node, and then reads them back as the game would.

use super::finish::{Placement, Written};
use super::job::Field;
use crate::game::model::{Error, Holds, NodeId, Site, Tree};
use crate::game::references::Links;
use crate::media::gaps;
use std::ops::Range;

/// Writes fields whose places have not moved.
pub(super) fn write_fields(
    tree: &Tree,
    node: NodeId,
    bytes: &mut [u8],
    fields: &[Field],
) -> Result<(), Error> {
    let streams = &tree[node].children;
    let site = |id: &NodeId| tree[*id].stream().map_or(Site::point(0), |stream| stream.site(0));
    for field in fields {
        let at = field.place.at;
        let next = streams.get(streams.partition_point(|id| site(id).end() <= at));
        if next.is_some_and(|id| site(id).position < at + field.new.len()) {
            return Err(field.failure(tree, "lies inside a stream"));
        }
        write_field(tree, bytes, at, field)?;
    }
    Ok(())
}

/// A user may have corrected the field by hand.
fn write_field(tree: &Tree, bytes: &mut [u8], at: usize, field: &Field) -> Result<(), Error> {
    match bytes.get_mut(at..at.saturating_add(field.new.len())) {
        Some(own) if *own == field.old || *own == field.new => own.copy_from_slice(&field.new),
        Some(_) => return Err(field.failure(tree, "does not hold what it should")),
        None => return Err(field.failure(tree, "lies outside its file")),
    }
    Ok(())
}

pub(super) fn write(
    tree: &Tree,
    links: &Links,
    bytes: &mut Vec<u8>,
    placement: &Placement,
    fields: &[Field],
) -> Result<(), Error> {
    let untouched = gaps(touched(placement, fields), bytes.len().min(placement.len));
    let checksum = checksum_of(bytes, &untouched);

    // A stream that is left behind keeps its own header.
    let (in_headers, others): (Vec<_>, Vec<_>) =
        fields.iter().cloned().partition(|field| header_of(links, field.place.at).is_some());
    write_fields(tree, links.node, bytes, &others)?;
    let (in_place, elsewhere): (Vec<_>, Vec<_>) =
        placement.streams.iter().partition(|stream| stream.is_in_place);
    for stream in &in_place {
        bytes[links.sites[stream.site].range()].fill(0);
        put(bytes, placement.sites[stream.site].position, &stream.bytes)?;
    }
    let copies: Vec<_> =
        placement.copies.iter().map(|copy| (copy.to, bytes[copy.from.clone()].to_vec())).collect();
    placement.cleared.iter().for_each(|range| bytes[range.clone()].fill(0));
    bytes.reserve_exact(placement.len.saturating_sub(bytes.len()));
    bytes.resize(placement.len, placement.filler);
    for (at, new) in copies.iter().chain(&placement.marks) {
        put(bytes, *at, new)?;
    }
    for stream in in_place.iter().chain(&elsewhere) {
        put(bytes, placement.sites[stream.site].position, &stream.bytes)?;
    }
    for field in &in_headers {
        write_field(tree, bytes, moved(links, placement, field.place.at), field)?;
    }

    placement.streams.iter().try_for_each(|stream| {
        read_stream_back(bytes, placement, stream).map_err(Error::at(tree.name(links.streams[stream.site])))
    })?;
    read_references_back(tree, links, bytes, placement)?;
    if checksum_of(bytes, &untouched) != checksum {
        return Err(bug("a byte has changed that should not have"));
    }
    Ok(())
}

fn bug(what: &str) -> Error {
    Error::refused(format!("{what}. This is a bug in rnc"))
}

fn put(bytes: &mut [u8], at: usize, new: &[u8]) -> Result<(), Error> {
    let place =
        bytes.get_mut(at..at + new.len()).ok_or_else(|| bug("a stream would pass the end of its file"))?;
    place.copy_from_slice(new);
    Ok(())
}

/// The stream whose header has this byte.
fn header_of(links: &Links, at: usize) -> Option<usize> {
    let next = links.sites.partition_point(|site| site.position <= at);
    (next < links.sites.len() && links.start(next) <= at).then_some(next)
}

/// Where a byte that lies in no stream is afterwards.
fn moved(links: &Links, placement: &Placement, at: usize) -> usize {
    if let Some(site) = header_of(links, at) {
        return at + placement.sites[site].position - links.sites[site].position;
    }
    let behind = links.sites.partition_point(|site| site.position <= at);
    let near = &placement.copies[placement.copies.partition_point(|copy| copy.site + 1 < behind)..];
    let copy = near.iter().take(2).find(|copy| copy.from.contains(&at));
    copy.map_or(at, |copy| copy.to + at - copy.from.start)
}

fn touched(placement: &Placement, fields: &[Field]) -> Vec<Range<usize>> {
    let streams = placement.streams.iter().map(|stream| placement.sites[stream.site].range());
    let copies = placement.copies.iter().map(|copy| copy.to..copy.to + copy.from.len());
    let marks = placement.marks.iter().map(|(at, mark)| *at..at + mark.len());
    let fields = fields.iter().map(|field| field.place.at..field.place.at.saturating_add(field.new.len()));
    streams.chain(copies).chain(marks).chain(fields).chain(placement.cleared.iter().cloned()).collect()
}

fn checksum_of(bytes: &[u8], ranges: &[Range<usize>]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    ranges.iter().for_each(|range| hasher.update(&bytes[range.clone()]));
    hasher.finalize()
}

fn read_stream_back(bytes: &[u8], placement: &Placement, stream: &Written) -> Result<(), Error> {
    let found = &bytes[placement.sites[stream.site].position..];
    if !found.starts_with(&stream.bytes) {
        return Err(bug("two streams would overlap"));
    }
    if let Some(reading) = &stream.reading {
        crate::unpack_with(found, reading)?;
    }
    Ok(())
}

/// Each reference in the node itself must describe its stream as that now lies, and no stream may have been harmed.
fn read_references_back(
    tree: &Tree,
    links: &Links,
    bytes: &[u8],
    placement: &Placement,
) -> Result<(), Error> {
    if placement.sites == links.sites {
        return Ok(());
    }
    let mut is_written = vec![false; links.sites.len()];
    placement.streams.iter().for_each(|stream| is_written[stream.site] = true);
    for (site, &id) in links.streams.iter().enumerate() {
        if !is_written[site] && tree[id].stream().is_some_and(|stream| stream.within(bytes).is_none()) {
            return Err(Error::at(tree.name(id))(bug("it would be overwritten")));
        }
        let new = &placement.sites[site];
        for field in
            links.references[site].iter().filter(|field| field.place.node == links.node && !field.is_doubt)
        {
            let is_of_stream = !matches!(field.holds, Holds::Chain | Holds::FileLength | Holds::Sector);
            let now = bytes.get(moved(links, placement, field.place.at)..).unwrap_or_default();
            if is_of_stream && *new != links.sites[site] && !field.describes(now, new) {
                let reason = format!(
                    "its reference at {:#x} does not hold what it should",
                    tree.outer(field.place).at
                );
                return Err(Error::at(tree.name(id))(Error::refused(reason)));
            }
        }
    }
    Ok(())
}
