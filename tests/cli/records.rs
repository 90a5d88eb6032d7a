//! Records, through a spreadsheet.

use crate::common::payloads::noise;
use crate::common::peers::installed;
use crate::sandbox::{Sandbox, shipped};
use rnc::PackOptions;

const NAMES: [&[u8]; 6] = [b"Sword", b"007", b"=1+1", b"\x90p\x82e", b"Bow, \"long\"", b"MAR 1"];

/// A count, and rows of a name, a price, a byte that no field names, and two nibbles.
pub fn items() -> Vec<u8> {
    let row = |nth: usize| {
        let mut row = NAMES[if nth < 6 { nth } else { usize::from(noise(1, 24, 256)[nth]) % 6 }].to_vec();
        row.resize(12, 0);
        row.extend([nth as u8 / 4, nth as u8 * 7, 0xEE, nth as u8 % 16 * 16 + 15]);
        row
    };
    [0, 24].into_iter().chain((0..24).flat_map(row)).collect()
}

const RULE: &str = r#"
[[asset]]
path = "ITEMS.DAT"
kind = "records"
code-page = "cp437"
skip = 2
row-bytes = 16
fields = [
    { name = "name", at = 0, text = 12 },
    { name = "price", at = 12, as = "u16be" },
    { name = "range", at = 15, as = "u8", bits = "4-7" },
    { name = "luck", at = 15, as = "i8", bits = "0-3" },
]
"#;

const CSV: &str = "work/assets/ITEMS.DAT.csv";

pub fn game() -> Sandbox {
    Sandbox::with(&[("GAME/ITEMS.DAT", &shipped(&items(), PackOptions::new()))])
}

fn converted(rule: &str) -> Sandbox {
    let dir = game();
    dir.ok("extract GAME -o work");
    dir.append("work/rnc.toml", rule);
    dir.ok("convert work");
    dir
}

#[track_caller]
pub fn replace(dir: &Sandbox, path: &str, old: &str, new: &str) {
    assert!(dir.text(path).contains(old), "{}", dir.text(path));
    dir.write(path, dir.text(path).replacen(old, new, 1));
}

fn built(dir: &Sandbox) -> Vec<u8> {
    dir.ok("build work -f -o OUT");
    rnc::unpack(&dir.read("OUT/ITEMS.DAT")).unwrap()
}

#[test]
fn a_cell_changes_only_its_own_bits() {
    let dir = converted(RULE);
    let start = "\u{feff}\"row\",\"name\",\"price\",\"range\",\"luck\"\r\n0,\"Sword\",0,0,-1\r\n1,\"'007\",7,1,-1\r\n2,\"'=1+1\"";
    assert!(dir.text(CSV).starts_with(start), "{}", dir.text(CSV));
    replace(&dir, CSV, "\"Sword\",0,0,-1", "Axé,513,9,-8");
    let mut wanted = items();
    wanted[2..18].copy_from_slice(b"Ax\x82\0\0\0\0\0\0\0\0\0\x02\x01\xEE\x98");
    assert_eq!(built(&dir), wanted);
    dir.ok("diff work").says("-row 0, price: 0").says("+row 0, price: 513");
}

#[test]
fn a_file_may_be_sorted_and_have_any_separator() {
    let dir = converted(RULE);
    let written = dir.text(CSV).replace('\u{feff}', "");
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(written.as_bytes());
    let mut lines: Vec<_> = reader.records().map(Result::unwrap).collect();
    lines[1..].reverse();
    for (start, separator) in [("", b';'), ("sep=;\r\n", b';'), ("\u{feff}", b'\t'), ("", b',')] {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::from(start));
        lines.iter().for_each(|line| writer.write_record(line.iter().rev().chain([""])).unwrap());
        writer.write_record([""; 6]).unwrap();
        dir.write(CSV, writer.into_inner().unwrap());
        assert_eq!(built(&dir), items());
    }
}

#[test]
fn every_value_that_does_not_fit_is_listed() {
    let dir = converted(RULE);
    replace(&dir, CSV, "\"Sword\",0,0,-1", "Twelve bytes,1.000,16,8");
    replace(&dir, CSV, "\"'007\",7", "Łuk,");
    dir.refuses("build work -o OUT")
        .says("row 0, name has \"Twelve bytes\", and must have a text of up to 11 bytes")
        .says("row 0, price has \"1.000\"")
        .says("row 0, range has \"16\", and must have a whole number from 0 to 15")
        .says("row 0, luck has \"8\", and must have a whole number from -8 to 7")
        .says("row 1, name has 'Ł', which cp437 lacks")
        .says("row 1, price has \"\"");
}

#[test]
fn no_way_to_save_a_file_is_misread_in_silence() {
    let dir = converted(RULE);
    let written = dir.text(CSV);
    let bare = written.replace('\u{feff}', "");
    let as_latin = |text: &str| text.bytes().map(char::from).collect::<String>().into_bytes();
    let ways: [(Vec<u8>, &str); 11] = [
        (bare.chars().map(|letter| letter as u8).collect(), "save it as \"CSV UTF-8\""),
        (written.encode_utf16().flat_map(u16::to_le_bytes).collect(), "save it as \"CSV UTF-8\""),
        (bare.replace(['É', 'é'], "?").into(), "seems to have lost letters"),
        (bare.replace('É', "E").replace('é', "e").into(), "seems to have lost letters"),
        (as_latin(&written), "another encoding than UTF-8"),
        (as_latin(&bare.replace('É', "E")), "seems to have lost letters"),
        (written.replace("\r\n1,", "\r\n0,").into(), "it has row 0 twice"),
        (written.replace("\r\n1,", "\r\n99,").into(), "it lacks row 1, and rows cannot be removed"),
        (written.replace("\"luck\"", "notes").into(), "the game has no column \"notes\""),
        (written.replace("\"Sword\"", "Sword, big").into(), "row 0 has a cell under no header"),
        (written.split_once('\n').unwrap().1.into(), "its first line must be the header"),
    ];
    for (file, why) in ways {
        dir.write(CSV, file);
        dir.refuses("build work -o OUT").says(why);
    }
}

