//! Packs a new payload for the place of an old stream.

use super::fit::{require_loadable, too_long};
use super::landmarks::{first_stream, is_packed, padding};
use super::manifest::Stream;
use super::references::Holds;
use super::{BuildOptions, Error, Fit, KeyChoice, Note, Packed};
use crate::media::Growth;
use crate::media::container::Leaf;
use crate::media::program::Limits;
use crate::progress::Tracker;
use crate::{Format, Header, Keys, Level, PackOptions, Target, UnpackOptions};

/// A stream this close behind another may be found by adding the length and rounding up.
const ALIGNMENT_GAP: usize = 3;

/// An old stream in the leaf that holds it.
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub bytes: &'a [u8],
    pub leaf: &'a Leaf,
    pub stream: &'a Stream,
    pub position: usize,
    /// Where the next stream or reference that the manifest knows starts.
    pub next: usize,
    /// It is all of its leaf, which follows its length.
    pub is_whole: bool,
    /// Something that would rather not change relies on its length.
    pub is_measured: bool,
    /// Its length, with its header, must be a multiple of this. It is over 1 only in a chain whose alignment is in doubt.
    pub grain: usize,
    /// The size of the ROM's banks, if its streams keep within them.
    pub bank: Option<usize>,
}

impl<'a> Slot<'a> {
    pub fn end(&self) -> usize {
        self.position + self.stream.stream_bytes
    }

