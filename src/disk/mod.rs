//! Games as files on a disk, for the command and for Python. No failure leaves a partial file or harms an original.
//!
//! It prints nothing, and is no part of the API that releases keep.
#![allow(missing_docs)]

mod folder;
mod index;
pub(crate) mod input;
pub mod jobs;
mod journal;
pub mod looking;
pub(crate) mod outlet;
pub(crate) mod output;
mod permissions;
pub mod rewriting;
pub(crate) mod single;
pub(crate) mod staging;
pub(crate) mod store;
pub(crate) mod temporary;

/// Arguments that cannot work together.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

/// An output that only force would overwrite.
#[derive(Debug, thiserror::Error)]
#[error("{} exists{}", .0.display(), if .0.is_dir() { " and is not empty" } else { "" })]
pub struct Exists(pub std::path::PathBuf);

pub(crate) fn usage<T>(message: impl std::fmt::Display) -> anyhow::Result<T> {
    Err(Usage(message.to_string()).into())
}