#[test]
fn libreoffice_saves_a_file_that_builds_to_the_same_bytes() {
    if !installed("soffice", "--version") {
        return;
    }
    let dir = converted(RULE);
    let office = |arguments: &[&str]| {
        let profile = format!("-env:UserInstallation=file://{}", dir.path("office").display());
        let mut command = assert_cmd::Command::new("soffice");
        command.current_dir(dir.path("")).args([&profile, "--headless"]).args(arguments).assert().success();
    };
    // It opens the file as UTF-8, and reads dates and formulas as such. It saves it with semicolons.
    office(&["--infilter=CSV:44,34,76,1,,0,false,true", "--convert-to", "ods", CSV]);
    office(&[
        "--convert-to",
        "csv:Text - txt - csv (StarCalc):59,34,76",
        "--outdir",
        "saved",
        "ITEMS.DAT.ods",
    ]);
    assert!(dir.text("saved/ITEMS.DAT.csv").contains(";7;1;-1"));
    dir.write(CSV, dir.read("saved/ITEMS.DAT.csv"));
    assert_eq!(built(&dir), items());
}

#[test]
fn mods_of_two_cells_in_one_byte_stack_and_say_what_they_change() {
    let dir = converted(RULE);
    let written = dir.text(CSV);
    for (name, cells) in [("a", "0,5,-1"), ("b", "0,0,2"), ("c", "0,6,-1")] {
        dir.write(CSV, written.replacen("0,0,-1", cells, 1));
        dir.ok(&format!("build work -f -o OUT --mod {name}.zip"));
    }
    dir.ok("info a.zip").says("-row 0, range: 0").says("+row 0, range: 5");
    dir.ok("apply a.zip b.zip GAME -o BOTH");
    assert_eq!(rnc::unpack(&dir.read("BOTH/ITEMS.DAT")).unwrap()[17], 0x52);
    dir.refuses("apply a.zip c.zip GAME -o CLASH");
}

#[test]
fn a_rule_with_no_fields_gets_the_rows_and_their_texts() {
    let dir = converted("[[asset]]\npath = \"ITEMS.DAT\"\nkind = \"records\"\n");
    let rules = dir.text("work/rnc.toml");
    assert!(
        rules.contains(
            "skip = 2\nrow-bytes = 16\nfields = [\n    { name = \"text-0\", at = 0, text = 12 },\n"
        ),
        "{rules}"
    );
    assert!(dir.text(CSV).contains("\n0,\"Sword\",0,0,238,15\r"), "{}", dir.text(CSV));
}

#[test]
fn a_wrong_field_is_named() {
    for (old, new, why) in [
        ("at = 12", "at = 15", "the field \"price\" is empty, or passes the end of its row"),
        ("\"0-3\"", "\"0-4\"", "the field \"luck\" overlaps another"),
        ("\"luck\"", "\"../x\"", "must have a name of letters"),
        ("\"luck\"", "\"Row\"", "has a name that is taken"),
    ] {
        let dir = game();
        dir.ok("extract GAME -o work");
        dir.append("work/rnc.toml", RULE.replace(old, new));
        dir.ok("convert work").says(why);
    }
}

/// Two teams of Sensible World of Soccer, behind their count.
fn teams() -> Vec<u8> {
    let mut team = vec![0; 684];
    team[5..12].copy_from_slice(b"RANGERS");
    for player in team[76..].chunks_mut(38) {
        player[3..10].copy_from_slice(b"JO BLOG");
        player[26..33].copy_from_slice(&[0x68, 0, 0x01, 0xA2, 0x3C, 0x45, 20]);
    }
    [&[0, 2], &team[..], &team].concat()
}

#[test]
fn a_footballer_gets_a_longer_name_and_other_skills() {
    let dir = Sandbox::with(&[
        ("GAME/DATA/TEAM.008", &shipped(&teams(), PackOptions::new())),
        ("GAME/SWOS.REL", b""),
    ]);
    dir.ok("extract GAME -o work --convert");
    let players = "work/assets/DATA/TEAM.008.players.csv";
    replace(
        &dir,
        players,
        "\n1,4,0,0,\"JO BLOG\",3,1,2,2,3,4,4,5",
        "\n1,4,0,0,Joseph Bloggs-Thompson,3,7,6,2,3,4,4,0",
    );
    dir.ok("build work -o OUT");
    let mut wanted = teams();
    let player = &mut wanted[2 + 684 + 76 + 4 * 38..];
    player[3..25].copy_from_slice(b"JOSEPH BLOGGS-THOMPSON");
    player[28..32].copy_from_slice(&[0x07, 0xE2, 0x3C, 0x40]);
    assert_eq!(rnc::unpack(&dir.read("OUT/DATA/TEAM.008")).unwrap(), wanted);
}
