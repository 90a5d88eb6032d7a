//! Any archive, cue sheet, directory of Steel Sky or `rnc.toml` is read or refused, and what opens builds.
#![no_main]

use rnc::game::{self, BuildOptions, Game, Memory, Project, ReadOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let stream =
        rnc::pack(&b"the bytes of a game ".repeat(9), &rnc::PackOptions::new().level(rnc::Level::Fast))
            .unwrap();
    let files = Memory::new();
    files.insert("sky.dsk", [&[0; 22][..], &stream, &[0; 4704]].concat());
    for name in ["game", "game.cue", "sky.dnr"] {
        files.insert(name, bytes);
    }
    let text = std::str::from_utf8(bytes).ok();
    for (name, decisions) in [("game", None), ("game.cue", None), ("sky.dsk", None), ("sky.dsk", text)] {
        let (work, mut reading) = (Memory::new(), ReadOptions::default());
        (reading.convert, reading.max_total, reading.decisions) = (true, 1 << 22, decisions);
        if game::extract(Game::Image(&files, name.as_ref()), &work, &reading).is_err() {
            continue;
        }
        let (project, mut options) = (Project::open(&work).unwrap(), BuildOptions::default());
        for asset in project.assets().iter().take(2) {
            assert!(asset.path.split('/').all(|part| part != ".."));
            work.insert(&asset.path, &b"edited"[..]);
        }
        options.level = rnc::Level::Fast;
        let _ = project.build(&Memory::new(), &options);
    }
});
