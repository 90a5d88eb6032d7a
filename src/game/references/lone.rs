//! Numbers that stand alone, in no table and behind no instruction. Chance can explain each, so the user is asked.

use super::haystack::Haystack;
use super::links::{Links, Pointer};
use super::needles::{Crowd, Needle, Needles, Purpose, Sighting};
use crate::game::model::{Holds, NodeId, Place, Reference, Tree};
use std::collections::HashSet;

/// A lone number counts if chance would give fewer like it: for an address in its own file, for one elsewhere, and
/// for a length.
const INSIDE_CHANCE: f64 = 0.5;
const ADDRESS_CHANCE: f64 = 0.05;
const LENGTH_CHANCE: f64 = 0.02;

/// Two numbers this close are a row or a list, or belong to one piece of code.
const NEAR: usize = 32;

/// The lone numbers of one node.
pub(super) struct Sighted {
    node: NodeId,
    /// Where its own streams lie.
    positions: Vec<usize>,
    numbers: Vec<Sighting>,
    crowd: Crowd,
}

impl Sighted {
    pub fn new(node: NodeId, haystack: &Haystack, positions: Vec<usize>, needles: &Needles) -> Self {
        let (mut numbers, crowd) = needles.look(haystack);
        numbers.retain(|&Sighting { needle, at }| {
            needles.all[needle].way.encoding.is_some_and(|encoding| !haystack.is_counter(at, encoding))
        });
        Self { node, positions, numbers, crowd }
    }
}

/// Weighs the lone numbers of one node against chance.
struct Judge<'a> {
    tree: &'a Tree,
    all: &'a [Links],
    needles: &'a Needles,
    sighted: &'a Sighted,
    /// That of all the game's files, or of all its payloads. A node whose streams are sought does not count, as its
    /// own tables are full of such numbers.
    crowd: &'a Crowd,
    numbers: &'a [&'a Sighting],
}

impl Judge<'_> {
    fn counts(&self, nth: usize) -> bool {
        let lone = self.numbers[nth];
        let needle = &self.needles.all[lone.needle];
        let links = &self.all[needle.owner];
        let position = links.sites[needle.site].position;
        let is_inside = self.sighted.node == links.node;
        // Another copy of the file has the same numbers, for its own streams.
        if !is_inside
            && self.sighted.positions.len() > 1
            && self.sighted.positions.binary_search(&position).is_ok()
        {
            return false;
        }
        let by_neighbours = self.needles.expected(needle, &self.sighted.crowd);
        let expected = if is_inside {
            by_neighbours
        } else {
            by_neighbours.max(self.needles.expected(needle, self.crowd))
        };
        match needle.way.holds {
            Holds::Distance | Holds::AddressInBank if !is_inside => false,
            _ if needle.purpose == Purpose::Nearby => expected < LENGTH_CHANCE,
            // A bank of noise has any word, so one counts only for a stream that nothing else leads to.
            Holds::AddressInBank => {
                let is_led_to = links.references[needle.site]
                    .iter()
                    .any(|field| field.holds.is_pointer() && !field.is_doubt);
                !is_led_to && self.is_plain_word_in_its_bank(lone, needle, position)
            }
            Holds::Address if needle.way.width() == 2 && !lone.at.is_multiple_of(links.machine.alignment) => {
                false
            }
            Holds::Address if is_inside && links.is_cartridge() && needle.way.width() > 2 => {
                !position.is_multiple_of(0x100) || !links.has_shown_otherwise(needle.site, &needle.way)
            }
            Holds::Address if is_inside => expected < INSIDE_CHANCE,
            // Members of an indexed file seldom point at each other, and each has a chance to seem to.
            Holds::Address if self.is_member(links) && links.has(needle.site, Holds::Address) => {
                expected * (links.sites.len() as f64) < ADDRESS_CHANCE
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
    fn is_plain_word_in_its_bank(&self, lone: &Sighting, needle: &Needle, position: usize) -> bool {
        let bank = needle.way.unit as usize;
        lone.at / bank == position / bank && needle.value & 0xFF != 0
    }

    fn is_member(&self, links: &Links) -> bool {
        self.tree[self.sighted.node].parent == links.node && !links.is_cartridge()
    }

    /// A game has many files, so the length of one counts if it is rare, or stands beside that of another.
    fn is_length_of_file(&self, nth: usize, needle: &Needle) -> bool {
        let files = self.all.iter().filter(|links| links.is_whole).count() as f64;
        let is_rare = |other: &Needle| {
            self.all[other.owner].is_whole && self.needles.expected(other, self.crowd) < INSIDE_CHANCE
        };
        let is_beside_another = is_rare(needle) && self.near(nth).any(is_rare);
        is_beside_another || self.needles.expected(needle, self.crowd) * files < LENGTH_CHANCE
    }

    /// The other needles of the same encoding that stand near one.
    fn near(&self, nth: usize) -> impl Iterator<Item = &Needle> {
        let lone = self.numbers[nth];
        let needle = &self.needles.all[lone.needle];
        let around = &self.numbers[nth.saturating_sub(4)..self.numbers.len().min(nth + 5)];
        let near = around.iter().filter(move |other| (4..=NEAR).contains(&other.at.abs_diff(lone.at)));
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
    let owners: HashSet<_> = all.iter().filter(|links| !links.is_whole).map(|links| links.node).collect();
    for sighted in game.iter().filter(|sighted| !owners.contains(&sighted.node)) {
        crowds[is_payload(sighted)].add(&sighted.crowd);
    }

    for sighted in game {
        let field = |lone: &Sighting| needles.all[lone.needle].way.at(lone.at).in_node(sighted.node);
        let numbers: Vec<_> = sighted.numbers.iter().filter(|lone| is_free(&claimed, &field(lone))).collect();
        let judge =
            Judge { tree, all, needles, sighted, crowd: &crowds[is_payload(sighted)], numbers: &numbers };
        let mut counted: Vec<_> =
            (0..numbers.len()).filter(|&nth| judge.counts(nth)).map(|nth| numbers[nth]).collect();
        counted.sort_by_key(|lone| std::cmp::Reverse(field(lone).width()));
        for lone in counted {
            let needle = &needles.all[lone.needle];
            add_doubt(&mut all[needle.owner], needle, field(lone));
        }
    }
}

/// Adds a doubt, unless its bytes are a part of one that the stream has.
fn add_doubt(links: &mut Links, needle: &Needle, field: Reference) {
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
}
