//! Lists a game's streams, or writes them to an extract folder.

use super::keys::KeyRing;
use super::landmarks::other_signature;
use super::layout::{Layout, Surveyed};
use super::manifest::{self, Kind, Manifest, Name};
use super::references::Site;
use super::references::search::Finder;
use super::store::{IMAGE_LIMIT, Image};
use super::survey::{Budget, Survey, each_leaf};
use super::{Destination, Entry, Error, Found, Game, Index, Note, ReadOptions, Report, Source};
use crate::media::archive;
use crate::media::container::Container;
use crate::progress::Tracker;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

/// The most failed candidates that are reported one by one.
const FAILURES_SHOWN: usize = 20;

/// Git must not change the line ends of a payload that looks like text.
const GIT_ATTRIBUTES: &[u8] = b"* -text\n";

/// Hands each candidate of each file to `visit`, in order, with the path of that file. An error from `visit` ends the scan.
pub fn scan(
    game: Game,
    options: &ReadOptions,
    visit: &mut dyn FnMut(&Path, &Found) -> Result<(), Error>,
) -> Result<Report, Error> {
    let mut report = Report::default();
    survey(game, options, &Tracker::new(options.watcher), &mut report, &mut |path, found, report| {
        if found.crc_is_wrong {
            report.note(format!("{} at {:#x}", path.display(), found.offset), Note::CrcIgnored);
        }
        report.streams += usize::from(found.failure.is_none());
        visit(path, found)
    })?;
    Ok(report)
}

/// Checks every stream of a game, and those inside them. It fails with each that is damaged, or that
/// [`ReadOptions::target`] cannot load, and if there is none at all.
pub fn verify(game: Game, options: &ReadOptions) -> Result<Report, Error> {
    fn check(found: &Found, outer: &str, streams: &mut usize, failures: &mut Vec<Error>) {
        let file = found.path.as_ref().map(|path| format!("{path} ")).unwrap_or_default();
        let place = format!("{outer}{file}at {:#x}", found.offset);
        match &found.failure {
            None | Some(Error::KeyInDoubt { .. }) => *streams += 1,
            Some(Error::Stream(crate::Error::Unconfirmed { .. })) => {}
            Some(failure) => failures.push(Error::at(&place)(failure.duplicate())),
        }
        found
            .nested
            .iter()
            .for_each(|nested| check(nested, &format!("{place}, in its payload "), streams, failures));
    }
    let (mut streams, mut failures) = (0, Vec::new());
    let report = scan(game, options, &mut |path, found| {
        let file = if let Game::Folder(_) = game { format!("{}: ", path.display()) } else { String::new() };
        check(found, &file, &mut streams, &mut failures);
        Ok(())
    })?;
    Error::gather(failures.into_iter().map(Err::<(), _>))?;
    if streams == 0 { Err(no_streams(&report)) } else { Ok(Report { streams, ..report }) }
}

fn no_streams(report: &Report) -> Error {
    let signature = |notice: &super::Notice| {
        if let Note::OtherSignature { signature } = notice.note { Some(signature) } else { None }
    };
    Error::NoStreams { signature: report.notices.iter().find_map(signature) }
}

