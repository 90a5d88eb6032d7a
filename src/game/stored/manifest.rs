//! The manifest of an extract folder: the facts of the original, as a tree and as JSON.

use super::schema::{
    Conversions, Document, FileRecord, GameKind, Name, PlainRecord, ReferenceRecord, StreamRecord,
};
use crate::game::model::names::is_inside;
use crate::game::model::{
    Error, Hash, Holds, Node, NodeId, ORIGINALS, Place, ROOT, Reference, Role, Stream, Tree,
};
use crate::media::bundle::BUNDLES;
use crate::media::sky;
use serde::Deserialize;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

const VERSION: u64 = 3;

/// Versions 1 and 2 do not say which media open a file. These are all that there were.
const EARLY_MEDIA: [&str; 7] = ["raw-cd", "dump", "rnca", "amiga", "iso", "fat", "program"];

pub(crate) struct Manifest {
    pub tree: Tree,
    /// Where the game was, and the hash of its whole path.
    pub source: Option<PathBuf>,
    pub source_hash: Option<Hash>,
    /// The text of the cue sheet that named the image.
    pub cue: Option<String>,
    pub profile: Option<String>,
    pub converted: Conversions,
}

fn bad(reason: impl Display) -> Error {
    Error::BadManifest { reason: reason.to_string() }
}

fn inside<P: AsRef<Path>>(path: P) -> Result<P, Error> {
    match is_inside(path.as_ref()) {
        true => Ok(path),
        false => Err(bad(format!("the name \"{}\" leads outside its folder", path.as_ref().display()))),
    }
}

/// The text of a file that a user may have saved. Notepad puts a mark in front.
pub(crate) fn text_of(bytes: &[u8]) -> Result<&str, &'static str> {
    let text = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    Ok(text.ok_or("it must be saved as UTF-8")?.trim_start_matches('\u{feff}'))
}

/// Refuses a stored file of a version that is not one of the first `newest`.
pub(crate) fn check_version(version: u64, newest: u64) -> Result<(), String> {
    match (1..=newest).contains(&version) {
        true => Ok(()),
        false => Err(format!(
            "it has version {version}, and this rnc reads up to version {newest}: try a newer rnc"
        )),
    }
}

/// It is read first, as the other fields of a later version cannot be.
#[derive(Deserialize)]
pub(crate) struct Versioned {
    pub version: u64,
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let text = text_of(bytes).map_err(bad)?;
        let document = serde_json::from_str::<Document>(text).map_err(bad);
        let version = match &document {
            Ok(document) => document.version,
            Err(_) => serde_json::from_str::<Versioned>(text).map_err(bad)?.version,
        };
        check_version(version, VERSION).map_err(bad)?;
        let Document { source, source_sha256, kind, cue, flat, folders, files, profile, converted, .. } =
            document?;
        converted
            .iter()
            .flat_map(|(asset, it)| it.files.keys().map(move |suffix| format!("{asset}{suffix}")))
            .try_for_each(|path| inside(path).map(drop))?;
        if kind == GameKind::Image && files.is_empty() {
            return Err(bad("an image needs a file"));
        }
        let mut loader =
            Loader { tree: Tree::new(kind == GameKind::Folder, flat), version, references: Vec::new() };
        loader.tree.folders = folders.iter().map(|folder| inside(folder.path())).collect::<Result<_, _>>()?;
        loader.files(ROOT, files)?;
        Ok(Self {
            tree: loader.finish()?,
            source: source.as_ref().map(Name::path),
            source_hash: source_sha256,
            profile,
            converted,
            cue,
        })
    }

    pub fn write(&self) -> Vec<u8> {
        let tree = &self.tree;
        let document = Document {
            version: VERSION,
            source: self.source.as_deref().map(Name::of),
            source_sha256: self.source_hash,
            kind: if tree.is_folder { GameKind::Folder } else { GameKind::Image },
            cue: self.cue.clone(),
            flat: tree.is_flat,
            folders: tree.folders.iter().map(|folder| Name::of(folder)).collect(),
            files: file_records(tree, ROOT),
            profile: self.profile.clone(),
            converted: self.converted.clone(),
        };
        let mut text = serde_json::to_vec_pretty(&document).expect("every field can be written");
        text.push(b'\n');
        text
    }
}

