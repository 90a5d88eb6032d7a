//! The method 2 decoder: a fast loop for the common case, and a careful step for all that it leaves.

use super::copy::{SLACK, copy_match};
use super::sink::{Cursor, Sink};
use crate::Error;
use crate::cpu::with_best_instructions;
use crate::format::Code;
use crate::format::method2::{
    BLOCK, BLOCK_BITS, BLOCK_MAX, BLOCK_MIN, BLOCK_STEP, DISTANCE_BITS, LONG, LONG_BIAS, OPENING_BITS,
    Opening, distance_high, opening,
};
use core::hint::select_unpredictable;

/// A short match's two codes lie side by side, so one look-up of this many bits reads both.
const MATCH_BITS: u32 = OPENING_BITS + DISTANCE_BITS;

/// The input that one turn of the fast loop may look at, and the output that it may write without a long match.
const TURN_INPUT: usize = 32;
const TURN_OUTPUT: usize = 16 + BLOCK_MAX;

#[derive(Clone, Copy)]
#[repr(align(4))]
struct Entry {
    opening: Opening,
    /// For a short match, these cover its distance code too.
    width: u8,
    distance_high: u8,
}

static ENTRIES: [Entry; 1 << MATCH_BITS] = {
    let mut entries = [Entry { opening: Opening::Literal, width: 0, distance_high: 0 }; 1 << MATCH_BITS];
    let mut bits = 0;
    while bits < 1 << MATCH_BITS {
        let (opening, width) = opening(bits >> DISTANCE_BITS);
        let (distance_high, more) = match opening {
            Opening::Short(3..) => distance_high((bits >> (OPENING_BITS - width)) % (1 << DISTANCE_BITS)),
            _ => (0, 0),
        };
        entries[bits as usize] = Entry { opening, width: (width + more) as u8, distance_high };
        bits += 1;
    }
    entries
};

/// [`distance_high`] as a table, for long matches.
static DISTANCES: [(u8, u32); 1 << DISTANCE_BITS] = {
    let mut distances = [(0, 0); 1 << DISTANCE_BITS];
    let mut bits = 0;
    while bits < distances.len() {
        distances[bits] = distance_high(bits as u32);
        bits += 1;
    }
    distances
};

/// What is left of the last bit byte read, at the top of `bits`.
#[derive(Clone, Copy, Default)]
struct Leftover {
    bits: u32,
    count: u32,
}

impl Leftover {
    /// The next 32 bits, if the four bytes or more of `ahead` turn out to be bits.
    #[inline(always)]
    fn peek(self, ahead: &[u8]) -> u32 {
        self.followed_by(u32::from_be_bytes(*ahead.first_chunk().expect("there are four bytes")))
    }

    #[inline(always)]
    fn followed_by(self, word: u32) -> u32 {
        self.bits | word >> self.count
    }

    /// Takes `used` bits, at least one, of `peeked`. Returns the input bytes that this took.
    #[inline(always)]
    fn consume(&mut self, peeked: u32, used: u32) -> usize {
        let bytes = (used + 7 - self.count) / 8;
        self.count = self.count.wrapping_sub(used) % 8;
        self.bits = peeked << used & !(u32::MAX >> self.count);
        bytes as usize
    }
}

struct Reader<'c, 'a> {
    at: &'c mut Cursor<'a>,
    leftover: Leftover,
}

impl Reader<'_, '_> {
    fn peek(&self) -> u32 {
        let unread = self.at.unread();
        self.leftover.peek(&[0, 1, 2, 3].map(|i| unread.get(i).copied().unwrap_or(0)))
    }

    fn bits(&mut self, count: u32) -> Result<usize, Error> {
        let peeked = self.peek();
        self.at.read += self.leftover.consume(peeked, count);
        if self.at.read > self.at.packed.len() {
            return Err(self.at.ran_out());
        }
        Ok((peeked >> (32 - count)) as usize)
    }

    fn copy(&mut self, high: u8, length: usize, sink: &mut impl Sink) -> Result<(), Error> {
        let distance = distance(high, self.at.byte()?);
        self.at.copy(distance, length, sink)
    }
}

#[inline(always)]
fn distance(high: u8, low: u8) -> usize {
    256 * usize::from(high) + 1 + usize::from(low)
}

/// Decodes up to the stream's own end mark, which may come before the payload is full.
/// `key_bits` lie between the flags and the first token.
pub(super) fn walk(at: &mut Cursor, key_bits: u32, sink: &mut impl Sink) -> Result<(), Error> {
    let mut reader = Reader { at, leftover: Leftover::default() };
    reader.bits(2 + key_bits)?; // The lock and key flags.
    sink.chunk(reader.at);
    loop {
        match sink.buffer(reader.at.payload_len) {
            Some((out, key @ 0)) => with_best_instructions(
                #[inline(always)]
                || fast_tokens::<false>(&mut reader, out, key),
            ),
            Some((out, key)) => with_best_instructions(
                #[inline(always)]
                || fast_tokens::<true>(&mut reader, out, key),
            ),
            None => {}
        }
        let entry = ENTRIES[(reader.peek() >> (32 - MATCH_BITS)) as usize];
        reader.bits(entry.width.into())?;
        match entry.opening {
            Opening::Literal => reader.at.literals(1, sink)?,
            Opening::Block => {
                let count = BLOCK_MIN + BLOCK_STEP * reader.bits(BLOCK_BITS)?;
                reader.at.literals(count, sink)?;
            }
            Opening::Short(length) => reader.copy(entry.distance_high, length.into(), sink)?,
            Opening::Long => match reader.at.byte()? {
                0 if reader.bits(1)? == 0 => return Ok(()),
                0 => sink.chunk(reader.at),
                length => {
                    let (high, width) = DISTANCES[(reader.peek() >> (32 - DISTANCE_BITS)) as usize];
                    reader.bits(width)?;
                    reader.copy(high, usize::from(length) + LONG_BIAS, sink)?;
                }
            },
        }
    }
}

