//! What the page needs to know of a game, of its settings and of the files that it is given.

use super::converting;
use super::extract::{Extracted, write_files};
use super::json;
use super::project::Project;
use crate::Target;
use crate::assets::{Form, Kind, Material, PaletteRule, palette};
use crate::game::convert::{Forms, fetch_for, holders, whole_of};
use crate::game::model::{
    BuildOptions, Destination, EDITED, Error, Game, MANIFEST, Machine, Memory, ORIGINALS, ROOT, ReadOptions,
    Report, sha256,
};
use crate::game::mods::mod_file::CONTENTS;
use crate::game::stored::decisions::{Decisions, bad};
use crate::game::stored::profiles::profile_of;
use crate::game::walk::Walk;
use crate::media::bundle::zip;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// What people call the machine that has each decoder.
pub const MACHINES: [(Target, &str); 11] = [
    (Target::Motorola68000, "Amiga or Atari ST"),
    (Target::MegaDrive, "Mega Drive"),
    (Target::Intel8086, "DOS"),
    (Target::Bullfrog, "DOS, a Bullfrog game"),
    (Target::Snes, "SNES, HiROM"),
    (Target::SnesLoRom, "SNES, LoROM"),
    (Target::GameBoy, "Game Boy"),
    (Target::Mips, "PlayStation or N64"),
    (Target::Lynx, "Lynx"),
    (Target::ScummVm, "ScummVM"),
    (Target::KeeperFx, "KeeperFX"),
];

fn machine_of(walk: Walk) -> Result<Option<&'static Machine>, Error> {
    let rom = walk.tree.image().and_then(|image| walk.tree.plain_bytes_of(image));
    let machine = walk.map(rom, |seen| Ok(Machine::of(seen.bytes)))?.pop();
    Ok(machine.map(|(_, machine)| machine).filter(|machine| machine.console.is_some()))
}

/// Extracts a game with no converted files, and describes it. What a mod changes is also written unedited, under its
/// path in the folder of the originals.
pub fn open(game: Game, to: &dyn Destination, options: &ReadOptions) -> Result<Value, Error> {
    let Extracted { workspace, text, mut facts, report } =
        write_files(game, to, &ReadOptions { by_name: true, ..options.clone() })?;
    let tree = &workspace.tree;
    let paths: BTreeMap<_, _> = holders(tree).collect();
    for (id, bytes) in workspace.shipped(workspace.edits().keys().copied())? {
        to.write(format!("{ORIGINALS}/{}", paths[&id]).as_ref(), bytes.into(), false)?;
    }
    let mut own = Decisions::parse(&text)?;
    facts.profile = own.profile.clone().or(profile_of(tree).map(String::from));
    let profile = Decisions::default().with_profile(facts.profile.as_deref())?;
    let machine = machine_of(workspace.walk().unedited())?;
    let is_68000 = tree.descendants(ROOT).any(|id| tree[id].media.iter().any(|row| row == "amiga"));
    if options.decisions.is_none() && profile.settings.target.is_none() {
        let of_medium =
            machine.and_then(|machine| machine.target).or(is_68000.then_some(Target::Motorola68000));
        own.settings.target = own.settings.target.or(of_medium);
    }
    let folder = Memory::new();
    let manifest = facts.write(tree);
    to.write(MANIFEST.as_ref(), manifest.as_slice().into(), false)?;
    folder.insert(MANIFEST, manifest);
    folder.insert(crate::game::model::DECISIONS, text);
    let hashes: String = tree[ROOT].children.iter().map(|&id| tree[id].hash.to_string()).collect();
    Ok(json!({
        "report": json::report(&report),
        "assets": Project::open(&folder)?.assets().iter().map(json::asset).collect::<Value>(),
        "hash": sha256(hashes.as_bytes()),
        "decisions": own,
        "target": profile.settings.target.map(Target::name),
        "code_page": profile.code_page,
        "letters": profile.letters,
        "has_checksum": machine.is_some(),
        "image_bytes": tree.image().map(|image| tree[image].len),
        "edited_ending": EDITED,
    }))
}

