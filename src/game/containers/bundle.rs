//! A zip or another bundle, as the container of its files.

use super::container::{Changes, Closed, Content, OpenContainer};
use crate::game::model::{Error, NodeId, Seekable, Tree, lock};
use crate::media::bundle::{Bundle, Input, Member};
use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

pub(crate) fn read_bundle(bundle: &Bundle, input: &mut dyn Input) -> Result<Vec<Member>, Error> {
    input.rewind()?;
    (bundle.read)(input)
        .map_err(|error| Error::refused(format!("this {} cannot be read: {error}", bundle.name)))
}

pub(super) struct Members {
    format: &'static Bundle,
    original: Mutex<Box<dyn Seekable>>,
    files: Vec<File>,
}

#[derive(Default)]
struct File {
    path: Option<String>,
    /// A large file is handed out only once, so that a zipped CD is never held twice.
    bytes: Mutex<Vec<u8>>,
    is_handed_out: bool,
    crc: u32,
}

impl Members {
    pub fn open(tree: &Tree, id: NodeId, format: &'static Bundle, content: Content) -> Result<Self, Error> {
        let mut original = content.into_file();
        let members = read_bundle(format, &mut original)?;
        let children = &tree[id].children;
        let mut folders = children.len().saturating_sub(members.len());
        let mut members = members.into_iter().peekable();
        let mut files = Vec::new();
        for child in children.iter().map(|&id| &tree[id]) {
            // The manifest of an earlier release may list an empty folder as a file.
            let is_next = members.peek().is_some_and(|(path, _)| child.path() == std::path::Path::new(path));
            if folders > 0 && child.len == 0 && !is_next {
                folders -= 1;
                files.push(File::default());
            } else if let Some((path, bytes)) = members.next() {
                let is_handed_out = child.container.is_some();
                let crc = if is_handed_out { crc32fast::hash(&bytes) } else { 0 };
                files.push(File { path: Some(path), bytes: Mutex::new(bytes), is_handed_out, crc });
            }
        }
        if files.len() < children.len() || members.next().is_some() {
            return Err(Error::refused("it does not have the files that the manifest lists"));
        }
        Ok(Self { format, original: Mutex::new(original), files })
    }
}

impl OpenContainer for Members {
    fn child(&self, nth: usize) -> Result<Option<Cow<'_, [u8]>>, Error> {
        let file = &self.files[nth];
        let mut bytes = lock(&file.bytes);
        Ok(Some(if file.is_handed_out { std::mem::take(&mut *bytes) } else { bytes.clone() }.into()))
    }

    fn bytes(&self) -> &[u8] {
        &[]
    }

    /// Each file that was handed out must come back among the changes.
    fn close(self: Box<Self>, changes: Changes) -> Result<Closed, Error> {
        let mut is_changed = !changes.new_files.is_empty();
        for (nth, new) in changes.children {
            let file = &self.files[nth];
            let mut bytes = lock(&file.bytes);
            is_changed |= if file.is_handed_out { crc32fast::hash(&new) != file.crc } else { new != *bytes };
            *bytes = new;
        }
        let mut original = self.original.into_inner().unwrap_or_else(PoisonError::into_inner);
        if !is_changed {
            return Ok(Closed::of(original.into_bytes()?));
        }
        let member =
            |file: File| Some((file.path?, file.bytes.into_inner().unwrap_or_else(PoisonError::into_inner)));
        let members: Vec<_> =
            self.files.into_iter().filter_map(member).chain(changes.new_files.iter().cloned()).collect();
        Ok(Closed::of(self.format.rewrite(&mut original, &members)?))
    }
}
