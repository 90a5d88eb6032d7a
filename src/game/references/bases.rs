//! Finds where a game loads a file, from numbers that stand apart: they lead to its streams under one base.

use super::code::each_operand;
use super::haystack::Haystack;
use super::links::Links;
use crate::game::model::machine::ANY_MACHINE;
use crate::game::model::processor::Takes;
use crate::game::model::{Encoding, Holds, Reference, Site};
use std::collections::{BTreeMap, HashMap, HashSet};

/// A file is loaded at a multiple of this. One that is rounder counts for more, up to 64 KiB.
const STEP: i64 = 0x10;
const ROUNDEST_BITS: u32 = 16;

/// By so many bits a base must beat chance, to be used and to be offered.
const SURE_BITS: f64 = 12.0;
const OFFERED_BITS: f64 = 4.0;

const OFFERED: usize = 5;

/// A search tries no more pairs of a number and a stream.
const MOST_PAIRS: usize = 1 << 20;

/// Whole addresses in code, each with its encoding and its place, in the order of their numbers.
pub(super) type Numbers = Vec<(i64, Encoding, usize)>;

/// The operands in some bytes that may be whole addresses.
pub(super) fn addresses_in_code(haystack: &Haystack) -> Numbers {
    let mut numbers = Numbers::new();
    for &processor in ANY_MACHINE.processors {
        each_operand(haystack, processor, |operand| {
            let is_wide = operand.instruction.operand.width() == 4 || operand.upper.is_some();
            if is_wide && operand.instruction.takes != Takes::Distance && may_be_address(operand.number) {
                let encoding = if operand.instruction.operand.is_big_endian() {
                    Encoding::U32Be
                } else {
                    Encoding::U32Le
                };
                numbers.push((operand.number, encoding, operand.at));
            }
        });
    }
    numbers.sort_unstable();
    numbers
}

/// These machines have under 256 MiB, and MIPS sees them from 2 GiB on. Small and round numbers are constants.
fn may_be_address(number: i64) -> bool {
    (0x100..1 << 28).contains(&(number & 0x7FFF_FFFF)) && number % 0x100 != 0
}

/// A way to hold the addresses of a node's streams, and by how many bits that beats chance.
struct Vote {
    way: Reference,
    streams: usize,
    bits: f64,
}

/// The likeliest first.
fn votes(links: &Links, numbers: &Numbers) -> Vec<Vote> {
    let mut by_low_bits: HashMap<_, Vec<_>> = HashMap::new();
    links.sites.iter().for_each(|site| {
        by_low_bits.entry(site.position as i64 % STEP).or_default().push(site.position as i64)
    });
    let pairs = numbers.iter().flat_map(|&(number, encoding, _)| {
        by_low_bits
            .get(&(number % STEP))
            .into_iter()
            .flatten()
            .map(move |&position| (number - position, encoding, position))
    });
    let mut hit: BTreeMap<_, HashSet<_>> = BTreeMap::new();
    pairs
        .take(MOST_PAIRS)
        .for_each(|(base, encoding, position)| _ = hit.entry((base, encoding)).or_default().insert(position));
    let tries = hit.len() as f64;
    let vote = |((base, encoding), positions): ((i64, Encoding), HashSet<i64>)| {
        let below = |address: i64| numbers.partition_point(|&(number, ..)| number < address);
        let within = below(base + links.len as i64) - below(base);
        let bits_of_hit = (links.len as f64 / (2 * within) as f64).log2().clamp(0.0, 16.0);
        // The first stream only sets the base.
        let roundness = base.trailing_zeros().min(ROUNDEST_BITS) - STEP.ilog2();
        let bits = bits_of_hit * (positions.len() - 1) as f64 + f64::from(roundness) - tries.log2();
        Vote { way: Reference::field(Holds::Address, encoding, base), streams: positions.len(), bits }
    };
    let mut votes: Vec<_> = hit.into_iter().map(vote).filter(|vote| vote.bits >= OFFERED_BITS).collect();
    votes.sort_by(|a, b| b.bits.total_cmp(&a.bits));
    votes
}

/// The way in which some code holds the addresses of several streams, if chance cannot explain that.
pub(super) fn shown_by_code(links: &Links, numbers: &Numbers) -> Option<Reference> {
    let best = votes(links, numbers).into_iter().next()?;
    (best.streams > 1 && best.bits >= SURE_BITS).then_some(best.way)
}

/// For a stream that nothing known points at: the numbers in its own node that would, if the game loaded that
/// somewhere else. The likeliest comes first, and none is mere chance.
pub(crate) fn candidates(
    links: &Links,
    bytes: &[u8],
    site: usize,
    is_rejected: impl Fn(&Reference) -> bool,
) -> Vec<Reference> {
    let haystack = Haystack::new(bytes, &links.sites);
    let mut in_data = Numbers::new();
    for &encoding in links.machine.numbers.iter().filter(|encoding| encoding.width() == 4) {
        haystack.read_all(encoding, |at, number| {
            in_data.extend(may_be_address(number).then_some((number, encoding, at)))
        });
    }
    in_data.sort_unstable();
    let mut found: Vec<Reference> = Vec::new();
    for numbers in [addresses_in_code(&haystack), in_data] {
        for Vote { way, .. } in votes(links, &numbers) {
            let address = way.base + links.sites[site].position as i64;
            let equal = numbers[numbers.partition_point(|&(number, ..)| number < address)..]
                .iter()
                .take_while(|&&(number, ..)| number == address);
            let fields = equal.map(|&(.., at)| way.at(at).in_node(links.node));
            found
                .extend(fields.filter(|field| field.describes(&bytes[field.place.at..], &links.sites[site])));
        }
    }
    let mut seen = HashSet::new();
    found.retain(|field| seen.insert(field.place) && !links.is_claimed(field) && !is_rejected(field));
    found.truncate(OFFERED);
    found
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
