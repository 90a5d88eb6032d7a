//! Packs each new payload for the place of its old stream.

use super::job::{CacheKey, NewStream, PackedSize};
use super::slot::{Slot, Surroundings};
use crate::game::model::{Change, Cure, Error, NodeId, Note, Report, lock, sha256};
use crate::game::stream::fit::{Fit, Packed, require_loadable, too_long};
use crate::game::stream::landmarks::{is_packed, padding};
use crate::media::Growth;
use crate::{Level, PackOptions, threads};
use std::collections::HashMap;

/// A game would not look for anything behind so many blank bytes.
pub(super) const LONG_PADDING: usize = 16;

/// A stream, and what replaces it.
pub(super) struct Item<'a> {
    pub slot: Slot<'a>,
    pub new: Option<NewStream>,
    pub room: Option<usize>,
    /// `new` is the edit itself, not packed.
    pub is_unpacked: bool,
}

pub(super) struct NewPayload {
    pub id: NodeId,
    pub bytes: Vec<u8>,
    /// If not, it is only to be packed again or moved.
    pub is_edited: bool,
}

/// An item for each stream of a node.
pub(super) fn pack<'a>(
    around: &'a Surroundings<'a>,
    payloads: Vec<NewPayload>,
    report: &mut Report,
) -> Result<Vec<Item<'a>>, Error> {
    let mut payloads: HashMap<_, _> = payloads.into_iter().map(|payload| (payload.id, payload)).collect();
    let slots = (0..around.links.streams.len()).map(|nth| around.slot(nth));
    let slots: Vec<_> = slots.map(|slot| (slot, payloads.remove(&slot.id))).collect();
    let packed = threads::map_owned(slots, |(slot, payload)| {
        let mut notes = Report::default();
        let item = match payload {
            Some(payload) => Item::packed(slot, payload, &mut notes).map_err(Error::at(slot.name()))?,
            None => Item::kept(slot),
        };
        Ok((item, notes))
    });
    let mut items = Vec::new();
    for (item, notes) in Error::gather(packed)? {
        report.append(notes);
        items.push(item);
    }
    Ok(items)
}

impl<'a> Item<'a> {
    fn kept(slot: Slot<'a>) -> Self {
        Self { slot, new: None, room: None, is_unpacked: false }
    }

    fn packed(slot: Slot<'a>, payload: NewPayload, report: &mut Report) -> Result<Self, Error> {
        let job = slot.around.job;
        job.tracker.advance(0)?;
        if !payload.is_edited {
            let is_wanted = job.request.repack && !slot.lacks_key();
            return if is_wanted {
                Self::repacked(slot, &payload.bytes, report)
            } else {
                Ok(Self::kept(slot))
            };
        }
        let room = slot.room()?;
        if slot.limits.unpacked.unwrap_or(slot.settings.unpacked && slot.can_be_unpacked()) {
            if !slot.can_be_unpacked() {
                return Err(Error::refused("only a stream that is a whole file can be written unpacked"));
            }
            let new = NewStream {
                payload_len: payload.bytes.len(),
                bytes: payload.bytes.into(),
                level: slot.settings.level(),
            };
            return Ok(Self { slot, new: Some(new), room, is_unpacked: true });
        }
        let is_allowed = slot.settings.relocate || job.request.by_hand.is_some();
        let may_move = is_allowed && !slot.is_whole && !slot.settings.keep_length;
        let new = slot.pack(&payload.bytes, room, may_move)?;
        if is_packed(&payload.bytes) && !slot.old_payload().is_ok_and(|old| is_packed(&old)) {
            report.note(slot.name(), Note::PackedTwice);
        }
        Ok(Self { slot, new: Some(new), room, is_unpacked: false })
    }

    /// An unedited stream stays as it was if the new one does not fit.
    fn repacked(slot: Slot<'a>, payload: &[u8], report: &mut Report) -> Result<Self, Error> {
        let room = slot.room()?.into_iter().chain(slot.room_before_tail()).min();
        let new = slot.pack(payload, room, false)?;
        if room.is_none_or(|room| new.bytes.len() <= room) {
            return Ok(Self { slot, new: Some(new), room, is_unpacked: false });
        }
        require_loadable(slot.old(), &slot.stream.reading(), slot.settings.target)?;
        report.changes.push(Change::Kept { name: slot.name(), bytes: slot.site.stream_len, room });
        Ok(Self::kept(slot))
    }

    /// The new stream, or else the old one.
    pub fn bytes(&self) -> &[u8] {
        self.new.as_ref().map_or(self.slot.old(), |new| &new.bytes)
    }

