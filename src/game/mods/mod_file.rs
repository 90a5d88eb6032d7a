//! The file of a mod: a zip of `rnc-mod.json`, `rnc.toml` and a BPS delta for each asset.
#![allow(missing_docs, reason = "only the front ends of this project see what has none")]

use super::bps;
use super::delta::bad;
use super::identity::{Finder, Identity};
use super::settings::{self, Named};
use crate::Format;
use crate::game::model::is_default;
use crate::game::model::{
    DECISIONS, Edits, Error, Hash, NodeId, Packing, ROOT, Tree, sha256, unzip, without_top_folder, zip,
};
use crate::game::stored::decisions::Decisions;
use crate::game::stored::lines::{LineReader, changed_lines};
use crate::game::stored::schema::PackingRecord;
use crate::game::stored::text::{Versioned, check_version, text_of};
use crate::game::walk::Walk;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

const VERSION: u64 = 1;
pub(crate) const CONTENTS: &str = "rnc-mod.json";

/// It has the changed cells of each asset, only to be shown. They lie apart, as earlier releases refuse a key of the
/// contents that they do not know.
const CELLS: &str = "cells.json";

/// How many files beside a new one are named, so that another release has one of them.
const NEIGHBOURS: usize = 4;

/// A file that a game gains: what holds it, and its path in that.
pub(crate) struct NewFile {
    pub holder: NodeId,
    pub path: String,
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Contents {
    version: u64,
    /// The deltas are numbered through both lists.
    pub changes: Vec<EditRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub new_files: Vec<NewFileRecord>,
    /// What each name in `rnc.toml` stands for. The empty one is the image.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub names: BTreeMap<String, Named>,
    /// How the author's game was read, if a search may not find that by itself.
    #[serde(skip_serializing_if = "is_default")]
    pub flat: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<PackingRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct EditRecord {
    #[serde(flatten)]
    pub asset: Identity,
    pub becomes: Hash,
}

#[derive(Serialize, Deserialize)]
pub(super) struct NewFileRecord {
    /// From the folder of the files `beside`, or from the top of the game if there are none.
    pub path: String,
    pub beside: Vec<String>,
}

pub(crate) struct Mod {
    pub(super) contents: Contents,
    pub(super) decisions: Decisions,
    pub(super) deltas: Vec<Vec<u8>>,
    cells: Vec<Vec<String>>,
}

/// What a mod says of itself, and what it changes.
#[derive(Serialize)]
pub struct ModSummary {
    pub about: String,
    pub changes: Vec<ModChange>,
    /// As the lines of an `rnc.toml`.
    pub settings: Vec<String>,
}

#[derive(Serialize)]
pub struct ModChange {
    pub asset: String,
    /// A new file has none.
    pub old_bytes: Option<usize>,
    pub new_bytes: usize,
    /// For records: each cell as it was, behind a `-`, and as it becomes, behind a `+`.
    pub lines: Vec<String>,
}

fn delta_name(nth: usize) -> PathBuf {
    format!("{nth}.delta").into()
}

/// What holds the file that a node is or lies in, and that file's folder in it.
pub(super) fn home(tree: &Tree, id: NodeId) -> Option<(NodeId, String)> {
    let (id, path) = tree.ancestors(id).find_map(|id| Some((id, tree[id].inner_path()?)))?;
    Some((tree.holder(id), path[..path.rfind('/').map_or(0, |slash| slash + 1)].into()))
}

impl Mod {
    /// It is `None` for any other kind of file.
    pub fn read(bytes: &[u8]) -> Result<Option<Self>, Error> {
        if !bytes.starts_with(b"PK") {
            return Ok(None);
        }
        let mut files = without_top_folder(unzip(bytes)?, |path| path == Path::new(CONTENTS));
        let Some(json) = files.remove(Path::new(CONTENTS)) else { return Ok(None) };
        let contents = Contents::parse(&json).map_err(|why| bad(format!("bad {CONTENTS}: {why}")))?;
        let toml = files.remove(Path::new(DECISIONS)).unwrap_or_default();
        let decisions = Decisions::parse(text_of(&toml).map_err(bad)?)?;
        let mut deltas = Vec::new();
        for name in (0..contents.changes.len() + contents.new_files.len()).map(delta_name) {
            deltas.push(files.remove(&name).ok_or_else(|| bad(format!("the mod lacks {}", name.display())))?);
        }
        let cells = files.remove(Path::new(CELLS)).map(|json| serde_json::from_slice(&json)).transpose();
        let cells = cells.map_err(|why| bad(format!("bad {CELLS}: {why}")))?.unwrap_or_default();
        Ok(Some(Self { contents, decisions, deltas, cells }))
    }

    pub fn summary(&self) -> Result<ModSummary, Error> {
        let edits = self.contents.changes.iter().map(|edit| (edit.asset.to_string(), true));
        let added = self.contents.new_files.iter().map(|file| (file.path.clone(), false));
        let mut changes = Vec::new();
        for ((asset, is_edit), delta) in edits.chain(added).zip(&self.deltas) {
            let [old_bytes, new_bytes] = bps::lengths(delta)?;
            let lines = self.cells.get(changes.len()).cloned().unwrap_or_default();
            changes.push(ModChange { asset, old_bytes: is_edit.then_some(old_bytes), new_bytes, lines });
        }
        let settings =
            toml::to_string(&self.decisions.settings).map_err(bad)?.lines().map(String::from).collect();
        Ok(ModSummary {
            about: self.decisions.about.clone().unwrap_or_default().to_string(),
            changes,
            settings,
        })
    }
}

impl Contents {
    fn parse(json: &[u8]) -> Result<Self, String> {
        let text = text_of(json)?;
        let Versioned { version } = serde_json::from_str(text).map_err(|why| why.to_string())?;
        check_version(version, VERSION)?;
        serde_json::from_str(text).map_err(|why| why.to_string())
    }
}

/// The mod of a walk's edits, which were `shipped`, and of some new files.
pub(crate) fn write(
    walk: Walk,
    shipped: &Edits,
    new_files: &[NewFile],
    decisions: Decisions,
    reader: &LineReader,
) -> Result<Vec<u8>, Error> {
    let tree = walk.tree;
    let finder = Finder::new(tree, &HashMap::new());
    let mut contents = Contents { version: VERSION, flat: tree.is_flat, ..Contents::default() };
    let mut deltas = Vec::new();
    let mut cells = Vec::new();
    for (id, new) in tree.descendants(ROOT).filter_map(|id| Some((id, walk.edits.get(&id)?))) {
        let old = shipped
            .get(&id)
            .ok_or_else(|| Error::at(tree.name(id))(Error::Missing { what: "the unedited payload" }))?;
        contents.changes.push(EditRecord {
            asset: Identity { sha256: sha256(old), ..finder.identify(id) },
            becomes: sha256(new),
        });
        deltas.push(bps::make(old, new));
        let form = reader.form(tree, id);
        cells.push(changed_lines(&reader.cells(&form, old)?, &reader.cells(&form, new)?));
        let is_unusual = |packing: &Packing| {
            packing.key.is_some() || ![Format::Standard, Format::Old].contains(&packing.format)
        };
        if let Some(packing) = tree[id].stream().map(|stream| stream.packing).filter(is_unusual) {
            contents.settings.get_or_insert(packing.into());
        }
    }
    contents.new_files = new_file_records(tree, new_files);
    deltas.extend(new_files.iter().map(|file| bps::make(&[], &file.bytes)));
    let decisions = settings::for_any_dump(&finder, decisions, &mut contents.names);

    let mut files: BTreeMap<_, _> =
        deltas.into_iter().enumerate().map(|(nth, delta)| (delta_name(nth), delta)).collect();
    files.insert(CONTENTS.into(), serde_json::to_vec(&contents).expect("every field can be written"));
    files.insert(DECISIONS.into(), decisions.write().into());
    if cells.iter().any(|lines| !lines.is_empty()) {
        files.insert(CELLS.into(), serde_json::to_vec(&cells).expect("every text can be written"));
    }
    zip(files)
}

/// Each is placed by the files of the nearest folder that the game has.
fn new_file_records(tree: &Tree, new_files: &[NewFile]) -> Vec<NewFileRecord> {
    let mut folders: HashMap<_, Vec<_>> = HashMap::new();
    for id in tree.descendants(ROOT).filter(|&id| !new_files.is_empty() && tree[id].inner_path().is_some()) {
        folders.entry(home(tree, id)).or_default().push(tree.label(id));
    }
    let record = |NewFile { holder, path, .. }: &NewFile| {
        for start in path.rmatch_indices('/').map(|(slash, _)| slash + 1).chain([0]) {
            if let Some(all) = folders.get(&Some((*holder, path[..start].into()))) {
                let beside = all.iter().step_by(all.len().div_ceil(NEIGHBOURS)).cloned().collect();
                return NewFileRecord { path: path[start..].into(), beside };
            }
        }
        NewFileRecord { path: path.clone(), beside: Vec::new() }
    };
    new_files.iter().map(record).collect()
}
