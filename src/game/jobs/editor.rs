//! A game as an object: the workspace that every job uses, with its files in memory.

use super::converting;
use super::intake::new_payload;
use super::modded::modded;
use super::reading::identified;
use crate::assets::{Files, Leniency};
use crate::game::build::Sizes;
use crate::game::convert::{Catalogue, Draft, Drafted, Shelf};
use crate::game::model::{
    self, BuildOptions, Destination, EDITABLE, Entry, Error, IMAGE_LIMIT, Memory, NodeId, ROOT, ReadOptions,
    Report, Seekable, Source, Tree, lock,
};
use crate::game::mods::fitting::GivenMod;
use crate::game::mods::mod_file::Mod;
use crate::game::stored::decisions::Decisions;
use crate::game::stored::profiles::profile_of;
use crate::game::stored::rules::key_of;
use crate::game::walk::Originals;
use crate::game::workspace::Workspace;
use crate::media::cue::Cue;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A whole game in memory, to read and change asset by asset. A call that fails changes nothing.
///
/// ```
/// use rnc::game::{BuildOptions, Memory, ReadOptions};
/// # let stream = rnc::pack(&b"GAME OVER ".repeat(50), &rnc::PackOptions::new())?;
///
/// let files = Memory::new();
/// files.insert("END.DAT", stream);
/// let mut game = rnc::Game::open(rnc::game::Game::Folder(&files), &ReadOptions::default())?;
/// game.write("END.DAT", &b"TRY AGAIN ".repeat(50))?;
///
/// let built = Memory::new();
/// game.build(&built, &BuildOptions::default())?;
/// assert_eq!(rnc::unpack(&built.remove("END.DAT").unwrap())?, b"TRY AGAIN ".repeat(50));
/// # Ok::<(), rnc::game::Error>(())
/// ```
pub struct Game {
    files: Arc<Shipped>,
    /// The keys of [`ReadOptions`] that it was read with.
    unpack: crate::UnpackOptions,
    max_total: u64,
    cue: Option<Cue>,
    /// The rules without the profile.
    user: Decisions,
    workspace: Workspace<'static>,
    catalogue: Catalogue,
    /// The other assets that the edits of each have changed, by their paths.
    brought: BTreeMap<String, BTreeSet<String>>,
}

/// An asset of a [`Game`].
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Item {
    /// Its path, as a rule names it.
    pub name: String,
    /// Its `kind`, as a rule names it.
    pub kind: &'static str,
    /// It lies in another asset.
    pub is_part: bool,
}

/// Whether an asset of a [`Game`] fits, as it is now.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Space {
    /// Nothing about it stops a build.
    pub fits: bool,
    /// The length of its stream, if it is packed and was edited.
    pub stream_bytes: Option<usize>,
    /// The most that this may take where it is, if there is a limit.
    pub room: Option<usize>,
    /// The bytes by which it does not fit, if that is its problem.
    pub missing_bytes: Option<usize>,
}

/// The files of a game, as they were when it was opened.
struct Shipped {
    entries: Vec<Entry>,
    bytes: Memory,
    image: Option<PathBuf>,
}

impl Shipped {
    fn copy(game: model::Game, tree: &Tree) -> io::Result<Self> {
        let image = if let model::Game::Image(_, path) = game { Some(path.to_owned()) } else { None };
        let used: BTreeSet<_> =
            tree[ROOT].children.iter().map(|&id| tree[id].path()).chain(image.as_deref()).collect();
        let mut entries = game.source().entries()?;
        entries.retain(|entry| entry.is_folder || used.contains(entry.path.as_path()));
        let bytes = Memory::new();
        for path in used {
            bytes.insert(path, game.source().read(path, IMAGE_LIMIT)?);
        }
        Ok(Self { entries, bytes, image })
    }

    fn game(&self) -> model::Game<'_> {
        self.image.as_deref().map_or(model::Game::Folder(self), |image| model::Game::Image(self, image))
    }
}

impl Source for Shipped {
    fn entries(&self) -> io::Result<Vec<Entry>> {
        Ok(self.entries.clone())
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        self.bytes.read(path, limit)
    }
}

impl Originals for Arc<Shipped> {
    fn open(&self, tree: &Tree, file: NodeId) -> Result<Box<dyn Seekable>, Error> {
        Ok(self.bytes.open(tree[file].path())?)
    }
}

/// Gives a workspace the decisions of its user, and the forms that follow from those.
fn catalogue_of(
    workspace: &mut Workspace,
    user: &Decisions,
    options: &ReadOptions,
) -> Result<Catalogue, Error> {
    let plan = converting::plan(workspace, user, options, &mut Report::default())?;
    workspace.decisions = user.clone().with_profile(profile_of(&workspace.tree))?;
    Catalogue::new(&mut workspace.tree, &plan.forms, &workspace.decisions.letters)
}

