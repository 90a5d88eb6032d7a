//! An extract folder: what is in it, and the game that it makes.

use super::edits::FolderEdits;
use super::filling::{ExtractFolder, Filled};
use crate::game::model::{
    BuildOptions, Destination, EDITABLE, Error, Holds, IMAGE_LIMIT, MANIFEST, Node, NodeId, Note, ROOT,
    Report, Source, UNFINISHED,
};
use crate::game::stored::decisions::Decisions;
use crate::game::stored::manifest::Manifest;
use crate::game::stored::rules::Rules;
use std::path::PathBuf;

/// An extract folder.
pub struct Project<'a> {
    pub(super) folder: ExtractFolder<'a>,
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
        if folder.open(UNFINISHED.as_ref()).is_ok() {
            return Err(Error::Unfinished);
        }
        let text =
            folder.read(MANIFEST.as_ref(), IMAGE_LIMIT).map_err(Error::at("cannot read the manifest"))?;
        let manifest = Manifest::parse(&text)?;
        let mut user_decisions =
            Decisions::text_in(folder)?.as_deref().map(Decisions::parse).transpose()?.unwrap_or_default();
        user_decisions.read_letters(folder)?;
        let decisions = user_decisions.clone().with_profile(manifest.facts.profile.as_deref())?;
        Ok(Self { folder: ExtractFolder { files: folder, manifest, user_decisions, decisions } })
    }

    /// Whether the game is a folder, and not an image.
    pub fn is_folder(&self) -> bool {
        self.folder.manifest.tree.is_folder
    }

    /// Where the game was extracted from, if the manifest says: its folder, or its image and the files that go with
    /// that. A relative path starts at the extract folder.
    pub fn locations(&self) -> Vec<PathBuf> {
        let Manifest { tree, facts, .. } = &self.folder.manifest;
        let Some(location) = &facts.source else { return Vec::new() };
        let mut all = vec![location.clone()];
        if !tree.is_folder {
            all.extend(tree[ROOT].children.iter().map(|&id| location.with_file_name(tree[id].path())));
        }
        all
    }

    /// Whether the game was extracted from this whole path, wherever the extract folder has gone since.
    #[cfg(feature = "cli")]
    pub(crate) fn was_at(&self, path: &std::path::Path) -> bool {
        self.folder.manifest.facts.source_hash == Some(crate::game::model::path_hash(path))
    }

    #[cfg(feature = "cli")]
    pub(crate) fn may_relocate(&self, options: &BuildOptions) -> bool {
        options.settings().over(&self.folder.decisions.settings).relocate
    }

    /// Every payload and plain file, in the order of the game.
    pub fn assets(&self) -> Vec<Asset> {
        let tree = &self.folder.manifest.tree;
        let rules = Rules::new(&self.folder.decisions.asset);
        let asset = |(id, node): (NodeId, &Node)| {
            let mut asset = Asset {
                path: node.asset_path().into(),
                file: tree[tree.file_of(id)].path().into(),
                bytes: node.len,
                offset: None,
                stream_bytes: None,
                room: None,
                padding: 0,
                looks_like: node.looks_like.clone(),
                can_move: false,
            };
            if let Some(stream) = node.stream() {
                let leading: Vec<_> = stream
                    .references
                    .iter()
                    .filter(|field| field.holds.is_pointer() || field.holds == Holds::Chain)
                    .collect();
                asset.offset = tree[node.parent].is_file().then_some(stream.position);
                asset.stream_bytes = Some(stream.len);
                asset.room = rules.limits(tree, id).room.or(stream.room);
                asset.padding = stream.padding;
                let is_led_to = !leading.is_empty() && leading.iter().all(|field| !field.is_doubt);
                asset.can_move = is_led_to || tree[node.parent].index.is_some();
            }
            asset
        };
        self.folder.manifest.assets().into_iter().map(asset).collect()
    }

    pub(super) fn edits(&self, options: &BuildOptions) -> Result<FolderEdits, Error> {
        FolderEdits::read(self.folder.files, &self.folder.manifest, options.max_payload)
    }

    /// The game with its edits. It fails with each that cannot go into it.
    pub(super) fn filled<'b>(
        &self,
        edits: &FolderEdits,
        options: &BuildOptions<'b>,
    ) -> Result<Filled<'b>, Error>
    where
        'a: 'b,
    {
        let folder: &ExtractFolder<'b> = &self.folder;
        let mut filled = folder.fill(edits, options)?;
        if options.original.is_none() && !edits.missing.is_empty() {
            // A changed original is the graver fault.
            let workspace = &filled.workspace;
            workspace.shipped(
                workspace.tree[ROOT]
                    .children
                    .iter()
                    .copied()
                    .filter(|&id| workspace.tree[id].asset.is_none()),
            )?;
            Error::unless_any(
                edits.missing.iter().map(|(path, what)| Error::at(path)(Error::Missing { what })),
            )?;
        }
        Error::unless_any(std::mem::take(&mut filled.failures))?;
        Ok(filled)
    }

    /// Writes the game. Only edited payloads are packed, and all else comes back byte for byte.
    ///
    /// An image is written under its own name. An index beside it is written only if it changed.
    pub fn build(&self, to: &dyn Destination, options: &BuildOptions) -> Result<Report, Error> {
        let edits = self.edits(options)?;
        let Filled { workspace, mut report, strays, .. } = self.filled(&edits, options)?;
        let lacks_assets = !edits.missing.is_empty();
        drop(edits);
        if options.make_mod {
            report.mod_zip = Some(workspace.to_mod(&self.folder.user_decisions, options)?);
        }
        for path in &strays {
            let note = if path.starts_with(EDITABLE) {
                Note::NotInManifest
            } else {
                Note::PassedOver("it is no asset's file")
            };
            report.note(path.display(), note);
        }
        let report = workspace.write(to, options, report)?;
        if lacks_assets {
            // Where a missing asset counts as unedited, a stray file may be an edit under a wrong name.
            Error::unless_any(strays.iter().map(|path| Error::at(path.display())(Error::Stray)))?;
        }
        Ok(report)
    }

    /// The mod of the edits, whether they fit or not.
    #[doc(hidden)]
    pub fn to_mod(&self, options: &BuildOptions) -> Result<Vec<u8>, Error> {
        self.filled(&self.edits(options)?, options)?.workspace.to_mod(&self.folder.user_decisions, options)
    }
}
