//! Tries every kind of reference on the streams of one leaf.

pub(in crate::game) use super::chains::ends_the_file;
use super::tables::{Haystack, Search, Table};
use super::{Holds, Reference, Site, chains, columns, pointers, sky};
use crate::UnpackOptions;
use crate::game::landmarks::sound_streams;
use crate::game::manifest::Name;
use crate::game::store::Source;
use crate::media::container::Container;
use crate::media::gaps;
use crate::media::rom::Rom;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The most bytes of one file that are searched, beside its streams and padding. Tables lie near the code.
const SEARCHED: usize = 8 << 20;

/// The most bytes of a whole job that are searched in other files than an index's usual ones.
const SEARCHED_ELSEWHERE: usize = 16 << 20;

/// The rows that the first search for an unusual base may read. Each later one gets less.
const EFFORT: usize = 4 << 20;

/// The longest header that an address may lead to, in front of its stream.
const LONGEST_HEADER: usize = 64;

/// What leads to the streams of one leaf. Offsets count in the files as given.
#[derive(Default)]
pub(in crate::game) struct Discovery {
    /// For each site.
    pub references: Vec<Vec<Reference>>,
    pub header_bytes: usize,
    /// Each table or chain in words, and how many streams it leads to.
    pub indexes: Vec<(String, usize)>,
}

/// A file that may hold the index of another.
enum Sibling<'a> {
    Leaf(usize),
    File(&'a dyn Source, &'a Path),
}

type FilesByFolder = HashMap<PathBuf, Vec<PathBuf>>;

/// Searches the leaves of one job in turn, so that its limits give the same result on every run.
#[derive(Default)]
pub(in crate::game) struct Finder<'a> {
    /// The game's files by folder, and whether any of them may be an index, or only one of the same stem.
    files: Option<(&'a dyn Source, FilesByFolder, bool)>,
    searches: usize,
    searched_elsewhere: usize,
}

