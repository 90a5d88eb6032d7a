//! A game as a tree. Each node is a run of bytes that may open into others.

use super::hash::Hash;
use super::reference::Place;
use super::stream::Stream;
use crate::assets::cut::Cut;
use crate::media::Growth;
use crate::media::bundle::Bundle;
use crate::media::medium::{self, Atlas};
use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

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
    /// What its container opens into, in that container's order.
    pub children: Vec<NodeId>,
    pub container: Option<Container>,
    /// Its parts and members. They lie over its bytes, whatever else those hold.
    pub parts: Vec<NodeId>,
    pub cut: Option<Cut>,
    pub len: usize,
    pub hash: Hash,
    /// Its path in an extract folder, if a user may edit it.
    pub asset: Option<String>,
    /// The path that it would have, if a user has given it another.
    pub renamed_from: Option<String>,
    pub looks_like: Option<String>,
    /// The rows of the table of media that open it, and the pieces in it.
    pub media: Vec<String>,
    /// What people call its own media.
    pub media_names: Vec<String>,
    /// The file beside it that its medium needs.
    pub index: Option<NodeId>,
}

/// What a node is to its parent.
#[derive(Clone)]
pub(crate) enum Role {
    /// A file of the game or of a bundle. `copy` is where an extract folder keeps one that is no asset.
    File { path: PathBuf, is_executable: bool, copy: Option<String> },
    /// A file on a medium, or a stretch between its files. Its path starts at the outermost medium.
    Piece { piece: Box<medium::Piece>, path: Option<String> },
    /// What a stream unpacks to.
    Payload(Box<Stream>),
    /// A stretch that its parent's cut gives under this name.
    Part(String),
    /// The sprite or the string that this row of its parent's table leads to.
    Member(usize),
}

/// How a node opens into its children.
#[derive(Clone)]
pub(crate) enum Container {
    Bundle(&'static Bundle),
    Medium(Arc<Atlas>),
    Streams,
}

impl Node {
    pub fn new(role: Role, len: usize) -> Self {
        Self {
            role,
            parent: ROOT,
            children: Vec::new(),
            container: None,
            parts: Vec::new(),
            cut: None,
            len,
            hash: Hash::default(),
            asset: None,
            renamed_from: None,
            looks_like: None,
            media: Vec::new(),
            media_names: Vec::new(),
            index: None,
        }
    }

    pub fn file(path: impl Into<PathBuf>, is_executable: bool) -> Self {
        Self::new(Role::File { path: path.into(), is_executable, copy: None }, 0)
    }

    pub fn is_file(&self) -> bool {
        matches!(self.role, Role::File { .. })
    }

    pub fn is_part(&self) -> bool {
        matches!(self.role, Role::Part(_) | Role::Member(_))
    }

    pub fn is_member(&self) -> bool {
        matches!(self.role, Role::Member(_))
    }

    pub fn has_streams(&self) -> bool {
        matches!(self.container, Some(Container::Streams))
    }

    pub fn is_medium(&self) -> bool {
        matches!(self.container, Some(Container::Medium(_)))
    }

    pub fn bundle(&self) -> Option<&'static Bundle> {
        if let Some(Container::Bundle(bundle)) = self.container { Some(bundle) } else { None }
    }

    /// Whether it is a program that has streams among its code or data.
    pub fn is_program_with_streams(&self, tree: &Tree) -> bool {
        let is_hunk =
            |&child: &NodeId| matches!(tree[child].growth(), Growth::Appending(_) | Growth::Barred(_));
        self.is_medium() && self.children.iter().any(is_hunk)
    }

    pub fn stream(&self) -> Option<&Stream> {
        if let Role::Payload(stream) = &self.role { Some(stream) } else { None }
    }

    pub fn stream_mut(&mut self) -> Option<&mut Stream> {
        if let Role::Payload(stream) = &mut self.role { Some(stream) } else { None }
    }

    pub fn piece(&self) -> Option<&medium::Piece> {
        if let Role::Piece { piece, .. } = &self.role { Some(piece) } else { None }
    }

    /// The file on a medium that a piece is, or lies in.
    pub fn piece_path(&self) -> Option<&str> {
        if let Role::Piece { path, .. } = &self.role { path.as_deref() } else { None }
    }

