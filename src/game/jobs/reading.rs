//! Reads a game as its user has it: its tree, the names of its assets, what leads to its streams, and its hashes.

use crate::game::model::{
    Error, Game, Hash, Holds, Index, NodeId, ORIGINALS, ROOT, ReadOptions, Report, Role, Source, Tree, sha256,
};
use crate::game::read::found::{Found, Listener, Pinpoint};
use crate::game::read::naming::{Style, name_assets};
use crate::game::read::survey::{Surveyed, survey};
use crate::game::references::{self, Links, Reach};
use crate::game::stored::decisions::{Decisions, bad};
use crate::game::stored::rules::rule_path;
use crate::game::walk::{InGame, Seen, Walk};
use crate::progress::Tracker;
use std::collections::HashSet;
use std::path::Path;

pub(super) type Hear<'a> = &'a mut dyn FnMut(&Path, &Found, &mut Report) -> Result<(), Error>;

/// Whether to find the references that a quick search gives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum References {
    Wanted,
    Unwanted,
}

struct Collector<'a> {
    hear: Hear<'a>,
    references: References,
    links: Vec<Links>,
    /// How many nodes have had the slowest search.
    searches: usize,
}

impl Listener for Collector<'_> {
    fn found(&mut self, file: &Path, found: &Found, report: &mut Report) -> Result<(), Error> {
        (self.hear)(file, found, report)
    }

    fn streams(&mut self, tree: &Tree, id: NodeId, bytes: &[u8]) {
        if self.references == References::Unwanted {
            return;
        }
        let mut links = Links::new(tree, id, bytes, &tree[id].children);
        if !links.is_whole && !links.is_sealed {
            references::look_inside(&mut links, tree, bytes, self.searches);
            references::suggest(&mut links, tree, bytes);
            self.searches += usize::from(links.sites.len() > 2);
            self.links.push(links);
        }
    }
}

fn pinpoints(decisions: &Decisions, options: &ReadOptions) -> Result<Vec<Pinpoint>, Error> {
    let mut all = Vec::new();
    for listed in &decisions.stream {
        let options = options.unpack.clone().format(listed.format()?);
        all.extend(listed.at.iter().map(|&at| Pinpoint {
            within: listed.within.clone(),
            at,
            options: options.clone(),
        }));
    }
    Ok(all)
}

/// The tree of a game, with names.
pub(super) fn named(
    game: Game,
    options: &ReadOptions,
    references: References,
    hear: Hear,
) -> Result<Surveyed, Error> {
    let decisions = options.decisions.map(Decisions::parse).transpose()?.unwrap_or_default();
    let pinpoints = pinpoints(&decisions, options)?;
    let mut collector = Collector { hear, references, links: Vec::new(), searches: 0 };
    let mut surveyed = survey(game, options, &pinpoints, &mut collector)?;
    if let Some(lost) = pinpoints.iter().find(|pinpoint| !surveyed.pinpointed.contains_key(&pinpoint.at)) {
        return Err(bad(format!("it lists a stream at {:#x}, and no such file has that byte", lost.at)));
    }
    let style = if options.by_name { Style::Names } else { Style::Offsets };
    name_assets(&mut surveyed, style, &decisions.asset)?;
    references::search(
        Walk::shipped(&surveyed.tree, &InGame(game.source())),
        &mut collector.links,
        &[],
        Reach::Likely,
    )?;
    drop_unused_indexes(&mut surveyed, &collector.links);
    collector.links.into_iter().for_each(|links| record(links, &mut surveyed.tree, &mut surveyed.report));
    report_directories(&surveyed.tree, &mut surveyed.report);
    Ok(surveyed)
}

/// A file beside an image is one of the game's only if it holds a reference.
fn drop_unused_indexes(surveyed: &mut Surveyed, all: &[Links]) {
    let Surveyed { tree, tentative, .. } = surveyed;
    let in_use: HashSet<_> =
        all.iter().flat_map(Links::fields).map(|field| tree.file_of(field.place.node)).collect();
    tree[ROOT].children.retain(|file| in_use.contains(file) || !tentative.contains(file));
}

