//! Reading inputs, and writing outputs so that no failure leaves a partial file or harms an original.

pub mod image;
pub mod input;
pub mod output;
pub mod permissions;
pub mod plan;
pub mod staging;
pub mod store;
pub mod temporary;
mod wildcards;
