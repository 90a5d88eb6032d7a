//! Works out the new value of each reference. A doubtful one that would change becomes a question.

use super::arranger::Arrangement;
use super::finish::{Copy, Placement};
use super::job::{Field, Job};
use super::questions::{Stale, ask};
use super::refusal;
use super::slot::Surroundings;
use crate::game::model::{Certainty, Change, Error, Holds, NodeId, Note, Reference, Report, Site, Tree};
use crate::game::references::{Length, Links, Pointer};

/// A reference, and what it describes before and after.
struct Follower {
    site: usize,
    reference: Reference,
    old: Site,
    new: Site,
}

/// The fields to rewrite, in any node.
pub(super) fn following(
    around: &Surroundings,
    arrangement: &Arrangement,
    placement: &Placement,
    report: &mut Report,
) -> Result<Vec<Field>, Error> {
    let links = around.links;
    let mut fields = Vec::new();
    let mut stale = Vec::new();
    let mut guessed_chain = Vec::new();
    for Follower { site, reference, old, new } in followers(links, arrangement, placement) {
        let stream = links.streams[site];
        let has_changed = match reference.holds {
            Holds::Chain => old.position != new.position,
            _ => reference.value(&old) != reference.value(&new),
        };
        match reference.holds {
            _ if !has_changed => {}
            _ if reference.is_doubt => {
                stale.push(Stale { field: reference, stream, is_behind: old.stream_len == 0 })
            }
            Holds::Chain if reference.certainty == Certainty::Guessed && links.counted_gaps.is_empty() => {
                guessed_chain.push(site)
            }
            Holds::Chain => {}
            _ => fields.push(
                field(stream, &reference, [old, new])
                    .ok_or_else(|| too_narrow(around, site, &reference, &new))?,
            ),
        }
    }
    ask(around.job, stale)?;
    for length in &links.lengths {
        fields.extend(of_length(links, length, placement)?);
    }
    if let Some(&first) = guessed_chain.first() {
        report.note(around.name(first), Note::ChainGuessed { streams: guessed_chain.len() });
    }
    Ok(fields)
}

fn followers(links: &Links, arrangement: &Arrangement, placement: &Placement) -> Vec<Follower> {
    let mut all = Vec::new();
    for (site, references) in links.references.iter().enumerate() {
        for &reference in references.iter().filter(|reference| reference.holds != Holds::Sector) {
            let [old, new] = match reference.holds {
                Holds::FileLength => [links.len, placement.len].map(Site::point),
                _ => [links.sites[site], placement.sites[site]],
            };
            all.push(Follower { site, reference, old, new });
        }
    }
    all.extend(
        links
            .pointers
            .iter()
            .filter_map(|pointer| follower_of_plain_bytes(links, pointer, arrangement, placement)),
    );
    all
}

/// A pointer follows its bytes if they have shifted. It follows a copy of them only if the order of its table counts.
fn follower_of_plain_bytes(
    links: &Links,
    pointer: &Pointer,
    arrangement: &Arrangement,
    placement: &Placement,
) -> Option<Follower> {
    let site = links.sites.partition_point(|site| site.position <= pointer.to).checked_sub(1)?;
    let near = &placement.copies[placement.copies.partition_point(|copy| copy.site < site)..];
    let is_followed = |copy: &&Copy| {
        let spot = arrangement.spots[copy.site];
        let is_in_order =
            arrangement.traits.get(copy.site).is_some_and(|traits| traits.why_in_order.is_some());
        let is_row = pointer.field.table.is_some() && is_in_order;
        !spot.has_left() || spot.is_cleared || is_row
    };
    // A pointer to the end of the file goes with the last byte.
    let byte = pointer.to.min(links.len - 1);
    let copy = near.iter().take(4).filter(|copy| copy.from.contains(&byte)).find(is_followed)?;
    let new = Site::point(copy.to + pointer.to - copy.from.start);
    Some(Follower { site, reference: pointer.field, old: Site::point(pointer.to), new })
}

