//! Which bytes of a leaf streams may use: their own, those that a user grants, and those that the leaf can gain.

use super::span::{Alignment, Piece, Span};
use super::{Item, Leaf, is_movable};
use crate::game::landmarks::{first_stream, padding};
use crate::game::references::Holds;
use crate::game::references::search::ends_the_file;
use crate::game::store::IMAGE_LIMIT;
use crate::game::{BuildOptions, Console, Error};
use crate::media::Growth;
use crate::media::rom::Rom;
use std::ops::Range;

/// A gap this short between streams is alignment, whatever it holds.
const JUNK: usize = 3;

/// Every cartridge is a multiple of this.
const ROM_UNIT: usize = 32 << 10;

/// What an erased ROM holds.
const ROM_FILLER: u8 = 0xFF;

pub(super) fn pieces<'a>(leaf: &Leaf, items: &[Item<'a>]) -> Vec<Piece<'a>> {
    let movable: Vec<_> =
        items.iter().filter(|item| is_movable(item.slot.stream)).map(Item::extent).collect();
    let alignment = Alignment::of(&movable);
    let piece = |(index, item): (usize, &Item<'a>)| {
        let (stream, extent) = (item.slot.stream, item.extent());
        let link = stream.references.iter().find(|it| it.holds == Holds::Chain && !it.suggested);
        let follows = |link: &&crate::game::references::Reference| {
            index > 0 && link.round(items[index - 1].slot.end()) == extent.start
        };
        let mut reach = 0..usize::MAX;
        for address in stream.references.iter().filter(|it| it.has_address() && !it.suggested) {
            // Two bytes leave the bank to something that we do not know.
            let bank = item
                .slot
                .bank
                .or(Rom::recognise(leaf.bytes).filter(|_| address.width() == 2).and_then(|rom| rom.bank()))
                .filter(|_| address.width() == 2);
            let own = bank.map_or(address.reach(), |bank| {
                item.slot.position / bank * bank..(item.slot.position / bank + 1) * bank
            });
            reach = reach.start.max(own.start.saturating_sub(stream.header_bytes))
                ..reach.end.min(own.end.saturating_sub(stream.header_bytes));
        }
        Piece {
            wish: extent.start,
            len: stream.header_bytes + item.bytes().len(),
            is_movable: is_movable(stream) && link.iter().all(follows),
            link: link.filter(follows),
            address: stream.references.iter().find(|it| it.has_address()),
            reach,
            alignment,
            bank: item.slot.bank,
        }
    };
    items.iter().enumerate().map(piece).collect()
}

fn has_field(leaf: &Leaf, range: &Range<usize>) -> bool {
    leaf.fields
        .get(leaf.fields.partition_point(|field| field.end <= range.start))
        .is_some_and(|field| field.start < range.end)
}

/// The streams' own bytes and rooms, joined where only alignment lies between.
pub(super) fn spans(
    leaf: &Leaf,
    items: &[Item],
    pieces: &mut [Piece],
    options: &BuildOptions,
) -> Result<Vec<Span>, Error> {
    let mut spans: Vec<Span> = Vec::new();
    for (index, (item, piece)) in items.iter().zip(&*pieces).enumerate() {
        let room = item.slot.room(options).map_err(Error::at(&item.slot.stream.payload))?.unwrap_or(0);
        let place = piece.wish..item.slot.position + room.max(item.slot.stream.stream_bytes);
        if let Some(last) = spans.last_mut() {
            let gap = last.place.end..place.start;
            let is_aligning = piece.link.is_some() || piece.earliest(gap.start) >= gap.end;
            let is_blank = || gap.len() <= JUNK || padding(&leaf.bytes[gap.clone()]) == gap.len();
            if is_aligning && is_blank() && !has_field(leaf, &gap) {
                last.place.end = place.start;
                if piece.is_movable {
                    last.place.end = place.end;
                    last.members.push(index);
                    continue;
                }
            }
        }
        spans.push(Span { place, members: vec![index] });
    }
    // A chain may go on with a stream that was not extracted, and then none of it can move.
    let goes_on = |span: &Span| {
        span.members.iter().any(|&it| pieces[it].link.is_some())
            && first_stream(&leaf.bytes[span.place.end..], JUNK + 1, items[0].slot.stream.settings.format)
                .is_some()
    };
    let (stuck, mut spans): (Vec<_>, Vec<_>) = spans.into_iter().partition(goes_on);
    for member in stuck.into_iter().flat_map(|span| span.members) {
        pieces[member].is_movable = false;
        spans.push(Span { place: items[member].extent(), members: vec![member] });
    }
    Ok(spans)
}

