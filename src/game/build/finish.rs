//! Turns an arrangement into bytes: each stream at the length that its place needs, and what is copied beside it.

use super::arranger::Arrangement;
use super::job::NewStream;
use super::pack::{Item, LONG_PADDING};
use super::slot::{Slot, Surroundings};
use crate::game::model::{Certainty, Change, Cure, Error, Holds, Note, Reference, Report, Site};
use crate::game::references::Links;
use crate::game::stream::left_behind::{MARK_LEN, mark};
use crate::{UnpackOptions, threads};
use std::ops::Range;
use std::sync::Arc;

/// How one node changes.
#[derive(Default)]
pub(super) struct Placement {
    /// The node's new length, and what fills the bytes that it gains.
    pub len: usize,
    pub filler: u8,
    /// Where each stream lies afterwards.
    pub sites: Vec<Site>,
    pub cleared: Vec<Range<usize>>,
    pub copies: Vec<Copy>,
    pub streams: Vec<Written>,
    pub marks: Vec<(usize, Vec<u8>)>,
}

/// Old bytes that go along with a stream.
pub(super) struct Copy {
    pub site: usize,
    pub from: Range<usize>,
    pub to: usize,
}

/// A stream that is new, or lies elsewhere.
pub(super) struct Written {
    pub site: usize,
    pub bytes: Arc<[u8]>,
    /// What reads it, if it is packed.
    pub reading: Option<UnpackOptions>,
    /// No other byte moves for it.
    pub is_in_place: bool,
}

pub(super) fn placement(
    around: &Surroundings,
    items: &[Item],
    arrangement: &Arrangement,
    report: &mut Report,
) -> Result<Placement, Error> {
    let sites: Vec<_> = (0..items.len()).collect();
    let finished = threads::map(&sites, |&site| {
        let mut notes = Report::default();
        let stream = final_stream(&items[site], site, arrangement, &mut notes)
            .map_err(Error::at(around.name(site)))?;
        Ok((stream, notes))
    });
    let mut placement = Placement {
        len: arrangement.len,
        filler: arrangement.filler,
        sites: around.links.sites.clone(),
        ..Placement::default()
    };
    for (site, (stream, notes)) in Error::gather(finished)?.into_iter().enumerate() {
        report.append(notes);
        placement.add(&items[site], site, arrangement, stream, report);
    }
    Ok(placement)
}

impl Placement {
    /// Where a byte that lies in no stream is afterwards.
    pub fn moved(&self, links: &Links, at: usize) -> usize {
        if let Some(site) = links.header_of(at) {
            return at + self.sites[site].position - links.sites[site].position;
        }
        let behind = links.sites.partition_point(|site| site.position <= at);
        let near = &self.copies[self.copies.partition_point(|copy| copy.site + 1 < behind)..];
        let copy = near.iter().take(2).find(|copy| copy.from.contains(&at));
        copy.map_or(at, |copy| copy.to + at - copy.from.start)
    }

    fn add(
        &mut self,
        item: &Item,
        site: usize,
        arrangement: &Arrangement,
        new: Option<Arc<[u8]>>,
        report: &mut Report,
    ) {
        let slot = &item.slot;
        let old = slot.site;
        let spot = arrangement.spots[site];
        let is_new = new.is_some();
        let is_in_place = !spot.has_left() && !spot.is_cleared;
        if is_in_place && !is_new {
            return;
        }
        let bytes = new.unwrap_or_else(|| slot.old().into());
        let position = old.position.saturating_add_signed(spot.shift);
        let payload_len = item.new.as_ref().map_or(old.payload_len, |new| new.payload_len);
        self.sites[site] = Site { position, stream_len: bytes.len(), payload_len };

        let passes_its_tail =
            item.is_unpacked || slot.room_before_tail().is_none_or(|stays| bytes.len() > stays);
        let moves_its_tail = slot.is_whole && passes_its_tail;
        if moves_its_tail {
            self.move_tail(item, site, report);
        } else if is_in_place {
            self.cleared.push(old.range());
        } else {
            self.move_block(slot, site, arrangement, report);
        }
        if spot.shift != 0 {
            let to = slot.around.outer(position);
            report.changes.push(Change::Moved {
                name: slot.name(),
                from: slot.around.outer(old.position),
                to,
            });
        }
        let reading = (!item.is_unpacked)
            .then(|| if is_new { slot.pack_options().reading() } else { slot.stream.reading() });
        self.streams.push(Written { site, bytes, reading, is_in_place: is_in_place && !moves_its_tail });
    }

    /// Lets a file follow the length of the stream that is all of it.
    fn move_tail(&mut self, item: &Item, site: usize, report: &mut Report) {
        let old = item.slot.site;
        let new = self.sites[site];
        // What pads a packed file is no part of a plain one.
        let tail_len = if item.is_unpacked { 0 } else { item.slot.behind().len() };
        self.len = new.end() + tail_len;
        if tail_len > 0 {
            self.copies.push(Copy { site, from: old.end()..old.end() + tail_len, to: new.end() });
            let by = new.stream_len.saturating_sub(old.stream_len);
            report.note(item.slot.name(), Note::TailMoved { bytes: tail_len, by });
        }
    }