    /// Whether it is all of a file on a medium.
    pub fn is_listed_file(&self) -> bool {
        self.piece().is_some_and(|piece| piece.part.path.is_some())
    }

    /// How its length may change. A bundle and a stream take any.
    pub fn growth(&self) -> Growth {
        self.piece().map_or(Growth::FREE, |piece| piece.part.growth)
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
        let path = self.asset_path();
        path.strip_prefix("files/").unwrap_or(path)
    }

    /// Its path in an extract folder, and the one that it had before it was renamed.
    pub fn asset_paths(&self) -> impl Iterator<Item = &String> {
        self.asset.iter().chain(&self.renamed_from)
    }

    /// The path of the file that a file or an asset is or lies in, within its host.
    pub fn inner_path(&self) -> Option<String> {
        match &self.role {
            Role::File { path, .. } if path.as_os_str().is_empty() => None,
            Role::File { path, .. } => Some(path.to_string_lossy().replace('\\', "/")),
            Role::Piece { path, .. } if self.asset.is_some() => path.clone(),
            Role::Payload(stream) => stream.path.clone(),
            Role::Piece { .. } | Role::Part(_) | Role::Member(_) => None,
        }
    }
}

impl Tree {
    pub fn new(is_folder: bool, is_flat: bool) -> Self {
        Self { nodes: vec![Node::file("", false)], is_folder, is_flat, folders: Vec::new() }
    }

    pub fn add(&mut self, parent: NodeId, node: Node) -> NodeId {
        let id = self.nodes.len();
        if node.is_part() {
            self.nodes[parent].parts.push(id);
        } else {
            self.nodes[parent].children.push(id);
        }
        self.nodes.push(Node { parent, ..node });
        id
    }

    /// Takes all parts out, so that other rules can cut the game anew.
    pub fn forget_parts(&mut self) {
        for node in &mut self.nodes {
            node.parts.clear();
            node.cut = None;
        }
    }

    /// The nodes that `id` opens into, at any depth. Each comes before those inside it.
    pub fn descendants(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.below(id, |node| &node.children)
    }

    /// The parts of `id`, and their parts.
    pub fn parts_of(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.below(id, |node| &node.parts)
    }

    /// Every node, with its parts behind it.
    pub fn with_parts(&self) -> impl Iterator<Item = NodeId> {
        self.descendants(ROOT).flat_map(|id| [id].into_iter().chain(self.parts_of(id)))
    }

    fn below(&self, id: NodeId, inside: fn(&Node) -> &Vec<NodeId>) -> impl Iterator<Item = NodeId> {
        let mut stack: Vec<_> = inside(&self[id]).iter().rev().copied().collect();
        std::iter::from_fn(move || {
            let next = stack.pop()?;
            stack.extend(inside(&self[next]).iter().rev());
            Some(next)
        })
    }

    /// The node that `id` is, or is a part of.
    pub fn whole(&self, id: NodeId) -> NodeId {
        self.ancestors(id).find(|&id| !self[id].is_part()).unwrap_or(ROOT)
    }

