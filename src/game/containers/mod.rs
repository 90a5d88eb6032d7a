//! What a node opens into. Every kind of container is one file, and one arm of [`open`] or of [`open_cut`].

mod bundle;
mod container;
mod medium;
mod parts;
mod sound_bank;
mod sprite_bank;
mod streams;

pub(crate) use bundle::read_bundle;
pub(crate) use container::{Changes, Content, Holder};
pub(crate) use sound_bank::is_sound_bank;

use crate::assets::{Cut, Form};
use crate::game::model::{Container, Error, NodeId, Tree};

/// Opens a node into its children. `index` is the file beside it that its medium needs.
pub(crate) fn open<'a>(
    tree: &'a Tree,
    id: NodeId,
    content: Content<'a>,
    index: Option<&[u8]>,
) -> Result<Box<dyn Holder + 'a>, Error> {
    Ok(match &tree[id].container {
        Some(Container::Bundle(format)) => Box::new(bundle::Members::open(tree, id, format, content)?),
        Some(Container::Medium(_)) => Box::new(medium::open(tree, id, content.into_bytes()?, index)?),
        Some(Container::Streams) | None => Box::new(streams::Streams::open(tree, id, content.into_bytes()?)),
    })
}

/// Holds a node's bytes without opening them.
pub(crate) fn unopened(content: Content<'_>) -> Result<Box<dyn Holder + '_>, Error> {
    Ok(Box::new(streams::Streams::none(content.into_bytes()?)))
}

/// Opens some bytes into the parts that `cut` gives.
pub(crate) fn open_cut<'a>(cut: &Cut, bytes: &'a [u8]) -> Result<parts::PartList<'a>, Error> {
    match cut {
        Cut::Places(places) => parts::at_places(places, bytes),
        Cut::Table(table) => parts::by_table(table, bytes),
        Cut::SoundBank => sound_bank::open(bytes),
    }
}

/// Opens a bank into its sprites. Each has its width and its height in front of its pixels.
pub(crate) fn open_sprites<'a>(
    form: &'a Form,
    bytes: &'a [u8],
    index: &'a [u8],
) -> Result<Box<dyn Holder + 'a>, Error> {
    Ok(Box::new(sprite_bank::SpriteBank::open(form, bytes, index)?))
}