    fn move_block(&mut self, slot: &Slot, site: usize, arrangement: &Arrangement, report: &mut Report) {
        let block = &arrangement.blocks[site];
        let spot = arrangement.spots[site];
        let along = if spot.has_left() { &block.carried } else { &block.shifting };
        let slot_end = block.position + block.slot;
        let beside =
            [(along.start..block.position, spot.shift), (slot_end..along.end, spot.shift + spot.growth)];
        for (from, shift) in beside.into_iter().filter(|(from, _)| !from.is_empty()) {
            self.copies.push(Copy { site, to: from.start.saturating_add_signed(shift), from });
        }
        if spot.is_cleared {
            self.cleared.push(block.shifting.clone());
        } else if let Some(at) = spot.mark {
            self.marks.push((at, mark(block.position, slot.old())));
            let tree = slot.around.job.walk.tree;
            let name = tree.name(tree.holder(slot.id));
            let offset = slot.around.outer(at);
            report.changes.push(Change::Field {
                name,
                offset,
                bytes: MARK_LEN,
                certainty: Certainty::Known,
                marks_move: true,
            });
        }
    }
}

/// The length that a stream is to have.
struct Wanted {
    len: usize,
    /// If not, it may stay shorter where it cannot be padded.
    is_required: bool,
}

/// The new bytes of a stream, if it has any.
fn final_stream(
    item: &Item,
    site: usize,
    arrangement: &Arrangement,
    report: &mut Report,
) -> Result<Option<Arc<[u8]>>, Error> {
    let slot = &item.slot;
    let old_bytes = slot.site.stream_len;
    let spot = arrangement.spots[site];
    let planned = arrangement.blocks.get(site).map(|block| block.slot.saturating_add_signed(spot.growth));
    let must_shrink = planned.is_some_and(|len| item.bytes().len() > len);
    let Some(new) = (if must_shrink { &arrangement.squeezed[site] } else { &item.new }) else {
        return Ok(None);
    };
    let needed = new.bytes.len();
    if let Some(room) = item.room.filter(|&room| planned.is_none() && needed > room) {
        let growth = slot.around.growth;
        let file_can_move = slot.is_whole && growth.limit(true) > growth.limit(slot.settings.relocate);
        return Err(item.too_long(room, Vec::from_iter(file_can_move.then_some(Cure::Relocate))));
    }
    if item.is_unpacked {
        report.changes.push(Change::Plain { name: slot.name(), old_bytes, new_bytes: needed });
        return Ok(Some(new.bytes.clone()));
    }

    let wanted = wanted_len(item, site, arrangement, needed);
    let (stream, notes) = match at_length(slot, new, wanted.len) {
        Err(_) if !wanted.is_required && wanted.len != needed => at_length(slot, new, needed)?,
        finished => finished?,
    };
    notes.into_iter().for_each(|note| report.note(slot.name(), note));
    let has_pointer = slot.around.links.has(site, Holds::Address);
    if spot.growth == 0 && stream.len() < old_bytes && slot.has_stream_behind() && !has_pointer {
        report.note(slot.name(), Note::ShorterBeforeStream);
    } else if needed < old_bytes && stream.len() == old_bytes && !slot.must_keep_length() {
        report.note(slot.name(), Note::LengthKept);
    }
    let name = slot.name();
    let new_bytes = stream.len();
    report.changes.push(match item.new {
        Some(_) => Change::Packed { name, old_bytes, new_bytes, needed, room: item.room, level: new.level },
        None => Change::Squeezed { name, old_bytes, new_bytes },
    });
    Ok(Some(stream))
}

fn wanted_len(item: &Item, site: usize, arrangement: &Arrangement, needed: usize) -> Wanted {
    let old_len = item.slot.site.stream_len;
    let spot = arrangement.spots[site];
    let is_exact = arrangement.traits.get(site).is_some_and(|traits| traits.is_exact);
    let leaves_with_its_length = spot.has_left() && is_exact;
    if spot.growth != 0 || leaves_with_its_length {
        let len = arrangement.blocks[site].slot.saturating_add_signed(spot.growth);
        // Streams that lay wall to wall stay so.
        let is_snug = !spot.has_left() && len - needed < LONG_PADDING.max(old_len.saturating_sub(needed));
        return Wanted { len: if is_exact || is_snug { len } else { needed }, is_required: is_exact };
    }
    if needed >= old_len {
        return Wanted { len: needed, is_required: false };
    }
    let is_required = item.slot.must_keep_length() || is_measured(&item.slot, site);
    Wanted { len: if is_required || item.is_padded_anyway() { old_len } else { needed }, is_required }
}

/// Whether something that is not to be rewritten may hang on a stream's length.
fn is_measured(slot: &Slot, site: usize) -> bool {
    let links = slot.around.links;
    let is_chained = (site..links.sites.len()).take(2).any(|site| links.has(site, Holds::Chain));
    let stays = |field: &Reference| {
        let is_guess = field.certainty == Certainty::Guessed;
        match field.holds {
            Holds::End | Holds::EndMarker => field.is_doubt || is_guess,
            Holds::FileLength if !links.is_whole => false,
            Holds::StreamLength | Holds::FileLength if field.is_doubt => true,
            Holds::StreamLength | Holds::FileLength => is_guess && !slot.settings.relocate,
            _ => false,
        }
    };
    is_chained || !links.lengths.is_empty() || links.references[site].iter().any(stays)
}

/// `new` at exactly `len` bytes, and what the user should hear of it.
fn at_length(slot: &Slot, new: &NewStream, len: usize) -> Result<(Arc<[u8]>, Vec<Note>), Error> {
    let mut stream = new.bytes.clone();
    if len != stream.len() {
        let settings = slot.pack_options().level(new.level);
        let payload = crate::unpack_with(&stream, &settings.reading())?;
        stream = match settings.format.has_blocks() {
            true => crate::pack(&payload, &settings.pad_to(len))?.into(),
            false => crate::encode::padding::grow(&stream, &payload, &settings, len)?.into(),
        };
    }
    slot.fit_to_program(&mut stream)?;
    let notes = slot.check(&stream)?;
    Ok((stream, notes))
}
