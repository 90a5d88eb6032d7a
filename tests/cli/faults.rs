//! Inputs that could damage a game or mislead its modder. `tests/data/cases` has the made-up files.

use crate::common::payloads::{noise, text};
use crate::common::{shared_path, shared_rows};
use crate::sandbox::{Sandbox, edited, rom, shipped, words};
use rnc::{Format, Header, Level, Method, PackOptions, UnpackOptions};
use serde_json::json;

const MANIFEST: &str = "work/rnc-manifest.json";

#[test]
fn no_room_holds_a_stream_of_any_form() {
    let dir = Sandbox::with_cases();
    dir.refuses("replace unsigned-neighbours.bin unsigned-neighbours.new --offset 0 --format no-signature --use-padding -o out").says("does not fit");
    let forms = [
        Format::Standard,
        Format::Old,
        Format::NoSignature,
        Format::ChangedSignature(*b"XYZ"),
        Format::INDEXED,
        Format::LittleEndian,
    ];
    for behind in forms {
        let first = shipped(&words(), PackOptions::new().format(Format::ChangedSignature(*b"ABC")));
        let second = rnc::pack(&words(), &PackOptions::new().method(Method::Two).format(behind)).unwrap();
        dir.write("image", [&first[..], &[0; 9], &second].concat());
        dir.refuses(&format!(
            "replace image unsigned-neighbours.new --offset 0 --signature ABC --room {} -o out",
            first.len() + 10
        ))
        .says(&format!("the most is {}", first.len() + 9));
    }
}

#[test]
fn bytes_behind_a_lone_stream_stay_while_it_fits() {
    let dir = Sandbox::with_cases();
    let bank = dir.read("bank-with-vectors.bin");
    let end = Header::parse(&bank).unwrap().stream_len();
    dir.ok("extract bank-with-vectors.bin -o work");
    dir.write("work/files/bank-with-vectors.bin", text(1, 500));
    dir.ok("build work -o out");
    assert!(dir.read("out")[end..] == bank[end..]);
    dir.write("work/files/bank-with-vectors.bin", noise(1, 5000, 256));
    dir.ok("build work -f -o out").says("behind it moved by");

    let old = dir.read("second-stream-keyed.bin");
    let end = Header::parse(&old).unwrap().stream_len();
    dir.ok("extract second-stream-keyed.bin -o keyed");
    let first = dir.manifest("keyed")["files"][0]["streams"][0]["payload"].as_str().unwrap().to_owned();
    dir.write(format!("keyed/{first}"), text(1, 500));
    dir.ok("build keyed -f -o out");
    assert!(dir.read("out")[end..] == old[end..]);
}

#[test]
fn unpacking_in_place_loses_nothing_but_filler() {
    let dir = Sandbox::with_cases();
    let stream = shipped(&words(), PackOptions::new());
    dir.write("data", [stream.clone(), noise(1, 99, 256)].concat());
    dir.write("filler", [&stream[..], b"\x1a", &[0; 999]].concat());
    dir.refuses("unpack -q --in-place --format no-signature wrappers/no-signature-chain.raw")
        .says("would lose");
    dir.refuses("unpack --in-place second-stream-damaged.bin").says("would lose");
    dir.refuses("unpack --in-place data").says("add -f");
    dir.ok("unpack --in-place -f data").says("dropped 99 bytes");
    dir.ok("unpack --in-place filler");
    dir.assert_has("filler", &words());
}

#[test]
fn verify_checks_every_stream_of_a_file() {
    let dir = Sandbox::with_cases();
    dir.refuses("verify second-stream-damaged.bin").says("at 0xcd0");
    dir.write("game/rom", rom());
    dir.write("game/plain", words());
    dir.ok("verify game").says("ok: 1 stream").says("passed over 1 file");
    dir.write("nested", rnc::pack(&dir.read("second-stream-damaged.bin"), &PackOptions::new()).unwrap());
    dir.refuses("verify nested").says("in its payload");
    dir.write("game/rom", [&b"head"[..], &shipped(&words(), PackOptions::new().chunk_count(0))].concat());
    dir.refuses("verify game --target bullfrog").says("[chunk-count]");
}

