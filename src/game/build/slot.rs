//! Packs a new payload for the place of an old stream.

use super::job::{Job, Natural};
use crate::game::model::{
    BuildOptions, Cure, Error, KeyChoice, Node, NodeId, Note, Site, Stream, lock, sha256,
};
use crate::game::stream::fit::{Fit, Packed, too_long};
use crate::game::stream::landmarks::{first_stream, is_packed, padding};
use crate::media::Growth;
use crate::media::container::Leaf;
use crate::media::program::Limits;
use crate::{Format, Header, Keys, Level, PackOptions, Target};

/// An old stream in the leaf that holds it.
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    pub stream: &'a Stream,
    pub site: Site,
    pub bytes: &'a [u8],
    pub leaf: &'a Leaf,
    /// Where the next thing starts that is known to be in use.
    pub next: usize,
    /// Its leaf has no other stream.
    pub is_alone: bool,
    /// It is all of its leaf, which follows its length.
    pub is_whole: bool,
    /// The size of the ROM's banks, if its streams keep within them.
    pub bank: Option<usize>,
}

impl<'a> Slot<'a> {
    pub fn name(&self) -> String {
        self.node.asset.clone().unwrap_or_default()
    }

    pub fn old(&self) -> &'a [u8] {
        &self.bytes[self.site.position..self.site.end()]
    }

    pub fn header(&self) -> Result<Header, Error> {
        let header = Header::parse_with(self.old(), &self.stream.reading())
            .map_err(Error::at("its settings do not read its stream"))?;
        match header.stream_len() == self.site.stream_len {
            true => Ok(header),
            false => Err(Error::refused("its length in the manifest is wrong")),
        }
    }

    pub fn old_payload(&self) -> Result<Vec<u8>, Error> {
        Ok(crate::unpack_with(self.old(), &self.stream.reading())?)
    }

    /// The game has its key in its code, so the one that was given must read the original.
    fn check_key(&self, header: &Header) -> Result<(), Error> {
        let key = self.stream.settings.key;
        if !header.keyed {
            return key
                .filter(|&key| key != 0)
                .map_or(Ok(()), |_| Err(Error::refused("it is given a key, and the original has none")));
        }
        // With a wrong CRC, the payload that was extracted is the only evidence.
        let fits = || self.old_payload().is_ok_and(|payload| sha256(&payload) == self.node.hash);
        match (key, Keys::find(self.old(), &self.stream.reading())) {
            (Some(key), Ok(keys)) if keys.contains(key) && (key != 0 || keys.count() == 1) => Ok(()),
            (Some(1..), _) if fits() => Ok(()),
            (Some(key), keys) => Err(Error::WrongKey { key, keys: KeyChoice::any_of(keys?) }),
            (None, keys) => Err(Error::KeyNotChosen { keys: KeyChoice::any_of(keys?) }),
        }
    }

    /// How many bytes behind it, up to `wanted`, hold no stream of any form.
    fn free_behind(&self, wanted: usize) -> usize {
        let behind = &self.bytes[self.site.end()..self.next.max(self.site.end())];
        let wanted = wanted.min(behind.len());
        (wanted > 0)
            .then(|| first_stream(behind, wanted, self.stream.settings.format))
            .flatten()
            .unwrap_or(wanted)
    }

    pub fn with_padding(&self) -> usize {
        let end = self.site.end();
        let in_bank = self.bank.map_or(usize::MAX, |bank| end.next_multiple_of(bank) - end);
        self.site.stream_len + self.free_behind(padding(&self.bytes[end..]).min(in_bank))
    }

    /// The most that it may take where it is, if there is a limit.
    pub fn room(&self, options: &BuildOptions) -> Result<Option<usize>, Error> {
        let (own, behind) = (self.site.stream_len, self.bytes.len() - self.site.end());
        let room = self.stream.room.unwrap_or(own);
        let room = match (self.leaf.growth, self.leaf.growth.limit(options.relocate)) {
            (Growth::Program(Limits { resizable, .. }), _) => resizable.is_none().then_some(own),
            (_, Some(most)) if self.is_whole => {
                let limit = (most < usize::MAX).then(|| most.saturating_sub(behind).max(self.with_padding()));
                limit.into_iter().chain(Some(room).filter(|&room| room != own)).min()
            }
            _ if room > own + behind => return Err(Error::RoomPastEnd { room, most: own + behind }),
            _ => match own + self.free_behind(room.saturating_sub(own)) {
                most if room > most => return Err(Error::RoomTaken { room, most }),
                _ if options.use_padding => Some(room.max(self.with_padding())),
                _ => Some(room),
            },
        };
        Ok(if options.keep_length { Some(room.map_or(own, |room| room.min(own))) } else { room })
    }

    /// For a stream that is all of its leaf: the length up to which the bytes behind it stay where they are.
    pub fn room_before_tail(&self) -> Option<usize> {
        (self.is_whole && self.site.end() < self.bytes.len()).then(|| self.with_padding())
    }

    pub fn must_keep_length(&self, options: &BuildOptions) -> bool {
        options.keep_length || matches!(self.leaf.growth, Growth::Program(Limits { resizable: None, .. }))
    }

    fn settings(&self, options: &BuildOptions) -> PackOptions {
        self.stream.settings.pack_options().level(options.level).favor_speed(options.favor_speed)
    }

    /// The first stream for `payload` that fits `room`, or else the smallest.
    pub fn pack(
        &self,
        payload: &[u8],
        room: Option<usize>,
        may_move: bool,
        job: &Job,
    ) -> Result<Natural, Error> {
        self.check_key(&self.header()?)?;
        if let Some(foreign) = self.leaf.foreign {
            return Err(Error::Unopened { format: foreign.name, advice: foreign.advice });
        }
        // A file on a disk and a tail should stay as they are if more effort can do that.
        let on_disk = (self.is_whole && self.leaf.growth != Growth::FREE).then_some(self.site.stream_len);
        let wished = room.into_iter().chain(self.room_before_tail().or(on_disk)).min();
        let fit = Fit { room: wished, may_move: may_move || room != wished, ..Fit::default() };
        match self.cached(payload, &fit, &self.settings(job.options), job)? {
            packed if !may_move && room.is_some_and(|room| packed.stream.len() > room) && fit.may_move => {
                self.cached(payload, &Fit { room, ..Fit::default() }, &self.settings(job.options), job)
            }
            packed => Ok(packed),
        }
    }

    fn cached(&self, payload: &[u8], fit: &Fit, settings: &PackOptions, job: &Job) -> Result<Natural, Error> {
        let key = (self.id, sha256(payload), fit.room, fit.may_move, settings.level);
        if let Some(natural) = lock(&job.cache).get(&key) {
            return Ok(natural.clone());
        }
        let Packed { stream, level, .. } = fit.pack_hardest(payload, settings, &job.tracker)?;
        Ok(lock(&job.cache)
            .entry(key)
            .or_insert(Natural { stream: stream.into(), level, payload_len: payload.len() })
            .clone())
    }

    /// A smaller stream than `stream` with the same payload, if this level finds one that the target can load.
    pub fn squeeze(&self, stream: &[u8], level: Level, job: &Job) -> Result<Option<Natural>, Error> {
        let (settings, options) = (self.settings(job.options).level(level).favor_speed(false), job.options);
        if self.stream.lacks_key() || options.keep_length || options.level == Level::ProPack {
            return Ok(None);
        }
        let payload = crate::unpack_with(stream, &settings.reading()).map_err(Error::from);
        match payload.and_then(|payload| self.cached(&payload, &Fit::default(), &settings, job)) {
            Err(error) if error.is_cancelled() => Err(error),
            packed => Ok(packed.ok().filter(|it| {
                it.stream.len() < stream.len() && self.check(&mut it.stream.to_vec(), options).is_ok()
            })),
        }
    }

    /// `natural` at exactly `len` bytes.
    pub fn padded(&self, natural: &Natural, len: usize, options: &BuildOptions) -> Result<Vec<u8>, Error> {
        let settings = self.settings(options).level(natural.level);
        if len == natural.stream.len() {
            return Ok(natural.stream.to_vec());
        }
        let payload = crate::unpack_with(&natural.stream, &settings.reading())?;
        Ok(match settings.format.has_blocks() {
            true => crate::pack(&payload, &settings.pad_to(len))?,
            false => crate::encode::padding::grow(&natural.stream, &payload, &settings, len)?,
        })
    }

    /// Fails if the game could not load a new stream. Otherwise it returns what could go wrong.
    pub fn check(&self, stream: &mut Vec<u8>, options: &BuildOptions) -> Result<Vec<Note>, Error> {
        let (header, settings) = (self.header()?, self.settings(options));
        match self.leaf.growth {
            Growth::Program(limits) => fit_program(stream, &header, &settings, limits)?,
            Growth::Barred(why) if stream.len() > self.site.stream_len => {
                return Err(Error::refused(format!("it grew, and {why}")));
            }
            _ => {}
        }
        let mut packed = Packed { stream: std::mem::take(stream), level: settings.level, notes: Vec::new() };
        let checked = Fit { target: options.target, original: Some(header), ..Fit::default() }
            .check(&mut packed, &settings);
        *stream = packed.stream;
        match checked {
            Err(Error::NotLoadable { target, hazards, .. }) => {
                let would_help =
                    self.can_be_unpacked() && hazards.iter().any(|hazard| hazard.rule == "does-not-shrink");
                Err(Error::NotLoadable {
                    target,
                    hazards,
                    cures: Vec::from_iter(would_help.then_some(Cure::Unpacked)),
                })
            }
            checked => checked.map(|()| packed.notes),
        }
    }

    pub fn can_be_unpacked(&self) -> bool {
        self.is_whole && !matches!(self.leaf.growth, Growth::Program(_))
    }

    pub fn is_packed_twice(&self, payload: &[u8]) -> bool {
        is_packed(payload) && !self.old_payload().is_ok_and(|old| is_packed(&old))
    }

    pub fn too_long(&self, natural: &Natural, room: usize, cures: Vec<Cure>, job: &Job) -> Error {
        let (settings, Natural { stream, level, .. }) = (self.settings(job.options), natural.clone());
        let payload = crate::unpack_with(&stream, &settings.reading()).unwrap_or_default();
        let packed = Packed { stream: stream.to_vec(), level, notes: Vec::new() };
        too_long(&packed, room, &payload, &settings, cures, &job.tracker)
    }

    /// A stream this close behind another may be found by adding the length and rounding up.
    pub fn has_stream_behind(&self) -> bool {
        let formats = [Format::Standard, self.stream.settings.format]
            .map(|format| crate::UnpackOptions::new().format(format));
        let starts = (0..4).filter_map(|gap| self.bytes.get(self.site.end() + gap..));
        starts
            .flat_map(|next| formats.iter().map(move |format| Header::parse_with(next, format)))
            .any(|next| next.is_ok_and(|it| it.packed_len > 0))
    }
}

