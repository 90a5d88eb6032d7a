//! Whatever a mod holds, it is applied or refused, and names nothing outside the game.
//!
//! The input is `rnc-mod.json`, `rnc.toml` and a delta, with a form feed between them.
#![no_main]

use rnc::game::{self, Game, Memory, ReadOptions};
use std::path::Component;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (parts, files, built) = (Memory::new(), Memory::new(), Memory::new());
    for (name, part) in
        ["rnc-mod.json", "rnc.toml", "0.delta"].into_iter().zip(bytes.splitn(3, |&it| it == 12))
    {
        parts.insert(name, part);
    }
    let zip = parts.to_zip().unwrap();
    let stream =
        rnc::pack(&b"the bytes of a game ".repeat(9), &rnc::PackOptions::new().level(rnc::Level::Fast))
            .unwrap();
    files.insert("DATA/A.DAT", &stream[..]);
    files.insert("rom", [&[7; 64][..], &stream, &stream, &[0; 64]].concat());
    let mut reading = ReadOptions::default();
    reading.with_mod = Some(&zip);
    for game in [Game::Folder(&files), Game::Image(&files, "rom".as_ref())] {
        let _ = (game::apply(&zip, game, &built), game::extract(game, &built, &reading));
    }
    assert!(
        built
            .into_files()
            .keys()
            .all(|path| path.components().all(|part| matches!(part, Component::Normal(_))))
    );
});
