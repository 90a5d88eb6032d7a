//! Mods that hold none of the game: `--source`, `--patch NAME.zip` and `apply`.

use crate::common::payloads::{noise, text};
use crate::sandbox::{Sandbox, edited, rom, shipped, tree, words};
use rnc::PackOptions;
use rnc::game::Memory;

fn edited_folder() -> Sandbox {
    let stream = shipped(&words(), PackOptions::new());
    let dir = Sandbox::with(&[
        ("game/DATA/A.DAT", &stream),
        ("game/DATA/B.DAT", &stream),
        ("game/READ.ME", &text(2, 4000)),
        ("game/GO.BAT", b"go"),
    ]);
    dir.ok("extract game -o work");
    dir.write("work/files/DATA/A.DAT", edited());
    dir.write("work/files/READ.ME", [text(2, 4000), b"more".into()].concat());
    dir.write("work/files/DATA/NEW.DAT", "new");
    dir
}

#[test]
fn a_manifest_and_the_edits_are_enough() {
    let dir = edited_folder();
    dir.ok("build work --new-files -o whole");
    let (names, zip) =
        (["rnc-manifest.json", "files/DATA/A.DAT", "files/READ.ME", "files/DATA/NEW.DAT"], Memory::new());
    for name in names {
        dir.write(format!("mod/{name}"), dir.read(format!("work/{name}")));
        zip.insert(name, dir.read(format!("work/{name}")));
    }
    dir.write("mod.zip", zip.to_zip().unwrap());
    dir.refuses("build mod -o out").says("--source");
    std::fs::rename(dir.path("game/DATA/B.DAT"), dir.path("game/DATA/b.dat")).unwrap();
    for (source, output) in [("mod", "out"), ("mod.zip", "zipped")] {
        dir.ok(&format!("build {source} --source game --new-files -o {output}"));
        assert!(tree(&dir.path(output)) == tree(&dir.path("whole")));
    }
    dir.write("game/GO.BAT", "GO");
    dir.refuses("build mod --source game -o x").says("GO.BAT").says("another release");
}

#[test]
fn an_image_may_have_any_name_but_not_other_bytes() {
    let dir = Sandbox::with(&[("rom", &rom()), ("mine.gen", &rom()), ("other", &[rom(), vec![0]].concat())]);
    dir.ok("extract rom -o work");
    dir.write("mod/rnc-manifest.json", dir.read("work/rnc-manifest.json"));
    dir.ok("build mod --source mine.gen -o same").says("nothing was edited");
    dir.assert_has("same", &rom());
    dir.refuses("build mod --source other -o out").says("another release");
    dir.refuses("build mod --source mine.gen -f -o mine.gen").says("would change an input");
    dir.write("mod/files/00001000.bin", edited());
    for patch in ["mod.bps", "mod.ips", "mod.zip"] {
        dir.ok(&format!("build mod --source rom -f -o out --patch {patch}"));
        dir.ok(&format!("apply {patch} mine.gen -f -o patched"));
        dir.assert_has("patched", &dir.read("out"));
    }
    dir.refuses("apply mod.bps other -o x").says("other: this is another release");
    dir.refuses("apply mod.bps out -o x").says("has this patch already");
    dir.write("cut.bps", &dir.read("mod.bps")[..99]);
    dir.refuses("apply cut.bps rom -o x").says("damaged");
}

#[test]
fn a_folders_patch_is_a_zip_of_what_changed() {
    let dir = edited_folder();
    dir.exits(2, "build work --patch mod.bps");
    dir.ok("build work --new-files -o built --patch mod.zip");
    let patches = Memory::from_zip(&dir.read("mod.zip")).unwrap().into_files();
    assert!(
        patches.keys().eq(["DATA/A.DAT.bps", "DATA/NEW.DAT.bps", "READ.ME.bps"].map(std::path::Path::new))
    );
    assert!(patches[std::path::Path::new("READ.ME.bps")].len() < 40);
    dir.ok("apply mod.zip game -o out");
    assert!(tree(&dir.path("out")) == tree(&dir.path("built")));
    dir.write("game/READ.ME", "other");
    dir.refuses("apply mod.zip game -o x").says("READ.ME: this is another release");

    for name in ["../up.bps", "/top.bps", r"..\up.bps", "C:x.bps", "...bps"] {
        let zip = Memory::new();
        zip.insert(name, patches[std::path::Path::new("DATA/NEW.DAT.bps")].clone());
        dir.write("evil.zip", zip.to_zip().unwrap());
        dir.refuses("apply evil.zip game -o deep").says("leads outside");
    }
}

#[test]
fn streams_that_only_moved_are_not_in_the_patch() {
    let streams: Vec<_> = (0..8).map(|seed| shipped(&noise(seed, 6000, 32), PackOptions::new())).collect();
    let dir = Sandbox::with(&[(
        "chain",
        &[vec![shipped(b"short short", PackOptions::new())], streams].concat().concat(),
    )]);
    dir.ok("extract chain -o work").says("a chain");
    dir.write("work/files/00000000.bin", noise(9, 12_000, 256));
    dir.ok("build work --relocate -o out --patch mod.bps");
    assert!(dir.read("mod.bps").len() < 12_300);
    dir.ok("apply mod.bps chain -o patched");
    dir.assert_has("patched", &dir.read("out"));
}
