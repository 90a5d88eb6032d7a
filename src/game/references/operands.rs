//! Weighs the operands that lead to streams. One that chance would seldom give is a pointer, with no question.

use super::code::{self, NEAR, Operand, each_operand};
use super::haystack::Haystack;
use super::links::Links;
use crate::format::header::HEADER_LEN;
use crate::game::model::processor::{Processor, Takes};
use crate::game::model::{Encoding, Holds, NodeId, Reference, Site};
use crate::media::merge;
use std::ops::Range;

/// An operand is sure if chance would give fewer like it for one stream, and worth a question below the second.
const SURE_CHANCE: f64 = 0.005;
const DOUBT_CHANCE: f64 = 0.25;

/// Programs are full of constants that are multiples of this.
const ROUND: i64 = 0x1000;

/// Two operands this close belong to one call, as the start and the end of a stream do.
const ONE_CALL: usize = 48;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Weight {
    Sure,
    Doubt,
    /// It is worth a question only if nothing else leads to its stream.
    LastResort,
}

/// An operand that leads to a stream.
pub(super) struct Hit {
    owner: usize,
    site: usize,
    field: Reference,
    /// The bank or the upper half that goes with it.
    upper: Option<Reference>,
    weight: Weight,
}

/// The addresses that the bytes of one node have under one base.
struct Span {
    owner: usize,
    base: i64,
    addresses: Range<i64>,
}

/// What operands are sought for.
pub(super) struct Targets<'a> {
    all: &'a [Links],
    spans: Vec<Span>,
    /// What the spans cover together, in order.
    covered: Vec<Range<usize>>,
    processors: Vec<&'static Processor>,
    /// The bytes of the whole game, all of which chance gets to try.
    game_len: usize,
}

/// The bytes of one node that are being searched.
struct Code<'a> {
    node: NodeId,
    haystack: &'a Haystack<'a>,
    /// The operands that may be whole addresses, in the order of their numbers.
    whole: Vec<Operand>,
}

impl<'a> Targets<'a> {
    pub fn new(all: &'a [Links], game_len: usize) -> Self {
        let mut spans = Vec::new();
        let mut processors: Vec<&Processor> = Vec::new();
        for (owner, links) in all.iter().enumerate().filter(|(_, links)| !links.is_sealed && !links.is_whole)
        {
            let span = |base: i64| Span { owner, base, addresses: base..base + links.len as i64 + 1 };
            spans.extend(links.bases_of_code().into_iter().map(span));
            let is_new =
                |processor: &&&Processor| !processors.iter().any(|known| std::ptr::eq(*known, **processor));
            processors.extend(Vec::from_iter(links.machine.processors.iter().filter(is_new).copied()));
        }
        let covered = merge(
            spans
                .iter()
                .map(|span| span.addresses.start.max(0) as usize..span.addresses.end.max(0) as usize)
                .collect(),
        );
        Self { all, spans, covered, processors, game_len }
    }

    pub fn is_empty(&self) -> bool {
        self.processors.is_empty()
    }

    fn covers(&self, number: i64) -> bool {
        let Ok(number) = usize::try_from(number) else { return false };
        self.covered
            .get(self.covered.partition_point(|range| range.end <= number))
            .is_some_and(|range| range.contains(&number))
    }

    /// The operands in one node that lead to streams. `positions` are those of its own streams.
    pub fn hits(&self, node: NodeId, haystack: &Haystack, positions: &[usize]) -> Vec<Hit> {
        let mut code = Code { node, haystack, whole: Vec::new() };
        let mut hits = Vec::new();
        let owner =
            self.all.iter().position(|links| links.node == node && !links.is_sealed && !links.is_whole);
        for &processor in &self.processors {
            let inside = owner.filter(|&owner| self.all[owner].runs_on(processor));
            each_operand(haystack, processor, |operand| match (operand.instruction.takes, inside) {
                (Takes::Distance, Some(owner)) => hits.extend(self.by_distance(&code, owner, &operand)),
                (Takes::InBank, Some(owner)) => hits.extend(self.in_bank(&code, owner, &operand)),
                (Takes::Distance | Takes::InBank, None) => {}
                _ => code.whole.extend(self.covers(operand.number).then_some(operand)),
            });
        }
        code.whole.sort_by_key(|operand| operand.number);
        for span in &self.spans {
            let links = &self.all[span.owner];
            // Another copy of the file has the same operands, for its own streams.
            let is_of_copy = |hit: &Hit| {
                links.node != node && positions.binary_search(&links.sites[hit.site].position).is_ok()
            };
            hits.extend(self.under_base(&code, span).into_iter().filter(|hit| !is_of_copy(hit)));
        }
        hits.sort_by_key(|hit| hit.field.place.at);
        settle_neighbours(&mut hits, self.all);
        hits
    }

