//! Finds the streams in an image, in time that grows only with its size.

use super::unsigned::Unsigned;
use crate::decode::Stream;
use crate::decode::identify::{identify, is_likelier_standard, with_key_inside};
use crate::decode::sink::Discard;
use crate::format::blocks::{FILL, INDEXED_MARK, PAGE, RAW, RNX_ALIGNMENT, RNX_PAGE};
use crate::format::crc::RangeCrc;
use crate::{Archive, Error, Format, Header, Method, UnpackOptions};
use alloc::vec::Vec;
use memchr::memmem::Finder;

/// False streams can overlap, so decoding them all could take quadratic time. They may use this many bytes
/// of work, and [`WORK_PER_BYTE`] more for each byte scanned. Good streams use none of it.
const STARTING_WORK: u64 = 1 << 29;
const WORK_PER_BYTE: u64 = 16;

/// The old decoder is slower than the others by about this factor.
const OLD_WORK: u64 = 16;

/// A header that claims more than this, and more than the image holds, is likelier code or text.
const BELIEVABLE: usize = 16 << 20;

/// A place that has the signature and a method.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Candidate {
    /// Where it starts in the image.
    pub offset: usize,
    /// What it says about itself, unless the image ends inside its header.
    pub header: Option<Header>,
    /// The payload, or why there is none. With [`Error::KeyNeeded`] or [`Error::WrongKey`] all else is sound.
    pub payload: Result<Vec<u8>, Error>,
}

/// Lists every candidate in `image`, in order. It does not look inside a sound stream or its payload.
///
/// It searches for `RNC` and RNX chains, or for the bytes of a [`Format::ChangedSignature`] in `options`.
pub fn scan<'a>(image: &'a [u8], options: &UnpackOptions) -> impl Iterator<Item = Candidate> + use<'a> {
    let format = options.format.filter(|format| matches!(format, Format::ChangedSignature(_)));
    let mut scanner = Scanner::new(image, &UnpackOptions { format, ..options.clone() });
    scanner.listed = Archive::parse(image).iter().flat_map(Archive::members).map(|it| it.offset).collect();
    scanner.listed.sort_unstable();
    core::iter::from_fn(move || scanner.next(&mut |_| Ok(())))
}

/// Asked before a payload is decoded. Its error becomes the candidate's.
pub(crate) type Gate<'g> = &'g mut dyn FnMut(&Header) -> Result<(), Error>;

type Outcome = (Header, Result<Vec<u8>, Error>);

/// Work spent on false streams. The two kinds are kept apart, so that neither can hide the other.
#[derive(Default)]
struct Wasted {
    standard: u64,
    old: u64,
}

pub(crate) struct Scanner<'a> {
    image: &'a [u8],
    options: UnpackOptions,
    /// The format whose header is sought. `Standard` stands for all that have `RNC` or `RNX`.
    format: Format,
    finder: Finder<'static>,
    crcs: RangeCrc<'a>,
    /// The offsets at which a directory says that a stream starts, in order.
    pub listed: Vec<usize>,
    at: usize,
    /// Where the last sound stream ended.
    last_end: usize,
    wasted: Wasted,
}

impl<'a> Scanner<'a> {
    pub fn new(image: &'a [u8], options: &UnpackOptions) -> Self {
        let own_search =
            |format: &Format| !format.has_method_byte() || matches!(format, Format::ChangedSignature(_));
        let format = options.format.filter(own_search).unwrap_or_default();
        // `RNC` and `RNX` start alike.
        let signature = if format == Format::Standard { &PAGE[..2] } else { format.signature() };
        Self {
            image,
            options: options.clone(),
            format,
            finder: Finder::new(signature).into_owned(),
            crcs: RangeCrc::new(image),
            listed: Vec::new(),
            at: 0,
            last_end: 0,
            wasted: Wasted::default(),
        }
    }

    pub fn next(&mut self, gate: Gate) -> Option<Candidate> {
        loop {
            let found = self.next_start()?;
            self.at = found + 1;
            let offset = if self.format == Format::Standard && self.image[found..].starts_with(PAGE) {
                self.chain_start(found)
            } else {
                found
            };
            let (header, payload) = match self.examine(offset, gate) {
                Ok(outcome) => outcome,
                Err(Error::NotRnc | Error::HeaderCutShort { available: ..=3, .. }) => continue,
                // Three letters are too little to report a broken RNX chain on.
                Err(_) if self.format == Format::Standard && !self.image[offset..].starts_with(b"RNC") => {
                    continue;
                }
                // Any long run of sound or pictures has these four bytes somewhere.
                Err(Error::BadBlocks { .. }) => continue,
                Err(error) => return Some(Candidate { offset, header: None, payload: Err(error) }),
            };
            if matches!(payload, Ok(_) | Err(Error::KeyNeeded | Error::WrongKey { .. })) {
                self.last_end = offset + header.stream_len();
                self.at = self.last_end;
            }
            return Some(Candidate { offset, header: Some(header), payload });
        }
    }

