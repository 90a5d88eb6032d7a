//! Opens the nodes of a tree from the top down, on all threads.

use crate::game::model::{Edits, Error, NodeId, ROOT, Role, Seekable, Site, Tree, lock};
use crate::media::bundle::{Bundle, Input, Member};
use crate::media::container::{Container, Leaf};
use crate::threads;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Cursor;
use std::sync::Mutex;

/// Opens one of the game's own files, unedited.
pub(crate) type Originals<'a> = &'a (dyn Fn(NodeId) -> Result<Box<dyn Seekable>, Error> + Sync);

/// One leaf of a node, and the streams that lie in it, in order.
pub(crate) struct Run<'a> {
    pub node: NodeId,
    pub container: &'a Container<'a>,
    pub index: usize,
    pub bytes: &'a [u8],
    pub streams: &'a [NodeId],
    pub sites: &'a [Site],
}

impl Run<'_> {
    pub fn leaf(&self) -> &Leaf {
        &self.container.leaves[self.index]
    }

    pub fn outer(&self, position: usize) -> usize {
        self.container.outer(self.index, position)
    }

    /// Where this leaf has a byte of its node, if it does.
    pub fn inner(&self, at: usize) -> Option<usize> {
        self.container.locate(at).filter(|found| found.0 == self.index).map(|found| found.1)
    }
}

pub(crate) trait Visitor: Sync {
    /// Whether to open this node, and so anything in it.
    fn wants(&self, _id: NodeId) -> bool {
        true
    }

    /// Sees a node's bytes, unless it is a bundle. A payload comes with its leaf, up to the end of its stream.
    fn node(&self, _id: NodeId, _bytes: &[u8], _leaf: &[u8]) -> Result<(), Error> {
        Ok(())
    }

    fn wants_leaves(&self) -> bool {
        false
    }

    fn leaf(&self, _run: &Run) {}
}

/// The children of a node that lie in each of its leaves.
#[derive(Default)]
pub(crate) struct Contents {
    pub streams: Vec<NodeId>,
    pub sites: Vec<Site>,
    pub plain: Option<NodeId>,
}

/// Sorts the children of `id` into the leaves of its container. One that lies nowhere is left out.
pub(crate) fn contents(tree: &Tree, id: NodeId, container: &Container) -> BTreeMap<usize, Contents> {
    let (mut by_leaf, mut located, mut plain) = (BTreeMap::<_, Contents>::new(), Vec::new(), HashMap::new());
    for &child in &tree[id].children {
        match &tree[child].role {
            Role::Payload(stream) => {
                located.extend(container.locate(stream.offset).map(|at| (at, child, stream.len)))
            }
            Role::Plain { path } => drop(plain.insert(path, child)),
            Role::File { .. } => {}
        }
    }
    located.sort_unstable();
    for ((leaf, position), child, stream_len) in located {
        let contents = by_leaf.entry(leaf).or_default();
        contents.streams.push(child);
        contents.sites.push(Site { position, stream_len, payload_len: tree[child].len });
    }
    for (index, leaf) in container.leaves.iter().enumerate().filter(|(_, leaf)| leaf.is_file) {
        if let Some(child) = leaf.path.as_ref().and_then(|path| plain.remove(path)) {
            by_leaf.entry(index).or_default().plain = Some(child);
        }
    }
    by_leaf
}

pub(crate) fn read_bundle(bundle: &Bundle, input: &mut dyn Input) -> Result<Vec<Member>, Error> {
    input.rewind()?;
    (bundle.read)(input)
        .map_err(|error| Error::refused(format!("this {} cannot be read: {error}", bundle.name)))
}

/// A game with its edits.
#[derive(Clone, Copy)]
pub(crate) struct Walk<'a> {
    pub tree: &'a Tree,
    pub originals: Originals<'a>,
    pub edits: &'a Edits,
}

