//! Lists and checks the streams of a game.

use crate::game::model::{
    Edits, Error, Game, Index, NodeId, Note, Notice, ROOT, ReadOptions, Report, Seekable, Source, Tree,
};
use crate::game::read::files;
use crate::game::read::naming::{Style, name_assets};
use crate::game::read::survey::{Found, Listener, Pinpoint, Surveyed};
use crate::game::read::walk::{Run, Walk};
use crate::game::references::{self, Links, Reach};
use crate::game::stored::decisions::{self, Decisions};
use std::collections::HashSet;
use std::path::Path;

pub(super) type Hear<'a> = &'a mut dyn FnMut(&Path, &Found, &mut Report) -> Result<(), Error>;

struct Collector<'a> {
    hear: Hear<'a>,
    links: Option<Vec<Links>>,
    /// How many leaves have had the slowest search.
    searches: usize,
}

impl Listener for Collector<'_> {
    fn found(&mut self, file: &Path, found: &Found, report: &mut Report) -> Result<(), Error> {
        (self.hear)(file, found, report)
    }

    fn leaf(&mut self, tree: &Tree, run: &Run) {
        if let Some(all) = &mut self.links {
            let mut links = Links::nth(tree, run, self.searches);
            self.searches += usize::from(run.sites.len() > 2);
            links.suggest(tree, run);
            all.extend(Some(links).filter(|links| !links.is_whole && !links.is_known));
        }
    }
}

/// Opens the files of a game that has just been surveyed.
pub(super) fn originals<'a>(
    tree: &'a Tree,
    source: &'a dyn Source,
) -> impl Fn(NodeId) -> Result<Box<dyn Seekable>, Error> + Sync + 'a {
    |id| Ok(source.open(tree[id].path())?)
}

/// The tree of a game, with names. If it `wants_references`, it has those that a quick search finds.
pub(super) fn survey(
    game: Game,
    options: &ReadOptions,
    wants_references: bool,
    hear: Hear,
) -> Result<Surveyed, Error> {
    let decisions = options.decisions.map(Decisions::parse).transpose()?.unwrap_or_default();
    let mut pinpoints = Vec::new();
    for listed in &decisions.stream {
        let options = options.unpack.clone().format(listed.format()?);
        pinpoints.extend(listed.at.iter().map(|&at| Pinpoint {
            within: listed.within.clone(),
            at,
            options: options.clone(),
        }));
    }
    let mut collector = Collector { hear, links: wants_references.then(Vec::new), searches: 0 };
    let mut surveyed = files::read(game, options, &pinpoints, &mut collector)?;
    if let Some(lost) = pinpoints.iter().find(|it| !surveyed.pinpointed.contains_key(&it.at)) {
        return Err(decisions::bad(format!(
            "it lists a stream at {:#x}, and no such file has that byte",
            lost.at
        )));
    }
    let style = match (options.convert, options.by_name) {
        (true, _) => Style::NamesAndNumbers,
        (_, true) => Style::Names,
        _ => Style::Offsets,
    };
    name_assets(&mut surveyed, style, &decisions.asset)?;

    let (mut all, Surveyed { tree, report, tentative, spots, .. }) =
        (collector.links.unwrap_or_default(), &mut surveyed);
    references::search(
        &Walk { tree, originals: &originals(tree, game.source()), edits: &Edits::new() },
        &mut all,
        Reach::Likely,
    )?;
    let places = all
        .iter()
        .flat_map(|links| links.references.iter().flatten())
        .map(|it| it.place.node)
        .filter(|&node| node != ROOT);
    let in_use: HashSet<_> = places.filter_map(|node| tree.ancestors(node).last()).collect();
    tree[ROOT].children.retain(|file| in_use.contains(file) || !tentative.contains(file));
    for links in all {
        let place = spots[&links.streams[0]]
            .path
            .iter()
            .fold(tree.name(links.node), |name, file| format!("{name}:{file}"));
        let indexes = links.indexes.into_iter().filter(|_| tree[links.node].stream().is_none());
        report.indexes.extend(indexes.map(|(description, streams)| Index {
            place: place.clone(),
            description,
            streams,
        }));
        for (id, references) in links.streams.into_iter().zip(links.references) {
            let stream = tree[id].stream_mut().expect("only a stream has references");
            stream.references = references
                .into_iter()
                .filter(|it| it.holds != crate::game::model::Holds::FileLength)
                .collect();
            stream.header_bytes = if stream.references.is_empty() { 0 } else { links.header_bytes };
        }
    }
    for id in tree.descendants(ROOT).filter(|&id| tree[id].media.iter().any(|it| it == crate::media::sky::ID))
    {
        let description =
            format!("the directory in {}", tree[id].index.map(|index| tree.name(index)).unwrap_or_default());
        report.indexes.push(Index {
            place: tree.name(id),
            description,
            streams: tree[id].children.iter().filter(|&&it| tree[it].stream().is_some()).count(),
        });
    }
    Ok(surveyed)
}

