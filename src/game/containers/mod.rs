//! What a node opens into. Every kind of container is one file, and one arm of [`open`].

mod bundle;
mod container;
mod medium;
mod streams;

pub(crate) use bundle::read_bundle;
pub(crate) use container::{Changes, Content, OpenContainer};

use crate::game::model::{Container, Error, NodeId, Tree};

/// Opens a node into its children. `index` is the file beside it that its medium needs.
pub(crate) fn open<'a>(
    tree: &'a Tree,
    id: NodeId,
    content: Content<'a>,
    index: Option<&[u8]>,
) -> Result<Box<dyn OpenContainer + 'a>, Error> {
    Ok(match &tree[id].container {
        Some(Container::Bundle(format)) => Box::new(bundle::Members::open(tree, id, format, content)?),
        Some(Container::Medium(_)) => Box::new(medium::open(tree, id, content.into_bytes()?, index)?),
        Some(Container::Streams) | None => Box::new(streams::Streams::open(tree, id, content.into_bytes()?)),
    })
}

/// Holds a node's bytes without opening them.
pub(crate) fn unopened(content: Content<'_>) -> Result<Box<dyn OpenContainer + '_>, Error> {
    Ok(Box::new(streams::Streams::none(content.into_bytes()?)))
}
