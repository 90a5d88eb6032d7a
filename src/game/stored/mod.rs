//! What users keep on their disks. Each format has a version, and every released one goes on opening.

pub(crate) mod decisions;
pub(crate) mod document;
mod earlier;
pub(crate) mod lines;
pub(crate) mod manifest;
mod packing;
pub(crate) mod profiles;
mod records;
pub(crate) mod rules;
pub(crate) mod schema;
pub(crate) mod text;
