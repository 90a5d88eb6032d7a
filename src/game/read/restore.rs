//! Completes the tree of a manifest. That lists a disk's streams by their offsets, and not the pieces they lie in.

use super::unfold::{fold_if_empty, unfold};
use crate::game::containers::OpenContainer;
use crate::game::model::{Container, Error, Node, NodeId, Place, ROOT, Role, Tree, lock};
use crate::game::walk::{Originals, Results, Visitor, Walk, is_rearranged};
use crate::media::medium::Opening;
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

/// The files on each disk that a manifest lists as assets, by their paths there.
pub(crate) type PlainFiles = HashMap<NodeId, Vec<(String, Node)>>;

/// Opens each medium that holds an asset, and moves its streams and references into its pieces.
pub(crate) fn restore(
    tree: &mut Tree,
    mut plain: PlainFiles,
    originals: &dyn Originals,
) -> Result<(), Error> {
    let is_medium = |id: &NodeId| {
        let node = &tree[*id];
        let holds_assets = node.has_streams() || plain.contains_key(id);
        holds_assets && !node.media.is_empty()
    };
    let mut waiting: HashSet<_> = tree.descendants(ROOT).filter(is_medium).collect();
    while !waiting.is_empty() {
        // A medium in a payload can be reached only when the one around it is open.
        let is_outermost = |id: &NodeId| tree.ancestors(*id).skip(1).all(|outer| !waiting.contains(&outer));
        let outermost: HashSet<_> = waiting.iter().copied().filter(is_outermost).collect();
        waiting.retain(|id| !outermost.contains(id));
        for (id, pieces) in unfold_all(Walk::shipped(tree, originals), &outermost)? {
            let streams = std::mem::take(&mut tree[id].children);
            tree[id].media.clone_from(&pieces[PIECES].media);
            graft(tree, id, &pieces, PIECES);
            seat(tree, id, streams, plain.remove(&id).unwrap_or_default())?;
        }
    }
    for id in tree.payloads().collect::<Vec<_>>() {
        let mut references = std::mem::take(&mut tree[id].stream_mut().expect("it is a payload").references);
        for reference in references.iter_mut().filter(|reference| reference.encoding.is_some()) {
            reference.place = tree.inner(reference.place).unwrap_or(reference.place);
        }
        tree[id].stream_mut().expect("it is a payload").references = references;
    }
    Ok(())
}

/// The node of a scratch tree that stands for the medium.
const PIECES: NodeId = 1;

struct Unfolder<'a> {
    walk: Walk<'a>,
    media: &'a HashSet<NodeId>,
    around: HashSet<NodeId>,
    indexes: HashMap<NodeId, Vec<u8>>,
    unfolded: Mutex<Vec<(NodeId, Tree)>>,
}

/// A scratch tree with the pieces of each of `media`.
fn unfold_all(walk: Walk, media: &HashSet<NodeId>) -> Result<Vec<(NodeId, Tree)>, Error> {
    let indexes = walk.fetch(media.iter().filter_map(|&id| walk.tree[id].index))?;
    let around = media.iter().flat_map(|&id| walk.tree.ancestors(id)).collect();
    let unfolder = Unfolder { walk, media, around, indexes, unfolded: Mutex::default() };
    walk.run(&unfolder)?;
    let mut unfolded = std::mem::take(&mut *lock(&unfolder.unfolded));
    unfolded.sort_by_key(|(id, _)| *id);
    Ok(unfolded)
}

impl Visitor for Unfolder<'_> {
    type Output = ();

    fn wants(&self, id: NodeId) -> bool {
        self.around.contains(&id)
    }

    fn leave(&self, id: NodeId, container: Box<dyn OpenContainer + '_>, _: Results<()>) -> Result<(), Error> {
        if !self.media.contains(&id) {
            return Ok(());
        }
        let node = &self.walk.tree[id];
        let index = node.index.and_then(|index| self.indexes.get(&index)).map(Vec::as_slice);
        let mut scratch = Tree::new(false, self.walk.tree.is_flat);
        scratch.add(ROOT, Node::file("", false));
        let bytes = match is_rearranged(node) {
            true => Cow::from(container.close(Default::default())?.bytes),
            false => container.bytes().into(),
        };
        unfold_deep(&mut scratch, PIECES, bytes, Opening { only: Some(&node.media), index, is_inner: false });
        lock(&self.unfolded).push((id, scratch));
        Ok(())
    }
}

fn unfold_deep(tree: &mut Tree, id: NodeId, bytes: Cow<[u8]>, opening: Opening) {
    let Ok(medium) = unfold(tree, id, bytes, opening) else { return };
    for (nth, piece) in tree[id].children.clone().into_iter().enumerate() {
        unfold_deep(tree, piece, medium.read(nth), Opening { index: None, ..opening });
    }
}

fn graft(tree: &mut Tree, id: NodeId, scratch: &Tree, from: NodeId) {
    tree[id].container.clone_from(&scratch[from].container);
    for &piece in &scratch[from].children {
        let added = tree.add(id, Node::new(scratch[piece].role.clone(), scratch[piece].len));
        graft(tree, added, scratch, piece);
    }
}

/// Puts the streams and plain files of a medium into its pieces.
fn seat(
    tree: &mut Tree,
    host: NodeId,
    streams: Vec<NodeId>,
    plain: Vec<(String, Node)>,
) -> Result<(), Error> {
    let pieces: Vec<_> = tree.descendants(host).collect();
    let lost =
        |what: String| Error::BadManifest { reason: format!("{what} lies in none of the disk's files") };
    for id in streams {
        let at = tree[id].stream().map_or(0, |stream| stream.position);
        let place = tree.inner(Place { node: host, at }).ok_or_else(|| lost(tree.name(id)))?;
        tree[place.node].container = Some(Container::Streams);
        tree[place.node].children.push(id);
        tree[id].parent = place.node;
        tree[id].stream_mut().expect("only streams were listed").position = place.at;
    }
    let mut by_path = HashMap::new();
    for &piece in pieces.iter().filter(|&&piece| tree[piece].is_listed_file()) {
        by_path.entry(tree[piece].piece_path().unwrap_or_default().to_owned()).or_insert(piece);
    }
    for (path, file) in plain {
        // A manifest may have only the first letters of a long name.
        let is_it = |piece: &&NodeId| {
            let piece = &tree[**piece];
            piece.asset.is_none()
                && piece.len == file.len
                && piece.piece_path().is_some_and(|whole| whole.starts_with(&path))
        };
        let &piece = by_path.get(&path).or_else(|| pieces.iter().find(is_it)).ok_or_else(|| lost(path))?;
        let node = &mut tree[piece];
        *node = Node { role: node.role.clone(), parent: node.parent, ..file };
    }
    for piece in pieces {
        match tree[piece].has_streams() {
            true => sort_streams(tree, piece),
            false => fold_if_empty(tree, piece, |node| node.asset.is_some()),
        }
    }
    Ok(())
}

pub(super) fn sort_streams(tree: &mut Tree, id: NodeId) {
    let mut streams = std::mem::take(&mut tree[id].children);
    streams.sort_by_key(|&child| match &tree[child].role {
        Role::Payload(stream) => stream.position,
        _ => 0,
    });
    tree[id].children = streams;
}
