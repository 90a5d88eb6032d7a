//! A player's game, with mods in its workspace.

use super::reading::identified;
use crate::game::model::{Error, Game, ReadOptions, Report};
use crate::game::mods::fitting::{Fitted, GivenMod, fit};
use crate::game::read::survey::Surveyed;
use crate::game::stored::decisions::Decisions;
use crate::game::walk::InGame;
use crate::game::workspace::Workspace;

fn fit_to(
    surveyed: &mut Surveyed,
    mods: &[GivenMod],
    game: Game,
    options: &ReadOptions,
) -> Result<Fitted, Error> {
    let Surveyed { tree, left_behind, report, .. } = surveyed;
    fit(tree, &InGame(game.source()), mods, left_behind, options.unpack.max_payload, report)
}

/// If the mods do not fit the game, it is read again as their authors read theirs.
pub(super) fn modded<'a>(
    mods: &[GivenMod],
    game: Game<'a>,
    options: &ReadOptions,
) -> Result<(Workspace<'a>, Report), Error> {
    let mut surveyed = identified(game, options)?;
    let mut fitted = fit_to(&mut surveyed, mods, game, options);
    let may_fit_otherwise = fitted.is_err() && mods.iter().any(|given| given.what.has_reading());
    if may_fit_otherwise || mods.iter().any(|given| given.what.lists_streams()) {
        let mut options = options.clone();
        let mut decisions = options.decisions.map(Decisions::parse).transpose()?.unwrap_or_default();
        for given in mods {
            decisions.stream.extend(given.what.read_as_authored(&mut options, &surveyed.tree));
        }
        let text = decisions.write();
        let options = ReadOptions { decisions: Some(&text), ..options };
        surveyed = identified(game, &options)?;
        fitted = fit_to(&mut surveyed, mods, game, &options);
    }
    let Fitted { edits, new_files, decisions, mod_settings } = fitted?;
    let mut workspace = Workspace::new(surveyed.tree, InGame(game.source()), decisions);
    workspace.take(edits);
    workspace.new_files = new_files;
    workspace.mod_settings = mod_settings;
    Ok((workspace, surveyed.report))
}
