//! `scan`, `extract`, `build` and `replace` on an image.

use crate::common::payloads::{noise, text};
use crate::common::skip_outside_ci;
use crate::sandbox::{Sandbox, edited, rom, shipped, words};
use rnc::{Header, Level, PackOptions};
use serde_json::json;

const PAYLOAD: &str = "work/files/00001000.bin";

fn slot_len() -> usize {
    Header::parse(&rom()[0x1000..]).unwrap().stream_len()
}

#[test]
fn scan_gives_each_candidate_a_status() {
    let good = shipped(&words(), PackOptions::new());
    let mut bad = good.clone();
    bad[99] ^= 1;
    let outer = rnc::pack(&[b"head", &good[..]].concat(), &PackOptions::new()).unwrap();
    let keyed = shipped(&words(), PackOptions::new().key(9));
    let dir = Sandbox::with(&[(
        "image",
        &[b"RNC ", &good[..], &[0; 5], &bad, &keyed, &outer, &good[..99]].concat(),
    )]);
    let found = dir.ok("scan --json image").json();
    let statuses: Vec<_> = found.iter().map(|it| it["status"].as_str().unwrap()).collect();
    assert_eq!(statuses, ["ok", "bad-crc", "needs-key", "ok", "cut-short"]);
    assert_eq!([&found[0]["offset"], &found[0]["padding"], &found[3]["nested"][0]["offset"]], [4, 5, 4]);
    dir.ok("scan image").says("3 good streams, 2 failed candidates").says("> 0x00000004");
}

#[test]
fn replace_and_build_change_only_the_slot() {
    let dir = Sandbox::with(&[("rom", &rom()), ("new", &edited()), ("old", &words())]);
    dir.ok("replace rom --offset 0x1000 old -o same");
    dir.assert_has("same", &rom());
    dir.ok("replace rom --offset 0x1000 new -o out").says(&format!("room {}", slot_len()));
    let (out, end) = (dir.read("out"), 0x1000 + slot_len());
    assert!(out[..0x1000] == rom()[..0x1000] && out[end..] == rom()[end..]);
    dir.ok("unpack out --offset 4096 -o back");
    dir.assert_has("back", &edited());

    dir.ok("extract rom -o work");
    dir.write(PAYLOAD, edited());
    dir.ok("build work -o built");
    dir.assert_has("built", &out);
    dir.refuses("replace rom --offset 0x1001 new -o x").says("not an RNC stream");
    dir.refuses("replace rom --offset 0x9000 new -o x").says("past its end");
    dir.refuses("replace rom --offset 0x1000 new -f -o rom").says("would change an input");
}

#[test]
fn what_does_not_fit_is_refused_until_room_is_granted() {
    let larger = text(2, 9000);
    let needed = rnc::pack(&larger, &PackOptions::new().level(Level::Max)).unwrap().len();
    let dir = Sandbox::with(&[("rom", &rom()), ("new", &larger)]);
    let missing = format!("does not fit, by {} bytes", needed - slot_len());
    dir.refuses("replace rom --offset 0x1000 new -o out --patch out.bps").says(&missing);
    dir.refuses("replace rom --offset 0x1000 new --room 99999 -o out").says("passes the end");
    dir.ok(&format!("replace rom --offset 0x1000 new --room {needed} -o out"));
    dir.ok("replace rom --offset 0x1000 new --use-padding -o padded");

    dir.ok("extract rom -o work");
    dir.write(PAYLOAD, &larger);
    dir.refuses("build work -o built").says(&missing);
    dir.edit_json("work/rnc-manifest.json", |manifest| {
        manifest["files"][0]["streams"][0]["room"] = json!(needed)
    });
    dir.ok("build work -o built");
    dir.assert_has("built", &dir.read("out"));
}

