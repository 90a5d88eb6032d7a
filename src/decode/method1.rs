//! The method 1 decoder: a fast loop for the common case, and a careful step for all that it leaves.

use super::copy::{SLACK, copy_literals, copy_match};
use super::sink::{Cursor, Sink};
use super::table::{ALL_CLASSES, Table};
use crate::Error;
use crate::cpu::with_best_instructions;
use crate::format::method1::{COUNT_BITS, GROUP_BITS, LENGTH_BITS};
use crate::format::token::MIN_MATCH;

/// The most bits that one step may take: three words, so that what is left of the last is in the 64 peeked.
const STEP_BITS: u32 = 48;
const _: () = assert!(STEP_BITS.is_multiple_of(16) && STEP_BITS + 15 < u64::BITS);

/// What is left of the last word read: at most 15 bits.
///
/// A bit buffer cannot be filled ahead, because the next bytes may be literals. So a step peeks at them
/// as if they were words, and then takes only the words that its codes reached into.
#[derive(Clone, Copy, Default)]
struct Leftover {
    bits: u64,
    count: u32,
}

impl Leftover {
    #[inline(always)]
    fn peek(self, ahead: [u8; 8]) -> u64 {
        self.bits | u64::from_le_bytes(ahead) << self.count
    }

    /// Takes `used` bits, after which `rest` remains of the peek. Returns the input bytes that this took.
    #[inline(always)]
    fn consume(&mut self, used: u32, rest: u64) -> usize {
        let words = (used + 15 - self.count) / 16;
        self.count = self.count.wrapping_sub(used) % 16;
        self.bits = rest & ((1 << self.count) - 1);
        2 * words as usize
    }
}

struct Tables {
    run: Table,
    distance: Table,
    length: Table,
}

struct Reader<'c, 'a> {
    at: &'c mut Cursor<'a>,
    leftover: Leftover,
}

impl Reader<'_, '_> {
    fn peek(&self) -> u64 {
        let unread = self.at.unread();
        let padded = || core::array::from_fn(|i| unread.get(i).copied().unwrap_or(0));
        self.leftover.peek(unread.first_chunk().copied().unwrap_or_else(padded))
    }

    fn consume(&mut self, peeked: u64, used: u32) -> Result<(), Error> {
        self.at.read += self.leftover.consume(used, peeked >> used);
        // ProPack leaves out the last word's high byte when no bit of it is used.
        if self.at.read > self.at.packed.len() + 1 { Err(self.at.ran_out()) } else { Ok(()) }
    }

    fn bits(&mut self, count: u32) -> Result<usize, Error> {
        let peeked = self.peek();
        self.consume(peeked, count)?;
        Ok(peeked as usize & ((1 << count) - 1))
    }

    fn value(&mut self, table: &Table) -> Result<usize, Error> {
        let peeked = self.peek();
        let (value, used) = table.decode(peeked).ok_or(Error::BadCode { offset: self.at.read })?;
        self.consume(peeked, used)?;
        Ok(value)
    }

    /// Reads a table and returns its class count. Count 0 keeps the table of the chunk before.
    fn table(&mut self, table: &mut Table) -> Result<usize, Error> {
        let offset = self.at.read;
        let classes = self.bits(COUNT_BITS)?;
        if classes > 0 {
            let mut lengths = [0; ALL_CLASSES];
            for batch in lengths[..classes].chunks_mut(4) {
                let fields = self.bits(LENGTH_BITS * batch.len() as u32)?;
                for (i, length) in batch.iter_mut().enumerate() {
                    *length = (fields >> (LENGTH_BITS as usize * i) & 15) as u8;
                }
            }
            table.set(&lengths[..classes]).ok_or(Error::BadTable { offset })?;
        }
        Ok(classes)
    }

    fn run(&mut self, table: &Table, sink: &mut impl Sink) -> Result<(), Error> {
        let count = self.value(table)?;
        self.at.literals(count, sink)
    }
}

/// `key_bits` lie between the flags and the first chunk.
pub(super) fn walk(at: &mut Cursor, key_bits: u32, sink: &mut impl Sink) -> Result<(), Error> {
    if at.payload_len == 0 && at.packed.len() <= 2 {
        return Ok(()); // Only the flags: an empty payload needs no chunk, though it may have one.
    }
    let mut tables = Tables { run: Table::EMPTY, distance: Table::EMPTY, length: Table::EMPTY };
    let mut reader = Reader { at, leftover: Leftover::default() };
    reader.bits(2 + key_bits)?; // The lock and key flags.
    loop {
        sink.chunk(reader.at);
        let classes = reader.table(&mut tables.run)?;
        let classes = classes.max(reader.table(&mut tables.distance)?);
        let classes = classes.max(reader.table(&mut tables.length)?);
        let groups = reader.bits(GROUP_BITS)?;
        sink.tables(classes, groups);

        if groups > 0 {
            reader.run(&tables.run, sink)?;
        }
        let mut matches = groups.saturating_sub(1);
        while matches > 0 {
            match sink.buffer(reader.at.payload_len) {
                Some((out, key @ 0)) => {
                    matches = with_best_instructions(
                        #[inline(always)]
                        || fast_groups::<false>(&mut reader, &tables, out, key, matches),
                    )
                }
                Some((out, key)) => {
                    matches = with_best_instructions(
                        #[inline(always)]
                        || fast_groups::<true>(&mut reader, &tables, out, key, matches),
                    )
                }
                None => {}
            }
            if matches > 0 {
                let distance = reader.value(&tables.distance)? + 1;
                let length = reader.value(&tables.length)? + MIN_MATCH;
                reader.at.copy(distance, length, sink)?;
                reader.run(&tables.run, sink)?;
                matches -= 1;
            }
        }
        if reader.at.written == reader.at.payload_len {
            return Ok(());
        }
    }
}