#[test]
fn a_right_rom_checksum_stays_right() {
    let dir = Sandbox::with_cases();
    dir.ok("extract padded-rom.md -o work");
    dir.ok("build work --fix-checksum megadrive -o out").says("0x62f3");
    dir.assert_has("out", &dir.read("padded-rom.md"));
    let payload = dir.manifest("work")["files"][0]["streams"][0]["payload"].as_str().unwrap().to_owned();
    dir.write(format!("work/{payload}"), text(1, 300));
    dir.ok("build work -f -o out");
    dir.ok("build work --fix-checksum auto -o fixed");
    dir.ok("build work --fix-checksum none -o left");
    dir.assert_has("out", &dir.read("fixed"));
    assert_ne!(dir.read("out")[0x18E..0x190], [0x62, 0xF3]);
    assert_eq!(dir.read("left")[0x18E..0x190], [0x62, 0xF3]);
}

#[test]
fn a_manifests_key_is_checked_on_the_original() {
    let dir = Sandbox::with(&[("a", &shipped(&words(), PackOptions::new().key(0x1234)))]);
    dir.ok("extract a -k 0x1234 -o work");
    dir.write("work/files/a", edited());
    for wrong in [json!(1234), json!(0)] {
        dir.edit_json(MANIFEST, |manifest| manifest["files"][0]["streams"][0]["settings"]["key"] = wrong);
        dir.refuses("build work -o out").says("keys that fit").says("0x1234");
    }
    dir.edit_json(MANIFEST, |manifest| {
        manifest["files"][0]["streams"][0]["settings"]["key"] = json!("0x1234")
    });
    dir.ok("build work -o out");
    assert!(rnc::unpack_with(&dir.read("out"), &UnpackOptions::new().key(0x1234)).unwrap() == edited());
}

#[test]
fn level_propack_means_propack() {
    let dir = Sandbox::with(&[("ours", &rnc::pack(&words(), &PackOptions::new()).unwrap()), ("a", &words())]);
    dir.ok("compare --level propack ours").says("0 identical");
    dir.ok("pack a --like ours --level propack -o b").says("no ProPack settings reproduce it");
    dir.assert_has("b", &shipped(&words(), PackOptions::new()));
}

#[test]
fn slips_of_habit_are_caught() {
    let dir = Sandbox::with(&[
        ("rom", &rom()),
        ("packed", &shipped(&text(1, 900), PackOptions::new())),
        ("a", &words()),
        ("out.rnc", b"old"),
    ]);
    dir.ok("replace rom packed --offset 0x1000 -n").says("packed already");
    dir.ok("pack a out.rnc").says("use -o out.rnc");
    dir.ok("extract rom -o work");
    dir.assert_has("work/.gitattributes", b"* -text\n");
    dir.write("work/files/00001000.bin", dir.read("packed"));
    dir.ok("build work -n").says("packed already");
    dir.ok("extract rom -f -o work").says("set-aside-1");
    dir.assert_has("work/set-aside-1/files/00001000.bin", &dir.read("packed"));
    dir.assert_has("work/files/00001000.bin", &words());
    assert!(!dir.ok("extract rom -f -o work").stderr.contains("set-aside"));
    let utf16: Vec<_> = [0xFEFF]
        .into_iter()
        .chain(dir.read(MANIFEST).into_iter().map(u16::from))
        .flat_map(u16::to_le_bytes)
        .collect();
    dir.write(MANIFEST, utf16);
    dir.refuses("build work -o x").says("UTF-8");
}

#[test]
fn keys_are_settled_before_files_change() {
    Sandbox::with_cases().ok("unpack -r shared-key --in-place -j1").says("4 of 4");
}

#[test]
#[ignore = "needs RNC_AMIGA"]
fn walkers_files_each_have_their_own_key() {
    let mut rows = shared_rows("amiga");
    rows.retain(|row| {
        row.kind == "keyed"
            && row.path.to_string_lossy().to_lowercase().contains("walker")
            && !row.dialect.is_empty()
    });
    assert!(!rows.is_empty());
    let dir = Sandbox::with(&[("game/plain", b"")]);
    rows.iter().enumerate().for_each(|(name, row)| dir.write(format!("game/{name}"), row.read()));
    dir.ok("extract game -o work");
    let unpacked = rows.iter().enumerate().filter(|(name, row)| {
        crate::common::sha256(&dir.read(format!("work/files/{name}"))) == row.payload_sha256
    });
    assert_eq!(unpacked.count(), rows.len());
}

