//! An extract folder: what is in it, what was edited, and the game that it makes.

use super::copies::Copies;
use super::work::Work;
use super::working::{self, NewFiles};
use crate::game::build::Order;
use crate::game::convert;
use crate::game::model::names::is_clutter;
use crate::game::model::{
    BuildOptions, Destination, EDITABLE, Edits, Error, Hash, Holds, IMAGE_LIMIT, MANIFEST, NodeId, Note,
    ROOT, Report, Seekable, Source,
};
use crate::game::mods::travelling::Mod;
use crate::game::read::walk::Walk;
use crate::game::references::Claims;
use crate::game::stored::decisions::Decisions;
use crate::game::stored::manifest::Manifest;
use crate::media::cue::Cue;
use std::collections::HashSet;
use std::io::Cursor;
use std::path::PathBuf;

/// An extract folder.
pub struct Project<'a> {
    pub(super) folder: &'a dyn Source,
    pub(super) manifest: Manifest,
    /// What the user decided, and that with the game's profile.
    pub(super) own: Decisions,
    pub(super) decisions: Decisions,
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
        let manifest = Manifest::parse(&text)?;
        let own: Decisions =
            Decisions::text_in(folder)?.as_deref().map(Decisions::parse).transpose()?.unwrap_or_default();
        Self::of(folder, manifest, own)
    }

    pub(super) fn of(folder: &'a dyn Source, mut manifest: Manifest, own: Decisions) -> Result<Self, Error> {
        let decisions = own.clone().with_profile(manifest.profile.as_deref())?;
        decisions.apply(&mut manifest.tree);
        Ok(Self { folder, manifest, own, decisions })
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
    pub(crate) fn was_at(&self, path: &std::path::Path) -> bool {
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
        let options = &self.decisions.options(options)?;
        let (copies, tree) = (Copies::new(self, options)?, &self.manifest.tree);
        let Work { edits, missing, failures, new_files, strays, mut report, .. } =
            Work::read(self, &copies, options)?;
        report.cue = self.manifest.cue.as_ref().and_then(|text| Cue::parse(text.as_bytes()));
        if options.original.is_none() {
            // A changed original is the graver fault.
            tree[ROOT]
                .children
                .iter()
                .filter(|_| !missing.is_empty())
                .try_for_each(|&id| copies.check(id))?;
            Error::gather(missing.iter().map(|&id| Err::<(), _>(self.missing(id))))?;
        }
        Error::gather(failures.into_iter().map(Err::<(), _>))?;
        let mut tree = tree.clone();
        let is_touched: HashSet<_> =
            edits.keys().chain(new_files.inside.keys()).flat_map(|&id| tree.ancestors(id)).collect();
        let mut lacking: Vec<_> = copies
            .in_game
            .iter()
            .filter(|(_, path)| self.is_folder() && path.is_none())
            .map(|it| *it.0)
            .collect();
        lacking.retain(|id| !is_touched.contains(id) && (tree[*id].asset.is_none() || missing.contains(id)));
        lacking.sort_unstable();
        lacking.iter().for_each(|&id| report.note(tree.name(id), Note::Lacking));
        tree[ROOT].children.retain(|id| lacking.binary_search(id).is_err());
        if tree[ROOT].children.is_empty() && !lacking.is_empty() {
            return Err(Error::WrongRelease { difference: "it has none of the game's files".into() });
        }
        edits
            .keys()
            .filter(|&&id| tree[id].parent == ROOT && options.original.is_some())
            .try_for_each(|&id| copies.unedited(id).map(drop).map_err(tree.blame(id)))?;
        report.mod_zip =
            options.make_mod.then(|| self.mod_of(&copies, &edits, &new_files, options)).transpose()?;

        let (claims, NewFiles { own, inside }) = (Claims::of(&self.decisions, &tree)?, new_files);
        let order = Order { options, claims, added: inside, by_hand: None, sizes: &Default::default() };
        for path in &strays {
            report.note(
                path.display(),
                if path.starts_with(EDITABLE) {
                    Note::NotInManifest
                } else {
                    Note::PassedOver("it is no asset's file")
                },
            );
        }
        let walk = Walk { tree: &tree, originals: &|id| copies.open(id), edits: &edits };
        let report = working::run(walk, order, own, &|id| copies.unedited(id), to, report)?;
        // Where a missing asset counts as unedited, a stray file may be an edit under a wrong name.
        let renamed = strays.iter().filter(|path| !missing.is_empty() && !is_clutter(path));
        Error::gather(renamed.map(|path| Err::<(), _>(Error::at(path.display())(Error::Stray))))
            .map(|_| report)
    }

    /// The mod of the edits, whether they fit or not.
    #[doc(hidden)]
    pub fn to_mod(&self, options: &BuildOptions) -> Result<Vec<u8>, Error> {
        let options = &self.decisions.options(options)?;
        let copies = Copies::new(self, options)?;
        let Work { edits, failures, new_files, .. } = Work::read(self, &copies, options)?;
        Error::gather(failures.into_iter().map(Err::<(), _>))?;
        self.mod_of(&copies, &edits, &new_files, options)
    }

    fn mod_of(
        &self,
        copies: &Copies,
        edits: &Edits,
        new_files: &NewFiles,
        options: &BuildOptions,
    ) -> Result<Vec<u8>, Error> {
        let originals = |id| Ok(Box::new(Cursor::new(copies.unedited(id)?)) as Box<dyn Seekable>);
        let tree = &self.manifest.tree;
        let old = Walk { tree, originals: &originals, edits: &Edits::new() }.fetch(edits.keys().copied())?;
        Mod::write(tree, [&old, edits], &new_files.all(), &self.own, options)
    }

    pub(super) fn missing(&self, id: NodeId) -> Error {
        let node = &self.manifest.tree[id];
        Error::at(node.asset_path())(Error::Missing {
            what: if node.stream().is_some() { "the payload" } else { "the file" },
        })
    }

    /// The pictures, sounds and texts that are still as they were written.
    #[cfg(feature = "cli")]
    pub(crate) fn untouched_conversions(&self) -> HashSet<PathBuf> {
        let files = self.converted_files().filter(|(_, _, path, hash)| {
            self.folder
                .read(path.as_ref(), IMAGE_LIMIT)
                .is_ok_and(|bytes| crate::game::model::sha256(&bytes) == *hash)
        });
        files.map(|(_, _, path, _)| path.into()).collect()
    }

    /// Each file that an asset was converted to: what follows the asset's name, its path and its hash.
    pub(super) fn converted_files(&self) -> impl Iterator<Item = (NodeId, &String, String, Hash)> {
        let Manifest { tree, converted, .. } = &self.manifest;
        tree.assets().filter_map(|(id, path)| Some((id, converted.get(path)?))).flat_map(move |(id, it)| {
            it.files
                .iter()
                .map(move |(suffix, hash)| (id, suffix, convert::path_of(&tree[id], suffix), *hash))
        })
    }
}
