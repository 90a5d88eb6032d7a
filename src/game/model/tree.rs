//! A game as a tree. Each node is a run of bytes that may open into others.

use super::{Error, Hash, Reference, sha256};
use crate::media::bundle::Bundle;
use crate::media::container::Opening;
use crate::{Format, Header, Method, PackOptions, UnpackOptions};
use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::path::{Path, PathBuf};

pub(crate) type NodeId = usize;

/// The game itself. Its children are its files, and an image comes first.
pub(crate) const ROOT: NodeId = 0;

/// The new bytes of each node that a user changed.
pub(crate) type Edits = HashMap<NodeId, Vec<u8>>;

#[derive(Clone)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    pub is_folder: bool,
    /// No medium is opened.
    pub is_flat: bool,
    pub folders: Vec<PathBuf>,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub role: Role,
    pub parent: NodeId,
    pub children: Vec<NodeId>,
    pub len: usize,
    pub hash: Hash,
    /// Its path in an extract folder, if a user may edit it.
    pub asset: Option<String>,
    /// The path that it would have, if a user has given it another.
    pub renamed_from: Option<String>,
    pub looks_like: Option<String>,
    /// The game cannot take a longer edit.
    pub most_bytes: Option<usize>,
    /// Where a file that has no stream lies on its disk. A manifest does not keep this.
    pub plain_offset: usize,
    /// Its children are the files of this.
    pub bundle: Option<&'static Bundle>,
    /// The rows of the table of media that open it.
    pub media: Vec<String>,
    /// What people call its outer media.
    pub media_names: Vec<String>,
    /// The file beside it that its medium needs.
    pub index: Option<NodeId>,
}

#[derive(Clone)]
pub(crate) enum Role {
    /// A file of the game or of a bundle. `copy` is where an extract folder keeps one that is no asset.
    File { path: PathBuf, is_executable: bool, copy: Option<String> },
    /// A file on a disk that has no stream.
    Plain { path: String },
    /// What a stream unpacks to.
    Payload(Box<Stream>),
}

#[derive(Clone)]
pub(crate) struct Stream {
    /// In the parent's bytes as given.
    pub offset: usize,
    pub len: usize,
    pub hash: Hash,
    /// The file on a disk in which it lies.
    pub path: Option<String>,
    /// It is all of its file, which follows its length.
    pub is_whole: bool,
    /// The most bytes that it may take, if there is a limit.
    pub room: Option<usize>,
    pub padding: usize,
    pub settings: Settings,
    /// If several keys give its payload, `settings` has none. These are one of them, and all in words.
    pub possible_keys: Option<(u16, String)>,
    /// What was found to lead to it, and the bytes in front of it that belong to it.
    pub references: Vec<Reference>,
    pub header_bytes: usize,
    /// An edit takes its place as it is.
    pub is_written_unpacked: bool,
}

/// What a replacement must keep, because the game can tell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Settings {
    pub format: Format,
    pub method: Method,
    pub key: Option<u16>,
    pub lock: bool,
    pub window: Option<usize>,
}

impl Settings {
    pub fn of(header: &Header, key: Option<u16>) -> Self {
        Self { format: header.format, method: header.method, key, lock: header.locked, window: None }
    }

    pub fn pack_options(&self) -> PackOptions {
        let options = PackOptions::new().format(self.format).method(self.method).lock(self.lock);
        // The limit was applied when the payload was read.
        PackOptions { window: self.window, ..options.key(self.key.unwrap_or(0)).max_payload(usize::MAX) }
    }
}

impl Stream {
    /// Reads the original, whatever its CRC.
    pub fn reading(&self) -> UnpackOptions {
        let key = self.settings.key.or(self.possible_keys.as_ref().map(|(key, _)| *key));
        Settings { key, ..self.settings }.pack_options().reading().ignore_crc(true)
    }

    pub fn lacks_key(&self) -> bool {
        self.possible_keys.is_some() && self.settings.key.is_none()
    }

    /// Its bytes, if `leaf` still has them at `position`.
    pub fn within<'a>(&self, leaf: &'a [u8], position: usize) -> Option<&'a [u8]> {
        leaf.get(position..)?
            .get(..self.len)
            .filter(|bytes| self.hash == Hash::default() || sha256(bytes) == self.hash)
    }
}

impl Node {
    pub fn new(role: Role, len: usize) -> Self {
        Self {
            role,
            parent: ROOT,
            children: Vec::new(),
            len,
            hash: Hash::default(),
            asset: None,
            renamed_from: None,
            looks_like: None,
            most_bytes: None,
            plain_offset: 0,
            bundle: None,
            media: Vec::new(),
            media_names: Vec::new(),
            index: None,
        }
    }

    pub fn file(path: impl Into<PathBuf>, is_executable: bool, len: usize) -> Self {
        Self::new(Role::File { path: path.into(), is_executable, copy: None }, len)
    }

    pub fn stream(&self) -> Option<&Stream> {
        if let Role::Payload(stream) = &self.role { Some(stream) } else { None }
    }

    pub fn stream_mut(&mut self) -> Option<&mut Stream> {
        if let Role::Payload(stream) = &mut self.role { Some(stream) } else { None }
    }