    fn by_distance(&self, code: &Code, owner: usize, operand: &Operand) -> Option<Hit> {
        let links = &self.all[owner];
        let (site, into) = site_near(&links.sites, operand.number)?;
        let reach = code.haystack.len().min(1 << 16);
        let weight = weight_of(by_noise(operand, reach) * tries(into))?;
        Some(Hit { owner, site, field: field_of(code, operand, Holds::Distance, into), upper: None, weight })
    }

    fn under_base(&self, code: &Code, span: &Span) -> Vec<Hit> {
        let links = &self.all[span.owner];
        let first = code.whole.partition_point(|operand| operand.number < span.addresses.start);
        let within =
            code.whole[first..].iter().take_while(|operand| span.addresses.contains(&operand.number));
        let within: Vec<_> = within
            .filter(|operand| links.runs_on(operand.processor) && links.may_have(operand, span.base))
            .collect();
        let led_to = |operand: &Operand| site_near(&links.sites, operand.number - span.base);
        let strays = within.iter().filter(|operand| led_to(operand).is_none()).count();
        let searched = if code.node == links.node { code.haystack.len() } else { self.game_len };

        let hit = |operand: &&Operand| {
            let Some((site, into)) = led_to(operand) else {
                return end_of_stream(code, links, span, operand);
            };
            // A cartridge has no other memory at its addresses. Anywhere else, other operands come close by accident.
            let is_certain_address = links.is_cartridge() && operand.instruction.takes == Takes::Address;
            let by_strays = if is_certain_address { 0.0 } else { 2.0 * strays as f64 / links.len as f64 };
            let weight = weight_of(by_noise(operand, searched).max(by_strays) * tries(into))?;
            let may_be_constant = !is_certain_address && operand.number % ROUND == 0;
            // Any zero that is loaded nearby passes for an upper half.
            let lacks_upper_half =
                operand.upper.is_some() && !operand.processor.has_registers && operand.number >> 16 == 0;
            let weight = if may_be_constant || lacks_upper_half { Weight::Doubt } else { weight };
            let holds = if operand.upper.is_some() { Holds::LowerHalf } else { Holds::Address };
            let field = field_of(code, operand, holds, span.base + into);
            let upper = operand.upper.map(|upper| {
                let rounding = if operand.instruction.takes == Takes::SignedLower { 0x8000 } else { 0 };
                Reference {
                    holds: Holds::UpperHalf,
                    base: field.base + rounding,
                    is_doubt: upper.is_shared,
                    ..field.at(upper.at)
                }
            });
            Some(Hit { owner: span.owner, site, field, upper, weight })
        };
        within.iter().filter_map(hit).collect()
    }

