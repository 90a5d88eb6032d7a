//! Makes a game again from its tree and its edits. [`in_rounds`] has the steps.

mod arrange;
mod arranger;
mod blocks;
mod by_hand;
mod check;
mod checksum;
mod close;
mod fields;
mod finish;
mod job;
mod layout;
mod pack;
mod questions;
mod refusal;
mod rulings;
mod shape;
mod slot;
mod space;
mod streams;
mod write;

pub(crate) use job::{NewFiles, Request, Sizes};

use crate::game::model::{Error, NodeId, Report};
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
    match in_rounds(&mut job) {
        Err(error) if job.may_help_to_spare_the_disk(&error) => {
            job.spares_the_disk = true;
            in_rounds(&mut job)
        }
        built => built,
    }
}

/// A reference can lie in any node, and rewriting it changes that node in turn. So the steps are taken again, until
/// a round asks for the same fields in other nodes as the one before it.
fn in_rounds(job: &mut Job) -> Result<Built, Error> {
    let shipped_fields = check::edits(job)?;
    let mut resized = job.resized_files();
    for _ in 0..MOST_ROUNDS {
        job.mark_dirty();
        let reshaped = streams::pack_edits(job)?;
        find_references(job, reshaped, &std::mem::take(&mut resized))?;
        let (files, effects) = close::lay_out_and_write(job)?;
        if !job.take_fields(effects.fields) {
            check::references(job, &shipped_fields, &effects.evidence)?;
            return Ok(Built { files, report: effects.report });
        }
    }
    Err(Error::refused("its packed tables depend on each other, and no layout suits them all"))
}

/// Searches the game once for what leads to the streams of all these nodes, and for the lengths of some plain files.
fn find_references(job: &mut Job, mut all: Vec<Links>, plain: &[NodeId]) -> Result<(), Error> {
    if all.is_empty() && plain.is_empty() {
        return Ok(());
    }
    let claims = &job.request.claims;
    all.iter_mut().for_each(|links| claims.add_to(links));
    for (file, field) in references::search(job.walk, &mut all, plain, Reach::Everywhere)? {
        job.lengths_of_files.entry(file).or_default().extend(claims.judged(field));
    }
    for mut links in all {
        claims.settle(job.walk.tree, &mut links);
        for (&stream, references) in links.streams.iter().zip(&links.references) {
            for &field in references.iter().filter(|field| field.encoding.is_some() && !field.is_doubt) {
                job.references_in.entry(field.place.node).or_default().push((stream, field));
            }
        }
        job.links.insert(links.node, links);
    }
    Ok(())
}
