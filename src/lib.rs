//! Rob Northen Compression (RNC ProPack).
#![warn(missing_docs)]

mod decode;
mod encode;
mod error;
mod format;

pub use decode::keys::Keys;
pub use decode::options::UnpackOptions;
pub use decode::salvage::{Salvaged, salvage};
pub use decode::{unpack, unpack_into, unpack_with};
pub use encode::options::{Dialect, Level, PackOptions};
pub use encode::pack;
pub use error::Error;
pub use format::archive::{Archive, Member};
pub use format::header::{Format, Header, Method};
