//! Changes the bytes of a node.

use super::check::bug;
use super::finish::Placement;
use super::job::Field;
use crate::game::model::{Error, NodeId, Site, Tree};
use crate::game::references::Links;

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
        Some(held) if *held == field.old || *held == field.new => held.copy_from_slice(&field.new),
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
    // A stream that is left behind keeps its own header.
    let (in_headers, others): (Vec<_>, Vec<_>) =
        fields.iter().cloned().partition(|field| links.header_of(field.place.at).is_some());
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
        write_field(tree, bytes, placement.moved(links, field.place.at), field)?;
    }
    Ok(())
}

fn put(bytes: &mut [u8], at: usize, new: &[u8]) -> Result<(), Error> {
    let place =
        bytes.get_mut(at..at + new.len()).ok_or_else(|| bug("a stream would pass the end of its file"))?;
    place.copy_from_slice(new);
    Ok(())
}