    fn in_bank(&self, code: &Code, owner: usize, operand: &Operand) -> Vec<Hit> {
        let links = &self.all[owner];
        let banking = &links.machine.banking;
        let bank_len = links.machine.bank.unwrap_or(0) as i64;
        let within = operand.number - banking.window;
        if !(0..bank_len).contains(&within) {
            return Vec::new();
        }
        let hit = |(site, into), upper, weight| {
            let field = field_of(code, operand, Holds::AddressInBank, banking.window + into);
            Hit { owner, site, field: Reference { unit: bank_len as u32, ..field }, upper, weight }
        };
        let is_round = within % ROUND == 0;
        let bytes = code.haystack.bytes;
        for at in code::near(bytes, operand, Takes::Bank) {
            for &first in banking.first_banks {
                let Some((site, into)) =
                    site_near(&links.sites, (i64::from(bytes[at]) - first) * bank_len + within)
                else {
                    continue;
                };
                let of_bank = 2.0 * NEAR as f64 * share_of(operand.processor, Takes::Bank) / 256.0;
                let Some(weight) = weight_of(by_noise(operand, code.haystack.len()) * of_bank * tries(into))
                else {
                    continue;
                };
                let bank =
                    Reference { unit: bank_len as u32, ..Reference::field(Holds::Bank, Encoding::U8, first) };
                let is_doubt = banking.is_switched && is_bank_used_again(bytes, operand, links);
                let bank = Reference { is_doubt, is_operand: true, ..bank.at(at).in_node(code.node) };
                return vec![hit((site, into), Some(bank), if is_round { Weight::Doubt } else { weight })];
            }
        }
        // With no bank beside it, it may mean a stream in any.
        let own_bank = operand.at as i64 / bank_len;
        let in_bank = |bank: i64| {
            let site = site_near(&links.sites, bank * bank_len + within).filter(|&(_, into)| into == 0)?;
            let weight = match own_bank {
                _ if !banking.is_switched || is_round => Weight::LastResort,
                0 => Weight::Doubt,
                _ if bank == own_bank => Weight::Sure,
                _ => Weight::LastResort,
            };
            Some(hit(site, None, weight))
        };
        (0..=links.len as i64 / bank_len).filter_map(in_bank).collect()
    }
}

impl Links {
    fn runs_on(&self, processor: &Processor) -> bool {
        self.machine.processors.iter().any(|known| std::ptr::eq(*known, processor))
    }

    fn may_have(&self, operand: &Operand, base: i64) -> bool {
        match operand.instruction.operand {
            // A short address is one in memory, and never an offset in a file.
            Encoding::I16Be => self.is_cartridge() || base > 0,
            // A SNES has two ways to write a long address, and each cartridge only one.
            encoding if encoding.width() == 3 => self.machine.addresses[0].0 == encoding,
            _ => true,
        }
    }

    /// The addresses that code may have for the first byte of the node. A program's relocations tell of its own.
    fn bases_of_code(&self) -> Vec<i64> {
        let usual =
            self.machine.addresses.iter().filter(|_| self.is_cartridge()).flat_map(|(_, bases)| *bases);
        let shown = self
            .shown_addresses()
            .into_iter()
            .filter(|way| way.unit == 0 && !self.is_relocated)
            .map(|way| way.base);
        let mut bases: Vec<_> = usual.copied().chain(shown).collect();
        bases.sort_unstable();
        bases.dedup();
        bases
    }
}

/// The stream whose header has this position, or ends there, and how far into it that is.
pub(super) fn site_near(sites: &[Site], position: i64) -> Option<(usize, i64)> {
    let site = sites.partition_point(|site| site.position as i64 <= position).checked_sub(1)?;
    let into = position - sites[site].position as i64;
    (into <= HEADER_LEN.min(sites[site].stream_len - 1) as i64).then_some((site, into))
}

/// How much likelier chance is than a programmer to lead so far into a header, against its start.
fn tries(into: i64) -> f64 {
    match into as usize {
        0 => 1.0,
        // The length of the payload, and the packed data.
        4 | HEADER_LEN => 8.0,
        _ => 256.0,
    }
}

/// How many bytes of noise in one are the opcode of an instruction of this kind.
fn share_of(processor: &Processor, takes: Takes) -> f64 {
    let alike = processor.instructions.iter().filter(|instruction| instruction.takes == takes);
    alike.map(|instruction| 0.5f64.powi(instruction.opcode[0].count_ones() as i32)).sum()
}

/// How many such instructions with this very operand so many bytes of noise would have.
fn by_noise(operand: &Operand, len: usize) -> f64 {
    let Operand { instruction, processor, .. } = operand;
    let mut chance =
        0.5f64.powi((instruction.opcode[0].count_ones() + 8 * instruction.operand.width() as u32) as i32);
    if operand.upper.is_some() {
        chance *= NEAR as f64 * share_of(processor, Takes::Upper) / 65536.0;
    }
    chance * (len / processor.step) as f64
}

fn weight_of(chance: f64) -> Option<Weight> {
    (chance < DOUBT_CHANCE).then_some(if chance < SURE_CHANCE { Weight::Sure } else { Weight::Doubt })
}

