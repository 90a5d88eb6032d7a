//! Where streams lie, found without unpacking them.

use crate::analyze::scan::Scanner;
use crate::analyze::unsigned::Unsigned;
use crate::format::crc::RangeCrc;
use crate::game::model::Site;
use crate::{Error, Format, Method, UnpackOptions};

/// The signature and the method, which stand in front of a header's lengths.
const SIGNATURE_LEN: usize = 4;

/// The length of the run of 0x00 or 0xFF at the start of `after`.
pub(crate) fn padding(after: &[u8]) -> usize {
    after.iter().take_while(|&&byte| matches!(byte, 0 | 0xFF) && byte == after[0]).count()
}

/// Whether the only stream of a leaf is, in effect, all of it.
pub(crate) fn is_whole(bytes: &[u8], sites: &[Site]) -> bool {
    /// Up to a CD sector of bytes behind a lone stream is taken for filler.
    const FILLER: usize = 2048;

    let [only @ Site { position: 0, .. }] = sites else { return false };
    bytes.get(only.end()..).is_some_and(|rest| rest.len() - padding(rest) <= FILLER)
}

/// Where the first stream of any form starts, if that is before `end`. A damaged one counts too.
pub(crate) fn first_stream(bytes: &[u8], end: usize, format_of_game: Format) -> Option<usize> {
    let signed = [Format::Standard, format_of_game].into_iter().filter_map(|format| {
        let mut scanner = Scanner::new(bytes, &UnpackOptions::new().format(format).max_payload(usize::MAX));
        let candidates = std::iter::from_fn(|| scanner.next(&mut |_| Err(Error::KeyNeeded)));
        let mut near = candidates.take_while(|next| next.offset < end);
        near.find(|next| !matches!(next.payload, Err(Error::Unconfirmed { .. }))).map(|next| next.offset)
    });
    let unsigned = Unsigned { image: bytes, crcs: &mut RangeCrc::new(bytes) }.find(0..end + SIGNATURE_LEN);
    let unsigned =
        unsigned.map(|at| if signature_before(bytes, at).is_some() { at - SIGNATURE_LEN } else { at });
    signed.chain(unsigned).min().filter(|&at| at < end)
}

fn signature_before(bytes: &[u8], lengths: usize) -> Option<[u8; 3]> {
    let [signature @ .., method] = *bytes[..lengths].last_chunk::<SIGNATURE_LEN>()?;
    matches!(Method::try_from(method), Ok(Method::One | Method::Two)).then_some(signature)
}

/// What a game wrote in place of `RNC`, if a header with a right packed CRC has other bytes there.
pub(crate) fn other_signature(bytes: &[u8]) -> Option<[u8; 3]> {
    /// No cartridge is larger.
    const SEARCHED: usize = 64 << 20;

    let bytes = &bytes[..bytes.len().min(SEARCHED)];
    let mut unsigned = Unsigned { image: bytes, crcs: &mut RangeCrc::new(bytes) };
    let proven = memchr::memchr2_iter(1, 2, bytes).map(|method| method + 1).filter(|&at| unsigned.is_at(at));
    let mut signatures =
        proven.filter_map(|at| Some((at - SIGNATURE_LEN.min(at), signature_before(bytes, at)?)));
    let decodes = |&(at, signature): &(usize, [u8; 3])| {
        signature != *b"RNC"
            && crate::inspect(&bytes[at..], &UnpackOptions::new().format(Format::ChangedSignature(signature)))
                .is_ok()
    };
    signatures.find(decodes).map(|(_, signature)| signature)
}

/// Whether a payload is itself a stream or an archive.
pub(crate) fn is_packed(bytes: &[u8]) -> bool {
    crate::inspect(bytes, &UnpackOptions::new().max_payload(usize::MAX)).is_ok()
        || crate::Archive::parse(bytes).is_ok()
}
