//! An extract folder follows `rnc.toml`, and keeps its user's work.

use crate::assets::{game, screen};
use crate::common::payloads::noise;
use crate::painting::Painting;
use crate::sandbox::{Sandbox, shipped, tree};
use png::BitDepth;
use rnc::PackOptions;

const BRIEFING: &str = "work/assets/BRIEF.DAT.txt";
const TITLE: &str = "work/assets/TITLE.RAW.png";

fn extracted() -> Sandbox {
    let dir = game();
    dir.write("work/rnc.toml", "# My notes.\ncode-page = 'cp437'\n");
    dir.ok("extract GAME -o work --convert -f");
    dir
}

fn payload(dir: &Sandbox, name: &str) -> Vec<u8> {
    rnc::unpack(&dir.read(name)).unwrap()
}

/// Paints the start of the title, and returns its pixels.
fn paint(dir: &Sandbox) -> Vec<u8> {
    let mut painting = Painting::read(&dir.read(TITLE));
    painting.pixels[..500].fill(31);
    dir.write(TITLE, painting.indexed(BitDepth::Eight));
    painting.pixels
}

#[test]
fn edits_carry_over_to_a_corrected_layout_and_a_rule_changes_only_its_keys() {
    let dir = extracted();
    let painted = paint(&dir);
    let before = Painting::read(&dir.read(TITLE));
    dir.append("work/rnc.toml", "[[asset]]\npath = 'TITLE.RAW'\nkind = 'picture'\nwidth = 160\n");
    dir.ok("build work -o early").says("rnc convert");
    dir.ok("convert work");
    let after = Painting::read(&dir.read(TITLE));
    assert!(after.width == 160 && after.colours() == before.colours());
    dir.ok("build work -o out");
    assert!(payload(&dir, "early/TITLE.RAW") == painted && payload(&dir, "out/TITLE.RAW") == painted);
    assert!(dir.text("work/rnc.toml").starts_with("# My notes."));
}

#[test]
fn a_text_goes_in_by_todays_code_page_and_every_lacking_letter_is_listed() {
    let dir = extracted();
    dir.write(BRIEFING, dir.text(BRIEFING).replacen("Norden", "Ø", 1).replacen("Norden", "Ã", 1));
    dir.refuses("build work -n").says("'Ø'").says("'Ã'");
    dir.write("work/rnc.toml", dir.text("work/rnc.toml").replace("cp437", "cp850"));
    dir.ok("build work -o out");
    assert!(payload(&dir, "out/BRIEF.DAT").starts_with(b"DAS S\x99LDNERCAMP liegt im \x9D."));
}

#[test]
fn a_rule_that_does_nothing_is_named() {
    let dir = extracted();
    dir.append("work/rnc.toml", "[[asset]]\npath = 'NONE.*'\nwidth = 8\n");
    dir.append("work/rnc.toml", "[[asset]]\npath = 'TITLE.RAW'\npalette = 'NOSUCH.PAL'\n");
    dir.ok("convert work").says("\"NONE.*\" matches no asset").says("\"NOSUCH.PAL\"");
}

#[test]
fn a_reverted_bank_takes_its_index_along_and_the_users_file_is_kept() {
    let dir = extracted();
    let sprite =
        Painting { width: 4, pixels: vec![0; 4], palette: vec![[255, 0, 0]] }.indexed(BitDepth::Eight);
    dir.write("work/assets/FONT.DAT/mine.png", &sprite);
    dir.ok("build work -o out");
    assert!(dir.read("out/FONT.TAB").ends_with(&[16, 0, 0, 0, 4, 1]));
    assert!(dir.read("out/FONT.DAT").ends_with(b"\x04\x1F\x1F\x1F\x1F\0"));
    dir.ok("convert work");
    dir.ok("revert work FONT.DAT").says("FONT.TAB");
    dir.ok("build work -o again");
    assert!(tree(&dir.path("again")) == tree(&dir.path("GAME")));
    dir.assert_has("work/set-aside-1/assets/FONT.DAT/mine.png", &sprite);
    dir.refuses("revert work NOSUCH").says("no such asset");
}

