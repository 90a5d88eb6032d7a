//! Mods, and the commands of the edit loop.

use crate::common::payloads::{noise, text};
use crate::common::peers::installed;
use crate::sandbox::{Sandbox, edited, shipped, tree, words};
use rnc::{Method, PackOptions};

fn game() -> Sandbox {
    let packed = |payload: &[u8]| shipped(payload, PackOptions::new());
    let dir = Sandbox::with(&[
        ("GAME/DATA/A.DAT", &packed(&words())),
        ("GAME/DATA/B.DAT", &packed(&text(2, 5000))),
        ("GAME/GO.BAT", b"go"),
    ]);
    dir.ok("extract GAME -o work");
    dir
}

/// Makes a mod that gives one file these bytes.
fn make(dir: &Sandbox, name: &str, file: &str, bytes: &[u8]) {
    dir.ok(&format!("extract GAME -o {name}"));
    dir.write(format!("{name}/files/DATA/{file}"), bytes);
    dir.ok(&format!("build {name} --new-files --mod {name}.zip"));
}

fn payload(dir: &Sandbox, name: &str) -> Vec<u8> {
    rnc::unpack(&dir.read(name)).unwrap()
}

#[test]
fn a_mod_is_small_repeatable_and_fits_another_dump() {
    let dir = game();
    ["one", "two"].iter().for_each(|name| make(&dir, name, "A.DAT", &edited()));
    dir.assert_has("one.zip", &dir.read("two.zip"));
    assert!(dir.read("one.zip").len() < 1500);
    dir.write("THEIRS/disk 2/a.dat", shipped(&words(), PackOptions::new().method(Method::Two)));
    dir.write("THEIRS/SAVE.1", b"a saved game");
    dir.ok("apply one.zip THEIRS -o out");
    assert!(payload(&dir, "out/disk 2/a.dat") == edited() && dir.read("out/disk 2/a.dat")[3] == 2);
    dir.assert_has("out/SAVE.1", b"a saved game");
    dir.refuses("apply one.zip out -o again").says("already applied");

    dir.write("game.md", crate::sandbox::rom());
    dir.ok("apply one.zip game.md -o out.md");
    assert!(rnc::unpack(&dir.read("out.md")[0x1000..]).unwrap() == edited());
    dir.write("THEIRS/disk 2/a.dat", shipped(&text(9, 900), PackOptions::new()));
    dir.refuses("apply one.zip THEIRS -o other").says("DATA/A.DAT").says("other bytes");
}

#[test]
fn mods_stack_unless_they_differ_on_one_asset() {
    let dir = game();
    make(&dir, "one", "A.DAT", &edited());
    make(&dir, "two", "B.DAT", b"second");
    make(&dir, "rival", "A.DAT", b"rival");
    make(&dir, "new", "C.DAT", b"new");
    dir.ok("apply one.zip two.zip new.zip GAME -o all");
    assert!(payload(&dir, "all/DATA/A.DAT") == edited() && payload(&dir, "all/DATA/B.DAT") == b"second");
    dir.assert_has("all/DATA/C.DAT", b"new");
    dir.refuses("apply one.zip rival.zip GAME -o out")
        .says("A.DAT: one.zip and rival.zip both change it")
        .says("--prefer");
    dir.ok("apply one.zip rival.zip GAME -o out --prefer rival.zip");
    assert_eq!(payload(&dir, "out/DATA/A.DAT"), b"rival");
    dir.ok("apply two.zip out -o later");
    assert_eq!(
        [payload(&dir, "later/DATA/A.DAT"), payload(&dir, "later/DATA/B.DAT")],
        [&b"rival"[..], b"second"]
    );
}

#[test]
fn a_mod_brings_its_settings_and_opens_again() {
    let (dir, longer) = (Sandbox::with(&[("rom", &crate::relocation::rom(0))]), noise(1, 5000, 64));
    dir.ok("extract rom -o work");
    dir.write("work/files/00001000.bin", &longer);
    dir.write("work/rnc.toml", "version = 1\n[mod]\ntitle = 'Noise'\nauthor = 'A tester'\n");
    dir.ok("build work --relocate --expand 64K --fix-checksum auto -o mine --mod mod.zip");
    dir.ok("apply mod.zip rom -o theirs").says("Noise, by A tester");
    dir.assert_has("theirs", &dir.read("mine"));
    crate::relocation::assert_table_leads_to(&dir.read("theirs"), &[longer]);
    dir.ok("extract rom --mod mod.zip -o more");
    dir.ok("build more -o again --mod again.zip");
    dir.assert_has("again", &dir.read("mine"));
    dir.assert_has("again.zip", &dir.read("mod.zip"));
}

#[test]
fn a_mod_names_nothing_outside_the_game() {
    if !installed("zip", "-v") {
        return;
    }
    let dir = game();
    make(&dir, "new", "C.DAT", b"new");
    dir.tool("unzip new.zip");
    for path in ["../../outside", "/outside", "..\\outside", "C:outside"] {
        dir.edit_json("rnc-mod.json", |it| it["new_files"][0]["path"] = path.into());
        dir.tool("zip new.zip rnc-mod.json");
        dir.refuses("apply new.zip GAME -o out").says("outside the game");
    }
    dir.edit_json("rnc-mod.json", |it| it["version"] = 2.into());
    dir.tool("zip new.zip rnc-mod.json");
    dir.refuses("apply new.zip GAME -o out").says("version");
}