#[test]
fn a_window_is_inferred_only_where_games_used_it_and_is_named() {
    let dir = Sandbox::with_cases();
    dir.write("new", text(1, 9000));
    dir.ok("replace false-narrow-window.rnc new --offset 0 -n");
    let far = [noise(1, 1500, 256), noise(1, 1500, 256)].concat();
    dir.write("narrow", shipped(&words(), PackOptions::new().window(1024)));
    dir.write("new", &far);
    let room = rnc::pack(&far, &PackOptions::new()).unwrap().len();
    dir.write("narrow", [dir.read("narrow"), vec![0; 999]].concat());
    dir.refuses(&format!("replace narrow new --offset 0 --room {room} -n")).says("window of 1024");
}

#[test]
fn repacking_keeps_a_parent_that_would_not_fit() {
    let inner =
        [vec![7; 3000], rnc::pack(&words(), &PackOptions::new()).unwrap(), vec![0; 999], text(2, 3000)]
            .concat();
    let image =
        [&b"head"[..], &rnc::pack(&inner, &PackOptions::new().level(Level::Max)).unwrap(), b"tail"].concat();
    let dir = Sandbox::with(&[("image", &image)]);
    dir.ok("extract image -o work");
    dir.ok("build work --repack --level propack --use-padding -o out").says("kept as it was");
    dir.assert_has("out", &image);
}

#[test]
fn harmless_things_raise_no_alarm() {
    let dir = Sandbox::with_cases();
    dir.ok("scan wrappers/erz.rom").says("--signature ERZ");
    dir.write("code", b"RNC\x01f\x20N\x75NuNuNuNuNuNuNuNu");
    assert_eq!(dir.ok("scan --json code").json()[0]["status"], "unconfirmed");
    let Some(archive) = shared_path("propack-2.14/archive.rnca") else { return };
    dir.write("archive", std::fs::read(archive).unwrap());
    assert!(!dir.ok("unpack archive -o out").stderr.contains("warning"));
}

#[test]
fn what_fails_its_crc_counts_towards_the_limit() {
    let dir = Sandbox::with_cases();
    dir.refuses("scan --max-total 10000000 costly/nested-bad-crc.bin").says("--max-total");
    dir.refuses("extract --max-total 1000000 costly/empty-keyed-streams.bin -o work").says("--max-total");
}

#[test]
fn each_wrapper_is_read_written_and_reproduced() {
    let dir = Sandbox::with_cases();
    let files = [
        "byte-sum.rnc",
        "indexed-81.rnc",
        "indexed-82.rnc",
        "key-inside.rnc",
        "little-endian.rnc",
        "rnx-chain.bin",
        "bare-method-2.raw",
    ];
    for file in files {
        let flag = if file.starts_with("bare") { "--format bare" } else { "" };
        let payload =
            if file.starts_with("rnx") { "wrappers/rnx-chain.payload" } else { "wrappers/payload.bin" };
        dir.ok(&format!("unpack -f wrappers/{file} {flag} -o payload"));
        dir.assert_has("payload", &dir.read(payload));
        dir.ok(&format!(
            "pack -f payload -o again {}",
            crate::reports::repack(&dir.ok(&format!("info --json wrappers/{file}")).json()[0])
        ));
        dir.assert_has("again", &dir.read(format!("wrappers/{file}")));

        dir.ok(&format!("extract -f wrappers/{file} {flag} -o work"));
        dir.write(format!("work/files/{file}"), text(3, 40_000));
        dir.ok("build work -f -o built");
        dir.ok(&format!("unpack -f built {flag} -o payload"));
        dir.assert_has("payload", &text(3, 40_000));
        assert_eq!(
            dir.ok("info --json built").json()[0]["format"],
            dir.ok(&format!("info --json wrappers/{file}")).json()[0]["format"]
        );
    }
    assert_eq!(dir.ok("scan --json --format no-signature wrappers/no-signature-chain.raw").json().len(), 2);
}

#[test]
fn a_wrong_crc_can_be_ignored_with_a_warning() {
    for byte in [12, 14] {
        let mut stream = shipped(&words(), PackOptions::new());
        stream[byte] ^= 1;
        let dir = Sandbox::with(&[("a", &stream), ("image", &[b"head", &stream[..]].concat())]);
        dir.refuses("unpack a -o b").says("--ignore-crc");
        dir.ok("unpack a --ignore-crc -o b").says("CRC is wrong");
        dir.assert_has("b", &words());
        dir.ok("extract image --ignore-crc -o work").says("CRC is wrong");
        dir.write("work/files/00000004.bin", edited());
        dir.ok("build work -o out");
        assert!(rnc::unpack(&dir.read("out")[4..]).unwrap() == edited());
    }
}
