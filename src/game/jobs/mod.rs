//! What a front end calls. Each job puts the steps together.
#![allow(missing_docs, reason = "only the front ends of this project see what has none")]

pub(super) mod apply;
mod converting;
mod copies;
pub(super) mod desk;
pub mod diff;
pub(crate) mod editor;
mod edits;
mod entries;
pub(super) mod extract;
mod filling;
pub mod grep;
mod homes;
pub mod intake;
pub mod json;
mod modded;
pub mod overview;
pub(super) mod package;
pub(super) mod project;
mod reading;
pub(super) mod replace;
mod replanning;
pub mod replies;
pub mod rewrite;
pub(super) mod scan;
pub(super) mod single;
pub mod status;
pub(super) mod subject;
#[cfg(test)]
pub(super) mod typescript;
