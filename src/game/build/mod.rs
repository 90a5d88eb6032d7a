//! Makes a game again from its tree and its edits.
//!
//! A reference can lie in any node, and rewriting it changes that node in turn. So a build goes in rounds, until
//! one asks for the same fields as the one before it.

mod blocks;
mod checksum;
mod close;
mod follow;
mod job;
mod place;
mod placement;
mod plan;
mod slot;
mod space;

use crate::game::model::{BuildOptions, Error, NodeId, ROOT, Report, lock};
use crate::game::read::walk::Walk;
use crate::game::references::{self, Claims, Reach};
use job::Job;
pub(crate) use job::{Added, Sizes};
use std::collections::{BTreeMap, HashMap};

/// Two packed tables that hold each other's addresses may never agree.
const MOST_ROUNDS: usize = 12;

/// What a build is asked for beside the edits.
pub(crate) struct Order<'a> {
    pub options: &'a BuildOptions<'a>,
    pub claims: Claims,
    pub added: Added,
    /// This stream goes to that offset.
    pub by_hand: Option<(NodeId, usize)>,
    pub sizes: &'a Sizes,
}

/// The new bytes of each of the game's own files that may have changed.
pub(crate) fn build(walk: Walk, order: Order) -> Result<(BTreeMap<NodeId, Vec<u8>>, Report), Error> {
    let (tree, options) = (walk.tree, order.options);
    if tree.image().is_none()
        && (options.checksum.is_some() || !options.free.is_empty() || options.expand.is_some())
    {
        return Err(Error::refused(
            "a checksum, free space and a new size are for an image, and this game is a folder",
        ));
    }
    let mut job = Job::new(walk, options, order.added, order.by_hand, order.sizes);
    for _ in 0..MOST_ROUNDS {
        job.mark_dirty();
        let (changed, outcome) = job.files(ROOT, &|id| Ok((walk.file(id)?, walk.index_of(id)?)))?;
        let mut unsearched = std::mem::take(&mut *lock(&job.unsearched));
        if outcome.is_waiting {
            drop(changed);
            unsearched.sort_by_key(|links| (links.node, links.leaf));
            references::search(&walk, &mut unsearched, Reach::Everywhere)?;
            unsearched.iter_mut().for_each(|links| order.claims.settle(tree, links));
            job.links.extend(unsearched.into_iter().map(|links| ((links.node, links.leaf), links)));
            continue;
        }
        let mut pokes: HashMap<_, Vec<_>> = HashMap::new();
        outcome.pokes.into_iter().for_each(|poke| pokes.entry(poke.place.node).or_default().push(poke));
        if pokes == job.pokes {
            return Ok((changed, outcome.report));
        }
        job.pokes = pokes;
    }
    Err(Error::refused("its packed tables depend on each other, and no layout suits them all"))
}
