//! The samples in `corpus`. `RNC_BLESS=1 cargo test corpus` rewrites the table of sizes.

use crate::common::project;
use crate::every_setting;
use rnc::{Level, PackOptions, UnpackOptions};
use std::fs;

fn samples() -> Vec<(String, Vec<u8>)> {
    let entries = project("corpus/plain").read_dir().unwrap().map(Result::unwrap);
    let mut samples: Vec<_> = entries
        .map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap()))
        .collect();
    samples.sort();
    samples
}

#[test]
fn the_table_of_sizes_is_current() {
    let mut table =
        String::from("file\tplain\tfast 1\tnormal 1\tmax 1\tpropack 1\tfast 2\tnormal 2\tmax 2\tpropack 2\n");
    for (name, payload) in samples() {
        let sizes = every_setting().map(|options| rnc::pack(&payload, &options).unwrap().len().to_string());
        table += &format!("{name}\t{}\t{}\n", payload.len(), sizes.collect::<Vec<_>>().join("\t"));
    }
    let path = project("corpus/sizes.tsv");
    if std::env::var_os("RNC_BLESS").is_some() {
        fs::write(&path, &table).unwrap();
    }
    assert_eq!(fs::read_to_string(path).unwrap(), table, "if the change is wanted, run with RNC_BLESS=1");
}

/// These copies are never rewritten: they show that stored streams keep opening, and that `propack` is frozen.
#[test]
fn the_packed_copies_open_and_propack_still_writes_its_own() {
    for (name, payload) in samples() {
        let copy = |kind: &str| fs::read(project(&format!("corpus/packed/{name}.{kind}.rnc"))).unwrap();
        for kind in ["normal", "old"] {
            assert!(
                rnc::unpack_with(&copy(kind), &UnpackOptions::new()).unwrap() == payload,
                "{name} {kind}"
            );
        }
        for method in crate::METHODS {
            let stream =
                rnc::pack(&payload, &PackOptions::new().level(Level::ProPack).method(method)).unwrap();
            assert!(stream == copy(&format!("propack{}", method as u8)), "{name} {method:?}");
            let old = PackOptions::new().level(Level::ProPack).method(method).format(rnc::Format::Old);
            assert!(
                rnc::pack(&payload, &old).unwrap() == copy(&format!("old-propack{}", method as u8)),
                "{name} {method:?}"
            );
        }
    }
}
