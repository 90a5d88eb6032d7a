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

/// The path of the asset that the one at `path` is, or is a part of.
fn whole_of<'a>(path: &'a str, wholes: &HashSet<String>) -> &'a str {
    let mut outers = std::iter::successors(Some(path), |path| Catalogue::outer(path));
    outers.find(|path| wholes.contains(*path)).unwrap_or(path)
}

struct Replanner<'a> {
    earlier: &'a Forms,
    /// The path of each asset that is no part.
    wholes: HashSet<String>,
    /// Those of them whose forms are decided anew.
    open: BTreeSet<String>,
}

impl Replanner<'_> {
    /// Opens what the open assets need in `forms`, and what needs them. It tells whether there was any.
    fn spread(&mut self, forms: &Forms) -> bool {
        let count = self.open.len();
        let needs = forms.iter().flat_map(|(path, form)| {
            Catalogue::needed_by(path, form).into_iter().map(move |need| (path, need))
        });
        let ties: Vec<_> =
            needs.map(|(path, need)| [path, &need].map(|it| whole_of(it, &self.wholes).to_owned())).collect();
        while let Some(tie) =
            ties.iter().find(|[one, other]| self.open.contains(one) != self.open.contains(other))
        {
            self.open.extend(tie.clone());
        }
        self.open.len() > count
    }

    /// The assets whose bytes must be looked at: the open ones, and those that any asset may come to need.
    fn meant(&self, catalogue: &Catalogue) -> HashSet<NodeId> {
        let is_common = |form: &Form| form.is::<Palette>() || form.is::<Strings>();
        let common = self.earlier.iter().filter(|(_, form)| is_common(form)).map(|(path, _)| path);
        self.open
            .iter()
            .chain(common)
            .filter_map(|path| Some(catalogue.whole(catalogue.node(path)?)))
            .collect()
    }

    fn is_open(&self, path: &str) -> bool {
        self.open.contains(whole_of(path, &self.wholes))
    }
}

/// The plan of a game whose assets had the `earlier` forms, where only some rules have `changed`. It has none if
/// those may give other assets their colours.
pub(super) fn replan(
    workspace: &mut Workspace,
    catalogue: &Catalogue,
    earlier: &Forms,
    changed: &[AssetRule],
    watcher: Option<Watcher>,
    report: &mut Report,
) -> Result<Option<Plan>, Error> {
    let mut forms = earlier.clone();
    if changed.is_empty() {
        return Ok(Some(Plan::of(forms)));
    }
    let Workspace { tree, originals, decisions, .. } = workspace;
    let rules = Rules::new(changed);
    let ruled = catalogue.paths().filter(|&(id, _)| !rules.numbers_of(tree, id).is_empty());
    let mut replanner = Replanner {
        earlier,
        wholes: catalogue
            .paths()
            .filter(|&(id, _)| !tree[id].is_part())
            .map(|(_, path)| path.into())
            .collect(),
        open: ruled.map(|(id, _)| catalogue.path(catalogue.whole(id)).into()).collect(),
    };
    replanner.spread(earlier);
    loop {
        let meant: HashSet<_> = replanner.meant(catalogue);
        let mut notes = Report::default();
        let mut plan =
            convert::plan(tree, &**originals, decisions, |id| meant.contains(&id), watcher, &mut notes)?;
        plan.forms.retain(|path, _| replanner.is_open(path));
        let is_new_palette =
            |(path, form): (&String, &Form)| form.is::<Palette>() && earlier.get(path) != Some(form);
        if !plan.guesses.is_empty() || plan.forms.iter().any(is_new_palette) {
            return Ok(None);
        }
        if replanner.spread(&plan.forms) | replanner.spread(earlier) {
            continue;
        }
        report.append(notes);
        forms.retain(|path, _| !replanner.is_open(path));
        forms.extend(plan.forms);
        return Ok(Some(Plan::of(forms)));
    }
}
