//! What every step of one build can see.

use super::placement::Poke;
use crate::Level;
use crate::game::model::{BuildOptions, Hash, NodeId, ROOT};
use crate::game::read::walk::Walk;
use crate::game::references::Links;
use crate::media::bundle::Member;
use crate::progress::Tracker;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

/// The files that each disk or bundle gains.
pub(crate) type Added = HashMap<NodeId, Vec<Member>>;

/// The length and the room of each stream that was packed. It is filled even if the build fails.
pub(crate) type Sizes = Mutex<HashMap<NodeId, (usize, Option<usize>)>>;

/// A stream that was packed, before any padding.
#[derive(Clone)]
pub(super) struct Natural {
    pub stream: Arc<[u8]>,
    pub level: Level,
    pub payload_len: usize,
}

/// A stream, its payload, its room and whether it may leave that, and the level to start at.
type Recipe = (NodeId, Hash, Option<usize>, bool, Level);

pub(super) struct Job<'a> {
    pub walk: Walk<'a>,
    pub options: &'a BuildOptions<'a>,
    pub tracker: Tracker<'a>,
    pub added: Added,
    pub by_hand: Option<(NodeId, usize)>,
    pub image: Option<NodeId>,
    pub sizes: &'a Sizes,
    /// What leads to the streams of each leaf that was searched for, and the leaves that wait for a search.
    pub links: HashMap<(NodeId, usize), Links>,
    pub unsearched: Mutex<Vec<Links>>,
    /// The fields in each node that the round before asked for.
    pub pokes: HashMap<NodeId, Vec<Poke>>,
    /// The nodes that this round must close.
    pub dirty: HashSet<NodeId>,
    /// Nothing is packed twice, however many rounds it takes.
    pub cache: Mutex<HashMap<Recipe, Natural>>,
}

impl<'a> Job<'a> {
    pub fn new(
        walk: Walk<'a>,
        options: &'a BuildOptions<'a>,
        added: Added,
        by_hand: Option<(NodeId, usize)>,
        sizes: &'a Sizes,
    ) -> Self {
        let (links, unsearched, pokes, dirty, cache) = Default::default();
        let (tracker, image) = (Tracker::new(options.watcher), walk.tree.image());
        Self { walk, options, tracker, added, by_hand, image, sizes, links, unsearched, pokes, dirty, cache }
    }

    pub fn mark_dirty(&mut self) {
        let tree = self.walk.tree;
        let repacked =
            tree.descendants(ROOT).filter(|&id| self.options.repack && tree[id].stream().is_some());
        let named = self.walk.edits.keys().chain(self.pokes.keys()).chain(self.added.keys()).copied();
        let others = self.by_hand.map(|it| it.0).into_iter().chain(self.options.checksum.and(self.image));
        self.dirty = named.chain(repacked).chain(others).flat_map(|id| tree.ancestors(id)).collect();
    }
}
