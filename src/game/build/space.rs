//! Which bytes of a node streams may use: those that a user grants, and those that the node can gain.

use super::slot::Surroundings;
use crate::game::model::{Error, IMAGE_LIMIT, Place};
use crate::game::stream::landmarks::first_stream;
use crate::game::stream::left_behind::left_behind;
use crate::media::merge;
use crate::media::rom::Rom;
use std::ops::Range;

/// What an erased ROM holds.
pub(super) const ROM_FILLER: u8 = 0xFF;

/// A ROM grows by whole KiB. With half of one more, emulators would take its start for a copier's header.
const ROM_STEP: usize = 1024;

/// Fails if `range` holds a reference, or a stream other than the one of the site `moving`.
pub(super) fn check_unused(
    around: &Surroundings,
    moving: Option<usize>,
    range: &Range<usize>,
) -> Result<(), Error> {
    let overlaps = |other: &Range<usize>| other.start < range.end && range.start < other.end;
    let what = match stream_in(around, moving, range) {
        Some(at) => format!("the stream at {:#x}", around.outer(at)),
        None if around.has_field(range) => "a table or a pointer".into(),
        None if Rom::recognise(around.bytes).is_some_and(|rom| overlaps(&rom.header())) => {
            "the ROM's header".into()
        }
        None if Rom::recognise(around.bytes)
            .and_then(|rom| rom.save_memory(around.bytes))
            .is_some_and(|memory| overlaps(&memory)) =>
        {
            "the cartridge's save memory".into()
        }
        None => return Ok(()),
    };
    let start = around.outer(range.start);
    let end = around.outer(range.end - 1) + 1;
    Err(Error::refused(format!("{start:#x}-{end:#x} is not free: {what} lies there")))
}

/// Where the first stream in `range` starts, though it be damaged.
fn stream_in(around: &Surroundings, moving: Option<usize>, range: &Range<usize>) -> Option<usize> {
    let links = around.links;
    let extent = |site: usize| links.start(site)..links.sites[site].end();
    let overlaps = |site: &usize| extent(*site).start < range.end && range.start < extent(*site).end;
    let first_near = links.sites.partition_point(|site| site.end() <= range.start);
    let mut near = (first_near..links.sites.len()).take(2).filter(|&site| Some(site) != moving);
    if let Some(site) = near.find(overlaps) {
        return Some(links.sites[site].position);
    }
    let bytes = around.bytes;
    let from = moving.filter(overlaps).map_or(range.start, |site| extent(site).end).min(bytes.len());
    let len = range.end.min(bytes.len()).checked_sub(from)?;
    let format = around.slot(0).stream.packing.format;
    Some(from + first_stream(&bytes[from..], len, format)?)
}

/// The stretches of this node that streams may move to: those that a user grants, and those that an earlier build left.
pub(super) fn usable(around: &Surroundings) -> Result<Vec<Range<usize>>, Error> {
    let left = left_behind(around.bytes);
    let mut ranges = granted(around, &left.marks)?;
    ranges.extend(left.streams(around.bytes));
    // A ROM that was expanded is blank behind the last stream that went there.
    let links = around.links;
    let end_of_streams = links.sites[links.sites.len() - 1].end();
    let was_expanded = around.job.request.settings.expand == Some(links.len);
    let last_written =
        left.marks.last().map(|mark| mark.end.max(end_of_streams)).or(was_expanded.then_some(end_of_streams));
    let rest =
        last_written.map(|start| start..links.len).filter(|rest| links.is_cartridge() && !rest.is_empty());
    let is_unused = |rest: &Range<usize>| {
        around.bytes[rest.clone()].iter().all(|&byte| byte == ROM_FILLER)
            && check_unused(around, None, rest).is_ok()
    };
    ranges.extend(rest.filter(is_unused));
    Ok(merge(ranges))
}

/// What an earlier build has not used of a range. It fills one from the front, and ends with a mark or with a stream
/// that has grown into it.
fn rest_of(around: &Surroundings, range: Range<usize>, marks: &[Range<usize>]) -> Range<usize> {
    let sites = &around.links.sites;
    let marked = marks.iter().rfind(|mark| range.contains(&mark.start)).map_or(range.start, |mark| mark.end);
    let last = sites[..sites.partition_point(|site| site.position < range.end)]
        .last()
        .filter(|site| site.end() > marked);
    let has_grown_into_it = sites.iter().any(|site| site.position < range.start && range.start < site.end());
    match last.map(|site| site.end()..range.end) {
        Some(rest) if has_grown_into_it && !rest.is_empty() && around.is_blank(&rest) => rest,
        _ => marked.min(range.end)..range.end,
    }
}

/// The stretches of this node among the image's offsets that a user granted.
fn granted(around: &Surroundings, marks: &[Range<usize>]) -> Result<Vec<Range<usize>>, Error> {
    let tree = around.job.walk.tree;
    let node = around.links.node;
    let Some(image) = tree.image().filter(|&image| tree.host(node) == image) else { return Ok(Vec::new()) };
    let mut ranges = Vec::new();
    for range in around.job.request.settings.free_ranges().into_iter().filter(|range| !range.is_empty()) {
        let refusal = |why| Error::refused(format!("{:#x}-{:#x} {why}", range.start, range.end));
        let locate = |at: usize| {
            let place = tree.inner(Place { node: image, at: at.clamp(range.start, range.end - 1) })?;
            (place.at < tree[place.node].len).then_some(place)
        };
        // A dump may have its bytes in another order, so two are tried at each end.
        let ends = [range.start, range.start + 1, range.end.saturating_sub(2), range.end - 1];
        let [Some(first), Some(second), Some(last_but_one), Some(last)] = ends.map(locate) else {
            return Err(refusal("does not lie within the game's data"));
        };
        let inner = first.at.min(second.at)..last.at.max(last_but_one.at) + 1;
        if first.node != node || inner.is_empty() {
            continue;
        }
        if last.node != node || inner.len() > range.len() {
            return Err(refusal("is not one stretch of one file"));
        }
        let rest = rest_of(around, inner, marks);
        if !rest.is_empty() {
            check_unused(around, None, &rest)?;
            ranges.push(rest);
        }
    }
    Ok(ranges)
}

/// The most that an image can be expanded to, if it can be. A table at its end must stay there.
pub(super) fn largest(around: &Surroundings) -> Option<usize> {
    let links = around.links;
    if around.job.rom != Some(links.node) || links.is_loaded || around.growth.limit(false).is_none() {
        return None;
    }
    match Rom::recognise(around.bytes) {
        Some(rom) => Some(rom.largest(around.bytes).max(links.len)),
        None => (!around.has_field(&links.gap(links.sites.len() - 1))).then_some(IMAGE_LIMIT),
    }
}

/// The size that the user lets this node grow to.
pub(super) fn expanded(around: &Surroundings) -> Result<Option<usize>, Error> {
    let (Some(size), Some(largest)) = (around.job.request.settings.expand, largest(around)) else {
        return Ok(None);
    };
    let len = around.links.len;
    if !(len..=largest).contains(&size) {
        let reason = format!("this ROM can be expanded to a size from {len} to {largest} bytes, not {size}");
        return Err(Error::refused(reason));
    }
    if around.links.is_cartridge() && size != len && !size.is_multiple_of(ROM_STEP) {
        let reason = format!(
            "the size of a ROM must be a multiple of {ROM_STEP} bytes, such as {}",
            size.next_multiple_of(ROM_STEP)
        );
        return Err(Error::refused(reason));
    }
    Ok(Some(size))
}
