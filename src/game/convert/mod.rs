//! Turns a game's assets into pictures, sounds and texts, and takes the edited ones back.

mod export;
mod forms;
mod import;

pub(crate) use export::{Exported, export};
pub(crate) use forms::profile_of;
pub(crate) use import::{Edited, import, not_raw};

use crate::game::model::{CONVERTED, Node};

/// Where an extract folder has one of an asset's files.
pub(crate) fn path_of(node: &Node, suffix: &str) -> String {
    format!("{CONVERTED}/{}{suffix}", node.short_name())
}
