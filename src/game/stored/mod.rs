//! What users keep on their disks. Each format has a version, and every released one goes on opening.

pub(crate) mod decisions;
pub(crate) mod manifest;
mod schema;
mod settings;