    /// `id` and what holds it, up to a file of the game.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| Some(self[id].parent)).take_while(|&id| id != ROOT)
    }

    /// The file of the game that is or holds `id`.
    pub fn file_of(&self, id: NodeId) -> NodeId {
        self.ancestors(id).last().unwrap_or(ROOT)
    }

    /// The file or payload that is or holds `id`. Users count offsets in that, whatever media lie between.
    pub fn host(&self, id: NodeId) -> NodeId {
        self.ancestors(id).find(|&id| self[id].piece().is_none()).unwrap_or(ROOT)
    }

    /// The host around `id`.
    pub fn holder(&self, id: NodeId) -> NodeId {
        self.host(self[id].parent)
    }

    /// The payloads, files and assets on media that have `id` as their holder.
    pub fn held_by(&self, id: NodeId) -> Vec<NodeId> {
        let mut held = Vec::new();
        for &child in &self[id].children {
            match self[child].piece().is_some() && self[child].asset.is_none() {
                true => held.extend(self.held_by(child)),
                false => held.push(child),
            }
        }
        held
    }

    /// Each file and payload that a user may edit, and its path in an extract folder.
    pub fn assets(&self) -> impl Iterator<Item = (NodeId, &str)> {
        self.descendants(ROOT).filter_map(|id| Some((id, self[id].asset.as_deref()?)))
    }

    pub fn payloads(&self) -> impl Iterator<Item = NodeId> {
        self.descendants(ROOT).filter(|&id| self[id].stream().is_some())
    }

    /// The same byte, counted in its host.
    pub fn outer(&self, place: Place) -> Place {
        let node = &self[place.node];
        match (node.piece(), &self[node.parent].container) {
            (Some(piece), Some(Container::Medium(atlas))) => {
                self.outer(Place { node: node.parent, at: atlas.outer(piece, place.at) })
            }
            _ => place,
        }
    }

    /// The same byte, counted in the innermost piece that has it. A medium's own bytes lie in none.
    pub fn inner(&self, place: Place) -> Option<Place> {
        let node = &self[place.node];
        let Some(Container::Medium(atlas)) = &node.container else { return Some(place) };
        let (piece, at) = atlas.inner(place.at)?;
        self.inner(Place { node: node.children[piece], at })
    }

    /// Where a stream or a piece starts in its holder.
    pub fn offset(&self, id: NodeId) -> usize {
        let start = match self[id].stream() {
            Some(stream) => Place { node: self[id].parent, at: stream.position },
            None => Place { node: id, at: 0 },
        };
        self.outer(start).at
    }

    /// What messages, manifests and decisions call a node: a file's path in the game, or else that of its asset.
    pub fn name(&self, id: NodeId) -> String {
        let node = &self[id];
        let path = node.path().to_string_lossy().replace(MAIN_SEPARATOR, "/");
        match (&node.role, &node.asset) {
            (Role::File { .. }, _) if node.parent == ROOT => path,
            (Role::File { .. }, _) if path.is_empty() => self.name(node.parent),
            (Role::File { .. }, _) => format!("{}/{path}", self.name(node.parent)),
            (_, Some(asset)) => asset.clone(),
            (Role::Piece { path: Some(path), .. }, None) => format!("{}:{path}", self.name(self.host(id))),
            (Role::Payload(_), None) => format!("{} at {:#x}", self.name(self.holder(id)), self.offset(id)),
            (_, None) => self.name(node.parent),
        }
    }

    /// The names of the files around a node, from the outside in, but for an image's own, which is the user's choice.
    pub fn label(&self, id: NodeId) -> String {
        let around = self.ancestors(id).filter(|&id| Some(id) != self.outermost_image());
        let mut paths: Vec<_> = around.filter_map(|id| self[id].inner_path()).collect();
        paths.reverse();
        paths.join("/")
    }

    /// Each file and asset by its name. A file goes before an asset, and what is wrapped before its wrapper.
    pub fn by_name(&self) -> HashMap<String, NodeId> {
        let assets = self.assets().map(|(id, _)| id);
        let files = self.descendants(ROOT).filter(|&id| self[id].is_file());
        assets.chain(files).map(|id| (self.name(id), id)).collect()
    }

    /// The file that the user named, unless the game is a folder.
    pub fn outermost_image(&self) -> Option<NodeId> {
        if self.is_folder { None } else { self[ROOT].children.first().copied() }
    }

    /// The ROM or disk that offsets and checksums are meant for. In a bundle, it is the only file that opens.
    pub fn image(&self) -> Option<NodeId> {
        let mut id = self.outermost_image()?;
        while self[id].bundle().is_some() {
            let opened: Vec<_> =
                self[id].children.iter().filter(|&&child| self[child].container.is_some()).collect();
            let [&only] = opened[..] else { return None };
            id = only;
        }
        Some(id)
    }

    /// A file, or the plain bytes of the dump that it is. A disk or an archive has no such node.
    pub fn plain_bytes_of(&self, id: NodeId) -> Option<NodeId> {
        let is_dump = self[id].media.iter().all(|row| crate::media::rearranges(row));
        match self[id].children[..] {
            [only] if self[id].is_medium() && is_dump => Some(only),
            _ if self[id].is_medium() || self[id].bundle().is_some() => None,
            _ => Some(id),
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
