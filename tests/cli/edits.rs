//! Every edit goes one way in, and no build takes one that would break its game.

use crate::common::payloads::{noise, text};
use crate::painting::{Painting, true_colour_png};
use crate::sandbox::{Sandbox, edited, rom, shipped, words};
use crate::translating::{PO, strings, with_table};
use rnc::PackOptions;

/// Where [`rom_with_texts`] has its table.
const TABLE: usize = 0x400;

const TEXTS: &str = "path = 'game.md'\ntable = { at = 0x400, rows = 3, as = 'u32be' }\n";

/// [`rom`] with a table of three addresses, and the texts that they lead to.
pub fn rom_with_texts() -> Vec<u8> {
    let table = [12, 22, 32].map(|offset| (TABLE as u32 + offset).to_be_bytes()).concat();
    let texts = [&table[..], b"START NOW\0GAME OVER\0THE END\0"].concat();
    let mut rom = rom();
    rom[TABLE..][..texts.len()].copy_from_slice(&texts);
    rom
}

/// The text that a row of its table leads to, as the game reads it.
pub fn text_of(rom: &[u8], row: usize) -> String {
    let start = u32::from_be_bytes(rom[TABLE + 4 * row..][..4].try_into().unwrap()) as usize;
    rom[start..].iter().take_while(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect()
}

fn converted(name: &str, bytes: &[u8], rule: &str) -> Sandbox {
    let dir = Sandbox::with(&[(name, bytes), ("work/rnc.toml", format!("[[asset]]\n{rule}").as_bytes())]);
    dir.ok(&format!("extract {} -o work --convert -f", name.split('/').next().unwrap()));
    dir
}

pub fn translate_in(dir: &Sandbox, po: &str, original: &str, translation: &str) {
    let text = dir.text(po);
    let entry = format!("msgid \"{original}\"\nmsgstr \"");
    let start = text.find(&entry).unwrap_or_else(|| panic!("no {original} in {text}")) + entry.len();
    let end = start + text[start..].find('"').unwrap();
    dir.write(po, [&text[..start], translation, &text[end..]].concat());
}

fn change_byte(dir: &Sandbox, path: &str, at: usize, byte: u8) {
    let mut bytes = dir.read(path);
    bytes[at] = byte;
    dir.write(path, bytes);
}

#[test]
fn a_longer_text_never_shifts_a_rom() {
    let rom = rom_with_texts();
    let dir = converted("game.md", &rom, TEXTS);
    let [first, second] = [0, 1].map(|row| format!("work/assets/game.md.parts/{row:04}.txt"));
    dir.write(&first, "START RIGHT NOW");
    dir.refuses("build work -o out.md").says("too long, by 6 bytes");
    dir.write(&second, "END");
    dir.ok("build work -o out.md");
    let built = dir.read("out.md");
    assert_eq!([0, 1, 2].map(|row| text_of(&built, row)), ["START RIGHT NOW", "END", "THE END"]);
    assert!(built[TABLE + 32..] == rom[TABLE + 32..]);

    let dir = converted("game.md", &rom, &format!("{TEXTS}kind = 'strings'"));
    let po = "work/assets/game.md.po";
    translate_in(&dir, po, "THE END", "THE VERY END");
    dir.refuses("build work -o out.md").says("too long, by 5 bytes");
    translate_in(&dir, po, "GAME OVER", "END");
    dir.ok("build work -o out.md");
    let built = dir.read("out.md");
    assert_eq!([0, 1, 2].map(|row| text_of(&built, row)), ["START NOW", "END", "THE VERY END"]);
    assert!(built[TABLE + 40..] == rom[TABLE + 40..]);
}

#[test]
fn a_longer_string_never_shifts_a_program() {
    let code = [0x4E, 0xB9, 0, 0, 0x12, 0x34, 0x4E, 0x75].repeat(40);
    let program = [&[0, 4, 0, 10][..], b"HELLO\0WORLD\0", &code].concat();
    let rule = "path = 'MAIN'\nkind = 'strings'\ntable = { rows = 2, as = 'u16be' }";
    let dir = converted("GAME/MAIN", &shipped(&program, PackOptions::new()), rule);
    translate_in(&dir, "work/assets/MAIN.po", "HELLO", "GOOD DAY");
    dir.refuses("build work -o out").says("too long");
}

#[test]
fn strings_are_read_around_the_streams_of_a_rom() {
    let rom = rom_with_texts();
    let dir = converted("game.md", &rom, "path = 'game.md'\nkind = 'strings'");
    translate_in(&dir, "work/assets/game.md.po", "GAME OVER", "FINI");
    dir.write("work/files/00001000.bin", edited());
    dir.ok("build work -o out.md");
    let built = dir.read("out.md");
    assert_eq!([1, 2].map(|row| text_of(&built, row)), ["FINI", "THE END"]);
    assert!(rnc::unpack(&built[0x1000..]).unwrap() == edited());
}

#[test]
fn strings_are_read_around_the_streams_of_an_amiga_program() {
    let mut body = [b"\x4E\x75\0\0INSERT DISK\0".to_vec(), shipped(&words(), PackOptions::new())].concat();
    body.resize(body.len().next_multiple_of(4), 0);
    let longs = body.len() as u32 / 4;
    let head = [0x3F3, 0, 1, 0, 0, longs, 0x3E9, longs].map(u32::to_be_bytes).concat();
    let program = [head, body, 0x3F2u32.to_be_bytes().into()].concat();
    let dir = converted("GAME/MAIN", &program, "path = 'MAIN'\nkind = 'strings'");
    translate_in(&dir, "work/assets/MAIN.po", "INSERT DISK", "INSERT DISC");
    dir.ok("build work -o out");
    let mut expected = program;
    expected[46] = b'C';
    dir.assert_has("out/MAIN", &expected);
}

#[test]
fn a_part_may_lie_over_a_stream_but_may_not_damage_it() {
    let dir =
        converted("game.md", &rom(), "path = 'game.md'\nparts = [{ name = 'a', at = 0xF00, bytes = 0x200 }]");
    let part = "work/assets/game.md.parts/a.bin";
    change_byte(&dir, part, 0x10, 7);
    dir.ok("build work -o out.md");
    assert_eq!(dir.read("out.md")[0xF10], 7);
    change_byte(&dir, part, 0x150, !rom()[0x1050]);
    dir.refuses("build work -n").says("a.bin").says("damage the stream");
}

#[test]
fn parts_that_overlap_keep_both_edits_unless_those_disagree() {
    let parts = "parts = [{ name = 'a', at = 0, bytes = 60 }, { name = 'b', at = 40, bytes = 60 }]";
    let mut level = noise(1, 200, 7);
    let dir = converted("GAME/LEVEL", &level, &format!("path = 'LEVEL'\n{parts}"));
    let [a, b] = ["a", "b"].map(|name| format!("work/assets/LEVEL.parts/{name}.bin"));
    change_byte(&dir, &a, 45, 100);
    change_byte(&dir, &b, 10, 101);
    dir.ok("build work -o out");
    (level[45], level[50]) = (100, 101);
    dir.assert_has("out/LEVEL", &level);
    change_byte(&dir, &b, 5, 102);
    dir.refuses("build work -n").says("a.bin").says("b.bin").says("0x2d");
}

#[test]
fn two_names_for_one_stretch_give_one_file() {
    let parts =
        "parts = [{ name = 'a', at = 8, bytes = 32 }, { name = 'b', at = 8, bytes = 32, kind = 'palette' }]";
    let dir = converted("GAME/LEVEL", &noise(1, 200, 7), &format!("path = 'LEVEL'\n{parts}"));
    assert!(dir.only_file("work/assets", "gpl").ends_with("a.gpl"));
    assert_eq!(crate::sandbox::tree(&dir.path("work/assets/LEVEL.parts")).len(), 1);
}

/// Two pictures, which find their colours as the rules say.
fn pictures(first: &str, second: &str) -> Sandbox {
    let rule = |name, palette| {
        format!(
            "[[asset]]\npath = '{name}'\nkind = 'picture'\nlayout = 'rows'\nwidth = 64\npalette = {palette}\n"
        )
    };
    let dir = Sandbox::with(&[("GAME/A.PAL", &noise(3, 768, 64)), ("GAME/B.PAL", &noise(4, 768, 64))]);
    ["ONE", "TWO"]
        .iter()
        .for_each(|name| dir.write(format!("GAME/{name}"), shipped(&text(1, 2048), PackOptions::new())));
    dir.write("work/rnc.toml", rule("ONE", first) + &rule("TWO", second));
    dir.ok("extract GAME -o work --convert -f");
    dir
}

fn paint_a_photo(dir: &Sandbox) {
    let photo: Vec<_> = (0..2048).map(|at| [(at % 64 * 4) as u8, 90, 201]).collect();
    dir.write("work/assets/ONE.png", true_colour_png(64, &photo));
}

#[test]
fn a_palette_has_one_file_however_it_is_named() {
    for place in ["{ in = 'A.PAL', at = 0 }", "{ in = 'A.PAL', at = 48, count = 128 }"] {
        let dir = pictures("'A.PAL'", place);
        assert!(!dir.path("work/assets/A.PAL.parts").exists());
        let [one, two] =
            ["ONE", "TWO"].map(|name| Painting::read(&dir.read(format!("work/assets/{name}.png"))).palette);
        assert_eq!(one[if place.contains("48") { 16 } else { 0 }], two[0]);
        paint_a_photo(&dir);
        dir.refuses("build work -n --new-palette").says("recolour TWO");
    }
}

#[test]
fn a_revert_takes_back_the_palette_that_a_picture_brought() {
    let dir = pictures("'A.PAL'", "'B.PAL'");
    let gpl = dir.read("work/assets/A.PAL.gpl");
    paint_a_photo(&dir);
    dir.ok("convert work --new-palette");
    assert!(dir.read("work/files/A.PAL") != dir.read("GAME/A.PAL"));
    dir.ok("convert work");
    dir.ok("revert work ONE").says("A.PAL");
    dir.assert_has("work/assets/A.PAL.gpl", &gpl);
    dir.ok("status work").says("nothing was edited");
}

#[test]
fn a_revert_of_a_palette_keeps_the_edit_of_a_picture_that_has_it() {
    let dir = pictures("'A.PAL'", "'B.PAL'");
    let gpl = "work/assets/A.PAL.gpl";
    let white: String = (0..256).map(|_| "255 255 255\n").collect();
    dir.write(gpl, format!("GIMP Palette\n{white}"));
    dir.ok("convert work");
    let mut painting = Painting::read(&dir.read("work/assets/ONE.png"));
    painting.pixels[0] = 9;
    dir.write("work/assets/ONE.png", painting.indexed(png::BitDepth::Eight));
    dir.ok("revert work A.PAL");
    dir.ok("build work -o out");
    assert!(rnc::unpack(&dir.read("out/ONE")).unwrap() == painting.pixels);
    dir.assert_has("out/A.PAL", &dir.read("GAME/A.PAL"));
}

/// Makes a mod for each of `edits`, from a folder of its own.
fn make_mods(dir: &Sandbox, edits: &[&dyn Fn()]) {
    for (nth, edit) in edits.iter().enumerate() {
        dir.ok("extract GAME -o work --convert -f");
        edit();
        dir.ok(&format!("build work --mod {nth}.zip"));
    }
}

#[test]
fn mods_of_different_strings_both_apply() {
    let mut all = strings();
    let dir = Sandbox::with(&[("GAME/LANG.DAT", &shipped(&with_table(&all), PackOptions::new()))]);
    let translate = |original, translation| translate_in(&dir, PO, original, translation);
    make_mods(
        &dir,
        &[&|| translate("New game", "Nouvelle partie"), &|| translate("Quit", "Fin"), &|| {
            translate("Quit", "Stop")
        }],
    );
    dir.ok("apply 0.zip 1.zip GAME -o out");
    (all[0], all[2]) = (b"Nouvelle partie".into(), b"Fin".into());
    assert!(rnc::unpack(&dir.read("out/LANG.DAT")).unwrap() == with_table(&all));

    dir.refuses("apply 0.zip 1.zip 2.zip GAME -o three").says("1.zip and 2.zip both change it");
    dir.ok("apply 0.zip 1.zip 2.zip GAME -o three --prefer 2.zip");
    all[2] = b"Stop".into();
    assert!(rnc::unpack(&dir.read("three/LANG.DAT")).unwrap() == with_table(&all));
}

#[test]
fn mods_of_different_bytes_and_parts_both_apply() {
    let level = |parts: [&[u8]; 2]| [&[0, 4, 0, 4 + parts[0].len() as u8], parts[0], parts[1]].concat();
    let dir = Sandbox::with(&[("GAME/LEVEL", &level([&[1; 9], &[2; 9]])), ("GAME/STATS", &[0; 50])]);
    dir.write("work/rnc.toml", "[[asset]]\npath = 'LEVEL'\ntable = { rows = 2, as = 'u16be' }");
    let edit = |row: usize, bytes: &[u8]| {
        dir.write(format!("work/assets/LEVEL.parts/{row:04}.bin"), bytes);
        change_byte(&dir, "work/files/STATS", row, 9);
    };
    make_mods(&dir, &[&|| edit(0, &[3; 20]), &|| edit(1, &[4; 5])]);
    dir.ok("apply 0.zip 1.zip GAME -o out");
    dir.assert_has("out/LEVEL", &level([&[3; 20], &[4; 5]]));
    dir.assert_has("out/STATS", &[&[9, 9][..], &[0; 48]].concat());
}

#[test]
fn a_flag_overrides_the_level_of_rnc_toml() {
    let dir = Sandbox::with(&[("game.md", &rom()), ("work/rnc.toml", b"level = 'max'")]);
    dir.ok("extract game.md -o work");
    dir.write("work/files/00001000.bin", edited());
    dir.ok("build work -n").says("(max)");
    dir.ok("build work -n --level normal").says("(normal)");
}
