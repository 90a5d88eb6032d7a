//! Makes rules for the pictures and maps that are on a user's screenshots.

use super::look::Looker;
use super::naming::Directory;
use super::plan::Plan;
use super::ruled::Ruled;
use super::shown_maps::{ShownMap, shown_maps};
use crate::assets::detect::{self, Screenshot, Sighting};
use crate::assets::kinds::{Map, Picture};
use crate::assets::{Form, Mask, PalettePlace, PaletteRule, Raster};
use crate::game::model::{Error, NodeId, Note, ROOT, Report, Tree};
use crate::game::stored::decisions::{AssetRule, Decisions};
use crate::game::stored::rules::{Rules, is_pattern};
use crate::game::walk::{Originals, Seen, Walk};
use std::collections::BTreeMap;

/// The widths of usual screens, in which a room's tiles may lie.
const SCREEN_WIDTHS: [usize; 2] = [320, 256];

const SHARPEN: &str = "Turn off Filter graphics and Aspect ratio correction in ScummVM, Bilinear Filtering and shaders in \
    RetroArch, or the filter of another emulator, and save it again";

/// An asset on some screenshots, and the best reading of it.
struct Shown {
    /// What each screenshot that has it shows of it.
    screenshots: BTreeMap<usize, Sighting>,
    form: Form,
    sighting: Sighting,
    /// How many colours it has. A map with none takes those of its tile sets.
    colours: usize,
}

/// `plan` has the present forms. Each screenshot gets a note, with its number as the place.
pub(crate) fn rules_from_screenshots(
    tree: &mut Tree,
    originals: &dyn Originals,
    decisions: &Decisions,
    plan: &Plan,
    files: &[&[u8]],
    report: &mut Report,
) -> Result<Vec<AssetRule>, Error> {
    let name = |nth: usize| {
        if files.len() == 1 { "the screenshot".into() } else { format!("screenshot {}", nth + 1) }
    };
    let read =
        files.iter().enumerate().map(|(nth, file)| Screenshot::read(file).map_err(Error::at(name(nth))));
    let screenshots = Error::gather(read)?;
    let ruled = Ruled::new(tree, originals, decisions, &mut Report::default())?;
    let walk = Walk::shipped(tree, originals);
    let directory = Directory::of(tree);
    let looker = Looker::new(walk, &directory, &ruled.forms)?;

    let present = |id: NodeId| plan.forms.get(&directory.paths[&id]);
    let may_be_shown =
        |id: &NodeId| present(*id).is_none_or(Form::has_own_pixels) && !is_pattern(&directory.paths[id]);
    let assets = tree.with_parts().filter(|&id| tree[id].asset.is_some()).filter(may_be_shown);
    let found = walk.map(assets, |seen| Ok(find(seen, present(seen.id), &looker, &screenshots)))?;
    let mut shown: BTreeMap<_, _> = found.into_iter().filter_map(|(id, shown)| Some((id, shown?))).collect();
    drop_look_alikes(&mut shown);
    for map in shown_maps(walk, &looker, &plan.forms, &plan.trials, &screenshots)? {
        add_map(map, &directory, plan, &mut shown);
    }
    // A palette that the user has chosen stays.
    let user_rules: Vec<_> =
        decisions.asset.iter().filter(|rule| !rule.guessed && !rule.is_of_profile).cloned().collect();
    let user_rules = Rules::new(&user_rules);
    let mut places = palette_places(walk, &looker, &shown)?;

    for (nth, screenshot) in screenshots.iter().enumerate() {
        let on_it = shown.iter().filter(|(_, shown)| shown.screenshots.contains_key(&nth));
        let assets: Vec<_> = on_it.map(|(&id, _)| tree[id].short_name().to_owned()).collect();
        let note = match assets.is_empty() {
            false => Note::OnScreenshot { assets },
            true if screenshot.is_blurred() => {
                Note::BadScreenshot(format!("it is blurred, so no picture can be found on it. {SHARPEN}"))
            }
            true => Note::BadScreenshot(format!(
                "it shows nothing that was found in this game's assets. If it is smoothed: {SHARPEN}"
            )),
        };
        report.note(name(nth), note);
    }
    let mut rules = Vec::new();
    for (id, Shown { form, sighting, colours, .. }) in shown {
        if form.is_iff() || user_rules.form(tree, id).palette().is_some() {
            continue;
        }
        let mut keys = match form.is::<Map>() {
            true => form.clone(),
            false => Form::of(&overriding(form.settings(), present(id).map(Form::settings), tree[id].len)),
        };
        keys.kind = form.kind;
        let palette = places
            .remove(&id)
            .map_or_else(|| PaletteRule::listed(&sighting.palette(colours)), PaletteRule::At);
        keys.set("palette", (colours > 0).then_some(palette));
        rules.push(AssetRule::new(tree[id].short_name(), keys));
    }
    Ok(rules)
}

/// The colours of a map go to its tile sets, where other maps get them too, unless it has several palettes.
fn add_map(map: ShownMap, directory: &Directory, plan: &Plan, shown: &mut BTreeMap<NodeId, Shown>) {
    let ShownMap { forms, screenshot, sighting, colours } = map;
    let (id, form) = forms[0].clone();
    let with_form = |name: &String| {
        let set = directory.find(id, name)?;
        let tried = forms.iter().find(|(other, _)| *other == set).map(|(_, form)| form);
        Some((set, tried.or(plan.forms.get(&directory.paths[&set]))?.clone()))
    };
    let settings: Map = form.settings();
    let mut sets: Vec<_> = settings.tile_sets().iter().filter_map(with_form).collect();
    let has_one_palette = settings.palette_bits.is_none() && settings.palette.is_none();
    let are_pictures = sets.iter().all(|(_, form)| form.is::<Picture>());
    sets.retain(|(_, form)| form.is::<Picture>());
    let of_map = if has_one_palette && are_pictures { 0 } else { colours };
    let of_sets = sets.into_iter().map(|(set, form)| (set, colours.min(1 << form.depth()), form));
    for (id, colours, form) in of_sets.chain([(id, of_map, form)]) {
        let screenshots = BTreeMap::from([(screenshot, sighting.clone())]);
        shown.insert(id, Shown { screenshots, form, sighting: sighting.clone(), colours });
    }
}