struct Loader {
    tree: Tree,
    version: u64,
    /// They can name a node that comes later.
    references: Vec<(NodeId, Vec<ReferenceRecord>)>,
}

impl Loader {
    fn media(&self, recorded: Vec<String>) -> Vec<String> {
        if self.version < 3 && recorded.is_empty() { EARLY_MEDIA.map(String::from).into() } else { recorded }
    }

    fn files(&mut self, parent: NodeId, files: Vec<FileRecord>) -> Result<(), Error> {
        let (mut by_path, mut indexes) = (HashMap::new(), Vec::new());
        for file in files {
            let path = if parent == ROOT { inside(file.path.path())? } else { file.path.path() };
            let is_opened = !file.streams.is_empty() || !file.plain.is_empty() || !file.members.is_empty();
            let (copy, asset) = match file.copy.map(inside).transpose()? {
                None if parent == ROOT => return Err(bad(format!("{} has no copy", path.display()))),
                Some(copy) if is_opened || Path::new(&copy).starts_with(ORIGINALS) => (Some(copy), None),
                asset => (None, asset),
            };
            let node = Node {
                hash: file.sha256,
                asset,
                renamed_from: file.renamed_from,
                looks_like: file.looks_like,
                bundle: BUNDLES.iter().find(|bundle| file.opened_as == [bundle.id]),
                media: self.media(file.opened_as),
                media_names: file.media,
                ..Node::new(
                    Role::File { path: path.clone(), is_executable: file.executable, copy },
                    file.bytes,
                )
            };
            if node.bundle.is_some() == file.members.is_empty()
                || node.bundle.is_some() && file.streams.len() + file.plain.len() > 0
            {
                return Err(bad(format!("{} does not have what its medium holds", path.display())));
            }
            let id = self.tree.add(parent, node);
            if by_path.insert(path.clone(), id).is_some() && parent == ROOT {
                return Err(bad(format!("it lists {} twice", path.display())));
            }
            indexes.extend(file.index.map(|index| (id, index.path())));
            self.files(id, file.members)?;
            self.streams(id, file.streams)?;
            for PlainRecord { copy, renamed_from, path, looks_like, bytes, sha256 } in file.plain {
                let asset = Some(inside(copy)?);
                self.tree.add(
                    id,
                    Node {
                        hash: sha256,
                        asset,
                        renamed_from,
                        looks_like,
                        ..Node::new(Role::Plain { path }, bytes)
                    },
                );
            }
        }
        for (id, index) in indexes {
            let found =
                by_path.get(&index).ok_or_else(|| bad(format!("it lacks the index {}", index.display())))?;
            self.tree[id].index = Some(*found);
        }
        Ok(())
    }

    fn streams(&mut self, parent: NodeId, streams: Vec<StreamRecord>) -> Result<(), Error> {
        for record in streams {
            let len = self.tree[parent].len;
            if record.offset >= len || record.stream_bytes > len || record.header_bytes > len {
                return Err(bad(format!("the stream of {} lies outside its file", record.payload)));
            }
            let first = |keys: &str| u16::from_str_radix(keys.get(2..6).unwrap_or_default(), 16).unwrap_or(0);
            let stream = Stream {
                offset: record.offset,
                len: record.stream_bytes,
                hash: record.stream_sha256,
                path: record.path,
                room: record.room,
                padding: record.padding,
                settings: record.settings.try_into().map_err(bad)?,
                possible_keys: record.possible_keys.map(|keys| (first(&keys), keys)),
                references: Vec::new(),
                header_bytes: record.header_bytes,
                is_whole: record.room.is_none(),
                is_written_unpacked: false,
            };
            let node = Node {
                hash: record.payload_sha256,
                asset: Some(inside(record.payload)?),
                renamed_from: record.renamed_from,
                looks_like: record.looks_like,
                media: self.media(record.opened_as),
                ..Node::new(Role::Payload(stream.into()), record.payload_bytes)
            };
            let id = self.tree.add(parent, node);
            self.references.push((id, record.references));
            self.streams(id, record.streams)?;
        }
        Ok(())
    }

