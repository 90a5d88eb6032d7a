//! Moves one stream to where the user says.

use super::layout::{Area, Spot, Spots};
use super::shape::Shape;
use super::slot::Surroundings;
use super::space::check_unused;
use crate::game::model::{Cure, Error, Note, Obstacle, Place, Report};

/// The layout in which the stream of `site` starts at the image's offset `to`.
pub(super) fn send(
    around: &Surroundings,
    shape: &Shape,
    mut area: Area,
    site: usize,
    to: usize,
    report: &mut Report,
) -> Result<(Area, Spots), Error> {
    let block = &area.blocks[site];
    if !around.links.references[site].iter().any(|field| field.holds.is_pointer() && !field.is_doubt) {
        let cures = vec![Cure::Confirm];
        let obstacle = Obstacle::NoPointer;
        return Err(Error::NoRoom {
            missing: 0,
            size: block.needs,
            can_move: false,
            cures,
            obstacle,
            lines: String::new(),
        });
    }
    if block.is_tied || area.blocks.get(site + 1).is_some_and(|next| next.is_tied) {
        return Err(Error::refused(
            "the game may take these streams in their order, so one cannot move alone",
        ));
    }
    let lead = block.position - block.carried.start;
    let start = position_of(around, to).and_then(|position| position.checked_sub(lead));
    let start = start.ok_or_else(|| Error::refused(format!("{to:#x} does not lie in its file")))?;
    if !shape.traits[site].is_exact {
        area.step = 1;
    }
    let group = site..site + 1;
    let place = start..start + area.size_alone(&group);
    let most = if area.takes_strays { area.gain.end.max(around.links.len) } else { around.links.len };
    if place.end > most {
        let excess = place.end - most;
        return Err(Error::refused(format!(
            "at {to:#x} it would pass the end of its file by {excess} bytes"
        )));
    }
    if area.bank.is_some_and(|bank| start % bank + place.len() > bank) {
        return Err(Error::refused(format!("at {to:#x} it would cross a bank")));
    }
    let alignment = around.links.machine.alignment;
    if !(start + lead).is_multiple_of(alignment)
        && around.links.sites[site].position.is_multiple_of(alignment)
    {
        return Err(Error::refused(format!("{to:#x} is odd, and this console needs an even address")));
    }
    check_unused(around, Some(site), &place)?;
    if !around.is_blank(&(place.start.min(around.links.len)..place.end.min(around.links.len))) {
        report.note(around.name(site), Note::Overwrites);
    }
    let mut spots = vec![Spot::default(); area.blocks.len()];
    spots[site] = area.spots_alone(&group, start)[0];
    Ok((area, Spots { spots, end: place.end }))
}

/// An offset of the image as a position in this node, or behind its end.
fn position_of(around: &Surroundings, offset: usize) -> Option<usize> {
    let tree = around.job.walk.tree;
    let node = around.links.node;
    let len = around.links.len;
    match tree.inner(Place { node: tree.host(node), at: offset }) {
        Some(place) if place.node == node => Some(place.at),
        _ => Some(len + offset.checked_sub(around.outer(len))?),
    }
}
