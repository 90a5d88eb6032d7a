//! `extract` and `build` on a game folder.

use crate::common::payloads::{Random, noise, text};
use crate::sandbox::{Sandbox, edited, shipped, tree, words};
use rnc::{Format, Header, Method, PackOptions, UnpackOptions};
use serde_json::json;

const MANIFEST: &str = "work/rnc-manifest.json";

/// A game with every kind of file, extracted into `work`.
fn extracted() -> Sandbox {
    let plain = shipped(&words(), PackOptions::new());
    let nested =
        rnc::pack(&[&[7; 3000], &plain[..], &[7; 50]].concat(), &PackOptions::new().level(rnc::Level::Fast));
    let dir = Sandbox::with(&[
        ("game/README.txt", b"RNC is only a word here"),
        ("game/EMPTY", b""),
        ("game/Data/Tiles.DAT", &[&plain[..], b"\x1a\x1a"].concat()),
        (
            "game/Data/KEYED",
            &shipped(&words(), PackOptions::new().method(Method::Two).key(0x77AA).lock(true)),
        ),
        ("game/Data/OLD", &rnc::pack(&words(), &PackOptions::new().format(Format::Old)).unwrap()),
        ("game/Data/JUNK", &shipped(&words(), PackOptions::new().leeway(200).chunk_count(0).window(512))),
        ("game/Data/CUT", &plain[..200]),
        ("game/LEVELS.DAT", &[b"BULLFROG", &plain[..], &plain].concat()),
        ("game/NESTED", &nested.unwrap()),
    ]);
    std::fs::create_dir(dir.path("game/SAVE")).unwrap();
    dir.ok("extract game -o work -k 0x77AA").says("CUT at 0x0: left as it is");
    dir
}

/// The files of `out` that differ from the game's.
fn changed(dir: &Sandbox) -> Vec<String> {
    let (game, out) = (tree(&dir.path("game")), tree(&dir.path("out")));
    assert!(game.keys().eq(out.keys()));
    let differing = game.keys().filter(|path| game[*path] != out[*path]);
    differing.map(|path| path.file_name().unwrap().to_string_lossy().into()).collect()
}

#[test]
fn what_was_not_edited_comes_back_byte_for_byte_without_the_source() {
    let dir = extracted();
    let payloads = [
        "Data/Tiles.DAT",
        "Data/KEYED",
        "Data/OLD",
        "LEVELS.DAT.streams/00000008.bin",
        "NESTED.streams/00000bb8.bin",
    ];
    payloads.iter().for_each(|name| dir.assert_has(&format!("work/files/{name}"), &words()));
    std::fs::rename(dir.path("game"), dir.path("away")).unwrap();
    dir.ok("build work -o out").says("nothing was edited");
    assert!(tree(&dir.path("away")) == tree(&dir.path("out")));
}

#[test]
fn edits_are_packed_like_their_originals() {
    let dir = extracted();
    ["Tiles.DAT", "KEYED", "OLD", "JUNK"]
        .iter()
        .for_each(|name| dir.write(format!("work/files/Data/{name}"), edited()));
    dir.write("work/files/README.txt", "new");
    dir.ok("build work --dry-run -o out").says("5 changes").says("room unlimited");
    assert!(!dir.path("out").exists());
    dir.ok("build work -o out");
    assert_eq!(changed(&dir), ["JUNK", "KEYED", "OLD", "Tiles.DAT", "README.txt"]);

    let options = UnpackOptions::new().key(0x77AA);
    for name in ["Tiles.DAT", "KEYED", "OLD", "JUNK"] {
        let [old, new] = ["game", "out"].map(|folder| dir.read(format!("{folder}/Data/{name}")));
        assert!(rnc::unpack_with(&new, &options).unwrap() == edited());
        let style = |stream| Header::parse(stream).map(|it| (it.format, it.method, it.keyed, it.locked));
        assert_eq!(style(&old), style(&new));
    }
    assert!(dir.read("out/Data/Tiles.DAT").ends_with(b"\x1a\x1a"));
    assert!(rnc::inspect(&dir.read("out/Data/JUNK"), &options).unwrap().farthest_distance <= 512);
}