/// Fails if `range` holds a stream, but for the one with index `own`, or a reference.
fn check_unused(leaf: &Leaf, items: &[Item], own: Option<usize>, range: &Range<usize>) -> Result<(), Error> {
    let overlaps = |other: &Range<usize>| other.start < range.end && range.start < other.end;
    let listed = items
        .iter()
        .enumerate()
        .find(|(index, item)| Some(*index) != own && overlaps(&item.extent()))
        .map(|(_, item)| item.slot.position);
    let from = own
        .map(|own| items[own].extent())
        .filter(overlaps)
        .map_or(range.start, |own| own.end)
        .min(leaf.bytes.len());
    let unlisted = || {
        Some(
            from + first_stream(
                &leaf.bytes[from..],
                range.end.min(leaf.bytes.len()).checked_sub(from)?,
                items[0].slot.stream.settings.format,
            )?,
        )
    };
    let outer = |at| leaf.container.outer(leaf.index, at);
    let place = format!("{:#x}-{:#x}", outer(range.start), outer(range.end - 1) + 1);
    match listed.or_else(unlisted) {
        Some(at) => {
            Err(Error::refused(format!("{place} is not free: the stream at {:#x} lies there", outer(at))))
        }
        None if has_field(leaf, range) => {
            Err(Error::refused(format!("{place} is not free: a table or a pointer lies there")))
        }
        None if Rom::recognise(leaf.bytes).is_some_and(|rom| overlaps(&rom.header())) => {
            Err(Error::refused(format!("{place} is not free: the ROM's header lies there")))
        }
        None => Ok(()),
    }
}

/// The stretches of this leaf that the user granted, joined and in order.
pub(super) fn granted(
    leaf: &Leaf,
    items: &[Item],
    options: &BuildOptions,
) -> Result<Vec<Range<usize>>, Error> {
    let mut ranges = Vec::new();
    for range in options.free.iter().filter(|range| leaf.holder.is_the_image && !range.is_empty()) {
        // A dump may have its bytes in another order, so both ends are tried.
        let ends = [range.start, range.start + 1, range.end.saturating_sub(2), range.end - 1]
            .map(|at| leaf.container.locate(at.clamp(range.start, range.end - 1)));
        let [Some((first, a)), Some((_, b)), Some((_, c)), Some((last, d))] = ends else {
            return Err(Error::refused(format!(
                "{:#x}-{:#x} does not lie within the game's data",
                range.start, range.end
            )));
        };
        let inner = a.min(b)..c.max(d) + 1;
        if first == leaf.index && (last != first || inner.len() > range.len()) {
            return Err(Error::refused(format!(
                "{:#x}-{:#x} is not one stretch of one file",
                range.start, range.end
            )));
        } else if first == leaf.index && !inner.is_empty() {
            check_unused(leaf, items, None, &inner)?;
            ranges.push(inner);
        }
    }
    Ok(crate::media::gaps(crate::media::gaps(ranges, leaf.bytes.len()), leaf.bytes.len()))
}

/// The bytes that a leaf can gain.
pub(super) struct Zone {
    pub place: Range<usize>,
    /// A ROM takes all of them or none.
    is_rom: bool,
}

