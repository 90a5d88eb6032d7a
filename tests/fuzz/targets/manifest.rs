//! Whatever a manifest says, a build with edits ends, and names nothing outside its folders.
#![no_main]

use rnc::game::{BuildOptions, Memory, Project};
use std::path::{Component, Path};

fn is_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_)))
}

/// Adds the files of a stored extract folder, with each payload edited.
fn add(folder: &Path, name: &Path, to: &Memory) {
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = name.join(entry.file_name());
        match std::fs::read(entry.path()) {
            Ok(bytes) if name.starts_with("files") => to.insert(name, [b"edited", &bytes[..]].concat()),
            Ok(bytes) => to.insert(name, bytes),
            Err(_) => add(&entry.path(), &name, to),
        }
    }
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let (work, built) = (Memory::new(), Memory::new());
    for stored in ["manifest-1-folder", "manifest-1-image", "manifest-2-folder", "manifest-2-image"] {
        add(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data").join(stored), "".as_ref(), &work);
    }
    work.insert(Project::MANIFEST, text);
    let Ok(project) = Project::open(&work) else { return };
    assert!(project.assets().iter().all(|asset| is_inside(asset.path.as_ref()) && is_inside(&asset.file)));
    let mut options = BuildOptions::default();
    (options.level, options.relocate) = (rnc::Level::ProPack, text.len().is_multiple_of(2));
    let _ = project.build(&built, &options);
    assert!(built.into_files().keys().all(|path| is_inside(path)));
});