    pub fn old(&self) -> &'a [u8] {
        &self.bytes[self.position..self.end()]
    }

    /// Reads the old stream, whatever the manifest says of its key and its CRC.
    fn reading(&self) -> UnpackOptions {
        self.stream.settings.pack_options().reading().ignore_crc(true)
    }

    pub fn header(&self) -> Result<Header, Error> {
        let header = Header::parse_with(self.old(), &self.reading())
            .map_err(Error::at("its settings do not read its stream"))?;
        match header.stream_len() == self.stream.stream_bytes {
            true => Ok(header),
            false => Err(Error::refused("its length in the manifest is wrong")),
        }
    }

    pub fn old_payload(&self) -> Result<Vec<u8>, Error> {
        let key = if self.lacks_key() {
            Keys::find(self.old(), &self.reading())?.iter().next()
        } else {
            self.stream.settings.key
        };
        Ok(crate::unpack_with(self.old(), &self.reading().key(key.unwrap_or(0)))?)
    }

    pub fn lacks_key(&self) -> bool {
        self.stream.possible_keys.is_some() && self.stream.settings.key.is_none()
    }

    /// The game has its key in its code, so the manifest's must be one that reads the original.
    fn check_key(&self, header: &Header) -> Result<(), Error> {
        let key = self.stream.settings.key;
        if !header.keyed {
            return key.filter(|&key| key != 0).map_or(Ok(()), |_| {
                Err(Error::refused("the manifest gives it a key, and the original has none"))
            });
        }
        // With a wrong CRC, the payload that was extracted is the only evidence.
        let fits =
            || self.old_payload().is_ok_and(|payload| super::sha256(&payload) == self.stream.payload_sha256);
        match (key, Keys::find(self.old(), &self.reading())) {
            (Some(key), Ok(keys)) if keys.contains(key) && (key != 0 || keys.count() == 1) => Ok(()),
            (Some(1..), _) if fits() => Ok(()),
            (Some(key), keys) => Err(Error::WrongKey { key, keys: KeyChoice::any_of(keys?) }),
            (None, keys) => Err(Error::KeyNotChosen { keys: KeyChoice::any_of(keys?) }),
        }
    }

    /// How many bytes behind it, up to `wanted`, hold no stream of any form.
    fn free_behind(&self, wanted: usize) -> usize {
        let behind = &self.bytes[self.end()..self.next.max(self.end())];
        let wanted = wanted.min(behind.len());
        (wanted > 0)
            .then(|| first_stream(behind, wanted, self.stream.settings.format))
            .flatten()
            .unwrap_or(wanted)
    }

    fn with_padding(&self) -> usize {
        let in_bank = self.bank.map_or(usize::MAX, |bank| self.end().next_multiple_of(bank) - self.end());
        self.stream.stream_bytes + self.free_behind(padding(&self.bytes[self.end()..]).min(in_bank))
    }

    /// The most that it may take where it is, if there is a limit.
    pub fn room(&self, options: &BuildOptions) -> Result<Option<usize>, Error> {
        let (own, behind) = (self.stream.stream_bytes, self.bytes.len() - self.end());
        let room = self.stream.room.unwrap_or(own);
        let room = match self.leaf.growth {
            Growth::Program(Limits { resizable, .. }) => resizable.is_none().then_some(own),
            Growth::UpTo(most) if self.is_whole => {
                let limits = [
                    (most < usize::MAX).then(|| most.saturating_sub(behind).max(self.with_padding())),
                    Some(room).filter(|&room| room != own),
                ];
                limits.into_iter().flatten().min()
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
        (self.is_whole && self.end() < self.bytes.len()).then(|| self.with_padding())
    }

    pub fn pack_options(&self, options: &BuildOptions) -> PackOptions {
        // ProPack never wrote the old formats.
        let is_impossible = (options.level, self.stream.settings.format) == (Level::ProPack, Format::Old);
        self.stream
            .settings
            .pack_options()
            .level(if is_impossible { Level::Normal } else { options.level })
            .favor_speed(options.favor_speed)
    }

    /// The stream for `payload`. If it `may_move`, it can be longer than `room`.
    pub fn pack(
        &self,
        payload: &[u8],
        room: Option<usize>,
        may_move: bool,
        options: &BuildOptions,
        tracker: &Tracker,
    ) -> Result<Packed, Error> {
        let (header, own) = (self.header()?, self.stream.stream_bytes);
        self.check_key(&header)?;
        if let Some(foreign) = self.leaf.foreign {
            return Err(Error::Unopened { format: foreign.name, advice: foreign.advice });
        }
        let program = if let Growth::Program(limits) = self.leaf.growth { Some(limits) } else { None };
        let must_pad = options.keep_length || program.is_some_and(|limits| limits.resizable.is_none());
        // A file on a disk and a tail should stay as they are if more effort can do that.
        let is_on_disk = self.is_whole && self.leaf.growth != Growth::FREE;
        let wished =
            [room, self.room_before_tail().or(is_on_disk.then_some(own))].into_iter().flatten().min();
        let fit =
            Fit { room: wished, target: options.target, original: Some(header), watcher: None, may_move };

        let mut settings = PackOptions {
            pad_to: (must_pad || self.is_measured).then_some(own),
            ..self.pack_options(options)
        };
        let mut packed = match fit.pack_hardest(payload, &settings, tracker) {
            Err(Error::Stream(crate::Error::CannotPad { .. })) if !must_pad => {
                settings.pad_to = None;
                fit.pack_hardest(payload, &settings, tracker)
            }
            packed => packed,
        }?;
        self.keep_grain(&mut packed, payload, &settings)?;
        if let Some(room) = room.filter(|&room| packed.stream.len() > room && !may_move) {
            return Err(too_long(&packed, room, payload, &settings, false, tracker));
        }
        if let Some(limits) = program {
            fit_program(&mut packed.stream, &header, &settings, limits)?;
        }
        self.check_growth(packed.stream.len())?;
        fit.check(&mut packed, &settings)?;

        if is_packed(payload) && !self.old_payload().is_ok_and(|old| is_packed(&old)) {
            packed.notes.push(Note::PackedTwice);
        }
        let is_listed =
            self.stream.references.iter().any(|reference| reference.has_address() && !reference.suggested);
        if packed.stream.len() < own && !is_listed && self.has_stream_behind() {
            packed.notes.push(Note::ShorterBeforeStream);
        } else if packed.stream.len() == own && self.is_measured && !must_pad {
            packed.notes.push(Note::LengthKept);
        }
        Ok(packed)
    }

    /// Pads `packed` to a multiple of [`Self::grain`].
    pub fn keep_grain(
        &self,
        packed: &mut Packed,
        payload: &[u8],
        settings: &PackOptions,
    ) -> Result<(), Error> {
        let (len, header) = (packed.stream.len(), self.stream.header_bytes);
        let wanted = (header + len).next_multiple_of(self.grain) - header;
        if wanted > len && len != self.stream.stream_bytes {
            packed.stream = crate::encode::padding::grow(&packed.stream, payload, settings, wanted)?;
        }
        Ok(())
    }

    /// Refuses a longer stream if a length that we cannot reach would cut it.
    fn check_growth(&self, len: usize) -> Result<(), Error> {
        let has = |holds| self.stream.references.iter().any(|reference| reference.holds == holds);
        if len <= self.stream.stream_bytes {
            Ok(())
        } else if self.leaf.is_unmapped {
            Err(Error::refused("it grew, and the disk's damaged directory cannot take the new length"))
        } else if has(Holds::SkyHeader) && !has(Holds::SkyEntry) {
            Err(Error::refused(
                "it grew, and its length is in sky.dnr: put that file beside the disk, and extract the game again",
            ))
        } else {
            Ok(())
        }
    }

    fn has_stream_behind(&self) -> bool {
        let formats =
            [Format::Standard, self.stream.settings.format].map(|format| UnpackOptions::new().format(format));
        let starts = (0..=ALIGNMENT_GAP).filter_map(|gap| self.bytes.get(self.end() + gap..));
        starts
            .flat_map(|next| formats.iter().map(move |format| Header::parse_with(next, format)))
            .any(|next| next.is_ok_and(|it| it.packed_len > 0))
    }

    /// Fails if the old stream, which is to stay, does not suit the target.
    pub fn check_old(&self, target: Option<Target>) -> Result<(), Error> {
        require_loadable(self.old(), &self.reading(), target)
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
