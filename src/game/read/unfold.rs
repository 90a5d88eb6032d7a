//! Gives a tree the pieces of a medium.

use crate::game::model::{Container, Node, NodeId, Role, Tree};
use crate::media::medium::{Medium, Opening};
use std::borrow::Cow;
use std::sync::Arc;

/// A program in an archive on a disk is three deep.
const DEEPEST: usize = 4;

/// Opens a node as a medium, and adds its pieces as children. It gives the bytes back if they are none.
pub(super) fn unfold<'a>(
    tree: &mut Tree,
    id: NodeId,
    bytes: Cow<'a, [u8]>,
    opening: Opening,
) -> Result<Medium<'a>, Cow<'a, [u8]>> {
    let depth = tree.ancestors(id).take_while(|&id| tree[id].piece().is_some()).count();
    let is_loose = tree[id].piece().is_some_and(|piece| piece.is_loose());
    if tree.is_flat || depth >= DEEPEST || is_loose {
        return Err(bytes);
    }
    let medium = Medium::open(bytes, Opening { is_inner: depth > 0, ..opening })?;
    let host = tree.host(id);
    for row in medium.ids() {
        if !tree[host].media.iter().any(|known| known == row) {
            tree[host].media.push(row.into());
        }
    }
    tree[id].container = Some(Container::Medium(Arc::new(medium.atlas())));
    for piece in &medium.pieces {
        let path = match (tree[id].piece_path(), &piece.part.path) {
            (Some(outer), Some(inner)) => Some(format!("{outer}/{inner}")),
            (outer, inner) => inner.as_deref().or(outer).map(String::from),
        };
        tree.add(id, Node::new(Role::Piece { piece: Box::new(piece.clone()), path }, piece.part.len()));
    }
    Ok(medium)
}

/// Makes a node plain bytes again if nothing in it can be edited.
pub(super) fn fold_if_empty(tree: &mut Tree, id: NodeId, is_asset: impl Fn(&Node) -> bool) {
    if !tree.descendants(id).any(|inner| is_asset(&tree[inner])) {
        tree[id].container = None;
        tree[id].children.clear();
    }
}