/// Writes an extract folder: every payload as a file to edit, the originals, and the manifest.
pub fn extract(game: Game, to: &dyn Destination, options: &ReadOptions) -> Result<Report, Error> {
    let (mut report, mut tally, tracker) =
        (Report::default(), Tally::default(), Tracker::new(options.watcher));
    let options = &ReadOptions { target: None, ..options.clone() };
    // Everything is surveyed first, so that a limit refuses the job before anything is written.
    let (mut files, folders) = survey(game, options, &tracker, &mut report, &mut |path, found, report| {
        tally.add(found, &path.display().to_string(), report)
    })?;
    if tally.failures > FAILURES_SHOWN {
        report.note(
            report.files[0].display().to_string(),
            Note::MoreLeftAsTheyAre { streams: tally.failures - FAILURES_SHOWN },
        );
    }
    let kind = if matches!(game, Game::Folder(_)) { Kind::Folder } else { Kind::Image };
    if kind == Kind::Image {
        if report.streams == 0 && !(options.by_name && files[0].has_names) {
            let none = no_streams(&report);
            let why = report.notices.into_iter().filter_map(|it| {
                if let Note::LeftAsItIs(why) = it.note { Some(Error::at(it.place)(why)) } else { None }
            });
            return Err(Error::gather(why.chain([none]).map(Err::<(), _>)).expect_err("there is one"));
        }
        let indexes = files[0]
            .leaves
            .values()
            .flat_map(|it| it.references.iter().flatten())
            .filter_map(|it| it.file.as_ref());
        let indexes: BTreeMap<_, _> = indexes.map(|name| (name.path(), ())).collect();
        files.extend(indexes.into_keys().map(|path| Surveyed::plain(Entry::file(path, false))));
    }
    if let Some(file) = files.iter().find(|file| file.has_names && !options.by_name && !file.found.is_empty())
    {
        report.note(file.entry.path.display(), Note::HasNames);
    }

    let files = Layout::new(game.source(), to, options, kind, &tracker).write(&files)?;
    let mut manifest = Manifest {
        version: 0,
        source: options.location.as_deref().map(Name::of),
        kind,
        cue: report.cue.as_ref().map(|cue| cue.with_data_file(cue.data_file())),
        flat: options.flat,
        folders: folders.iter().map(|path| Name::of(path)).collect(),
        files,
    };
    to.write(manifest::FILE_NAME.as_ref(), manifest.write().into(), false)?;
    to.write(".gitattributes".as_ref(), GIT_ATTRIBUTES.into(), false)?;
    Ok(report)
}

type Visit<'v> = &'v mut dyn FnMut(&Path, &Found, &mut Report) -> Result<(), Error>;

/// The good streams of each file and what leads to them, and the game's folders.
fn survey(
    game: Game,
    options: &ReadOptions,
    tracker: &Tracker,
    report: &mut Report,
    visit: Visit,
) -> Result<(Vec<Surveyed>, Vec<PathBuf>), Error> {
    let (folders, entries): (Vec<_>, Vec<_>) =
        game.source().entries()?.into_iter().partition(|entry| entry.is_folder);
    let mut finder = Finder::among(
        game.source(),
        entries.iter().map(|entry| entry.path.clone()),
        matches!(game, Game::Folder(_)),
    );
    let budget = Budget::new(options.max_total);
    match game {
        Game::Image(source, path) => {
            let Image { path, bytes, cue } = Image::read(source, path)?;
            let container = open_image(bytes.into(), options.flat)?;
            let neighbours = |visit: &mut dyn FnMut(&[u8])| {
                (0..container.leaves.len()).for_each(|leaf| visit(&container.read(leaf)))
            };
            let ring = &KeyRing::new(&options.unpack, options.max_total, Box::new(neighbours));
            let entry =
                entries.iter().find(|entry| entry.path == path).cloned().unwrap_or(Entry::file(&path, false));
            (report.media, report.cue) = (container.names(), cue);
            let file = survey_file(
                &Survey { options, ring, budget, tracker },
                entry,
                &container,
                &mut finder,
                report,
                visit,
            )?;
            if file.found.is_empty() && options.unpack.format.is_none() {
                let signature = (0..container.leaves.len())
                    .filter(|&leaf| container.outer(leaf, 0) < 64 << 20)
                    .find_map(|leaf| other_signature(&container.read(leaf)));
                signature
                    .into_iter()
                    .for_each(|signature| report.note(path.display(), Note::OtherSignature { signature }));
            }
            Ok((vec![file], Vec::new()))
        }
        Game::Folder(source) => {
            let read = |entry: &Entry| source.read(&entry.path, IMAGE_LIMIT);
            let neighbours = |visit: &mut dyn FnMut(&[u8])| {
                entries.iter().flat_map(read).for_each(|bytes| each_leaf(bytes.into(), options.flat, visit))
            };
            let ring = &KeyRing::new(&options.unpack, options.max_total, Box::new(neighbours));
            let survey = Survey { options, ring, budget, tracker };
            let files = entries.iter().map(|entry| {
                let container = read(entry).map(|bytes| Container::open(bytes.into(), options.flat));
                let file = container
                    .map_err(Error::from)
                    .and_then(|it| survey_file(&survey, entry.clone(), &it, &mut finder, report, visit));
                file.map_err(Error::at(entry.path.display()))
            });
            Ok((files.collect::<Result<_, _>>()?, folders.into_iter().map(|entry| entry.path).collect()))
        }
    }
}