/// Keeps only the pictures that some screenshot has more of than what they share with another.
fn drop_look_alikes(shown: &mut BTreeMap<NodeId, Shown>) {
    let all: Vec<_> = shown.values().flat_map(|shown| shown.screenshots.clone()).collect();
    shown.retain(|_, shown| {
        shown.screenshots.retain(|nth, sighting| {
            !all.iter().any(|(its, other)| its == nth && sighting.is_explained_by(other))
        });
        // Its colours must come from a screenshot that does show it.
        let best =
            shown.screenshots.values().reduce(|best, other| if other.beats(best) { other } else { best });
        best.map(|best| shown.sighting = best.clone()).is_some()
    });
}

/// The reading of an asset of which most is on a screenshot. The present one wins a tie.
fn find(seen: Seen, present: Option<&Form>, looker: &Looker, screenshots: &[Screenshot]) -> Option<Shown> {
    let is_open = present.is_none_or(|form| form.is::<Picture>() && !form.is_iff());
    let others =
        if is_open { detect::likely_readings(seen.bytes, looker.hardware(seen.id)) } else { Vec::new() };
    let mut screenshots_with_it = BTreeMap::new();
    let mut best_of = |forms: Vec<Form>, mut best: Option<(Form, Sighting)>| {
        for form in forms.into_iter().filter(|form| form.depth() <= 8) {
            let Some(image) = looker.image(seen, &form) else { continue };
            let is_tiles =
                Raster::new(&form.settings(), seen.bytes.len()).is_ok_and(|raster| raster.has_tiles());
            for (nth, screenshot) in screenshots.iter().enumerate() {
                let Some(sighting) = screenshot.find(&image, is_tiles) else { continue };
                if screenshots_with_it.get(&nth).is_none_or(|known| sighting.beats(known)) {
                    screenshots_with_it.insert(nth, sighting.clone());
                }
                if best.as_ref().is_none_or(|(_, best)| sighting.beats(best)) {
                    best = Some((form.clone(), sighting));
                }
            }
        }
        best
    };
    let first = best_of(present.cloned().into_iter().chain(others.iter().map(Form::of)).collect(), None)?;
    let rooms = if is_open { as_rooms(&first.0.settings()) } else { Vec::new() };
    let (form, sighting) = best_of(rooms.iter().map(Form::of).collect(), Some(first))?;
    Some(Shown { screenshots: screenshots_with_it, colours: 1 << form.depth(), form, sighting })
}

/// The readings in which some tiles would make up a whole screen. A tile that was found may be two, and a header
/// may be more tiles.
fn as_rooms(form: &Picture) -> Vec<Picture> {
    let Some([tile_width, tile_height]) = form.tile else { return Vec::new() };
    let mut rooms = Vec::new();
    for width in SCREEN_WIDTHS {
        for tile in [[tile_width, tile_height], [tile_width, tile_height / 2]] {
            let room = Picture { width: Some(width), height: None, tile: Some(tile), ..form.clone() };
            rooms.extend([Picture { skip: None, ..room.clone() }, room]);
        }
    }
    rooms
}

/// The keys that give `form`, whatever the `present` one has.
fn overriding(form: Picture, present: Option<Picture>, len: usize) -> Picture {
    let present = present.unwrap_or_default();
    let height = present.height.and(Raster::new(&form, len).ok()).map(|raster| raster.height);
    Picture {
        layout: form.layout,
        width: form.width,
        height: form.height.or(height),
        depth: form.depth,
        tile: form.tile.or(present.tile.and(Some([0, 0]))),
        mask: form.mask.or(present.mask.and(Some(Mask::None))),
        skip: form.skip.or(present.skip.and(Some(0))),
        ..Picture::default()
    }
}

/// Where the game has the colours that were seen. Of places that are as good, one near the picture is taken.
fn palette_places(
    walk: Walk,
    looker: &Looker,
    shown: &BTreeMap<NodeId, Shown>,
) -> Result<BTreeMap<NodeId, PalettePlace>, Error> {
    let tree = walk.tree;
    let directory = looker.directory;
    let holders = tree.descendants(ROOT).filter(|id| !shown.is_empty() && directory.paths.contains_key(id));
    let found = walk.map(holders, |seen| {
        let place = |(&id, shown): (&NodeId, &Shown)| {
            Some((id, shown.sighting.place_in(seen.bytes, shown.colours, looker.hardware(id).words)?))
        };
        Ok(shown.iter().filter_map(place).collect::<Vec<_>>())
    })?;
    let mut ranked = Vec::new();
    for (holder, places) in found {
        for (id, (right, mut place)) in places {
            if holder != id {
                place.within = directory.short_name(holder).map(String::from);
            }
            let nearness =
                (holder == id, directory.stem(holder) == directory.stem(id), holder == tree[id].parent);
            ranked.push(((right, nearness, std::cmp::Reverse(holder)), id, place));
        }
    }
    ranked.sort_by_key(|(rank, ..)| *rank);
    let mut best = BTreeMap::new();
    ranked.into_iter().for_each(|(_, id, place)| drop(best.insert(id, place)));
    Ok(best)
}
