//! A manifest that opens names nothing outside its folder, and reads the same after it is written.
#![no_main]
#![allow(dead_code)]

#[path = "../../../src/bin/rnc/batch.rs"]
mod batch;
#[path = "../../../src/bin/rnc/files/mod.rs"]
mod files;
#[path = "../../../src/bin/rnc/flags.rs"]
mod flags;
#[path = "../../../src/bin/rnc/game/mod.rs"]
mod game;
#[path = "../../../src/bin/rnc/report.rs"]
mod report;
#[path = "../../../src/bin/rnc/streams/mod.rs"]
mod streams;

use game::manifest::Manifest;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(manifest) = Manifest::parse(text) {
        let names = manifest.files.iter().map(|file| &file.path).chain(&manifest.folders);
        for path in names.map(|name| name.path().to_owned()).chain(manifest.stored_paths()) {
            assert!(path.is_relative() && path.iter().all(|part| part != ".."));
        }
        assert_eq!(Manifest::parse(&manifest.to_text().unwrap()).unwrap(), manifest);
    }
});