#[test]
fn status_shows_every_edit_beside_one_that_does_not_fit() {
    let dir = Sandbox::with(&[("rom", &crate::relocation::rom(0))]);
    dir.ok("extract rom -o work");
    let names: Vec<_> =
        tree(&dir.path("work/files")).into_keys().map(|it| dir.path("work/files").join(it)).collect();
    dir.write(&names[0], noise(1, 5000, 256));
    dir.write(&names[1], text(1, 2000));
    std::fs::remove_file(&names[2]).unwrap();
    dir.write("work/files/notes", b"new");
    let lines = dir.ok("status work --json").json();
    let states: Vec<_> = lines.iter().map(|it| (it["state"].as_str().unwrap(), it["fits"] == true)).collect();
    assert_eq!(states, [("edited", false), ("edited", true), ("missing", false), ("new", true)]);
    assert!(lines[0]["stream_bytes"].as_u64() > lines[0]["room"].as_u64() && lines[1]["room"].is_u64());
    assert_eq!(dir.ok("status work --paths").stdout.lines().count(), 3);
}

#[test]
fn diff_and_grep_look_inside_the_payloads() {
    let dir = game();
    dir.write("NEW/DATA/A.DAT", shipped(&edited(), PackOptions::new()));
    dir.write("NEW/MOVED.DAT", shipped(&text(2, 5000), PackOptions::new().method(Method::Two)));
    dir.write("NEW/ADDED", b"added");
    let lines = dir.ok("diff GAME NEW --json").json();
    let mut changes: Vec<_> = lines.iter().map(|it| it["change"].as_str().unwrap()).collect();
    changes.sort_unstable();
    assert_eq!(changes, ["added", "changed", "moved", "removed"]);
    dir.ok("build work --repack -l max -o same");
    assert_eq!(dir.ok("diff GAME same").stdout, "");
    dir.ok("grep -i edited NEW").says("DATA/A.DAT at 0x0: EDITED");
    assert_eq!(dir.ok("grep --hex 454449 NEW --json").json()[0]["asset"], "DATA/A.DAT");
    dir.exits(1, "grep EDITED GAME");
}

#[test]
fn a_name_lasts_and_a_clone_needs_only_the_edits() {
    let dir = Sandbox::with(&[("rom", &crate::sandbox::rom())]);
    dir.write("work/rnc.toml", "version = 1\n[[asset]]\npath = '00001000.bin'\nname = 'story'\n");
    dir.ok("extract rom -o work -f --convert");
    dir.ok("extract rom -o work -f --convert");
    dir.write("work/assets/story.txt", edited());
    let edits = dir.ok("status work --paths").stdout;
    for path in edits.lines().chain(["work/rnc.toml", "work/rnc-manifest.json"]) {
        dir.write(path.replacen("work", "clone", 1), dir.read(path));
    }
    dir.ok("build clone --source rom -o out");
    assert!(rnc::unpack(&dir.read("out")[0x1000..]).unwrap() == edited());
    std::fs::rename(dir.path("clone/assets/story.txt"), dir.path("clone/assets/tale.txt")).unwrap();
    dir.refuses("build clone --source rom -o other").says("tale.txt");
}

#[test]
fn patches_open_as_other_tools_leave_them() {
    let (dir, rom) = (game(), crate::sandbox::rom());
    dir.write("rom", &rom);
    for (name, behind, len) in
        [("long", &b"\0\0\0 made by hand"[..], rom.len()), ("cut", b"\0\x20\0", 0x2000)]
    {
        dir.write(format!("{name}.ips"), [b"PATCH\0\0\0\0\x01!EOF", behind].concat());
        dir.ok(&format!("apply {name}.ips rom -o {name}"));
        dir.assert_has(name, &[b"!", &rom[1..len]].concat());
    }
    dir.ok("extract rom -o image");
    dir.write("image/files/00001000.bin", edited());
    dir.ok("build image -o mine --patch mine.bps");
    dir.write("copied", [vec![0; 512], rom].concat());
    dir.ok("apply mine.bps copied -o theirs");
    dir.assert_has("theirs", &[vec![0; 512], dir.read("mine")].concat());
    if installed("zip", "-v") {
        dir.write("work/files/DATA/A.DAT", edited());
        dir.ok("build work --patch patch.zip --mod mod.zip");
        for name in ["patch", "mod"] {
            dir.tool(&format!("unzip {name}.zip -d top-{name}"));
            dir.write(format!("__MACOSX/top-{name}/._junk"), b"junk");
            dir.tool(&format!("zip -r again-{name}.zip top-{name} __MACOSX"));
            dir.ok(&format!("apply again-{name}.zip GAME -o {name}"));
            assert!(payload(&dir, &format!("{name}/DATA/A.DAT")) == edited());
        }
    }
}
