//! Fills the `assets` of an extract folder, for a new folder and for one whose rules have changed.

use crate::game::convert::{self, Alphabets, CONTACT_SHEET, Plan};
use crate::game::model::{Destination, Error, ReadOptions, Report};
use crate::game::stored::decisions::Decisions;
use crate::game::stored::document::{Guess, with_guesses};
use crate::game::stored::manifest::Facts;
use crate::game::stored::profiles::profile_of;
use crate::game::walk::Walk;

/// What `text` says, with the `.tbl` files that lie beside it.
fn own_decisions(text: &str, options: &ReadOptions) -> Result<Decisions, Error> {
    let mut own = Decisions::parse(text)?;
    options.beside_decisions.map_or(Ok(()), |folder| own.read_letters(folder))?;
    Ok(own)
}

/// The forms of a game's assets. `text` is its `rnc.toml`, and gains what is found.
pub(super) fn plan(
    walk: Walk,
    text: &mut String,
    options: &ReadOptions,
    report: &mut Report,
) -> Result<Plan, Error> {
    let decisions = |text: &str| own_decisions(text, options)?.with_profile(profile_of(walk.tree));
    let mut notes = Report::default();
    let mut plan = convert::plan(walk, &decisions(text)?, options.watcher, &mut notes)?;
    if !options.screenshots.is_empty() {
        let before = decisions(text)?;
        let mut rules =
            convert::rules_from_screenshots(walk, &before, &plan.forms, options.screenshots, report)?;
        rules.retain(|rule| !before.asset.contains(rule));
        let guesses =
            plan.guesses.into_iter().filter(|guess| !rules.iter().any(|rule| rule.path == guess.rule.path));
        let mut guesses: Vec<_> = guesses.collect();
        guesses.extend(rules.into_iter().map(|rule| Guess { rule, offers: Vec::new() }));
        *text = with_guesses(text, &guesses)?;
        notes = Report::default();
        plan = convert::plan(walk, &decisions(text)?, options.watcher, &mut notes)?;
    }
    *text = with_guesses(text, &plan.guesses)?;
    report.profile = Decisions::parse(text)?.profile.or(profile_of(walk.tree).map(String::from));
    report.append(notes);
    Ok(plan)
}

/// Writes the converted files, and gives `facts` what a build needs to take them back.
pub(super) fn convert_all(
    walk: Walk,
    text: &mut String,
    options: &ReadOptions,
    to: &dyn Destination,
    facts: &mut Facts,
    report: &mut Report,
) -> Result<(), Error> {
    let forms = plan(walk, text, options, report)?.forms;
    let own = own_decisions(text, options)?;
    facts.rules = Some(own.conversion_hash());
    facts.profile.clone_from(&report.profile);
    facts.letters = own.with_profile(facts.profile.as_deref())?.letters;
    facts.converted =
        convert::export(walk, &forms, &Alphabets::of(&forms, &facts.letters)?, |_| true, to, report)?;
    if let Some(page) = convert::contact_sheet(&facts.converted) {
        to.write(CONTACT_SHEET.as_ref(), page.into_bytes().into(), false)?;
    }
    Ok(())
}
