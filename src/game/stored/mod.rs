//! What users keep on their disks. Each format has a version, and every released one goes on opening.

pub(crate) mod decisions;
pub(crate) mod manifest;
pub(crate) mod profiles;
pub(crate) mod schema;
mod settings;
