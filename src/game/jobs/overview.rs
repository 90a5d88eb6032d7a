//! What the page needs to know of a game, of its settings and of the files that it is given.

use super::extract::extract_with;
use super::json;
use super::project::Project;
use crate::Target;
use crate::assets::{Form, signed_form};
use crate::game::model::{Console, Destination, Error, Game, MANIFEST, ROOT, ReadOptions, sha256};
use crate::game::mods::travelling::CONTENTS;
use crate::game::stored::decisions::{Decisions, bad};
use crate::media::bundle::zip;
use serde_json::{Value, json};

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

/// Extracts a game with no converted files, and describes it. The payloads that a mod changes are also written
/// unedited, in the folder of the originals.
pub fn open(game: Game, to: &dyn Destination, options: &ReadOptions) -> Result<Value, Error> {
    let (report, manifest, text) =
        extract_with(game, to, &ReadOptions { convert: true, ..options.clone() }, true)?;
    let mut own = Decisions::parse(&text)?;
    own.asset.retain(|rule| !rule.guessed);
    let (profile, is_first) =
        (Decisions::default().with_profile(manifest.profile.as_deref())?, options.decisions.is_none());
    let of_medium = match report.rom.map(|rom| (rom.console, rom.bank())) {
        Some((Console::MegaDrive, _)) => Some(Target::MegaDrive),
        Some((Console::Snes, Some(0x8000))) => Some(Target::SnesLoRom),
        Some((Console::Snes, _)) => Some(Target::Snes),
        Some((Console::GameBoy, _)) => Some(Target::GameBoy),
        Some((Console::N64, _)) => Some(Target::Mips),
        None => report
            .media
            .iter()
            .any(|it| it.contains("Amiga") || it.contains("Atari"))
            .then_some(Target::Motorola68000),
    };
    own.target =
        own.target.or(of_medium.filter(|_| is_first && profile.target.is_none()).map(|it| it.name().into()));
    let project = Project::of(game.source(), manifest, own)?;
    let (tree, converted) = (&project.manifest.tree, &project.manifest.converted);
    let assets = project.assets().into_iter().map(|asset| {
        let (mut object, own) = (json::asset(&asset), converted.get(&asset.path).map(|it| it.form.clone()));
        // A text whose code page is not known yet is a text all the same.
        let form = own
            .or_else(|| signed_form(asset.looks_like.as_deref().filter(|it| *it == "text")?))
            .unwrap_or_default();
        object["form"] = json!(Form {
            code_page: form.code_page.filter(|it| Some(it) != project.decisions.code_page.as_ref()),
            ..form
        });
        object
    });
    let hashes: Vec<_> = tree[ROOT].children.iter().map(|&id| tree[id].hash.to_string()).collect();
    Ok(json!({
        "report": json::report(&report),
        "assets": assets.collect::<Value>(),
        "hash": sha256(hashes.concat().as_bytes()),
        "decisions": project.own,
        "target": profile.target,
        "code_page": profile.code_page,
        "has_checksum": report.rom.is_some(),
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
