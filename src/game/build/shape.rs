//! Gathers the facts about the streams of a node, and has `rulings` say what may happen to each.

use super::rulings::{
    self, Content, FileKind, FileSign, Gap, GapFacts, JUNK, LONGEST_FOOTER, Order, Ruling, TableFacts,
};
use super::slot::Surroundings;
use crate::game::model::{Certainty, Holds, Reference};
use crate::game::references::Links;
use crate::game::stored::decisions::Moves;
use std::collections::BTreeMap;
use std::ops::Range;

/// Gaps that are all alike are trailers, up to this length.
const LONGEST_TRAILER: usize = 4096;

/// An archive may have a signature and a count in front, and a palette or the like between its table and its streams.
const PREAMBLE: usize = 64;
const LONGEST_LEAD: usize = 256;

/// What the references say of one stream.
#[derive(Clone)]
pub(super) struct Traits {
    pub gap: Ruling<Gap>,
    /// Why the game may take its length, or that of what lies before it, from the rows of a table.
    pub why_in_order: Option<&'static str>,
    /// That table has the stream before it too.
    pub continues_order: bool,
    /// Something hangs on where it ends, so it must fill its slot.
    pub is_exact: bool,
}

/// The streams of a node as its references show them.
pub(super) struct Shape<'a> {
    pub around: &'a Surroundings<'a>,
    pub links: &'a Links,
    pub traits: Vec<Traits>,
    pub step: usize,
    pub file: Ruling<FileKind>,
    /// The length of the gaps, if they are all alike.
    pub trailer_len: usize,
    /// What the user says of the streams that grew.
    pub moves: Option<Moves>,
}

impl<'a> Shape<'a> {
    pub fn of(around: &'a Surroundings<'a>, moves: Option<Moves>) -> Self {
        let links = around.links;
        let sure = links.references.iter().flatten().filter(|field| !field.is_doubt);
        let step =
            sure.map(Reference::grain).fold(links.alignment().max(links.machine.alignment), usize::max);
        let file = rulings::file_kind(file_sign(around, moves), links.len);
        let mut shape = Self { around, links, traits: Vec::new(), step, file, trailer_len: 0, moves };
        shape.trailer_len = shape.trailer_len();
        let mut pointed_at: Vec<_> = links.pointers.iter().map(|pointer| pointer.to).collect();
        pointed_at.sort_unstable();
        for site in 0..links.sites.len() {
            let gap = rulings::gap(&shape.gap_facts(site, &pointed_at));
            let has_end = links.references[site].iter().any(|field| field.holds.is_end());
            // What looks like alignment behind a chain may be its end mark.
            let may_lead_to_a_mark = links.has(site, Holds::Chain) && !links.gap(site).is_empty();
            let leads_a_chain = shape.chain_link(site + 1).is_some() || may_lead_to_a_mark;
            let is_exact = has_end || leads_a_chain || !links.lengths.is_empty() || gap.is == Gap::Trailer;
            shape.traits.push(Traits { gap, why_in_order: None, continues_order: false, is_exact });
        }
        if moves != Some(Moves::Alone) {
            shape.mark_ordered_tables();
        }
        shape
    }

    pub fn is_archive(&self) -> bool {
        self.file.is == FileKind::Archive
    }

    pub fn last(&self) -> usize {
        self.links.sites.len() - 1
    }

    fn trailer_len(&self) -> usize {
        let gaps: Vec<_> = (0..self.last()).map(|site| self.links.gap(site)).collect();
        let shortest = gaps.iter().map(Range::len).min().unwrap_or(0);
        let longest = gaps.iter().map(Range::len).max().unwrap_or(0);
        let are_alike = gaps.len() > 1 && shortest > JUNK && longest - shortest < self.step.max(JUNK + 1);
        let are_blank = || gaps.iter().all(|gap| self.around.is_blank(gap));
        if are_alike && longest <= LONGEST_TRAILER && !are_blank() { longest } else { 0 }
    }

