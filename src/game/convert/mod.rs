//! Turns a game's assets into pictures, sounds and texts, and takes the edited ones back.
//!
//! `plan` decides the form of each asset, from the rules and from what `look` and `colouring` find. The `shelf` then
//! converts by those forms, either way, for the command, for Python and for the page alike.

mod colouring;
mod contact_sheet;
mod export;
mod look;
mod naming;
mod plan;
mod screenshots;
mod shelf;

pub(crate) use contact_sheet::{CONTACT_SHEET, contact_sheet};
pub(crate) use export::{export, fetch_for, path_of};
pub(crate) use naming::holders;
pub(crate) use plan::{Plan, plan};
pub(crate) use screenshots::rules_from_screenshots;
pub use shelf::{Alphabets, Draft, FileFault, Forms, Payloads, Shelf};
pub(crate) use shelf::{ByPath, whole_of};