    /// A file's path in what holds it. Any other node has none.
    pub fn path(&self) -> &Path {
        if let Role::File { path, .. } = &self.role { path } else { Path::new("") }
    }

    pub fn is_executable(&self) -> bool {
        matches!(self.role, Role::File { is_executable: true, .. })
    }

    pub fn asset_path(&self) -> &str {
        self.asset.as_deref().unwrap_or_default()
    }

    /// Its path below the folder of what users edit.
    pub fn short_name(&self) -> &str {
        self.asset.as_deref().map_or("", |asset| asset.strip_prefix("files/").unwrap_or(asset))
    }

    /// The path of the file that it is or lies in, within its parent.
    pub fn inner_path(&self) -> Option<String> {
        match &self.role {
            Role::File { path, .. } => {
                Some(path.to_string_lossy().replace('\\', "/")).filter(|it| !it.is_empty())
            }
            Role::Plain { path } => Some(path.clone()),
            Role::Payload(stream) => stream.path.clone(),
        }
    }
}

impl Tree {
    pub fn new(is_folder: bool, is_flat: bool) -> Self {
        Self { nodes: vec![Node::file("", false, 0)], is_folder, is_flat, folders: Vec::new() }
    }

    pub fn add(&mut self, parent: NodeId, node: Node) -> NodeId {
        let id = self.nodes.len();
        self.nodes.push(Node { parent, ..node });
        self.nodes[parent].children.push(id);
        id
    }

    /// The nodes inside `id`, each before its own.
    pub fn descendants(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let mut stack: Vec<_> = self[id].children.iter().rev().copied().collect();
        std::iter::from_fn(move || {
            stack.pop().inspect(|&next| stack.extend(self[next].children.iter().rev()))
        })
    }

    /// `id` and what holds it, up to a file of the game.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| Some(self[id].parent)).take_while(|&id| id != ROOT)
    }

    /// Each node that a user may edit, and its path in an extract folder.
    pub fn assets(&self) -> impl Iterator<Item = (NodeId, &str)> {
        self.descendants(ROOT).filter_map(|id| Some((id, self[id].asset.as_deref()?)))
    }

    /// What messages, manifests and decisions call a node: a file's path in the game, or else that of its asset.
    pub fn name(&self, id: NodeId) -> String {
        let node = &self[id];
        let own = || node.path().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        match &node.role {
            Role::File { .. } if node.parent == ROOT => own(),
            Role::File { .. } if own().is_empty() => self.name(node.parent),
            Role::File { .. } => format!("{}/{}", self.name(node.parent), own()),
            _ => node.asset.clone().unwrap_or_default(),
        }
    }

    /// The names of the files around a node, from the outside in, but for an image's own, which is the user's choice.
    pub fn label(&self, id: NodeId) -> String {
        let image = self[ROOT].children.first().filter(|_| !self.is_folder);
        let mut parts: Vec<_> = self
            .ancestors(id)
            .filter(|it| Some(it) != image)
            .filter_map(|it| self[it].inner_path())
            .collect();
        parts.reverse();
        parts.join("/")
    }

    /// Each node by its name. A file goes before an asset, and what is wrapped before its wrapper.
    pub fn by_name(&self) -> HashMap<String, NodeId> {
        let (files, assets): (Vec<_>, Vec<_>) =
            self.descendants(ROOT).partition(|&id| matches!(self[id].role, Role::File { .. }));
        assets.into_iter().chain(files).map(|id| (self.name(id), id)).collect()
    }

    /// The ROM or disk that offsets and checksums are meant for. In a bundle, it is the only file that opens.
    pub fn image(&self) -> Option<NodeId> {
        let mut id = *self[ROOT].children.first().filter(|_| !self.is_folder)?;
        while self[id].bundle.is_some() {
            let mut opened = self[id].children.iter().filter(|&&child| !self[child].children.is_empty());
            id = *opened.next().filter(|_| opened.next().is_none())?;
        }
        Some(id)
    }

    /// How to open a node as it was opened when it was first read.
    pub fn opening<'a>(&'a self, id: NodeId, index: Option<&'a [u8]>) -> Opening<'a> {
        Opening { is_flat: self.is_flat, only: Some(&self[id].media), index }
    }

    /// A failure for each edit that is longer than the game allows.
    pub fn too_large(&self, edits: &Edits) -> Vec<Error> {
        let failure = |(id, path): (NodeId, &str)| {
            let (len, most) = (edits.get(&id)?.len(), self[id].most_bytes?.max(self[id].len));
            (len > most).then(|| {
                Error::at(path)(Error::refused(format!(
                    "it has {len} bytes, and the game takes at most {most}"
                )))
            })
        };
        self.assets().filter_map(failure).collect()
    }

    /// For `map_err`. The only file of a game needs no name.
    pub fn blame<E: Into<Error>>(&self, id: NodeId) -> impl FnOnce(E) -> Error {
        move |error| match error.into() {
            error @ (Error::At { .. } | Error::Several(_)) => error,
            error if !self.is_folder && self[ROOT].children.first() == Some(&id) => error,
            error => Error::at(self.name(id))(error),
        }
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl IndexMut<NodeId> for Tree {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id]
    }
}
