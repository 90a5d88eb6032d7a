//! The one descent through a tree. It opens each node that a visitor wants, on all threads.

use crate::game::containers::{self, Content, OpenContainer};
use crate::game::model::{Edits, Error, Node, NodeId, ROOT, Role, Seekable, Source, Tree, lock};
use crate::threads;
use std::borrow::Cow;
use std::collections::HashSet;
use std::io::Cursor;
use std::sync::{Arc, Mutex};

/// Where the game's own files come from, unedited.
pub(crate) trait Originals: Send + Sync {
    fn open(&self, tree: &Tree, file: NodeId) -> Result<Box<dyn Seekable>, Error>;

    /// A file's bytes, if it keeps those for the next walk.
    fn lend(&self, _tree: &Tree, _file: NodeId) -> Result<Option<Arc<Vec<u8>>>, Error> {
        Ok(None)
    }
}

/// A job walks a game several times. This reads its largest file once, and holds it until a walk needs it for its own.
pub(crate) struct Held<O> {
    originals: O,
    largest: Option<NodeId>,
    bytes: Mutex<Option<Arc<Vec<u8>>>>,
}

impl<O> Held<O> {
    pub fn new(originals: O, tree: &Tree) -> Self {
        let largest = tree[ROOT].children.iter().copied().max_by_key(|&id| tree[id].len);
        Self { originals, largest, bytes: Mutex::default() }
    }
}

impl<O: Originals> Originals for Held<O> {
    fn open(&self, tree: &Tree, file: NodeId) -> Result<Box<dyn Seekable>, Error> {
        let held = lock(&self.bytes).take_if(|_| self.largest == Some(file));
        match held {
            Some(bytes) => Ok(Box::new(Cursor::new(Arc::unwrap_or_clone(bytes)))),
            None => self.originals.open(tree, file),
        }
    }

    fn lend(&self, tree: &Tree, file: NodeId) -> Result<Option<Arc<Vec<u8>>>, Error> {
        if self.largest != Some(file) {
            return Ok(None);
        }
        let mut held = lock(&self.bytes);
        if held.is_none() {
            *held = Some(self.originals.open(tree, file)?.into_bytes()?.into());
        }
        Ok(held.clone())
    }
}

/// The files of a game as its user has it.
pub(crate) struct InGame<'a>(pub &'a dyn Source);

impl Originals for InGame<'_> {
    fn open(&self, tree: &Tree, file: NodeId) -> Result<Box<dyn Seekable>, Error> {
        Ok(self.0.open(tree[file].path())?)
    }
}

/// A node's bytes, with any edit.
#[derive(Clone, Copy)]
pub(crate) struct Seen<'a> {
    pub id: NodeId,
    pub bytes: &'a [u8],
    /// The bytes of its parent, unless that is a bundle or the game.
    pub parent: &'a [u8],
}

/// What a visitor made of some children, each with its number in their container.
pub(crate) type Results<T> = Vec<(usize, T)>;

pub(crate) trait Visitor: Sync {
    type Output: Send + Default;

    /// It changes the bytes of the nodes, so it needs them for its own.
    const WRITES: bool = false;

    /// Whether to go into this node, and so to anything in it.
    fn wants(&self, id: NodeId) -> bool;

    /// Whether to open a container though none of its children is wanted.
    fn must_open(&self, _id: NodeId) -> bool {
        false
    }

    /// Sees each node but a bundle, on the way down.
    fn enter(&self, _seen: Seen) -> Result<(), Error> {
        Ok(())
    }

    /// Gets each node on the way up.
    fn leave(
        &self,
        _id: NodeId,
        _holder: Box<dyn OpenContainer + '_>,
        _children: Results<Self::Output>,
    ) -> Result<Self::Output, Error> {
        Ok(Self::Output::default())
    }

    /// Hears of a wanted node that an edit of its parent has taken away.
    fn lose(&self, _id: NodeId) -> Result<(), Error> {
        Ok(())
    }
}

/// A game with its edits.
#[derive(Clone, Copy)]
pub(crate) struct Walk<'a> {
    pub tree: &'a Tree,
    pub originals: &'a dyn Originals,
    pub edits: &'a Edits,
}

