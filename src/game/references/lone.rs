//! Numbers that stand alone, as pointers in code do. Chance can explain each, so only a user can confirm one.

use super::haystack::Haystack;
use super::links::{Links, Pointer};
use super::needles::{Crowd, Needle, Needles, Purpose, Sighting};
use crate::game::model::machine::ends_in;
use crate::game::model::{Encoding, Holds, NodeId, Place, Reference, Tree};
use std::collections::HashSet;

/// A lone number counts if chance would give fewer like it: for an address in its own file, for one elsewhere, and
/// for a length.
const OWN_CHANCE: f64 = 0.5;
const ADDRESS_CHANCE: f64 = 0.05;
const LENGTH_CHANCE: f64 = 0.02;

/// Two numbers this close are a row or a list, or belong to one piece of code.
const NEAR: usize = 32;

/// A lone number, and what stands around it.
pub(super) struct Lone {
    needle: usize,
    at: usize,
    /// An instruction takes it as an address.
    is_operand: bool,
    /// For an address in a bank, the instructions nearby that load that bank.
    banks: Vec<Reference>,
}

/// The lone numbers of one node.
pub(super) struct Sighted {
    pub node: NodeId,
    /// Where its own streams lie.
    pub positions: Vec<usize>,
    numbers: Vec<Lone>,
    crowd: Crowd,
}

impl Sighted {
    pub fn new(node: NodeId, positions: Vec<usize>, numbers: Vec<Lone>, crowd: Crowd) -> Self {
        Self { node, positions, numbers, crowd }
    }
}

/// Those of `sightings` that may stand alone, with what the bytes around them show.
pub(super) fn marked(
    haystack: &Haystack,
    needles: &Needles,
    sightings: &[Sighting],
    all: &[Links],
    node: NodeId,
) -> Vec<Lone> {
    let mark = |&Sighting { needle: number, at }: &Sighting| {
        let needle = &needles.all[number];
        let links = &all[needle.owner];
        if !matches!(needle.purpose, Purpose::Lone | Purpose::LoneBehind) {
            return None;
        }
        let instructions = &links.machine.instructions;
        let code = &haystack.bytes[..at];
        let is_operand = match needle.way.holds {
            Holds::Distance | Holds::AddressInBank if node != links.node => return None,
            Holds::Distance => at.is_multiple_of(2) && ends_in(code, instructions.distance),
            Holds::AddressInBank => ends_in(code, instructions.in_bank),
            _ => {
                needle.way.encoding == Some(Encoding::U32Be)
                    && at.is_multiple_of(2)
                    && ends_in(code, instructions.address)
            }
        };
        if !is_operand
            && (needle.way.holds == Holds::Distance || haystack.is_counter(at, needle.way.encoding?))
        {
            return None;
        }
        let is_half = is_operand && needle.way.holds == Holds::AddressInBank;
        let banks = if is_half { banks_near(haystack, links, needle, at) } else { Vec::new() };
        Some(Lone { needle: number, at, is_operand, banks })
    };
    sightings.iter().filter_map(mark).collect()
}

fn banks_near(haystack: &Haystack, links: &Links, needle: &Needle, address_at: usize) -> Vec<Reference> {
    let instructions = &links.machine.instructions;
    let near = address_at.saturating_sub(NEAR / 2)..haystack.bytes.len().min(address_at + NEAR / 2);
    let operands = near.filter(|&at| {
        !(address_at..address_at + 2).contains(&at) && ends_in(&haystack.bytes[..at], instructions.bank)
    });
    let bank = |at: usize| {
        let way = |&base: &i64| Reference {
            holds: Holds::Bank,
            encoding: Some(Encoding::U8),
            base,
            ..needle.way.at(at)
        };
        instructions
            .first_banks
            .iter()
            .map(way)
            .find(|way| way.describes(&haystack.bytes[at..], &links.sites[needle.site]))
    };
    operands.filter_map(bank).collect()
}

/// Weighs the lone numbers of one node against chance.
struct Judge<'a> {
    tree: &'a Tree,
    all: &'a [Links],
    needles: &'a Needles,
    sighted: &'a Sighted,
    /// That of all the game's files, or of all its payloads.
    crowd: &'a Crowd,
    numbers: &'a [&'a Lone],
}

