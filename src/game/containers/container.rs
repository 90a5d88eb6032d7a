//! The one way in which anything opens into children, and closes again.

use crate::game::model::{Error, Seekable};
use crate::media::bundle::Member;
use crate::media::{Changed, Move};
use std::borrow::Cow;

/// An opened container. Its children are numbered in its own order.
pub(crate) trait OpenContainer: Sync {
    /// The bytes of a child, unless an edit of the container has taken it away.
    fn child(&self, nth: usize) -> Result<Option<Cow<'_, [u8]>>, Error>;

    /// Its own bytes. A bundle does not hold them.
    fn bytes(&self) -> &[u8];

    fn close(self: Box<Self>, changes: Changes) -> Result<Closed, Error>;
}

#[derive(Default)]
pub(crate) struct Changes<'a> {
    /// In the order of the children.
    pub children: Changed,
    pub new_files: &'a [Member],
}

#[derive(Default)]
pub(crate) struct Closed {
    pub bytes: Vec<u8>,
    /// The new bytes of the file beside it that describes it.
    pub index: Option<Vec<u8>>,
    /// Each file in it that lies elsewhere now.
    pub moves: Vec<Move>,
}

impl Closed {
    pub fn of(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }
}

/// A node's bytes. A file that is still on its disk need not be read whole to be unzipped.
pub(crate) enum Content<'a> {
    Bytes(Cow<'a, [u8]>),
    File(Box<dyn Seekable>),
}

impl<'a> Content<'a> {
    pub fn into_bytes(self) -> Result<Cow<'a, [u8]>, Error> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::File(file) => Ok(file.into_bytes()?.into()),
        }
    }

    pub fn into_file(self) -> Box<dyn Seekable> {
        match self {
            Self::Bytes(bytes) => Box::new(std::io::Cursor::new(bytes.into_owned())),
            Self::File(file) => file,
        }
    }
}
