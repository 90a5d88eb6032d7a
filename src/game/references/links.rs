//! All that may lead to the streams of one leaf.

use super::haystack::Haystack;
use super::lone::Needle;
use super::tables::{Table, TableSearch};
use super::targets::Targets;
use super::{arrays, chains, columns};
use crate::game::model::{Certainty, Encoding, Holds, NodeId, Place, Reference, Site, Tree};
use crate::game::read::walk::Run;
use crate::game::stream::landmarks::is_whole;
use crate::media::rom::Rom;
use crate::media::sky;
use std::collections::HashSet;
use std::ops::Range;

/// The rows that a search for an unusual base may read, if it is the only one of its job.
pub(super) const EFFORT: usize = 4 << 20;

#[derive(Clone)]
pub(crate) struct Links {
    pub node: NodeId,
    pub leaf: usize,
    /// The file that the leaf is, or whose payload it is.
    pub file: String,
    pub len: usize,
    pub sector: Option<usize>,
    pub streams: Vec<NodeId>,
    pub sites: Vec<Site>,
    /// For each site.
    pub references: Vec<Vec<Reference>>,
    /// The addresses of bytes that lie in no stream, with the position of each.
    pub pointers: Vec<(usize, Reference)>,
    /// The bytes in front of each stream that belong to it.
    pub header_bytes: usize,
    /// Each table or chain in words, and how many streams it leads to.
    pub indexes: Vec<(String, usize)>,
    /// A table can be read in two ways, which agree only while each stream stays in its bank.
    pub keeps_banks: bool,
    pub is_whole: bool,
    pub is_rom: bool,
    /// Its format says all that there is to know.
    pub is_known: bool,
    pub(super) is_bullfrog: bool,
    /// The runs of streams that follow each other, their alignment, and whether they are all of the file.
    pub(super) runs: Vec<(Range<usize>, u16, bool)>,
    pub(super) claimed: HashSet<Place>,
}

/// The name of the file that a leaf is, or whose payload it is.
pub(super) fn file_of(tree: &Tree, run: &Run) -> String {
    let paths = tree.ancestors(run.node).map(|id| match tree[id].stream() {
        Some(stream) => stream.path.clone(),
        None => Some(tree.name(id)),
    });
    run.leaf().path.clone().or_else(|| paths.flatten().next()).unwrap_or_default()
}

/// A table or an array, with its fields counted in the node that has it.
pub(super) struct Find {
    pub fields: Vec<(usize, Reference)>,
    pub pointers: Vec<(usize, Reference)>,
    pub description: Option<String>,
    pub keeps_banks: bool,
}

impl Links {
    /// What the leaf itself shows.
    pub fn within(tree: &Tree, run: &Run) -> Self {
        Self::nth(tree, run, 0)
    }