/// Refuses a file that is, as a whole, of a kind that we do not open.
pub(super) fn open_image(bytes: std::borrow::Cow<[u8]>, flat: bool) -> Result<Container, Error> {
    let container = Container::open(bytes, flat);
    match container.leaves.first().and_then(|leaf| leaf.foreign).filter(|_| container.is_one_leaf()) {
        Some(foreign) => Err(Error::Unopened { format: foreign.name, advice: foreign.advice }),
        None => Ok(container),
    }
}

fn survey_file(
    survey: &Survey,
    entry: Entry,
    container: &Container,
    finder: &mut Finder,
    report: &mut Report,
    visit: Visit,
) -> Result<Surveyed, Error> {
    let mut file = Surveyed::plain(entry);
    let path = &file.entry.path;
    report.files.push(path.clone());
    for &(medium, damage) in &container.damage {
        report.note(path.display(), Note::DamagedDirectory { medium, damage });
    }
    let place = |leaf: usize| {
        container.leaves[leaf]
            .path
            .as_ref()
            .map_or(path.display().to_string(), |inner| format!("{}:{inner}", path.display()))
    };
    for (leaf, foreign) in
        container.leaves.iter().enumerate().filter_map(|(index, leaf)| Some((index, leaf.foreign?)))
    {
        report.note(
            place(leaf),
            Note::LeftAsItIs(Error::Unopened { format: foreign.name, advice: foreign.advice }),
        );
    }
    let mut sites: BTreeMap<usize, Vec<Site>> = BTreeMap::new();
    survey.run(container, &mut |found| {
        visit(path, &found, report)?;
        // A stream that is not extracted still has its row in a table.
        if let (Some(header), true) = (found.header, found.failure.is_none() || found.keys.is_some()) {
            sites.entry(found.leaf).or_default().push(Site::of(found.position, &header));
        }
        file.found.extend(found.failure.is_none().then_some(found));
        Ok(())
    })?;
    for (leaf, sites) in
        sites.into_iter().filter(|(leaf, sites)| !super::layout::is_whole(&container.read(*leaf), sites))
    {
        let discovery = finder.discover(container, leaf, &sites, Some(path));
        let index = |(description, streams): &(String, usize)| Index {
            place: place(leaf),
            description: description.clone(),
            streams: *streams,
        };
        report.indexes.extend(discovery.indexes.iter().map(index));
        file.sites.insert(leaf, sites);
        file.leaves.insert(leaf, discovery);
    }
    file.has_names = container.names() != [archive::NAME] && container.leaves.iter().any(|leaf| leaf.is_file);
    file.has_form = container.has_form();
    Ok(file)
}

#[derive(Default)]
struct Tally {
    failures: usize,
    /// Each key is reported once.
    keys: HashSet<String>,
}

impl Tally {
    fn add(&mut self, found: &Found, place: &str, report: &mut Report) -> Result<(), Error> {
        let place = || format!("{place} at {:#x}", found.offset);
        match (&found.failure, &found.keys) {
            (Some(Error::Stream(error @ crate::Error::PayloadTooLarge { .. })), _) => {
                return Err(error.clone().into());
            }
            (Some(failure), _) => {
                self.failures += 1;
                if self.failures <= FAILURES_SHOWN {
                    report.note(place(), Note::LeftAsItIs(failure.duplicate()));
                }
            }
            (None, keys) => {
                report.streams += 1;
                if let Some(keys) = keys.as_ref().filter(|keys| self.keys.insert(keys.to_string())) {
                    report.note(place(), Note::KeyRecovered(keys.clone()));
                }
            }
        }
        if found.crc_is_wrong {
            report.note(place(), Note::CrcIgnored);
        }
        found.nested.iter().try_for_each(|nested| self.add(nested, &place(), report))
    }
}

pub(super) fn siblings(source: &dyn Source) -> Result<Vec<PathBuf>, Error> {
    Ok(source.entries()?.into_iter().filter(|entry| !entry.is_folder).map(|entry| entry.path).collect())
}
