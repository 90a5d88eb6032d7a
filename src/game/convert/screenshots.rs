//! Makes rules for the pictures that are on a user's screenshots.

use super::look::Looker;
use super::naming::Directory;
use super::plan::Ruled;
use super::shelf::Forms;
use crate::assets::detect::{self, Screenshot, Sighting};
use crate::assets::{Form, Kind, Layout, Mask, Material, PalettePlace, PaletteRule, Raster, sheet};
use crate::game::model::{Error, NodeId, Note, ROOT, Report};
use crate::game::stored::decisions::{AssetRule, Decisions};
use crate::game::stored::rules::is_pattern;
use crate::game::walk::{Seen, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// The widths of usual screens, in which a room's tiles may lie.
const SCREEN_WIDTHS: [usize; 2] = [320, 256];

/// An asset on some screenshots, and the best reading of it.
struct Shown {
    screenshots: BTreeSet<usize>,
    form: Form,
    sighting: Sighting,
}

/// `forms` are the present ones. Each screenshot gets a note, with its number as the place.
pub(crate) fn rules_from_screenshots(
    walk: Walk,
    decisions: &Decisions,
    forms: &Forms,
    files: &[&[u8]],
    report: &mut Report,
) -> Result<Vec<AssetRule>, Error> {
    let name = |nth: usize| {
        if files.len() == 1 { "the screenshot".into() } else { format!("screenshot {}", nth + 1) }
    };
    let read =
        files.iter().enumerate().map(|(nth, file)| Screenshot::read(file).map_err(Error::at(name(nth))));
    let screenshots = Error::gather(read)?;
    let ruled = Ruled::new(walk.tree, walk.originals, decisions, &mut Report::default())?;
    let walk = Walk::shipped(&ruled.tree, walk.originals);
    let directory = Directory::of(&ruled.tree);
    let looker = Looker::new(walk, &directory, &ruled.forms)?;

    let present = |id: NodeId| forms.get(&directory.paths[&id]);
    let may_be_shown =
        |id: &NodeId| present(*id).is_none_or(Form::has_pixels) && !is_pattern(&directory.paths[id]);
    let assets = ruled.tree.assets().map(|(id, _)| id).filter(may_be_shown);
    let found = walk.map(assets, |seen| Ok(find(seen, present(seen.id), &looker, &screenshots)))?;
    let shown: BTreeMap<_, _> = found.into_iter().filter_map(|(id, shown)| Some((id, shown?))).collect();
    let mut places = palette_places(walk, &looker, &shown)?;

    for (nth, screenshot) in screenshots.iter().enumerate() {
        let own = shown.iter().filter(|(_, shown)| shown.screenshots.contains(&nth));
        let assets: Vec<_> = own.map(|(&id, _)| ruled.tree[id].short_name().to_owned()).collect();
        let note = match assets.is_empty() {
            false => Note::OnScreenshot { assets },
            true if screenshot.is_blurred() => Note::BadScreenshot(
                "it is blurred, so no picture can be found on it. Save one with no filter and at a whole scale".into(),
            ),
            true => Note::BadScreenshot("it shows nothing that was found in this game's assets".into()),
        };
        report.note(name(nth), note);
    }
    let mut rules = Vec::new();
    for (id, shown) in shown.into_iter().filter(|(_, shown)| shown.form.layout != Some(Layout::Iff)) {
        let count = 1 << shown.form.depth_in_use();
        let palette = places
            .remove(&id)
            .map_or_else(|| PaletteRule::listed(&shown.sighting.palette(count)), PaletteRule::At);
        let form = Form { palette: Some(palette), ..overriding(shown.form, present(id), ruled.tree[id].len) };
        rules.push(AssetRule::new(ruled.tree[id].short_name(), form));
    }
    Ok(rules)
}

/// The reading of an asset of which most is on a screenshot. The present one wins a tie.
fn find(seen: Seen, present: Option<&Form>, looker: &Looker, screenshots: &[Screenshot]) -> Option<Shown> {
    let is_open =
        present.is_none_or(|form| form.kind == Some(Kind::Picture) && form.layout != Some(Layout::Iff));
    let others =
        if is_open { detect::likely_readings(seen.bytes, looker.hardware(seen.id)) } else { Vec::new() };
    let mut screenshots_with_it = BTreeSet::new();
    let mut best_of = |forms: Vec<Form>, mut best: Option<(Form, Sighting)>| {
        for form in forms.into_iter().filter(|form| form.depth_in_use() <= 8) {
            let material =
                Material { index: looker.index_bytes(seen.id), ..Material::new(&form, seen.bytes) };
            let Ok(images) = material.images() else { continue };
            let image = sheet::arranged(images).0;
            let is_tiles = Raster::new(&form, seen.bytes.len()).is_ok_and(|raster| raster.has_tiles());
            for (nth, screenshot) in screenshots.iter().enumerate() {
                let Some(sighting) = screenshot.find(&image, is_tiles) else { continue };
                screenshots_with_it.insert(nth);
                if best.as_ref().is_none_or(|(_, best)| sighting.beats(best)) {
                    best = Some((form.clone(), sighting));
                }
            }
        }
        best
    };
    let first = best_of(present.cloned().into_iter().chain(others).collect(), None)?;
    let rooms = if is_open { as_rooms(&first.0) } else { Vec::new() };
    let (form, sighting) = best_of(rooms, Some(first))?;
    Some(Shown { screenshots: screenshots_with_it, form, sighting })
}

/// The readings in which some tiles would make up a whole screen. A tile that was found may be two, and a header
/// may be more tiles.
fn as_rooms(form: &Form) -> Vec<Form> {
    let Some([tile_width, tile_height]) = form.tile else { return Vec::new() };
    let mut rooms = Vec::new();
    for width in SCREEN_WIDTHS {
        for tile in [[tile_width, tile_height], [tile_width, tile_height / 2]] {
            let room = Form { width: Some(width), height: None, tile: Some(tile), ..form.clone() };
            rooms.extend([Form { skip: None, ..room.clone() }, room]);
        }
    }
    rooms
}

/// The keys that give `form`, whatever the `present` one has.
fn overriding(form: Form, present: Option<&Form>, len: usize) -> Form {
    let mut own = Form {
        kind: form.kind,
        layout: form.layout,
        width: form.width,
        height: form.height,
        depth: form.depth,
        tile: form.tile,
        mask: form.mask,
        skip: form.skip,
        ..Form::default()
    };
    if let Some(present) = present {
        own.tile = own.tile.or(present.tile.and(Some([0, 0])));
        own.mask = own.mask.or(present.mask.and(Some(Mask::None)));
        own.skip = own.skip.or(present.skip.and(Some(0)));
        own.height =
            own.height.or(present.height.and(Raster::new(&form, len).ok()).map(|raster| raster.height));
    }
    own
}

/// Where the game has the colours that were seen. Of places that are as good, one near the picture is taken.
fn palette_places(
    walk: Walk,
    looker: &Looker,
    shown: &BTreeMap<NodeId, Shown>,
) -> Result<BTreeMap<NodeId, PalettePlace>, Error> {
    let tree = walk.tree;
    let directory = looker.directory;
    let holders = tree
        .descendants(ROOT)
        .filter(|id| !shown.is_empty() && directory.paths.contains_key(id) && !tree[*id].is_part());
    let found = walk.map(holders, |seen| {
        let place = |(&id, own): (&NodeId, &Shown)| {
            let count = 1 << own.form.depth_in_use();
            Some((id, own.sighting.place_in(seen.bytes, count, looker.hardware(id).words)?))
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
