//! An extract folder: what is in it, what was edited, and the game that it makes.

use super::working::{self, Homes, NewFiles};
use crate::game::build::Order;
use crate::game::model::names::is_clutter;
use crate::game::model::{
    BuildOptions, Destination, EDITABLE, Edits, Entry, Error, Game, Holds, IMAGE_LIMIT, Listing, MANIFEST,
    NodeId, Note, ROOT, Report, Role, Seekable, Source, Tree, lock, sha256,
};
use crate::game::read::files::with_image;
use crate::game::read::walk::Walk;
use crate::game::references::Claims;
use crate::game::stored::decisions::Decisions;
use crate::game::stored::manifest::Manifest;
use crate::media::cue::Cue;
use crate::threads;
use std::collections::{HashMap, HashSet};
use std::io::{Cursor, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// An extract folder.
pub struct Project<'a> {
    folder: &'a dyn Source,
    manifest: Manifest,
    decisions: Decisions,
}

/// A file of an extract folder that a user may edit.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Asset {
    /// Its path in the extract folder.
    pub path: String,
    /// The game's file that has it.
    pub file: PathBuf,
    /// Its unedited length.
    pub bytes: usize,
    /// Where its stream lies in that file, unless it is not packed or lies inside another payload.
    pub offset: Option<usize>,
    /// The length of its stream, if it is packed.
    pub stream_bytes: Option<usize>,
    /// The most that its stream may take where it is, if there is a limit.
    pub room: Option<usize>,
    /// The length of the run of 0x00 or 0xFF behind its stream.
    pub padding: usize,
    /// A guess at its kind, such as `text`.
    pub looks_like: Option<String>,
    /// What leads to its stream is known, so that can move.
    pub can_move: bool,
}

impl<'a> Project<'a> {
    /// The name of the manifest in an extract folder.
    pub const MANIFEST: &'static str = MANIFEST;

    /// Reads the manifest and `rnc.toml`.
    pub fn open(folder: &'a dyn Source) -> Result<Self, Error> {
        let text =
            folder.read(MANIFEST.as_ref(), IMAGE_LIMIT).map_err(Error::at("cannot read the manifest"))?;
        let mut manifest = Manifest::parse(&text)?;
        let decisions =
            Decisions::text_in(folder)?.as_deref().map(Decisions::parse).transpose()?.unwrap_or_default();
        decisions.apply(&mut manifest.tree);
        Ok(Self { folder, manifest, decisions })
    }

    /// Whether the game is a folder, and not an image.
    pub fn is_folder(&self) -> bool {
        self.manifest.tree.is_folder
    }

    /// Where the game was extracted from, if the manifest says: its folder, or its image and the files that go with
    /// that. A relative path starts at the extract folder.
    pub fn locations(&self) -> Vec<PathBuf> {
        let (Some(location), tree) = (&self.manifest.source, &self.manifest.tree) else { return Vec::new() };
        let files = tree[ROOT]
            .children
            .iter()
            .filter(|_| !self.is_folder())
            .map(|&id| location.with_file_name(tree[id].path()));
        [location.clone()].into_iter().chain(files).collect()
    }

    /// Whether the game was extracted from this whole path, wherever the extract folder has gone since.
    #[cfg(feature = "cli")]
    pub(crate) fn was_at(&self, path: &Path) -> bool {
        self.manifest.source_hash == Some(crate::game::model::path_hash(path))
    }

    #[cfg(feature = "cli")]
    pub(crate) fn may_relocate(&self, options: &BuildOptions) -> bool {
        options.relocate || self.decisions.relocate
    }

    /// Every payload and plain file, in the order of the game.
    pub fn assets(&self) -> Vec<Asset> {
        let tree = &self.manifest.tree;
        let asset = |(id, path): (NodeId, &str)| {
            let (node, stream, file) =
                (&tree[id], tree[id].stream(), tree.ancestors(id).last().unwrap_or(id));
            let mut leading = stream
                .iter()
                .flat_map(|it| &it.references)
                .filter(|it| matches!(it.holds, Holds::Address | Holds::Chain))
                .peekable();
            Asset {
                path: path.into(),
                file: tree[file].path().into(),
                bytes: node.len,
                offset: stream.filter(|_| tree[node.parent].stream().is_none()).map(|it| it.offset),
                stream_bytes: stream.map(|it| it.len),
                room: stream.and_then(|it| it.room),
                padding: stream.map_or(0, |it| it.padding),
                looks_like: node.looks_like.clone(),
                can_move: leading.peek().is_some() && leading.all(|it| !it.is_doubt)
                    || stream.is_some() && tree[node.parent].index.is_some(),
            }
        };
        tree.assets().map(asset).collect()
    }