impl<'a> Walk<'a> {
    /// The game as it was shipped.
    pub fn shipped(tree: &'a Tree, originals: &'a dyn Originals) -> Self {
        static NO_EDITS: std::sync::LazyLock<Edits> = std::sync::LazyLock::new(Edits::new);
        Self { tree, originals, edits: &NO_EDITS }
    }

    pub fn unedited(&self) -> Self {
        Self::shipped(self.tree, self.originals)
    }

    /// What the visitor makes of each of the game's files that it wants. It fails with every failure.
    pub fn run<V: Visitor>(&self, visitor: &V) -> Result<Vec<(NodeId, V::Output)>, Error> {
        let files: Vec<_> =
            self.tree[ROOT].children.iter().copied().filter(|&id| visitor.wants(id)).collect();
        Error::gather(threads::map(&files, |&id| {
            let index = self.tree[id].index.map(|index| self.file(index)).transpose()?;
            Ok((id, self.visit_file(id, index.as_deref(), visitor).map_err(self.blame(id))?))
        }))
    }

    fn visit_file<V: Visitor>(
        &self,
        id: NodeId,
        index: Option<&[u8]>,
        visitor: &V,
    ) -> Result<V::Output, Error> {
        let node = &self.tree[id];
        let is_read_as_it_is =
            !V::WRITES && !self.edits.contains_key(&id) && node.bundle().is_none() && !is_rearranged(node);
        let lent = if is_read_as_it_is { self.originals.lend(self.tree, id)? } else { None };
        let content = match &lent {
            Some(bytes) => Content::Bytes(bytes.as_slice().into()),
            None => self.open_file(id)?,
        };
        self.descend(id, content, &[], index, visitor)
    }

