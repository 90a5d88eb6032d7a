//! The C ProPack's command line.

use crate::common::payloads::noise;
use crate::common::peers::from_environment;
use crate::common::shared_rows;
use crate::sandbox::{Sandbox, rom, shipped, tree, words};
use rayon::prelude::*;
use rnc::{Method, PackOptions};

#[test]
fn each_spelling_packs_propacks_bytes() {
    let dir = Sandbox::with(&[("a", &words()), ("out", b"old")]);
    let expected = shipped(&words(), PackOptions::new().method(Method::Two).key(0xABCD).window(0x400));
    for options in
        ["-m=2 -k=abcd -d=400", "-m 2 -k ABCD -d 10", "-m2 -k0xabcd -d400", "/m=2 /k=abcd /d=400 /f"]
    {
        dir.ok(&format!("p a out {options}"))
            .says(&format!("File successfully packed!\nOriginal/new size: 6000/{} bytes\n", expected.len()));
        dir.assert_has("out", &expected);
    }
    assert_eq!(dir.ok("q p a -m=1").stdout, "");
    dir.assert_has("a.000000.bin", &shipped(&words(), PackOptions::new()));
    dir.command("p a").arg(dir.path("absolute")).assert().success();
    dir.assert_has("absolute", &dir.read("a.000000.bin"));
}

#[test]
fn forcing_packs_what_does_not_shrink_as_mksts_fork_does() {
    let dir = Sandbox::with(&[("a", &[0, 0])]);
    dir.exits(2, "p a out");
    dir.ok("p a out /f");
    dir.assert_has("out", b"RNC\x01\0\0\0\x02\0\0\0\x08\0\0\x5a\0\0\x01\x0c\x80\0\x20\0\0\0\0");
    dir.ok("pack a --dialect mkst");
    dir.assert_has("a.rnc", &dir.read("out"));
}

#[test]
fn it_unpacks_and_searches_with_that_tools_lines_and_statuses() {
    let keyed = shipped(&words(), PackOptions::new().key(9));
    let dir = Sandbox::with(&[("rom", &rom()), ("keyed", &keyed), ("plain", &words())]);
    dir.ok("u rom -i=1000");
    dir.assert_has("rom.001000.bin", &words());
    dir.ok("e rom").says("RNC archive found: 0x001000 (00").says("/006000 bytes)");
    dir.assert_has("extracted/data_001000.bin", &words());
    let failures = [
        ("p", 1),
        ("p plain x -m=3", 1),
        ("p keyed x", 3),
        ("u keyed x -k=8", 5),
        ("u plain x", 6),
        ("u keyed x", 10),
        ("s plain", 11),
        ("u none", 255),
        ("p plain no/x", 255),
    ];
    failures.into_iter().for_each(|(line, status)| drop(dir.exits(status, line)));
    assert!(!dir.path("x").exists());
}

/// Runs each line through a peer and through us, and compares the status, the lines behind the banner and the files.
fn assert_agrees(variable: &str, packing: &[&str]) {
    let peer = from_environment(variable);
    let compare = |file: &[u8], lines: &[&str]| {
        let [theirs, ours] = [(); 2].map(|()| Sandbox::with(&[("in", file)]));
        for line in lines {
            let output = assert_cmd::Command::new(&peer)
                .timeout(std::time::Duration::from_secs(20))
                .args(line.split(' '))
                .current_dir(theirs.path(""))
                .output()
                .unwrap();
            let printed = ours.exits(output.status.code().unwrap(), line).stdout;
            assert_eq!(
                Vec::from_iter(printed.lines().skip(2)),
                Vec::from_iter(String::from_utf8_lossy(&output.stdout).lines().skip(2)),
                "{line}"
            );
        }
        assert!(tree(&theirs.path("")) == tree(&ours.path("")), "{lines:?} on {} bytes", file.len());
    };
    let rows: Vec<_> = [shared_rows("steel-sky"), shared_rows("amiga")]
        .into_iter()
        .flatten()
        .filter(|row| row.kind == "plain")
        .collect();
    rows.par_iter().map(|row| row.read()).for_each(|stream| {
        compare(&stream, &["u in"]);
        // Without /f, the C ProPack cuts a stream that does not shrink.
        let payload = rnc::unpack(&stream).unwrap();
        compare(
            &payload,
            if shipped(&payload, PackOptions::new().method(Method::Two).window(0x800)).len() + 99
                < payload.len()
            {
                packing
            } else {
                &[]
            },
        );
    });
    let streams = shared_rows("amiga")
        .into_iter()
        .filter(|row| row.kind != "damaged")
        .chain(shared_rows("steel-sky"))
        .step_by(9);
    compare(
        &streams.flat_map(|row| [row.read(), noise(1, 33, 256)].concat()).collect::<Vec<_>>(),
        &["s in", "e in"],
    );
    for payload in [vec![], vec![0; 2], noise(1, 18, 256), noise(1, 1500, 256), noise(1, 3000, 200)] {
        // In method 2, the fork leaves the end mark out of an empty stream, which no decoder can then read.
        let lines = if payload.is_empty() { &packing[..1] } else { packing };
        compare(&payload, if packing[0].ends_with("/f") { lines } else { &[] });
    }
}

#[test]
#[ignore = "needs RNC_C_PROPACK and RNC_AMIGA"]
fn it_agrees_with_the_c_propack() {
    assert_agrees("RNC_C_PROPACK", &["p in one", "p in two -m 2", "p in keyed -k=1234 -d=800"]);
}

#[test]
#[ignore = "needs RNC_MKST_PROPACK and RNC_AMIGA"]
fn it_agrees_with_mksts_fork() {
    assert_agrees("RNC_MKST_PROPACK", &["p in one /f", "p in two -m=2 /f"]);
}