#[test]
fn an_edit_inside_a_stream_inside_a_stream() {
    let dir = extracted();
    dir.write("work/files/NESTED.streams/00000bb8.bin", edited());
    dir.ok("build work -o out");
    assert_eq!(changed(&dir), ["NESTED"]);
    assert!(rnc::unpack(&rnc::unpack(&dir.read("out/NESTED")).unwrap()[3000..]).unwrap() == edited());
}

#[test]
fn quiet_breakage_is_warned_of() {
    let dir = extracted();
    dir.write("work/files/Data/Tiles.DAT", noise(1, 7000, 256));
    dir.write("work/files/Data/KEYED", [vec![0; 3000], noise(1, 3000, 256)].concat());
    dir.write("work/files/Data/Tiles copy.DAT", "");
    let printed = dir.ok("build work -n").says("grew from 6000 to 7000").says("no longer shrinks");
    printed.says("of the memory behind it").says("not in the manifest");
    dir.refuses("build work --target bullfrog -o out").says("bullfrog cannot load it");
}

#[test]
fn a_failed_build_leaves_the_earlier_one_whole_and_a_good_one_keeps_saved_games() {
    let dir = extracted();
    dir.ok("build work -o out");
    dir.write("out/SAVE/SLOT1", "progress");
    dir.write("work/files/Data/Tiles.DAT", edited());
    dir.write("work/files/LEVELS.DAT.streams/00000008.bin", noise(1, 6000, 256));
    dir.refuses("build work -o out").says("add -f");
    dir.refuses("build work -f -o out").says("does not fit");
    dir.write("work/files/LEVELS.DAT.streams/00000008.bin", words());
    dir.ok("build work -f -o out");
    dir.assert_has("out/SAVE/SLOT1", b"progress");
    assert!(rnc::unpack(&dir.read("out/Data/Tiles.DAT")).unwrap() == edited());
}

#[test]
fn neither_the_source_nor_the_edits_can_be_overwritten_by_accident() {
    let dir = extracted();
    dir.refuses("extract game -o work").says("add -f");
    dir.refuses("extract game -f -o game/work").says("would change an input");
    dir.refuses("build work -f -o game").says("would change an input");
    dir.refuses("build work -f -o work/files").says("would change an input");
}

#[test]
fn a_broken_extract_folder_is_explained() {
    let dir = extracted();
    let good = dir.read(MANIFEST);
    dir.refuses("build game -o out").says("cannot read the manifest");
    dir.write(MANIFEST, &good[..200]);
    dir.refuses("build work -o out").says("bad manifest");
    let edits = [
        ("/version", json!(99), "try a newer rnc"),
        ("/files/0/path", json!("../escape"), "leads outside"),
        ("/files/0/copy", json!(dir.path("game/EMPTY")), "leads outside"),
        ("/files/1/streams/0/offset", json!(u64::MAX), "lies outside"),
    ];
    for (pointer, value, message) in edits {
        dir.write(MANIFEST, &good);
        dir.edit_json(MANIFEST, |manifest| *manifest.pointer_mut(pointer).unwrap() = value);
        dir.refuses("build work -o out").says(message);
    }
    dir.write(MANIFEST, &good);
    std::fs::remove_file(dir.path("work/files/Data/OLD")).unwrap();
    dir.refuses("build work -o out").says("the payload is missing");
    let original = dir.path("work/originals").read_dir().unwrap().next().unwrap().unwrap().path();
    dir.write(original, text(2, 99));
    dir.refuses("build work -o out").says("has changed");
}

#[test]
fn no_number_in_a_manifest_can_make_build_panic() {
    let dir = extracted();
    dir.write("work/files/LEVELS.DAT.streams/00000008.bin", edited());
    let good = String::from_utf8(dir.read(MANIFEST)).unwrap();
    let is_number =
        |line: &&str| line.split(": ").nth(1).is_some_and(|value| value.starts_with(char::is_numeric));
    let lines: Vec<_> = good.lines().filter(is_number).collect();
    let mut random = Random(1);
    for _ in 0..60 {
        let line = lines[random.below(lines.len())];
        let number = [0, 1, 2, 1500, 70_000, u64::MAX][random.below(6)];
        let comma = if line.ends_with(',') { "," } else { "" };
        dir.write(
            MANIFEST,
            good.replace(line, &format!("{}: {number}{comma}", line.split(": ").next().unwrap())),
        );
        let output = dir.command("build work -n --repack -l fast").output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{line} as {number}: {output:?}");
    }
}
