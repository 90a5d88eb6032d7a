//! What has changed in an extract folder, and whether it fits.

use super::edits::{FolderEdits, with_slashes};
use super::filling::Filled;
use super::project::Project;
use crate::assets::kinds::strings::{Strings, fuzzy_entries};
use crate::game::build::Sizes;
use crate::game::convert::Shelf;
use crate::game::model::{BuildOptions, EDITABLE, Error, IMAGE_LIMIT, Report, lock};
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum State {
    Edited,
    New,
    Missing,
    /// A stream that is packed again because of an edit inside it, or an index that follows its bank.
    Follows,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Line {
    pub asset: String,
    pub state: State,
    /// What the user has changed for it.
    pub files: Vec<String>,
    pub payload_bytes: Option<usize>,
    pub stream_bytes: Option<usize>,
    pub room: Option<usize>,
    pub fits: bool,
    pub problem: Option<String>,
    /// The bytes by which it does not fit, if that is its problem.
    pub missing_bytes: Option<usize>,
    /// How many strings it has, and how many of those are translated.
    pub strings: Option<usize>,
    pub translated: Option<usize>,
    /// How many of its translations are marked as drafts, and so stay out of the game.
    pub fuzzy: Option<usize>,
}

pub struct Status {
    pub lines: Vec<Line>,
    /// What a build would say, or why it would fail.
    pub outcome: Result<Report, Error>,
}

/// By the paths of their assets.
#[derive(Default)]
struct Lines(BTreeMap<String, Line>);

impl Lines {
    /// An asset that has no line yet gets one in this state.
    fn of(&mut self, asset: &str, state: State) -> &mut Line {
        self.0.entry(asset.into()).or_insert_with(|| Line {
            asset: asset.into(),
            state,
            files: Vec::new(),
            payload_bytes: None,
            stream_bytes: None,
            room: None,
            fits: true,
            problem: None,
            missing_bytes: None,
            strings: None,
            translated: None,
            fuzzy: None,
        })
    }

    fn add_problems(&mut self, error: &Error) {
        // Of several causes in one place, the first is kept.
        let causes: HashMap<_, _> = error.causes().into_iter().rev().collect();
        for line in self.0.values_mut() {
            let Some(cause) = line.files.iter().chain([&line.asset]).find_map(|path| causes.get(path)) else {
                continue;
            };
            line.fits = false;
            line.problem = Some(cause.to_string());
            line.missing_bytes = cause.missing_bytes();
        }
    }
}

/// Unless it `packs`, it only lists.
pub fn status(project: &Project, options: &BuildOptions, packs: bool) -> Result<Status, Error> {
    let edits = project.edits(options)?;
    let mut lines = Lines::default();
    for (asset, files) in edits.files() {
        let line = lines.of(&asset, State::Edited);
        line.files = files;
        line.payload_bytes = edits.payloads.get(&asset).map(Vec::len);
        line.fuzzy =
            edits.converted.get(&asset).and_then(|files| files.get(".po")).map(|file| fuzzy_entries(file));
    }
    let missing: Vec<_> =
        if options.original.is_none() { edits.missing.iter().collect() } else { Vec::new() };
    missing.iter().for_each(|(asset, _)| _ = lines.of(asset, State::Missing));
    for entry in &edits.strays {
        let path = with_slashes(&entry.path);
        let line = lines.of(&path, State::New);
        line.payload_bytes =
            project.folder.files.read(&entry.path, IMAGE_LIMIT).ok().map(|bytes| bytes.len());
        line.fits = entry.path.starts_with(EDITABLE);
        line.problem = (!line.fits).then(|| "it is no asset's file".into());
        line.files = vec![path];
    }
    let mut failures: Vec<_> =
        missing.iter().map(|(path, what)| Error::at(path)(Error::Missing { what })).collect();
    let built = if packs { try_build(project, &edits, options, &mut lines) } else { Ok(Report::default()) };
    let report = built.map_err(|error| failures.push(error)).unwrap_or_default();
    let outcome = Error::unless_any(failures).map(|()| report);
    if let Err(error) = &outcome {
        lines.add_problems(error);
    }
    let order: HashMap<_, _> =
        project.folder.manifest.assets().into_iter().map(|(_, node)| node.asset_path()).zip(0..).collect();
    let mut lines: Vec<_> = lines.0.into_values().collect();
    lines.sort_by_key(|line| order.get(line.asset.as_str()).copied().unwrap_or(usize::MAX));
    Ok(Status { lines, outcome })
}

fn try_build(
    project: &Project,
    edits: &FolderEdits,
    options: &BuildOptions,
    lines: &mut Lines,
) -> Result<Report, Error> {
    let filled = project.folder.fill(edits, options)?;
    count_strings(&filled, lines)?;
    let Filled { workspace, catalogue, mut report, mut failures, .. } = filled;
    let sizes = Sizes::default();
    match workspace.build(options, &sizes) {
        Ok(built) => report.append(built.report),
        Err(error) => failures.push(error),
    }
    let sizes = lock(&sizes);
    for (ref id, path) in catalogue.paths() {
        if let Some(bytes) = workspace.edits().get(id) {
            lines.of(path, State::Follows).payload_bytes = Some(bytes.len());
        }
        if let Some(size) = sizes.get(id) {
            let line = lines.of(path, State::Follows);
            line.stream_bytes = Some(size.bytes);
            line.room = size.room;
        }
    }
    Error::unless_any(failures).map(|()| report)
}

fn count_strings(Filled { workspace, catalogue, .. }: &Filled, lines: &mut Lines) -> Result<(), Error> {
    let mut wanted: Vec<_> =
        lines.0.iter_mut().filter_map(|(path, line)| Some((catalogue.node(path)?, line))).collect();
    wanted.retain(|(id, _)| catalogue.form(*id).is::<Strings>());
    let shelf = Shelf::fetch(catalogue, workspace.walk(), wanted.iter().map(|(id, _)| *id))?;
    for (id, line) in wanted {
        let Ok(asset) = shelf.material(id) else { continue };
        let Ok(all) = asset.form.settings::<Strings>().list(&asset) else { continue };
        line.strings = Some(all.len());
        line.translated = Some(all.iter().filter(|string| !string.translation.is_empty()).count());
    }
    Ok(())
}