/// Holds a stream to what the unpacking code of its program was written for.
fn fit_program(stream: &mut [u8], old: &Header, settings: &PackOptions, limits: Limits) -> Result<(), Error> {
    let new = Header::parse_with(stream, &settings.reading())?;
    let (payload, len) = (new.payload_len, new.stream_len());
    match limits.resizable {
        None if payload != old.payload_len => {
            return Err(Error::refused(format!(
                "this program's unpacking code needs a payload of exactly {} bytes, not {payload}",
                old.payload_len
            )));
        }
        Some((most, _)) if payload > most => {
            return Err(Error::refused(format!("this program has memory for {most} bytes, not {payload}")));
        }
        Some((_, code)) if len + code > payload => {
            return Err(Error::refused("a packed program must shrink by more than its unpacking code"));
        }
        _ => {}
    }
    if new.leeway.is_some_and(|leeway| usize::from(leeway) > limits.leeway) {
        stream[new.len() - 2] = limits.leeway as u8;
        if crate::hazards(stream, &settings.reading(), Some(Target::Bullfrog))?
            .iter()
            .any(|hazard| hazard.rule == "leeway")
        {
            return Err(Error::refused(
                "the program would overwrite itself as it unpacks: put data that shrinks at the payload's end",
            ));
        }
    }
    Ok(())
}