impl Game {
    /// Reads a game and finds what its assets hold. Its first rules are [`ReadOptions::decisions`].
    pub fn open(game: model::Game, options: &ReadOptions) -> Result<Self, Error> {
        let user = options.decisions.map(Decisions::parse).transpose()?.unwrap_or_default();
        let surveyed = identified(game, options)?;
        let files = Arc::new(Shipped::copy(game, &surveyed.tree)?);
        let mut workspace = Workspace::new(surveyed.tree, files.clone(), Decisions::default());
        let catalogue = catalogue_of(&mut workspace, &user, options)?;
        let ReadOptions { unpack, max_total, .. } = options.clone();
        let cue = surveyed.report.cue;
        let mut game =
            Self { files, unpack, max_total, cue, user, workspace, catalogue, brought: BTreeMap::new() };
        options.with_mod.map(|zip| game.add_mod(zip)).transpose()?;
        Ok(game)
    }

    /// Whether it is a folder, and not an image.
    pub fn is_folder(&self) -> bool {
        self.workspace.tree.is_folder
    }

    /// Adds the text of an `rnc.toml` to its rules, such as the answer to a [`Question`](crate::game::Question).
    /// The keys that name assets or list streams count only when a game is opened.
    pub fn add_rules(&mut self, text: &str) -> Result<(), Error> {
        let user = Decisions::parse(text)?.absorbing(self.user.clone());
        if user.conversion_hash() == self.user.conversion_hash() {
            self.workspace.decisions = user.clone().with_profile(profile_of(&self.workspace.tree))?;
        } else {
            let mut trial =
                Workspace::new(self.workspace.tree.clone(), self.files.clone(), Decisions::default());
            self.catalogue = catalogue_of(&mut trial, &user, &ReadOptions::default())?;
            (self.workspace.tree, self.workspace.decisions) = (trial.tree, trial.decisions);
        }
        self.user = user;
        Ok(())
    }

    /// Adds the edits and the rules of a mod. It fails where those disagree with the edits that it has.
    pub fn add_mod(&mut self, zip: &[u8]) -> Result<(), Error> {
        let given = |name, zip: &[u8]| {
            let what = Mod::read(zip)?.ok_or_else(|| Error::BadPatch { reason: "it is no mod".into() })?;
            Ok::<_, Error>(GivenMod { name, what, wins: false })
        };
        let mut mods = vec![given("the mod", zip)?];
        if !self.workspace.edits().is_empty() || !self.workspace.new_files.is_empty() {
            mods.insert(0, given("the game's edits", &self.to_mod(&BuildOptions::default())?)?);
        }
        let text = self.user.write();
        let options = ReadOptions {
            decisions: Some(&text),
            unpack: self.unpack.clone(),
            max_total: self.max_total,
            flat: self.workspace.tree.is_flat,
            ..ReadOptions::default()
        };
        let (fitted, _) = modded(&mods, self.files.game(), &options)?;
        let user = self.user.clone().absorbing(fitted.decisions.clone());
        let mut workspace = fitted.over(self.files.clone());
        self.catalogue = catalogue_of(&mut workspace, &user, &options)?;
        (self.workspace, self.user) = (workspace, user);
        Ok(())
    }

    /// Every payload, plain file and part.
    pub fn assets(&self) -> Vec<Item> {
        let assets = self.catalogue.paths().filter(|&(id, _)| self.workspace.tree[id].asset.is_some());
        assets.map(|(id, _)| self.item(id)).collect()
    }

    fn item(&self, id: NodeId) -> Item {
        let path = self.catalogue.path(id);
        let name = path.strip_prefix(EDITABLE).map_or(path, |rest| rest.trim_start_matches('/')).into();
        Item {
            name,
            kind: self.catalogue.form(id).kind_in_use().name,
            is_part: self.workspace.tree[id].is_part(),
        }
    }

    /// The asset with this name, or the only one whose name ends so. Letter case does not count.
    pub fn asset(&self, name: &str) -> Result<Item, Error> {
        self.node(name).map(|id| self.item(id))
    }

    fn node(&self, name: &str) -> Result<NodeId, Error> {
        match self.catalogue.node(&format!("{EDITABLE}/{name}")) {
            Some(id) => Ok(id),
            None => self.catalogue.only_one(name, |path| key_of(path) == key_of(name)),
        }
    }