#[test]
fn a_stream_right_behind_is_warned_of_and_never_overwritten() {
    let stream = shipped(&words(), PackOptions::new());
    let dir = Sandbox::with(&[("dat", &stream.repeat(2)), ("new", &text(1, 3000))]);
    dir.ok("replace dat --offset 0 new -n").says("--keep-length");
    dir.refuses("replace dat --offset 0 new --room 2000 -o out").says("runs into the next stream");
    dir.ok("replace dat --offset 0 new --keep-length --target bullfrog -o out");
    let out = dir.read("out");
    assert!(out[Header::parse(&out).unwrap().stream_len()..] == stream);
    assert!(rnc::unpack(&out).unwrap() == text(1, 3000));
}

#[test]
fn the_mega_drive_checksum_is_the_sum_of_the_words_behind_the_header() {
    let dir = Sandbox::with(&[("rom", &rom()), ("new", &edited())]);
    dir.ok("replace rom --offset 0x1000 new --fix-checksum megadrive -o out");
    let out = dir.read("out");
    let sum: usize = (0x200..out.len()).map(|at| usize::from(out[at]) << (8 - at % 2 * 8)).sum();
    assert_eq!(out[0x18E..0x190], (sum as u16).to_be_bytes());
}

#[test]
fn the_snes_checksum_in_each_layout() {
    // The copier's header, the ROM's header, its map mode, the ROM's size, and the part that is mirrored.
    let layouts =
        [(0, 0x7FC0, 0x20, 0x20000, 0), (512, 0xFFC0, 0x31, 0x20000, 0), (0, 0x7FC0, 0x30, 0x30000, 0x10000)];
    for (copier, header, mode, size, mirrored) in layouts {
        let mut image = rom();
        image.resize(size, 3);
        image[header + 0x15] = mode;
        image[header + 0x1C..][..4].copy_from_slice(&[0xFF, 0xFF, 0, 0]);
        let dir = Sandbox::with(&[("rom", &[vec![9; copier], image].concat()), ("new", &edited())]);
        dir.ok(&format!("replace rom --offset {} new --fix-checksum snes -o out", copier + 0x1000));
        let out = &dir.read("out")[copier..];
        let sum =
            out.iter().chain(&out[size - mirrored..]).map(|&byte| usize::from(byte)).sum::<usize>() as u16;
        assert_eq!(out[header + 0x1C..][..4], [(!sum).to_le_bytes(), sum.to_le_bytes()].concat());
    }
    let dir = Sandbox::with(&[("rom", &rom()), ("new", &edited())]);
    dir.refuses("replace rom --offset 0x1000 new --fix-checksum snes -o out").says("not a SNES ROM");
}

#[test]
fn nesting_and_total_output_have_limits() {
    let wrap = |inner: Vec<u8>, _| rnc::pack(&inner, &PackOptions::new()).unwrap();
    let dir = Sandbox::with(&[
        ("8", &(0..8).fold(words(), wrap)),
        ("9", &(0..9).fold(words(), wrap)),
        ("rom", &rom()),
    ]);
    dir.ok("extract 8 -o eight").says("8 streams");
    dir.refuses("extract 9 -o work").says("limit of 8");
    dir.refuses("extract rom --max-total 5999 -o work").says("--max-total");
    dir.refuses("extract rom --max-payload 5999 -o work").says("--max-payload");
    dir.write("noise", noise(1, 9999, 256));
    dir.refuses("extract noise -o work").says("found no stream");
}

#[test]
fn beneath_a_steel_sky_comes_back_identical() {
    let Ok(disk) = std::fs::read("/usr/share/scummvm/beneath-a-steel-sky/sky.dsk") else {
        return skip_outside_ci("Debian's beneath-a-steel-sky is not installed");
    };
    let dir = Sandbox::with(&[("sky.dsk", &disk)]);
    dir.ok("extract sky.dsk -o work").says("4768 streams");
    dir.ok("build work -o again");
    dir.assert_has("again", &disk);
    dir.write("sky.dnr", std::fs::read("/usr/share/scummvm/beneath-a-steel-sky/sky.dnr").unwrap());
    dir.ok("extract sky.dsk --by-name -o numbered");
    assert!(dir.path("numbered/files/60110").is_file());
}