/// Decodes literals and matches.
///
/// It stops, having changed nothing of it, before a chunk's end or a match that reaches before
/// the start, and within a turn of the end of the input or of `out`. `out` is no longer than the payload,
/// so it never meets an error itself.
#[inline(always)]
fn fast_tokens<const KEYED: bool>(reader: &mut Reader, out: &mut [u8], key: &mut u16) {
    let packed = reader.at.packed;
    let (mut read, mut written, mut leftover) = (reader.at.read, reader.at.written, reader.leftover);
    let (Some(last_read), Some(last_written)) =
        (packed.len().checked_sub(TURN_INPUT), out.len().checked_sub(TURN_OUTPUT))
    else {
        return;
    };
    // The key turns after each literal or block, so eight literals take eight bytes of this row.
    let key_row: [u8; 24] = core::array::from_fn(|turn| key.rotate_right(turn as u32) as u8);
    let eight = |bytes: &[u8]| u64::from_le_bytes(*bytes.first_chunk().expect("there are eight bytes"));
    let keys = |turns: usize| if KEYED { eight(&key_row[turns % 16..]) } else { 0 };
    let plain = |literals: &[u8], turns: usize| (eight(literals) ^ keys(turns)).to_le_bytes();
    let mut turns = 0;

    while read <= last_read && written <= last_written {
        let input = &packed[read..][..TURN_INPUT];
        // Each zero bit is a literal. If the leftover bits are all zero, their literals come first and then
        // a new bit byte. Choosing without a branch spares one that no processor could predict.
        let (used_up, count) = (leftover.bits == 0, leftover.count as usize % 8);
        let refilled = u32::from(input[count]) << 24;
        let bits = select_unpredictable(used_up, refilled, leftover.bits);
        let (first, second_at, count) =
            select_unpredictable(used_up, (count, count + 1, 8), (0, 0, count as u32));
        let target = &mut out[written..][..16];
        target[..8].copy_from_slice(&plain(input, turns));
        target[first..][..8].copy_from_slice(&plain(&input[second_at..], turns + first));
        if bits == 0 {
            (read, written) = (read + second_at + 8, written + first + 8);
            leftover = Leftover::default();
            turns += first + 8;
            continue;
        }
        let second = bits.leading_zeros();
        // The bytes behind those literals, read before their number is known so that nothing waits for them.
        let word = |skipped: usize| eight(&input[second_at + skipped..]).swap_bytes();
        let ahead = select_unpredictable(bits >> 28 == 0, word(4), word(0)) << (8 * (second % 4));
        let input = &input[(second_at + second as usize) % 16..][..16];
        read += second_at + second as usize;
        written += first + second as usize;
        turns += first + second as usize;
        leftover = Leftover { bits: bits << second, count: count - second };

        let (mut next, peeked) = (leftover, leftover.followed_by((ahead >> 32) as u32));
        // These tests need no look-up, so a wrong prediction is noticed sooner.
        let opens_with = |code: Code| peeked >> (32 - code.width) == code.bits;
        let (length, high, low_at) = if opens_with(LONG) {
            let at = next.consume(peeked, LONG.width) % 2;
            if input[at] == 0 {
                break;
            }
            let peeked = next.peek(&input[at + 1..]);
            let (high, width) = DISTANCES[(peeked >> (32 - DISTANCE_BITS)) as usize];
            (usize::from(input[at]) + LONG_BIAS, high, at + 1 + next.consume(peeked, width) % 2)
        } else if opens_with(BLOCK) {
            let steps = peeked << BLOCK.width >> (32 - BLOCK_BITS);
            let count = BLOCK_MIN + BLOCK_STEP * steps as usize;
            let start = read + next.consume(peeked, BLOCK.width + BLOCK_BITS);
            let Some(block) = packed[start..].first_chunk::<BLOCK_MAX>() else { break };
            out[written..][..BLOCK_MAX].copy_from_slice(&block.map(|byte| byte ^ keys(turns) as u8));
            (read, written, leftover, turns) = (start + count, written + count, next, turns + 1);
            continue;
        } else {
            let entry = &ENTRIES[(peeked >> (32 - MATCH_BITS)) as usize];
            let Opening::Short(length) = entry.opening else { break };
            (usize::from(length), entry.distance_high, next.consume(peeked, entry.width.into()) % 4)
        };
        let distance = distance(high, input[low_at]);
        let Some(source) = written.checked_sub(distance) else { break };
        let Some(window) = out.get_mut(source..written + SLACK) else { break };
        if length <= distance
            && length <= SLACK
            && let Some(&matched) = window.first_chunk::<SLACK>()
        {
            *window.last_chunk_mut().expect("it has a first one") = matched;
        } else if written + length + SLACK <= out.len() {
            copy_long_match(out, written, distance, length);
        } else {
            break;
        }
        written += length;
        read += low_at + 1;
        leftover = next;
    }

    if KEYED {
        *key = key.rotate_right(turns as u32 % 16);
    }
    (reader.at.read, reader.at.written, reader.leftover) = (read, written, leftover);
}

/// It is kept out of the loop, which has no registers to spare.
#[cold]
#[inline(never)]
fn copy_long_match(out: &mut [u8], at: usize, distance: usize, length: usize) {
    copy_match(out, at, distance, length);
}
