//! What has changed in an extract folder, and whether it fits.

use super::copies::Copies;
use super::project::Project;
use super::work::Work;
use crate::game::build::{self, Order, Sizes};
use crate::game::model::names::is_clutter;
use crate::game::model::{BuildOptions, EDITABLE, Error, IMAGE_LIMIT, NodeId, Report, lock};
use crate::game::read::walk::Walk;
use crate::game::references::Claims;
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Edited,
    New,
    Missing,
    /// A stream that is packed again because of an edit inside it, or an index that follows its bank.
    Follows,
}

#[derive(Serialize)]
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
}

pub struct Status {
    pub lines: Vec<Line>,
    /// What a build would say, or why it would fail.
    pub outcome: Result<Report, Error>,
}

/// Unless it `packs`, it only lists.
pub fn status(project: &Project, options: &BuildOptions, packs: bool) -> Result<Status, Error> {
    let (options, tree, sizes) =
        (&project.decisions.options(options)?, &project.manifest.tree, Sizes::default());
    let copies = Copies::new(project, options)?;
    let Work { edits, files, mut missing, mut failures, new_files, strays, mut report } =
        Work::read(project, &copies, options)?;
    missing.retain(|_| options.original.is_none());
    failures.extend(missing.iter().map(|&id| project.missing(id)));
    let homes = super::working::Homes::of(tree);
    let added = new_files.all().into_iter().map(|(holder, path, _)| homes.path_of(holder, &path));
    let strays =
        strays.iter().filter(|path| !is_clutter(path)).map(|path| path.to_string_lossy().replace('\\', "/"));
    let new: Vec<_> = added.chain(strays).collect();
    if packs {
        let order = Order {
            options,
            claims: Claims::of(&project.decisions, tree)?,
            added: new_files.inside,
            by_hand: None,
            sizes: &sizes,
        };
        match build::build(Walk { tree, originals: &|id| copies.open(id), edits: &edits }, order) {
            Ok((_, built)) => report.append(built),
            Err(error) => failures.push(error),
        }
    }
    let (outcome, sizes) =
        (Error::gather(failures.into_iter().map(Err::<(), _>)).map(|_| report), lock(&sizes));
    let causes = outcome.as_ref().err().map(Error::causes).unwrap_or_default();
    let causes: std::collections::HashMap<_, _> =
        causes.iter().map(|(place, cause)| (&place[..], cause)).collect();
    let line = |id: NodeId| {
        let (asset, own) = (tree[id].asset_path(), files.get(&id).cloned().unwrap_or_default());
        let problem = own
            .iter()
            .map(String::as_str)
            .chain([asset])
            .find_map(|path| causes.get(path))
            .map(ToString::to_string);
        let state = match () {
            _ if !own.is_empty() => State::Edited,
            _ if missing.contains(&id) => State::Missing,
            _ => State::Follows,
        };
        let (size, room) = sizes.get(&id).copied().unzip();
        let (payload_bytes, fits) = (edits.get(&id).map(Vec::len), problem.is_none());
        Line {
            asset: asset.into(),
            state,
            files: own,
            payload_bytes,
            stream_bytes: size,
            room: room.flatten(),
            fits,
            problem,
        }
    };
    let changed: BTreeSet<_> =
        files.keys().chain(edits.keys()).chain(sizes.keys()).chain(&missing).copied().collect();
    let new = new.into_iter().map(|path| {
        let payload_bytes = project.folder.read(path.as_ref(), IMAGE_LIMIT).ok().map(|it| it.len());
        let problem = (!path.starts_with(EDITABLE)).then(|| "it is no asset's file".to_owned());
        Line {
            files: vec![path.clone()],
            asset: path,
            state: State::New,
            payload_bytes,
            stream_bytes: None,
            room: None,
            fits: problem.is_none(),
            problem,
        }
    });
    Ok(Status { lines: changed.into_iter().map(line).chain(new).collect(), outcome })
}
