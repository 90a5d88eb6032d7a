//! All that may lead to the streams of one node.

use crate::game::model::{Holds, Machine, NodeId, Place, Reference, Site, Tree};
use crate::game::stream::landmarks::{is_whole, padding};
use crate::media::{Growth, program};
use std::collections::HashSet;
use std::ops::Range;

/// The address of a byte that lies in no stream.
#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    pub to: usize,
    pub field: Reference,
}

/// A field of a format that says how long some bytes are, among which streams lie.
#[derive(Clone)]
pub(crate) struct Length {
    pub field: Reference,
    pub of: Range<usize>,
}

/// Something that leads to streams, as a report tells of it.
#[derive(Clone)]
pub(crate) struct Described {
    pub(super) what: &'static str,
    pub(super) start: Option<Place>,
    pub(super) form: String,
    pub streams: usize,
}

impl Described {
    /// `node` has the streams.
    pub fn in_words(&self, tree: &Tree, node: NodeId) -> String {
        let Some(start) = self.start else { return self.what.into() };
        let within = match tree[tree.host(start.node)].stream() {
            _ if start.node == node => String::new(),
            Some(_) => format!(" in the payload of {}", file_of(tree, start.node)),
            None => format!(" in {}", file_of(tree, start.node)),
        };
        format!("{} at {:#x}{within} ({})", self.what, tree.outer(start).at, self.form)
    }
}

#[derive(Clone)]
pub(crate) struct Links {
    pub node: NodeId,
    /// The path of the file that the node is or lies in, without its extension and in lower case.
    pub(super) stem: String,
    pub len: usize,
    pub sector: Option<usize>,
    pub machine: &'static Machine,
    pub streams: Vec<NodeId>,
    pub sites: Vec<Site>,
    /// For each site.
    pub references: Vec<Vec<Reference>>,
    pub pointers: Vec<Pointer>,
    pub lengths: Vec<Length>,
    /// The streams behind which the lengths of members account for every byte, up to the next stream.
    pub counted_gaps: HashSet<usize>,
    /// What its format rounds each member up to.
    pub step: usize,
    /// How code holds the addresses of its streams, as the node's header or several operands show.
    pub(super) ways_of_code: Vec<Reference>,
    /// Its streams lie in what the header of a program loads.
    pub is_loaded: bool,
    /// The system corrects its addresses as it loads it, so all of those are known.
    pub(super) is_relocated: bool,
    /// The bytes in front of each stream that belong to it.
    pub header_bytes: usize,
    pub indexes: Vec<Described>,
    /// Its only stream is all of it.
    pub is_whole: bool,
    /// Its medium keeps right all that leads to its stream, so there is nothing to search for.
    pub is_sealed: bool,
    pub(super) is_bullfrog: bool,
    /// Its last stream has nothing but a few blank bytes behind it.
    pub(super) ends_with_stream: bool,
    /// The bytes of the fields that are more than doubts.
    pub(super) claimed: HashSet<Place>,
    /// The tables that have only round or counting numbers, by where they start.
    pub(super) weak_tables: HashSet<Place>,
}

/// The name of the file that a node is or lies in.
pub(super) fn file_of(tree: &Tree, id: NodeId) -> String {
    let name = |id: NodeId| match tree[id].is_file() {
        true => Some(tree.name(id)),
        false => tree[id].piece_path().map(String::from),
    };
    tree.ancestors(id).find_map(name).unwrap_or_default()
}

pub(super) fn stem_of(tree: &Tree, id: NodeId) -> String {
    std::path::Path::new(&file_of(tree, id)).with_extension("").to_string_lossy().to_lowercase()
}

pub(super) fn sites_of(tree: &Tree, streams: &[NodeId]) -> Vec<Site> {
    streams.iter().filter_map(|&id| Some(tree[id].stream()?.site(tree[id].len))).collect()
}

