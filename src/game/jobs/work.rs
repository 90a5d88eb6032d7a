//! What a user has done in an extract folder.

use super::copies::Copies;
use super::project::Project;
use super::working::{Homes, NewFiles};
use crate::game::convert::{self, Edited};
use crate::game::model::{
    BuildOptions, CONVERTED, EDITABLE, Edits, Entry, Error, IMAGE_LIMIT, Listing, NodeId, Note, ROOT, Report,
    sha256,
};
use crate::game::read::walk::Walk;
use crate::threads;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(super) struct Work {
    pub edits: Edits,
    /// The files that were edited for each asset. An index has none if it only follows its bank.
    pub files: BTreeMap<NodeId, Vec<String>>,
    pub missing: BTreeSet<NodeId>,
    /// Edits that cannot go into the game, however they are packed.
    pub failures: Vec<Error>,
    pub new_files: NewFiles,
    /// The files that the manifest lacks, and that are not added.
    pub strays: Vec<PathBuf>,
    pub report: Report,
}

impl Work {
    pub fn read(project: &Project, copies: &Copies, options: &BuildOptions) -> Result<Self, Error> {
        let (tree, mut work) = (&project.manifest.tree, Self::default());
        // It gives a file's bytes if they have changed, and nothing at all if it is missing.
        let read = |path: &str, limit, hash| match project.folder.read(path.as_ref(), limit) {
            Ok(bytes) => Ok(Some(Some(bytes).filter(|it| sha256(it) != hash))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::at(path)(error)),
        };
        let assets = Vec::from_iter(tree.assets());
        let payloads = threads::map(&assets, |&(id, path)| {
            read(
                path,
                if tree[id].stream().is_some() { options.max_payload } else { IMAGE_LIMIT },
                tree[id].hash,
            )
        });
        for (&(id, path), bytes) in assets.iter().zip(Error::gather(payloads)?) {
            work.missing.extend(bytes.is_none().then_some(id));
            if let Some(bytes) = bytes.flatten() {
                convert::not_raw(&tree[id], &bytes)
                    .into_iter()
                    .for_each(|kind| work.report.note(path, Note::NotRaw(kind)));
                work.files.insert(id, vec![path.into()]);
                work.edits.insert(id, bytes);
            }
        }

        let (converted, mut edited) = (Vec::from_iter(project.converted_files()), Edited::new());
        let files =
            Error::gather(threads::map(&converted, |(_, _, path, hash)| read(path, IMAGE_LIMIT, *hash)))?;
        for ((id, suffix, path, _), bytes) in
            converted.iter().zip(files).filter_map(|(it, bytes)| Some((it, bytes??)))
        {
            edited.entry(*id).or_default().insert(suffix.to_string(), bytes);
            work.files.entry(*id).or_default().push(path.clone());
        }
        let (walk, code_page) = (
            Walk { tree, originals: &|id| copies.open(id), edits: &work.edits },
            project.decisions.code_page.as_ref(),
        );
        let (imported, failures) =
            convert::import(walk, &project.manifest.converted, &edited, code_page, options.nearest)?;
        for (id, bytes) in imported {
            if sha256(&bytes) == tree[id].hash {
                work.edits.remove(&id)
            } else {
                work.edits.insert(id, bytes)
            };
        }
        work.failures = failures;
        work.failures.extend(tree.too_large(&work.edits));
        let known = assets.iter().map(|it| it.1).chain(converted.iter().map(|it| &it.2[..])).map(Path::new);
        (work.new_files, work.strays) = project.strays(options, &known.collect())?;
        Ok(work)
    }
}

impl Project<'_> {
    /// The files to add, and the others that the manifest lacks.
    fn strays(
        &self,
        options: &BuildOptions,
        known: &HashSet<&Path>,
    ) -> Result<(NewFiles, Vec<PathBuf>), Error> {
        let tree = &self.manifest.tree;
        let taken = Listing::new(
            tree.assets().map(|(_, path)| Entry::file(path, false)).chain(
                tree[ROOT]
                    .children
                    .iter()
                    .map(|&id| Entry::file(Path::new(EDITABLE).join(tree[id].path()), false)),
            ),
        );
        let (homes, mut new_files, mut strays) = (Homes::of(tree), NewFiles::default(), Vec::new());
        for entry in self
            .folder
            .entries()?
            .into_iter()
            .filter(|entry| !entry.is_folder && !known.contains(entry.path.as_path()))
        {
            let Ok(path) = entry.path.strip_prefix(EDITABLE) else {
                strays.extend(
                    Some(entry.path)
                        .filter(|it| it.starts_with(CONVERTED) && !self.manifest.converted.is_empty()),
                );
                continue;
            };
            let home = homes.find(&path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
            match home.filter(|_| options.new_files && taken.find(&entry.path).is_none()) {
                Some(home) => new_files.add(
                    home,
                    self.folder.read(&entry.path, IMAGE_LIMIT).map_err(Error::at(entry.path.display()))?,
                    entry.is_executable,
                ),
                None => strays.push(entry.path),
            }
        }
        Ok((new_files, strays))
    }
}
