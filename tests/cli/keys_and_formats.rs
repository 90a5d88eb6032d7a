use crate::common::payloads::text;
use crate::common::{sha256, shared_path, shared_rows};
use crate::sandbox::{Sandbox, shipped, words};
use rnc::{Keys, PackOptions, UnpackOptions};

const KEY: u16 = 0x5A17;

/// Payloads and their streams, for which so many keys fit.
fn keyed(key: u16, fitting: usize) -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
    let payloads = (1..).map(|seed| text(seed, 3000));
    payloads.map(move |payload| (payload.clone(), shipped(&payload, PackOptions::new().key(key)))).filter(
        move |(_, stream)| Keys::find(stream, &UnpackOptions::new()).unwrap().iter().count() == fitting,
    )
}

#[test]
fn one_fitting_key_is_used_and_reported_and_each_file_may_have_its_own() {
    let dir = Sandbox::new();
    let files = [KEY, 0x0BAD].map(|key| keyed(key, 1).next().unwrap());
    dir.write("a.rnc", &files[0].1);
    dir.write("b.rnc", &files[1].1);
    dir.refuses("unpack a.rnc --key 1").says("keys that fit: 0x5a17");
    dir.ok("unpack a.rnc b.rnc").says("recovered key 0x5a17").says("recovered key 0x0bad");
    dir.assert_has("a", &files[0].0);
    dir.assert_has("b", &files[1].0);
}

#[test]
fn of_two_fitting_keys_the_one_that_repacks_is_used() {
    let (payload, stream) = keyed(KEY, 2).next().unwrap();
    let dir = Sandbox::with(&[("a.rnc", &stream), ("rom", &[b"head", &stream[..]].concat())]);
    dir.ok("info a.rnc").says("one of").says("--key 0x5a17 PAYLOAD");
    dir.ok("compare -l propack a.rnc").says("1 identical");
    for command in [
        "unpack a.rnc",
        "verify a.rnc",
        "extract rom -o work",
        "pack a --like a.rnc -o b",
        "replace rom --offset 4 work/rnc-manifest.json -n",
    ] {
        dir.ok(command).says("repacks to the same bytes");
    }
    dir.assert_has("a", &payload);
    dir.assert_has("work/files/00000004.bin", &payload);
}

#[test]
fn two_fitting_keys_are_listed_until_another_file_settles_it() {
    // No known packer cuts its matches so short, so repacking proves nothing.
    let unknown = |seed| rnc::pack(&text(seed, 3000), &PackOptions::new().max_match(5).key(KEY)).unwrap();
    let seed = (1..)
        .find(|&seed| Keys::find(&unknown(seed), &UnpackOptions::new()).unwrap().iter().count() == 2)
        .unwrap();
    let dir = Sandbox::with(&[
        ("a.rnc", &unknown(seed)),
        ("copy.rnc", &unknown(seed)),
        ("b.rnc", &keyed(KEY, 1).next().unwrap().1),
    ]);
    dir.refuses("unpack a.rnc").says("2 fit").says("0x5a17");
    dir.refuses("unpack a.rnc copy.rnc").says("2 fit");
    dir.ok("info a.rnc").says("one of");
    dir.ok("unpack a.rnc b.rnc").says("which the other files share");
    dir.assert_has("a", &text(seed, 3000));
}

#[test]
#[ignore = "needs RNC_AMIGA"]
fn push_over_unpacks_with_no_key_given() {
    let mut rows = shared_rows("amiga");
    rows.retain(|row| row.kind == "keyed" && row.path.to_string_lossy().contains("push"));
    assert!(!rows.is_empty());
    let dir = Sandbox::new();
    rows.iter().enumerate().for_each(|(name, row)| dir.write(name.to_string(), row.read()));
    dir.ok("unpack -r . --in-place");
    for (name, row) in rows.iter().enumerate() {
        assert_eq!(sha256(&dir.read(name.to_string())), row.payload_sha256);
    }
}

#[test]
fn every_form_is_written_read_and_reproduced() {
    let forms = [
        ("--format old", "", &b"RNC\x01"[..]),
        ("--format old -m 2", "", b"RNC\x02"),
        ("--format stored", "", b"RNC\0"),
        ("--lock -m 2", "", b"RNC\x02"),
        ("--signature ...", "--signature ...", b"...\x01"),
        ("--format no-signature", "--format no-signature", b"\0\0\x17\x70"),
        ("--format no-header", "--format no-header", b"RN"),
    ];
    for (writing, reading, start) in forms {
        let dir = Sandbox::with(&[("a", &words())]);
        dir.ok(&format!("pack a {writing} -o stream"));
        assert!(dir.read("stream").starts_with(start), "{writing}");
        if !reading.is_empty() {
            dir.refuses("unpack stream -o b").says(reading);
        }
        let printed = dir.ok(&format!("unpack stream {reading} -o b"));
        assert!(!writing.contains("old") || printed.stderr.contains("no checksum"));
        dir.assert_has("b", &words());
        dir.ok(&format!(
            "pack a -o again {}",
            crate::reports::repack(&dir.ok("info --json stream").json()[0])
        ));
        dir.assert_has("again", &dir.read("stream"));
    }
}

#[test]
fn an_archive_is_listed_unpacked_and_rebuilt() {
    let Some(path) = shared_path("propack-2.14/archive.rnca") else { return };
    let dir = Sandbox::with(&[("archive", &std::fs::read(path).unwrap())]);
    dir.ok("info archive").says(r"GFX\TILES.DAT");
    dir.ok("unpack archive -o out");
    assert!(sha256(&dir.read("out/GFX/TILES.DAT")).starts_with("81caf7d5135d493c"));

    dir.ok("extract archive -o work");
    dir.ok("build work -o same");
    dir.assert_has("same", &dir.read("archive"));
    dir.write("work/files/TEXT.DAT", text(9, 20_000));
    dir.ok("build work -o grown");
    dir.ok("unpack grown -o new");
    dir.assert_has("new/TEXT.DAT", &text(9, 20_000));
    for name in ["NOISE.DAT", "GFX/TILES.DAT"] {
        dir.assert_has(&format!("new/{name}"), &dir.read(format!("out/{name}")));
    }
}

#[test]
fn a_members_name_cannot_lead_out_of_the_folder() {
    let mut directory = [&b"\0\0..\\\0..\\up\x1b\0"[..], &[0; 4], &[0; 3]].concat();
    let end = 8 + directory.len();
    directory[end - 8 - 4] = end as u8;
    let crc = crate::common::reference::crc(&directory).to_be_bytes();
    let archive = [&b"RNCA\0"[..], &[end as u8], &crc, &directory, b"RNC\0\0\0\0\x02hi"].concat();
    let dir = Sandbox::with(&[("archive", &archive)]);
    assert!(!dir.ok("unpack archive -o a/b/out").says("unsafe").stderr.contains('\x1b'));
    dir.assert_has("a/b/out/.._/.._/up_", b"hi");
    dir.ok("extract archive -o work");
    dir.assert_has("work/files/.._/.._/up_", b"hi");
}
