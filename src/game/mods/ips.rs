//! IPS patches.

use super::delta::{bad, differences};
use crate::game::model::Error;
use std::ops::Range;

pub(crate) const SIGNATURE: &[u8] = b"PATCH";
const END: &[u8; 3] = b"EOF";
const LONGEST_RECORD: usize = u16::MAX as usize;

/// A shorter run costs less as plain bytes.
const SHORTEST_RUN: usize = 16;

fn offset(at: usize) -> Result<[u8; 3], Error> {
    match u32::try_from(at).map(u32::to_be_bytes) {
        Ok([0, bytes @ ..]) => Ok(bytes),
        _ => Err(bad("an IPS patch reaches only the first 16 MiB, and this one must go further: use .bps")),
    }
}

pub(crate) fn make(old: &[u8], new: &[u8]) -> Result<Vec<u8>, Error> {
    let mut patch = SIGNATURE.to_vec();
    for Range { mut start, end } in differences(old, new) {
        while start < end {
            // A record at this offset would read as the end of the patch.
            start -= usize::from(offset(start)? == *END);
            let rest = &new[start..end.min(start + LONGEST_RECORD)];
            let run = rest.iter().take_while(|&&byte| byte == rest[0]).count();
            let next_run = || {
                rest.windows(SHORTEST_RUN)
                    .skip(2)
                    .position(|window| window[1..] == window[..SHORTEST_RUN - 1])
                    .map(|at| at + 2)
            };
            let len = if run >= SHORTEST_RUN { run } else { next_run().unwrap_or(rest.len()) };
            patch.extend(offset(start)?);
            if run >= SHORTEST_RUN {
                patch.extend([0, 0].into_iter().chain((len as u16).to_be_bytes()).chain([rest[0]]));
            } else {
                patch.extend((len as u16).to_be_bytes().iter().chain(&rest[..len]));
            }
            start += len;
        }
    }
    patch.extend(END);
    if new.len() < old.len() {
        patch.extend(offset(new.len())?);
    }
    Ok(patch)
}

pub(crate) fn apply(patch: &[u8], source: &[u8]) -> Result<Vec<u8>, Error> {
    let number = |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte));
    let (mut records, mut target) = (&patch[SIGNATURE.len()..], source.to_vec());
    loop {
        let mut take = |len: usize| records.split_off(..len).ok_or_else(|| bad("the IPS patch is cut short"));
        let at = take(3)?;
        if at == END {
            // Exactly three more bytes are a new length. Anything else is a note or filler.
            target.truncate(if records.len() == 3 { number(records) } else { usize::MAX });
            return Ok(target);
        }
        let at = number(at);
        let len = number(take(2)?);
        let bytes =
            if len > 0 { take(len)?.to_vec() } else { take(3).map(|run| vec![run[2]; number(&run[..2])])? };
        target.resize(target.len().max(at + bytes.len()), 0);
        target[at..][..bytes.len()].copy_from_slice(&bytes);
    }
}