    /// Whether a shorter stream keeps its length with no evidence that it must. It does if anything lies close
    /// behind it, unless it would then no longer shrink.
    pub fn is_padded_anyway(&self) -> bool {
        let slot = &self.slot;
        let behind = slot.behind();
        let still_shrinks = self.new.as_ref().is_some_and(|new| slot.site.stream_len <= new.payload_len);
        // More lies behind these, though not in the same piece.
        let is_hemmed_in = match slot.around.growth {
            Growth::Appending(_) => true,
            growth => slot.around.links.is_sealed && growth.limit(false).is_none(),
        };
        let is_alone = behind.is_empty() && slot.around.links.sites.len() == 1 && !is_hemmed_in;
        let is_close = padding(&behind[..behind.len().min(LONG_PADDING)]) < LONG_PADDING;
        !slot.is_whole && still_shrinks && !is_alone && is_close
    }

    /// Whether anything about it changes that a reference could hold.
    pub fn changes_shape(&self) -> bool {
        let Some(new) = &self.new else { return false };
        let site = self.slot.site;
        let is_padded = self.slot.must_keep_length() || self.is_padded_anyway();
        let len = if is_padded { new.bytes.len().max(site.stream_len) } else { new.bytes.len() };
        self.is_unpacked || len != site.stream_len || new.payload_len != site.payload_len
    }

    /// A smaller stream with the same payload, if this level finds one that the target can load.
    pub fn squeezed(&self, level: Level) -> Result<Option<NewStream>, Error> {
        let slot = &self.slot;
        if slot.lacks_key() || slot.settings.keep_length || slot.settings.level() == Level::ProPack {
            return Ok(None);
        }
        let settings = slot.pack_options().level(level).favor_speed(false);
        let Ok(payload) = crate::unpack_with(self.bytes(), &settings.reading()) else { return Ok(None) };
        match slot.cached(&payload, &Fit::default(), &settings) {
            Ok(new) if new.bytes.len() < self.bytes().len() && slot.check(&new.bytes).is_ok() => {
                Ok(Some(new))
            }
            Err(error) if error.is_cancelled() => Err(error),
            _ => Ok(None),
        }
    }

    /// The failure of a stream that is longer than `room`.
    pub fn too_long(&self, room: usize, cures: Vec<Cure>) -> Error {
        let settings = self.slot.pack_options();
        let level = self.new.as_ref().map_or(settings.level, |new| new.level);
        let payload = crate::unpack_with(self.bytes(), &settings.reading()).unwrap_or_default();
        let packed = Packed { stream: self.bytes().into(), level, notes: Vec::new() };
        too_long(&packed, room, &payload, &settings, cures, &self.slot.around.job.tracker)
    }
}

impl Slot<'_> {
    /// The first stream for `payload` that fits `room`, or else the smallest.
    fn pack(&self, payload: &[u8], room: Option<usize>, may_move: bool) -> Result<NewStream, Error> {
        self.check_key()?;
        // A file on a disk and a tail should stay as they are if more effort can do that.
        let on_disk = (self.is_whole && self.around.growth != Growth::FREE).then_some(self.site.stream_len);
        let wished = room.into_iter().chain(self.room_before_tail().or(on_disk)).min();
        let fit = Fit { room: wished, may_move: may_move || room != wished, ..Fit::default() };
        let mut new = self.cached(payload, &fit, &self.pack_options())?;
        if fit.may_move && !may_move && room.is_some_and(|room| new.bytes.len() > room) {
            new = self.cached(payload, &Fit { room, ..Fit::default() }, &self.pack_options())?;
        }
        lock(self.around.job.request.sizes).insert(self.id, PackedSize { bytes: new.bytes.len(), room });
        Ok(new)
    }

    fn cached(&self, payload: &[u8], fit: &Fit, settings: &PackOptions) -> Result<NewStream, Error> {
        let job = self.around.job;
        let key = CacheKey {
            stream: self.id,
            payload: sha256(payload),
            room: fit.room,
            may_move: fit.may_move,
            level: settings.level,
        };
        if let Some(new) = lock(&job.cache).get(&key) {
            return Ok(new.clone());
        }
        let Packed { stream, level, .. } = fit.pack_hardest(payload, settings, &job.tracker)?;
        let new = NewStream { bytes: stream.into(), level, payload_len: payload.len() };
        // A sealed node asks for no second round, and a repacked game should not hold each stream twice.
        if !(self.around.links.is_sealed && job.request.repack) {
            lock(&job.cache).insert(key, new.clone());
        }
        Ok(new)
    }
}
