//! Decides the form of each asset. It looks only at the game as it was shipped, so no edit changes a guess.

use super::catalogue::Forms;
use super::colouring::{Coloured, Colouring};
use super::linking::Linker;
use super::look::{Look, Looker};
use super::mapping::{Mapped, Trial, find_maps};
use super::naming::Directory;
use super::ruled::Ruled;
use crate::assets::kinds::map::Names;
use crate::assets::kinds::{Bytes, Picture};
use crate::assets::{Form, PaletteRule, detect};
use crate::game::model::{DECISIONS, Error, NodeId, Note, Report, Tree};
use crate::game::stored::decisions::{AssetRule, Decisions};
use crate::game::stored::document::Guess;
use crate::game::stored::rules::is_pattern;
use crate::game::walk::{Originals, Walk};
use crate::progress::Tracker;
use crate::{Watcher, threads};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// How many of its offers `rnc.toml` gets for a grey picture, or for a map with no tiles.
const OFFERS_WRITTEN: usize = 3;

#[derive(Default)]
pub(crate) struct Plan {
    /// Each names its palette and its index by their paths.
    pub forms: Forms,
    /// What was found for the assets that had no guess yet.
    pub guesses: Vec<Guess>,
    /// The likeliest palettes of each grey picture.
    pub offers: BTreeMap<String, Vec<PaletteRule>>,
    /// The likeliest tile sets of each map that has none.
    pub tile_offers: BTreeMap<String, Vec<Names>>,
    pub(super) trials: Vec<Trial>,
}

impl Plan {
    /// One in which nothing new was found.
    pub fn of(forms: Forms) -> Self {
        Self { forms, ..Self::default() }
    }
}

/// `decisions` have their profile. Only the bytes of the whole assets for which `is_meant` holds are looked at.
pub(crate) fn plan(
    tree: &mut Tree,
    originals: &dyn Originals,
    decisions: &Decisions,
    is_meant: impl Fn(NodeId) -> bool,
    watcher: Option<Watcher>,
    report: &mut Report,
) -> Result<Plan, Error> {
    let ruled = Ruled::new(tree, originals, decisions, report)?;
    let walk = Walk::shipped(tree, originals);
    let directory = Directory::of(tree);
    let looker = Looker::new(walk, &directory, &ruled.forms)?;
    let meant: Vec<_> = tree.with_parts().filter(|&id| is_meant(tree.whole(id))).collect();
    let mut looks = look_at_all(walk, &looker, &meant, watcher)?;
    follow_siblings(walk, &looker, &meant, &mut looks)?;
    let Mapped { offers: tile_offers, trials } = find_maps(walk, &looker, &mut looks)?;

    let colouring = Colouring::new(&looker, &looks);
    let has_colours = |form: &Form| form.has_own_pixels() || form.has_pixels() && form.palette().is_some();
    let pictures: Vec<_> = looks.iter().filter(|(_, look)| has_colours(&look.form)).collect();
    let coloured = threads::map(&pictures, |&(&id, look)| (id, colouring.colour(id, look, &looks)));
    let coloured: BTreeMap<_, _> = coloured.into_iter().collect();

    let named = || looks.iter().filter(|(id, _)| directory.paths.contains_key(id));
    let unguessed = named().filter(|(id, _)| !ruled.guessed.contains(id));
    let guess = |(&id, look)| written_down(&looker, id, look, coloured.get(&id), tile_offers.get(&id));
    let guesses = unguessed.filter_map(guess).collect();
    let offered = coloured.iter().filter(|(_, coloured)| !coloured.offers.is_empty());
    let offers =
        offered.map(|(id, coloured)| (directory.paths[id].clone(), coloured.offers.clone())).collect();

    let forms =
        named().map(|(&id, look)| (id, settled(&directory, id, look.form.clone(), decisions))).collect();
    let mut linker = Linker::new(&looker, &looks, &ruled, forms);
    linker.link_all(coloured, report)?;
    note_unused(decisions, &ruled, &linker.lacking, report);
    let mut forms = linker.into_forms();
    forms.retain(|_, form| form.suffix().is_some() || form.cut().is_some());
    let tile_offers =
        tile_offers.into_iter().map(|(id, sets)| (directory.paths[&id].clone(), sets)).collect();
    Ok(Plan { forms, guesses, offers, tile_offers, trials })
}

/// Tells of each of the user's rules that matches no asset, and of each palette that the game lacks.
fn note_unused(decisions: &Decisions, ruled: &Ruled, lacking: &BTreeSet<String>, report: &mut Report) {
    let user_rules =
        || decisions.asset.iter().enumerate().filter(|(_, rule)| !rule.guessed && !rule.is_of_profile);
    for (_, rule) in user_rules().filter(|(number, _)| !ruled.used.contains(number)) {
        report.note(DECISIONS, Note::UnusedRule(rule.path.all().join(", ")));
    }
    for name in lacking {
        if user_rules()
            .any(|(_, rule)| rule.form.palette().is_some_and(|palette| palette.asset() == Some(name)))
        {
            report.note(DECISIONS, Note::NoSuchPalette(name.clone()));
        } else if !is_pattern(name) {
            report.note(name, Note::PaletteElsewhere);
        }
    }
}

