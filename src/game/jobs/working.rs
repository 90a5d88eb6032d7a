//! What every kind of build shares: it runs the engine, and hands over the files and the patch.

use crate::game::build::{self, Added, Order};
use crate::game::model::{
    BuildOptions, Change, Destination, EDITABLE, Error, NodeId, PatchFormat, ROOT, Report, Tree,
};
use crate::game::mods::patches::Patcher;
use crate::game::read::walk::Walk;
use crate::media::bundle::Member;
use crate::media::cue::Cue;
use crate::threads;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The files that a game gains: by their paths in a folder, and by what holds them otherwise.
#[derive(Default)]
pub(super) struct NewFiles {
    pub own: Vec<(PathBuf, Vec<u8>, bool)>,
    pub inside: Added,
}

/// Finds where a new file goes, by its path among the assets.
pub(super) struct Homes<'a> {
    tree: &'a Tree,
    /// Each folder of assets that stands for a disk or a bundle.
    folders: HashMap<String, NodeId>,
}

impl<'a> Homes<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let mut folders = HashMap::new();
        for id in
            tree.descendants(ROOT).filter(|&id| tree[id].stream().is_none() && !tree[id].children.is_empty())
        {
            folders.insert(Self::folder_of(tree, id).to_lowercase(), id);
        }
        Self { tree, folders }
    }

    /// Where an extract folder has a new file.
    pub fn path_of(&self, holder: NodeId, path: &str) -> String {
        format!("{EDITABLE}/{}{path}", Self::folder_of(self.tree, holder))
    }

    fn folder_of(tree: &Tree, id: NodeId) -> String {
        let named = tree.ancestors(id).filter(|&it| !tree[it].path().as_os_str().is_empty());
        let parts = named.filter(|&it| tree.is_folder || Some(&it) != tree[ROOT].children.first());
        parts.fold(String::new(), |inner, it| {
            format!("{}.streams/{inner}", tree[it].inner_path().unwrap_or_default())
        })
    }

    /// The node that gains the file at `path`, and the file's path in that.
    pub fn find(&self, path: &str) -> Option<(NodeId, String)> {
        let mut starts = path.rmatch_indices(".streams/").map(|(at, suffix)| at + suffix.len()).chain([0]);
        let start = starts.next()?;
        let holder =
            self.folders.get(&path[..start].to_lowercase()).copied().or((start == 0).then_some(ROOT))?;
        let holds_files = holder == ROOT
            || self.tree[holder].bundle.is_some()
            || !self.tree.is_folder && start == 0
            || !self.tree[holder].media_names.is_empty();
        holds_files.then(|| (holder, path[start..].into()))
    }
}

impl NewFiles {
    /// Each with what holds it, and its path in that.
    pub fn all(&self) -> Vec<(NodeId, String, &[u8])> {
        let own =
            self.own.iter().map(|(path, bytes, _)| (ROOT, path.to_string_lossy().into_owned(), &bytes[..]));
        let inside = self
            .inside
            .iter()
            .flat_map(|(&id, files)| files.iter().map(move |(path, bytes)| (id, path.clone(), &bytes[..])));
        let mut all: Vec<_> = own.chain(inside).collect();
        all.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        all
    }

    pub fn add(&mut self, (holder, path): (NodeId, String), bytes: Vec<u8>, is_executable: bool) {
        match holder {
            ROOT => self.own.push((path.into(), bytes, is_executable)),
            _ => self.inside.entry(holder).or_default().push((path, bytes) as Member),
        }
    }
}

/// Reads the unedited bytes of one of the game's files, for a patch.
pub(super) type Unedited<'a> = &'a (dyn Fn(NodeId) -> Result<Vec<u8>, Error> + Sync);

/// Builds the game. `report` has what is already known.
pub(super) fn run(
    walk: Walk,
    order: Order,
    new_files: Vec<(PathBuf, Vec<u8>, bool)>,
    unedited: Unedited,
    to: &dyn Destination,
    mut report: Report,
) -> Result<Report, Error> {
    let (tree, options): (_, &BuildOptions) = (walk.tree, order.options);
    if tree.is_folder && options.patch.is_some_and(|format| format != PatchFormat::Zip) {
        return Err(Error::BadPatch { reason: "the patch of a folder must be a zip".into() });
    }
    let added = order.added.iter().flat_map(|(&id, files)| {
        files.iter().map(move |(path, bytes)| (format!("{}:{path}", tree.name(id)), bytes.len()))
    });
    let mut added: Vec<_> = added
        .chain(
            new_files
                .iter()
                .map(|(path, bytes, _)| (Path::new("files").join(path).display().to_string(), bytes.len())),
        )
        .collect();
    added.sort();
    let (mut changed, built) = build::build(walk, order)?;
    report.append(built);
    report.changes.extend(added.into_iter().map(|(name, bytes)| Change::Added { name, bytes }));

    let (patcher, files) = (Patcher::new(options.patch), &tree[ROOT].children);
    let image = files.first().copied().filter(|_| !tree.is_folder);
    report.bundle = image.and_then(|image| tree[image].bundle);
    if let Some(sheet) = image.and_then(|image| tree[image].index) {
        report.cue =
            Cue::parse(&changed.get(&sheet).cloned().map_or_else(|| walk.file(sheet), Ok)?).or(report.cue);
    }
    let written =
        threads::map_owned(files.iter().map(|id| (*id, changed.remove(id))).collect(), |(id, new)| {
            let is_own = tree.is_folder || image == Some(id);
            let write = || {
                let old =
                    (new.is_some() && (patcher.is_wanted() || !is_own)).then(|| unedited(id)).transpose()?;
                let is_changed = new.is_some() && old != new;
                if !is_changed && !is_own && !options.all_files {
                    return Ok(None);
                }
                let bytes = new.map_or_else(|| walk.file(id), Ok)?;
                if is_changed || image == Some(id) {
                    patcher.add(
                        tree[id].path(),
                        old.as_ref().unwrap_or(&bytes),
                        &bytes,
                        report.bundle.filter(|_| is_own),
                    )?;
                }
                to.write(tree[id].path(), bytes.into(), tree[id].is_executable())?;
                Ok::<_, Error>(Some((tree[id].path().to_owned(), is_changed || is_own)))
            };
            write().map_err(tree.blame(id))
        });
    for (path, is_changed) in Error::gather(written)?.into_iter().flatten() {
        report.unchanged.extend((!is_changed).then(|| path.clone()));
        report.files.push(path);
    }
    for (path, bytes, is_executable) in new_files {
        patcher.add(&path, &[], &bytes, None)?;
        to.write(&path, bytes.into(), is_executable)?;
        report.files.push(path);
    }
    tree.folders.iter().try_for_each(|folder| to.folder(folder))?;
    Ok(Report { patch: patcher.finish()?, ..report })
}
