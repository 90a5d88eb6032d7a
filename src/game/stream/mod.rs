//! One stream at a time: where it lies, which key opens it, and how to pack another for its place.

pub(crate) mod fit;
pub(crate) mod keys;
pub(crate) mod landmarks;
pub(crate) mod left_behind;
pub(crate) mod reader;