fn field_of(code: &Code, operand: &Operand, holds: Holds, base: i64) -> Reference {
    let field = Reference::field(holds, operand.instruction.operand, base);
    Reference { is_operand: true, ..field.at(operand.at).in_node(code.node) }
}

/// An operand that leads right behind a stream. [`settle_neighbours`] keeps it if it goes with the stream's start.
fn end_of_stream(code: &Code, links: &Links, span: &Span, operand: &Operand) -> Option<Hit> {
    let position = usize::try_from(operand.number - span.base).ok()?;
    let site = links
        .sites
        .binary_search_by_key(&position, Site::end)
        .ok()
        .filter(|_| operand.instruction.operand.width() > 2)?;
    Some(Hit {
        owner: span.owner,
        site,
        field: field_of(code, operand, Holds::End, span.base),
        upper: None,
        weight: Weight::Sure,
    })
}

/// Whether code soon loads another place in the window, while the bank that it chose may still be there.
fn is_bank_used_again(code: &[u8], operand: &Operand, links: &Links) -> bool {
    let Operand { processor, instruction, .. } = operand;
    let window =
        links.machine.banking.window..links.machine.banking.window + links.machine.bank.unwrap_or(0) as i64;
    let is = |takes: Takes, at: usize| {
        processor.instructions.iter().any(|other| other.takes == takes && other.is_at(code, at))
    };
    let behind = (operand.at + 3..code.len().min(operand.at + NEAR)).take_while(|&at| !is(Takes::Bank, at));
    behind
        .filter(|&at| is(Takes::InBank, at))
        .any(|at| instruction.operand.read(&code[at..]).is_some_and(|number| window.contains(&number)))
}

/// Has the hits of one node, which are in order, tell of each other.
fn settle_neighbours(hits: &mut Vec<Hit>, all: &[Links]) {
    let around = |hits: &[Hit], nth: usize| {
        let near = nth.saturating_sub(4)..hits.len().min(nth + 5);
        Vec::from_iter(near.filter(|&other| {
            other != nth
                && hits[other].owner == hits[nth].owner
                && hits[other].field.place.at.abs_diff(hits[nth].field.place.at) <= ONE_CALL
        }))
    };
    let mut kept = vec![true; hits.len()];
    for nth in 0..hits.len() {
        let Hit { owner, site, field, upper, .. } = hits[nth];
        let others = around(hits, nth);
        let has_start_of = |site: usize| {
            others.iter().any(|&other| hits[other].site == site && hits[other].field.holds.is_pointer())
        };
        kept[nth] = field.holds != Holds::End || has_start_of(site);
        // The N64 copies from one address up to another, and where one stream ends the next may start.
        let is_copied_up_to = all[owner].machine.copies_by_ends()
            && site > 0
            && has_start_of(site - 1)
            && all[owner].gap(site - 1).len() < 16;
        let shares_upper = upper.is_some_and(|upper| {
            others.iter().any(|&other| hits[other].upper.is_some_and(|its| its.place == upper.place))
        });
        if let Some(upper) = &mut hits[nth].upper {
            upper.is_doubt |= shares_upper;
        }
        if is_copied_up_to {
            hits[nth].weight = Weight::Doubt;
        }
    }
    let mut kept = kept.into_iter();
    hits.retain(|_| kept.next() == Some(true));
}

/// Gives each of `all` its hits, the surest first. Bytes that are one reference already are no other.
pub(super) fn add_hits(mut hits: Vec<Hit>, all: &mut [Links]) {
    hits.sort_by_key(|hit| hit.weight as u8);
    for Hit { owner, site, field, upper, weight } in hits {
        let links = &mut all[owner];
        let is_led_to =
            links.references[site].iter().any(|known| known.holds.is_pointer() && !known.is_doubt);
        let is_needless = weight == Weight::LastResort && is_led_to;
        if is_needless || links.is_claimed(&field) {
            continue;
        }
        // A table that is in doubt, or a number that a manifest suggests, may have the same bytes.
        links.references[site].retain(|known| known.place != field.place);
        let is_doubt = weight != Weight::Sure;
        links.add(site, Reference { is_doubt, ..field });
        if let Some(upper) = upper {
            links.add(site, Reference { is_doubt: is_doubt || upper.is_doubt, ..upper });
        }
    }
}