    /// Writes the game. Only edited payloads are packed, and all else comes back byte for byte.
    ///
    /// An image is written under its own name. An index beside it is written only if it changed.
    pub fn build(&self, to: &dyn Destination, options: &BuildOptions) -> Result<Report, Error> {
        let (options, mut report) = (&self.decisions.options(options)?, Report::default());
        report.cue = self.manifest.cue.as_ref().and_then(|text| Cue::parse(text.as_bytes()));
        let copies = Copies::new(self, options)?;
        let (edits, missing) = self.edits(options)?;
        if options.original.is_none() {
            // A changed original is the graver fault.
            self.manifest.tree[ROOT]
                .children
                .iter()
                .filter(|_| !missing.is_empty())
                .try_for_each(|&id| copies.check(id))?;
            Error::gather(missing.iter().map(|&id| Err::<(), _>(self.missing(id))))?;
        }
        let (NewFiles { own, inside }, strays) = self.strays(options)?;
        let mut tree = self.manifest.tree.clone();
        let is_touched: HashSet<_> =
            edits.keys().chain(inside.keys()).flat_map(|&id| tree.ancestors(id)).collect();
        for (&id, path) in copies.in_game.iter().filter(|_| self.is_folder()) {
            if path.is_none()
                && !is_touched.contains(&id)
                && (tree[id].asset.is_none() || missing.contains(&id))
            {
                report.note(tree.name(id), Note::Lacking);
                tree[id].parent = id;
            }
        }
        tree[ROOT].children =
            tree[ROOT].children.iter().copied().filter(|&id| tree[id].parent == ROOT).collect();
        if tree[ROOT].children.is_empty() && !self.manifest.tree[ROOT].children.is_empty() {
            return Err(Error::WrongRelease { difference: "it has none of the game's files".into() });
        }
        report.notices.sort_by(|a, b| a.place.cmp(&b.place));
        edits
            .keys()
            .filter(|&&id| tree[id].parent == ROOT && options.original.is_some())
            .try_for_each(|&id| copies.unedited(id).map(drop).map_err(tree.blame(id)))?;

        let originals = |id| Ok(Box::new(Cursor::new(copies.current(id)?)) as Box<dyn Seekable>);
        let order =
            Order { options, claims: Claims::of(&self.decisions, &tree)?, added: inside, by_hand: None };
        strays.iter().for_each(|path| report.note(path.display(), Note::NotInManifest));
        let report = working::run(
            Walk { tree: &tree, originals: &originals, edits: &edits },
            order,
            own,
            &|id| copies.unedited(id),
            to,
            report,
        )?;
        // Where a missing asset counts as unedited, a stray file may be an edit under a wrong name.
        let renamed = strays.iter().filter(|path| !missing.is_empty() && !is_clutter(path));
        Error::gather(renamed.map(|path| Err::<(), _>(Error::at(path.display())(Error::Stray))))
            .map(|_| report)
    }

    fn missing(&self, id: NodeId) -> Error {
        let node = &self.manifest.tree[id];
        Error::at(node.asset.clone().unwrap_or_default())(Error::Missing {
            what: if node.stream().is_some() { "the payload" } else { "the file" },
        })
    }

    /// The assets that differ from the game's, and those that the folder lacks.
    fn edits(&self, options: &BuildOptions) -> Result<(Edits, std::collections::BTreeSet<NodeId>), Error> {
        let tree = &self.manifest.tree;
        let read = threads::map(&Vec::from_iter(tree.assets()), |&(id, path)| {
            match self.folder.read(
                path.as_ref(),
                if tree[id].stream().is_some() { options.max_payload } else { IMAGE_LIMIT },
            ) {
                Ok(bytes) => Ok((sha256(&bytes) != tree[id].hash).then_some((id, Some(bytes)))),
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(Some((id, None))),
                Err(error) => Err(Error::at(path)(error)),
            }
        });
        let (edited, missing): (Vec<_>, Vec<_>) =
            Error::gather(read)?.into_iter().flatten().partition(|(_, bytes)| bytes.is_some());
        Ok((
            edited.into_iter().filter_map(|(id, bytes)| Some((id, bytes?))).collect(),
            missing.into_iter().map(|(id, _)| id).collect(),
        ))
    }

    /// The files to add, and the others that the manifest lacks.
    fn strays(&self, options: &BuildOptions) -> Result<(NewFiles, Vec<PathBuf>), Error> {
        let tree = &self.manifest.tree;
        let known: HashSet<_> = tree.assets().map(|(_, path)| Path::new(path)).collect();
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
            let Ok(path) = entry.path.strip_prefix(EDITABLE) else { continue };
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

/// Finds the game's own files: in the extract folder, or in the user's copy of the game.
struct Copies<'a> {
    folder: &'a dyn Source,
    tree: &'a Tree,
    options: &'a BuildOptions<'a>,
    /// Where [`BuildOptions::original`] has each.
    in_game: HashMap<NodeId, Option<PathBuf>>,
    checked: Mutex<HashSet<NodeId>>,
}

impl<'a> Copies<'a> {
    fn new(project: &'a Project, options: &'a BuildOptions) -> Result<Self, Error> {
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

    /// A file that has no edit of its own.
    fn current(&self, id: NodeId) -> Result<Vec<u8>, Error> {
        let editable =
            self.tree[id].asset.as_ref().and_then(|path| self.folder.read(path.as_ref(), IMAGE_LIMIT).ok());
        editable.map_or_else(|| self.unedited(id), Ok)
    }

    fn check(&self, id: NodeId) -> Result<(), Error> {
        self.tree[id]
            .asset
            .as_ref()
            .map_or_else(|| self.unedited(id).map(drop).map_err(self.tree.blame(id)), |_| Ok(()))
    }

    fn unedited(&self, id: NodeId) -> Result<Vec<u8>, Error> {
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
