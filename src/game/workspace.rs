//! A game, what its user has decided, and the edits. Every job that changes a game fills one, and asks it to build.

use crate::assets::Form;
use crate::assets::kinds::Sound;
use crate::game::build::{self, Built, NewFiles, Request, Sizes};
use crate::game::model::BuildSettings;
use crate::game::model::{
    BuildOptions, Change, Destination, EDITABLE, Edits, Error, NodeId, PatchFormat, ROOT, Report, Tree,
    sha256,
};
use crate::game::mods::mod_file::{self, NewFile};
use crate::game::mods::patches::Patcher;
use crate::game::references::Claims;
use crate::game::stored::decisions::Decisions;
use crate::game::stored::lines::LineReader;
use crate::game::stored::rules::Rules;
use crate::game::walk::{Originals, Walk};
use crate::media::cue::Cue;
use crate::threads;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

/// The new bytes of some nodes, which change together. One that has none goes back to how it was shipped.
pub(crate) type Step = BTreeMap<NodeId, Option<Vec<u8>>>;

pub(crate) struct Workspace<'a> {
    pub tree: Tree,
    pub originals: Box<dyn Originals + 'a>,
    /// With the game's profile.
    pub decisions: Decisions,
    edits: Edits,
    pub new_files: Vec<NewFile>,
    /// The settings that hold for one edit alone, as those of a mod do.
    pub mod_settings: HashMap<NodeId, BuildSettings>,
    /// The references that were named beside those of `decisions`, and a stream that is sent to an offset.
    pub claims: Claims,
    pub by_hand: Option<(NodeId, usize)>,
}

/// One of the game's files, as it was written.
struct Written {
    path: PathBuf,
    is_unchanged: bool,
}

impl<'a> Workspace<'a> {
    pub fn new(tree: Tree, originals: impl Originals + 'a, decisions: Decisions) -> Self {
        Self {
            tree,
            originals: Box::new(originals),
            decisions,
            edits: Edits::new(),
            new_files: Vec::new(),
            mod_settings: HashMap::new(),
            claims: Claims::default(),
            by_hand: None,
        }
    }

