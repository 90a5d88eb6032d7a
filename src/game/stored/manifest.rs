//! Reads the manifest of an extract folder: the facts of the original.

use super::earlier;
use super::schema::{
    Conversions, Document, FileRecord, GameKind, Name, PlainRecord, ReferenceRecord, StoredHolds,
    StreamRecord,
};
use super::text::{Versioned, check_version, text_of};
use crate::assets::Form;
use crate::game::model::names::is_inside;
use crate::game::model::{
    Container, Error, Hash, Node, NodeId, ORIGINALS, Place, PossibleKeys, ROOT, Reference, Role, Stream, Tree,
};
use crate::media::bundle::BUNDLES;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

pub(super) const VERSION: u64 = 5;

/// What a manifest says beside the tree.
#[derive(Clone, Default)]
pub(crate) struct Facts {
    /// Where the game was, and the hash of its whole path.
    pub source: Option<PathBuf>,
    pub source_hash: Option<Hash>,
    /// The text of the cue sheet that named the image.
    pub cue: Option<String>,
    pub profile: Option<String>,
    pub converted: Conversions,
    /// The hash of the rules that the assets were converted by.
    pub rules: Option<Hash>,
    pub letters: BTreeMap<String, String>,
}

impl Facts {
    /// The forms that the converted files were written by.
    pub fn forms(&self) -> BTreeMap<String, Form> {
        self.converted.iter().map(|(path, conversion)| (path.clone(), conversion.form.clone())).collect()
    }
}

/// Its tree has each stream right in its host, until [`restore`](crate::game::read::restore) opens the media.
#[derive(Clone)]
pub(crate) struct Manifest {
    pub tree: Tree,
    /// The files on each disk that are assets, by their paths there.
    pub plain_files: HashMap<NodeId, Vec<(String, Node)>>,
    pub facts: Facts,
}

fn bad(reason: impl Display) -> Error {
    Error::BadManifest { reason: reason.to_string() }
}

fn inside<P: AsRef<Path>>(path: P) -> Result<P, Error> {
    if is_inside(path.as_ref()) {
        return Ok(path);
    }
    Err(bad(format!("the name \"{}\" leads outside its folder", path.as_ref().display())))
}

pub(super) fn document(bytes: &[u8]) -> Result<Document, Error> {
    let text = text_of(bytes).map_err(bad)?;
    let document = serde_json::from_str::<Document>(text);
    let version = match &document {
        Ok(document) => document.version,
        Err(_) => serde_json::from_str::<Versioned>(text).map_err(bad)?.version,
    };
    check_version(version, VERSION).map_err(bad)?;
    document.map_err(bad)
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let mut document = document(bytes)?;
        earlier::upgrade(&mut document);
        for (asset, conversion) in &document.converted {
            for suffix in conversion.files.keys() {
                inside(format!("{asset}{suffix}"))?;
            }
        }
        if document.kind == GameKind::Image && document.files.is_empty() {
            return Err(bad("an image needs a file"));
        }
        let mut tree = Tree::new(document.kind == GameKind::Folder, document.flat);
        tree.folders =
            document.folders.iter().map(|folder| inside(folder.path())).collect::<Result<_, _>>()?;
        let mut loader = Loader { tree, plain_files: HashMap::new(), references: Vec::new() };
        loader.files(ROOT, document.files)?;
        loader.resolve_references()?;
        let facts = Facts {
            source: document.source.as_ref().map(Name::path),
            source_hash: document.source_sha256,
            cue: document.cue,
            profile: document.profile,
            converted: document.converted,
            rules: document.rules_sha256,
            letters: document.letters,
        };
        Ok(Self { tree: loader.tree, plain_files: loader.plain_files, facts })
    }

    /// Each asset, with the number of its node. A plain file on a disk has that of the disk.
    pub fn assets(&self) -> Vec<(NodeId, &Node)> {
        let mut assets = Vec::new();
        self.add_assets(ROOT, &mut assets);
        assets
    }

    fn add_assets<'a>(&'a self, id: NodeId, assets: &mut Vec<(NodeId, &'a Node)>) {
        if self.tree[id].asset.is_some() {
            assets.push((id, &self.tree[id]));
        }
        self.tree[id].children.iter().for_each(|&child| self.add_assets(child, assets));
        assets.extend(self.plain_files.get(&id).into_iter().flatten().map(|(_, node)| (id, node)));
    }
}

struct Loader {
    tree: Tree,
    plain_files: HashMap<NodeId, Vec<(String, Node)>>,
    /// They can name a node that comes later.
    references: Vec<(NodeId, Vec<ReferenceRecord>)>,
}

impl Loader {
    fn files(&mut self, parent: NodeId, files: Vec<FileRecord>) -> Result<(), Error> {
        let mut by_path = HashMap::new();
        let mut indexes = Vec::new();
        for mut file in files {
            let path = file.path.path();
            let index = file.index.take();
            let id = self.file(parent, file)?;
            if by_path.insert(path.clone(), id).is_some() && parent == ROOT {
                return Err(bad(format!("it lists {} twice", path.display())));
            }
            indexes.extend(index.map(|index| (id, index.path())));
        }
        for (id, index) in indexes {
            let lacking = || bad(format!("it lacks the index {}", index.display()));
            self.tree[id].index = Some(*by_path.get(&index).ok_or_else(lacking)?);
        }
        Ok(())
    }