/// The colours of a palette that is offered.
fn colours_of(offer: &PaletteRule, forms: &Forms, bytes: &BTreeMap<String, Vec<u8>>) -> Option<PaletteRule> {
    let of = |name: &str| bytes.get_key_value(&format!("files/{name}"));
    let colours = match offer {
        PaletteRule::Listed(_) => return Some(offer.clone()),
        PaletteRule::Named(name) => {
            of(name).and_then(|(path, bytes)| Some(Material::new(forms.get(path)?, bytes).colours()))?
        }
        PaletteRule::At(place) => {
            let form = Form { colours: place.colours, skip: Some(place.at), ..Form::of(Kind::Palette) };
            palette::read(&form, of(place.within.as_ref()?)?.1).into_iter().take(place.count?).collect()
        }
    };
    Some(PaletteRule::listed(&colours))
}

/// The form of each asset of an opened game, the palettes that are offered, and the rules that screenshots give.
/// Each file that holds streams and has a part is written to `to`.
pub fn forms(
    project: &Project,
    game: Game,
    to: &dyn Destination,
    options: &ReadOptions,
) -> Result<Value, Error> {
    let building = BuildOptions { original: Some(game), ..BuildOptions::default() };
    let workspace = project.folder.fill_with_payloads(&Default::default(), &building)?.workspace;
    let own = &project.folder.own;
    let mut text = own.write();
    let mut report = Report::default();
    let plan = converting::plan(workspace.walk(), &mut text, options, &mut report)?;

    let offered = plan.offers.values().flatten().filter_map(|offer| {
        Form { palette: Some(offer.clone()), ..Form::default() }
            .palette_holder()
            .map(|name| format!("files/{name}"))
    });
    let assets: std::collections::HashSet<_> = workspace.tree.assets().map(|(_, path)| path).collect();
    let holders: Vec<_> = plan
        .forms
        .keys()
        .filter(|path| whole_of(&plan.forms, path) == *path && !assets.contains(path.as_str()))
        .collect();
    let bytes =
        fetch_for(workspace.walk(), &plan.forms, offered.chain(holders.iter().copied().cloned()))?.now;
    for path in holders {
        to.write(path.as_ref(), bytes[path].as_slice().into(), false)?;
    }
    let offer =
        |rule: &PaletteRule| Some(json!({ "rule": rule, "colours": colours_of(rule, &plan.forms, &bytes)? }));
    let offers: BTreeMap<_, Value> =
        plan.offers.iter().map(|(path, all)| (path, all.iter().filter_map(offer).collect())).collect();
    let mut rules = Decisions::parse(&text)?.asset.split_off(own.asset.len());
    rules.retain(|rule| !rule.guessed);
    Ok(json!({
        "forms": plan.forms,
        "offers": offers,
        "guesses": plan.guesses.iter().map(|guess| &guess.rule).collect::<Vec<_>>(),
        "rules": rules,
        "report": json::report(&report),
    }))
}

/// `rnc.toml` from the same keys as JSON.
pub fn to_toml(decisions: Value) -> Result<String, Error> {
    let text = serde_json::from_value::<Decisions>(decisions).map_err(bad)?.write();
    Decisions::parse(&text).map(|_| text)
}

pub fn from_toml(text: &str) -> Result<Value, Error> {
    Ok(json!(Decisions::parse(text)?))
}

/// "mod" for a file whose edits can be opened, and "patch" for one that can only be applied.
pub fn role(bytes: &[u8]) -> Option<&'static str> {
    let names = zip::names(bytes);
    let has = |ending: &str| names.iter().any(|name| name.to_lowercase().ends_with(ending));
    let is_patch = bytes.starts_with(b"BPS1")
        || bytes.starts_with(b"PATCH") && bytes.windows(3).any(|it| it == b"EOF")
        || has(".bps");
    (has(CONTENTS) || has(MANIFEST)).then_some("mod").or(is_patch.then_some("patch"))
}

#[test]
fn every_target_has_a_machine() {
    assert!(Target::ALL.iter().all(|target| MACHINES.iter().any(|it| it.0 == *target)));
}
