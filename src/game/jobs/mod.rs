//! What a front end calls. Each job puts the steps together.
#![allow(missing_docs, reason = "only the front ends of this project see what has none")]

pub(super) mod apply;
mod copies;
pub mod diff;
pub(super) mod extract;
pub mod grep;
pub mod json;
pub mod overview;
pub(super) mod package;
pub(super) mod project;
pub(super) mod replace;
pub(super) mod scan;
pub mod shelf;
pub(super) mod single;
pub mod status;
mod work;
mod working;
