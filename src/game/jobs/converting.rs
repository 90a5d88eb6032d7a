//! Fills the `assets` of an extract folder, for a new folder and for one whose rules have changed.

use crate::assets::Files;
use crate::game::convert::{self, CONTACT_SHEET, Catalogue, Plan};
use crate::game::model::{Destination, Error, ReadOptions, Report};
use crate::game::stored::decisions::Decisions;
use crate::game::stored::document::{Guess, with_guesses};
use crate::game::stored::manifest::Facts;
use crate::game::stored::profiles::profile_of;
use crate::game::workspace::Workspace;
use std::collections::BTreeMap;

/// The forms of a game's assets. Its guesses are all the rules that `user` lacks, those of screenshots too.
pub(super) fn plan(
    workspace: &mut Workspace,
    user: &Decisions,
    options: &ReadOptions,
    report: &mut Report,
) -> Result<Plan, Error> {
    let Workspace { tree, originals, .. } = workspace;
    let recognised = profile_of(tree);
    report.profile = user.profile.clone().or(recognised.map(String::from));
    let decisions = user.clone().with_profile(recognised)?;
    if options.screenshots.is_empty() {
        return convert::plan(tree, &**originals, &decisions, |_| true, options.watcher, report);
    }
    let first =
        convert::plan(tree, &**originals, &decisions, |_| true, options.watcher, &mut Report::default())?;
    let mut rules =
        convert::rules_from_screenshots(tree, &**originals, &decisions, &first, options.screenshots, report)?;
    rules.retain(|rule| !decisions.asset.contains(rule));
    let mut guesses = first.guesses;
    guesses.retain(|guess| !rules.iter().any(|rule| rule.path == guess.rule.path));
    guesses.extend(rules.into_iter().map(|rule| Guess { rule, offers: Vec::new() }));

    let decisions = with_rules(user, &guesses).with_profile(recognised)?;
    let mut plan = convert::plan(tree, &**originals, &decisions, |_| true, options.watcher, report)?;
    plan.guesses.splice(..0, guesses);
    Ok(plan)
}

fn with_rules(user: &Decisions, guesses: &[Guess]) -> Decisions {
    let mut all = user.clone();
    all.asset.extend(guesses.iter().map(|guess| guess.rule.clone()));
    all
}

/// Writes the converted files, and gives `facts` what a build needs to take them back. `text` is the game's
/// `rnc.toml`, and gains what is found.
pub(super) fn convert_all(
    workspace: &mut Workspace,
    text: &mut String,
    options: &ReadOptions,
    edited: &BTreeMap<String, Files>,
    to: &dyn Destination,
    facts: &mut Facts,
    report: &mut Report,
) -> Result<(), Error> {
    let mut user = Decisions::parse(text)?;
    if let Some(folder) = options.beside_decisions {
        user.read_letters(folder)?;
    }
    let Plan { forms, guesses, .. } = plan(workspace, &user, options, report)?;
    *text = with_guesses(text, &guesses)?;
    facts.rules = Some(with_rules(&user, &guesses).conversion_hash());
    facts.profile.clone_from(&report.profile);
    facts.letters = user.with_profile(facts.profile.as_deref())?.letters;

    let catalogue = Catalogue::new(&mut workspace.tree, &forms, &facts.letters)?;
    let assets: Vec<_> = forms.keys().filter_map(|path| catalogue.node(path)).collect();
    facts.converted = convert::export(workspace.walk(), &catalogue, &assets, edited, to, report)?;
    if let Some(page) = convert::contact_sheet(&facts.converted) {
        to.write(CONTACT_SHEET.as_ref(), page.into_bytes().into(), false)?;
    }
    Ok(())
}
