//! Finds what a folder must convert again, so that the work follows the change of its rules.

use super::filling::ExtractFolder;
use crate::Watcher;
use crate::assets::Form;
use crate::assets::kinds::{Palette, Strings};
use crate::game::convert::{self, Catalogue, Forms, Plan};
use crate::game::model::{CACHE, Destination, Error, IMAGE_LIMIT, NodeId, Report};
use crate::game::stored::decisions::{AssetRule, Decisions};
use crate::game::stored::rules::Rules;
use crate::game::workspace::Workspace;
use std::collections::{BTreeSet, HashSet};

/// The cache has the rules of the last conversion in this file. A release that converts anything in another way gives
/// it the next number, so that `rnc convert` then writes every asset.
fn rules_path() -> String {
    format!("{CACHE}/rules-1.toml")
}

pub(super) fn remember_rules(text: &str, to: &dyn Destination) -> Result<(), Error> {
    Ok(to.write(rules_path().as_ref(), text.as_bytes().into(), false)?)
}

/// The rules that have come or gone since a folder was converted, if nothing else has changed for its assets.
pub(super) fn changed_rules(folder: &ExtractFolder) -> Option<Vec<AssetRule>> {
    let text = String::from_utf8(folder.files.read(rules_path().as_ref(), IMAGE_LIMIT).ok()?).ok()?;
    let today = &folder.user_decisions;
    if folder.manifest.facts.rules? == today.conversion_hash() {
        return Some(Vec::new());
    }
    let earlier = Decisions { letters: today.letters.clone(), ..Decisions::parse(&text).ok()? };
    let is_alike = (&earlier.profile, &earlier.code_page) == (&today.profile, &today.code_page);
    if !is_alike || folder.manifest.facts.rules? != earlier.conversion_hash() {
        return None;
    }
    let changed = similar::capture_diff_slices(similar::Algorithm::Myers, &texts(&earlier), &texts(today));
    let changed = changed.iter().filter(|step| step.tag() != similar::DiffTag::Equal);
    Some(
        changed
            .flat_map(|step| [&earlier.asset[step.old_range()], &today.asset[step.new_range()]].concat())
            .collect(),
    )
}

fn texts(decisions: &Decisions) -> Vec<String> {
    decisions.asset.iter().map(|rule| serde_json::to_string(rule).unwrap_or_default()).collect()
}

/// The paths that the assets in `forms` need, each with the one that needs it.
fn ties<'a>(forms: impl IntoIterator<Item = (&'a String, &'a Form)>) -> BTreeSet<[String; 2]> {
    let of_asset = |(path, form): (&'a String, _)| {
        Catalogue::needed_by(path, form).into_iter().map(move |need| [path.clone(), need])
    };
    forms.into_iter().flat_map(of_asset).collect()
}

struct Replanner<'a> {
    catalogue: &'a Catalogue,
    earlier: &'a Forms,
    earlier_ties: BTreeSet<[String; 2]>,
    /// The whole assets whose forms are decided anew, with those of their parts.
    open: HashSet<NodeId>,
}

impl Replanner<'_> {
    /// The asset that the one at `path` is, or is a part of. That part may be new.
    fn whole(&self, path: &str) -> Option<NodeId> {
        let mut outers = std::iter::successors(Some(path), |path| Catalogue::outer(path));
        outers.find_map(|path| self.catalogue.node(path)).map(|id| self.catalogue.whole(id))
    }

    fn is_open(&self, path: &str) -> bool {
        self.whole(path).is_some_and(|id| self.open.contains(&id))
    }

    /// Opens some assets and all that need one of them.
    fn open_with_users(&mut self, assets: HashSet<NodeId>) {
        let is_user = |[_, need]: &&[String; 2]| self.whole(need).is_some_and(|id| assets.contains(&id));
        let users =
            Vec::from_iter(self.earlier_ties.iter().filter(is_user).filter_map(|[user, _]| self.whole(user)));
        self.open.extend(assets.into_iter().chain(users));
    }

    /// Opens all that the new `forms` of the open assets may change: what needs one that differs, and what is needed
    /// more or less than before. It tells whether there was any.
    fn spread(&mut self, forms: &Forms) -> bool {
        let count = self.open.len();
        let earlier = Vec::from_iter(self.earlier.iter().filter(|(path, _)| self.is_open(path)));
        let paths = forms.keys().chain(earlier.iter().map(|(path, _)| *path));
        let differing = paths.filter(|path| forms.get(*path) != self.earlier.get(*path));
        let differing = differing.filter_map(|path| self.whole(path)).collect();
        let (old_ties, new_ties) = (ties(earlier), ties(forms));
        let changed_ties = old_ties.symmetric_difference(&new_ties);
        self.open.extend(Vec::from_iter(changed_ties.filter_map(|[_, need]| self.whole(need))));
        self.open_with_users(differing);
        self.open.len() > count
    }

    /// The assets whose bytes must be looked at: the open ones, what those need, and the palettes and strings that
    /// any may come to need. A palette that a picture has cut out is cut by that picture's rule alone.
    fn meant(&self) -> HashSet<NodeId> {
        let needs = self.earlier_ties.iter().filter(|[user, _]| self.is_open(user)).map(|[_, need]| need);
        let is_added = |path: &str| {
            let parts = Catalogue::outer(path).and_then(|outer| self.earlier.get(outer)?.parts.as_ref());
            parts.is_some_and(|parts| parts.iter().all(|part| part.is_added))
        };
        let is_common = |&(path, form): &(&String, &Form)| {
            form.is::<Strings>() || form.is::<Palette>() && !is_added(path)
        };
        let common = self.earlier.iter().filter(is_common).map(|(path, _)| path);
        needs.chain(common).filter_map(|path| self.whole(path)).chain(self.open.iter().copied()).collect()
    }
}

/// The plan of a game whose assets had the `earlier` forms, where only some rules have `changed`. It has none if
/// those may give other assets their colours.
pub(super) fn replan(
    workspace: &mut Workspace,
    catalogue: &Catalogue,
    mut earlier: Forms,
    changed: &[AssetRule],
    watcher: Option<Watcher>,
    report: &mut Report,
) -> Result<Option<Plan>, Error> {
    if changed.is_empty() {
        return Ok(Some(Plan::of(earlier)));
    }
    let Workspace { tree, originals, decisions, .. } = workspace;
    let rules = Rules::new(changed);
    let ruled = catalogue.paths().filter(|&(id, _)| !rules.numbers_of(tree, id).is_empty());
    let mut replanner =
        Replanner { catalogue, earlier: &earlier, earlier_ties: ties(&earlier), open: HashSet::new() };
    replanner.open_with_users(ruled.map(|(id, _)| catalogue.whole(id)).collect());
    loop {
        let meant = replanner.meant();
        let mut notes = Report::default();
        let mut plan =
            convert::plan(tree, &**originals, decisions, |id| meant.contains(&id), watcher, &mut notes)?;
        plan.forms.retain(|path, _| replanner.is_open(path));
        let is_new_palette =
            |(path, form): (&String, &Form)| form.is::<Palette>() && earlier.get(path) != Some(form);
        if !plan.guesses.is_empty() || plan.forms.iter().any(is_new_palette) {
            return Ok(None);
        }
        if replanner.spread(&plan.forms) {
            continue;
        }
        report.append(notes);
        let open = Vec::from_iter(earlier.keys().filter(|path| replanner.is_open(path)).cloned());
        open.iter().for_each(|path| drop(earlier.remove(path)));
        earlier.extend(plan.forms);
        return Ok(Some(Plan::of(earlier)));
    }
}
