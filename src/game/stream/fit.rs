//! Packs a payload, proves the result, and raises the effort until it fits.

use super::landmarks::is_packed;
use crate::encode::pack_tracked;
use crate::game::model::{Cure, Error, Note};
use crate::progress::Tracker;
use crate::{Hazard, Header, Level, PackOptions, Target, UnpackOptions, Watcher};

/// Rules that only say what the user asked for, or that depend on the machine. Packing does not warn of them.
const CHOSEN: [&str; 8] =
    ["format", "signature", "method", "key", "bank", "memory", "window", "match-length"];

/// `Max` seldom gains more than one part in this many.
const HOPELESS: usize = 10;

/// What a new stream must keep to. Start from `default()`, and set what you need.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Fit<'a> {
    /// The most bytes that it may take. The level is raised until it fits, except from [`Level::ProPack`].
    pub room: Option<usize>,
    /// Fail unless this decoder can load it.
    pub target: Option<Target>,
    /// The stream that it replaces, to warn of what grew.
    pub original: Option<Header>,
    /// Sees the progress, and can cancel.
    pub watcher: Option<Watcher<'a>>,
    /// A longer stream will be given room, so `Max` is worth its time only if it might make that needless.
    pub(crate) may_move: bool,
    /// The rules of the target that may be broken.
    pub(crate) tolerated: &'a [Hazard],
    /// Nothing is said of the decoders of other machines, and no memory lies behind it.
    pub(crate) is_in_cartridge: bool,
}

/// A stream that has been unpacked again and compared with its payload.
#[derive(Debug)]
#[non_exhaustive]
pub struct Packed {
    /// Its bytes.
    pub stream: Vec<u8>,
    /// The level that made it.
    pub level: Level,
    /// What could break a game, though the stream is valid.
    pub notes: Vec<Note>,
}

impl Fit<'_> {
    /// Packs `payload`, starting at the level of `options`.
    pub fn pack(&self, payload: &[u8], options: &PackOptions) -> Result<Packed, Error> {
        let tracker = Tracker::new(self.watcher);
        let mut packed = self.pack_hardest(payload, options, &tracker)?;
        if let Some(room) = self.room.filter(|&room| packed.stream.len() > room) {
            return Err(too_long(&packed, room, payload, options, Vec::new(), &tracker));
        }
        self.check(&mut packed, options)?;
        if is_packed(payload) {
            packed.notes.insert(0, Note::PackedTwice);
        }
        Ok(packed)
    }

    /// The first stream that fits, or else the smallest.
    pub(crate) fn pack_hardest(
        &self,
        payload: &[u8],
        options: &PackOptions,
        tracker: &Tracker,
    ) -> Result<Packed, Error> {
        let mut options = PackOptions { room: self.room, ..options.clone() };
        loop {
            let stream = pack_tracked(payload, &options, tracker)?;
            let excess = self.room.map_or(0, |room| stream.len().saturating_sub(room));
            options.level = match options.level {
                Level::Fast if excess > 0 => Level::Normal,
                Level::Normal if excess > 0 && (!self.may_move || excess <= stream.len() / HOPELESS) => {
                    Level::Max
                }
                level => {
                    return match crate::unpack_with(&stream, &options.reading()) {
                        Ok(unpacked) if unpacked == payload => {
                            Ok(Packed { stream, level, notes: Vec::new() })
                        }
                        Err(error @ crate::Error::OutOfMemory { .. }) => Err(error.into()),
                        _ => Err(Error::refused(
                            "the packed stream does not unpack to its payload. This is a bug in rnc",
                        )),
                    };
                }
            };
        }
    }

    /// Fails if the target cannot load the stream. Otherwise it notes what could go wrong.
    pub(crate) fn check(&self, packed: &mut Packed, options: &PackOptions) -> Result<(), Error> {
        let reading = options.reading();
        let is_unknown = self.target.is_none() && !self.is_in_cartridge;
        if let Some(target) = self.target {
            let mut hazards = crate::hazards(&packed.stream, &reading, self.target)?;
            hazards.retain(|hazard| self.tolerated.iter().all(|other| other.rule != hazard.rule));
            if !hazards.is_empty() {
                return Err(Error::NotLoadable { target, hazards, cures: Vec::new() });
            }
        } else if is_unknown {
            let hazards = crate::hazards(&packed.stream, &reading, None)?.into_iter();
            packed.notes.extend(hazards.filter(|hazard| !CHOSEN.contains(&hazard.rule)).map(Note::Hazard));
        }
        let (Some(old), new) = (self.original, Header::parse_with(&packed.stream, &reading)?) else {
            return Ok(());
        };
        if new.payload_len > old.payload_len {
            packed.notes.push(Note::PayloadGrew { from: old.payload_len, to: new.payload_len });
        }
        let may_not_restore = is_unknown || matches!(self.target, Some(Target::Bullfrog | Target::Intel8086));
        if let (Some(from), Some(to)) = (old.leeway, new.leeway)
            && to > from
            && may_not_restore
        {
            packed.notes.push(Note::LeewayGrew { from, to });
        }
        if is_unknown && old.stream_len() <= old.payload_len && new.stream_len() > new.payload_len {
            packed.notes.push(Note::NoLongerShrinks { stream: new.stream_len(), payload: new.payload_len });
        }
        Ok(())
    }
}

pub(crate) fn require_loadable(
    stream: &[u8],
    options: &UnpackOptions,
    target: Option<Target>,
) -> Result<(), Error> {
    let Some(target) = target else { return Ok(()) };
    let hazards = crate::hazards(stream, options, Some(target))?;
    if hazards.is_empty() { Ok(()) } else { Err(Error::NotLoadable { target, hazards, cures: Vec::new() }) }
}

pub(crate) fn too_long(
    packed: &Packed,
    room: usize,
    payload: &[u8],
    options: &PackOptions,
    cures: Vec<Cure>,
    tracker: &Tracker,
) -> Error {
    let wide = PackOptions { window: None, level: packed.level, room: Some(room), ..options.clone() };
    let fits_without_it = || pack_tracked(payload, &wide, tracker).is_ok_and(|stream| stream.len() <= room);
    let window = if options.window.is_some() && fits_without_it() { options.window } else { None };
    Error::TooLong {
        size: packed.stream.len(),
        room,
        level: packed.level,
        window,
        can_move: cures.contains(&Cure::Relocate),
        cures,
        obstacle: None,
        lines: String::new(),
    }
}