    /// The same workspace, where its files come from elsewhere.
    pub fn over<'b>(self, originals: impl Originals + 'b) -> Workspace<'b> {
        let Self { tree, decisions, edits, new_files, mod_settings, claims, by_hand, .. } = self;
        Workspace {
            tree,
            originals: Box::new(originals),
            decisions,
            edits,
            new_files,
            mod_settings,
            claims,
            by_hand,
        }
    }

    pub fn walk(&self) -> Walk<'_> {
        Walk { tree: &self.tree, originals: &*self.originals, edits: &self.edits }
    }

    pub fn edits(&self) -> &Edits {
        &self.edits
    }

    /// Takes a step, and returns the one that undoes it.
    pub fn change(&mut self, step: Step) -> Step {
        let swap = |(id, bytes): (NodeId, Option<Vec<u8>>)| match bytes {
            Some(bytes) if sha256(&bytes) != self.tree[id].hash => (id, self.edits.insert(id, bytes)),
            _ => (id, self.edits.remove(&id)),
        };
        step.into_iter().map(swap).collect()
    }

    /// Takes new bytes for some nodes.
    pub fn take(&mut self, payloads: Edits) {
        self.change(payloads.into_iter().map(|(id, bytes)| (id, Some(bytes))).collect());
    }

    /// The bytes of some nodes as they were shipped. It fails if only an edit of one is left.
    pub fn shipped(&self, ids: impl IntoIterator<Item = NodeId>) -> Result<Edits, Error> {
        let check = |id: NodeId, bytes: &[u8]| {
            let is_plain_file = self.tree[id].parent == ROOT && self.tree[id].asset.is_some();
            if is_plain_file
                && self.tree[id].hash != Default::default()
                && sha256(bytes) != self.tree[id].hash
            {
                return Err(Error::Missing { what: "the unedited file" });
            }
            Ok(bytes.to_vec())
        };
        Ok(self.walk().unedited().map(ids, |seen| check(seen.id, seen.bytes))?.into_iter().collect())
    }

    /// Each edit that is longer than its game can take.
    fn too_large(&self, rules: &Rules) -> Vec<Error> {
        let mut ids: Vec<_> = self.edits.keys().copied().collect();
        ids.sort_unstable();
        let check = |id: NodeId| {
            let len = self.edits[&id].len();
            let most = rules.limits(&self.tree, id).most_bytes?.max(self.tree[id].len);
            let reason = || too_long(&rules.form(&self.tree, id), len, most);
            (len > most).then(|| Error::at(self.tree.name(id))(Error::refused(reason())))
        };
        ids.into_iter().filter_map(check).collect()
    }

    /// The settings for each edit of a mod, and for what holds it. That may do what any of its mods allows.
    fn settings_around_mods(&self, general: &BuildSettings) -> HashMap<NodeId, BuildSettings> {
        let mut all = HashMap::new();
        for (&edit, of_mod) in &self.mod_settings {
            for id in self.tree.ancestors(edit) {
                let of_mod = BuildSettings { unpacked: of_mod.unpacked && id == edit, ..of_mod.clone() };
                let merged = all.get(&id).unwrap_or(general).over(&of_mod);
                all.insert(id, merged);
            }
        }
        all
    }

    /// Packs and places the edits. `sizes` is filled even if they do not fit.
    pub fn build(&self, options: &BuildOptions, sizes: &Sizes) -> Result<Built, Error> {
        let settings = options.settings().over(&self.decisions.settings);
        let mut new_files = NewFiles::new();
        for file in self.new_files.iter().filter(|file| file.holder != ROOT) {
            new_files.entry(file.holder).or_default().push((file.path.clone(), file.bytes.clone()));
        }
        let rules = Rules::new(&self.decisions.asset);
        Error::unless_any(self.too_large(&rules))?;
        let claims = self.claims.clone().with(&self.decisions, &self.tree)?;
        build::build(
            self.walk(),
            &Request {
                mod_settings: self.settings_around_mods(&settings),
                settings,
                known_target: self.decisions.known_target(&self.tree),
                repack: options.repack,
                watcher: options.watcher,
                rules,
                claims,
                new_files,
                by_hand: self.by_hand,
                sizes,
            },
        )
    }

    /// Builds the game, and hands over its files and any patch. `report` has what is already known.
    pub fn write(
        &self,
        to: &dyn Destination,
        options: &BuildOptions,
        mut report: Report,
    ) -> Result<Report, Error> {
        let tree = &self.tree;
        if tree.is_folder && options.patch.is_some_and(|format| format != PatchFormat::Zip) {
            return Err(Error::BadPatch { reason: "the patch of a folder must be a zip".into() });
        }
        let Built { mut files, report: built } = self.build(options, &Sizes::default())?;
        report.append(built);
        if let Some(image) = tree.outermost_image() {
            report.bundle = tree[image].bundle();
            if let Some(sheet) = tree[image].index {
                let bytes = files.get(&sheet).cloned().map_or_else(|| self.walk().file(sheet), Ok)?;
                report.cue = Cue::parse(&bytes).or(report.cue);
            }
        }
        let patcher = Patcher::new(options.patch);
        let game_files = tree[ROOT].children.iter().map(|&id| (id, files.remove(&id))).collect();
        let written = threads::map_owned(game_files, |(id, new)| {
            self.write_file(id, new, &patcher, to, options.all_files).map_err(self.walk().blame(id))
        });
        for Written { path, is_unchanged } in Error::gather(written)?.into_iter().flatten() {
            report.unchanged.extend(is_unchanged.then(|| path.clone()));
            report.files.push(path);
        }
        for NewFile { holder, path, bytes, is_executable } in &self.new_files {
            let mut name = format!("{}:{path}", tree.name(*holder));
            if *holder == ROOT {
                name = format!("{EDITABLE}/{path}");
                patcher.add(path.as_ref(), &[], bytes, None)?;
                to.write(path.as_ref(), bytes.into(), *is_executable)?;
                report.files.push(path.into());
            }
            report.changes.push(Change::Added { name, bytes: bytes.len() });
        }
        tree.folders.iter().try_for_each(|folder| to.folder(folder))?;
        Ok(Report { patch: patcher.finish()?, ..report })
    }

    /// A file beside an image is written only if it has changed, unless `all_files` are wanted.
    fn write_file(
        &self,
        id: NodeId,
        new: Option<Vec<u8>>,
        patcher: &Patcher,
        to: &dyn Destination,
        all_files: bool,
    ) -> Result<Option<Written>, Error> {
        let node = &self.tree[id];
        let is_image = self.tree.outermost_image() == Some(id);
        let is_beside = !self.tree.is_folder && !is_image;
        let old = match new {
            None => None,
            Some(_) if patcher.is_wanted() && node.asset.is_some() => self.shipped([id])?.remove(&id),
            Some(_) if patcher.is_wanted() || is_beside => Some(self.walk().unedited().file(id)?),
            Some(_) => None,
        };
        let differs = old != new || self.edits.contains_key(&id);
        let is_changed = new.is_some() && differs;
        if !is_changed && is_beside && !all_files {
            return Ok(None);
        }
        let bytes = new.map_or_else(|| self.walk().file(id), Ok)?;
        if is_changed || is_image {
            patcher.add(
                node.path(),
                old.as_ref().unwrap_or(&bytes),
                &bytes,
                if is_image { node.bundle() } else { None },
            )?;
        }
        to.write(node.path(), bytes.into(), node.is_executable())?;
        Ok(Some(Written { path: node.path().into(), is_unchanged: !is_changed && is_beside }))
    }

    /// The mod of the edits, whether they fit or not. `user` has the decisions without the profile.
    pub fn to_mod(&self, user: &Decisions, given: &BuildOptions) -> Result<Vec<u8>, Error> {
        let settings = given.settings().over(&self.decisions.settings);
        let shipped = self.shipped(self.edits.keys().copied())?;
        let reader = LineReader::new(&self.decisions);
        mod_file::write(
            self.walk(),
            &shipped,
            &self.new_files,
            Decisions { settings, ..user.clone() },
            &reader,
        )
    }
}

