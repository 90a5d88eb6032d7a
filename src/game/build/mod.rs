//! Makes a game again from its tree and its edits.
//!
//! `close` goes up the tree. Wherever streams lie, `streams` takes four steps: `pack` the edits, find the references,
//! `arrange` a layout, and `write` it.
//!
//! A reference can lie in any node, and rewriting it changes that node in turn. So a build goes in rounds, until
//! one asks for the same fields as the one before it.

mod arrange;
mod arranger;
mod by_hand;
mod checksum;
mod close;
mod fields;
mod finish;
mod job;
mod layout;
mod pack;
mod questions;
mod refusal;
mod shape;
mod slot;
mod space;
mod streams;
mod write;

pub(crate) use job::{NewFiles, Request, Sizes};

use crate::game::model::{Error, NodeId, Report, lock};
use crate::game::references::{self, Links, Reach};
use crate::game::walk::Walk;
use job::Job;
use std::collections::BTreeMap;

/// Two packed tables that hold each other's addresses may never agree.
const MOST_ROUNDS: usize = 12;

pub(crate) struct Built {
    /// The new bytes of each of the game's own files that may have changed.
    pub files: BTreeMap<NodeId, Vec<u8>>,
    pub report: Report,
}

pub(crate) fn build(walk: Walk, request: &Request) -> Result<Built, Error> {
    let mut job = Job::new(walk, request)?;
    for _ in 0..MOST_ROUNDS {
        job.mark_dirty();
        let closed = match walk.run(&job) {
            Err(error) if job.should_spare_the_disk(&error) => {
                job.spares_the_disk = true;
                continue;
            }
            closed => closed?,
        };
        let (files, outcome) = close::gathered(walk.tree, closed);
        if outcome.is_waiting {
            drop(files);
            find_references(&mut job)?;
        } else if !job.take_fields(outcome.fields) {
            return Ok(Built { files, report: outcome.report });
        }
    }
    Err(Error::refused("its packed tables depend on each other, and no layout suits them all"))
}

/// Searches the game once for all the nodes that wait for it.
fn find_references(job: &mut Job) -> Result<(), Error> {
    let mut waiting: Vec<Links> = std::mem::take(&mut *lock(&job.waiting));
    waiting.sort_by_key(|links| links.node);
    waiting.dedup_by_key(|links| links.node);
    let claims = &job.request.claims;
    waiting.iter_mut().for_each(|links| claims.add_to(links));
    references::search(job.walk, &mut waiting, Reach::Everywhere)?;
    for mut links in waiting {
        claims.settle(job.walk.tree, &mut links);
        job.links.insert(links.node, links);
    }
    Ok(())
}
