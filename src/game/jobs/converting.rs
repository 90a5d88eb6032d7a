//! Fills the `assets` of an extract folder, for a new folder and for one whose rules have changed.

use super::edits::FolderEdits;
use super::replanning::{remember_rules, replan};
use crate::game::convert::{self, CONTACT_SHEET, Catalogue, Forms, Plan};
use crate::game::model::{Destination, Error, NodeId, ReadOptions, Report, sha256};
use crate::game::stored::decisions::{AssetRule, Decisions};
use crate::game::stored::document::{Guess, with_guesses};
use crate::game::stored::manifest::Facts;
use crate::game::stored::profiles::profile_of;
use crate::game::stored::schema::Conversion;
use crate::game::workspace::Workspace;
use std::collections::{BTreeMap, HashSet};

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

fn user_decisions(text: &str, options: &ReadOptions) -> Result<Decisions, Error> {
    let mut user = Decisions::parse(text)?;
    options.beside_decisions.map(|folder| user.read_letters(folder)).transpose()?;
    Ok(user)
}

/// The conversion that a folder has had, and what has become of its files.
pub(super) struct Earlier<'a> {
    /// What its `rnc.toml` says today.
    pub user: &'a Decisions,
    pub catalogue: &'a Catalogue,
    pub edits: &'a FolderEdits,
    /// The rules that have come or gone since. If those are not known, every asset is written again.
    pub changed_rules: Option<Vec<AssetRule>>,
}

/// The assets whose files would not be the ones that they have.
fn outdated(
    workspace: &Workspace,
    catalogue: &Catalogue,
    forms: &Forms,
    facts: &Facts,
    edits: &FolderEdits,
) -> Vec<NodeId> {
    let tree = &workspace.tree;
    let has_new_bytes = |whole: NodeId| {
        let shown = facts.converted.get(catalogue.path(whole)).and_then(|conversion| conversion.of);
        let now = workspace.edits().get(&whole).map_or(tree[whole].hash, |bytes| sha256(bytes));
        now != shown.unwrap_or(tree[whole].hash)
    };
    let has_changed = |&(id, path): &(NodeId, &str)| {
        let was = facts.converted.get(path).map(|conversion| &conversion.form);
        was != forms.get(path) || !tree[id].is_part() && has_new_bytes(id)
    };
    let changed: HashSet<_> =
        catalogue.paths().filter(has_changed).map(|(id, _)| catalogue.whole(id)).collect();
    let is_outdated = |&(path, id): &(&String, NodeId)| {
        let has_failed =
            |conversion: &Conversion| conversion.files.is_empty() && conversion.form.suffix().is_some();
        let has_other_files = edits.converted.contains_key(path) || edits.incomplete.contains(path);
        let shows_change =
            catalogue.with_needs([id]).iter().any(|&shown| changed.contains(&catalogue.whole(shown)));
        has_other_files || shows_change || facts.converted.get(path).is_none_or(has_failed)
    };
    forms
        .keys()
        .filter_map(|path| Some((path, catalogue.node(path)?)))
        .filter(is_outdated)
        .map(|(_, id)| id)
        .collect()
}

/// Writes the converted files, and gives `facts` what a build needs to take them back. `text` is the game's
/// `rnc.toml`, and gains what is found. It returns the assets whose files stay as they are.
pub(super) fn convert_all(
    workspace: &mut Workspace,
    text: &mut String,
    options: &ReadOptions,
    earlier: Option<Earlier>,
    to: &dyn Destination,
    facts: &mut Facts,
    report: &mut Report,
) -> Result<HashSet<String>, Error> {
    let user = match &earlier {
        Some(earlier) => earlier.user,
        None => &user_decisions(text, options)?,
    };
    let changed_rules = earlier.as_ref().and_then(|earlier| Some((earlier, earlier.changed_rules.as_ref()?)));
    let replanned = match changed_rules.filter(|_| options.screenshots.is_empty()) {
        Some((earlier, changed)) => {
            replan(workspace, earlier.catalogue, facts.forms(), changed, options.watcher, report)?
        }
        None => None,
    };
    report.profile.clone_from(&facts.profile);
    let Plan { forms, guesses, .. } = replanned.map_or_else(|| plan(workspace, user, options, report), Ok)?;
    *text = with_guesses(text, &guesses)?;
    remember_rules(text, to)?;
    // A rule that is read back may have its keys in another order.
    let as_written = match guesses.is_empty() {
        true => user,
        false => &Decisions { letters: user.letters.clone(), ..Decisions::parse(text)? },
    };
    facts.rules = Some(as_written.conversion_hash());
    facts.profile.clone_from(&report.profile);
    facts.letters = user.clone().with_profile(facts.profile.as_deref())?.letters;

    let catalogue = Catalogue::new(&mut workspace.tree, &forms, &facts.letters)?;
    let assets = match changed_rules {
        Some((earlier, _)) => outdated(workspace, &catalogue, &forms, facts, earlier.edits),
        None => forms.keys().filter_map(|path| catalogue.node(path)).collect(),
    };
    let edited = earlier.as_ref().map(|earlier| &earlier.edits.converted);
    let written = convert::export(
        workspace.walk(),
        &catalogue,
        &assets,
        edited.unwrap_or(&BTreeMap::new()),
        to,
        report,
    )?;
    facts.converted.retain(|path, _| forms.contains_key(path) && !written.contains_key(path));
    let untouched = facts.converted.keys().cloned().collect();
    facts.converted.extend(written);
    report.converted = facts.converted.values().filter(|conversion| !conversion.files.is_empty()).count();
    if let Some(page) = convert::contact_sheet(&facts.converted) {
        to.write(CONTACT_SHEET.as_ref(), page.into_bytes().into(), false)?;
    }
    Ok(untouched)
}