    fn open_file(&self, id: NodeId) -> Result<Content<'a>, Error> {
        match self.edits.get(&id) {
            Some(edit) => Ok(Content::Bytes(edit.into())),
            None => self.originals.open(self.tree, id).map(Content::File),
        }
    }

    /// One of the game's own files.
    pub fn file(&self, id: NodeId) -> Result<Vec<u8>, Error> {
        self.open_file(id).and_then(Content::into_bytes).map(Cow::into_owned).map_err(self.blame(id))
    }

    fn descend<V: Visitor>(
        &self,
        id: NodeId,
        mut content: Content,
        parent: &[u8],
        index: Option<&[u8]>,
        visitor: &V,
    ) -> Result<V::Output, Error> {
        let node = &self.tree[id];
        let see = |bytes: &[u8]| self.enter(Seen { id, bytes, parent }, visitor);
        let is_opened = visitor.must_open(id) || node.children.iter().any(|&child| visitor.wants(child));
        if !is_opened {
            let container = containers::unopened(content)?;
            see(container.bytes())?;
            return visitor.leave(id, container, Vec::new());
        }
        // A CD is too large to hold twice, so a dump is seen before opening rearranges it.
        let is_rearranged = is_rearranged(node);
        if is_rearranged && node.bundle().is_none() {
            let bytes = content.into_bytes()?;
            see(&bytes)?;
            content = Content::Bytes(bytes);
        }
        let container = containers::open(self.tree, id, content, index)?;
        let visit_children = || self.children(&node.children, &*container, visitor);
        let children = if is_rearranged || node.bundle().is_some() {
            visit_children()?
        } else {
            let (seen, children) = threads::join(|| see(container.bytes()), visit_children);
            seen.and(children)?
        };
        visitor.leave(id, container, children)
    }

    /// Shows the visitor a node, and then its parts.
    fn enter<V: Visitor>(&self, seen: Seen, visitor: &V) -> Result<(), Error> {
        visitor.enter(seen)?;
        let node = &self.tree[seen.id];
        let wanted: Vec<_> = node.parts.iter().copied().filter(|&part| visitor.wants(part)).collect();
        let Some(cut) = node.cut.as_ref().filter(|_| !wanted.is_empty()) else { return Ok(()) };
        let list = cut.open(seen.bytes).ok();
        let bytes_of = |id: NodeId| match &self.tree[id].role {
            Role::Part(name) => list.as_ref()?.get(name),
            _ => None,
        };
        let enter_part = |&id: &NodeId| match bytes_of(id) {
            Some(bytes) => {
                self.enter(Seen { id, bytes, parent: seen.bytes }, visitor).map_err(self.blame(id))
            }
            None => visitor.lose(id),
        };
        Error::gather(threads::map(&wanted, enter_part)).map(drop)
    }

    fn children<V: Visitor>(
        &self,
        children: &[NodeId],
        container: &dyn OpenContainer,
        visitor: &V,
    ) -> Result<Results<V::Output>, Error> {
        let read = |nth: usize| match self.edits.get(&children[nth]) {
            Some(edit) => Ok(Some(Cow::from(edit))),
            None => container.child(nth),
        };
        let visit = |nth: usize| {
            let id = children[nth];
            let index =
                self.tree[id].index.and_then(|index| children.iter().position(|&child| child == index));
            let index = index.map(read).transpose()?.flatten();
            match read(nth)? {
                Some(bytes) => {
                    let output = self.descend(
                        id,
                        Content::Bytes(bytes),
                        container.bytes(),
                        index.as_deref(),
                        visitor,
                    )?;
                    Ok(Some((nth, output)))
                }
                None => visitor.lose(id).map(|()| None),
            }
        };
        let wanted: Vec<_> = (0..children.len()).filter(|&nth| visitor.wants(children[nth])).collect();
        let results = threads::map(&wanted, |&nth| visit(nth).map_err(self.blame(children[nth])));
        Ok(Error::gather(results)?.into_iter().flatten().collect())
    }

    pub fn blame(&self, id: NodeId) -> impl FnOnce(Error) -> Error {
        blame(self.tree, id)
    }

    /// Shows `see` some nodes.
    pub fn each(
        &self,
        wanted: impl IntoIterator<Item = NodeId>,
        see: impl Fn(Seen) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let wanted: HashSet<_> = wanted.into_iter().collect();
        let around = wanted.iter().flat_map(|&id| self.tree.ancestors(id)).collect();
        self.run(&Each { wanted, around, see }).map(drop)
    }

    /// What `make` gives for each of some nodes, in the order of their numbers.
    pub fn map<T: Send>(
        &self,
        wanted: impl IntoIterator<Item = NodeId>,
        make: impl Fn(Seen) -> Result<T, Error> + Sync,
    ) -> Result<Vec<(NodeId, T)>, Error> {
        let made = Mutex::new(Vec::new());
        self.each(wanted, |seen| {
            let value = make(seen)?;
            lock(&made).push((seen.id, value));
            Ok(())
        })?;
        let mut made = std::mem::take(&mut *lock(&made));
        made.sort_by_key(|(id, _)| *id);
        Ok(made)
    }

    /// The bytes of some nodes.
    pub fn fetch(&self, wanted: impl IntoIterator<Item = NodeId>) -> Result<Edits, Error> {
        Ok(self.map(wanted, |seen| Ok(seen.bytes.to_vec()))?.into_iter().collect())
    }
}

/// Whether opening it as a medium changes its bytes.
pub(crate) fn is_rearranged(node: &Node) -> bool {
    node.media.iter().any(|row| crate::media::rearranges(row))
}

/// For `map_err`: it names the node that failed. The only file of a game needs no name.
pub(crate) fn blame(tree: &Tree, id: NodeId) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::At { .. } | Error::Several(_) => error,
        _ if tree[id].asset.is_none() && Some(tree.host(id)) == tree.outermost_image() => error,
        _ => Error::at(tree.name(id))(error),
    }
}

struct Each<F> {
    wanted: HashSet<NodeId>,
    around: HashSet<NodeId>,
    see: F,
}

impl<F: Fn(Seen) -> Result<(), Error> + Sync> Visitor for Each<F> {
    type Output = ();

    fn wants(&self, id: NodeId) -> bool {
        self.around.contains(&id)
    }

    fn enter(&self, seen: Seen) -> Result<(), Error> {
        if self.wanted.contains(&seen.id) { (self.see)(seen) } else { Ok(()) }
    }
}
