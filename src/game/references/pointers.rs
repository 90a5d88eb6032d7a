//! Pointers that stand alone, as in code. Chance can explain each, so only a user can confirm one.

use super::tables::Haystack;
use super::{Encoding, Holds, Reference, Site};

/// With more matches than this, an address is a common number.
const MOST_SUGGESTED: usize = 4;

/// A smaller address matches counts and sizes all over a game.
const LEAST_ADDRESS: usize = 0x200;

/// Whether a 68000 instruction takes the long word behind it as an address: `lea`, `pea`, or `move.l #` to
/// an address register or the stack.
fn takes_address(opcode: u16) -> bool {
    matches!(opcode & 0xF1FF, 0x41F9 | 0x207C) || matches!(opcode, 0x4879 | 0x2F3C)
}

/// The site and the suggestion for each long word that holds a stream's address. A stream that a table leads to
/// gets only those in instructions, as a suggestion keeps it from moving.
pub(super) fn suggest(
    haystack: &Haystack,
    sites: &[Site],
    has_table: &[bool],
    is_claimed: impl Fn(usize) -> bool,
) -> Vec<(usize, Reference)> {
    let mut found = Vec::new();
    for encoding in [Encoding::U32Be, Encoding::U32Le] {
        for (at, site) in haystack.hits(sites, encoding, 0) {
            let opcode = haystack.bytes[..at].last_chunk().filter(|_| encoding == Encoding::U32Be);
            let is_code = opcode.is_some_and(|opcode| takes_address(u16::from_be_bytes(*opcode)));
            let is_likely = !has_table[site] && at % 2 == 0 && sites[site].position >= LEAST_ADDRESS;
            if (is_code || is_likely) && !(at..at + encoding.width()).any(&is_claimed) {
                found.push((
                    site,
                    !is_code,
                    Reference { suggested: true, ..Reference::field(Holds::Address, at, encoding, 0) },
                ));
            }
        }
    }
    found.sort_by_key(|(site, is_data, reference)| (*site, *is_data, reference.at));
    let believed = found
        .chunk_by(|a, b| (a.0, a.1) == (b.0, b.1))
        .filter(|same| !same[0].1 || same.len() <= MOST_SUGGESTED);
    believed.flatten().map(|(site, _, reference)| (*site, reference.clone())).collect()
}

/// The reference that a user says is at the front of `field`, if it holds the address of `site` in a usual way.
pub(in crate::game) fn named_pointer(field: &[u8], at: usize, site: &Site) -> Option<Reference> {
    let ways = Encoding::ALL
        .into_iter()
        .flat_map(|encoding| encoding.usual_bases().iter().map(move |&base| (encoding, base)));
    // Two bytes can also be an address within the stream's own bank.
    let in_bank = [0x8000, 0x4000].map(|bank| (Encoding::U16Le, bank - site.position as i64 / bank * bank));
    let mut references =
        ways.chain(in_bank).map(|(encoding, base)| Reference::field(Holds::Address, at, encoding, base));
    references.find(|reference| reference.describes(field, site))
}