impl Links {
    /// For some of the streams of a node, before anything is known to lead to them.
    pub fn new(tree: &Tree, node: NodeId, bytes: &[u8], streams: &[NodeId]) -> Self {
        let sites = sites_of(tree, streams);
        let part = tree[node].piece().map(|piece| &piece.part);
        let header_bytes = part.map_or(0, |part| part.header_len);
        let is_hunk = matches!(tree[node].growth(), Growth::Appending(_));
        let program = program::loaded(bytes);
        Self {
            node,
            stem: stem_of(tree, node),
            len: bytes.len(),
            sector: part.and_then(|part| part.sector),
            machine: Machine::of(bytes),
            streams: streams.into(),
            references: vec![Vec::new(); sites.len()],
            pointers: Vec::new(),
            lengths: Vec::new(),
            counted_gaps: HashSet::new(),
            step: 1,
            ways_of_code: Vec::from_iter(
                program
                    .as_ref()
                    .and_then(|program| program.base)
                    .map(|(encoding, base)| Reference::field(Holds::Address, encoding, base)),
            ),
            is_loaded: program
                .is_some_and(|program| sites.first().is_some_and(|site| site.position < program.len)),
            is_relocated: is_hunk,
            header_bytes,
            indexes: Vec::new(),
            is_whole: !is_hunk && is_whole(bytes, &sites),
            is_sealed: Self::is_sealed(tree, node),
            is_bullfrog: bytes.starts_with(b"BULLFROG"),
            ends_with_stream: sites.last().is_some_and(|last| ends_the_file(bytes, last.end())),
            claimed: HashSet::new(),
            weak_tables: HashSet::new(),
            sites,
        }
    }

    pub fn is_sealed(tree: &Tree, node: NodeId) -> bool {
        tree[node].piece().is_some_and(|piece| piece.part.header_len > 0)
    }

    /// The stream whose header has this byte.
    pub fn header_of(&self, at: usize) -> Option<usize> {
        let next = self.sites.partition_point(|site| site.position <= at);
        (next < self.sites.len() && self.start(next) <= at).then_some(next)
    }

    /// Whether it is a ROM or a program, whose code may have the address of any byte.
    pub fn has_fixed_addresses(&self) -> bool {
        self.is_cartridge() || self.is_loaded || self.is_relocated
    }

    pub fn is_cartridge(&self) -> bool {
        self.machine.console.is_some()
    }

    /// The bytes between a stream and the one before it.
    pub(super) fn gap_before(&self, site: usize) -> usize {
        self.sites[site].position - site.checked_sub(1).map_or(0, |before| self.sites[before].end())
    }

    /// Where a stream starts with its header. Behind the last, it is the node's end.
    pub fn start(&self, site: usize) -> usize {
        self.sites
            .get(site)
            .map_or(self.len, |stream| stream.position - self.header_bytes.min(self.gap_before(site)))
    }

    /// The bytes between a stream and the next one's header.
    pub fn gap(&self, site: usize) -> Range<usize> {
        self.sites[site].end()..self.start(site + 1)
    }

    /// Whether a stream has such a reference, and that is more than a doubt.
    pub fn has(&self, site: usize, holds: Holds) -> bool {
        self.references[site].iter().any(|reference| reference.is(holds))
    }

    /// Each field, of a stream or of other bytes.
    pub fn fields(&self) -> impl Iterator<Item = &Reference> {
        let all = self.references.iter().flatten().chain(self.pointers.iter().map(|pointer| &pointer.field));
        all.filter(|reference| reference.encoding.is_some())
    }

    pub(super) fn is_claimed(&self, field: &Reference) -> bool {
        field.places().any(|place| self.claimed.contains(&place))
    }

    pub(super) fn add(&mut self, site: usize, reference: Reference) {
        if !reference.is_doubt {
            self.claimed.extend(reference.places());
        }
        self.references[site].push(reference);
    }

    /// The widest step that the places of the streams keep to, beyond what chance or habit explains.
    pub fn alignment(&self) -> usize {
        /// A CD's sector, and what a programmer picks by habit.
        const WIDEST: usize = 2048;
        const USUAL: usize = 16;

        let sites = &self.sites;
        let at_most = match sites.len() {
            _ if self.is_sealed => 1,
            ..3 => self.start(0) | USUAL,
            _ => WIDEST,
        };
        let bits = sites.iter().fold(at_most, |bits, site| bits | (site.position - sites[0].position));
        let step = 1 << bits.trailing_zeros();
        // Streams that lie far apart were put at round addresses by hand.
        let close = (1..sites.len()).filter(|&site| self.gap(site - 1).len() < step).count();
        self.step.max(if 2 * close >= sites.len() { step } else { step.min(USUAL) })
    }
}

/// Whether nothing but padding or a few bytes follow `end`.
fn ends_the_file(bytes: &[u8], end: usize) -> bool {
    let rest = bytes.get(end..).unwrap_or_default();
    rest.len() - padding(rest) < 4
}