#[test]
fn diff_and_grep_read_a_folder_as_the_edited_game() {
    let dir = extracted();
    dir.write(BRIEFING, dir.text(BRIEFING).replacen("Norden", "Süden", 1));
    dir.ok("diff GAME work").says("DAS SÖLDNERCAMP liegt im Süden.");
    assert_eq!(dir.ok("grep Süden work").stdout.lines().count(), 1);
}

#[test]
fn litter_is_no_new_file() {
    let dir = extracted();
    for name in [".DS_Store", "Thumbs.db", "A.DAT~", "B.DAT"] {
        dir.write(format!("work/files/{name}"), "new");
    }
    dir.ok("build work --new-files -o out");
    assert_eq!(tree(&dir.path("out")).len(), tree(&dir.path("GAME")).len() + 1);
}

#[test]
fn a_job_that_was_killed_among_its_renames_is_finished_before_any_build() {
    let dir = extracted();
    let painted = paint(&dir);
    dir.append("work/rnc.toml", "[[asset]]\npath = 'TITLE.RAW'\nlayout = 'planes'\n");
    dir.copy_in(&dir.path("work"), "finished");
    dir.ok("convert finished");
    let staged = ".rnc-killed.tmp";
    for path in ["rnc-manifest.json", "files/TITLE.RAW"] {
        dir.write(format!("work/{staged}/{path}"), dir.read(format!("finished/{path}")));
    }
    dir.write(TITLE, dir.read("finished/assets/TITLE.RAW.png"));
    dir.write("work/.rnc-unfinished", format!(r#"{{"staged": "{staged}", "retired": []}}"#));
    dir.refuses("build work -o out").says("rnc convert");
    dir.ok("convert work");
    dir.ok("build work -o out");
    assert!(payload(&dir, "out/TITLE.RAW") == painted);
}

#[test]
fn a_part_keeps_its_length_unless_a_table_leads_to_it() {
    let head = noise(1, 100, 256);
    let listed =
        |first: &str| [&[0, 4, 0, 4 + first.len() as u8], first.as_bytes(), b"Second text.\n"].concat();
    let dir = Sandbox::with(&[
        ("GAME/SCREEN", &shipped(&[head.clone(), screen()].concat(), PackOptions::new())),
        ("GAME/TEXTS", &listed("First text.\n")),
    ]);
    let rules = "
        [[asset]]
        path = 'SCREEN'
        parts = [{ name = 'head', at = 0, extension = 'bin' }, { name = 'title', at = 100, kind = 'picture', width = 320 }]
        [[asset]]
        path = 'TEXTS'
        table = { rows = 2, as = 'u16be' }
        [[asset]]
        path = 'TEXTS.parts/*'
        kind = 'text'";
    dir.write("work/rnc.toml", rules);
    dir.ok("extract GAME -o work --convert -f");
    assert!(Painting::read(&dir.read("work/assets/SCREEN.parts/title.png")).pixels == screen());
    dir.write("work/assets/SCREEN.parts/head.bin", [7; 101]);
    dir.refuses("build work -n").says("must have 100");
    dir.write("work/assets/SCREEN.parts/head.bin", [7; 100]);
    dir.write("work/assets/TEXTS.parts/0000.txt", "A much longer first text.\n");
    dir.ok("build work -o out");
    assert!(payload(&dir, "out/SCREEN") == [vec![7; 100], screen()].concat());
    dir.assert_has("out/TEXTS", &listed("A much longer first text.\n"));
}

#[test]
fn no_payload_grows_past_most_bytes() {
    let dir = extracted();
    dir.append("work/rnc.toml", "[[asset]]\npath = 'VOICE.SND'\nmost-bytes = 4000\n");
    dir.write("work/files/VOICE.SND", [1; 4001]);
    dir.refuses("build work -n").says("at most 4000");
    dir.write("work/files/VOICE.SND", [1; 4000]);
    dir.ok("build work -n");
}
