//! The unedited files that an extract folder is built on.

use super::project::Project;
use crate::game::model::{
    BuildOptions, Error, Game, IMAGE_LIMIT, Listing, NodeId, ROOT, Role, Seekable, Source, Tree, lock, sha256,
};
use crate::game::read::files::with_image;
use std::collections::{HashMap, HashSet};
use std::io::{Cursor, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// Finds the game's own files: in the extract folder, or in the user's copy of the game.
pub(super) struct Copies<'a> {
    folder: &'a dyn Source,
    tree: &'a Tree,
    options: &'a BuildOptions<'a>,
    /// Where [`BuildOptions::original`] has each.
    pub in_game: HashMap<NodeId, Option<PathBuf>>,
    checked: Mutex<HashSet<NodeId>>,
}

impl<'a> Copies<'a> {
    pub fn new(project: &'a Project, options: &'a BuildOptions) -> Result<Self, Error> {
        let (tree, mut in_game) = (&project.manifest.tree, HashMap::new());
        if let Some(game) = options.original {
            let entries = game.source().entries()?;
            let image = if let Game::Image(source, path) = game {
                with_image(source, path, &entries)?.0
            } else {
                Vec::new()
            };
            let listing = Listing::new(entries);
            for (nth, &id) in tree[ROOT].children.iter().enumerate() {
                // A user's index has the name of that user's image.
                let namesake =
                    || listing.find(&image.first()?.path.with_extension(tree[id].path().extension()?));
                let found = image
                    .get(nth)
                    .filter(|_| !tree.is_folder)
                    .or_else(namesake)
                    .or_else(|| listing.find(tree[id].path()));
                in_game.insert(id, found.map(|entry| entry.path.clone()));
            }
        }
        Ok(Self { folder: project.folder, tree, options, in_game, checked: Mutex::default() })
    }

    pub fn open(&self, id: NodeId) -> Result<Box<dyn Seekable>, Error> {
        Ok(Box::new(Cursor::new(self.current(id)?)))
    }

    /// A file that has no edit of its own.
    fn current(&self, id: NodeId) -> Result<Vec<u8>, Error> {
        let editable =
            self.tree[id].asset.as_ref().and_then(|path| self.folder.read(path.as_ref(), IMAGE_LIMIT).ok());
        editable.map_or_else(|| self.unedited(id), Ok)
    }

    pub fn check(&self, id: NodeId) -> Result<(), Error> {
        self.tree[id]
            .asset
            .as_ref()
            .map_or_else(|| self.unedited(id).map(drop).map_err(self.tree.blame(id)), |_| Ok(()))
    }

    pub fn unedited(&self, id: NodeId) -> Result<Vec<u8>, Error> {
        let node = &self.tree[id];
        let is_right = |bytes: &[u8]| {
            bytes.len() == node.len && (lock(&self.checked).contains(&id) || sha256(bytes) == node.hash)
        };
        let bytes = match (self.options.original, &node.role) {
            (Some(game), _) => {
                let path = self.in_game[&id]
                    .as_ref()
                    .ok_or(Error::WrongRelease { difference: "it lacks this file".into() })?;
                let bytes = game.source().read(path, IMAGE_LIMIT)?;
                let difference = match bytes.len() == node.len {
                    true => format!("its SHA-256 should be {}", node.hash),
                    false => format!("it has {} bytes, and should have {}", bytes.len(), node.len),
                };
                Some(bytes).filter(|bytes| is_right(bytes)).ok_or(Error::WrongRelease { difference })?
            }
            (None, Role::File { copy: Some(copy), .. }) => match self.folder.read(copy.as_ref(), IMAGE_LIMIT)
            {
                Ok(bytes) if is_right(&bytes) => bytes,
                Ok(_) => {
                    return Err(Error::refused(format!(
                        "the copy of the source, {copy}, has changed: extract the game again"
                    )));
                }
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    return Err(Error::at(copy)(Error::Missing { what: "the copy of the source" }));
                }
                Err(error) => return Err(Error::at(copy)(error)),
            },
            (None, _) => {
                let places = [
                    node.asset.as_ref().map(|path| (self.folder, Path::new(path))),
                    self.options.patch_base.map(|base| (base, node.path())),
                ];
                let mut candidates =
                    places.into_iter().flatten().flat_map(|(source, path)| source.read(path, IMAGE_LIMIT));
                return candidates
                    .find(|bytes| sha256(bytes) == node.hash)
                    .ok_or(Error::Missing { what: "the unedited file, which a patch is made from," });
            }
        };
        lock(&self.checked).insert(id);
        Ok(bytes)
    }
}
