//! Any patch, zip or cue sheet is read or refused. A BPS patch gets its right checksums first.
#![no_main]

use rnc::game::{self, Game, Memory, ReadOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (image, files, patched) = (b"the bytes of a game".repeat(9), Memory::new(), Memory::new());
    let mut bps = [b"BPS1", bytes, &crc32fast::hash(&image).to_le_bytes(), &[0; 4]].concat();
    bps.extend(crc32fast::hash(&bps).to_le_bytes());
    for patch in [&bps, &[b"PATCH", bytes, b"EOF"].concat(), bytes] {
        let _ = game::apply_to_image(patch, &image);
    }
    files.insert("game", image);
    let _ = game::apply(bytes, Game::Folder(&files), &patched);
    assert!(
        patched.into_files().keys().all(|path| path.is_relative() && path.iter().all(|part| part != ".."))
    );
    files.insert("sheet", [b"FILE ", bytes].concat());
    let scanned =
        game::scan(Game::Image(&files, "sheet".as_ref()), &ReadOptions::default(), &mut |_, _| Ok(()));
    if let Some(cue) = scanned.ok().and_then(|report| report.cue) {
        assert!(cue.with_data_file("new.bin").contains("new.bin"));
    }
});
