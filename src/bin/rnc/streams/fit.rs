//! Packs a payload, proves the result, and raises the effort until it fits.

use super::style::Style;
use crate::batch::Log;
use crate::flags::Named;
use crate::report::count;
use anyhow::{Result, anyhow, bail};
use rnc::{Hazard, Level, PackOptions, Recipe, Target};

/// Rules that only say what the user asked for, or that no decoder minds. Packing does not warn of them.
const CHOSEN: [&str; 6] = ["format", "method", "key", "bank", "window", "match-length"];

/// A stream that is longer than its room at the highest effort.
#[derive(Debug, thiserror::Error)]
#[error("it does not fit, by {}: it packs to {size} at level {}, and the room is {room}", count(size - room, "byte"), level.flag_name())]
pub struct TooLong {
    size: usize,
    room: usize,
    level: Level,
}

/// The rule, the numbers and the cure.
pub fn describe(hazard: &Hazard) -> String {
    format!("{} [{}]. Cure: {}", hazard.problem, hazard.rule, hazard.cure)
}

pub fn target_names(hazard: &Hazard) -> Vec<&'static str> {
    hazard.targets.iter().map(|target| target.name()).collect()
}

/// Fails with every rule of `target` that is broken.
pub fn require_loadable(hazards: &[Hazard], target: Target) -> Result<()> {
    if hazards.is_empty() {
        return Ok(());
    }
    bail!(
        "{} cannot load it: {}",
        target.name(),
        hazards.iter().map(describe).collect::<Vec<_>>().join(". Also: ")
    )
}

/// `options` with all that `recipe` sets, but for its level.
pub fn with_recipe(options: PackOptions, recipe: &Recipe) -> PackOptions {
    let options = recipe.window.into_iter().fold(options.dialect(recipe.dialect), PackOptions::window);
    let options = recipe.chunk_size.into_iter().fold(options, PackOptions::chunk_size);
    let options = recipe.max_match.into_iter().fold(options, PackOptions::max_match);
    let options = recipe.leeway.into_iter().fold(options, PackOptions::leeway);
    recipe.chunk_count.into_iter().fold(options, PackOptions::chunk_count)
}

pub struct Packer {
    pub style: Style,
    pub options: PackOptions,
    /// The level to start at.
    pub level: Level,
    pub room: Option<usize>,
    pub target: Option<Target>,
}

impl Packer {
    /// The stream, and the level that made it. It has been unpacked again and compared with `payload`.
    pub fn pack(&self, payload: &[u8]) -> Result<(Vec<u8>, Level)> {
        let mut level = self.level;
        let stream = loop {
            let stream = rnc::pack(payload, &self.options.clone().level(level))?;
            level = match (self.room.filter(|&room| stream.len() > room), level) {
                (None, _) => break stream,
                (Some(_), Level::Fast) => Level::Normal,
                (Some(_), Level::Normal) => Level::Max,
                (Some(room), _) => return Err(TooLong { size: stream.len(), room, level }.into()),
            };
        };
        match rnc::unpack_with(&stream, &self.style.unpack_options()) {
            Ok(unpacked) if unpacked == payload => Ok((stream, level)),
            Err(error @ rnc::Error::OutOfMemory { .. }) => Err(error.into()),
            _ => Err(anyhow!("the packed stream does not unpack to its payload. This is a bug in rnc")),
        }
    }

    /// Fails if the target cannot load `stream`. With no target, warns of the decoders that cannot.
    pub fn check_loadable(&self, stream: &[u8], log: &mut Log) -> Result<()> {
        let hazards = rnc::hazards(stream, &self.style.unpack_options(), self.target)?;
        if let Some(target) = self.target {
            return require_loadable(&hazards, target);
        }
        for hazard in hazards.iter().filter(|hazard| !CHOSEN.contains(&hazard.rule)) {
            log.warn(format!("will not load on {}: {}", target_names(hazard).join(", "), describe(hazard)));
        }
        Ok(())
    }
}
