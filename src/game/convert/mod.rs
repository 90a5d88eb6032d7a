//! Turns a game's assets into pictures, sounds and texts, and takes the edited ones back.
//!
//! `plan` decides the form of each asset, from the rules and from what `look`, `mapping` and `colouring` find. The `catalogue`
//! has those forms by node, with what each asset needs, and a `shelf` has the bytes. `export` writes files from it.
//! Every edit comes back through a `draft`, which `joining` turns into new payloads.

mod catalogue;
mod colouring;
mod contact_sheet;
mod draft;
mod export;
mod joining;
mod linking;
mod look;
mod mapping;
mod naming;
mod plan;
mod ruled;
mod screenshots;
mod shelf;
mod shown_maps;
mod versions;

pub use catalogue::{Catalogue, Forms};
pub(crate) use contact_sheet::{CONTACT_SHEET, contact_sheet};
pub(crate) use draft::{Draft, Drafted};
pub(crate) use export::{export, path_of};
pub(crate) use naming::named_nodes;
pub(crate) use plan::{Plan, plan};
pub(crate) use screenshots::rules_from_screenshots;
pub use shelf::Shelf;
pub(crate) use versions::join_versions;