    /// The same, for one of many leaves. Each gets less effort than the one before it, so that all stay quick.
    pub fn nth(tree: &Tree, run: &Run, nth: usize) -> Self {
        let (bytes, sites) = (run.bytes, run.sites);
        let mut links = Self {
            node: run.node,
            leaf: run.index,
            file: file_of(tree, run),
            len: bytes.len(),
            sector: run.leaf().sector,
            streams: run.streams.into(),
            sites: sites.into(),
            references: vec![Vec::new(); sites.len()],
            pointers: Vec::new(),
            header_bytes: 0,
            indexes: Vec::new(),
            keeps_banks: false,
            is_whole: is_whole(bytes, sites),
            is_rom: Rom::recognise(bytes).is_some(),
            is_known: run.leaf().medium == Some(sky::ID),
            is_bullfrog: bytes.starts_with(b"BULLFROG"),
            runs: Vec::new(),
            claimed: HashSet::new(),
        };
        let own = |reference: Reference| Reference {
            place: Place { node: run.node, at: run.outer(reference.place.at) },
            ..reference
        };
        let header = |(index, site): (usize, &Site)| {
            let at = site
                .position
                .checked_sub(sky::HEADER_LEN)
                .filter(|&at| sky::describes(&bytes[at..], site.payload_len))?;
            Some((
                index,
                own(Reference { certainty: Certainty::Known, ..Reference::new(Holds::SkyHeader).at(at) }),
            ))
        };
        if let Some(headers) = sites
            .iter()
            .enumerate()
            .map(header)
            .collect::<Option<Vec<_>>>()
            .filter(|_| links.is_known || sites.len() > 1)
        {
            (links.is_known, links.header_bytes) = (true, sky::HEADER_LEN);
            links.add(headers);
        }
        if links.is_known || links.is_whole {
            return links;
        }
        for (distance, column) in columns::in_front(
            bytes,
            sites,
            (0..sites.len()).map(|site| links.gap_before(site)).min().unwrap_or(0),
        ) {
            links.header_bytes = links.header_bytes.max(distance);
            links.add(
                sites
                    .iter()
                    .enumerate()
                    .map(|(index, site)| (index, own(column.at(site.position - distance)))),
            );
        }
        for find in links.look_in(tree, run, &Haystack::of(run), &Targets::new(sites), EFFORT / (nth + 1)) {
            links.take(find);
        }
        let is_file = |run: &Range<usize>| {
            sites[run.start].position == links.header_bytes
                && chains::ends_the_file(bytes, sites[run.end - 1].end())
        };
        links.runs = chains::runs(sites, links.header_bytes)
            .into_iter()
            .map(|(run, align)| (run.clone(), align, is_file(&run)))
            .collect();
        if !links.is_rom {
            let stated = chains::own_lengths(bytes, sites).into_iter().map(own);
            let stated: Vec<_> =
                stated.filter(|it| !it.places().all(|place| links.claimed.contains(&place))).collect();
            links.add(stated.into_iter().map(|reference| (0, reference)));
        }
        links
    }

    /// The bytes between a stream and the one before it.
    fn gap_before(&self, site: usize) -> usize {
        self.sites[site].position - site.checked_sub(1).map_or(0, |before| self.sites[before].end())
    }

    /// Where a stream starts with its header. Behind the last, it is the leaf's end.
    pub fn start(&self, site: usize) -> usize {
        self.sites.get(site).map_or(self.len, |it| it.position - self.header_bytes.min(self.gap_before(site)))
    }

    pub(super) fn add(&mut self, references: impl IntoIterator<Item = (usize, Reference)>) {
        for (site, reference) in references {
            self.claimed.extend(reference.places().filter(|_| !reference.is_doubt && !self.is_known));
            self.references[site].reserve_exact(1);
            self.references[site].push(reference);
        }
    }

    /// Takes a table, unless one that was likelier has some of its bytes.
    pub(super) fn take(&mut self, find: Find) {
        if find.fields.iter().any(|(_, field)| field.places().any(|place| self.claimed.contains(&place))) {
            return;
        }
        let addresses = || find.fields.iter().filter(|(_, field)| field.holds == Holds::Address);
        // Addresses that fall short of their streams lead to a header.
        if let Some((site, address)) = addresses().next() {
            let usual = address
                .encoding
                .map_or(&[][..], Encoding::usual_bases)
                .iter()
                .map(|usual| usual - address.base);
            let others = self.references[*site]
                .iter()
                .filter(|it| it.is(Holds::Address))
                .map(|it| (it.base - address.base).abs());
            let short = usual
                .chain(others)
                .chain([(-address.base).rem_euclid(1 << 16)])
                .filter_map(|short| usize::try_from(short).ok());
            let gap = addresses()
                .filter(|(site, _)| *site > 0)
                .map(|(site, _)| self.gap_before(*site))
                .min()
                .unwrap_or(0);
            self.header_bytes = short.filter(|&short| short <= gap).fold(self.header_bytes, usize::max);
        }
        let streams = addresses().map(|(site, _)| site).collect::<HashSet<_>>().len();
        self.indexes.extend(find.description.map(|text| (text, streams)));
        self.claimed
            .extend(find.pointers.iter().filter(|(_, it)| !it.is_doubt).flat_map(|(_, it)| it.places()));
        self.pointers.extend(find.pointers);
        self.keeps_banks |= find.keeps_banks;
        self.add(find.fields);
    }

