//! Runs the commands of the guides in `docs`.

use crate::common::payloads::noise;
use crate::common::peers::{has_image_magick, installed};
use crate::common::project;
use crate::sandbox::{RNC, Sandbox, edited, rom, shipped, words};
use rnc::PackOptions;
use std::path::Path;

/// The fenced blocks of a page that are in `language`.
fn blocks<const N: usize>(page: &str, language: &str) -> [String; N] {
    let text = std::fs::read_to_string(project(page)).unwrap();
    let fenced = text.split("```").filter_map(|part| part.strip_prefix(language)?.strip_prefix('\n'));
    fenced.map(String::from).collect::<Vec<_>>().try_into().expect("the test runs every block")
}

fn run(dir: &Sandbox, block: &str) {
    for line in block.lines() {
        dir.ok(line.strip_prefix("rnc ").unwrap());
    }
}

#[test]
fn a_game_folder() {
    let [extract, build, one_file] = blocks("docs/guide-folder.md", "sh");
    let dir = Sandbox::with(&[
        ("GAME/DATA/TILES.DAT", &shipped(&words(), PackOptions::new())),
        ("GAME/GO.BAT", b"go"),
    ]);
    run(&dir, &extract);
    dir.write("work/files/DATA/TILES.DAT", edited());
    run(&dir, &build);
    assert!(rnc::unpack(&dir.read("MODDED/DATA/TILES.DAT")).unwrap() == edited());
    run(&dir, &one_file);
    assert!(rnc::unpack(&dir.read("MODDED/DATA/TILES.DAT")).unwrap() == words());
}

#[test]
fn a_painted_picture() {
    if !has_image_magick() {
        return;
    }
    let ([extract, build], [one_file]) = (blocks("README.md", "sh"), blocks("docs/assets.md", "sh"));
    let dir = crate::assets::game();
    run(&dir, &extract);
    dir.tool("convert work/assets/TITLE.RAW.png -flip work/assets/TITLE.RAW.png");
    run(&dir, &build);
    let top_row = |game: &str| rnc::unpack(&dir.read(format!("{game}/TITLE.RAW"))).unwrap()[..320].to_vec();
    assert!(top_row("THEIRS") == top_row("MODDED") && top_row("THEIRS") != top_row("GAME"));
    run(&dir, &one_file);
    assert!(rnc::unpack(&dir.read("NEW.RAW")).unwrap() == crate::assets::screen());
}

#[test]
fn from_an_edit_to_a_friends_game() {
    let [extract, share, play, go_on, from_git] = blocks("docs/guide-mod.md", "sh");
    let [text, new_text] = ["Norden", "Osten"].map(|it| format!("Das Lager liegt im {it}.\n").repeat(20));
    let dir = Sandbox::with(&[
        ("GAME/BRIEF.DAT", &shipped(text.as_bytes(), PackOptions::new())),
        ("THEIRS/data/brief.dat", &rnc::pack(text.as_bytes(), &PackOptions::new()).unwrap()),
        ("THEIRS/saved.gam", b"level 3"),
    ]);
    run(&dir, &extract);
    dir.write("work/assets/BRIEF.DAT.txt", &new_text);
    for block in [share, play, go_on] {
        run(&dir, &block);
    }
    assert_eq!(rnc::unpack(&dir.read("MODDED/data/brief.dat")).unwrap(), new_text.as_bytes());
    dir.assert_has("remix/assets/data/brief.dat.txt", new_text.as_bytes());
    for folder in ["work/files", "work/originals"] {
        std::fs::remove_dir_all(dir.path(folder)).unwrap();
    }
    run(&dir, &from_git);
    assert_eq!(rnc::unpack(&dir.read("AGAIN/BRIEF.DAT")).unwrap(), new_text.as_bytes());
}

#[test]
fn a_level() {
    let [extract, convert, build] = blocks("docs/guide-level.md", "sh");
    let dir = crate::maps::game();
    run(&dir, &extract);
    run(&dir, &convert);
    crate::maps::stamp(&dir, 0, 1 + 3);
    run(&dir, &build);
    assert_eq!(rnc::unpack(&dir.read("MODDED/LEVEL1.MAP")).unwrap()[5], 3);
}