    fn next_start(&mut self) -> Option<usize> {
        match self.format {
            Format::NoSignature => {
                Unsigned { image: self.image, crcs: &mut self.crcs }.find(self.at..self.image.len())
            }
            // Nothing marks a bare stream, so only a chain from the start can be followed.
            Format::Bare => Some(self.at).filter(|&at| at == self.last_end && at < self.image.len()),
            _ => Some(self.at + self.finder.find(self.image.get(self.at..)?)?),
        }
    }

    /// An RNX chain may open with pages that are filled or raw.
    fn chain_start(&self, mut offset: usize) -> usize {
        let records = [(FILL, RNX_ALIGNMENT), (RAW, RNX_ALIGNMENT + RNX_PAGE)];
        let before = |offset: usize| {
            records.iter().find_map(|&(tag, len)| {
                offset.checked_sub(len).filter(|&at| at >= self.last_end && self.image[at..].starts_with(tag))
            })
        };
        while let Some(earlier) = before(offset) {
            offset = earlier;
        }
        offset
    }

    fn examine(&mut self, offset: usize, gate: Gate) -> Result<Outcome, Error> {
        let bytes = &self.image[offset..];
        match (self.format, bytes.first_chunk()) {
            (format, _) if format.is_headerless() => return self.try_headerless(offset, gate),
            (Format::Standard, Some(PAGE | FILL | RAW)) => {
                return self.try_blocks(offset, Format::Rnx { byte_sum: true }, gate);
            }
            (Format::Standard, Some([b'R', b'N', b'C', INDEXED_MARK..=u8::MAX])) => {
                return self.try_blocks(offset, Format::INDEXED, gate);
            }
            _ => {}
        }
        let header = match Header::read(bytes, self.format) {
            Err(Error::NotRnc) => return Err(Error::NotRnc),
            Err(error) => return self.try_old(offset, gate).ok_or(error),
            Ok(header) => header,
        };
        let damage = match self.crc_checked(offset, header) {
            Ok(stream) => {
                let is_plain = self.format == Format::Standard && self.can_afford(self.wasted.standard);
                let inside = is_plain.then(|| with_key_inside(bytes, &stream, &self.options)).flatten();
                return Ok(self.decode(offset, &inside.unwrap_or(stream), gate));
            }
            Err(damage) => damage,
        };
        if let Some(outcome) = self.try_variants(offset, gate).or_else(|| self.try_old(offset, gate)) {
            return Ok(outcome);
        }
        Ok(match (header.packed(bytes), damage) {
            (Ok(packed), _) if self.options.ignore_crc => {
                self.decode(offset, &Stream { header, packed }, gate)
            }
            (Err(_), _) if header.method == Method::Stored && offset != self.last_end => {
                (header, Err(Error::Unconfirmed { reason: "this may be the end of a file's name" }))
            }
            (Err(_), _) if header.packed_len.max(header.payload_len) > BELIEVABLE => (
                header,
                Err(Error::Unconfirmed {
                    reason: "it claims over 16 MiB, so the letters are probably chance",
                }),
            ),
            (_, damage) => (header, Err(damage)),
        })
    }

    fn can_afford(&self, wasted: u64) -> bool {
        wasted <= STARTING_WORK + WORK_PER_BYTE * self.at as u64
    }

