//! Rob Northen Compression (RNC ProPack).
#![warn(missing_docs)]

mod analyze;
mod cpu;
mod decode;
mod encode;
mod error;
mod format;

pub use analyze::difference::Difference;
pub use analyze::hazards::{Hazard, Target, hazards};
pub use analyze::inspect::{Inspection, inspect};
pub use analyze::recipe::{Recipe, narrow_window, recipe};
pub use analyze::scan::{Candidate, scan};
pub use decode::keys::Keys;
pub use decode::options::UnpackOptions;
pub use decode::salvage::{Salvaged, salvage};
pub use decode::{unpack, unpack_into, unpack_with};
pub use encode::options::{Dialect, Level, PackOptions};
pub use encode::pack;
pub use error::Error;
pub use format::archive::{Archive, Member};
pub use format::header::{Format, Header, Method};
