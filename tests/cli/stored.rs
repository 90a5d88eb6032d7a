//! Extract folders and mods that a release wrote. They are never regenerated: a new version adds its own.

use crate::common::{project, sha256};
use crate::sandbox::Sandbox;
use serde_json::Value;

fn stored(name: &str) -> (Sandbox, Value) {
    let dir = Sandbox::new();
    dir.copy_in(&project("tests/data").join(name), "work");
    let manifest = dir.manifest("work");
    (dir, manifest)
}

#[test]
fn version_1_of_a_folder_builds_and_takes_edits() {
    let (dir, manifest) = stored("manifest-1-folder");
    dir.ok("build work -o out").says("nothing was edited");
    for file in manifest["files"].as_array().unwrap() {
        assert_eq!(sha256(&dir.read(format!("out/{}", file["path"].as_str().unwrap()))), file["sha256"]);
    }
    dir.write("work/files/DATA/KEYED.DAT", "edited ".repeat(20));
    dir.ok("build work -f -o out");
    dir.ok("unpack out/DATA/KEYED.DAT --key 0x1234 -o back");
    dir.assert_has("back", "edited ".repeat(20).as_bytes());
}

#[test]
fn version_1_of_an_image_builds() {
    let (dir, manifest) = stored("manifest-1-image");
    dir.ok("build work -o out");
    assert_eq!(sha256(&dir.read("out")), manifest["files"][0]["sha256"]);
    dir.ok("build work --repack -n").says("3 changes");
}

#[test]
fn version_2_keeps_its_references_and_its_disk() {
    for (name, image) in [("manifest-2-folder", "out/TMAPS.DAT"), ("manifest-2-image", "out")] {
        let (dir, manifest) = stored(name);
        assert_eq!(manifest["version"], 2);
        dir.ok("build work -o out").says("nothing was edited");
        let hash = sha256(&dir.read(image));
        assert!(manifest["files"].as_array().unwrap().iter().any(|file| file["sha256"] == hash));
        dir.write("work/files/TMAPS.DAT.streams/0000044d.bin", "edited ".repeat(20));
        dir.ok("build work -f -o out").says("rewrote");
        dir.ok("verify out");
    }
}

#[test]
fn version_3_keeps_its_edited_text_and_the_first_mod_format_gives_the_same() {
    let (dir, manifest) = stored("manifest-3-folder");
    assert_eq!(manifest["version"], 3);
    dir.ok("build work -o built");
    for file in manifest["files"].as_array().unwrap() {
        let original = format!("work/originals/{}", file["sha256"].as_str().unwrap());
        if dir.path(&original).exists() {
            dir.write(format!("game/{}", file["path"].as_str().unwrap()), dir.read(original));
        }
    }
    dir.write("mod.zip", std::fs::read(project("tests/data/mod-1.zip")).unwrap());
    dir.ok("apply mod.zip game -o modded");
    for game in ["built", "modded"] {
        dir.ok(&format!("unpack {game}/STORY.DAT -f -o story"));
        dir.assert_has("story", b"Die Kobolde sind m\x81de.\n");
    }
}

#[test]
fn version_4_keeps_its_edited_parts_and_strings() {
    let (dir, manifest) = stored("manifest-4-folder");
    assert_eq!(manifest["version"], 4);
    let built_then = crate::sandbox::tree(&project("tests/data/manifest-4-built"));
    for job in ["status work", "convert work", "revert work LOGO.RAW"] {
        dir.ok(job);
        dir.ok("build work -f -o out");
        for (path, bytes) in &built_then {
            let payload = |bytes: Vec<u8>| rnc::unpack(&bytes).unwrap_or(bytes);
            let now = dir.read(std::path::Path::new("out").join(path));
            assert!(payload(now) == payload(bytes.clone().unwrap()), "{} after {job}", path.display());
        }
    }
}
