//! Finds the unedited files that an extract folder is built on: in that folder, or in the user's copy of the game.

use crate::game::model::{
    BuildOptions, Compared, Error, Game, IMAGE_LIMIT, Listing, Node, NodeId, ORIGINALS, ROOT, Role, Seekable,
    Source, Tree, compare, lock, read_if_there, sha256,
};
use crate::game::read::files::with_image;
use crate::game::walk::Originals;
use std::collections::{HashMap, HashSet};
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

pub(super) struct Copies<'a> {
    folder: &'a dyn Source,
    /// See [`BuildOptions`].
    original: Option<Game<'a>>,
    patch_base: Option<&'a dyn Source>,
    /// Where `original` has each file.
    in_game: HashMap<NodeId, PathBuf>,
    /// The assets that differ in the folder.
    edited: HashSet<String>,
    checked: Mutex<HashSet<NodeId>>,
}

fn find_in(game: Game, tree: &Tree) -> Result<HashMap<NodeId, PathBuf>, Error> {
    let entries = game.source().entries()?;
    let image = match game {
        Game::Image(source, path) => with_image(source, path, &entries)?.files,
        Game::Folder(_) => Vec::new(),
    };
    let listing = Listing::new(entries);
    let find = |(nth, &id): (usize, &NodeId)| {
        let of_image = if tree.is_folder { None } else { image.get(nth) };
        // A user's index has the name of that user's image.
        let namesake = || listing.find(&image.first()?.path.with_extension(tree[id].path().extension()?));
        Some((id, of_image.or_else(namesake).or_else(|| listing.find(tree[id].path()))?.path.clone()))
    };
    Ok(tree[ROOT].children.iter().enumerate().filter_map(find).collect())
}

impl<'a> Copies<'a> {
    pub fn new(
        folder: &'a dyn Source,
        tree: &Tree,
        options: &BuildOptions<'a>,
        edited: HashSet<String>,
    ) -> Result<Self, Error> {
        let in_game = options.original.map(|game| find_in(game, tree)).transpose()?.unwrap_or_default();
        Ok(Self {
            folder,
            original: options.original,
            patch_base: options.patch_base,
            in_game,
            edited,
            checked: Mutex::default(),
        })
    }

    /// Whether the user has named a game that lacks this file.
    pub fn game_lacks(&self, id: NodeId) -> bool {
        self.original.is_some() && !self.in_game.contains_key(&id)
    }

    fn is_right(&self, id: NodeId, node: &Node, bytes: &[u8]) -> bool {
        let has_its_hash = |bytes: &[u8]| lock(&self.checked).contains(&id) || sha256(bytes) == node.hash;
        let is_right = bytes.len() == node.len && has_its_hash(bytes);
        lock(&self.checked).extend(is_right.then_some(id));
        is_right
    }

    fn in_game(&self, game: Game, id: NodeId, node: &Node) -> Result<Vec<u8>, Error> {
        let Some(path) = self.in_game.get(&id) else {
            return Err(Error::WrongRelease { difference: "it lacks this file".into() });
        };
        let bytes = game.source().read(path, IMAGE_LIMIT)?;
        let difference = match bytes.len() {
            _ if self.is_right(id, node, &bytes) => return Ok(bytes),
            len if len == node.len => format!("its SHA-256 should be {}", node.hash),
            len => format!("it has {len} bytes, and should have {}", node.len),
        };
        Err(Error::WrongRelease { difference })
    }

    fn copy(&self, copy: &str, id: NodeId, node: &Node) -> Result<Vec<u8>, Error> {
        let is_checked = lock(&self.checked).contains(&id);
        let found = if is_checked {
            Ok(Compared::AsWritten(None))
        } else {
            compare(self.folder, copy, IMAGE_LIMIT, node.hash)
        };
        let bytes = match found.map_err(Error::at(copy))? {
            Compared::AsWritten(None) => {
                Some(self.folder.read(copy.as_ref(), IMAGE_LIMIT).map_err(Error::at(copy))?)
            }
            Compared::AsWritten(bytes) => bytes,
            Compared::Changed(_) => None,
            Compared::Missing => {
                return Err(Error::at(copy)(Error::Missing { what: "the copy of the source" }));
            }
        };
        let has_changed =
            || Error::refused(format!("the copy of the source, {copy}, has changed: extract the game again"));
        let bytes = bytes.filter(|bytes| bytes.len() == node.len).ok_or_else(has_changed)?;
        lock(&self.checked).insert(id);
        Ok(bytes)
    }

    /// A plain file is edited in its place. If no other copy is left, the edit has to stand for it.
    fn before_edit(&self, node: &Node) -> Result<Vec<u8>, Error> {
        let kept = format!("{ORIGINALS}/{}", node.hash);
        let places = [Some((self.folder, Path::new(&kept))), self.patch_base.map(|game| (game, node.path()))];
        let mut copies =
            places.into_iter().flatten().flat_map(|(source, path)| source.read(path, IMAGE_LIMIT));
        match copies.find(|bytes| sha256(bytes) == node.hash) {
            Some(bytes) => Ok(bytes),
            None => read_if_there(self.folder, node.asset_path(), IMAGE_LIMIT)?
                .ok_or(Error::Missing { what: "the file" }),
        }
    }

    fn read(&self, id: NodeId, node: &Node) -> Result<Vec<u8>, Error> {
        if let Some(path) = node.asset.as_ref().filter(|path| !self.edited.contains(*path))
            && let Some(bytes) = read_if_there(self.folder, path, IMAGE_LIMIT)?
        {
            return Ok(bytes);
        }
        match (self.original, &node.role) {
            (Some(game), _) => self.in_game(game, id, node),
            (None, Role::File { copy: Some(copy), .. }) => self.copy(copy, id, node),
            (None, _) => self.before_edit(node),
        }
    }
}

impl Originals for Copies<'_> {
    fn open(&self, tree: &Tree, file: NodeId) -> Result<Box<dyn Seekable>, Error> {
        Ok(Box::new(Cursor::new(self.read(file, &tree[file])?)))
    }
}