    fn crc_checked(&mut self, offset: usize, header: Header) -> Result<Stream<'a>, Error> {
        let stream = Stream { header, packed: header.packed(&self.image[offset..])? };
        if let Some(stored) = header.packed_crc {
            let computed = self.crcs.of(offset + header.len(), offset + header.stream_len());
            if computed != stored {
                return Err(Error::PackedCrc { stored, computed });
            }
        }
        Ok(stream)
    }

    fn decode(&mut self, offset: usize, stream: &Stream, gate: Gate) -> Outcome {
        let header = stream.header;
        let listed = self.listed.binary_search(&offset).is_ok();
        let doubt = if header.packed_len == 0 && !listed {
            Some("only zeros follow the signature")
        } else if header.method == Method::Stored && offset != self.last_end && !listed {
            Some("a stored stream has no checksum, and this may be text")
        } else {
            (!self.can_afford(self.wasted.standard)).then_some("too many false streams come before it")
        };
        let allowed = match doubt {
            Some(reason) => Err(Error::Unconfirmed { reason }),
            None => self.options.check_size(header.payload_len).and_then(|()| gate(&header)),
        };
        if let Err(refusal) = allowed {
            return (header, Err(refusal));
        }
        let payload = match stream.unpack(&self.options) {
            Err(Error::KeyNeeded) => stream.walk(&mut Discard).and(Err(Error::KeyNeeded)),
            other => other,
        };
        if !matches!(payload, Ok(_) | Err(Error::KeyNeeded)) {
            self.wasted.standard += header.packed_len as u64 + header.payload_len as u64;
        }
        (header, payload)
    }

    /// The little-endian and byte-sum headers, which fail as standard ones.
    fn try_variants(&mut self, offset: usize, gate: Gate) -> Option<Outcome> {
        let bytes = self.image.get(offset..).filter(|_| self.format == Format::Standard)?;
        if let Ok(swapped) = self.crc_checked(offset, Header::read(bytes, Format::LittleEndian).ok()?) {
            return Some(self.decode(offset, &swapped, gate));
        }
        let summed = Stream::unchecked(bytes, Format::ByteSum).ok().filter(Stream::could_have_sum)?;
        if !self.can_afford(self.wasted.standard) {
            return None;
        }
        // A walk that writes nothing rules out most damaged streams before they are charged for.
        let mut at = summed.cursor();
        if summed.walk_from(&mut at, &mut Discard).is_err() {
            self.wasted.standard += at.read as u64;
            return None;
        }
        let lenient = core::mem::take(&mut self.options.ignore_crc);
        let outcome = self.decode(offset, &summed, gate);
        self.options.ignore_crc = lenient;
        outcome.1.is_ok().then_some(outcome)
    }

    fn try_blocks(&mut self, offset: usize, format: Format, gate: Gate) -> Result<Outcome, Error> {
        let bytes = &self.image[offset..];
        if !self.can_afford(self.wasted.standard) {
            return Err(Error::NotRnc);
        }
        let stream = Stream::unchecked(bytes, format).inspect_err(|error| {
            // A table or a chain can be read far before it turns out to be false.
            self.wasted.standard +=
                if *error == Error::NotRnc { 0 } else { bytes.len().min(BELIEVABLE) as u64 };
        })?;
        Ok(self.decode(offset, &stream, gate))
    }

    /// With no checksum, a stream must shrink to be believed, unless it follows another.
    fn try_headerless(&mut self, offset: usize, gate: Gate) -> Result<Outcome, Error> {
        let bytes = &self.image[offset..];
        let (mut stream, affordable) =
            (Stream::unchecked(bytes, self.format)?, self.can_afford(self.wasted.standard));
        (stream.packed, stream.header.payload_len) =
            (&bytes[stream.header.len()..], self.options.max_payload);
        let mut at = stream.cursor();
        let _ = affordable.then(|| stream.walk_from(&mut at, &mut Discard));
        let measured = affordable.then(|| identify(bytes, &self.options).ok()).flatten();
        let believed =
            |it: &Stream| it.header.payload_len > if offset == self.last_end { 0 } else { it.packed.len() };
        let Some(stream) = measured.filter(believed) else {
            self.wasted.standard += 2 * at.read as u64;
            return Err(Error::NotRnc);
        };
        Ok(self.decode(offset, &stream, gate))
    }

    fn try_old(&mut self, offset: usize, gate: Gate) -> Option<Outcome> {
        let bytes = &self.image[offset..];
        let stream = Stream::unchecked(bytes, Format::Old).ok()?;
        if stream.header.payload_len == 0 || !self.can_afford(self.wasted.old) {
            return None;
        }
        let mut at = stream.cursor();
        let is_doubtful =
            || self.options.format != Some(Format::Old) && is_likelier_standard(bytes, &stream.header);
        if stream.walk_from(&mut at, &mut Discard).is_err() || is_doubtful() {
            self.wasted.old += OLD_WORK * at.read as u64;
            return None;
        }
        let allowed = self.options.check_size(stream.header.payload_len).and_then(|()| gate(&stream.header));
        Some((stream.header, allowed.and_then(|()| stream.unpack(&self.options))))
    }
}

/// Each stream that is whole and has a right packed CRC, in order.
#[cfg(feature = "game")]
pub(crate) fn sound_streams<'a>(
    bytes: &'a [u8],
    options: &UnpackOptions,
) -> impl Iterator<Item = (usize, Header)> + use<'a> {
    let mut scanner = Scanner::new(bytes, options);
    // The scanner takes a stream that needs a key for sound, and goes on behind it.
    let candidates = std::iter::from_fn(move || scanner.next(&mut |_| Err(Error::KeyNeeded)));
    candidates.filter(|it| it.payload == Err(Error::KeyNeeded)).filter_map(|it| Some((it.offset, it.header?)))
}
