//! Plain bytes, as the container of the streams that lie in them.

use super::container::{Changes, Closed, OpenContainer};
use crate::game::model::{Error, NodeId, Stream, Tree};
use crate::media::TAKES_NO_FILES;
use std::borrow::Cow;

pub(super) struct Streams<'a> {
    bytes: Cow<'a, [u8]>,
    streams: Vec<&'a Stream>,
}

impl<'a> Streams<'a> {
    pub fn open(tree: &'a Tree, id: NodeId, bytes: Cow<'a, [u8]>) -> Self {
        Self { bytes, streams: tree[id].children.iter().filter_map(|&child| tree[child].stream()).collect() }
    }

    pub fn none(bytes: Cow<'a, [u8]>) -> Self {
        Self { bytes, streams: Vec::new() }
    }
}

impl OpenContainer for Streams<'_> {
    fn child(&self, nth: usize) -> Result<Option<Cow<'_, [u8]>>, Error> {
        let stream = self.streams[nth];
        let Some(packed) = stream.within(&self.bytes) else { return Ok(None) };
        Ok(Some(crate::unpack_with(packed, &stream.reading())?.into()))
    }

    fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Only a build can put new streams into its bytes.
    fn close(self: Box<Self>, changes: Changes) -> Result<Closed, Error> {
        if !changes.new_files.is_empty() {
            return Err(TAKES_NO_FILES.into());
        }
        Ok(Closed::of(self.bytes.into_owned()))
    }
}