impl Walk<'_> {
    pub fn run(&self, visitor: &dyn Visitor) -> Result<(), Error> {
        let files = threads::map(&self.tree[ROOT].children, |&id| {
            let visit = || match (self.tree[id].bundle, visitor.wants(id)) {
                (_, false) => Ok(()),
                (Some(_), _) => self.bundle(id, &mut (self.originals)(id)?, visitor),
                (None, _) => self.node(id, self.file(id)?, &[], self.index_of(id)?.as_deref(), visitor),
            };
            visit().map_err(self.tree.blame(id))
        });
        files.into_iter().collect()
    }

    /// One of the game's own files.
    pub fn file(&self, id: NodeId) -> Result<Vec<u8>, Error> {
        self.edits.get(&id).map_or_else(|| Ok((self.originals)(id)?.into_bytes()?), |edit| Ok(edit.clone()))
    }

    /// The bytes of the index that one of the game's own files has.
    pub fn index_of(&self, id: NodeId) -> Result<Option<Vec<u8>>, Error> {
        self.tree[id].index.map(|index| self.file(index).map_err(self.tree.blame(index))).transpose()
    }

    /// The files of a bundle with their edits, and the index of each that has one.
    pub fn members(&self, id: NodeId, input: &mut dyn Input) -> Result<(Vec<Member>, Edits), Error> {
        let node = &self.tree[id];
        let mut members = node.bundle.map_or(Ok(Vec::new()), |bundle| read_bundle(bundle, input))?;
        if members.len() != node.children.len() {
            return Err(Error::refused("it does not have the files that the manifest lists"));
        }
        for (child, (_, bytes)) in node.children.iter().zip(&mut members) {
            self.edits.get(child).into_iter().for_each(|edit| bytes.clone_from(edit));
        }
        let index = |&child: &NodeId| {
            Some((child, members[node.children.binary_search(&self.tree[child].index?).ok()?].1.clone()))
        };
        let indexes = node.children.iter().filter_map(index).collect();
        Ok((members, indexes))
    }

    fn bundle(&self, id: NodeId, input: &mut dyn Input, visitor: &dyn Visitor) -> Result<(), Error> {
        let (members, indexes) = self.members(id, input)?;
        let members = self.tree[id].children.iter().zip(members).filter(|(child, _)| visitor.wants(**child));
        let visited = threads::map_owned(members.collect(), |(&child, (_, bytes))| {
            match self.tree[child].bundle {
                Some(_) => self.bundle(child, &mut Cursor::new(bytes), visitor),
                None => self.node(child, bytes, &[], indexes.get(&child).map(Vec::as_slice), visitor),
            }
            .map_err(self.tree.blame(child))
        });
        visited.into_iter().collect()
    }

    fn node(
        &self,
        id: NodeId,
        bytes: Vec<u8>,
        leaf: &[u8],
        index: Option<&[u8]>,
        visitor: &dyn Visitor,
    ) -> Result<(), Error> {
        let (node, opening) = (&self.tree[id], self.tree.opening(id, index));
        if !visitor.wants_leaves() && !node.children.iter().any(|&child| visitor.wants(child)) {
            visitor.node(id, &bytes, leaf)
        } else if !node.children.is_empty() && !node.media.iter().any(|it| crate::media::rearranges(it)) {
            let open = || self.leaves(id, &Container::open((&bytes).into(), opening), visitor);
            let (seen, opened) = threads::join(|| visitor.node(id, &bytes, leaf), open);
            seen.and(opened)
        } else {
            // Opening may rearrange the bytes, and a CD is too large to hold twice.
            visitor.node(id, &bytes, leaf)?;
            self.leaves(id, &Container::open(bytes.into(), opening), visitor)
        }
    }

    fn leaves(&self, id: NodeId, container: &Container, visitor: &dyn Visitor) -> Result<(), Error> {
        let mut by_leaf = contents(self.tree, id, container);
        for leaf in (0..container.leaves.len()).filter(|_| visitor.wants_leaves()) {
            by_leaf.entry(leaf).or_default();
        }
        let visited =
            threads::map(&Vec::from_iter(by_leaf), |&(index, Contents { ref streams, ref sites, plain })| {
                let edit = plain.and_then(|plain| self.edits.get(&plain));
                let bytes = &edit.map_or_else(|| container.read(index), Into::into);
                plain
                    .filter(|&plain| visitor.wants(plain))
                    .map(|plain| visitor.node(plain, bytes, &[]))
                    .transpose()?;
                if visitor.wants_leaves() && container.leaves[index].foreign.is_none() && edit.is_none() {
                    visitor.leaf(&Run { node: id, container, index, bytes, streams, sites });
                }
                let wanted: Vec<_> =
                    streams.iter().zip(sites).filter(|(child, _)| visitor.wants(**child)).collect();
                let payloads = threads::map(&wanted, |&(&child, site)| {
                    let visit = || {
                        let payload = self.payload(child, bytes, site)?;
                        payload.map_or(Ok(()), |it| {
                            self.node(child, it, &bytes[..site.end().min(bytes.len())], None, visitor)
                        })
                    };
                    visit().map_err(self.tree.blame(child))
                });
                payloads.into_iter().collect::<Result<(), _>>()
            });
        visited.into_iter().collect()
    }

    /// A stream's payload with its edit, unless an edit of what held the stream has taken it away.
    pub fn payload(&self, id: NodeId, leaf: &[u8], site: &Site) -> Result<Option<Vec<u8>>, Error> {
        let stream = self.tree[id].stream().expect("only a stream has a site");
        match (self.edits.get(&id), stream.within(leaf, site.position)) {
            (Some(edit), _) => Ok(Some(edit.clone())),
            (None, Some(bytes)) => Ok(Some(crate::unpack_with(bytes, &stream.reading())?)),
            (None, None) => Ok(None),
        }
    }
}

struct Fetcher<'a, F> {
    wanted: &'a HashSet<NodeId>,
    around: HashSet<NodeId>,
    see: F,
}

impl<F: Fn(NodeId, &[u8], &[u8]) -> Result<(), Error> + Sync> Visitor for Fetcher<'_, F> {
    fn wants(&self, id: NodeId) -> bool {
        self.around.contains(&id)
    }

    fn node(&self, id: NodeId, bytes: &[u8], leaf: &[u8]) -> Result<(), Error> {
        if self.wanted.contains(&id) { (self.see)(id, bytes, leaf) } else { Ok(()) }
    }
}

impl Walk<'_> {
    /// Shows `see` some nodes, as [`Visitor::node`] would.
    pub fn each(
        &self,
        wanted: &HashSet<NodeId>,
        see: impl Fn(NodeId, &[u8], &[u8]) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        self.run(&Fetcher {
            wanted,
            around: wanted.iter().flat_map(|&id| self.tree.ancestors(id)).collect(),
            see,
        })
    }

    /// The bytes of some nodes.
    pub fn fetch(&self, wanted: impl IntoIterator<Item = NodeId>) -> Result<Edits, Error> {
        let found = Mutex::new(Edits::new());
        self.each(&wanted.into_iter().collect(), |id, bytes, _| {
            lock(&found).insert(id, bytes.into());
            Ok(())
        })?;
        Ok(std::mem::take(&mut lock(&found)))
    }
}