    fn file(&mut self, parent: NodeId, file: FileRecord) -> Result<NodeId, Error> {
        let path = if parent == ROOT { inside(file.path.path())? } else { file.path.path() };
        let holds_assets = !file.streams.is_empty() || !file.plain.is_empty();
        let bundle = BUNDLES.iter().find(|bundle| file.opened_as == [bundle.id]);
        let is_sound = if bundle.is_some() {
            !file.members.is_empty() && !holds_assets
        } else {
            file.members.is_empty()
        };
        if !is_sound {
            return Err(bad(format!("{} does not have what its medium holds", path.display())));
        }
        let (copy, asset) = match file.copy.map(inside).transpose()? {
            None if parent == ROOT => return Err(bad(format!("{} has no copy", path.display()))),
            Some(copy) if holds_assets || bundle.is_some() || Path::new(&copy).starts_with(ORIGINALS) => {
                (Some(copy), None)
            }
            asset => (None, asset),
        };
        let node = Node {
            hash: file.sha256,
            asset,
            renamed_from: file.renamed_from,
            looks_like: file.looks_like,
            container: bundle.map(Container::Bundle),
            media: if bundle.is_some() { Vec::new() } else { file.opened_as },
            media_names: file.media,
            ..Node::new(Role::File { path, is_executable: file.executable, copy }, file.bytes)
        };
        let id = self.tree.add(parent, node);
        self.files(id, file.members)?;
        self.streams(id, file.streams)?;
        file.plain.into_iter().try_for_each(|plain| self.plain_file(id, plain))?;
        Ok(id)
    }

    fn plain_file(&mut self, disk: NodeId, record: PlainRecord) -> Result<(), Error> {
        let node = Node {
            len: record.bytes,
            hash: record.sha256,
            asset: Some(inside(record.copy)?),
            renamed_from: record.renamed_from,
            looks_like: record.looks_like,
            ..Node::file("", false)
        };
        self.plain_files.entry(disk).or_default().push((record.path, node));
        Ok(())
    }

    fn streams(&mut self, parent: NodeId, mut streams: Vec<StreamRecord>) -> Result<(), Error> {
        streams.sort_by_key(|record| record.offset);
        for record in streams {
            let len = self.tree[parent].len;
            if record.offset >= len || record.stream_bytes > len || record.header_bytes > len {
                return Err(bad(format!("the stream of {} lies outside its file", record.payload)));
            }
            let possible_keys = |in_words: String| PossibleKeys {
                first: u16::from_str_radix(in_words.get(2..6).unwrap_or_default(), 16).unwrap_or(0),
                in_words,
            };
            let stream = Stream {
                position: record.offset,
                len: record.stream_bytes,
                hash: record.stream_sha256,
                path: record.path,
                is_whole: record.room.is_none(),
                room: record.room,
                padding: record.padding,
                packing: record.settings.try_into().map_err(bad)?,
                possible_keys: record.possible_keys.map(possible_keys),
                references: Vec::new(),
                header_bytes: record.header_bytes,
            };
            let node = Node {
                hash: record.payload_sha256,
                asset: Some(inside(record.payload)?),
                renamed_from: record.renamed_from,
                looks_like: record.looks_like,
                media: record.opened_as,
                ..Node::new(Role::Payload(stream.into()), record.payload_bytes)
            };
            let id = self.tree.add(parent, node);
            self.tree[parent].container = Some(Container::Streams);
            self.references.push((id, record.references));
            self.streams(id, record.streams)?;
        }
        Ok(())
    }

    fn resolve_references(&mut self) -> Result<(), Error> {
        self.references.retain(|(_, records)| !records.is_empty());
        let by_name = if self.references.is_empty() { HashMap::new() } else { self.tree.by_name() };
        for (id, records) in std::mem::take(&mut self.references) {
            for record in records {
                let StoredHolds::Quantity(holds) = record.holds else { continue };
                let node = match record.file {
                    None => self.tree[id].parent,
                    Some(file) => {
                        let name = file.path().to_string_lossy().replace(MAIN_SEPARATOR, "/");
                        let lost = || {
                            bad(format!("a reference lies in {name}, which is not one of the game's files"))
                        };
                        *by_name.get(&name).ok_or_else(lost)?
                    }
                };
                let reference = Reference {
                    place: Place { node, at: record.at },
                    encoding: record.encoding,
                    base: record.base,
                    align: record.align,
                    unit: record.unit,
                    is_doubt: record.suggested,
                    ..Reference::new(holds)
                };
                self.tree[id].stream_mut().expect("it is a payload").references.push(reference);
            }
        }
        Ok(())
    }
}