#[test]
fn a_step_of_several_assets_is_undone_as_one() {
    use crate::game::model::{Memory, Node};

    let mut tree = Tree::new(true, false);
    let [bank, index] =
        [b"bank", b"rows"].map(|bytes| tree.add(ROOT, Node { hash: sha256(bytes), ..Node::file("", false) }));
    let files = Memory::new();
    let mut workspace = Workspace::new(tree, crate::game::walk::InGame(&files), Decisions::default());
    workspace.change([(bank, Some(b"first".into()))].into());
    let before = workspace.edits().clone();
    let undo = workspace.change([(bank, Some(b"bank".into())), (index, Some(b"second".into()))].into());
    assert_eq!(workspace.edits().keys().collect::<Vec<_>>(), [&index]);
    workspace.change(undo);
    assert_eq!(workspace.edits(), &before);
}

/// Says that an asset has `len` bytes where the game takes `most`. A sound is told of in seconds.
fn too_long(form: &Form, len: usize, most: usize) -> String {
    let seconds = |bytes| form.settings::<Sound>().seconds(bytes).filter(|_| form.is::<Sound>());
    let Some((long, longest)) = seconds(len).zip(seconds(most)) else {
        return format!("it has {len} bytes, and the game takes at most {most}");
    };
    let longest = (longest * 10.0).floor() / 10.0;
    format!("it lasts {long:.1} seconds, and the game takes at most {longest:.1}, which are {most} bytes")
}