fn field(owner: NodeId, reference: &Reference, [old, new]: [Site; 2]) -> Option<Field> {
    let Reference { place, certainty, .. } = *reference;
    Some(Field { owner, place, old: reference.bytes(&old)?, new: reference.bytes(&new)?, certainty })
}

/// The field of a chunk whose body has another length now.
fn of_length(
    links: &Links,
    Length { field: reference, of }: &Length,
    placement: &Placement,
) -> Result<Option<Field>, Error> {
    let start_of = |at: usize| {
        links.sites.binary_search_by_key(&at, |site| site.position).map(|site| placement.sites[site].position)
    };
    let end_of =
        |at: usize| links.sites.binary_search_by_key(&at, Site::end).map(|site| placement.sites[site].end());
    let start = start_of(of.start).unwrap_or_else(|_| placement.moved(links, of.start));
    let end = start_of(of.end).or(end_of(of.end)).unwrap_or_else(|_| placement.moved(links, of.end - 1) + 1);
    if end - start == of.len() {
        return Ok(None);
    }
    let length = Reference { holds: Holds::FileLength, base: 0, ..*reference };
    let too_long = || Error::refused("one of its chunks would be too long for the field that has its length");
    field(links.node, &length, [of.len(), end - start].map(Site::point)).map(Some).ok_or_else(too_long)
}

/// The fields that hold the length of a file which is not packed.
pub(super) fn of_plain_file(job: &Job, file: NodeId, new_len: usize) -> Result<Vec<Field>, Error> {
    let references = job.lengths_of_files.get(&file).map_or(&[][..], Vec::as_slice);
    of_number(job, file, references.iter(), [job.walk.tree[file].len, new_len])
}

/// The fields that follow one number of an asset.
fn of_number<'a>(
    job: &Job,
    asset: NodeId,
    references: impl Iterator<Item = &'a Reference> + Clone,
    numbers: [usize; 2],
) -> Result<Vec<Field>, Error> {
    let doubts = references.clone().filter(|reference| reference.is_doubt);
    ask(job, doubts.map(|&field| Stale { field, stream: asset, is_behind: false }).collect())?;
    let too_narrow = |reference: &Reference| {
        let place = job.walk.tree.outer(reference.place);
        Error::refused(format!(
            "the number at {:#x} in {} must become {}, and cannot hold that",
            place.at,
            job.walk.tree.name(place.node),
            numbers[1]
        ))
    };
    references
        .map(|reference| {
            field(asset, reference, numbers.map(Site::point)).ok_or_else(|| too_narrow(reference))
        })
        .collect()
}

fn too_narrow(around: &Surroundings, site: usize, reference: &Reference, new: &Site) -> Error {
    let most = reference.encoding.map_or(0, |encoding| encoding.values().end - 1);
    let excess = reference.value(new).map_or(0, |value| value.abs_diff(most) as usize);
    Error::at(around.name(site))(Error::NoRoom {
        missing: excess * reference.unit.max(1) as usize,
        size: new.stream_len,
        can_move: true,
        cures: Vec::new(),
        obstacle: refusal::narrow(around, reference),
        lines: String::new(),
    })
}

/// The fields that hold the sector of a file which has moved on its CD.
pub(super) fn of_sector(job: &Job, links: &Links, sectors: [usize; 2]) -> Result<Vec<Field>, Error> {
    of_number(
        job,
        links.streams[0],
        links.references[0].iter().filter(|reference| reference.holds == Holds::Sector),
        sectors,
    )
}

pub(super) fn change_of(tree: &Tree, field: &Field) -> Change {
    let place = tree.outer(field.place);
    let Field { certainty, .. } = *field;
    Change::Field {
        name: tree.name(place.node),
        offset: place.at,
        bytes: field.new.len(),
        certainty,
        marks_move: false,
    }
}
