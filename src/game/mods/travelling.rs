//! The mod: a zip of `rnc-mod.json`, `rnc.toml` and a BPS delta for each asset.

use super::bps;
use super::delta::bad;
use super::identity::{Finder, Identity};
use crate::game::model::{
    BuildOptions, DECISIONS, Edits, Error, Hash, NodeId, ROOT, Tree, sha256, unzip, without_top_folder, zip,
};
use crate::game::stored::decisions::{Decisions, Paths, Rules, is_pattern, key_of};
use crate::game::stored::manifest::{Versioned, check_version, text_of};
use crate::game::stored::schema::{SettingsRecord, is_default};
use crate::{Format, Named};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

const VERSION: u64 = 1;
pub(crate) const CONTENTS: &str = "rnc-mod.json";

/// How many files beside a new one are named, so that another release has one of them.
const NEIGHBOURS: usize = 4;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Contents {
    version: u64,
    /// The deltas are numbered through both lists.
    pub changes: Vec<Edit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub new_files: Vec<NewFile>,
    /// What each name in `rnc.toml` stands for. The empty one is the image.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub names: BTreeMap<String, Name>,
    /// How the author's game was read, if a search may not find that by itself.
    #[serde(skip_serializing_if = "is_default")]
    pub flat: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<SettingsRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Edit {
    #[serde(flatten)]
    pub asset: Identity,
    pub becomes: Hash,
}

#[derive(Serialize, Deserialize)]
pub(super) struct NewFile {
    /// From the folder of the files `beside`, or from the top of the game if there are none.
    pub path: String,
    pub beside: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Name {
    #[serde(flatten)]
    pub node: Identity,
    /// The hash of what holds it, on which its room depends.
    pub within: Hash,
}

pub(crate) struct Mod {
    pub(super) contents: Contents,
    pub(super) decisions: Decisions,
    pub(super) deltas: Vec<Vec<u8>>,
}

fn delta_name(nth: usize) -> PathBuf {
    format!("{nth}.delta").into()
}

/// What holds the file that a node is or lies in, and that file's folder in it.
pub(super) fn home(tree: &Tree, id: NodeId) -> Option<(NodeId, String)> {
    let (id, path) = tree.ancestors(id).find_map(|it| Some((it, tree[it].inner_path()?)))?;
    Some((tree[id].parent, path[..path.rfind('/').map_or(0, |slash| slash + 1)].into()))
}

impl Mod {
    /// It is `None` for any other kind of file.
    pub fn read(bytes: &[u8]) -> Result<Option<Self>, Error> {
        if !bytes.starts_with(b"PK") {
            return Ok(None);
        }
        let mut files = without_top_folder(unzip(bytes)?, |path| path == Path::new(CONTENTS));
        let Some(text) = files.remove(Path::new(CONTENTS)) else { return Ok(None) };
        let damaged = |why: &dyn std::fmt::Display| bad(format!("bad {CONTENTS}: {why}"));
        let text = text_of(&text).map_err(|why| damaged(&why))?;
        let Versioned { version } = serde_json::from_str(text).map_err(|why| damaged(&why))?;
        check_version(version, VERSION).map_err(|why| damaged(&why))?;
        let contents: Contents = serde_json::from_str(text).map_err(|why| damaged(&why))?;
        let toml = files.remove(Path::new(DECISIONS)).unwrap_or_default();
        let decisions = Decisions::parse(text_of(&toml).map_err(|why| damaged(&why))?)?;
        let deltas = (0..contents.changes.len() + contents.new_files.len()).map(|nth| {
            files
                .remove(&delta_name(nth))
                .ok_or_else(|| bad(format!("the mod lacks {}", delta_name(nth).display())))
        });
        Ok(Some(Self { deltas: deltas.collect::<Result<_, _>>()?, contents, decisions }))
    }

    /// The zip for `edits`, which were `old`, and for new files. Each of those has its holder and its path in that.
    pub fn write(
        tree: &Tree,
        [old, edits]: [&Edits; 2],
        new_files: &[(NodeId, String, &[u8])],
        decisions: &Decisions,
        options: &BuildOptions,
    ) -> Result<Vec<u8>, Error> {
        let (finder, mut contents, mut deltas) = (
            Finder::new(tree),
            Contents { version: VERSION, flat: tree.is_flat, ..Contents::default() },
            Vec::new(),
        );
        for (id, _) in tree.assets().filter(|(id, _)| edits.contains_key(id)) {
            let old = old.get(&id).ok_or_else(|| {
                Error::at(tree[id].asset_path())(Error::Missing { what: "the unedited payload" })
            })?;
            contents.changes.push(Edit { asset: finder.identify(id), becomes: sha256(&edits[&id]) });
            deltas.push(bps::make(old, &edits[&id]));
            let settings = tree[id]
                .stream()
                .map(|it| it.settings)
                .filter(|it| it.key.is_some() || ![Format::Standard, Format::Old].contains(&it.format));
            contents.settings = contents.settings.take().or(settings.map(Into::into));
        }
        let mut folders = HashMap::<_, Vec<_>>::new();
        for id in
            tree.descendants(ROOT).filter(|&id| !new_files.is_empty() && tree[id].inner_path().is_some())
        {
            folders.entry(home(tree, id)).or_default().push(tree.label(id));
        }
        for &(holder, ref path, bytes) in new_files {
            let starts = path.rmatch_indices('/').map(|(slash, _)| slash + 1).chain([0]);
            let found = starts
                .into_iter()
                .find_map(|start| Some((start, folders.get(&Some((holder, path[..start].into())))?)));
            let (start, beside) = found.map_or((0, Vec::new()), |(start, all)| {
                (start, all.iter().step_by(all.len().div_ceil(NEIGHBOURS)).cloned().collect())
            });
            contents.new_files.push(NewFile { path: path[start..].into(), beside });
            deltas.push(bps::make(&[], bytes));
        }
        let decisions = settings(&finder, decisions, options, &mut contents.names);
        let text = serde_json::to_vec(&contents).expect("every field can be written");
        let deltas = deltas.into_iter().enumerate().map(|(nth, delta)| (delta_name(nth), delta));
        zip(deltas.chain([(CONTENTS.into(), text), (DECISIONS.into(), decisions.write().into())]).collect())
    }
}

/// The user's decisions with the flags of this build. Each name that stays is put into `names`.
fn settings(
    finder: &Finder,
    decisions: &Decisions,
    options: &BuildOptions,
    names: &mut BTreeMap<String, Name>,
) -> Decisions {
    let (tree, mut all) = (finder.tree, decisions.clone());
    (all.target, all.checksum) =
        (options.target.map(|it| it.name().into()), options.checksum.map(|it| Named::NAME(it).into()));
    (all.relocate, all.use_padding, all.keep_length) =
        (options.relocate, options.use_padding, options.keep_length);
    (all.favor_speed, all.unpacked, all.new_files, all.expand) =
        (options.favor_speed, options.unpacked, false, options.expand);
    all.free = options.free.iter().map(|it| [it.start, it.end]).collect();
    let mut name = |id: NodeId| {
        let own = if Some(id) == tree.image() {
            String::new()
        } else {
            tree[id].renamed_from.clone().or(tree[id].asset.clone()).unwrap_or_else(|| tree.label(id))
        };
        names.insert(own.clone(), Name { node: finder.identify(id), within: tree[tree[id].parent].hash });
        own
    };
    let mut known: HashMap<_, _> = tree.by_name().into_iter().map(|(path, id)| (key_of(&path), id)).collect();
    let assets: HashMap<_, _> = tree
        .assets()
        .flat_map(|(id, _)| {
            tree[id].asset.iter().chain(&tree[id].renamed_from).map(move |it| (key_of(it), id))
        })
        .collect();
    assets.iter().for_each(|(key, id)| _ = known.entry(key.clone()).or_insert(*id));
    for claim in all.confirm.iter_mut().chain(&mut all.reject) {
        let asset = claim.asset.as_ref().and_then(|it| assets.get(&key_of(it)).copied());
        let within = claim.within.as_ref().and_then(|it| known.get(&key_of(it)).copied());
        claim.within = within.or(asset.map(|id| tree[id].parent)).or(tree.image()).map(&mut name);
        claim.asset = asset.map(&mut name);
    }
    for listed in &mut all.stream {
        listed.within = listed
            .within
            .as_ref()
            .and_then(|it| known.get(&key_of(it)).copied())
            .or(tree.image())
            .map(&mut name);
    }
    tree.image().filter(|_| !all.free.is_empty()).map(&mut name);

    // A rule that names assets one by one, or gives room, is about those that it holds for in this game.
    all.asset.retain(|rule| !rule.guessed);
    let (rules, mut holds_for) = (all.asset.clone(), vec![Vec::new(); all.asset.len()]);
    let by_path = Rules::new(&rules);
    for (id, _) in tree.assets() {
        by_path.numbers_of(&tree[id]).into_iter().for_each(|nth| holds_for[nth].push(id));
    }
    for (rule, ids) in all.asset.iter_mut().zip(holds_for) {
        if rule.room.is_some() || !rule.path.all().iter().any(|it| is_pattern(it)) {
            rule.path = Paths::of(ids.into_iter().map(&mut name).collect());
        }
    }
    all.asset.retain(|rule| !rule.path.all().is_empty());
    all
}