/// Decodes up to `groups` of (distance, length, run), and returns how many are left.
///
/// It stops, having changed nothing of it, before a group that has a long or bad code, takes more than
/// [`STEP_BITS`], reaches before the start, or comes near the end of the input or of `out`.
/// `out` is no longer than the payload, so it never meets an error itself.
///
/// Each look-up waits for the one before, and that chain sets the speed. So the next group's look-ups start
/// before this group's copies, whose branches are hard to predict.
#[inline(always)]
fn fast_groups<const KEYED: bool>(
    reader: &mut Reader,
    tables: &Tables,
    out: &mut [u8],
    next_key: &mut u16,
    mut groups: usize,
) -> usize {
    let mut key = if KEYED { *next_key } else { 0 };
    let (mut input, mut written) = (reader.at.unread(), reader.at.written);
    let Some(&first) = input.first_chunk() else { return groups };
    // From the bits at the distance code: those at the length code and at the run code, and `spent` by then.
    let skip_match = |bits: u64, spent: usize| {
        let distance_bits = tables.distance.entry(bits).total_bits;
        let at_length = bits.wrapping_shr(distance_bits.into());
        let length_bits = tables.length.entry(at_length).total_bits;
        let at_run = at_length.wrapping_shr(length_bits.into());
        (at_length, at_run, spent + usize::from(distance_bits) + usize::from(length_bits))
    };
    // 15 less the leftover bits, so that every 16 spent mean a new word.
    let mut spent = 15 - reader.leftover.count as usize;
    let mut at_distance = reader.leftover.peek(first);
    let (mut at_length, mut at_run, mut total) = skip_match(at_distance, spent);
    let Some(last_written) = out.len().checked_sub(2 * SLACK) else { return groups };

    while groups > 0 && written <= last_written {
        let entry = tables.run.entry(at_run);
        let run = entry.value(at_run);
        total += usize::from(entry.total_bits);
        let literals = total / 16 % 4 * 2;
        if total > STEP_BITS as usize + 15 || literals + run + SLACK > input.len() {
            break;
        }
        let rest = &input[literals + run..];
        let next_spent = total % 16;
        let leftover = at_run.wrapping_shr(entry.total_bits.into()) & (0x7FFF >> next_spent);
        let ahead = u64::from_le_bytes(*rest.first_chunk().expect("there is slack behind the literals"));
        let next = leftover | ahead << (next_spent ^ 15);
        let next_match = skip_match(next, next_spent);

        let distance = tables.distance.entry(at_distance).value(at_distance) + 1;
        let length = tables.length.entry(at_length).value(at_length) + MIN_MATCH;
        let Some(source) = written.checked_sub(distance) else { break };
        // One sign holds three comparisons, so that a long group costs one mispredicted branch.
        let is_short =
            (distance.min(SLACK).wrapping_sub(length) | SLACK.wrapping_sub(run)).cast_signed() >= 0;
        // The second test always holds. It and the `min` below let the compiler drop its bounds checks.
        if is_short && source <= last_written {
            let matched: [u8; SLACK] = *out[source..].first_chunk().expect("it is before `last_written`");
            let target = &mut out[written..][..2 * SLACK];
            target[..SLACK].copy_from_slice(&matched);
            let scrambled: &[u8; SLACK] = input[literals..].first_chunk().expect("there is slack");
            let plain: [u8; SLACK] = core::array::from_fn(|i| scrambled[i] ^ key as u8);
            target[length.min(SLACK)..][..SLACK].copy_from_slice(&plain);
        } else if !copy_long_group(out, written, distance, length, &input[literals..], run) {
            break;
        } else if KEYED {
            out[written + length..][..run].iter_mut().for_each(|byte| *byte ^= key as u8);
        }
        if KEYED {
            key = key.rotate_right(u32::from(run > 0));
        }
        input = rest;
        written += length + run;
        (at_distance, spent) = (next, next_spent);
        (at_length, at_run, total) = next_match;
        groups -= 1;
    }
    *next_key = key;
    reader.leftover = Leftover { bits: at_distance & (0x7FFF >> spent), count: 15 - spent as u32 };
    (reader.at.read, reader.at.written) = (reader.at.packed.len() - input.len(), written);
    groups
}

/// Returns false, with nothing copied, if the group comes within [`SLACK`] of the end of `out`.
/// It is kept out of the loop, which has no registers to spare.
#[cold]
#[inline(never)]
fn copy_long_group(
    out: &mut [u8],
    at: usize,
    distance: usize,
    length: usize,
    literals: &[u8],
    run: usize,
) -> bool {
    if length + run + SLACK > out.len() - at {
        return false;
    }
    copy_match(out, at, distance, length);
    copy_literals(&mut out[at + length..], literals, run);
    true
}