fn same_stem(a: &Path, b: &Path) -> bool {
    a.file_stem().zip(b.file_stem()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
}

impl<'a> Finder<'a> {
    pub fn among(
        source: &'a dyn Source,
        paths: impl IntoIterator<Item = PathBuf>,
        is_one_game: bool,
    ) -> Self {
        let mut folders: HashMap<_, Vec<_>> = HashMap::new();
        paths.into_iter().for_each(|path| folders.entry(path.with_file_name("")).or_default().push(path));
        Self { files: Some((source, folders, is_one_game)), ..Self::default() }
    }

    /// `file` is the container's name in the game, unless it is a payload.
    pub fn discover(
        &mut self,
        container: &Container,
        leaf: usize,
        sites: &[Site],
        file: Option<&Path>,
    ) -> Discovery {
        let bytes = container.read(leaf);
        let own = |reference: Reference| Reference { at: container.outer(leaf, reference.at), ..reference };
        let mut found = Discovery { references: vec![Vec::new(); sites.len()], ..Discovery::default() };
        let is_sky = sky::has_headers(&bytes, sites);
        if is_sky {
            found.header_bytes = sky::HEADER_LEN;
            found.add((0..).zip(sites).map(|(index, site)| {
                (index, own(Reference::new(Holds::SkyHeader, site.position - sky::HEADER_LEN)))
            }));
        } else if sites.len() > 1 {
            found.add_prefixes(&bytes, sites, own);
        }

        let taken = sites.iter().map(|site| site.position..site.end()).collect();
        let haystack = Haystack {
            bytes: &bytes,
            ranges: if is_sky { Vec::new() } else { without_padding(&bytes, gaps(taken, bytes.len())) },
        };
        let mut claimed = HashSet::new();
        for table in tables(&haystack, sites, found.header_bytes, false, &mut self.searches, &mut claimed) {
            found.add_table(&table, sites, &format!("at {:#x}", container.outer(leaf, table.rows[0].0)), own);
        }
        if found.indexes.is_empty() && Rom::recognise(&bytes).is_none() {
            self.search_siblings(container, leaf, sites, file, is_sky, &mut found);
        }

        let has_table: Vec<_> =
            found.references.iter().map(|references| references.iter().any(Reference::has_address)).collect();
        found.add(
            pointers::suggest(&haystack, sites, &has_table, |at| claimed.contains(&at))
                .into_iter()
                .map(|(site, it)| (site, own(it))),
        );
        for (run, align) in chains::runs(sites, found.header_bytes).into_iter().filter(|_| !is_sky) {
            // Streams in a ROM follow each other too, and its code may still have each one's address.
            let is_file = sites[run.start].position == found.header_bytes
                && ends_the_file(&bytes, sites[run.end - 1].end());
            if !has_table[run.start + 1..run.end].contains(&true) && (is_file || run.len() > 2) {
                let link = Reference { align, suggested: !is_file, ..Reference::new(Holds::Chain, 0) };
                found.indexes.extend(is_file.then(|| ("a chain".into(), run.len())));
                found.add(run.skip(1).map(|site| (site, link.clone())));
            }
        }
        found
    }

    fn search_siblings(
        &mut self,
        container: &Container,
        leaf: usize,
        sites: &[Site],
        file: Option<&Path>,
        is_sky: bool,
        found: &mut Discovery,
    ) {
        let mut siblings: Vec<(&Path, Sibling)> = Vec::new();
        let (own, is_one_game) = match (&container.leaves[leaf], &self.files, file) {
            (crate::media::container::Leaf { path: Some(path), is_file: true, .. }, ..) => {
                let files = container.leaves.iter().enumerate().filter(|(_, other)| other.is_file);
                siblings.extend(files.filter_map(|(index, other)| {
                    Some((Path::new(other.path.as_ref()?), Sibling::Leaf(index)))
                }));
                (Path::new(path), true)
            }
            (_, Some((source, folders, is_one_game)), Some(file)) if container.is_one_leaf() => {
                let beside = folders.get(&file.with_file_name("")).into_iter().flatten();
                siblings.extend(beside.map(|path| (path.as_path(), Sibling::File(*source, path))));
                (file, *is_one_game)
            }
            _ => return,
        };
        let may_look_further = is_one_game && sites.len() > 2 && self.searched_elsewhere < SEARCHED_ELSEWHERE;
        siblings.retain(|(path, _)| {
            *path != own && path.parent() == own.parent() && (may_look_further || same_stem(path, own))
        });
        siblings.sort_by_key(|(path, _)| !same_stem(path, own));
        let is_bullfrog = container.read(leaf).starts_with(b"BULLFROG");

        for (path, sibling) in siblings {
            let is_usual = same_stem(path, own);
            if !is_usual && (!found.indexes.is_empty() || self.searched_elsewhere >= SEARCHED_ELSEWHERE) {
                break;
            }
            let bytes = match sibling {
                Sibling::Leaf(leaf) => Some(leaf)
                    .filter(|&leaf| container.len(leaf) <= SEARCHED)
                    .map(|leaf| container.read(leaf)),
                Sibling::File(source, path) => source.read(path, SEARCHED).ok().map(Into::into),
            };
            let bytes = bytes.unwrap_or_default();
            self.searched_elsewhere += if is_usual { 0 } else { bytes.len().max(4096) };
            // Another copy of the same file has the same table, but for its own streams.
            if sound_streams(&bytes, &UnpackOptions::new()).next().is_some()
                || !Container::open((&*bytes).into(), false).names().is_empty()
            {
                continue;
            }
            let placed = |reference: Reference| match sibling {
                Sibling::Leaf(leaf) => Reference { at: container.outer(leaf, reference.at), ..reference },
                Sibling::File(_, path) => Reference { file: Some(Name::of(path).into()), ..reference },
            };
            if is_sky {
                let entries = sky::entries(&bytes, sites);
                found.indexes.extend(
                    (!entries.is_empty())
                        .then(|| (format!("the directory in {}", path.display()), entries.len())),
                );
                found.add(
                    entries.into_iter().map(|(site, at)| (site, placed(Reference::new(Holds::SkyEntry, at)))),
                );
                continue;
            }
            let haystack =
                Haystack { ranges: without_padding(&bytes, gaps(Vec::new(), bytes.len())), bytes: &bytes };
            for table in tables(
                &haystack,
                sites,
                found.header_bytes,
                is_bullfrog && is_usual,
                &mut self.searches,
                &mut HashSet::new(),
            ) {
                found.add_table(
                    &table,
                    sites,
                    &format!("at {:#x} in {}", table.rows[0].0, path.display()),
                    placed,
                );
            }
        }
    }
}

fn tables(
    haystack: &Haystack,
    sites: &[Site],
    header_bytes: usize,
    is_bullfrog: bool,
    searches: &mut usize,
    claimed: &mut HashSet<usize>,
) -> Vec<Table> {
    let mut search = Search::new(haystack, sites);
    if is_bullfrog {
        search.try_bullfrog();
    }
    if sites.len() > 1 && !haystack.ranges.is_empty() {
        search.try_usual_bases(header_bytes);
    }
    if sites.len() > 2 && !haystack.ranges.is_empty() {
        *searches += 1;
        search.try_any_base(EFFORT / *searches);
    }
    search.finish(claimed)
}

/// The first [`SEARCHED`] bytes of `ranges` that do not lie deep in a run of one byte.
fn without_padding(bytes: &[u8], ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    /// Longer than a row, so that no table is cut.
    const BLOCK: usize = 512;
    /// A field that ends or starts with zeros reaches this far into a run.
    const EDGE: usize = 4;

    let (mut kept, mut left): (Vec<Range<usize>>, _) = (Vec::new(), SEARCHED);
    for range in ranges.into_iter().filter(|range| range.len() >= EDGE) {
        for start in range.clone().step_by(BLOCK) {
            let block = start.saturating_sub(EDGE).max(range.start)..range.end.min(start + BLOCK + EDGE);
            if left > 0 && bytes[block.start + 1..block.end] != bytes[block.start..block.end - 1] {
                left = left.saturating_sub(block.len());
                match kept.last_mut() {
                    Some(last) if last.end >= block.start => last.end = block.end,
                    _ => kept.push(block),
                }
            }
        }
    }
    kept
}

/// The bytes between each stream and the one before it, at the least.
fn narrowest_gap(sites: &[Site]) -> usize {
    sites.windows(2).map(|pair| pair[1].position - pair[0].end()).fold(sites[0].position, usize::min)
}

impl Discovery {
    fn add(&mut self, references: impl IntoIterator<Item = (usize, Reference)>) {
        references.into_iter().for_each(|(site, reference)| {
            self.references[site].reserve_exact(1);
            self.references[site].push(reference);
        });
    }

    /// Lengths that stand in front of each stream.
    fn add_prefixes(&mut self, bytes: &[u8], sites: &[Site], own: impl Fn(Reference) -> Reference) {
        let rows: Vec<_> = sites.iter().enumerate().map(|(index, site)| (site.position, index)).collect();
        let reach = -(narrowest_gap(sites).min(16) as isize)..-1;
        let stream = (0, Reference::new(Holds::SkyHeader, 0));
        for (distance, column) in
            columns::find(bytes, &rows, sites, reach, isize::MAX / 2, vec![stream]).into_iter().skip(1)
        {
            self.header_bytes = self.header_bytes.max(distance.unsigned_abs());
            self.add(rows.iter().map(|&(at, site)| {
                (site, own(Reference { at: at.wrapping_add_signed(distance), ..column.clone() }))
            }));
        }
    }

    fn add_table(
        &mut self,
        table: &Table,
        sites: &[Site],
        place: &str,
        placed: impl Fn(Reference) -> Reference,
    ) {
        // Addresses that fall just short of their streams lead to a header.
        let short = (-table.base).rem_euclid(1 << 16) as usize;
        if short <= LONGEST_HEADER.min(narrowest_gap(sites)) {
            self.header_bytes = self.header_bytes.max(short);
        }
        self.add(table.references().map(|(site, reference)| (site, placed(reference))));
        let base = match table.base {
            0 => String::new(),
            base => format!(", base {}{:#x}", if base < 0 { "-" } else { "" }, base.unsigned_abs()),
        };
        let lengths = if table.columns.len() > 1 { ", with lengths" } else { "" };
        self.indexes.push((
            format!(
                "a table {place} ({}, rows of {} bytes{base}{lengths})",
                table.encoding.name(),
                table.stride
            ),
            table.sites,
        ));
    }
}
