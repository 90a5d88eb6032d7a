//! Commands that run inside another program. They return what they would print.

use super::commands::{build, extract, info, scan};
use super::words::explain;
use super::{Cli, Command};
use crate::game::{self, Game, ReadOptions, Reader, Report};
use crate::{UnpackOptions, Watcher};
use anyhow::{Result, bail};
use clap::Parser;
use serde_json::Value;
use std::ffi::OsString;

/// Runs `extract` or `build` with these arguments, which start with the command's name.
pub fn call(arguments: Vec<OsString>, watcher: Watcher) -> Result<Report> {
    match Cli::try_parse_from(["rnc".into()].into_iter().chain(arguments))?.command {
        Command::Extract(args) => extract::run(&args, Some(watcher)),
        Command::Build(args) => build::run(&args, Some(watcher)),
        _ => bail!("only extract and build can be called"),
    }
}

/// The object that `info --json` prints.
pub fn info(stream: &[u8], options: &UnpackOptions) -> Result<Value> {
    info::to_json(stream, &Reader::new(options).guessing_format())
}

/// The objects that `scan --json` prints.
pub fn scan(game: Game, options: &ReadOptions) -> Result<Value> {
    let mut objects = Vec::new();
    let mut add = |_: &_, found: &_| {
        objects.push(scan::to_json(found));
        Ok(())
    };
    game::scan(game, options, &mut add).map_err(explain)?;
    Ok(objects.into())
}
