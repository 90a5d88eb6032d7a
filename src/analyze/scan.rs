//! Finds the streams in an image, in time that grows only with its size.

use crate::decode::Stream;
use crate::decode::identify::is_likelier_standard;
use crate::decode::sink::Discard;
use crate::format::crc::RangeCrc;
use crate::{Archive, Error, Format, Header, Method, UnpackOptions};
use memchr::memmem::Finder;

/// False streams can overlap, so decoding them all could take quadratic time. They may use this many bytes
/// of work, and [`WORK_PER_BYTE`] more for each byte scanned. Good streams use none of it.
const STARTING_WORK: u64 = 1 << 29;
const WORK_PER_BYTE: u64 = 16;

/// The old decoder is slower than the others by about this factor.
const OLD_WORK: u64 = 16;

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
/// It searches for `RNC`, or for the bytes of a [`Format::ChangedSignature`] in `options`.
pub fn scan<'a>(image: &'a [u8], options: &UnpackOptions) -> impl Iterator<Item = Candidate> + use<'a> {
    let format =
        options.format.filter(|format| matches!(format, Format::ChangedSignature(_))).unwrap_or_default();
    let archive = Archive::parse(image).ok();
    let mut members: Vec<_> = archive.iter().flat_map(Archive::members).map(|member| member.offset).collect();
    members.sort_unstable();
    Scanner {
        image,
        options: options.clone(),
        format,
        finder: Finder::new(format.signature()).into_owned(),
        crcs: RangeCrc::new(image),
        members,
        at: 0,
        last_end: 0,
        wasted: Wasted::default(),
    }
}

/// Work spent on false streams. The two kinds are kept apart, so that neither can hide the other.
#[derive(Default)]
struct Wasted {
    standard: u64,
    old: u64,
}

struct Scanner<'a> {
    image: &'a [u8],
    options: UnpackOptions,
    format: Format,
    finder: Finder<'static>,
    crcs: RangeCrc<'a>,
    /// The offsets in the image's directory, if it is an archive.
    members: Vec<usize>,
    at: usize,
    /// Where the last sound stream ended.
    last_end: usize,
    wasted: Wasted,
}

impl Iterator for Scanner<'_> {
    type Item = Candidate;

    fn next(&mut self) -> Option<Candidate> {
        loop {
            let offset = self.at + self.finder.find(&self.image[self.at..])?;
            self.at = offset + 1;
            let mut header = match Header::read(&self.image[offset..], self.format) {
                Ok(header) => header,
                Err(Error::NotRnc) => continue,
                Err(Error::HeaderCutShort { available: ..=3, .. }) => return None,
                Err(error) => match self.try_old(offset) {
                    Some((header, payload)) => return Some(self.sound(offset, header, payload)),
                    None => return Some(Candidate { offset, header: None, payload: Err(error) }),
                },
            };
            let mut payload = self.try_standard(offset, header);
            let may_be_old = matches!(payload, Err(Error::PackedCrc { .. } | Error::StreamCutShort { .. }));
            if may_be_old && let Some(old) = self.try_old(offset) {
                (header, payload) = old;
            }
            return Some(match payload {
                Ok(_) | Err(Error::KeyNeeded | Error::WrongKey { .. }) => self.sound(offset, header, payload),
                Err(_) => Candidate { offset, header: Some(header), payload },
            });
        }
    }
}

impl Scanner<'_> {
    fn sound(&mut self, offset: usize, header: Header, payload: Result<Vec<u8>, Error>) -> Candidate {
        self.last_end = offset + header.stream_len();
        self.at = self.last_end;
        Candidate { offset, header: Some(header), payload }
    }

    fn can_afford(&self, wasted: u64) -> bool {
        wasted <= STARTING_WORK + WORK_PER_BYTE * self.at as u64
    }

    fn try_standard(&mut self, offset: usize, header: Header) -> Result<Vec<u8>, Error> {
        let stream = Stream { header, packed: header.packed(&self.image[offset..])? };
        if let Some(stored) = header.packed_crc {
            let computed = self.crcs.of(offset + header.len(), offset + header.stream_len());
            if computed != stored {
                return Err(Error::PackedCrc { stored, computed });
            }
        }
        let listed = self.members.binary_search(&offset).is_ok();
        if header.packed_len == 0 && !listed {
            return Err(Error::Unconfirmed { reason: "only zeros follow the signature" });
        }
        if header.method == Method::Stored && offset != self.last_end && !listed {
            return Err(Error::Unconfirmed {
                reason: "a stored stream has no checksum, and this may be text",
            });
        }
        self.options.check_size(header.payload_len)?;
        if !self.can_afford(self.wasted.standard) {
            return Err(Error::Unconfirmed { reason: "too many false streams come before it" });
        }
        let payload = match stream.unpack(&self.options) {
            Err(Error::KeyNeeded) => stream.walk(&mut Discard).and(Err(Error::KeyNeeded)),
            other => other,
        };
        if !matches!(payload, Ok(_) | Err(Error::KeyNeeded)) {
            self.wasted.standard += header.packed_len as u64 + header.payload_len as u64;
        }
        payload
    }

    fn try_old(&mut self, offset: usize) -> Option<(Header, Result<Vec<u8>, Error>)> {
        let bytes = &self.image[offset..];
        let stream = Stream::unchecked(bytes, Format::Old).ok()?;
        if stream.header.payload_len == 0 || !self.can_afford(self.wasted.old) {
            return None;
        }
        let mut at = stream.cursor();
        if stream.walk_from(&mut at, &mut Discard).is_err() || is_likelier_standard(bytes, &stream.header) {
            self.wasted.old += OLD_WORK * at.read as u64;
            return None;
        }
        let payload =
            self.options.check_size(stream.header.payload_len).and_then(|()| stream.unpack(&self.options));
        Some((stream.header, payload))
    }
}