fn list(
    game: Game,
    options: &ReadOptions,
    wants_references: bool,
    visit: &mut dyn FnMut(&Path, &Found) -> Result<(), Error>,
) -> Result<Report, Error> {
    let surveyed = survey(game, options, wants_references, &mut |path, found, report| {
        if found.crc_is_wrong {
            report.note(format!("{} at {:#x}", path.display(), found.offset), Note::CrcIgnored);
        }
        report.streams += usize::from(found.failure.is_none());
        visit(path, found)
    });
    Ok(surveyed?.report)
}

/// Hands each candidate of each file to `visit`, in order, with the path of that file. An error from `visit` ends the scan.
pub fn scan(
    game: Game,
    options: &ReadOptions,
    visit: &mut dyn FnMut(&Path, &Found) -> Result<(), Error>,
) -> Result<Report, Error> {
    list(game, options, true, visit)
}

/// Checks every stream of a game, and those inside them. It fails with each that is damaged, or that
/// [`ReadOptions::target`] cannot load, if an image is cut short, and if there is no stream at all.
pub fn verify(game: Game, options: &ReadOptions) -> Result<Report, Error> {
    fn check(found: &Found, outer: &str, report: &mut Report, failures: &mut Vec<Error>) {
        let file = found.path.as_ref().map(|path| format!("{path} ")).unwrap_or_default();
        let place = format!("{outer}{file}at {:#x}", found.offset);
        match &found.failure {
            None | Some(Error::KeyInDoubt { .. }) => report.streams += 1,
            Some(Error::Stream(crate::Error::Unconfirmed { .. })) => {}
            // What is left of a deleted file looks like this.
            Some(failure @ Error::Stream(_)) if found.is_unlisted => {
                report.note(&place, Note::InNoFile(failure.duplicate()))
            }
            Some(failure) => failures.push(Error::at(&place)(failure.duplicate())),
        }
        found
            .nested
            .iter()
            .for_each(|nested| check(nested, &format!("{place}, in its payload "), report, failures));
    }
    let (mut checked, mut failures) = (Report::default(), Vec::new());
    let mut report = list(game, options, false, &mut |path, found| {
        let file = if let Game::Folder(_) = game { format!("{}: ", path.display()) } else { String::new() };
        check(found, &file, &mut checked, &mut failures);
        Ok(())
    })?;
    let faults = report.notices.iter().filter_map(|Notice { place, note }| match note {
        &Note::CutShort { missing } => Some(Error::at(place)(Error::CutShort { missing })),
        Note::BadBlock => Some(Error::at(place)(Error::refused(note))),
        _ => None,
    });
    Error::gather(faults.chain(failures).map(Err::<(), _>))?;
    report.streams = checked.streams;
    report.append(checked);
    if report.streams == 0 { Err(no_streams(&report)) } else { Ok(report) }
}

pub(super) fn no_streams(report: &Report) -> Error {
    let signature = |notice: &Notice| {
        if let Note::OtherSignature { signature } = notice.note { Some(signature) } else { None }
    };
    Error::NoStreams { signature: report.notices.iter().find_map(signature) }
}
