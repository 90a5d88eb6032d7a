//! `info`, `verify` and `compare`.

use crate::common::{project, shared_path, shared_rows};
use crate::sandbox::{Sandbox, shipped, words};
use rnc::PackOptions;
use serde_json::{Value, json};

/// The `"repack"` arguments of an object that `info --json` printed.
pub fn repack(info: &Value) -> String {
    info["repack"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn info_has_the_header_and_the_way_to_repack() {
    let stream = shipped(&words(), PackOptions::new().window(1024));
    let dir = Sandbox::with(&[("a", &[&stream[..], b"tail"].concat())]);
    dir.ok("info a")
        .says("rnc pack --level propack --method 1 --window 1024")
        .says("4 bytes after the stream");
    let info = &dir.ok("info --json a").json()[0];
    let fields = ["payload_bytes", "stream_bytes", "trailing_bytes", "chunks", "hazards"]
        .map(|name| info[name].clone());
    assert_eq!(fields, [json!(6000), json!(stream.len()), json!(4), json!(1), json!([])]);
}

#[test]
fn info_says_where_an_unknown_packer_first_differs() {
    let dir = Sandbox::with(&[("a", &rnc::pack(&words(), &PackOptions::new().max_match(5)).unwrap())]);
    dir.ok("info a").says("first differs at payload byte");
    let info = &dir.ok("info --json a").json()[0];
    assert!(info["repack"].is_null() && info["difference"]["position"].is_u64());
}

#[test]
fn what_propack_wrote_comes_back_from_its_repack_arguments_alone() {
    let dir = Sandbox::new();
    for row in shared_rows("propack-2.14").iter().filter(|row| !row.dialect.is_empty()) {
        dir.write("original", row.read());
        let key = row.key.map(|key| format!("-k {key}")).unwrap_or_default();
        dir.ok(&format!("unpack -f original -o payload {key}"));
        dir.ok(&format!("pack -f payload -o again {}", repack(&dir.ok("info --json original").json()[0])));
        dir.assert_has("again", &row.read());
    }
}

#[test]
fn plain_verify_checks_integrity_and_a_target_checks_its_rules() {
    let stream = shipped(&words(), PackOptions::new().chunk_count(0));
    let dir = Sandbox::with(&[("a", &stream), ("cut", &stream[..stream.len() - 1])]);
    dir.ok("verify a").says("a: ok");
    dir.ok("verify a --target 68000");
    dir.refuses("verify a --target bullfrog")
        .says("[chunk-count]")
        .says("true count is 1")
        .says("Cure: repack");
    dir.refuses("verify cut a").says("cut short by 1 byte:").says("a: ok");
    dir.ok("info a").says("hazard");
}

#[test]
fn other_packers_files_have_their_hazards_named() {
    let Some(folder) = shared_path("other-packers") else { return };
    let dir = Sandbox::new();
    dir.copy_in(&folder, ".");
    dir.ok("verify .");
    dir.refuses("verify -t scummvm ancient-chunk-count-0.rnc").says("[chunk-count]");
    dir.refuses("verify -t 68000 corsixth-wide-tables.rnc").says("[classes]");
    dir.ok("verify -t keeperfx corsixth-wide-tables.rnc");
}

#[test]
fn compare_totals_a_folder_and_fails_on_damage() {
    let dir = Sandbox::new();
    dir.copy_in(&project("corpus"), "corpus");
    let total = |code, arguments: &str| dir.exits(code, arguments).json().pop().unwrap()["total"].take();
    let sizes = total(0, "compare --json corpus");
    assert!(sizes["streams"] == 24 && sizes["repacked_bytes"].as_u64() < sizes["original_bytes"].as_u64());
    dir.ok("compare -l propack corpus/packed/map.bin.propack2.rnc").says("100.0%");
    dir.write("corpus/cut", &dir.read("corpus/packed/map.bin.normal.rnc")[..50]);
    assert_eq!(total(1, "compare --json corpus")["failed"], 1);
}