    /// The tables in a leaf, this one or another, that lead to these streams. The likeliest come first.
    pub(super) fn look_in(
        &self,
        tree: &Tree,
        run: &Run,
        haystack: &Haystack,
        targets: &Targets,
        effort: usize,
    ) -> Vec<Find> {
        let (is_own, file) = ((run.node, run.index) == (self.node, self.leaf), file_of(tree, run));
        if self.sites.len() < 2 && !self.is_bullfrog || haystack.ranges.is_empty() {
            return Vec::new();
        }
        let mut search = TableSearch::new(haystack, targets, self.len);
        if self.is_bullfrog && !is_own && stem(&file) == stem(&self.file) {
            search.try_bullfrog();
        }
        // Banks mean something only in a ROM.
        search.try_usual_bases(
            self.header_bytes,
            if is_own || self.is_rom { &Encoding::ALL } else { &Encoding::LINEAR },
        );
        if self.sites.len() > 2 && effort > 0 {
            search.try_any_base(effort);
        }
        let mut tables = search.finish();
        // All the files of a game together have many numbers that fit a few of many streams by chance.
        tables.retain(|table| is_own || !table.is_scant(self.sites.len()));

        let within = match tree[run.node].stream() {
            _ if is_own => String::new(),
            Some(_) => format!(" in the payload of {file}"),
            None => format!(" in {file}"),
        };
        let find = |fields: Vec<(usize, Reference)>,
                    pointers: Vec<(usize, Reference)>,
                    form: Option<String>,
                    keeps_banks| {
            let start = fields
                .iter()
                .find(|(_, it)| it.holds == Holds::Address)
                .or(fields.first())
                .map_or(0, |(_, it)| it.place.at);
            let placed = |(target, field): (usize, Reference)| {
                (
                    target,
                    Reference {
                        place: Place { node: run.node, at: run.outer(field.place.at) },
                        table: (!field.is_doubt).then(|| run.outer(start)),
                        ..field
                    },
                )
            };
            let description = form.map(|form| format!("a table at {:#x}{within} ({form})", run.outer(start)));
            Find {
                fields: fields.into_iter().map(placed).collect(),
                pointers: pointers.into_iter().map(placed).collect(),
                description,
                keeps_banks,
            }
        };
        let has_room = 2 * self.sites.len() <= haystack.bytes.len();
        let in_order = has_room.then(|| (0..self.sites.len()).map(|site| (site, site)).collect());
        let mut orders: Vec<_> = tables.iter().map(Table::order).chain(in_order).collect();
        orders.dedup();
        let arrays =
            orders.iter().flat_map(|order| arrays::find(haystack, &self.sites, order)).map(|fields| {
                let (_, first) = fields[0];
                let form = format!(
                    "{}, in units of {} bytes",
                    first.encoding.map(Encoding::name).unwrap_or_default(),
                    first.unit
                );
                find(fields, Vec::new(), (first.holds == Holds::Address).then_some(form), false)
            });
        let arrays: Vec<_> = arrays.collect();
        let tables = tables
            .iter()
            .map(|it| find(it.references().collect(), it.pointers.clone(), Some(it.form()), it.has_rival));
        // In a file that starts with a stream, the first length is also the second address.
        let in_arrays: HashSet<_> =
            arrays.iter().flat_map(|it| &it.fields).map(|(_, field)| field.place).collect();
        let without_repeats = |mut table: Find| {
            let mut seen = HashSet::new();
            table.fields.retain(|(site, field)| {
                seen.insert((*site, field.holds)) || !in_arrays.contains(&field.place)
            });
            table.pointers.retain(|(_, field)| !in_arrays.contains(&field.place));
            table
        };
        tables.map(without_repeats).chain(arrays).collect()
    }