#[test]
fn a_games_numbers() {
    let [extract, convert, build] = blocks("docs/guide-numbers.md", "sh");
    let [bare, fields, lives] = blocks("docs/guide-numbers.md", "toml");
    let dir = crate::records::game();
    dir.write("GAME/MAIN.EXE", [3; 0x2000]);
    run(&dir, &extract);
    for rule in [bare, fields, lives] {
        dir.append("work/rnc.toml", rule);
        run(&dir, &convert);
    }
    crate::records::replace(&dir, "work/assets/ITEMS.DAT.csv", "\"Sword\",0,", "Sword,9,");
    crate::records::replace(&dir, "work/assets/MAIN.EXE.parts/start.csv", "0,3", "0,5");
    run(&dir, &build);
    assert_eq!(rnc::unpack(&dir.read("MODDED/ITEMS.DAT")).unwrap()[15], 9);
    assert_eq!(dir.read("MODDED/MAIN.EXE")[0x1A41..0x1A44], [3, 5, 3]);
    dir.ok("info mod.zip").says("+start, row 0, lives: 5");
}

#[test]
fn a_rom() {
    let [extract, build, one_stream] = blocks("docs/guide-rom.md", "sh");
    let dir = Sandbox::with(&[("game.md", &rom())]);
    run(&dir, &extract);
    dir.write("work/files/00001000.bin", edited());
    run(&dir, &build);
    assert!(rnc::unpack(&dir.read("modded.md")[0x1000..]).unwrap() == edited());
    assert!(dir.read("mod.bps").starts_with(b"BPS1"));
    run(&dir, &one_stream);
    dir.assert_has("other.md", &rom());
}

#[test]
fn a_translation() {
    let [extract, build, from_git] = blocks("docs/guide-rom.md", "shell");
    let dir = Sandbox::with(&[("english.md", &crate::relocation::rom(0))]);
    run(&dir, &extract);
    dir.write("french/files/00001000.bin", words());
    run(&dir, &build);
    crate::relocation::assert_table_leads_to(&dir.read("french.md"), &[words()]);
    dir.assert_has("check.md", &dir.read("french.md"));
    std::fs::remove_dir_all(dir.path("french/originals")).unwrap();
    run(&dir, &from_git);
    dir.assert_has("again.md", &dir.read("french.md"));
}

#[test]
fn strings_in_another_language() {
    use crate::translating::{strings, translate, with_table};

    let [extract, convert, build] = blocks("docs/guide-translate.md", "sh");
    let [code_page, rule] = blocks("docs/guide-translate.md", "toml");
    let dir = Sandbox::with(&[
        ("GAME/LANG.DAT", &shipped(&with_table(&strings()), PackOptions::new())),
        ("GAME/MAIN.EXE", b"\x90\x90\0OPTIONS\0\xC3"),
    ]);
    run(&dir, &extract);
    dir.write("work/rnc.toml", code_page + &dir.text("work/rnc.toml") + &rule);
    run(&dir, &convert);
    assert!(dir.text("work/assets/MAIN.EXE.po").contains("msgid \"OPTIONS\""));
    translate(&dir, "Quit", "Arrêter");
    run(&dir, &build);
    let mut strings = strings();
    strings[2] = b"Arr\x88ter".into();
    assert!(rnc::unpack(&dir.read("FRENCH/LANG.DAT")).unwrap() == with_table(&strings));
}

#[test]
fn a_disk() {
    if !installed("mformat", "--version") {
        return;
    }
    let [extract, build, apply] = blocks("docs/guide-disk.md", "sh");
    let dir = Sandbox::with(&[("TEXT.DAT", &shipped(&words(), PackOptions::new()))]);
    dir.tool("mformat -C -f 720 -i game.st ::");
    dir.tool("mcopy -i game.st TEXT.DAT ::");
    run(&dir, &extract);
    let longer = [words(), noise(1, 9000, 16)].concat();
    dir.write("work/files/TEXT.DAT", &longer);
    run(&dir, &build);
    run(&dir, &apply);
    assert!(rnc::unpack(&dir.tool_bytes("mcopy -i theirs.st ::TEXT.DAT -")).unwrap() == longer);
}

#[test]
fn a_matching_build() {
    if !installed("make", "--version") {
        return;
    }
    let [find, check] = blocks("docs/guide-matching.md", "sh");
    let [makefile] = blocks("docs/guide-matching.md", "make");
    let mut original = shipped(&words(), PackOptions::new().window(1024));
    original.resize(original.len().next_multiple_of(2), 0);
    let dir = Sandbox::with(&[("original/map.rnc", &original), ("Makefile", makefile.as_bytes())]);
    run(&dir, &find);
    let inherited = std::env::var_os("PATH").unwrap();
    let folders =
        Path::new(RNC).parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&inherited));
    let mut make = assert_cmd::Command::new("make");
    make.arg("build/map.rnc").env("PATH", std::env::join_paths(folders).unwrap());
    make.current_dir(dir.path("")).assert().success();
    dir.assert_has("build/map.rnc", &original);
    run(&dir, &check);
}