    fn finish(self) -> Result<Tree, Error> {
        let Self { mut tree, version, references } = self;
        let by_name = tree.by_name();
        let mut sky_disks = HashSet::new();
        for (id, records) in references {
            for ReferenceRecord { holds, file, at, encoding, base, align, unit, suggested } in records {
                let name =
                    file.map(|file| file.path().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
                let lost =
                    |name| bad(format!("a reference lies in {name}, which is not one of the game's files"));
                let node = name.map_or(Ok(tree[id].parent), |name| {
                    by_name.get(&name).copied().ok_or_else(|| lost(name))
                })?;
                let reference = Reference {
                    place: Place { node, at },
                    encoding,
                    base,
                    align,
                    unit,
                    is_doubt: suggested,
                    ..Reference::new(holds)
                };
                match holds {
                    Holds::SkyEntry => drop(sky_disks.insert((tree[id].parent, node))),
                    Holds::SkyHeader => {}
                    _ => {
                        tree[id].stream_mut().into_iter().for_each(|stream| stream.references.push(reference))
                    }
                }
            }
        }
        // Version 2 has the rows of sky.dnr as references, and version 1 only has the file.
        let beside =
            |&id: &NodeId| Some((id, *by_name.get(tree[id].path().with_extension("dnr").to_str()?)?));
        sky_disks.extend(tree[ROOT].children.iter().filter(|_| version == 1).filter_map(beside));
        for (disk, index) in sky_disks {
            if disk != index && [disk, index].map(|id| tree[id].parent) == [ROOT; 2] {
                (tree[disk].media, tree[disk].index) = (vec![sky::ID.into()], Some(index));
            }
        }
        Ok(tree)
    }
}

fn file_records(tree: &Tree, parent: NodeId) -> Vec<FileRecord> {
    let plain = |&id: &NodeId| {
        let Node { role: Role::Plain { path }, asset, renamed_from, looks_like, len, hash, .. } =
            tree[id].clone()
        else {
            return None;
        };
        Some(PlainRecord { copy: asset?, renamed_from, path, looks_like, bytes: len, sha256: hash })
    };
    let file = |&id: &NodeId| {
        let node = &tree[id];
        let Role::File { path, is_executable, copy } = &node.role else { return None };
        Some(FileRecord {
            path: Name::of(path),
            executable: *is_executable,
            bytes: node.len,
            sha256: node.hash,
            copy: node.asset.clone().or(copy.clone()),
            renamed_from: node.renamed_from.clone(),
            looks_like: node.looks_like.clone(),
            media: node.media_names.clone(),
            opened_as: node.bundle.map_or(node.media.clone(), |bundle| vec![bundle.id.into()]),
            index: node.index.map(|index| Name::of(tree[index].path())),
            streams: stream_records(tree, id),
            plain: node.children.iter().filter_map(plain).collect(),
            members: file_records(tree, id),
        })
    };
    tree[parent].children.iter().filter_map(file).collect()
}

fn stream_records(tree: &Tree, parent: NodeId) -> Vec<StreamRecord> {
    let reference = |&Reference { holds, place, encoding, base, align, unit, is_doubt, .. }: &Reference| {
        let file = (place.node != parent && holds != Holds::Chain).then(|| Name::Text(tree.name(place.node)));
        ReferenceRecord { holds, file, at: place.at, encoding, base, align, unit, suggested: is_doubt }
    };
    let record = |&id: &NodeId| {
        let (node, stream) = (&tree[id], tree[id].stream()?);
        Some(StreamRecord {
            payload: node.asset.clone()?,
            renamed_from: node.renamed_from.clone(),
            path: stream.path.clone(),
            looks_like: node.looks_like.clone(),
            payload_bytes: node.len,
            payload_sha256: node.hash,
            offset: stream.offset,
            stream_bytes: stream.len,
            stream_sha256: stream.hash,
            room: stream.room,
            padding: stream.padding,
            settings: stream.settings.into(),
            possible_keys: stream.possible_keys.as_ref().map(|(_, keys)| keys.clone()),
            header_bytes: stream.header_bytes,
            references: stream.references.iter().map(reference).collect(),
            opened_as: node.media.clone(),
            streams: stream_records(tree, id),
        })
    };
    let mut records: Vec<_> = tree[parent].children.iter().filter_map(record).collect();
    records.sort_by_key(|record| record.offset);
    records
}