    /// The widest step that the places of the streams keep to, beyond what chance or habit explains.
    pub fn alignment(&self) -> usize {
        /// A CD's sector, and what a programmer picks by habit.
        const WIDEST: usize = 2048;
        const USUAL: usize = 16;

        let (sites, first) = (&self.sites, self.sites[0].position);
        let few = if self.is_known { 1 } else { self.start(0) | USUAL };
        let bits = sites
            .iter()
            .fold(if sites.len() < 3 { few } else { WIDEST }, |bits, site| bits | (site.position - first));
        let step = 1 << bits.trailing_zeros();
        // Streams that lie far apart were put at round addresses by hand.
        let close = (1..sites.len()).filter(|&site| self.start(site) - sites[site - 1].end() < step).count();
        if 2 * close >= sites.len() { step } else { step.min(USUAL) }
    }

    pub fn has(&self, site: usize, holds: Holds) -> bool {
        self.references[site].iter().any(|reference| reference.is(holds))
    }

    /// Every number that would go stale if this leaf changed its shape.
    pub(super) fn needles(&self, owner: usize) -> Vec<Needle> {
        let wide = [Encoding::U32Be, Encoding::U32Le];
        let mut ways: Vec<_> = [0, -(self.header_bytes as i64)]
            .iter()
            .flat_map(|&base| wide.map(|encoding| (encoding, base)))
            .collect();
        let addresses = self.references.iter().flatten().filter(|it| it.is(Holds::Address) && it.unit == 0);
        ways.extend(addresses.filter_map(|it| Some((it.encoding?, it.base))));
        let mut seen = HashSet::new();
        ways.retain(|&way| seen.insert(way) && !self.is_whole);

        let mut needles = Vec::new();
        let mut add = |holds, (encoding, base), site, value: &Site, is_behind| {
            let reference = Reference { is_doubt: true, ..Reference::field(holds, encoding, base) };
            needles.extend(reference.value(value).map(|value| Needle {
                value,
                reference,
                owner,
                site,
                is_behind,
            }));
        };
        for (index, site) in self.sites.iter().enumerate() {
            let has_gap = self.start(index + 1) > site.end() + 3;
            for &way in &ways {
                add(Holds::Address, way, index, site, false);
                has_gap.then(|| add(Holds::Address, way, index, &Site::point(site.end()), true));
            }
            wide.into_iter().for_each(|encoding| add(Holds::StreamLength, (encoding, 0), index, site, false));
        }
        let len = Some(self.len).filter(|&len| !self.is_rom && len != self.sites[0].stream_len);
        for (holds, value) in [(Holds::FileLength, len), (Holds::Sector, self.sector)] {
            value.into_iter().for_each(|value| {
                wide.into_iter().for_each(|it| add(holds, (it, 0), 0, &Site::point(value), false))
            });
        }
        needles
    }

    /// Takes streams that follow each other for a chain, where no table leads to them.
    pub(super) fn guess_chains(&mut self) {
        for (run, align, is_file) in self.runs.clone() {
            // Streams in a ROM follow each other too, and its code may still have each one's address.
            let listed = run.clone().skip(1).filter(|&site| self.has(site, Holds::Address)).count();
            // One pointer behind some zeros looks like a table of the first two streams.
            if listed <= usize::from(is_file && run.len() > 3) && (is_file || run.len() > 2) {
                let link = Reference { align, is_doubt: !is_file, ..Reference::new(Holds::Chain) };
                self.indexes.extend(is_file.then(|| ("a chain".into(), run.len())));
                self.add(run.skip(1).map(|site| (site, link)));
            }
        }
    }
}

/// A file's path without its extension, in lower case.
pub(super) fn stem(file: &str) -> String {
    std::path::Path::new(file).with_extension("").to_string_lossy().to_lowercase()
}