impl Zone {
    pub fn of(leaf: &Leaf, items: &[Item], options: &BuildOptions) -> Result<Option<Self>, Error> {
        let (len, rom) = (leaf.bytes.len(), Rom::recognise(leaf.bytes));
        let Growth::UpTo(most) = leaf.container.leaves[leaf.index].growth else { return Ok(None) };
        if let Some(size) =
            options.expand.filter(|_| leaf.holder.is_the_image && leaf.container.is_one_leaf())
        {
            let largest = rom.map_or(IMAGE_LIMIT, |rom| rom.largest(leaf.bytes).max(len));
            if !(len..=largest).contains(&size) {
                return Err(Error::refused(format!(
                    "this ROM can be expanded to a size from {len} to {largest} bytes, not {size}"
                )));
            }
            return Ok(Some(Self { place: len..size, is_rom: true }));
        }
        let references =
            || items.iter().flat_map(|item| &item.slot.stream.references).filter(|it| !it.suggested);
        let is_elsewhere = |at: usize| leaf.container.locate(at).is_none_or(|(index, _)| index != leaf.index);
        let has_own_index = references().any(|it| {
            it.holds == Holds::Chain || it.file.is_some() || it.has_address() && is_elsewhere(it.at)
        });
        let end = items[items.len() - 1].slot.end();
        let is_data_file =
            has_own_index || len % ROM_UNIT != 0 && ends_the_file(leaf.bytes, end) && len - end < 2048;
        let start = if ends_the_file(leaf.bytes, end) && !has_field(leaf, &(end..len)) { end } else { len };
        Ok((rom.is_none() && is_data_file)
            .then(|| Self { place: start..most.min(IMAGE_LIMIT / 2).max(len), is_rom: false }))
    }

    /// The leaf's length if streams reach to `end`, and what fills it.
    pub fn growth(zone: Option<&Self>, len: usize, end: usize) -> (usize, u8) {
        match zone {
            Some(zone) if end > len && zone.is_rom => (zone.place.end, ROM_FILLER),
            _ => (len.max(end), 0),
        }
    }
}

/// For a stream that a user sends to the offset `to`: its position, whether only padding was there, and the leaf's growth.
pub(super) fn check_destination(
    leaf: &Leaf,
    items: &[Item],
    index: usize,
    to: usize,
    options: &BuildOptions,
) -> Result<(usize, bool, (usize, u8)), Error> {
    let (item, len) = (&items[index], leaf.bytes.len());
    let stream = item.slot.stream;
    if !stream.references.iter().any(|it| it.has_address() && !it.suggested) {
        return Err(Error::NoRoom { missing: 0, size: item.bytes().len(), can_move: false });
    }
    let is_linked = |item: &Item| {
        item.slot
            .stream
            .references
            .iter()
            .any(|it| matches!(it.holds, Holds::Chain | Holds::EndMarker) && !it.suggested)
    };
    if items.iter().any(is_linked) {
        return Err(Error::refused("the game takes these streams in their order, so one cannot move alone"));
    }
    let past_the_end =
        || (to + len).checked_sub(leaf.container.outer(leaf.index, len)).filter(|&at| at >= len);
    let position = leaf
        .container
        .locate(to)
        .filter(|found| found.0 == leaf.index)
        .map(|found| found.1)
        .or_else(past_the_end);
    let start = position
        .and_then(|at| at.checked_sub(stream.header_bytes))
        .ok_or_else(|| Error::refused(format!("{to:#x} does not lie in its file")))?;
    let place = start..start + stream.header_bytes + item.bytes().len();
    let zone = Zone::of(leaf, items, options)?;
    let end = zone.as_ref().map_or(len, |zone| zone.place.end);
    let needs_even = Rom::recognise(leaf.bytes)
        .is_some_and(|rom| matches!(rom.console, Console::MegaDrive | Console::N64));
    if place.end > end {
        return Err(Error::refused(format!(
            "at {to:#x} it would pass the end of its file by {} bytes",
            place.end - end
        )));
    } else if item.slot.bank.is_some_and(|bank| start % bank + place.len() > bank) {
        return Err(Error::refused(format!("at {to:#x} it would cross a bank")));
    } else if needs_even && start % 2 != item.extent().start % 2 && start % 2 == 1 {
        return Err(Error::refused(format!("{to:#x} is odd, and this console needs an even address")));
    }
    check_unused(leaf, items, Some(index), &place)?;
    let covered = &leaf.bytes[place.start.min(len)..place.end.min(len)];
    Ok((
        start + stream.header_bytes,
        padding(covered) == covered.len(),
        Zone::growth(zone.as_ref(), len, place.end),
    ))
}