fn look_at_all(
    walk: Walk,
    looker: &Looker,
    meant: &[NodeId],
    watcher: Option<Watcher>,
) -> Result<BTreeMap<NodeId, Look>, Error> {
    let tree = walk.tree;
    let wanted: Vec<_> = meant.iter().copied().filter(|&id| looker.wants(id)).collect();
    let tracker = Tracker::new(watcher);
    tracker.expect(wanted.iter().map(|&id| tree[id].len).sum());
    let seen = walk.map(wanted, |seen| {
        tracker.advance(seen.bytes.len())?;
        Ok(looker.look(seen))
    })?;
    let as_ruled =
        looker.ruled.iter().map(|(&id, form)| (id, Look { form: form.clone(), ..Look::default() }));
    let mut looks: BTreeMap<_, _> = as_ruled.collect();
    looks.extend(seen);
    Ok(looks)
}

/// Files of one length and kind are read alike: as a screen if one is, or else as most are, if that suits each.
fn follow_siblings(
    walk: Walk,
    looker: &Looker,
    meant: &[NodeId],
    looks: &mut BTreeMap<NodeId, Look>,
) -> Result<(), Error> {
    let tree = walk.tree;
    let mut groups: HashMap<_, Vec<NodeId>> = HashMap::new();
    for &id in meant.iter().filter(|&&id| looker.is_unruled(id) && tree[id].asset.is_some()) {
        groups.entry(looker.family(id)).or_default().push(id);
    }
    // A palette beside the pixels lies at the same place in each, and one beside a stream does not.
    let reading = |id: NodeId| {
        let mut picture: Picture =
            looks[&id].guess.as_ref().filter(|guess| guess.is::<Picture>())?.settings();
        picture.palette.take_if(|palette| palette.asset().is_some());
        Some(picture)
    };
    let mut wanted = HashMap::new();
    for members in groups.into_values() {
        let readings: Vec<_> = members.iter().filter_map(|&id| reading(id)).collect();
        let votes = |form: &Picture| readings.iter().filter(|other| *other == form).count();
        let has_most = |form: &&Picture| {
            votes(form) >= 2 && 2 * votes(form) > readings.len() && 3 * votes(form) >= members.len()
        };
        let is_screen = |form: &Picture| detect::is_screen(form, tree[members[0]].len);
        let screens = readings.iter().filter(|form| is_screen(form)).take(16);
        let best_screen = screens.max_by_key(|form| votes(form));
        let Some(usual) = best_screen.or(readings.iter().take(16).find(has_most)) else { continue };
        let differs = |id: &NodeId| match reading(*id) {
            Some(picture) if has_most(&usual) => picture != *usual,
            Some(picture) => !is_screen(&picture),
            None => has_most(&usual) && looks[id].guess.is_none(),
        };
        wanted.extend(members.iter().copied().filter(differs).map(|id| (id, usual.clone())));
    }
    let again = walk.map(wanted.keys().copied(), |seen| {
        let picture = &wanted[&seen.id];
        let form = Form::of(picture);
        Ok(detect::suits(picture, seen.bytes).then(|| looker.look_with(seen, form.clone(), Some(form))))
    })?;
    for (id, look) in again.into_iter().filter_map(|(id, look)| Some((id, look?))) {
        let Look { seams, names, .. } = looks.remove(&id).unwrap_or_default();
        looks.insert(id, Look { seams, names, ..look });
    }
    Ok(())
}

/// A form with the game's code page, and with the extension of its copy if it stays bytes.
fn settled(directory: &Directory, id: NodeId, mut form: Form, decisions: &Decisions) -> Form {
    if form.kind_in_use().has_letters && form.code_page().is_none() {
        form.set("code-page", decisions.code_page.as_ref());
    }
    if !form.has_pixels() {
        form.set("palette", None::<PaletteRule>);
    }
    if form.kind.is_some() && !form.is::<Bytes>() {
        return form;
    }
    let suffix = form.suffix();
    if directory.tree[id].is_part() && form.cut().is_none() {
        // A part has no file of bytes but this one.
        form.set("extension", form.settings::<Bytes>().extension.or(Some("bin".into())));
    } else if suffix.is_some_and(|suffix| directory.paths[&id].to_lowercase().ends_with(&suffix)) {
        form.set("extension", None::<String>);
    }
    form
}

/// The rule that keeps what was found of an asset, if anything was.
fn written_down(
    looker: &Looker,
    id: NodeId,
    look: &Look,
    coloured: Option<&Coloured>,
    tile_sets: Option<&Vec<Names>>,
) -> Option<Guess> {
    let directory = looker.directory;
    let name = directory.short_name(id).filter(|name| !is_pattern(name))?;
    let is_open = |_: &&&Coloured| look.form.palette().is_none();
    let palettes = coloured
        .iter()
        .filter(is_open)
        .flat_map(|coloured| &coloured.offers)
        .map(|offer| Form::with_key("palette", offer));
    let tile_sets = tile_sets.into_iter().flatten().map(|offer| Form::with_key("tiles", offer));
    let offers: Vec<_> = palettes.chain(tile_sets).take(OFFERS_WRITTEN).collect();
    if look.guess.is_none() && offers.is_empty() {
        return None;
    }
    let mut form = look.guess.clone().unwrap_or_default();
    if looker.ruled[&id].palette().is_none() {
        form.set("palette", coloured.and_then(|coloured| coloured.palette.as_ref()));
    }
    let rule = AssetRule { guessed: true, bytes: Some(directory.tree[id].len), ..AssetRule::new(name, form) };
    Some(Guess { rule, offers })
}
