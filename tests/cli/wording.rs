//! A `.po` file offers only what a player reads, and takes only what the game can act on.

use crate::sandbox::Sandbox;
use crate::translating::{PO, built, extracted, strings, translate, with_table};

const AS_STRINGS: &str = "[[asset]]\npath = '*'\nkind = 'strings'";

fn offered(dir: &Sandbox, file: &str) -> Vec<String> {
    let original = |line: &str| Some(line.strip_prefix("msgid \"")?.strip_suffix('"')?.to_owned());
    dir.text(file).lines().filter_map(original).filter(|original| !original.is_empty()).collect()
}

/// Some routines of a 68000, with `data` right behind the last `rts`.
fn program(data: &[u8]) -> Vec<u8> {
    let routine = b"\x48\xE7\xFF\xFE\x61\x00\x00\x08HBHCHD\x4C\xDF\x7F\xFFNu";
    [&routine.repeat(80), data, &[0; 4]].concat()
}

#[test]
fn no_entry_has_code_a_table_or_the_name_of_a_file() {
    let table: Vec<_> = (0..12_u16).flat_map(|row| (0x4140 + 9 * row).to_le_bytes()).collect();
    let code = b"\0\x4A\x40g\nB@RDUFUGUE(n*\0";
    let data =
        [b"PLEASE INSERT DISK\0\0", &table[..], b"Choose a language\0dos.library\0LANG.DAT\0", code].concat();
    let dir = extracted(&program(&data), AS_STRINGS);
    assert_eq!(offered(&dir, PO), ["PLEASE INSERT DISK", "Choose a language"]);
}

#[test]
fn a_translation_that_the_game_would_misread_is_refused() {
    let mut strings = strings();
    strings[0] = b"You have %d lives".into();
    let dir = extracted(&with_table(&strings), "");
    assert!(dir.text(PO).contains("#, c-format\nmsgctxt \"row 0\""));
    translate(&dir, "You have %d lives", "Noch %s Leben");
    translate(&dir, "Load {01} game", "Laden");
    dir.refuses("build work -n").says("must keep its placeholders").says("must keep its control codes");
}

#[test]
fn an_entry_may_have_octal_escapes_and_may_not_come_twice() {
    let mut strings = strings();
    let dir = extracted(&with_table(&strings), "");
    translate(&dir, "Quit", "\\105nde");
    strings[2] = b"Ende".into();
    assert!(built(&dir) == with_table(&strings));
    dir.append(PO, "\nmsgctxt \"row 2\"\nmsgid \"Quit\"\nmsgstr \"\"\n");
    dir.refuses("build work -n").says("twice");
}

#[test]
fn converting_again_keeps_drafts_comments_and_the_language() {
    let dir = extracted(&with_table(&strings()), "");
    translate(&dir, "Quit", "Ende");
    translate(&dir, "New game", "Neues Spiel");
    let marked = dir.text(PO).replace("msgctxt \"row 2\"", "# Or Beenden?\n#, fuzzy\nmsgctxt \"row 2\"");
    dir.write(PO, marked.replacen("msgstr \"\"\n", "msgstr \"\"\n\"Language: de\\n\"\n", 1));
    dir.ok("status work").says("1 fuzzy");
    for _ in 0..2 {
        dir.ok("convert work");
        for kept in ["Language: de", "# Or Beenden?", "#, fuzzy", "msgstr \"Ende\"", "msgstr \"Neues Spiel\""]
        {
            assert!(dir.text(PO).contains(kept), "{kept} is not in {}", dir.text(PO));
        }
    }
}

#[test]
fn a_name_has_the_room_of_its_field() {
    let row = |name: &str| [&[1, 9, 2], format!("{name:\0<23}").as_bytes(), &[0x81; 12]].concat();
    let team = |first: &str| {
        let others = ["MARTIN STONE", "PETER SMALL", "ALAN ROSE"].repeat(4);
        [first].into_iter().chain(others).flat_map(row).collect::<Vec<_>>()
    };
    let dir = extracted(&team("IAN HOLT"), AS_STRINGS);
    translate(&dir, "IAN HOLT", "MAXIMILIAN HOLTERHOFFE");
    assert!(built(&dir) == team("MAXIMILIAN HOLTERHOFFE"));
}

#[test]
fn a_string_of_two_programs_is_translated_once() {
    let dir = Sandbox::with(&[
        ("GAME/LANG.DAT", &program(b"PLEASE INSERT DISK\0Start the match\0")),
        ("GAME/MAIN", &program(b"Choose a player\0PLEASE INSERT DISK\0")),
    ]);
    dir.write("work/rnc.toml", AS_STRINGS);
    dir.ok("extract GAME -o work --convert -f");
    assert_eq!(offered(&dir, "work/assets/MAIN.po"), ["Choose a player"]);
    translate(&dir, "PLEASE INSERT DISK", "DISKETTE EINLEGEN!");
    dir.ok("build work -o out");
    dir.assert_has("out/LANG.DAT", &program(b"DISKETTE EINLEGEN!\0Start the match\0"));
    dir.assert_has("out/MAIN", &program(b"Choose a player\0DISKETTE EINLEGEN!\0"));
}
