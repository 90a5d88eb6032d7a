//! For a stream that nothing known points at: the numbers that would, if the game loaded its file somewhere else.

use super::haystack::Haystack;
use super::links::Links;
use crate::game::model::machine::{ANY_MACHINE, ends_in};
use crate::game::model::{Encoding, Holds, Reference, Site};
use std::collections::HashSet;

const OFFERED: usize = 5;

/// A file is loaded at a multiple of this, and below that.
const ROUND: i64 = 0x100;
const HIGHEST_BASE: i64 = 1 << 28;

/// What speaks for a candidate, in bits: each other stream that has such a number, and an instruction in front.
const SHARED_BITS: u32 = 8;
const OPERAND_BITS: u32 = 8;

/// The best first. `bytes` are those of the stream's own node.
pub(crate) fn candidates(
    links: &Links,
    bytes: &[u8],
    site: usize,
    is_rejected: impl Fn(&Reference) -> bool,
) -> Vec<Reference> {
    let haystack = Haystack::new(bytes, &links.sites);
    let position = links.sites[site].position as i64;
    let mut scored = Vec::new();
    let widest = links.machine.addresses[0].0.width();
    for &(encoding, _) in links.machine.addresses.iter().filter(|(own, _)| own.width() == widest) {
        let mut fields = Vec::new();
        let mut of_others = HashSet::new();
        let low_bytes: HashSet<_> = links.sites.iter().map(|site| site.position as i64 % ROUND).collect();
        haystack.read_all(encoding, |at, number| {
            if !(ROUND..HIGHEST_BASE).contains(&number) || !low_bytes.contains(&(number % ROUND)) {
                return;
            }
            of_others.insert(number);
            if (number - position) % ROUND == 0 {
                fields.push(
                    Reference::field(Holds::Address, encoding, number - position).at(at).in_node(links.node),
                );
            }
        });
        for field in fields.into_iter().filter(|field| !links.is_claimed(field) && !is_rejected(field)) {
            let shares_base = |other: &&Site| of_others.contains(&(other.position as i64 + field.base));
            let others = links.sites.iter().take(64).filter(shares_base).count() as u32;
            let is_operand = ends_in(&bytes[..field.place.at], links.machine.instructions.address);
            let score = field.base.trailing_zeros().min(20)
                + SHARED_BITS * others
                + OPERAND_BITS * u32::from(is_operand);
            scored.push((score, field));
        }
    }
    scored.sort_by_key(|(score, field)| (std::cmp::Reverse(*score), field.base < 0, field.place));
    scored.into_iter().take(OFFERED).map(|(_, field)| field).collect()
}

/// The reference that a user says is at the front of `field`, if it holds the address of `site` in a usual way.
pub(crate) fn named_pointer(links: &Links, field: &[u8], site: &Site) -> Option<Reference> {
    let others = [
        (Encoding::GameBoy, &[0][..]),
        (Encoding::GameBoyBankFirst, &[0]),
        (Encoding::U16Be, &[0]),
        (Encoding::U16Le, &[0]),
    ];
    let ways = links.machine.addresses.iter().chain(ANY_MACHINE.addresses).chain(&others);
    let whole = ways.flat_map(|&(encoding, bases)| {
        bases.iter().map(move |&base| Reference::field(Holds::Address, encoding, base))
    });
    let in_bank = [0x8000, 0x4000].map(|bank| Reference {
        unit: bank,
        ..Reference::field(Holds::AddressInBank, Encoding::U16Le, bank.into())
    });
    whole.chain(in_bank).find(|way| way.describes(field, site))
}
