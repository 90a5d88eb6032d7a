//! A disk, a CD, a dump or a program, as the container of its pieces.

use super::container::{Changes, Closed, OpenContainer};
use crate::game::model::{Error, NodeId, Tree};
use crate::media::medium::{Medium, Opening};
use std::borrow::Cow;

/// Opens it with the rows that opened it when it was first read.
pub(super) fn open<'a>(
    tree: &Tree,
    id: NodeId,
    bytes: Cow<'a, [u8]>,
    index: Option<&[u8]>,
) -> Result<Medium<'a>, Error> {
    let host = tree.host(id);
    let opening = Opening { only: Some(&tree[host].media), index, is_inner: host != id };
    match Medium::open(bytes, opening) {
        Ok(medium) if medium.pieces.len() == tree[id].children.len() => Ok(medium),
        _ => Err(Error::refused("it no longer has the files that it had: edit it or them, not both")),
    }
}

impl OpenContainer for Medium<'_> {
    fn child(&self, nth: usize) -> Result<Option<Cow<'_, [u8]>>, Error> {
        Ok(Some(self.read(nth)))
    }

    fn bytes(&self) -> &[u8] {
        Medium::bytes(self)
    }

    fn close(self: Box<Self>, changes: Changes) -> Result<Closed, Error> {
        let has_grown = |(nth, bytes): &&(usize, Vec<u8>)| bytes.len() > self.pieces[*nth].part.len();
        let grown = changes.children.iter().filter(has_grown);
        let mut files: Vec<_> = grown.filter_map(|(nth, _)| self.pieces[*nth].part.path.clone()).collect();
        files.extend(changes.new_files.iter().map(|(path, _)| path.clone()));
        match Medium::close(*self, changes.children, changes.new_files).map_err(Error::from) {
            Ok((bytes, effects)) => Ok(Closed { bytes, index: effects.index, moves: effects.moves }),
            Err(Error::DiskFull { missing, .. }) => Err(Error::DiskFull { missing, files }),
            Err(error) => Err(error),
        }
    }
}