    /// Marks the streams of each table from whose next row the game may take a length.
    fn mark_ordered_tables(&mut self) {
        let links = self.links;
        let mut tables: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (site, references) in links.references.iter().enumerate() {
            for field in references.iter().filter(|field| field.holds == Holds::Address) {
                tables.entry((field.place.node, field.table)).or_default().push((site, field.place.at));
            }
        }
        for ((node, table), rows) in tables.into_iter().filter(|((_, table), _)| table.is_some()) {
            let is_its = |field: &Reference| field.place.node == node && field.table == table;
            let rising = rows.windows(2).filter(|pair| pair[0].1 < pair[1].1).count();
            // A length beside one table tells nothing of how the game reads another.
            let is_length = |field: &Reference| field.place.node == node && field.gives_length();
            let has_lengths = rows.iter().all(|&(site, _)| links.references[site].iter().any(is_length));
            let has_last_row = links.fields().any(|field| field.holds == Holds::EndMarker && is_its(field));
            let has_other_rows = has_last_row || links.pointers.iter().any(|pointer| is_its(&pointer.field));
            let ruling = rulings::order(&TableFacts {
                file: self.file.is,
                rows: rows.len(),
                rising,
                has_lengths,
                has_other_rows,
            });
            if ruling.is == Order::Kept {
                let sites = rows[0].0..=rows[rows.len() - 1].0;
                for site in sites.clone() {
                    self.traits[site].why_in_order = Some(ruling.because);
                    self.traits[site].continues_order |= site > *sites.start();
                }
            }
        }
    }

    pub fn chain_link(&self, site: usize) -> Option<&Reference> {
        self.links.references.get(site)?.iter().find(|field| field.holds == Holds::Chain)
    }

    fn gap_facts(&self, site: usize, pointed_at: &[usize]) -> GapFacts {
        let links = self.links;
        let range = links.gap(site);
        let is_last = site == self.last();
        let content = match (self.around.has_field(&range), self.around.is_blank(&range)) {
            (true, _) => Content::Fields,
            (false, true) => Content::Blank,
            (false, false) => Content::Data,
        };
        let ends_round = !is_last || range.end.is_multiple_of(self.step);
        let may_be_pointer =
            |field: &Reference| field.holds.is_end() && field.certainty != Certainty::Confirmed;
        let ends_a_chain = is_last && links.has(site, Holds::Chain);
        let next_pointed_at = pointed_at.get(pointed_at.partition_point(|&to| to < range.start));
        GapFacts {
            file: self.file.is,
            len: range.len(),
            content,
            is_last,
            only_rounds_up: range.len() < self.step && ends_round,
            is_pointed_at: next_pointed_at.is_some_and(|to| range.contains(to)),
            follows_stream: self.trailer_len > 0
                || ends_a_chain
                || links.references[site].iter().any(may_be_pointer),
            has_file_length: links.references[0].iter().any(|field| field.holds == Holds::FileLength),
            is_counted: links.counted_gaps.contains(&site),
            user_lets_it_shift: self.moves == Some(Moves::InOrder),
        }
    }

    /// Whether a stream may grow into the bytes behind it, if the user grants them.
    pub fn can_grow_in_place(&self, site: usize) -> bool {
        let leads_on =
            self.traits.get(site + 1).is_some_and(|next| next.continues_order) && !self.is_archive();
        self.links.lengths.is_empty()
            && self.traits[site].gap.is != Gap::Trailer
            && self.chain_link(site + 1).is_none()
            && !leads_on
    }
}

fn file_sign(around: &Surroundings, moves: Option<Moves>) -> FileSign {
    let links = around.links;
    let references = || links.references.iter().flatten();
    let is_row_elsewhere = |field: &Reference| {
        field.holds == Holds::Address && field.table.is_some() && field.place.node != links.node
    };
    if links.has_fixed_addresses() {
        FileSign::RomOrProgram
    } else if moves == Some(Moves::InOrder) {
        FileSign::UserSaysInOrder
    } else if links.is_sealed
        || !links.lengths.is_empty()
        || references().any(|field| field.is(Holds::Chain) || is_row_elsewhere(field))
    {
        FileSign::ReadAsAWhole
    } else if starts_with_streams(links) || ends_with_streams(around) {
        FileSign::StreamsAtAnEnd
    } else {
        FileSign::None
    }
}

fn rows(links: &Links) -> impl Iterator<Item = usize> {
    links.fields().filter(|field| field.table.is_some()).map(|field| field.place.at)
}

/// Their table counts too.
fn starts_with_streams(links: &Links) -> bool {
    let first = links.start(0);
    let is_near_first = |at: usize| at < first && first - at <= LONGEST_LEAD.max(links.alignment());
    let starts_with_table = rows(links).any(|at| at <= PREAMBLE) && rows(links).any(is_near_first);
    first <= PREAMBLE || starts_with_table
}

fn ends_with_streams(around: &Surroundings) -> bool {
    let tail = around.links.gap(around.links.sites.len() - 1);
    match tail.len() {
        ..=JUNK => true,
        LONGEST_FOOTER.. => false,
        _ => around.is_blank(&tail) || rows(around.links).any(|at| tail.contains(&at)),
    }
}