impl Judge<'_> {
    fn counts(&self, nth: usize) -> bool {
        let lone = self.numbers[nth];
        let needle = &self.needles.all[lone.needle];
        let links = &self.all[needle.owner];
        let position = links.sites[needle.site].position;
        let is_own = self.sighted.node == links.node;
        // Another copy of the file has the same numbers, for its own streams.
        if !is_own
            && self.sighted.positions.len() > 1
            && self.sighted.positions.binary_search(&position).is_ok()
        {
            return false;
        }
        let expected = self.needles.expected(needle, if is_own { &self.sighted.crowd } else { self.crowd });
        match needle.way.holds {
            Holds::Distance => true,
            // A bank of noise has any word, so one needs more to it where an address is known already.
            Holds::AddressInBank if links.has(needle.site, Holds::Address) => {
                lone.is_operand && (links.machine.instructions.implies_bank || !lone.banks.is_empty())
            }
            Holds::AddressInBank => lone.is_operand || self.is_plain_word_in_its_bank(lone, needle, position),
            Holds::Address if is_own && (links.is_cartridge() || lone.is_operand) => true,
            Holds::Address if is_own && needle.way.width() == 4 => expected < OWN_CHANCE,
            // Members of an indexed file seldom point at each other, and each has a chance to seem to.
            Holds::Address if self.is_member(links) && links.has(needle.site, Holds::Address) => {
                lone.is_operand || expected * (links.sites.len() as f64) < ADDRESS_CHANCE
            }
            Holds::Address => expected < ADDRESS_CHANCE,
            Holds::Sector => {
                let is_its_length =
                    |other: &Needle| other.owner == needle.owner && other.way.holds != Holds::Sector;
                expected < LENGTH_CHANCE || self.near(nth).any(is_its_length)
            }
            _ if links.is_whole => self.is_length_of_file(nth, needle),
            _ => expected < LENGTH_CHANCE,
        }
    }

    /// Data in the same bank needs no bank to point with. A word inside a whole address is that address.
    fn is_plain_word_in_its_bank(&self, lone: &Lone, needle: &Needle, position: usize) -> bool {
        let bank = needle.way.unit as usize;
        lone.at / bank == position / bank && needle.value & 0xFF != 0
    }

    fn is_member(&self, links: &Links) -> bool {
        self.tree[self.sighted.node].parent == links.node && !links.is_cartridge()
    }

    /// A game has many files, so the length of one counts if it is rare, or stands beside that of another.
    fn is_length_of_file(&self, nth: usize, needle: &Needle) -> bool {
        let files = self.all.iter().filter(|links| links.is_whole).count() as f64;
        let is_rare = |own: &Needle| {
            self.all[own.owner].is_whole && self.needles.expected(own, self.crowd) < OWN_CHANCE
        };
        self.needles.expected(needle, self.crowd) * files < LENGTH_CHANCE
            || is_rare(needle) && self.near(nth).any(is_rare)
    }

    /// The other needles of the same encoding that stand near one.
    fn near(&self, nth: usize) -> impl Iterator<Item = &Needle> {
        let own = self.numbers[nth];
        let needle = &self.needles.all[own.needle];
        let around = &self.numbers[nth.saturating_sub(4)..self.numbers.len().min(nth + 5)];
        let near = around.iter().filter(move |other| (4..=NEAR).contains(&other.at.abs_diff(own.at)));
        near.map(|other| &self.needles.all[other.needle])
            .filter(|other| other.value != needle.value && other.way.encoding == needle.way.encoding)
    }
}

/// Adds each lone number that counts as a doubt. `claimed` has the fields that belong to other files.
pub(super) fn add_doubts(
    tree: &Tree,
    game: &[Sighted],
    needles: &Needles,
    mut claimed: HashSet<Place>,
    all: &mut [Links],
) {
    claimed.extend(all.iter().flat_map(|links| &links.claimed));
    let is_free =
        |claimed: &HashSet<Place>, field: &Reference| !field.places().any(|place| claimed.contains(&place));
    for links in all.iter_mut() {
        links.pointers.retain(|pointer| !pointer.field.is_doubt || is_free(&claimed, &pointer.field));
    }
    claimed.extend(all.iter().flat_map(|links| &links.pointers).flat_map(|pointer| pointer.field.places()));
    let is_payload = |sighted: &Sighted| usize::from(tree[tree.host(sighted.node)].stream().is_some());
    let mut crowds = [Crowd::default(), Crowd::default()];
    game.iter().for_each(|sighted| crowds[is_payload(sighted)].add(&sighted.crowd));

    for sighted in game {
        let field = |lone: &Lone| needles.all[lone.needle].way.at(lone.at).in_node(sighted.node);
        let numbers: Vec<_> = sighted.numbers.iter().filter(|lone| is_free(&claimed, &field(lone))).collect();
        let judge =
            Judge { tree, all, needles, sighted, crowd: &crowds[is_payload(sighted)], numbers: &numbers };
        let mut counted: Vec<_> =
            (0..numbers.len()).filter(|&nth| judge.counts(nth)).map(|nth| numbers[nth]).collect();
        counted.sort_by_key(|lone| std::cmp::Reverse(field(lone).width()));
        for lone in counted {
            let needle = &needles.all[lone.needle];
            add_doubt(&mut all[needle.owner], needle, field(lone), &lone.banks);
        }
    }
}

/// Adds a doubt, unless its bytes are a part of one that the stream has.
fn add_doubt(links: &mut Links, needle: &Needle, field: Reference, banks: &[Reference]) {
    let covers = |known: &Reference| {
        known.place.node == field.place.node
            && known.place.at <= field.place.at
            && field.range().end <= known.range().end
    };
    if links.references[needle.site].iter().chain(&links.references[0]).any(covers) {
        return;
    }
    if needle.purpose == Purpose::LoneBehind {
        return links.pointers.push(Pointer { to: (needle.value - field.base) as usize, field });
    }
    links.add(needle.site, field);
    for bank in banks.iter().map(|bank| bank.in_node(field.place.node)) {
        if !links.references[needle.site].contains(&bank) {
            links.add(needle.site, bank);
        }
    }
}
