//! What a front end calls. Each job puts the steps together.

pub(super) mod extract;
#[allow(missing_docs)]
pub mod json;
pub(super) mod package;
pub(super) mod project;
pub(super) mod replace;
pub(super) mod scan;
mod working;
