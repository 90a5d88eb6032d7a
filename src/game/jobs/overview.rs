//! What the page needs to know of a game, of its settings and of the files that it is given.

use super::converting;
use super::extract::{Extracted, write_files};
use super::project::Project;
use super::replies::{self, Look, OfferedPalette, Overview};
use crate::Target;
use crate::assets::PaletteRule;
use crate::assets::kinds::map::Names;
use crate::game::convert::{Catalogue, Shelf, named_nodes};
use crate::game::model::{
    BuildOptions, Destination, EDITED, Error, Game, MANIFEST, Machine, Memory, ORIGINALS, ROOT, ReadOptions,
    Report, sha256,
};
use crate::game::mods::mod_file::CONTENTS;
use crate::game::stored::decisions::{Decisions, bad};
use crate::game::stored::profiles::profile_of;
use crate::game::walk::Walk;
use crate::media::Growth;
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
pub fn open(game: Game, to: &dyn Destination, options: &ReadOptions) -> Result<Overview, Error> {
    let Extracted { workspace, text, mut facts, report } =
        write_files(game, to, &ReadOptions { by_name: true, ..options.clone() })?;
    let tree = &workspace.tree;
    let paths: BTreeMap<_, _> = named_nodes(tree).collect();
    for (id, bytes) in workspace.shipped(workspace.edits().keys().copied())? {
        to.write(format!("{ORIGINALS}/{}", paths[&id]).as_ref(), bytes.into(), false)?;
    }
    let user = Decisions::parse(&text)?;
    facts.profile = user.profile.clone().or(profile_of(tree).map(String::from));
    let profile = Decisions::default().with_profile(facts.profile.as_deref())?;
    let machine = machine_of(workspace.walk().unedited())?;
    let target = machine.map_or_else(|| user.known_target(tree), |machine| machine.target);
    let folder = Memory::new();
    let manifest = facts.write(tree);
    to.write(MANIFEST.as_ref(), manifest.as_slice().into(), false)?;
    folder.insert(MANIFEST, manifest);
    folder.insert(crate::game::model::DECISIONS, text);
    let hashes: String = tree[ROOT].children.iter().map(|&id| tree[id].hash.to_string()).collect();
    Ok(Overview {
        report: replies::Report::of(&report),
        assets: Project::open(&folder)?.assets().iter().map(replies::Asset::of).collect(),
        hash: sha256(hashes.as_bytes()),
        hashes: paths.into_iter().map(|(id, path)| (path, tree[id].hash)).collect(),
        decisions: user,
        target: target.map(Target::name),
        code_page: profile.code_page,
        letters: profile.letters,
        has_checksum: machine.is_some(),
        image_bytes: tree.image().map(|image| tree[image].len),
        has_disk: tree
            .descendants(ROOT)
            .any(|id| tree[id].is_listed_file() && tree[id].growth() != Growth::FREE),
        edited_ending: EDITED,
    })
}

fn with_colours(offer: &PaletteRule, shelf: &Shelf) -> Option<OfferedPalette> {
    let colours = match offer {
        PaletteRule::Listed(colours) => colours.clone(),
        _ => {
            let asset = shelf.at_path(&format!("files/{}", offer.asset()?)).ok()?;
            PaletteRule::spelled(&offer.colours_in(asset.form, asset.bytes))
        }
    };
    Some(OfferedPalette { rule: offer.clone(), colours })
}

/// The form of each asset of an opened game, the palettes that are offered, and the rules that screenshots give.
/// Each file that holds streams and has a part is written to `to`.
pub fn forms(
    project: &Project,
    game: Game,
    to: &dyn Destination,
    options: &ReadOptions,
) -> Result<Look, Error> {
    let building = BuildOptions { original: Some(game), ..BuildOptions::default() };
    let mut workspace = project.folder.fill_with_payloads(&Default::default(), &building)?.workspace;
    let mut report = Report::default();
    let plan = converting::plan(&mut workspace, &project.folder.user_decisions, options, &mut report)?;
    let catalogue = Catalogue::new(&mut workspace.tree, &plan.forms, &workspace.decisions.letters)?;

    let offered = plan
        .offers
        .values()
        .flatten()
        .filter_map(|offer| catalogue.node(&format!("files/{}", offer.asset()?)));
    let converted = plan.forms.keys().filter_map(|path| catalogue.node(path));
    let stream_files: Vec<_> = converted.filter(|&id| workspace.tree[id].asset.is_none()).collect();
    let shelf = Shelf::fetch(&catalogue, workspace.walk(), offered.chain(stream_files.iter().copied()))?;
    for id in stream_files {
        to.write(catalogue.path(id).as_ref(), shelf.material(id)?.bytes.into(), false)?;
    }
    let shown = |all: Vec<PaletteRule>| all.iter().filter_map(|offer| with_colours(offer, &shelf)).collect();
    let paths_of = |sets: &Names| sets.all().iter().map(|name| format!("files/{name}")).collect();
    let parts = catalogue.paths().filter(|&(id, _)| workspace.tree[id].is_part());
    let (guesses, rules) = plan.guesses.into_iter().map(|guess| guess.rule).partition(|rule| rule.guessed);
    Ok(Look {
        forms: plan.forms,
        wholes: parts.map(|(id, path)| (path.into(), catalogue.path(catalogue.whole(id)).into())).collect(),
        offers: plan.offers.into_iter().map(|(path, all)| (path, shown(all))).collect(),
        tile_offers: plan
            .tile_offers
            .into_iter()
            .map(|(path, all)| (path, all.iter().map(paths_of).collect()))
            .collect(),
        guesses,
        rules,
        report: replies::Report::of(&report),
    })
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
    let is_ips = bytes.starts_with(b"PATCH") && bytes.windows(3).any(|it| it == b"EOF");
    let is_patch = is_ips || bytes.starts_with(b"BPS1") || has(".bps");
    (has(CONTENTS) || has(MANIFEST)).then_some("mod").or(is_patch.then_some("patch"))
}

#[test]
fn every_target_has_a_machine() {
    assert!(Target::ALL.iter().all(|target| MACHINES.iter().any(|it| it.0 == *target)));
}
