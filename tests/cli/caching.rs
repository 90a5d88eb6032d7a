//! The work follows the change, and the cache never hides an edit.

use crate::maps::{game, level};
use crate::sandbox::{Sandbox, tree};
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

const LEVEL: &str = "work/files/LEVEL1.MAP";
const INDEX: &str = "work/.rnc-cache/index";

fn modified(dir: &Sandbox, path: &str) -> SystemTime {
    dir.path(path).metadata().unwrap().modified().unwrap()
}

/// A folder whose index has a seal for each of its files.
fn indexed() -> Sandbox {
    let dir = game();
    dir.ok("extract GAME -o work --convert");
    let files = ["files", "assets"]
        .iter()
        .flat_map(|name| tree(&dir.path("work").join(name)).into_values().flatten())
        .count();
    while dir.path(INDEX).metadata().map_or(0, |index| index.len()) < 16 * files as u64 {
        std::thread::sleep(Duration::from_millis(10));
        dir.ok("status work");
    }
    dir
}

#[track_caller]
fn assert_builds(dir: &Sandbox, folder: &str, wanted: &[u8]) {
    dir.ok(&format!("build {folder} -f -o OUT"));
    assert!(rnc::unpack(&dir.read("OUT/LEVEL1.MAP")).unwrap() == wanted);
}

#[test]
fn an_older_file_of_the_same_size_is_an_edit() {
    let dir = indexed();
    let times = [modified(&dir, LEVEL) - Duration::from_secs(3600), modified(&dir, LEVEL)];
    // Only Unix keeps a time that a program cannot put back.
    for (seed, time) in (3..).zip(times).take(if cfg!(unix) { 2 } else { 1 }) {
        dir.write(LEVEL, level(seed));
        File::options().write(true).open(dir.path(LEVEL)).unwrap().set_modified(time).unwrap();
        assert_builds(&dir, "work", &level(seed));
    }
}

#[test]
fn an_edit_right_behind_a_run_is_seen() {
    let dir = indexed();
    for seed in 3..13 {
        dir.write(LEVEL, level(1));
        dir.ok("status work");
        dir.write(LEVEL, level(seed));
        assert_builds(&dir, "work", &level(seed));
    }
}

#[test]
fn a_copied_folder_has_its_own_edits() {
    let dir = indexed();
    dir.copy_in(&dir.path("work"), "copy");
    dir.write("copy/.rnc-cache/index", dir.read(INDEX));
    dir.write("copy/files/LEVEL1.MAP", level(3));
    assert_builds(&dir, "copy", &level(3));
    assert_builds(&dir, "work", &level(1));
}

#[test]
fn a_damaged_or_missing_cache_changes_nothing() {
    let dir = indexed();
    dir.write(LEVEL, level(3));
    for path in [INDEX, "work/.rnc-cache/rules-1.toml"] {
        dir.write(path, b"\xFF[[no".repeat(9));
        dir.ok("convert work");
        assert_builds(&dir, "work", &level(3));
    }
    fs::remove_dir_all(dir.path("work/.rnc-cache")).unwrap();
    assert_builds(&dir, "work", &level(3));
}

#[test]
fn converting_again_writes_only_what_has_changed_and_gives_the_same_files() {
    let dir = indexed();
    let steps: [(&dyn Fn(), &[&str]); 5] = [
        (&|| (), &[]),
        (&|| dir.write(LEVEL, level(3)), &["LEVEL1.MAP.png"]),
        (&|| fs::remove_file(dir.path("work/assets/LEVEL2.MAP.tmx")).unwrap(), &["LEVEL2.MAP.png"]),
        (
            &|| dir.append("work/rnc.toml", "[[asset]]\npath = \"LEVEL2.MAP\"\nheight = 9\n"),
            &["LEVEL2.MAP.png"],
        ),
        (
            &|| dir.write("work/files/GFX/TILES.PAL", [7; 32]),
            &["GFX/TILES.BLK.png", "LEVEL1.MAP.png", "LEVEL2.MAP.png"],
        ),
    ];
    let pictures = ["GFX/TILES.BLK.png", "LEVEL1.MAP.png", "LEVEL2.MAP.png"];
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30);
    for (step, written) in steps {
        step();
        for name in pictures {
            File::options()
                .write(true)
                .open(dir.path("work/assets").join(name))
                .unwrap()
                .set_modified(long_ago)
                .unwrap();
        }
        dir.ok("convert work");
        let is_new = |name: &&str| modified(&dir, &format!("work/assets/{name}")) != long_ago;
        assert_eq!(Vec::from_iter(pictures.into_iter().filter(is_new)), written);
        let quick = tree(&dir.path("work"));
        fs::remove_dir_all(dir.path("work/.rnc-cache")).unwrap();
        dir.ok("convert work");
        assert!(tree(&dir.path("work")) == quick);
    }
}

#[test]
fn converting_after_any_change_of_rules_gives_what_a_whole_conversion_does() {
    let rules = [
        "path = \"GFX/TILES.BLK\"\npalette = { in = \"LEVEL1.MAP\", at = 8, colours = \"vga\" }",
        "path = \"GFX/TILES.BLK\"\npalette = \"\"",
        "path = \"GFX/TILES.BLK\"\nkind = \"bytes\"",
        "path = \"GFX/TILES.PAL\"\nkind = \"bytes\"",
        "path = \"GFX/TILES.PAL\"\ncolours = \"atari\"",
        "path = \"LEVEL1.MAP\"\nkind = \"bytes\"",
        "path = \"LEVEL?.MAP\"\ntiles = []",
    ];
    let dir = indexed();
    let first = String::from_utf8(dir.read("work/rnc.toml")).unwrap();
    // Each rule comes, and then goes again.
    for text in rules.iter().flat_map(|rule| [format!("{first}[[asset]]\n{rule}\n"), first.clone()]) {
        dir.write("work/rnc.toml", &text);
        dir.ok("convert work");
        let quick = tree(&dir.path("work"));
        fs::remove_dir_all(dir.path("work/.rnc-cache")).unwrap();
        dir.ok("convert work");
        assert!(tree(&dir.path("work")) == quick, "{text}");
    }
}