fn record(links: Links, tree: &mut Tree, report: &mut Report) {
    if tree[tree.host(links.node)].is_file() {
        let place = tree.name(links.node);
        let index = |table: &references::Described| Index {
            place: place.clone(),
            description: table.in_words(tree, links.node),
            streams: table.streams,
        };
        report.indexes.extend(links.indexes.iter().map(index));
    }
    for (id, mut references) in links.streams.into_iter().zip(links.references) {
        references.retain(|reference| reference.holds != Holds::FileLength);
        let stream = tree[id].stream_mut().expect("only a stream has references");
        stream.header_bytes = if references.is_empty() { 0 } else { links.header_bytes };
        stream.references = references;
    }
}

/// Lists each medium whose directory is a file beside it.
fn report_directories(tree: &Tree, report: &mut Report) {
    let has_directory = |id: NodeId| {
        crate::media::rows()
            .iter()
            .any(|row| row.index.is_some() && tree[id].media.iter().any(|opened| opened == row.id))
    };
    for id in tree.descendants(ROOT).filter(|&id| has_directory(id)) {
        let Some(index) = tree[id].index else { continue };
        let streams = tree.held_by(id).into_iter().filter(|&held| tree[held].stream().is_some()).count();
        report.indexes.push(Index {
            place: tree.name(id),
            description: format!("the directory in {}", tree.name(index)),
            streams,
        });
    }
}

/// The tree of any game, with its references and every hash. Its plain files are assets too.
pub(super) fn identified(game: Game, options: &ReadOptions) -> Result<Surveyed, Error> {
    let options = &ReadOptions { by_name: true, ..options.clone() };
    let mut surveyed = named(game, options, References::Wanted, &mut |_, _, _| Ok(()))?;
    fingerprint(&mut surveyed.tree, game.source(), options, &|_, _, _| Ok(()))?;
    Ok(surveyed)
}

/// Sees a node's bytes and their hash.
pub(super) type Keep<'a> = &'a (dyn Fn(&Tree, Seen, Hash) -> Result<(), Error> + Sync);

#[derive(Default)]
struct Fingerprint {
    hash: Hash,
    of_stream: Hash,
    window: Option<usize>,
}

/// Gives a hash to each node that anything can name, and shows `keep` its bytes.
pub(super) fn fingerprint(
    tree: &mut Tree,
    source: &dyn Source,
    options: &ReadOptions,
    keep: Keep,
) -> Result<(), Error> {
    let is_named = |id: &NodeId| match tree[*id].piece() {
        Some(_) if tree[*id].asset.is_some() => true,
        Some(piece) => !piece.part.is_numbered && rule_path(tree, *id).is_some(),
        None => true,
    };
    let wanted: Vec<_> = tree.descendants(ROOT).filter(is_named).collect();
    let tracker = Tracker::new(options.watcher);
    tracker.expect(wanted.iter().map(|&id| tree[id].len).sum());
    let take = |seen: Seen| {
        if seen.bytes.len() != tree[seen.id].len {
            return Err(Error::refused("it changed while it was read"));
        }
        let mut print = Fingerprint { hash: sha256(seen.bytes), ..Fingerprint::default() };
        keep(tree, seen, print.hash)?;
        if let Some(stream) = tree[seen.id].stream() {
            let bytes = &seen.parent[stream.site(0).range()];
            print.of_stream = sha256(bytes);
            print.window = crate::narrow_window(bytes, &stream.reading())?;
        }
        tracker.advance(seen.bytes.len())?;
        Ok(print)
    };
    let originals = InGame(source);
    let walk = Walk::shipped(tree, &originals);
    // A bundle is gone again before its files are unpacked, so that a CD is never held twice.
    let mut found = Vec::new();
    for &id in tree[ROOT].children.iter().filter(|&&id| tree[id].bundle().is_some()) {
        found.push((id, take(Seen { id, bytes: &walk.file(id)?, parent: &[] })?));
    }
    let is_done = |id: &NodeId| tree[*id].parent == ROOT && tree[*id].bundle().is_some();
    found.extend(walk.map(wanted.into_iter().filter(|id| !is_done(id)), take)?);

    for (id, Fingerprint { hash, of_stream, window }) in found {
        let node = &mut tree[id];
        node.hash = hash;
        match &mut node.role {
            Role::Payload(stream) => {
                stream.hash = of_stream;
                stream.packing.window = window;
            }
            Role::File { copy, .. } if node.parent == ROOT && node.asset.is_none() => {
                *copy = Some(format!("{ORIGINALS}/{hash}"))
            }
            _ => {}
        }
    }
    Ok(())
}
