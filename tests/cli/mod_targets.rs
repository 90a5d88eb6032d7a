//! A mod changes what its author changed, in the way that the author did, or it is refused.

use crate::common::payloads::{noise, text};
use crate::relocation::{assert_table_leads_to, rom};
use crate::sandbox::{Sandbox, edited, shipped, words};
use rnc::PackOptions;

fn packed(payload: &[u8]) -> Vec<u8> {
    shipped(payload, PackOptions::new())
}

/// Makes `NAME.zip` and the built game `NAME.out`, with one edit.
fn make(dir: &Sandbox, name: &str, game: &str, asset: &str, bytes: &[u8], flags: &str) {
    dir.ok(&format!("extract {game} -f -o {name}"));
    dir.write(format!("{name}/files/{asset}"), bytes);
    dir.ok(&format!("build {name} {flags} -o {name}.out --mod {name}.zip"));
}

#[test]
fn of_two_equal_files_only_the_one_that_was_edited_will_do() {
    let dir = Sandbox::with(&[("GAME/EN/T.DAT", &packed(&words())), ("GAME/FR/T.DAT", &packed(&words()))]);
    make(&dir, "french", "GAME", "FR/T.DAT", &edited(), "");
    dir.ok("info french.zip").says("FR/T.DAT");
    dir.write("OTHER/EN/T.DAT", packed(&words()));
    dir.write("OTHER/FR/T.DAT", packed(&text(2, 900)));
    dir.refuses("apply french.zip OTHER -o out").says("FR/T.DAT");
    dir.write("RENAMED/A", packed(&words()));
    dir.write("RENAMED/B", packed(&words()));
    dir.refuses("apply french.zip RENAMED -o out").says("A, B");
}

#[test]
fn bytes_that_a_move_left_behind_are_dead() {
    let dir = Sandbox::with(&[("rom", &rom(0))]);
    let longer = noise(1, 9000, 64);
    make(&dir, "moved", "rom", "00001000.bin", &longer, "--relocate --expand 64K");
    make(&dir, "rival", "rom", "00001000.bin", b"short", "");
    assert_table_leads_to(&dir.read("moved.out"), &[longer]);
    dir.refuses("apply rival.zip moved.out -o out");
    dir.ok("extract moved.out -o again").says("extracted 12 streams");
    let listed = dir.ok("diff rom moved.out").stdout;
    assert!(listed.contains("changed") && !listed.contains("added "), "{listed}");
}

#[test]
fn a_confirmed_pointer_is_checked_and_followed_in_another_dump() {
    let mut rom = crate::sandbox::rom();
    rom[0x800..0x804].copy_from_slice(&0x1000u32.to_be_bytes());
    let dir = Sandbox::with(&[("rom", &rom)]);
    let longer = noise(1, 9000, 64);
    dir.write("mod/rnc.toml", "[[confirm]]\nasset = '00001000.bin'\nat = 0x800\nas = 'u32be'");
    make(&dir, "mod", "rom", "00001000.bin", &longer, "--relocate --expand 64K");
    rom[0x900] ^= 1;
    dir.write("other", &rom);
    dir.ok("apply mod.zip other -o out");
    let out = dir.read("out");
    let address = u32::from_be_bytes(out[0x800..0x804].try_into().unwrap());
    assert!(rnc::unpack(&out[address as usize..]).unwrap() == longer);
    rom[0x802] ^= 1;
    dir.write("other", &rom);
    dir.refuses("apply mod.zip other -o wrong").says("0x800");
}

#[test]
fn a_mods_settings_hold_for_its_own_edits() {
    let dir = Sandbox::with(&[("GAME/A.DAT", &packed(&words())), ("GAME/B.DAT", &packed(&text(2, 5000)))]);
    make(&dir, "plain", "GAME", "A.DAT", &noise(1, 500, 256), "--unpacked");
    make(&dir, "small", "GAME", "B.DAT", &text(3, 30000), "--level max");
    dir.ok("apply plain.zip small.zip GAME -o out");
    dir.assert_has("out/A.DAT", &noise(1, 500, 256));
    dir.assert_has("out/B.DAT", &dir.read("small.out/B.DAT"));
    assert!(dir.read("out/B.DAT") != rnc::pack(&text(3, 30000), &PackOptions::new()).unwrap());
}

#[test]
fn an_ips_patch_that_damages_sound_streams_is_refused() {
    let dir = Sandbox::with(&[("rom", &crate::sandbox::rom()), ("other", &rom(0))]);
    dir.ok("extract rom -o work");
    dir.write("work/files/00001000.bin", edited());
    dir.ok("build work --patch mod.ips");
    dir.ok("apply mod.ips rom -o out");
    dir.refuses("apply mod.ips other -o wrong").says("damage");
}