    fn shelf(&self, id: NodeId) -> Result<Shelf<'_>, Error> {
        Shelf::fetch(&self.catalogue, self.workspace.walk(), [id])
    }

    /// An asset's bytes, with any edit.
    pub fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        let id = self.node(name)?;
        Ok(self.shelf(id)?.material(id)?.bytes.into())
    }

    /// An asset's files for editors, each by what follows its name, such as `.png`. Bytes of no known kind have none.
    pub fn export(&self, name: &str) -> Result<BTreeMap<String, Vec<u8>>, Error> {
        let id = self.node(name)?;
        self.shelf(id)?.material(id)?.export_alone().map_err(Error::at(name))
    }

    /// Takes the edit that `make` drafts of some assets, or nothing of it.
    fn edit(&mut self, assets: BTreeSet<NodeId>, make: impl FnOnce(&mut Draft)) -> Result<Report, Error> {
        let Self { workspace, catalogue, .. } = self;
        let shelf = Shelf::fetch(catalogue, workspace.walk(), catalogue.with_sharers(assets))?;
        let mut draft = Draft::new(&mut workspace.tree, shelf);
        make(&mut draft);
        let Drafted { payloads, refused, notes, brought } = draft.finish();
        Error::unless_any(
            refused.into_iter().map(|refusal| Error::at(catalogue.path(refusal.asset))(refusal.error)),
        )?;
        workspace.take(payloads);
        for (id, others) in brought {
            let paths = others.into_iter().map(|other| catalogue.path(other).into());
            self.brought.entry(catalogue.path(id).into()).or_default().extend(paths);
        }
        let mut report = Report::default();
        notes.into_iter().for_each(|(id, note)| report.note(catalogue.path(id), note));
        Ok(report)
    }

    /// Gives an asset other bytes.
    pub fn write(&mut self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let id = self.node(name)?;
        self.edit([id].into(), |draft| draft.take_bytes(id, bytes)).map(drop)
    }

    /// Takes back some of the files that [`Self::export`] gives. Of `options`, only the two about colours count.
    pub fn import(
        &mut self,
        name: &str,
        files: BTreeMap<String, Vec<u8>>,
        options: &BuildOptions,
    ) -> Result<Report, Error> {
        let id = self.node(name)?;
        let mut files: Files = files;
        let raw = new_payload(&self.shelf(id)?.material(id)?, &mut files).map_err(Error::at(name))?;
        self.edit([id].into(), |draft| {
            raw.into_iter().for_each(|bytes| draft.take_bytes(id, &bytes));
            draft.take_files(
                vec![(id, &files)],
                Leniency { nearest: options.nearest, new_palette: options.new_palette },
            );
        })
    }

    /// Gives an asset back as it was shipped, with all that its edits brought along.
    pub fn revert(&mut self, name: &str) -> Result<(), Error> {
        let assets = self.catalogue.to_revert([self.node(name)?], |path| self.brought.get(path));
        self.edit(assets.clone(), |draft| draft.revert(&draft.shelf().with_followers(assets.clone())))?;
        assets.into_iter().for_each(|id| drop(self.brought.remove(self.catalogue.path(id))));
        Ok(())
    }

    /// Tries a build, and tells how an asset fares in it. For a part, that is the asset which it lies in.
    pub fn space(&self, name: &str, options: &BuildOptions) -> Result<Space, Error> {
        let id = self.catalogue.whole(self.node(name)?);
        let sizes = Sizes::default();
        let failure = self.workspace.build(options, &sizes).err();
        let is_of_other_asset = |place: &str| {
            let other =
                self.catalogue.node(place).filter(|&other| self.workspace.tree[other].asset.is_some());
            other.is_some_and(|other| !self.workspace.tree.ancestors(id).any(|outer| outer == other))
        };
        let causes = failure.iter().flat_map(Error::causes);
        let causes: Vec<_> = causes
            .filter(|(place, _)| self.workspace.edits().contains_key(&id) && !is_of_other_asset(place))
            .collect();
        let sizes = lock(&sizes);
        Ok(Space {
            fits: causes.is_empty(),
            stream_bytes: sizes.get(&id).map(|size| size.bytes),
            room: sizes.get(&id).and_then(|size| size.room),
            missing_bytes: causes.iter().find_map(|(_, cause)| cause.missing_bytes()),
        })
    }

    /// Writes the game, as [`Project::build`](crate::game::Project::build) does.
    pub fn build(&self, to: &dyn Destination, options: &BuildOptions) -> Result<Report, Error> {
        let mod_zip = options.make_mod.then(|| self.to_mod(options)).transpose()?;
        self.workspace.write(to, options, Report { cue: self.cue.clone(), mod_zip, ..Report::default() })
    }

    /// The mod of its edits and rules, whether those fit or not.
    pub fn to_mod(&self, options: &BuildOptions) -> Result<Vec<u8>, Error> {
        self.workspace.to_mod(&self.user, options)
    }
}
