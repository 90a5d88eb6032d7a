//! Finds a header by its lengths and its packed CRC, whatever stands in front of them.

use crate::format::crc::RangeCrc;
use crate::{Format, Header};
use core::ops::Range;

/// From the payload length to the chunk count.
const FIELDS_LEN: usize = 14;

/// Method 1 at its best: a match of 4,096 in under two bytes.
const BEST_RATIO: usize = 2400;

pub(crate) struct Unsigned<'c, 'a> {
    pub image: &'a [u8],
    pub crcs: &'c mut RangeCrc<'a>,
}

impl Unsigned<'_, '_> {
    /// The first place in `starts` at which a [`Format::NoSignature`] header has the right packed CRC.
    pub fn find(&mut self, starts: Range<usize>) -> Option<usize> {
        let end = starts.end.min(self.image.len().saturating_sub(FIELDS_LEN));
        (starts.start..end).find(|&at| self.is_at(at))
    }

    #[inline]
    pub fn is_at(&mut self, at: usize) -> bool {
        let Some((fields, rest)) = self.image.get(at..).and_then(<[u8]>::split_first_chunk::<FIELDS_LEN>)
        else {
            return false;
        };
        let length = |at: usize| u32::from_be_bytes([0, 1, 2, 3].map(|i| fields[at + i])) as usize;
        let (payload_len, packed_len) = (length(0), length(4));
        // Padding to an old length can make a stream far longer than its payload, but not by over 64 KiB.
        let plausible = (1..=rest.len()).contains(&packed_len)
            && payload_len > 0
            && payload_len / BEST_RATIO <= packed_len
            && packed_len / 2 <= payload_len.saturating_add(1 << 15);
        plausible && self.has_crc(at, packed_len)
    }

    fn has_crc(&mut self, at: usize, packed_len: usize) -> bool {
        let (start, header) = (at + FIELDS_LEN, Header::read(&self.image[at..], Format::NoSignature));
        let stored = header.ok().and_then(|header| header.packed_crc);
        // Zeros have the CRC 0, which proves nothing.
        let is_blank = || self.image[start..start + packed_len.min(16)].iter().all(|&byte| byte == 0);
        !(stored == Some(0) && is_blank()) && stored == Some(self.crcs.of(start, start + packed_len))
    }
}
